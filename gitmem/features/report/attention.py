"""What waits for the owner: standing alarms, open proposals and unapproved shared lines."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitmem.features.sharing.distill import pending
from gitmem.features.sharing.review import unapproved_lines
from gitmem.features.watchdog.verify import verify
from gitmem.text.times import from_stamp

if TYPE_CHECKING:
    from gitmem.features.report.reading import Data, Reading


def alarms(reading: Reading) -> list[Data]:
    store, most = reading.store, reading.limits.listed_lines
    found = verify(store)
    alarmed = [change for change in found.changes if change.alarm]
    reading.omitted["hidden-alarms"] = found.alarms - len(alarmed)
    reading.omitted["lost"] = sum(len(change.lost[most:]) for change in alarmed)
    return [
        {
            "path": reading.text(change.path),
            "reason": reading.text(change.reason or ""),
            "lost": reading.lines(change.lost)[:most],
            "restore": f"gitmem restore {reading.path_word(change.path)}"
            + (reading.scope_flag() if store.layout.is_private(change.path) else ""),
        }
        for change in alarmed
    ]


def proposals(reading: Reading) -> list[Data]:
    """Never shortened, since this is the text that a person approves."""
    found = pending(reading.store)
    reading.omitted["hidden-proposals"] = found.hidden
    listed = []
    for proposal in found.proposals:
        named = f"{proposal.id} --session {reading.word(proposal.session or '')}"
        listed.append(
            {
                "session": reading.text(proposal.session or ""),
                "time": from_stamp(proposal.time),
                "items": [
                    {"n": i.n, "target": reading.text(i.target), "text": reading.text(i.text)}
                    for i in proposal.items
                ],
                "approve": f"gitmem distill approve {named}",
                "decline": f"gitmem distill decline {named}",
            }
        )
    return listed


def unapproved(reading: Reading, files: list[Data]) -> tuple[list[Data], int]:
    """The newest such lines, and how many there are. Each is also marked in its file."""
    found = unapproved_lines(reading.store)
    by_path = {file["path"]: file for file in files}
    for line in found:
        if file := by_path.get(reading.text(line.path)):
            file["unapproved"].append(line.line)
    found.sort(key=lambda line: from_stamp(line.time) or float("inf"), reverse=True)
    most = reading.limits.listed_lines
    reading.omitted["unapproved"] = len(found[most:])
    listed = [
        {
            "path": reading.text(line.path),
            "line": line.line,
            "text": reading.lines([line.text])[0],
            "session": line.session and reading.text(line.session),
            "time": from_stamp(line.time),
        }
        for line in found[:most]
    ]
    return listed, len(found)
