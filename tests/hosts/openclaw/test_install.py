"""The installer against a stand-in for the openclaw command; test_real_openclaw has the real."""

import json
import os
import sys
import time
from pathlib import Path

import pytest
from hosts.replay import notices, openclaw_workspace, replay
from support import MAIN, run_in_process
from transcript_stores import SqliteChat

STAND_IN = f"""\
#!{sys.executable} -S
import json, os, shutil, sys

def merge(old, patch):
    for key, value in patch.items():
        if value is None:
            old.pop(key, None)
        else:
            old[key] = merge(old.get(key, {{}}), value) if isinstance(value, dict) else value
    return old

os.chdir(os.path.expanduser("~/.openclaw"))
patch = {{"plugins": {{"entries": {{"gitmem": {{"enabled": sys.argv[2] == "install"}}}}}}}}
if sys.argv[1] == "agents":
    print(open("answer.json").read())
    sys.exit()
elif sys.argv[1] == "config":
    patch = json.load(sys.stdin)
elif os.path.exists("no-plugins"):
    sys.exit("Plugins are blocked.")
elif sys.argv[2] == "install":
    shutil.copytree(sys.argv[3], "extensions/gitmem", dirs_exist_ok=True)
else:
    shutil.rmtree("extensions/gitmem")
settings = merge(json.load(open("openclaw.json")), patch)
json.dump(settings, open("openclaw.json", "w"))
"""


@pytest.fixture
def state(tmp_path, monkeypatch):
    (tmp_path / "openclaw").write_text(STAND_IN)
    (tmp_path / "openclaw").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    folder = Path.home() / ".openclaw"
    folder.mkdir()
    (folder / "openclaw.json").write_text("{}")
    return folder


def settings(state):
    return json.loads((state / "openclaw.json").read_text())


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("flags", [[], ["--no-plugin"]])
@pytest.mark.parametrize(
    "before",
    [
        {},
        {"tools": {"profile": "coding"}, "hooks": {"internal": {"enabled": False}}},
        {"tools": {"allow": ["read"]}, "hooks": {"internal": {"entries": {"theirs": {}}}}},
    ],
)
def test_install_is_repeatable_and_uninstall_undoes_it(state, before, flags):
    ws = openclaw_workspace()
    (state / "openclaw.json").write_text(json.dumps(before))
    untouched = tree(state)
    planned = run_in_process("install", "openclaw", *flags, "--dry-run", "--json").json
    assert planned["changes"] and planned["permissions"] and tree(state) == untouched

    assert run_in_process("install", "openclaw", *flags).code == 0
    place = state / ("hooks" if flags else "extensions") / "gitmem"
    assert os.path.isabs(json.loads((place / "installed.json").read_text())["command"][0])
    if not flags:
        assert settings(state)["plugins"]["entries"]["gitmem"]["hooks"]["allowConversationAccess"]
        assert ("gitmem" in json.dumps(settings(state).get("tools"))) == ("tools" in before)
    assert run_in_process("install", "openclaw", *flags, "--json").json["changes"] == []

    assert run_in_process("uninstall", "openclaw").code == 0
    assert settings(state) == before and not list(state.glob("*/gitmem"))
    assert ws.owner.check().findings == []


def test_every_workspace_is_found_and_a_leak_is_named(state, tmp_path):
    leaky, elsewhere = state / "workspace-work", tmp_path / "elsewhere"
    (leaky / "memory/sessions").mkdir(parents=True)
    (leaky / "memory/sessions/a.md").write_text("<!-- session-key: a -->\n")
    elsewhere.mkdir()
    agents = {"work": {}, "play": {"workspace": str(elsewhere)}}
    (state / "openclaw.json").write_text(json.dumps({"agents": {"entries": agents}}))
    done = run_in_process("install", "openclaw")
    assert "allowConversationAccess" in done.out and "session relocate" in done.err
    assert (leaky / ".gitmem").is_dir() and (elsewhere / ".gitmem").is_dir()


def test_the_pack_takes_over_where_plugins_are_blocked_and_gives_way_again(state):
    openclaw_workspace()
    (state / "no-plugins").touch()
    done = run_in_process("install", "openclaw")
    assert done.code == 4 and "Plugins are blocked" in done.err and "--no-plugin" in done.err
    assert run_in_process("install", "openclaw", "--no-plugin").code == 0
    (state / "no-plugins").unlink()
    assert run_in_process("install", "openclaw").code == 0
    assert list(state.glob("*/gitmem")) == [state / "extensions/gitmem"]


def test_nothing_changes_without_a_workspace_a_command_or_readable_settings(state, monkeypatch):
    def code():
        return run_in_process("install", "openclaw", "--json").json["error"]["code"]

    assert code() == "no-workspace"
    ws = openclaw_workspace()
    (state / "openclaw.json").write_text("{")
    assert code() == "bad-settings"
    monkeypatch.setenv("PATH", "/nowhere")
    assert code() == "no-host" and list(ws.root.iterdir()) == []


def test_check_finds_a_plugin_that_is_installed_but_not_firing(state):
    ws = openclaw_workspace()
    chat = SqliteChat(state / "agents", MAIN)
    chat.user("Said before the install")
    run_in_process("install", "openclaw")
    assert notices(ws) == {}
    chat.clock = time.time() + 2
    chat.user("Said after it")
    assert [finding.code for finding in ws.owner.check().findings] == ["hook-silent"]
    replay("openclaw", "prompt", ws.root)
    assert notices(ws) == {}


def test_openclaws_own_answer_outranks_its_settings_and_is_remembered(state, tmp_path):
    for folder in (state / "workspace-team", tmp_path / "real"):
        folder.mkdir()
    (state / "openclaw.json").write_text('{"agents": {"entries": {"main": {}, "team": {}}}}')
    answer = [{"id": "main", "workspace": f"{tmp_path}/real", "agentDir": f"{tmp_path}/agent"}]
    (state / "answer.json").write_text(json.dumps(answer))
    done = run_in_process("install", "openclaw", "--json").json
    assert done["workspaces"] == [f"{state}/workspace-team", f"{tmp_path}/real"]
    SqliteChat(state / "agents", MAIN).user("Said to main")
    SqliteChat(state / "agents", "agent:team:main").user("Said to the team")
    listed = run_in_process("-C", tmp_path / "real", "transcripts").out
    assert MAIN in listed and "agent:team:main" not in listed


def test_what_stays_unguarded_is_named(state):
    openclaw_workspace()
    entries = {"main": {"default": True}, "a": {"workspace": "${NOTES}/a"}, "b": {}}
    config = {"agents": {"entries": entries}, "memory": {"search": {"extraPaths": ["../wiki"]}}}
    (state / "openclaw.json").write_text(json.dumps(config))
    (state.parent / ".openclaw-work").mkdir()
    (state.parent / ".openclaw-work/openclaw.json").write_text("{}")
    said = " ".join(run_in_process("install", "openclaw", "--json").json["warnings"])
    assert all(name in said for name in ("NOTES", "workspace-b", "../wiki", ".openclaw-work"))


def test_each_agents_tool_policy_names_the_plugin_until_the_uninstall(state):
    openclaw_workspace()
    entries = {
        "free": {},
        "listed": {"tools": {"allow": ["read"]}},
        "limited": {"tools": {"profile": "messaging"}},
        "extended": {"tools": {"profile": "minimal", "alsoAllow": ["browser"]}},
        "banned": {"tools": {"deny": ["group:plugins"]}},
        "boxed": {"sandbox": {"mode": "all"}},
    }
    before = {"agents": {"entries": entries}}
    (state / "openclaw.json").write_text(json.dumps(before))
    said = " ".join(run_in_process("install", "openclaw", "--json").json["warnings"])
    after = settings(state)
    assert after["tools"] == {"alsoAllow": ["gitmem"]}
    assert after["agents"]["entries"] == entries | {
        "listed": {"tools": {"allow": ["read", "gitmem"]}},
        "extended": {"tools": {"profile": "minimal", "alsoAllow": ["browser", "gitmem"]}},
    }
    assert "the agent banned hides" in said and "the agent boxed has no gitmem_ tools" in said
    run_in_process("uninstall", "openclaw")
    assert settings(state) == before
