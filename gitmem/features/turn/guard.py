"""The guard: writes that the agent may not make, and that wait in the inbox."""

from __future__ import annotations

import os

from gitmem.errors import BadInput, GitmemError, Refused, StillIndexing, unless_indexing
from gitmem.features.turn.writes import is_held
from gitmem.store.sight import is_loaded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.history.authors import Chat
    from gitmem.store.project import Project
    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import FileChange

_UNCHANGED = "gitmem: this call changed no file."
_NO_OTHER_WAY = "Do not make this change in any other way."


def refusal(store: Store, chat: Chat, by_path: dict[str, list[FileChange]]) -> str | None:
    """Hold the guarded files' changes, and say so to the agent. None lets the call go ahead."""
    from gitmem.store import handover

    is_on = store.settings.guard != "off"
    if is_on and not chat.is_owners and any(_is_another_chats(store, path) for path in by_path):
        return (
            f"{_UNCHANGED} Other conversations' notes cannot be written from here; use "
            f"gitmem_log for this one's. {_NO_OTHER_WAY}"
        )
    # A hand-over is a change that a person approved, and that the agent was told to write.
    approved = handover.waiting_for(store) if chat.is_owners and not chat.is_foreign else []
    fates = [
        _hold(store, writer, path, changes)
        for path, changes in by_path.items()
        if path not in approved
        if is_held(store, writer := _with_copied_lines(store, chat, path, changes), path)
    ]
    return " ".join([_UNCHANGED, *fates, _NO_OTHER_WAY]) if fates else None


def _is_another_chats(store: Store, path: str) -> bool:
    """A new file counts too, since its first line could give it to any session."""
    if not path.startswith(store.layout.private_folders):
        return False
    key = store.worktree.key_of(path) if store.worktree.exists(path) else None
    return key is None or key != store.scope.session


def _with_copied_lines(store: Store, chat: Chat, path: str, changes: list[FileChange]) -> Chat:
    """A turn that copies somebody else's line from a note has read outside text."""
    from gitmem.features.inbox.summary import foreign_lines

    if store.settings.guard != "outside" or chat.is_foreign or not is_loaded(store, path):
        return chat
    by_path = unless_indexing(lambda: foreign_lines(store), None) or {}
    places = {line: note for note, lines in by_path.items() for line in lines}
    if not places:
        return chat
    from gitmem.text.gist import Statements

    texts = (text for c in changes for text in (c.content or "", *(new for _, new in c.edits)))
    written = {line for text in texts for line in text.split("\n")}
    new = sorted(written.difference(store.read(path).lines))
    original = next(filter(None, map(Statements(places).repeated_by, new)), None)
    return chat.replace(read=f"somebody else's line in {places[original]}") if original else chat


def own_folder_refusal(store: Store, files: Iterable[str]) -> str | None:
    """Of gitmem's files, only the settings have a history, and so can be held."""
    own = os.path.realpath(f"{store.home}/.gitmem")
    named = (os.path.join(store.root, os.path.expanduser(f)) for f in files if "\0" not in f)
    inside = (file for file in map(os.path.realpath, named) if file.startswith(f"{own}/"))
    if any(file != f"{own}/config.toml" or store.home != store.root for file in inside):
        return f"gitmem: only the owner changes the files in .gitmem. {_NO_OTHER_WAY}"
    return None


def _hold(store: Store, chat: Chat, path: str, changes: list[FileChange]) -> str:
    from gitmem.features.inbox.held import hold
    from gitmem.transcripts.edits import Unclear

    guarded = f"Only the owner's approval changes {path} from here"
    try:
        if hold(store, path, _text_after(store, path, changes), trailers=chat.trailers()) is None:
            return f"{guarded}, and this would change none of its lines."
    except Unclear:
        return (
            f"{guarded}, and the change could not be kept for them: it does not fit one place "
            "in the file. Read the file, and try again with its exact words."
        )
    except (BadInput, Refused, StillIndexing) as error:
        return f"{guarded}, and the change could not be kept for them: {error.message}"
    return f"{guarded}. The change waits in their gitmem inbox; tell the user so."


def _text_after(store: Store, path: str, changes: list[FileChange]) -> str | None:
    from gitmem.system import disk
    from gitmem.text.document import read_lines
    from gitmem.transcripts.edits import applied

    def text_of(data: bytes | None) -> str | None:
        return None if data is None else "".join(f"{line}\n" for line in read_lines(data))

    text = text_of(store.read(path).data)
    # A host may name a file once more by its path alone.
    told = [c for c in changes if c.deletes or c.edits or c.moved_from or c.content is not None]
    for change in told or changes:
        if change.moved_from:
            text = text_of(disk.read(os.path.join(store.root, change.moved_from)))
        text = applied(text, change)
    return text


def take_out_planted(store: Store, project: Project | None = None) -> None:
    """After this, no line of somebody else's stands unkept in orders or long-term memory."""
    from gitmem.features.inbox.summary import summary_of

    if store.settings.guard == "off":
        return
    for path in unless_indexing(lambda: summary_of(store, project).planted, None) or ():
        from gitmem.features.inbox.planted import take_out

        take_out(store, path)


def refusal_when_broken(root: str | None, files: Iterable[str], cause: str) -> str | None:
    """The guard could not decide, so it refuses whatever may be orders or long-term memory."""
    import re

    from gitmem.store import settings
    from gitmem.store.state import home_of
    from gitmem.system import disk

    paths = [os.path.realpath(os.path.join(root or "", f)) for f in files if "\0" not in f]
    try:
        home = home_of(root or os.devnull)
        given = (disk.read(f"{home}/{p}") for p in (settings.CONFIG_PATH, settings.LOCAL_PATH))
        if settings.load(*given).guard == "off":
            return None
    except (GitmemError, OSError):
        pass  # that may be the very cause
    if not any(
        re.search(MAY_BE_GUARDED, path) or _is_known_as_loaded(root, path) for path in paths
    ):
        return None
    return f"{_UNCHANGED} gitmem guards that file, and is not working. Tell the user: {cause}"


# For when nothing can be asked. `hooks/openclaw/index.js` has the same, and `grep -E` can read it.
MAY_BE_GUARDED = (
    r"(^|/)((MEMORY|AGENTS|SOUL|USER|IDENTITY|TOOLS|HEARTBEAT|BOOT|BOOTSTRAP|PRINCIPLES|CLAUDE)"
    r"([.]local|[.]override)?[.]md|([.]gitmem|skills|workshop-skills|memories|memories_v2)/"
    r"|[.]claude/(rules|commands|agents|projects)/|[.]codex/(prompts|agents)/)"
)


def _is_known_as_loaded(root: str | None, file: str) -> bool:
    from gitmem.store.layout import Layout
    from gitmem.store.profiles import profiles_of
    from gitmem.store.settings import Settings

    if not root:
        return False
    try:
        layout = Layout(Settings(), profiles_of(root).values())
    except (GitmemError, OSError):
        return False
    return layout.is_orders_or_long_term(os.path.relpath(file, root))
