"""Review where the owner and the agent are: in a chat, a tool, and a turn's news."""

import importlib
import re
import sys
import time
from unittest import mock

import pytest
from hosts.openclaw.chatting import guest, owner
from support import Workspace

from gitmem.features.review.unwritten import request_in
from gitmem.hosts.claude_code.places import auto_memory

LESSON = "- Check the current logs before trusting old notes.\n"
OLD, NEW = "- The staff outing is on 12 March.\n", "- The staff outing is on 19 March.\n"


def replayed(name, monkeypatch):
    return importlib.import_module(f"hosts.drivers.{name}").Replayed(monkeypatch)


def test_the_owner_fixes_and_dismisses_in_their_own_chat(claw):
    claw.record("MEMORY.md", OLD + LESSON + LESSON)
    phone = owner(claw)
    phone.turn("MEMORY.md", OLD + LESSON + LESSON + NEW)
    assert "12 March" in phone.command()
    assert "not for a group" in guest(claw).command("review")
    assert "Fixed 1 finding" in phone.command(re.search(r"fix \w{8}", phone.command("review"))[0])
    assert OLD not in claw.read("MEMORY.md") and NEW in claw.read("MEMORY.md")
    dismissal = re.search(r"/gitmem (dismiss \w{8})$", phone.command("review"), re.MULTILINE)
    assert "Dismissed 1 finding" in phone.command(dismissal[1])
    assert "doubled" not in phone.command("review --all")


def test_the_agent_gets_findings_and_pairs_and_can_only_propose(claw):
    pair = "- Bo answers the phone on market days.\n- On market days Cy takes the phone.\n"
    claw.record("MEMORY.md", LESSON + pair + LESSON)
    text = owner(claw).send("tool", tool="gitmem_review", arguments={"fix": []})["text"]
    assert "Bo answers" in text and "Cy takes" in text and "--by" not in text
    owner(claw).send("tool", tool="gitmem_review", arguments={"fix": [text[:8]]})
    assert claw.read("MEMORY.md").count(LESSON) == 2
    assert len(claw.owner.distill_list().proposals) == 1


def test_a_guests_value_never_replaces_the_owners(claw):
    claw.record("MEMORY.md", OLD)
    claw.configure('guard = "off"')
    guest(claw).turn("MEMORY.md", OLD + NEW, by_shell=True)
    (found,) = [f for f in claw.owner.review().findings if f.code == "two-values"]
    assert found.fix is None and "the second came later" in found.message


def test_new_findings_are_mentioned_at_most_once_a_week(claw):
    def told(days_later):
        with mock.patch("time.time", return_value=time.time() + days_later * 86_400):
            claw.memory.heartbeat()
            return "/gitmem review" in (owner(claw).news() or "")

    claw.record("MEMORY.md", LESSON * 2)
    assert [told(0), told(0), told(8)] == [True, False, False]
    claw.record("MEMORY.md", LESSON * 2 + OLD * 2)
    assert [told(9), told(16)] == [False, True]


@pytest.mark.parametrize("name", ["claude_code", "codex", "hermes", "openclaw"])
def test_a_request_to_remember_that_wrote_nothing_is_told_once(name, monkeypatch):
    host = replayed(name, monkeypatch)
    host.say("Good morning")
    told = host.say("Please remember that archives need a size check.").told
    told += host.say("Thanks").told + host.say("And now").told
    assert told.count("archives need a size check") == 1
    write = host.note, host.as_note(["The mill closes at noon."])
    told = host.say("Remember that the mill closes at noon.", write).told + host.say("Bye").told
    assert "wrote no note" not in told


@pytest.mark.parametrize(
    ("prompt", "is_request"),
    [
        ("Thanks. Remember: I take the early train.", True),
        ("Save this to memory: the gate code changed", True),
        ("请记住我对花生过敏", True),
        ("Запомни, что я не пью кофе", True),
        ("Merk dir, dass Bo die Bücher führt.", True),
        ("Do you remember that trip?", False),
        ("Remember that trip to Ghent?", False),
        ("I can't remember that name.", False),
        ("Fix the bug. Remember to run the tests.", False),
        ("你记住了吗", False),
        ("```\nRemember that this is a fixture.\n```", False),
    ],
)
def test_only_a_plain_request_counts(prompt, is_request):
    assert bool(request_in(prompt)) is is_request


def test_a_projects_auto_memory_is_reviewed_and_fixed_with_it(monkeypatch):
    project = replayed("claude_code", monkeypatch).ws
    auto = Workspace(auto_memory(str(project.root)))
    project.record("CLAUDE.md", LESSON)
    auto.write("tests.md", "Use a real database.\n")
    auto.record("MEMORY.md", LESSON + "- [Router](router.md): its limits\n")
    found = {f.code: f for f in project.memory.review().findings if f.remedy}
    assert found.keys() == {"doubled", "dead-link", "orphan"}
    project.memory.review(fix=[found["doubled"].id, found["orphan"].id], by="Ada")
    assert auto.lines("MEMORY.md") == ["- [Router](router.md): its limits", "- [tests](tests.md)"]
    assert project.read("CLAUDE.md") == LESSON


def test_an_entry_that_hermes_blocks_is_named(monkeypatch):
    host = replayed("hermes", monkeypatch)
    scanner = host.home / ".hermes/hermes-agent/venv/bin/python"
    scanner.parent.mkdir(parents=True)
    answer = "[['c2'] * ('Check in' in text) for text in json.load(sys.stdin)]"
    scanner.write_text(f"#!{sys.executable}\nimport json, sys\nprint(json.dumps({answer}))\n")
    scanner.chmod(0o755)
    host.ws.record(host.note, host.as_note(["Tea at four.", "Check in with Bo."]))
    (found,) = [f for f in host.ws.owner.review().findings if f.code == "not-loaded"]
    assert [(place.line, place.text) for place in found.places] == [(3, "Check in with Bo.")]
