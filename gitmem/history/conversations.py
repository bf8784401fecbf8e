"""Finding a session's transcript for the commands that read one."""

from __future__ import annotations

import os

from gitmem.errors import BadInput, GitmemError
from gitmem.store.host import all_hosts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import Cursor, Found, Transcript


def open_transcript(store: Store, key: str, file: str | None = None) -> Transcript:
    if file := file or named_file(store, key):
        return open_file(file, store)
    refusals = []
    # A project's key is also that of OpenClaw's main chat, so the folder's own hosts go first.
    for host in sorted(
        all_hosts(), key=lambda host: (host.name not in store.profiles, host.serves_many_chats)
    ):
        try:
            if found := host.transcript(store, key):
                return found
        except BadInput as refusal:
            refusals.append(refusal)
    raise _most_telling(refusals)


def open_file(path: str, store: Store | None = None) -> Transcript:
    """A file in the format of any host. Of many conversations in it, that of `store`'s session."""
    for host in all_hosts():
        if found := host.open_store(path, store):
            return found
    from gitmem.transcripts import jsonl

    return jsonl.open_file(path, [known for host in all_hosts() if (known := host.row_format())])


def discover(store: Store) -> list[Found]:
    """Every conversation of every host."""
    found, refusals = [], []
    for host in all_hosts():
        try:
            found += host.conversations(store)
        except BadInput as refusal:
            refusals.append(refusal)
    if refusals and not found:
        raise _most_telling(refusals)
    return found


def _most_telling(refusals: list[BadInput]) -> BadInput:
    """A host that has a store knows more than one that has none."""
    return min(refusals, key=lambda refusal: refusal.code == "no-transcript-store")


def named_file(store: Store, key: str) -> str | None:
    named = store.caller.transcript or os.environ.get("GITMEM_TRANSCRIPT")
    return named if key == store.scope.session else None


def transcript_if_any(store: Store, key: str) -> Transcript | None:
    """For commands that work without one. Where there is no store, no reader is loaded."""
    if not (named_file(store, key) or any(host.keeps_transcripts(store) for host in all_hosts())):
        return None
    try:
        return open_transcript(store, key)
    except (GitmemError, OSError):
        return None


def tip_of(transcript: Transcript | None) -> Cursor | None:
    try:
        return transcript.tip() if transcript else None
    except (GitmemError, OSError):
        return None


def trailer_for(cursor: Cursor | None) -> tuple[str, str | None]:
    return "Transcript", f"{cursor.session_id} {cursor.event_id}" if cursor else None


def memory_path(store: Store, given: str) -> str | None:
    """The tracked file that a tool call names, if it names one."""
    # A workspace that is the memory folder itself lies one level below the agent's.
    base = store.root if store.layout.memory else os.path.dirname(store.root)
    if "\0" in given:
        return None
    for host in all_hosts():
        if (located := host.locate(store, given)) is None:
            return None
        given = located
    folder, name = os.path.split(os.path.join(base, os.path.expanduser(given)))
    full = os.path.join(os.path.realpath(folder), name)
    path = store.worktree.links.path_to(full) or os.path.relpath(full, store.root)
    return None if store.layout.why_untracked(path) else path


def erased_until(store: Store) -> float | None:
    """When `forget` last ran. It keeps no trace of the text, so all before then is suspect."""
    from gitmem.history import queries

    newest = queries.newest(store, kind="forget")
    return newest.time + 1 if newest else None
