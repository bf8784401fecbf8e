"""The order of syncs and renames in one write, on which surviving a power cut depends."""

import os
import re

import pytest
from support import SESSION_FILE

_NAMES = {
    r"gitmem/intent": "intent",
    r"gitmem/last": "last",
    r"gitmem": "intent's folder",
    r"gitmem/tmp/\w{40}": "new object",
    r"objects/\w\w/\w{38}": "object",
    r"objects/\w\w": "object's folder",
    r"refs/tags/wal/.*\.lock": "tag's lock",
    r"refs/tags/wal/.*": "tag",
    r"refs/tags/wal": "tag's folder",
    r"refs/heads/main\.lock": "main's lock",
    r"refs/heads/main": "main",
    r"refs/heads": "main's folder",
    r".*\.gitmem-staged": "staged note",
    re.escape(SESSION_FILE): "note",
    r"memory/sessions": "note's folder",
}


@pytest.fixture
def calls(ws, monkeypatch):
    """Each sync and rename of one `wal`, as what was done and the real path that it was done to."""
    ws.memory.wal("The folders exist after this one")
    made, opened = [], {}
    real_open, real_sync, real_rename = os.open, os.fsync, os.rename

    def opening(path, *arguments, **more):
        descriptor = real_open(path, *arguments, **more)
        opened[descriptor] = path
        return descriptor

    def syncing(descriptor):
        real_sync(descriptor)
        made.append(("sync", opened[descriptor]))

    def renaming(source, target):
        real_rename(source, target)
        made.append(("rename", source, target))

    with monkeypatch.context() as patched:
        patched.setattr(os, "open", opening)
        patched.setattr(os, "fsync", syncing)
        patched.setattr(os, "rename", renaming)
        patched.setattr(os, "replace", renaming)
        ws.memory.wal("Lantern uses PostgreSQL")
    return made


def named(ws, path):
    inside = path.removeprefix(f"{ws.git_dir}/").removeprefix(f"{ws.root}/")
    return next((name for form, name in _NAMES.items() if re.fullmatch(form, inside)), None)


def test_content_is_durable_before_anything_points_at_it(ws, calls):
    steps = []
    for action, *paths in calls:
        step = f"{action} {named(ws, paths[-1])}"
        if named(ws, paths[-1]) and step not in steps[-1:]:
            steps.append(step)
    assert steps == [
        "sync new object",
        "sync intent",
        "sync intent's folder",
        "sync staged note",
        "sync note's folder",
        "rename object",
        "sync object's folder",
        "sync tag's lock",
        "sync main's lock",
        "rename tag",
        "sync tag's folder",
        "rename main",
        "sync main's folder",
        "rename note",
        "sync note's folder",
        "rename last",
    ]


def test_every_renamed_file_is_synced_before_and_its_folder_after(ws, calls):
    renames = [at for at, call in enumerate(calls) if call[0] == "rename"]
    stored = [at for at in renames if named(ws, calls[at][2]) in ("object", "tag", "main", "note")]
    assert len(stored) == 8  # a blob, three trees, the commit, two refs and the note
    for at in stored:
        _, source, target = calls[at]
        assert ("sync", source) in calls[:at]
        assert ("sync", os.path.dirname(target)) in calls[at:]
