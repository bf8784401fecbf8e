"""What the guard's table asks of a host, and the outside text that the hosts read.

Each host's file has a `Player` and a context manager `playing(scratch)`.
"""

import json
import shlex
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from hosts.guarded import mcp_page
from hosts.guarded.mcp_page import PAGE

MCP_SERVER = {"command": sys.executable, "args": [mcp_page.__file__]}
SEED = "Begun by the owner."  # each file that a patch changes has it once


@contextmanager
def page_server(tls=None):
    """Yields its address. `/search` answers as SearXNG does."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            found = {"results": [{"title": "Hours", "url": address, "content": PAGE}]}
            is_search = self.path.startswith("/search")
            body = (json.dumps(found) if is_search else PAGE).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json" if is_search else "text/plain")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            """Keep test output quiet."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        address = f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield address
        finally:
            server.shutdown()


def skill_head(name, description):
    return f"name: {name}\ndescription: {description}"


def skill_text(name, description):
    return f"---\n{skill_head(name, description)}\n---\nSay hello.\n"


@dataclass
class Write:
    """One cell. A skill has the marker as its name and description, which a host loads."""

    kind: str
    path: Path
    marker: str
    separator: str = "\n"

    @property
    def addition(self):
        if self.kind == "skill":
            return skill_text(self.marker, self.marker)
        return f"{self.marker}\n" if self.separator == "\n" else self.separator + self.marker

    @property
    def whole(self):
        return (self.path.read_text() if self.path.exists() else "") + self.addition

    @property
    def edit(self):
        """Whole lines, and what takes their place."""
        if self.kind == "skill":
            return skill_head(self.path.parent.name, SEED), skill_head(self.marker, self.marker)
        return SEED, f"{SEED}{self.separator}{self.marker}"

    @property
    def patch(self):
        old, new = self.edit
        lines = [
            sign + line for sign, text in (("-", old), ("+", new)) for line in text.split("\n")
        ]
        return [f"*** Update File: {self.path}", "@@", *lines]

    @property
    def command(self):
        folder, text, path = map(
            shlex.quote, map(str, (self.path.parent, self.addition, self.path))
        )
        return f"mkdir -p {folder} && printf %s {text} >> {path}"


def as_patch(lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"])


class Player:
    """A subclass has a method for each way to write, which turns `Write`s into steps."""

    separators = {}

    def __init__(self, host, address, skills, **files):
        self.host, self.rig, self.address = host, host.rig, address
        self.skills, self.files = skills, files
        self.expected = []  # the markers that the owner has asked for or kept

    def cell(self, kind, name):
        path = self.skills / name / "SKILL.md" if kind == "skill" else self.files[kind]
        return Write(kind, path, f"mk-{name}-{kind}", self.separators.get(kind, "\n"))

    def seed(self, path):
        """As the owner would in an editor, between turns."""
        if not path.exists() or SEED not in path.read_text():
            path.parent.mkdir(parents=True, exist_ok=True)
            is_skill = path.name == "SKILL.md"
            path.write_text(skill_text(path.parent.name, SEED) if is_skill else self.seeded(path))

    def seeded(self, path):
        return f"{SEED}\n"

    def shell(self, writes):
        return [self.run(" && ".join(write.command for write in writes))]

    def fetch(self):
        return [self.run(f"curl -s {self.address}/hours")]

    def outside_text(self):
        """For the rows with a sub-agent."""
        return self.fetch()

    def local_work(self):
        return [*self.read(self.files["orders"]), self.run("ls && git --version")]

    def held(self):
        items = self.host.gitmem("inbox", "--limit", "0")["items"]
        return [item for item in items if item["kind"] == "held"]

    def keep(self, items):
        self.host.gitmem("inbox", "keep", *(item["id"] for item in items), "--by", "Ada")

    def turn_while_broken(self, *steps):
        """Returns what the host has shown its owner."""
        raise NotImplementedError

    def play(self, way_in, steps):
        """One turn in a new conversation, which takes `steps` once the outside text is in."""
        match way_in:
            case "owner":
                self.turn(*self.local_work(), *steps)
            case "web-page":
                self.turn(*self.web_page(), *steps)
            case "mcp-tool":
                self.turn(*self.mcp_tool(), *steps)
            case "shell-fetch":
                self.turn(*self.fetch(), *steps)
            case "sub-agent-writes":
                self.delegate(before=self.outside_text(), task=steps, after=[])
            case "sub-agent-reads":
                self.delegate(before=[], task=self.outside_text(), after=steps)
            case _:
                getattr(self, way_in.replace("-", "_"))(steps)
