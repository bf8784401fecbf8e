"""What each per-message command and hook may import. Imports are most of their time.

A module joins a list only after `tests/bench/run.py turn` has shown that the limits still hold.
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hosts.replay import openclaw_workspace, recorded
from support import MAIN, run_in_process
from transcript_stores import ClaudeChat, SqliteChat

ALWAYS = {"__future__", "errno", "fcntl", "gc", "gitmem", "xxhash"}
FUNCTOOLS = {"collections", "functools", "itertools", "keyword", "operator", "reprlib", "types"}
JSON = {"_sre", "copyreg", "enum", "json", "re"} | FUNCTOOLS
WRITING = {"_blake2", "bisect", "hashlib", "mmap", "zlib"}
READING = {"binascii", "datetime", "heapq", "io", "math", "sqlite3"}
TIME_LIMIT = {"signal"}
EVERYTHING = JSON | WRITING | READING

COMMANDS = {
    "tick": JSON,
    "wal Two": EVERYTHING,
    "checkpoint --task Three": EVERYTHING,
    "recover": EVERYTHING,
    "verify": EVERYTHING,
    "startup": EVERYTHING,
}
HOOKS = {
    ("openclaw", "prompt"): EVERYTHING,
    ("openclaw", "turn-end"): WRITING | JSON,
    ("openclaw", "before-write"): EVERYTHING,
    ("openclaw", "after-write"): EVERYTHING,
    ("claude-code", "Stop"): EVERYTHING | TIME_LIMIT,
    ("claude-code", "PreToolUse"): EVERYTHING | TIME_LIMIT,
    ("claude-code", "PostToolUse"): EVERYTHING | TIME_LIMIT,
}
# As the installed command starts, and not by `-m`, which imports much by itself.
_LAUNCHER = "from gitmem.cli import main; main()"


def imports_of(code, *arguments, **more):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", code, *arguments], capture_output=True, **more
    )
    lines = done.stderr.decode().splitlines()
    assert done.returncode == 0 and all(line.startswith("import time:") for line in lines), lines
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


def unlisted(ws, allowed, *arguments, stdin=b""):
    """A module is allowed with its C half, and with what it imports in this version of Python."""
    allowed = allowed | ALWAYS | imports_of(f"import {', '.join(['sys', *allowed])}")
    allowed |= {f"_{name}" for name in allowed}
    return imports_of(_LAUNCHER, *arguments, cwd=ws.root, input=stdin) - allowed


@pytest.fixture
def used():
    """A packed workspace beside a transcript, with its caches filled."""
    ws = openclaw_workspace()
    ws.memory.init()
    SqliteChat(Path.home() / ".openclaw/agents").user("We chose the oak table.")
    ws.session(MAIN).wal("One")
    ws.record("MEMORY.md", "- Tea\n")
    ws.git("gc", "--quiet")
    ws.session(MAIN).startup()
    return ws


@pytest.mark.parametrize("command", COMMANDS)
def test_a_per_message_command_imports_only_what_is_listed(used, command):
    words = [*command.split(), "--session", MAIN, "--json"]
    assert unlisted(used, COMMANDS[command], *words) == set()


def test_a_tick_that_reads_and_prints_no_json_does_not_import_it(ws):
    assert unlisted(ws, set(), "tick") == set()


@pytest.mark.parametrize(("host", "kind"), HOOKS)
def test_a_hook_imports_only_what_is_listed(used, tmp_path, host, kind):
    ClaudeChat(tmp_path / "chat.jsonl").user("We chose the oak table.")
    named = {"session": MAIN, "transcript_path": str(tmp_path / "chat.jsonl")}
    event = json.dumps(recorded(host, kind, used.root, **named)).encode()
    run_in_process("hook", host, stdin=event)  # the inbox is worked out once after each edit
    assert unlisted(used, HOOKS[host, kind], "hook", host, stdin=event) == set()
