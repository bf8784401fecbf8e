"""Stand-ins for disks that this machine lacks, by wrapping the calls that take a path."""

import builtins
import errno
import os
import stat
import unicodedata

_ONE_PATH = ("open", "stat", "lstat", "unlink", "mkdir", "rmdir", "chmod", "access", "listdir")


def _plain(name):
    return unicodedata.normalize("NFC", name).casefold()


def ignore_spelling(monkeypatch, top):
    """Below `top`, names that differ in case or in the form of an accent are one, as on macOS."""
    top, listdir, rename = str(top), os.listdir, os.rename

    def stored(path):
        if not isinstance(path, str) or not path.startswith(f"{top}/"):
            return path
        found = top
        for part in path[len(top) + 1 :].split("/"):
            try:
                names = {_plain(name): name for name in listdir(found)}
            except OSError:
                names = {}
            found += "/" + names.get(_plain(part), part)
        return found

    def respelled(call):
        return lambda path=".", *rest, **more: call(stored(path), *rest, **more)

    def renaming(source, target):
        if stored(source) == stored(target):
            rename(stored(source), f"{stored(os.path.dirname(target))}/{os.path.basename(target)}")
        else:
            rename(stored(source), stored(target))

    for name in (*_ONE_PATH, "listxattr"):
        if hasattr(os, name):
            monkeypatch.setattr(os, name, respelled(getattr(os, name)))
    monkeypatch.setattr(builtins, "open", respelled(open))
    monkeypatch.setattr(os, "rename", renaming)


def fix_modes(monkeypatch, top):
    """Below `top`, everything has mode 777 and `chmod` is refused, as on exFAT."""
    top, chmod, opening, mkdir = str(top), os.chmod, os.open, os.mkdir

    def is_below(path):
        return str(path).startswith(top)

    def refusing(path, mode, **more):
        if is_below(path):
            raise PermissionError(errno.EPERM, "Operation not permitted", str(path))
        chmod(path, mode, **more)

    def open_to_all(path, flags, *rest, **more):
        descriptor = opening(path, flags, *rest, **more)
        if is_below(path) and flags & os.O_CREAT and stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.fchmod(descriptor, 0o777)
        return descriptor

    def make_open_to_all(path, *rest, **more):
        mkdir(path, *rest, **more)
        if is_below(path):
            chmod(path, 0o777)

    monkeypatch.setattr(os, "chmod", refusing)
    monkeypatch.setattr(os, "open", open_to_all)
    monkeypatch.setattr(os, "mkdir", make_open_to_all)
