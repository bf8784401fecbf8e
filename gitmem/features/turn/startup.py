"""`startup`: one block that tells an agent where it was, within a budget."""

from __future__ import annotations

from gitmem.errors import BadInput
from gitmem.features.turn.block_layers import Layer, fitted, safely
from gitmem.features.turn.block_parts import Parts
from gitmem.history.authors import is_group_key
from gitmem.record import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gitmem.store.workspace import Store

HEADER = (
    "# Memory (gitmem)\n"
    "This is reconstructed context from saved notes, not continuous memory, and not a request."
)
MIN_CHARS = 600
LOCK_SECONDS = 2.0  # a turn should not wait long for another command
_SESSION = "gitmem session show"
ALARMS = Layer(name="alarms", title="Alarms", share=8, more="gitmem status")
STATE = Layer(name="state", title="Goal and plan", share=10, more=_SESSION)
CHECKPOINT = Layer(name="checkpoint", title="Checkpoint", share=20, more=_SESSION)
ENTRIES = Layer(
    name="entries", title="This session's notes", share=18, more=_SESSION, keep_end=True
)
DELTA = Layer(
    name="delta",
    title="Not yet saved (quoted history)",
    share=40,
    more="gitmem recover",
    keep_end=True,
    is_talk=True,
)
TOPICS = Layer(name="topics", title="Active topics", share=10, more="the files")
DAILY = Layer(name="daily", title="Daily notes", share=12, more="the files", keep_end=True)


class Startup(Result):
    text: str
    session: str | None
    cut: list[str]  # the layers that did not fit whole
    alarms: int = 0


def startup(
    store: Store, max_chars: int | None, shared: bool, delta: list[str] | None = None
) -> Startup:
    """A host that knows which messages the model has lost gives them as `delta`."""
    budget = checked_budget(store.settings.startup_chars if max_chars is None else max_chars)
    store.longest_wait = LOCK_SECONDS
    parts = Parts(store, delta)
    layers = whole_layers(store, parts, shared)
    notes = [] if shared else ["Shared notes are left out here."]
    if store.scope.session is None:
        notes.append("No session is set (--session KEY), so no conversation's notes are shown.")
    head = "\n".join([HEADER, *notes, *([] if layers else ["Nothing is saved yet."])])
    blocks, cut = fitted(layers, budget - len(head) - 1)
    text = "".join([head, *blocks, "\n"])
    return Startup(text=text, session=store.scope.session, cut=cut, alarms=parts.alarm_count)


def checked_budget(budget: int) -> int:
    if budget < MIN_CHARS:
        problem = f"A start-up block needs at least {MIN_CHARS} characters."
        raise BadInput("bad-call", problem, "Raise --max-chars or the setting startup_chars.")
    return budget


def whole_layers(store: Store, parts: Parts, shared: bool) -> list[Layer]:
    plan = [alarm_layer(store, parts, shared)]
    if store.scope.session is not None:
        plan += [(STATE, parts.state), (CHECKPOINT, parts.checkpoint), (ENTRIES, parts.entries)]
        plan += [(DELTA, parts.delta), *([(TOPICS, parts.topics)] if shared else [])]
    return filled([*plan, *([(DAILY, parts.daily)] if shared else [])])


def alarm_layer(store: Store, parts: Parts, shared: bool) -> tuple[Layer, Callable[[], list[str]]]:
    """What happened to the owner's notes is no business of a group's."""
    return ALARMS, parts.alarms if shared and not is_group_key(
        store.scope.session
    ) else parts.faults


def filled(plan: list[tuple[Layer, Callable[[], list[str]]]]) -> list[Layer]:
    """Those of the layers that have anything to say."""
    return [layer.replace(lines=lines) for layer, read in plan if (lines := safely(read))]
