"""An item in plain words."""

from __future__ import annotations

import os
import time

from gitmem.features.inbox.folding import DAILY, FILE, GIT, MISDATED, MOVED, OLDER, SWEEP
from gitmem.features.inbox.items import ADDED, DOUBLED, REMOVED, RETURNED
from gitmem.text.plain import count, shorten
from gitmem.text.times import DAY, local_day

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.inbox.folding import Bundle
    from gitmem.features.inbox.items import Part

_SECTION_LENGTH = 36


def day_of(moment: float) -> str:
    """`today`, `yesterday`, `on 3 March`, and with the year if that is another."""
    now = time.time()
    for name, day in (("today", now), ("yesterday", now - DAY)):
        if local_day(moment) == local_day(day):
            return name
    then = time.localtime(moment)
    year = "" if then.tm_year == time.localtime(now).tm_year else f" {then.tm_year}"
    return f"on {then.tm_mday} {time.strftime('%B', then)}{year}"


def title_of(bundle: Bundle, shown: dict[str, str]) -> str:
    """`shown` gives each path as the reader would type it."""
    if bundle.fold == OLDER:
        return "Older changes"
    paths = bundle.paths
    if bundle.fold in (DAILY, MISDATED) and paths[1:]:
        return "Daily notes"
    if bundle.fold == MOVED:
        paths = sorted({part.path for part in bundle.parts if part.kind == REMOVED})
    return title_for([shown[path] for path in paths])


def title_for(paths: list[str]) -> str:
    """Two files are named, and more by the folder that they share."""
    if len(paths) <= 2:
        return " and ".join(paths)
    folder = os.path.commonpath([f"./{path}" for path in paths])
    return count(len(paths), "file") + (
        f" in {'/' * (paths[0][0] == '/')}{folder}/" if folder else ""
    )


def summary_of(bundle: Bundle, shown: dict[str, str]) -> str:
    parts, source = bundle.parts, bundle.source
    when = day_of(source.time)
    authors = {member.source.who for member in bundle.members} or {source.who}
    who = source.who if len(authors) == 1 or bundle.is_urgent else ""
    if bundle.fold in (DAILY, MISDATED):
        days = sorted({part.path.rpartition("/")[2][:10] for part in parts})
        span = f"from {days[0]} to {days[-1]}" if days[1:] else when
        span = f"to those of {days[0]} {when}" if bundle.paths[1:] and not days[1:] else span
        said = _sentence(_tally(parts), span, who or "by others" * source.is_foreign)
        return f"an unlikely date: {said}" if bundle.fold == MISDATED else said
    if bundle.fold == OLDER:
        return f"{_tally(parts)} in {count(len(bundle.paths), 'file')}, the last {when}"
    if bundle.fold == MOVED:
        return _sentence(_move(parts, shown), when, who)
    if bundle.fold == SWEEP:
        events = {part.event for part in parts}
        what = events.pop() if len(events) == 1 else None
        return _sentence(
            f"{what} ({count(_size(parts), 'line')})" if what else _tally(parts), when, who
        )
    if bundle.fold == GIT:
        return _sentence(_tally(parts), when, who or f"{source.who}, and others before it")
    if bundle.fold == FILE:
        return _sentence(_tally(parts), when, who)
    if bundle.kind == RETURNED:
        return f"{_sentence('back again', when, who)}; {_withdrawal(parts[-1])}"
    if parts[0].alarm and not (parts[0].removed or parts[0].event):
        return parts[0].alarm  # the file cannot be read, and nobody knows since when
    said = _sentence(_deed(parts), when, who)
    return f"{said}; {parts[0].account}" if parts[0].account else said


def _sentence(*pieces: str) -> str:
    return " ".join(piece for piece in pieces if piece)


def _size(parts: list[Part]) -> int:
    return sum(len(part.added) + len(part.removed) - len(part.pairs) for part in parts)


def _tally(parts: list[Part]) -> str:
    """`12 lines added, 3 changed and 4 removed`."""
    changed = sum(len(part.pairs) for part in parts)
    numbers = {
        "added": sum(len(part.added) for part in parts) - changed,
        "changed": changed,
        "removed": sum(len(part.removed) for part in parts) - changed,
    }
    some = [(verb, number) for verb, number in numbers.items() if number]
    if not some:
        return "changed"
    said = [f"{count(some[0][1], 'line')} {some[0][0]}", *(f"{n:,} {verb}" for verb, n in some[1:])]
    return " and ".join(filter(None, (", ".join(said[:-1]), said[-1])))


def _deed(parts: list[Part]) -> str:
    """Of parts of one kind in one file."""
    part, lines = parts[0], count(_size(parts), "line")
    old, new = (_shared_section(parts, side) for side in (0, 1))
    if part.event and not _size(parts):
        return part.event
    if part.event == "deleted":
        return f"deleted, with {lines},"
    if part.event == "created" and part.kind == ADDED:
        return f"{lines} added to a new file"
    if part.alarm:
        return part.alarm + (f" from {old}" if old and part.alarm.endswith("lost") else "")
    if part.is_whole:
        return "rewritten"
    if part.kind == ADDED:
        return f"{lines} added" + (f" to {new}" if new else "")
    if part.kind == REMOVED:
        return f"{lines} removed" + (f" from {old}" if old else "")
    if part.kind == DOUBLED:
        return f"{lines} written twice" + (f" in {new}" if new else "")
    if all(sorted(map(str.rstrip, p.added)) == sorted(map(str.rstrip, p.removed)) for p in parts):
        if old == new:
            return f"{lines} moved" + (f" within {new}" if new else "")
        return f"{lines} moved" + (f" from {old}" if old else "") + (f" to {new}" if new else "")
    return f"{lines} changed" + (f" in {new}" if new else "")


def _shared_section(parts: list[Part], side: int) -> str:
    names = {part.sections[side] for part in parts}
    name = names.pop() if len(names) == 1 else ""
    return f'"{shorten(name, _SECTION_LENGTH)}"' if name else ""


def _move(parts: list[Part], shown: dict[str, str]) -> str:
    left = [line.strip() for part in parts for line in part.removed]
    came = [line.strip() for part in parts for line in part.added]
    targets = sorted({part.path for part in parts if part.added})
    where = shown[targets[0]] if len(targets) == 1 else count(len(targets), "file")
    moved = sum(map(set(came).__contains__, left))
    is_renamed = len(parts) == 2 and {part.event for part in parts} == {"deleted", "created"}
    what = f"renamed to {where}" if is_renamed else f"{count(moved, 'line')} moved to {where}"
    others = {"added": sum(x not in set(left) for x in came), "removed": len(left) - moved}
    rest = " and ".join(f"{number:,} {verb}" for verb, number in others.items() if number)
    return f"{what}, with {rest}," if rest else what


def _withdrawal(part: Part) -> str:
    last = max(part.withdrawals, key=lambda withdrawal: withdrawal["seq"])
    if last["is_correction"]:
        what = "you corrected it"
    else:
        what = "you took it out" if last["by_person"] else "it was rolled back"
    return f"{what} {day_of(last['time'])}"
