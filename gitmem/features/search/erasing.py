"""What `forget --text` does about transcripts, which are the host's and are never changed."""

from __future__ import annotations

from gitmem.errors import GitmemError
from gitmem.features.recover.left_out import mark_of, note_erased
from gitmem.features.search import said_index, talk
from gitmem.features.search.words import folded
from gitmem.system import disk
from gitmem.text.plain import count
from gitmem.text.vocabulary import COMMON_WORDS, bare_words
from gitmem.transcripts.model import Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store


def leave_out(store: Store, text: str, erasure: str | None) -> None:
    """Never again search or offer a message that holds the text's words, in any order.

    `erasure` is the ID of the `forget`, or None if no note held the text.
    """
    wanted = folded(text)
    words = set(bare_words(wanted)) - COMMON_WORDS or {wanted.strip()}
    marks, known = set(), len(store.warnings)
    try:
        listed = talk.listed_talk(store)
        for host, found in listed.values():
            transcript = talk.read(store, host, found)
            if not transcript:
                continue
            for event in transcript.events(across_resets=True):
                if isinstance(event, Message):
                    said = folded(event.text)
                    if all(word in said for word in words) and _holds(said, wanted, words):
                        marks.add(mark_of(event))
            store.warnings += transcript.warnings
        is_complete = bool(listed) and len(store.warnings) == known
    except (GitmemError, OSError):
        is_complete = False
    del store.warnings[known:]
    if not (marks or (erasure and is_complete)):
        return
    with store.locked():
        note_erased(store, marks, erasure if is_complete else None)
        for ending in ("sqlite", "sqlite-journal"):
            disk.remove(store.cache.path(f"{said_index.NAME}.{ending}"))
    if marks:
        store.warnings.append(
            f"The text was also said, in {count(len(marks), 'message')}. gitmem will not search "
            "or offer those again, but the host's transcripts still hold them."
        )


def _holds(said: str, text: str, words: set[str]) -> bool:
    return text in said or words <= set(bare_words(said))
