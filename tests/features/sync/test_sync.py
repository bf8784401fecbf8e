import os
import random
import shutil
import tomllib

import pytest
from fake_secrets import FAKE
from support import CHECKPOINT_FILE, GROUP, MAIN, SESSION_FILE, git

from gitmem import Memory
from gitmem.errors import BadInput, Refused

LINE = "- Lantern stores its data in PostgreSQL 15"
FRUIT = ["apple", "banana", "cherry", "date", "elder", "fig", "grape", "kiwi"]


def test_the_first_sync_needs_a_yes_and_later_ones_need_nothing(fleet, ws):
    with pytest.raises(BadInput, match="no remote"):
        ws.memory.sync()
    ran = ws.cli("sync", fleet.remote)
    assert ran.code == 3 and "private notes" in ran.err
    assert Memory(ws.root, ask=lambda _: False).sync(str(fleet.remote)).declined
    assert git(fleet.remote, "for-each-ref") == ""
    assert Memory(ws.root, ask=lambda _: True).sync(str(fleet.remote)).sent == 1
    ws.write("MEMORY.md", "typed\n")
    assert "0 changes received, 1 sent" in ws.cli("sync").out
    assert "Up to date" in ws.cli("sync").out
    assert git(fleet.remote, "for-each-ref", "--format=%(refname)") == "refs/heads/main\n"
    assert ws.memory.sync(tags=True).tags_pushed == 2
    assert git(fleet.remote, "show-ref") == ws.git("show-ref")


def test_history_stays_right_across_a_merge(fleet, ws):
    ws.record("MEMORY.md", "# Memory\n- Old fact one\n- Old fact two\n")
    a, b = fleet.start()
    from_a, from_b = a.share("Alpha goes first", by="Ada"), b.share("Beta comes too", by="Bo")
    b.record("MEMORY.md", b.read("MEMORY.md").replace("- Old fact one\n", ""))
    fleet.settle()
    assert a.lines("MEMORY.md")[1:] == [
        "- Old fact two",
        "- Alpha goes first.",
        "- Beta comes too.",
    ]
    for machine in (a, b):
        assert machine.memory.verify().alarms == 0
        assert machine.memory.why("MEMORY.md:3").chain[0].id == from_a.id
        assert [link.kind for link in machine.memory.why("MEMORY.md:4").chain] == ["distill", "wal"]
        assert [line.approved_by for line in machine.memory.blame("MEMORY.md").lines[2:]] == [
            "Ada",
            "Bo",
        ]
        assert {from_a.id, from_b.id} <= {change.id for change in machine.memory.log().changes}
    a.memory.rollback(from_b.id)
    b.memory.wal("Unsent work")
    b.append("MEMORY.md", "- Typed meanwhile\n")
    fleet.settle()
    assert b.lines("MEMORY.md")[2:] == ["- Alpha goes first.", "- Typed meanwhile"]
    assert "Unsent work" in a.read(SESSION_FILE) and "Beta comes" in b.read(SESSION_FILE)
    assert a.memory.verify().alarms == b.memory.verify().alarms == 0


def test_a_merge_raises_no_alarm_and_hides_none(fleet, ws):
    note, lines = "memory/2026-01-01.md", [f"{fruit}\n" for fruit in FRUIT]
    ws.record(note, "".join(lines))
    a, b = fleet.start()
    a.write(note, "".join(lines[2:]))
    b.write(note, "".join(lines[:-2]))
    fleet.settle()
    assert a.lines(note) == FRUIT[2:-2]
    assert a.memory.verify().alarms == b.memory.verify().alarms == 0
    a.write(note, lines[2])
    b.write(note, "".join(lines[3:-2]) + "quince\n")
    fleet.settle()
    assert a.memory.verify().alarms == b.memory.verify().alarms == 1
    b.memory.restore()
    fleet.settle()
    assert {*FRUIT[3:-2], "quince"} <= set(a.lines(note)) and a.memory.verify().alarms == 0


def test_two_rewordings_are_flagged_until_one_is_edited_away(fleet, ws):
    ws.record("MEMORY.md", f"# Memory\n{LINE}\n")
    a, b = fleet.start()
    a.write("MEMORY.md", f"# Memory\n{LINE}.1\n")
    b.write("MEMORY.md", f"# Memory\n{LINE}.2\n")
    fleet.settle()
    (notice,) = a.memory.status().notices
    assert notice.code == "both-kept" and "MEMORY.md:2 and MEMORY.md:3" in notice.message
    a.write("MEMORY.md", f"# Memory\n{LINE}.2\n")
    fleet.settle()
    assert b.memory.status().notices == []


@pytest.mark.parametrize("first", [0, 1])
def test_one_file_name_for_two_sessions_ends_as_two_files(fleet, first):
    machines = fleet.start()
    keys = ["agent:x:y", "agent_x:y"]
    logged = [m.session(key).wal(f"Of {key}") for m, key in zip(machines, keys, strict=True)]
    assert logged[0].path == logged[1].path
    machines[first].memory.sync()
    machines[1 - first].memory.sync()
    machines[first].session(keys[first]).wal("Written before it hears of that")
    fleet.settle()
    a = machines[0]
    texts = [a.read(f"memory/sessions/agent_x_y{end}.md") for end in ("", "--2")]
    assert [text.count("agent:x:y") for text in texts] == [2, 0]
    assert "before it hears" in texts[first]
    assert a.owner.verify().alarms == 0
    assert a.session(keys[1]).why("Of agent_x:y").chain[-1].id == logged[1].id
    assert a.session(keys[1]).rollback(logged[1].id).removed
    assert "Of agent_x:y" not in "".join(p.read_text() for p in a.root.rglob("agent_x*.md"))


def test_notes_follow_a_relocation_and_outlive_a_deletion(fleet, ws):
    ws.memory.wal("First")
    ws.session(GROUP).wal("Doomed")
    a, b = fleet.start()
    a.session(GROUP).session_delete()
    a.owner.session_relocate()
    for key in (MAIN, GROUP, "new"):
        b.session(key).wal(f"Later in {key}")
    fleet.settle()
    assert not list(b.root.glob("memory/sessions/*.md"))
    held = [[e.text for e in b.session(k).session_show().entries] for k in (MAIN, GROUP, "new")]
    assert held == [["First.", f"Later in {MAIN}."], [f"Later in {GROUP}."], ["Later in new."]]


def test_checkpoints_merge_section_by_section_with_one_time(fleet, monkeypatch):
    a, b = fleet.start()
    a.memory.checkpoint(task="Task A", todo="Do a")
    monkeypatch.setattr(
        "gitmem.features.sessions.checkpoint.to_second", lambda _: "2099-01-01T00:00:00Z"
    )
    b.memory.checkpoint(task="Task B", todo="Do b")
    fleet.settle()
    text = a.read(CHECKPOINT_FILE)
    assert [text.count(x) for x in ("_last_updated", "2099", "Task Stack", "- [ ]")] == [1, 1, 1, 2]


def test_a_line_removed_here_and_moved_there_stays_removed(fleet, ws):
    ws.record("MEMORY.md", f"- Other\n- More\n{LINE}\n")
    a, b = fleet.start()
    a.write("MEMORY.md", "- Other\n- More\n")
    b.write("MEMORY.md", "- Other\n- More\n")
    b.write("memory/db.md", f"# Databases\n{LINE}\n")
    fleet.settle()
    assert a.read("memory/db.md") == "# Databases\n"


def test_bytes_modes_and_secrets_survive(fleet, ws):
    secret = next(iter(FAKE.values()))
    ws.write("memory/wide.md", "é\r\n".encode("utf-16"))
    ws.write("memory/key.md", f"key {secret}\n")
    ws.write("memory/run.sh", "true\n")
    ws.write("memory/a.bin", b"\0\0\0\1")
    a, b = fleet.start()
    for machine, word in ((a, "a"), (b, "b")):
        machine.write("memory/wide.md", f"é\r\n{word}\r\n".encode("utf-16"))
        machine.write("memory/a.bin", b"\0\0\0\1" + word.encode())
    b.append("memory/key.md", "more\n")
    os.chmod(b.root / "memory/run.sh", 0o755)
    a.memory.sync(), b.memory.sync(), a.memory.sync()
    assert (a.root / "memory/wide.md").read_bytes() == "é\r\na\r\nb\r\n".encode("utf-16")
    assert a.read("memory/key.md") == f"key {secret}\nmore\n"
    assert secret not in b.read("memory/key.md") + git(fleet.remote, "log", "-p")
    assert {a.read(f"memory/{name}.bin")[-1] for name in ("a", "a--2")} == {"a", "b"}
    assert os.access(a.root / "memory/run.sh", os.X_OK)
    assert a.memory.sync().sent == 0


def test_settings_merge_and_never_break(fleet):
    a, b = fleet.start()
    a.configure("prune_days = 3")
    b.configure("startup_chars = 900")
    fleet.settle()
    assert "prune_days = 3" in b.read(".gitmem/config.toml")
    a.configure("lock_seconds = 30")
    b.configure("lock_seconds = 40")
    fleet.settle()
    assert a.read(".gitmem/config.toml").count("lock_seconds") == 1


@pytest.mark.parametrize("is_swapped", [False, True])
def test_a_clash_of_one_setting_costs_no_other(fleet, is_swapped):
    a, b = fleet.start()[:: -1 if is_swapped else 1]
    a.configure("prune_days = 3", 'guard = "all"', "exclude = [", '  "memory/tmp/*",', "]")
    b.configure("prune_days = 1", 'guard = "off"', 'exclude = ["memory/private.md"]')
    a.configure("# Ada's choice", "from_a_later_release = 1")
    b.configure("startup_chars = 900", "# Bob's choice", "and_another = 2")
    for each in (a, b):
        each.expected_findings = {"unknown-setting"}
    b.write("memory/private.md", "- My diagnosis\n")
    a.memory.sync()
    assert any("prune_days" in warning for warning in b.memory.sync().warnings)
    b.memory.sync()
    a.memory.sync()
    merged = tomllib.loads(a.read(".gitmem/config.toml"))
    assert (merged["guard"], merged["startup_chars"]) == ("all", 900)
    assert (merged["from_a_later_release"], merged["and_another"]) == (1, 2)
    assert {"# Ada's choice", "# Bob's choice"} <= set(a.lines(".gitmem/config.toml"))
    assert sorted(merged["exclude"]) == ["memory/private.md", "memory/tmp/*"]
    assert a.read(".gitmem/config.toml") == b.read(".gitmem/config.toml")
    assert "diagnosis" not in a.all_objects()
    (b.root / "memory/private.md").unlink()


def test_a_file_and_a_folder_of_one_name_are_both_kept(fleet):
    a, b = fleet.start()
    a.write("memory/x/y.md", "inside\n")
    b.write("memory/x", "a file\n")
    fleet.settle()
    assert (b.read("memory/x/y.md"), b.read("memory/x--2")) == ("inside\n", "a file\n")


@pytest.mark.parametrize("how", ["rewound", "amended", "unrelated"])
def test_a_rewritten_remote_is_refused_and_the_way_forward_works(fleet, ws, how):
    ws.memory.wal("One")
    ws.memory.wal("Two")
    fleet.start(others=0)
    tip = {
        "rewound": ["rev-parse", "main~"],
        "amended": [
            "commit-tree",
            "main~^{tree}",
            "-p",
            "main~",
            "-m",
            ws.git("log", "-1", "--format=%B"),
        ],
        "unrelated": ["commit-tree", "main^{tree}", "-m", "Squashed"],
    }[how]
    git(fleet.remote, "update-ref", "refs/heads/main", git(fleet.remote, *tip).strip())
    head = ws.head()
    with pytest.raises(Refused, match="rewritten") as refusal:
        ws.memory.sync()
    assert ws.head() == head and "push --force" in refusal.value.hint
    assert ws.spawn("git", "push", "--force", fleet.remote, "main").code == 0
    assert ws.memory.sync().received == 0


def test_another_memory_of_this_machine_is_not_merged_in(fleet, tmp_path):
    fleet.start(others=0)
    other = Memory(tmp_path / "other")
    other.init()
    before = git(fleet.remote, "rev-parse", "main")
    assert other.sync(str(fleet.remote), yes=True).received == 0
    assert git(fleet.remote, "rev-parse", "main") == before
    assert "folders/folder/other/own" in git(fleet.remote, "branch")


def test_two_remotes_that_have_crossed_merge_from_both_meetings(fleet, ws):
    ws.record("MEMORY.md", "base\nmore\nlines\n")
    a, b = fleet.start()
    second = fleet.folder / "second.git"
    shutil.copytree(fleet.remote, second)
    a.append("MEMORY.md", "apples\n")
    b.append("MEMORY.md", "oranges\n")
    a.memory.sync(), b.memory.sync(str(second), yes=True)
    b.memory.sync(str(fleet.remote), yes=True), a.memory.sync(str(second), yes=True)
    a.write("MEMORY.md", "base\nmore\nlines\noranges\n")
    b.write("MEMORY.md", "base\nmore\nlines\napples\n")
    a.memory.sync(str(fleet.remote), yes=True)
    fleet.settle()
    assert a.read("MEMORY.md") == "base\nmore\nlines\n"


@pytest.mark.parametrize("seed", range(int(os.environ.get("SYNC_SEEDS", "1"))))
def test_three_machines_agree_after_random_changes(fleet, seed):
    chance = random.Random(seed)
    machines = fleet.start(others=2)
    kept, gone, made = set(), set(), {id(m): [] for m in machines}
    for _ in range(40):
        machine, word = chance.choice(machines), chance.randbytes(9).hex()
        session, mine = chance.choice([MAIN, GROUP, "a:b", "a_b"]), made[id(machine)]
        path = chance.choice(["MEMORY.md", "memory/topics/t.md", "memory/2026-01-01.md"])
        action = chance.choices(range(7), [4, 3, 3, 1, 2, 1, 6])[0]
        if action == 0:
            mine.append((word, machine.session(session).wal(word), session))
        elif action == 1:
            shared = machine.share(word, to=path, session=session)
            mine.append((word, shared.items[0].entry, shared.id))
        elif action == 2:
            lines = machine.lines(path) if (machine.root / path).exists() else []
            lines.insert(chance.randint(0, len(lines)), f"- {word}")
            machine.write(path, "".join(f"{line}\n" for line in lines))
        elif action == 3:
            machine.session(session).checkpoint(task=word)
        elif action == 4 and mine and not isinstance(mine[-1][1], str):
            undone, logged, key = mine.pop()
            machine.session(key).rollback(logged.id)
            gone.add(undone)
        elif action == 5 and mine:
            erased, entry, _ = mine.pop(0)
            by = (
                {"entry": getattr(entry, "id", entry)}
                if chance.random() < 0.5
                else {"text": erased}
            )
            machine.memory.forget(**by, yes=True)
            gone.add(erased)
            made.setdefault("erased", []).append(erased)
        else:
            machine.memory.sync()
        kept |= {word} if action < 3 else set()
    fleet.settle()
    notes = [p for p in machines[0].root.rglob("*.md") if "checkpoints" not in p.parts]
    text = "".join(p.read_text() for p in notes)
    assert {word: text.count(word) for word in kept} == {w: int(w not in gone) for w in kept}
    for machine in machines:
        assert machine.owner.verify().alarms == 0
        objects = machine.all_objects()
        assert not [word for word in made.get("erased", ()) if word in objects]
