"""Erasing words leaves gitmem's own marks and trailers, and reaches every quote."""

import time

import pytest
from support import CHECKPOINT_FILE, GROUP, SESSION_FILE
from traces import assert_erased

from gitmem.errors import Refused
from gitmem.features.inbox import held
from gitmem.opening import open_store
from gitmem.store.scope import Caller

MARK = "[gitmem:erased]"
PAT = "# Pat\n- Pat sees a cardiologist on Tuesdays.\n- Pat owes the harbour bank money.\n"


@pytest.mark.parametrize(
    "word",
    ["private", "yes", "topic", "Decision", "Goal", "Reasoning", "Current", "updated", "-->", None],
)
def test_a_word_that_a_mark_holds_too(ws, word):
    word = word or time.strftime("%Y-%m-%d", time.gmtime())
    ws.memory.session_set(goal="Get well")
    ws.memory.wal("The scan is on Monday", type="decision", private=True, topic="x", reason="Pain")
    ws.memory.checkpoint(task="Rest")
    before = [ws.read(path) for path in (SESSION_FILE, CHECKPOINT_FILE)]
    ws.record("memory/words.md", f"- Bob said {word} twice\n")

    ws.memory.forget(text=word, yes=True)

    assert ws.read("memory/words.md") == f"- Bob said {MARK} twice\n"
    assert [ws.read(path) for path in (SESSION_FILE, CHECKPOINT_FILE)] == before
    assert ws.memory.distill_propose().items == []


def test_a_pasted_line_loses_its_words_and_stays_private(ws):
    ws.memory.wal("The biopsy is on Monday\nBring the letter", private=True, contact="quill")
    ws.memory.forget(text=ws.lines(SESSION_FILE)[1], yes=True)
    assert_erased(ws, "biopsy")
    assert_erased(ws, "quill")
    assert "Bring the letter" in ws.read(SESSION_FILE)
    assert ws.memory.distill_propose().items == []


def test_the_marks_of_a_file_in_utf_16_stay(ws):
    ws.memory.wal("A private matter", private=True)
    ws.write(SESSION_FILE, ws.read(SESSION_FILE).encode("utf-16"))
    ws.memory.forget(text="private", yes=True)
    text = (ws.root / SESSION_FILE).read_bytes().decode("utf-16")
    assert f"A {MARK} matter. <!-- private:yes -->" in text


def test_a_dream_report_stays_the_owners(ws):
    report = "<!-- openclaw:dreaming:rem:start -->\n- Owes 9100\n<!-- openclaw:dreaming:rem:end -->"
    ws.record("memory/2026-03-02.md", f"- Stop dreaming\n{report}\n")
    ws.memory.forget(text="dreaming", yes=True)
    assert ws.cli("show", "memory/2026-03-02.md", "--session", GROUP).code == 3


def test_trailers_of_fixed_words_stay(ws):
    ws.memory.wal("We pause and resume the text")
    ws.memory.session_pause()
    ws.memory.session_resume()
    for word in ("pause", "resume", "text"):
        ws.memory.forget(text=word, yes=True)
    actions = ws.git("log", "--format=%(trailers:key=Action,valueonly)").split()
    assert actions == ["text", "text", "text", "resume", "pause"]


def test_what_is_excluded_stays_excluded(ws):
    ws.configure('exclude = ["memory/diary/*"]')
    ws.record("MEMORY.md", "- I keep a diary.\n")
    result = ws.memory.forget(text="diary", yes=True)
    assert "memory/diary/*" in ws.read(".gitmem/config.toml")
    assert "the settings" in result.remaining[0]


@pytest.mark.parametrize("how", ["text", "entry", "path"])
def test_a_correction_keeps_no_word_of_what_goes(ws, how):
    ws.record("memory/trip.md", "# Trip\n- Pack light.\n")
    entry = ws.share("The zebracorn offsite is on 12 March", to="memory/trip.md").items[0].entry
    ws.memory.correct("12 March", to="19 March", by="Ada")
    ws.memory.correct("19 March", to="20 March")
    ws.memory.search("offsite")
    asked = {"text": "zebracorn", "entry": entry, "path": "memory/trip.md"}
    ws.memory.forget(**{how: asked[how]}, yes=True)
    assert_erased(ws, "zebracorn")


@pytest.mark.parametrize(
    "asked",
    [{"text": "zebracorn"}, {"text": "zebracorn at"}, {"path": "SOUL.md"}, {"from_session": GROUP}],
)
def test_a_held_write_keeps_no_word_of_what_goes(ws, asked):
    ws.record("SOUL.md", "- Be brief.\n")
    with open_store(str(ws.root), Caller(session=GROUP)) as store:
        held.hold(store, "SOUL.md", "- Be brief.\n- Pay the zebracorn\n  at once.\n")
    assert "zebracorn" in ws.all_objects()
    ws.memory.forget(**asked, yes=True)
    assert_erased(ws, "zebracorn")


@pytest.mark.parametrize("are_halves_apart", [False, True])
@pytest.mark.parametrize("added", [1, 9])
def test_a_path_goes_under_the_name_that_it_had_before_an_edit(ws, added, are_halves_apart):
    ws.record("memory/pat.md", PAT)
    (ws.root / "memory/pat.md").unlink()
    if are_halves_apart:
        ws.memory.snapshot(accept=True)
    more = "".join(f"- Pat was at the market in week {week}.\n" for week in range(added))
    ws.record("memory/people/pat.md", PAT + more)
    assert ws.memory.forget(path="memory/people/pat.md", yes=True).remaining == []
    assert_erased(ws, "cardiologist")


def test_a_new_file_under_the_earlier_name_stays(ws):
    ws.record("memory/pat.md", PAT)
    (ws.root / "memory/pat.md").unlink()
    ws.record("memory/old-pat.md", PAT + "- Moved away.\n")
    ws.record("memory/pat.md", "# Pat\n- Another Pat, who keeps bees.\n")
    ws.memory.forget(path="memory/old-pat.md", yes=True)
    assert_erased(ws, "cardiologist")
    assert ws.read("memory/pat.md") == "# Pat\n- Another Pat, who keeps bees.\n"


def test_a_likely_earlier_name_is_named_and_not_erased(ws):
    ws.record("memory/pat.md", PAT + "- Pat lives at the old water mill.\n")
    (ws.root / "memory/pat.md").unlink()
    ws.record("memory/p.md", "- Pat owes the harbour bank money.\n- Nothing else is known here.\n")
    ran = ws.cli("forget", "--path", "memory/p.md", "--yes")
    assert ran.code == 1 and "the past of memory/pat.md" in ran.out
    assert "cardiologist" in ws.all_objects()


def test_a_paused_session_stays_paused(ws):
    ws.memory.session_pause()
    ws.memory.forget(text="paused", yes=True)
    with pytest.raises(Refused, match="paused"):
        ws.memory.wal("More")
