"""The manual's commands run, and nothing that a user can type or set is missing from it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import REPOSITORY, run_in_process

from gitmem import Memory
from gitmem.cli.app import all_commands
from gitmem.store.settings import Settings
from gitmem.text.formats.message import KINDS
from gitmem.text.secrets.rules import RULE_NAMES

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def page(name):
    return (REPOSITORY / name).read_text(encoding="utf-8")


def blocks(text, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


def run_lines(text, folder):
    """Run each shell line; one that says `exits 1` must."""
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    lines = [line for block in blocks(text, "sh") for line in block.splitlines()]
    runnable = [line for line in lines if line and not line.startswith(("make ", "pipx "))]
    assert runnable
    for line in runnable:
        done = subprocess.run(
            line,
            shell=True,
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        assert done.returncode == ("exits 1" in line), (line, done.stdout, done.stderr)
    assert Memory(folder, all_sessions=True).check().findings == []


def test_the_readme_runs(tmp_path):
    run_lines(page("README.md"), tmp_path)
    assert (tmp_path / "MEMORY.md").read_text() == "- The offsite is on 19 March.\n"


RECIPES = dict(recipe.split("\n", 1) for recipe in page("docs/repair.md").split("\n## ")[1:])
# What each recipe promises about MEMORY.md: a text that is in it, and one that is not.
OUTCOMES = {
    "A wrong fact": ("seats 90.", "seats 900"),
    "Lost notes": ("Fridays.\n- Only this is left", "12,000"),
    "A change that should not have been made": ("Fridays", "seats"),
    "Words that must be erased": ("Fridays", "marmalade"),
}


@pytest.mark.parametrize("title", RECIPES)
def test_each_recipe_runs(tmp_path, title):
    assert run_in_process("demo", tmp_path).code == 0
    run_lines(RECIPES[title], tmp_path)
    present, absent = OUTCOMES[title]
    memory = (tmp_path / "MEMORY.md").read_text()
    assert present in memory and absent not in memory


def test_the_library_example_runs(tmp_path):
    (example,) = blocks(page("docs/commands.md"), "python")
    subprocess.run([sys.executable, "-c", example], cwd=tmp_path, check=True)


def test_every_command_flag_and_setting_is_documented():
    manual = page("docs/commands.md")
    general = manual.partition("## For the owner")[0]
    for command in all_commands():
        rows = " ".join(re.findall(f"`{command.name}(?: [^`]*)?`", manual))
        assert rows, command.name
        for param in command.all_params:
            assert param.is_positional or param.flag in rows + general, (command.name, param.flag)
    assert [name for name in vars(Settings()) if f"`{name}`" not in manual] == []


def test_every_kind_and_secret_rule_is_documented():
    assert [kind for kind in KINDS if f"`{kind}`" not in page("docs/format.md")] == []
    assert [rule for rule in RULE_NAMES if f"`{rule}`" not in page("docs/secrets.md")] == []


@pytest.mark.parametrize("file", PAGES, ids=lambda file: file.name)
def test_links_lead_somewhere(file):
    for name, anchor in re.findall(r"\]\(([^)#:]*)#?([\w-]*)\)", page(file)):
        target = file.parent / name if name else file
        assert target.exists(), name
        headings = re.findall(r"(?m)^#+ (.*)", page(target)) if anchor else [""]
        assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
    assert file.name == "README.md" or f"docs/{file.name}" in page("README.md")
