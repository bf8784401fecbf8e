"""Merging two states of the memory. Every machine gets the same files, whichever side it is.

A session's file is known by its key and not by its name: two machines may have given one name
to two sessions, or two names to one.
"""

import os
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.errors import BadInput
from gitmem.features.sync.repairs import Repairs
from gitmem.features.sync.settings_merge import merged_by_key
from gitmem.git import trees
from gitmem.git.draft_objects import DraftObjects
from gitmem.git.trees import TreeEntry
from gitmem.history.session_files import SessionFile, identify, with_key_line
from gitmem.note.apply import KEEP_LATER, Merged, apply, merge
from gitmem.note.change import removal
from gitmem.note.forms import ENTRIES, RECORDS, is_json_lines, is_prose
from gitmem.note.note import Note
from gitmem.store import settings
from gitmem.store.layout import MAX_FILE_BYTES, Layout
from gitmem.store.settings import CONFIG_PATH, Settings
from gitmem.text.document import Document, is_binary, read_lines, sniff
from gitmem.text.formats.checkpoint import Checkpoint
from gitmem.text.formats.keys import KEY_LINE_START, key_of
from gitmem.text.markdown import is_structure
from gitmem.text.phrases import is_distinctive
from gitmem.text.renames import renames

File = tuple[str, TreeEntry]
Versions = list[File | None]  # in the base, on our side and on theirs

BASE, OURS, THEIRS = range(3)
_BOOKKEEPING = ("_last_updated:", "<!-- cursor:")


class Identity(NamedTuple):
    """What a file is, whatever its name. Sessions' files sort first."""

    is_shared: bool
    name: str  # a shared file's former path, or the session's key
    is_checkpoint: bool = False
    path: str = ""  # only where one side has several files that claim to be this one


class TreeMerge:
    def __init__(
        self,
        objects: DraftObjects,
        base: str | None,
        ours: str,
        theirs: str,
        repairs: Repairs | None = None,
    ) -> None:
        self._objects, self._repairs = objects, repairs
        self._trees = (base, ours, theirs)
        self.both_kept: list[str] = []  # as the trailer has them: LINE,LINE PATH
        self.revived: list[str] = []
        self.kept_apart: list[str] = []  # changed on both sides, with no lines to merge
        self.shrunk_twice: set[str] = set()  # both sides took lines out
        self.renamed_from: set[int] = set()  # the sides whose files had to give way
        self.settings_dropped = False  # one side's were not valid
        self.settings_chosen: dict[str, object] = {}  # where both set a key differently
        self._made: dict[str, bytes] = {}
        self._pairs: dict[str, list[tuple[str, str]]] = {}
        self._changed: list[dict[str, TreeEntry | None]] = [{}, {}, {}]
        for side in (OURS, THEIRS):
            for path, was, now in trees.differences(objects, base, self._trees[side]):
                self._changed[BASE][path], self._changed[side][path] = was, now
        self.tree = self._merged()
        objects.flush()

    def _item(self, side: int, path: str) -> TreeEntry | None:
        item = self._changed[side].get(path, self._changed[BASE][path])
        return item if item and item[0] in trees.FILE_MODES else None

    def _data(self, item: TreeEntry | None) -> bytes | None:
        if item is None:
            return None
        return self._made[item[1]] if item[1] in self._made else self._objects.read(item[1])

    def _stored(self, mode: str, data: bytes) -> TreeEntry:
        oid = self._objects.add("blob", data)
        self._made[oid] = data
        return mode, oid

    def _merged(self) -> str:
        layouts = [layout_of(self._objects, tree) for tree in self._trees]
        self._layouts = layouts
        folders = [layout.sessions for layout in layouts]
        wanted: list[tuple[Identity, str, TreeEntry, int]] = []
        self._withdrawn = self._lines_withdrawn()
        former = self._former_names()
        renamed = {Identity(True, path) for path in former.values()}
        for name, versions in sorted(self._identified(former).items()):
            path = _chosen(*(file and file[0] for file in versions)) or next(
                file[0] for file in reversed(versions) if file
            )
            side = OURS if (ours := versions[OURS]) and ours[0] == path else THEIRS
            moved_to = _chosen(*folders) or folders[BASE]
            if not name.is_shared and moved_to != folders[BASE] and path.startswith(folders[BASE]):
                path = moved_to + path.removeprefix(folders[BASE])  # `session relocate` ran
            items = self._contents(path, *(file and file[1] for file in versions))
            if name in renamed:
                self._note_rename(path, versions)
            wanted += [(name, path, item, side) for item in items]
        changes: dict[str, TreeEntry | None] = dict.fromkeys(self._changed[BASE])
        above = {folder for _, path, _, _ in wanted for folder in _folders_above(path)}
        for _, path, item, side in self._first_claims_first(wanted):
            free = self._free_name(path, changes, above)
            if free != path and not self._data(item):
                continue  # an empty file is not worth a name of its own
            changes[free] = item
            if free != path:
                self.renamed_from.add(side)
            lines = read_lines(self._data(item)) if item[1] in self._pairs else []
            for one, other in self._pairs.get(item[1], ()):
                if one in lines and other in lines:
                    self.both_kept.append(f"{lines.index(one) + 1},{lines.index(other) + 1} {free}")
        # Removals first: a file may take the place of a folder, or a folder that of a file.
        kept = {path: item for path, item in changes.items() if item}
        tree = trees.changed(self._objects, self._trees[BASE], dict.fromkeys(changes.keys() - kept))
        self._objects.flush()
        return trees.changed(self._objects, tree, kept)

    @staticmethod
    def _first_claims_first(
        wanted: list[tuple[Identity, str, TreeEntry, int]],
    ) -> list[tuple[Identity, str, TreeEntry, int]]:
        """A file that needs another name must not take one that a third file has."""
        seen: Counter[str] = Counter()
        ranks = []
        for _, path, _, _ in wanted:
            ranks.append(seen[path])
            seen[path] += 1
        return [wanted[i] for i in sorted(range(len(wanted)), key=ranks.__getitem__)]

    def _free_name(self, path: str, changes: dict[str, TreeEntry | None], above: set[str]) -> str:
        stem, suffix = os.path.splitext(path)
        name, number = path, 1
        while name in above or (
            changes[name]
            if name in changes
            else trees.lookup(self._objects, self._trees[BASE], name)
        ):
            number += 1
            name = f"{stem}--{number}{suffix}"
        return name

    def _lines(self, side: int, path: str) -> list[str]:
        return read_lines(self._data(self._item(side, path)))

    def _former_names(self) -> dict[tuple[int, str], str]:
        """By side and new name: the shared files that one side renamed and both changed."""
        shared = [p for p in self._changed[BASE] if not any(x.is_private(p) for x in self._layouts)]
        old = [p for p in shared if p in self._changed[OURS] and p in self._changed[THEIRS]]
        former: dict[tuple[int, str], str] = {}
        for side in (OURS, THEIRS):
            gone = {p: self._data(self._item(BASE, p)) for p in old if not self._item(side, p)}
            made = [p for p in shared if gone and not self._item(BASE, p)]
            pairs = renames(gone, {path: self._data(self._item(side, path)) for path in made})
            former |= {(side, new): path for path, new in pairs.items()}
        # If the other side has made a file of that name too, those two are merged.
        return {
            (side, new): path
            for (side, new), path in former.items()
            if not self._item(OURS + THEIRS - side, new)
            or former.get((OURS + THEIRS - side, new)) == path
        }

    def _note_rename(self, path: str, versions: Versions) -> None:
        files = [(side, file) for side, file in enumerate(versions) if file]
        self.renamed_from.update(side for side, file in files if side and file[0] != path)
        if len(files) == len(versions):
            self.shrunk_twice |= {file[0] for _, file in files} - {path}

    def _identified(self, former: dict[tuple[int, str], str]) -> dict[Identity, Versions]:
        """The changed files by what they are: a session's notes or checkpoint, or a path."""
        claims: dict[Identity, list[tuple[int, File]]] = {}
        all_owners = {
            path: [self._owner(path, self._item(side, path)) for side in (BASE, OURS, THEIRS)]
            for path in self._changed[BASE]
        }
        keyed = {
            (side, owner.key, owner.is_checkpoint)
            for owners in all_owners.values()
            for side, owner in enumerate(owners)
            if owner
        }
        for path, owners in all_owners.items():
            items = [self._item(side, path) for side in (BASE, OURS, THEIRS)]
            # A file that gains or loses its key line is still the same file, unless two claim it.
            claimed = {owner.key for owner in owners if owner}
            is_adopted = items[BASE] and not owners[BASE] and len(claimed) < 2
            for side, item in enumerate(items):
                owner = None if is_adopted else owners[side]
                # Nor is it the session's any more once that has begun a new one.
                if (was := owners[BASE]) and (side, was.key, was.is_checkpoint) not in keyed:
                    owner = owner or was
                if item:
                    name = (
                        Identity(False, owner.key, owner.is_checkpoint)
                        if owner
                        else Identity(True, former.get((side, path), path))
                    )
                    claims.setdefault(name, []).append((side, (path, item)))
        found: dict[Identity, Versions] = {}
        for name, files in claims.items():
            is_doubled = len({side for side, _ in files}) < len(files)
            for side, file in files:
                found.setdefault(name._replace(path=file[0]) if is_doubled else name, [None] * 3)[
                    side
                ] = file
        return found

    def _owner(self, path: str, item: TreeEntry | None) -> SessionFile | None:
        for layout in self._layouts:
            if layout.is_private(path):
                return identify(layout, path, self._data(item))
        return None

    def _lines_withdrawn(self) -> set[str]:
        """Lines that one side removed while the other moved them to another file."""
        gone: list[set[tuple[str, str]]] = [set(), set(), set()]
        arrived: list[set[str]] = [set(), set(), set()]
        if not self._changed[OURS].keys() & self._changed[THEIRS].keys():
            return set()
        for side in (OURS, THEIRS):
            for path in self._changed[side]:
                old, new = set(self._lines(BASE, path)), set(self._lines(side, path))
                gone[side].update((path, line) for line in old - new)
                if not self._layouts[side].is_checkpoint(path):
                    arrived[side] |= new - old
        once = arrived[OURS] ^ arrived[THEIRS]
        return {
            line for _, line in gone[OURS] & gone[THEIRS] if line in once and is_distinctive(line)
        }

    def _contents(
        self, path: str, base: TreeEntry | None, ours: TreeEntry | None, theirs: TreeEntry | None
    ) -> list[TreeEntry]:
        """No file, one, or two when there are no lines to merge."""
        if ours == theirs or base in (ours, theirs):
            item = theirs if base == ours else ours
            return [self._without_withdrawn(path, item, base)] if item else []
        mode = _chosen(*(item and item[0] for item in (base, ours, theirs))) or trees.FILE
        old, *sides = (self._data(item) for item in (base, ours, theirs))
        both = sorted(item for item in (ours, theirs) if item)
        if old in sides or sides[0] == sides[1]:  # one side changed only the mode
            data = sides[1] if old == sides[0] else sides[0]
            return [] if data is None else [self._stored(mode, data)]
        lines = [read_lines(data) for data in (old, *sides)]
        if any(map(is_binary, sides)) or not merges_by_line(path, lines):
            self.kept_apart += [path] if len(both) == 2 else []
            return both
        if all(set(lines[BASE]).difference(lines[side]) for side in (OURS, THEIRS)):
            self.shrunk_twice.add(path)
        merged = self._merged_lines(path, lines, sides)
        if None in sides and not any(map(_says_something, merged.lines)):
            return []
        # One side may have lost the key line, which the other's entries still need.
        keyed = next((data for data in sides if key_of(data)), None)
        if keyed and any(map(_says_something, merged.lines)):
            merged.lines = with_key_line(merged.lines, Document(keyed))
        # The side that changed the encoding or the line ends decides them.
        first, second = sorted(sides, key=lambda d: (not d, _form(d) == _form(old), d or b""))
        data = Document(first).rewritten(merged.lines, Document(second))
        if path == CONFIG_PATH and not is_valid_settings(data):
            valid = [side for side in sides if side is not None and is_valid_settings(side)]
            if len(valid) < 2:
                self.settings_dropped = True
                return [self._stored(mode, side) for side in valid]
            earlier = old if is_valid_settings(old) else None
            data, self.settings_chosen = merged_by_key(earlier, valid[0], valid[1])
        if len(data) > MAX_FILE_BYTES:
            self.kept_apart.append(path)
            return both
        item = self._without_withdrawn(path, self._stored(mode, data), base)
        self._pairs[item[1]] = merged.both_kept
        self.revived += [path] if merged.revived else []
        return [item]

    def _merged_lines(self, path: str, lines: list[list[str]], sides: list[bytes | None]) -> Merged:
        base, ours, theirs = lines
        if not all(is_prose(path, version) for version in lines):
            return merge(base, ours, theirs, RECORDS)
        if any(layout.is_checkpoint(path) for layout in self._layouts):
            # What is new in a checkpoint that the other side deleted still needs its sections.
            empty = [line for line in base if not _says_something(line)]
            ours, theirs = (
                (empty if sides[0] is None else ours),
                (empty if sides[1] is None else theirs),
            )
            return _with_one_cursor(merge(base, ours, theirs), ours, theirs)
        form = self._form_of(path)
        if self._repairs:
            return self._repairs.merged(path, base, [ours, theirs], form)
        return merge(base, ours, theirs, form)

    def _form_of(self, path: str) -> str:
        """The same whichever side is ours."""
        forms = {layout.form_of(path) for layout in self._layouts}
        return ENTRIES if ENTRIES in forms else min(forms)

    def _without_withdrawn(self, path: str, item: TreeEntry, base: TreeEntry | None) -> TreeEntry:
        if not self._withdrawn or item == base:
            return item
        document = Document(self._data(item))
        unwanted = self._withdrawn.difference(read_lines(self._data(base)))
        drop = [index for index, line in enumerate(document.lines) if line in unwanted]
        if not (drop and is_prose(path, document.lines)):
            return item
        note = Note(document.lines, self._form_of(path))
        lines = apply(removal(note, drop), note, KEEP_LATER).lines
        return item if lines == document.lines else self._stored(item[0], document.rewritten(lines))


def _with_one_cursor(merged: Merged, ours: list[str], theirs: list[str]) -> Merged:
    """A checkpoint has one time and one cursor: those of the side that was saved last."""
    newest = max((ours, theirs), key=lambda lines: (Checkpoint(lines).updated or "", lines))
    lines = merged.lines
    for prefix in _BOOKKEEPING:
        places = [index for index, line in enumerate(lines) if line.startswith(prefix)]
        if len(places) > 1:
            lines[places[0]] = next((x for x in newest if x.startswith(prefix)), lines[places[0]])
            lines = [line for index, line in enumerate(lines) if index not in places[1:]]
    merged.lines = lines
    merged.both_kept = [pair for pair in merged.both_kept if not pair[0].startswith(_BOOKKEEPING)]
    return merged


def merges_by_line(path: str, versions: list[list[str]]) -> bool:
    """The settings are no prose either, but the result is checked."""
    is_note = all(is_prose(path, lines) for lines in versions)
    return is_note or is_json_lines(path) or path == CONFIG_PATH


def _says_something(line: str) -> bool:
    """A line of emoji does; a heading, a rule or a key line does not."""
    is_mark = is_structure(line) and (line.isascii() or line.startswith("#") or line == "§")
    return not (is_mark or line.startswith(KEY_LINE_START))


def _chosen(base: str | None, ours: str | None, theirs: str | None) -> str | None:
    """The value that a side has changed to; of two, the lesser."""
    changed = [value for value in (ours, theirs) if value and value != base]
    return min(changed) if changed else base


def _form(data: bytes | None) -> tuple[object, ...]:
    return (*sniff(data or b""), b"\r" in (data or b""))


def _folders_above(path: str) -> Iterator[str]:
    while path := os.path.dirname(path):
        yield path


def is_valid_settings(data: bytes | None) -> bool:
    try:
        settings.load(data)
    except BadInput:
        return False
    return data is not None


def config_of(objects: DraftObjects, tree: str | None) -> bytes | None:
    item = trees.lookup(objects, tree, CONFIG_PATH)
    return objects.read(item[1]) if item and item[0] in trees.FILE_MODES else None


def layout_of(objects: DraftObjects, tree: str | None) -> Layout:
    data = config_of(objects, tree)
    return Layout(settings.load(data) if is_valid_settings(data) else Settings())


def base_tree(objects: DraftObjects, ours: str, theirs: str) -> str | None:
    """Where two commits parted. If they have met more than once, those meetings are merged."""
    if not (bases := objects.merge_bases(ours, theirs)):
        return None
    first, *others = bases
    tree = objects.commit(first).tree
    for other in others:
        earlier = base_tree(objects, first, other)
        tree = TreeMerge(objects, earlier, tree, objects.commit(other).tree).tree
    return tree
