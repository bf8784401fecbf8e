"""A project as one session that runs on through many conversations, as in Claude Code.

Each step of `lifecycle.py` is taken in all of the project's folders.
"""

from __future__ import annotations

import os

from gitmem.errors import BadInput, unless_indexing
from gitmem.features.review import unwritten
from gitmem.features.turn import dropped_lines, lifecycle, project_watch
from gitmem.features.turn.lifecycle import Outcome
from gitmem.features.turn.open_turns import OpenTurns, ToolLog
from gitmem.git.checkouts import checkout_of
from gitmem.history import conversations, project_conversations
from gitmem.store.workspace import find_root
from gitmem.text.plain import count, shorten, visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.features.turn.dropped_lines import Dropped
    from gitmem.history.authors import Chat
    from gitmem.store.project import Project
    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import FileChange, Transcript

_BLOCK_CHARS = 8000  # Claude Code puts a context of over 10,000 in a file, in place of the prompt
_EVENTS_READ = 400
_LINES_TOLD = 5
_OWED = "openings-owed"


def entered(store: Store, chat: Chat) -> Store:
    """The project's session is the default one, so that a terminal sees the same notes."""
    return store if store.scope.session else store.acting_as(session=f"{chat.host}:project")


def workspace_at(folder: str | None) -> str | None:
    while folder and os.path.isabs(folder):
        try:
            return find_root(folder)
        except BadInput:
            if os.path.isdir(folder):
                break
        folder = os.path.dirname(folder)  # a tool may be about to make it
    return None


def project_at(folder: str | None) -> str | None:
    """A worktree belongs to the project in the main checkout, unless it is one of its own."""
    root = workspace_at(folder)
    checkout = checkout_of(os.path.realpath(folder)) if folder else None
    if not (folder and checkout) or checkout.main == checkout.top:
        return root
    if root and f"{root}/".startswith(f"{checkout.top}/") and os.path.isdir(f"{root}/.gitmem"):
        return root
    return workspace_at(checkout.in_main(os.path.realpath(folder))) or root


def stores_in_use(project: Project) -> Iterator[Store]:
    seen = project_conversations.known(project.own, project.own.caller.transcript)
    cwd = seen.cwd if seen else None
    others = [folder.root for folder in project.other_folders() if folder.is_in_use(cwd)]
    return project.stores_at([project.root, *others])


def _shown(project: Project, store: Store, lines: list[str]) -> list[str]:
    """Lines that start with a path in `store`, as they read in the project."""
    return [project.shown(store.root, line) for line in lines]


# A conversation's start and end


def opening_context(project: Project, chat: Chat, goes_on: bool, tells: bool = True) -> Outcome:
    """A new conversation gets what the earlier ones left unsaved, even if they were killed."""
    from gitmem.features.check import caps
    from gitmem.features.turn.block_layers import NOT_YET
    from gitmem.features.turn.guard import take_out_planted
    from gitmem.features.turn.startup import startup

    budget = min(_BLOCK_CHARS, project.own.settings.startup_chars)
    unsaved = unless_indexing(lambda: _unsaved_lines(project.own, chat, goes_on), [NOT_YET])
    block = startup(project.own, budget, chat.is_owners, unsaved)
    told, news = [], []
    if chat.is_owners:
        for store in stores_in_use(project):
            lifecycle.record_turn(store, chat)  # the news goes by what is recorded
            take_out_planted(store, project)
            news += lifecycle.news_for_owner(store, chat, project) if tells else []
            losses = [] if store is project.own else lifecycle.loss_alerts(store)
            told += _shown(project, store, [*losses, *(n.message for n in caps.notices(store))])
    more = ["", "## Tell the user", *(f"- {visible(line)}" for line in told[:_LINES_TOLD]), ""]
    context = block.text + ("\n".join(more) if told else "")
    return Outcome(context=context, alerts=news)


def owe_opening(store: Store, is_owed: bool) -> None:
    """A block that was given while history was being indexed is given again, whole."""
    own, owed = store.caller.transcript, store.cache.load(_OWED, None) or []
    if is_owed != (own in owed):
        store.cache.save(_OWED, None, [*owed, own] if is_owed else [x for x in owed if x != own])


def owes_opening(store: Store) -> bool:
    return store.caller.transcript in (store.cache.load(_OWED, None) or ())


def _unsaved_lines(store: Store, chat: Chat, goes_on: bool) -> list[str]:
    from gitmem.features.recover import recovery
    from gitmem.features.sessions.notebook import Notebook

    notebook = Notebook(store, store.scope.require_session())
    if conversations.tip_of(_transcript(store)) is None:
        store = store.acting_as(transcript=None)
        # Elsewhere, the same key may lead to a chat of another host's.
        is_ours = chat.host in store.profiles or project_conversations.files_by_key(
            store, chat.host
        )
        if goes_on or not is_ours or conversations.tip_of(_transcript(store)) is None:
            return lifecycle.saved_delta(notebook)
    # What is said during a pause is not carried into another conversation.
    if notebook.is_paused and not goes_on:
        return lifecycle.saved_delta(notebook)
    since = lifecycle.notes_wanted_since(store, notebook.key)
    request = recovery.Request(since=since, skip_erased=True, max_events=_EVENTS_READ)
    found = recovery.read_delta(store, notebook.key, request)
    lines = recovery.quoted_lines(found.messages)
    if found.omitted:
        lines.insert(0, f"({count(found.omitted, 'more message')}: gitmem search --said WORDS)")
    return lines


def _transcript(store: Store) -> Transcript | None:
    return conversations.transcript_if_any(store, store.scope.require_session())


def close(project: Project, chat: Chat) -> Outcome:
    """A conversation ends. Nothing here has a heartbeat, so this does a heartbeat's saving."""
    from gitmem.features.review.looking import look_weekly
    from gitmem.features.sessions.checkpoint import Additions, write_checkpoint
    from gitmem.features.sessions.gates import open_breaker
    from gitmem.features.sessions.notebook import Notebook
    from gitmem.features.watchdog.verify import snapshot

    for store in stores_in_use(project):
        lifecycle.close_turn(store, chat)  # one that the user interrupted is still open
        for turn in OpenTurns(store.root).in_conversation_of(chat):
            if turn.chat.sub_agent:
                OpenTurns(store.root).end(turn)
        snapshot(store.acting_as(origin="automation"))
    store = project.own.acting_as(origin="automation")
    if not (open_breaker(store) or Notebook(store, store.scope.require_session()).is_paused):
        write_checkpoint(store, Additions(), "toolchain-end")
    look_weekly(store)
    return Outcome()


# A turn


def begin_turn(
    project: Project, chat: Chat, inherited: str | None = None, *, goes_on: bool = False
) -> None:
    """`inherited` is the outside text that this turn starts with, as a sub-agent's may."""
    try:
        for store in stores_in_use(project):
            lifecycle.start_turn(store, chat, project)
    finally:
        if chat.tool_log and not goes_on:
            (log := ToolLog(chat.tool_log)).begin_turn()
            if inherited:
                log.note_read(inherited)


def share_outside_text(store: Store, chat: Chat) -> None:
    """Between a sub-agent and its conversation, also what only a transcript shows."""
    from gitmem.features.turn.writes import with_transcript_read

    log = ToolLog(chat.tool_log or os.devnull)
    turns = OpenTurns(store.root).in_conversation_of(chat)
    ours = (turn for turn in turns if turn.chat.sub_agent in (None, chat.sub_agent))
    reads = (with_transcript_read(store, turn).chat.read for turn in ours)
    if read := log.read(chat.sub_agent) or next(filter(None, reads), None):
        log.note_read(read, chat.sub_agent)


def record_turn(project: Project, chat: Chat) -> None:
    for store in stores_in_use(project):
        lifecycle.record_turn(store, chat)


def close_turn(project: Project, chat: Chat) -> None:
    for store in stores_in_use(project):
        lifecycle.close_turn(store, chat)


def start_turn(project: Project, chat: Chat, prompt: str, inherited: str | None = None) -> Outcome:
    from gitmem.features.turn import block

    dropped, news = [], []
    begin_turn(project, chat, inherited)
    for store in stores_in_use(project):
        news += lifecycle.news_for_owner(store, chat, project)
        dropped += dropped_lines.dropped_by_others(store)
    unwritten.note_request(project, prompt if chat.is_owners else "")
    told = _told(project, "Another conversation dropped what this one added to", dropped)
    return Outcome(
        context="\n".join(filter(None, [*told, block.lines_for(project.own, prompt)])),
        alerts=[*told, *news],
    )


def end_turn(project: Project, chat: Chat) -> Outcome:
    dropped, news = [], []
    for store in stores_in_use(project):
        before = _head(store)
        lifecycle.close_turn(store, chat)
        dropped += dropped_lines.examine(project.own, store, before)
        news += lifecycle.news_for_owner(store, chat, project)
    news += unwritten.notice(project)
    lifecycle.end_turn(project.own)
    return Outcome(alerts=[*_told_of_own(project, dropped), *news])


def _head(store: Store) -> str | None:
    from gitmem.git.refs import MAIN

    return store.repo.refs.read(MAIN)


def _told_of_own(project: Project, dropped: list[Dropped]) -> list[str]:
    return _told(project, "This conversation dropped what another one added to", dropped)


def _told(project: Project, opening: str, dropped: list[Dropped]) -> list[str]:
    lines = [
        f'{opening} {project.shown(each.root, each.path)}: "{shorten(each.line.strip(), 300)}"'
        for each in dropped[:_LINES_TOLD]
    ]
    if len(dropped) > _LINES_TOLD:
        lines.append(f"And {count(len(dropped) - _LINES_TOLD, 'more line')}; see: gitmem log")
    return [*map(visible, lines), "Unless that was meant, add it again."] if lines else []


# A file tool's write. Its paths are absolute.


def before_write(project: Project, chat: Chat, intended: list[FileChange]) -> Outcome:
    refusals = [
        lifecycle.before_write(store, chat, writes).refusal
        for store, writes in _by_folder(project, chat, intended)
    ]
    return Outcome(refusal="\n".join(filter(None, refusals)) or None)


def news_for_owner(project: Project, chat: Chat) -> list[str]:
    stores = stores_in_use(project)
    return [line for store in stores for line in lifecycle.news_for_owner(store, chat, project)]


def after_write(project: Project, chat: Chat, made: list[FileChange]) -> Outcome:
    told = []
    for store, writes in _by_folder(project, chat, made):
        before = _head(store)
        losses = lifecycle.after_write(store, chat, [write.path for write in writes]).alerts
        if losses:
            told += ["Notes were lost.", *_shown(project, store, losses)]
            told.append(
                f"The user can bring them back with: gitmem {_reach(project, store)}restore"
            )
        told += _told_of_own(project, dropped_lines.examine(project.own, store, before))
    return Outcome(context="\n".join(told), alerts=told)


def _reach(project: Project, store: Store) -> str:
    from gitmem.text.plain import shell_word

    return "" if project.includes(store.root) else f"-C {shell_word(store.root)} "


def _by_folder(
    project: Project, chat: Chat, writes: list[FileChange]
) -> Iterator[tuple[Store, list[FileChange]]]:
    """A file may lie in any workspace, also in one that has nothing to do with the project."""
    by_root: dict[str, list[FileChange]] = {}
    for write in writes:
        path = project_watch.through_link(project, write.path)  # CLAUDE.md is often a link
        if root := project_watch.holder_of(project, path) or workspace_at(os.path.dirname(path)):
            by_root.setdefault(root, []).append(write.replace(path=path))
    for store in project.stores_at(by_root):
        is_ours = store is project.own or project.includes(store.root)
        its_store = store if is_ours else entered(store.acting_as(session=None), chat)
        yield its_store, by_root[store.root]
