"""Talking to a real gateway that has the plugin, and waiting until its hooks have run."""

import html
import json
import re

from hosts.openclaw.rig import OWNER, message_text
from hosts.real import Gitmem
from support import MAIN, Workspace, git


def installed(*flags):
    def prepare(rig):
        rig.workspace.mkdir()
        git(rig.workspace, "init", "-q")
        rig.settings_before = settings(rig)
        rig.gitmem, rig.ws = Gitmem(rig.scratch, rig.env), Workspace(rig.workspace)
        done = rig.gitmem("install", "openclaw", *flags)
        assert done.code == 0, done.err

    return prepare


def settings(rig):
    found = json.loads((rig.state / "openclaw.json").read_text())
    return {key: value for key, value in found.items() if key != "meta"}  # OpenClaw's own stamp


def plain(messages):
    return html.unescape(re.sub(r"</?\w+[^>]*>", "", "\n".join(messages)))


def fired(rig, name):
    """How often the plugin has sent an event. A session's events run one after the other."""
    return sum(event["event"] == name for event in rig.gitmem.events())


def turn(rig, text, *steps, last_event=None, **how):
    """One message, and the model requests that it led to."""
    is_owners = how.get("sender", OWNER) == OWNER and not how.get("group")
    last_event = last_event or ("turn-end" if is_owners else "urgent")
    first, before = len(rig.requests), fired(rig, last_event)
    rig.script(text, *steps)
    rig.answer = plain(rig.say(text, **how))
    rig.wait(lambda: fired(rig, last_event) > before, f"the hooks after {text!r}")
    return [request for request in rig.requests[first:] if request.get("tools")]


def command(rig, text, **how):
    first = len(rig.requests)
    answer = plain(rig.say(text, **how))
    assert len(rig.requests) == first, "the command reached the model"
    return answer


def everything(request):
    return "\n".join(map(message_text, request["messages"]))


def tool_results(request):
    return [message_text(m) for m in request["messages"] if m["role"] == "tool"]


def ask(rig, *arguments, session=MAIN):
    return rig.gitmem("-C", rig.workspace, *arguments, "--session", session, "--json").json


def notices(rig):
    return {notice["code"]: notice["message"] for notice in ask(rig, "status")["notices"]}
