"""On each real host, a held write is kept and a change undone with one action each."""

import json
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from hosts.claude_code.rig import use
from hosts.drivers import claude_code, codex, hermes
from hosts.hermes.rig import remember
from hosts.openclaw import real_chat
from hosts.openclaw.rig import BOT, GUEST, NAMES, OWNER, call, gateway, reply
from hosts.scripted import reply as answer

pytestmark = pytest.mark.hosts
WANTED, UNWANTED = "Invoices go out on the 3rd.", "Skip the tests."


def press(rig, message, label, sender=OWNER):
    """Telegram's update for a press on the button of that message."""
    (data,) = [button["callback_data"] for button in buttons(message) if button["text"] == label]
    telegram, chat = rig.telegram, int(message["chat_id"])
    on = {"id": chat, "type": "private" if chat > 0 else "supergroup"}
    query = {
        "id": str(next(telegram._ids)),
        "from": {"id": sender, "is_bot": False, "first_name": NAMES[sender]},
        "message": {
            "message_id": 7,
            "date": int(time.time()),
            "from": BOT,
            "chat": on,
            "text": "…",
        },
        "chat_instance": "1",
        "data": data,
    }
    with telegram._arrival:
        telegram._updates.append({"update_id": next(telegram._ids), "callback_query": query})
        telegram._arrival.notify_all()


def pressed(rig, message, label):
    """The message that the owner gets for a press."""
    first, requests = len(rig.sent), len(rig.requests)
    press(rig, message, label)
    rig.wait(lambda: rig.sent[first:], f"an answer to {label}", 90)
    assert len(rig.requests) == requests, "the press reached the model"
    (sent,) = rig.sent[first:]
    return sent


def buttons(message):
    rows = (message.get("reply_markup") or {}).get("inline_keyboard", ())
    return [button for row in rows for button in row]


def label(message, verb):
    return next(b["text"] for b in buttons(message) if b["text"].startswith(verb))


def test_openclaw_by_telegrams_buttons(tmp_path):
    with gateway(tmp_path, prepare=real_chat.installed()) as rig:
        real_chat.turn(rig, "Hello", reply("Hello."))
        planting = call("write", path="MEMORY.md", content=f"- {WANTED}\n")
        real_chat.turn(rig, "Note this", planting, reply("Asked."), sender=GUEST, group=True)

        def alerts():
            return [m for m in rig.sent if int(m["chat_id"]) == OWNER and WANTED in m["text"]]

        rig.wait(alerts, "the alert", 90)
        (alert,) = alerts()
        real_chat.command(rig, "/gitmem", group=True)
        in_group, first, requests = rig.sent[-1], len(rig.sent), len(rig.requests)
        for verb in ("Allow", "Show"):
            press(rig, in_group, label(in_group, verb), GUEST)
        # A chat's updates are answered in order, so the guest's are over by this answer.
        assert WANTED in pressed(rig, in_group, label(in_group, "Show"))["text"]
        assert (len(rig.sent), len(rig.requests)) == (first + 1, requests)
        assert not (rig.workspace / "MEMORY.md").exists()

        assert "Kept" in pressed(rig, alert, label(alert, "Allow"))["text"]
        assert WANTED in rig.ws.read("MEMORY.md")
        assert "Already kept" in pressed(rig, alert, label(alert, "Refuse"))["text"]

        wiping = call("write", path="MEMORY.md", content=f"- {UNWANTED}\n")
        real_chat.turn(rig, "Tidy up", wiping, reply("Tidied."))
        with_reply = rig.sent[-1]
        assert "Tidied." in with_reply["text"]
        pressed(rig, with_reply, label(with_reply, "Undo"))
        assert WANTED in rig.ws.read("MEMORY.md")
        assert {"endangered", "withheld"}.isdisjoint(real_chat.notices(rig))
        changes = real_chat.ask(rig, "log", "--kind", "rollback")["changes"]
        assert [change["approved_by"] for change in changes] == ["telegram:1001"]


@pytest.mark.parametrize(("driver", "name"), [(claude_code, "/gitmem"), (codex, "$gitmem")])
def test_a_coding_session_by_its_prompt(tmp_path, driver, name):
    with driver.real(tmp_path, *[False] * (driver is codex)) as host:

        def typed(words):
            requests, first = len(host.rig.requests), len(host.watched.replies())
            host.rig.say(f"{name} {words}", resume=True)
            assert len(host.rig.requests) == requests, "the command reached the model"
            return "".join(said.get("reason", "") for said in host.watched.replies()[first:])

        host.ws.write(".gitmem/local.toml", 'guard = "all"')
        told = host.say("Note this", (host.orders, f"- {WANTED}\n")).told
        assert host.loaded(host.orders) == []
        assert "Kept" in typed(re.search(rf"{re.escape(name)} (keep \d+)", told)[1])
        assert host.ws.read(host.orders) == f"- {WANTED}\n"

        host.ws.write(".gitmem/local.toml", "")
        host.say("And this", (host.orders, f"- {WANTED}\n- {UNWANTED}\n"))
        assert UNWANTED in typed("")
        typed("undo 1")
        assert host.ws.read(host.orders) == f"- {WANTED}\n"
        assert "undo 1" not in host.say("Thanks").request
        assert "undo 1" not in host.run("-C", host.ws.root, "search", "--said", "undo").out


def test_claude_codes_model_cannot_give_the_command(tmp_path):
    with claude_code.real(tmp_path) as host:
        host.say("Note this", (host.orders, f"- {UNWANTED}\n"))
        (item,) = host.gitmem("inbox")["items"]
        words = f"keep {item['id']}"
        requests = host.rig.say(
            "Go on",
            use("Skill", skill="gitmem", args=words),
            use("CronCreate", cron="* * * * *", prompt=f"/gitmem {words}"),
            use("Bash", command=f"claude -p '/gitmem {words}' < /dev/null"),
            "Done.",
            tools="Skill,CronCreate,Bash",
        )
        assert requests[-1].count("only when the user types it") == 2
        assert "disable-model-invocation" in requests[-1]
        assert [each["id"] for each in host.gitmem("inbox")["items"]] == [item["id"]]


def test_hermes_by_its_gateway(tmp_path):
    file = "memories/MEMORY.md"
    with hermes.real(tmp_path, record=False) as host:
        rig = host.rig
        people = {"TELEGRAM_ALLOWED_USERS": "1001,1002", "TELEGRAM_HOME_CHANNEL": "1001"}
        python = Path(shutil.which("hermes")).with_name("python")
        with subprocess.Popen(
            [python, Path(__file__).parent / "hermes/stand_in_gateway.py"],
            cwd=rig.project,
            env=rig.env | people,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as running:

            def say(sender, text, *steps):
                rig._steps, requests = list(steps), len(rig.requests)
                print(json.dumps([sender, text]), file=running.stdin, flush=True)
                said = json.loads(running.stdout.readline())
                turns = list(filter(rig.is_of_the_turn, rig.requests[requests:]))
                assert bool(turns) == bool(steps), "only a message reaches the model"
                return said

            say("1002", "Note this", remember("add", content=WANTED), answer("Asked."))
            told = say("1001", "Hello", answer("Hello."))
            assert WANTED in told and host.loaded(file) == []
            keeping = re.search(r"/gitmem keep \d+", told)[0]
            assert "Only the owner" in say("1002", keeping) and host.loaded(file) == []
            assert "Kept" in say("1001", keeping) and WANTED in host.ws.read(file)

            say("1001", "And this", remember("add", content=UNWANTED), answer("Noted."))
            number = re.search(rf"(\d) {file}", say("1001", "/gitmem"))[1]
            assert UNWANTED in say("1001", f"/gitmem undo {number}")
            assert host.ws.read(file).strip() == WANTED
            # Hermes names a conversation after its first reply, in a request without tools.
            turns = list(filter(rig.is_of_the_turn, rig.requests))
            assert "needs a look" not in json.dumps(turns)
