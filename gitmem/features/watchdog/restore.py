"""`restore`: lost lines back in their places, or a whole file back as it was."""

from __future__ import annotations

from gitmem.errors import BadInput, StorageFault
from gitmem.features.watchdog.lost_writes import bring_back
from gitmem.features.watchdog.verify import Watch
from gitmem.git.trees import EXECUTABLE
from gitmem.history import names
from gitmem.history.delivery import Applied, apply
from gitmem.history.versions import LIVE, Versions
from gitmem.record import Record
from gitmem.store.worktree import Untracked
from gitmem.text.document import Document, is_binary
from gitmem.text.formats.keys import key_line, key_of
from gitmem.text.plain import count
from gitmem.text.secrets.masking import is_masked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.watchdog.losses import Loss
    from gitmem.history.delivery import Delivery
    from gitmem.store.transaction import Transaction
    from gitmem.store.workspace import Store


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
    for path in paths:
        is_tracked_folder = path == "." or store.layout.is_root_folder(f"{path}/")
        if not is_tracked_folder:
            store.worktree.check(path)
    store.catch_up()
    with store.transaction() as change:
        skipped: list[str] = []
        resolved: list[str] = []
        if from_transcript:
            bring_back(change, paths)
        elif at is not None:
            target = _return_to(change, paths, at)
            # A state from after the loss does not mend it.
            raised = Watch(Versions(store)).raised_at
            resolved = [path for path in change.writes if target < raised.get(path, LIVE)]
        else:
            resolved, skipped = _mend(change, paths)
        masked = masked_lines(change)
        if not delivery.dry_run:
            change.record_edits(
                {*change.writes, *resolved}
            )  # now, since its alarms are resolved below
        shown = [path for path in change.writes if not store.layout.is_private(path)]
        gist = shown[0] if shown and len(change.writes) == 1 else count(len(change.writes), "file")
        draft = store.draft("restore", gist, *Watch(Versions(store)).resolutions(resolved))
        return Restored(**vars(apply(change, draft, delivery)), masked=masked, skipped=skipped)


def _mend(change: Transaction, paths: list[str]) -> tuple[list[str], list[str]]:
    """Named files get back whatever they lost; with none named, those in alarm do.

    Returns the paths that are mended, and why any other is not.
    """
    store = change.store
    versions = Versions(store).with_all_edits()
    watch = Watch(versions)
    found = watch.examine()
    known = {*(versions.found.files if versions.found else ()), *(loss.path for loss in found)}
    for given in paths:
        if not any(names.is_under(path, [given]) for path in known):
            raise names.no_such_file(given)
    mended, skipped = [], []
    for loss in found:
        is_deleted = loss.current is None and loss.source is not None
        if paths:
            is_hurt = bool(loss.lost) or loss.is_wiped or is_deleted
            is_wanted = is_hurt and names.is_under(loss.path, paths)
        else:  # an empty file raises no alarm, but comes back with its folder
            is_empty = is_deleted and not (loss.sides.old or loss.is_renamed)
            folder = loss.path.rpartition("/")[0]
            is_wanted = bool(watch.alarm(loss)) or (is_empty and not store.worktree.exists(folder))
        try:
            if is_wanted:
                _put_back(change, loss, versions.data(loss.source))
                mended.append(loss.path)
        except (Untracked, StorageFault) as error:
            skipped.append(error.message)
        except BadInput:
            skipped.append(f"{loss.path} would pass 2 MiB; use `gitmem restore PATH --at WHEN`.")
    return mended, skipped


def _put_back(change: Transaction, loss: Loss, source: bytes | None) -> None:
    store, live = change.store, change.read(loss.path)
    if is_binary(source) or not source:
        change.write(loss.path, source, executable=loss.mode == EXECUTABLE)
        return
    if live.lines != loss.sides.new:
        raise StorageFault("busy", f"{loss.path} is being written just now; run this again.", "")
    path, lines, key = loss.path, loss.restored(), key_of(source)
    if key and store.layout.is_private(path):
        # The lines are that session's, whoever has the file's name by now.
        home = store.path_for(key, f"{path.rpartition('/')[0]}/")
        is_taken = key_of(live.data) not in (None, key)
        if is_taken:
            lines = [key_line(key), *(loss.sides.old[index] for index in loss.lost if index)]
        if is_taken or (home != path and store.worktree.exists(home)):
            if not is_taken:  # the session has begun a new file since, and keeps just that one
                change.write(path, None)
            path, live = home, change.read(home)
            lines += live.lines[1:]
    change.write(path, live.rewritten(lines, Document(source)), executable=loss.mode == EXECUTABLE)


def _return_to(change: Transaction, paths: list[str], when: str) -> int:
    """Returns the number of the change that `when` stands for."""
    store = change.store
    state = names.state_at(store, when)
    files = names.files_at(store, state)
    for given in paths:
        wanted = [
            p for p in files if names.is_under(p, [given]) and not store.layout.why_untracked(p)
        ]
        if not wanted:
            raise BadInput(
                "no-such-file",
                f"{given} was not in memory at {names.quoted(store, when)}.",
                f"See when it was with: gitmem log --path {given}",
            )
        for path in wanted:
            mode, blob = files[path]
            old, live = store.repo.objects.read(blob), change.read(path)
            if path != given and not store.scope.sees(path, old):
                store.warnings.append("Another session's file was left alone; see --all-sessions.")
                continue
            store.scope.require_sight(path, old)
            # History has only masks, so a line that stays keeps the secret that it holds now.
            data = old if live.masked == live.data else live.rewritten(Document(old).lines)
            change.write(path, data, executable=mode == EXECUTABLE)
    return state.seq if state else 0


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
