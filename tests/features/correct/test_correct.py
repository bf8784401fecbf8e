import pytest
from fake_secrets import FAKE
from support import CHECKPOINT_FILE, GROUP, SESSION_FILE

from gitmem import BadInput, Memory, Refused

TRAVEL, DAILY = "memory/topics/travel.md", "memory/2026-03-01.md"
FILES = {
    "MEMORY.md": "# Memory\n\n- The offsite is on 12 March in Ghent.\n- Room 112 March Street.\n",
    TRAVEL: "## Trains\r\n- Train for March 12th is booked.\r\n- Hotel: **12** march\r\n",
    DAILY: "- Told Bo that we meet on 12\n  March at noon.\n",
}


@pytest.fixture
def wrong(ws):
    for path, text in FILES.items():
        ws.write(path, text)
    return ws


def test_it_proposes_and_changes_nothing_until_a_person_approves(wrong):
    proposed = wrong.memory.correct("12 March", to="19 March")
    assert [(i.target, i.line, i.lookalike) for i in proposed.items] == [
        ("MEMORY.md", 3, False),
        (DAILY, 1, False),
        (TRAVEL, 3, False),
        (TRAVEL, 2, True),
    ]
    assert {path: wrong.read(path) for path in FILES} == FILES
    assert wrong.memory.correct("12 March", to="19 March").id == proposed.id
    with pytest.raises(Refused, match="approval"):
        wrong.memory.distill_approve(proposed.id)
    made = wrong.memory.distill_approve(proposed.id, by="Ada")
    assert wrong.read("MEMORY.md") == FILES["MEMORY.md"].replace("on 12", "on 19")
    assert wrong.read(DAILY) == "- Told Bo that we meet on 19 March at noon.\n"
    assert wrong.read(TRAVEL) == FILES[TRAVEL].replace("**12** march", "**19 March**")
    assert wrong.memory.distill_list().proposals == [] and wrong.memory.verify().alarms == 0
    wrong.memory.rollback(made.id)
    assert {path: wrong.read(path) for path in FILES} == FILES


def test_a_lookalike_is_touched_only_when_picked(wrong):
    made = wrong.memory.correct("12 March", to="19 March", by="Ada")
    assert made.approved and [item.n for item in made.lookalikes] == [4]
    assert "March 12th" in wrong.read(TRAVEL)
    again = wrong.cli("correct", "12 March", "--to", "19 March", "--by", "Ada")
    assert again.code == 1 and "March 12th" in wrong.read(TRAVEL)
    wrong.memory.distill_approve(made.proposal, only=[4], by="Ada")
    assert "- Train for March 19 is booked.\r\n" in wrong.read(TRAVEL)


def test_it_reaches_this_sessions_notes_but_no_mark_and_no_other_session(ws):
    ws.memory.wal("The decision was taken in 2026", private=True)
    ws.memory.checkpoint(task="Plan the 2026 budget")
    ws.session(GROUP).wal("The choir sings in 2026")
    before = ws.read(SESSION_FILE)
    made = ws.memory.correct("2026", to="2027", by="Ada")
    assert {item.target for item in made.items} == {SESSION_FILE, CHECKPOINT_FILE}
    assert ws.read(SESSION_FILE) == before.replace("in 2026", "in 2027")
    assert "in 2026" in ws.session(GROUP).session_show().entries[0].text
    assert "2027" not in ws.cli("show", made.id, "--session", GROUP).out


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- A\n- We meet in\n  Ghent soon\n- B\n", "- A\n- B\n"),
        ("One.\n\nWe meet in Ghent.\n\nTwo.\n", "One.\n\nTwo.\n"),
        (
            "| a | b |\n|---|---|\n| x | in Ghent |\n| y | z |\n",
            "| a | b |\n|---|---|\n| y | z |\n",
        ),
        ("Tea\n§\nWe meet in Ghent\n§\nCake", "Tea\n§\nCake"),
        ("Tea\n§\nWe meet in Ghent\n", "Tea\n"),
    ],
)
def test_without_new_words_the_lines_go_and_the_rest_keeps_its_form(ws, before, after):
    ws.record("MEMORY.md", before)
    assert not ws.memory.correct("in Ghent", by="Ada").has_findings()
    assert ws.read("MEMORY.md") == after


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("MEMORY.md", "## Leeds\n- Rent: 900\n## In Ghent\n- Rent: 700\n"),
        ("MEMORY.md", "- Leeds\n  - 900\n- In Ghent\n  - 700\n"),
        ("MEMORY.md", "```\ncd in Ghent\nrm -r *\n```\n"),
        ("MEMORY.md", f"- In Ghent the key is {next(iter(FAKE.values()))}\n"),
        ("memory/state.json", '{\n"where": "in Ghent"\n}\n'),
    ],
)
def test_what_cannot_go_safely_stays_and_is_named(ws, path, text):
    ws.expected_findings = {"secret-in-file"}
    ws.record(path, text)
    ran = ws.cli("correct", "in Ghent", "--by", "Ada")
    assert ran.code == 1 and f"Left alone: {path}:" in ran.out
    assert ws.read(path) == text


@pytest.mark.parametrize(
    ("line", "wrong_words", "new", "result"),
    [
        ("- 会议在三月十二日举行", "三月十二日", "三月十九日", "- 会议在三月十九日举行"),
        ("- Бюджет 12 тысяч", "бюджет 12", "Бюджет 15", "- Бюджет 15 тысяч"),
        ("- Bo’s flat", "Bo's flat", "Cy's flat", "- Cy's flat"),
        ("- 12 of 3.12 or 12,000", "12", "13", "- 13 of 3.12 or 12,000"),
        ("- June, not 12 June", "June", "12 June", "- 12 June, not 12 June"),
        ("Rent is low", "Rent", "# Rent <!-- private -->", "\\# Rent <\\!-- private --\\> is low"),
        ("| a |\n|---|\n| tea |", "tea", "tea | cake", "| a |\n|---|\n| tea \\| cake |"),
    ],
)
def test_words_as_people_type_them(ws, line, wrong_words, new, result):
    ws.write("MEMORY.md", f"{line}\n")
    ws.memory.correct(wrong_words, to=new, by="Ada")
    assert ws.read("MEMORY.md") == f"{result}\n"


def test_bad_input_changes_nothing(wrong):
    head = wrong.head()
    for words, more in [
        ("nowhere", {}),
        ("...", {}),
        ("Ghent", {"to": "Ghent"}),
        ("Ghent", {"only": [7]}),
    ]:
        with pytest.raises(BadInput):
            wrong.memory.correct(words, by="Ada", **more)
    assert wrong.memory.correct("Ghent", to="Leeds", dry_run=True).files[0].added == 1
    assert wrong.head() == head


def test_a_line_that_changed_since_is_refused(wrong):
    proposed = wrong.memory.correct("in Ghent", to="in Leeds")
    wrong.write("MEMORY.md", "- The offsite in Ghent is off.\n")
    with pytest.raises(Refused, match="has changed"):
        wrong.memory.distill_approve(proposed.id, by="Ada")
    assert wrong.memory.distill_list().proposals == []


def test_the_owner_needs_no_session(wrong):
    wrong.write(".gitmem/local.toml", "")
    memory = Memory(wrong.root)
    proposed = memory.correct("in Ghent", to="in Leeds")
    assert [p.id for p in memory.distill_list().proposals] == [proposed.id]
    assert wrong.session(GROUP).distill_list().proposals == []
    with pytest.raises(Refused):
        wrong.session(GROUP).distill_approve(proposed.id, by="Bo")
    assert memory.distill_approve(proposed.id, by="Ada").commit


@pytest.mark.parametrize(("new", "is_told"), [("東京", True), ("Liège", True), ("Bruges", False)])
def test_new_words_that_mix_two_encodings_are_told_of(ws, new, is_told):
    ws.record("MEMORY.md", "- Tea in Ghent\n- Crème brûlée\n".encode("cp1252"))
    warnings = ws.memory.correct("Ghent", to=new, by="Ada").warnings
    assert any("not UTF-8" in warning for warning in warnings) == is_told
    assert (ws.root / "MEMORY.md").read_bytes().endswith("- Crème brûlée\n".encode("cp1252"))
