import os
import shutil

import pytest

from gitmem import Memory
from gitmem.errors import Refused
from gitmem.store import folder_list
from gitmem.store.scope import Caller
from gitmem.store.workspace import Store


def paths(home):
    rows = home.run("folders", "--json").json["folders"]
    return {row["path"].removeprefix(f"{home.path}/"): row for row in rows}


def test_each_folder_is_listed_once_with_its_host_and_project(home):
    home.project("shop")
    home.project("blog")
    home.notes("notes")
    listed = paths(home)
    autos = [home.auto_memory(name) for name in ("shop", "blog")]
    assert sorted(listed) == sorted([".claude", "shop", "blog", "notes", *autos])
    assert listed[autos[0]]["project"] == str(home.path / "shop")
    assert (listed[".claude"]["project"], listed[".claude"]["hosts"]) == (None, ["claude-code"])
    assert (home.data / "folders").stat().st_mode & 0o77 == 0


def test_the_demo_leaves_nothing_on_the_list(home, tmp_path):
    home.ok("demo", tmp_path / "demo")
    home.run("-C", tmp_path / "demo", "status")
    assert paths(home) == {}


def test_a_home_from_before_the_list_fills_it(home):
    home.project("shop")
    shutil.rmtree(home.data / "folders")
    assert sorted(paths(home)) == [".claude", home.auto_memory("shop")]
    home.claude_event("Stop", "shop")
    assert paths(home)[home.auto_memory("shop")]["project"] == str(home.path / "shop")


def test_one_inbox_and_its_numbers_hold_without_the_flag(home):
    for name in ("a", "b", "c"):
        home.notes(name)
    home.ok("inbox", "--all-folders", at="a")  # so that the others are known to be quiet
    home.append("b/MEMORY.md", "- The van is red.\n")
    home.append("c/MEMORY.md", "- The shed is locked.\n")
    listed = home.ok("inbox", "--all-folders", "--json", at="a").json["items"]
    assert [item["files"][0]["path"] for item in listed] == ["~/b/MEMORY.md", "~/c/MEMORY.md"]
    home.ok("inbox", "undo", "1", "--by", "Ada", at="a")
    assert home.read("b/MEMORY.md") == "- Tea at four.\n"
    assert [row["waiting"] for row in paths(home).values()] == [0, 0, 1]


def test_outside_any_workspace_commands_cover_the_list(home):
    home.notes("a")
    home.notes("b", "- The van is red.\n")
    assert [hit["path"] for hit in home.ok("search", "van", "--json").json["hits"]] == [
        "~/b/MEMORY.md"
    ]
    assert home.ok("why", "van is red", "--json").json["path"] == "~/b/MEMORY.md"
    assert home.ok("why", "~/a/MEMORY.md:1", "--json").json["path"] == "~/a/MEMORY.md"
    assert home.ok("status", "--json").json["folders"] == 2
    assert home.run("search", "van", "--json", at="a").json["hits"] == []


def test_an_agent_and_a_guest_stay_in_their_project(home, monkeypatch):
    home.notes("a")
    home.notes("b", "- The van is red.\n")
    with pytest.raises(Refused):
        Memory(home.path / "a", session="agent:main:telegram:group:5", all_folders=True).search(
            "van"
        )
    assert home.run("folders", "--session", "agent:main:telegram:group:5").code == 3
    monkeypatch.setenv("CLAUDECODE", "1")
    assert home.run("search", "van", "--all-folders", at="a").code == 3
    assert home.run("folders").code == 3
    assert home.run("search", "van").code == 2


@pytest.mark.parametrize("broken", ["a", "b"])
def test_a_broken_folder_stops_no_other(home, broken):
    for name in ("a", "b", "c"):
        home.notes(name)
    home.append("c/MEMORY.md", "- The van is red.\n")
    home.write(f"{broken}/.gitmem/config.toml", "guard = [")
    for command in (["inbox"], ["search", "van"], ["status"]):
        ran = home.run(*command)
        assert ran.code and "~/c/MEMORY.md" in ran.out and f"Left out ~/{broken}" in ran.err
    assert paths(home)[broken]["state"] == "broken"


@pytest.mark.parametrize("junk", [b"\xff\0", b'{"root": 5}', b'{"root": "/elsewhere"}'])
def test_a_damaged_entry_is_named_and_mends_itself(home, junk):
    home.notes("a")
    home.notes("b")
    with open(folder_list.entry_file(str(home.path / "b")), "wb") as file:
        file.write(junk)
    ran = home.run("inbox")
    assert ran.code == 1 and "is damaged" in ran.err
    home.ok("status", at="b")
    home.ok("inbox")


def test_an_entry_that_cannot_be_written_stops_no_command(home):
    home.notes("a")
    os.remove(entry := folder_list.entry_file(str(home.path / "a")))
    os.mkdir(entry)
    home.ok("wal", "One", at="a")
    assert "is damaged" in home.run("folders").err


def test_a_folder_that_another_command_holds_is_named_and_the_rest_are_done(home):
    for name in "ab":
        home.notes(name, "- The offsite is on 12 March.\n")
    home.append("b/.gitmem/local.toml", "lock_seconds = 0\n")
    with Store(str(home.path / "b"), Caller()).locked():
        ran = home.run("correct", "12 March", "--to", "19 March", "--by", "Ada")
    assert ran.code == 4 and "Left out ~/b" in ran.err and "19 March" in home.read("a/MEMORY.md")


def test_places_to_correct_are_numbered_through_the_folders(home):
    for name in "abc":
        home.notes(name, "- The offsite is on 12 March.\n")
    command = ("correct", "12 March", "--to", "19 March")
    assert [item["n"] for item in home.ok(*command, "--json").json["items"]] == [1, 2, 3]
    home.ok(*command, "--only", "2", "--by", "Ada")
    assert ["19" in home.read(f"{name}/MEMORY.md") for name in "abc"] == [False, True, False]
    home.ok(*command, "--only", "2", "--by", "Ada")
    assert ["19" in home.read(f"{name}/MEMORY.md") for name in "abc"] == [False, True, True]


def test_a_folder_that_is_gone_or_not_mounted_stays_listed(home, tmp_path):
    home.notes("a")
    home.notes("b")
    home.notes(tmp_path / "disk/notes")
    shutil.rmtree(home.path / "b")
    (tmp_path / "disk/notes").rename(tmp_path / "unplugged")
    states = {path: row["state"] for path, row in paths(home).items()}
    assert states == {"a": "present", "b": "gone", str(tmp_path / "disk/notes"): "away"}
    ran = home.run("status")
    assert ran.code == 1 and "not mounted" in ran.err and "it is gone" in ran.err
