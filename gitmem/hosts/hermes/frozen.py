"""Hermes reads its memory into the prompt once for a conversation, and not even on a resume.

So a rule that was approved since, or a line that was undone, is told to the model here.
"""

from __future__ import annotations

from gitmem.history import queries
from gitmem.history.versions import Versions
from gitmem.hosts.hermes import places
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.plain import count, shorten, visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

_LINE_CHARS = 500
_MOST_LINES = 12


def changes_since(store: Store, commit: str) -> str:
    """What gitmem itself wrote after that commit. An agent's edits are not passed on: they may
    be a guest's."""
    known = queries.newest(store, commit=commit)
    if known is None:
        return ""
    versions, lines = Versions(store), []
    for path in (places.path_in(store.root, name) for name in places.LOADED):
        steps = queries.steps(store, path, after=known.seq)
        if not steps:
            continue
        then, now = versions.lines(steps[0].old), versions.lines(steps[-1].new)
        touched: set[str] = set()
        for step in steps:
            if step.kind not in OUTSIDE_KINDS:
                touched |= set(versions.lines(step.old)) ^ set(versions.lines(step.new))
        touched -= {"", "§"}
        lines += [f"- Gone from {path}: {old}" for old in then if old in touched and old not in now]
        lines += [f"- Now in {path}: {new}" for new in now if new in touched and new not in then]
    if not lines:
        return ""
    shown = [visible(shorten(line, _LINE_CHARS)) for line in lines[:_MOST_LINES]]
    if len(lines) > _MOST_LINES:
        shown.append(f"({count(len(lines) - _MOST_LINES, 'more line')}: read the files.)")
    title = "gitmem: your memory was changed after your prompt was made. This is what holds now."
    return "\n".join([title, *shown])
