"""Carrying an erasure over to changes that were made without knowing of it.

A `forget` records nothing of the text. But a machine that has both histories can see what
went, by comparing each change with its rewritten commit: the one with the same ID on the
other side.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from gitmem.features.forget.erasure import Erasure, entry_of
from gitmem.features.forget.history_filter import Rewriter, Walk
from gitmem.features.forget.plan import add_statement
from gitmem.git import trees
from gitmem.git.commits import Commit
from gitmem.git.draft_objects import DraftObjects
from gitmem.note.diff import diff
from gitmem.note.note import Note
from gitmem.text import markdown
from gitmem.text.document import is_binary, read_lines
from gitmem.text.formats.entries import entry_id
from gitmem.text.formats.keys import KEY_LINE_START, key_of
from gitmem.text.markdown import is_bullet
from gitmem.text.matching import match
from gitmem.text.phrases import CUT, ERASED, is_distinctive
from gitmem.text.renames import renames

Report = Callable[[str, int, int], None]

_TOKENS = rf"(?s){re.escape(ERASED)}|\w+|."
_SHORTEST_PHRASE = 3


def replay(
    objects: DraftObjects,
    stale: Sequence[str],
    counterparts: Mapping[str, str],
    report: Report,
    *,
    by_text: bool,
    keep_counterparts: bool,
) -> dict[str, str]:
    """Each stale commit, given parents first, with the one that takes its place.

    That is its rewritten commit where it has one. With `keep_counterparts` it is not: the stale
    side has an erasure of its own, which the counterparts would undo.
    """
    unsent = [oid for oid in stale if oid not in counterparts]
    if not (unsent or keep_counterparts):
        return dict(counterparts)
    inferred = InferredErasure(objects, by_text)
    for number, oid in enumerate(stale, 1):
        if oid in counterparts:
            inferred.compare(objects.commit(oid), objects.commit(counterparts[oid]))
        if len(stale) > 1000 and (number % 250 == 0 or number == len(stale)):
            report("Comparing histories", number, len(stale))
    for oid in unsent:
        inferred.follow(objects.commit(oid))
    rewriter = Rewriter(objects, inferred.erasure)
    rewriter.blobs = inferred.binaries if keep_counterparts else inferred.blobs | inferred.binaries
    rewriter.commits = {} if keep_counterparts else dict(counterparts)
    rewriter.run(stale if keep_counterparts else unsent, report)
    objects.flush()
    return rewriter.commits


class InferredErasure:
    """What a `forget` erased, as far as the two histories show it."""

    def __init__(self, objects: DraftObjects, by_text: bool) -> None:
        self._objects = objects
        self.erasure = Erasure()
        self.erasure.spares_entries = not by_text
        self.blobs: dict[tuple[str, str], str | None] = {}
        self.binaries: dict[tuple[str, str], str | None] = {}
        self._walks = (Walk(objects), Walk(objects))
        self._known: dict[str, set[str]] = {}
        objects.read_in_bulk()

    # What the erasure took from the changes that it knew

    def compare(self, old: Commit, new: Commit) -> None:
        self._compare_messages(old, new)
        # Only what differs from the pair before can show anything new.
        now = (old.tree, new.tree)
        before, after = self._walks[0].arrivals(old.tree), self._walks[1].arrivals(new.tree)
        for path in sorted(before.keys() | after.keys()):
            was, remaining = (
                changed[path] if path in changed else trees.lookup(self._objects, tree, path)
                for changed, tree in zip((before, after), now, strict=True)
            )
            if was and was != remaining and was[0] in trees.FILE_MODES:
                self._compare_files(path, was[1], remaining[1] if remaining else None)

    def _compare_messages(self, old: Commit, new: Commit) -> None:
        self.erasure.kept_keys.add(new.trailer("Session-Key") or "")
        if old.author != new.author:
            self._learn_phrases(old.author, new.author)
        if old.message == new.message:
            return
        if new.subject == f"{new.kind}: {ERASED}" and new.id:
            self.erasure.changes.add(new.id)
        self.erasure.entries.update(value for name, value in new.trailers if name == "Erased-Entry")
        items = ([value for name, value in c.trailers if name == "Item"] for c in (old, new))
        for was, remaining in zip(*items, strict=False):
            if remaining == ERASED and (entry := entry_of(was)):
                self.erasure.entries.add(entry)
        if not self.erasure.spares_entries:
            was, remaining = (
                re.sub(r"(?m)^(Item|Idempotency-Key): .*\n", "", c.message) for c in (old, new)
            )
            self._learn_phrases(was, remaining)

    def _compare_files(self, path: str, was: str, remaining: str | None) -> None:
        data, rest = self._objects.read(was), self._objects.blob(remaining)
        (self.binaries if is_binary(data) else self.blobs)[path, was] = remaining
        old, new = read_lines(data), read_lines(rest)
        known = self._known.setdefault(path, set())
        gone = set(old).difference(new)
        if rest is None:
            self.erasure.emptied.add(path)
            # What is new in a session's file still needs its key line and its sections.
            frame = (KEY_LINE_START, "### ", "# Session Checkpoint") if key_of(data) else ()
            gone = {line for line in gone if not line.startswith(frame)}
        if gone <= known:
            return
        known |= gone
        marked = [line for line in set(new).difference(old) if ERASED in line]
        if marked:
            self._learn_phrases("\n".join(old), "\n".join(new))
        # A line with a marker of its own may only have been erased from on the stale side.
        gone = {line for line in gone if not _is_erased_form(line, new)}
        words = self.erasure.words("\n".join(old)).split("\n") if marked else old
        index = 0
        while index < len(words):
            end = index + 1
            if words[index] in gone and words[index].strip():
                end = markdown.block_end(words, index, len(words))
                item = [x for x in words[index:end] if x in gone or not is_distinctive(x)]
                self._learn_item(path, item or words[index:end])
            index = end

    def _learn_item(self, path: str, item: list[str]) -> None:
        if entry := entry_id(item[0]):
            self.erasure.entries.add(entry)
        else:
            self.erasure.add_item(path, item)
        if entry or (is_bullet(item[0]) and path not in self.erasure.emptied):
            add_statement(self.erasure, item)

    def _learn_phrases(self, old: str, new: str) -> None:
        for phrase in _replaced(old, new):
            words, _ = markdown.read_item(phrase.split("\n"), 0)
            if len(words.encode(errors="replace")) >= _SHORTEST_PHRASE and ERASED not in words:
                self.erasure.phrases.add(words)

    # What the unsent changes made of it

    def follow(self, commit: Commit) -> None:
        """Erased lines may since have been distilled, reworded or moved."""
        erasure = self.erasure
        if len(commit.parents) != 1:
            return
        parent = self._objects.commit(commit.parents[0]).tree
        sources = [v.split(" ", 1) for name, v in commit.trailers if name == "Source-Entry"]
        differences = trees.differences(self._objects, parent, commit.tree)
        written = [
            (p, was, now) for p, was, now in differences if now and now[0] in trees.FILE_MODES
        ]
        self._follow_renames(parent, {path: now[1] for path, was, now in written if not was})
        for path, was, now in written:
            old = read_lines(self._objects.read(was[1])) if was and was[0] == now[0] else []
            new = read_lines(self._objects.read(now[1]))
            entries = [entry for entry, *target in sources if target == [path]]
            for entry, span in zip(entries, markdown.item_spans(new, len(old)), strict=False):
                if entry in erasure.entries:
                    erasure.add_item(path, new[span.start : span.stop])
            if heads := erasure.heads.get(path):
                reworded = diff(Note(old), Note(new)).reworded.items()
                heads.update([new[j].rstrip() for i, j in reworded if old[i].rstrip() in heads])
            for line in filter(is_distinctive, set(new).difference(old)):
                if any(line.rstrip() in lines for lines in erasure.heads.values()):
                    erasure.add_item(path, [line])

    def _follow_renames(self, parent: str, created: dict[str, str]) -> None:
        """In a renamed or copied file, even the lines that could be chance are the same."""
        if not created:
            return
        erasure, read = self.erasure, self._objects.read
        erased = {oid: remaining for (_, oid), remaining in self.binaries.items()}
        self.binaries |= {(p, oid): erased[oid] for p, oid in created.items() if oid in erased}
        items = {path: trees.lookup(self._objects, parent, path) for path in erasure.heads}
        old = {
            p: read(item[1]) for p, item in items.items() if item and item[0] in trees.FILE_MODES
        }
        new = {path: read(oid) for path, oid in created.items()} if old else {}
        for source, path in renames(old, new).items():
            erasure.heads.setdefault(path, set()).update(erasure.heads[source])
            erasure.tails.setdefault(path, set()).update(erasure.tails[source])
            if source in erasure.emptied:
                erasure.emptied.add(path)


def _is_erased_form(line: str, others: list[str]) -> bool:
    return ERASED in line and any(_spans(other, line) for other in others)


def _replaced(old: str, new: str) -> Iterator[str]:
    """The stretches of `old` that stand as a marker in `new`."""
    before, after = old.split("\n"), new.split("\n")
    anchors = [(i, j) for i, j in enumerate(match(before, after)) if j >= 0]
    bounds = [(-1, -1), *anchors, (len(before), len(after))]
    for (i, j), (next_i, next_j) in pairwise(bounds):
        was, remaining = "\n".join(before[i + 1 : next_i]), "\n".join(after[j + 1 : next_j])
        if ERASED in remaining:
            for start, end in _fitted(was, remaining) or _aligned(was, remaining):
                # Before a cut stands only the start of the text, which may be any common word.
                if not CUT.match(was, end):
                    yield was[start:end]


def _spans(old: str, new: str) -> list[tuple[int, int]]:
    """What the markers of `new` stand for in `old`, if nothing else differs."""
    first, *between, last = new.split(ERASED)
    if not (old.startswith(first) and old.endswith(last)):
        return []
    spans, start, limit = [], len(first), len(old) - len(last)
    for piece in between:
        if (end := old.find(piece, start + 1, limit)) < 0:
            return []
        spans.append((start, end))
        start = end + len(piece)
    return [*spans, (start, limit)] if start < limit else []


def _fitted(old: str, new: str) -> list[tuple[int, int]]:
    spans = _spans(old, new)
    # One erasure has one text. Anything else may be two lines that only look alike.
    texts = {" ".join(old[a:b].split()) for a, b in spans}
    return spans if len(texts) == 1 and old.count("\n") == new.count("\n") else []


def _aligned(old: str, new: str) -> Iterator[tuple[int, int]]:
    was, remaining = re.findall(_TOKENS, old), re.findall(_TOKENS, new)
    for _, a, a_end, b, b_end in SequenceMatcher(
        None, was, remaining, autojunk=False
    ).get_opcodes():
        if ERASED not in remaining[b:b_end] or was[a:a_end] == remaining[b:b_end]:
            continue
        start, part = len("".join(was[:a])), "".join(was[a:a_end])
        rest = re.sub(f"(?:{re.escape(ERASED)})+", ERASED, "".join(remaining[b:b_end]))
        if rest.count(ERASED) > 1:  # several erasures within one word, or in unspaced text
            yield from ((start + first, start + last) for first, last in _spans(part, rest))
        else:
            before, _, after = rest.partition(ERASED)
            end = len(part) - len(after) * part.endswith(after)
            yield start + len(before) * part.startswith(before), start + end
