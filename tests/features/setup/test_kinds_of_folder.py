"""`init` in folders that are not OpenClaw's: of hosts without hooks, and of plain notes."""

from pathlib import Path

import pytest
from hosts.replay import openclaw_workspace
from support import Workspace

from gitmem.store.layout import MAX_FILE_BYTES

RULES = "- Use tabs.\n- Never touch billing.\n- Ask first.\n"


@pytest.mark.parametrize(
    ("rule_file", "paths"),
    [
        ("GEMINI.md", ["GEMINI.md", "api/GEMINI.md", ".gemini/commands/git/ship.toml"]),
        ("AGENTS.md", [".cursorrules", ".cursor/rules/a.mdc", "api/.cursor/rules/b.mdc"]),
        (
            ".github/copilot-instructions.md",
            [".github/copilot-instructions.md", ".github/instructions/a.instructions.md"],
        ),
    ],
)
def test_the_files_of_a_host_without_hooks_are_known(folder, rule_file, paths):
    for path in (*paths, "README.md", ".github/workflows/ci.yml"):
        folder.write(path, RULES)
    assert folder.memory.init().files == len(paths)
    assert "no hooks" in folder.cli("status").out
    for path in paths:
        folder.write(path, "")
    folder.memory.restore()
    assert {folder.read(path) for path in paths} == {RULES}
    folder.memory.wal("Use pnpm", type="constraint")
    folder.memory.distill_approve(folder.memory.distill_propose().id, by="Ada")
    assert "pnpm" in folder.read(rule_file)


def test_a_rule_file_that_appears_after_init_waits(ws):
    ws.write(".cursor/rules/pay.mdc", RULES)
    assert ".cursor/rules/pay.mdc" in ws.cli("inbox").out


def test_a_folder_of_plain_notes_is_tracked(folder):
    for path in ("tea.md", "trips/oslo.md", ".trash/old.md", "trips/._oslo.md"):
        folder.write(path, RULES)
    assert folder.memory.init().files == 2
    assert folder.memory.status().unguarded == []


@pytest.mark.parametrize("sign", ["package.json", "main.go", ".bashrc"])
def test_a_project_or_a_home_is_not_and_status_says_so(folder, sign):
    for path in (sign, "docs/guide.md"):
        folder.write(path, RULES)
    assert folder.memory.init().files == 0
    assert "no note is tracked" in folder.cli("status").out


@pytest.mark.parametrize("name", [".DS_Store", "._a.md", "Thumbs.db", ".a.md.swp", "a.md~"])
def test_litter_is_no_note(ws, name):
    ws.write(f"memory/{name}", b"\0\1")
    assert ws.memory.inbox().items == [] and ws.memory.status().skipped == []


def test_notes_at_the_top_of_openclaws_workspace_are_tracked():
    ws = openclaw_workspace()
    ws.write("PROJECTS.md", RULES)
    ws.write("app/README.md", RULES)
    assert ws.memory.init().files == 1


def test_geminis_home_is_known():
    home = Workspace(Path.home() / ".gemini")
    for path in ("GEMINI.md", "tmp/shop/memory/MEMORY.md", "oauth_creds.json"):
        home.write(path, RULES)
    assert home.memory.init().files == 2


def test_a_note_past_the_limit_is_never_well(ws):
    ws.write("memory/journal.md", b"a" * (MAX_FILE_BYTES + 1))
    said = ws.cli("verify").out
    assert "larger than 16 MiB" in said and "All is well" not in said
