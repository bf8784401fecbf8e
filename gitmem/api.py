"""`Memory`: the library, and all that the commands call.

Each method imports its work when it is called, because a per-message process cannot afford
to load the rest. Results are records whose `as_dict()` is the command's JSON.
"""

from __future__ import annotations

import os

from gitmem.arguments import (
    change_name,
    change_names,
    item_name,
    item_names,
    numbers,
    path_text,
    places_or_changes,
    texts,
    when,
    with_checked_arguments,
)
from gitmem.errors import storage_fault
from gitmem.opening import open_store
from gitmem.store.scope import Caller
from gitmem.store.workspace import find_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Concatenate, ParamSpec, TypeVar

    from gitmem import types
    from gitmem.history.delivery import Delivery
    from gitmem.record import Result
    from gitmem.store.workspace import Mode, Store

    P = ParamSpec("P")
    R = TypeVar("R", bound=Result)


@with_checked_arguments
class Memory:
    """A workspace's memory, as one session sees it. Safe to share between threads.

    The workspace is `directory`, else `$GITMEM_DIR`, else the nearest one above the current
    folder. The session is `session`, else `$GITMEM_SESSION`, else the default session.

    `all_folders` covers every folder on this machine's list, in place of one project.
    `all_sessions` is the owner's view. `person` names who gives the commands, and `via` how
    they reached you; with both, that person approves. `origin` sets the Origin trailer.
    `transcript` names the session's transcript file. `ask` puts a yes-or-no question to the
    person, and `progress` is told of long work: what, how many done, of how many.
    """

    def __init__(
        self,
        directory: types.Path | None = None,
        *,
        session: str | None = None,
        all_sessions: bool = False,
        all_folders: bool = False,
        person: str | None = None,
        via: str | None = None,
        origin: str | None = None,
        transcript: types.Path | None = None,
        ask: types.Ask | None = None,
        progress: types.Progress | None = None,
    ) -> None:
        self._directory = path_text(directory)
        self._caller = Caller(
            session=session,
            all_sessions=all_sessions,
            all_folders=all_folders,
            may_leave_project=True,
            person=person,
            via=via,
            origin=origin,
            transcript=path_text(transcript),
            ask=ask,
            progress=progress,
        )

    @property
    def root(self) -> str:
        """The workspace's folder."""
        try:
            if self._caller.all_folders:
                from gitmem.store.project import any_listed_root

                return any_listed_root(self._caller, self._directory)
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

    def _require_person(self, is_ruling: bool) -> None:
        if is_ruling and self._caller.in_agents_shell:
            from gitmem.history.approval import refuse_agents_shell

            refuse_agents_shell(self._caller)

    def _settle_on(self, directory: types.Path | None) -> str:
        """Take exactly this folder as the workspace, for the calls that make one."""
        named = path_text(directory) or self._directory or os.environ.get("GITMEM_DIR") or "."
        base = self._directory if directory is not None and self._directory else ""
        self._directory = os.path.realpath(os.path.join(base, os.path.expanduser(named)))
        return self._directory

    # Start

    def init(
        self, directory: types.Path | None = None, *, import_history: bool = False
    ) -> types.Initialized:
        """Start keeping history. Changes no note, and may be called again."""
        from gitmem.features.setup.init import finish_init
        from gitmem.store.create import create, workspace_for

        try:
            self._directory = workspace_for(self._settle_on(directory))
            create(self._directory)
        except OSError as error:
            raise storage_fault(error) from error
        return self._run(finish_init, import_history)

    def clone(
        self, url: types.Path, directory: types.Path | None = None, *, folder: str | None = None
    ) -> types.Cloned:
        """Make a workspace from a remote that `sync` has pushed to."""
        from gitmem.features.sync.clone import clone

        try:
            return clone(os.fspath(url), self._settle_on(directory), self._caller, folder)
        except OSError as error:
            raise storage_fault(error) from error

    def import_notes(self, path: types.Path, *, dry_run: bool = False) -> types.Imported:
        """Take over a `session-checkpoint.md` or an `.arrowcode-sessions/` folder."""
        from gitmem.features.setup.importing import import_notes

        return self._run(import_notes, os.fspath(path), dry_run)

    # Every turn

    def startup(self, *, max_chars: int | None = None, no_shared: bool = False) -> types.Startup:
        """One block of context for the agent."""
        from gitmem.features.turn.startup import startup

        return self._in_store(lambda store: startup(store, max_chars, not no_shared), "reading")

    def wal(
        self,
        text: str,
        *,
        type: types.EntryType = "decision",
        reason: str | None = None,
        channel: str | None = None,
        topic: str | None = None,
        contact: str | None = None,
        private: bool = False,
        idempotency_key: str | None = None,
    ) -> types.Logged:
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

    def tick(self) -> types.Checkpointed:
        """Count a message, and make a sparse checkpoint if one is due."""
        from gitmem.features.sessions.tick import tick

        return self._run(tick)

    def heartbeat(self) -> types.Heartbeat:
        """Verify, snapshot, checkpoint, and propose new decisions for the knowledge graph."""
        from gitmem.features.turn.upkeep import heartbeat

        return self._run(heartbeat)

    # The inbox

    def inbox(self, *, since: types.When | None = None, limit: int = 10) -> types.Inbox:
        """What waits for a ruling, urgent first. A `limit` of 0 gives all.

        `since` adds what was ruled on. The numbers hold until this person's next list.
        """
        from gitmem.features.inbox.listing import inbox

        return self._run(inbox, when(since), limit)

    def inbox_show(self, item: types.ItemName) -> types.ShownItem:
        """One item whole, with the message that led to it."""
        from gitmem.features.inbox.listing import show

        return self._run(show, item_name(item))

    def inbox_keep(
        self,
        items: types.Items,
        *,
        always: bool = False,
        by: str | None = None,
        dry_run: bool = False,
        handover: bool = False,
        direct: bool = False,
    ) -> types.Ruled:
        """Accept items, on a person's word. Each is an ID, a number or `all`.

        With `always`, later rewrites of their files are listed, and are not urgent.
        """
        from gitmem.features.inbox.ruling import keep

        return self._run(keep, item_names(items), by, _delivery(dry_run, handover, direct), always)

    def inbox_undo(
        self,
        items: types.Items,
        *,
        by: str | None = None,
        dry_run: bool = False,
        handover: bool = False,
        direct: bool = False,
    ) -> types.Ruled:
        """Take added lines out, put removed and changed ones back, decline proposals."""
        from gitmem.features.inbox.ruling import undo

        return self._run(undo, item_names(items), by, _delivery(dry_run, handover, direct))

    # Checkpoints

    def checkpoint(
        self,
        *,
        task: str | None = None,
        summary: str | None = None,
        todo: types.Texts = (),
        done: types.Texts = (),
        decision: types.Texts = (),
        note: types.Texts = (),
        sparse: bool = False,
        trigger: types.Trigger | None = None,
        reset_breaker: bool = False,
        dry_run: bool = False,
    ) -> types.Checkpointed:
        """Save where the session stands. Only `task` or `summary` moves the transcript cursor."""
        from gitmem.features.sessions.checkpoint import Additions, checkpoint

        additions = Additions(
            task=task,
            summary=summary,
            todos=texts(todo),
            done=texts(done),
            decisions=texts(decision),
            notes=texts(note),
        )
        return self._run(checkpoint, additions, sparse, trigger, reset_breaker, dry_run)

    def recover(
        self,
        *,
        save: bool = False,
        no_limit: bool = False,
        max_bytes: int = 2048,
        max_messages: int | None = None,
        role: types.Role | None = None,
        since: types.When | None = None,
        across_resets: bool = False,
        transcript: types.Path | None = None,
        dry_run: bool = False,
    ) -> types.Recovered:
        """The messages that neither the checkpoint nor the WAL holds."""
        from gitmem.features.recover.recovery import Request, recover

        request = Request(
            no_limit=no_limit,
            max_bytes=max_bytes,
            max_messages=max_messages,
            role=role,
            since=when(since),
            across_resets=across_resets,
            transcript=path_text(transcript),
        )
        return self._run(recover, request, save, dry_run)

    def transcripts(self) -> types.Conversations:
        """The host's conversations, each with its count of unsaved messages."""
        from gitmem.features.recover.recovery import list_transcripts

        return self._run(list_transcripts)

    # Shared memory

    def distill_propose(
        self, entries: types.Changes = (), *, to: types.Path | None = None
    ) -> types.Proposed:
        """Propose entries for shared memory; by default, all that nobody has ruled on."""
        from gitmem.features.sharing.distill import propose

        return self._run(propose, change_names(entries), path_text(to))

    def distill_list(self) -> types.Pending:
        """The proposals that wait for a ruling."""
        from gitmem.features.sharing.distill import pending

        return self._run(pending)

    def distill_approve(
        self,
        proposal: types.Change,
        *,
        only: types.Numbers | None = None,
        by: str | None = None,
        dry_run: bool = False,
        handover: bool = False,
        direct: bool = False,
    ) -> types.Approved:
        """Write the proposed lines to shared memory, on a person's word."""
        from gitmem.features.sharing.distill import approve

        return self._run(
            approve, change_name(proposal), numbers(only), by, _delivery(dry_run, handover, direct)
        )

    def distill_decline(
        self, proposal: types.Change, *, only: types.Numbers | None = None
    ) -> types.Declined:
        """Refuse proposed entries. They are not proposed again."""
        from gitmem.features.sharing.distill import decline

        return self._run(decline, change_name(proposal), numbers(only))

    def correct(
        self,
        words: str,
        *,
        to: str | None = None,
        only: types.Numbers | None = None,
        by: str | None = None,
        dry_run: bool = False,
        handover: bool = False,
        direct: bool = False,
    ) -> types.Corrected:
        """Propose to change wrong words wherever they stand, or without `to`, to remove the lines.

        With `by`, that person approves it at once.
        """
        from gitmem.features.correct.correct import correct

        return self._run(
            correct, words, to, numbers(only), by, _delivery(dry_run, handover, direct)
        )

    def knowledge_status(self) -> types.KnowledgeState:
        """How the checkpoint's Key Decisions and the knowledge graph differ."""
        from gitmem.features.sharing.knowledge import state

        return self._run(state)

    def knowledge_push(
        self, *, approved_by: str | None = None, dry_run: bool = False
    ) -> types.Pushed:
        """Propose the new Key Decisions for the graph; write them only with an approval."""
        from gitmem.features.sharing.knowledge import push

        return self._run(push, approved_by, dry_run)

    def knowledge_pull(self, *, dry_run: bool = False) -> types.Pulled:
        """Copy the graph's pending updates into the checkpoint."""
        from gitmem.features.sharing.knowledge import pull

        return self._run(pull, dry_run)

    # Watchdog

    def snapshot(self, label: str | None = None, *, accept: bool = False) -> types.Snapshot:
        """Record every outside edit. `accept` ends the standing alarms."""
        from gitmem.features.turn.project_watch import snapshot

        self._require_person(accept)
        return self._run(snapshot, label, accept)

    def verify(self, *, strict: bool = False) -> types.Verification:
        """Compare the files with the last snapshot."""
        from gitmem.features.turn.project_watch import verify

        return self._run(verify, strict)

    def restore(
        self,
        paths: types.Paths = (),
        *,
        at: types.When | None = None,
        from_transcript: bool = False,
        from_folder: types.Path | None = None,
        dry_run: bool = False,
        handover: bool = False,
        direct: bool = False,
    ) -> types.Restored:
        """Put lost lines back, or with `at`, return whole files to an earlier state."""
        from gitmem.features.machine.returning import find_histories
        from gitmem.features.turn.project_watch import restore

        delivery = _delivery(dry_run, handover, direct)
        old = path_text(from_folder)
        try:
            said = find_histories(self._directory, old, self._caller, dry_run)
        except OSError as error:
            raise storage_fault(error) from error
        result = self._run(restore, texts(paths), when(at), from_transcript, delivery, old)
        return result.replace(warnings=[*said, *result.warnings])

    def status(self) -> types.Status:
        """Alarms, unrecorded edits, proposals and all else that wants attention."""
        from gitmem.features.inbox.status import status

        return self._run(status)

    def folders(self, *, drop: types.Path | None = None, yes: bool = False) -> types.Folders:
        """Every folder that gitmem guards on this machine, also those that are gone."""
        from gitmem.features.inbox.folders import folders

        self._require_person(drop is not None)
        caller = self._caller.replace(all_folders=False)
        try:
            return folders(caller, path_text(drop), yes)
        except OSError as error:
            raise storage_fault(error) from error

    # Audit

    def log(
        self,
        *,
        kind: types.Kind | None = None,
        from_session: str | None = None,
        path: types.Path | None = None,
        origin: types.Origin | None = None,
        approver: str | None = None,
        since: types.When | None = None,
        until: types.When | None = None,
        limit: int = 20,
    ) -> types.Log:
        """Changes, newest first. A `limit` of 0 gives all."""
        from gitmem.features.audit.log import log

        return self._run(
            log,
            kind=kind,
            from_session=from_session,
            path=path_text(path),
            origin=origin,
            approver=approver,
            since=when(since),
            until=when(until),
            limit=limit,
        )

    def show(
        self, target: types.Path | None = None, *, at: types.When | None = None
    ) -> types.Shown:
        """A change, or a file as it is or was."""
        from gitmem.features.audit.log import show

        return self._run(show, path_text(target), when(at))

    def diff(
        self, targets: types.Paths | types.Changes = (), *, since: types.When | None = None
    ) -> types.Diff:
        """Unrecorded edits; or all since a change or a time; or between two changes."""
        from gitmem.features.audit.log import diff

        return self._run(diff, places_or_changes(targets), when(since))

    def blame(self, path: types.Path) -> types.Blame:
        """The change that last touched each line."""
        from gitmem.features.audit.log import blame

        return self._run(blame, os.fspath(path))

    def why(self, target: types.Path) -> types.Story:
        """The story of `PATH:LINE`, or of the line that holds a text."""
        from gitmem.features.audit.why import why

        return self._run(why, os.fspath(target))

    def search(
        self,
        words: types.Texts,
        *,
        history: bool = False,
        limit: int = 20,
        said: bool = False,
        or_said: bool = False,
        wait: bool = True,
    ) -> types.Hits:
        """Lines that hold the words, then related ones. `history` adds removed lines.

        `said` searches conversations in place of notes, and `or_said` when no line is a hit.
        With `wait=False`, a large index is left to another process, and a warning says so.
        """
        from gitmem.features.search.search import search
        from gitmem.features.turn.labelled_search import labelled

        text = " ".join(texts(words))
        return self._in_store(
            lambda store: labelled(
                store, search(store, text, history, limit, said=said, or_said=or_said, wait=wait)
            )
        )

    def review(
        self,
        path: types.Path | None = None,
        *,
        fix: types.Items | None = None,
        dismiss: types.Items | None = None,
        all: bool = False,
        for_agent: bool = False,
        by: str | None = None,
        dry_run: bool = False,
        handover: bool = False,
        direct: bool = False,
    ) -> types.Review:
        """What is wrong with memory as it stands. `fix` and `dismiss` take findings' IDs.

        With a `path`, record that a person has reviewed it. `for_agent` gives `pairs`, and
        leaves out what only a person can do.
        """
        from gitmem.features.review.review import review

        fixed, dismissed = (None if ids is None else item_names(ids) for ids in (fix, dismiss))
        given = path_text(path), fixed, dismissed, by, _delivery(dry_run, handover, direct)
        return self._run(review, *given, lists_all=all, for_agent=for_agent)

    def report(self, output: types.Path | None = None) -> types.Report:
        """Write the history as one HTML file: by default here, but out of your git's sight."""
        from gitmem.features.report.report import report

        return self._run(report, path_text(output))

    def git(self, arguments: types.Paths = ()) -> int:
        """Run git on the history, on this process's terminal. Returns git's exit code."""
        from gitmem.features.audit.plain_git import pass_through

        return self._run(pass_through, texts(arguments)).exit_code

    # Undo

    def rollback(
        self,
        changes: types.Changes = (),
        *,
        entry: str | None = None,
        line: types.Texts = (),
        from_session: str | None = None,
        since: types.When | None = None,
        force: bool = False,
        dry_run: bool = False,
        handover: bool = False,
        direct: bool = False,
    ) -> types.RolledBack:
        """Undo changes line by line, keeping all that came later."""
        from gitmem.features.rollback.rollback import rollback

        return self._run(
            rollback,
            change_names(changes),
            entry=entry,
            lines=texts(line),
            from_session=from_session,
            since=when(since),
            force=force,
            delivery=_delivery(dry_run, handover, direct),
        )

    def forget(
        self,
        *,
        entry: str | None = None,
        from_session: str | None = None,
        path: types.Path | None = None,
        text: str | None = None,
        secrets: bool = False,
        yes: bool = False,
        dry_run: bool = False,
    ) -> types.Forgotten:
        """Erase from the files and from all history. This cannot be undone."""
        from gitmem.features.forget.forget import forget

        self._require_person(not dry_run)
        return self._run(
            forget,
            entry=entry,
            from_session=from_session,
            path=path_text(path),
            text=text,
            secrets=bool(secrets),
            yes=yes,
            dry_run=dry_run,
        )

    # Sessions

    def session_new(self, name: str | None = None) -> types.SessionChanged:
        """Start a session, and make it the default."""
        from gitmem.features.sessions.sessions import new

        return self._run(new, name)

    def session_list(self) -> types.Sessions:
        """The sessions that have notes."""
        from gitmem.features.sessions.sessions import list_sessions

        return self._run(list_sessions)

    def session_load(self, key: str) -> types.SessionChanged:
        """Make a session the default on this machine."""
        from gitmem.features.sessions.sessions import load

        return self._run(load, key)

    def session_show(self, key: str | None = None) -> types.SessionView:
        """A session's goal, plan and entries."""
        from gitmem.features.sessions.sessions import show

        return self._run(show, key)

    def session_set(
        self,
        *,
        goal: str | None = None,
        phase: str | None = None,
        plan: str | None = None,
        question: types.Texts | None = None,
        topic: types.Texts | None = None,
        dry_run: bool = False,
    ) -> types.SessionChanged:
        """Replace the given fields. An empty text clears one."""
        from gitmem.features.sessions.sessions import set_state

        fields = {
            "goal": goal,
            "phase": phase,
            "plan": plan,
            "questions": question,
            "topics": topic,
        }
        given = {name: texts(value) for name, value in fields.items() if value is not None}
        return self._run(set_state, given, dry_run)

    def session_pause(self) -> types.SessionChanged:
        """Stop taking notes in this session."""
        from gitmem.features.sessions.sessions import set_paused

        return self._run(set_paused, True)

    def session_resume(self) -> types.SessionChanged:
        """Take notes in this session again."""
        from gitmem.features.sessions.sessions import set_paused

        return self._run(set_paused, False)

    def session_delete(self, key: str | None = None, *, dry_run: bool = False) -> types.Applied:
        """Remove a session's files. History keeps them until `forget`."""
        from gitmem.features.sessions.sessions import delete

        return self._run(delete, key, dry_run)

    def session_adopt(self, file: types.Path, key: str, *, dry_run: bool = False) -> types.Applied:
        """Give a session file without a key line to a session."""
        from gitmem.features.sessions.sessions import adopt

        return self._run(adopt, os.fspath(file), key, dry_run)

    def session_relocate(self, *, dry_run: bool = False) -> types.Applied:
        """Move the session files out of the memory folder."""
        from gitmem.features.sessions.sessions import relocate

        return self._run(relocate, dry_run)

    # Care

    def maintain(self, *, dry_run: bool = False) -> types.Maintained:
        """Prune old entries that were ruled on, propose the others, and pack the history."""
        from gitmem.features.turn.upkeep import maintain

        return self._run(maintain, dry_run)

    def check(self, *, repair: bool = False) -> types.Checked:
        """Examine the history, the files and the settings."""
        from gitmem.features.check.check import check

        try:
            return check(self.root, self._caller, repair)
        except OSError as error:
            raise storage_fault(error) from error

    def sync(
        self,
        url: types.Path | None = None,
        *,
        yes: bool = False,
        tags: bool = False,
        manual: bool = False,
        automatic: bool = False,
    ) -> types.Synced:
        """Record outside edits, then fetch, merge and push, in each of the project's folders."""
        from gitmem.features.machine.arriving import arrive
        from gitmem.features.sync.folders import mode_of, sync

        self._require_person(url is not None or automatic)
        mode = mode_of(manual, automatic)
        if url and (arrived := arrive(os.fspath(url), self._directory, self._caller, yes, mode)):
            return arrived
        return self._run(sync, path_text(url), yes, tags, mode)


def memory_for(directory: types.Path | None, caller: Caller) -> Memory:
    """Internal: for gitmem's own hooks, which know more of a chat than `Memory` can be told."""
    memory = Memory(directory)
    memory._caller = caller
    return memory


def _delivery(dry_run: bool, handover: bool, direct: bool) -> Delivery:
    from gitmem.history.delivery import Delivery

    return Delivery(dry_run=dry_run, handover=handover, direct=direct)
