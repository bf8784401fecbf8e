"""What Claude Code loads is guarded, or named."""

import json
import os
import shutil
from pathlib import Path

import pytest
from hosts.claude_code.project import RULES, context
from hosts.replay import notices
from support import Workspace, git

LOADED = [
    *("CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/web/forms.md", "app/db/CLAUDE.md"),
    *("app/.claude/rules/sql.md", ".claude/agent-memory-local/tester/flaky.md", "docs/style.md"),
]
NOT_LOADED = ["README.md", "web/node_modules/pad/CLAUDE.md", ".venv/lib/CLAUDE.md", "docs/api.md"]
INDEX = "- [Deploys](deploys.md): through staging\n- [Tests](tests.md): need Redis\n"


def alarms(project):
    return sorted(change.path for change in project.memory.verify().changes if change.alarm)


def shown(path):
    return str(path).replace(str(Path.home()), "~")


def test_its_files_are_guarded_and_no_others(project):
    project.append("CLAUDE.md", "Follow @docs/style.md but not `@docs/api.md`.\n")
    for number, path in enumerate([*LOADED, *NOT_LOADED]):
        project.write(path, f"- Rule {number} of {path}\n")
    project.install()
    for path in (*LOADED, *NOT_LOADED):
        project.write(path, "")
    assert alarms(project) == sorted(LOADED)
    project.memory.restore()
    assert all(project.read(path) for path in LOADED)


def test_what_cannot_be_guarded_is_named(project, tmp_path):
    (tmp_path / "CLAUDE.md").write_text("- For all projects below.\n")
    (tmp_path / "dotfiles.key").write_text("- Be brief.\n")
    (Path.home() / ".claude").mkdir()
    (Path.home() / ".claude/CLAUDE.md").symlink_to(tmp_path / "dotfiles.key")
    told = "\n".join(project.install()["warnings"])
    assert f"{tmp_path}/CLAUDE.md" in told and ".claude/CLAUDE.md is not guarded: a link" in told


def test_a_package_named_memory_is_code(project):
    project.write("memory/__init__.py", "")
    project.write("memory/README.md", "Caches things.\n")
    project.write("memory/cache.py", "SIZE = 3\n")
    project.install()
    project.memory.wal("The port is 5433")
    assert len(list((project.root / "memory").iterdir())) == 3
    shutil.rmtree(project.root / "memory")
    assert alarms(project) == []


def test_code_that_comes_into_the_notes_folder_later_is_no_note(installed):
    installed.write("memory/pool.rs", "fn main() {}\n")
    assert [(s.path, s.reason) for s in installed.memory.status().skipped] == [
        ("memory/pool.rs", "source code")
    ]


@pytest.mark.parametrize(
    ("present", "target"),
    [
        ([], "CLAUDE.md"),
        (["CLAUDE.md", ".claude/CLAUDE.md"], "CLAUDE.md"),
        ([".claude/CLAUDE.md"], ".claude/CLAUDE.md"),
        (["AGENTS.md"], ".claude/rules/approved.md"),  # a new CLAUDE.md would displace it
        (["AGENTS.md", "link"], "AGENTS.md"),
    ],
)
def test_an_approved_rule_goes_where_it_is_loaded(installed, present, target):
    (installed.root / "CLAUDE.md").unlink()
    for path in present:
        if path == "link":
            (installed.root / "CLAUDE.md").symlink_to("AGENTS.md")
        else:
            installed.write(path, RULES)
    entry = installed.memory.wal("Never ship on Fridays", type="constraint")
    installed.memory.distill_approve(installed.memory.distill_propose(entry.id).id, by="Ada")
    assert "Never ship on Fridays" in installed.read(target)


@pytest.mark.parametrize("place", ["usual", "by setting", "by variable"])
def test_the_auto_memory_outlives_its_folder(project, tmp_path, monkeypatch, place):
    auto = project.auto
    if place == "by setting":
        auto = Workspace(tmp_path / "notes")
        project.write(".claude/settings.json", json.dumps({"autoMemoryDirectory": str(auto.root)}))
    elif place == "by variable":
        auto = Workspace(tmp_path / "work" / auto.root.relative_to(Path.home() / ".claude"))
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "work"))
    auto.write("MEMORY.md", INDEX)
    project.install()
    assert [path.name for path in auto.root.iterdir()] == ["MEMORY.md"]
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)  # as in another terminal
    shutil.rmtree(auto.root)
    assert alarms(project) == [shown(auto.root / "MEMORY.md")]
    assert project.cli("status").code == 1
    assert [item.title for item in project.memory.inbox().items if item.urgent] == alarms(project)
    project.memory.restore(alarms(project))
    assert auto.read("MEMORY.md") == INDEX and alarms(project) == []


def test_a_history_inside_the_auto_memory_is_moved_out(project, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr("gitmem.store.create.is_kept_by_a_host", lambda *_: False)
        project.auto.write("MEMORY.md", INDEX)
        first = project.auto.memory.init()
    assert (project.auto.root / ".gitmem").is_dir()
    project.install()
    assert [path.name for path in project.auto.root.iterdir()] == ["MEMORY.md"]
    assert first.commit in [change.commit for change in project.auto.memory.log().changes]
    assert project.auto.memory.check().findings == []


def test_of_the_users_own_folder_only_memory_is_kept(project):
    own = Workspace(Path.home() / ".claude")
    for path in ("CLAUDE.md", "rules/git.md", "history.jsonl", "memory/x.md", "plans/a.md"):
        own.write(path, f"- In {path}\n")
    project.install()
    shutil.rmtree(own.root)
    assert alarms(project) == ["~/.claude/CLAUDE.md", "~/.claude/rules/git.md"]
    assert project.memory.snapshot(accept=True).accepted == 2 and alarms(project) == []


@pytest.mark.parametrize(
    ("text", "told"),
    [("- A line\n" * 200, None), ("- A line\n" * 201, "201 lines"), ("x" * 25_001, "25,001 char")],
)
def test_an_index_past_the_cap_is_told(installed, text, told):
    installed.auto.write("MEMORY.md", text)
    block = context(installed.talk("one").opening)
    found = notices(installed).get("memory-cut")
    assert (told in found and told in block) if told else (found is None and "past" not in block)


def test_a_worktree_is_guarded_and_shares_the_projects_notes(installed):
    installed.memory.wal("The cache is Redis")
    tree = Workspace(installed.root / ".claude/worktrees/fix")
    git(installed.root, "worktree", "add", "-q", tree.root)
    talk = installed.talk("one", tree.root)
    assert "The cache is Redis" in context(talk.opening)
    assert ".claude/worktrees/fix/CLAUDE.md" in context(talk.write(tree.root / "CLAUDE.md", "x\n"))
    installed.memory.restore()
    assert "ledger" in tree.read("CLAUDE.md") and not (tree.root / ".gitmem").exists()
    git(installed.root, "worktree", "remove", "--force", tree.root)
    assert alarms(installed) == []


def test_a_worktree_entered_on_the_way_is_no_heir_to_an_earlier_one_of_its_name(installed):
    tree, talk = Workspace(installed.root / ".claude/worktrees/fix"), installed.talk("one")
    talk.cwd = tree.root
    git(installed.root, "worktree", "add", "-q", "--detach", tree.root)
    os.utime(tree.root / ".git", (1000, 1000))
    talk.write(tree.root / "CLAUDE.local.md", RULES)
    assert "lost" in context(talk.write(tree.root / "CLAUDE.local.md", "x\n"))
    git(installed.root, "worktree", "remove", "--force", tree.root)
    git(installed.root, "worktree", "add", "-q", "--detach", tree.root)
    assert alarms(installed) == []
    assert "CLAUDE" not in json.dumps(talk.prompt("Once more")) and alarms(installed) == []


@pytest.fixture
def on_a_branch(installed):
    git(installed.root, "checkout", "-qb", "shop")
    installed.append("CLAUDE.md", "".join(f"- Shop rule {word}\n" for word in "ABCDEFGHIJKL"))
    installed.write("shop/CLAUDE.md", "- Prices are in cents.\n")
    installed.commit()
    installed.memory.snapshot()
    return installed


@pytest.mark.parametrize("is_recorded", [False, True])
def test_a_branch_switch_is_no_loss(on_a_branch, is_recorded):
    git(on_a_branch.root, "checkout", "-q", "main")
    if is_recorded:
        assert "Shop rule" not in json.dumps(on_a_branch.talk("one").say("Hello"))
    assert alarms(on_a_branch) == [] and on_a_branch.memory.restore().files == []
    assert [item for item in on_a_branch.memory.inbox().items if item.urgent] == []
    on_a_branch.talk("two").prompt("Empty it")
    on_a_branch.write("CLAUDE.md", "")
    on_a_branch.memory.restore()
    assert on_a_branch.read("CLAUDE.md") == RULES


@pytest.mark.parametrize("loss", ["forced switch", "committed overwrite"])
def test_what_git_really_took_is_a_loss(on_a_branch, loss):
    on_a_branch.memory.inbox()
    on_a_branch.memory.inbox_keep(["all"], by="Ada")
    if loss == "forced switch":
        on_a_branch.append("CLAUDE.md", "- Never committed.\n")
        on_a_branch.memory.snapshot()
        git(on_a_branch.root, "checkout", "-qf", "main")
    else:
        on_a_branch.write("CLAUDE.md", RULES)
        on_a_branch.commit()
    assert alarms(on_a_branch) == ["CLAUDE.md"]


def test_correct_and_forget_reach_the_other_folder_that_holds_the_words(installed):
    installed.append("CLAUDE.md", "- Deploys go through staging.\n")
    installed.auto.write("MEMORY.md", INDEX)
    installed.memory.snapshot()
    corrected = installed.cli("correct", "through staging", "--to", "straight out", "--by", "Ada")
    assert corrected.code == 0 and shown(installed.auto.root / "MEMORY.md") in corrected.out
    assert "straight out" in installed.auto.read("MEMORY.md")
    forgotten = installed.cli("forget", "--text", "through staging", "--dry-run")
    assert "in 2 histories" in forgotten.out
