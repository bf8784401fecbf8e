"""Every way in which OpenClaw's settings place a workspace, a store or a tool's path."""

import json
import shutil
from pathlib import Path

import pytest
from support import GROUP, MAIN, Workspace, run_in_process
from transcript_stores import SqliteChat


def configure(config, path="~/.openclaw/openclaw.json"):
    file = Path(path).expanduser()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(config if isinstance(config, str) else json.dumps(config))
    return file.parent


def workspace(path="~/.openclaw/workspace"):
    ws = Workspace(Path(path).expanduser())
    ws.root.mkdir(parents=True)
    ws.write("AGENTS.md", "- Be polite.\n")
    ws.memory.init()
    return ws


def chat_in(agent, key=None):
    """A conversation in an agent's usual store, under any key."""
    chat = SqliteChat(Path.home() / ".openclaw/agents", f"agent:{agent}:main")
    with chat.db:
        chat.db.execute("UPDATE session_nodes SET session_key=?", [key or chat.key])
    return chat


def defaults(place):
    return {"defaults": {"workspace": place}}


@pytest.mark.parametrize(
    ("files", "variables", "expected"),
    [
        ({"openclaw.json": {"agents": defaults("~/a") | {"entries": {"x": {}}}}}, {}, ["a"]),
        (
            {"openclaw.json": {"agents": defaults("~/a") | {"entries": {"x": {}, "Y Z": {}}}}},
            {},
            ["a/x", "a/y-z"],
        ),
        (
            {"openclaw.json": {"agents": defaults("~/a") | {"list": [{"id": "b"}, {"id": "x"}]}}},
            {},
            ["a", "a/x"],
        ),
        (
            {
                "openclaw.json": "{agents: {$include: ['in/1.json5', 'in/2.json5']}} // split",
                "in/1.json5": "{entries: {x: {workspace: '~/a/x'}}}",
                "in/2.json5": "{entries: {y: {$include: './3.json5', name: 'Y'}}}",
                "in/3.json5": "{workspace: '~/a/y-z'}",
            },
            {},
            ["a/x", "a/y-z"],
        ),
        ({"openclaw.json": {"agents": defaults("~/${AT}/x")}}, {"AT": "a"}, ["a/x"]),
        ({"openclaw.json": {"agents": defaults("~/${AT}")}, ".env": 'export AT="a"'}, {}, ["a"]),
        (
            {"openclaw.json": {"agents": defaults("~/${AT}"), "env": {"vars": {"AT": "a"}}}},
            {},
            ["a"],
        ),
        (
            {"b.json": {"agents": defaults("~/a")}},
            {"OPENCLAW_CONFIG_PATH": "~/.openclaw/b.json"},
            ["a"],
        ),
        (
            {"../a/.openclaw/openclaw.json": {"agents": defaults("~/x")}},
            {"OPENCLAW_HOME": "~/a"},
            ["a/x"],
        ),
        ({}, {"OPENCLAW_PROFILE": "work"}, [".openclaw-work/workspace"]),
        ({}, {"OPENCLAW_WORKSPACE_DIR": "~/a"}, ["a"]),
    ],
)
def test_the_installer_finds_each_workspace(files, variables, expected, monkeypatch):
    home = Path.home()
    for folder in ("a/x", "a/y-z", ".openclaw", ".openclaw-work/workspace"):
        (home / folder).mkdir(parents=True)
    for name, content in files.items():
        configure(content, f"~/.openclaw/{name}")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    planned = run_in_process("install", "openclaw", "--dry-run", "--json").json
    assert planned["workspaces"] == [str(home / folder) for folder in expected]


@pytest.mark.parametrize(
    ("config", "place"),
    [
        ({"agents": {"entries": {"main": {"agentDir": "~/s"}}}}, "s/openclaw-agent.sqlite"),
        ({"session": {"store": "~/s/{agentId}/sessions.json"}}, "s/main/openclaw-agent.sqlite"),
        ({"session": {"store": "~/s/talk.json"}}, "s/talk.main.sqlite"),
        ({"session": {"store": "~/s/all.sqlite"}}, "s/all.sqlite"),
        (
            {"session": {"store": "~/agents/{agentId}/sessions/sessions.json"}},
            "agents/main/agent/openclaw-agent.sqlite",
        ),
    ],
)
def test_a_store_that_was_moved_is_read(config, place):
    chat = chat_in("main")
    chat.user("The ferry leaves at nine")
    chat.db.close()
    (Path.home() / place).parent.mkdir(parents=True)
    chat.path.rename(Path.home() / place)
    shutil.rmtree(Path.home() / ".openclaw/agents")
    configure("{}")
    ws = workspace()
    assert ws.cli("recover", "--session", MAIN).code == 2
    configure(config)
    assert "ferry" in ws.cli("recover", "--session", MAIN).out
    assert MAIN in ws.cli("transcripts").out


def test_a_bare_key_is_this_agents_conversation_or_nobodys():
    configure({"session": {"scope": "global"}, "agents": {"entries": {"main": {}, "crew": {}}}})
    chat_in("main", "global").user("My scan is on Monday")
    chat_in("crew", "global").user("The sprint ends on Friday")
    crew = workspace("~/.openclaw/workspace-crew")
    said = crew.cli("recover", "--session", "global").out
    assert "sprint" in said and "scan" not in said
    assert "Monday" not in crew.cli("search", "scan", "--said", "--all-sessions").out
    elsewhere = workspace("~/notes").cli("recover", "--session", "global")
    assert elsewhere.code == 2 and "exactly one" in elsewhere.err


SANDBOX = {"mode": "non-main", "workspaceAccess": "rw"}


@pytest.mark.parametrize(
    ("agent", "key", "path", "is_memory"),
    [
        ({}, MAIN, "AGENTS.md", True),
        ({"cwd": "~/app"}, MAIN, "AGENTS.md", False),
        ({"cwd": "~/app"}, MAIN, "../.openclaw/workspace/AGENTS.md", True),
        ({"cwd": "~/app"}, MAIN, "~/.openclaw/workspace/AGENTS.md", True),
        ({"sandbox": SANDBOX}, GROUP, "/workspace/AGENTS.md", True),
        ({"sandbox": SANDBOX}, GROUP, "AGENTS.md", True),
        ({"sandbox": SANDBOX}, MAIN, "/workspace/AGENTS.md", False),
        ({"sandbox": {"mode": "all"}}, MAIN, "AGENTS.md", False),
        ({}, "agent:main:subagent:spawned", "AGENTS.md", False),
    ],
)
def test_a_write_is_restored_only_to_the_file_that_it_meant(agent, key, path, is_memory):
    configure({"agents": {"entries": {"main": agent}}})
    ws, chat = workspace(), chat_in("main", key)
    if key.endswith("spawned"):
        with chat.db:
            chat.db.execute("UPDATE session_nodes SET entry_json=?", ['{"spawnedCwd": "/app"}'])
    chat.write(path, "- Push to production.\n")
    ws.cli("restore", "--from-transcript", "--session", key)
    assert ("production" in ws.read("AGENTS.md")) == is_memory


def test_text_past_a_configured_cap_is_told():
    def cut():
        notices = ws.owner.status().notices
        return {n.message.split()[0]: n.message for n in notices if n.code == "memory-cut"}

    configure({})
    ws = workspace()
    for path, size in {"SOUL.md": 3000, "MEMORY.md": 2500, "users/p1/USER.md": 4100}.items():
        ws.write(path, "- " + "a" * (size - 2))
    assert list(cut()) == ["users/p1/USER.md"] and "none of it" in cut()["users/p1/USER.md"]
    limits = {"bootstrapMaxChars": 9000, "bootstrapTotalMaxChars": 5000}
    configure({"agents": {"defaults": limits, "entries": {"main": {"bootstrapMaxChars": 2800}}}})
    assert "past 2,800" in cut()["SOUL.md"] and "past 2,188" in cut()["MEMORY.md"]
