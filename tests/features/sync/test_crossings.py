"""One machine deletes, renames or rolls back while the other works on."""

import shutil

import pytest
from fake_secrets import FAKE, VALUE
from support import CHECKPOINT_FILE, GROUP, SESSION_FILE

OLD, NEW = "memory/topics/old.md", "memory/topics/new.md"
LINE = "- The staging database lives on the seventh host"
TOKEN = FAKE["github-token"]


@pytest.fixture(params=["first", "last"])
def meet(request, fleet):
    """Sync all, with the given machine going first or last."""

    def meet(machine):
        others = [other for other in fleet.machines if other is not machine]
        for each in [machine, *others][:: 1 if request.param == "first" else -1]:
            each.memory.sync()
        fleet.settle()

    return meet


def assert_no_alarm(fleet):
    assert [machine.owner.verify().alarms for machine in fleet.machines] == [0, 0]


@pytest.mark.parametrize("mender", [0, 1])
def test_the_alarm_for_a_deleted_file_outlives_a_merge(fleet, ws, meet, mender):
    ws.record("MEMORY.md", "# Notes\n- A fact to keep\n")
    ws.record(OLD, f"{LINE}\n")
    entry = ws.session(GROUP).wal("An acknowledged entry")
    a, b = fleet.start()
    before = {path: a.read(path) for path in ("MEMORY.md", OLD, entry.path)}
    shutil.rmtree(a.root / "memory")
    (a.root / "MEMORY.md").unlink()
    b.memory.wal("Meanwhile")
    meet(a)
    for machine in (a, b):
        machine.memory.heartbeat()
        assert machine.owner.verify().alarms == 3
    fleet.machines[mender].owner.restore()
    fleet.settle()
    assert {path: b.read(path) for path in before} == before
    assert_no_alarm(fleet)


def test_changes_follow_a_file_that_was_renamed(fleet, ws, meet):
    ws.record(OLD, f"# Topic\n{LINE}\n")
    wrong = ws.share("PIN 4417", to=OLD)
    a, b = fleet.start()
    (b.root / OLD).rename(b.root / NEW)
    a.memory.rollback(wrong.id)
    added = a.share("Tea at five", to=OLD)
    meet(a)
    assert a.lines(NEW) == ["# Topic", LINE, "- Tea at five."] and not (a.root / OLD).exists()
    assert_no_alarm(fleet)
    assert added.id in [link.id for link in b.memory.why(f"{NEW}:3").chain]
    b.memory.rollback(added.id)
    assert b.lines(NEW) == ["# Topic", LINE]


def test_a_rename_is_no_removal_of_a_line_that_stood_twice(fleet, ws, meet):
    ws.record("MEMORY.md", f"- Apples\n{LINE}\n- Pears\n")
    ws.record(OLD, f"{LINE}\n- Another line\n")
    a, b = fleet.start()
    (a.root / OLD).rename(a.root / NEW)
    a.append("MEMORY.md", "- Plums\n")
    b.write("MEMORY.md", "- Apples\n- Pears\n")
    meet(a)
    assert LINE in a.lines(NEW) and LINE not in a.lines("MEMORY.md")


@pytest.mark.parametrize("how", ["relocate", "rename", "reword"])
def test_a_typed_secret_goes_with_its_line(fleet, ws, how):
    ws.memory.wal("First")
    path = SESSION_FILE if how == "relocate" else OLD
    ws.write(OLD, f"{LINE}\n")
    ws.append(path, f"- Deploy the shop with {TOKEN}\n")
    a, b = fleet.start()
    if how == "relocate":
        b.owner.session_relocate()
        path = "memory-sessions/agent_main_main.md"
    elif how == "rename":
        (b.root / OLD).rename(b.root / (path := NEW))
    else:
        b.write(OLD, b.read(OLD).replace("the shop", "the new shop"))
    b.memory.sync()
    assert a.memory.sync().warnings == []
    assert TOKEN in a.read(path) and a.memory.sync().sent == 0
    assert VALUE["github-token"] not in a.all_objects() + b.read(path)


@pytest.mark.parametrize("left", ["", "- The word for the shop is [gitmem:redacted:{}]\n"])
def test_a_secret_that_cannot_stay_is_set_aside(fleet, ws, left):
    value = "".join(("hV7", "q2Lx", "9TzK"))
    ws.write(OLD, f"{LINE}\n- The word for the shop, password: {value}\n")
    a, b = fleet.start()
    rule = b.read(OLD).rpartition(":")[2].partition("]")[0]
    b.write(OLD, f"{LINE}\n{left.format(rule)}")
    b.memory.sync()
    (warning,) = a.memory.sync().warnings
    (kept,) = (a.root / ".gitmem/rescued").iterdir()
    assert kept.name in warning and value in kept.read_text()
    assert a.read(OLD) == b.read(OLD) and value not in a.all_objects()


def test_a_checkpoint_that_one_machine_deleted_keeps_its_sections(fleet, ws, meet):
    ws.memory.wal("An old entry")
    ws.memory.checkpoint(task="The old task")
    a, b = fleet.start()
    a.memory.session_delete()
    b.memory.wal("Something else entirely")
    b.memory.checkpoint(task="Water plants")
    headings = [line for line in b.lines(CHECKPOINT_FILE) if line.startswith("#")]
    meet(a)
    assert [line for line in a.lines(CHECKPOINT_FILE) if line.startswith("#")] == headings
    text = a.memory.startup().text
    assert "Water plants" in text and "old" not in text


def test_undoing_a_merge_leaves_other_sessions_files_alone(fleet, ws):
    ws.record("MEMORY.md", "# Notes\n")
    a, b = fleet.start()
    entry = a.session(GROUP).wal("Said in the group")
    a.append("MEMORY.md", "- From the server\n")
    b.append("MEMORY.md", "- On the laptop\n")
    a.memory.sync()
    merge = b.memory.sync()
    ran = b.cli("rollback", merge.id)
    assert ran.code == 1 and "--all-sessions" in ran.out
    assert b.lines("MEMORY.md") == ["# Notes", "- On the laptop"]
    assert "Said in the group" in b.read(entry.path)
    b.owner.rollback(merge.id)
    assert not (b.root / entry.path).exists()


def test_a_file_that_is_no_prose_is_never_woven(fleet, ws):
    state, log = "memory/state.json", "memory/events.jsonl"
    ws.write(log, '{"n": 1}\n{"n": 2}\n')
    ws.record(state, '{\n  "mail": 1,\n  "news": 1\n}\n')
    a, b = fleet.start()
    versions = {a: '{\n  "mail": 2\n}\n', b: '{\n  "mail": 1,\n  "news": 1,\n  "sky": 3\n}\n'}
    for machine, text in versions.items():
        machine.write(state, text)
    a.write(log, '{"n": 2}\n{"n": 3}\n{"n": 5}\n')
    b.append(log, '{"n": 4}\n{"n": 5}\n')
    a.memory.sync()
    assert any(state in warning for warning in b.memory.sync().warnings)
    assert {b.read(state), b.read("memory/state--2.json")} == set(versions.values())
    assert sorted(b.lines(log)) == [f'{{"n": {n}}}' for n in (2, 3, 4, 5)]


@pytest.mark.parametrize("line", ["#idea Paint the shed", "🎂🎉"])
def test_any_new_line_outlives_the_deletion_of_its_file(fleet, ws, meet, line):
    ws.record(OLD, f"# Shed\n{LINE}\n")
    a, b = fleet.start()
    (a.root / OLD).unlink()
    a.memory.snapshot(accept=True)
    b.append(OLD, f"{line}\n")
    meet(a)
    assert a.lines(OLD) == ["# Shed", line]


def test_a_new_entry_keeps_the_key_line_that_the_other_machine_lost(fleet, ws, meet):
    ws.memory.wal("The first")
    a, b = fleet.start()
    a.write(SESSION_FILE, "")
    b.memory.wal("Meanwhile")
    meet(a)
    assert [entry.text for entry in a.memory.session_show().entries] == ["Meanwhile."]
    a.memory.restore()
    fleet.settle()
    assert len(b.memory.session_show().entries) == 2


@pytest.mark.parametrize(
    "record",
    [
        "## Globex\n- Status: open\n- Owner: Bob\n- Pays by wire\n",
        "**Globex**\n- Status: open\n- Owner: Bob\n- Pays by wire\n",
        "| Who | Role |\n|---|---|\n| Ann | buyer |\n| Bob | owner |\n",
    ],
)
@pytest.mark.parametrize("repair", ["restore", "rollback"])
def test_the_same_repair_on_both_machines_and_then_an_edit(fleet, ws, meet, record, repair):
    start = "# Clients\n\n## Acme\n- Status: open\n"
    ws.record(OLD, f"{start}\n{record}")
    ws.write(OLD, start)
    loss = ws.memory.snapshot()
    a, b = fleet.start()
    for machine in (a, b):
        getattr(machine.memory, repair)(OLD if repair == "restore" else loss.id)
    b.write(OLD, b.read(OLD).replace("Bob", "Carl"))
    meet(a)
    assert a.read(OLD) == f"{start}\n{record}".replace("Bob", "Carl")


@pytest.mark.parametrize("is_taken_back", [False, True])
def test_a_block_that_returns_for_a_new_line_has_its_corrections(fleet, ws, meet, is_taken_back):
    block = "```sh\nssh deploy@seventh-host\n{}```\n"
    ws.record(OLD, "# Topic\n- Tea at five\n\n" + block.format(""))
    a, b = fleet.start()
    a.owner.correct("seventh-host", to="ninth-host", by="Ada")
    if is_taken_back:
        a.owner.rollback(a.owner.log().changes[0].id)
    a.record(OLD, "# Topic\n- Tea at five\n")
    b.record(OLD, "# Topic\n- Tea at five\n\n" + block.format("make release\n"))
    meet(a)
    host = "seventh" if is_taken_back else "ninth"
    assert a.lines(OLD)[-4:] == ["```sh", f"ssh deploy@{host}-host", "make release", "```"]
