"""`/gitmem trust`: the owner vouches for a file, and OpenClaw's own tools add it anew.

Nothing else clears OpenClaw's distrust, since that may be deserved.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitmem.errors import Refused
from gitmem.features.inbox import listing
from gitmem.features.inbox.items import HELD, NOTICE, PROPOSAL
from gitmem.history.delivery import HandedFile
from gitmem.hosts.openclaw import trust

if TYPE_CHECKING:
    from gitmem.hosts.events import Json
    from gitmem.store.workspace import Store

_BY_HAND = (
    "Ask the agent to make a small edit to the file, and then to delete it and add it again in one "
    "apply_patch."
)


def _doubted(store: Store) -> list[str]:
    return [*trust.withheld(store), *trust.endangered(store)]


def begin(store: Store, can_write: bool) -> Json:
    """The reply's `rewrite` has the files for the plugin, with the bytes that they hold now."""
    paths = _doubted(store)
    if not paths:
        return {"text": "OpenClaw trusts MEMORY.md and USER.md as they are. Nothing was changed."}
    changes = [item for item in listing.waiting(store) if item.kind not in (PROPOSAL, HELD, NOTICE)]
    if unread := sorted({file.path for item in changes for file in item.files}.intersection(paths)):
        raise Refused(
            "not-ruled-on",
            f"{' and '.join(unread)} has changes that you have not ruled on.",
            "Send /gitmem, keep or undo them, and then send /gitmem trust again.",
        )
    if not can_write:
        raise Refused("no-tools", "OpenClaw does not lend its file tools to this plugin.", _BY_HAND)
    return {"rewrite": [_as_it_is(store, path).as_dict() for path in paths], "text": _BY_HAND}


def rewritable(store: Store, paths: list[str]) -> list[Json]:
    try:
        return [_as_it_is(store, path).as_dict() for path in paths]
    except Refused:
        return []


def _as_it_is(store: Store, path: str) -> HandedFile:
    data = store.worktree.read(path) or b""
    content = data.decode(errors="replace")
    if content.encode() != data or "\0" in content:
        problem = f"{path} is not UTF-8, and OpenClaw's tools write nothing else."
        raise Refused("not-utf-8", problem, "Save it as UTF-8, and send /gitmem trust again.")
    return HandedFile(path=path, content=content, replaces=trust.sha256(data))


def finish(store: Store) -> Json:
    """OpenClaw's own record says whether it worked."""
    if paths := _doubted(store):
        return {"text": f"OpenClaw still doubts {' and '.join(paths)}. {_BY_HAND}"}
    trust.note_rewritten(store)
    return {"text": "OpenClaw trusts the file again, and the agent can edit it safely."}
