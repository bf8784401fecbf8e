"""Taking text out of a file's bytes and out of a commit message, and nothing else with it."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from gitmem.text import markdown
from gitmem.text.document import Document, is_binary, is_utf8, read_lines
from gitmem.text.formats.entries import entry_id
from gitmem.text.formats.keys import KEY_LINE_START, key_of
from gitmem.text.formats.marks import marks_around
from gitmem.text.formats.message import PRIVATE_KINDS, action_of, parse_message, source_entry
from gitmem.text.phrases import ERASED, Phrases, is_distinctive

_ENTRY_IDS = re.compile(r"<!-- id:\s*(\S+?)\s*-->")
_HELD_ESCAPE = re.compile(r"␛([0-9a-f]{1,5});")
_FEW = 8
_IDS = re.compile(r"\d{8}-\w{8}")
# Trailers that hold only IDs, paths and fixed words: history would break without them.
# (`Held-Line` holds more, and is erased from on its own.)
_BOOKKEEPING = frozenset(
    (
        *("Gitmem-Id", "Gitmem-Kind", "Gitmem-Format", "Gitmem-Epoch", "Origin", "Entry-Type"),
        *("Proposal", "Source", "Source-Entry", "Erased-Entry", "Declined-Entry", "Approved-Via"),
        *("Reverts", "Reverted-Entry", "Trigger", "Alarm", "Resolves", "Forgets", "Both-Kept"),
        *("Idempotency-Key", "Host", "Imported-From", "Foreign-Commit", "Reviewed"),
        *("Action", "Corrects", "Transcript", "Speaker", "Written-By", "Inferred"),
        *("Kept", "Reinstates", "Held", "Held-Deletes", "Held-Line", "Held-Taken"),
        *("Whose", "Turn-In", "Rewritable", "Fixed", "Dismissed"),
        *("Git-Commit", "Git-Lacks", "Git-Wrote", "Git-Keeps"),
    )
)
_OF_ONE_FILE = (  # they go with it
    *("Alarm", "Resolves", "Both-Kept", "Reviewed", "Kept", "Rewritable"),
    *("Git-Lacks", "Git-Wrote", "Git-Keeps"),
)
_FIXED_FIELDS = ("entry", "target", "finding")  # of an `Item`; any other may hold a note's words
_ENTRY_SOURCES = ("wal", "checkpoint")  # other proposals quote lines, and are no entries


class Erasure:
    """What is to go. It lives in memory only: on disk it would be one more copy."""

    def __init__(self) -> None:
        self.phrases = Phrases()  # give way to a marker wherever they stand
        self.spares_entries = False  # the phrases leave other entries of the same words alone
        self.spares_masked = False  # a live file stays as it is, if its masks hide the phrases
        self.short_texts: set[str] = set()  # of entries, too common to be taken for copies
        self.entries: set[str] = set()  # every item that carries one of these IDs goes
        self.heads: dict[str, set[str]] = {}  # by path: lines that go
        self.tails: dict[str, set[str]] = {}  # by path: lines that go after one that went
        self.spared: dict[tuple[str, int], set[int]] = {}  # by `version_key`: heads that stay
        self.paths: set[str] = set()
        self.likely_paths: set[str] = set()  # perhaps earlier names of those; they stay
        self.emptied: set[str] = set()  # files that go unless they hold something new
        self.sessions: set[str] = set()  # the files with this key line, and private subjects
        self.changes: set[str] = set()  # the changes whose subject goes
        self.kept_keys: set[str] = set()  # session keys that a file still goes by

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Erasure) and vars(self) == vars(other)

    def add_item(self, path: str, lines: Sequence[str]) -> None:
        """An item's further lines may be as common as `}`, so they go only along with it."""
        heads = [lines[0], *filter(is_distinctive, lines[1:])]
        self.heads.setdefault(path, set()).update(x.rstrip() for x in heads if x.strip())
        self.tails.setdefault(path, set()).update(line.rstrip() for line in lines[1:])

    # Files

    def file(self, path: str, data: bytes, masked: bytes | None = None) -> tuple[bytes | None, int]:
        """What is left of a file, and how many lines and phrases went. None is no file."""
        if path in self.paths or (self.sessions and key_of(data) in self.sessions):
            return None, len(data) + 1
        if self._is_clearly_untouched(path, data) and masked is None:
            return data, 0
        hits = 0
        if not is_binary(data):
            lines = read_lines(data if masked is None else masked)
            if dropped := self._dropped(path, lines):
                kept = [line for index, line in enumerate(lines) if index not in dropped]
                if path in self.emptied and not any(map(says_something, kept)):
                    return None, len(dropped)
                data, hits = Document(data, masked).rewritten(kept), len(dropped)
            if dropped or masked is not None:
                lines = read_lines(data)
            lines, replaced = self._without_phrases(path, lines)
            if replaced:
                data, hits = Document(data).rewritten(lines), hits + replaced
        if not (self.spares_entries or _is_plain_utf8(data)):
            data, starred = self._starred(data)
            hits += starred
        return data, hits

    def _starred(self, data: bytes) -> tuple[bytes, int]:
        """For what the lines do not show. What they still show of the phrases is a mark."""
        starred, hits = self.phrases.starred(data)
        before, after = read_lines(data), read_lines(starred)
        if not hits or is_binary(data) or len(before) != len(after):
            return starred, hits
        lines = [
            old if self.phrases.suspects("", [old]) and _has_mark(old) else new
            for old, new in zip(before, after, strict=True)
        ]
        remaining = Document(starred).rewritten(lines, Document(data))
        return remaining, hits * (remaining != data)

    def _is_clearly_untouched(self, path: str, data: bytes) -> bool:
        """True of nearly every version, and known without splitting it into lines."""
        if path in self.heads or len(self.entries) > _FEW or not _is_plain_utf8(data):
            return False
        text = data.decode()
        return not (any(entry in text for entry in self.entries) or self.phrases.may_be_in(text))

    def _dropped(self, path: str, lines: list[str]) -> set[int]:
        heads, tails = self.heads.get(path, ()), self.tails.get(path, ())
        is_quoted = self.entries and not self.entries.isdisjoint(
            _ENTRY_IDS.findall("\n".join(lines))
        )
        duplicates = self.spared.get(version_key(path, lines), ()) if heads and self.spared else ()
        dropped: set[int] = set()
        for index, line in enumerate(lines if heads or is_quoted else ()):
            if is_quoted and entry_id(line) in self.entries:
                dropped.update(range(index, markdown.block_end(lines, index, len(lines))))
            elif line.rstrip() in heads and index not in duplicates:
                dropped.add(index)
                for below in range(index + 1, markdown.block_end(lines, index, len(lines))):
                    if lines[below].rstrip() not in tails:
                        break
                    dropped.add(below)
        return dropped

    def _without_phrases(self, path: str, lines: list[str]) -> tuple[list[str], int]:
        suspects = self.phrases.suspects(path, lines)
        if not suspects:
            return lines, 0
        spared = [range(1)] if lines[0].startswith(KEY_LINE_START) else []
        marks = partial(marks_around, is_sessions=bool(spared))
        if self.spares_entries:
            spared += [span for span in markdown.item_spans(lines) if entry_id(lines[span.start])]
        result: list[str] = []
        hits = start = 0
        for span in [*spared, range(len(lines), len(lines))]:
            if start < span.start:
                text = "\n".join(lines[start : span.start])
                text, found = self.phrases.erased(text, suspects, marks)
                result += text.split("\n")
                hits += found
            result += lines[span.start : span.stop]
            start = span.stop
        return result, hits

    # Commits

    def words(self, text: str) -> str:
        marks = partial(marks_around, is_sessions=False)
        return self.phrases.erased(text, self.phrases.suspects("", [text]), marks)[0]

    def _may_touch(self, message: str) -> bool:
        is_escaped = "\\" in message or "␛" in message or "\nItem: " in message
        if is_escaped or self.phrases.suspects("", [message]):
            return True
        if any(name in message for name in (*self.sessions, *self.paths)):
            return True
        ids = _IDS.findall(message) if self.entries or self.changes else ()
        return not (self.entries.isdisjoint(ids) and self.changes.isdisjoint(ids))

    def message(self, message: str) -> str:
        if not self._may_touch(message):
            return message
        subject, trailers = parse_message(message)
        said = dict(reversed(trailers))
        kind, change = said.get("Gitmem-Kind"), said.get("Gitmem-Id")
        if kind is None or change is None:
            return self.words(message)
        # A distillation's subject quotes its first entry.
        quoted = source_entry(said.get("Source-Entry", ""))[0]
        is_gone = (
            change in self.changes
            or not self.entries.isdisjoint((change, quoted))
            or (said.get("Session-Key") in self.sessions and kind in (*PRIVATE_KINDS, "distill"))
        )
        gist = subject.removeprefix(f"{kind}: ")
        is_gone = is_gone or said.get("Held") in self.paths
        if is_gone or gist in self.paths or gist.partition(" write to ")[2] in self.paths:
            remaining = ERASED
        elif (self.spares_entries and kind == "wal") or action_of(subject):
            remaining = gist
        else:  # a subject has lost its full stop
            remaining = self.words(f"{gist}.").removesuffix(".")
        are_entries = said.get("Source", "wal") in _ENTRY_SOURCES
        kept = list(self._trailers(trailers, is_gone, are_entries))
        if held := said.get("Held"):
            kept = self._held_lines(held, kept)
        if is_gone or remaining != gist:  # the key may be a digest of the text
            kept = [pair for pair in kept if pair[0] != "Idempotency-Key"]
        body = message.rstrip("\n").rpartition("\n\n")[0][len(subject) :]
        if (remaining, kept) == (gist, trailers) and self.words(body) == body:
            return message
        block = "".join(f"{name}: {value}\n" for name, value in kept)
        return f"{subject[: len(subject) - len(gist)]}{remaining}{self.words(body)}\n\n{block}"

    def _trailers(
        self, trailers: Iterable[tuple[str, str]], is_gone: bool, are_entries: bool
    ) -> Iterable[tuple[str, str]]:
        for name, value in trailers:
            first, _, rest = value.partition(" ")
            is_in_path = source_entry(value)[1] in self.paths
            if name == "Source-Entry" and (first in self.entries or is_in_path):
                yield "Erased-Entry", first
            elif name == "Corrects" and is_in_path:
                yield name, first  # it still says that the item was ruled on
            elif name == "Item":
                yield name, self._item(value, are_entries)
            elif name in ("Held-Line", "Held-Deletes") and is_gone:
                continue
            elif name == "Held" and value in self.paths:
                yield name, ERASED
            elif name == "Chat":  # whether it was a group, and then its title
                yield name, f"{first} {self.words(rest)}" if rest else first
            elif name in _OF_ONE_FILE and self.paths & {value, rest}:
                continue
            elif name in _BOOKKEEPING or (name == "Session-Key" and value in self.kept_keys):
                yield name, value
            else:
                yield name, self.words(value)

    def _held_lines(self, path: str, trailers: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """Each `Held-Line` has a number, a sign, and a line of a write that the guard refused."""
        kept, lines = [], []
        for name, value in trailers:
            if name == "Held-Line":
                number, _, rest = value.partition(" ")
                line = rest[1:]
                if line.rstrip() in self.heads.get(path, ()) or entry_id(line) in self.entries:
                    continue
                lines.append(self.words(line))
                kept.append((name, f"{number} {rest[:1]}{lines[-1]}"))
            else:
                kept.append((name, value))
        # The words may be wrapped, or have bytes that a trailer escapes, or the NULs of UTF-16.
        text = _HELD_ESCAPE.sub(lambda found: chr(int(found[1], 16)), "\n".join(lines))
        stays = any(self.words(form) != form for form in (text, text.replace("\0", "")))
        return [pair for pair in kept if not (stays and pair[0] == "Held-Line")]

    def _item(self, value: str, is_entry: bool) -> str:
        try:
            item = json.loads(value)
            entry, target = str(item["entry"]), str(item["target"])
        except (ValueError, TypeError, KeyError):
            return self.words(value)
        if entry in self.entries or target in self.paths or self._quotes_erased_line(item):
            return ERASED
        spared = (*_FIXED_FIELDS, "text") if self.spares_entries and is_entry else _FIXED_FIELDS
        remaining = {name: v if name in spared else self._field(v) for name, v in item.items()}
        if remaining == item:
            return value
        text = json.dumps(remaining, ensure_ascii=False)
        return text if text.isprintable() else json.dumps(remaining)

    def _field(self, value: object) -> object:
        if isinstance(value, list):
            return [self._field(part) for part in value]
        return self.words(value) if isinstance(value, str) else value

    def _quotes_erased_line(self, item: Mapping[str, object]) -> bool:
        """Whether this is a correction of a line that goes, and so a rewording of it."""
        first = str(item.get("replaces") or "").partition("\n")[0].rstrip()
        return first in self.heads.get(str(item["target"]), ()) or entry_id(first) in self.entries


def entry_of(item: str) -> str | None:
    """The ID in an `Item` trailer."""
    try:
        return str(json.loads(item)["entry"])
    except (ValueError, TypeError, KeyError):
        return None


def version_key(path: str, lines: Sequence[str]) -> tuple[str, int]:
    return path, hash(tuple(lines))


def _has_mark(line: str) -> bool:
    return line.startswith(KEY_LINE_START) or bool(marks_around(line, 0, len(line), True))


def says_something(line: str) -> bool:
    return not (markdown.is_structure(line) or line.startswith(KEY_LINE_START))


def _is_plain_utf8(data: bytes) -> bool:
    """Whether the lines show all that the bytes hold."""
    return b"\0" not in data and (data.isascii() or is_utf8(data))
