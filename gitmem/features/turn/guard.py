"""The setting `guard`: writes that a host's file tool may not make, and that wait in the inbox."""

from __future__ import annotations

import os

from gitmem.errors import BadInput, Refused, StillIndexing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.history.authors import Chat
    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import FileChange

_NO_OTHER_WAY = "Do not make this change in any other way."


class _Unclear(Exception):
    """The tool's input does not say what the file would hold."""


def applies(store: Store, chat: Chat) -> bool:
    guard = store.settings.guard
    return guard == "all" or (guard == "guests" and not chat.is_owners)


def refusal(store: Store, chat: Chat, by_path: dict[str, list[FileChange]]) -> str | None:
    """Hold the guarded files' changes, and say so to the agent. None lets the call go ahead."""
    from gitmem.store import handover

    if not chat.is_owners and any(_is_another_chats(store, path) for path in by_path):
        return (
            "gitmem: this call changed no file. Other conversations' notes cannot be written "
            f"from here; use gitmem_log for this one's. {_NO_OTHER_WAY}"
        )
    # A hand-over is a change that a person approved, and that the agent was told to write.
    approved = handover.waiting_for(store) if chat.is_owners else []
    layout = store.layout
    guarded = [
        path
        for path in by_path
        if (layout.is_instruction_file(path) or layout.is_long_term_memory(path))
        and path not in approved
    ]
    if not guarded:
        return None
    fates = [_hold(store, chat, path, by_path[path]) for path in guarded]
    return " ".join(["gitmem: this call changed no file.", *fates, _NO_OTHER_WAY])


def _is_another_chats(store: Store, path: str) -> bool:
    """A new file counts too, since its first line could give it to any session."""
    if not path.startswith(store.layout.private_folders):
        return False
    key = store.worktree.key_of(path) if store.worktree.exists(path) else None
    return key is None or key != store.scope.session


def settings_refusal(store: Store, files: list[str]) -> str | None:
    """Whoever could write to gitmem's own folder could switch the guard off."""
    own = os.path.realpath(f"{store.root}/.gitmem")
    named = (
        os.path.join(store.root, os.path.expanduser(file)) for file in files if "\0" not in file
    )
    if any(os.path.realpath(file).startswith(f"{own}/") for file in named):
        return f"gitmem: only the owner changes the files in .gitmem. {_NO_OTHER_WAY}"
    return None


def _hold(store: Store, chat: Chat, path: str, changes: list[FileChange]) -> str:
    from gitmem.features.inbox.held import hold

    guarded = f"Only the owner's approval changes {path} from here"
    try:
        live = store.read(path)
        text = None if live.data is None else "".join(f"{line}\n" for line in live.lines)
        for change in _described(changes):
            text = _applied(text, change)
        if hold(store, path, text, trailers=chat.trailers()) is None:
            return f"{guarded}, and this would change none of its lines."
    except _Unclear:
        return (
            f"{guarded}, and the change could not be kept for them: it does not fit one place "
            "in the file. Read the file, and try again with its exact words."
        )
    except (BadInput, Refused, StillIndexing) as error:
        return f"{guarded}, and the change could not be kept for them: {error.message}"
    return f"{guarded}. The change waits in their gitmem inbox; tell the user so."


def _described(changes: list[FileChange]) -> list[FileChange]:
    """A host may name a file once more by its path alone."""
    found = [c for c in changes if c.deletes or c.edits or c.content is not None]
    if not found:
        raise _Unclear
    return found


def _applied(text: str | None, change: FileChange) -> str | None:
    if change.deletes or change.content is not None:
        return change.content
    text = text or ""
    for old, new in change.edits:
        old = old.replace("\r\n", "\n")
        if old and text.count(old) != 1:
            raise _Unclear
        text = text.replace(old, new) if old else text + new
    return text
