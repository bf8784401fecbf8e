import json
import shutil

import pytest
from machine_support import holders
from support import git

WORKSPACE = ".openclaw/workspace"
NOTES = "# Memory\n\n- The kettle is blue.\n- Bins go out on Tuesday.\n- Bo keeps the books.\n"


def copies(home):
    return sorted(home.data.glob("spare/*/*.copy/.gitmem/repo/.git"))


def head(git_dir):
    return git(git_dir, "--git-dir=.", "rev-parse", "main")


def wipe(folder):
    shutil.rmtree(folder)
    folder.mkdir()


def test_the_copy_follows_each_write_and_one_process_serves_several(home):
    home.notes("a:b")
    assert home.started == []
    for number in range(22):
        home.ok("wal", f"Entry {number}", at="a:b")
        home.ok("tick", at="a:b")
        assert len(home.started) == 1
        home.settle()
    (copy,) = copies(home)
    assert head(copy) == head(home.path / "a:b/.gitmem/repo/.git")
    git(copy, "--git-dir=.", "fsck", "--strict")
    assert len(list(copy.glob("objects/pack/*.pack"))) < 20
    assert (home.data / "spare").stat().st_mode & 0o77 == 0
    home.ok("log", at="a:b")
    assert home.started == []


def test_a_copy_that_cannot_be_written_fails_no_write_and_shows_until_it_works(home):
    home.notes("a")
    shutil.rmtree(home.data / "spare")
    (home.data / "spare").write_text("in the way")
    home.ok("wal", "One", at="a")
    home.settle()
    home.ok("wal", "Two", at="a")
    assert home.started == []
    assert "spare copy of this history could not be written" in home.ok("status", at="a").out
    (home.data / "spare").unlink()
    home.ok("init", at="a")
    assert "spare copy" not in home.ok("status", at="a").out and copies(home)


def test_after_a_wipe_the_owner_is_told_once_and_the_offered_command_returns_all(home):
    home.write(f"{WORKSPACE}/USER.md", "# User\n- Timezone: (optional)\n")
    home.write(f"{WORKSPACE}/SOUL.md", "# Soul\n- Be brief.\n")
    home.notes(WORKSPACE, NOTES)
    home.write(f"{WORKSPACE}/USER.md", "# User\n- Timezone: Europe/Lisbon\n")
    home.ok("wal", "Use oak", "--session", "agent:main:main", at=WORKSPACE)
    home.ok("snapshot", "--accept", at=WORKSPACE)
    home.settle()
    before = home.ok("log", "--json", "--all-sessions", at=WORKSPACE).json
    wipe(home.path / WORKSPACE)
    home.write(f"{WORKSPACE}/USER.md", "# User\n- Timezone: (optional)\n")
    home.write(f"{WORKSPACE}/SOUL.md", "# Soul\n- Written since.\n")
    assert "failure" not in home.openclaw_event("prompt", WORKSPACE)
    assert "was wiped" in (told := home.openclaw_event("news", WORKSPACE)["text"])
    assert "/gitmem restore" in told
    assert "was wiped" not in (home.openclaw_event("news", WORKSPACE)["text"] or "")
    reply = home.openclaw_event("command", WORKSPACE, args="restore", is_owner=True)
    assert not reply.get("is_error"), reply
    assert home.read(f"{WORKSPACE}/MEMORY.md") == NOTES
    assert home.read(f"{WORKSPACE}/USER.md") == "# User\n- Timezone: Europe/Lisbon\n"
    assert {"- Be brief.", "- Written since."} < set(home.read(f"{WORKSPACE}/SOUL.md").split("\n"))
    assert "Use oak" in home.read(f"{WORKSPACE}/memory-sessions/agent_main_main.md")
    after = home.ok("log", "--json", "--all-sessions", at=WORKSPACE).json
    assert all(change in after["changes"] for change in before["changes"])
    assert home.ok("status", "--json", at=WORKSPACE).json["alarms"] == []
    home.ok("check", at=WORKSPACE)


@pytest.mark.parametrize("gone", ["a", "a/.gitmem", "a/.gitmem/repo"])
def test_restore_finds_the_past_whatever_went(home, gone):
    home.notes("a", NOTES)
    tip = head(copies(home)[0]).strip()
    shutil.rmtree(home.path / gone)
    home.ok("-C", home.path / "a", "restore")
    assert home.read("a/MEMORY.md") == NOTES
    home.ok("show", tip, at="a")
    home.ok("check", at="a")


def test_a_wipe_that_the_owner_meant_is_not_undone_later(home):
    home.notes(WORKSPACE, NOTES)
    wipe(home.path / WORKSPACE)
    home.openclaw_event("prompt", WORKSPACE)
    home.ok("snapshot", "--accept", at=WORKSPACE)
    home.ok("restore", at=WORKSPACE)
    assert not (home.path / WORKSPACE / "MEMORY.md").exists()


def test_a_fresh_history_never_overwrites_the_copy_and_restore_joins_the_two(home):
    home.notes("a", NOTES)
    wipe(home.path / "a")
    home.notes("a", "- Made since.\n")
    home.ok("wal", "One", at="a")
    home.settle()
    assert len(copies(home)) == 2
    assert "earlier notes" in home.ok("status", at="a").out
    assert "Restored 1 file" in home.ok("restore", at="a").out
    assert {"- Made since.", "- The kettle is blue."} < set(home.read("a/MEMORY.md").split("\n"))
    assert len(copies(home)) == 1
    assert home.ok("inbox", "--json", at="a").json["items"] == []


def test_an_older_backup_of_the_folder_does_not_overwrite_the_copy(home):
    home.notes("a", NOTES)
    shutil.copytree(home.path / "a", home.path / "backup")
    home.ok("wal", "Use oak", at="a")
    home.settle()
    shutil.rmtree(home.path / "a")
    (home.path / "backup").rename(home.path / "a")
    home.ok("log", at="a")
    home.settle()
    home.ok("restore", at="a")
    assert "Use oak" in home.read("a/memory/sessions/agent_main_main.md")


def test_a_renamed_project_gets_its_auto_memory_back(home):
    home.project("shop")
    (home.path / "shop").rename(home.path / "store")
    told = json.loads(home.claude_event("SessionStart", "store"))["systemMessage"]
    assert "auto-memory stayed behind" in told and "gitmem restore" in told
    home.write(f"{home.auto_memory('store')}/MEMORY.md", "- Learned since.\n")
    home.ok("restore", at="store")
    lines = home.read(f"{home.auto_memory('store')}/MEMORY.md").splitlines()
    assert sorted(lines) == ["- Learned since.", "- Staging comes first."]
    assert "stayed behind" not in home.ok("status", at="store").out
    assert "gone" not in home.ok("folders").out and len(copies(home)) == 1


def test_an_agent_that_works_elsewhere_now_is_told_and_another_agent_is_not(home):
    home.notes(WORKSPACE, NOTES)
    home.write("elsewhere/AGENTS.md", "# Agents\n")
    assert "text" not in home.openclaw_event("news", "elsewhere", session="agent:team:main")
    command = home.openclaw_event("news", "elsewhere")["text"].rpartition(": gitmem ")[2]
    home.ok(*command.split())
    assert home.read("elsewhere/MEMORY.md") == NOTES
    assert "failure" not in home.openclaw_event("prompt", "elsewhere")


def test_forget_reaches_the_copies_of_earlier_and_vanished_folders(home):
    for name in ("a", "b", "c"):
        home.notes(name, f"{NOTES}- The vault opens with walnut lantern.\n")
    wipe(home.path / "a")
    home.notes("a")
    shutil.rmtree(home.path / "b")
    first = home.run("forget", "--text", "walnut lantern", "--yes", at="a")
    assert first.code == 1 and "a copy of ~/b" in first.out and "stands in ~/c" in first.out
    assert "walnut lantern" in home.read("c/MEMORY.md")
    home.ok("forget", "--text", "walnut lantern", "--yes", "--all-folders", at="a")
    assert holders(home.path, "walnut lantern") == []
    home.ok("restore", "--all-folders")
    assert all("kettle" in home.read(f"{name}/MEMORY.md") for name in "abc")
    assert holders(home.path, "walnut lantern") == []


def test_forget_finds_a_folder_that_was_moved_and_not_used_since(home):
    home.notes("a")
    home.notes("b", "- The vault opens with walnut lantern.\n")
    (home.path / "old").mkdir()
    (home.path / "b").rename(home.path / "old/c")
    home.ok("forget", "--text", "walnut lantern", "--yes")
    assert holders(home.path, "walnut lantern") == []


def test_forget_does_not_claim_a_disk_that_is_not_mounted(home, tmp_path):
    home.notes("a")
    home.notes(tmp_path / "disk/notes", "- The vault opens with walnut lantern.\n")
    (tmp_path / "disk/notes").rename(tmp_path / "unplugged")
    ran = home.run("forget", "--text", "walnut lantern", "--yes")
    assert ran.code == 1 and "not mounted" in ran.out
    assert holders(home.path, "walnut lantern") == []
    (tmp_path / "unplugged").rename(tmp_path / "disk/notes")
    home.ok("forget", "--text", "walnut lantern", "--yes")
    assert holders(tmp_path, "walnut lantern") + holders(home.path, "walnut lantern") == []


def test_purge_and_drop_name_what_they_delete(home):
    home.project("shop")
    home.notes("a")
    shutil.rmtree(home.path / "a")
    assert ".copy" in home.ok("uninstall", "claude-code", "--purge", "--dry-run", at="shop").out
    assert home.run("folders", "--drop", "a").code == 3 and len(copies(home)) == 2
    assert ".copy" in home.ok("uninstall", "claude-code", "--purge", at="shop").out
    assert ".copy" in home.ok("folders", "--drop", "a", "--yes").err
    home.ok("wal", "One", at="shop")
    home.settle()
    assert copies(home) == []


def test_no_copy_off_the_machine_is_said_once(home):
    home.notes("a")
    assert "no copy off this machine" in home.ok("status", at="a").err
    assert home.ok("status", at="a").err == ""
