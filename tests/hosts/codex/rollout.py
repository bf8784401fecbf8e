"""A builder of Codex rollouts, with the calls of `transcript_stores.Chat`."""

import time
import uuid
from pathlib import Path

from transcript_stores import FileChat, dumps


class CodexChat(FileChat):
    def __init__(self, home, project, source="cli"):
        super().__init__("")
        self.clock = time.time()
        self.session_id = str(uuid.uuid4())
        self.path = Path(home, f"sessions/2026/03/02/rollout-2026-03-02-{self.session_id}.jsonl")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.row("session_meta", id=self.session_id, cwd=str(project), source=source)
        self.to_model("user", "# AGENTS.md instructions\n\n<INSTRUCTIONS>Use tabs.</INSTRUCTIONS>")

    def row(self, kind, **payload):
        self.raw(dumps({"timestamp": self.now(), "type": kind, "payload": payload}))

    def item(self, kind, **fields):
        self.row("event_msg", type="item_completed", item={"type": kind, "id": "m1", **fields})

    def to_model(self, role, text):
        content = [{"type": "input_text", "text": text}]
        self.row("response_item", type="message", role=role, content=content)

    def user(self, text):
        self.to_model("user", text)
        self.item("UserMessage", content=[{"type": "text", "text": text}])

    def assistant(self, text):
        self.item("AgentMessage", content=[{"type": "Text", "text": text}])
        self.to_model("assistant", text)

    def write(self, path, content, failed=False):
        self.change(path, failed, type="add", content=content)

    def change(self, path, failed=False, **change):
        status = "failed" if failed else "completed"
        self.item("FileChange", changes={str(path): change}, status=status)

    def compaction(self, summary="A summary of the conversation so far."):
        self.to_model("assistant", summary)
        self.row("compacted", message=summary, replacement_history=[])
        self.item("ContextCompaction")
