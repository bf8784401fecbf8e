"""`status`: is my memory all right?"""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.features.audit.log import LogEntry, log_entry
from gitmem.features.check.caps import SPLIT_HINT
from gitmem.features.check.unguarded import unguarded
from gitmem.features.inbox.gathering import Gathered, overview_of
from gitmem.features.inbox.items import Overview
from gitmem.features.machine import past
from gitmem.features.sessions import gates
from gitmem.features.sessions.notebook import Notebook
from gitmem.features.sharing import distill
from gitmem.features.sharing.proposals import Proposal
from gitmem.features.watchdog.verify import FileChange, verify
from gitmem.history import queries
from gitmem.record import Notice, Result
from gitmem.store import handover
from gitmem.store.layout import ROUTING_TABLE
from gitmem.store.project import Project
from gitmem.store.scan import Skipped
from gitmem.store.sight import is_others_chat
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.store.workspace import Store

ROUTING_TABLE_BYTES = 3 * 1024


class Status(Result):
    root: str
    folders: int = 1
    all_folders: bool = False  # then the session, checkpoint and snapshot are those of `root`
    session: str | None
    paused: bool
    files: int
    alarms: list[FileChange]
    hidden_alarms: int
    unrecorded: list[FileChange]
    proposals: list[Proposal]
    hidden: int  # other sessions' changed files and proposals
    last_checkpoint: LogEntry | None
    last_snapshot: LogEntry | None
    skipped: list[Skipped]
    unguarded: list[str]
    notices: list[Notice]
    inbox: Overview

    def has_findings(self) -> bool:
        return bool(self.alarms or self.hidden_alarms)


def status(store: Store) -> Status:
    project = Project(store)
    found = project.joined(verify)
    gathered = Gathered(store)
    notices = [subject.notice for subject in gathered.subjects if subject.notice]
    if store.caller.may_leave_project and not is_others_chat(store):
        store.warnings += filter(None, [past.advice_on_copies(store)])
    pending = distill.pending(store)
    key = store.scope.session
    checkpoint = queries.newest(store, kind="checkpoint", session=key)
    last_snapshot = queries.newest(store, kind="snapshot")
    alarms = [item for item in found.changes if item.alarm]
    try:
        paused = key is not None and Notebook(store, key).is_paused
    except Refused:  # the sessions folder is a link; `skipped` says so
        paused = False
    return Status(
        root=store.root,
        folders=1 + len(project.other_folders()),
        all_folders=project.is_machine,
        session=key,
        paused=paused,
        files=found.files,
        alarms=alarms,
        hidden_alarms=found.alarms - len(alarms),
        unrecorded=[item for item in found.changes if not item.recorded],
        proposals=pending.proposals,
        hidden=found.hidden + pending.hidden,
        last_checkpoint=log_entry(store, checkpoint) if checkpoint else None,
        last_snapshot=log_entry(store, last_snapshot) if last_snapshot else None,
        skipped=found.skipped,
        unguarded=unguarded(store),
        notices=[*_state_notices(store), *notices, *_size_advice(store, notices)],
        inbox=overview_of(gathered),
    )


def _state_notices(store: Store) -> Iterator[Notice]:
    if cause := gates.open_breaker(store):
        yield Notice(code="breaker-open", message=cause, hint=gates.HOW_TO_RESET)
    if paths := handover.waiting_for(store):
        yield Notice(
            code="handover",
            message=f"A handed-over change waits for {', '.join(paths)} to be written.",
            hint="Let the agent write it, or run the command again with --direct.",
        )
    if store.unknown_settings:
        yield Notice(
            code="unknown-setting",
            message=f"{count(len(store.unknown_settings), 'setting')} unknown and ignored: "
            + ", ".join(store.unknown_settings),
            hint="Check the spelling in .gitmem/config.toml and .gitmem/local.toml.",
        )


def _size_advice(store: Store, notices: list[Notice]) -> Iterator[Notice]:
    try:
        size = len(store.worktree.read(ROUTING_TABLE) or b"")
    except (Refused, OSError):  # `skipped` names it
        return
    if size > ROUTING_TABLE_BYTES and all(notice.code != "memory-cut" for notice in notices):
        message = f"{ROUTING_TABLE} is {size / 1024:.1f} KB; it works best under 3 KB."
        yield Notice(code="memory-large", message=message, hint=SPLIT_HINT)
