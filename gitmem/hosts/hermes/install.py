"""Adding gitmem's hooks to Hermes's `config.yaml`, and taking them out."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from gitmem.errors import BadInput
from gitmem.hosts import shipped
from gitmem.hosts.hermes import config, consent, hooks_section, places
from gitmem.hosts.hermes.hook import EVENTS, SECONDS, TOOL_EVENTS, WRITING_TOOLS
from gitmem.hosts.hooks_file import replace_settings
from gitmem.hosts.installing import refuse_no_plugin
from gitmem.store.state import has_history
from gitmem.system import disk
from gitmem.text.plain import shell_word

if TYPE_CHECKING:
    from gitmem.hosts.installing import Place, Plan


def install(plan: Plan, place: Place, no_plugin: bool) -> None:
    refuse_no_plugin(no_plugin)
    home = _home(place)
    if not os.path.isdir(home):
        hint = "Run `hermes setup` first, or name its home with -C DIR or HERMES_HOME."
        raise BadInput("no-host", f"Hermes has no home at {home}.", hint)
    root, path = places.workspace_in(home), f"{home}/{places.CONFIG}"
    plan.workspaces = [root]
    old, earlier = _read(path), plan.noted(root)
    line = f"{shipped.command_line()} hook hermes"
    hooks = {event: _hook(event, line) for event in EVENTS}
    text, swaps = old, earlier.get("swaps", [])
    if hooks_section.ours_in(config.parse(old, path)) != hooks:
        bare = hooks_section.without_hooks(old, swaps, path)
        text, swaps = hooks_section.with_hooks(bare, hooks, path)
    made_file = earlier.get("made_file", not os.path.lexists(path))
    plan.start_history(root)
    if text != old:
        told = f"add hooks to {path}: {', '.join(EVENTS)}"
        plan.step(told, lambda: replace_settings(path, text.encode()))
    record = {"command": shipped.command(), "place": os.path.relpath(path, root)}
    plan.note(root, {**record, "swaps": swaps, "made_file": made_file})
    plan.permissions = [f"Hermes runs `{line}` once you allow it; gitmem does not allow it for you"]
    plan.warnings += _not_guarded(home, root)
    is_allowed = text == old and not consent.lacking(home)
    first = "Restart Hermes." if is_allowed else consent.HOW
    plan.next = f"{first} To see that they work: gitmem -C {shell_word(root)} status"


def uninstall(plan: Plan, place: Place) -> None:
    home = _home(place)
    root, path = places.workspace_in(home), f"{home}/{places.CONFIG}"
    plan.workspaces = [root]
    old, record = _read(path), plan.noted(root)
    text = hooks_section.without_hooks(old, record.get("swaps", []), path)
    if old and not text and record.get("made_file"):
        plan.step(f"remove {path}", lambda: os.unlink(path))
    elif text != old:
        told = f"take gitmem's hooks out of {path}"
        plan.step(told, lambda: replace_settings(path, text.encode()))
    if has_history(root):
        plan.note(root, None)


def _home(place: Place) -> str:
    """The profile that the command was given in, else the one that `hermes` would start."""
    if places.is_home(folder := places.home_of(place.folder())):
        return folder
    home = places.home()
    active = os.fsdecode(disk.read(f"{home}/active_profile") or b"").strip()
    profile = f"{home}/profiles/{os.path.basename(active)}"
    return profile if active and os.path.isdir(profile) else home


def _hook(event: str, line: str) -> hooks_section.Hook:
    matcher = {"matcher": "|".join(WRITING_TOOLS)} if event in TOOL_EVENTS else {}
    return {"command": line, **matcher, "timeout": SECONDS + 2}


def _read(path: str) -> str:
    try:
        return (disk.read(path) or b"").decode()
    except UnicodeDecodeError:
        raise BadInput("bad-settings", f"{path} is not UTF-8.", config.CORRECT_IT) from None


def _not_guarded(home: str, root: str) -> list[str]:
    found = ["a project's own .hermes.md or AGENTS.md (run `gitmem init` in that project)"]
    if root != home:
        found.append(f"{home}/SOUL.md, since the history is that of {root} alone")
    elif os.path.isdir(f"{home}/skills"):
        found.append('skills/ (add include = ["skills"] to .gitmem/config.toml)')
    if provider := config.section(config.read_leniently(home), "memory").get("provider"):
        found.append(f"what the memory provider {str(provider)[:40]!r} stores")
    found += [
        f"the profile {name} (gitmem -C {shell_word(other)} install hermes)"
        for name in sorted(disk.names_in(f"{home}/profiles"))
        if places.is_home(other := f"{home}/profiles/{name}") and not has_history(other)
    ]
    return [f"Not guarded: {what}." for what in found]
