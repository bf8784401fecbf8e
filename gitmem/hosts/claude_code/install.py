"""Adding gitmem's hooks to a project's `.claude/settings.json`, and taking them out."""

from __future__ import annotations

import json
import os
import re
import shutil
from typing import TYPE_CHECKING, Any

from gitmem.errors import BadInput
from gitmem.hosts import shipped
from gitmem.hosts.claude_code.hook import EVENTS, SECONDS, TOOL_EVENTS, WRITING_TOOLS
from gitmem.system import disk

if TYPE_CHECKING:
    from gitmem.hosts.installing import Place, Plan

SETTINGS = ".claude/settings.json"
_OURS = re.compile(r"(?s)(.*[/ '])?gitmem'? hook claude-code")


def install(plan: Plan, place: Place, no_plugin: bool) -> None:
    if no_plugin:
        raise BadInput("bad-call", "--no-plugin is for OpenClaw only.", "Leave it out.")
    root, has_history = place.workspace() or place.folder(), place.workspace() is not None
    plan.workspaces = [root]
    path = f"{root}/{SETTINGS}"
    old, settings = _read(path)
    absent = {
        "folder": not os.path.isdir(os.path.dirname(path)),
        "file": old is None,
        "hooks": "hooks" not in settings,
        **{name: name not in settings.get("hooks", {}) for name in EVENTS},
    }
    # The folder, file and keys that were not there before the first install.
    made = [name for name, is_absent in absent.items() if is_absent]
    if has_history:
        made += plan.noted(root).get("made", [])
    else:
        plan.start_history(root)
    before = json.dumps(settings)
    line = f"{shipped.command_line()} hook claude-code"
    hook = {"type": "command", "command": line, "timeout": SECONDS + 2}
    for name in EVENTS:
        group: dict[str, Any] = {"hooks": [hook]}
        if name in TOOL_EVENTS:
            group = {"matcher": "|".join(WRITING_TOOLS), **group}
        groups = settings.setdefault("hooks", {}).setdefault(name, [])
        if group not in groups:
            groups[:] = [*_without_ours(groups), group]
    if json.dumps(settings) != before:
        events = ", ".join(EVENTS)
        plan.step(f"add hooks to {path}: {events}", lambda: _write(path, old, settings))
    plan.note(root, {"command": shipped.command(), "place": SETTINGS, "made": sorted(set(made))})
    plan.permissions = [f"Claude Code runs `{line}` without asking; no tool permission is added"]
    plan.next = "Start a new conversation in that folder, then run: gitmem status"
    if settings.get("disableAllHooks"):
        plan.warnings.append(f"{path} sets disableAllHooks, so no hook will fire.")


def uninstall(plan: Plan, place: Place) -> None:
    root, has_history = place.workspace() or place.folder(), place.workspace() is not None
    plan.workspaces = [root]
    path = f"{root}/{SETTINGS}"
    old, settings = _read(path)
    # Without our record, as in a clone, whatever our removal leaves empty goes.
    made = (plan.noted(root).get("made", []) if has_history else []) or ["hooks", *EVENTS]
    hooks = settings.get("hooks", {})
    ours = [name for name, groups in hooks.items() if _without_ours(groups) != groups]
    for name in ours:
        hooks[name] = _without_ours(hooks[name])
        if not hooks[name] and name in made:
            del hooks[name]
    if ours and not hooks and "hooks" in made:
        del settings["hooks"]
    if ours and not settings and "file" in made:
        plan.step(f"remove {path}", lambda: _remove(path, "folder" in made))
    elif ours:
        plan.step(f"take gitmem's hooks out of {path}", lambda: _write(path, old, settings))
    if has_history:
        plan.note(root, None)


def _without_ours(groups: list[dict[str, Any]]) -> list[dict[str, Any]]:
    kept = []
    for group in groups:
        hooks = group.get("hooks", [])
        others = [hook for hook in hooks if not _OURS.fullmatch(str(hook.get("command")))]
        if others == hooks:
            kept.append(group)
        elif others:
            kept.append({**group, "hooks": others})
    return kept


def _read(path: str) -> tuple[str | None, dict[str, Any]]:
    data = disk.read(path)
    hint = "Correct it in an editor, then run this again. Nothing was changed."
    try:
        text = None if data is None else data.decode()
        settings = json.loads((text or "").removeprefix("\ufeff").strip() or "{}")
    except ValueError as error:
        raise BadInput("bad-settings", f"{path} is not valid JSON: {error}.", hint) from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(
        _are_objects(groups) and all(_are_objects(group.get("hooks", [])) for group in groups)
        for groups in hooks.values()
    ):
        raise BadInput("bad-settings", f"{path} is not in Claude Code's form.", hint)
    return text, settings


def _are_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _write(path: str, old: str | None, settings: dict[str, Any]) -> None:
    """With the old file's indentation, line ends and mode, and through a link to it."""
    old = old or "\n"
    indent = re.search(r"\n([ \t]+)\S", old)
    is_one_line = indent is None and len(old.strip()) > 2
    text = json.dumps(
        settings,
        indent=None if is_one_line else indent[1] if indent else 2,
        ensure_ascii=old.isascii() and "\\u" in old,
    )
    text = text.replace("\n", "\r\n" if "\r\n" in old else "\n") + old[len(old.rstrip()) :]
    target = os.path.realpath(path)
    disk.make_folders(os.path.dirname(target))
    staged = f"{target}.gitmem-new"
    mark = "\ufeff" if old.startswith("\ufeff") else ""
    exists = os.path.exists(target)
    disk.write(staged, (mark + text).encode(errors="backslashreplace"), 0o600 if exists else 0o666)
    if exists:
        shutil.copymode(target, staged)
    disk.sync([staged])
    os.rename(staged, target)


def _remove(path: str, with_folder: bool) -> None:
    os.unlink(path)
    if with_folder and not os.listdir(os.path.dirname(path)):
        os.rmdir(os.path.dirname(path))
