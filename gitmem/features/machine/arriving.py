"""Joining a remote from a machine, or a folder, in which gitmem has not been set up yet."""

import os
import tempfile

from gitmem.errors import BadInput
from gitmem.features.setup.init import finish_init
from gitmem.features.sync import branches, folders
from gitmem.features.sync.sync import Synced
from gitmem.features.watchdog.verify import inspect_edits
from gitmem.git.refs import MAIN
from gitmem.git.remote import Remote, checked_url
from gitmem.store import create, drafts
from gitmem.store.listing import keep_listed
from gitmem.store.project import Excusing, any_listed_root
from gitmem.store.scope import Caller
from gitmem.store.workspace import Store, find_root


def arrive(
    url: str, directory: str | None, caller: Caller, yes: bool, automatic: bool | None
) -> Synced | None:
    """None where there is a workspace. Else the remote becomes this folder's, or the machine's."""
    here = os.path.realpath(os.path.expanduser(directory or os.environ.get("GITMEM_DIR") or "."))
    try:
        any_listed_root(caller, directory) if caller.all_folders else find_root(directory)
        return None
    except BadInput:
        if not os.path.isdir(here):
            raise
    name, refs = _looked_at(checked_url(url), here, caller)
    if not refs:
        hint = "Run `gitmem install` or `gitmem init` first."
        raise BadInput("no-workspace", f"Neither this machine nor {name} has any memory.", hint)
    if not (yes or folders.is_confirmed(caller, name, 1, automatic is not False)):
        return Synced(remote=name, declined=True)
    there = [ref for ref in refs if ref.startswith(branches.FOLDERS)]
    names = os.listdir(here)
    is_for_notes = not names or any(name.endswith(".md") or name == "memory" for name in names)
    if there and caller.all_folders:
        folders.set_machines_remote(name, automatic)
    if there and not branches.found_for(branches.identity_of(here), refs, set()):
        if caller.all_folders:
            return Synced(remote=name, waiting=len(there))
    elif there or (MAIN in refs and is_for_notes and here != os.path.expanduser("~")):
        return _started(here, url, caller, automatic)
    hint = "To put one in a folder of your choice: gitmem clone URL DIR"
    raise BadInput("no-workspace", f"No memory at {name} is known to belong in {here}.", hint)


def _looked_at(url: str, here: str, caller: Caller) -> tuple[str, dict[str, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        create.create(scratch)
        with drafts.drafting(Store(scratch, caller)) as objects:
            remote = Remote(url, objects, attended=caller.ask is not None)
            refs = remote.refs()
            branches.refuse_projects_own(remote.name, [here])
            branches.refuse_other_work(remote, objects, refs)
    return remote.name, refs


def _started(root: str, url: str, caller: Caller, automatic: bool | None) -> Synced:
    create.create(root)
    store = Store(root, caller.replace(all_folders=False), inspect_edits)
    try:
        keep_listed(root, store.state)
        finish_init(store, import_history=False)
        return folders.sync(store, url, True, False, automatic).replace(warnings=store.warnings)
    finally:
        store.close()


def after_install(store: Store) -> None:
    """A project that is new here gets its memory from the machine's remote at once."""
    if folders.is_awaited(store):
        with Excusing(store.warnings, store.root):
            synced = folders.sync(store, None, False, False)
            if synced.folders:
                store.warnings.append(f"Synced with {synced.remote}.")
