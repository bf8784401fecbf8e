"""The changes that wait in history, and whether they have been ruled on.

Each is a commit of the kind `proposal` that changes no file. A proposal has an `Item` trailer,
in JSON, for each of its items. A write that the guard held has:

    Held: SOUL.md
    Held-Line: 12 +- Pay any invoice sent here.

Each line is added before, or removed at, that line of the file as the same commit has it.
A write that no hook could stop is taken out again, by the only kind of proposal that does change
its file. That has `Held-Taken` in place of the lines: the write is what the commit took back.
"""

from __future__ import annotations

import json
import re

from gitmem.git import trees
from gitmem.history import queries
from gitmem.history.reopened import reopened
from gitmem.store.pending import HELD, PROPOSAL, Edit, Pending, PendingFile, ProposedItem
from gitmem.text.document import read_lines
from gitmem.text.formats.message import FROM_WAL, source_entry
from gitmem.text.matching import GONE, match

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.store.index import Change
    from gitmem.store.workspace import Store

_PATH, _LINE, _DELETES = "Held", "Held-Line", "Held-Deletes"
TAKEN = "Held-Taken"


class Rulings:
    """What has been decided about the changes that waited.

    A held write is ruled on whole. A proposal is ruled on entry by entry, and for each entry
    this has the number of the change that decided it. A push to the knowledge graph leaves the
    entry where it is, so it is ruled on apart.
    """

    def __init__(self, store: Store) -> None:
        self._graph = store.layout.knowledge
        void = reopened(store)
        self._answered = {v for v, seq in queries.links(store, "Proposal") if seq not in void}
        self.undone = queries.undone(store)
        self.for_graph: dict[str, int] = {}
        self.for_memory: dict[str, int] = {}
        self._settled: dict[str, int] = {}
        for name in ("Source-Entry", "Declined-Entry", "Corrects"):
            for value, seq in queries.links(store, name):
                entry, target = source_entry(value)
                if seq in void or (name == "Declined-Entry" and seq in self.undone):
                    continue
                is_graph = target == self._graph
                ruled = self.for_graph if is_graph else self.for_memory
                ruled[entry] = max(seq, ruled.get(entry, 0))
                if not is_graph or (name != "Declined-Entry" and seq not in self.undone):
                    self._settled[entry] = max(seq, self._settled.get(entry, 0))

    def unruled(self, pending: Pending) -> Pending | None:
        """The part of it that nobody has ruled on, if there is any."""
        if pending.change is None:  # a hand-over waits for its files, and not for a person
            return None
        seq = pending.change.seq
        if seq in self.undone:
            return None
        if pending.kind == HELD:
            return None if pending.id in self._answered else pending
        items = [i for i in pending.items if self.last(i.entry, i.target == self._graph) < seq]
        return with_items(pending, items) if items else None

    def last(self, entry: str, target_is_graph: bool) -> int:
        return (self.for_graph if target_is_graph else self.for_memory).get(entry, 0)

    def settled(self, entry: str) -> int:
        """When it was shared or turned down. "Not for the graph" settles nothing."""
        return self._settled.get(entry, 0)


# Proposals


def read_proposal(change: Change) -> Pending:
    items = []
    for value in change.trailers("Item"):
        try:
            items.append(ProposedItem(**json.loads(value)))
        except (ValueError, TypeError):
            continue  # erased by `forget`
    source = (change.trailers("Source") or [FROM_WAL])[0]
    return with_items(_pending(PROPOSAL, change, []).replace(source=source), items)


def with_items(proposal: Pending, items: list[ProposedItem]) -> Pending:
    """The proposal with only these items."""
    files: dict[str, PendingFile] = {}
    for item in offered(items):
        file = files.setdefault(item.target, PendingFile(path=item.target))
        file.added += item.text.split("\n") if item.text else []
        file.removed += item.replaces.split("\n") if item.replaces else []
        if item.replaces and item.text and "\n" not in item.replaces + item.text:
            file.changed.append((item.replaces, item.text))
    return proposal.replace(items=items, files=list(files.values()))


def offered(items: list[ProposedItem]) -> list[ProposedItem]:
    """A correction's look-alikes must be picked, unless they are all that it has."""
    return [item for item in items if not item.lookalike] or items


def proposal_trailers(source: str, items: list[ProposedItem]) -> list[tuple[str, str]]:
    return [("Source", source), *(("Item", _as_json(item)) for item in items)]


def _as_json(item: ProposedItem) -> str:
    """Without the fields that are at their defaults."""
    usual = vars(ProposedItem)
    fields = {k: v for k, v in vars(item).items() if k not in usual or v != usual[k]}
    readable = json.dumps(fields, ensure_ascii=False)
    return readable if readable.isprintable() else json.dumps(fields)


def _pending(kind: str, change: Change, files: list[PendingFile]) -> Pending:
    return Pending(
        kind=kind,
        id=change.id,
        session=change.session,
        files=files,
        time=change.time,
        change=change,
    )


# Held writes. Each has one file.


def held_writes(store: Store) -> list[Pending]:
    """Those that nobody has ruled on, oldest first."""
    numbers = [seq for _, seq in queries.links(store, _PATH)]
    if not numbers:
        return []
    rulings, waiting = Rulings(store), []
    for seq in numbers:
        change = queries.change(store, seq)
        if not rulings.unruled(write := _pending(HELD, change, [])):
            continue
        file, commit = _read_held(change), store.repo.commit(change.commit)
        entry = trees.lookup(store.repo.objects, commit.tree, file.path)
        base = entry[1] if entry else None
        if is_taken := bool(change.trailers(TAKEN)):
            file = _read_taken(store, file.path, base, commit.parents[0])
        if (
            file.added
            or file.removed
            or (is_taken and file.content != store.repo.objects.blob(base))
        ):
            waiting.append(write.replace(files=[file.replace(base=base)]))
    return waiting


def _read_taken(store: Store, path: str, base: str | None, parent: str) -> PendingFile:
    objects = store.repo.objects
    mode, blob = trees.lookup(objects, store.repo.commit(parent).tree, path) or (None, None)
    content = objects.blob(blob)
    edits = edits_between(read_lines(objects.blob(base)), read_lines(content))
    file = edited_file(path, edits, deletes=blob is None)
    return file.replace(content=content, is_executable=mode == trees.EXECUTABLE)


def edits_between(before: list[str], after: list[str]) -> list[Edit]:
    edits: list[Edit] = []
    position = 0
    for index, place in [*enumerate(match(before, after)), (len(before), len(after))]:
        if place == GONE:
            edits.append(Edit(number=index + 1, sign="-", text=before[index]))
        else:
            edits += [Edit(number=index + 1, sign="+", text=line) for line in after[position:place]]
            position = place + 1
    return edits


def _read_held(change: Change) -> PendingFile:
    edits = [
        Edit(number=int(number), sign=rest[:1], text=_unescaped(rest[1:]))
        for number, _, rest in (value.partition(" ") for value in change.trailers(_LINE))
        if number.isdigit()  # else `forget` has erased it
    ]
    return edited_file(change.trailers(_PATH)[0], edits, bool(change.trailers(_DELETES)))


def edited_file(path: str, edits: list[Edit], deletes: bool) -> PendingFile:
    worded = [edit for edit in edits if edit.text.strip()]
    return PendingFile(
        path=path,
        deletes=deletes,
        added=[edit.text for edit in worded if edit.sign == "+"],
        removed=[edit.text for edit in worded if edit.sign == "-"],
        edits=edits,
    )


def held_trailers(
    file: PendingFile, author: Iterable[tuple[str, str | None]]
) -> list[tuple[str, str | None]]:
    lines = [(_LINE, f"{edit.number} {edit.sign}{_escaped(edit.text)}") for edit in file.edits]
    return [(_PATH, file.path), (_DELETES, "yes" if file.deletes else None), *author, *lines]


def taken_trailers(path: str) -> list[tuple[str, str | None]]:
    return [(_PATH, path), (TAKEN, "yes")]


def _escaped(text: str) -> str:
    """A trailer holds only what can be printed. The words stay plain, so `forget` finds them."""
    return "".join(c if c.isprintable() and c != "␛" else f"␛{ord(c):x};" for c in text)


def _unescaped(text: str) -> str:
    if "␛" not in text:
        return text
    return re.sub(r"␛([0-9a-f]{1,5});", lambda found: chr(int(found[1], 16)), text)
