"""A finding, and the change that would mend it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import xxhash

from gitmem.features.findings.pages import Page
from gitmem.record import Record
from gitmem.text.plain import raw

Spot = tuple[Page, int | None]  # a line by its index, or the whole note

DOUBLED, TWO_VALUES, STALE, GARBLED, SECRET = "doubled", "two-values", "stale", "garbled", "secret"
DEAD_LINK, ORPHAN, NOT_LOADED = "dead-link", "orphan", "not-loaded"


class Place(Record):
    path: str
    line: int | None = None
    text: str | None = None  # with its secrets masked


class RemovedLine(Record):
    line: int
    text: str


class ReplacedLine(Record):
    line: int
    old: str
    new: str


class FileFix(Record):
    """What a fix does to one file. `added` goes to the end of the file, or of `heading`."""

    path: str
    removed: list[RemovedLine] = []
    replaced: list[ReplacedLine] = []
    added: list[str] = []
    heading: str | None = None


class Concern(Record):
    level: str  # escalate, warn or mention
    code: str
    path: str
    message: str
    id: str = ""
    places: list[Place] = []
    fix: list[FileFix] | None = None  # None where no change is safe
    remedy: str = ""  # the fix in a few words, or what to do for lack of one


def id_of(texts: Iterable[str]) -> str:
    return xxhash.xxh3_64_hexdigest(raw("\0".join(texts)))[:8]


def places_of(spots: Sequence[Spot]) -> list[Place]:
    return [
        Place(path=page.name)
        if i is None
        else Place(path=page.name, line=i + 1, text=page.lines[i])
        for page, i in spots
    ]


def concern(
    code: str,
    spots: Sequence[Spot],
    message: str,
    fix: list[FileFix] | None,
    remedy: str,
    about: Iterable[str] = (),
) -> Concern:
    """Its ID holds while the places' text stands, and whatever else it is `about`."""
    places = places_of(spots)
    texts = sorted(f"{page.path} {'' if i is None else page.lines[i].strip()}" for page, i in spots)
    return Concern(
        level="warn",
        code=code,
        path=places[0].path,
        message=message,
        id=id_of([code, *texts, *about]),
        places=places,
        fix=fix,
        remedy=remedy,
    )
