"""Codex's rollouts."""

import pytest
from hosts.codex.rollout import CodexChat

from gitmem.history.conversations import open_file
from gitmem.transcripts.model import FileWrite, Message


@pytest.fixture
def chat(tmp_path):
    return CodexChat(tmp_path, tmp_path)


def said(chat, *cursor):
    events = open_file(str(chat.path)).events(*cursor)
    return [(e.role, e.text) for e in events if isinstance(e, Message)][::-1]


def test_each_message_comes_once_without_instructions_or_summary(chat):
    chat.user("Ship on Monday.")
    chat.assistant("Noted.")
    cursor = open_file(str(chat.path)).tip()
    chat.compaction()
    chat.user("No, Tuesday.")
    chat.assistant("Noted.")
    later = [("user", "No, Tuesday."), ("assistant", "Noted.")]
    assert said(chat) == [("user", "Ship on Monday."), ("assistant", "Noted."), *later]
    assert said(chat, cursor) == later and cursor.session_id == chat.session_id


def test_the_older_format_and_its_rolled_back_turns(chat):
    for text in ("Keep.", "Drop.", "Drop too."):
        chat.row("event_msg", type="user_message", message=text)
        chat.row("event_msg", type="agent_message", message="Yes.")
    cursor = open_file(str(chat.path)).tip()
    chat.row("event_msg", type="thread_rolled_back", num_turns=2)
    chat.row("event_msg", type="user_message", message="Instead.")
    assert said(chat) == [("user", "Keep."), ("assistant", "Yes."), ("user", "Instead.")]
    assert said(chat, cursor) == [("user", "Instead.")]


def test_patches_that_were_applied_are_writes(chat):
    chat.write("/p/AGENTS.md", "- Tabs.\n")
    chat.write("/p/AGENTS.md", "- Never applied.\n", failed=True)
    chat.change("/p/AGENTS.md", type="update", unified_diff="@@ -1 +1,2 @@\n - Tabs.\n+- Tests.\n")
    chat.change("/p/old.md", type="delete", content="Gone.\n")
    writes = [e for e in open_file(str(chat.path)).events() if isinstance(e, FileWrite)]
    assert [(e.tool, e.replaced, e.texts) for e in writes] == [
        ("edit", ["- Tabs.\n"], ["- Tabs.\n- Tests.\n"]),
        ("write", [], ["- Tabs.\n"]),
    ]


def test_a_torn_row_costs_only_itself(chat):
    chat.user("Before.")
    with chat.path.open("a") as file:
        file.write('{"timestamp":"2026-03-02T12:00:00.000Z","type":"event_msg","payl')
    chat.assistant("After.")
    chat.row("event_msg", type="item_completed", item={"type": "UserMessage", "content": 7})
    assert said(chat) == [("user", "Before."), ("assistant", "After.")]
