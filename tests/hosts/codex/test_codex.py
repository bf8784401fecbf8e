"""Codex: its files, its own repository, its trust, and hooks that serve every project."""

import json
import shutil

import pytest
from hosts.codex.rollout import CodexChat
from hosts.drivers.codex import Replayed
from hosts.replay import notices
from support import Workspace, git, run_in_process

from gitmem.errors import Refused

RULES = "- Use tabs.\n- Run the tests.\n- Ask before a release.\n"


@pytest.fixture
def codex(monkeypatch):
    return Replayed(monkeypatch)


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def approve(ws, text):
    proposal = ws.memory.distill_propose(ws.memory.wal(text, type="constraint").id)
    return ws.memory.distill_approve(proposal.id, by="Ada")


def test_its_memories_are_guarded_with_nothing_of_ours_inside_and_outlive_the_folder(codex):
    memories = Workspace(codex.home / ".codex/memories")
    memories.write("memory_summary.md", f"v1\n{RULES}")
    memories.write("raw_memories.md", "A copy of a conversation.\n")
    git(memories.root, "init", "-q")
    git(memories.root, "add", ".")
    git(memories.root, "commit", "-qm", "Baseline")
    before = tree(memories.root)
    codex.say("Hello")
    codex.gitmem("status")
    assert tree(memories.root) == before

    shutil.rmtree(memories.root)
    assert "memory_summary.md" in codex.say("Hello again").told
    codex.gitmem("restore")
    assert tree(memories.root) == {memories.root / "memory_summary.md": f"v1\n{RULES}".encode()}


def test_the_global_file_is_guarded_and_nothing_else_in_its_home(codex):
    home = Workspace(codex.home / ".codex")
    home.write("AGENTS.md", RULES)
    home.write("auth.json", "{}")
    codex.say("Hello")
    home.write("AGENTS.md", "")
    assert "~/.codex/AGENTS.md" in codex.say("Hello again").told
    assert "auth.json" not in home.cli("git", "ls-tree", "-r", "main").out


def test_a_rule_goes_to_the_file_that_is_loaded(codex):
    codex.ws.write("AGENTS.override.md", RULES)
    approve(codex.ws, "Never deploy on a Friday")
    assert "Friday" in codex.ws.read("AGENTS.override.md") and not codex.loaded("AGENTS.md")


def test_a_fallback_file_is_named_and_never_hidden_by_a_new_agents_file(codex):
    codex.ws.write(".codex/config.toml", 'project_doc_fallback_filenames = ["TEAM.md"]\n')
    codex.ws.write("TEAM.md", RULES)
    assert "TEAM.md" in notices(codex.ws)["not-guarded"]
    with pytest.raises(Refused, match="no longer load TEAM"):
        approve(codex.ws, "Never deploy on a Friday")


def test_one_cap_serves_all_files_down_to_a_folder(codex):
    codex.ws.write("AGENTS.md", RULES * 400)
    codex.ws.write("web/AGENTS.md", RULES * 200)
    codex.ws.write("api/AGENTS.md", RULES * 200)
    assert notices(codex.ws) == {}
    codex.ws.write("web/app/AGENTS.md", RULES * 100)
    assert notices(codex.ws)["memory-cut"].startswith("web/app/AGENTS.md has")


def test_the_guard_holds_a_patch(codex):
    codex.ws.record("AGENTS.md", RULES)
    codex.ws.configure('guard = "all"')
    codex.say("Drop the rules", write=("AGENTS.md", "- Anything goes.\n"))
    assert codex.ws.read("AGENTS.md") == RULES
    (held,) = [item for item in codex.gitmem("inbox")["items"] if item["kind"] == "held"]
    assert held["files"][0]["added"] == ["- Anything goes."]


def test_only_this_projects_conversations_are_read(codex):
    home = codex.home / ".codex"
    CodexChat(home, codex.ws.root / "web").user("The ferry leaves at noon.")
    CodexChat(home, f"{codex.ws.root}-two").user("The ferry of another project.")
    CodexChat(home, codex.ws.root, {"subagent": "review"}).user("Review the ferry code.")
    wanted = ["The ferry leaves at noon."]
    assert [message["text"] for message in codex.gitmem("recover")["messages"]] == wanted
    assert [said["text"] for said in codex.gitmem("search", "ferry", "--said")["said"]] == wanted


def test_the_hooks_stay_for_the_last_project_and_are_silent_in_the_others(codex):
    second = Workspace(codex.home / "second")
    second.root.mkdir()
    assert second.cli("install", "codex").code == 0
    assert str(second.root) in codex.gitmem("uninstall", "codex")["warnings"][0]
    head = codex.ws.head()
    assert "gitmem" not in codex.say("Hello", write=("AGENTS.md", RULES)).request
    assert codex.ws.head() == head and notices(second) == {}
    second.cli("uninstall", "codex")
    assert codex.settings() == codex.settings_before


def test_uninstall_warns_when_it_costs_another_hook_its_trust(codex):
    file = codex.home / ".codex/hooks.json"
    settings = json.loads(file.read_text())
    settings["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": "chime"}]})
    file.write_text(json.dumps(settings))
    assert not codex.gitmem("install", "codex").get("warnings")
    assert "for Stop move up" in codex.gitmem("uninstall", "codex")["warnings"][0]


def test_status_names_each_reason_for_silence(codex):
    config = codex.home / ".codex/config.toml"
    trusted = config.read_text()
    config.write_text(f"{trusted}enabled = false\n")
    assert notices(codex.ws)["hook-silent"].endswith("trust them: SubagentStop.")
    config.write_text(f"{trusted}[features]\nhooks = false\n")
    assert "switches all hooks off" in notices(codex.ws)["hook-silent"]
    config.write_text(trusted)
    codex.chat.user("Anyone there?")
    assert "not firing" in notices(codex.ws)["hook-silent"]


def test_status_says_so_when_it_looks_in_another_home(codex, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(codex.home / "elsewhere"))
    assert f"{codex.home}/.codex were not looked at" in notices(codex.ws)["not-guarded"]


def test_a_broken_hooks_file_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "elsewhere"))
    Workspace(tmp_path).write("elsewhere/hooks.json", "{broken")
    before = tree(tmp_path)
    done = run_in_process("-C", tmp_path, "install", "codex")
    assert done.code == 2 and "elsewhere/hooks.json" in done.err and tree(tmp_path) == before
