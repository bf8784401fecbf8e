"""Finding a project's conversations among Codex's rollouts, which are filed by day."""

import os

from gitmem.errors import BadInput
from gitmem.history import project_conversations
from gitmem.hosts.codex import places
from gitmem.hosts.codex.rows import FORMAT
from gitmem.record import Record
from gitmem.store.workspace import Store
from gitmem.system import disk
from gitmem.text.plain import shell_word
from gitmem.transcripts import jsonl
from gitmem.transcripts.model import Found, Transcript
from gitmem.transcripts.rows import as_object, as_string

_ID_LENGTH = 36  # a UUID ends the name of each rollout
_HEADS = "codex-rollouts"  # a cache: a rollout's first line is long, and never changes


class Rollout(Record):
    path: str
    id: str


def of_project(store: Store) -> list[Rollout]:
    """Newest first."""
    known = store.cache.load(_HEADS, places.home()) or {}
    heads = {path: head for path in _paths() if (head := known.get(path) or _head(path))}
    if heads != known:
        store.cache.save(_HEADS, places.home(), heads)
    found = [
        Rollout(path=path, id=name)
        for path, (name, folder) in heads.items()
        if f"{folder}/".startswith(f"{store.root}/")
    ]
    return sorted(found, key=lambda rollout: disk.changed_at(rollout.path), reverse=True)


def _paths() -> list[str]:
    return [
        f"{folder}/{name}"
        for top in ("sessions", "archived_sessions")
        for folder, _, names in os.walk(f"{places.home()}/{top}")
        for name in names
        if name.startswith("rollout-") and name.endswith((".jsonl", ".jsonl.zst"))
    ]


def _head(path: str) -> tuple[str, str] | None:
    """Its id and its folder. One that Codex began by itself, such as a subagent's, has none."""
    try:
        first = next(jsonl.FileTranscript(path, "", [FORMAT]).segment.first_records(), None)
    except OSError:
        return None
    if not first or first.get("type") != "session_meta":
        return None
    meta = as_object(first.get("payload"))
    folder = as_string(meta.get("cwd"))
    is_users = not as_object(meta.get("source")).keys() & {"subagent", "internal"}
    is_placed = os.path.isabs(folder) and "\0" not in folder
    return as_string(meta.get("id")), os.path.realpath(folder) if is_users and is_placed else ""


def newest(store: Store) -> Transcript | None:
    found = of_project(store)
    return jsonl.open_file(found[0].path, [FORMAT]) if found else None


def _keys(store: Store, found: list[Rollout]) -> dict[str, str]:
    """Each file's session. One that no hook has seen belongs to the project's."""
    key = store.settings.default_session or "codex:project"
    seen = project_conversations.files_by_key(store, "codex")
    same = set(map(os.path.realpath, seen))
    return {each.path: key for each in found if os.path.realpath(each.path) not in same} | seen


def find(store: Store, key: str) -> Transcript:
    """Codex's own id for a conversation serves as a key too."""
    found = of_project(store)
    files = [path for path, its_key in _keys(store, found).items() if its_key == key]
    if files := files or [rollout.path for rollout in found if rollout.id == key]:
        return project_conversations.AllConversations(store, key, files)
    problem = f"Codex has no conversation in {store.root} for the session {key}."
    raise BadInput("no-transcript", problem, "Start one there, or give --transcript FILE.")


def discover(store: Store) -> list[Found]:
    keys = _keys(store, of_project(store))
    return [
        project_conversations.as_found("codex", path, keys[path], f"codex resume {_id_in(path)}")
        for path in sorted(keys, key=disk.changed_at, reverse=True)
    ]


def _id_in(path: str) -> str:
    return shell_word(os.path.basename(path).partition(".jsonl")[0][-_ID_LENGTH:])
