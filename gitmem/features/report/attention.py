"""What the report opens on: the inbox, the notes that nothing watches, and unshared entries."""

from gitmem.errors import Refused
from gitmem.features.inbox.gathering import Gathered
from gitmem.features.inbox.items import HELD, NOTICE, PROPOSAL, Item
from gitmem.features.inbox.previews import with_places
from gitmem.features.report.reading import Data, Reading
from gitmem.features.sessions.notebook import Notebook, all_keys
from gitmem.history.withdrawn import Withdrawn
from gitmem.store.layout import EXCLUDED
from gitmem.text.times import from_stamp


def inbox(reading: Reading, files: list[Data]) -> list[Data]:
    """Every item. The lines that wait are also marked in their files."""
    gathered = Gathered(reading.store)
    items = [subject.item() for subject in gathered.subjects]
    reading.omitted["hidden-items"] = gathered.hidden
    added: dict[str, set[str]] = {}
    for item in items:
        if item.kind not in (PROPOSAL, HELD):
            for file in item.files:
                added.setdefault(reading.text(file.path), set()).update(reading.lines(file.added))
    for shown in files:
        waiting = added.get(shown["path"], ())
        numbered = enumerate(shown["lines"], 1)
        shown["waiting"] = [n for n, x in numbered if x["text"] in waiting and x["text"].strip()]
    return [_item(reading, item) for item in items]


def _item(reading: Reading, item: Item) -> Data:
    """What a person is to approve is never shortened."""
    is_offer = item.kind in (PROPOSAL, HELD)
    room = most = reading.limits.listed_lines
    is_cut, files = False, []
    for file in item.files:
        sides: Data = {}
        for name, lines in (("removed", file.removed), ("added", file.added)):
            sides[name] = (
                list(map(reading.text, lines)) if is_offer else reading.lines(lines)[:room]
            )
            room = max(0, room - len(lines))
            reading.omitted["item-lines"] += len(lines) - len(sides[name])
            is_cut |= len(lines) > len(sides[name])
        sides["moved"] = reading.lines([with_places(move) for move in file.moved])[:most]
        files.append({"path": reading.text(file.path), **sides})
    verbs = () if item.kind == NOTICE else ("show", "keep", "undo")
    return {
        "id": item.id,
        "kind": item.kind,
        "urgent": item.urgent,
        "title": reading.text(item.title),
        "summary": reading.text(item.summary),
        "hint": item.hint and reading.text(item.hint),
        "files": files,
        "isCut": is_cut,
        # An ID is bound to the item's text, so a stale report cannot touch another line.
        "commands": {
            verb: f"gitmem inbox {verb} {item.id}{reading.scope_flag()}" for verb in verbs
        },
    }


def unwatched(reading: Reading, items: list[Data]) -> list[Data]:
    """The notes that gitmem cannot record, unless an item says so already."""
    store, named = reading.store, {item["title"] for item in items}
    return [
        {"path": reading.text(skipped.path), "reason": skipped.reason}
        for skipped in reading.moment.skipped
        if skipped.is_unwatched_note() or f"{skipped.path}/" == store.layout.memory
        if skipped.reason != EXCLUDED and not store.layout.is_private(skipped.path)
        if skipped.path not in named
    ]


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
