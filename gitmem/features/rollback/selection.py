"""Which changes, and which of their lines, a rollback is asked to undo."""

from __future__ import annotations

from gitmem.errors import BadInput, Refused
from gitmem.features.rollback.naming import line_at
from gitmem.history import names, queries
from gitmem.history.queries import LIVE
from gitmem.note.forms import is_json_lines, is_prose
from gitmem.store.scope import other_session
from gitmem.store.settings import CONFIG_PATH
from gitmem.text import markdown
from gitmem.text.formats.entries import entry_id
from gitmem.text.formats.keys import check_key, key_of
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.matching import GONE
from gitmem.text.plain import shell_path, shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.history.lineage import FollowedLine, Lineage
    from gitmem.history.versions import Versions
    from gitmem.note.diff import Diff
    from gitmem.store.index import Change, Step

LinePlace = tuple[int, str, int]  # a change's number, a path, and an index


def has_lines(path: str, *versions: list[str]) -> bool:
    """Whether single lines of this file can go and come without breaking it."""
    is_listed = is_json_lines(path) or path == CONFIG_PATH
    return is_listed or all(is_prose(path, lines) for lines in versions)


class Selection:
    def __init__(self, versions: Versions, changes: list[Change]) -> None:
        self._versions = versions
        self.changes = sorted({item.seq: item for item in changes}.values(), key=lambda c: c.seq)
        self.steps = [step for item in self.changes for step in versions.steps_in(item.seq)]
        self.entry: str | None = None
        self.added: set[LinePlace] | None = None  # None stands for all of them
        self.removed: set[LinePlace] = set()
        self.live_lines: set[tuple[str, int]] = set()
        self.left_alone = 0  # files of other sessions

    @property
    def is_whole(self) -> bool:
        return self.added is None and not self.live_lines

    def takes(self, step: Step, index: int) -> bool:
        return self.added is None or (step.seq, step.path, index) in self.added

    def returns(self, step: Step, sides: Diff, index: int) -> bool:
        """A partial rollback puts back only what its own lines replaced."""
        if self.is_whole or (step.seq, step.path, index) in self.removed:
            return True
        if sides.follow(index) != GONE or step.kind != "distill":
            return self.takes(step, sides.follow(index))
        # A correction may put quite other words in a line's place.
        runs = (news for olds, news in sides.replacements if index in olds)
        return any(self.takes(step, new) for news in runs for new in news)

    def narrowed(self, followed_lines: list[FollowedLine], lineage: Lineage) -> list[FollowedLine]:
        """With lines named, the ones that ended up there."""
        if not self.live_lines:
            return followed_lines
        kept = [
            followed for followed in followed_lines if self.live_lines.intersection(followed.places)
        ]
        reached = {place for followed in kept for place in followed.places}
        for path, index in sorted(self.live_lines - reached):
            raise BadInput(
                "not-its-line",
                f"{path}:{index + 1} did not come from that change.",
                f"See where it came from with: gitmem why {shell_path(path)}:{index + 1}",
            )
        self.added = {(followed.step.seq, followed.step.path, followed.index) for followed in kept}
        for item in self.changes:  # an entry returns when all its lines are named
            for entry, (step, span) in lineage.distilled(item.seq).items():
                if entry and all((item.seq, step.path, index) in self.added for index in span):
                    self.removed |= _entry_lines(lineage, self._versions, item.seq, entry)
        return kept


def select(
    lineage: Lineage,
    versions: Versions,
    given: list[str],
    entry: str | None,
    lines: list[str],
    from_session: str | None,
    since: str | None,
    force: bool,
) -> Selection:
    store = versions.store
    ways = [entry is not None, bool(lines), from_session is not None]
    is_mixed = sum(ways) > 1 or (ways[2] and given) or (since is not None and not ways[2])
    if is_mixed or not (given or any(ways)):
        raise BadInput(
            "bad-call",
            "Say what to undo in one way: changes, --entry, --line, or --from-session [--since].",
            "Find the change with `gitmem log` or `gitmem why PATH:LINE`.",
        )
    if from_session is not None:
        return _of_session(versions, check_key(from_session), since)
    changes = [names.resolve(store, name) for name in given]
    if entry is not None:
        chosen = _of_entry(lineage, versions, changes, entry)
    elif lines:
        chosen = _of_lines(lineage, versions, changes, lines)
    else:
        chosen = Selection(versions, changes)
    for item in chosen.changes:
        if not names.may_see(store, item):
            raise other_session(item.name)
        is_first = item.kind == "snapshot" and item.trailers("Gitmem-Format")
        if is_first and chosen.is_whole and not force:
            raise Refused(
                "first-snapshot",
                f"{item.name} recorded the notes that were here first; undoing it removes them.",
                "Take out single lines with --line PATH:LINE, or add --force if you mean it.",
            )
    # These kinds gather many sessions' work, and only the owner's view undoes all of it.
    foreign = {
        (step.seq, step.path)
        for step in (chosen.steps if chosen.is_whole else ())
        if step.kind in (*OUTSIDE_KINDS, "merge")
        and not store.scope.sees(step.path, versions.data(step.old), versions.data(step.new))
    }
    chosen.steps = [step for step in chosen.steps if (step.seq, step.path) not in foreign]
    chosen.left_alone = len({path for _, path in foreign})
    return chosen


def _of_session(versions: Versions, key: str, since: str | None) -> Selection:
    """Its distillations, and the edits to shared files that a hook tied to it."""
    store = versions.store
    which = names.from_then_on(store, since) if since else {}
    if not queries.newest(store, session=key):
        raise BadInput(
            "unknown-session",
            f"No change came from the session {names.quoted(store, key)}.",
            "Keys are case-sensitive. See them with: gitmem session list --all-sessions",
        )
    which["session"], which["kind"] = key, ("distill", "edit")
    found = queries.changes(store, **which)

    def is_shared(step: Step) -> bool:
        has_key = key_of(versions.data(step.new or step.old))
        return not (store.layout.is_private(step.path) or has_key)

    chosen = Selection(versions, found)
    chosen.steps = [step for step in chosen.steps if step.kind == "distill" or is_shared(step)]
    touched = {step.seq for step in chosen.steps}
    chosen.changes = [item for item in chosen.changes if item.seq in touched]
    return chosen


def _of_entry(lineage: Lineage, versions: Versions, among: list[Change], name: str) -> Selection:
    store = versions.store
    bare = name.rpartition("/")[2]
    matches = [
        (value.partition(" ")[0], seq)
        for value, seq in queries.links(store, "Source-Entry")
        if len(bare) >= names.SHORTEST_NAME
        and value.partition(" ")[0].endswith(bare)
        and (not among or seq in [item.seq for item in among])
    ]
    if len({entry for entry, _ in matches}) > 1:
        raise BadInput("ambiguous-change", f"{name!r} names several entries.", "Give the whole ID.")
    if not matches:
        logged = None if among else names.lookup(store, name)
        if logged and logged.kind == "wal":
            return Selection(versions, [logged])
        raise BadInput(
            "unknown-entry",
            f"No {'such ' if among else ''}distillation has entry {names.quoted(store, name)}.",
            "`gitmem show CHANGE` lists a distillation's entries as Source-Entry.",
        )
    chosen = Selection(versions, [queries.change(store, seq) for _, seq in matches])
    chosen.entry, chosen.added = matches[0][0], set()
    for item in chosen.changes:
        blocks = lineage.distilled(item.seq)
        if chosen.entry in blocks:
            target, span = blocks[chosen.entry]
            chosen.added |= {(item.seq, target.path, index) for index in span}
        chosen.removed |= _entry_lines(lineage, versions, item.seq, chosen.entry)
    return chosen


def _entry_lines(lineage: Lineage, versions: Versions, seq: int, entry: str) -> set[LinePlace]:
    """The lines that a distillation took out of the session file for one entry."""
    found = set()
    for step in versions.steps_in(seq):
        if versions.store.layout.is_private(step.path):
            sides = versions.diff_of(step)
            for span in markdown.item_spans(sides.old):
                line = sides.old[span.start]
                if span.start in sides.deleted and entry == lineage.identify(
                    step.path, span.start, entry_id(line), step
                ):
                    found |= {(seq, step.path, index) for index in span}
    return found


def _of_lines(
    lineage: Lineage, versions: Versions, changes: list[Change], specs: list[str]
) -> Selection:
    """Each line is undone in the given change, or else in the one that last worded it."""
    store = versions.store
    places = {line_at(store, spec) for spec in specs}
    authors, unrecorded = [], set()
    for path, index in () if changes else places:
        worded = (e for e in lineage.trace(path, index) if e.action in ("added", "reworded"))
        event = next(worded, None)
        if not has_lines(path, store.read(path).lines):
            raise Refused(
                "whole-file",
                f"{path} is not prose, so a single line cannot be taken out of it.",
                f"Roll back the whole change, or: gitmem restore {shell_word(path)} --at WHEN",
            )
        if event is None or event.step.seq == LIVE:
            unrecorded.add(event.step.path if event else path)
        else:
            authors.append(queries.change(store, event.step.seq))
    chosen = Selection(versions, changes or authors)
    chosen.steps += [step for step in versions.steps_in(LIVE) if step.path in unrecorded]
    chosen.live_lines = places
    return chosen
