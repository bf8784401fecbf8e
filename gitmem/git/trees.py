"""git trees: looking up, listing, comparing and changing them."""

from __future__ import annotations

import xxhash

from gitmem.text.plain import from_raw, raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from gitmem.git.objects import Objects

TreeEntry = tuple[str, str]  # mode and object id
FILE, EXECUTABLE, FOLDER, SUBMODULE = "100644", "100755", "40000", "160000"
FILE_MODES = (FILE, EXECUTABLE)  # a remote's tree may also hold links and submodules

_LONGEST_ENTRY = 1100  # mode, a name of 255 four-byte characters, and an id
_FEW_ENTRIES, _TREES_REMEMBERED, _TREES_SPLIT = 20, 2000, 16
_entry_ends: dict[int, list[int]] = {}  # by the hash of a large tree


def _split(content: bytes) -> dict[bytes, tuple[bytes, bytes]]:
    """Each entry is `MODE NAME`, a NUL, and 20 bytes of ID."""
    entries = {}
    start = 0
    while 0 <= (end := content.find(b"\0", start)) <= len(content) - 21:
        mode, _, name = content[start:end].partition(b" ")
        start = end + 21
        entries[name] = mode, content[end + 1 : start]
    return entries


def parse(content: bytes, prefix: str = "") -> dict[str, TreeEntry]:
    return {
        prefix + from_raw(name): (mode.decode("latin-1"), oid.hex())
        for name, (mode, oid) in _split(content).items()
    }


def _entries(objects: Objects, tree: str | None) -> dict[bytes, tuple[bytes, bytes]]:
    """Left as bytes: a write touches one entry among what may be thousands. Not to be changed."""
    recent = objects.split_trees
    if tree and tree not in recent:
        entries = _split(objects.read(tree))
        if len(recent) > _TREES_SPLIT:
            recent.clear()
        recent[tree] = entries
    return recent[tree] if tree else {}


def lookup(objects: Objects, tree: str | None, path: str) -> TreeEntry | None:
    """The file at `path`, if there is one."""
    mode = FOLDER
    for name in path.split("/"):
        entry = _entries(objects, tree).get(raw(name)) if mode == FOLDER else None
        if entry is None:
            return None
        mode, tree = entry[0].decode(), entry[1].hex()
    return None if mode == FOLDER or tree is None else (mode, tree)


def files(objects: Objects, tree: str | None, prefix: str = "") -> dict[str, TreeEntry]:
    found = parse(objects.read(tree) if tree else b"", prefix)
    for folder in [path for path, item in found.items() if item[0] == FOLDER]:
        found |= files(objects, found.pop(folder)[1], f"{folder}/")
    return found


def changed(objects: Objects, tree: str | None, changes: Mapping[str, TreeEntry | None]) -> str:
    """The tree with files set or removed."""
    return _changed(objects, tree, changes) or objects.add("tree", b"")


def _changed(
    objects: Objects, tree: str | None, changes: Mapping[str, TreeEntry | None]
) -> str | None:
    entries = dict(_entries(objects, tree))
    below: dict[str, dict[str, TreeEntry | None]] = {}
    for path, item in changes.items():
        name, slash, rest = path.partition("/")
        if slash:
            below.setdefault(name, {})[rest] = item
        elif item:
            entries[raw(name)] = (item[0].encode(), bytes.fromhex(item[1]))
        elif entries.get(raw(name), (b"",))[0] != b"40000":
            entries.pop(raw(name), None)
    for name, inner in below.items():
        mode, oid = entries.get(raw(name), (b"", b""))
        is_folder = mode == b"40000"
        if subtree := _changed(objects, oid.hex() if is_folder else None, inner):
            entries[raw(name)] = (b"40000", bytes.fromhex(subtree))
        elif is_folder:
            del entries[raw(name)]
    # git sorts a folder as if its name ended in a slash.
    order = sorted(entries, key=lambda name: name + b"/" if entries[name][0] == b"40000" else name)
    content = b"".join([b"%s %s\0%s" % (entries[n][0], n, entries[n][1]) for n in order])
    return objects.add("tree", content) if content else None


def differences(
    objects: Objects, old: str | None, new: str | None, prefix: str = ""
) -> Iterator[tuple[str, TreeEntry | None, TreeEntry | None]]:
    """Each file that differs: its path, and what it was and is."""
    if old == new:
        return
    before, after = differing_parts(objects.blob(old) or b"", objects.blob(new) or b"")
    for name in sorted(before.keys() | after.keys()):
        pair = before.get(name), after.get(name)
        if pair[0] != pair[1]:
            was, now = (item if item and item[0] != FOLDER else None for item in pair)
            if was or now:
                yield prefix + name, was, now
            inner = [item[1] if item and item[0] == FOLDER else None for item in pair]
            yield from differences(objects, inner[0], inner[1], f"{prefix}{name}/")


def differing_parts(old: bytes, new: bytes) -> tuple[dict[str, TreeEntry], dict[str, TreeEntry]]:
    """Parse only the stretch where two large trees differ."""
    if min(len(old), len(new)) > 2 * _LONGEST_ENTRY:
        import re

        from gitmem.text.matching import common_length

        if len(old) == len(new) and (parts := _with_other_ids(old, new)):
            return parts
        whole_entries = re.compile(rb"(?s)(?:\d++ [^\0]++\0.{20})*").match(
            old, 0, common_length(old, new)
        )
        start = whole_entries.end() if whole_entries else 0
        old, new = old[start:], new[start:]
        spare = max(0, common_length(old[::-1], new[::-1]) - _LONGEST_ENTRY)
        old, new = old[: len(old) - spare], new[: len(new) - spare]
    return parse(old), parse(new)


def _with_other_ids(
    old: bytes, new: bytes
) -> tuple[dict[str, TreeEntry], dict[str, TreeEntry]] | None:
    """The usual case, in which only IDs changed. None if a name or a mode did too.

    Then both trees have their entries at the same offsets, and so will the next version.
    """
    import re
    from bisect import bisect_right
    from itertools import accumulate

    from gitmem.text.matching import common_length

    marks = xxhash.xxh3_128_intdigest(old), xxhash.xxh3_128_intdigest(new)
    ends = _entry_ends.pop(marks[0], None) or _entry_ends.pop(marks[1], None)
    ends = ends or list(accumulate(map(len, re.findall(rb"(?s)\d+ [^\0]+\0.{20}", old))))
    before: dict[str, TreeEntry] = {}
    after: dict[str, TreeEntry] = {}
    end = 0
    while old[end:] != new[end:]:
        at = end + common_length(old[end:], new[end:])
        number = bisect_right(ends, at)
        if number == len(ends) or at < ends[number] - 20 or len(before) > _FEW_ENTRIES:
            return None
        start, end = ends[number - 1] if number else 0, ends[number]
        before |= parse(old[start:end])
        after |= parse(new[start:end])
    if len(_entry_ends) > _TREES_REMEMBERED:
        _entry_ends.clear()
    _entry_ends.update(dict.fromkeys(marks, ends))
    return before, after
