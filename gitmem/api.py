"""`Memory`: the library, and all that the commands call.

Each method imports its work when it is called, because a per-message process cannot afford
to load the rest. Results are records whose `as_dict()` is the command's JSON.
"""

from __future__ import annotations

import os

from gitmem.errors import storage_fault
from gitmem.opening import open_store
from gitmem.store.scope import Caller
from gitmem.store.workspace import find_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Concatenate, ParamSpec, TypeVar

    from gitmem.features.audit.log import Blame, Diff, Log, Shown
    from gitmem.features.audit.why import Story
    from gitmem.features.check.check import Checked
    from gitmem.features.correct.correct import Corrected
    from gitmem.features.forget.forget import Forgotten
    from gitmem.features.inbox.listing import Inbox, ShownItem
    from gitmem.features.inbox.review import Review
    from gitmem.features.inbox.ruling import Ruled
    from gitmem.features.inbox.status import Status
    from gitmem.features.recover.recovery import Conversations, Recovered
    from gitmem.features.report.report import Report
    from gitmem.features.rollback.plan import RolledBack
    from gitmem.features.search.search import Hits
    from gitmem.features.sessions.gates import Checkpointed
    from gitmem.features.sessions.sessions import SessionChanged, Sessions, SessionView
    from gitmem.features.sessions.wal import Logged
    from gitmem.features.setup.importing import Imported
    from gitmem.features.setup.init import Initialized
    from gitmem.features.sharing.distill import Approved, Declined, Pending
    from gitmem.features.sharing.knowledge import KnowledgeState, Pulled, Pushed
    from gitmem.features.sharing.proposals import Proposed
    from gitmem.features.sync.clone import Cloned
    from gitmem.features.sync.sync import Synced
    from gitmem.features.turn.startup import Startup
    from gitmem.features.turn.upkeep import Heartbeat, Maintained
    from gitmem.features.watchdog.restore import Restored
    from gitmem.features.watchdog.verify import Snapshot, Verification
    from gitmem.history.delivery import Applied, Delivery
    from gitmem.record import Result
    from gitmem.store.workspace import Mode, Store

    Path = str | os.PathLike[str]
    Texts = str | Sequence[str]
    Items = str | int | Sequence[str | int]
    P = ParamSpec("P")
    R = TypeVar("R", bound=Result)


class Memory:
    """A workspace's memory, as one session sees it. Safe to share between threads.

    The workspace is `directory`, else `$GITMEM_DIR`, else the nearest one above the current
    folder. The session is `session`, else `$GITMEM_SESSION`, else the default session.

    `all_sessions` is the owner's view. `person` names who gives the commands, and `via` how
    they reached you; with both, that person approves. `origin` sets the Origin trailer.
    `transcript` names the session's transcript file. `ask` puts a yes-or-no question to the
    person, and `progress` is told of long work: what, how many done, of how many.
    """

    def __init__(
        self,
        directory: Path | None = None,
        *,
        session: str | None = None,
        all_sessions: bool = False,
        person: str | None = None,
        via: str | None = None,
        origin: str | None = None,
        transcript: Path | None = None,
        ask: Callable[[str], bool] | None = None,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> None:
        self._directory = _text(directory)
        self._caller = Caller(
            session=session,
            all_sessions=all_sessions,
            person=person,
            via=via,
            origin=origin,
            transcript=_text(transcript),
            ask=ask,
            progress=progress,
        )

    @classmethod
    def for_caller(cls, directory: Path | None, caller: Caller) -> Memory:
        """For gitmem's own hooks, which know more of a chat than the arguments above can say."""
        memory = cls(directory)
        memory._caller = caller
        return memory

    @property
    def root(self) -> str:
        """The workspace's folder."""
        try:
            return find_root(self._directory)
        except OSError as error:
            raise storage_fault(error) from error

    def _run(
        self, work: Callable[Concatenate[Store, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R:
        return self._in_store(lambda store: work(store, *args, **kwargs))

    def _in_store(self, work: Callable[[Store], R], mode: Mode = "working") -> R:
        with open_store(self.root, self._caller, mode) as store:
            result = work(store)
        result.warnings = list(dict.fromkeys([*result.warnings, *store.warnings]))
        return result

    def _settle_on(self, directory: Path | None) -> str:
        """Take exactly this folder as the workspace, for the calls that make one."""
        named = _text(directory) or self._directory or os.environ.get("GITMEM_DIR") or "."
        base = self._directory if directory is not None and self._directory else ""
        self._directory = os.path.realpath(os.path.join(base, os.path.expanduser(named)))
        return self._directory

    # Start

    def init(self, directory: Path | None = None, *, import_history: bool = False) -> Initialized:
        """Start keeping history. Changes no note, and may be called again."""
        from gitmem.features.setup.init import finish_init
        from gitmem.store.create import create, workspace_for

        try:
            self._directory = workspace_for(self._settle_on(directory))
            create(self._directory)
        except OSError as error:
            raise storage_fault(error) from error
        return self._run(finish_init, import_history)

    def clone(self, url: str, directory: Path | None = None) -> Cloned:
        """Make a workspace from a remote that `sync` has pushed to."""
        from gitmem.features.sync.clone import clone

        try:
            return clone(url, self._settle_on(directory), self._caller)
        except OSError as error:
            raise storage_fault(error) from error

    def import_notes(self, path: Path, *, dry_run: bool = False) -> Imported:
        """Take over a `session-checkpoint.md` or an `.arrowcode-sessions/` folder."""
        from gitmem.features.setup.importing import import_notes

        return self._run(import_notes, os.fspath(path), dry_run)

    # Every turn

    def startup(self, *, max_chars: int | None = None, no_shared: bool = False) -> Startup:
        """One block of context for the agent."""
        from gitmem.features.turn.startup import startup

        return self._in_store(lambda store: startup(store, max_chars, not no_shared), "reading")

    def wal(
        self,
        text: str,
        *,
        type: str = "decision",
        reason: str | None = None,
        channel: str | None = None,
        topic: str | None = None,
        contact: str | None = None,
        private: bool = False,
        idempotency_key: str | None = None,
    ) -> Logged:
        """Log one entry in the session's file. When this returns, the entry is durable."""
        from gitmem.features.sessions.wal import log_entry

        return self._run(
            log_entry,
            text,
            type=type,
            reason=reason,
            channel=channel,
            topic=topic,
            contact=contact,
            private=private,
            idempotency_key=idempotency_key,
        )

    def tick(self) -> Checkpointed:
        """Count a message, and make a sparse checkpoint if one is due."""
        from gitmem.features.sessions.tick import tick

        return self._run(tick)

    def heartbeat(self) -> Heartbeat:
        """Verify, snapshot, checkpoint, and propose new decisions for the knowledge graph."""
        from gitmem.features.turn.upkeep import heartbeat

        return self._run(heartbeat)

    # The inbox

    def inbox(self, *, since: str | None = None, limit: int = 10) -> Inbox:
        """What waits for a ruling, urgent first. A `limit` of 0 gives all.

        `since` adds what was ruled on. The numbers hold until this person's next list.
        """
        from gitmem.features.inbox.listing import inbox

        return self._run(inbox, since, limit)

    def inbox_show(self, item: str | int) -> ShownItem:
        """One item whole, with the message that led to it."""
        from gitmem.features.inbox.listing import show

        return self._run(show, str(item))

    def inbox_keep(
        self,
        items: Items,
        *,
        by: str | None = None,
        dry_run: bool = False,
        handover: bool = False,
        direct: bool = False,
    ) -> Ruled:
        """Accept items, on a person's word. Each is an ID, a number or `all`."""
        from gitmem.features.inbox.ruling import keep

        return self._run(keep, _names(items), by, _delivery(dry_run, handover, direct))

    def inbox_undo(
        self,
        items: Items,
        *,
        by: str | None = None,
        dry_run: bool = False,
        handover: bool = False,
        direct: bool = False,
    ) -> Ruled:
        """Take added lines out, put removed and changed ones back, decline proposals."""
        from gitmem.features.inbox.ruling import undo

        return self._run(undo, _names(items), by, _delivery(dry_run, handover, direct))

    # Checkpoints

    def checkpoint(
        self,
        *,
        task: str | None = None,
        summary: str | None = None,
        todo: Texts = (),
        done: Texts = (),
        decision: Texts = (),
        note: Texts = (),
        sparse: bool = False,
        trigger: str | None = None,
        reset_breaker: bool = False,
        dry_run: bool = False,
    ) -> Checkpointed:
        """Save where the session stands. Only `task` or `summary` moves the transcript cursor."""
        from gitmem.features.sessions.checkpoint import Additions, checkpoint

        additions = Additions(
            task=task,
            summary=summary,
            todos=_list(todo),
            done=_list(done),
            decisions=_list(decision),
            notes=_list(note),
        )
        return self._run(checkpoint, additions, sparse, trigger, reset_breaker, dry_run)

    def recover(
        self,
        *,
        save: bool = False,
        no_limit: bool = False,
        max_bytes: int = 2048,
        max_messages: int | None = None,
        role: str | None = None,
        since: str | None = None,
        across_resets: bool = False,
        transcript: Path | None = None,
        dry_run: bool = False,
    ) -> Recovered:
        """The messages that neither the checkpoint nor the WAL holds."""
        from gitmem.features.recover.recovery import Request, recover

        request = Request(
            no_limit=no_limit,
            max_bytes=max_bytes,
            max_messages=max_messages,
            role=role,
            since=since,
            across_resets=across_resets,
            transcript=_text(transcript),
        )
        return self._run(recover, request, save, dry_run)

    def transcripts(self) -> Conversations:
        """The host's conversations, each with its count of unsaved messages."""
        from gitmem.features.recover.recovery import list_transcripts

        return self._run(list_transcripts)

    # Shared memory

    def distill_propose(self, entries: Texts = (), *, to: Path | None = None) -> Proposed:
        """Propose entries for shared memory; by default, all that nobody has ruled on."""
        from gitmem.features.sharing.distill import propose

        return self._run(propose, _list(entries), _text(to))

    def distill_list(self) -> Pending:
        """The proposals that wait for a ruling."""
        from gitmem.features.sharing.distill import pending

        return self._run(pending)

    def distill_approve(
        self,
        proposal: str,
        *,
        only: Sequence[int] | None = None,
        by: str | None = None,
        dry_run: bool = False,
        handover: bool = False,
        direct: bool = False,
    ) -> Approved:
        """Write the proposed lines to shared memory, on a person's word."""
        from gitmem.features.sharing.distill import approve

        numbers = None if only is None else list(only)
        return self._run(approve, proposal, numbers, by, _delivery(dry_run, handover, direct))

    def distill_decline(self, proposal: str, *, only: Sequence[int] | None = None) -> Declined:
        """Refuse proposed entries. They are not proposed again."""
        from gitmem.features.sharing.distill import decline

        return self._run(decline, proposal, None if only is None else list(only))

    def correct(
        self,
        words: str,
        *,
        to: str | None = None,
        only: Sequence[int] | None = None,
        by: str | None = None,
        dry_run: bool = False,
        handover: bool = False,
        direct: bool = False,
    ) -> Corrected:
        """Propose to change wrong words wherever they stand, or without `to`, to remove the lines.

        With `by`, that person approves it at once.
        """
        from gitmem.features.correct.correct import correct

        numbers = None if only is None else list(only)
        return self._run(correct, words, to, numbers, by, _delivery(dry_run, handover, direct))

    def knowledge_status(self) -> KnowledgeState:
        """How the checkpoint's Key Decisions and the knowledge graph differ."""
        from gitmem.features.sharing.knowledge import state

        return self._run(state)

    def knowledge_push(self, *, approved_by: str | None = None, dry_run: bool = False) -> Pushed:
        """Propose the new Key Decisions for the graph; write them only with an approval."""
        from gitmem.features.sharing.knowledge import push

        return self._run(push, approved_by, dry_run)

    def knowledge_pull(self, *, dry_run: bool = False) -> Pulled:
        """Copy the graph's pending updates into the checkpoint."""
        from gitmem.features.sharing.knowledge import pull

        return self._run(pull, dry_run)

    # Watchdog

    def snapshot(self, label: str | None = None, *, accept: bool = False) -> Snapshot:
        """Record every outside edit. `accept` ends the standing alarms."""
        from gitmem.features.turn.project_watch import snapshot

        return self._run(snapshot, label, accept)

    def verify(self, *, strict: bool = False) -> Verification:
        """Compare the files with the last snapshot."""
        from gitmem.features.turn.project_watch import verify

        return self._run(verify, strict)

    def restore(
        self,
        paths: Path | Sequence[Path] = (),
        *,
        at: str | None = None,
        from_transcript: bool = False,
        dry_run: bool = False,
        handover: bool = False,
        direct: bool = False,
    ) -> Restored:
        """Put lost lines back, or with `at`, return whole files to an earlier state."""
        from gitmem.features.turn.project_watch import restore

        delivery = _delivery(dry_run, handover, direct)
        return self._run(restore, _list(paths), at, from_transcript, delivery)

    def status(self) -> Status:
        """Alarms, unrecorded edits, proposals and all else that wants attention."""
        from gitmem.features.inbox.status import status

        return self._run(status)

    # Audit

    def log(
        self,
        *,
        kind: str | None = None,
        from_session: str | None = None,
        path: Path | None = None,
        origin: str | None = None,
        approver: str | None = None,
        since: str | None = None,
        until: str | None = None,
        limit: int = 20,
    ) -> Log:
        """Changes, newest first. A `limit` of 0 gives all."""
        from gitmem.features.audit.log import log

        return self._run(
            log,
            kind=kind,
            from_session=from_session,
            path=_text(path),
            origin=origin,
            approver=approver,
            since=since,
            until=until,
            limit=limit,
        )

    def show(self, target: Path | None = None, *, at: str | None = None) -> Shown:
        """A change, or a file as it is or was."""
        from gitmem.features.audit.log import show

        return self._run(show, _text(target), at)

    def diff(self, targets: Path | Sequence[Path] = (), *, since: str | None = None) -> Diff:
        """Unrecorded edits; or all since a change or a time; or between two changes."""
        from gitmem.features.audit.log import diff

        return self._run(diff, _list(targets), since)

    def blame(self, path: Path) -> Blame:
        """The change that last touched each line."""
        from gitmem.features.audit.log import blame

        return self._run(blame, os.fspath(path))

    def why(self, target: str) -> Story:
        """The story of `PATH:LINE`, or of the line that holds a text."""
        from gitmem.features.audit.why import why

        return self._run(why, target)

    def search(
        self,
        words: Texts,
        *,
        history: bool = False,
        limit: int = 20,
        said: bool = False,
        or_said: bool = False,
        wait: bool = True,
    ) -> Hits:
        """Lines that hold the words, then related ones. `history` adds removed lines.

        `said` searches conversations in place of notes, and `or_said` when no line is a hit.
        With `wait=False`, a large index is left to another process, and a warning says so.
        """
        from gitmem.features.search.search import search

        text = " ".join(_list(words))
        return self._run(search, text, history, limit, said=said, or_said=or_said, wait=wait)

    def review(
        self,
        path: Path | None = None,
        *,
        by: str | None = None,
        dry_run: bool = False,
        handover: bool = False,
        direct: bool = False,
    ) -> Review:
        """The governance report; or, with a `path`, record that a person has reviewed it."""
        from gitmem.features.inbox.review import review

        return self._run(review, _text(path), by, _delivery(dry_run, handover, direct))

    def report(self, output: Path = "gitmem-report.html") -> Report:
        """Write the history as one HTML file."""
        from gitmem.features.report.report import report

        return self._run(report, os.fspath(output))

    def git(self, arguments: Texts = ()) -> int:
        """Run git on the history, on this process's terminal. Returns git's exit code."""
        from gitmem.features.audit.plain_git import pass_through

        return self._run(pass_through, _list(arguments)).exit_code

    # Undo

    def rollback(
        self,
        changes: Texts = (),
        *,
        entry: str | None = None,
        line: Texts = (),
        from_session: str | None = None,
        since: str | None = None,
        force: bool = False,
        dry_run: bool = False,
        handover: bool = False,
        direct: bool = False,
    ) -> RolledBack:
        """Undo changes line by line, keeping all that came later."""
        from gitmem.features.rollback.rollback import rollback

        return self._run(
            rollback,
            _list(changes),
            entry=entry,
            lines=_list(line),
            from_session=from_session,
            since=since,
            force=force,
            delivery=_delivery(dry_run, handover, direct),
        )

    def forget(
        self,
        *,
        entry: str | None = None,
        from_session: str | None = None,
        path: Path | None = None,
        text: str | None = None,
        secrets: bool = False,
        yes: bool = False,
        dry_run: bool = False,
    ) -> Forgotten:
        """Erase from the files and from all history. This cannot be undone."""
        from gitmem.features.forget.forget import forget

        return self._run(
            forget,
            entry=entry,
            from_session=from_session,
            path=_text(path),
            text=text,
            secrets=secrets,
            yes=yes,
            dry_run=dry_run,
        )

    # Sessions

    def session_new(self, name: str | None = None) -> SessionChanged:
        """Start a session, and make it the default."""
        from gitmem.features.sessions.sessions import new

        return self._run(new, name)

    def session_list(self) -> Sessions:
        """The sessions that have notes."""
        from gitmem.features.sessions.sessions import list_sessions

        return self._run(list_sessions)

    def session_load(self, key: str) -> SessionChanged:
        """Make a session the default on this machine."""
        from gitmem.features.sessions.sessions import load

        return self._run(load, key)

    def session_show(self, key: str | None = None) -> SessionView:
        """A session's goal, plan and entries."""
        from gitmem.features.sessions.sessions import show

        return self._run(show, key)

    def session_set(
        self,
        *,
        goal: str | None = None,
        phase: str | None = None,
        plan: str | None = None,
        question: Texts | None = None,
        topic: Texts | None = None,
        dry_run: bool = False,
    ) -> SessionChanged:
        """Replace the given fields. An empty text clears one."""
        from gitmem.features.sessions.sessions import set_state

        fields = {
            "goal": goal,
            "phase": phase,
            "plan": plan,
            "questions": question,
            "topics": topic,
        }
        given = {name: _list(texts) for name, texts in fields.items() if texts is not None}
        return self._run(set_state, given, dry_run)

    def session_pause(self) -> SessionChanged:
        """Stop taking notes in this session."""
        from gitmem.features.sessions.sessions import set_paused

        return self._run(set_paused, True)

    def session_resume(self) -> SessionChanged:
        """Take notes in this session again."""
        from gitmem.features.sessions.sessions import set_paused

        return self._run(set_paused, False)

    def session_delete(self, key: str | None = None, *, dry_run: bool = False) -> Applied:
        """Remove a session's files. History keeps them until `forget`."""
        from gitmem.features.sessions.sessions import delete

        return self._run(delete, key, dry_run)

    def session_adopt(self, file: Path, key: str, *, dry_run: bool = False) -> Applied:
        """Give a session file without a key line to a session."""
        from gitmem.features.sessions.sessions import adopt

        return self._run(adopt, os.fspath(file), key, dry_run)

    def session_relocate(self, *, dry_run: bool = False) -> Applied:
        """Move the session files out of the memory folder."""
        from gitmem.features.sessions.sessions import relocate

        return self._run(relocate, dry_run)

    # Care

    def maintain(self, *, dry_run: bool = False) -> Maintained:
        """Prune old entries that were ruled on, propose the others, and pack the history."""
        from gitmem.features.turn.upkeep import maintain

        return self._run(maintain, dry_run)

    def check(self, *, repair: bool = False) -> Checked:
        """Examine the history, the files and the settings."""
        from gitmem.features.check.check import check

        try:
            return check(self.root, self._caller, repair)
        except OSError as error:
            raise storage_fault(error) from error

    def sync(self, url: str | None = None, *, yes: bool = False, tags: bool = False) -> Synced:
        """Record outside edits, then fetch, merge and push."""
        from gitmem.features.sync.sync import sync

        return self._run(sync, url, yes, tags)


def _text(path: Path | None) -> str | None:
    return None if path is None else os.fspath(path)


def _list(given: Path | Sequence[Path]) -> list[str]:
    """One text stands for a list of one, and never for a list of letters."""
    return [
        os.fspath(item) for item in ([given] if isinstance(given, str | os.PathLike) else given)
    ]


def _names(items: Items) -> list[str]:
    return [str(item) for item in ([items] if isinstance(items, str | int) else items)]


def _delivery(dry_run: bool, handover: bool, direct: bool) -> Delivery:
    from gitmem.history.delivery import Delivery

    return Delivery(dry_run=dry_run, handover=handover, direct=direct)
