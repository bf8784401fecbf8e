"""`install` with no host named."""

import json
from pathlib import Path

import pytest
from support import git, run_in_process


@pytest.fixture
def machine(monkeypatch):
    """With Claude Code and Hermes, and no host's command."""
    monkeypatch.setattr("shutil.which", lambda name: None)
    home = Path.home()
    for folder in (".claude", ".hermes/memories", "shop"):
        (home / folder).mkdir(parents=True)
    (home / ".hermes/config.yaml").write_text("model: none\n")
    git(home / "shop", "init", "-q")
    return home


def test_each_host_that_is_here_is_named_and_set_up(machine):
    preview = run_in_process("-C", str(machine / "shop"), "install", "--dry-run")
    assert "Would guard:\n  claude-code: ~/shop\n  hermes: ~/.hermes\n" in preview.out
    assert not (machine / "shop/.gitmem").exists()
    assert run_in_process("-C", str(machine / "shop"), "install").code == 0
    folders = json.loads(run_in_process("folders", "--json").out)["folders"]
    hosts = {Path(folder["path"]).name: folder["hosts"] for folder in folders}
    assert (hosts["shop"], hosts[".hermes"]) == (["claude-code"], ["hermes"])


def test_a_home_folder_is_no_project(machine):
    ran = run_in_process("-C", str(machine), "install")
    assert "hermes: ~/.hermes" in ran.out and "Not set up for claude-code" in ran.err
    assert not (machine / ".gitmem").exists()


def test_a_host_that_fails_does_not_stop_the_others(machine):
    (machine / ".hermes/config.yaml").write_text("hooks: [\n")
    ran = run_in_process("-C", str(machine / "shop"), "install")
    assert ran.code == 2 and "Left out hermes" in ran.err
    assert (machine / "shop/.claude/settings.local.json").exists()


def test_with_no_host_nothing_is_claimed(monkeypatch, tmp_path):
    monkeypatch.setattr("shutil.which", lambda name: None)
    ran = run_in_process("-C", str(tmp_path), "install")
    assert ran.code == 2 and "gitmem init" in ran.err
