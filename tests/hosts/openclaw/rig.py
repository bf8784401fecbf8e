"""Run a real OpenClaw gateway against a scripted model and a stand-in Telegram.

Everything listens on loopback and needs only the standard library and an
``openclaw`` executable on PATH. The configuration suits OpenClaw 2026.9.6. It
switches off update checks, telemetry and hosted embeddings, but is no firewall.

    with gateway(scratch) as rig:
        rig.script("note this", call("write", path="a.md", content="x"), reply("Done."))
        assert rig.say("Please note this.") == ["Done."]
"""

from __future__ import annotations

import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

LOOPBACK = "127.0.0.1"
OWNER = 1001
GUEST = 1002
GROUP = -1005550001
NAMES = {OWNER: "Ada", GUEST: "Bo"}
BOT = {"id": 123456, "is_bot": True, "first_name": "Demo", "username": "demo_bot"}

# OpenClaw checks a compaction summary for these headings.
SUMMARY_HEADINGS = (
    "Decisions",
    "Open TODOs",
    "Constraints/Rules",
    "Pending user asks",
    "Exact identifiers",
)


def reply(text: str, *, tokens: int = 900) -> Json:
    """A step that ends the turn. ``tokens=195_000`` sets off flush and compaction."""
    return {"text": text, "tokens": tokens}


def call(tool: str, /, **arguments: Any) -> Json:
    """A step that calls a tool."""
    return {"tool": tool, "arguments": arguments}


def message_text(message: Json) -> str:
    """The text of a chat message, whether it is a string or a list of blocks."""
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text", "") for block in content)


def system_prompt(request: Json) -> str:
    """The system prompt of a recorded model request."""
    return "\n".join(
        message_text(message)
        for message in request["messages"]
        if message["role"] in ("system", "developer")
    )


def _is_runtime_context(text: str) -> bool:
    """Whether this is the extra user message that OpenClaw appends to a request."""
    text = text.strip()
    return text.startswith(("<<<BEGIN_", "OpenClaw runtime context")) and text.endswith(
        "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>"
    )


class MockModel:
    """An OpenAI-style chat model that plays scripted steps."""

    def __init__(self) -> None:
        self.requests: list[Json] = []
        self.played: list[Json] = []
        self.scripts: dict[str, tuple[Json, ...]] = {}
        self.summary = "\n\n".join(f"## {name}\n- None." for name in SUMMARY_HEADINGS)
        self._ids = itertools.count(1)

    def next_step(self, request: Json) -> Json:
        """Choose by the current turn's user text and the tool calls made since."""
        messages = request["messages"]
        if not request.get("tools"):
            is_compaction = "<conversation>" in json.dumps(messages)
            return reply(self.summary if is_compaction else "Untitled")
        calls_made = 0
        for message in reversed(messages):
            text = message_text(message)
            if message["role"] == "assistant":
                if not message.get("tool_calls"):
                    break
                calls_made += 1
            elif message["role"] == "user" and not _is_runtime_context(text):
                # Earlier messages can be quoted first, so the last match wins.
                matches = [
                    (text.rfind(trigger) + len(trigger), len(trigger), steps)
                    for trigger, steps in list(self.scripts.items())
                    if trigger in text
                ]
                if matches:
                    steps = max(matches, key=lambda match: match[:2])[2]
                    if calls_made < len(steps):
                        step = steps[calls_made]  # it may be a function of the request
                        return step(request) if callable(step) else step
                    return reply("Done.")
        tail = " ".join(message_text(message) for message in messages[-2:])
        is_background = "NO_REPLY" in tail or "heartbeat" in tail.lower()
        return reply("NO_REPLY" if is_background else "Ready.")

    def complete(self, request: Json) -> str:
        """Record a request and return its answer as server-sent events."""
        step = self.next_step(request)
        self.requests.append(request)
        self.played.append(step)
        number = next(self._ids)
        delta: Json = {"role": "assistant"}
        if "text" in step:
            delta["content"] = step["text"]
        if "tool" in step:
            function = {"name": step["tool"], "arguments": json.dumps(step["arguments"])}
            delta["tool_calls"] = [
                {"index": 0, "id": f"call{number}", "type": "function", "function": function}
            ]
        finish = "tool_calls" if "tool" in step else "stop"
        tokens = step.get("tokens", 900)
        usage = {"prompt_tokens": tokens, "completion_tokens": 20, "total_tokens": tokens + 20}
        base = {"id": f"chatcmpl-{number}", "object": "chat.completion.chunk", "model": "demo"}
        last = {"index": 0, "delta": {}, "finish_reason": finish}
        chunks = [
            {**base, "choices": [{"index": 0, "delta": delta}]},
            {**base, "choices": [last], "usage": usage},
        ]
        events = [*map(json.dumps, chunks), "[DONE]"]
        return "".join(f"data: {event}\n\n" for event in events)


class MockTelegram:
    """The part of the Telegram Bot API that a polling bot needs."""

    def __init__(self) -> None:
        self.sent: list[Json] = []
        self.polled = threading.Event()
        self._updates: list[Json] = []
        self._arrival = threading.Condition()
        # Start from the clock: a reused state folder remembers the last update id.
        self._ids = itertools.count(int(time.time() * 10) % 10**9)

    def push(self, text: str, sender: int, group: bool) -> int:
        """Queue an incoming message and return its chat id."""
        name = NAMES.get(sender, f"User {sender}")
        chat: Json = {"id": sender, "type": "private", "first_name": name}
        if group:
            chat = {"id": GROUP, "type": "supergroup", "title": "Demo group"}
        message: Json = {
            "message_id": next(self._ids),
            "date": int(time.time()),
            "from": {"id": sender, "is_bot": False, "first_name": name},
            "chat": chat,
            "text": text,
        }
        if text.startswith("/"):
            length = len(text.split()[0])
            message["entities"] = [{"type": "bot_command", "offset": 0, "length": length}]
        with self._arrival:
            self._updates.append({"update_id": next(self._ids), "message": message})
            self._arrival.notify_all()
        return int(chat["id"])

    def answer(self, method: str, params: Json) -> Any:
        """The ``result`` of one Bot API call."""
        if method == "getMe":
            return {**BOT, "can_read_all_group_messages": True}
        if method == "getWebhookInfo":
            return {"url": "", "pending_update_count": 0}
        if method == "getUpdates":
            self.polled.set()
            offset = params.get("offset") or 0
            with self._arrival:
                return self._arrival.wait_for(
                    lambda: [u for u in self._updates if u["update_id"] >= offset], timeout=2
                )
        chat_id = int(params.get("chat_id", 0))
        chat = {"id": chat_id, "type": "supergroup" if chat_id < 0 else "private"}
        if method == "getChat":
            return chat
        if method in ("sendMessage", "editMessageText"):
            self.sent.append(params)
            return {
                "message_id": next(self._ids),
                "date": int(time.time()),
                "chat": chat,
                "text": params.get("text"),
            }
        return True


@contextmanager
def _serve(model: MockModel, telegram: MockTelegram) -> Iterator[str]:
    """Serve both mocks on one free loopback port and yield its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            raw = self.rfile.read(int(self.headers.get("Content-Length") or 0))
            is_json = "json" in self.headers.get("Content-Type", "")
            body = json.loads(raw) if raw and is_json else {}
            path = self.path.partition("?")[0]
            if path.endswith("/chat/completions"):
                self.respond(model.complete(body), "text/event-stream")
            elif path.startswith("/bot"):
                result = telegram.answer(path.rpartition("/")[2], body)
                self.respond(json.dumps({"ok": True, "result": result}))
            else:
                self.respond(json.dumps({"data": []}))

        do_GET = do_POST

        def respond(self, text: str, content_type: str = "application/json") -> None:
            payload = text.encode()
            with suppress(ConnectionError):  # a stopping gateway drops its long poll
                self.send_response(200)
                self.send_header("Content-Type", content_type)
                self.send_header("Content-Length", str(len(payload)))
                self.end_headers()
                self.wfile.write(payload)

        def log_message(self, format: str, *args: Any) -> None:
            """Keep test output quiet."""

    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_port}"
        finally:
            server.shutdown()


def _free_port() -> int:
    """A loopback port that nothing listens on just now."""
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def _merge(base: Json, extra: Json) -> Json:
    """Merge nested objects; any other value in ``extra`` replaces the old one."""
    merged = dict(base)
    for key, value in extra.items():
        both_objects = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_objects else value
    return merged


def offline_config(mock_url: str, port: int, log_file: Path) -> Json:
    """An ``openclaw.json`` whose model and only channel are the mocks."""
    model = {
        "id": "demo",
        "name": "demo",
        "input": ["text"],
        "contextWindow": 200_000,
        "maxTokens": 4096,
        "compat": {"supportsUsageInStreaming": True},
    }
    provider = {
        "baseUrl": f"{mock_url}/v1",
        "apiKey": "unused",
        "api": "openai-completions",
        "models": [model],
    }
    telegram = {
        "enabled": True,
        "botToken": f"{BOT['id']}:demo",
        "apiRoot": mock_url,
        "dmPolicy": "allowlist",
        "allowFrom": [str(sender) for sender in NAMES],
        "groupPolicy": "open",
        "groups": {"*": {"requireMention": False}},
        "streaming": {"mode": "off"},
    }
    return {
        "update": {"checkOnStart": False},
        "telemetry": {"enabled": False},
        "discovery": {"mdns": {"mode": "off"}},
        "logging": {"file": str(log_file)},
        "gateway": {
            "mode": "local",
            "bind": "loopback",
            "port": port,
            "auth": {"mode": "token", "token": "demo-only"},
            "controlUi": {"enabled": False},
        },
        "models": {
            "mode": "replace",
            "catalogRefresh": {"enabled": False},
            "providers": {"mock": provider},
        },
        "agents": {
            "defaults": {
                "model": {"primary": "mock/demo"},
                "compaction": {"keepRecentTokens": 60},
            }
        },
        "memory": {"search": {"provider": "none"}},
        "commands": {"ownerAllowFrom": [f"telegram:{OWNER}"]},
        "channels": {"telegram": telegram},
        "plugins": {"allow": ["telegram", "memory-core"]},
    }


class Rig:
    """One gateway and its mocks. Make it with :func:`gateway`."""

    def __init__(self, executable: str, scratch: Path) -> None:
        self.executable = executable
        self.scratch = scratch
        self.state = scratch / ".openclaw"
        self.workspace = self.state / "workspace"
        self.log = scratch / "gateway.log"
        self.mock_url = ""
        self.model = MockModel()
        self.telegram = MockTelegram()
        self.process: subprocess.Popen[bytes] | None = None
        # Only PATH is inherited, so no real key, proxy or profile gets in.
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(scratch),
            "TMPDIR": str(scratch / "tmp"),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "NO_COLOR": "1",
            "DO_NOT_TRACK": "1",
            "OPENCLAW_STATE_DIR": str(self.state),
            "OPENCLAW_DISABLE_BONJOUR": "1",
            "OPENCLAW_NO_AUTO_UPDATE": "1",
            "OPENCLAW_NO_RESPAWN": "1",
            "OPENCLAW_OFFLINE": "1",
        }

    @property
    def requests(self) -> list[Json]:
        """Every request body the model has received, oldest first."""
        return self.model.requests

    @property
    def sent(self) -> list[Json]:
        """Every message the bot has sent or edited; ``text`` is Telegram HTML."""
        return self.telegram.sent

    def script(self, trigger: str, *steps: Json) -> None:
        """Play ``steps`` in each turn whose user message contains ``trigger``."""
        self.model.scripts[trigger] = steps

    def say(
        self,
        text: str,
        sender: int = OWNER,
        group: bool = False,
        *,
        silent: bool = False,
        timeout: float = 300,
    ) -> list[str]:
        """Send a Telegram message and return the texts sent back to that chat.

        Waits for the first of them, or with ``silent`` for a model request.
        """
        first_sent, first_request = len(self.sent), len(self.requests)
        chat_id = self.telegram.push(text, sender, group)

        def answers() -> list[str]:
            return [m["text"] for m in self.sent[first_sent:] if int(m["chat_id"]) == chat_id]

        if silent:
            self.wait(lambda: len(self.requests) > first_request, "a model request", timeout)
        else:
            self.wait(answers, f"an answer to {text!r}", timeout)
        return answers()

    def wait(self, condition: Callable[[], object], what: str, timeout: float = 300) -> None:
        """Wait for ``condition``; fail with the gateway's log on exit or timeout."""
        deadline = time.monotonic() + timeout
        while not condition():
            exited = self.process is None or self.process.poll() is not None
            if exited or time.monotonic() > deadline:
                problem = "The gateway exited" if exited else "Timed out"
                tail = self.log.read_text(encoding="utf-8", errors="replace")[-3000:]
                raise RuntimeError(f"{problem} while waiting for {what}:\n{tail}")
            time.sleep(0.1)

    def cli(self, *arguments: str, timeout: float = 180) -> subprocess.CompletedProcess[str]:
        """Run an ``openclaw`` command against this rig's state."""
        return subprocess.run(
            [self.executable, *arguments],
            cwd=self.scratch,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
            check=False,
        )

    def start(self, timeout: float = 480) -> None:
        """Start the gateway and wait until it polls for Telegram messages."""
        self.telegram.polled.clear()
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [self.executable, "gateway", "run"],
                cwd=self.scratch,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        self.wait(self.telegram.polled.is_set, "the gateway to start", timeout)

    def stop(self, timeout: float = 60) -> None:
        """Stop the gateway by its pid, and kill its process group if it lingers."""
        process, self.process = self.process, None
        if process is None:
            return
        process.terminate()
        try:
            process.wait(timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@contextmanager
def gateway(
    scratch: Path, config: Json | None = None, prepare: Callable[[Rig], object] | None = None
) -> Iterator[Rig]:
    """Run a gateway whose HOME is ``scratch``; ``config`` is merged over the defaults.

    ``prepare`` is called once the settings are written, before the gateway starts.
    """
    executable = shutil.which("openclaw")
    if executable is None:
        raise FileNotFoundError("There is no openclaw executable on PATH.")
    rig = Rig(os.path.abspath(executable), scratch.resolve())
    for folder in (rig.state, Path(rig.env["TMPDIR"])):
        folder.mkdir(parents=True, exist_ok=True)
    with _serve(rig.model, rig.telegram) as mock_url:
        rig.mock_url = mock_url
        defaults = offline_config(mock_url, _free_port(), rig.scratch / "openclaw.log")
        settings = json.dumps(_merge(defaults, config or {}), indent=2)
        (rig.state / "openclaw.json").write_text(settings, encoding="utf-8")
        try:
            if prepare:
                prepare(rig)
            rig.start()
            yield rig
        finally:
            rig.stop()
