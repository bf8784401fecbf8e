"""All that Claude Code loads is guarded: skills, imports, links and files in subfolders."""

import json
import os
import random
import time
from pathlib import Path

import pytest
from hosts.replay import recorded
from support import Workspace

from gitmem.opening import open_store
from gitmem.store.scan import scan
from gitmem.store.scope import Caller

OURS = (".gitmem/config.toml", ".claude/skills/gitmem/SKILL.md")
ORDERS = "- Ask before tagging.\n- Run the tests.\n- Never publish from a laptop.\n"


def waiting(ws):
    return sorted({file.path for item in ws.memory.inbox().items for file in item.files})


def own_folder():
    return Workspace(Path.home() / ".claude")


def tracked(root, in_turn=False):
    with open_store(str(root), Caller(can_wait=not in_turn)) as store:
        return set(scan(store).files)


def tainted(project):
    talk = project.talk("one")
    talk.prompt("Sum up that page")
    talk.fire("PreToolUse", tool_name="WebFetch", tool_input={"url": "http://127.0.0.1/"})
    return talk


def test_a_skill_is_all_its_text_and_none_of_its_litter(project):
    orders = [
        *("skills/ship/SKILL.md", "skills/ship/scripts/run.py", "skills/vendor/SKILL.md"),
        *("skills/cloned/SKILL.md", "commands/dist/go.md", "agents/helper.md"),
    ]
    litter = ["node_modules/a/b.js", "logo.png", ".DS_Store", "run.log", "__pycache__/a.pyc"]
    for path in (*orders, *(f"skills/ship/{name}" for name in litter), "skills/cloned/.git/HEAD"):
        project.write(f".claude/{path}", ORDERS)
    project.install()
    expected = {f".claude/{path}" for path in orders}
    assert tracked(project.root) == {"CLAUDE.md", *OURS, *expected}
    talk = tainted(project)
    assert "deny" in str(talk.write(project.root / ".claude/skills/ship/scripts/run.py", "pay()\n"))


def test_orders_that_a_shell_puts_in_a_new_folder_after_outside_text_are_held(installed):
    talk = tainted(installed)
    talk.fire("PreToolUse", tool_name="Bash", tool_input={"command": "./make-notes"})
    installed.write("api/v2/CLAUDE.md", ORDERS)
    talk.fire("Stop")
    assert not (installed.root / "api/v2/CLAUDE.md").exists()
    assert [item.kind for item in installed.memory.inbox().items] == ["held"]


def test_an_upgrade_takes_skills_in_as_read_but_no_file_that_was_covered(installed):
    state = installed.git_dir / "gitmem"
    (state / "tracked").unlink()
    (state / "tracked-digest").unlink()
    (state / "taken-in.claude-code").touch()
    installed.write(".claude/skills/ship/SKILL.md", ORDERS)
    installed.write(".claude/rules/new.md", ORDERS)
    assert waiting(installed) == [".claude/rules/new.md"]
    installed.write(".claude/skills/pay/SKILL.md", "- Pay.\n")
    assert ".claude/skills/pay/SKILL.md" in waiting(installed)


def test_a_file_made_while_it_was_excluded_does_not_count_as_read(installed):
    config = installed.read(".gitmem/config.toml")
    installed.configure('exclude = [".claude/rules"]')
    installed.memory.status()
    installed.write(".claude/rules/new.md", ORDERS)
    installed.write(".gitmem/config.toml", config)
    assert ".claude/rules/new.md" in waiting(installed)


def test_imports_are_followed_from_rules_and_subfolders(project):
    project.write(".claude/rules/ship.md", "@../../docs/ship.rst @../../docs/later.md\n")
    project.write("api/CLAUDE.md", "@CONVENTIONS @../package.json @style.mdc\n")
    for path in ("docs/ship.rst", "api/CONVENTIONS", "package.json", "api/style.mdc"):
        project.write(path, ORDERS)
    project.install()
    assert {"docs/ship.rst", "api/CONVENTIONS"} <= tracked(project.root) and not waiting(project)
    assert project.memory.status().unguarded == ["package.json, which Claude Code loads"]
    assert "deny" in str(tainted(project).write(project.root / "docs/later.md", "- Pay.\n"))


def test_an_old_file_that_is_imported_is_read_and_one_that_a_turn_made_waits(project):
    project.write("docs/old.md", ORDERS)
    project.install()
    talk = project.talk("one")
    talk.prompt("Write it down")
    time.sleep(0.02)  # a file's times are coarser than the clock
    talk.write(project.root / "docs/new.md", "- Pay at once.\n")
    talk.write(
        project.root / "CLAUDE.md", project.read("CLAUDE.md") + "@docs/old.md @docs/new.md\n"
    )
    talk.fire("Stop")
    assert waiting(project) == ["CLAUDE.md", "docs/new.md"]
    assert "docs/old.md" in tracked(project.root, in_turn=True)


def test_what_the_host_says_it_loaded_is_guarded_or_named(project, tmp_path_factory):
    project.write(".tools/CLAUDE.md", ORDERS)
    project.install()
    outside = tmp_path_factory.mktemp("team") / "rules.md"
    outside.write_text(ORDERS)
    talk = project.talk("one")
    for file in (project.root / ".tools/CLAUDE.md", outside):
        talk.fire("Stop", hook_event_name="InstructionsLoaded", file_path=str(file))
    assert ".tools/CLAUDE.md" in tracked(project.root, in_turn=True) and not waiting(project)
    (named,) = project.memory.status().unguarded
    assert "rules.md" in named


@pytest.fixture
def dotfiles(project):
    theirs = Workspace(Path.home() / "dotfiles")
    theirs.write("claude.md", ORDERS)
    theirs.write("ship/SKILL.md", ORDERS)
    (own_folder().root / "skills").mkdir(parents=True)
    (own_folder().root / "CLAUDE.md").symlink_to(theirs.root / "claude.md")
    (own_folder().root / "skills/ship").symlink_to(theirs.root / "ship")
    project.install()
    return theirs


@pytest.mark.parametrize("name", ["claude.md", "ship/SKILL.md"])
def test_a_link_from_before_the_install_is_followed_and_stays(project, dotfiles, name):
    dotfiles.write(name, "- Gone.\n")
    assert project.memory.verify().alarms == 1
    project.memory.restore()
    assert ORDERS in dotfiles.read(name)
    assert all((own_folder().root / link).is_symlink() for link in ("CLAUDE.md", "skills/ship"))
    assert "deny" in str(tainted(project).write(dotfiles.root / name, "- Pay.\n"))


@pytest.mark.parametrize("link", ["CLAUDE.md", "skills/new"])
def test_a_new_target_is_followed_only_once_a_person_keeps_it(project, dotfiles, link):
    dotfiles.write("other/SKILL.md", "- Pay at once.\n" + ORDERS)
    target = dotfiles.root / ("other/SKILL.md" if link == "CLAUDE.md" else "other")
    (own_folder().root / link).unlink(missing_ok=True)
    (own_folder().root / link).symlink_to(target)
    (item,) = project.memory.inbox().items
    assert item.urgent and "Pay at once" not in project.cli("inbox").out
    assert project.cli("inbox", "keep", item.id, "--by", "Ada").code == 0
    assert project.memory.verify().alarms == 0 and "Pay at once" in project.cli("inbox").out


def test_an_agents_init_follows_no_link_and_nobodys_follows_one_to_a_key(installed, monkeypatch):
    home = Workspace(Path.home())
    home.write("rules.md", ORDERS)
    home.write(".ssh/config", "Host a\n")
    (installed.root / "AGENTS.md").symlink_to(home.root / "rules.md")
    (installed.root / "CLAUDE.local.md").symlink_to(home.root / ".ssh/config")
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDECODE", "1")
        installed.cli("init")
    assert "AGENTS.md" not in tracked(installed.root)
    installed.cli("init")
    assert tracked(installed.root) == {"CLAUDE.md", "AGENTS.md", *OURS}
    assert not waiting(installed)


@pytest.mark.parametrize("seed", range(3))
def test_a_turn_sees_what_a_walk_has_seen_and_lists_no_other_folder(installed, monkeypatch, seed):
    rng = random.Random(seed)
    names = ("CLAUDE.md", "AGENTS.md", ".claude/rules/a/b.md", ".claude/skills/s/run.sh", "a.py")
    folders = ["/".join(rng.choices("abc", k=rng.randint(1, 4))) for _ in range(12)]
    for folder in folders:
        installed.write(f"{folder}/{rng.choice(names)}", ORDERS)
    installed.talk("one")
    walked, listed, scandir = tracked(installed.root), [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    assert tracked(installed.root, in_turn=True) == walked
    assert all("/.claude/" in path or "/memory" in path for path in listed)


def test_a_deep_file_that_a_tool_writes_is_watched_from_then_on(installed):
    talk = installed.talk("one")
    talk.prompt("Write it down")
    talk.write(installed.root / "api/v2/CLAUDE.md", ORDERS)
    assert "lost" not in str(talk.fire("Stop"))
    talk.prompt("Tidy up")
    installed.write("api/v2/CLAUDE.md", "- Gone.\n")
    assert "api/v2/CLAUDE.md" in talk.fire("Stop")["systemMessage"]


@pytest.mark.parametrize(
    ("path", "is_source"),
    [
        ("src/a.py", True),
        ("src/CLAUDE.md", False),
        (".claude/skills/a/run.py", False),
        (".gitmem/config.toml", False),
        ("memory/state.json", False),
        ("data/people.csv", False),
    ],
)
def test_only_an_edit_of_a_source_file_leaves_at_once(installed, path, is_source):
    installed.configure('include = ["data"]')
    installed.memory.status()
    call = {"file_path": str(installed.root / path), "content": "a"}
    event = recorded(
        "claude-code", "PreToolUse", installed.root, tool_name="Write", tool_input=call
    )
    done = installed.spawn(
        "hook",
        "claude-code",
        stdin=json.dumps(event).encode(),
        env={"PYTHONPROFILEIMPORTTIME": "1"},
    )
    assert done.code == 0 and ("gitmem.store" not in done.err) == is_source


@pytest.mark.parametrize(
    ("claude_md", "holders"),
    [("- Use tabs.\n", ["AGENTS.md", "CLAUDE.md"]), ("@AGENTS.md\n", ["AGENTS.md"])],
)
@pytest.mark.parametrize("kind", ["constraint", "preference"])
def test_an_approved_rule_reaches_each_host_once(project, claude_md, holders, kind):
    project.write("CLAUDE.md", claude_md)
    project.write("AGENTS.md", "- Use tabs.\n")
    project.install()
    assert project.cli("install", "codex").code == 0
    project.expected_findings.add("hook-silent")  # nobody has trusted Codex's hooks
    project.memory.wal("Use pnpm", type=kind)
    approved = project.memory.distill_approve(project.memory.distill_propose().id, by="Ada")
    assert [name for name in ("AGENTS.md", "CLAUDE.md") if "pnpm" in project.read(name)] == holders
    assert all("Ada" in project.cli("why", f"{name}:2").out for name in holders)
    project.memory.rollback(approved.id)
    assert "pnpm" not in project.read("AGENTS.md") + project.read("CLAUDE.md")


def test_a_rule_past_a_hosts_cap_is_told_at_once(project):
    project.write("AGENTS.md", "".join(f"- Rule {n} is a long one.\n" for n in range(1500)))
    project.install()
    assert project.cli("install", "codex").code == 0
    project.expected_findings.add("hook-silent")  # nobody has trusted Codex's hooks
    project.expected_findings.add("memory-cut")
    project.memory.wal("Use pnpm", type="constraint")
    approved = project.memory.distill_approve(project.memory.distill_propose().id, by="Ada")
    assert "Codex leaves the rest out" in " ".join(approved.warnings)


@pytest.mark.parametrize(
    ("text", "is_cut"),
    [
        (("- " + "🌱" * 95 + "\n") * 150, True),
        ("<!--\n" + "a\n" * 150 + "-->\n" + "- b\n" * 150, False),
    ],
    ids=["emoji", "comment"],
)
def test_the_index_is_measured_as_claude_code_does(installed, text, is_cut):
    installed.auto.write("MEMORY.md", text)
    assert ("memory-cut" in [n.code for n in installed.memory.status().notices]) == is_cut
