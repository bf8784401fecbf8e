"""The days that a line names."""

from __future__ import annotations

import re
from datetime import date
from typing import NamedTuple

from gitmem.text.vocabulary import MONTHS

_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + "|sept"
_NTH = r"(?:st|nd|rd|th|\.)?"
_FORMS = [
    re.compile(rf"(?<![\d.]){form}(?!\d)", re.IGNORECASE)
    for form in (
        r"(?P<y>20\d\d)[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)",
        r"(?P<d>\d\d?)\.(?P<m>\d\d?)\.(?P<y>20\d\d)",
        r"(?:(?P<y>20\d\d) ?[年년] ?)?(?P<m>\d\d?) ?[月월] ?(?P<d>\d\d?) ?[日号號일]",
        rf"(?P<d>\d\d?){_NTH} (?P<m>{_MONTH})\b(?:,? (?P<y>20\d\d))?",
        rf"\b(?P<m>{_MONTH})\.? (?P<d>\d\d?)(?:st|nd|rd|th)?(?:,? (?P<y>20\d\d))?",
    )
]
_STAMP = re.compile(r"\W*(?:\d\d[-/]\d\d|\d\d?:\d\d|20\d\d-W?\d\d)\b(?![.:/]\w{3})")
has_digit = re.compile(r"\d").search


class Day(NamedTuple):
    start: int  # in the text
    year: int | None
    month: int
    day: int

    def near(self, written: date) -> date:
        """Without a year, the day that is nearest to the line's writing."""
        years = [self.year] if self.year else range(written.year - 1, written.year + 2)
        days = (date(year, self.month, 1).toordinal() + self.day - 1 for year in years)
        return date.fromordinal(min(days, key=lambda day: abs(day - written.toordinal())))


def days_in(text: str) -> list[Day]:
    found = []
    for form in _FORMS if has_digit(text) else ():
        for match in form.finditer(text):
            name = match["m"].lower()
            numbers = (n for n, month in enumerate(MONTHS, 1) if month.startswith(name))
            month, day = int(name) if name.isdigit() else next(numbers, 0), int(match["d"])
            if 1 <= month <= 12 and 1 <= day <= 31:
                found.append(Day(match.start(), int(match["y"] or 0) or None, month, day))
    return sorted(found, key=lambda day: day.start)


def starts_with_time(text: str) -> bool:
    """As each line of a log does."""
    if not has_digit(text[:16]):
        return False
    days = days_in(text[:40])
    return bool(_STAMP.match(text) or (days and not any(map(str.isalnum, text[: days[0].start]))))
