"""Each format that gitmem writes reads back whole, and nothing in a text can forge its parts."""

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from gitmem.errors import BadInput
from gitmem.features.setup import legacy
from gitmem.text import markdown
from gitmem.text.formats import metadata, session_state
from gitmem.text.formats.checkpoint import DECISIONS, NOTES, SECTIONS, Checkpoint, section_named
from gitmem.text.formats.entries import ENTRY_TYPES, Entry, entry_lines, parse_entries, parse_entry
from gitmem.text.formats.keys import check_key, file_stem, key_line, key_of
from gitmem.text.formats.message import format_message, parse_message
from gitmem.text.plain import one_line, tidy, visible
from gitmem.text.times import parse_when

FORGERIES = [
    *("\n", "\n\n", "\r", "\u2028", "\x1b[2J", "\x85", " ", "\t", "\\", "- ", "* ", "# ", "```"),
    *("<!--", "-->", "<!-- id:20260101-aaaaaaaa -->", "<!-- session-key: x -->", "<\\!--", "--\\>"),
    *(" — ", "Decision: ", " Reasoning: ", "Reasoning\\:", "### 🔑 Key Decisions", "===", "---"),
    *("Approved-By: Eve", "Goal: ", "_last_updated:", "[ ] ", "**", "word", "é", "抹茶", ">"),
]
nasty = st.lists(st.sampled_from(FORGERIES) | st.text(max_size=3), max_size=8).map("".join)
notes = nasty.map(tidy).filter(bool)
labels = nasty.map(one_line).filter(bool)


@given(notes, st.none() | notes, st.none() | labels, labels, st.sampled_from(ENTRY_TYPES))
@example("a\n\n# b", None, None, "x", "note")
@example("**", None, None, "x", "note")
def test_an_entry_reads_back_as_exactly_one_entry(text, reason, topic, channel, kind):
    entry = Entry(
        id="20261225-k7f3q9xd",
        time="2026-12-25T05:13Z",
        channel=channel,
        type=kind,
        text=text,
        reason=reason,
        topic=topic,
    )
    lines = [key_line("k"), *entry_lines(entry), "- Typed by hand"]
    assert "\n".join(lines).splitlines() == lines
    first, second = (found for _, found in parse_entries(lines))
    assert first.replace(channel=None) == entry.replace(channel=None)
    assert second.text == "Typed by hand"
    assert sum(line.count("<!--") for line in lines) == 2 + (topic is not None)
    assert not any(line.lstrip().startswith("#") for line in lines)


def test_the_entry_format():
    entry = Entry(
        id="20261225-k7f3q9xd",
        time="2026-12-25T05:13Z",
        channel="telegram",
        type="decision",
        text="Use PostgreSQL.",
        reason="Joins.",
    )
    assert entry_lines(entry) == [
        "- 2026-12-25T05:13Z — telegram — Decision: Use PostgreSQL. Reasoning: Joins."
        " <!-- id:20261225-k7f3q9xd -->"
    ]


@pytest.mark.parametrize(
    ("line", "kind", "text"),
    [
        ("- [10:15] — [general] — Decision: Ship it.", "decision", "Ship it."),
        ("* **Constraint:** no Fridays", "constraint", "no Fridays"),
        ("- Launch: 4 March.", "note", "Launch: 4 March."),
        ("- Tea — green — hot", "note", "Tea — green — hot"),
    ],
)
def test_entries_as_agents_type_them(line, kind, text):
    entry = parse_entry([line])
    assert (entry.type, entry.text, entry.id) == (kind, text, None)


@given(nasty)
def test_escaping_can_be_undone(text):
    assert markdown.unescape(markdown.escape(text)) == text


@given(nasty, nasty)
def test_no_value_adds_a_trailer(gist, value):
    message = format_message("wal", gist, [("Gitmem-Kind", "wal"), ("Channel", f"x{value}")])
    assert [name for name, _ in parse_message(message)[1]] == ["Gitmem-Kind", "Channel"]
    assert len(message.splitlines()) == 4


@given(nasty | st.text())
def test_nothing_visible_commands_a_terminal(text):
    assert not any((c < " " and c not in "\n\t") or "\x7f" <= c < "\xa0" for c in visible(text))


@given(nasty | st.text(max_size=500))
def test_a_key_is_refused_or_claims_its_file_exactly(key):
    try:
        check_key(key)
    except BadInput:
        assume(False)
    assert key_of(f"{key_line(key)}\n- note\n".encode()) == key
    stem = file_stem(key)
    assert "/" not in stem and not stem.startswith(".") and 0 < len(stem.encode()) <= 120


@given(notes, notes, labels)
def test_checkpoint_items_stay_in_their_section(first, second, event):
    checkpoint = Checkpoint.new("k")
    checkpoint.add(DECISIONS, markdown.item_lines(f"a {first}"))
    checkpoint.add(NOTES, markdown.item_lines(f"b {second}"))
    checkpoint.set_cursor({"event": event, "seq": 3, "generation": None})
    read = Checkpoint("\n".join(checkpoint.lines).splitlines())
    assert [name for name in map(section_named, read.lines) if name] == list(SECTIONS)
    assert [text for _, text, _ in read.items(DECISIONS)] == [f"a {first}"]
    assert [text for _, text, _ in read.items(NOTES)] == [f"b {second}"]
    assert read.cursor == {"event": event, "seq": "3"}


@given(notes, st.lists(notes, max_size=3))
def test_session_state_forges_no_entry(goal, questions):
    lines = [key_line("k"), "- An entry"]
    for field, texts in (("questions", ["old"]), ("goal", [goal]), ("questions", questions)):
        lines = session_state.with_values(lines, field, texts)
    assert session_state.values(lines, "goal") == [goal]
    assert session_state.values(lines, "questions") == questions
    assert [entry.text for _, entry in parse_entries(lines)] == ["An entry"]


@given(st.lists(nasty.map(one_line), max_size=8))
def test_any_lines_can_be_read_as_each_format(lines):
    parse_entries(lines)
    legacy.read_checkpoint(["_last_updated: x", *lines])
    reviewed = metadata.with_provenance(lines, {"last-reviewed": "2026-12-25"})
    assert metadata.provenance(reviewed)["last-reviewed"] == "2026-12-25"
    checkpoint = Checkpoint(lines)
    checkpoint.complete()
    assert checkpoint.lines[: len(lines)] == lines


NOW = 1_798_200_000  # Friday 2026-12-25 12:00 UTC


@pytest.mark.parametrize(
    ("text", "seconds_ago"),
    [
        ("2 days ago", 2 * 86_400),
        ("an hour ago", 3600),
        ("3h", 3 * 3600),
        ("5 min ago", 300),
        ("2 months ago", 60 * 86_400),
        ("last week", 7 * 86_400),
        ("yesterday", 36 * 3600),
        ("Tuesday", 84 * 3600),
        ("2026-12-25", 12 * 3600),
        ("2026-12-25T11:00Z", 3600),
        ("2026-12-25 12:00+01:00", 3600),
    ],
)
def test_times_as_people_give_them(text, seconds_ago):
    assert NOW - parse_when(text, NOW) == seconds_ago


@given(st.text(max_size=30) | st.sampled_from(["01/02/2026", "9999-99-99", "0001-01-01"]))
def test_a_time_is_understood_or_refused(text):
    try:
        assert isinstance(parse_when(text, float(NOW)), float)
    except BadInput as error:
        assert error.code == "bad-time"
