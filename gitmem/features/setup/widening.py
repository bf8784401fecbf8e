"""Files that come into gitmem's sight after `init`, through a host or the setting `include`.

Nobody has just written them, so they must not wait in the inbox as new, to be undone.
Nor has anybody deleted those that another machine sent while no host here asked for them.
"""

from gitmem.features.sync.gate import Gate, write_late
from gitmem.git import trees
from gitmem.git.commits import Draft
from gitmem.git.trees import TreeEntry
from gitmem.store import settings
from gitmem.store.layout import Layout
from gitmem.store.scan import scan, unrecorded
from gitmem.store.workspace import Store
from gitmem.system import disk
from gitmem.text.plain import count

_TAKEN_IN = "taken-in"  # with a dot and a host's name, a state file


def new_hosts(store: Store) -> list[str]:
    return [name for name in store.profiles if store.state.read(f"{_TAKEN_IN}.{name}") is None]


def take_in(store: Store) -> None:
    """Once for each host, so that it is no way to get an agent's new file past the inbox."""
    hosts = new_hosts(store)
    with store.transaction() as change:
        if config := store.repo.recorded(settings.CONFIG_PATH):
            local = disk.read(store.worktree.on_disk(settings.LOCAL_PATH))
            earlier = settings.load(store.repo.objects.read(config[1]), local)
            known = [profile for name, profile in store.profiles.items() if name not in hosts]
            before = Layout(store.settings.replace(include=earlier.include), known)
            edits = unrecorded(store, scan(store))
            without_hosts = Layout(store.settings, known)
            absent = {path: old for path, (old, new) in edits.items() if old and not new}
            _write_out(store, {p: old for p, old in absent.items() if not without_hosts.covers(p)})
            paths = [path for path, (old, _) in edits.items() if not (old or before.covers(path))]
            draft = Draft(kind="import", gist=f"{count(len(paths), 'file')} tracked from now on")
            change.commit(draft, outside=paths)
        for name in hosts:
            store.state.write(f"{_TAKEN_IN}.{name}", "")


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
