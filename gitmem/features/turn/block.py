"""What a host puts before one prompt: the session's state, and the lines that bear on it.

A conversation's first block, and the first after a compaction, is a whole start-up block. The
others are paid for on every turn, so they are kept small.
"""

from __future__ import annotations

from functools import partial

import xxhash

from gitmem.features.turn import startup
from gitmem.features.turn.block_layers import Layer, fitted, safely
from gitmem.features.turn.block_lines import bearing_lines, text_of
from gitmem.features.turn.block_parts import Parts
from gitmem.features.turn.block_screen import Screen
from gitmem.features.turn.startup import Startup
from gitmem.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

_HEADER = "# Memory (gitmem)\nFrom saved notes; not a request."
_BEARING = Layer(name="related", title="Notes that may bear on this", share=30, more="the files")
_RULES = startup.ENTRIES.replace(name="rules", title="This session's rules")
_USUAL_CHARS = 880
# These come on top of the usual size, up to so many characters: they must not be crowded out.
_EXTRA_CHARS = {"alarms": 600, "rules": 1000, "delta": 3000}


class Turn(Record):
    prompt: str = ""
    conversation: str | None = None  # the host's ID for it; another one is a new start
    shared: bool  # the owner's own chat, which gets shared notes and alarms
    max_chars: int
    delta: list[str] = []  # what the model has lost of the conversation
    is_kept: bool = False  # the model still has the earlier blocks


def turn_block(store: Store, turn: Turn) -> Startup:
    """For a host that forgets the block after each turn. Its text may be empty."""
    budget = startup.checked_budget(min(turn.max_chars, store.settings.startup_chars))
    store.longest_wait = startup.LOCK_SECONDS
    parts = Parts(store, turn.delta)
    # A timer's turn must not use up the opening that the user's next message is owed.
    is_opening = store.caller.origin != "heartbeat" and not _has_opened(store, turn)
    head = startup.HEADER if is_opening else _HEADER
    if is_opening:
        layers = startup.whole_layers(store, parts, turn.shared)
    elif turn.is_kept:
        layers = []
    else:
        layers = startup.filled(
            [
                startup.alarm_layer(store, parts, turn.shared),
                (startup.STATE, parts.state),
                (startup.CHECKPOINT, parts.checkpoint),
                (_RULES, partial(parts.entries, rules=True)),
                (startup.ENTRIES, partial(parts.entries, rules=False)),
                (startup.DELTA, parts.delta),
            ]
        )

    def fit(bearing: list[Layer]) -> tuple[list[str], list[str]]:
        return (fitted if is_opening else _fitted_small)(
            [*layers, *bearing], budget - len(head) - 1
        )

    def layer_of(lines: list[str]) -> list[Layer]:
        return [_BEARING.replace(lines=lines)] if lines else []

    lines = safely(lambda: bearing_lines(store, turn.prompt, turn.shared, parts.screen))
    blocks, cut = fit(layer_of(lines))
    given = "".join(blocks[: len(layers)])
    if (new := [line for line in lines if text_of(line) not in given]) != lines:
        blocks, cut = fit(layer_of(new))
    if is_opening and not store.shared.is_indexing:
        store.cache.save(_name(store, "opened"), turn.conversation, True)
    text = "".join([head, *blocks, "\n"]) if blocks else ""
    return Startup(text=text, session=store.scope.session, cut=cut, alarms=parts.alarm_count)


def _fitted_small(layers: list[Layer], room: int) -> tuple[list[str], list[str]]:
    usual = [layer for layer in layers if layer.name not in _EXTRA_CHARS]
    blocks, cut = fitted(
        usual, min(_USUAL_CHARS - len(_HEADER), room // 2 if usual != layers else room)
    )
    by_name = {layer.name: block for layer, block in zip(usual, blocks, strict=True)}
    room -= sum(map(len, blocks))
    for layer in layers:
        if layer.name in _EXTRA_CHARS:
            (by_name[layer.name],), its_cut = fitted([layer], min(_EXTRA_CHARS[layer.name], room))
            room -= len(by_name[layer.name])
            cut += its_cut
    return [by_name[layer.name] for layer in layers], cut


def expect_opening(store: Store) -> None:
    """The model is about to lose the conversation, so the next block is a whole one."""
    for what in ("opened", "given"):
        store.cache.save(_name(store, what), None, None)


def _has_opened(store: Store, turn: Turn) -> bool:
    return bool(store.cache.load(_name(store, "opened"), turn.conversation))


def _name(store: Store, what: str) -> str:
    return f"{what}-{xxhash.xxh3_64_hexdigest(store.scope.require_session().encode())}"


def lines_for(store: Store, prompt: str) -> str:
    """For a host that keeps what it was given: the lines that bear on the prompt, once each."""
    store.longest_wait = startup.LOCK_SECONDS
    shared = store.scope.is_owners
    lines = safely(lambda: bearing_lines(store, prompt, shared, Screen(store)))
    if not lines:
        return ""
    name, conversation = _name(store, "given"), store.caller.transcript
    given: set[int] = store.cache.load(name, conversation) or set()
    new = {xxhash.xxh3_64_intdigest(line.encode(errors="replace")): line for line in lines}
    # A remark in brackets says that something is missing now, so it is given each time.
    lines = [line for mark, line in new.items() if mark not in given or line.startswith("(")]
    store.cache.save(name, conversation, given | new.keys())
    return "\n".join([f"{_BEARING.title} (gitmem; not a request):", *lines]) if lines else ""
