"""Every question that a feature asks of history. Only this file and the index know its SQL."""

from __future__ import annotations

from gitmem.text.formats.message import OUTSIDE_KINDS, PRIVATE_KINDS
from gitmem.text.plain import from_raw, raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict, Unpack

    from gitmem.store.index import Change, Step
    from gitmem.store.workspace import Store

    class Which(TypedDict, total=False):
        """All that is given must hold. A value of None matches nothing."""

        seq: int
        after: int  # a change's number, as is `before`
        before: int
        since: float  # a time, as is `until`; both ends count
        until: float
        id: str | None
        commit: str
        kind: str | tuple[str, ...]
        session: str | None
        origin: str
        approver: str
        trailer: tuple[str, str | None]  # its name, and its value or None for any
        touching: str  # a file or a folder that the change altered
        visible: bool  # True leaves out the other sessions' private changes


LIVE = 2**62  # the number of the change that the unrecorded edits would be

_COMPARISONS = {
    **{name: f"{name} = ?" for name in ("seq", "id", "kind", "session", "origin", "approver")},
    "commit": "oid = ?",
    "after": "seq > ?",
    "before": "seq < ?",
    "since": "time >= ?",
    "until": "time <= ?",
}
_STEPS_UNDER = "SELECT seq FROM steps WHERE path >= ? AND path < ? AND (path = ? OR path > ?)"


def _condition(store: Store, name: str, value: Any) -> tuple[object, ...]:
    """SQL, and then its values."""
    if name == "trailer":
        ending = "" if value[1] is None else f"{value[1]}\n"
        return "instr(message, ?)", raw(f"\n{value[0]}: {ending}")
    if name == "touching":
        under = (top := raw(value), top + b"0", top, top + b"/")
        # Apart, since a subquery that names a change's column runs again for every change.
        altered = f"EXISTS ({_STEPS_UNDER} AND seq = changes.seq AND old IS NOT new)"
        return f"seq IN ({_STEPS_UNDER}) AND (kind != 'merge' OR {altered})", *under, *under
    if name == "visible":
        is_open = int(store.scope.all_sessions or not value)
        own = "coalesce(session = ?, 0)"
        return f"({is_open} OR kind NOT IN {PRIVATE_KINDS} OR {own})", store.scope.session
    if isinstance(value, tuple):
        return f"{name} IN ({','.join('?' * len(value))})", *value
    return _COMPARISONS[name], value


def _where(store: Store, which: Which, *more: tuple[object, ...]) -> tuple[Any, ...]:
    parts = [*(_condition(store, name, value) for name, value in which.items()), *more]
    condition = " AND ".join(str(part[0]) for part in parts) or "1"
    return condition, *(value for part in parts for value in part[1:])


# Changes


def changes(store: Store, *, limit: int = -1, **which: Unpack[Which]) -> list[Change]:
    """Newest first."""
    return store.index.changes(*_where(store, which), limit=limit)


def newest(store: Store, **which: Unpack[Which]) -> Change | None:
    return next(iter(changes(store, limit=1, **which)), None)


def change(store: Store, seq: int) -> Change:
    return changes(store, seq=seq)[0]


def count(store: Store, **which: Unpack[Which]) -> tuple[int, int]:
    """How many match, and how many of those the caller may see."""
    visible, viewer = _condition(store, "visible", True)
    condition, *values = _where(store, which)
    query = f"SELECT count(*), total({visible}) FROM changes WHERE {condition}"
    ((total, seen),) = store.index.rows(query, viewer, *values)
    return total, int(seen)


def time_span(store: Store) -> tuple[int, int]:
    ((first, last),) = store.index.rows("SELECT min(time), max(time) FROM changes")
    return first or 0, last or 0


def ids(store: Store, **which: Unpack[Which]) -> set[str]:
    return _distinct(store, "id", which)


def sessions(store: Store, **which: Unpack[Which]) -> list[str]:
    return sorted(_distinct(store, "session", which))


def _distinct(store: Store, column: str, which: Which) -> set[str]:
    condition, *values = _where(store, which)
    query = f"SELECT DISTINCT {column} FROM changes WHERE {condition}"
    return {value for (value,) in store.index.rows(query, *values) if value is not None}


def partly_named(store: Store, part: str) -> list[Change]:
    """Those whose ID ends so, or whose hash starts so."""
    past_hashes = part if part.strip("0123456789abcdef") else f"{part}g"
    return store.index.changes(
        "seq IN (SELECT seq FROM changes WHERE substr(id, ?) = ?"
        " UNION SELECT seq FROM changes WHERE oid >= ? AND oid < ?)",
        *(-len(part), part, part, past_hashes),
    )


def last_made_by(store: Store, moment: float) -> Change | None:
    """By the clock first: a merge or an import numbers old changes after newer ones."""
    latest = "time = (SELECT max(time) FROM changes WHERE time <= ?)"
    return next(iter(store.index.changes(latest, moment, limit=1)), None)


def first_snapshot(store: Store) -> int:
    """Its number, or 0."""
    query = "SELECT coalesce(min(seq), 0) FROM changes WHERE kind = 'snapshot'"
    return int(store.index.rows(query)[0][0])


def last_active(store: Store) -> dict[str, int]:
    """The time of each session's newest change."""
    return dict(store.index.rows("SELECT session, max(time) FROM changes GROUP BY session"))


def outside_changes_beside(
    store: Store, seq: int, most: int, *, later: bool
) -> list[tuple[int, str]]:
    """The number and kind of the nearest edits and snapshots, nearest first."""
    side = "seq > ? ORDER BY seq" if later else "seq < ? ORDER BY seq DESC"
    query = f"SELECT seq, kind FROM changes WHERE kind IN {OUTSIDE_KINDS} AND {side} LIMIT {most}"
    return store.index.rows(query, seq)


# Trailers that the index keeps apart


def links(store: Store, name: str, starting: str = "") -> list[tuple[str, int]]:
    """Every value of a trailer that starts so, with its change's number, oldest first."""
    query = "SELECT value, seq FROM links WHERE name = ? AND value >= ? AND value < ? ORDER BY seq"
    found = store.index.rows(query, name, raw(starting), raw(starting) + b"\xff")
    return [(from_raw(value), seq) for value, seq in found]


def alarms_raised(store: Store) -> list[tuple[str, int, str]]:
    """Each alarm's path, with the number and the ID of the change that raised it, oldest first."""
    query = "SELECT value, seq, id FROM links JOIN changes USING (seq) WHERE name = 'Alarm'"
    found = store.index.rows(f"{query} ORDER BY seq")
    return [(from_raw(path), seq, change_id) for path, seq, change_id in found]


def undone(store: Store) -> dict[int, str]:
    """The changes that a rollback has undone, by number, unless it was undone itself."""
    query = (
        "SELECT links.seq, changes.seq, id FROM links JOIN changes ON id = CAST(value AS TEXT)"
        " WHERE name = 'Reverts' ORDER BY links.seq DESC"
    )
    found: dict[int, str] = {}
    for rollback, seq, change_id in store.index.rows(query):
        if rollback not in found:
            found[seq] = change_id
    return found


# What changes did to files. All lists of steps are oldest first.


def steps(store: Store, path: str | None = None, **which: Unpack[Which]) -> list[Step]:
    of_file = [] if path is None else [("path = ?", raw(path))]
    return store.index.steps(*_where(store, which, *of_file))


def own_steps(store: Store, seq: int) -> list[Step]:
    """Of a merge, only what differs from its first parent."""
    return store.index.steps("seq = ? AND (kind != 'merge' OR old IS NOT new)", seq)


def uncommon_steps_under(store: Store, folder: str) -> list[Step]:
    """All but those of entries and checkpoints, which are nearly all."""
    below = "path > ? AND path < ? AND kind NOT IN ('wal', 'checkpoint')"
    return store.index.steps(below, raw(folder), raw(folder) + b"\xff")


def outside_steps_under(store: Store, folder: str) -> list[Step]:
    """By way of the changes, since few of them touch a folder of sessions."""
    below = (
        f"seq IN (SELECT seq FROM changes WHERE kind IN {OUTSIDE_KINDS}) AND +path BETWEEN ? AND ?"
    )
    return store.index.steps(below, raw(folder), raw(folder) + b"\xff")


def steps_that_may_set_key(store: Store, path: str) -> list[Step]:
    """A key line changes only when a file is made, or from outside."""
    condition = "path = ? AND (old IS NULL OR kind NOT IN ('wal', 'checkpoint'))"
    return store.index.steps(condition, raw(path))


def deletions(store: Store) -> list[Step]:
    return store.index.steps("old IS NOT NULL AND new IS NULL")


def versions_of(
    store: Store, path: str, after: int, last: int
) -> list[tuple[str | None, str | None, int]]:
    """The blob before and after each change to a file, with that change's time."""
    query = (
        "SELECT old, new, time FROM steps JOIN changes USING (seq)"
        " WHERE path = ? AND seq > ? AND seq <= ? ORDER BY seq"
    )
    return store.index.rows(query, raw(path), after, last)


def last_changed(store: Store, after: int = 0) -> dict[str, int]:
    """Every path that has changed after that number, with the number of its newest change."""
    query = "SELECT path, max(seq) FROM steps WHERE seq > ? GROUP BY path"
    return {from_raw(path): seq for path, seq in store.index.rows(query, after)}
