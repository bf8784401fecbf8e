"""What `review` returns."""

from __future__ import annotations

from gitmem.features.findings.finding import Concern, Place
from gitmem.features.inbox.items import Overview
from gitmem.history.delivery import Applied
from gitmem.record import Record
from gitmem.store.pending import ProposedItem


class Unapproved(Record):
    """A shared line that came from neither an approval nor a person."""

    path: str
    line: int
    text: str
    id: str | None
    tag: str | None
    kind: str
    session: str | None
    time: str | None


class Review(Applied):
    findings: list[Concern] = []
    listed: int = 0  # how many of them the screen shows
    unapproved: list[Unapproved] = []
    reviewed: str | None = None
    inbox: Overview | None = None
    pairs: list[list[Place]] | None = None  # for an agent: lines that may disagree in other words
    fixed: list[Concern] = []
    dismissed: list[Concern] = []
    changes: list[str] = []  # the ID of each folder's commit
    proposed: list[ProposedItem] = []  # a fix that no person has approved
    left: list[str] = []  # the fixes that were not made, and why

    def has_findings(self) -> bool:
        return bool(self.left) or any(finding.level == "escalate" for finding in self.findings)
