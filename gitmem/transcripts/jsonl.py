"""Transcripts in JSONL files, plain or compressed."""

from __future__ import annotations

import io
import os
from binascii import crc32

from gitmem.errors import BadInput
from gitmem.transcripts import lines, rows, times
from gitmem.transcripts.branch import BranchTranscript, Segment
from gitmem.transcripts.rows import Row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import IO

    from gitmem.transcripts.branch import Warn
    from gitmem.transcripts.rows import Json, RowFormat

_RECORD_OPENINGS = ('{"type":"message"', '{"parentUuid"', '{"timestamp":"')
_SNIFFED_LINES = 200


class FileSegment(Segment):
    """One file, or the same bytes out of a database. It is opened once, on first use."""

    def __init__(
        self,
        path: str,
        session_id: str,
        formats: Sequence[RowFormat],
        warn: Warn,
        blob: bytes | None = None,
    ) -> None:
        super().__init__(session_id, warn)
        self.formats = sorted(formats, key=lambda known: known.is_fallback)
        self.sole_format: RowFormat | None = None
        self._stream: IO[bytes] | None = None
        self._blob = blob
        self.path = path
        self.name = os.path.basename(path)
        self.ended = times.archive_time(self.name)

    def __del__(self) -> None:
        if self._stream:
            self._stream.close()

    def open(self) -> IO[bytes]:
        if self._stream is None:
            stream = _open_regular(self.path) if self._blob is None else io.BytesIO(self._blob)
            self._stream = lines.plain(stream, self._warn_of_damage)
        return self._stream

    def _warn_of_damage(self) -> None:
        self.warn(f"{self.name} is cut short or damaged, so its newest part cannot be read.")

    def rows(self) -> Iterator[Row]:
        undone = 0
        for row in self._all_rows():
            undone += row.turns_undone
            if undone and row.kind == "event":
                undone -= bool(row.message and row.message.role == "user")
                row.message, row.calls = None, []  # the row stays, since a cursor may name it
            yield row

    def _all_rows(self) -> Iterator[Row]:
        try:
            for count, (offset, line) in enumerate(lines.backwards(self.open())):
                if line is None:
                    self.warn(f"Skipped a line over 32 MiB at byte {offset} of {self.name}.")
                    yield Row("unreadable")
                elif line.strip(b" \t\r\0\x1a\xef\xbb\xbf"):
                    yield from self._rows_of(line, offset, unfinished=count == 0)
        except OSError as error:
            self.warn(f"Cannot read {self.path}: {error.strerror or error}.")

    def _rows_of(self, line: bytes, offset: int, unfinished: bool) -> Iterator[Row]:
        try:
            text, garbled = line.decode(), False
        except UnicodeDecodeError:
            text, garbled = line.decode(errors="replace"), True
        record = rows.load(text)
        damaged = record is None
        if record is None:
            self.warn(
                f"Skipped the unfinished last line of {self.name}."
                if unfinished
                else f"Skipped an unreadable row at byte {offset} of {self.name}."
            )
            # After a crash, the next record is appended right behind the torn one.
            record = rows.load(text[max(0, *map(text.rfind, _RECORD_OPENINGS)) :])
        elif garbled:
            self.warn(f"{self.name} holds bytes that are not UTF-8; they are shown as \ufffd.")
        seq = None
        if record and record.get("kind") == "event" and isinstance(record.get("row"), dict):
            seq = record["row"].get("seq")  # a cold archive wraps database rows
            record = rows.load(str(record["row"].get("event_json")))
            if record is None:
                damaged = True
                self.warn(f"Skipped an unreadable row at byte {offset} of {self.name}.")
        # The offset tells equal lines apart; the checksum notices a rewritten file.
        if record and (row := self._parse(record, f"{offset:x}-{crc32(line.rstrip()):08x}")):
            row.position = offset
            row.seq = seq if isinstance(seq, int) else None
            yield row
        if damaged:
            yield Row("unreadable")

    def _parse(self, record: Json, fallback_id: str) -> Row | None:
        if self.sole_format:
            return self.sole_format.parse(record, fallback_id)
        for known in self.formats:
            if known.claims(record):
                return known.parse(record, fallback_id)
        return None

    def first_records(self) -> Iterator[Json | None]:
        """The opening lines that are not blank, with None for each that is not a record."""
        stream = self.open()
        stream.seek(0)
        for _ in range(_SNIFFED_LINES):
            text = stream.readline(2**20).decode(errors="replace")
            if text.strip("\ufeff \t\r\n"):
                yield rows.load(text)


def _open_regular(path: str) -> IO[bytes]:
    if os.path.exists(path) and not os.path.isfile(path):  # opening a pipe would hang
        raise OSError("Not a regular file")
    return open(path, "rb")


class FileTranscript(BranchTranscript):
    """One file on its own."""

    def __init__(self, path: str, session_id: str, formats: Sequence[RowFormat]) -> None:
        super().__init__(path)
        self.segment = FileSegment(path, session_id, formats, self.warn)

    def _current(self) -> Segment:
        return self.segment


def open_file(path: str, formats: Sequence[RowFormat]) -> FileTranscript:
    path = os.path.expanduser(path)
    transcript = FileTranscript(path, os.path.basename(path).partition(".jsonl")[0], formats)
    try:
        recognised = _identify(transcript.segment)
    except (OSError, ValueError) as error:
        raise BadInput(
            "no-transcript-file",
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.",
            "Give the path of a JSONL transcript; `gitmem transcripts` lists them.",
        ) from None
    if not recognised:
        raise BadInput(
            "not-a-transcript",
            f"{path} is not a transcript: none of its lines is a message.",
            "Give a host's transcript, or a file with one"
            ' {"role": ..., "content": ...} object a line; plain or zstd.',
        )
    return transcript


def _identify(segment: FileSegment) -> bool:
    """Take the session id from the file's head. An empty file is a transcript not yet begun."""
    empty = True
    for record in segment.first_records():
        empty = False
        marked = [known for known in segment.formats if record and known.marks_a_transcript(record)]
        if record and marked:
            segment.session_id = marked[0].session_id(record) or segment.session_id
            if marked[0].is_exclusive:
                segment.sole_format = marked[0]
            if isinstance(record.get("generation"), str):
                segment.generation = record["generation"]
            return True
    return empty or any(
        row.message for row, _ in zip(segment.rows(), range(_SNIFFED_LINES), strict=False)
    )
