"""Commands given in the project, about what lies in its other folders."""

import re
import shlex

import pytest
from support import run_in_process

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
def test_forget_names_the_folder_that_still_holds_the_words(remembering, is_here_too):
    remembering.append("CLAUDE.md", FACT * is_here_too)
    ran = remembering.cli("forget", "--text", "heron nests", "--yes")
    assert ran.code == 1 and ran.out.count("still stands") == 1
    assert "heron" not in remembering.read("CLAUDE.md")
    assert follow(ran, "forget").code == 0
    assert "heron" not in remembering.auto.read("MEMORY.md")
    assert remembering.cli("forget", "--text", "heron nests", "--yes").code == 0


def test_why_and_a_forgotten_path_lead_to_the_right_folder(remembering):
    file = remembering.auto.root / "MEMORY.md"
    story = remembering.memory.why("heron")
    assert story.path.endswith("/memory/MEMORY.md") and story.text == FACT.strip()
    assert remembering.memory.why(f"{story.path}:1").text == story.text
    assert remembering.cli("why", "egret").code == 2
    ran = remembering.cli("forget", "--path", file, "--yes")
    assert ran.code == 2 and file.exists()
    assert follow(ran, "forget").code == 0 and not file.exists()
