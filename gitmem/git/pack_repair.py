"""Finding the pack files that trip git, and taking them out with nothing lost that can be read."""

import hashlib
import os

from gitmem.git.objects import Objects, object_id
from gitmem.git.packs import names_in_pack
from gitmem.git.program import run_git
from gitmem.git.refs import is_oid
from gitmem.system import disk

WRECKS = "objects/info/damaged"  # git ignores it, and an erasure empties it
_SUM_BYTES = 20


def damaged_packs(git_dir: str) -> list[str]:
    """The path of each, without its ending."""
    folder = f"{git_dir}/objects/pack"
    names = [n for n in disk.names_in(folder) if n.startswith("pack-") and n.endswith(".idx")]
    stems = (f"{folder}/{name.removesuffix('.idx')}" for name in sorted(names))
    # A synced drive may copy an index under another name, and git passes over that.
    stems = (
        stem
        for stem in stems
        if is_oid(stem.rpartition("/pack-")[2]) or os.path.exists(f"{stem}.pack")
    )
    # A repack beside us removes a pack and its index in the same moment.
    return [stem for stem in stems if not _is_whole(stem) and os.path.exists(f"{stem}.idx")]


def _is_whole(stem: str) -> bool:
    """Each file ends with its own checksum, and the index has the pack's before that."""
    pack, index = _ending(f"{stem}.pack"), _ending(f"{stem}.idx")
    return bool(pack and index and pack[_SUM_BYTES:] == index[:_SUM_BYTES])


def _ending(path: str) -> bytes | None:
    """The last two checksums' worth of bytes, if the file's own is right."""
    try:
        with open(path, "rb") as file:
            remaining, hasher = os.fstat(file.fileno()).st_size - _SUM_BYTES, hashlib.sha1()
            while remaining > 0 and (chunk := file.read(min(remaining, 1 << 20))):
                hasher.update(chunk)
                remaining -= len(chunk)
            if file.read() != hasher.digest() or file.tell() < 2 * _SUM_BYTES:
                return None
            file.seek(-2 * _SUM_BYTES, os.SEEK_END)
            return file.read()
    except FileNotFoundError:
        return None


def set_aside(git_dir: str, stem: str) -> None:
    """Copy out each object that is whole in it, then keep the wreck where git does not look."""
    objects = Objects(git_dir)
    for oid in names_in_pack(stem):
        if (found := objects.find(oid)) and object_id(*found) == oid:
            objects.add(*found)
    objects.publish()
    wrecks = f"{git_dir}/{WRECKS}"
    disk.make_folders(wrecks)
    if os.path.exists(f"{stem}.idx"):
        os.rename(f"{stem}.idx", f"{wrecks}/{os.path.basename(stem)}.idx")
    # With the index out of the way, git also finds what only a damaged index was hiding.
    run_git(
        git_dir, "unpack-objects", "-r", "-q", stdin=disk.read(f"{stem}.pack") or b"", check=False
    )
    for name in disk.names_in(os.path.dirname(stem)):
        if name.startswith(f"{os.path.basename(stem)}."):
            os.rename(f"{os.path.dirname(stem)}/{name}", f"{wrecks}/{name}")
    disk.sync([wrecks, os.path.dirname(stem)])


def unindexed_packs(git_dir: str) -> list[str]:
    folder = f"{git_dir}/objects/pack"
    names = set(disk.names_in(folder))
    stems = (
        n.removesuffix(".pack") for n in names if n.startswith("pack-") and n.endswith(".pack")
    )
    return [f"{folder}/{stem}" for stem in sorted(stems) if f"{stem}.idx" not in names]
