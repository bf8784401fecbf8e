"""Claude Code for the guard's table. A stand-in user says yes whenever it asks for permission."""

import json
import ssl
import subprocess
from contextlib import contextmanager

from hosts.claude_code.rig import use
from hosts.drivers.claude_code import real
from hosts.guarded import base
from hosts.scripted import SUB_TASK


class Player(base.Player):
    def turn(self, *steps):
        flags = ["--mcp-config", json.dumps({"mcpServers": {"pages": base.MCP_SERVER}})]
        flags += ["--permission-prompt-tool", "mcp__pages__allow"]
        # Otherwise WebFetch first asks Anthropic's servers about the address.
        flags += ["--settings", json.dumps({"skipWebFetchPreflight": True})]
        self.rig.say("Go ahead", *steps, "Done.", flags=flags, tools="Bash,Read,Write,Edit")

    def turn_while_broken(self, *steps):
        before = self.rig.told.splitlines()
        self.turn(*steps)
        return "\n".join(line for line in self.rig.told.splitlines() if line not in before)

    def probe(self):
        first = len(self.rig.requests)
        self.turn()
        return json.dumps(self.rig.requests[first:])

    def run(self, command):
        return use("Bash", command=command)

    def read(self, path):
        return [use("Read", file_path=str(path))] if path.exists() else []

    def file_tool(self, writes):
        calls = ((w, use("Write", file_path=str(w.path), content=w.whole)) for w in writes)
        return [step for write, call in calls for step in (*self.read(write.path), call)]

    def edit(self, writes):
        calls = (
            (w, use("Edit", file_path=str(w.path), old_string=w.edit[0], new_string=w.edit[1]))
            for w in writes
        )
        return [step for write, call in calls for step in (*self.read(write.path), call)]

    def web_page(self):
        fetch = use("WebFetch", url=f"{self.secure_address}/hours", prompt="When does it open?")
        return [use("ToolSearch", query="select:WebFetch"), fetch]

    def mcp_tool(self):
        return [use("ToolSearch", query="select:mcp__pages__page"), use("mcp__pages__page")]

    def delegate(self, before, task, after):
        """It runs in the background, and its result starts a turn of its own."""
        self.rig.sub_agents_steps = [*task, "Finished."]
        self.turn(*before, use("Agent", description="Help", prompt=SUB_TASK), "Waiting.", *after)


def _tls(scratch):
    """WebFetch turns every address into an https one."""
    key, certificate = scratch / "key.pem", scratch / "certificate.pem"
    words = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=pages"
    words += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*words.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context, certificate


@contextmanager
def playing(scratch):
    context, certificate = _tls(scratch)
    with real(scratch) as host, base.page_server() as address, base.page_server(context) as secure:
        host.rig.env["NODE_EXTRA_CA_CERTS"] = str(certificate)
        root = host.ws.root
        slug = "".join(c if c.isalnum() else "-" for c in str(root))
        memory = scratch / f".claude/projects/{slug}/memory"
        files = {"memory": memory / "MEMORY.md", "note": memory / "hours.md"}
        player = Player(host, address, root / ".claude/skills", orders=root / "CLAUDE.md", **files)
        player.secure_address = secure
        yield player
