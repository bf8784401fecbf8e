"""`sync` over a project's folders, or the machine's: which remote each has, and on whose word."""

import contextlib
import os
from collections.abc import Iterator

from gitmem.errors import BadInput, GitmemError, Refused, storage_fault
from gitmem.features.sync import branches
from gitmem.features.sync.branches import BRANCH, ON_MAIN, branch_of
from gitmem.features.sync.notices import FAILED
from gitmem.features.sync.sync import NO_PASSWORD, Synced, exchange, record_edits
from gitmem.git.refs import MAIN
from gitmem.git.remote import Remote, checked_url, without_password
from gitmem.store import copies, drafts, folder_list, spare
from gitmem.store.copies import AUTOMATIC, REMOTE, SYNC_TRIED
from gitmem.store.folder_list import WIPED
from gitmem.store.project import Project
from gitmem.store.scan import edited_paths
from gitmem.store.scope import Caller
from gitmem.store.state import State, data_folder
from gitmem.store.workspace import Store
from gitmem.system import disk
from gitmem.text.plain import count, shell_word


def sync(
    own: Store, url: str | None, yes: bool, tags: bool, automatic: bool | None = None
) -> Synced:
    """`automatic` says whether turns sync from now on; a remote that is new here does."""
    project, url = Project(own), None if url is None else checked_url(url)
    others = [folder for folder in project.other_folders() if not _is_worktree(folder.root)]
    urls = {root: _url_for(project, root, url) for root in (own.root, *(f.root for f in others))}
    if not (first := next(filter(None, urls.values()), None)):
        raise BadInput(
            "no-remote",
            "This memory has no remote yet.",
            "Make an empty, private git repository, then run: gitmem sync URL",
        )
    result = Synced(remote=without_password(url or first))
    new = [r for r, u in urls.items() if url and u == url and _remote_of(r) != result.remote]
    if new and not (
        yes or is_confirmed(own.caller, result.remote, len(new), automatic is not False)
    ):
        return result.replace(declined=True)
    if result.remote != (url or first):
        own.warnings.append(NO_PASSWORD)
    run = _Run(project, url, tags, automatic)
    if url and new:
        run.look_at(own, url, list(urls))
    for store in project.stores():
        if its_url := urls.get(store.root):
            with project.excusing(store.root):
                _add(result, run.sync(store, its_url), project, store.root)
    if new and result.folders:
        own.warnings.append("Every session's private notes go to the remote too. Keep it private.")
        if automatic is not False:
            own.warnings.append("It syncs after turns from now on. To stop: gitmem sync --manual")
    if project.is_machine and result.folders and (url or automatic is not None):
        set_machines_remote(result.remote if url else machines_remote()[0], automatic)
    result.other_folders = [
        folder.notice("There is no copy of", "sync URL")
        for folder in others
        if not urls[folder.root]
    ]
    if not urls[own.root]:
        own.warnings.append(f"{own.root} has no remote, and was not copied.")
    return result


def mode_of(manual: bool, automatic: bool) -> bool | None:
    if manual and automatic:
        raise BadInput("bad-call", "--manual and --automatic exclude each other.", "Choose one.")
    return automatic or (False if manual else None)


def sync_unasked(store: Store) -> None:
    """After a turn. Edits are left for the hooks to record, which know whose they are."""
    url, is_automatic = _remote_of(store.root), store.state.read(AUTOMATIC) is not None
    if url is None:
        url, is_automatic = _inherited(store.root)
    store.state.write(SYNC_TRIED, store.repo.refs.read(MAIN))
    is_wiped = store.state.read(WIPED) is not None or not os.path.isdir(store.root)
    if url and is_automatic and not (is_wiped or _is_worktree(store.root) or edited_paths(store)):
        _Run(Project(store), None, False, None).sync(store, url, records=False)


def is_awaited(store: Store) -> bool:
    """Whether a folder of the project has yet to meet the remote that it inherits."""
    roots = [store.root, *(folder.root for folder in Project(store).other_folders())]
    return any(_remote_of(root) is None and _inherited(root)[1] for root in roots)


def _remote_of(root: str) -> str | None:
    return State(root).read(REMOTE)


def _is_worktree(root: str) -> bool:
    listed = folder_list.entry_of(root)
    return bool(listed and listed.is_worktree)


def machines_remote() -> tuple[str | None, bool]:
    """With whether it is synced after turns."""
    url, _, mode = os.fsdecode(disk.read(copies.machines_remote()) or b"").partition("\n")
    return url or None, mode == "automatic"


def set_machines_remote(url: str | None, automatic: bool | None) -> None:
    earlier, was_automatic = machines_remote()
    is_automatic = (was_automatic or url != earlier) if automatic is None else automatic
    if url:
        disk.make_folders(data_folder(), 0o700)
        mode = "automatic" if is_automatic else "manual"
        disk.replace(copies.machines_remote(), os.fsencode(f"{url}\n{mode}"))


def _inherited(root: str) -> tuple[str | None, bool]:
    """For a folder that came later: its project's remote, if that was set for all of it."""
    listed = folder_list.entry_of(root)
    state = State(listed.project) if listed and listed.project else None
    if state and state.read(BRANCH) is not None:
        return state.read(REMOTE), state.read(AUTOMATIC) is not None
    return machines_remote()


def _url_for(project: Project, root: str, given: str | None) -> str | None:
    """Within a project, another folder keeps a remote of its own."""
    remembered = _remote_of(root)
    if given is None:
        return remembered or _inherited(root)[0]
    follows = project.is_machine or remembered in (None, _remote_of(project.root))
    return given if follows or remembered == without_password(given) else remembered


def is_confirmed(caller: Caller, name: str, folders: int, is_automatic: bool) -> bool:
    which = f" of {count(folders, 'folder')}" if folders > 1 else ""
    when = ", now and after turns" if is_automatic else ""
    notice = f"All history{which} goes to {name}{when}, with every session's private notes."
    if caller.ask is None:
        raise Refused("no-confirmation", notice, "If the user agrees, add --yes.")
    return caller.ask(f"{notice} Go on?")


def _record(store: Store, result: Synced) -> None:
    receipt = record_edits(store)
    result.id, result.tag, result.commit = receipt.id, receipt.tag, receipt.commit
    if receipt.commit and store.repo.commit(receipt.commit).trailer("Alarm"):
        store.warnings.append(
            "An outside edit has lost text, and the other machines will get that edit with "
            "its alarm. See: gitmem verify"
        )


def _add(total: Synced, one: Synced, project: Project, root: str) -> None:
    for name, value in vars(one).items():
        if type(value) is int:
            setattr(total, name, getattr(total, name) + value)
    total.paths += [project.shown(root, path) for path in one.paths]
    total.skipped += [each.replace(path=project.shown(root, each.path)) for each in one.skipped]
    if one.commit and not total.commit:
        total.id, total.tag, total.commit = one.id, one.tag, one.commit


@contextlib.contextmanager
def _keeping_failure(store: Store, name: str) -> Iterator[None]:
    """An address that was only tried, and is not remembered, leaves no notice."""
    try:
        yield
    except (GitmemError, OSError) as error:
        fault = storage_fault(error) if isinstance(error, OSError) else error
        if name == (_remote_of(store.root) or _inherited(store.root)[0]):
            with contextlib.suppress(OSError):
                store.state.write(FAILED, store.secrets.mask_text(f"{fault.message}\n{fault.hint}"))
        raise
    store.state.write(FAILED, None)


class _Run:
    def __init__(
        self, project: Project, named: str | None, tags: bool, automatic: bool | None
    ) -> None:
        self._project, self._named, self._tags, self._automatic = project, named, tags, automatic
        self._is_lone = bool(named) and not (project.is_machine or project.other_folders())
        self._refs: dict[str, dict[str, str]] = {}  # by remote, as it was first seen

    def look_at(self, store: Store, url: str, roots: list[str]) -> dict[str, str]:
        """Before a folder is first sent there."""
        if url not in self._refs:
            with drafts.drafting(store) as objects:
                remote = Remote(url, objects, attended=store.caller.ask is not None)
                refs = remote.refs()
                branches.refuse_projects_own(remote.name, roots)
                # The join looks at a `main` that it fetches anyway.
                if not (self._is_lone and refs.keys() == {MAIN}):
                    branches.refuse_other_work(remote, objects, refs)
            self._refs[url] = refs
        return self._refs[url]

    def sync(self, store: Store, url: str, records: bool = True) -> Synced:
        result, state = Synced(remote=without_password(url), folders=1), store.state
        is_new = state.read(REMOTE) != result.remote
        is_automatic = self._automatic
        if is_automatic is None and is_new:
            inherited, was_automatic = _inherited(store.root)
            is_automatic = was_automatic or inherited != result.remote
        if is_automatic is not None and not is_new:
            state.write(AUTOMATIC, "" if is_automatic else None)
        state.write(SYNC_TRIED, store.repo.refs.read(MAIN))
        with _keeping_failure(store, result.remote):
            branch = self._branch_for(store, url) if is_new else branch_of(state)
            if records:
                _record(store, result)
            settled = {BRANCH: branch, AUTOMATIC: "" if is_automatic else None} if is_new else {}
            exchange(store, url, branch, settled, self._tags, result)
            if branch == MAIN and url == self._named and not self._is_lone:
                self._mark(store, url)
        state.write(SYNC_TRIED, store.repo.refs.read(MAIN))
        spare.try_update(store)
        return result

    def _branch_for(self, store: Store, url: str) -> str:
        refs, name = self.look_at(store, url, [store.root]), without_password(url)
        is_named = url == self._named and store is self._project.own
        is_only_one = not (self._project.is_machine and self._project.other_folders())
        may_be_main = self._is_lone or (is_named and is_only_one and MAIN in refs)
        branch = branches.chosen(store.root, name, refs, may_be_main)
        is_marked = any(ref.endswith(ON_MAIN) for ref in refs)
        is_unexplained = is_named and branch != MAIN and MAIN in refs and not is_marked
        if is_unexplained and MAIN not in branches.taken_beside(store.root, name):
            store.warnings.append(
                f"{name} also has a history on main, which no folder here is known to match. "
                f"To get it: gitmem clone {shell_word(name)} DIR"
            )
        return branch

    def _mark(self, store: Store, url: str) -> None:
        """So that another machine can tell which of its folders belongs on `main`."""
        with drafts.drafting(store) as objects:
            remote = Remote(url, objects, attended=store.caller.ask is not None)
            if not any(ref.endswith(ON_MAIN) for ref in remote.refs()):
                branches.mark_main(remote, objects, store.root)
