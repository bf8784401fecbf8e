"""What an erasure means outside history: the talk that held its words, and the masked values."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from gitmem.features.forget.erasure import Erasure, says_something
from gitmem.features.forget.replay import InferredErasure
from gitmem.features.forget.rewriting import Request
from gitmem.features.search import said_index
from gitmem.git.draft_objects import DraftObjects
from gitmem.history import queries
from gitmem.history.asked import message_behind
from gitmem.history.erased_talk import ErasedTalk, mark_of, telling_words
from gitmem.history.pending import held_writes
from gitmem.history.versions import Versions
from gitmem.store.masked_values import Value
from gitmem.store.workspace import Store
from gitmem.text.formats.entries import parse_entry
from gitmem.text.formats.message import action_of
from gitmem.text.phrases import is_distinctive
from gitmem.text.plain import count
from gitmem.transcripts.model import Message

_STEM = 5  # letters
_FEWEST_WORDS = 3  # of a note, in a message that says the same


class Traces:
    """Made before the erasure, while history still has the words. They stay in memory."""

    def __init__(self, store: Store, erasure: Erasure, entries: Iterable[str] = ()) -> None:
        """`entries` are those that were named, so that the turns which led to them go too."""
        self._store, self._erasure = store, erasure
        self._known: list[str] = []
        self._exact = [] if erasure.spares_entries else list(erasure.phrases)
        lines = [line for heads in erasure.heads.values() for line in heads]
        versions = Versions(store).with_all_edits() if erasure.paths else Versions(store)
        for path in erasure.paths:
            lines += {x for step in versions.steps_of(path) for x in versions.lines(step.new)}
        notes = {parse_entry([line]).text for line in lines if says_something(line)}
        self._notes = list(filter(is_distinctive, {*notes, *erasure.phrases} - {*self._exact}))
        everywhere = store.acting_as(all_sessions=True)
        logged = (change for id in entries for change in queries.changes(store, id=id, kind="wal"))
        quotes = filter(None, (message_behind(everywhere, change) for change in logged))
        self._asked = {(quote.id, quote.time) for quote in quotes}

    @classmethod
    def of(cls, store: Store, request: Request) -> "Traces":
        erasure = request.plan()
        return cls(store, erasure, erasure.entries if request.action == "entry" else ())

    @classmethod
    def received(
        cls,
        store: Store,
        objects: DraftObjects,
        replaced: Mapping[str, str],
        tags: Mapping[str, str],
    ) -> list["Traces"]:
        """For another machine's erasures, as far as the changes that they rewrote show them."""
        pairs = [(objects.commit(old), objects.commit(new)) for old, new in replaced.items()]
        by_id = {old.id: (old, new) for old, new in pairs}
        found = []
        for forget in (objects.commit(oid) for tag, oid in tags.items() if "/forget/" in tag):
            named = [value for name, value in forget.trailers if name == "Forgets"]
            action = action_of(forget.message)
            if not forget.id or forget.id in by_id:
                continue
            is_all_here = bool(named) and by_id.keys() >= set(named)
            named = [change for change in named if change in by_id]
            inferred = InferredErasure(objects, by_text=action == "text")
            for change in named:
                inferred.compare(*by_id[change])
            erasure = inferred.erasure
            if action == "session":
                logged = (by_id[change][0] for change in named if by_id[change][0].kind == "wal")
                erasure.sessions.update(filter(None, (c.trailer("Session-Key") for c in logged)))
            traces = cls(store, erasure, named if action == "entry" else ())
            shown = erasure.sessions if action == "session" else traces._exact or traces._notes
            if is_all_here and shown:
                traces._known.append(forget.id)
            found.append(traces)
        return found

    def leave(self, erasure: str | None = None, is_confirmed: bool = True) -> None:
        """After the erasure. Its ID is None if history held nothing of it."""
        store, marks = self._store, self._marks()
        self._drop_values(is_confirmed)
        known = [*self._known, *filter(None, [erasure])]
        if not (marks or known):
            return
        # A password is short enough to be guessed from its hash, and is masked in talk anyway.
        texts = [] if self._erasure.spares_masked else [*self._exact, *self._notes]
        texts = [text for text in texts if store.secrets.mask_text(text) == text]
        with store.locked():
            ErasedTalk(store).note([*marks, *known], texts, self._erasure.sessions, time.time() + 1)
            said_index.delete(store)
        if marks:
            store.warnings.append(
                f"The text was also said, in {count(len(marks), 'message')}. gitmem will not "
                "search or offer those again, but the host's transcripts still hold them."
            )

    # Talk

    def _marks(self) -> set[str]:
        holds, marks = _Matcher(self._exact, self._notes), set[str]()
        turns: list[list[Message]] = []
        for messages in said_index.all_talk(self._store):
            turn: list[Message] = []
            for message in messages:  # newest first, so a turn's replies come before its question
                turn.append(message)
                if holds(message.text):
                    marks.add(mark_of(message))
                if message.role == "user":
                    turns += [turn] if (message.id, message.time) in self._asked else []
                    turn = []
        stems = _stems(" ".join([*self._notes, *self._erasure.short_texts]))
        behind = [message for turn in turns for message in turn]
        marks.update(mark_of(message) for message in behind if stems & _stems(message.text))
        # An entry that nobody was heard to say puts its turn into other words, or another language.
        return marks or set(map(mark_of, behind))

    # Masked values

    def _drop_values(self, is_confirmed: bool) -> None:
        store, erasure = self._store, self._erasure
        values = store.masked_values
        if not (gone := [v for v in values.all() if v.line and not values.stands(v)]):
            return
        named = [value for value in gone if erasure.words(value.line or "") != value.line]
        what = f"{count(len(named), 'masked value')} that this machine kept for a repair"
        if not is_confirmed:
            if not named:
                return
            if not (store.caller.ask and store.caller.ask(f"Erase {what}? It cannot be undone.")):
                store.warnings.append(f"The text stays in {what}. To erase that, add --yes.")
                return
        versions = Versions(store)
        held = {line.strip() for write in held_writes(store) for line in write.files[0].added}

        def can_return(value: Value) -> bool:
            steps = reversed(versions.steps_of(value.path))
            past = (line.strip() for step in steps for line in versions.lines(step.new))
            return value.masked in (held if value.held else past)

        unwanted = [value for value in gone if value in named or not can_return(value)]
        values.drop(unwanted.__contains__)
        if named:
            store.warnings.append(f"Erased {what}.")


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in telling_words(text)}


class _Matcher:
    """A message holds a text if it has all its words, and a note if a paragraph has most."""

    def __init__(self, exact: Sequence[str], notes: Sequence[str]) -> None:
        self._exact = [(text.strip().casefold(), set(telling_words(text))) for text in exact]
        self._needed: list[int] = []
        self._notes_by_word: dict[str, list[int]] = {}
        for number, words in enumerate(set(telling_words(note)) for note in notes):
            self._needed.append(min(len(words), max(_FEWEST_WORDS, len(words) // 2 + 1)))
            for word in words:
                self._notes_by_word.setdefault(word, []).append(number)

    def __call__(self, said: str) -> bool:
        paragraphs = [set(telling_words(part)) for part in said.split("\n\n")]
        whole, lower = set[str]().union(*paragraphs), said.casefold()
        if any(text in lower or (words and words <= whole) for text, words in self._exact):
            return True
        return any(self._needed[n] <= found for p in paragraphs for n, found in self._shared(p))

    def _shared(self, words: set[str]) -> Iterator[tuple[int, int]]:
        yield from Counter(n for word in words for n in self._notes_by_word.get(word, ())).items()
