"""nanobot's session files: one for each chat, in a folder named for the workspace."""

from __future__ import annotations

import os
from binascii import a2b_base64

from gitmem.errors import BadInput
from gitmem.hosts.nanobot.rows import FORMAT
from gitmem.system import disk
from gitmem.text.plain import shell_word
from gitmem.transcripts import jsonl, times
from gitmem.transcripts.model import Found

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import Transcript

_TERMINAL = "cli:direct"


def find(store: Store, key: str) -> Transcript:
    files = _files(store.root)
    path = files.get(key) or files.get(_TERMINAL if key == store.settings.default_session else "")
    if path is None:
        hint = "`gitmem transcripts` lists those that it has."
        raise BadInput("no-transcript", f"nanobot has no conversation for {key}.", hint)
    return jsonl.open_file(path, [FORMAT])


def discover(store: Store) -> list[Found]:
    """The chat in the terminal is the owner's session."""
    return [
        Found(
            key=(store.settings.default_session or key) if key == _TERMINAL else key,
            agent="nanobot",
            state="live",
            source=path,
            updated=times.iso(disk.changed_at(path)),
            resume=f"nanobot agent --session {shell_word(key)}",
        )
        for key, path in sorted(_files(store.root).items())
    ]


def _files(root: str) -> dict[str, str]:
    """By nanobot's key. The folder lies beside the settings, which usually lie above `root`."""
    named = os.fsdecode(disk.read(f"{root}/.nanobot/workspace-id") or b"").strip()
    homes = (os.path.expanduser("~/.nanobot"), os.path.dirname(root)) if named.isalnum() else ()
    return {
        key: f"{home}/sessions/{named}/{name}"
        for home in homes
        for name in disk.names_in(f"{home}/sessions/{named}")
        if name.endswith(".jsonl") and (key := _key_in(name))
    }


def _key_in(name: str) -> str | None:
    encoded = name.removesuffix(".jsonl").replace("-", "+").replace("_", "/")
    try:
        key = a2b_base64(f"{encoded}==").decode()
    except ValueError:
        return None
    return key if key.isprintable() else None
