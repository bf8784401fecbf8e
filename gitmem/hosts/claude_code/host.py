"""Claude Code as a `Host`."""

from __future__ import annotations

import os

from gitmem.store.host import Host
from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import Transcript
    from gitmem.transcripts.rows import RowFormat


class ClaudeCode(Host):
    name = "claude-code"

    def row_format(self) -> RowFormat:
        from gitmem.hosts.claude_code.rows import FORMAT

        return FORMAT

    def newest_transcript(self, store: Store, installed: dict[str, Any]) -> Transcript | None:
        from gitmem.transcripts.jsonl import open_file

        home = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
        project = "".join(c if c.isascii() and c.isalnum() else "-" for c in store.root)
        folder = f"{home}/projects/{project}"
        paths = [f"{folder}/{name}" for name in disk.names_in(folder) if name.endswith(".jsonl")]
        return open_file(max(paths, key=disk.changed_at), [self.row_format()]) if paths else None


HOST = ClaudeCode()
