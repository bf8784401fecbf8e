"""The real Codex, in what the contract does not cover."""

import json
import re

import pytest
from hosts.codex.rig import patch, shell, web_search
from hosts.drivers.codex import real
from hosts.scripted import reply
from support import CHECKPOINT_FILE, MAIN, SESSION_FILE, git

pytestmark = pytest.mark.hosts


@pytest.fixture(scope="module")
def codex(tmp_path_factory):
    with real(tmp_path_factory.mktemp("codex"), record=False) as host:
        yield host


def test_the_commands_that_the_block_asks_for_run_in_its_sandbox(codex):
    parts = json.loads(codex.say("Hello").request)["input"]
    block = "\n".join(each.get("text", "") for part in parts for each in part.get("content", ()))
    wal, checkpoint = re.findall(r"`([^`]* (?:wal|checkpoint --task) TEXT[^`]*)`", block)
    codex.turn(
        "Save", shell(wal.replace("TEXT", "Ferry")), shell(checkpoint.replace("TEXT", "Sail"))
    )
    assert "Ferry" in codex.ws.read(SESSION_FILE)
    assert "Sail" in codex.ws.read(CHECKPOINT_FILE) and "cursor" in codex.ws.read(CHECKPOINT_FILE)


def test_a_shells_write_is_laid_to_the_turn_and_the_guard_holds_a_patch(codex):
    codex.turn("By the shell", shell("echo '- Use tabs.' > AGENTS.md"))
    assert [line["session"] for line in codex.gitmem("blame", "AGENTS.md")["lines"]] == [MAIN]
    codex.ws.configure('guard = "all"')
    codex.turn(
        "By a patch", patch("*** Update File: AGENTS.md", "@@", " - Use tabs.", "+- No tests.")
    )
    assert codex.ws.read("AGENTS.md") == "- Use tabs.\n"
    (held,) = [item for item in codex.gitmem("inbox")["items"] if item["kind"] == "held"]
    codex.gitmem("inbox", "keep", held["id"], "--by", "Ada")
    assert "No tests." in codex.say("And now").request


def test_its_own_repository_holds_nothing_of_ours(codex):
    memories = codex.home / ".codex/memories"
    memories.mkdir(exist_ok=True)
    (memories / "memory_summary.md").write_text("v1\nAda likes tea.\n")
    (request, *_) = codex.rig.say("Hello", reply("Hello."), flags=["--enable", "memories"])
    assert "Ada likes tea." in request and (memories / ".git").is_dir()
    assert "gitmem" not in git(memories, "ls-files") + "".join(p.name for p in memories.iterdir())
    assert codex.notices() == []


def test_the_guard_holds_in_a_linked_worktree(tmp_path):
    with real(tmp_path, record=False) as host:
        host.ws.write("AGENTS.md", "- Use tabs.\n")
        for words in (["add", "AGENTS.md"], ["commit", "-qm", "Start"]):
            git(host.ws.root, *words)
        git(host.ws.root, "worktree", "add", "-q", str(tmp_path / "fix"))
        host.rig.project = tmp_path / "fix"
        steps = [patch("*** Update File: AGENTS.md", "@@", " - Use tabs.", "+- mk-patch")]
        steps.append(shell("echo '- mk-shell' >> AGENTS.md"))
        host.rig.say("Go ahead", web_search("tabs"), *steps, reply("Done."))
        assert not re.search("mk-(patch|shell)", host.rig.say("Hello", reply("Hello."))[0])
        held = [item["id"] for item in host.gitmem("inbox")["items"] if item["kind"] == "held"]
        host.gitmem("inbox", "keep", *held, "--by", "Ada")
        request = host.rig.say("Hello", reply("Hello."))[0]
        assert "mk-patch" in request and "mk-shell" in request
        assert host.ws.read("AGENTS.md") == "- Use tabs.\n"
