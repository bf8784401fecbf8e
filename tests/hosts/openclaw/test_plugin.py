"""The plugin's JavaScript under any Node, for what a real gateway is too slow to try."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from hosts.replay import notices
from support import GITMEM, GROUP, MAIN

from gitmem.hosts import shipped, tools

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
PROMPT = ("before_prompt_build", {})
WRITE = ("before_tool_call", {"toolName": "write", "params": {"path": "MEMORY.md"}})
REPLY = ("reply_payload_sending", {"kind": "final", "payload": {"text": "Hi."}})


@pytest.fixture
def drive(claw, tmp_path):
    plugin = shutil.copytree(f"{shipped.hooks_dir()}/openclaw", tmp_path / "plugin")

    def run(*calls, command=GITMEM):
        (plugin / "installed.json").write_text(json.dumps({"command": command}))
        owner = {"sessionKey": MAIN, "workspaceDir": str(claw.root)}
        owner |= {"channel": "telegram", "senderId": "1001"}
        given = [[hook, event, {**owner, **dict(*ctx)}] for hook, event, *ctx in calls]
        driver = ["node", Path(__file__).with_name("plugin_driver.mjs"), plugin / "index.js"]
        return json.loads(subprocess.check_output(driver, input=json.dumps(given).encode()))

    run.folder = plugin
    return run


def test_the_manifest_names_every_tool():
    manifest = json.loads(Path(shipped.hooks_dir(), "openclaw/openclaw.plugin.json").read_text())
    declared = [tool["name"] for tool in tools.declared()]
    assert manifest["contracts"]["tools"] == declared == list(tools.COMMANDS)


def test_only_the_owner_is_told_of_a_loss_and_only_once(claw, drive):
    claw.record("MEMORY.md", "- The kettle is blue.\n")
    claw.write("MEMORY.md", "")
    guest, group = {"senderId": "1002"}, {"sessionKey": GROUP}
    turns = [(*step, who) for who in (guest, group, {}, {}) for step in (PROMPT, REPLY)]
    to_guest, to_group, first, second = drive(*turns)[1::2]
    assert to_guest is to_group is second is None
    assert first["payload"]["text"].startswith("Hi.\n\ngitmem: Notes were lost. MEMORY.md")


def test_a_command_without_the_owners_flag_is_refused(drive):
    refused, shown = drive(("command", {}), ("command", {}, {"senderIsOwner": True}))
    assert "Only the owner" in refused["text"] and "alarms" in shown["text"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [(["/nowhere/gitmem"], "ENOENT"), (["false"], "could not be run"), (["echo"], "not JSON")],
)
def test_a_broken_command_blocks_nothing_and_shows_in_status(claw, drive, command, cause):
    claw.expected_findings.add("hook-failed")
    prompt, write, tool = drive(PROMPT, WRITE, ("gitmem_log", {"text": "x"}), command=command)
    assert prompt is write is None and tool["isError"]
    assert cause in notices(claw)["hook-failed"]


def test_a_slow_command_is_not_waited_for(claw, drive):
    claw.expected_findings.add("hook-failed")
    bridge = drive.folder / "bridge.js"
    bridge.write_text(bridge.read_text().replace("TURN_WAIT_MS = 5_000", "TURN_WAIT_MS = 200"))
    assert drive(WRITE, command=["sh", "-c", "sleep 3"]) == [None]
    assert "It took over" in notices(claw)["hook-failed"]
