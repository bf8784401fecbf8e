"""An agent's `sessions/` folder: the index of older OpenClaw releases, and everyone's archives."""

from __future__ import annotations

import os

from gitmem.hosts.openclaw.rows import FORMAT
from gitmem.transcripts import rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.transcripts.branch import Warn
    from gitmem.transcripts.jsonl import FileSegment
    from gitmem.transcripts.rows import Json


def family(entry: Json) -> list[str]:
    """The session ids that a key's entry lists as its own, newest first."""
    ids = entry.get("usageFamilySessionIds")
    return (
        [each for each in reversed(ids) if isinstance(each, str)] if isinstance(ids, list) else []
    )


def file_segment(path: str, session_id: str, warn: Warn, data: bytes | None = None) -> FileSegment:
    from gitmem.transcripts.jsonl import FileSegment  # a write beside a database needs none

    return FileSegment(path, session_id, [FORMAT], warn, data)


class SessionsFolder:
    def __init__(self, index_path: str) -> None:
        self.path = os.path.dirname(index_path)
        self.index_path = index_path

    def index(self) -> dict[str, Json] | None:
        """Each key's entry: empty when there is no index, None when it cannot be read."""
        try:
            with open(self.index_path, "rb") as file:
                index = rows.load(file.read().decode(errors="replace"))
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except OSError:
            return None
        if index is None:
            return None
        return {
            key: entry
            for key, entry in index.items()
            if isinstance(entry, dict) and isinstance(entry.get("sessionId"), str)
        }

    def live_file(self, entry: Json) -> str:
        """Only the base name counts: the recorded path is stale once the folder has moved."""
        recorded = str(entry.get("sessionFile") or "").replace("\\", "/")
        paths = [
            os.path.join(self.path, os.path.basename(name).replace("\0", ""))
            for name in (recorded, entry["sessionId"] + ".jsonl")
            if name.endswith(".jsonl")
        ]
        return next(filter(os.path.exists, paths), paths[0])

    def files(self) -> dict[str, tuple[str, str]]:
        """By session id, one file's state and path: the live one, else the newest archive."""
        try:
            names = sorted(os.listdir(self.path))
        except OSError:
            return {}
        found: dict[str, tuple[str, str]] = {}
        for name in names:
            stem, extension, rest = name.partition(".jsonl")
            if not extension or ".checkpoint." in name or ".trajectory" in name or ".bak" in name:
                continue
            if rest.startswith((".reset.", ".deleted.")):
                state = rest.split(".")[1]
            elif rest:
                continue
            else:
                state = "live"
            session_id = stem.partition("-topic-")[0]
            if found.get(session_id, ("",))[0] != "live":
                found[session_id] = state, os.path.join(self.path, name)
        return found

    def before_reset(self, session_id: str, warn: Warn) -> FileSegment | None:
        """What a reset left of this session. A deleted one is read only when asked for."""
        state, path = self.files().get(session_id, ("deleted", ""))
        return None if state == "deleted" else file_segment(path, session_id, warn)
