"""A model on loopback that plays scripted steps, for hosts that run once for each message."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SUMMARY = "Summary: the user and the assistant talked."
SUB_TASK = "Please do this errand for me"


def is_sub_agents(request):
    """A sub-agent is told its task. In its parent's conversation, the task is in a tool call."""
    items = request.get("messages") or request.get("input") or ()
    first = next((item for item in items if SUB_TASK in json.dumps(item)), {})
    return first.get("role", "assistant") != "assistant"


def reply(text, tokens=900):
    """A step that ends the turn. `tokens` is the size of the prompt, as the model reports it."""
    return {"text": text, "tokens": tokens}


def call(tool, arguments, tokens=900):
    return {"tool": tool, "arguments": arguments, "tokens": tokens}


class Scripted:
    """A subclass says how to start its host, and how to word a step in that host's API."""

    def __init__(self, scratch):
        self.scratch, self.project = scratch, scratch / "project"
        self.project.mkdir()
        self.requests, self._steps, self.sub_agents_steps = [], [], []
        # Only PATH is inherited, so no real key, proxy or profile gets in.
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(scratch),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "DO_NOT_TRACK": "1",
        }

    def run(self, words, steps):
        """One run of the host. Returns the requests of the turn, as JSON."""
        self._steps, first = list(steps), len(self.requests)
        done = subprocess.run(
            words,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        self.answer, self.errors = done.stdout.strip(), done.stderr
        ours = filter(self.is_of_the_turn, self.requests[first:])
        return [json.dumps(request, ensure_ascii=False) for request in ours]

    def is_of_the_turn(self, request):
        """Requests for a summary or a title offer no tools."""
        return bool(request.get("tools"))

    def next_step(self, request):
        """A step may be a function of the request."""
        self.requests.append(request)
        steps = self.sub_agents_steps if is_sub_agents(request) else self._steps
        step = steps.pop(0) if steps and self.is_of_the_turn(request) else reply(SUMMARY)
        return step(request) if callable(step) else step

    def complete(self, path, request):
        """The content type and the body of the answer."""
        raise NotImplementedError


@contextmanager
def serving(host):
    """Yields the model's address."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
            kind, text = host.complete(self.path.partition("?")[0], json.loads(body or "{}"))
            with suppress(ConnectionError):  # a host may exit before a side request is answered
                self.send_response(200)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(text.encode())))
                self.end_headers()
                self.wfile.write(text.encode())

        do_GET = do_POST

        def log_message(self, *_):
            """Keep test output quiet."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
