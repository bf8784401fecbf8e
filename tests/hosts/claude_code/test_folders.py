"""Commands given in the project, about what lies in its other folders."""

import re
import shlex
from pathlib import Path

import pytest
from machine_support import holders
from support import git, run_in_process

FACT = "- The heron nests in the boiler room.\n"


@pytest.fixture
def remembering(project, monkeypatch):
    project.auto.write("MEMORY.md", FACT)
    project.install()
    monkeypatch.chdir(project.root)
    return project


def follow(ran, start):
    """Type the printed command that starts with these words."""
    printed = re.search(rf"gitmem ((-C \S+ )?{start}.*)", ran.out + ran.err)
    assert printed, ran.out + ran.err
    return run_in_process(*shlex.split(printed[1]))


@pytest.mark.parametrize("is_here_too", [False, True])
def test_forget_erases_in_every_folder_that_holds_the_words(remembering, is_here_too):
    remembering.append("CLAUDE.md", FACT * is_here_too)
    ran = remembering.cli("forget", "--text", "heron nests", "--yes")
    assert ran.code == 0 and "/memory/MEMORY.md" in ran.out
    assert "heron" not in remembering.read("CLAUDE.md")
    assert "heron" not in remembering.auto.read("MEMORY.md")
    assert holders(Path.home(), "heron") == []
    assert remembering.cli("forget", "--text", "heron nests", "--yes").code == 0


def test_why_and_a_forgotten_path_lead_to_the_right_folder(remembering):
    file = remembering.auto.root / "MEMORY.md"
    story = remembering.memory.why("heron")
    assert story.path.endswith("/memory/MEMORY.md") and story.text == FACT.strip()
    assert remembering.memory.why(f"{story.path}:1").text == story.text
    assert remembering.cli("why", "egret").code == 2
    ran = remembering.cli("forget", "--path", file, "--yes")
    assert ran.code == 0 and not file.exists()


def test_a_change_is_found_in_the_folder_that_made_it(remembering):
    remembering.auto.append("MEMORY.md", "- The heron is a stork.\n")
    compared = remembering.cli("diff", "--since", "1 hour ago")
    assert "No difference." not in compared.out and "stork" in follow(compared, "diff").out
    remembering.memory.inbox()
    undone = remembering.memory.inbox_undo(1, by="Ada")
    assert remembering.auto.read("MEMORY.md") == FACT
    assert "stork" in remembering.cli("show", undone.tag).out
    assert undone.tag in follow(remembering.cli("log"), "log").out
    assert (
        remembering.memory.log(path=remembering.auto.root / "MEMORY.md").changes[0].tag
        == undone.tag
    )
    assert remembering.cli("rollback", undone.tag).code == 0
    assert "stork" in remembering.auto.read("MEMORY.md")
    assert follow(remembering.cli("why", "stork"), "rollback").code == 0
    assert remembering.auto.read("MEMORY.md") == FACT


def test_a_hint_under_dash_c_works_from_where_it_was_printed(remembering):
    there = ["-C", remembering.auto.root]
    proposed = run_in_process(*there, "correct", "boiler room", "--to", "attic: gitmem log")
    assert "attic: gitmem log" in proposed.out  # a note's words are no hint
    assert follow(proposed, "distill approve").code == 0
    assert "attic" in remembering.auto.read("MEMORY.md")
    assert (
        f"`gitmem -C {remembering.auto.root} log`" in run_in_process(*there, "show", "zzzzzz").err
    )
    assert "`gitmem log`" in run_in_process("-C", ".", "show", "zzzzzz").err


def test_sync_covers_the_project_and_a_folder_keeps_a_remote_of_its_own(remembering, tmp_path):
    for name in ("project.git", "auto.git"):
        git(tmp_path, "init", "-q", "--bare", "-b", "main", name)
    assert remembering.auto.cli("sync", tmp_path / "auto.git", "--yes").code == 0
    assert "There is no copy of your own CLAUDE.md" in remembering.cli("sync").out
    remembering.auto.append("MEMORY.md", "- Later.\n")
    assert remembering.memory.sync(tmp_path / "project.git", yes=True).folders == 3
    assert git(tmp_path / "auto.git", "show", "main:MEMORY.md") == f"{FACT}- Later.\n"
    assert len(git(tmp_path / "project.git", "branch").splitlines()) == 2
