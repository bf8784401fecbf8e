"""Adding gitmem's hooks to `config.yaml` and taking them out, with the rest of its text kept.

A YAML library that writes would drop the comments or respace the file. So the parser only says
where the new text goes, and then checks that the result means what it should.
"""

from __future__ import annotations

import json
import re
from typing import Any

import yaml

from gitmem.errors import BadInput
from gitmem.hosts.hermes import config
from gitmem.hosts.swaps import Swap, reversed_in

Hook = dict[str, Any]
_PLUGIN = "gitmem"
_OURS = re.compile(r"(?s)(.*[/ '])?gitmem'? hook hermes")


def ours_in(settings: config.Settings) -> dict[str, Hook]:
    """By event."""
    return {
        event: hook
        for event, hooks in config.section(settings, "hooks").items()
        if isinstance(hooks, list)
        for hook in hooks
        if _is_ours(hook)
    }


def _is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and bool(_OURS.fullmatch(str(hook.get("command"))))


def has_plugin(settings: config.Settings) -> bool:
    enabled = config.section(settings, "plugins").get("enabled")
    return isinstance(enabled, list) and _PLUGIN in enabled


def with_hooks(text: str, hooks: dict[str, Hook], path: str) -> tuple[str, list[Swap]]:
    """The new text, in which the plugin is enabled too, and the swaps to reverse that."""
    settings, swaps = config.parse(text, path), []
    items: list[tuple[str, str, Hook | str]] = [("hooks", *pair) for pair in hooks.items()]
    items += [] if has_plugin(settings) else [("plugins", "enabled", _PLUGIN)]
    for section, name, item in reversed(items):  # each goes in at the front
        wanted = dict(config.section(settings, section))
        others = wanted.get(name)
        wanted[name] = [item, *others] if isinstance(others, list) else [item]
        start, end, new = _insertion(text, [section, name], item, path)
        new = new.replace("\n", "\r\n" if "\r\n" in text else "\n")
        swaps.append((text[start:end], new))
        text, settings = text[:start] + new + text[end:], {**settings, section: wanted}
        _require(text, settings, path)
    return text, swaps


def _insertion(text: str, keys: list[str], hook: Hook | str, path: str) -> tuple[int, int, str]:
    """The span to replace and its new text, to put `hook` into the list at `keys`."""
    node, key = _tree(text), None
    while keys and isinstance(node, yaml.MappingNode):
        found = [pair for pair in node.value if pair[0].value == keys[0]]
        if not found:
            break
        (key, node), keys = found[-1], keys[1:]
    value: Any = [hook]
    for name in reversed(keys):
        value = {name: value}
    is_null = node is None or node.tag.endswith(":null")
    if not (is_null or isinstance(node, yaml.MappingNode if keys else yaml.SequenceNode)):
        raise _not_editable(path)
    if key is None and not getattr(node, "flow_style", False):
        opening = "" if text.endswith("\n") or not text else "\n"
        return len(text), len(text), opening + _block(value, 0)
    start = node.start_mark.index
    if key is not None and (is_null or not node.value):  # `hooks:`, `hooks: {}`, `hooks: null`
        block = _block(value, key.start_mark.column + 2).rstrip("\n")
        return key.start_mark.index, node.end_mark.index, f"{key.value}:\n{block}"
    if node.flow_style:
        return start + 1, start + 1, json.dumps(value)[1:-1] + ", " * bool(node.value)
    line = text.rfind("\n", 0, start) + 1
    return line, line, _block(value, len(text[line:]) - len(text[line:].lstrip(" ")))


def _tree(text: str) -> Any:
    return yaml.compose(text, yaml.SafeLoader)


def _block(value: object, indent: int) -> str:
    text = yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=10**6)
    return "".join(" " * indent + line for line in text.splitlines(keepends=True))


def without_hooks(text: str, swaps: list[Swap], path: str) -> str:
    settings = config.parse(text, path)
    if not ours_in(settings):
        return text
    wanted = _without_ours(settings)
    undone = reversed_in(text, swaps)
    try:
        remaining = config.parse(undone, path)
        if not ours_in(remaining) and _means_the_same(remaining, wanted):
            return undone
    except BadInput:
        pass  # the section has been edited since, and is written anew below
    for name in ("hooks", "plugins"):
        if wanted.get(name) != settings.get(name):
            text = _with_section(text, name, wanted[name])
    _require(text, wanted, path)
    return text


def _without_ours(settings: config.Settings) -> config.Settings:
    kept = dict(settings["hooks"])
    for event in ours_in(settings):
        kept[event] = [hook for hook in kept[event] if not _is_ours(hook)]
        if not kept[event]:
            del kept[event]
    if not has_plugin(settings):
        return {**settings, "hooks": kept}
    plugins = dict(settings["plugins"])
    if others := [name for name in plugins.pop("enabled") if name != _PLUGIN]:
        plugins["enabled"] = others
    return {**settings, "hooks": kept, "plugins": plugins}


def _with_section(text: str, name: str, section: config.Settings) -> str:
    """For a section that is no longer as it was written: Hermes saves the file in its own style."""
    root = _tree(text)
    key, last = [pair for pair in root.value if pair[0].value == name][-1]
    while isinstance(last, yaml.CollectionNode) and not last.flow_style:
        last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
    if root.flow_style:
        new = json.dumps({name: section})[1:-1]
    else:
        new = _block({name: section}, 0).rstrip("\n") if section else ""
    new = new.replace("\n", "\r\n" if "\r\n" in text else "\n")
    end = len(text[: last.end_mark.index].rstrip())
    rest = text[end:] if new else re.sub(r"^\r?\n", "", text[end:])
    return text[: key.start_mark.index] + new + rest


def _means_the_same(these: config.Settings, those: config.Settings) -> bool:
    """An empty list of hooks is as good as none."""

    def plain(settings: config.Settings) -> config.Settings:
        hooks = config.section(settings, "hooks")
        plugins = dict(config.section(settings, "plugins"))
        plugins["enabled"] = plugins.get("enabled") or []
        hooks = {event: value for event, value in hooks.items() if value}
        return {**settings, "hooks": hooks, "plugins": plugins}

    return plain(these) == plain(those)


def _require(text: str, wanted: config.Settings, path: str) -> None:
    try:
        is_right = _means_the_same(config.parse(text, path), wanted)
    except BadInput:
        is_right = False
    if not is_right:
        raise _not_editable(path)


def _not_editable(path: str) -> BadInput:
    hint = "Write it as plain lists under each event, without anchors. Nothing was changed."
    return BadInput("bad-settings", f"gitmem cannot edit the hooks section of {path}.", hint)
