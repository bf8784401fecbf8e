"""`restore`: lost lines back in their places, or a whole file back as it was."""

from __future__ import annotations

from gitmem.errors import BadInput, StorageFault
from gitmem.features.watchdog.lost_writes import bring_back
from gitmem.features.watchdog.verify import Watch
from gitmem.git.trees import EXECUTABLE
from gitmem.history import names
from gitmem.history.delivery import Applied, deliver
from gitmem.history.ledger.kept import UNDONE, WHOLE_FILE
from gitmem.history.ledger.sources import is_listed
from gitmem.history.queries import LIVE
from gitmem.history.session_files import home_of, identify, with_key_line
from gitmem.history.versions import Versions
from gitmem.note.forms import is_prose
from gitmem.record import Record
from gitmem.store.layout import MAX_FILE_SIZE
from gitmem.store.worktree import Untracked
from gitmem.text.document import Document, is_binary
from gitmem.text.formats.keys import key_of
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.plain import count, shell_path
from gitmem.text.secrets.masking import is_masked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from gitmem.features.watchdog.losses import Loss
    from gitmem.git.trees import TreeEntry
    from gitmem.history.delivery import Delivery
    from gitmem.store.workspace import Store, Transaction


class LineRef(Record):
    """`text` is None in another session's file."""

    path: str
    line: int
    text: str | None


class Restored(Applied):
    masked: list[LineRef] = []  # came back with a mask where a secret stood
    skipped: list[str] = []

    def has_findings(self) -> bool:
        return bool(self.masked or self.skipped)


def restore(
    store: Store, paths: list[str], at: str | None, from_transcript: bool, delivery: Delivery
) -> Restored:
    paths = [store.worktree.relative(path) for path in paths]
    if at is not None and (from_transcript or not paths):
        raise BadInput(
            "bad-call",
            "--at needs the file to return, and does not go with --from-transcript.",
            "For example: gitmem restore MEMORY.md --at yesterday",
        )
    store.catch_up()
    with store.transaction() as change:
        _check_paths(store, paths)
        skipped: list[str] = []
        resolved: list[str] = []
        if from_transcript:
            bring_back(change, paths)
        elif at is not None:
            returned, target = _return_to(change, paths, at)
            # Now, since the alarms that this raises are resolved below.
            if not delivery.dry_run:
                change.record_edits({*change.writes, *returned})
            raised = Watch(Versions(store)).raised_at
            # A state from after the loss does not mend it. One from before ends the alarm, since
            # it drops on purpose whatever was written later.
            resolved = [path for path in returned if target < raised.get(path, LIVE)]
        else:
            resolved, skipped = mend(change, paths)
        masked = masked_lines(change)
        if not delivery.dry_run:
            change.record_edits({*change.writes, *resolved})
        shown = [path for path in change.writes if not store.layout.is_private(path)]
        gist = shown[0] if shown and len(change.writes) == 1 else count(len(change.writes), "file")
        undone = [
            (UNDONE, f"{WHOLE_FILE} {path}") for path in change.writes if is_listed(store, path)
        ]
        draft = store.draft("restore", gist, *Watch(Versions(store)).resolutions(resolved), *undone)
        return Restored(**vars(deliver(change, draft, delivery)), masked=masked, skipped=skipped)


def _check_paths(store: Store, paths: list[str]) -> None:
    for path in paths:
        if path == "." or store.layout.is_root_folder(f"{path}/"):
            continue
        try:
            store.worktree.check(path)
        except Untracked:
            unwatched = Watch(Versions(store)).unwatched()
            if not any(names.is_under(file.path, [path]) for file in unwatched):
                raise


def mend(change: Transaction, paths: list[str]) -> tuple[list[str], list[str]]:
    """Named files get back whatever they lost; with none named, those in alarm do.

    Returns the paths that are mended, and why any other is not.
    """
    versions = Versions(change.store).with_all_edits()
    watch = Watch(versions)
    found = watch.examine()
    dropped = {file.path for file in (versions.found.dropped if versions.found else ())}
    known = {*(versions.found.files if versions.found else ()), *(loss.path for loss in found)}
    for given in paths:
        if not any(names.is_under(path, [given]) for path in known | dropped):
            raise names.no_such_file(given)
    unwatched = [f for f in watch.unwatched() if not paths or names.is_under(f.path, paths)]
    problems = [
        (
            file.path,
            f"{file.path} is {file.reason}, so it was left alone. Move that out of the way, and "
            "`gitmem restore` brings back the recorded note.",
        )
        for file in unwatched
    ]
    mended = []
    # The newest first: lines with no neighbour left go to the top, so the oldest end up there.
    found.sort(key=lambda loss: loss.steps[0].seq)
    for loss in reversed(found):
        if loss.path in dropped or not _is_wanted(watch, loss, paths):
            continue
        mended.append(loss.path)
        try:
            _put_back(change, loss, versions)
        except (Untracked, StorageFault) as error:
            problems.append((loss.path, error.message))
        except BadInput:
            problem = (
                f"{loss.path} would pass {MAX_FILE_SIZE}; use `gitmem restore PATH --at WHEN`."
            )
            problems.append((loss.path, problem))
    for path in known.intersection(paths).difference(mended, dropped):
        mended += [path] if _return_whole(change, versions, path) else []
    failed = {path for path, _ in problems}
    return sorted(set(mended) - failed), [problem for _, problem in sorted(problems)]


def _is_wanted(watch: Watch, loss: Loss, paths: list[str]) -> bool:
    is_deleted = loss.current is None and loss.source is not None and not loss.is_displaced
    if paths:
        is_named = names.is_under(loss.path, paths) or names.is_under(loss.home, paths)
        return is_named and (loss.is_hurt or is_deleted)
    # An empty file raises no alarm, but comes back with its folder.
    is_empty = is_deleted and not (watch.versions.data(loss.source) or loss.is_renamed)
    folder = loss.path.rpartition("/")[0]
    return bool(watch.alarm(loss)) or (
        is_empty and not watch.versions.store.worktree.exists(folder)
    )


def _put_back(change: Transaction, loss: Loss, versions: Versions) -> None:
    source, executable = versions.data(loss.source), loss.mode == EXECUTABLE
    if is_binary(source) or not source or not loss.is_prose:
        change.write(loss.path, versions.data(loss.last_filled), executable=executable)
        return
    if change.read(loss.home).lines != versions.lines(loss.current):
        raise StorageFault("busy", f"{loss.path} is being written just now; run this again.", "")
    is_sessions = identify(change.store.layout, loss.path, source) is not None
    home = home_of(change, loss.path, source) if is_sessions else loss.home
    live = _as_it_will_be(change, home)
    lines = live.lines
    if home != loss.home and not loss.is_displaced:
        # The session has another file by now, and keeps just that one.
        left = _as_it_will_be(change, loss.home)
        if key_of(left.data) in (None, key_of(source)):
            lines = with_key_line([*left.lines, *lines], Document(source))
            change.write(loss.home, None)
    relocated = change.store.layout.sessions + loss.path.rpartition("/")[2]
    if is_sessions and relocated != home and _as_it_will_be(change, relocated).data == b"":
        change.write(relocated, None)  # the emptied file, which no session would read
    lines = loss.mended(lines)
    if is_sessions:
        lines = with_key_line(lines, Document(source))
    if commented := loss.count_comments(lines):
        came_back = f"{count(commented, 'earlier one')} came back as a comment"
        change.store.warnings.append(f"{home} keeps its present values, so {came_back}.")
    change.write(home, live.rewritten(lines, Document(source)), executable=executable)


def _as_it_will_be(change: Transaction, path: str) -> Document:
    return (
        change.store.document(change.writes[path]) if path in change.writes else change.read(path)
    )


def _return_whole(change: Transaction, versions: Versions, path: str) -> bool:
    """A file that is not prose goes back to what it was before an outside edit rewrote it."""
    live = change.read(path)
    if is_prose(path, live.lines) and not is_binary(live.data):
        return False
    last = next(reversed(versions.steps_of(path)), None)
    if last is None or last.kind not in OUTSIDE_KINDS or not (last.old and last.new):
        return False
    change.store.scope.require_sight(path, versions.data(last.old))
    change.write(path, _with_own_secrets(live, versions.data(last.old)))
    return True


def _with_own_secrets(live: Document, old: bytes | None) -> bytes | None:
    """History has only masks, so a line that stays keeps the secret that it holds now."""
    return old if live.masked == live.data else live.rewritten(Document(old).lines)


def _return_to(change: Transaction, paths: list[str], when: str) -> tuple[list[str], int]:
    """Returns the paths that the files had then, and the number of the change at `when`."""
    store = change.store
    state = names.state_at(store, when)
    files = names.files_at(store, state)
    returned = []
    for given in paths:
        wanted = [
            p for p in files if names.is_under(p, [given]) and not store.layout.why_untracked(p)
        ]
        wanted = _own_files_then(store, files, given) or wanted
        if not wanted:
            raise BadInput(
                "no-such-file",
                f"{given} was not in memory at {names.quoted(store, when)}.",
                f"See when it was with: gitmem log --path {shell_path(given)}",
            )
        for path in wanted:
            mode, blob = files[path]
            old = store.repo.objects.read(blob)
            if path != given and not store.scope.sees(path, old):
                store.warnings.append("Another session's file was left alone; see --all-sessions.")
                continue
            store.scope.require_sight(path, old)
            home = home_of(change, path, old)
            live = change.read(home)
            if key_of(live.data) not in (None, key_of(old)):  # then it had no key line
                store.scope.require_sight(home, live.data)
            if home != path:
                store.warnings.append(f"That session's file is now {home}.")
            change.write(home, _with_own_secrets(live, old), executable=mode == EXECUTABLE)
            returned.append(path)
    return returned, state.seq if state else 0


def _own_files_then(store: Store, files: Mapping[str, TreeEntry], given: str) -> list[str]:
    """If `given` is a session's file that had another name then: that name."""
    if given in files or not store.layout.is_private(given) or store.worktree.is_folder(given):
        return []
    layout, read = store.layout, store.repo.objects.read
    file = identify(layout, given, store.worktree.read(given))
    private = (path for path in files if file and layout.is_private(path))
    return [path for path in private if identify(layout, path, read(files[path][1])) == file][:1]


def masked_lines(change: Transaction) -> list[LineRef]:
    """The lines that are about to come back from history with a mask in them."""
    found = []
    for path, data in change.writes.items():
        before = set(Document(change.read(path).data).lines)
        is_visible = change.store.scope.sees(path, data)
        found += [
            LineRef(path=path, line=number, text=line if is_visible else None)
            for number, line in enumerate(Document(data).lines, 1)
            if is_masked(line) and line not in before
        ]
    return found
