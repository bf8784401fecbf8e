"""An agent's `sessions/` folder: the index of older OpenClaw releases, and everyone's archives."""

from __future__ import annotations

import os

from gitmem.hosts.openclaw import envelopes
from gitmem.hosts.openclaw.rows import FORMAT
from gitmem.transcripts import rows
from gitmem.transcripts.jsonl import FileSegment, FileTranscript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.transcripts.branch import Segment, Warn
    from gitmem.transcripts.model import Cursor
    from gitmem.transcripts.rows import Json


def family(entry: Json) -> list[str]:
    """The session ids that a key's entry lists as its own, newest first."""
    ids = entry.get("usageFamilySessionIds")
    return (
        [each for each in reversed(ids) if isinstance(each, str)] if isinstance(ids, list) else []
    )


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
        return None if state == "deleted" else FileSegment(path, session_id, [FORMAT], warn)


class IndexedTranscript(FileTranscript):
    """A key's current file, and behind it the files that its resets left."""

    def __init__(self, folder: SessionsFolder, index: dict[str, Json], key: str) -> None:
        entry = index[key]
        super().__init__(folder.live_file(entry), entry["sessionId"], [FORMAT])
        self._folder = folder
        self._index = index
        self._family = family(entry)

    def _earlier(self, after: Cursor | None) -> Iterator[Segment]:
        # An archive names no key, but the key's own cursor says whose it was.
        ids = dict.fromkeys([*self._family, *([after.session_id] if after else [])])
        current = {entry["sessionId"] for entry in self._index.values()}
        for session_id in ids:
            if session_id not in current and (
                segment := self._folder.before_reset(session_id, self.warn)
            ):
                yield segment

    def has_old_envelopes(self) -> bool:
        """Whether a release that stores envelopes, and lower-cases every key, wrote the end."""
        try:
            stream = self.segment.open()
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - 2**20))
            tail = stream.read()
        except OSError:
            return False
        last_user_row = tail.rpartition(b'"role":"user"')[2].partition(b"\n")[0]
        return envelopes.OLD_ENVELOPE.replace("\n", "\\n").encode() in last_user_row
