"""Run the real Codex with `codex exec` against a scripted model on loopback."""

import json
import subprocess
from contextlib import contextmanager

from hosts.scripted import Scripted, call, serving
from support import git

COMPACTION_TOKENS = 20_000
_CONFIG = """\
model = "gpt-5.5"
model_provider = "scripted"
model_auto_compact_token_limit = {limit}
check_for_update_on_startup = false
approval_policy = "never"
sandbox_mode = "workspace-write"
web_search = "disabled"

[model_providers.scripted]
name = "scripted"
base_url = "{url}"
wire_api = "responses"

[analytics]
enabled = false

[feedback]
enabled = false

[features]
plugins = false
apps = false
daemon_auto_start = false
"""


def patch(*lines):
    return call("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"]))


def shell(command):
    return call("exec_command", {"cmd": command})


def web_search(query):
    """The model's provider runs it, and reports it in one answer with the next step."""
    return {"search": {"type": "search", "query": query}}


class Codex(Scripted):
    def __init__(self, scratch):
        super().__init__(scratch)
        self.home = scratch / ".codex"
        self.home.mkdir()
        git(self.project, "init", "-q")

    def say(self, text, *steps, resume=False, flags=()):
        return self.run(["codex", *flags, "exec", *["resume", "--last"] * resume, text], steps)

    def ask(self, method, params):
        """One call to Codex's app server."""
        hello = {"clientInfo": {"name": "rig", "version": "1"}}
        messages = [
            {"id": 0, "method": "initialize", "params": hello},
            {"method": "initialized"},
            {"id": 1, "method": method, "params": params},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        words = ["codex", "app-server"]
        with subprocess.Popen(words, cwd=self.project, env=self.env, **pipes) as server:
            server.stdin.writelines(f"{json.dumps(message)}\n" for message in messages)
            server.stdin.flush()
            answer = next(a for a in map(json.loads, server.stdout) if a.get("id") == 1)
        assert "result" in answer, answer
        return answer["result"]

    def hooks(self):
        return self.ask("hooks/list", {"cwds": [str(self.project)]})["data"][0]["hooks"]

    def trust_hooks(self):
        """What the user does in Codex's `/hooks`."""
        hooks = self.hooks()
        with open(self.home / "config.toml", "a") as config:
            for hook in hooks:
                key = json.dumps(hook["key"])
                config.write(f'\n[hooks.state.{key}]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def complete(self, path, request):
        if not path.endswith("/responses"):
            return "application/json", '{"models": []}'
        step = self.next_step(request)
        number, searches = len(self.requests), []
        if "search" in step:
            search = {"type": "web_search_call", "id": f"ws{number}", "status": "completed"}
            searches, step = [search | {"action": step["search"]}], self.next_step(request)
        if "text" in step:
            content = [{"type": "output_text", "text": step["text"]}]
            item = {"type": "message", "id": f"m{number}", "role": "assistant", "content": content}
        else:
            namespace, _, name = step["tool"].rpartition(".")
            item = {"call_id": f"call_{number}", "name": name, "namespace": namespace or None}
            if isinstance(step["arguments"], str):
                item |= {"type": "custom_tool_call", "input": step["arguments"]}
            else:
                item |= {"type": "function_call", "arguments": json.dumps(step["arguments"])}
        tokens = step["tokens"]
        usage = {"input_tokens": tokens, "output_tokens": 20, "total_tokens": tokens + 20}
        events = [
            {"type": "response.created", "response": {"id": f"r{number}"}},
            *({"type": "response.output_item.done", "item": each} for each in (*searches, item)),
            {"type": "response.completed", "response": {"id": f"r{number}", "usage": usage}},
        ]
        body = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        return "text/event-stream", body


@contextmanager
def codex(scratch):
    host = Codex(scratch)
    with serving(host) as url:
        (host.home / "config.toml").write_text(_CONFIG.format(url=url, limit=COMPACTION_TOKENS))
        yield host
