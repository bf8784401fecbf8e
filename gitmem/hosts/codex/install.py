"""Adding gitmem's hooks to Codex's `hooks.json`, and taking them out.

That file is the user's, and serves every project: a project's own would be committed with this
machine's path in it. The hook does nothing in a project where it was not installed, and goes
when the last project does.
"""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from gitmem.errors import BadInput
from gitmem.hosts import shipped
from gitmem.hosts.codex import places, trust
from gitmem.hosts.codex.hook import WRITING_TOOL
from gitmem.hosts.codex.host import HOST
from gitmem.hosts.hooks_file import HooksFile
from gitmem.hosts.installing import refuse_no_plugin
from gitmem.hosts.project_hooks import hook_groups
from gitmem.hosts.swaps import Swap
from gitmem.record import Record
from gitmem.store.state import State, has_history

if TYPE_CHECKING:
    from gitmem.hosts.installing import Place, Plan

_SHARED = "codex-hooks"  # in the state of Codex's home
_SESSION_END_SECONDS = 3  # Codex allows no more, and warns of a longer time at each start


class _Shared(Record):
    projects: list[str] = []
    made: list[str] | None = None  # what was not in `hooks.json` before the first install
    swaps: list[Swap] = []


def install(plan: Plan, place: Place, no_plugin: bool) -> None:
    refuse_no_plugin(no_plugin)
    root = place.project()
    if HOST.owns(root):
        hint = "Run it in a project. That guards this folder too."
        raise BadInput("bad-call", f"{root} is Codex's own folder.", hint)
    plan.workspaces = [root]
    hooks, shared = HooksFile(places.hooks_file(), plan.host), _read_shared()
    plan.start_history(root)
    plan.start_other_folders(root)
    line, before = f"{shipped.command_line()} hook codex", json.dumps(hooks.settings)
    _warn_of_moved_hooks(plan, hooks, unless=line)
    made = hooks.add(plan, _groups())
    if not plan.dry_run:
        projects, made = sorted({*shared.projects, root}), sorted({*(shared.made or ()), *made})
        _write_shared(_Shared(projects=projects, made=made, swaps=[*shared.swaps, *hooks.swaps]))
    plan.note(root, {"command": shipped.command(), "place": hooks.path})
    plan.name_unguarded(root)
    plan.permissions = [f"Codex runs `{line}` once you trust it; gitmem does not trust it for you"]
    is_trusted = json.dumps(hooks.settings) == before and not trust.lacking(hooks)
    first = "Start a new conversation in that folder." if is_trusted else trust.HOW
    plan.next = f"{first} To see that they work: gitmem status"


def uninstall(plan: Plan, place: Place) -> None:
    root = place.project()
    plan.workspaces = [root]
    hooks, shared = HooksFile(places.hooks_file(), plan.host), _read_shared()
    others = [project for project in shared.projects if project != root and plan.noted(project)]
    if not others:
        _warn_of_moved_hooks(plan, hooks)
        hooks.remove(plan, shared.made, shared.swaps)
    elif plan.noted(root):
        plan.changes.append(f"switch gitmem's hooks off in {root}")
    if others:
        plan.warnings.append(f"The hooks stay in {hooks.path}, for {', '.join(others)}.")
    if not plan.dry_run and has_history(places.home()):
        _write_shared(shared.replace(projects=others) if others else _Shared())
    if has_history(root):
        plan.note(root, None)


def _groups() -> dict[str, Any]:
    groups = hook_groups("codex", (WRITING_TOOL,))
    (hook,) = groups["SessionEnd"]["hooks"]
    return groups | {"SessionEnd": {"hooks": [hook | {"timeout": _SESSION_END_SECONDS}]}}


def _warn_of_moved_hooks(plan: Plan, hooks: HooksFile, unless: str | None = None) -> None:
    """Codex files its trust under a hook's position, which ours may shift."""
    events = []
    for event, group, place in hooks.places_of_ours():
        groups = hooks.settings["hooks"][event]
        if group < len(groups) - 1 and groups[group]["hooks"][place]["command"] != unless:
            events.append(event)
    if events:
        moved = f"Your other hooks for {', '.join(events)} move up in {hooks.path}"
        plan.warnings.append(f"{moved}, so Codex will skip them until you trust them in /hooks.")


def _read_shared() -> _Shared:
    try:
        return _Shared(**json.loads(State(places.home()).read(_SHARED) or "{}"))
    except (ValueError, TypeError):
        return _Shared()


def _write_shared(shared: _Shared) -> None:
    State(places.home()).write(_SHARED, json.dumps(vars(shared)))
