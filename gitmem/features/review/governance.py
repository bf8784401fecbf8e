"""What a person should read, and the record that one has."""

from __future__ import annotations

import time

from gitmem.errors import Refused
from gitmem.features.findings.finding import Concern, Place, id_of
from gitmem.features.inbox.changes import Changes
from gitmem.features.review.result import Review, Unapproved
from gitmem.history import names, queries
from gitmem.history.approval import approver
from gitmem.history.delivery import deliver
from gitmem.history.queries import LIVE
from gitmem.history.versions import Versions
from gitmem.store.layout import ROOT_FILES
from gitmem.text import markdown
from gitmem.text.formats import metadata
from gitmem.text.formats.keys import key_of
from gitmem.text.plain import count, shell_path
from gitmem.text.times import DAY, from_stamp, local_day, to_second

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.history.delivery import Delivery
    from gitmem.store.workspace import Store

HUMAN, MIXED, AGENT = "human-authored", "mixed", "agent-authored"
_LEVELS = {"escalate": 90, "warn": 60, "mention": 30}  # days since the last review
_STALE_TOPIC_DAYS, _RECENT_DAYS = 30, 7


def findings(changes: Changes, lines: list[Unapproved]) -> list[Concern]:
    """Each holds its ID while its file stays as it is."""
    versions, waiting = changes.versions, {part.path for part in changes.parts}
    found = [f for path in _governed(versions) for f in _findings(versions, path, waiting)]
    by_path: dict[str, list[Place]] = {}
    for line in lines:
        by_path.setdefault(line.path, []).append(Place(path=line.path, line=line.line))
    for path, places in by_path.items():
        where = ", ".join(str(place.line) for place in places[:8]) + ", …" * (len(places) > 8)
        message = f"{count(len(places), 'line')} that nobody approved: {where}"
        unread = Concern(level="warn", code="unapproved", path=path, message=message)
        found.append(unread.replace(places=places))
    for finding in found:
        finding.id = id_of([finding.code, finding.path, versions.current(finding.path) or ""])
        finding.places = finding.places or [Place(path=finding.path)]
    return sorted(found, key=lambda finding: (-_LEVELS[finding.level], finding.path))


def _governed(versions: Versions) -> list[str]:
    store = versions.store
    folders = _subject_folders(store)
    return sorted(
        path
        for path in (versions.found.files if versions.found else ())
        if path in ROOT_FILES or (path.startswith(folders) and path.endswith(".md"))
    )


def _usual_class(store: Store, path: str) -> str:
    if path in ("SOUL.md", "PRINCIPLES.md"):
        return HUMAN
    is_root = path in ROOT_FILES and path != "LEARNINGS.md"
    return MIXED if is_root or path.startswith(f"{store.layout.memory}contacts/") else AGENT


def _findings(versions: Versions, path: str, waiting: set[str]) -> Iterator[Concern]:
    store, now = versions.store, time.time()
    document = store.read(path)
    if not store.scope.sees(path, document.data):
        return

    def finding(level: str, code: str, message: str) -> Concern:
        return Concern(level=level, code=code, path=path, message=message)

    said = metadata.provenance(document.lines)
    kind = said.get("provenance", _usual_class(store, path))
    if kind not in (HUMAN, MIXED, AGENT):
        yield finding("warn", "bad-header", f"provenance is none of {HUMAN}, {AGENT}, {MIXED}")
        kind = _usual_class(store, path)
    if not metadata.is_readable(document.lines):
        yield finding("mention", "bad-front-matter", "its front matter is not valid YAML")
    if kind != AGENT:
        reviewed = from_stamp(said.get("last-reviewed"))
        days = int((now - (reviewed or now)) // DAY)
        if not (said or store.layout.is_software_project):  # a team's file needs no mark of ours
            yield finding("mention", "no-header", "no provenance header, and never reviewed")
        elif said and reviewed is None:
            yield finding("mention", "never-reviewed", "no last-reviewed date (YYYY-MM-DD)")
        for level in [level for level, limit in _LEVELS.items() if days >= limit][:1]:
            yield finding(level, "review-due", f"last reviewed {days} days ago")
    steps = versions.steps_of(path)
    times = [
        now if step.seq == LIVE else queries.change(store, step.seq).time for step in steps[-50:]
    ]
    topics = f"{store.layout.memory}topics/"
    if path.startswith(topics) and not path.startswith(f"{topics}archive/"):
        # A snapshot can come long after the edit that it records.
        idle = int((now - min(*times[-1:], store.worktree.modified(path), now)) // DAY)
        if idle >= _STALE_TOPIC_DAYS:
            yield finding("mention", "stale-topic", f"unchanged for {idle} days; archive it?")
    if kind == HUMAN:
        start = _reviewed_at(store).get(path, 0)
        recent = [
            step
            for step, moment in zip(steps[-50:], times, strict=True)
            if step.old and step.seq > start and now - moment <= _RECENT_DAYS * DAY
        ]
        if recent and path in waiting:
            command = f"gitmem diff --since '{_RECENT_DAYS} days ago' {shell_path(path)}"
            message = f"{count(len(recent), 'change')} this week; see {command}"
            yield finding("warn", "human-file-changed", message)


def _reviewed_at(store: Store) -> dict[str, int]:
    reviews = reversed(queries.changes(store, kind="review"))
    return {path: change.seq for change in reviews for path in change.trailers("Reviewed")}


def unapproved(changes: Changes) -> list[Unapproved]:
    """The lines that wait in the inbox, in the files that are meant to be curated."""
    store = changes.store
    folders = _subject_folders(store)
    found = []
    for part in changes.parts:
        path, source = part.path, changes.source(part.change)
        is_curated = store.layout.is_long_term_memory(path) or path == store.layout.knowledge
        is_seen = store.scope.all_sessions or store.scope.audiences().issuperset(part.audiences)
        if not (is_seen and (is_curated or path.startswith(folders))):
            continue
        moved = set(map(str.rstrip, part.removed))
        found += [
            Unapproved(
                path=path,
                line=number,
                text=text,
                id=source.id or None,
                tag=f"{source.kind}/{source.id}" if source.id else None,
                kind=source.kind,
                session=source.session,
                time=to_second(source.time) if source.id else None,
            )
            for number, text in zip(part.numbers, part.added, strict=False)
            if text.rstrip() not in moved and not markdown.is_structure(text)
        ]
    return sorted(found, key=lambda line: (line.path, line.line))


def record(store: Store, path: str, by: str | None, delivery: Delivery) -> Review:
    name, via = approver(store, by)
    with store.transaction() as change:
        document = change.read(path)
        if document.data is None:
            raise names.no_such_file(path)
        if store.layout.is_private(path) or key_of(document.data) or not path.endswith(".md"):
            problem = f"{path} is not a shared Markdown file, so it takes no review."
            raise Refused("bad-target", problem, "`gitmem review` lists the files that do.")
        values = {"last-reviewed": local_day(change.now), "reviewed-by": "Human"}
        if not metadata.provenance(document.lines):
            values = {"provenance": _usual_class(store, path), **values}
        if not path.startswith("users/"):  # OpenClaw's per-user profiles must get no header
            change.write_lines(path, metadata.with_provenance(document.lines, values))
        if not delivery.dry_run:
            change.record_edits([path])  # the review covers them, even if the header stays
        trailers = (("Reviewed", path), ("Approved-By", name), ("Approved-Via", via))
        draft = store.draft("review", path, *trailers).replace(origin="human-directed", author=name)
        return Review(**vars(deliver(change, draft, delivery, allow_empty=True)), reviewed=path)


def _subject_folders(store: Store) -> tuple[str, ...]:
    return tuple(f"{store.layout.memory}{name}/" for name in ("topics", "contacts"))
