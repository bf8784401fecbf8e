import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.features.recover.saved import Saved

LANTERN = "Lantern uses PostgreSQL"


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (LANTERN, "We decided to use PostgreSQL for the Lantern project."),
        (LANTERN, "Noted: Lantern uses PostgreSQL."),
        (LANTERN, "OK. lantern  uses **postgresql**!"),
        (LANTERN, "The Lantern project uses PostgreSQL, noted."),
        ("Use PostgreSQL for Lantern", "Lantern uses PostgreSQL."),
        (f"{LANTERN}, not MongoDB", "We decided to use PostgreSQL for Lantern, not MongoDB."),
        (f"{LANTERN}, not MongoDB", "Noted: Lantern uses PostgreSQL."),
        (f"Decision: {LANTERN}. Reasoning: it has JSON columns.", "Lantern uses PostgreSQL."),
        ("Budget cap: 1200 euros", "The budget cap is 1200 euros."),
        ("Never deploy on Fridays", "New rule: never deploy on Fridays."),
        ("Launch date is 14 March, not 4 March", "Correction: the launch date is 14 March."),
        ("发布日期是3月14日", "好的，发布日期是3月14日。"),
        ("使用 PostgreSQL", "我们决定使用PostgreSQL。"),
        ("会議は金曜日です", "了解しました。会議は金曜日です。"),
        ("crème brûlée stays", "Cre\u0300me brûlée stays."),
    ],
)
def test_held(saved, message):
    assert Saved(["Something else", saved]).holds(message)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("The launch is on 4 March", "The launch is on 14 March."),
        ("The launch is on 14 March", "The launch is on 4 March."),
        ("The launch is on 14 March", "The launch was on 14 March."),
        ("The launch is on 14 March", "The launch is on 14 March?"),
        (LANTERN, "We decided to use PostgreSQL for the Lantern project, not MongoDB."),
        (LANTERN, "We decided not to use PostgreSQL for the Lantern project."),
        (LANTERN, "We decided to use PostgreSQL for the Beacon project."),
        (LANTERN, "Lantern uses PostgreSQL 16."),
        (LANTERN, "Lantern uses PostgreSQL. Ada owns it."),
        (LANTERN, "Lantern used PostgreSQL."),
        (LANTERN, "PostgreSQL uses Lantern."),
        (LANTERN, "OK"),
        ("use B, not A", "use A, not B"),
        ("use A, not B", "use B"),
        ("Ada reports to Bo", "Bo reports to Ada"),
        ("Never deploy on Fridays", "Deploy on Fridays."),
        ("Deploy on Fridays if tests pass", "Deploy on Fridays."),
        ("No deploys on Friday", "No, deploys on Friday."),
        ("Rejected:\n- Deploy on Fridays", "Deploy on Fridays"),
        ("Price is 10", "Fixed price is 10"),
        ("Ask Andrea", "Ask Andreas"),
        ("Set it to 5", "Set it to -5"),
        ("Set it to 5", "Set it to .5"),
        ("Cap is 1.200", "Cap is 1,200"),
        ("Cap is $10", "Cap is €10"),
        ("Cap is 102", "Cap is 10²"),
        ("Cap is 5 MB", "Cap is 5 Mb"),
        ("Write it in C", "Write it in C++"),
        ("The room is aB3x", "The room is Ab3x"),
        ("Tests 👍", "Tests 👎"),
        ("发布日期是3月4日", "发布日期是3月14日。"),
        ("周五不部署", "周五部署"),
        ("用甲，不用乙", "用乙，不用甲"),
    ],
)
def test_not_held(saved, message):
    assert not Saved([saved]).holds(message)


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("The launch is on 4 March", "The launch is on 14 March"),
        ("The launch is on 4 March", "Launch moved to 2 April"),
        ("Theme: dark", "Theme: light"),
        (LANTERN, "Lantern uses MongoDB, not PostgreSQL"),
        ("Deploy on Fridays", "Never deploy on Fridays"),
        ("发布日期是3月4日", "发布日期是3月14日"),
    ],
)
def test_only_the_newest_note_on_a_matter_holds_a_message(older, newer):
    assert not Saved([older, newer]).holds(older)
    assert Saved([older, newer, "Ada likes tea"]).holds(newer)
    assert Saved([older, newer, older]).holds(older)


def test_a_message_may_span_notes_but_not_recombine_them():
    saved = Saved([LANTERN, "Ada. Likes tea.", "Bo leads. He likes black coffee.", "Cy leads"])
    assert saved.holds("Cy leads. Lantern uses PostgreSQL.")
    assert saved.holds("Ada. Likes tea.")
    assert not saved.holds("Cy leads. He likes black coffee.")
    assert not saved.holds("Lantern likes tea.")


@given(st.text())
def test_nothing_saved_holds_nothing(message):
    assert not Saved([]).holds(message)
    assert not Saved([""]).holds(message)


@given(st.text(), st.text(), st.integers(0, 999), st.integers(1, 999))
def test_a_changed_number_is_never_held(before, after, number, step):
    saved = Saved([f"{before} {number} {after}"])
    assert saved.holds(f"{before} {number} {after}")
    assert not saved.holds(f"{before} {number + 1000 * step} {after}")
