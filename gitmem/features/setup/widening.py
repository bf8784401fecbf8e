"""Files that come into gitmem's sight after `init`: by an upgrade, a host or a wider setting.

Nobody has just written them, so they must not wait in the inbox as new, to be undone.
Nor has anybody deleted those that another machine sent while no host here asked for them.
"""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING

from gitmem.features.setup.tracking import TRACKED, TRACKED_DIGEST, digest_of
from gitmem.features.sync.gate import Gate, write_late
from gitmem.git import trees
from gitmem.git.commits import Draft
from gitmem.git.trees import TreeEntry
from gitmem.store import settings
from gitmem.store.host import all_hosts
from gitmem.store.layout import Layout, was_tracked
from gitmem.store.profiles import FOUND, WITHOUT_HOOKS, Profile, profiles_of
from gitmem.store.scan import scan, unrecorded
from gitmem.system import disk
from gitmem.text.plain import count

if TYPE_CHECKING:
    from gitmem.store.workspace import Store, Transaction

Tracking = dict[str, list[str]]


def find_hosts(store: Store) -> None:
    """Put on record whose files are here. What a turn makes or deletes then changes no profile."""
    found = [h.name for h in all_hosts() if h.serves_many_chats and h.owns(store.root)]
    is_project = all(profile.is_software_project for profile in store.profiles.values())
    if is_project and not (found or store.worktree.exists("SOUL.md")):
        found = [
            name
            for name, (signs, _) in WITHOUT_HOOKS.items()
            if any(map(store.worktree.exists, signs)) and store.root != os.path.expanduser("~")
        ]
    if new := [name for name in found if name not in store.profiles]:
        for name in new:
            store.state.write(f"{FOUND}.{name}", "")
        reload_profiles(store)


def reload_profiles(store: Store) -> None:
    store.profiles.update(profiles_of(store.root))
    store.use(store.settings)


def take_in(store: Store) -> None:
    """What was ever in sight is left out, so this is no way to get a new file past the inbox."""
    with store.transaction() as change:
        if store.state.read(TRACKED_DIGEST) == digest_of(store):
            return
        earlier = _on_record(store)
        if not earlier:
            find_hosts(store)
        if config := store.repo.recorded(settings.CONFIG_PATH):
            earlier = earlier or [_before_the_record(store, store.repo.objects.read(config[1]))]
            _take_in(change, earlier)
        now = store.layout.tracking()
        store.state.write(TRACKED, json.dumps([*(one for one in earlier if one != now), now]))
        store.state.write(TRACKED_DIGEST, digest_of(store))


def _take_in(change: Transaction, earlier: list[Tracking]) -> None:
    store = change.store
    edits = unrecorded(store, scan(store, is_thorough=True))
    # An imported file is taken in by when it was written, in `turn/project_watch.py`.
    known = {path for profile in store.profiles.values() for path in profile.imported}
    known = known.union(*(was_tracked(tracking, edits) for tracking in earlier))
    now = store.layout.tracking()
    by_settings = was_tracked({**now, "patterns": []}, edits)
    unknown = {path: sides for path, sides in edits.items() if path not in known}
    _write_out(
        store,
        {p: old for p, (old, new) in unknown.items() if old and not new and p not in by_settings},
    )
    count_as_read(change, [path for path, (old, _) in unknown.items() if not old])


def count_as_read(change: Transaction, paths: list[str]) -> None:
    draft = Draft(kind="import", gist=f"{count(len(paths), 'file')} tracked from now on")
    change.commit(draft, outside=paths)


def _on_record(store: Store) -> list[Tracking]:
    try:
        return list(json.loads(store.state.read(TRACKED) or "[]"))
    except ValueError:
        return []


def _before_the_record(store: Store, config: bytes) -> Tracking:
    """Of a clone, or of a history that was begun when no skill was tracked."""
    local = disk.read(store.worktree.on_disk(settings.LOCAL_PATH))
    then = store.settings.replace(include=settings.load(config, local).include)
    known = [p for name, p in store.profiles.items() if store.state.read(f"taken-in.{name}") == ""]
    has_default = all(profile.has_default_layout for profile in known)
    bare = Layout(then, [Profile(has_default_layout=has_default)])
    patterns = [pattern for pattern in bare.tracking()["patterns"] if pattern not in bare.skills]
    patterns += [each for p in known for each in (*p.instructions, *p.long_term, *p.notes)]
    return {**bare.tracking(), "patterns": patterns}


def _write_out(store: Store, recorded: dict[str, TreeEntry]) -> None:
    head = store.repo.head()
    if not (head and recorded):
        return
    gate = Gate(store.root, disk.read(store.worktree.on_disk(settings.CONFIG_PATH)) or b"")
    gate.settle_spellings(trees.files(store.repo.objects, head.tree))
    files, skipped = write_late(store, gate, head.oid, recorded)
    if files:
        store.warnings.append(f"Wrote {count(len(files), 'file')} that only another machine had.")
    store.warnings += [f"Not written here: {one.path}, since {one.reason}." for one in skipped]
