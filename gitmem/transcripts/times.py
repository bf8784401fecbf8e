"""Transcript times, brought to one form: ISO 8601 in UTC, with milliseconds and `Z`."""

from __future__ import annotations

import time

from gitmem.text.times import from_stamp

DAILY_RESET_HOUR = 4


def iso(value: object) -> str | None:
    """From an ISO string (UTC when it has no zone), or epoch seconds or milliseconds."""
    if isinstance(value, str) and len(value) == 24 and value[4::3][:6] + value[23] == "--T::.Z":
        return value
    seconds = epoch(value)
    if seconds is None:
        return None
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(whole)) + f".{milliseconds:03}Z"


def epoch(value: object) -> float | None:
    """The same as seconds; None for anything that is not a plausible time."""
    if isinstance(value, str):
        try:
            value = float(value)
        except ValueError:
            value = from_stamp(str(value).strip())
    if not isinstance(value, int | float) or not 1e8 < value < 1e14:
        return None
    return value / 1000 if value > 1e11 else value


def archive_time(name: str) -> str | None:
    """The time in a name such as `ID.jsonl.reset.2026-12-25T05-14-12.104Z`."""
    stamp = name.partition(".jsonl.")[2].partition(".")[2]
    if stamp[10:11] == "T":
        clock = stamp[11:].partition("Z")[0].replace("-", ":")
        return iso(f"{stamp[:10]}T{clock}Z")
    return iso(stamp.partition(".")[0])


def daily_reset_between(earlier: str | None, later: str | None) -> bool:
    """Whether OpenClaw's default daily reset, in local time, fell due between the two."""
    start, end = epoch(earlier), epoch(later)
    if start is None or end is None:
        return False
    shift = DAILY_RESET_HOUR * 3600
    return time.localtime(start - shift)[:3] < time.localtime(end - shift)[:3]
