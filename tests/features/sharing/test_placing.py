"""Where an approved line lands."""

import pytest

NOTE = """\
# Memory

## Acme rules
- Invoices go to Bo.

## Hard rules
- Never deploy on Fridays.

## Client Globex
- Discount: 5%

### Preferences
- Calls in the morning.

## Archive (no longer true)
- The office is in Leeds.
"""


def approve(ws, text, to="MEMORY.md", **more):
    proposed = ws.memory.distill_propose(ws.memory.wal(text, **more).id, to=to)
    return ws.memory.distill_approve(proposed.id, by="Ada")


def heading_over(ws, words):
    above = ws.read("MEMORY.md").partition(words)[0].splitlines()
    return [line for line in above if line.startswith("#")][-1]


@pytest.mark.parametrize(
    ("text", "kind", "to", "heading"),
    [
        ("Ask before any purchase", "constraint", "", "## Hard rules"),
        ("Acme needs a purchase order", "constraint", "", "## Acme rules"),
        ("The client Globex pays late", "note", "", "## Client Globex"),
        ("We use PostgreSQL", "decision", "", "## Decisions"),
        ("The office is in Ghent", "note", "", "## Notes"),
        ("Tea, not coffee", "preference", "", "## More preferences"),
        ("Ask before any purchase", "constraint", "#client globex", "## Client Globex"),
        ("Ask before any purchase", "constraint", "#Money", "## Money"),
    ],
)
def test_a_line_goes_under_a_heading_that_fits_and_comes_out_again(ws, text, kind, to, heading):
    ws.record("MEMORY.md", NOTE)
    made = approve(ws, text, f"MEMORY.md{to}", type=kind)
    assert heading_over(ws, text) == heading
    assert [link.kind for link in ws.memory.why(text).chain] == ["distill", "wal"]
    ws.memory.rollback(made.id)
    assert ws.read("MEMORY.md") == NOTE


def test_a_line_that_is_there_is_not_doubled_but_an_archived_one_is_not_there(ws):
    ws.record("MEMORY.md", NOTE)
    made = approve(ws, "never deploy on fridays", type="constraint")
    assert made.items[0].is_there and ws.read("MEMORY.md") == NOTE
    assert ws.memory.session_show().entries == []
    assert not approve(ws, "The office is in Leeds").items[0].is_there


def test_two_waiting_proposals_of_one_line_add_it_once(ws):
    memories = [ws.session(key) for key in ("chat:one", "chat:two")]
    waiting = [m.distill_propose(m.wal("Store times in UTC").id, to="MEMORY.md") for m in memories]
    for memory, proposed in zip(memories, waiting, strict=True):
        memory.distill_approve(proposed.id, by="Ada")
    assert ws.read("MEMORY.md") == "- Store times in UTC.\n"


def test_a_correction_takes_the_place_of_the_line_that_it_contradicts(ws):
    ws.record("MEMORY.md", NOTE)
    made = approve(ws, "Never deploy on Mondays", to=None, type="correction")
    assert made.items[0].replaces == "- Never deploy on Fridays."
    assert ws.read("MEMORY.md") == NOTE.replace("Fridays", "Mondays")
    for text in ("The office is in Ghent", "The cat is called Miso"):  # archived; unrelated
        assert approve(ws, text, to=None, type="correction").items[0].replaces is None


def test_in_a_file_of_entries_it_becomes_one_more(ws):
    ws.record("MEMORY.md", "Tea\n§\nCake")
    approve(ws, "No nuts")
    assert ws.lines("MEMORY.md") == ["Tea", "§", "Cake", "§", "No nuts."]


def test_what_was_approved_is_not_proposed_for_the_graph_unasked(ws):
    entry = ws.memory.wal("We use PostgreSQL")
    ws.memory.checkpoint()
    ws.memory.distill_approve(ws.memory.distill_propose(entry.id).id, by="Ada")
    ws.memory.heartbeat()
    assert ws.memory.distill_list().proposals == []
    assert len(ws.memory.knowledge_push().items) == 1
