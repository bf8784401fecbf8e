"""Which messages hold what `forget` erased. A transcript is its host's, and is never changed.

This machine's state has no words of them: a hash of each such message's ID and time, and salted
hashes of the erased words in threes, for a transcript that could not be read at the time.
Where it knows nothing of an erasure, all that was said before it is suspect.
"""

from __future__ import annotations

import json
import os
from collections import Counter
from functools import cached_property

import xxhash

from gitmem.history import queries
from gitmem.text.times import from_stamp
from gitmem.text.vocabulary import COMMON_WORDS, bare_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import Message

_MARKS = "erased-talk"  # marks of messages, and the IDs of the erasures that are known here
_WORDS = "erased-words"
_SHINGLE = 3  # words


def mark_of(message: Message) -> str:
    return xxhash.xxh3_64_hexdigest(f"{message.id} {message.time}".encode(errors="replace"))


def telling_words(text: str) -> list[str]:
    if not text.isascii():
        from unicodedata import normalize

        text = normalize("NFKC", text)
    return [word for word in bare_words(text.casefold()) if word not in COMMON_WORDS]


def _hash(text: str, salt: int) -> int:
    return xxhash.xxh3_64_intdigest(text.encode(errors="replace"), salt) >> 24


def _shingles(words: Sequence[str], size: int, salt: int) -> set[int]:
    return {_hash(" ".join(words[at : at + size]), salt) for at in range(len(words) - size + 1)}


class ErasedTalk:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._marks = frozenset((store.state.read(_MARKS) or "").split())
        self._text = store.state.read(_WORDS) or ""

    @cached_property
    def _saved(self) -> dict[str, Any] | None:
        """None if it is damaged."""
        try:
            saved = json.loads(self._text or '{"salt": 0, "phrases": [], "sessions": []}')
            return {name: saved[name] for name in ("salt", "phrases", "sessions")}
        except (ValueError, TypeError, KeyError):
            return None

    def note(
        self, marks: Iterable[str], texts: Iterable[str], sessions: Iterable[str], until: float
    ) -> None:
        """`marks` may name erasures, which are then known. Needs the lock."""
        saved = self._saved or {"salt": 0, "phrases": [], "sessions": []}
        salt = saved["salt"] = saved["salt"] or int.from_bytes(os.urandom(6))
        for words in filter(None, map(telling_words, texts)):
            size = min(len(words), _SHINGLE)
            saved["phrases"].append([until, size, sorted(_shingles(words, size, salt))])
        saved["sessions"] += [[until, _hash(key, salt)] for key in sessions]
        self._store.state.write(_WORDS, json.dumps(saved))
        self._store.state.write(_MARKS, "\n".join(sorted({*self._marks, *marks})))

    @cached_property
    def suspect_until(self) -> float | None:
        """The time of the last `forget` of which this machine knows nothing."""
        known = self._marks if self._saved else ()
        erasures = queries.changes(self._store, kind="forget")
        return max((each.time + 1 for each in erasures if each.id not in known), default=None)

    @cached_property
    def _phrases_by_shingle(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for number, (_, _, shingles) in enumerate(self._saved["phrases"] if self._saved else ()):
            for shingle in shingles:
                found.setdefault(shingle, []).append(number)
        return found

    @cached_property
    def _sizes(self) -> dict[int, float]:
        """Each size of shingle, with the time of the last erasure that has it."""
        return {size: until for until, size, _ in (self._saved["phrases"] if self._saved else ())}

    def holds(self, message: Message, session: str | None) -> bool:
        """What is said again after an erasure is new, and may be offered."""
        if self._marks and mark_of(message) in self._marks:
            return True
        if not (self._text and (saved := self._saved)):
            return False
        moment, salt = from_stamp(message.time) or 0, saved["salt"]
        own = _hash(session or "", salt)
        if any(key == own and moment <= until for until, key in saved["sessions"]):
            return True
        sizes = [size for size, until in self._sizes.items() if moment <= until]
        words = telling_words(message.text) if sizes else []
        shared = Counter(
            number
            for size in sizes
            for shingle in _shingles(words, size, salt)
            for number in self._phrases_by_shingle.get(shingle, ())
        )
        phrases = saved["phrases"]
        return any(
            moment <= phrases[n][0] and 2 * c > len(phrases[n][2]) for n, c in shared.items()
        )

    @cached_property
    def stamp(self) -> str:
        """Differs once more has been erased."""
        return xxhash.xxh3_64_hexdigest(" ".join([*sorted(self._marks), self._text]).encode())
