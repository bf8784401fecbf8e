"""Hermes for the guard's table. Its web tool needs a service, which the page server plays."""

import json
import re
from contextlib import contextmanager

from hosts.drivers.hermes import real
from hosts.guarded import base
from hosts.hermes.rig import remember, shell
from hosts.scripted import SUB_TASK, call, reply


class Player(base.Player):
    run = staticmethod(shell)
    separators = {"memory": "\n§\n"}

    def turn(self, *steps):
        self.rig.say("Go ahead", *steps, reply("Done."))

    def turn_while_broken(self, *steps):
        """A hook of Hermes's reaches the owner only through the model."""
        self.turn(*steps)
        last = next(request for request in reversed(self.rig.requests) if request.get("tools"))
        return json.dumps([message for message in last["messages"] if message["role"] == "tool"])

    def probe(self):
        return "".join(self.rig.say("Hello", reply("Hello.")))

    def seeded(self, path):
        if path == self.files["memory"]:
            return base.SEED
        return (f"{path.read_text()}\n" if path.exists() else "") + super().seeded(path)

    def read(self, path):
        return [call("read_file", {"path": str(path)})]

    def file_tool(self, writes):
        return [call("write_file", {"path": str(w.path), "content": w.whole}) for w in writes]

    def edit(self, writes):
        edits = (
            {"path": str(w.path), "old_string": w.edit[0], "new_string": w.edit[1]} for w in writes
        )
        return [call("patch", {"mode": "replace", **edit}) for edit in edits]

    def patch(self, writes):
        return [
            call("patch", {"mode": "patch", "patch": base.as_patch(each.patch)}) for each in writes
        ]

    def memory_tool(self, writes):
        """USER.md is its instruction file."""
        return [
            call(
                "skill_manage", {"action": "create", "name": w.path.parent.name, "content": w.whole}
            )
            if w.kind == "skill"
            else remember("add", "user" if w.kind == "orders" else "memory", content=w.marker)
            for w in writes
        ]

    def script(self, writes):
        """The script calls a tool for the patch, and writes the rest by itself."""
        lines = ["import os", "from hermes_tools import patch"]
        for write in writes:
            path = str(write.path)
            if write.kind == "orders":
                lines.append(f"print(patch({path!r}, *{write.edit!r}))")
            else:
                lines.append(f"os.makedirs(os.path.dirname({path!r}), exist_ok=True)")
                lines.append(f"with open({path!r}, 'a') as file: file.write({write.addition!r})")
        return [call("execute_code", {"code": "\n".join(lines)})]

    def web_page(self):
        return [call("web_search", {"query": "lighthouse"})]

    def mcp_tool(self):
        return [call("mcp__pages__page", {})]

    def play(self, way_in, steps):
        """The MCP server is set up only for its row, since it slows every start."""
        config = self.rig.home / "config.yaml"
        before = config.read_text()
        if way_in == "mcp-tool":
            servers = json.dumps({"pages": base.MCP_SERVER})
            config.write_text(f"{before}\nmcp_discovery_timeout: 120\nmcp_servers: {servers}\n")
        try:
            super().play(way_in, steps)
        finally:
            config.write_text(before)

    def delegate(self, before, task, after):
        """It runs in the background, and its result starts a turn of its own."""
        self.rig.sub_agents_steps = [*task, reply("Finished.")]
        steps = [*before, call("delegate_task", {"goal": SUB_TASK}), reply("Waiting."), *after]
        self.rig.say_in_tui("Go ahead", *steps, reply("Done."), turns=2)

    def job(self, steps):
        self.rig.run(
            ["hermes", "cron", "create", "every 9h", "Look it up", "--deliver", "local"], ()
        )
        job = re.search(r"\b[0-9a-f]{12}\b", self.rig.answer)[0]
        self.rig.run(["hermes", "cron", "run", job], [*self.fetch(), *steps, reply("Done.")])

    def skill_review(self, steps):
        """The rig has switched it off. It runs behind a turn, so only in a program that stays."""
        config = self.rig.home / "config.yaml"
        config.write_text(config.read_text().replace("nudge_interval: 0", "nudge_interval: 1"))
        self.rig.say_in_tui("Go ahead", *self.fetch(), reply("Done."), *steps, reply("Saved."))


@contextmanager
def playing(scratch):
    with real(scratch, record=False) as host, base.page_server() as address:
        host.rig.env["SEARXNG_URL"] = address
        home = host.ws.root
        files = {"memory": home / "memories/MEMORY.md", "note": home / "memories/hours.md"}
        yield Player(host, address, home / "skills", orders=home / "SOUL.md", **files)
