"""Adding gitmem's hooks to Hermes's `config.yaml`, and taking them out."""

from __future__ import annotations

import os
import shutil
from functools import partial
from typing import TYPE_CHECKING

from gitmem.errors import BadInput
from gitmem.hosts import shipped
from gitmem.hosts.hermes import config, consent, hooks_section, places
from gitmem.hosts.hermes.hook import EVENTS, OTHER_TOOLS, SECONDS, TOOL_EVENTS, WRITING_TOOLS
from gitmem.hosts.hooks_file import replace_settings
from gitmem.hosts.installing import refuse_no_plugin
from gitmem.store.state import has_history
from gitmem.system import disk
from gitmem.text.plain import shell_word

if TYPE_CHECKING:
    from gitmem.hosts.installing import Place, Plan

_PLUGIN = "plugins/gitmem"


def install(plan: Plan, place: Place, no_plugin: bool) -> None:
    refuse_no_plugin(no_plugin)
    homes = _homes(place)
    if not os.path.isdir(homes[0]):
        hint = "Run `hermes setup` first, or name its home with -C DIR or HERMES_HOME."
        raise BadInput("no-host", f"Hermes has no home at {homes[0]}.", hint)
    for home in homes:  # broken settings stop us before anything has changed
        config.parse(_read(path := f"{home}/{places.CONFIG}"), path)
    allowed = [_install_in(plan, home) for home in homes]
    first = "Restart Hermes." if all(allowed) else consent.HOW
    plan.next = f"{first} To see that they work: gitmem -C {shell_word(plan.workspaces[0])} status"


def _install_in(plan: Plan, home: str) -> bool:
    """Returns whether Hermes has allowed these hooks already."""
    root, path = places.workspace_in(home), f"{home}/{places.CONFIG}"
    plan.workspaces.append(root)
    old, earlier = _read(path), plan.noted(root)
    line = f"{shipped.command_line()} hook hermes"
    hooks = {event: _hook(event, line) for event in EVENTS}
    text, swaps = old, earlier.get("swaps", [])
    settings = config.parse(old, path)
    if hooks_section.ours_in(settings) != hooks or not hooks_section.has_plugin(settings):
        bare = hooks_section.without_hooks(old, swaps, path)
        text, swaps = hooks_section.with_hooks(bare, hooks, path)
    made_file = earlier.get("made_file", not os.path.lexists(path))
    plan.start_history(root)
    if text != old:
        told = f"add hooks to {path}: {', '.join(EVENTS)}"
        plan.step(told, lambda: replace_settings(path, text.encode()))
    for name, data in _plugin_files(home).items():
        if disk.read(name) != data:
            plan.step(f"write {name}", partial(_write, name, data))
    record = {"command": shipped.command(), "place": os.path.relpath(path, root)}
    plan.note(root, {**record, "swaps": swaps, "made_file": made_file})
    plan.permissions = [f"Hermes runs `{line}` once you allow it; gitmem does not allow it for you"]
    plan.name_unguarded(root)
    return text == old and not consent.lacking(home)


def uninstall(plan: Plan, place: Place) -> None:
    for home in _homes(place):
        _uninstall_in(plan, home)


def _uninstall_in(plan: Plan, home: str) -> None:
    root, path = places.workspace_in(home), f"{home}/{places.CONFIG}"
    plan.workspaces.append(root)
    old, record = _read(path), plan.noted(root)
    text = hooks_section.without_hooks(old, record.get("swaps", []), path)
    if old and not text and record.get("made_file"):
        plan.step(f"remove {path}", lambda: os.unlink(path))
    elif text != old:
        told = f"take gitmem's hooks out of {path}"
        plan.step(told, lambda: replace_settings(path, text.encode()))
    if os.path.isdir(folder := f"{home}/{_PLUGIN}"):
        plan.step(f"remove {folder}", partial(shutil.rmtree, folder))
    if has_history(root):
        plan.note(root, None)


def _plugin_files(home: str) -> dict[str, bytes]:
    source = f"{shipped.hooks_dir()}/hermes"
    names = ("plugin.yaml", "__init__.py")
    return {f"{home}/{_PLUGIN}/{name}": disk.read(f"{source}/{name}") or b"" for name in names}


def _write(path: str, data: bytes) -> None:
    disk.make_folders(os.path.dirname(path))
    disk.replace(path, data)


def _homes(place: Place) -> list[str]:
    """The home that the command was given in, else Hermes's own; and the profiles in it."""
    folder = places.home_of(place.folder())
    home = folder if places.is_home(folder) else places.home()
    return [home, *places.profiles_in(home)]


def _hook(event: str, line: str) -> hooks_section.Hook:
    matcher = {"matcher": "|".join(WRITING_TOOLS)} if event in TOOL_EVENTS else {}
    if event == "pre_tool_call":
        line = shipped.guarding_hook("hermes")
        matcher["matcher"] += f"|{OTHER_TOOLS}"
    return {"command": line, **matcher, "timeout": SECONDS + 2}


def _read(path: str) -> str:
    try:
        return (disk.read(path) or b"").decode()
    except UnicodeDecodeError:
        raise BadInput("bad-settings", f"{path} is not UTF-8.", config.CORRECT_IT) from None
