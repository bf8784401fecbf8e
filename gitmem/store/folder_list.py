"""The folders that gitmem guards on this machine.

Each has one small file, so the list needs no lock, and a damaged entry harms no other.
The file is one line of JSON, and one with that line's hash.
"""

from __future__ import annotations

import os

import xxhash

from gitmem.record import Record
from gitmem.store.state import State, data_folder, has_history, name_for
from gitmem.system import disk

LISTED = "listed"  # a state file: the path and the hosts with which the folder was last entered
NEVER = "never"  # in that file, for a folder that stays off the list
WIPED = "wiped"  # a state file: the newest change from before the folder was wiped
MOVED = "moved-from"  # a state file: where the folder lay before
PRESENT, GONE, AWAY = "present", "gone", "away"


class Listed(Record):
    root: str
    hosts: list[str] = []
    agent: str = ""  # "HOST NAME", if this is an agent's own workspace
    label: str = ""  # of a folder that a host names for a project, as in `Folder`
    project: str = ""  # that project, unless all of the host's projects share the folder
    is_worktree: bool = False
    mount: str = "/"  # where its disk was mounted

    def presence(self) -> str:
        """`AWAY` may still hold its history, out of our reach."""
        if has_history(self.root):
            return PRESENT
        parent, home = os.path.dirname(self.root), os.path.realpath(os.path.expanduser("~"))
        # Not every kind of disk shows as a mount, but each leaves an empty place behind.
        is_bare = not f"{parent}/".startswith(f"{home}/") and not disk.names_in(parent)
        return AWAY if is_bare or not os.path.ismount(self.mount) else GONE


def entry_file(root: str) -> str:
    return f"{data_folder()}/folders/{name_for(root)}"


def is_entered(root: str) -> bool:
    """Without parsing, which would cost a write as much again."""
    data = disk.read(entry_file(root)) or b""
    return data[-17:-1] == xxhash.xxh3_64_hexdigest(data[:-17]).encode()


def enter(listed: Listed) -> None:
    import json

    mount = listed.root
    while not os.path.ismount(mount):
        mount = os.path.dirname(mount)
    listed = listed.replace(mount=mount) if os.path.isdir(listed.root) else listed
    if listed != entry_of(listed.root) or not is_entered(listed.root):
        disk.make_folders(data_folder(), 0o700)
        disk.make_folders(f"{data_folder()}/folders", 0o700)
        line = f"{json.dumps(vars(listed))}\n".encode()
        disk.replace(entry_file(listed.root), line + f"{xxhash.xxh3_64_hexdigest(line)}\n".encode())


def keep_off(root: str) -> None:
    State(root).write(LISTED, NEVER)


def entry_of(root: str) -> Listed | None:
    return _read(entry_file(root))


def _read(file: str) -> Listed | None:
    import json

    try:
        fields = json.loads((disk.read(file) or b"").partition(b"\n")[0])
        known = vars(Listed(root=""))
        listed = Listed(**{name: fields[name] for name in known if name in fields})
        is_typed = all(type(value) is type(known[name]) for name, value in vars(listed).items())
        is_plain = is_typed and "\0" not in "".join([listed.root, listed.mount, *listed.hosts])
        return listed if is_plain and file == entry_file(listed.root) else None
    except (OSError, ValueError, TypeError):
        return None


def read_all() -> tuple[list[Listed], list[str]]:
    """The folders by path, and the files on the list that cannot be read as an entry."""
    data, found, damaged = data_folder(), {}, []
    for name in disk.names_in(f"{data}/folders"):
        if listed := _read(file := f"{data}/folders/{name}"):
            found[listed.root] = listed
        elif not name.endswith(".tmp") and not name.startswith(".") and os.path.lexists(file):
            damaged.append(file)
    for name in disk.names_in(data):  # a history that lies here says whose it is
        if root := os.fsdecode(disk.read(f"{data}/{name}/folder") or b"").removesuffix("\n"):
            found.setdefault(root, Listed(root=root))
    return [found[root] for root in sorted(found)], sorted(damaged)
