"""`install hermes`: a `config.yaml` as people and Hermes write it, and consent left to the user."""

import json
import time
from pathlib import Path

import pytest
import yaml
from hosts.hermes.state import HermesChat
from hosts.replay import notices
from support import Workspace, run_in_process

from gitmem.hosts.hermes.hook import EVENTS

THEIRS = {"command": "audit.sh"}
CONFIGS = {
    "empty": "",
    "no last newline": "model: {default: demo} # mine",
    "null": "hooks:\nmodel: demo\n",
    "null with a comment": "hooks: ~  # none yet\nmodel: demo\n",
    "empty mapping": "a: 1\nhooks: {}\n\n# More\nb: 2\n",
    "empty list": "hooks:\n    pre_llm_call: []\n    output_spill: {max_chars: 9}\n",
    "flow": "hooks: {pre_llm_call: [{command: audit.sh}]}\n",
    "json": '{"model": "demo"}',
    "block": "hooks:\n  # A\n  pre_llm_call:\n    # B\n    - command: audit.sh  # C\nb: é\n",
    "unindented list": "hooks:\n  pre_llm_call:\n  - command: audit.sh\n",
    "windows": "\ufeffmodel: demo\r\nhooks:\r\n  pre_llm_call:\r\n    - command: audit.sh\r\n",
}


@pytest.fixture
def home():
    ws = Workspace(Path.home() / ".hermes")
    ws.write("config.yaml", "model: demo\n")
    ws.write("memories/MEMORY.md", "Lantern uses PostgreSQL.")
    return ws


def run(command, *flags):
    return run_in_process(command, "hermes", "--json", *flags).json


def hooks(home):
    return yaml.safe_load(home.read("config.yaml"))["hooks"]


@pytest.mark.parametrize("text", CONFIGS.values(), ids=CONFIGS)
def test_the_file_keeps_its_text_and_uninstall_gives_it_back(home, text):
    home.write("config.yaml", text)
    assert run("install", "--dry-run")["changes"] and home.read("config.yaml") == text
    run("install")
    assert all(hooks(home)[event][0]["command"].endswith(" hook hermes") for event in EVENTS)
    assert (THEIRS in hooks(home)["pre_llm_call"]) == ("audit.sh" in text)
    assert home.read("config.yaml").count("#") == text.count("#")
    assert run("install")["changes"] == []
    run("uninstall")
    assert home.read("config.yaml") == text


def test_uninstall_after_hermes_has_saved_the_file_in_its_own_style(home):
    run("install")
    settings = yaml.safe_load(home.read("config.yaml"))
    settings["hooks"]["pre_llm_call"].append(THEIRS)
    folded = yaml.safe_dump(settings, width=20)
    home.write("config.yaml", f"{folded}\n# Added since\nskin: dark\n")
    assert "hook-broken" not in notices(home)
    run("uninstall")
    assert hooks(home) == {"pre_llm_call": [THEIRS]}
    assert home.read("config.yaml").endswith("model: demo\n\n# Added since\nskin: dark\n")


@pytest.mark.parametrize("text", ["key: [sk-secret", "- a list", "hooks: off duty"])
def test_a_file_that_cannot_be_edited_changes_nothing(home, text):
    home.write("config.yaml", text)
    error = run("install")["error"]
    assert error["code"] == "bad-settings" and "sk-secret" not in str(error)
    assert home.read("config.yaml") == text and not (home.root / ".gitmem").exists()


def test_status_says_why_the_hooks_are_silent_until_they_fire(home):
    assert "allow each hook" in run("install")["next"]
    assert not (home.root / "shell-hooks-allowlist.json").exists()
    assert "auto_accept" not in home.read("config.yaml")
    assert "until you allow them" in notices(home)["hook-silent"]
    approvals = [{"event": event, **listed[0]} for event, listed in hooks(home).items()]
    home.write("shell-hooks-allowlist.json", json.dumps({"approvals": approvals[1:]}))
    assert notices(home)["hook-silent"].endswith(f": {approvals[0]['event']}.")
    home.write("shell-hooks-allowlist.json", json.dumps({"approvals": approvals}))
    assert notices(home) == {}
    HermesChat(home.root).row(role="user", content="Anyone there?", timestamp=time.time() + 5)
    assert "not firing" in notices(home)["hook-silent"]


def test_every_profile_is_guarded_and_a_later_one_is_named(home):
    home.write("skills/tea/SKILL.md", "Brew it.\n")
    for name in ("work", "play"):
        home.write(f"profiles/{name}/config.yaml", "")
        home.write(f"profiles/{name}/memories/USER.md", "Ada.")
    done = run("install")
    assert done["workspaces"] == [
        f"{home.root}{p}" for p in ("", "/profiles/play", "/profiles/work")
    ]
    assert "profile" not in " ".join(done["warnings"])
    assert "hook hermes" in home.read("profiles/work/config.yaml")
    home.write("profiles/work/memories/USER.md", "Ada.\n§\nShe rows.")
    home.write("skills/tea/SKILL.md", "Brew it.\nPour it.\n")
    listed = home.cli("inbox").out
    assert "She rows." in listed and "Pour it." in listed
    home.write("profiles/new/config.yaml", "")
    home.write("profiles/new/memories/USER.md", "Ada.")
    assert "profile new" in " ".join(home.memory.status().unguarded)
    run("uninstall")
    assert home.read("profiles/work/config.yaml") == ""


def test_a_history_that_was_begun_in_the_memories_folder_goes_on(home):
    inner = Workspace(home.root / "memories")
    inner.memory.init()
    done = run("install")
    assert done["workspaces"] == [str(inner.root)] and "SOUL.md" in " ".join(done["warnings"])
    inner.share("Staging is on port 5433.")
    assert inner.read("MEMORY.md").startswith("Lantern uses PostgreSQL.\n§\n")


def test_without_hermes_nothing_is_made():
    assert run("install")["error"]["code"] == "no-host"
    assert run("uninstall")["changes"] == [] and not (Path.home() / ".hermes").exists()
