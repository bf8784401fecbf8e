import pytest
from support import GROUP, SESSION_FILE, git
from traces import assert_erased, traces

from gitmem.errors import Refused

WORD = "zebracorn"
FACT = f"The vault code of the {WORD} project is 4471"


def assert_erased_everywhere(fleet, word=WORD):
    for machine in fleet.machines:
        assert_erased(machine, word)
        assert machine.owner.verify().alarms == 0
    assert word not in git(fleet.remote, "log", "--all", "-p")


@pytest.mark.parametrize(("by", "is_pushed"), [("entry", False), ("entry", True), ("text", True)])
def test_an_erasure_reaches_what_another_machine_has_made_of_it(fleet, ws, by, is_pushed):
    entry = ws.memory.wal(FACT, type="decision")
    ws.memory.wal("An early and harmless entry")
    a, b, idle = fleet.start(others=2)
    a.memory.sync(tags=True)
    unsent = b.memory.wal("Unsent work", type="decision")
    b.memory.checkpoint(task="Carry on")
    b.memory.distill_approve(b.memory.distill_propose(to="MEMORY.md").id, by="Bo")
    b.write("MEMORY.md", b.read("MEMORY.md").replace("The vault code", "Vault code") + "- Typed\n")
    if is_pushed:
        b.memory.sync()
    erased = a.memory.forget(**{by: entry.id if by == "entry" else WORD}, yes=True)

    assert a.memory.sync().erasures_sent == 1
    assert traces(a, WORD) == []
    assert b.memory.sync().erasures_received == 1
    fleet.settle()

    assert_erased_everywhere(fleet)
    lines = idle.lines("MEMORY.md")
    assert lines[by == "text" :] == ["- An early and harmless entry.", "- Unsent work.", "- Typed"]
    assert {unsent.tag, entry.tag, erased.tag} <= set(idle.git("tag").split())
    assert idle.memory.why("Unsent work").chain[-1].id == unsent.id


@pytest.mark.parametrize("by", ["from_session", "path"])
def test_what_is_new_in_an_erased_file_survives(fleet, ws, by):
    path = ws.session(GROUP).wal(FACT).path
    a, b = fleet.start()
    b.session(GROUP).wal("Said afterwards")
    a.memory.forget(**{by: GROUP if by == "from_session" else path}, yes=True)
    fleet.settle()
    assert_erased_everywhere(fleet)
    assert [e.text for e in a.session(GROUP).session_show().entries] == ["Said afterwards."]


def test_a_text_is_erased_from_lines_that_the_other_machine_typed(fleet, ws):
    ws.record("memory/a.md", f"Call {WORD} at\n  noon today, or else\nkeep\n")
    a, b = fleet.start()
    b.write("memory/b.md", f"Note: {WORD} at noon! At noon we eat.\n")
    a.memory.forget(text=f"{WORD} at noon", yes=True)
    fleet.settle()
    assert_erased_everywhere(fleet)
    assert a.read("memory/b.md") == "Note: [gitmem:erased]! At noon we eat.\n"


@pytest.mark.parametrize("second", ["text", "entry", "same"])
def test_two_machines_erase_at_the_same_time(fleet, ws, second):
    ws.memory.wal(FACT)
    other = ws.memory.wal("A quagga is in the garden")
    ws.record("MEMORY.md", f"- Keep {WORD} and {'quagga' if second == 'text' else 'me'} apart\n")
    a, b, c = fleet.start(others=2)
    for machine in fleet.machines:
        machine.memory.wal(f"New on {machine.root.name}")
    a.memory.forget(text=WORD, yes=True)
    by = {"text": {"text": "quagga"}, "entry": {"entry": other.id}, "same": {"text": WORD}}
    b.memory.forget(**by[second], yes=True)
    fleet.settle()
    assert_erased_everywhere(fleet)
    assert_erased_everywhere(fleet, WORD if second == "same" else "quagga")
    assert c.read(SESSION_FILE).count("New on") == 3 and "vault code" in c.read(SESSION_FILE)
    assert c.read("MEMORY.md").count("- Keep [gitmem:erased] and") == 1
    assert c.memory.forget(text="vault", yes=True).epoch == 3


def test_the_old_history_pushed_back_by_hand_is_refused(fleet, ws):
    ws.expected_findings.add("sync-failed")
    ws.memory.wal(FACT)
    a, b = fleet.start()
    a.memory.forget(text=WORD, yes=True)
    a.memory.sync()
    b.git("push", "-f", fleet.remote, "main")
    with pytest.raises(Refused, match="rewritten"):
        a.memory.sync()
    assert_erased(a, WORD)


def test_a_remote_that_takes_no_forced_push_says_so(fleet, ws):
    ws.expected_findings.add("sync-failed")
    ws.memory.wal(FACT)
    fleet.start(others=0)
    git(fleet.remote, "config", "receive.denyNonFastForwards", "true")
    ws.memory.forget(text=WORD, yes=True)
    with pytest.raises(Refused, match="non-fast-forward"):
        ws.memory.sync()


@pytest.mark.parametrize(
    ("line", "texts"),
    [
        ("- 昨天王小虎去了河畔诊所看病", ["王小虎", "河畔诊所"]),
        (f"- as {WORD}_x_okapi", [WORD, "okapi"]),
    ],
)
def test_two_erasures_within_one_word(fleet, ws, line, texts):
    ws.record("MEMORY.md", f"# Notes\n{line}\n")
    a, b = fleet.start()
    for text in texts:
        a.memory.forget(text=text, yes=True)
    b.append("MEMORY.md", f"- Again {texts[0]}\n")
    left = a.lines("MEMORY.md")
    fleet.settle()
    assert b.lines("MEMORY.md") == [*left, "- Again [gitmem:erased]"]
    for text in texts:
        assert_erased_everywhere(fleet, text)


@pytest.mark.parametrize("by", ["entry", "path"])
def test_an_erasure_follows_a_file_that_the_other_machine_renamed(fleet, ws, by):
    old, new = "memory/topics/old.md", "memory/topics/new.md"
    ws.record(old, "# Bank\n- A fact of long standing\n")
    entry = ws.memory.wal("PIN okapi")
    ws.memory.distill_approve(ws.memory.distill_propose(to=old).id, by="Ada")
    a, b = fleet.start()
    (b.root / old).rename(b.root / new)
    a.memory.forget(**{by: entry.id if by == "entry" else old}, yes=True)
    fleet.settle()
    assert_erased_everywhere(fleet, "okapi")
    assert (a.root / new).exists() == (by == "entry")


@pytest.mark.parametrize("is_synced", [False, True])
def test_sync_says_whether_other_machines_can_learn_an_erasure(fleet, is_synced):
    a, _ = fleet.start()
    a.memory.wal(FACT)
    if is_synced:
        a.memory.sync()
    a.memory.forget(text=WORD, yes=True)
    (warning,) = a.memory.sync().warnings
    assert ("never synced" in warning) != is_synced


def test_a_remote_that_went_back_and_then_got_an_erasure_is_accepted(fleet, ws):
    ws.memory.wal(FACT)
    a, b = fleet.start()
    b.memory.wal("Pushed, and then dropped from the remote")
    b.memory.sync()
    a.memory.forget(text=WORD, yes=True)
    a.git("push", "--force", str(fleet.remote), "main")
    assert b.memory.sync().erasures_received == 1
    fleet.settle()
    assert_erased_everywhere(fleet)
    assert "then dropped" in a.read(SESSION_FILE)
