"""Run the real Hermes with `hermes chat -q` against a scripted model on loopback."""

import json
import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from hosts.scripted import Scripted, call, serving

COMPACTION_TOKENS = 60_000
_CONFIG = """\
# The model is a script.
model:
  provider: custom
  default: demo
  base_url: {url}
  api_key: unused
  context_length: 64000
security:
  tirith_enabled: false
  allow_lazy_installs: false
model_catalog:
  enabled: false
memory:
  nudge_interval: 0
skills:
  creation_nudge_interval: 0
compression:
  protect_first_n: 1
  protect_last_n: 2
"""


def remember(action, target="memory", **arguments):
    return call("memory", {"action": action, "target": target, **arguments})


def shell(command, tokens=900):
    return call("terminal", {"command": command}, tokens)


class Hermes(Scripted):
    def __init__(self, scratch):
        super().__init__(scratch)
        self.home = scratch / ".hermes"
        self.home.mkdir()
        self.session_id = None
        # No setting stops its look for updates, but a fresh answer on record does.
        checked = {"ts": time.time(), "behind": 0, "rev": None, "ver": "0.19.0"}
        (self.home / ".update_check").write_text(json.dumps(checked))

    def say(self, text, *steps, resume=False, flags=()):
        words = ["hermes", "chat", "-Q", *flags, *["--resume", self.session_id] * resume]
        requests = self.run([*words, "-q", text], steps)
        self.session_id = re.findall(r"session_id: (\S+)", self.errors + self.answer)[-1]
        return requests

    def say_in_tui(self, text, *steps, turns=1):
        """One message to the TUI's backend, in a new conversation. Each question gets a yes."""
        self._steps = list(steps)
        words = [Path(shutil.which("hermes")).with_name("python"), "-m", "tui_gateway.entry"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(words, cwd=self.project, env=self.env, **pipes) as backend:

            def ask(method, **params):
                asked = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
                print(json.dumps(asked), file=backend.stdin, flush=True)

            ask("session.create")
            for message in map(json.loads, backend.stdout):
                kind = message.get("id") or message["params"]["type"]
                assert "error" not in (*message, kind), message
                if kind == "session.create":
                    session = message["result"]["session_id"]
                elif kind == "session.info" and text:  # the agent is built
                    ask("prompt.submit", session_id=session, text=text)
                    text = None
                elif kind == "approval.request":
                    ask("approval.respond", session_id=session, choice="once")
                elif kind == "message.complete" and not (turns := turns - 1):
                    break
            deadline = time.monotonic() + 300
            while self._steps and time.monotonic() < deadline:  # those of a review behind the turn
                time.sleep(0.1)
            backend.communicate()
        assert not turns and not self._steps, "the backend ended early"

    def complete(self, path, request):
        if not path.endswith("/chat/completions"):
            return "application/json", '{"data": []}'
        step = self.next_step(request)
        number = len(self.requests)
        message = {"role": "assistant", "content": step.get("text")}
        if "tool" in step:
            function = {"name": step["tool"], "arguments": json.dumps(step["arguments"])}
            made = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
            message["tool_calls"] = [made]
        tokens = step["tokens"]
        usage = {"prompt_tokens": tokens, "completion_tokens": 20, "total_tokens": tokens + 20}
        choice = {"index": 0, "finish_reason": "tool_calls" if "tool" in step else "stop"}
        answer = {"id": f"chat_{number}", "model": "demo", "usage": usage}
        if not request.get("stream"):
            answer["choices"] = [{**choice, "message": message}]
            return "application/json", json.dumps(answer)
        answer["choices"] = [{**choice, "delta": message}]
        return "text/event-stream", f"data: {json.dumps(answer)}\n\ndata: [DONE]\n\n"


def has_only_loopback():
    """Not all of Hermes's look-ups have a switch."""
    return [name for _, name in socket.if_nameindex()] == ["lo"]


@contextmanager
def hermes(scratch):
    if not has_only_loopback():
        pytest.skip("Hermes is run only where `unshare --net` can take the network away.")
    host = Hermes(scratch)
    with serving(host) as url:
        (host.home / "config.yaml").write_text(_CONFIG.format(url=url))
        yield host
