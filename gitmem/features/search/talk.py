"""Every conversation of a workspace, in whichever host's store."""

from __future__ import annotations

import os

from gitmem.errors import BadInput
from gitmem.history import conversations
from gitmem.history.project_conversations import as_found
from gitmem.store.host import all_hosts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.host import Host
    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import Found, Transcript


def listed_talk(store: Store) -> dict[str, tuple[Host | None, Found]]:
    """The newest first, by a name that stays the same as a conversation grows.

    The host is None for a file that only the caller names. `BadInput` says that there is no store.
    """
    listed: list[tuple[Host | None, Found]] = []
    refusals = []
    for host in all_hosts():
        # A project's key is also that of OpenClaw's main chat, which has nothing to do with it.
        is_foreign = (
            store.profiles and host.name not in store.profiles and not host.owns(store.root)
        )
        try:
            if not (is_foreign and host.serves_many_chats):
                listed += [(host, found) for found in host.conversations(store)]
        except BadInput as refusal:
            refusals.append(refusal)
    key = store.scope.session
    file = conversations.named_file(store, key) if key else None
    if file and os.path.isfile(file) and all(found.source != file for _, found in listed):
        listed.append((None, as_found("", file, key)))
    if refusals and not listed:
        first = refusals[0]
        if first.code == "no-transcript-store":  # its hint names an option that search lacks
            hint = "Run this in the agent's workspace, or set agents_dir in .gitmem/local.toml."
            raise BadInput(first.code, first.message, hint)
        raise first
    store.warnings += [each.message for each in refusals if each.code != "no-transcript-store"]
    listed.sort(key=lambda each: each[1].updated or "", reverse=True)
    return {
        ascii((found.key, found.source, found.resume)): (host, found)
        for host, found in listed
        if found.state != "deleted" and ":incognito-" not in (found.key or "").lower()
    }


def read(store: Store, host: Host | None, found: Found) -> Transcript | None:
    """None if its source is no transcript, as with an archive that only its key leads to."""
    try:
        return (host and host.read(store, found)) or conversations.open_file(found.source)
    except BadInput as error:
        if error.code in ("not-a-transcript", "no-transcript"):
            return None
        raise
