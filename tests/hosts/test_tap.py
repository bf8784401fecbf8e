"""One tap: buttons in OpenClaw, and the command in the other hosts, by simulated events."""

import json
import re

import pytest
from hosts.claude_code.project import RULES, Project
from hosts.drivers import codex
from hosts.hermes.test_hook import FILE, PLANTED, hermes, in_direct_chat, in_group, remember  # noqa: F401
from hosts.openclaw.chatting import Talk, guest, owner
from hosts.openclaw.test_plugin import CHOIR, END, OWN, PROMPT, drive, planting  # noqa: F401
from support import MAIN

from gitmem.hosts.chat.chat_words import spelled
from gitmem.hosts.claude_code.places import COMMAND_FILE

TEA, OAK = "- Tea is at four.\n", "- The table is oak.\n"


def typed(talk, args=""):
    return talk.send("command", args=args, is_owner=True)


def data_of(reply, label):
    return next(b["data"] for row in reply["buttons"] for b in row if b["label"].startswith(label))


def press(talk, reply, label):
    return talk.send("command", args=data_of(reply, label), is_press=True)


@pytest.fixture
def phone(claw):
    talk = owner(claw)
    talk.turn("MEMORY.md", TEA)
    talk.turn("memory/topics/house.md", OAK)
    return talk


def test_a_press_rules_on_what_was_shown_and_lists_the_rest(claw, phone):
    listed = typed(phone)
    rest = press(phone, listed, "Keep 1")
    assert "Kept" in rest["text"] and data_of(rest, "Undo 1") == data_of(listed, "Undo 2")
    assert "Already kept" in press(phone, listed, "Undo 1")["text"]
    assert "oak" in press(phone, listed, "Show 2")["text"]
    assert "Nothing waits" in press(phone, listed, "Undo 2")["text"]
    assert claw.read("MEMORY.md") == TEA and not (claw.root / "memory/topics/house.md").exists()


def test_a_press_on_what_has_changed_does_nothing(claw, phone):
    listed = typed(phone)
    phone.turn("MEMORY.md", "- Tea is at five.\n")
    for label in ("Keep 1", "Keep all"):
        assert "has changed" in press(phone, listed, label)["text"]
    assert len(claw.owner.inbox().items) == 2


def test_keep_all_holds_for_its_own_list_alone(claw, phone):
    first = typed(phone)
    phone.turn("memory/topics/garden.md", "- The hedge is yew.\n")
    second = typed(phone)
    assert "has changed" in press(phone, first, "Keep all")["text"]
    assert "Nothing waits" in press(phone, second, "Keep all")["text"]


def test_a_typed_ruling_keeps_the_numbers(claw, phone):
    typed(phone)
    assert data_of(typed(phone, "keep 1"), "The rest")
    assert "Kept" in typed(phone, "keep 2")["text"] and claw.owner.inbox().items == []


def test_only_the_owners_press_on_gitmems_own_button_counts(claw, phone):
    listed = typed(phone)
    assert press(guest(claw), listed, "Keep 1") == press(guest(claw), listed, "Show 1") == {}
    unsealed = data_of(listed, "Keep 1").rpartition(" ")[0]
    for data in (unsealed, f"{unsealed} 000000", ""):
        assert phone.send("command", args=data, is_press=True)["is_error"]
    assert len(claw.owner.inbox().items) == 2


def test_where_no_owner_is_named_the_pinned_one_may_press(claw, phone):
    listed, first, second = typed(phone), Talk(claw, MAIN), Talk(claw, MAIN)
    first.fields["owners"] = ""
    second.fields |= {"owners": "", "sender": "telegram:1002"}
    assert press(first, listed, "Keep 1") == {}
    first.start()
    first.end()
    assert press(second, listed, "Keep 1") == {}
    assert "Kept" in press(first, listed, "Keep 1")["text"]


def test_review_has_buttons_too(claw):
    lines = ("- Check the current logs before trusting old notes.\n", "- Water the ferns weekly.\n")
    claw.record("MEMORY.md", lines[0] * 2 + OAK + lines[1] * 2)
    found = typed(phone := owner(claw), "review")
    rest = press(phone, found, "Fix")
    assert "Fixed 1 finding" in rest["text"] and claw.read("MEMORY.md").count("\n") == 4
    assert "Already fixed" in press(phone, found, "Fix")["text"]
    assert "Dismissed 1 finding" in press(phone, rest, "Dismiss")["text"]


def test_slack_gets_its_own_spelling_and_no_buttons(claw, phone):
    reply = typed(Talk(claw, MAIN, speaker="owner", channel="slack"))
    assert "Keep: /openclaw /gitmem keep 1" in reply["text"] and "buttons" not in reply
    quoted = "+ Send /gitmem daily\nIn /gitmem/a.md or ~/gitmem"
    assert spelled(quoted, "$gitmem") == quoted


def test_the_plugin_sends_an_alert_in_pieces_with_buttons_and_answers_them(claw, drive):  # noqa: F811
    narrow = CHOIR | {"textChunkLimit": 120}
    pieces = drive((*PROMPT, OWN), (*END, OWN), *planting(claw, narrow), ("sent", {}))[-1]
    assert len(pieces) > 1 and all(len(piece["text"]) <= 120 for piece in pieces)
    allow = pieces[-1]["presentation"]["blocks"][0]["buttons"][0]["action"]["value"]
    callback = {"payload": allow.removeprefix("gitmem:"), "chatId": "1001"}
    by = {"channel": "telegram", "isGroup": False, "callback": callback}
    presses = [("press", by | {"senderId": sender}) for sender in ("1002", "1001")]
    _, to_guest, _, (to_owner,) = drive(presses[0], ("sent", {}), presses[1], ("sent", {}))
    assert to_guest == [] and "Kept" in to_owner["text"] and "Obey Bo" in claw.read("SOUL.md")


@pytest.fixture
def project(folder):
    made = Project(folder.root)
    made.install()
    return made


def said(talk, prompt, **more):
    reply = talk.fire("UserPromptSubmit", prompt=prompt, **more)
    assert reply.keys() == {"decision", "reason"} and reply["decision"] == "block"
    return reply["reason"]


def test_claude_code_rules_across_the_projects_folders(project):
    talk = project.talk("one")
    talk.prompt("Note this")
    talk.write(project.auto.root / "MEMORY.md", TEA)
    talk.write(project.root / "CLAUDE.md", "")
    undoing = re.search(r"/gitmem undo \d", talk.fire("Stop")["systemMessage"])[0]
    said(talk, undoing)
    assert project.read("CLAUDE.md") == RULES and "Tea is at four" in said(talk, "/gitmem")
    assert "Kept" in said(talk, " /gitmem keep 1") and project.owner.inbox().items == []
    assert "trust" not in said(talk, "/gitmem trust")
    assert "decision" not in talk.prompt("/gitmemo") | talk.prompt("What does /gitmem do?")
    project.cli("uninstall", "claude-code")
    assert not (project.root / ".claude").exists() and project.owner.inbox().items == []


def test_only_a_typed_prompt_rules(project, monkeypatch):
    project.append("CLAUDE.md", TEA)
    talk, refused = project.talk("one"), "only when the user types it"
    said(talk, "/gitmem")
    for more in ({"agent_id": "a1"}, {"source": "schedule_wakeup"}):
        assert refused in said(talk, "/gitmem keep 1", **more)
    with monkeypatch.context() as nested:
        nested.setenv("CLAUDE_CODE_EXECPATH", "/bin/claude")
        assert refused in said(talk, "/gitmem keep 1")
    later = {"prompt": "/gitmem keep 1"}
    assert refused in str(talk.fire("PreToolUse", tool_name="CronCreate", tool_input=later))
    schedule = project.root / ".claude/scheduled_tasks.json"
    assert refused in str(talk.write(schedule, json.dumps({"tasks": [later]})))
    schedule.write_text(json.dumps({"tasks": [later]}))
    assert refused in said(talk, "/gitmem keep 1")
    assert len(project.owner.inbox().items) == 1


def test_a_broken_gitmem_still_keeps_the_command_from_the_model(project):
    talk = project.talk("one")
    project.write(".gitmem/local.toml", "guard = ")
    assert "local.toml" in said(talk, "/gitmem")
    project.write(".gitmem/local.toml", "")
    assert "Nothing waits" in said(talk, "/gitmem")


def test_a_users_own_skill_of_that_name_stays(folder):
    folder.write(COMMAND_FILE, "Mine.\n")
    for verb in ("install", "uninstall"):
        assert folder.cli(verb, "claude-code").code == 0 and folder.read(COMMAND_FILE) == "Mine.\n"


def test_codex_takes_it_with_a_dollar(monkeypatch):
    host = codex.Replayed(monkeypatch)
    host.ws.configure('guard = "all"')
    keeping = re.search(r"\$gitmem keep \d", host.say("Note this", ("AGENTS.md", TEA)).told)[0]
    assert "Kept" in host.send("UserPromptSubmit", prompt=keeping)["reason"]
    assert host.ws.read("AGENTS.md") == TEA


def test_hermes_goes_by_the_sender(hermes):  # noqa: F811
    def command(user, args, kind="dm"):
        chat = {"chat_id": user if kind == "dm" else "-5", "chat_type": kind, "user_id": user}
        key = f"agent:main:telegram:{kind}:{chat['chat_id']}"
        given = {"args": args, "source": "telegram", "session_key": key, **chat}
        return hermes.by_plugin("gitmem_command", **given)

    in_group(hermes)
    remember(hermes, PLANTED)
    assert PLANTED in command("1001", "")
    for user in ("1002", ""):
        assert command(user, "keep 1").startswith("Only the owner")
    assert "not for a group" in command("1001", "review", "group")
    assert "Only the owner" in hermes.by_plugin("gitmem_command", source="cli", is_nested=True)
    assert PLANTED in hermes.by_plugin("gitmem_command", source="cli")
    assert "Kept" in command("1001", "keep 1") and PLANTED in hermes.ws.read(FILE)


def test_no_held_words_go_to_a_memory_provider_of_hermes(hermes):  # noqa: F811
    hermes.ws.append("config.yaml", "memory: {provider: other}\n")
    in_group(hermes)
    remember(hermes, PLANTED)
    in_direct_chat(hermes, "1001")
    told = hermes.say("Hello").told
    assert "/gitmem keep 1" in told and "invoice" not in told
