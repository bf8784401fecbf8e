"""`review --fix` and `review --dismiss`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from gitmem.errors import BadInput, Refused
from gitmem.features.findings.editing import edited
from gitmem.features.findings.finders import DISMISSED, Examined, examined
from gitmem.features.findings.finding import Concern, FileFix
from gitmem.features.review.result import Review
from gitmem.features.sharing import proposals
from gitmem.features.sharing.shared_notes import note_of
from gitmem.history.approval import approver
from gitmem.history.delivery import Applied, Delivery, deliver
from gitmem.store.pending import ProposedItem
from gitmem.store.sight import is_others_chat
from gitmem.text.formats.message import FROM_CORRECT, make_id
from gitmem.text.plain import count, shorten

if TYPE_CHECKING:
    from gitmem.store.workspace import Store, Transaction

Chosen = list[tuple[Examined, list[Concern]]]


def fix(store: Store, ids: list[str], by: str | None, delivery: Delivery) -> Review:
    """Without a person's word it is a proposal."""
    try:
        who = ("", "") if delivery.dry_run else person(store, by)
    except Refused as refusal:
        if refusal.code not in ("no-approval", "agents-shell"):
            raise
        who = None
    chosen = chosen_of([(folder, folder.findings) for folder in examined(store)], ids)
    for found in (found for _, findings in chosen for found in findings if not found.fix):
        problem = f"{found.id} has no fix that is safe: {found.remedy}."
        raise Refused("no-fix", problem, "Nothing was changed.")
    result = Review(dry_run=delivery.dry_run)
    for folder, findings in chosen:
        try:
            _fix_in(folder, findings, who, delivery, result)
        except (Refused, BadInput) as error:
            if not (result.fixed or result.proposed):  # else it stands beside what was done
                raise
            result.left += [f"{found.id}: {error.message}" for found in findings]
        finally:
            folder.close()
    return result


def person(store: Store, by: str | None) -> tuple[str, str]:
    who = approver(store, by)
    if is_others_chat(store) and who[1] == "flag":
        problem = "This chat is not the owner's, so nothing can be fixed or dismissed from it."
        raise Refused("not-owner", problem, "The owner can do that in their own chat.")
    return who


def chosen_of(listed: Chosen, ids: list[str]) -> Chosen:
    wanted = {name for given in ids for name in given.lower().replace(",", " ").split()}
    if not wanted:
        raise BadInput("bad-call", "No finding is named.", "See their IDs with: gitmem review")
    for name in sorted(wanted - {found.id for _, findings in listed for found in findings}):
        raise Refused(
            "stale-finding",
            f"No finding has the ID {shorten(name, 20)} now. Its text may have changed since.",
            "Nothing was changed. See the present ones with: gitmem review",
        )
    chosen = ((folder, [f for f in findings if f.id in wanted]) for folder, findings in listed)
    return [(folder, findings) for folder, findings in chosen if findings]


def _fix_in(
    folder: Examined,
    findings: list[Concern],
    who: tuple[str, str] | None,
    delivery: Delivery,
    result: Review,
) -> None:
    store, pages = folder.store, folder.pages
    if result.handover:  # a second one would take the place of the first
        raise Refused("handover", "another folder's fix is being handed over.", "")
    findings, later = _apart(findings)
    by_path: dict[str, list[FileFix]] = {}
    for file in (file for found in findings for file in found.fix or ()):
        by_path.setdefault(pages.path_of(file.path), []).append(file)
    with store.transaction() as change:
        # The findings were made before the lock was taken.
        for path in {*by_path, *(pages.path_of(p.path) for f in findings for p in f.places)} - {""}:
            page = pages.get(path)
            if change.read(path).lines != (page.lines if page else []):
                problem = f"{pages.shown(path)} has changed meanwhile."
                raise Refused("stale-finding", problem, "Nothing was changed. Run this again.")
        notes = {
            path: edited(note_of(store, path, change.read(path).lines), files)
            for path, files in by_path.items()
        }
        items = _items(change, folder, findings)
        if who is None:
            proposed = proposals.commit_proposal(change, FROM_CORRECT, items)
            result.proposed += proposed.items
            result.id, result.tag, result.commit = proposed.id, proposed.tag, proposed.commit
        else:
            _show(_commit(change, notes, items, who, delivery), folder, result)
            result.fixed += findings
    result.left += [
        f"{found.id} is about the same lines as another; review again." for found in later
    ]


def _commit(
    change: Transaction,
    notes: dict[str, list[str]],
    items: list[ProposedItem],
    who: tuple[str, str],
    delivery: Delivery,
) -> Applied:
    for path, lines in notes.items():
        change.write_lines(path, lines)
    trailers = proposals.correction_trailers(change, items)
    gist = f"{count(len({item.finding for item in items}), 'finding')} fixed"
    approval = ("Approved-By", who[0]), ("Approved-Via", who[1])
    draft = change.store.draft("distill", gist, *trailers, *approval)
    return deliver(change, draft.replace(origin="human-directed", author=who[0]), delivery)


def _show(applied: Applied, folder: Examined, result: Review) -> None:
    result.files += [file.replace(path=folder.pages.shown(file.path)) for file in applied.files]
    result.handover, result.pending = applied.handover, applied.pending
    if applied.commit:
        result.id, result.tag, result.commit = applied.id, applied.tag, applied.commit
        result.changes.append(applied.id or "")


def _apart(findings: list[Concern]) -> tuple[list[Concern], list[Concern]]:
    """Those that can be fixed together, and those that meet a line which one of them changes."""
    now: list[Concern] = []
    later: list[Concern] = []
    changed: set[tuple[str, int | None]] = set()
    needed: set[tuple[str, int | None]] = set()
    for found in findings:
        files = found.fix or []
        own = {
            (f.path, row.line) for f in files for rows in (f.removed, f.replaced) for row in rows
        }
        kept = {(p.path, p.line) for p in found.places if found.code in ("doubled", "two-values")}
        if changed.isdisjoint({*own, *kept}) and needed.isdisjoint(own):
            now.append(found)
            changed.update(own)
            needed.update(kept)
        else:
            later.append(found)
    return now, later


def _items(change: Transaction, folder: Examined, findings: list[Concern]) -> list[ProposedItem]:
    """The fixes as a correction's items, which is how a proposal holds them."""
    items = [
        item.replace(finding=found.id)
        for found in findings
        for file in found.fix or ()
        for item in _items_of(change, folder.pages.path_of(file.path), file)
    ]
    return [
        item.replace(n=number, entry=make_id(change.id[:8], os.urandom(8)))
        for number, item in enumerate(items, 1)
    ]


def _items_of(change: Transaction, path: str, file: FileFix) -> Iterator[ProposedItem]:
    lines, blank = change.read(path).lines, ProposedItem(n=0, entry="", target=path, text="")
    new = {row.line - 1: row.new for row in file.replaced}
    numbers = enumerate(row.line - 1 for row in file.removed)
    runs = [[i for _, i in run] for _, run in groupby(numbers, lambda pair: pair[1] - pair[0])]
    for run in (*runs, *([index] for index in new)):
        old = lines[run[0] : run[-1] + 1]
        starts = (at for at, line in enumerate(lines) if line == old[0])
        copies = sum(lines[at : at + len(old)] == old for at in starts)
        text = new.get(run[0], "")
        yield blank.replace(text=text, replaces="\n".join(old), line=run[0] + 1, copies=copies)
    if file.added:
        yield blank.replace(text="\n".join(file.added), heading=file.heading)


def dismiss(chosen: Chosen, who: tuple[str, str], dry_run: bool) -> Review:
    """The commit holds IDs and no words, and travels as any other does."""
    result = Review(dry_run=dry_run)
    for folder, findings in chosen:
        trailers = [(DISMISSED, found.id) for found in findings]
        trailers += [("Approved-By", who[0]), ("Approved-Via", who[1])]
        with folder.store.transaction() as change:
            gist = f"{count(len(findings), 'finding')} dismissed"
            draft = folder.store.draft("review", gist, *trailers)
            draft = draft.replace(origin="human-directed", author=who[0])
            applied = deliver(change, draft, Delivery(dry_run=dry_run), allow_empty=True)
        _show(applied, folder, result)
        result.dismissed += findings
        folder.close()
    return result
