"""Adding gitmem's hooks to a project's `.claude/settings.local.json`, and taking them out."""

from __future__ import annotations

import json
import os
from functools import partial
from typing import TYPE_CHECKING

from gitmem.git import checkouts
from gitmem.hosts import shipped
from gitmem.hosts.claude_code import command_file, permissions, places
from gitmem.hosts.claude_code.hook import LOADED_EVENT, WRITING_TOOLS
from gitmem.hosts.claude_code.places import LOCAL_SETTINGS
from gitmem.hosts.hooks_file import HooksFile
from gitmem.hosts.installing import refuse_no_plugin
from gitmem.hosts.project_hooks import hook_groups
from gitmem.system import disk

if TYPE_CHECKING:
    from gitmem.hosts.installing import Place, Plan

_IGNORE = ".claude/.gitignore"
_IGNORED = (
    b"# Written by gitmem: the hooks hold this machine's path.\n/settings.local.json\n/.gitignore\n"
)


def install(plan: Plan, place: Place, no_plugin: bool) -> None:
    refuse_no_plugin(no_plugin)
    root = place.project()
    plan.workspaces = [root]
    local = HooksFile(f"{root}/{LOCAL_SETTINGS}", plan.host)
    earlier = plan.noted(root)
    made = list(earlier.get("made", ()))
    before_snapshot = partial(places.remember_config_dir, root)
    plan.start_history(root, before_snapshot)
    plan.start_other_folders(root, before_snapshot)
    groups = hook_groups(plan.host, WRITING_TOOLS)
    made += local.add(plan, {**groups, LOADED_EVENT: groups["SessionStart"]})
    _keep_from_git(plan, root)
    command_file.install(plan, root)
    record = {"command": shipped.command(), "place": LOCAL_SETTINGS, "made": sorted(set(made))}
    plan.note(root, {**record, "swaps": [*earlier.get("swaps", ()), *local.swaps]})
    line = f"{shipped.command_line()} hook {plan.host}"
    plan.permissions = [f"Claude Code runs `{line}` without asking; no tool permission is added"]
    plan.next = "Start a new conversation in that folder, then run: gitmem status"
    _advise(plan, root)


def _keep_from_git(plan: Plan, root: str) -> None:
    """Claude Code has git ignore the file only when it makes the file itself."""
    if checkouts.is_ignored(root, LOCAL_SETTINGS) or disk.read(f"{root}/{_IGNORE}") == _IGNORED:
        return
    if os.path.lexists(f"{root}/{_IGNORE}"):
        advice = f"Add settings.local.json to {_IGNORE}, or git will offer it to your team."
        plan.warnings.append(advice)
    else:
        write = partial(disk.write, f"{root}/{_IGNORE}", _IGNORED, 0o666)
        plan.step(f"keep those hooks out of git's sight with a new {_IGNORE}", write)


def _advise(plan: Plan, root: str) -> None:
    for path, values in zip(places.settings_files(root), places.settings(root), strict=True):
        if "disableAllHooks" in values:
            if values["disableAllHooks"]:
                plan.warnings.append(f"{path} sets disableAllHooks, so no hook will fire.")
            break
    plan.name_unguarded(root)
    missing = [n for n in permissions.NOTE_TAKING if not permissions.allowed_command(root, n)]
    if missing:
        rules = ", ".join(json.dumps(permissions.rule_for(name)) for name in missing)
        plan.warnings.append(
            "To have the agent also log decisions and save its task, add to permissions.allow "
            f"in {LOCAL_SETTINGS}: {rules}"
        )


def uninstall(plan: Plan, place: Place) -> None:
    root = place.project()
    plan.workspaces = [root]
    local = HooksFile(f"{root}/{LOCAL_SETTINGS}", plan.host)
    earlier = plan.noted(root)
    if disk.read(f"{root}/{_IGNORE}") == _IGNORED:
        plan.step(f"remove {root}/{_IGNORE}", partial(disk.remove, f"{root}/{_IGNORE}"))
    command_file.uninstall(plan, root)
    local.remove(plan, earlier.get("made") or None, earlier.get("swaps", ()))
    if earlier:
        plan.note(root, None)
