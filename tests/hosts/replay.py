"""Replay the hook inputs that were recorded from the real hosts, in a test's own folders."""

import hashlib
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from support import REPOSITORY, Workspace, run_in_process


def recorded(host, kind, root, **changes):
    text = (REPOSITORY / f"fixtures/hooks/{host}.json").read_text()
    workspace = "/home/demo/.openclaw/workspace" if "openclaw" in host else "/home/demo/project"
    text = text.replace(workspace, str(root)).replace("/home/demo", os.environ["HOME"])
    return {**json.loads(text)[kind], **changes}


def replay(host, kind, root, **changes):
    event = json.dumps(recorded(host, kind, root, **changes)).encode()
    done = run_in_process("hook", host, stdin=event)
    assert done.code == 0
    return done.json if done.out else {}


def notices(ws):
    return {notice.code: notice.message for notice in ws.memory.status().notices}


def openclaw_workspace():
    ws = Workspace(Path.home() / ".openclaw/workspace")
    ws.root.mkdir(parents=True)
    return ws


def mark_in_openclaw(ws, path, origin="agent"):
    """Note a write of the file's present bytes, as OpenClaw's own tool does."""

    def digest(data):
        return hashlib.sha256(data).hexdigest()

    database = Path.home() / ".openclaw/state/openclaw.sqlite"
    database.parent.mkdir(exist_ok=True)
    key = f"{digest(bytes(ws.root.resolve()))}:{digest(path.encode())}"
    value = {"version": 1, "fileHash": digest((ws.root / path).read_bytes()), "originClass": origin}
    with closing(sqlite3.connect(database)) as state, state:
        state.execute(
            "CREATE TABLE IF NOT EXISTS plugin_state_entries"
            " (plugin_id, namespace, entry_key PRIMARY KEY, value_json)"
        )
        row = ("core:memory-artifact-provenance", "workspace-files", key, json.dumps(value))
        state.execute("REPLACE INTO plugin_state_entries VALUES (?, ?, ?, ?)", row)
