"""Which of OpenClaw's tool policies would hide the plugin's tools from an agent."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from gitmem.hosts.openclaw import agents
from gitmem.hosts.openclaw.config import inside

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.hosts.openclaw.config import Config

PLUGIN = "gitmem"


def lists_to_join(config: Config) -> list[str]:
    """The settings that have to name the plugin: a restricted policy hides all others."""
    shared = config.get("tools")
    found = ["tools.allow"] if inside(shared, "allow") else []
    if not found and _is_limited(inside(shared, "profile")):
        found.append("tools.alsoAllow")
    for name, entry in agents.entries(config).items():
        own, place = inside(entry, "tools"), f"agents.entries.{name}.tools"
        if inside(own, "allow"):
            found.append(f"{place}.allow")
        elif _is_limited(inside(own, "profile") or inside(shared, "profile")):
            if inside(own, "alsoAllow") is not None:  # it takes the place of the shared list
                found.append(f"{place}.alsoAllow")
            elif inside(own, "profile"):
                # A list of its own would cost the agent what it inherits.
                found.append(f"{place}.alsoAllow" if inside(shared, "allow") else "tools.alsoAllow")
    return list(dict.fromkeys(found))


def obstacles(config: Config) -> Iterator[str]:
    """What only the owner may lift: a ban, a provider's list, or the wall of a sandbox."""
    scopes = {"tools": config.get("tools")}
    for name, entry in agents.entries(config).items():
        scopes[f"the tools of the agent {name}"] = inside(entry, "tools")
    for place, policy in scopes.items():
        if _names_plugin(inside(policy, "deny")):
            yield f"The deny list in {place} hides the gitmem_ tools."
        providers = inside(policy, "byProvider")
        if not isinstance(providers, dict):
            continue
        for provider, rules in providers.items():
            granted = inside(rules, "allow") or inside(rules, "alsoAllow")
            is_closed = inside(rules, "allow") or _is_limited(inside(rules, "profile"))
            if (is_closed and not _names_plugin(granted)) or _names_plugin(inside(rules, "deny")):
                yield f'With {provider}, {place} hide the gitmem_ tools. Allow "{PLUGIN}" there.'
    for name, entry in (agents.entries(config) or {agents.MAIN: {}}).items():
        mode = inside(entry, "sandbox", "mode") or config.get(
            "agents", "defaults", "sandbox", "mode"
        )
        lists = (
            inside(entry, "tools", "sandbox", "tools", kind)
            or config.get("tools", "sandbox", "tools", kind)
            for kind in ("allow", "alsoAllow")
        )
        if mode not in (None, "off") and not any(map(_names_plugin, lists)):
            yield (
                f"In a sandbox, the agent {name} has no gitmem_ tools. "
                f'To give them, add "{PLUGIN}" to tools.sandbox.tools.alsoAllow.'
            )


def _is_limited(profile: object) -> bool:
    return profile not in (None, "full")


def _names_plugin(patterns: Any) -> bool:
    names = (PLUGIN, "group:plugins", "gitmem_log")
    listed = patterns if isinstance(patterns, list) else []
    return any(fnmatchcase(name, str(pattern).lower()) for pattern in listed for name in names)
