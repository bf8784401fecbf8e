"""Putting the plugin, or the hook pack, into OpenClaw. Its own CLI changes its settings."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import json5

from gitmem.errors import BadInput, StorageFault
from gitmem.hosts import shipped
from gitmem.hosts.openclaw import places

if TYPE_CHECKING:
    from gitmem.hosts.installing import Place, Plan

_SKILL = "skills/gitmem/SKILL.md"
_PLUGIN = ("package.json", "openclaw.plugin.json", "index.js", "bridge.js", "tools.json", _SKILL)
_PACK = ("package.json", "HOOK.md", "handler.js", "bridge.js")
_NOTE = "installed.json"  # beside the code: the command to run, and the settings to put back
_ENTRY = "plugins.entries.gitmem"
_PACK_ENTRY = "hooks.internal.entries.gitmem"
_CLI_SECONDS = 600


class _Setup:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.state = Path(places.state_dir())
        self.config = Path(places.config_path())
        self.plugin = self.state / "extensions/gitmem"
        self.pack = self.state / "hooks/gitmem"
        self.skill = self.state / _SKILL

    def setting(self, dotted: str) -> Any:
        """Read afresh each time, since OpenClaw's commands change the file."""
        try:
            text = self.config.read_text("utf-8-sig") if self.config.exists() else "{}"
            value = json5.loads(text)
        except ValueError:
            hint = "See what is wrong with: openclaw config validate"
            raise BadInput("bad-settings", f"{self.config} cannot be read.", hint) from None
        for key in dotted.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def change_settings(self, wanted: dict[str, Any]) -> None:
        """None removes a setting."""
        changes = {key: value for key, value in wanted.items() if self.setting(key) != value}
        patch: dict[str, Any] = {}
        for dotted, value in changes.items():
            *parents, last = dotted.split(".")
            place = patch
            for key in parents:
                place = place.setdefault(key, {})
            place[last] = value
        if changes:
            self.mention_comments()
            told = ", ".join(
                f"remove {key}" if value is None else f"set {key} to {json.dumps(value)}"
                for key, value in changes.items()
            )
            action = partial(_openclaw, "config", "patch", "--stdin", given=json.dumps(patch))
            self.plan.step(f"in {self.config}, {told}", action)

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

    def workspaces(self, named: str | None) -> list[str]:
        found = [*map(str, [self.state / "workspace", *sorted(self.state.glob("workspace-*"))])]
        found = [p for p in found if not p.endswith("workspace-attestations")]
        found += places.configured_workspaces()
        if named and not os.path.isdir(os.path.expanduser(named)):
            raise BadInput("no-workspace", f"There is no folder {named}.", "Check the path.")
        found += [os.path.expanduser(named)] if named else []
        return list(dict.fromkeys(os.path.realpath(p) for p in found if os.path.isdir(p)))

    def agents_in(self, workspace: str) -> list[str]:
        """The agents that surely work there; `check` looks at their transcripts."""
        listed = {a.get("id"): a for a in self.setting("agents.list") or () if isinstance(a, dict)}
        agents = self.setting("agents.entries") or listed or {"main": {}}
        default = self.setting("agents.defaults.workspace") or self.state / "workspace"
        unnamed = {name: self.state / f"workspace-{name}" for name in agents}
        if len(agents) == 1:
            unnamed = dict.fromkeys(agents, default)
        return [
            str(name)
            for name, agent in agents.items()
            if os.path.realpath(os.path.expanduser(agent.get("workspace") or unnamed[name]))
            == workspace
        ]


def install(plan: Plan, place: Place, no_plugin: bool) -> None:
    host = _Setup(plan)
    plan.workspaces = host.workspaces(place.named)
    if not plan.workspaces:
        raise BadInput(
            "no-workspace",
            f"OpenClaw has no workspace in {host.state} or in its settings.",
            "Run OpenClaw once, set OPENCLAW_STATE_DIR, or name the workspace with -C DIR.",
        )
    _require_cli(plan)
    host.setting(_ENTRY)  # unreadable settings stop us before anything has changed
    for workspace in plan.workspaces:
        if _history_of(workspace) is None:
            plan.start_history(workspace)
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
        record = {
            "command": shipped.command(),
            "place": str(host.pack if no_plugin else host.plugin),
            "state": str(host.state),
            "agents": host.agents_in(workspace),
        }
        plan.note(_history_of(workspace) or workspace, record)
    check = "run: gitmem status" if no_plugin else "send in the chat: /gitmem status"
    plan.next = f"Restart the gateway, then {check}"


def uninstall(plan: Plan, place: Place) -> None:
    host = _Setup(plan)
    plan.workspaces = [root for path in host.workspaces(place.named) if (root := _history_of(path))]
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
        f"it runs {shipped.command_line()}, and gives the agent six gitmem_ tools",
        "on the owner's /gitmem command, it writes MEMORY.md or USER.md with OpenClaw's tool",
    ]
    added = set(_added_before(host.plugin))
    # A restricted tool policy hides a plugin's tools unless it names the plugin.
    lists = ["tools.allow"] if host.setting("tools.allow") else []
    if not lists and host.setting("tools.profile") not in (None, "full"):
        lists = ["tools.alsoAllow"]
    for key in lists:
        if "gitmem" not in (listed := host.setting(key) or []):
            wanted[key] = [*listed, "gitmem"]
            added.add(key)
    files = _files(_PLUGIN, sorted(added))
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
            _openclaw(*words, "--accept-capabilities")
        except StorageFault as error:  # older releases neither know nor need that flag
            if "--accept-capabilities" not in error.message:
                raise
            _openclaw(*words)


def _remove_plugin(host: _Setup) -> None:
    added = _added_before(host.plugin)
    if host.plugin.exists():
        action = partial(_openclaw, "plugins", "uninstall", "gitmem", "--force")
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


def _openclaw(*words: str, given: str = "") -> None:
    name = f"openclaw {' '.join(words[:2])}"
    hint = "Mend that and run this again; where plugins are not allowed, install with --no-plugin."
    try:
        done = subprocess.run(
            ["openclaw", *words],
            input=given,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_CLI_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise StorageFault("host-failed", f"`{name}` did not finish.", hint) from None
    if done.returncode:
        said = " ".join((done.stderr.strip() or done.stdout).split())[-400:]
        raise StorageFault("host-failed", f"`{name}` failed: {said}", hint)
