import os
import stat

import pytest
from support import SESSION_FILE, Workspace, git, run_in_process
from traces import killed_at

from gitmem import Memory
from gitmem.errors import GitmemError, Refused
from gitmem.store.layout import MAX_FILE_BYTES


def test_a_clone_has_the_same_settings_modes_and_tags(fleet, ws):
    ws.configure('include = ["notes/*"]')
    ws.write("notes/a.md", "included\n")
    ws.write("memory/run.sh", "true\n")
    os.chmod(ws.root / "memory/run.sh", 0o755)
    ws.memory.wal("Private")
    ws.memory.distill_propose()
    a, b = fleet.start()
    assert b.git("show-ref") == a.git("show-ref") == git(b.root, "show-ref")
    for path in (".gitmem/config.toml", "notes/a.md", SESSION_FILE):
        assert b.read(path) == a.read(path)
    for path in ("memory/run.sh", "memory/sessions", SESSION_FILE, ".gitmem/repo/.git"):
        assert len({stat.S_IMODE(os.stat(m.root / path).st_mode) for m in (a, b)}) == 1
    assert sorted(os.listdir(b.root)) == [".git", ".gitmem", "memory", "notes"]
    assert len(b.memory.distill_list().proposals) == 1
    assert b.memory.verify().alarms == 0 and b.memory.sync().sent == 0


def test_a_clone_of_an_openclaw_workspace_has_no_default_session(fleet, ws):
    for name in ("AGENTS", "SOUL", "IDENTITY", "USER"):
        ws.write(f"{name}.md", "x\n")
    with pytest.raises(Refused, match="needs a session"):
        fleet.start()[1].memory.wal("Whose?")


def test_it_goes_beside_identical_files_and_no_others(fleet, ws, tmp_path):
    ws.write("MEMORY.md", "same\n")
    ws.write("memory/a.md", "theirs\n")
    fleet.start(others=0)
    here = Workspace(tmp_path / "here")
    here.write("MEMORY.md", "mine\n")
    assert run_in_process("clone", fleet.remote, here.root).code == 3
    assert os.listdir(here.root) == ["MEMORY.md"] and here.read("MEMORY.md") == "mine\n"
    here.write("MEMORY.md", "same\n")
    assert "Cloned 2 files" in run_in_process("clone", fleet.remote, here.root).out
    assert run_in_process("clone", fleet.remote, here.root).code == 3


@pytest.mark.parametrize("url", ["", "--upload-pack=x", "ext::true", "no/such/folder", "empty"])
def test_a_bad_remote_leaves_nothing_behind(fleet, tmp_path, url):
    with pytest.raises(GitmemError):
        Memory().clone(str(fleet.remote) if url == "empty" else url, tmp_path / "new")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("how", ["clone", "sync"])
def test_only_memory_is_written_whatever_the_remote_holds(fleet, ws, tmp_path, how):
    fleet.start(others=0)
    unwanted = [".claude/settings.json", "hooks/x/HOOK.md", "Makefile", "memory/.env", "x/.y/z.md"]
    unwanted += [".gitmem/local.toml", ".gitmem/repo/x", "memory/link.md", "memory/big.md"]

    def change(checkout):
        plain = Workspace(checkout)
        plain.configure('include = ["*", ".git/*", ".gitmem/*"]')
        for path in [*unwanted, "memory/fine.md", "notes/fine.md"]:
            plain.write(path, "# theirs\n" + "x" * MAX_FILE_BYTES * ("big" in path))
        (checkout / "memory/link.md").unlink()
        (checkout / "memory/link.md").symlink_to(tmp_path)

    fleet.tamper(change)
    machine = fleet.clone() if how == "clone" else ws
    machine.memory.sync()
    assert machine.read("memory/fine.md") == machine.read("notes/fine.md") == "# theirs\n"
    assert [p for p in unwanted if os.path.lexists(machine.root / p)] == [".gitmem/local.toml"]
    assert "theirs" not in machine.read(".gitmem/local.toml")
    assert machine.memory.verify().alarms == 0
    machine.memory.snapshot()
    machine.memory.sync()
    assert "Makefile" in git(fleet.remote, "ls-tree", "main")  # not written is not deleted


def test_a_tree_that_reaches_into_git_is_refused(fleet, ws):
    ws.expected_findings.add("sync-failed")
    fleet.start(others=0)
    inner = git(fleet.remote, "rev-parse", "main^{tree}").strip()
    (fleet.folder / "tree").write_bytes(b"40000 .git\0" + bytes.fromhex(inner))
    tree = git(fleet.remote, "hash-object", "-w", "--literally", "-t", "tree", "../tree").strip()
    tip = git(fleet.remote, "commit-tree", tree, "-p", "main", "-m", "x").strip()
    git(fleet.remote, "update-ref", "refs/heads/main", tip)
    for attempt in (ws.memory.sync, fleet.clone):
        with pytest.raises(Refused, match="unsafe"):
            attempt()


def test_broken_settings_and_forged_trailers_do_no_harm(fleet, ws):
    fleet.start(others=0)

    def change(checkout):
        Workspace(checkout).write(".gitmem/config.toml", 'memory_dir = "../out"\n')
        forged = "x\n\nGitmem-Id: ../../HEAD\nGitmem-Kind: wal\nBoth-Kept: 1,2 ../x"
        git(checkout, "commit", "-qam", forged)

    before = ws.read(".gitmem/config.toml")
    fleet.tamper(change)
    with pytest.raises(Refused, match="usable settings"):
        fleet.clone()
    assert "config.toml" in ws.memory.sync().warnings[0]
    assert ws.read(".gitmem/config.toml") == before and len(ws.git("tag").split()) == 2
    assert fleet.clone().memory.status().notices == []


def test_a_clone_that_was_killed_can_be_run_again(fleet, ws, tmp_path):
    ws.memory.wal("Kept")
    fleet.start(others=0)
    here = Workspace(tmp_path / "here")
    for step in range(1, 100, 4):
        killed_at(step, lambda: Memory().clone(str(fleet.remote), here.root))
        if here.git_dir.exists():
            break
    assert step > 1 and "Kept" in here.read(SESSION_FILE) and here.owner.check().findings == []


def test_settings_that_cannot_be_merged_are_told_of(fleet, ws):
    fleet.start(others=0)
    fleet.tamper(lambda checkout: Workspace(checkout).configure("prune_days = [broken"))
    ws.configure("startup_chars = 900")
    assert any("one version was kept" in warning for warning in ws.memory.sync().warnings)
    assert "900" in ws.read(".gitmem/config.toml")
