"""OpenClaw's trust record: when writing a file ourselves would cost the user that file.

Once its agent has written one of these files, an outside edit followed by the agent's next
one drops the file from the prompt, silently and for good.
"""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.store.index import raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

GUARDED_FILES = ("MEMORY.md", "USER.md")
_CHAT_COMMANDS = {"distill": "approve", "rollback": "rollback", "restore": "restore"}


def trap_applies(store: Store, path: str) -> bool | None:
    """Whether OpenClaw's agent has written the file. None when gitmem cannot tell."""
    from gitmem.store.create import is_openclaw_workspace

    if not is_openclaw_workspace(store.root):
        return False
    written = store.index.newest(
        "kind = 'edit' AND instr(message, ?) AND seq IN (SELECT seq FROM steps WHERE path = ?)",
        *(b"\nHost: openclaw\n", raw(path)),
    )
    return True if written else None


def check_direct_write(store: Store, path: str, kind: str) -> None:
    applies = trap_applies(store, path)
    if applies:
        chat = (
            f"Send `/gitmem {_CHAT_COMMANDS[kind]}` in the chat, or add"
            if kind in _CHAT_COMMANDS
            else "Add"
        )
        raise Refused(
            "openclaw-trust",
            f"OpenClaw would drop {path} from the prompt if gitmem wrote it from outside.",
            f"{chat} --handover to let the agent write it, or --direct to write it anyway.",
        )
    if applies is None:
        store.warnings.append(
            f"If OpenClaw's agent has ever written {path}, its next edit may now drop the file "
            "from the prompt. `/context list` in the chat shows whether it is still there."
        )
