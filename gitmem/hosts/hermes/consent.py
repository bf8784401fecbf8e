"""Hermes runs a hook only once the user has allowed it. gitmem reads that, and never sets it."""

from __future__ import annotations

from gitmem.features.check import hook_health
from gitmem.hosts.hermes import config, hooks_section, places
from gitmem.record import Notice
from gitmem.system import disk
from gitmem.transcripts import rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

HOW = "Start `hermes` in a terminal and allow each hook when it asks; then restart its gateway."


def lacking(home: str) -> list[str]:
    """The events whose hook Hermes would skip."""
    settings = config.read_leniently(home)
    if str(settings.get("hooks_auto_accept")).strip().lower() in ("true", "1", "yes", "on"):
        return []
    listed = rows.load((disk.read(f"{home}/{places.CONSENTS}") or b"").decode(errors="replace"))
    approvals = rows.as_objects((listed or {}).get("approvals"))
    allowed = [(approval.get("event"), approval.get("command")) for approval in approvals]
    ours = hooks_section.ours_in(settings)
    return [event for event, hook in ours.items() if (event, hook["command"]) not in allowed]


def notices(store: Store) -> list[Notice]:
    if not hook_health.installed(store, "hermes"):
        return []
    events = lacking(places.home_of(store.root))
    message = f"The hermes hooks are silent until you allow them: {', '.join(events)}."
    return [Notice(code="hook-silent", message=message, hint=HOW)] if events else []
