"""A conversation as older OpenClaw releases keep it: JSONL files, and an index of their keys."""

from __future__ import annotations

import os

from gitmem.hosts.openclaw import envelopes
from gitmem.hosts.openclaw.rows import FORMAT
from gitmem.hosts.openclaw.sessions_folder import family
from gitmem.transcripts.jsonl import FileTranscript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.hosts.openclaw.sessions_folder import SessionsFolder
    from gitmem.transcripts.branch import Segment
    from gitmem.transcripts.model import Cursor
    from gitmem.transcripts.rows import Json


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
