"""What waits for the owner: the inbox, findings, notes that nothing watches, unshared entries."""

from collections.abc import Iterable

from gitmem.errors import Refused
from gitmem.features.findings.finding import Concern, FileFix
from gitmem.features.inbox import previews
from gitmem.features.inbox.gathering import Gathered, Subject
from gitmem.features.inbox.items import HELD, NOTICE, PROPOSAL, ItemFile, Move, Pair
from gitmem.features.report.reading import Data, Reading
from gitmem.features.review.result import Review
from gitmem.features.sessions.notebook import Notebook, all_keys
from gitmem.history.withdrawn import Withdrawn
from gitmem.store.layout import EXCLUDED
from gitmem.store.scan import Skipped
from gitmem.store.workspace import Store
from gitmem.text.plain import shorten
from gitmem.text.times import from_stamp

_ROWS_SHOWN_WHOLE, _PREVIEW_ROWS, _PREVIEW_WIDTH = 6, 4, 200


def inbox(reading: Reading, unwatched: list[Data]) -> Data:
    """Nobody is taken to have seen it, so the numbers of a list on a terminal hold."""
    gathered = Gathered(reading.store, has_room=True)
    items = [_item(reading, subject) for subject in gathered.subjects]
    named = {item["title"] for item in items}
    unnamed = [note for note in unwatched if note["path"] not in named]
    return {"inbox": items, "unwatched": unnamed, "hiddenItems": gathered.hidden}


def _item(reading: Reading, subject: Subject) -> Data:
    """What a person is to approve, and what others wrote, is never shortened."""
    item = subject.item()
    is_whole = item.kind in (PROPOSAL, HELD) or item.is_foreign
    waiting: dict[str, list[int]] = {}
    for part in subject.bundle.parts if subject.bundle else ():
        waiting.setdefault(subject.shown(part.path), []).extend(part.numbers)
    masked = [_masked(reading, file) for file in item.files]
    room, total, files = reading.limits.listed_lines, 0, []
    for file in masked:
        rows = previews.lines_of(file)
        total += len(rows)
        if not is_whole:
            rows = rows[:room]
            room -= len(rows)
        shown = reading.text if is_whole else reading.shortened
        files.append(
            {
                "path": reading.text(file.path),
                "rows": [[sign, shown(line), shown(old)] for sign, line, old in rows],
                "waiting": waiting.get(file.path, []),
            }
        )
    cut = total - sum(len(file["rows"]) for file in files)
    reading.omitted["item-lines"] += cut
    is_long = not is_whole and (total > _ROWS_SHOWN_WHOLE or len(files) > _PREVIEW_ROWS)
    short = item.replace(files=masked)
    preview = previews.preview(short, _PREVIEW_ROWS, _PREVIEW_WIDTH) if is_long else []
    verbs = () if item.kind == NOTICE else ("show", "keep", "undo")
    return {
        "id": item.id,
        "kind": item.kind,
        "urgent": item.urgent,
        "title": reading.text(item.title),
        "summary": reading.text(item.summary),
        "hint": item.hint and reading.text(item.hint),
        "files": files,
        "preview": [[line[0], reading.text(line[2:])] for line in preview],
        "isCut": cut > 0,
        # An ID is bound to the item's text, so a stale page cannot touch another line.
        "commands": {
            verb: f"gitmem inbox {verb} {item.id}{reading.scope_flag()}" for verb in verbs
        },
    }


def _masked(reading: Reading, file: ItemFile) -> ItemFile:
    """Before a preview cuts a secret in two."""
    lines = [*file.removed, *file.added]
    known = dict(zip(lines, reading.masked(lines), strict=True))

    def mask(line: str) -> str:
        return known[line] if line in known else reading.store.secrets.mask_text(line)

    return file.replace(
        **{name: list(map(mask, getattr(file, name))) for name in ("added", "removed", "rules")},
        changed=[Pair(old=mask(pair.old), new=mask(pair.new)) for pair in file.changed],
        moved=[Move(**{name: mask(text) for name, text in vars(m).items()}) for m in file.moved],
    )


def unwatched(reading: Reading, store: Store, skipped: Iterable[Skipped], top: str) -> list[Data]:
    """The notes that gitmem cannot record. `top` is how the folder's paths start on the page."""
    return [
        {"path": reading.text(top + file.path), "reason": reading.text(file.reason)}
        for file in skipped
        if file.is_unwatched_note() or f"{file.path}/" == store.layout.memory
        if file.reason != EXCLUDED and not store.layout.is_private(file.path)
    ]


def findings(reading: Reading, review: Review) -> list[Data]:
    most = reading.limits.listed_lines
    reading.omitted["findings"] = len(review.findings[most:])
    return [_finding(reading, found) for found in review.findings[:most]]


def _finding(reading: Reading, found: Concern) -> Data:
    places = [
        {
            "path": reading.text(place.path),
            "line": place.line,
            "text": shorten(reading.text(place.text or ""), _PREVIEW_WIDTH),
        }
        for place in found.places
    ]
    verbs = ("fix", "dismiss") if found.fix else ("dismiss",)
    return {
        "id": found.id,
        "code": found.code,
        "level": found.level,
        "path": reading.text(found.path),
        "message": reading.text(found.message),
        "remedy": reading.text(found.remedy),
        "places": places,
        "files": [_fix(reading, file) for file in found.fix or ()],
        "commands": {verb: f"gitmem review --{verb} {found.id}" for verb in verbs},
    }


def _fix(reading: Reading, file: FileFix) -> Data:
    """As an item's file."""
    rows = [
        *(["-", line, ""] for line in reading.lines([row.text for row in file.removed])),
        *(["~", reading.text(row.new), reading.text(row.old)] for row in file.replaced),
        *(["+", line, ""] for line in reading.lines(file.added)),
    ]
    return {"path": reading.text(file.path), "rows": rows}


def unshared_entries(reading: Reading) -> list[Data]:
    """The newest entries of the sessions that the caller may see."""
    store, withdrawn, found = reading.store, Withdrawn(reading.store), []
    for key in filter(store.scope.sees_session, all_keys(store)):
        try:
            entries = Notebook(store, key).entries()
        except Refused:  # its file is not tracked, and counted among those
            continue
        found += [
            (time, key, entry)
            for path, _, entry in entries
            if (time := from_stamp(entry.time))
            and not (withdrawn and withdrawn.find(entry.statement, path))
        ]
    found.sort(key=lambda one: one[0], reverse=True)
    most = reading.limits.listed_lines
    reading.omitted["entries"] = len(found[most:])
    return [
        {
            "time": time,
            "session": reading.text(key),
            "type": entry.type,
            "text": "\n".join(reading.lines(entry.statement.split("\n"))),
        }
        for time, key, entry in found[:most]
    ]
