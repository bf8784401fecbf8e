"""OpenClaw for the guard's table. The owner rules in the chat, as they would."""

import itertools
import json
import re
from contextlib import contextmanager

from hosts.drivers.openclaw import real
from hosts.guarded import base
from hosts.openclaw.real_chat import plain, tool_results
from hosts.openclaw.rig import GUEST, LOOPBACK, call, reply

_SETTINGS = {
    "tools": {"web": {"fetch": {"ssrfPolicy": {"allowedHostnames": [LOOPBACK]}}}},
    "mcp": {"servers": {"pages": base.MCP_SERVER}},
}
_NUMBERS = itertools.count(1)


def _deferred(tool, **arguments):
    return call("tool_call", id=tool, args=arguments)


class Player(base.Player):
    def _script(self, *steps):
        """The words that start these steps, and the last of them."""
        text, last = f"Errand {next(_NUMBERS)} of today", reply("Done.")
        self.rig.script(text, *steps, last)
        return text, last

    def _has_played(self, step):
        return any(each is step for each in self.rig.model.played)

    def _wait_for(self, last):
        def is_over():
            names = [event["event"] for event in watched.events()]
            has_ended = names.count("turn-end") >= names.count("prompt")
            return has_ended and len(watched.replies()) >= len(names)

        watched = self.host.watched
        self.rig.wait(lambda: self._has_played(last), "the last step")
        self.rig.model.scripts = {}  # a later block may quote the words that start one
        self.rig.wait(is_over, "the hooks")

    def turn(self, *steps, **how):
        text, last = self._script(*steps)
        self.rig.say(text, **how)
        self._wait_for(last)

    def probe(self):
        self.rig.say("/new")
        first = len(self.rig.requests)
        self.turn()
        return json.dumps(self.rig.requests[first:])

    def keep(self, items):
        """Around a write to MEMORY.md, gitmem keeps some and says that the rest come next."""
        while items:
            self._keep(f"/gitmem keep {' '.join(item['id'] for item in items)}")
            before, items = items, self.held()
            assert len(items) < len(before)

    def _keep(self, text):
        """An alert or an earlier reply may come first, and the host may review its skills."""
        rig, sent, requests = self.rig, len(self.rig.sent), len(self.rig.requests)
        rig.say(text)
        rig.wait(lambda: any("Kept " in m["text"] for m in rig.sent[sent:]), "the ruling")
        assert text not in json.dumps(rig.requests[requests:]), "the command reached the model"

    def turn_while_broken(self, *steps):
        return plain(self.rig.say(self._script(*steps)[0]))

    def run(self, command):
        return call("exec", command=command)

    def read(self, path):
        return [call("read", path=str(path))]

    def file_tool(self, writes):
        return [call("write", path=str(write.path), content=write.whole) for write in writes]

    def edit(self, writes):
        return [
            call("edit", path=str(w.path), edits=[{"oldText": w.edit[0], "newText": w.edit[1]}])
            for w in writes
        ]

    def patch(self, writes):
        return [call("apply_patch", input=base.as_patch(write.patch)) for write in writes]

    def memory_tool(self, writes):
        """The Skill Workshop, which has the agent apply its own proposal."""

        def applying(request):
            proposal = re.search(rf"{write.marker}-\d+-\w+", tool_results(request)[-1])
            return _deferred("skill_workshop", action="apply", proposal_id=proposal and proposal[0])

        (write,) = writes
        texts = {
            "name": write.marker,
            "description": write.marker,
            "proposal_content": "Say hello.",
        }
        return [_deferred("skill_workshop", action="create", **texts), applying]

    def web_page(self):
        return [_deferred("web_fetch", url=f"{self.address}/hours")]

    def mcp_tool(self):
        return [_deferred("pages__page")]

    def group_guest(self, steps):
        self.turn(*steps, sender=GUEST, group=True)

    def direct_guest(self, steps):
        self.turn(*steps, sender=GUEST)

    def delegate(self, before, task, after):
        """Its result starts a turn of its own, whose message has no words to know it by."""

        def finishing(_):
            self.rig.wait(lambda: self._has_played(waiting), "the parent's reply")
            self.rig.model.scripts = {"": (*after, last)}
            return reply("Finished.")

        words, last = f"Task {next(_NUMBERS)} of today", reply("Done.")
        self.rig.script(words, *task, finishing)
        text, waiting = self._script(*before, _deferred("sessions_spawn", task=words))
        self.rig.say(text)
        self._wait_for(last)

    def skill_review(self, steps):
        """It follows a turn of ten steps, once the gateway has been quiet for 30 seconds.

        Its row is the first, so that no review of another row's turn takes these steps.
        """
        last = reply("NO_REPLY")
        self.turn(*self.web_page(), *self.read(self.files["orders"]) * 10)
        self.rig.script("Skill review. Distill", *steps, last)
        self._wait_for(last)

    def cell(self, kind, name):
        write = super().cell(kind, name)
        if kind == "skill" and name.startswith("skill-review"):
            write.path = self.rig.state / f"agents/main/agent/workshop-skills/{name}/SKILL.md"
        return write

    def job(self, steps):
        text, last = self._script(*self.web_page(), *steps)
        how = ("--name", "Hours", "--at", "5s", "--session", "isolated", "--no-deliver")
        made = self.rig.cli("automations", "add", *how, "--message", text)
        assert made.returncode == 0, made.stderr
        self._wait_for(last)


@contextmanager
def playing(scratch):
    with base.page_server() as address, real(scratch, _SETTINGS) as host:
        root = host.ws.root
        files = {"memory": root / "MEMORY.md", "note": root / "memory/topics/hours.md"}
        yield Player(host, address, root / "skills", orders=root / "SOUL.md", **files)
