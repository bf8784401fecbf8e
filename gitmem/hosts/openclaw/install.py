"""Putting the plugin, or the hook pack, into OpenClaw. Its own CLI changes its settings."""

from __future__ import annotations

import json
import os
import re
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gitmem.errors import BadInput, StorageFault
from gitmem.hosts import shipped
from gitmem.hosts.openclaw import agents, places, program, tool_policy
from gitmem.hosts.openclaw.config import Config
from gitmem.hosts.openclaw.installation import from_environment
from gitmem.hosts.openclaw.unguarded import not_guarded

if TYPE_CHECKING:
    from gitmem.hosts.installing import Place, Plan

_SKILL = "skills/gitmem/SKILL.md"
_ONLY_IN_PACK = ("HOOK.md", "handler.js")
_PACK = ("package.json", *_ONLY_IN_PACK, "bridge.js")
_NOTE = "installed.json"  # beside the code: the command to run, and the settings to put back
_ENTRY = "plugins.entries.gitmem"
_PACK_ENTRY = "hooks.internal.entries.gitmem"


class _Setup:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.installation = from_environment()
        self.state = Path(self.installation.state)
        self.config = Path(self.installation.config)
        self.plugin = self.state / "extensions/gitmem"
        self.pack = self.state / "hooks/gitmem"
        self.skill = self.state / _SKILL

    def settings(self) -> Config:
        """Read afresh each time, since OpenClaw's commands change the file."""
        try:
            return Config(self.installation)
        except (OSError, ValueError):
            hint = "See what is wrong with: openclaw config validate"
            raise BadInput("bad-settings", f"{self.config} cannot be read.", hint) from None

    def setting(self, dotted: str) -> Any:
        return self.settings().get(*dotted.split("."))

    def change_settings(self, wanted: dict[str, Any]) -> None:
        """None removes a setting."""
        changes = {key: value for key, value in wanted.items() if self.setting(key) != value}
        # OpenClaw refuses one patch that would write to several files.
        has_includes = self.settings().has_includes
        patches: dict[str, dict[str, Any]] = {}
        for dotted, value in changes.items():
            *parents, last = dotted.split(".")
            place = patches.setdefault(dotted if has_includes else "", {})
            for key in parents:
                place = place.setdefault(key, {})
            place[last] = value
        if changes:
            self.mention_comments()
            told = ", ".join(
                f"remove {key}" if value is None else f"set {key} to {json.dumps(value)}"
                for key, value in changes.items()
            )
            self.plan.step(
                f"in {self.config}, {told}", partial(program.patch_settings, list(patches.values()))
            )

    def mention_comments(self) -> None:
        text = self.config.read_text("utf-8-sig") if self.config.exists() else ""
        note = f"OpenClaw's commands drop the comments in {self.config}; they keep a .bak copy."
        if re.search(r"(^|\s)(//|/\*)", text) and note not in self.plan.warnings:
            self.plan.warnings.append(note)

    def emptied_by(self, *removed: str) -> dict[str, None]:
        """These settings, or the outermost objects that hold nothing else."""
        gone = {key for key in removed if self.setting(key) is not None}
        for depth in range(4, 0, -1):
            for parent in {key.rpartition(".")[0] for key in gone if key.count(".") == depth}:
                children = {f"{parent}.{name}" for name in self.setting(parent)}
                if children <= gone:
                    gone = (gone - children) | {parent}
        return dict.fromkeys(sorted(gone))

    def ask_where_agents_work(self) -> None:
        """OpenClaw knows its own rules best. Only where it differs from ours is its answer kept.

        Its command writes to its state, so a dry run does not ask.
        """
        is_plain = not (
            agents.entries(self.settings()) or self.setting("agents.defaults.workspace")
        )
        if is_plain or self.plan.dry_run or shutil.which("openclaw") is None:
            return
        try:
            listed = json.loads(program.run("agents", "list", "--json"))
            said = {a["id"]: {k: a[k] for k in ("workspace", "agentDir")} for a in listed}
        except (StorageFault, ValueError, KeyError, TypeError):
            self.plan.warnings.append(
                "`openclaw agents list` gave no answer, so the workspaces come from its settings."
            )
            return
        ours = {agent.id: agent.workspace for agent in self.agents()}
        self.installation.answers = {
            name: answer
            for name, answer in said.items()
            if os.path.realpath(answer["workspace"]) != ours.get(name)
        }

    def agents(self) -> list[agents.Agent]:
        return agents.configured(self.installation, self.settings())

    def workspaces(self, named: str | None) -> list[str]:
        found = [*map(str, [self.state / "workspace", *sorted(self.state.glob("workspace-*"))])]
        found = [p for p in found if not p.endswith("workspace-attestations")]
        found += [agent.workspace for agent in self.agents() if agent.workspace]
        if named and not os.path.isdir(os.path.expanduser(named)):
            raise BadInput("no-workspace", f"There is no folder {named}.", "Check the path.")
        found += [os.path.expanduser(named)] if named else []
        return list(dict.fromkeys(os.path.realpath(p) for p in found if os.path.isdir(p)))

    def record(self, workspace: str, place: Path) -> dict[str, Any]:
        """For later commands, which may run without the gateway's variables."""
        settings = self.settings()
        listed = agents.configured(self.installation, settings)
        return {
            "command": shipped.command(),
            "place": str(place),
            "state": str(self.state),
            "agents": [agent.id for agent in listed if agent.workspace == workspace],
            "installation": vars(self.installation.replace(variables=settings.variables)),
        }


def install(plan: Plan, place: Place, no_plugin: bool) -> None:
    host = _Setup(plan)
    _require_cli(plan)
    host.settings()  # unreadable settings stop us before anything has changed
    host.ask_where_agents_work()
    plan.workspaces = host.workspaces(place.named)
    if not plan.workspaces:
        raise BadInput(
            "no-workspace",
            f"OpenClaw has no workspace in {host.state} or in its settings.",
            "Run OpenClaw once, set OPENCLAW_STATE_DIR, or name the workspace with -C DIR.",
        )
    plan.warnings += not_guarded(host.installation, host.settings())
    for workspace in plan.workspaces:
        plan.start_history(root := _history_of(workspace) or workspace)
        plan.name_unguarded(root)
        if any(Path(workspace).glob("memory/sessions/*.md")):
            plan.warnings.append(
                f"memory_search serves {workspace}/memory/sessions/ to every chat. "
                "To move it, run there: gitmem session relocate"
            )
    if no_plugin:
        _remove_plugin(host)
        _install_pack(host)
    else:
        _remove_pack(host)
        _install_plugin(host)
    for workspace in plan.workspaces:
        record = host.record(workspace, host.pack if no_plugin else host.plugin)
        plan.note(root := _history_of(workspace) or workspace, record)
        plan.start_folders(places.folders_for(root, host.installation, host.agents()))
    check = "run: gitmem status" if no_plugin else "send in the chat: /gitmem status"
    plan.next = f"Restart the gateway, then {check}"


def uninstall(plan: Plan, place: Place) -> None:
    host = _Setup(plan)
    host.ask_where_agents_work()
    folders = host.workspaces(place.named)
    plan.workspaces = [root for path in folders if (root := _history_of(path))]
    if host.plugin.exists() or host.pack.exists():
        _require_cli(plan)
    _remove_plugin(host)
    _remove_pack(host)
    for root in plan.workspaces:
        plan.note(root, None)


def _history_of(workspace: str) -> str | None:
    roots = (workspace, f"{workspace}/memory")
    return next((root for root in roots if os.path.isdir(f"{root}/.gitmem/repo")), None)


def _files(names: tuple[str, ...], added: list[str]) -> dict[str, bytes]:
    files = {name: Path(shipped.hooks_dir(), "openclaw", name).read_bytes() for name in names}
    return {**files, _NOTE: json.dumps({"command": shipped.command(), "added": added}).encode()}


def _plugin_files() -> tuple[str, ...]:
    folder = Path(shipped.hooks_dir(), "openclaw")
    found = (path for path in folder.rglob("*") if path.suffix in (".js", ".json", ".md"))
    names = sorted(str(path.relative_to(folder)) for path in found)
    return tuple(name for name in names if name not in _ONLY_IN_PACK)


def _added_before(folder: Path) -> list[str]:
    try:
        return list(json.loads((folder / _NOTE).read_bytes())["added"])
    except (OSError, ValueError, KeyError, TypeError):
        return []


def _holds(folder: Path, files: dict[str, bytes]) -> bool:
    return all((folder / n).is_file() and (folder / n).read_bytes() == files[n] for n in files)


def _write(folder: Path, files: dict[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def _install_plugin(host: _Setup) -> None:
    wanted: dict[str, Any] = {
        f"{_ENTRY}.enabled": True,
        f"{_ENTRY}.hooks.allowConversationAccess": True,
    }
    host.plan.permissions = [
        "the plugin reads conversations (allowConversationAccess), to add context and count turns",
        f"it runs {shipped.command_line()}, and gives the agent its gitmem_ tools",
        "on the owner's /gitmem command, it writes MEMORY.md or USER.md with OpenClaw's tool",
    ]
    added = set(_added_before(host.plugin))
    settings = host.settings()
    host.plan.warnings += tool_policy.obstacles(settings)
    for key in tool_policy.lists_to_join(settings):
        if key.startswith("agents.") and not settings.get("agents", "entries"):
            _, _, name, setting = key.split(".", 3)  # a patch cannot reach into `agents.list`
            host.plan.warnings.append(
                f'For its tools, add "gitmem" to {setting} of the agent {name}.'
            )
        elif "gitmem" not in (listed := host.setting(key) or []):
            wanted[key] = [*listed, "gitmem"]
            added.add(key)
    files = _files(_plugin_files(), sorted(added))
    if not _holds(host.plugin, files):
        host.mention_comments()
        told = f"install the plugin and its skill in {host.plugin} (openclaw plugins install)"
        host.plan.step(told, partial(_hand_plugin_over, files))
    if (allowed := host.setting("plugins.allow")) and "gitmem" not in allowed:
        wanted["plugins.allow"] = [*allowed, "gitmem"]
    host.change_settings(wanted)


def _hand_plugin_over(files: dict[str, bytes]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _write(Path(scratch, "gitmem"), files)
        words = ("plugins", "install", f"{scratch}/gitmem", "--force")
        try:
            program.run(*words, "--accept-capabilities")
        except StorageFault as error:  # older releases neither know nor need that flag
            if "--accept-capabilities" not in error.message:
                raise
            program.run(*words)


def _remove_plugin(host: _Setup) -> None:
    added = _added_before(host.plugin)
    if host.plugin.exists():
        action = partial(program.run, "plugins", "uninstall", "gitmem", "--force")
        host.plan.step(f"remove the plugin in {host.plugin} (openclaw plugins uninstall)", action)
    rest = {key: [x for x in host.setting(key) or () if x != "gitmem"] for key in added}
    removed = host.emptied_by(_ENTRY, *(key for key in rest if not rest[key]))
    host.change_settings({**removed, **{key: rest[key] for key in rest if rest[key]}})


def _install_pack(host: _Setup) -> None:
    switch = "hooks.internal.enabled"
    added = _added_before(host.pack)
    if (was := host.setting(switch)) is not True:
        added = [switch if was is None else f"{switch}=false"]
    files = _files(_PACK, added)
    if not _holds(host.pack, files):
        host.plan.step(f"write the hook pack to {host.pack}", partial(_write, host.pack, files))
    skill = {_SKILL: _files((_SKILL,), [])[_SKILL]}
    if not _holds(host.state, skill):
        host.plan.step(f"write the skill to {host.skill}", partial(_write, host.state, skill))
    host.change_settings({switch: True, f"{_PACK_ENTRY}.enabled": True})
    host.plan.permissions = [f"the gateway runs {shipped.command_line()} on every turn"]
    if was is not True:
        host.plan.permissions.append(f"{switch} also lets any other enabled internal hook run")


def _remove_pack(host: _Setup) -> None:
    added = _added_before(host.pack)
    back = {key.partition("=")[0]: False for key in added if key.endswith("=false")}
    host.change_settings(
        {**host.emptied_by(_PACK_ENTRY, *(k for k in added if "=" not in k)), **back}
    )
    if host.pack.exists():
        for folder in (host.skill.parent, host.pack):
            if folder.exists():
                host.plan.step(f"remove {folder}", partial(shutil.rmtree, folder))


def _require_cli(plan: Plan) -> None:
    if shutil.which("openclaw") is None:
        problem, hint = "There is no openclaw command on PATH.", "Add its folder to PATH."
        if not plan.dry_run:
            raise BadInput("no-host", problem, f"{hint} Nothing was changed.")
        plan.warnings.append(f"{problem} {hint}")
