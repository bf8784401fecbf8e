"""The live memory files. No untracked path is touched, and no link followed but the known ones."""

from __future__ import annotations

import errno
import os
import stat

from gitmem.errors import BadInput, Refused
from gitmem.store.closed_modes import ClosedModes
from gitmem.store.layout import MAX_FILE_BYTES, MAX_FILE_SIZE, STAGED_SUFFIX, Layout
from gitmem.store.links import Links
from gitmem.store.state import GIT_DIR
from gitmem.store.users_git import hide_sessions, unhide_if_empty
from gitmem.system import disk, spelling
from gitmem.system.attributes import copy_attributes, set_mode
from gitmem.text.document import is_mixed
from gitmem.text.formats.keys import KEY_LINE_BYTES, file_stem, key_of

TOO_LARGE = f"larger than {MAX_FILE_SIZE}"
A_LINK = "a link that is not followed"
NESTED_REPOSITORY = "a repository of its own"


class Untracked(Refused):
    """A path that gitmem does not read or write. `reason` says why in a few words."""

    reason = ""


def same_name_as(other: str) -> str:
    return f"this disk cannot tell its name from {other}"


def untracked(path: str, reason: str) -> Untracked:
    error = Untracked(
        "untracked-path",
        f"{path} is not tracked: {reason}.",
        "Use a regular file under the memory folder; `gitmem status` lists what is skipped.",
    )
    error.reason = reason
    return error


def mixing_warnings(
    layout: Layout, path: str, before: bytes | None, after: bytes | None
) -> list[str]:
    """For a write that is the first to put UTF-8 beside lines of another encoding."""
    if not is_mixed(after) or is_mixed(before):
        return []
    name = "A session's file" if layout.is_private(path) else path
    return [
        f"{name} now has lines in UTF-8 beside lines that are not UTF-8, whose bytes are "
        "unchanged. Retype those lines for other programs to read the file."
    ]


class Worktree:
    def __init__(self, root: str, layout: Layout, home: str | None = None) -> None:
        self.root = root
        self._layout = layout
        self._home = home or root
        self._closed = ClosedModes(f"{self._home}/{GIT_DIR}/gitmem")
        self.links = Links(root, f"{self._home}/{GIT_DIR}/gitmem")

    def on_disk(self, path: str) -> str:
        """A path in full. `.gitmem/` may lie outside the workspace, and so may a link's target."""
        if path.startswith(".gitmem/"):
            return f"{self._home}/{path}"
        return self.links.behind(path) or f"{self.root}/{path}"

    def relative(self, given: str | os.PathLike[str]) -> str:
        """A path as a person gave it: from the current folder if that fits, else the root."""
        text = os.fspath(given)
        if not text or "\0" in text:
            raise BadInput("bad-path", "The path is empty or not valid.", "Name a memory file.")
        text = os.path.expanduser(text) if text.startswith("~/") else text
        folder, name = os.path.split(os.path.abspath(text))
        from_here = os.path.join(os.path.realpath(folder), name)
        if behind_link := self.links.path_to(from_here):
            from_here = f"{self.root}/{behind_link}"
        is_inside = from_here.startswith(f"{self.root}/")
        from_root = os.path.normpath(os.path.join(self.root, text))
        if is_inside and (os.path.isabs(text) or os.path.lexists(from_here)):
            path = os.path.relpath(from_here, self.root)
        else:
            path = os.path.relpath(from_root, self.root)
        # Nobody can see which form of an accent they have typed.
        return path if path.isascii() else self.other_spelling(path) or path

    def check(self, path: str) -> None:
        """Refuse a path that is not tracked, or that leads through a link that is not followed."""
        if reason := self._layout.why_untracked(path):
            raise untracked(path, reason)
        parts = path.split("/")
        for depth in range(1, len(parts)):
            folder = "/".join(parts[:depth])
            if os.path.islink(self.on_disk(folder)):
                raise untracked(path, f"{folder} is {A_LINK}")
            is_nested = os.path.lexists(f"{self.root}/{folder}/.git")
            if is_nested and not self._layout.is_root_folder(f"{folder}/"):
                raise untracked(path, f"{folder} is {NESTED_REPOSITORY}")

    def read(self, path: str) -> bytes | None:
        """None also where only another spelling of the name exists: that is another note."""
        self.check(path)
        return None if self.other_spelling(path) else self.read_checked(path)

    def other_spelling(self, path: str) -> str | None:
        """The file that this disk would open for `path`, if that has another name."""
        found = spelling.on_disk(self.root, path)
        return found if found != path and self.exists(path) else None

    def has_fixed_modes(self) -> bool:
        """On exFAT or a Windows drive every file is executable, even one that we made otherwise."""
        return self.is_executable(".gitmem/.gitignore")

    def read_checked(self, path: str, limit: int | None = None) -> bytes | None:
        """Read a file whose folders are known to be in order, or its first `limit` bytes."""
        try:
            descriptor = disk.open_unfollowed(self.on_disk(path))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            if error.errno == errno.ELOOP:
                raise untracked(path, A_LINK) from None
            raise
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise untracked(path, "not a regular file")
            self._note_mode(path, status)
            if status.st_size > MAX_FILE_BYTES and limit is None:
                raise untracked(path, TOO_LARGE)
            with open(descriptor, "rb", buffering=0, closefd=False) as file:
                return file.read(limit or -1)
        finally:
            os.close(descriptor)

    def note_folder(self, folder: str) -> None:
        """Remember whether a folder, given with its final slash, is closed to other users."""
        self._note_mode(folder, os.lstat(self.on_disk(folder)))

    def close_like(self, path: str, other: str) -> None:
        """For a note that is yet to be made."""
        self._note_mode(path, os.lstat(self.on_disk(other)))

    def _note_mode(self, path: str, status: os.stat_result) -> None:
        if not self._layout.is_private(path):  # those are always made closed
            self._closed.note(path, status)

    def is_executable(self, path: str) -> bool:
        try:
            return bool(os.lstat(self.on_disk(path)).st_mode & stat.S_IXUSR)
        except (FileNotFoundError, NotADirectoryError):
            return False

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.on_disk(path))

    def notes_in(self, folder: str) -> list[str]:
        """The Markdown files directly in a folder, which is given with its final slash."""
        names = disk.names_in(f"{self.root}/{folder}")
        return [folder + name for name in sorted(names) if name.endswith(".md")]

    def key_of(self, path: str) -> str | None:
        try:
            return key_of(self.read_checked(path, KEY_LINE_BYTES))
        except Untracked:
            return None

    def files_of(self, key: str, folder: str) -> list[str]:
        """The files in `folder` whose key line is exactly `key`; new text goes to the first."""
        stem = file_stem(key).lower()
        self.check(f"{folder}{stem}.md")
        # Other tools keep non-ASCII letters in the name, so those files are looked into too.
        starts = (f"{stem}.", f"{stem}--")
        names = [
            name
            for name in disk.names_in(f"{self.root}/{folder}")
            if (name.lower().startswith(starts) or not name.isascii()) and name.endswith(".md")
        ]
        names.sort(key=lambda name: (len(name), name))
        return [folder + name for name in names if self.key_of(folder + name) == key]

    def remove_if_empty(self, folder: str) -> None:
        try:
            unhide_if_empty(f"{self.root}/{folder}")
            os.rmdir(f"{self.root}/{folder}")
        except OSError:
            return

    def make_private(self, folder: str) -> None:
        live = f"{self.root}/{folder.rstrip('/')}"
        if os.path.isdir(live) and os.path.realpath(live) == live:
            set_mode(live, 0o700)

    def modified(self, path: str) -> float:
        return os.lstat(self.on_disk(path)).st_mtime

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(self.on_disk(path))

    def staged_path(self, path: str, mark: str) -> str:
        """Where a file's next content waits: beside it, so that one rename swaps it in."""
        return os.path.join(os.path.dirname(self.on_disk(path)), f".{mark}{STAGED_SUFFIX}")

    def stage(self, path: str, staged: str, data: bytes, executable: bool = False) -> list[str]:
        """Write `staged` with the mode and owner of the file. Returns what needs a sync.

        A file or folder that is gone comes back no more open than it was last seen.
        """
        live = self.on_disk(path)
        unsynced = []
        if path in self.links.followed():
            unsynced += disk.make_folders(os.path.dirname(live))
        elif not os.path.isdir(os.path.dirname(live)):
            # The root too: a host may wipe its own folder, whose history lies elsewhere.
            for folder in ("", *(path[: at + 1] for at, c in enumerate(path) if c == "/")):
                unsynced += disk.make_folders(self.on_disk(folder)[:-1], self._allowed(folder))
        if self._layout.is_private(path):
            hide_sessions(self.root, self._layout)
        disk.remove(staged)
        try:
            status = os.lstat(live)
        except FileNotFoundError:
            mode = (0o777 if executable else 0o666) & self._allowed(path)
            disk.write(staged, data, mode, exclusive=True)
        else:
            if not os.access(live, os.W_OK):
                raise PermissionError(errno.EACCES, "The file is read-only", live)
            disk.write(staged, data, exclusive=True)
            copy_attributes(live, status, staged)
        return [staged, *unsynced, os.path.dirname(live)]

    def _allowed(self, path: str) -> int:
        return 0o700 if self._layout.is_private(path) else self._closed.allowed(path)
