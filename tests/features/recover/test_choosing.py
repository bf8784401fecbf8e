from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.features.recover.choosing import GAP, choose
from gitmem.features.recover.sentences import spans
from gitmem.transcripts.model import Message

LOG = "\n".join(
    f"10:{n // 60:02}:{n % 60:02} INFO job {7000 + n} done in {n} ms" for n in range(150)
)
CHATTER = [
    (role, f"{start} the {thing} and how it has been doing lately, which is much as before.")
    for thing in ("garden", "weather", "market", "harbour", "library", "bakery", "station") * 3
    for role, start in (("user", "Tell me about"), ("assistant", "Here is a word on"))
]


def coding_talk():
    """Model-written: long messages, code, a pasted log, and two changes of mind."""
    text = Path(__file__).with_name("coding_talk.txt").read_text().replace("PASTED_LOG", LOG)
    return [part.strip().split("\n", 1) for part in text.split("=== ")[1:]]


def chosen(talk, max_bytes=2048, max_messages=None):
    messages = [Message(role=role, text=text, id="", time=None) for role, text in talk]
    return choose(messages, str, max_bytes, max_messages)


def quoted(talk, max_bytes=2048):
    return "\n".join(text for _, text, _ in chosen(talk, max_bytes))


@pytest.mark.parametrize("budget", [900, 2048])
def test_coding_talk_keeps_the_rule_the_cause_the_state_and_the_task(budget):
    text = quoted(coding_talk(), budget)
    for part in (
        "Never touch the files in migrations/",
        "The root cause is that `book()`",
        "timeout 75 seconds",
        "`test_retry_after_timeout` still fails",
        "open a pull request against the branch release-2.4",
    ):
        assert part in text
    assert text.count("INFO") <= 1 and "```" not in text and len(text.encode()) > budget * 0.9


def test_at_no_budget_does_a_line_stand_without_what_it_needs():
    talk = coding_talk()
    needs = {
        "port 8080": "port 9443",
        "30 seconds": "75 seconds",
        "A lock in Redis": "Rejected:",
        "keys in Postgres?": "Yes, do that.",
        "Yes, do that.": "keys in Postgres?",
    }
    shown = set()
    for budget in range(200, 3000, 140):
        text = quoted(talk, budget)
        shown |= {part for part in needs if part in text}
        assert all(needed in text for part, needed in needs.items() if part in text)
    assert shown == set(needs)


@pytest.mark.parametrize(
    ("old", "new", "is_near"),
    [
        ("We must meet on Tuesday at the Old Mill.", "Thursday, then.", True),
        ("Book the table for 7 pm at Luigi's.", "8:30 would suit us.", True),
        ("We decided to store orders in MongoDB.", "Actually, use SQLite.", True),
        ("Remember that the budget is 1200 euros.", "The budget is 900.", False),
        ("Das Treffen mit Frau Weber ist am 14. März.", "Das Treffen ist doch am 21.", False),
        ("我们决定把会议定在周三下午3点。", "会议改到周五吧。", False),
        ("Deploy Harbor on Fridays.", "Let's not deploy Harbor on Fridays.", False),
        ("i want the orders kept in postgres", "i want the orders kept in sqlite", False),
        ("Встреча с Анной в 15:00.", "Лучше в 17:30.", True),
    ],
)
def test_an_old_value_never_stands_without_the_later_one(old, new, is_near):
    between = CHATTER[1:2] if is_near else CHATTER[1:]
    talk = [("user", old), *between, ("user", new), *CHATTER[1:]]
    texts = [quoted(talk, budget) for budget in range(60, 700, 40)]
    assert all(new in text for text in texts if old in text) and new in texts[-1]


def test_a_huge_message_keeps_the_correction_in_its_middle():
    filler = " ".join(
        f"{text[:-1]} {'very ' * (n % 30)}so." for n, (_, text) in enumerate(CHATTER * 3)
    )
    text = quoted([("user", f"Use port 8080. {filler} Correction: use port 9443. {filler}")], 300)
    assert "Correction: use port 9443." in text


def test_a_decision_is_kept_from_far_behind_the_rest():
    text = quoted([("user", "We decided on a cap of 1200 euros."), *CHATTER * 40])
    assert "cap of 1200 euros" in text


def test_sentences_do_not_end_inside_values():
    text = "Ask Dr. Wu, e.g. on v2.4 or 3.5 MB. Done! 好的。走吧\n1. First\n```\na. b\n```\nEnd"
    assert [text[start:end] for start, end in spans(text)] == [
        *("Ask Dr. Wu, e.g. on v2.4 or 3.5 MB.", "Done!", "好的。", "走吧"),
        *("1. First", "```\na. b\n```", "End"),
    ]


PIECES = [
    "No, ",
    "port 80",
    ". ",
    "? ",
    "\n",
    "- ",
    ":",
    "```",
    "抹茶",
    "。",
    "It ",
    " ",
    "Friday",
    "x" * 150,
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=25).map("".join)


@given(
    st.lists(st.tuples(st.sampled_from(["user", "assistant"]), TEXTS), max_size=10),
    st.integers(1, 600),
    st.none() | st.integers(1, 5),
)
def test_the_budget_holds_and_all_is_word_for_word_and_in_order(talk, max_bytes, max_messages):
    found = chosen(talk, max_bytes, max_messages)
    indexes = [index for index, _, _ in found]
    assert indexes == sorted(set(indexes)) and len(indexes) <= (max_messages or len(talk))
    assert sum(len(text.encode()) for _, text, _ in found) <= max_bytes
    for index, text, shortened in found:
        assert shortened == (GAP in text)
        place = 0
        for piece in text.split(GAP):
            place = talk[index][1].index(piece.strip(), place) + len(piece.strip())
        assert shortened or text.strip() == talk[index][1].strip()
    if not max_messages and sum(len(text.encode()) for _, text in talk) <= max_bytes:
        assert [text for _, text, _ in found] == [text for _, text in talk]
