"""The saved page's data in parts, for the live page to ask for as it needs them.

`timeline`, `paths`, `file` and `learned` are of one folder. The others cover all of the caller's.
"""

from __future__ import annotations

import xxhash

from gitmem.features.report import attention
from gitmem.features.report.files import mark_partly_undone, shared_files, shared_paths
from gitmem.features.report.reading import Data, Limits, Reading
from gitmem.features.report.timeline import timeline as changes_of
from gitmem.features.review.review import review as reviewed
from gitmem.features.search.search import search as searched
from gitmem.features.turn.labelled_search import labelled
from gitmem.git.refs import MAIN
from gitmem.history import names, queries
from gitmem.history.authors import LABELS
from gitmem.history.delivery import Delivery
from gitmem.store.project import Project, from_home
from gitmem.store.scan import scan
from gitmem.store.workspace import Store

# More can be asked for: a month's changes, one file, one line's story.
_FIRST_LOOK = Limits(changes=500, tracing_seconds=1)
_ALL_FILES = _FIRST_LOOK.replace(file_characters=2**62)
_MOST_HITS = 100


def folders(store: Store) -> Data:
    """Cheap enough to ask all the time. `stamp` changes with any head or any file."""
    reading, project = Reading(store, _FIRST_LOOK), Project(store)
    listed, unwatched, digest = [], [], xxhash.xxh3_64()

    def look_at(each: Store) -> None:
        found, top = scan(each), project.shown(each.root, "")
        digest.update(ascii((each.repo.refs.read(MAIN), found.files, found.skipped)).encode())
        listed.append({"name": reading.text(from_home(each.root)), "top": reading.text(top)})
        unwatched.extend(attention.unwatched(reading, each, found.skipped, top))

    project.each(look_at)
    digest.update(ascii((listed, store.warnings)).encode())
    return {"stamp": digest.hexdigest(), "folders": listed, "unwatched": unwatched}


def stamp(store: Store) -> Data:
    return {"stamp": folders(store)["stamp"]}


def inbox(store: Store) -> Data:
    before = folders(store)  # so that what comes meanwhile changes the stamp
    return before | attention.inbox(Reading(store, _FIRST_LOOK), before["unwatched"])


def review(store: Store) -> Data:
    result = reviewed(store, None, None, None, None, Delivery())
    return {"findings": attention.findings(Reading(store, _FIRST_LOOK), result)}


def search(store: Store, text: str) -> Data:
    reading = Reading(store, _FIRST_LOOK)
    found = labelled(store, searched(store, text, True, _MOST_HITS))
    hits = [
        {
            "path": reading.text(hit.path),
            "line": hit.line,
            "text": reading.lines([hit.text])[0],
            "time": hit.removed or hit.added,
            "label": "removed" if hit.line is None else LABELS.get(hit.whose or ""),
        }
        for hit in found.hits or found.related
    ]
    return {"hits": hits, "more": found.omitted, "isRelated": not found.hits}


def timeline(store: Store, since: int = 0, until: int = 0, change: str = "") -> Data:
    reading = Reading(store, Limits() if until else _FIRST_LOOK)
    which: queries.Which = {"since": since, "until": until} if until else {}
    store.catch_up()
    past = changes_of(reading, {"seq": names.resolve(store, change).seq} if change else which)
    mark_partly_undone(reading, past["changes"])
    return past


def paths(store: Store) -> Data:
    reading = Reading(store, _ALL_FILES)
    return {"paths": list(map(reading.text, shared_paths(reading)))}


def file(store: Store, path: str, line: int = 0) -> Data:
    """`path` is as the page shows it, and the file's `place` as the disk has it."""
    reading = Reading(store, _ALL_FILES)
    chosen = [each for each in reading.moment.blobs if each == path or reading.text(each) == path]
    chosen = shared_paths(reading, chosen)[:1]
    files, unlisted = shared_files(reading, chosen, [], line)
    placed = [each | {"place": place} for each, place in zip(files, chosen, strict=True)]
    return {"files": placed, "unlisted": unlisted}


def learned(store: Store, since: int) -> Data:
    """The files that have changed since then."""
    reading = Reading(store, _FIRST_LOOK)
    changed = {*reading.moment.live_steps, *(s.path for s in queries.steps(store, since=since))}
    files, unlisted = shared_files(reading, shared_paths(reading, changed), [])
    return {
        "files": files,
        "unlisted": unlisted,
        "entries": attention.unshared_entries(reading),
        "filesLeftOut": reading.omitted["files"],
    }
