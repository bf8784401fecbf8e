"""Codex skips a hook until the user trusts it. gitmem reads that trust, and never sets it."""

from __future__ import annotations

import os
import re

from gitmem.errors import BadInput
from gitmem.features.check import hook_health
from gitmem.hosts.codex import config, places
from gitmem.hosts.hooks_file import HooksFile
from gitmem.record import Notice
from gitmem.text.plain import shell_word
from gitmem.transcripts.rows import as_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

HOW = "Start `codex`, type /hooks, and trust gitmem's hooks."


def lacking(hooks: HooksFile) -> list[str]:
    """The events whose hook has no trust on record, or is switched off."""
    state = as_object(as_object(config.read().get("hooks")).get("state"))
    events = []
    for event, group, place in hooks.places_of_ours():
        name = re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
        record = as_object(state.get(f"{hooks.path}:{name}:{group}:{place}"))
        if not record.get("trusted_hash") or record.get("enabled") is False:
            events.append(event)
    return events


def notices(store: Store) -> list[Notice]:
    record = hook_health.installed(store, "codex")
    if not record:
        return []
    if record["place"] != places.hooks_file():
        theirs = os.path.dirname(record["place"])
        message = f"Codex's files in {theirs} were not looked at: its home here is {places.home()}."
        hint = f"Set CODEX_HOME={shell_word(theirs)}, or run: gitmem install codex"
        return [Notice(code="not-guarded", message=message, hint=hint)]
    if as_object(config.of_project(store.root).get("features")).get("hooks") is False:
        message = "The codex hooks are silent: Codex's config.toml switches all hooks off."
        return [
            Notice(code="hook-silent", message=message, hint="Run: codex features enable hooks")
        ]
    try:
        events = lacking(HooksFile(places.hooks_file(), "codex"))
    except BadInput as fault:
        message = f"The codex hooks are silent: {fault.message}"
        return [Notice(code="hook-silent", message=message, hint="Correct it in an editor.")]
    message = f"The codex hooks are silent until you trust them: {', '.join(events)}."
    return [Notice(code="hook-silent", message=message, hint=HOW)] if events else []
