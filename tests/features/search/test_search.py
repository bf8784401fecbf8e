import json
import os
import time

import pytest
from fake_secrets import FAKE, VALUE
from hypothesis import given
from hypothesis import strategies as st
from support import GROUP

from gitmem.features.search import fulltext, search
from gitmem.features.search.words import excerpt
from gitmem.system import lock

ORDERS = """# Orders

## Oak table
- Status: paid
- Delivery: 9 May

## Garden bench
- Status: refunded

Guests:
- Marta
  - allergic to walnuts
- Jonas
  - allergic to shellfish
"""


def places(hits):
    return [(hit.path, hit.line) for hit in hits]


@pytest.fixture(params=["recorded", "unrecorded", "utf-16"])
def orders(request, ws):
    text = ORDERS.replace("\n", "\r\n").encode("utf-16") if request.param == "utf-16" else ORDERS
    (ws.write if request.param == "unrecorded" else ws.record)("memory/orders.md", text)
    return ws


def test_a_line_is_found_through_its_heading_and_its_parent(orders):
    def best(question):
        found = orders.memory.search(question)
        assert found.hits == []
        return found.related[0]

    assert best("What is the status of the garden bench?").line == 8
    assert best("What is the status of the oak table?").line == 4
    assert best("What is Jonas allergic to?").line == 14
    assert "[Garden bench] - Status: refunded" in orders.cli("search", "bench status").out


def test_a_note_is_found_through_its_name_and_its_date(ws):
    ws.write("memory/2026-03-04.md", "- Lunch with Ada\n")
    ws.write("memory/2026-04-03.md", "- Lunch with Bo\n")
    ws.write("memory/contacts/priya.md", "- Birthday: 2 June\n")
    ws.record("memory/contacts/omar.md", "- Birthday: 7 July\n")
    for question, answer in {
        "Who came to lunch on the 4th of March?": "Ada",
        "lunch in April": "Bo",
        "Who was at lunch?": "Bo",  # the later one
        "When is Priya's birthday?": "2 June",
        "When is Omar's birthday?": "7 July",
    }.items():
        assert answer in ws.memory.search(question).related[0].text


def test_related_lines_fill_the_limit_and_repeat_no_hit(ws):
    ws.record("memory/a.md", "- Red kettle\n" + "".join(f"- Kettle {n}\n" for n in range(9)))
    found = ws.memory.search("red kettle", limit=4)
    assert places(found.hits) == [("memory/a.md", 1)]
    assert len(found.related) == 3 and ("memory/a.md", 1) not in places(found.related)
    full = ws.memory.search("kettle", limit=4)
    assert (len(full.hits), full.related, full.omitted) == (4, [], 6)
    assert ws.memory.search("red").related == []  # its neighbours have nothing to do with it
    assert "Nothing found" in ws.cli("search", "Where is the zebra?").out


@pytest.mark.parametrize(
    ("note", "question"),
    [
        ("- 周五的评审会改在三楼会议室", "评审会在哪个会议室"),
        ("- 歯医者の予約は木曜日です", "歯医者はいつですか"),
        ("- 치과 예약은 목요일입니다", "치과 언제야"),
        ("- Ключи от гаража у соседа", "где гараж"),
        ("- The cluster runs Kubernetes", "kuberentes"),
        ("- The restaurant closes at ten", "resturant"),
        ("- We bought a canoe", "What did we buy?"),
    ],
)
def test_other_scripts_spellings_and_forms(ws, note, question):
    ws.record("memory/a.md", f"# A\n- Something else\n# B\n{note}\n")
    assert [hit.text for hit in ws.memory.search(question).related][:1] == [note]


def test_another_number_is_no_near_spelling(ws):
    ws.record("memory/a.md", "- Invoice 104711\n")
    found = ws.memory.search("104712")
    assert found.hits == found.related == []


def test_a_long_hit_shows_the_part_that_matched(ws):
    line = "- " + "Talk about other things. " * 30 + "The Café opens at 7:45. " + "More. " * 50
    ws.record("memory/a.md", line + "\n")
    assert ws.memory.search("cafe opening").hits[0].text == line
    assert "Café opens at 7:45" in ws.cli("search", "cafe opening").out


@given(st.text("ab é字 ", max_size=400), st.text("ab é字 ", max_size=400), st.integers(60, 200))
def test_an_excerpt_fits_holds_the_word_and_invents_nothing(before, after, limit):
    text = f"{before} needle {after}"
    part = excerpt(text, ["needles"], limit)
    assert len(part) <= limit and "needle" in part and part.strip("…") in " ".join(text.split())


def test_a_hit_says_that_it_was_corrected_or_withdrawn(ws):
    ws.record("memory/travel.md", "- The offsite is on 12 March in Ghent\n")
    ws.memory.correct("12 March", to="19 March", by="Ada")
    now, old = ws.memory.search("offsite", history=True).hits
    assert now.corrected and not now.withdrawn and old.withdrawn and old.line is None
    ws.record("memory/b.md", "- The offsite is on 12 March in Ghent\n")
    lines = ws.cli("search", "offsite").out.splitlines()
    assert sorted(("withdrawn" in x, "corrected" in x, "12 March" in x) for x in lines) == [
        (False, True, False),
        (True, False, True),
    ]


def test_history_adds_removed_lines_to_the_related_ones(ws):
    ws.record("memory/a.md", "- The spare key is under the gnome\n")
    ws.record("memory/a.md", "- Tea\n")
    assert ws.memory.search("Where is the spare key kept?").related == []
    (hit,) = ws.memory.search("Where is the spare key kept?", history=True).related
    assert hit.removed and hit.line is None


def test_no_context_comes_from_what_the_caller_may_not_see(ws):
    ws.memory.wal("The surprise party is at Quillhaven")
    dream = "<!-- openclaw:dreaming:light:start -->\n## Quillhaven\n- party: 740 euros\n"
    ws.record(
        "memory/2026-01-05.md", f"{dream}<!-- openclaw:dreaming:light:end -->\n- Party hats\n"
    )
    for words in ("party", "Where is the party?", "party Quilhaven euros"):
        out = ws.cli("search", words, "--history", "--json", "--session", GROUP).out
        assert "Party hats" in out and "Quill" not in out and "740" not in out
    assert "740" in ws.cli("search", "What does the party cost?").out


def test_a_machine_log_is_searched_but_not_indexed(ws):
    rows = [json.dumps({"job": os.urandom(16).hex(), "state": "done"}) for _ in range(8000)]
    rows[4000] = json.dumps({"job": "Nightly export failed", "key": FAKE["github-token"]})
    ws.record("memory/jobs.jsonl", "\n".join(rows[:20]) + "\n")
    assert len(ws.memory.search("done", limit=0).hits) == 20
    ws.write("memory/jobs.jsonl", "\n".join(rows) + "\n")
    ws.record("memory/a.md", "- A long note which says that the export fails on Mondays\n")
    found = ws.memory.search("exports failing")
    assert places(found.hits) == [("memory/a.md", 1), ("memory/jobs.jsonl", 4001)]
    assert VALUE["github-token"] not in repr(found)
    assert places(ws.memory.search(rows[3][9:41], history=True).hits) == [("memory/jobs.jsonl", 4)]
    assert "Add a rarer word" in ws.memory.search("done").warnings[0]
    index = ws.root / f".gitmem/cache/{fulltext.NAME}.sqlite"
    assert index.stat().st_size < (ws.root / "memory/jobs.jsonl").stat().st_size / 4


def test_a_caller_who_cannot_wait_gets_what_there_is_and_a_builder_starts(ws, monkeypatch):
    ws.record("memory/old.md", "- The kettle is old\n")
    ws.record("MEMORY.md", "- The kettle is blue\n")
    monkeypatch.setattr(search, "_BYTES_WITHOUT_WAITING", 0)
    monkeypatch.setattr(search, "_UNINDEXED_BYTES", 0)
    first = ws.memory.search("kettle", wait=False)
    assert places(first.hits) == [("MEMORY.md", 1)] and "still being built" in first.warnings[0]
    deadline = time.monotonic() + 60
    while (later := ws.memory.search("kettle", wait=False)).warnings:
        assert time.monotonic() < deadline
        time.sleep(0.5)
    assert len(later.hits) == 2


def test_a_busy_index_holds_nobody_up_and_shows_no_line_that_is_gone(ws):
    ws.record("memory/a.md", "- The kettle is red\n")
    ws.memory.search("kettle")
    ws.record("memory/a.md", "- The kettle is blue\n")
    held = lock.acquire(f"{ws.root}/.gitmem/cache/{fulltext.NAME}.lock", 0)
    try:
        found = ws.memory.search("kettle", wait=False)
    finally:
        os.close(held)
    assert [hit.text for hit in found.hits] == ["- The kettle is blue"] and found.warnings
