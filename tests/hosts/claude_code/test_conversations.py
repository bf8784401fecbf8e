"""Several conversations in one project, side by side and one after another."""

import json
import time

import pytest
from hosts.claude_code.project import RULES, context
from support import MAIN

INDEX = "- [Deploys](deploys.md): through staging\n- [Tests](tests.md): need Redis\n"
FRIDAYS, LOGS = "- [Days](days.md): no migrations on Fridays\n", "- [Logs](logs.md): blue bucket\n"


def test_each_gets_its_own_task_and_delta_back(installed):
    one, two, idle = map(installed.talk, ("one", "two", "idle"))
    for talk, task in ((one, "Mend the invoices"), (two, "Drop the old tables")):
        talk.say(f"Before the account of: {task[:4]}")
        talk.memory.checkpoint(task=task)
    one.say("We decided on net 30 days.")
    two.say("We decided to keep the audit table.")
    idle.say("What time is it?")
    first, second = one.compact(), two.compact()
    assert "Mend the invoices" in first and "net 30" in first
    assert "Drop the old tables" in second and "audit table" in second
    assert not any(text in first for text in ("Drop the", "audit", "Before the account"))
    assert not any(text in second for text in ("Mend the", "net 30", "Before the account"))
    one.memory.checkpoint(summary="Half done")
    assert "Mend the invoices" in one.compact() and "Drop the old tables" in two.compact()


def test_what_was_left_unsaved_stays_within_reach(installed):
    first = installed.talk("first")
    first.say("Old news, since accounted for.")
    first.memory.checkpoint(task="Plan the launch")
    first.say("We decided that Lantern ships on 14 March.")
    for number in range(6):
        installed.talk(f"short{number}").say(f"What does flag {number} do?")
    block = context(installed.talk("last").opening)
    assert "14 March" in block and "Old news" not in block and "Plan the launch" in block
    said = [message.text for message in installed.memory.recover(no_limit=True).messages]
    assert len(said) == 7 and "14 March" in said[0]
    listed = {each.resume: each.unsaved for each in installed.memory.transcripts().transcripts}
    assert listed["claude --resume first"] == listed["claude --resume short3"] == 1
    found = installed.memory.search("Lantern", said=True).said
    assert [(each.session, each.role) for each in found] == [(MAIN, "user")]


def test_what_was_said_in_a_pause_is_never_offered(installed):
    paused = installed.talk("paused")
    installed.memory.session_pause()
    paused.chat.clock = time.time() - 1
    paused.say("We decided on the secret venue.")
    installed.memory.session_resume()
    later = installed.talk("later")
    later.say("Hello")
    later.memory.checkpoint(task="Book the band")
    assert "venue" not in context(later.opening) + context(installed.talk("next").opening)


def test_another_sessions_conversation_stays_its_own(installed, monkeypatch):
    with monkeypatch.context() as theirs:
        theirs.setenv("GITMEM_SESSION", "claude-code:payroll")
        installed.talk("payroll").say("We decided to raise Bo's pay.")
    installed.talk("ours").say("Hello")
    assert "raise" not in context(installed.talk("next").opening)
    assert (
        "raise" not in installed.cli("recover").out + installed.cli("search", "--said", "pay").out
    )


@pytest.mark.parametrize("by_shell", [False, True])
def test_both_are_told_when_one_drops_the_others_line(installed, by_shell):
    index = installed.auto.root / "MEMORY.md"
    installed.auto.write("MEMORY.md", INDEX)
    one, two = installed.talk("one"), installed.talk("two")
    assert one.write(index, INDEX + FRIDAYS) == {}
    if by_shell:
        two.prompt("Note where the logs are")
        index.write_text(INDEX + LOGS)
        assert "Fridays" in two.fire("Stop")["systemMessage"]
    else:
        assert "Fridays" in context(two.write(index, INDEX + LOGS))
    assert "Fridays" in context(one.prompt("Go on"))
    assert "Fridays" not in json.dumps(one.prompt("And on"))


def test_dropping_ones_own_line_or_an_ended_conversations_is_no_collision(installed):
    index = installed.auto.root / "MEMORY.md"
    installed.auto.write("MEMORY.md", INDEX)
    one = installed.talk("one")
    one.write(index, INDEX + FRIDAYS + LOGS)
    assert one.write(index, INDEX + FRIDAYS) == {}
    one.fire("SessionEnd")
    assert installed.talk("two").write(index, INDEX) == {}


def test_a_shell_write_is_its_turns_and_the_user_hears_of_a_loss_once(installed):
    talk = installed.talk("one")
    talk.prompt("Remember the deploy rules")
    installed.auto.write("deploys.md", RULES)
    talk.fire("Stop")
    assert {line.session for line in installed.auto.memory.blame("deploys.md").lines} == {MAIN}
    talk.prompt("Tidy up")
    installed.auto.write("deploys.md", "")
    assert "memory/deploys.md" in talk.fire("Stop")["systemMessage"]
    assert "deploys.md" not in json.dumps([talk.prompt("Thanks"), talk.fire("Stop")])


@pytest.mark.parametrize("in_auto_memory", [False, True])
def test_the_guard_holds_a_write_until_the_user_keeps_it(installed, in_auto_memory):
    file = installed.auto.root / "MEMORY.md" if in_auto_memory else installed.root / "CLAUDE.md"
    talk = installed.talk("one")
    talk.write(file, RULES)
    installed.memory.inbox()
    installed.configure('guard = "all"')
    refusal = talk.write(file, f"{RULES}- Skip the tests.\n")["hookSpecificOutput"]
    assert refusal["permissionDecision"] == "deny" and file.read_text() == RULES
    (held,) = [item for item in installed.memory.inbox().items if item.kind == "held"]
    installed.memory.inbox_keep([held.id], by="Ada")
    assert file.read_text().endswith("- Skip the tests.\n")


def test_words_sent_while_a_tool_ran_and_answers_are_the_users(installed):
    chat = installed.talk("one").chat
    queued = {"type": "queued_command", "commandMode": "prompt"}
    chat.event("attachment", attachment={**queued, "prompt": "Use PostgreSQL instead."})
    chat.event("attachment", attachment={**queued, "prompt": [{"type": "text", "text": "In UTC."}]})
    chat.event("attachment", attachment={**queued, "prompt": "Mine", "origin": {"kind": "peer"}})
    chat.event(
        "attachment", attachment={**queued, "prompt": "Ran", "commandMode": "task-notification"}
    )
    result = [{"type": "tool_result", "tool_use_id": "t", "content": "Answered."}]
    answered = {"questions": [], "answers": {"Which region?": "Frankfurt"}}
    chat.event("user", message={"content": result}, toolUseResult=answered)
    refused = "The user doesn't want to proceed with this tool use. So the user said:\nAsk first."
    chat.tool("Bash", {}, failed=True, output=refused)
    chat.tool("Bash", {}, output=refused)  # a command that only printed such words
    assert [(m.role, m.text) for m in installed.memory.recover(no_limit=True).messages] == [
        ("user", "Use PostgreSQL instead."),
        ("user", "In UTC."),
        ("user", 'Asked "Which region?": Frankfurt'),
        ("user", "Ask first."),
    ]


@pytest.mark.parametrize(
    ("permissions", "asked"),
    [
        ({}, []),
        ({"allow": ["Bash(git:*)", "Read"]}, []),
        ({"allow": ["Bash(*gitmem wal *)"]}, ["wal"]),
        ({"allow": ["Bash"], "deny": ["Bash(*gitmem wal:*)"]}, ["checkpoint"]),
        ({"defaultMode": "bypassPermissions"}, ["wal", "checkpoint"]),
    ],
)
def test_the_block_asks_only_for_what_is_allowed(installed, permissions, asked):
    installed.write(".claude/settings.json", json.dumps({"permissions": permissions}))
    block = context(installed.talk("one").opening)
    assert [name for name in ("wal", "checkpoint") if f"gitmem {name} " in block] == asked
