"""The user's own git publishes no session note, and never writes to gitmem's history."""

import shutil
import subprocess

import pytest
from support import MAIN, SESSION_FILE, Workspace, git

from gitmem import Memory


def staged(ws):
    git(ws.root, "add", "-A")
    return git(ws.root, "ls-files").split()


def test_a_git_init_after_the_install_starts_a_history_of_its_own(folder):
    folder.cli("install", "claude-code")
    folder.memory.wal("My review is on Friday", private=True)
    folder.write("app.py", "pass\n")
    git(folder.root, "init", "-q")
    assert staged(folder) == ["app.py"] and git(folder.root, "rev-list", "--all") == ""


@pytest.mark.parametrize("is_from_first_release", [False, True])
def test_git_refuses_to_write_through_the_pointer_after_a_git_init(ws, is_from_first_release):
    if is_from_first_release:
        (ws.git_dir / "config.worktree").unlink()
        ws.git("config", "--remove-section", "extensions")
    head = ws.memory.wal("The port is 5433").commit
    ws.write("todo.txt", "Not a note\n")
    for command in (["init"], ["add", "-A"], ["commit", "-m", "Backup"], ["clean", "-fdx"]):
        git(ws.root, *command, check=False)
    assert ws.head() == head and (ws.root / "todo.txt").exists()
    assert "5433" in git(ws.root, "log")
    ws.memory.check(repair=True)


@pytest.mark.parametrize("code", ["go.mod", "src/lib.rs", "main.py"])
def test_sessions_stay_hidden_beside_code_wherever_they_go(folder, code):
    git(folder.root, "init", "-q")
    folder.write(code, "\n")
    folder.write(".gitignore", "*.log\n")
    folder.memory.init()
    folder.memory.wal("My review is on Friday")
    shutil.rmtree(folder.root / "memory")
    folder.memory.restore()
    assert "Friday" in folder.read(SESSION_FILE) and set(staged(folder)) == {".gitignore", code}
    folder.memory.session_relocate()
    assert set(staged(folder)) == {".gitignore", code} and folder.read(".gitignore") == "*.log\n"


def test_an_openclaw_owners_backup_takes_the_sessions_only_once_they_ask(folder):
    git(folder.root, "init", "-q")
    for name in ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "CLAUDE.md", "tidy.py"):
        folder.write(name, "\n")
    folder.memory.init()
    folder.session(MAIN).wal("The boiler is serviced in June")
    assert not any(path.startswith("memory-sessions/") for path in staged(folder))
    folder.write("memory-sessions/.gitignore", "")
    folder.session(MAIN).wal("The bins go out on Monday")
    assert "memory-sessions/agent_main_main.md" in staged(folder)


@pytest.mark.parametrize("setting", ["plain", "own hooks", "moved", "moved, own hooks"])
def test_a_plain_push_through_the_pointer_is_refused_with_a_reason(ws, tmp_path, setting):
    ws.record("MEMORY.md", "- The kettle is blue.\n")
    ws.memory.wal("The result is due on Friday", private=True)
    remote, root = tmp_path / "public.git", ws.root
    git(tmp_path, "init", "-q", "--bare", remote)
    if "own hooks" in setting:
        git(tmp_path, "config", "--global", "core.hooksPath", tmp_path / "hooks")
    if "moved" in setting:
        root = shutil.move(root, tmp_path / 'odd [name] "here"')
    if setting == "moved, own hooks":
        Memory(root).status()
    git(root, "init", check=False)
    for folder in (root, root / "memory"):
        pushed = subprocess.run(["git", "push", remote, "main"], cwd=folder, capture_output=True)
        assert pushed.returncode and b"private notes" in pushed.stderr
    assert git(remote, "rev-list", "--all") == ""
    assert "Friday" in git(root, "log", "-p") and "kettle" in git(root, "blame", "MEMORY.md")
    Memory(root).check(repair=True)
    assert Workspace(root).spawn("git", "push", "-q", remote, "main").code == 0
