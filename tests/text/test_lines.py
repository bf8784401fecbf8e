import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.note.diff import diff
from gitmem.note.doubles import doubled_block
from gitmem.note.note import Note
from gitmem.text.document import Document, is_binary, read_lines
from gitmem.text.matching import GONE, match

few_lines = st.lists(st.sampled_from(["", "a", "b", "c", "d", "e", "f"]), max_size=12)


@given(few_lines, few_lines)
def test_matched_lines_are_equal_and_in_order(old, new):
    pairs = [(i, j) for i, j in enumerate(match(old, new)) if j != GONE]
    assert all(old[i] == new[j] for i, j in pairs)
    assert [j for _, j in pairs] == sorted({j for _, j in pairs})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("- Launch: 4 March.", "- Launch: 14 March."),
        ("- Lantern uses PostgreSQL", "- Lantern uses PostgreSQL 16 on the small host"),
        ("- Postgress", "- Postgres"),
        ("- [ ] Book the hall", "- [x] Book the hall"),
        ("- 我们决定使用抹茶菜单", "- 我们决定不使用抹茶菜单"),
    ],
)
def test_rewordings(old, new):
    assert diff(Note(["# A", old]), Note(["# A", new, "- Something else entirely"])).reworded == {
        1: 1
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (["- The launch is on Monday"], ["- The budget is on hold"]),
        ([f"- Note {n} about the garden" for n in range(5)], ["- Note 9 about the garden"]),
        ([f"- old line {n}" for n in range(1, 6)], ["- new line 1", "- new line 2"]),
        (
            ["- 2026-12-25T05:13Z — telegram — Decision: Tea. <!-- id:20261225-aaaaaaaa -->"],
            ["- 2026-12-25T05:13Z — telegram — Decision: Tea. <!-- id:20261225-bbbbbbbb -->"],
        ),
    ],
)
def test_lines_that_only_look_alike_are_not_rewordings(old, new):
    assert diff(Note(old), Note(new)).reworded == {}


def test_two_large_versions_that_share_no_line():
    rng = random.Random(1)
    words = [f"w{n}" for n in range(300)]
    old, new = ([" ".join(rng.sample(words, 9)) for _ in range(8000)] for _ in range(2))
    assert len(diff(Note(old), Note(new)).removed) == 8000


def test_a_doubled_block():
    block = ["## Flush", "- Chose the oak table", "- Logo is teal"]
    assert doubled_block([*block, "", *block], range(3, 7)) == [4, 5, 6]
    assert doubled_block([*block, "## Flush", "- Other news"], range(3, 5)) == []


@given(st.binary(max_size=60) | st.text(max_size=30).map(lambda text: text.encode("utf-16")))
def test_any_bytes_survive_being_rewritten(data):
    document = Document(data)
    if not is_binary(data):
        assert document.rewritten(document.lines) == data
    assert read_lines(data) == document.lines


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("é\r\n".encode(), "é\r\nné — x\r\n".encode()),
        ("é".encode(), "é\nné — x\n".encode()),
        ("é\r".encode(), "é\rné — x\r".encode()),
        ("é\n".encode("utf-8-sig"), "é\nné — x\n".encode("utf-8-sig")),
        ("é\r\n".encode("utf-16"), "é\r\nné — x\r\n".encode("utf-16")),
        ("\ufeffcafé\n".encode("utf-16-be"), "\ufeffcafé\nné — x\n".encode("utf-16-be")),
        (b"caf\xe9\r\n", b"caf\xe9\r\n" + "né — x\r\n".encode()),
        ("抹茶\n".encode("gbk") + "é\n".encode(), "抹茶\n".encode("gbk") + "é\nné — x\n".encode()),
    ],
)
def test_an_added_line_takes_the_files_form(before, after):
    document = Document(before)
    assert document.rewritten([*document.lines, "né — x"]) == after


@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
def test_a_reworded_last_line_gains_no_line_end(codec):
    document = Document("# A\r\n- tea".encode(codec))
    assert document.rewritten(["# A", "- coffee"]) == "# A\r\n- coffee".encode(codec)
