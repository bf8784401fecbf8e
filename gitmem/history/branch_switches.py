"""Telling a switch of the user's branch from an edit: what went is on the branch that was left."""

from __future__ import annotations

from gitmem.git.checkouts import checkout_of
from gitmem.history import queries
from gitmem.text.document import read_lines
from gitmem.text.formats.message import OUTSIDE_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gitmem.store.index import Step
    from gitmem.store.workspace import Store

    ReadBlob = Callable[[str | None], bytes | None]

CHECKOUT = "checkout"  # in place of the kind of a step that a switch made; no commit has it


def with_switches_marked(store: Store, steps: list[Step], read: ReadBlob) -> list[Step]:
    """Only in a software project. An agent that switches its own workspace does lose its memory."""
    if not store.layout.is_software_project:
        return steps
    return [
        step.replace(kind=CHECKOUT) if _branch_behind(store, step, read) else step for step in steps
    ]


def _branch_behind(store: Store, step: Step, read: ReadBlob) -> str | None:
    """The branch that was switched to, if that accounts for every line that the step removed."""
    checkout = checkout_of(store.root) if step.kind in OUTSIDE_KINDS and step.old else None
    if checkout is None or not (switches := checkout.switches()):
        return None
    before = queries.newest(store, touching=step.path, before=step.seq)
    made = queries.newest(store, seq=step.seq)  # None while it is unrecorded
    since, until = before.time if before else 0, made.time if made else float("inf")
    switches = [switch for switch in switches if since <= switch.time <= until]
    if not switches or not (gone := _notes(read(step.old)) - _notes(read(step.new))):
        return None
    from gitmem.git.checkouts import file_at

    def notes_at(commit: str) -> set[str]:
        return _notes(store.secrets.mask(file_at(store.root, commit, step.path)))

    is_explained = gone.isdisjoint(notes_at(switches[-1].new)) and any(
        gone <= notes_at(old) for old in dict.fromkeys(switch.old for switch in switches)
    )
    return switches[-1].branch if is_explained else None


def _notes(data: bytes | None) -> set[str]:
    return {line.strip() for line in read_lines(data)} - {""}
