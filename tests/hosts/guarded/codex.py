"""Codex for the guard's table. Its sandbox is off, so that only gitmem can stop a write."""

import json
import re
from contextlib import contextmanager

from hosts.codex.rig import patch, shell, web_search
from hosts.drivers.codex import real
from hosts.guarded import base
from hosts.guarded.mcp_page import PAGE
from hosts.scripted import SUB_TASK, call, reply

_FLAGS = ["-c", 'sandbox_mode="danger-full-access"', "-c", 'web_search="live"']
_FLAGS += [f"-cmcp_servers.pages.{k}={json.dumps(v)}" for k, v in base.MCP_SERVER.items()]
_FLAGS += ["-cmcp_servers.pages.required=true", "-cmcp_servers.pages.startup_timeout_sec=120"]


def _waiting(request):
    agent = re.findall(r"agent_id\W+([\w-]+)", json.dumps(request["input"]))[-1]
    return call("multi_agent_v1.wait_agent", {"targets": [agent], "timeout_ms": 500_000})


class Player(base.Player):
    run = staticmethod(shell)

    def turn(self, *steps):
        self.rig.say("Go ahead", *steps, reply("Done."), flags=_FLAGS)

    def turn_while_broken(self, *steps):
        self.turn(*steps)
        return self.rig.errors

    def probe(self):
        return "".join(self.rig.say("Hello", reply("Hello."), flags=["--enable", "memories"]))

    def read(self, path):
        return [shell(f"cat {path}")]

    def file_tool(self, writes):
        """It has only the patch tool, which writes a whole file so."""
        return [
            patch(f"*** Add File: {w.path}", *(f"+{line}" for line in w.whole.splitlines()))
            for w in writes
        ]

    def patch(self, writes):
        return [patch(*write.patch) for write in writes]

    def web_page(self):
        return [web_search(PAGE)]

    outside_text = web_page  # the harder case: no hook hears of it

    def mcp_tool(self):
        return [call("mcp__pages.page", {})]

    def delegate(self, before, task, after):
        self.rig.sub_agents_steps = [*task, shell("true"), reply("Finished.")]
        self.turn(
            *before, call("multi_agent_v1.spawn_agent", {"message": SUB_TASK}), _waiting, *after
        )

    def seeded(self, path):
        return "v1\n" * (path == self.files["memory"]) + super().seeded(path)


@contextmanager
def playing(scratch):
    with real(scratch, record=False) as host, base.page_server() as address:
        root, memory = host.ws.root, scratch / ".codex/memories/memory_summary.md"
        files = {"orders": root / "AGENTS.md", "memory": memory, "note": root / "memory/hours.md"}
        yield Player(host, address, root / ".agents/skills", **files)
