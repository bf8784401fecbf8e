"""A folder's notes, each read once, with what history knows of their lines."""

from __future__ import annotations

import re
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from gitmem.errors import Refused
from gitmem.features.findings.dates import days_in, starts_with_time
from gitmem.features.sharing.shared_notes import is_outdated, note_of
from gitmem.git.trees import TreeEntry
from gitmem.history import queries
from gitmem.history.authors import is_foreign
from gitmem.history.queries import LIVE
from gitmem.history.versions import Versions
from gitmem.history.writers import Writers
from gitmem.note.diff import diff
from gitmem.note.forms import is_prose
from gitmem.note.reading import TEXT, TOP
from gitmem.store.project import Project
from gitmem.store.sight import is_always_loaded
from gitmem.store.workspace import Store
from gitmem.text.document import Document
from gitmem.text.formats.keys import key_of
from gitmem.text.markdown import is_label
from gitmem.text.matching import GONE
from gitmem.text.rules import is_rule
from gitmem.version import VERSION

# Each is loaded wherever a later one is. OpenClaw gives a sub-agent only the first two.
_WIDEST_FIRST = ("AGENTS.md", "TOOLS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md")
_CLAUDES = ("CLAUDE.md", ".claude/CLAUDE.md")
_OF_THE_PAST = re.compile(r"20\d\d-?(?:[01]\d|W\d)|archive|backup|template|\.bak", re.IGNORECASE)


class Written(NamedTuple):
    time: int
    seq: int  # 0 for a line that was there when history began, and so may be far older
    is_foreign: bool


class Page:
    """One note. `name` is its path as the project shows it."""

    def __init__(self, pages: Pages, path: str, document: Document) -> None:
        self.pages, self.path, self.document = pages, path, document
        self.name = pages.shown(path)
        self.note = note_of(pages.store, path, document.lines)
        self.lines = document.lines
        self.is_loaded = pages.is_loaded(path)
        self.is_topic = pages.store.layout.is_topic(path)
        # USER.md is mostly facts.
        self.is_orders = pages.store.layout.is_instruction_file(path) and "USER.md" not in path
        self._is_record = {TOP: False}

    @cached_property
    def title(self) -> int:
        """The heading of the whole note, or TOP."""
        tops = [index for index in self.note.all_headings() if self.note.level(index) == 1]
        return tops[0] if len(tops) == 1 and tops == self.note.all_headings()[:1] else TOP

    @cached_property
    def reach(self) -> int:
        """The lower, the more conversations have this note."""
        order = (*_CLAUDES, *_WIDEST_FIRST)
        name = self.path.removeprefix(self.pages.store.layout.memory)
        return order.index(name) if name in order else len(order) + (not self.is_loaded)

    def is_loaded_with(self, other: Page) -> bool:
        """Whether an agent that has the other note always has this one too."""
        if self is other or not (self.is_loaded and other.is_loaded):
            return self is other
        name = other.path.rpartition("/")[2]
        if self.pages is not other.pages:
            return self.path in _CLAUDES and not other.is_orders
        if self.path in _CLAUDES:
            is_claudes = name.startswith("CLAUDE") or other.path.startswith(".claude/rules/")
            return is_claudes and other.path != _CLAUDES[0]
        layout = self.pages.store.layout
        if layout.is_software_project:
            return self.path == name == "AGENTS.md"
        order = [path.removeprefix(layout.memory) for path in (self.path, other.path)]
        ranks = [_WIDEST_FIRST.index(path) for path in order if path in _WIDEST_FIRST]
        return len(ranks) == 2 and ranks[0] < ranks[1]

    def can_spare(self, block: range) -> bool:
        """Whether the line below would keep its parent without these."""
        lines, filled = self.lines, self.note.filled
        at, after = bisect_left(filled, block.start), bisect_left(filled, block.stop)
        if not at or after == len(filled):
            return True
        above, below, parent = filled[at - 1], filled[after], self.note.parents[block.start]
        is_nested = parent != TOP and self.note.is_item(parent)
        indents = [len(lines[i]) - len(lines[i].lstrip()) for i in (block.start, below)]
        is_label_above = self.note.kinds[above] == TEXT and is_label(lines[above])
        is_led = is_label_above and above != parent and self.note.is_item(below)
        return not is_led and indents[1] <= (indents[0] if is_nested else 0)

    def is_rule(self, index: int) -> bool:
        """No fix takes one out of a loaded file."""
        above = (self.lines[i] for i in self.note.ancestors(index) if i != self.title)
        return is_rule(self.lines[index], above)

    def is_record(self, index: int) -> bool:
        """Whether a line tells how things were at some time, by itself or by what it is under."""
        for line in () if index in self._is_record else (*self.note.ancestors(index), index):
            if line not in self._is_record:
                is_under = self._is_record[self.note.parents[line]]
                self._is_record[line] = is_under or self._is_dated(line)
        return self._is_record[index]

    def _is_dated(self, index: int) -> bool:
        text = self.note.bare[index]
        if not self.note.level(index):
            return starts_with_time(text) or text.startswith("~~")
        # "Deploys (since 2026-03-01)" still holds, unless other days have a section like it.
        is_series = self._heading_shapes[shape_of(text)] > 1
        named = text if is_series else re.sub(r"[(（][^()（）]*[)）]", "", text)
        return bool(days_in(named)) or starts_with_time(text) or is_outdated(self.note, index)

    @cached_property
    def _heading_shapes(self) -> Counter[str]:
        return Counter(shape_of(self.note.bare[index]) for index in self.note.all_headings())

    @cached_property
    def written(self) -> list[Written]:
        """For each line. It costs a blame, so ask only about a line that is suspect already."""
        store, versions = self.pages.store, self.pages.versions
        unrecorded = Written(int(self.pages.now), LIVE, False)
        entry, last = store.repo.recorded(self.path), queries.newest(store, touching=self.path)
        if not (entry and last):
            return [unrecorded] * len(self.lines)

        def blamed() -> list[tuple[int, int, bool]]:
            start = queries.first_snapshot(store)
            changes = [c or last for c in Writers(store).of(last.commit, self.path, entry[1])]
            rows = {
                seq: (c.time, 0 if seq <= start and c.kind != "import" else seq, is_foreign(c))
                for seq, c in {change.seq: change for change in changes}.items()
            }
            return [rows[change.seq] for change in changes]

        key = (last.commit, last.seq, entry[1])
        rows = [Written(*row) for row in self.pages.remembered("written", self.path, key, blamed)]
        sides = diff(versions.note(entry[1], self.note.form), self.note)
        if sides.old == sides.new:
            return rows
        origins = ((sides.origin(index), line) for index, line in enumerate(self.lines))
        return [rows[i] if i != GONE and sides.old[i] == x else unrecorded for i, x in origins]

    @cached_property
    def last_written(self) -> dict[str, Written]:
        """By text. A line that was written again is as young as its copy."""
        return {line: when for when, line in sorted(zip(self.written, self.lines, strict=True))}


def shape_of(text: str) -> str:
    """What the lines of one series have in common."""
    return re.sub(r"\d+", "0", text)


class Pages:
    """The shared notes of one folder that the caller may see. `home` is its project's folder."""

    def __init__(
        self,
        store: Store,
        project: Project,
        home: Pages | None = None,
        versions: Versions | None = None,
    ) -> None:
        self.now = time.time()
        self._paths: dict[str, str] = {}
        self.store, self.project, self._home = store, project, home
        self.versions = versions or Versions(store)
        self._pages: dict[str, Page | None] = {}
        self._saved: dict[tuple[str, str], tuple[object, Any]] | None = None
        self._has_learned = False

    @cached_property
    def blobs(self) -> dict[str, str]:
        """By path, also of the files that `get` withholds."""
        return self._blobs_of(self._files)

    @cached_property
    def _files(self) -> dict[str, TreeEntry]:
        found = self.versions.with_all_edits().found
        return found.files if found else {}

    def _blobs_of(self, paths: Iterable[str]) -> dict[str, str]:
        return {
            path: self._files[path][1]
            for path in sorted(paths)
            if not (path.startswith(".gitmem/") or self.store.layout.is_private(path))
        }

    def shown(self, path: str) -> str:
        self._paths[name := self.project.shown(self.store.root, path)] = path
        return name

    def path_of(self, shown: str) -> str:
        """Empty for another folder's note."""
        return self._paths.get(shown, "")

    def is_loaded(self, path: str) -> bool:
        return is_always_loaded(self.store, path) and is_prose(path)

    @cached_property
    def loaded(self) -> list[Page]:
        paths = self._blobs_of(filter(self.is_loaded, self._files))
        return list(filter(None, map(self.get, paths)))

    def get(self, path: str) -> Page | None:
        if path not in self._pages:
            try:
                document = self.versions.live(path)
            except (Refused, OSError):  # `status` lists it as skipped
                document = Document(None)
            data = document.data
            is_seen = data and not key_of(data) and self.store.scope.sees(path, data)
            self._pages[path] = Page(self, path, document) if is_seen else None
        return self._pages[path]

    @cached_property
    def standing(self) -> list[Page]:
        """The notes that say how things are, the loaded ones first."""
        pages = filter(None, map(self.get, filter(self.is_standing, self.blobs)))
        own = [p for p in pages if not self.store.scope.is_copied(p.path, p.document.data)]
        return sorted(own, key=lambda page: not page.is_loaded)

    def is_standing(self, path: str) -> bool:
        is_note = self.store.layout.is_standing_note(path) and not _OF_THE_PAST.search(path)
        return is_note or self.is_loaded(path)

    @cached_property
    def from_home(self) -> list[Page]:
        """The project's own instructions, where they are loaded beside this folder's memory."""
        home = self._home
        is_its = home and self.project.includes(self.store.root)
        return list(filter(None, map(home.get, _CLAUDES))) if home and is_its else []

    # What is slow to work out, and holds no note's text

    def remembered(self, kind: str, path: str, key: object, work: Callable[[], Any]) -> Any:
        if self._saved is None:
            self._saved = self.store.cache.load("review-2", VERSION) or {}
        if self._saved.get((kind, path), (None,))[0] != key:
            self._saved[kind, path], self._has_learned = (key, work()), True
        return self._saved[kind, path][1]

    def save(self) -> None:
        if self._saved and self._has_learned:
            kept = {name: row for name, row in self._saved.items() if name[1] in self.blobs}
            self.store.cache.save("review-2", VERSION, kept)
