"""A session's file that is edited from outside again and again, with no snapshot between."""

import random

import pytest
from support import GROUP, SESSION_FILE

from gitmem.history.ledger.steps import Steps
from gitmem.text.formats.keys import key_line


def edited(lines, chance, fact):
    at = chance.randrange(1, len(lines) + 1)
    return chance.choice(
        [
            [*lines[:at], fact, *lines[at:]],
            [*lines[:at], fact, *lines[at + 1 :]],
            [*lines[:at], *lines[at + 3 :]],
            [*lines, fact],
            [chance.choice([lines[0], key_line(GROUP)]), *lines[at:]],
        ]
    )


@pytest.mark.parametrize("seed", range(6))
def test_what_is_saved_between_edits_changes_no_finding(ws, seed):
    chance = random.Random(seed)
    ws.expected_findings.add("missing-entry")
    ws.memory.wal("The first entry")
    ws.memory.snapshot()
    for number in range(12):
        lines = edited(ws.lines(SESSION_FILE), chance, f"- Fact {chance.getrandbits(40):x}")
        ws.write(SESSION_FILE, "".join(f"{line}\n" for line in lines))
        for entry in range(chance.randrange(3)):
            ws.memory.wal(f"Entry {number} of kind {entry}")
        carried = ws.owner.verify().changes
        if number % 4 == 3:
            for name in ("unlisted-*", "watchdog*"):
                for cache in ws.root.glob(f".gitmem/cache/{name}"):
                    cache.unlink()
            assert ws.owner.verify().changes == carried != []


def test_an_entry_takes_no_more_steps_after_many_edits(ws, monkeypatch):
    taken, take = [], Steps.take
    monkeypatch.setattr(Steps, "take", lambda *given: (taken.append(given), take(*given)))
    ws.memory.wal("The first entry")
    steps = []
    for number in range(12):
        first, *rest = ws.lines(SESSION_FILE)
        ws.write(SESSION_FILE, "\n".join([first, f"- Typed note {number}", *rest, ""]))
        taken.clear()
        ws.memory.wal(f"Entry {number}")
        steps.append(len(taken))
    assert steps[-1] == steps[3] > 0
