"""What is saved between calls changes nothing in the inbox."""

import random
import shutil

import pytest

NOTES = [f"memory/topics/{number}.md" for number in range(10)]


@pytest.mark.parametrize("seed", range(4))
def test_the_inbox_is_the_same_without_its_caches(ws, seed):
    chance, cache = random.Random(seed), ws.root / ".gitmem/cache"
    for note in NOTES:
        ws.write(note, f"- The first line of {note}\n")
    ws.memory.snapshot()
    for _ in range(15):
        items = ws.owner.inbox(limit=0).items
        if items and chance.random() < 0.3:
            ws.owner.inbox_keep([chance.choice(items).id], by="Ada")
        else:
            ws.append(chance.choice(NOTES), f"- Fact {chance.getrandbits(40):x}\n")
            ws.memory.snapshot()
    carried = ws.owner.inbox(limit=0).items
    assert carried and list(cache.glob("ledger-*-recent"))
    shutil.rmtree(cache)
    assert ws.owner.inbox(limit=0).items == carried
