"""`correct`: propose a change to each line with the wrong words, and make it once approved."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from gitmem.errors import BadInput
from gitmem.features.correct.places import Correction, Occurrences
from gitmem.features.search.fulltext import unreadable_notes
from gitmem.features.sessions import given
from gitmem.features.sessions.notebook import Notebook
from gitmem.features.sharing import distill, proposals
from gitmem.features.sharing.distill import write_corrections
from gitmem.features.sharing.shared_notes import shared_files
from gitmem.history import names
from gitmem.history.approval import approver
from gitmem.history.delivery import Applied, Delivery, deliver
from gitmem.record import LeftOut, Record
from gitmem.store.pending import ProposedItem
from gitmem.store.project import Project
from gitmem.store.scan import scan
from gitmem.store.transaction import new_id
from gitmem.text.formats.message import FROM_CORRECT
from gitmem.text.plain import one_line, shell_word

if TYPE_CHECKING:
    from gitmem.store.workspace import Store

_MOST_PLACES, _MOST_LOOKALIKES = 100, 10


class Made(Record):
    folder: str
    id: str


class Corrected(Applied):
    """The correction when there was an approval; otherwise the proposal."""

    items: list[ProposedItem] = []
    approved: bool = False
    repeated: bool = False
    proposal: str | None = None
    lookalikes: list[ProposedItem] = []  # left alone, since nobody picked them
    changes: list[Made] = []  # one for each folder, since each has a history of its own
    is_elsewhere: bool = False  # some of them are not in the folder where the command was given
    left: list[str] = []  # where the words stand and cannot be touched, and why

    def has_findings(self) -> bool:
        return bool(self.left)


def correct(
    store: Store,
    words: str,
    to: str | None,
    only: list[int] | None,
    by: str | None,
    delivery: Delivery,
) -> Corrected:
    wrong = one_line(given.text(store, words, "text to correct"))
    new = None if to is None else one_line(given.text(store, to, "new text"))
    if new == wrong or not any(map(str.isalnum, wrong)):
        problem = "The new words are the old ones." if new == wrong else "That holds no word."
        raise BadInput(
            "bad-call", problem, 'For example: gitmem correct "12 March" --to "19 March"'
        )
    if new and wrong.endswith(".") and new.endswith("."):  # the note may go on, or have no stop
        wrong, new = wrong[:-1], new[:-1]
    project = Project(store)
    found, left = _found(project, wrong if new else wrong.removesuffix("."), new)
    everything = [item for items in found.values() for item in items]
    _check_numbers(only, everything)
    if store.caller.in_agents_shell:
        by = None  # so it is only proposed
    if by is not None and not delivery.dry_run:
        approver(store, by)  # before anything is proposed
    if only is None and by and everything and all(item.lookalike for item in everything):
        left += [] if delivery.dry_run else ["The words stand nowhere as given; pick with --only"]
    total = Corrected(left=left, dry_run=delivery.dry_run)
    for root, items in found.items():
        picked = only and [item.n for item in items if item.n in only]
        if picked != [] or delivery.dry_run:
            with project.excusing(root):
                for each in project.stores_at([root]):
                    _add(total, _in_folder(each, items, picked, by, delivery), project, root)
    total.items.sort(key=lambda item: item.n)
    return total


def _in_folder(
    store: Store,
    items: list[ProposedItem],
    only: list[int] | None,
    by: str | None,
    delivery: Delivery,
) -> Corrected:
    with store.transaction() as change:
        if delivery.dry_run:
            chosen = [i for i in items if (not i.lookalike if only is None else i.n in only)]
            write_corrections(change, chosen)
            previewed = deliver(change, store.draft("distill", ""), delivery)
            return Corrected(**vars(previewed), items=items)
        proposed = proposals.commit_proposal(change, FROM_CORRECT, items)
    result = Corrected(**vars(proposed), proposal=proposed.id)
    caller = store.caller
    # In a chat the person has not seen the lines yet, unless they name some by number.
    is_asked = bool(caller.ask and caller.person)
    if not (proposed.id and (by or is_asked or (only and caller.person and caller.via))):
        return result
    if only is None and by and all(item.lookalike for item in items):
        return result
    if only and proposed.repeated:  # it has the numbers that it was first given
        only = [old.n for old, new in zip(proposed.items, items, strict=True) if new.n in only]
    approved = distill.approve(store, proposed.id, only, by, delivery)
    if not approved.items:
        return result
    made = {name: value for name, value in vars(approved).items() if name != "waiting"}
    return Corrected(**made, approved=True)


def _add(total: Corrected, one: Corrected, project: Project, root: str) -> None:
    """The receipt is the first folder's. What was only proposed beside a correction is left."""

    def shown(items: list[ProposedItem]) -> list[ProposedItem]:
        return [item.replace(target=project.shown(root, item.target)) for item in items]

    is_first = not total.changes or (one.approved and not total.approved)
    if one.approved and not total.approved:
        total.lookalikes, total.items, total.changes = total.items, [], []
    if is_first:
        for name in ("id", "tag", "commit", "proposal", "repeated", "approved"):
            setattr(total, name, getattr(one, name))
    if total.approved and not one.approved:
        total.lookalikes += shown(one.items)
        return
    total.changes += [Made(folder=root, id=one.id)] if one.id else []
    total.items += shown(one.items)
    total.lookalikes += shown(one.lookalikes)
    total.files += [file.replace(path=project.shown(root, file.path)) for file in one.files]
    total.hidden += one.hidden
    total.handover += one.handover
    total.pending = total.pending or one.pending
    total.is_elsewhere = total.is_elsewhere or root != project.root or project.is_machine


def _found(
    project: Project, wrong: str, new: str | None
) -> tuple[dict[str, list[ProposedItem]], list[str]]:
    """By folder, and numbered through all of them: first the words as given, then look-alikes."""
    own, correction = project.own, Correction(wrong, new)
    found: list[tuple[str, ProposedItem]] = []
    left: list[str] = []
    unread: list[str] = []

    def look_in(store: Store) -> None:
        store.catch_up()
        with store.transaction() as change:
            scanned = scan(store)
            files = list(shared_files(store, scanned))
            if key := store.scope.session:
                notebook = Notebook(store, key, change)
                paths = [*notebook.paths, notebook.checkpoint()[0]]
                files += [(path, change.read(path)) for path in paths if path]
        places = [Occurrences(store, path, document, correction, new) for path, document in files]
        found.extend((store.root, item) for place in places for item in place.items)
        left.extend(project.shown(store.root, each) for place in places for each in place.left)
        unread.extend(
            f"{project.shown(store.root, note.path)} was not read: it is {note.reason}."
            for note in scanned.skipped
            if note.is_unwatched_note() and not store.layout.is_private(note.path)
        )
        unread.extend(unreadable_notes(store, wrong, ((path, note.lines) for path, note in files)))

    project.each(look_in)
    own.warnings += unread
    exact, alike = ([each for each in found if each[1].lookalike is kind] for kind in (False, True))
    quoted = names.quoted(own, wrong)
    if not (found or left):
        unread += [warning for warning in own.warnings if isinstance(warning, LeftOut)]
        where = "the rest of shared memory" if unread else "shared memory"
        raise BadInput(
            "no-such-words",
            " ".join([f"{quoted} stands nowhere in {where} or in this session's notes.", *unread]),
            f"Nothing was changed. Look for the line with: gitmem search {shell_word(wrong[:60])}",
        )
    if len(exact) > _MOST_PLACES:
        problem = f"{quoted} stands in {len(exact):,} places, which is too many to be one fact."
        raise BadInput("too-many-places", problem, "Nothing was changed. Give more of the words.")
    if len(alike) > _MOST_LOOKALIKES:
        own.warnings.append(
            f"Only {_MOST_LOOKALIKES} of {len(alike):,} look-alikes are listed. Give more words."
        )
    by_folder: dict[str, list[ProposedItem]] = {}
    for number, (root, item) in enumerate([*exact, *alike[:_MOST_LOOKALIKES]], 1):
        by_folder.setdefault(root, []).append(item.replace(n=number, entry=new_id(time.time())))
    return by_folder, left


def _check_numbers(only: list[int] | None, items: list[ProposedItem]) -> None:
    for number in only or ():
        if not 1 <= number <= len(items):
            hint = "Nothing was changed. See the numbers by running this without --only and --by."
            raise BadInput("unknown-item", f"There is no place {number}.", hint)
