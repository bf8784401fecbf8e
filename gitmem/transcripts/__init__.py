"""One reader per transcript format, behind one interface.

Readers are imported on first use: a JSONL read never pays for sqlite3 or zstd.
"""

from __future__ import annotations

from gitmem.transcripts.model import Cursor, FileWrite, Found, Message, Transcript, agents_folder

__all__ = [
    "Cursor",
    "FileWrite",
    "Found",
    "Message",
    "Transcript",
    "agents_folder",
    "discover",
    "find",
    "open_file",
]


def find(key: str, agents_dir: str | None = None) -> Transcript:
    """The transcript of one OpenClaw session key."""
    from gitmem.hosts.openclaw import transcripts as locate

    return locate.find(key, agents_dir)


def open_file(path: str) -> Transcript:
    """One pi-format, Claude Code or role/content JSONL file, compressed or not."""
    from gitmem.transcripts import jsonl

    return jsonl.open_file(path)


def discover(agents_dir: str | None = None) -> list[Found]:
    """Every conversation of every agent, each once."""
    from gitmem.hosts.openclaw import transcripts as locate

    return locate.discover(agents_dir)
