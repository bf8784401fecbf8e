"""OpenClaw's trust record: when writing a file ourselves would cost the user that file.

OpenClaw keeps a hash of these files as its own tools last wrote them. When a tool next finds
other bytes there, the file leaves the prompt, silently and for good. The record is only ever
read here. Its format is private, so gitmem's own history answers when it cannot be read.
"""

from __future__ import annotations

import json
import os

from gitmem.errors import Refused, unless_indexing
from gitmem.git.objects import blob_id
from gitmem.history import queries
from gitmem.hosts.openclaw.places import is_workspace, state_dir
from gitmem.record import Notice, Record
from gitmem.store import handover
from gitmem.store.profiles import installed_hosts
from gitmem.store.worktree import Untracked
from gitmem.text.formats.keys import file_stem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from gitmem.store.workspace import Store, Transaction

GUARDED_FILES = ("MEMORY.md", "USER.md")
BY_OPENCLAW = ("Host", "openclaw")  # the trailer of a change that OpenClaw's tool wrote
_CHAT_COMMANDS = {
    "distill": "`/gitmem approve`",
    "rollback": "`/gitmem undo` or `/gitmem rollback`",
    "restore": "`/gitmem restore`",
}
_OWN_WRITE = "own-write"  # with a path, a state file: the hash of what gitmem left there
_WAY_BACK = "If all of the file is yours, send /gitmem trust in your own chat."
_RECORD = (
    "SELECT value_json FROM plugin_state_entries WHERE plugin_id ="
    " 'core:memory-artifact-provenance' AND namespace = 'workspace-files' AND entry_key = ?"
)


class Mark(Record):
    """What OpenClaw remembers of one file."""

    sha256: str
    is_trusted: bool


def sha256(data: bytes) -> str:
    import hashlib

    return hashlib.sha256(data).hexdigest()


def marks(store: Store, paths: Collection[str] = GUARDED_FILES) -> dict[str, Mark]:
    """OpenClaw's record of each of these files, where it has one that can be read."""
    path = f"{state_dir(store)}/state/openclaw.sqlite"
    if not (paths and os.path.isfile(path)):
        return {}
    import sqlite3

    escaped = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    workspace = sha256(os.fsencode(store.root))
    found = {}
    try:
        database = sqlite3.connect(f"file:{escaped}?mode=ro", uri=True, timeout=1)
        try:
            for name in paths:
                key = f"{workspace}:{sha256(os.fsencode(name))}"
                for (text,) in database.execute(_RECORD, [key]):
                    if (value := json.loads(text, strict=False))["version"] == 1:
                        is_trusted = value["originClass"] != "untrusted"
                        found[name] = Mark(sha256=value["fileHash"], is_trusted=is_trusted)
        finally:
            database.close()
    except (sqlite3.Error, ValueError, KeyError, TypeError):
        return {}
    return found


def untrusted(store: Store, paths: Collection[str]) -> set[str]:
    """Those among the paths that OpenClaw marks as written after input that it does not trust."""
    return {path for path, mark in marks(store, paths).items() if not mark.is_trusted}


def withheld(store: Store) -> list[str]:
    """The files that OpenClaw keeps out of the prompt."""
    return sorted(filter(store.worktree.exists, untrusted(store, GUARDED_FILES)))


def is_as_agent_left_it(store: Store, path: str, data: bytes | None) -> bool | None:
    """Whether these are the bytes that OpenClaw's tool last wrote. None: gitmem knows of none."""

    if mark := marks(store).get(path):
        return mark.sha256 == sha256(data or b"")
    written = queries.newest(store, trailer=BY_OPENCLAW, touching=path)
    if written is None:
        return None
    step = queries.steps(store, path, seq=written.seq)[0]
    return step.new == blob_id(None if data is None else store.secrets.mask(data))


def files_to_hand_over(change: Transaction) -> list[str]:
    """After an outside edit, it is the tool's write that would drop a file, so not those."""
    return [
        path
        for path in change.writes
        if path in GUARDED_FILES
        and is_as_agent_left_it(change.store, path, change.read(path).data) is not False
    ]


def check_direct_write(change: Transaction, path: str, kind: str) -> None:
    """Refuse a write that would set the trap; warn where it is set already, or may be."""
    store = change.store
    is_intact = is_as_agent_left_it(store, path, change.read(path).data)
    if is_intact:
        problem = f"OpenClaw would drop {path} from the prompt if gitmem wrote it from outside."
        raise Refused("openclaw-trust", problem, _ways_round(store, kind))
    if is_intact is None:
        if is_workspace(store.root):
            _warn_of_trap(store, path)
    elif not is_as_agent_left_it(store, path, change.writes[path]):
        store.warnings.append(
            f"{path} had been edited outside OpenClaw already, so gitmem wrote it directly. "
            "OpenClaw will drop it from the prompt when its agent next edits it."
        )


def _ways_round(store: Store, kind: str) -> str:
    if store.caller.via == "chat-command":
        return (
            "The plugin could not have OpenClaw write it. Add --direct to write it anyway, or "
            "bring the plugin up to date: gitmem install openclaw"
        )
    chat = f"Send {_CHAT_COMMANDS[kind]} in the chat, or add" if kind in _CHAT_COMMANDS else "Add"
    return f"{chat} --handover to let the agent write it, or --direct to write it anyway."


def warn_of_writes(store: Store, paths: Collection[str]) -> None:
    """These writes cannot wait for a hand-over. The plugin makes up for it before the next edit."""
    for path in GUARDED_FILES:
        if path in paths and (is_workspace(store.root) or path in marks(store)):
            store.state.write(f"{_OWN_WRITE}.{path}", sha256(_live(store, path) or b""))
            if "openclaw" not in installed_hosts(store.root):
                _warn_of_trap(store, path)


def written_by_gitmem(store: Store, paths: Collection[str]) -> list[str]:
    """The endangered ones among these files that are still as `sync` or `forget` left them."""
    own = [
        path
        for path in GUARDED_FILES
        if path in paths and (written := store.state.read(f"{_OWN_WRITE}.{path}"))
        if written == sha256(_live(store, path) or b"")
    ]
    if not own:
        return []
    # `forget` rewrites the version that the tool wrote too, so history cannot tell them apart.
    known, at_risk = marks(store), endangered(store)
    return [
        path
        for path in own
        if path in at_risk
        or (path not in known and queries.newest(store, trailer=BY_OPENCLAW, touching=path))
    ]


def note_rewritten(store: Store) -> None:
    """OpenClaw's own tools have written those files anew."""
    for path in GUARDED_FILES:
        store.state.write(f"{_OWN_WRITE}.{path}", None)


def needing_the_owner(store: Store) -> list[str]:
    """The other endangered files: only the owner can vouch for those."""
    found = endangered(store)
    return [path for path in found if path not in written_by_gitmem(store, found)]


def _warn_of_trap(store: Store, path: str) -> None:
    store.warnings.append(
        f"If OpenClaw's agent has ever written {path}, its next edit may now drop the "
        "file from the prompt. `/context list` in the chat shows whether it is still there."
    )


def endangered(store: Store) -> list[str]:
    """The files in the prompt that the next edit by OpenClaw's own tool would drop from it."""
    out = withheld(store)
    return [path for path in GUARDED_FILES if path not in out and _is_edited_outside(store, path)]


def _is_edited_outside(store: Store, path: str) -> bool:
    data = _live(store, path)
    if data is None:
        return False
    # History is only asked about a file that OpenClaw has no mark for.
    return unless_indexing(lambda: is_as_agent_left_it(store, path, data) is False, False)


def _live(store: Store, path: str) -> bytes | None:
    try:
        return store.worktree.read(path)
    except Untracked:
        return None


def warning_for_agent(store: Store, paths: Collection[str]) -> str:
    """Giving it is noted, so that `unwarned` stops no edit that was made in spite of it."""
    store.cache.save(_warned_name(store), _stamps(store, paths), True)
    return (
        f"{' and '.join(paths)} changed outside your file tools. If you now use write, edit or "
        "apply_patch there, OpenClaw stops loading the file, silently. Change it with exec "
        "instead, until the owner has vouched for it."
    )


def unwarned(store: Store, paths: Collection[str]) -> list[str]:
    """The endangered files, if this edit of one would come before the agent has heard of that."""
    found = endangered(store) if set(paths).intersection(GUARDED_FILES) else []
    if not set(found).intersection(paths) or handover.waiting_for(store):
        return []
    return [] if store.cache.load(_warned_name(store), _stamps(store, found)) else found


def _warned_name(store: Store) -> str:
    return f"warned-{file_stem(store.scope.session or '')}"


def _stamps(store: Store, paths: Collection[str]) -> dict[str, str | None]:
    """A warning holds until OpenClaw's tool has written the file again."""
    known = marks(store)
    return {path: known[path].sha256 if path in known else None for path in paths}


def danger_notices(paths: Collection[str]) -> list[Notice]:
    return [
        Notice(
            code="endangered",
            message=f"{path} was changed outside OpenClaw's file tools, so the agent's next edit "
            "of it would make OpenClaw drop it from the prompt.",
            hint=_WAY_BACK,
        )
        for path in paths
    ]


def notices(store: Store) -> list[Notice]:
    """Only by OpenClaw's own record, since a notice stands until its cause ends."""
    known = marks(store)
    at_risk = [path for path in needing_the_owner(store) if path in known] if known else []
    return [*withheld_notices(store), *danger_notices(at_risk)]


def withheld_notices(store: Store) -> list[Notice]:
    return [
        Notice(
            code="withheld",
            message=f"OpenClaw is keeping {path} out of the prompt: it was written after an "
            "outside edit, after web content, or for someone other than the owner.",
            hint=_WAY_BACK,
        )
        for path in withheld(store)
    ]
