"""Run the real Claude Code in print mode against a scripted model on loopback."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from hosts.scripted import is_sub_agents

SUMMARY = "<summary>The user and the assistant talked.</summary>"


def use(tool, **arguments):
    return {"tool": tool, "input": arguments}


class Claude:
    def __init__(self, scratch):
        self.project = scratch / "project"
        self.project.mkdir()
        self.requests, self._steps, self.sub_agents_steps = [], [], []
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(scratch),
            "TMPDIR": str(scratch),
            "LANG": "C.UTF-8",
            "ANTHROPIC_API_KEY": "unused",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # On a busy machine, the first request would not wait for an MCP server to start.
            "MCP_CONNECTION_NONBLOCKING": "false",
            "MCP_CONNECT_TIMEOUT_MS": "240000",
            "MCP_TIMEOUT": "240000",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "DO_NOT_TRACK": "1",
        }

    def say(self, text, *steps, resume=False, flags=(), tools="Bash,Read,Write,Edit,mcp__gitmem"):
        """One run. A step is a tool call or a reply. Returns the model's requests, as JSON."""
        self._steps, first = list(steps), len(self.requests)
        words = ["--allowedTools", tools, *["--continue"] * resume]
        done = subprocess.run(
            ["claude", "-p", text, "--permission-mode", "default", *words, *flags],
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        self.answer = done.stdout.strip()
        return [json.dumps(r["messages"]) for r in self.requests[first:] if r.get("tools")]

    @property
    def told(self):
        """What hooks have said to the user in any conversation. The model does not get it."""
        files = self.project.parent.glob(".claude/projects/*/*.jsonl")
        rows = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
        attached = [row.get("attachment", {}) for row in rows]
        return "\n".join(a["content"] for a in attached if a.get("type") == "hook_system_message")

    def complete(self, request):
        self.requests.append(request)
        steps = self.sub_agents_steps if is_sub_agents(request) else self._steps
        step = steps.pop(0) if steps and request.get("tools") else SUMMARY
        number = len(self.requests)
        if isinstance(step, str):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
        else:
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": step["tool"], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
        usage = {"input_tokens": 900, "output_tokens": 20}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
        stop = "end_turn" if isinstance(step, str) else "tool_use"
        events = [
            {"type": "message_start", "message": {**message, "model": "demo", "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
            {"type": "message_stop"},
        ]
        return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)


@contextmanager
def claude_code(scratch):
    claude = Claude(scratch)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            is_turn = self.path.partition("?")[0].endswith("/messages")
            payload = (claude.complete(body) if is_turn else '{"input_tokens": 900}').encode()
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream" if is_turn else "application/json")
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

        def log_message(self, *_):
            """Keep test output quiet."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        claude.env["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{server.server_port}"
        try:
            yield claude
        finally:
            server.shutdown()
