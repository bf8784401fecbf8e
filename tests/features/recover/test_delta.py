import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.features.recover.delta import Saved, fit, weight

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


def test_weight_puts_decisions_over_values_over_chatter():
    ranked = ["Nice weather today.", "The cap is 1200 euros.", "Correction: the cap is 900 euros."]
    weights = [weight("user", text) for text in ranked]
    assert weights == sorted(set(weights))
    assert weight("user", "我们决定用茶") > weight("user", "天气很好")
    assert weight("user", "We decided on tea.") > weight("assistant", "We decided on tea.")


def test_the_budget_keeps_an_old_decision_and_the_newest():
    texts = ["We decided on tea."] + [f"chatter {letter}" for letter in "abcdefgh"]
    chosen = fit(texts, [weight("user", text) for text in texts], 5, 2048)
    assert chosen == [(index, texts[index], False) for index in (0, 5, 6, 7, 8)]


@pytest.mark.parametrize("budget", [100, 2048])
def test_a_long_message_is_marked_and_hides_no_other(budget):
    first, second, long = fit(["one", "two", "抹茶 " * 5000], [0, 0, 9], 5, budget)
    assert (first, second) == ((0, "one", False), (1, "two", False))
    kept, _, mark = long[1].partition(" [... ")
    assert long[2] and kept.startswith("抹茶")
    assert mark == f"{35000 - len(kept.encode())} bytes cut]"


@given(
    st.lists(st.tuples(st.text(), st.integers(1, 60), st.integers(0, 9)), max_size=12),
    st.integers(0, 12),
    st.integers(0, 3000),
)
def test_the_budget_always_holds(messages, max_messages, max_bytes):
    texts = [text * times for text, times, _ in messages]
    chosen = fit(texts, [worth for *_, worth in messages], max_messages, max_bytes)
    indexes = [index for index, _, _ in chosen]
    assert indexes == sorted(set(indexes)) and len(indexes) <= max_messages
    assert sum(len(text.encode()) for _, text, _ in chosen) <= max_bytes
    for index, text, shortened in chosen:
        assert text.endswith("bytes cut]") if shortened else text == texts[index]
    if texts and max_messages and max_bytes >= 40:
        assert indexes[-1] == len(texts) - 1
    if len(texts) <= max_messages and len("".join(texts).encode()) <= max_bytes:
        assert [text for _, text, _ in chosen] == texts
