"""The changes that the caller may see, newest first, with their trailers and diffs."""

from collections.abc import Iterator

from gitmem.features.audit.log import log_entry
from gitmem.features.report.reading import Data, Reading
from gitmem.history import queries
from gitmem.history.patches import change_name, file_patch
from gitmem.history.pending import read_proposal
from gitmem.note.forms import is_prose
from gitmem.store.index import Change, Step
from gitmem.text.document import read_lines
from gitmem.text.formats.message import PRIVATE_KINDS, parse_message
from gitmem.text.matching import common_length
from gitmem.text.plain import visible

_SAID_ALREADY = ("Gitmem-Id", "Gitmem-Kind", "Session-Key", "Origin")
_CHARACTERS_PER_NUMBER = 7
_READ_PER_KEPT = 10  # reading a character takes this much less room than keeping one
_LINES_BEFORE = 3  # that a diff shows above a change
_CHANGES_PER_STEP = 200  # of the progress bar


def timeline(reading: Reading, which: "queries.Which") -> Data:
    """The newest of these changes, and the texts that their diffs name by number."""
    store, last = reading.store, reading.moment.last
    which["before"] = last + 1
    total, seen = queries.count(store, **which)
    which["visible"] = True
    changes = queries.changes(store, limit=reading.limits.changes, **which)
    reading.omitted["hidden-changes"] = total - seen
    reading.omitted["old-changes"] = seen - len(changes)
    diffs, undone = _Diffs(reading), queries.undone(store)
    listed = []
    for done, change in enumerate(changes, 1):
        trailers = [[reading.text(name), reading.text(value)] for name, value in _trailers(change)]
        listed.append(summary(reading, change) | {"trailers": trailers} | diffs.of(change))
        if change.seq in undone:
            listed[-1]["isUndone"] = True
        if done % _CHANGES_PER_STEP == 0:
            store.report("Reading changes", done, len(changes))
    return {
        "changes": listed,
        "texts": list(diffs.numbers),
        "older": seen - len(changes),
        "span": queries.time_span(store),
    }


def _trailers(change: Change) -> Iterator[tuple[str, str]]:
    """A proposal's items are given in words, not as they are stored."""
    for name, value in parse_message(change.message)[1]:
        if not change.id or name not in (*_SAID_ALREADY, "Item"):
            yield name, value
    if change.kind == "proposal":
        for item in read_proposal(change).items:
            instead = f" (in place of: {item.replaces.strip()})" if item.replaces else ""
            yield f"Item {item.n}", f"{item.text or '(nothing)'} → {item.target}{instead}"


def name_of(change: Change) -> str:
    """Its ID, which outlasts a `forget`; a commit that gitmem did not make has only a hash."""
    return change.id or change.commit[:12]


def summary(reading: Reading, change: Change) -> Data:
    """What `log` says of a change, and whether it holds what was there before gitmem."""
    entry = log_entry(reading.store, change)
    said = {
        "subject": entry.subject.removeprefix(f"{entry.kind}: "),
        "session": entry.session,
        "origin": entry.origin or "unknown",
        "author": entry.author,
        "approver": entry.approved_by,
        "via": entry.approved_via,
    }
    return {
        "id": name_of(change),
        "commit": change.commit[:12],
        "kind": change.kind,
        "time": change.time,
        **{name: reading.text(value) for name, value in said.items() if value},
        **({"isGiven": True} if change.seq <= reading.moment.first_snapshot else {}),
        **({"isImported": True} if change.trailers("Imported-From") else {}),
    }


class _Diffs:
    """Spends the room for diffs on the changes that it is given first.

    A line is kept once, though it comes again as context, and when it is removed.
    """

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._room = reading.limits.diff_characters
        self._room_for_words = reading.limits.word_characters
        self.numbers: dict[str, int] = {}

    def of(self, change: Change) -> Data:
        reading, store = self._reading, self._reading.store
        files, hidden, is_cut = [], 0, False
        lines_left = reading.limits.diff_lines
        cut_words: set[str] = set()
        is_unsearched = False
        # Notes get the room before scripts and data do.
        for step in sorted(
            queries.own_steps(store, change.seq), key=lambda s: not is_prose(s.path)
        ):
            if not (step.old or step.new):
                continue
            old, new = reading.moment.data(step.old), reading.moment.data(step.new)
            if not store.scope.sees(step.path, old, new):
                hidden += 1
                continue
            file: Data = {"path": reading.text(step.path), "change": change_name(old, new)}
            files.append(file)
            if lines_left > 0 and self._room > 0:
                lines_left -= self._add_hunks(file, step, lines_left)
            if lines_left < 0 or "hunks" not in file:
                is_cut = True
                is_unsearched |= not (is_prose(step.path) and self._add_words(cut_words, step))
        reading.omitted["hidden-diffs"] += hidden
        reading.omitted["diffs"] += is_cut
        is_private = change.kind in PRIVATE_KINDS
        rare: Data = {
            "hidden": hidden,
            "isCut": is_cut,
            "flag": is_private and reading.scope_flag(),
        }
        rare |= {"cutWords": visible(" ".join(sorted(cut_words))), "isUnsearched": is_unsearched}
        return {"files": files} | {name: value for name, value in rare.items() if value}

    def _add_words(self, words: set[str], step: Step) -> bool:
        """For the text filter, the words of a diff that is not shown whole. False without room."""
        if self._room_for_words <= 0:
            return False
        before, after = map(read_lines, self._differing(step)[1:])
        changed = set(before).symmetric_difference(after)
        # In their order, since a secret can span lines.
        lines = list(filter(changed.__contains__, (*before, *after)))
        text = "\n".join(self._reading.masked(lines, step.path))
        found = set(text.lower().split()) - words
        self._room_for_words -= len(text) // _READ_PER_KEPT + sum(map(len, found))
        words |= found
        return True

    def _add_hunks(self, file: Data, step: Step, most: int) -> int:
        """Add up to `most` lines. Returns how many the diff has."""
        skipped, old, new = self._differing(step)
        if not (old and new):  # all of it came or went, so there is nothing to compare
            lines, sign = read_lines(old or new), "-" if old else "+"
            numbers = list(map(self._number, self._reading.lines(lines, step.path, most)))
            hunks = [[1, 1, sign * len(numbers), numbers]] if lines else []
            file |= {"removed" if old else "added": len(lines), "hunks": hunks}
            return len(lines)
        patch = file_patch(file["path"], old, new)
        file |= {"added": patch.added, "removed": patch.removed, "hunks": []}
        total = 0
        for hunk in patch.hunks:
            if total < most:
                texts = self._reading.lines([x.text for x in hunk.lines], step.path, most - total)
                signs = "".join(line.sign for line in hunk.lines[: len(texts)])
                numbers = [self._number(text) for text in texts]
                starts = (skipped + hunk.old_start, skipped + hunk.new_start)
                file["hunks"].append([*starts, signs, numbers])
            total += len(hunk.lines)
        return total

    def _differing(self, step: Step) -> tuple[int, bytes, bytes]:
        """Both versions without most of the lines that they start with, and how many those are.

        Logs only grow, so that is nearly all of a history's bytes.
        """
        old, new = (self._reading.moment.data(blob) or b"" for blob in (step.old, step.new))
        if b"\0" in old or b"\0" in new:  # not every line ends in a single byte
            return 0, old, new
        cut = common_length(old, new)
        for _ in range(_LINES_BEFORE + 1):
            cut = max(0, old.rfind(b"\n", 0, cut))
        cut += bool(cut)
        return old.count(b"\n", 0, cut), old[cut:], new[cut:]

    def _number(self, text: str) -> int:
        self._room -= _CHARACTERS_PER_NUMBER + (0 if text in self.numbers else len(text))
        return self.numbers.setdefault(text, len(self.numbers))
