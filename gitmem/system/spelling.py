"""Disks that take two spellings for one name: macOS and Windows ignore case, or accents' form."""

from __future__ import annotations

import os

from gitmem.system import disk


def folded(path: str) -> str:
    """Equal for all names that some disk cannot tell apart."""
    if path.isascii():
        return path.lower()
    from unicodedata import normalize

    return normalize("NFD", normalize("NFD", path).casefold())


def on_disk(root: str, path: str) -> str:
    """The path as the disk itself spells it, as far as it exists."""
    if not _has_second_spelling(root, path):
        return path
    parts: list[str] = []
    for part in path.split("/"):
        folder = "/".join([root, *parts])
        names = disk.names_in(folder)
        if part not in names and os.path.lexists(f"{folder}/{part}"):
            part = next((name for name in names if folded(name) == folded(part)), part)
        parts.append(part)
    return "/".join(parts)


def _has_second_spelling(root: str, path: str) -> bool:
    """One `lstat` spares most disks the listing of a folder."""
    others = {"".join(c.swapcase() if c.isascii() else c for c in path)}
    if not path.isascii():
        from unicodedata import normalize

        others |= {normalize("NFC", path), normalize("NFD", path)}
    return any(os.path.lexists(f"{root}/{other}") for other in others - {path})


def are_one_name(folder: str, one: str, other: str) -> bool:
    """Whether the disk under `folder` takes two paths for the same, though neither may exist."""
    if folded(one) != folded(other):
        return False
    import tempfile

    with tempfile.TemporaryDirectory(dir=folder) as trial:
        disk.make_folders(f"{trial}/{one}")
        return os.path.lexists(f"{trial}/{other}")
