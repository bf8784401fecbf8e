"""gitmem neither obeys nor changes what is around it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import GITMEM, SESSION_FILE, Workspace, git

CRLF = b"# Memory\r\n\r\n- The office is in Ghent.\r\n"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def live_a_day(ws, environment=None):
    """Real processes, through the store's own writing, libgit2 and the git program."""
    ws.write("MEMORY.md", CRLF)
    for command in (["init"], ["wal", "Café in 東京"], ["maintain"], ["blame", "MEMORY.md"]):
        ran = ws.spawn(*command, env=environment)
        assert ran.code == 0, ran.err
    assert "Ghent" in ran.out


def assert_unaffected(ws):
    assert ws.git("cat-file", "blob", "main:MEMORY.md").encode() == CRLF
    assert (ws.root / "MEMORY.md").read_bytes() == CRLF
    assert "Café in 東京" in ws.read(SESSION_FILE)
    commit = ws.git("cat-file", "commit", ws.git("tag", "--list", "wal/*").strip())
    assert "author agent <" in commit
    assert "gpgsig" not in commit
    assert "wal: Café in 東京" in commit
    ws.git("fsck", "--strict")


def test_global_git_settings_are_neither_obeyed_nor_changed(folder, tmp_path):
    home = tmp_path / "home"
    hook = f"#!/bin/sh\ntouch {home}/ran\nexit 1\n"
    for name in ("pre-commit", "reference-transaction", "post-commit"):
        for place in ("hooks", "template/hooks"):
            (home / place).mkdir(parents=True, exist_ok=True)
            (home / place / name).write_text(hook)
            (home / place / name).chmod(0o755)
    (home / "ignore").write_text("*\n")
    (home / "attributes").write_text("* text=auto filter=missing\n")
    (home / ".gitconfig").write_text(
        f"[core]\nautocrlf = true\nhooksPath = {home}/hooks\nexcludesFile = {home}/ignore\n"
        f"attributesFile = {home}/attributes\nsharedRepository = all\n"
        "[commit]\ngpgSign = true\n[tag]\ngpgSign = true\n[gpg]\nprogram = false\n"
        f"[init]\ndefaultBranch = trunk\ntemplateDir = {home}/template\n"
        "[user]\nuseConfigOnly = true\n[blame]\nignoreRevsFile = missing\n"
        "[i18n]\ncommitEncoding = latin1\n[pack]\nindexVersion = 1\n"
    )
    folder.write(".gitignore", "*.md\n")
    folder.write(".gitattributes", "* text eol=lf\n")
    before = contents(home)
    live_a_day(folder, {"HOME": str(home), "XDG_DATA_HOME": str(tmp_path / "data")})
    assert contents(home) == before
    assert_unaffected(folder)


def test_inherited_git_variables_and_the_c_locale(folder, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    git(other, "init", "-q")
    git(other, "commit", "-q", "--allow-empty", "-m", "Theirs")
    before = contents(other)
    variables = {
        "GIT_DIR": f"{other}/.git",
        "GIT_COMMON_DIR": f"{other}/.git",
        "GIT_WORK_TREE": str(other),
        "GIT_INDEX_FILE": f"{other}/.git/index",
        "GIT_OBJECT_DIRECTORY": f"{other}/.git/objects",
        "GIT_NAMESPACE": "theirs",
        "GIT_AUTHOR_NAME": "Someone Else",
        "GIT_DEFAULT_HASH": "sha256",
        "GIT_CONFIG_PARAMETERS": "not valid",
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
    }
    folder.write("memory/Zoë.md", "- A name that is not ASCII.\n")
    live_a_day(folder, variables)
    assert contents(other) == before
    assert_unaffected(folder)
    assert "not ASCII" in folder.git("show", "main:memory/Zoë.md")
    assert folder.spawn("verify", "--strict", env=variables).code == 0
    assert folder.memory.verify(strict=True).changes == []


def test_a_write_needs_no_home_no_git_program_and_no_variables(ws):
    done = subprocess.run([*GITMEM, "wal", "Bare"], cwd=ws.root, env={"PATH": "/nonexistent"})
    assert done.returncode == 0
    assert ws.git("log", "-1", "--format=%an %s") == "agent wal: Bare\n"


def test_a_broken_global_git_config(folder):
    config = Path.home() / ".gitconfig"
    config.write_text("[core\n")
    try:
        live_a_day(folder)
        assert folder.spawn("check").code == 0
    finally:
        config.unlink()


@pytest.mark.parametrize("mask", [0o000, 0o077])
def test_the_umask_opens_nothing_private(folder, mask):
    old = os.umask(mask)
    try:
        folder.memory.init()
        folder.memory.wal("Private")
    finally:
        os.umask(old)
    for path in (".gitmem/repo", ".gitmem/cache", "memory/sessions", SESSION_FILE):
        assert not (folder.root / path).stat().st_mode & 0o077


def test_a_moved_workspace(ws, tmp_path):
    first = ws.memory.wal("Before the move")
    moved = Workspace(shutil.move(ws.root, tmp_path / "a new place, é"))
    moved.memory.wal("After the move")
    assert git(moved.root, "rev-parse", "HEAD~1").strip() == first.commit
    assert moved.memory.check().findings == []


def test_the_users_own_repository_is_left_alone(folder):
    git(folder.root, "init", "-q")
    before = contents(folder.root / ".git")
    folder.memory.init()
    folder.memory.wal("Inside their repository")
    assert contents(folder.root / ".git") == before
    assert git(folder.root, "ls-files", "--others", "--exclude-standard") == ""


@pytest.mark.parametrize("command", [["wal", "Nobody listens"], ["log"], ["check"]])
def test_a_closed_pipe(ws, command):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*GITMEM, *command], cwd=ws.root, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
    assert ("Nobody listens" in ws.git("log")) == (command[0] == "wal")


def test_closed_standard_streams(ws):
    script = '"$@" wal "Nobody is there" <&- >&- 2>&-'
    assert subprocess.run(["sh", "-c", script, "sh", *GITMEM], cwd=ws.root).returncode == 0
    assert "Nobody is there" in ws.read(SESSION_FILE)


@as_root
@pytest.mark.parametrize("command", [["wal", "Not mine"], ["init"], ["log"], ["check", "--repair"]])
def test_another_users_workspace_is_named_and_left_alone(ws, command):
    os.chown(ws.root / ".gitmem", 4321, 4321)
    before, at_home = contents(ws.root), contents(Path.home())
    ran = ws.cli(*command)
    os.chown(ws.root / ".gitmem", 0, 0)
    assert ran.code == 4
    assert "owned by another user" in ran.err
    assert contents(ws.root) == before
    assert contents(Path.home()) == at_home


@as_root
def test_a_file_keeps_its_owner(ws):
    ws.memory.wal("First")
    os.chown(ws.root / SESSION_FILE, 4321, 4322)
    ws.memory.wal("Second")
    status = (ws.root / SESSION_FILE).stat()
    assert (status.st_uid, status.st_gid) == (4321, 4322)
