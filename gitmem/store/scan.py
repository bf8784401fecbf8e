"""What the live files hold right now, as the blobs that history would store."""

from __future__ import annotations

import os
import stat
import time

import xxhash

from gitmem.git import trees
from gitmem.git.objects import object_id
from gitmem.git.refs import MAIN
from gitmem.record import Record
from gitmem.store.layout import EXCLUDED, MAX_FILE_BYTES, STAGED_SUFFIX, may_hold_keys
from gitmem.store.settings import CONFIG_PATH
from gitmem.store.worktree import A_LINK, NESTED_REPOSITORY, TOO_LARGE, Untracked
from gitmem.text.document import is_binary
from gitmem.text.plain import raw
from gitmem.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.git.trees import TreeEntry
    from gitmem.store.storage import Storage

    # What stat said, the hash of the bytes, and the item. No stat: look at the bytes again.
    Known = tuple[tuple[int, int, int, int] | None, int, TreeEntry]

_READING = 3  # raised when every file must be read again, as to learn its mode
_PLACES = "deep-places"  # in the cache: the subfolders in which a host has files
_LINK_TO, _NOT_FOLLOWED, _TRACKED = "a link to ", ", which is not followed", ", which is tracked"
_RACY_NANOSECONDS = 2_000_000_000  # a file changed this recently may change again unseen


class Skipped(Record):
    path: str
    reason: str

    def is_unwatched_note(self) -> bool:
        """Whether an owner would take this for protected."""
        is_meant = self.reason == EXCLUDED or self.reason.endswith(_TRACKED)
        return (self.path.endswith(".md") and not is_meant) or self.can_be_followed()

    def can_be_followed(self) -> bool:
        """Whether it is a link to something that a host loads."""
        return self.reason.startswith(_LINK_TO) and self.reason.endswith(_NOT_FOLLOWED)


class Scan(Record):
    files: dict[str, TreeEntry]
    skipped: list[Skipped]
    dropped: list[Skipped] = []  # the recorded files among or below those; `unrecorded` fills it
    is_whole: bool = True  # False: a host's file in a subfolder that had none is not among them
    contents: dict[str, bytes] = {}  # by blob: some of what had to be read, masked
    seen: dict[str, Known] = {}

    def blob_of(self, path: str, data: bytes) -> str | None:
        """What these bytes are once masked, if the file held them when it was scanned."""
        known = self.seen.get(path)
        return known[2][1] if known and known[1] == xxhash.xxh3_128_intdigest(data) else None


def scan(store: Storage, is_thorough: bool | None = None) -> Scan:
    """Unless it is thorough, as it is outside a turn, it goes only where files are known to be."""
    is_thorough = store.walks_project if is_thorough is None else is_thorough
    places = store.cache.load(_PLACES, store.layout.tracking())
    is_quick = places is not None and not is_thorough
    found = _Scanner(store, store.layout.starts(places) if is_quick else None).run()
    if found.is_whole:
        _keep_places(store, places, [*found.files, *(item.path for item in found.skipped)])
    return found


def keep_in_sight(store: Storage, paths: Iterable[str]) -> bool:
    """Have every turn look at these files. Returns whether any lay beyond where it looked."""
    places = store.cache.load(_PLACES, store.layout.tracking())
    return places is None or _keep_places(store, places, paths)


def _keep_places(store: Storage, known: list[str] | None, paths: Iterable[str]) -> bool:
    """A place stays when its file goes: the next switch of branches may bring it back."""
    if store.layout.starts(()) is None:
        return False
    places = sorted({*(known or ()), *filter(None, map(store.layout.place_of_deep_file, paths))})
    if places != known:
        store.cache.save(_PLACES, store.layout.tracking(), places)
    return places != known


def edited_paths(store: Storage) -> list[str]:
    """The files with unrecorded edits, for after every turn. Most turns leave none.

    It needs no lock, and reads no history while the files are as they were when it last found
    none. A change under way may show as an edit, so check again under the lock.
    """
    found = scan(store)
    state = (store.repo.refs.read(MAIN), _digest(found), len(found.skipped))
    if store.cache.load("as-recorded", state):
        return []
    paths = list(unrecorded(store, found))
    if not paths:
        store.cache.save("as-recorded", state, True)
    return paths


def _digest(found: Scan) -> bytes:
    listing = "".join([f"{path}\0{mode}{blob}" for path, (mode, blob) in found.files.items()])
    return xxhash.xxh3_128_digest(raw(listing))


def _recorded(store: Storage, found: Scan) -> dict[str, TreeEntry]:
    """The trees are not read again while they are known to hold just these files."""
    if not (head := store.repo.head()):
        return {}
    state = head.tree, _digest(found)
    if store.cache.load("same-tree", state):
        return found.files
    if (recorded := trees.files(store.repo.objects, head.tree)) == found.files:
        store.cache.save("same-tree", state, True)
    return recorded


def unrecorded(store: Storage, found: Scan) -> dict[str, tuple[TreeEntry | None, TreeEntry | None]]:
    """The files that differ from the newest change: as recorded, and as they are now."""
    recorded = _recorded(store, found)
    if not found.is_whole and keep_in_sight(store, recorded.keys() - found.files.keys()):
        vars(found).update(vars(scan(store)))
    found.dropped = [
        item
        for item in found.skipped
        if item.can_be_followed() and store.worktree.links.is_new(item.path)
    ]
    new_links = {item.path for item in found.dropped}
    if recorded == found.files:
        return {}
    if store.worktree.has_fixed_modes():  # there, every file seems executable
        for path, (_, blob) in found.files.items():
            found.files[path] = (recorded.get(path, (trees.FILE,))[0], blob)
    changes: dict[str, tuple[TreeEntry | None, TreeEntry | None]] = {
        path: (recorded.get(path), item)
        for path, item in found.files.items()
        if recorded.get(path) != item
    }
    reasons = {item.path: item.reason for item in found.skipped}
    for path in sorted(recorded.keys() - found.files.keys()):
        # What could not be read is not thereby deleted.
        parts = (store.secrets.mask_text(path) if reasons else path).split("/")
        names = ["/".join(parts[:depth]) for depth in range(len(parts), 0, -1)]
        if skipped := next((name for name in names if name in reasons), None):
            where = "" if skipped == names[0] else f"in {skipped}, which is "
            if reasons[skipped] != EXCLUDED and skipped not in new_links:
                found.dropped.append(Skipped(path=names[0], reason=where + reasons[skipped]))
        elif not store.layout.why_untracked(path):
            changes[path] = (recorded[path], None)
    return dict(sorted(changes.items()))


class _Named:
    """What `os.scandir` would give for a name, without listing its folder."""

    def __init__(self, folder: str, name: str) -> None:
        self.name, self._path = name, folder + name
        self._status = os.lstat(self._path)

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isdir(self._path) if follow_symlinks else stat.S_ISDIR(self._status.st_mode)

    def is_symlink(self) -> bool:
        return stat.S_ISLNK(self._status.st_mode)

    def stat(self, *, follow_symlinks: bool) -> os.stat_result:
        return self._status


def _names_on_the_way(starts: set[str]) -> dict[str, set[str]]:
    """For each folder above the starts, the names in it that lead to one."""
    found: dict[str, set[str]] = {}
    for start in starts:
        folder = ""
        for name in start.split("/"):
            found.setdefault(folder, {".git"}).add(name)
            if folder + name in starts:
                break
            folder += f"{name}/"
    return found


class _Scanner:
    def __init__(self, store: Storage, starts: set[str] | None) -> None:
        self._names = _names_on_the_way(starts or set())
        self._links = store.worktree.links
        self._store = store
        self._layout = store.layout
        # A new release may bring new secret rules, and with them other blobs.
        self._valid_for = (VERSION, _READING, vars(store.settings), store.layout.tracking())
        self._known: dict[str, Known] = store.cache.load("scan", self._valid_for) or {}
        self._seen: dict[str, Known] = {}
        self._skipped: list[Skipped] = []
        self._contents: dict[str, bytes] = {}
        self._room = MAX_FILE_BYTES
        self._settled_before = time.time_ns() - _RACY_NANOSECONDS

    def run(self) -> Scan:
        self._folder("")
        if os.path.lexists(config := self._store.worktree.on_disk(CONFIG_PATH)):
            self._file(CONFIG_PATH, os.lstat(config))
        if self._seen != self._known:
            self._store.cache.save("scan", self._valid_for, self._seen)
        files = {path: known[2] for path, known in self._seen.items()}
        skipped = sorted(self._skipped, key=lambda item: item.path)
        return Scan(
            files=files,
            skipped=skipped,
            is_whole=not self._names,
            contents=self._contents,
            seen=self._seen,
        )

    def _skip(self, path: str, reason: str) -> None:
        self._skipped.append(Skipped(path=self._store.secrets.mask_text(path), reason=reason))

    def _entries(self, folder: str) -> list[os.DirEntry[str] | _Named]:
        full = f"{self._store.root}/{folder}"
        if folder not in self._names:
            with os.scandir(full) as listing:
                return list(listing)
        found: list[os.DirEntry[str] | _Named] = []
        for name in self._names[folder]:
            try:
                entry = _Named(full, name)
            except FileNotFoundError:
                continue
            if not self._store.worktree.other_spelling(folder + name):
                found.append(entry)
        return found

    def _folder(self, folder: str) -> None:
        try:
            entries = self._entries(folder)
            self._store.worktree.note_folder(folder)
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError:
            self._skip(folder[:-1], "unreadable")
            return
        is_nested = any(entry.name == ".git" for entry in entries)
        if is_nested and not self._layout.is_root_folder(folder):
            self._skip(folder[:-1], NESTED_REPOSITORY)
            return
        for entry in entries:
            path = folder + entry.name
            try:
                if entry.is_dir(follow_symlinks=False):
                    if self._is_wanted(path, is_folder=True):
                        self._folder(f"{path}/")
                elif entry.is_symlink() and path in self._links.followed():
                    self._followed(path)
                elif path in self._known or self._is_wanted(path, is_folder=self._may_hide(entry)):
                    self._file(path, entry.stat(follow_symlinks=False))
            except FileNotFoundError:
                continue  # it vanished during the scan
            except OSError:
                self._skip(path, "unreadable")

    def _followed(self, path: str) -> None:
        status = os.lstat(self._store.worktree.on_disk(path))
        if not self._is_wanted(path, is_folder := stat.S_ISDIR(status.st_mode)):
            return
        if is_folder:
            self._folder(f"{path}/")
        else:
            self._file(path, status)

    def _why_unfollowed(self, path: str) -> str:
        """Only what a host loads is ever followed, and never to keys or back into this folder."""
        layout, root, target = self._layout, self._store.root, self._links.target_of(path)

        def is_loaded(name: str) -> bool:
            if os.path.isdir(target):
                return layout.holds_loaded_files(f"{name}/") and not layout.is_private(f"{name}/")
            return layout.is_orders_or_long_term(name)

        inside = target.removeprefix(f"{root}/")
        holds_us = (
            f"{root}/{path}".startswith(f"{target.rstrip('/')}/") or target == f"{root}/{path}"
        )
        if holds_us or not is_loaded(path) or any(map(may_hold_keys, target.lower().split("/"))):
            return A_LINK
        is_tracked = inside != target and is_loaded(inside)
        shown = self._store.secrets.mask_text(inside)
        return _LINK_TO + shown + (_TRACKED if is_tracked else _NOT_FOLLOWED)

    def _may_hide(self, entry: os.DirEntry[str] | _Named) -> bool:
        """A link that may stand for a folder of notes. Code has many links to other files."""
        return entry.is_symlink() and (not self._layout.is_software_project or entry.is_dir())

    def _is_wanted(self, path: str, is_folder: bool) -> bool:
        name = path.rpartition("/")[2]
        if name in (".git", ".gitmem") or name.endswith(STAGED_SUFFIX):
            return False
        is_covered = self._layout.covers(path)
        if not (is_covered or (is_folder and self._layout.leads_to_covered(f"{path}/"))):
            return False
        reason = self._layout.why_skipped(path)
        if not reason and not is_folder and self._store.secrets.mask_text(path) != path:
            reason = "a secret in its name"
        if reason and is_covered:
            self._skip(path, reason)
        return not reason

    def _file(self, path: str, status: os.stat_result) -> None:
        # ctime cannot be put back, so it catches an edit that kept size and mtime.
        signature = (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
        known = self._known.get(path)
        if known and known[0] == signature:
            self._seen[path] = known
        elif stat.S_ISLNK(status.st_mode):
            self._skip(path, self._why_unfollowed(path))
        elif not stat.S_ISREG(status.st_mode):
            self._skip(path, "not a regular file")
        elif status.st_size > MAX_FILE_BYTES:
            self._skip(path, TOO_LARGE)
        elif hashed := self._hash(path, known):
            mode = trees.EXECUTABLE if status.st_mode & stat.S_IXUSR else trees.FILE
            is_settled = status.st_ctime_ns < self._settled_before
            self._seen[path] = (signature if is_settled else None, hashed[0], (mode, hashed[1]))

    def _hash(self, path: str, known: Known | None) -> tuple[int, str] | None:
        try:
            data = self._store.worktree.read_checked(path)
        except Untracked as error:
            self._skip(path, error.reason)
            return None
        if data is None:
            return None
        digest = xxhash.xxh3_128_intdigest(data)
        if known and known[1] == digest:
            return digest, known[2][1]
        if data.startswith(b"SQLite format 3\0"):
            self._skip(path, "a database")
            return None
        masked = self._store.secrets.mask(data)
        if masked != data and is_binary(data):
            self._skip(path, "a binary file that holds a secret")
            return None
        self._store.note_values(path, data, masked)  # one changed in place makes no commit
        blob = object_id("blob", masked)
        if (room := self._room - len(masked)) >= 0:
            self._contents[blob], self._room = masked, room
        return digest, blob
