"""`correct`: propose a change to each line with the wrong words, and make it once approved."""

from __future__ import annotations

import os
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
from gitmem.store.pending import ProposedItem
from gitmem.store.project import Project
from gitmem.store.scan import scan
from gitmem.text.formats.message import FROM_CORRECT, make_id
from gitmem.text.plain import one_line, shell_word

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.store.workspace import Store, Transaction

_MOST_PLACES, _MOST_LOOKALIKES = 100, 10


class Corrected(Applied):
    """The correction when there was an approval; otherwise the proposal."""

    items: list[ProposedItem] = []
    approved: bool = False
    repeated: bool = False
    proposal: str | None = None
    lookalikes: list[ProposedItem] = []  # left alone, since nobody picked them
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
    store.catch_up()
    with store.transaction() as change:
        items, left = _found(change, wrong if new else wrong.removesuffix("."), new)
        _check_numbers(only, items)
        if delivery.dry_run:
            chosen = [i for i in items if (i.n in only if only else not i.lookalike)]
            write_corrections(change, chosen)
            previewed = deliver(change, store.draft("distill", ""), delivery)
            return Corrected(**vars(previewed), items=items, left=left)
        if store.caller.in_agents_shell:
            by = None  # so it is only proposed
        if by is not None:
            approver(store, by)  # before anything is proposed
        proposed = proposals.commit_proposal(change, FROM_CORRECT, items)
    result = Corrected(**vars(proposed), proposal=proposed.id, left=left)
    caller = store.caller
    # In a chat the person has not seen the lines yet, unless they name some by number.
    is_asked = bool(caller.ask and caller.person)
    if not (proposed.id and (by or is_asked or (only and caller.person and caller.via))):
        return result
    if only is None and by and all(item.lookalike for item in items):
        return result.replace(left=[*left, "The words stand nowhere as given; pick with --only"])
    approved = distill.approve(store, proposed.id, only, by, delivery)
    if not approved.items:
        return result
    made = {name: value for name, value in vars(approved).items() if name != "waiting"}
    return Corrected(**made, approved=True, left=left)


def _found(
    change: Transaction, wrong: str, new: str | None
) -> tuple[list[ProposedItem], list[str]]:
    store, correction = change.store, Correction(wrong, new)
    scanned = scan(store)
    files = list(shared_files(store, scanned))
    if key := store.scope.session:
        notebook = Notebook(store, key, change)
        own = [*notebook.paths, notebook.checkpoint()[0]]
        files += [(path, change.read(path)) for path in own if path]
    places = [Occurrences(store, path, document, correction, new) for path, document in files]
    items = [item for found in places for item in found.items]
    left = [place for found in places for place in found.left]
    left += _in_other_folders(Project(store), correction, wrong, new)
    unread = [
        f"{note.path} was not read: it is {note.reason}."
        for note in scanned.skipped
        if note.is_unwatched_note() and not store.layout.is_private(note.path)
    ]
    unread += unreadable_notes(store, wrong, ((path, note.lines) for path, note in files))
    store.warnings += unread
    exact, alike = ([item for item in items if item.lookalike is kind] for kind in (False, True))
    quoted = names.quoted(store, wrong)
    if not (items or left):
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
        store.warnings.append(
            f"Only {_MOST_LOOKALIKES} of {len(alike):,} look-alikes are listed. Give more words."
        )
    return [
        item.replace(n=number, entry=make_id(change.id[:8], os.urandom(8)))
        for number, item in enumerate([*exact, *alike[:_MOST_LOOKALIKES]], 1)
    ], left


def _in_other_folders(
    project: Project, correction: Correction, wrong: str, new: str | None
) -> Iterator[str]:
    """Each has its own history, so one commit cannot correct them too."""
    words = shell_word(wrong) + ("" if new is None else f" --to {shell_word(new)}")
    for _, store in project.others():
        for path, document in shared_files(store):
            if any(
                not i.lookalike for i in Occurrences(store, path, document, correction, new).items
            ):
                shown = project.shown(store.root, path)
                command = f"gitmem -C {shell_word(store.root)} correct {words}"
                yield f"It also stands in {shown}; correct that with `{command}`"


def _check_numbers(only: list[int] | None, items: list[ProposedItem]) -> None:
    for number in only or ():
        if not 1 <= number <= len(items):
            hint = "Nothing was changed. See the numbers by running this without --only and --by."
            raise BadInput("unknown-item", f"There is no place {number}.", hint)
