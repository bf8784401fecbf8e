import re
import shutil
import stat
import time

import pytest
from support import CHECKPOINT_FILE, GROUP, MAIN, REPOSITORY, SESSION_FILE
from transcript_stores import SqliteChat

from gitmem import BadInput, Refused

TODAY = time.strftime("memory/%Y-%m-%d.md")


def test_new_set_load_and_show(ws):
    ws.memory.wal("In main")
    assert ws.memory.session_new("Auth feature").session == "agent:main:auth-feature"
    ws.memory.session_set(goal="Log in", plan="1. Form\n- Mail", question=["How long?", "Who?"])
    ws.memory.session_set(question="", phase="executing")
    shown = ws.memory.session_show()
    assert (shown.goal, shown.plan, shown.questions, shown.entries) == (
        "Log in",
        "1. Form\n- Mail",
        [],
        [],
    )
    ws.memory.session_load(MAIN)
    rows = ws.memory.session_list().sessions
    assert [(row.current, row.goal) for row in rows] == [(False, None), (True, None)]
    with pytest.raises(BadInput, match="exists"):
        ws.memory.session_new("auth feature")
    with pytest.raises(BadInput, match="no session"):
        ws.memory.session_load("nowhere")


def test_a_pause_records_only_the_preference(ws):
    ws.memory.session_pause()
    head = ws.head()
    assert ws.cli("wal", "Tea").code == ws.cli("checkpoint", "--task", "Tea").code == 3
    assert all(ws.cli("tick").code == 0 for _ in range(6))
    assert ws.cli("heartbeat").code == 0 and ws.head() == head
    assert ws.session(GROUP).wal("Tea").commit
    ws.memory.session_delete()
    assert ws.memory.status().paused
    ws.memory.session_resume()
    assert ws.memory.wal("Tea").commit


def test_delete_raises_no_alarm_points_to_forget_and_can_be_undone(ws):
    ws.memory.wal("Tea")
    ws.memory.checkpoint(task="Brew")
    before = ws.read(SESSION_FILE), ws.read(CHECKPOINT_FILE)
    deleted = ws.memory.session_delete()
    assert "gitmem forget" in deleted.warnings[0] and not (ws.root / SESSION_FILE).exists()
    assert ws.memory.verify().changes == []
    ws.memory.rollback(deleted.id)
    assert (ws.read(SESSION_FILE), ws.read(CHECKPOINT_FILE)) == before


@pytest.mark.parametrize("name", ["general.md", "agent_main_main.md"])
def test_adopt(ws, name):
    ws.write(f"memory/sessions/{name}", b"- Decision: caf\xe9\r\n")
    ws.memory.session_adopt(f"memory/sessions/{name}", MAIN)
    assert [path.name for path in (ws.root / "memory/sessions").glob("*.md")] == [
        "agent_main_main.md"
    ]
    assert [entry.text for entry in ws.memory.session_show().entries] == ["caf\udce9"]
    with pytest.raises(Refused):
        ws.memory.session_adopt(SESSION_FILE, GROUP)


def test_relocate_keeps_entries_stories_and_privacy(ws):
    shared = ws.share("Tea is green")
    kept = ws.memory.wal("Only for main")
    ws.memory.checkpoint(task="Brew")
    ws.memory.session_relocate()
    assert not (ws.root / "memory/sessions").exists()
    assert stat.S_IMODE((ws.root / "memory-sessions").stat().st_mode) == 0o700
    assert ws.memory.verify().changes == [] and ws.memory.session_relocate().commit is None
    assert ws.session(GROUP).search("only", history=True).hits == []
    ws.memory.rollback([shared.id, kept.id])
    assert [entry.text for entry in ws.memory.session_show().entries] == ["Tea is green."]
    assert not (ws.root / "memory/sessions").exists()


def test_maintain_prunes_only_what_was_ruled_on_and_is_old(ws):
    old = [ws.memory.wal(text).id for text in ("Old declined", "Old undecided")]
    ws.memory.wal("Old private " + "x" * 5200, private=True)
    ws.write(SESSION_FILE, re.sub(r"- \d{4}-", "- 2020-", ws.read(SESSION_FILE)))
    young = ws.memory.wal("Young declined").id
    ws.memory.distill_decline(ws.memory.distill_propose([old[0], young]).id)
    ws.session(GROUP).wal("Theirs")
    head = ws.head()
    assert "-- 2020" in ws.cli("maintain", "--dry-run").out and ws.head() == head
    result = ws.memory.maintain()
    (care,) = result.sessions
    assert (care.pruned, care.undistilled, care.is_large, result.hidden) == (1, 1, True, 1)
    assert "Old declined" not in ws.read(SESSION_FILE) and len(ws.lines(SESSION_FILE)) == 4
    assert ws.memory.verify().alarms == 0 and ws.memory.maintain().commit is None
    ws.owner.maintain()
    assert len(ws.session(GROUP).distill_list().proposals) == 1


def test_import_from_session_persistence(ws):
    shutil.copytree(REPOSITORY / "fixtures/session-persistence", ws.root, dirs_exist_ok=True)
    source = ws.read("memory/session-checkpoint.md")
    assert "degraded" in ws.memory.import_notes("memory/session-checkpoint.md").warnings[0]
    assert [line for line in ws.lines(CHECKPOINT_FILE)[3:] if line and line[0] != "#"] == [
        "Move the Lantern shop to PostgreSQL.",
        "- [ ] Copy the orders table (P0)",
        "- [ ] Rehearse the cut-over (P1)",
        "- [x] Pick a host (P2)",
        "- [x] Write the schema",
        "- Prices are stored in cents",
        "  - Refunds are negative amounts",
        "- **[0d9c7a52]** The copy takes about nine minutes.",
        "- Waiting for the DNS change",
        "- Backups run at midnight",
    ]
    assert ws.memory.tick().messages == 4
    ws.memory.checkpoint(done="Copy the orders table")
    assert ws.memory.import_notes("memory/session-checkpoint.md").commit is None
    assert ws.read("memory/session-checkpoint.md") == source


def test_import_from_arrowcode(ws):
    source = REPOSITORY / "fixtures/arrowcode/.arrowcode-sessions"
    (key,) = ws.memory.import_notes(source).sessions
    shown = ws.session(key).session_show()
    assert (shown.name, shown.goal, shown.phase) == (
        "Lantern login",
        "Let customers log in",
        "executing",
    )
    assert "2. Send the mail" in shown.plan and shown.questions == ["How long does a login last?"]
    assert [entry.type for entry in shown.entries] == ["decision", "note", "note"]
    context = ws.session(key).startup().text
    assert all(part in context for part in ("[ ] Reset by mail", "mail is next", "Four tests"))
    assert ws.memory.import_notes(source).commit is None
    assert ws.cli("import", REPOSITORY / "LICENSE").code == ws.cli("import", "nowhere").code == 2


@pytest.fixture
def busy(ws, tmp_path):
    ws.configure(f'agents_dir = "{tmp_path}/agents"')
    ws.write("memory/topics/lantern.md", "- Topic fact\n")
    ws.write(TODAY, "## Alarms\n- Daily fact\n")
    ws.record("MEMORY.md", "- Soon gone\n")
    (ws.root / "MEMORY.md").unlink()
    ws.memory.session_set(goal="The goal", topic="lantern")
    ws.memory.wal("The entry")
    ws.memory.checkpoint(task="The task")
    ws.session(GROUP).wal("The group's entry")
    SqliteChat(tmp_path / "agents").user("The unsaved message")
    return ws


def test_startup_has_every_layer_in_order(busy):
    text = busy.memory.startup().text
    parts = ["reconstructed", "MEMORY.md: deleted", "The goal", "The task", "The entry"]
    places = [text.index(part) for part in (*parts, "The unsaved", "Topic fact", "Daily fact")]
    assert places == sorted(places)
    assert "group's" not in text and text.count("\n## Alarms") == 1
    assert "fact" not in busy.memory.startup(no_shared=True).text
    assert busy.cli("startup").code == 0


@pytest.mark.parametrize("budget", [600, 2000, 8000])
def test_startup_keeps_its_budget_and_says_what_it_cut(busy, budget):
    busy.append(TODAY, "".join(f"- Daily line {n}\n" for n in range(2000)))
    busy.memory.wal("long " * 5000)
    busy.memory.wal("The newest entry")
    result = busy.memory.startup(max_chars=budget)
    assert len(result.text) <= budget and {"daily", "entries"} <= set(result.cut)
    assert "cut" in result.text
    if budget > 600:
        assert "The newest entry" in result.text and "Daily line 1999" in result.text


def test_a_broken_part_of_startup_is_one_line(busy):
    (busy.root / TODAY).unlink()
    (busy.root / TODAY).mkdir()
    ran = busy.cli("startup")
    assert ran.code == 0 and "Could not be read" in ran.out and "The entry" in ran.out


@pytest.mark.parametrize("broken", ["config.toml", "local.toml"])
def test_startup_goes_on_with_broken_settings(busy, broken):
    path = f".gitmem/{broken}"
    settings, head = busy.read(path), busy.head()
    busy.append(path, "exclude = [\n")
    for _ in range(2):  # the second run must not take a cache's word for it
        ran = busy.cli("startup", "--session", MAIN)
        assert ran.code == 0 and f"{broken} is not valid TOML" in ran.out
        assert "The entry" in ran.out and "The task" in ran.out and "group's" not in ran.out
    assert busy.cli("wal", "Tea").code == 2 and busy.head() == head
    busy.write(path, settings)


def test_startup_and_verify_share_what_they_know_of_the_files(ws, monkeypatch):
    ws.record("MEMORY.md", "- A fact\n")
    ws.memory.verify()
    monkeypatch.setattr("gitmem.store.scan.object_id", lambda *_: pytest.fail("hashed again"))
    assert "Could not be read" not in ws.memory.startup().text
    assert ws.memory.verify().changes == []


def test_startup_goes_on_without_the_history(busy, tmp_path):
    repository = busy.root / ".gitmem/repo"
    repository.rename(tmp_path / "away")
    ran = busy.cli("startup")
    assert ran.code == 0 and "is missing" in ran.out and "The entry" in ran.out
    assert "The task" in ran.out and not repository.exists()
    (tmp_path / "away").rename(repository)


@pytest.mark.parametrize(
    ("command", "line"),
    [
        (["session", "set", "--goal", "Another goal"], "The goal"),
        (["checkpoint", "--task", "Another task"], "-The task"),
        (["recover", "--save"], "+++ b/" + CHECKPOINT_FILE),
    ],
)
def test_a_command_that_replaces_text_has_a_dry_run(busy, command, line):
    def state():
        return busy.head(), busy.read(SESSION_FILE), busy.read(CHECKPOINT_FILE)

    before = state()
    ran = busy.cli(*command, "--dry-run")
    assert ran.code == 0 and line in ran.out and "Dry run" in ran.out
    assert busy.cli(*command, "--dry-run", "--json").json["commit"] is None
    assert state() == before
    assert busy.cli(*command, "--json").json["commit"]


def test_import_is_no_way_into_another_session_and_can_follow_its_rollback(ws):
    theirs = ws.session(GROUP).checkpoint(task="Hush").path
    assert ws.cli("import", theirs, "--dry-run").code == 3
    source = REPOSITORY / "fixtures/arrowcode/.arrowcode-sessions"
    ws.memory.rollback(ws.memory.import_notes(source).id)
    assert ws.memory.import_notes(source).commit


def test_maintain_keeps_the_place_of_an_entry_that_was_proposed(ws):
    ws.memory.distill_propose(ws.memory.wal("We take the ferry").id, to="MEMORY.md#Travel")
    ws.memory.wal("The bins go out on Monday")
    ws.memory.maintain()
    (proposal,) = ws.memory.distill_list().proposals
    ferry, bins = proposal.items
    assert (ferry.target, ferry.heading) == ("MEMORY.md", "Travel") and bins.target != "MEMORY.md"
