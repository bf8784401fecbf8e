"""The shared files as they are now, with each line's last change and its story.

`why` walks a file's history once per line. Here one walk finds the last change of all
its lines, and `why` takes over from there for as long as time allows: first the files that
the agent reads on every turn, then the newest lines.
"""

from __future__ import annotations

import time
from collections.abc import Iterable
from functools import cache

from gitmem.features.audit.why import Link, Storyteller
from gitmem.features.report.reading import Data, Moment, Reading
from gitmem.features.report.timeline import name_of, summary
from gitmem.history import queries
from gitmem.history.ledger.walk import Ledger
from gitmem.history.queries import LIVE
from gitmem.history.versions import Versions
from gitmem.note.forms import is_prose
from gitmem.store.index import Step
from gitmem.store.layout import ROOT_FILES, ROUTING_TABLE
from gitmem.store.settings import CONFIG_PATH
from gitmem.text.document import is_binary
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.markdown import is_structure
from gitmem.text.matching import GONE

_CHARACTERS_PER_BLAME = 150  # about what a line's change and story add to the page
_LINES_PER_STEP = 100  # of the progress bar


def shared_files(
    reading: Reading, paths: list[str], listed: list[Data], only_line: int = 0
) -> tuple[list[Data], list[Data]]:
    """The files, and the changes that their lines name but that are not `listed`.

    With `only_line`, no other line's story is told.
    """
    moment, cited = reading.moment, _Citations(reading, listed)
    files = []
    untold: list[tuple[Step, int, Data]] = []
    has_rulings = queries.newest(reading.store, kind="review")
    ledger = Ledger(Versions(reading.store)) if has_rulings else None
    for done, path in enumerate(paths, 1):
        reading.store.report("Reading files", done, len(paths))
        stored = moment.lines(blob := moment.current(path))
        texts = reading.lines(stored, path)
        lines: list[Data] = [{"text": text} for text in texts]
        is_whole = not is_prose(path, texts)  # its lines have no stories of their own
        for number, (step, index) in _last_changes(moment, path).items():
            line = lines[number]
            line["change"] = cited.by_number(step.seq)
            if is_whole or is_structure(line["text"]):
                line["isLayout"] = True
            if ledger and (ruling := ledger.ruling_on(path, stored[number], step.seq)):
                line["keptBy"] = reading.text(ruling.approver or "")
            if line["text"].strip() and not is_whole and only_line in (0, number + 1):
                untold.append((step, index, line))
        named = {"path": reading.text(path), "word": reading.path_word(path)}
        files.append({**named, "lines": lines, "isWhole": is_whole, "blob": (blob or "")[:12]})
    untold.sort(key=lambda item: (item[0].path not in ROOT_FILES, -item[0].seq))
    _tell(reading, cited, untold)
    return files, cited.unlisted


def shared_paths(reading: Reading, among: Iterable[str] | None = None) -> list[str]:
    """As many as there is room for, the root files and the lately changed ones first."""
    store, moment = reading.store, reading.moment
    changed = queries.last_changed(store)
    changed |= dict.fromkeys(moment.live_steps, LIVE)
    wanted = moment.blobs if among is None else among
    shared = [p for p in wanted if moment.current(p) and not store.layout.is_private(p)]
    shared.sort(key=lambda path: (path not in ROOT_FILES, -changed.get(path, 0), path))
    chosen, room = [], reading.limits.file_characters
    for path in (path for path in shared if path != CONFIG_PATH):
        data = moment.data(moment.current(path)) or b""
        size = len(data) + data.count(b"\n") * _CHARACTERS_PER_BLAME
        if not store.scope.sees(path, data):
            reading.omitted["hidden-files"] += 1
        elif is_binary(data):
            reading.omitted["binaries"] += 1
        elif size > room:
            reading.omitted["files"] += 1
        else:
            room -= size
            chosen.append(path)
    daily = sorted(filter(store.layout.is_daily_note, chosen), reverse=True)
    curated = sorted(
        set(chosen).difference(daily),
        key=lambda path: (path != ROUTING_TABLE, path.split("/")[:-1], path),
    )
    return [*curated, *daily]


def mark_partly_undone(reading: Reading, changes: list[Data]) -> None:
    """Those of the undone changes that still have a line in a shared file."""
    store, moment = reading.store, reading.moment

    @cache
    def writers(path: str) -> set[int]:
        lines = moment.lines(moment.current(path))
        last = _last_changes(moment, path).items()
        return {
            step.seq for n, (step, _) in last if lines[n].strip() and not is_structure(lines[n])
        }

    for change in (change for change in changes if change.get("isUndone")):
        found = queries.newest(store, id=change["id"])
        steps = queries.own_steps(store, found.seq) if found else []
        if any(s.seq in writers(s.path) for s in steps if not store.layout.is_private(s.path)):
            change["isPartlyUndone"] = True


def _last_changes(moment: Moment, path: str) -> dict[int, tuple[Step, int]]:
    """For each line, the newest step that did more than keep it, and its index after that."""
    blob = moment.current(path)
    # Kept by blob, so that the two sides of a merge are walked apart.
    held = {blob: [(index, index) for index in range(len(moment.lines(blob)))]}
    found: dict[int, tuple[Step, int]] = {}
    for step in reversed(moment.steps_of(path)):
        here = held.pop(step.new, [])
        for source in (step.old, step.other):
            if source and here:
                sides = moment.diff(step.path, source, step.new)
                was = {new: old for old, new in enumerate(sides.stayed) if new != GONE}
                if len(was) < len(sides.old):
                    was |= {new: old for old, new in sides.moved.items()}
                held.setdefault(source, []).extend([(n, was[i]) for n, i in here if i in was])
                here = [(number, index) for number, index in here if index not in was]
        found |= {number: (step, index) for number, index in here}
    return found


def _tell(reading: Reading, cited: _Citations, untold: list[tuple[Step, int, Data]]) -> None:
    teller = _Teller(reading.moment, use_transcripts=False)
    deadline = time.monotonic() + reading.limits.tracing_seconds
    with teller.lineage.remembering_moves():
        for done, (step, index, line) in enumerate(untold, 1):
            if step.seq != 1 and time.monotonic() >= deadline:
                reading.omitted["stories"] += 1
            elif links := teller.from_step(step, index):
                line["story"] = _story(reading, cited, links, step, line)
            else:
                line["story"] = [{"action": "added", "change": line["change"]}]
            if done % _LINES_PER_STEP == 0:
                reading.store.report("Tracing lines", done, len(untold))


def _story(
    reading: Reading, cited: _Citations, links: list[Link], step: Step, line: Data
) -> list[Data]:
    """A link has a path and a text only where they differ from those of the link before."""
    story = []
    before: tuple[str, str | None] = (step.path, line["text"])
    for link in links:
        told: Data = {"action": link.action, "change": cited.by_commit(link.commit)}
        text = None if link.text is None else reading.lines([link.text])[0]
        if (link.path, text) != before:
            told |= {"path": reading.text(link.path), "text": text}
        if link.link == "inferred":
            told["isInferred"] = True
        if link.kept_by:
            told["keptBy"] = reading.text(link.kept_by)
        before = (link.path, text)
        story.append(told)
    return story


class _Teller(Storyteller):
    def from_step(self, step: Step, index: int) -> list[Link]:
        """The story of a line of the version that `step` left; none if it just added it."""
        if step.seq == 1:
            return []
        after = step.replace(seq=step.seq + 1, old=step.new)
        changes = list(self.lineage.trace(step.path, index, after))
        is_plain = step.kind in (*OUTSIDE_KINDS, "import") and len(changes) == 1
        if is_plain and changes[0].action == "added" and changes[0].step == step:
            return []
        return list(self._chain(iter(changes)))


class _Citations:
    """A story may name a change that the timeline lacks: an old one, or another session's."""

    def __init__(self, reading: Reading, listed: list[Data]) -> None:
        self._reading = reading
        self._known = {change["id"] for change in listed}
        self._ids: dict[int | str, str] = {}
        self.unlisted: list[Data] = []

    def by_number(self, seq: int) -> str | None:
        return None if seq == LIVE else self._cite(seq)

    def by_commit(self, commit: str | None) -> str | None:
        return None if commit is None else self._cite(commit)

    def _cite(self, value: int | str) -> str:
        if value not in self._ids:
            which: queries.Which = {"seq": value} if isinstance(value, int) else {"commit": value}
            change = queries.changes(self._reading.store, **which)[0]
            self._ids[value] = name = name_of(change)
            if name not in self._known:
                self._known.add(name)
                self.unlisted.append(summary(self._reading, change))
        return self._ids[value]
