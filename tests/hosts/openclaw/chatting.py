"""Turns and commands as today's plugin reports them."""

import json

from support import GROUP, MAIN, run_in_process

OWNERS_ROUTE = {"channel": "telegram", "to": "telegram:1001"}


class Talk:
    """One chat with the agent."""

    def __init__(self, ws, session, trigger="user", **chat):
        self.ws = ws
        self.fields = {"workspace": str(ws.root), "session": session, "trigger": trigger}
        self.fields |= {"chat": {"channel": "telegram", **chat}, "owners": "telegram:1001"}
        self.fields["sender"] = (
            "telegram:1002" if chat.get("speaker") == "guest" else "telegram:1001"
        )

    def send(self, event, **more):
        given = json.dumps({"event": event, **self.fields, **more}).encode()
        reply = run_in_process("hook", "openclaw", stdin=given).json
        assert "failure" not in reply, reply
        return reply

    def start(self, prompt="Hello"):
        return self.send("prompt", prompt=prompt, route=OWNERS_ROUTE)

    def end(self):
        self.send("turn-end")

    def tries(self, tool, **arguments):
        """The refusal, if the call gets one."""
        paths = [arguments["path"]] if "path" in arguments else []
        return self.send("before-write", paths=paths, tool=tool, arguments=arguments).get("refusal")

    def writes(self, path, content):
        assert self.tries("write", path=path, content=content) is None
        self.ws.write(path, content)
        self.send("after-write", paths=[path])

    def turn(self, path, content, by_shell=False):
        self.start()
        (self.ws.write if by_shell else self.writes)(path, content)
        self.end()

    def command(self, args="", **more):
        """The reply's text, after any hand-over has been written."""
        owner = {"is_owner": True, "sender": "telegram:1001", **more}
        reply = self.send("command", args=args, can_write=True, **owner)
        if "handover" in reply:
            for file in reply["handover"]:
                self.ws.write(file["path"], file["content"].encode())
            assert self.send("handed", pending=reply["pending"], **owner)["is_committed"]
        return reply["text"]

    def news(self):
        return self.send("news", sender="telegram:1001").get("text")


def owner(ws, session=MAIN):
    return Talk(ws, session, speaker="owner", is_group=False)


def guest(ws, session=GROUP):
    return Talk(ws, session, speaker="guest", is_group=True, name="Choir")


def set_guard(ws, value):
    ws.append(".gitmem/local.toml", f'guard = "{value}"\n')
