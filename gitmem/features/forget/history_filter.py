"""Copying history with something taken out. It changes nothing: see `rewriting` for that."""

import re
from collections.abc import Callable, Sequence

from gitmem.errors import BadInput
from gitmem.features.forget.erasure import Erasure
from gitmem.git import trees
from gitmem.git.commits import Commit
from gitmem.git.draft_objects import DraftObjects
from gitmem.git.trees import FOLDER, TreeEntry
from gitmem.store.settings import CONFIG_PATH, parse
from gitmem.text.plain import from_raw, raw

_FEW_PATCHES = 12
_ENTRY = re.compile(rb"(?s)\d+ [^\0]+\0.{20}")
_EPOCH = re.compile(r"\nGitmem-Epoch: (\d{1,9})\n")


class _Folder:
    """A folder's last version. The next differs in an entry or two, however many it has."""

    def __init__(self) -> None:
        self.content = b""
        self.patches: dict[str, tuple[TreeEntry, TreeEntry | None]] = {}

    def advance(self, content: bytes) -> dict[str, TreeEntry]:
        """Take the next version, and return its new and changed entries."""
        before, after = trees.differing_parts(self.content, content)
        for name in before.keys() - after.keys():
            self.patches.pop(name, None)
        self.content = content
        return {name: item for name, item in after.items() if before.get(name) != item}


class Walk:
    """Goes through the trees of a history, for the versions of files that each one brings."""

    def __init__(self, objects: DraftObjects) -> None:
        self._objects = objects
        self._folders: dict[str, _Folder] = {}

    def arrivals(self, tree: str, prefix: str = "") -> dict[str, TreeEntry]:
        found: dict[str, TreeEntry] = {}
        folder = self._folders.setdefault(prefix, _Folder())
        for name, item in folder.advance(self._objects.read(tree)).items():
            path = prefix + name
            found |= self.arrivals(item[1], f"{path}/") if item[0] == FOLDER else {path: item}
        return found


class Rewriter:
    def __init__(self, objects: DraftObjects, erasure: Erasure) -> None:
        self._objects, self.erasure = objects, erasure
        self.commits: dict[str, str] = {}  # old to new, also where they are the same
        self.versions: dict[str, int] = {}  # by path: how many versions of it changed
        self.blobs: dict[tuple[str, str], str | None] = {}  # by path and blob: known outcomes
        self.messages = 0
        self.epoch = 0  # how many erasures these commits have seen
        self.sources: list[str] = []  # the IDs of the changes that brought the text in
        self.kept_in_settings = False
        self._folders: dict[str, _Folder] = {}
        self._hits: dict[str, int] = {}
        self._is_source = False
        objects.read_in_bulk()

    @property
    def paths_seen(self) -> set[str]:
        return set(self._hits)

    def run(self, oids: Sequence[str], report: Callable[[str, int, int], None]) -> None:
        """Rewrite commits that are given parents first."""
        for number, oid in enumerate(oids, 1):
            self.commit(oid)
            if len(oids) > 1000 and (number % 250 == 0 or number == len(oids)):
                report("Rewriting history", number, len(oids))

    def commit(self, oid: str) -> str:
        content = self._objects.read(oid)
        header, _, message = from_raw(content).partition("\n\n")
        self._is_source = False
        if "\nGitmem-Epoch: " in message and (stated := _EPOCH.search(message)):
            self.epoch = max(self.epoch + 1, int(stated[1]))
        fields = [self._field(field) for field in re.split(r"\n(?! )", header)]
        remaining = self.erasure.message(message)
        self.messages += remaining != message
        if ("\n".join(fields), remaining) == (header, message):
            self.commits[oid] = oid
            return oid
        if (self._is_source or remaining != message) and (change := Commit(oid, content).id):
            self.sources.append(change)
        # A signature would no longer hold. Trailers name another program's commit by its hash.
        fields = [field for field in fields if not field.startswith(("gpgsig", "mergetag"))]
        remaining = re.sub(
            r"(?m)(?<=: )[0-9a-f]{40}$", lambda m: self.commits.get(m[0], m[0]), remaining
        )
        self.commits[oid] = self._objects.add("commit", raw("\n".join([*fields, "", remaining])))
        return self.commits[oid]

    def _field(self, field: str) -> str:
        name, _, value = field.partition(" ")
        if name == "tree":
            return f"tree {self._tree('', value) or self._objects.add('tree', b'')}"
        if name == "parent":
            return f"parent {self.commits.get(value, value)}"
        if name in ("author", "committer"):
            person, _, rest = value.partition(" <")
            address, _, moment = rest.rpartition("> ")
            if not address.endswith("@gitmem.invalid"):
                address = self.erasure.words(address)
            if person not in ("gitmem", "agent", "unknown"):
                person = self.erasure.words(person)
            return f"{name} {person} <{address}> {moment}"
        return field

    def _tree(self, prefix: str, oid: str) -> str | None:
        folder = self._folders.setdefault(prefix, _Folder())
        content = self._objects.read(oid)
        for name, item in folder.advance(content).items():
            folder.patches.pop(name, None)
            if (remaining := self._item(prefix + name, item)) != item:
                folder.patches[name] = (item, remaining)
        if not folder.patches:
            return oid
        patched = _patched(content, folder.patches)
        return self._objects.writer.add("tree", patched, f"/{prefix}") if patched else None

    def _item(self, path: str, item: TreeEntry) -> TreeEntry | None:
        mode, oid = item
        if mode == trees.SUBMODULE:
            return item
        remaining = self._tree(f"{path}/", oid) if mode == FOLDER else self._blob(path, oid)
        return (mode, remaining) if remaining else None

    def _blob(self, path: str, oid: str) -> str | None:
        if (path, oid) in self.blobs:
            return self.blobs[path, oid]
        data = self._objects.read(oid)
        remaining, hits = self.file(path, data)
        self._is_source |= hits > self._hits.get(path, 0)
        self._hits[path] = hits
        if remaining == data:
            return oid
        self.versions[path] = self.versions.get(path, 0) + 1
        return None if remaining is None else self._objects.writer.add("blob", remaining, path)

    def file(self, path: str, data: bytes, masked: bytes | None = None) -> tuple[bytes | None, int]:
        remaining, hits = self.erasure.file(path, data, masked)
        if hits and path == CONFIG_PATH and not _works_the_same(data, remaining):
            self.kept_in_settings = True
            return data, 0
        return remaining, hits


def _works_the_same(old: bytes, new: bytes | None) -> bool:
    """Erasing from `exclude`, say, would start to record what was kept out."""
    try:
        before, after = (parse(data or b"", CONFIG_PATH) for data in (old, new))
    except BadInput:
        return False
    free = ("allow_secrets", "knowledge_approved_by")
    return before.keys() == after.keys() and all(before[k] == after[k] or k in free for k in before)


def _entry(name: str, item: TreeEntry | None) -> bytes:
    if item is None:
        return b""
    return raw(f"{item[0]} {name}\0") + bytes.fromhex(item[1])


def _patched(content: bytes, patches: dict[str, tuple[TreeEntry, TreeEntry | None]]) -> bytes:
    if len(patches) <= _FEW_PATCHES:
        patched = content
        for name, (old, new) in patches.items():
            before, _, after = patched.partition(entry := _entry(name, old))
            if entry in after:  # one name ends in another
                break
            patched = before + _entry(name, new) + after
        else:
            return patched
    swaps = {_entry(name, old): _entry(name, new) for name, (old, new) in patches.items()}
    entries = _ENTRY.findall(content)
    return b"".join(map(swaps.get, entries, entries))
