"""Times as gitmem writes them (UTC) and as people give them (local)."""

from __future__ import annotations

import time

from gitmem.errors import BadInput

DAY = 86_400
_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY}
_UNITS |= {"month": 30 * DAY, "year": 365 * DAY}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def to_minute(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%MZ", time.gmtime(moment))


def to_second(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))


def local_day(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))


def from_stamp(stamp: str | None) -> float | None:
    """An ISO time from a file, in UTC unless it names a zone; None when it is none."""
    import datetime

    try:
        parsed = datetime.datetime.fromisoformat(stamp or "")
        return parsed.replace(tzinfo=parsed.tzinfo or datetime.UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def age(seconds: float) -> str:
    """`just now`, `5 minutes ago`, `3 days ago`."""
    for unit in ("year", "month", "day", "hour", "minute"):
        number = int(seconds // _UNITS[unit])
        if number >= (2 if unit in ("year", "month") else 1):
            return f"{number} {unit}{'s' if number > 1 else ''} ago"
    return "just now"


def parse_when(text: str, now: float, *, end_of_day: bool = False) -> float:
    """A date, a time, a weekday or `2 days ago`. A bare day means its start or its end."""
    from datetime import datetime, timedelta

    words = " ".join(text.lower().split())
    if words == "now":
        return now
    if (seconds := _seconds_ago(text, words)) is not None:
        return now - seconds
    today = datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0, microsecond=0)
    days_back = {"today": 0, "yesterday": 1}
    for number, name in enumerate(_WEEKDAYS):
        days_back[name] = (today.weekday() - number) % 7
        days_back[f"last {name}"] = days_back[name] or 7
    try:
        if words in days_back:
            day = today - timedelta(days=days_back[words])
        else:
            day = datetime.fromisoformat(words.upper())
            if len(words) > len("2026-12-25"):
                if day.timestamp() != day.replace(fold=1).timestamp():
                    raise _ambiguous(
                        text, "either side of the clocks' change", "Add its zone: +01:00"
                    )
                return day.timestamp()
        return (day + timedelta(days=1)).timestamp() - 1 if end_of_day else day.timestamp()
    except (ValueError, OverflowError):
        raise BadInput(
            "bad-time",
            f"{text!r} is not a time that gitmem can read.",
            "Use a date (2026-12-25, 2026-12-25T14:00), yesterday, a weekday or '2 days ago'.",
        ) from None


def _seconds_ago(text: str, words: str) -> int | None:
    """`2 days ago`, `3h`, `last week`. A unit may be cut short while it can mean only one thing."""
    import re

    ago = re.fullmatch(r"(?:(\d{1,6})[ .]?|(an?|last)[ .])([a-z]+?)s?(?:[ .]ago)?", words)
    if not ago:
        return None
    names = [*_UNITS, *_WEEKDAYS] if ago[2] == "last" else _UNITS
    meanings = [name for name in names if name.startswith(ago[3])]
    if len(meanings) > 1:
        raise _ambiguous(text, " or ".join(meanings), "Write the word out.")
    return int(ago[1] or 1) * _UNITS[meanings[0]] if meanings and meanings[0] in _UNITS else None


def _ambiguous(text: str, meanings: str, hint: str) -> BadInput:
    return BadInput("bad-time", f"{text!r} could mean {meanings}.", hint)
