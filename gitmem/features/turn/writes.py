"""Recording what the agent wrote, in the name of the turn that wrote it.

A write by no file tool is put down to the turns that have begun and not ended. If the guard would
have held it, it is taken back at once.
"""

from __future__ import annotations

from gitmem.features.turn.open_turns import OpenTurns, Turn, as_it_stands, least_trusted
from gitmem.history.authors import FLUSH, GUEST, GUEST_OVERLAP, NO_TOOL, OVERLAP, SHELL, TIMING
from gitmem.store.scan import edited_paths, scan
from gitmem.store.settings import CONFIG_PATH
from gitmem.store.sight import is_loaded
from gitmem.store.worktree import Untracked
from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.git.commits import Draft
    from gitmem.history.authors import Chat
    from gitmem.store.workspace import Store, Transaction


def callers_turn(store: Store, chat: Chat) -> Turn:
    caller, chat = store.caller, as_it_stands(chat)
    return Turn(
        session=store.scope.session, transcript=caller.transcript, origin=caller.origin, chat=chat
    )


def with_transcript_read(store: Store, turn: Turn) -> Turn:
    """A host does not report every tool to its hooks, but its transcript may show the call."""
    from gitmem.errors import GitmemError
    from gitmem.history.conversations import transcript_if_any

    begun = turn if turn.id else OpenTurns(store.root).named(turn.name)
    if turn.chat.is_foreign or not (begun and turn.session):
        return turn
    theirs = store.acting_as(session=turn.session, transcript=turn.transcript)
    try:
        transcript = transcript_if_any(theirs, turn.session)
        read = transcript and transcript.outside_text_since(begun.began)
    except (GitmemError, OSError):
        return turn
    return turn.replace(chat=turn.chat.replace(read=read)) if read else turn


def is_held(store: Store, chat: Chat, path: str) -> bool:
    """Whether this turn's write to that file has to wait for the owner."""
    guard = store.settings.guard
    if path == CONFIG_PATH:
        return True
    if guard == "off" or not is_loaded(store, path):
        return False
    return {"guests": not chat.is_owners, "outside": chat.is_foreign, "all": True}[guard]


def record_tool_write(store: Store, turn: Turn, paths: list[str]) -> str | None:
    """The host's file tool has just written these. Returns the commit, if one was made."""
    turn = with_transcript_read(store, turn)
    with store.transaction() as change:
        means = ("Written-By", FLUSH if turn.chat.is_flush else None)
        doubt = ("Inferred", TIMING if turn.chat.is_guessed else None)
        draft = draft_for(store, turn, ("Host", turn.chat.host), means, doubt)
        return change.record_edits(_recordable(change, paths), draft).commit


def record_other_writes(
    store: Store, own: Turn | None = None, paths: list[str] | None = None
) -> None:
    """Record what no file tool reported: in these files, or else in all.

    Every turn's start and end comes here, so what is unrecorded was written while the turns
    ran that are open now. With none open it is nobody's. `own` is the caller's running turn.
    """
    if own and own.chat.is_foreign and own.chat.has_run_shell and not paths:
        scan(store, is_thorough=True)  # its shell may have put orders where there were none
    if paths := paths or edited_paths(store):
        _record(store, own, paths, includes_nobodys=True)


def record_known_writes(store: Store) -> None:
    """Before a snapshot, which names no author: record what a turn or the host's dreaming wrote."""
    if paths := edited_paths(store):
        _record(store, None, paths, includes_nobodys=False)


def _record(store: Store, own: Turn | None, paths: list[str], *, includes_nobodys: bool) -> None:
    from gitmem.git.commits import Draft

    with store.transaction() as change:
        edited = [path for path in _recordable(change, paths) if _differs(change, path)]
        if not edited:
            return
        # What a guest's shell wrote is the guest's, however long ago the host was killed.
        written_at = min(
            filter(None, (disk.changed_at(f"{store.root}/{p}") for p in edited)), default=None
        )
        # The turn that reports knows best who speaks in it by now.
        turns = [
            with_transcript_read(store, own if own and own.name == turn.name else turn)
            for turn in OpenTurns(store.root).all(own, written_at)
        ]
        # Somebody else's shell could write what dreaming writes, and would then go unreported.
        if not least_trusted(turns):
            dreamt = [path for path in edited if _is_dreamt(change, path)]
            change.record_edits(dreamt, Draft(kind="edit", gist="", origin="dreaming"))
            edited = [path for path in edited if path not in dreamt]
        if not turns:
            if includes_nobodys:
                change.record_edits(edited)
            return
        draft, writer = _presumed(store, own, turns)
        held = [p for p in edited if writer and p != CONFIG_PATH and is_held(store, writer, p)]
        change.record_edits([path for path in edited if path not in held], draft)
        for path in held:
            record_and_take_back(change, path, draft)


def record_and_take_back(change: Transaction, path: str, draft: Draft) -> None:
    """What the project's git wrote before or after the shell did stays."""
    from gitmem.features.inbox.planted import take_back, take_out
    from gitmem.git import trees
    from gitmem.history.git_trailers import GIT

    repo = change.store.repo
    start = repo.head()
    if not (made := change.record_edits([path], draft).commit):
        return
    before = repo.commit(repo.commit(made).parents[0])
    if repo.commit(made).trailer("Written-By") != GIT:
        take_back(change, path, trees.lookup(repo.objects, before.tree, path), draft)
    if start and before.oid != start.oid:
        take_out(change.store, path)


def _differs(change: Transaction, path: str) -> bool:
    from gitmem.git.objects import blob_id

    recorded = change.store.repo.recorded(path)
    return blob_id(change.read(path).masked) != (recorded and recorded[1])


def _is_dreamt(change: Transaction, path: str) -> bool:
    from gitmem.store.host import all_hosts

    recorded = change.store.repo.recorded(path)
    old = change.store.repo.objects.read(recorded[1]) if recorded else b""
    return any(host.is_dreamt(path, old, change.read(path).masked or b"") for host in all_hosts())


def _recordable(change: Transaction, paths: Iterable[str]) -> list[str]:
    from gitmem.store import handover

    waiting = handover.waiting_for(change.store)  # part of a change that has yet to arrive whole
    readable = []
    for path in dict.fromkeys(paths):
        try:
            change.read(path)
        except Untracked:
            continue  # `status` lists it as skipped
        if path not in waiting:
            readable.append(path)
    return readable


def _presumed(store: Store, own: Turn | None, turns: list[Turn]) -> tuple[Draft, Chat | None]:
    """Also the least trusted chat that may have written, unless it was most likely a person."""
    from gitmem.git.commits import NOBODY

    is_reported = own is not None and any(own.name == turn.name for turn in turns)
    turn = next(t for t in turns if own and t.name == own.name) if is_reported else turns[-1]
    suspect = least_trusted([turn, *turns]) or turn
    # A turn that was interrupted stays open, while its owner may well go on in an editor.
    is_idle = not any(each.chat.has_run_shell for each in turns)
    if is_idle and not (suspect.chat.whose == GUEST or (suspect.chat.is_foreign and is_reported)):
        by_hand = turn.replace(chat=turn.chat.replace(read=None, read_earlier=None))
        draft = draft_for(store, by_hand, ("Written-By", SHELL), ("Inferred", NO_TOOL))
        return draft.replace(author=NOBODY, origin="unknown"), None
    if any(other.chat.whose == GUEST for other in turns if other is not turn):
        doubt = GUEST_OVERLAP
    elif turns[1:]:
        doubt = OVERLAP
    elif not is_reported or turn.chat.is_guessed:
        doubt = TIMING  # it may have been interrupted, and then the edit is somebody else's
    else:
        doubt = None
    # No `Host`: that trailer says that the host's own tool wrote the file.
    draft = draft_for(store, turn, ("Written-By", SHELL), ("Inferred", doubt))
    draft.trailers = list((dict(draft.trailers) | dict(suspect.chat.source_trailers())).items())
    shared = next((each for each in turns if not each.chat.is_owners), suspect)
    return draft, suspect.chat if suspect.chat.is_foreign else shared.chat


def draft_for(store: Store, turn: Turn, *trailers: tuple[str, str | None]) -> Draft:
    from gitmem.history import conversations, project_conversations

    theirs = store.acting_as(
        session=turn.session,
        transcript=turn.transcript,
        origin=turn.origin,
        person=None,
        source_trailers=[],
    )
    transcript = conversations.transcript_if_any(theirs, turn.session) if turn.session else None
    place = conversations.trailer_for(conversations.tip_of(transcript))
    number = turn.id or (OpenTurns(store.root).named(turn.name) or turn).id or 0
    which = ("Turn", f"{project_conversations.id_of(turn.transcript)} {number}")
    return theirs.draft("edit", "", *trailers, *turn.chat.trailers(), which, place)
