"""`search --said`: the messages that bear on a question, from past conversations too."""

import sqlite3

from gitmem.features.recover.sentences import spans
from gitmem.features.search import said_index
from gitmem.features.search.database import Budget, use_index
from gitmem.features.search.related import GUESSED, is_question, rarity
from gitmem.features.search.spelling import near_spellings
from gitmem.features.search.words import EXCERPT_CHARS, all_of, any_of, excerpt, terms_of
from gitmem.history.withdrawn import Withdrawn
from gitmem.record import Record
from gitmem.store.scope import NOBODY
from gitmem.store.sight import is_others_chat
from gitmem.store.workspace import Store
from gitmem.text.times import to_second

Place = tuple[int, int]  # a conversation, and a position in it

_MOST_PER_TERM = 2000
_CANDIDATES = 300
_FLOOR = 0.3  # of the best score
_BESIDE = 0.4  # what a message gets of a term in the one before or after it
_ASKED = 0.6
_LONG = 400  # a longer message holds more words by chance


class Said(Record):
    role: str
    text: str
    time: str | None
    session: str | None
    resume: str | None  # the command that opens its conversation again
    excerpt: str  # the part that matched
    withdrawn: str | None = None  # when a person undid or corrected a note that says the same


def find(store: Store, words: str, limit: int, budget: Budget) -> tuple[list[Said], int]:
    """The best messages, and how many more hold all the words."""

    def work(database: sqlite3.Connection) -> tuple[list[Said], int]:
        if not said_index.catch_up(store, database, budget):
            store.warnings.append(
                "Older conversations are still being indexed, so some may be missing here. "
                "Try again in a minute."
            )
        if not said_index.exists(database):
            return [], 0
        database.execute("BEGIN")
        return _Query(store, database).best(words, limit)

    return use_index(store, said_index.NAME, work)


class _Query:
    def __init__(self, store: Store, database: sqlite3.Connection) -> None:
        self._store, self._database = store, database
        rows = database.execute("SELECT id, audience, resume FROM conversations")
        self._visible = {
            row: (None if audience == NOBODY else audience, resume)
            for row, audience, resume in rows
            if store.scope.sees_session(audience)
        }
        self._matching = (
            "FROM words CROSS JOIN messages ON messages.id = words.rowid WHERE words MATCH ?"
            f" AND conversation IN ({','.join(map(str, self._visible))})"
        )
        self._withdrawn = Withdrawn(store)
        self._rows: dict[Place, tuple[int, int]] = {}  # each message's ID and size

    def _count(self, query: str, *values: object) -> int:
        return int(self._database.execute(query, values).fetchone()[0])

    def _uses(self, query: str) -> int:
        """A guest's results must not depend on what was said elsewhere."""
        messages = self._matching if is_others_chat(self._store) else "FROM words(?)"
        return self._count(f"SELECT count(*) {messages}", query)

    def _holding(self, query: str, most: int, among: list[Place] | None = None) -> set[Place]:
        sql = f"SELECT conversation, position, id, size {self._matching}"
        if among is not None:
            sql += f" AND +words.rowid IN ({','.join(str(self._rows[p][0]) for p in among)})"
        rows = self._database.execute(f"{sql} LIMIT ?", (query, most)).fetchall()
        self._rows.update((row[:2], row[2:]) for row in rows)
        return {row[:2] for row in rows}

    def _terms(self, words: str) -> tuple[list[tuple[int, float, str]], list[str]]:
        """Each term's uses, weight and query, the rarest first; and the words to show."""
        size = self._count("SELECT coalesce(max(id), 0) FROM messages")
        terms, shown = [], words.split()
        for word, forms in terms_of(words).items():
            query, trust = any_of(forms), 1.0
            if not (uses := self._uses(query)):
                (query, forms), trust = near_spellings([self._database], word, self._uses), GUESSED
                uses = self._uses(query) if query else 0
            if uses:
                terms.append((uses, trust * rarity(uses, size), query))
                shown = [*(shown if len(terms) > 1 else []), *forms]
        return sorted(terms), shown

    def best(self, words: str, limit: int) -> tuple[list[Said], int]:
        terms, shown = self._terms(words)
        whole = self._holding(all_of(words), max(limit, _MOST_PER_TERM) if limit else -1)
        scores = dict.fromkeys(whole, 0.001)
        rare = [term for term in terms if term[0] <= _MOST_PER_TERM]
        holders = [self._holding(query, _MOST_PER_TERM) for _, _, query in rare]
        if terms and not (whole or any(holders)):
            rare = terms[: len(rare) + 1]
            holders = [self._holding(query, _MOST_PER_TERM) for _, _, query in rare]
        scores |= dict.fromkeys(set().union(*holders), 0.001)
        for (_, weight, _), places in zip(rare, holders, strict=True):
            beside = {(row, position + step) for row, position in places for step in (-1, 1)}
            for place in places | (beside & scores.keys()):
                scores[place] += weight * (1 if place in places else _BESIDE)
        best = sorted(scores, key=lambda place: (place in whole, scores[place]), reverse=True)
        best = best[: max(_CANDIDATES, 2 * limit if limit else len(whole))]
        for _, weight, query in terms[len(rare) :]:
            for place in self._holding(query, -1, best):
                scores[place] += weight
        found = self._ranked({place: scores[place] for place in best}, whole, shown, limit)
        total = self._count(f"SELECT count(*) {self._matching}", all_of(words))
        return found, max(0, total - limit) if limit and len(found) == limit else 0

    def _ranked(
        self, scores: dict[Place, float], whole: set[Place], shown: list[str], limit: int
    ) -> list[Said]:
        ranked = []
        for place, score in scores.items():
            row, size = self._rows[place]
            query = "SELECT role, time, text FROM messages WHERE id = ?"
            role, time, text = self._database.execute(query, (row,)).fetchone()
            # A question holds the words too, above all the one that led to this search.
            score *= (_ASKED if is_question(text) else 1) / max(1, size / _LONG) ** 0.2
            ranked.append((round(score, 6), time or "", place, role, text))
        ranked.sort(reverse=True)
        found: dict[object, Said] = {}
        for score, time, place, role, text in ranked:
            if limit and len(found) == limit:
                break
            if place in whole or score >= _FLOOR * ranked[0][0]:
                session, resume = self._visible[place[0]]
                masked = self._store.secrets.mask_text(text)  # the rules may have improved since
                said = Said(
                    role=role,
                    text=masked,
                    time=time or None,
                    session=session,
                    resume=resume,
                    excerpt=(part := excerpt(masked, shown, EXCERPT_CHARS)),
                    withdrawn=self._withdrawn_at(part),
                )
                # An archive may be listed by itself and also behind its key's live conversation.
                if not found.setdefault((time, role, text), said).resume and resume:
                    found[time, role, text] = said
        return list(found.values())

    def _withdrawn_at(self, text: str) -> str | None:
        found = (self._withdrawn.find(text[start:end]) for start, end in spans(text))
        return next((to_second(withdrawal.time) for withdrawal in found if withdrawal), None)
