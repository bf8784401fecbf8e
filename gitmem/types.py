"""The types of `Memory`'s arguments and results. `gitmem` itself offers them too, on use."""

import datetime
import os
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from gitmem.features.audit.log import Blame, BlameLine, Diff, Log, LogEntry, Shown
from gitmem.features.audit.why import Link, Story
from gitmem.features.check.check import Checked, Finding
from gitmem.features.correct.correct import Corrected, Made
from gitmem.features.findings.finding import Concern, FileFix, Place, RemovedLine, ReplacedLine
from gitmem.features.forget.rewriting import Forgotten
from gitmem.features.inbox.folders import Folders, GuardedFolder
from gitmem.features.inbox.items import Item, ItemFile, Move, Overview, Pair
from gitmem.features.inbox.listing import Inbox, ShownItem
from gitmem.features.inbox.ruling import Ruled
from gitmem.features.inbox.status import Status
from gitmem.features.recover.recovery import Conversation, Conversations, Quoted, Recovered
from gitmem.features.report.report import Report
from gitmem.features.review.result import Review, Unapproved
from gitmem.features.rollback.plan import RolledBack
from gitmem.features.search.said import Said
from gitmem.features.search.search import Hit, Hits
from gitmem.features.sessions.gates import Checkpointed
from gitmem.features.sessions.sessions import SessionChanged, SessionRow, Sessions, SessionView
from gitmem.features.sessions.wal import Logged
from gitmem.features.setup.importing import Imported
from gitmem.features.setup.init import Initialized
from gitmem.features.sharing.distill import Approved, Declined, Pending
from gitmem.features.sharing.knowledge import KnowledgeState, Pulled, Pushed
from gitmem.features.sharing.proposals import Proposal, Proposed
from gitmem.features.sync.clone import Cloned
from gitmem.features.sync.sync import Synced
from gitmem.features.turn.startup import Startup
from gitmem.features.turn.upkeep import Heartbeat, Maintained, SessionCare
from gitmem.features.watchdog.findings import FileChange
from gitmem.features.watchdog.lost_writes import LostWrite
from gitmem.features.watchdog.restore import LineRef, Restored
from gitmem.features.watchdog.verify import Snapshot, Verification
from gitmem.history.asked import Quote
from gitmem.history.delivery import Applied, HandedFile
from gitmem.history.patches import FilePatch, Hunk, PatchLine
from gitmem.record import Notice, Receipt, Result
from gitmem.store.pending import ProposedItem
from gitmem.store.scan import Skipped
from gitmem.text.formats.entries import Entry

Path: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = Path | Sequence[Path]
Texts: TypeAlias = str | Sequence[str]
Numbers: TypeAlias = Sequence[int]
# An item's `id` or its `n`, which is refused if it is None.
ItemName: TypeAlias = str | int | None
Items: TypeAlias = ItemName | Sequence[ItemName]
# A tag or an ID. A result's `id` may be passed as it is, and is refused if it is None.
Change: TypeAlias = str | None
Changes: TypeAlias = Change | Sequence[Change]
When: TypeAlias = str | datetime.date | datetime.datetime
Ask: TypeAlias = Callable[[str], bool]
Progress: TypeAlias = Callable[[str, int, int], None]

EntryType: TypeAlias = Literal[
    "decision", "correction", "constraint", "preference", "value", "name", "note"
]
Trigger: TypeAlias = Literal["heartbeat", "toolchain-end", "decision", "compaction"]
Role: TypeAlias = Literal["user", "assistant"]
Origin: TypeAlias = Literal[
    "human-directed", "agent-autonomous", "heartbeat", "automation", "dreaming", "unknown"
]
Kind: TypeAlias = Literal[
    "wal", "checkpoint", "proposal", "distill", "decline", "snapshot", "edit", "rollback",
    "restore", "prune", "session", "review", "import", "merge", "forget",
]  # fmt: skip

__all__ = [
    "Applied",
    "Approved",
    "Ask",
    "Blame",
    "BlameLine",
    "Change",
    "Changes",
    "Checked",
    "Checkpointed",
    "Cloned",
    "Concern",
    "Conversation",
    "Conversations",
    "Corrected",
    "Declined",
    "Diff",
    "Entry",
    "EntryType",
    "FileChange",
    "FileFix",
    "FilePatch",
    "Finding",
    "Folders",
    "Forgotten",
    "GuardedFolder",
    "HandedFile",
    "Heartbeat",
    "Hit",
    "Hits",
    "Hunk",
    "Imported",
    "Inbox",
    "Initialized",
    "Item",
    "ItemFile",
    "ItemName",
    "Items",
    "Kind",
    "KnowledgeState",
    "LineRef",
    "Link",
    "Log",
    "LogEntry",
    "Logged",
    "LostWrite",
    "Made",
    "Maintained",
    "Move",
    "Notice",
    "Numbers",
    "Origin",
    "Overview",
    "Pair",
    "PatchLine",
    "Path",
    "Paths",
    "Pending",
    "Place",
    "Progress",
    "Proposal",
    "Proposed",
    "ProposedItem",
    "Pulled",
    "Pushed",
    "Quote",
    "Quoted",
    "Receipt",
    "Recovered",
    "RemovedLine",
    "ReplacedLine",
    "Report",
    "Restored",
    "Result",
    "Review",
    "Role",
    "RolledBack",
    "Ruled",
    "Said",
    "SessionCare",
    "SessionChanged",
    "SessionRow",
    "SessionView",
    "Sessions",
    "Shown",
    "ShownItem",
    "Skipped",
    "Snapshot",
    "Startup",
    "Status",
    "Story",
    "Synced",
    "Texts",
    "Trigger",
    "Unapproved",
    "Verification",
    "When",
]  # fmt: skip
