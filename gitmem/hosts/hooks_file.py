"""A JSON settings file with hooks in Claude Code's form: adding gitmem's, and taking them out."""

from __future__ import annotations

import json
import os
import re
import shutil
from typing import TYPE_CHECKING, Any

from gitmem.errors import BadInput
from gitmem.hosts.swaps import Swap, between, reversed_in
from gitmem.system import disk

if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from gitmem.hosts.installing import Plan

    Group = dict[str, Any]


class HooksFile:
    """Read at once, so that a broken file stops an installer before it has changed anything."""

    def __init__(self, path: str, host: str) -> None:
        self.path = path
        self._ours = re.compile(rf"(?s)(.*[/ '])?gitmem'? hook {re.escape(host)}")
        self._text, self.settings = _read(path)
        self.swaps: list[Swap] = []  # what `add` did to the text, for `remove`

    def has_ours(self) -> bool:
        return bool(self.places_of_ours())

    def places_of_ours(self) -> list[tuple[str, int, int]]:
        """The event, the number of the group and the place in it, of each of gitmem's hooks."""
        return [
            (event, number, place)
            for event, groups in self.settings.get("hooks", {}).items()
            for number, group in enumerate(groups)
            for place, hook in enumerate(group.get("hooks", []))
            if self._ours.fullmatch(str(hook.get("command")))
        ]

    def add(self, plan: Plan, groups: dict[str, Group]) -> list[str]:
        """Put one group under each event. Returns what was not there before, for `remove`."""
        absent = {
            "folder": not os.path.isdir(os.path.dirname(self.path)),
            "file": self._text is None,
            "hooks": "hooks" not in self.settings,
            **{event: event not in self.settings.get("hooks", {}) for event in groups},
        }
        before = json.dumps(self.settings)
        for event, group in groups.items():
            present = self.settings.setdefault("hooks", {}).setdefault(event, [])
            if group not in present:
                present[:] = [*self._without_ours(present), group]
        if json.dumps(self.settings) != before:
            text = self._written_anew()
            self.swaps = [] if self._text is None else [between(self._text, text)]
            plan.step(f"add hooks to {self.path}: {', '.join(groups)}", lambda: self._write(text))
        return [name for name, is_absent in absent.items() if is_absent]

    def remove(self, plan: Plan, made: Collection[str] | None, swaps: Sequence[Swap] = ()) -> None:
        """Without a record of what `add` made, as in a clone, whatever is left empty goes."""
        if not self.has_ours():
            return
        hooks = self.settings["hooks"]
        made = ["hooks", *hooks] if made is None else made
        for event, groups in list(hooks.items()):
            hooks[event] = self._without_ours(groups)
            if groups and not hooks[event] and event in made:
                del hooks[event]
        if not hooks and "hooks" in made:
            del self.settings["hooks"]
        if not self.settings and "file" in made:
            plan.step(f"remove {self.path}", lambda: self._delete("folder" in made))
        else:
            undone = reversed_in(self._text or "", swaps)
            text = undone if self._is_meant_by(undone) else self._written_anew()
            plan.step(f"take gitmem's hooks out of {self.path}", lambda: self._write(text))

    def _is_meant_by(self, text: str) -> bool:
        try:
            return bool(_parse(text) == self.settings)
        except ValueError:
            return False

    def _without_ours(self, groups: list[Group]) -> list[Group]:
        kept = []
        for group in groups:
            hooks = group.get("hooks", [])
            others = [hook for hook in hooks if not self._ours.fullmatch(str(hook.get("command")))]
            if others == hooks:
                kept.append(group)
            elif others:
                kept.append({**group, "hooks": others})
        return kept

    def _written_anew(self) -> str:
        """With the old file's indentation and line ends."""
        old = self._text or "\n"
        indent = re.search(r"\n([ \t]+)\S", old)
        is_one_line = indent is None and len(old.strip()) > 2
        text = json.dumps(
            self.settings,
            indent=None if is_one_line else indent[1] if indent else 2,
            ensure_ascii=old.isascii() and "\\u" in old,
        )
        text = text.replace("\n", "\r\n" if "\r\n" in old else "\n") + old[len(old.rstrip()) :]
        mark = "\ufeff" if old.startswith("\ufeff") else ""
        return mark + text

    def _write(self, text: str) -> None:
        replace_settings(self.path, text.encode(errors="backslashreplace"))

    def _delete(self, with_folder: bool) -> None:
        os.unlink(self.path)
        if with_folder and not os.listdir(os.path.dirname(self.path)):
            os.rmdir(os.path.dirname(self.path))


def replace_settings(path: str, data: bytes) -> None:
    """In one step, with the old file's mode, and through a link to it."""
    target = os.path.realpath(path)
    disk.make_folders(os.path.dirname(target))
    staged = f"{target}.gitmem-new"
    exists = os.path.exists(target)
    disk.write(staged, data, 0o600 if exists else 0o666)
    if exists:
        shutil.copymode(target, staged)
    disk.sync([staged])
    os.rename(staged, target)


def _read(path: str) -> tuple[str | None, dict[str, Any]]:
    data = disk.read(path)
    hint = "Correct it in an editor, then run this again. Nothing was changed."
    try:
        text = None if data is None else data.decode()
        settings = _parse(text or "")
    except ValueError as error:
        raise BadInput("bad-settings", f"{path} is not valid JSON: {error}.", hint) from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(
        _are_objects(groups) and all(_are_objects(group.get("hooks", [])) for group in groups)
        for groups in hooks.values()
    ):
        raise BadInput("bad-settings", f"{path} is not in the form that its host reads.", hint)
    return text, settings


def _parse(text: str) -> Any:
    return json.loads(text.removeprefix("\ufeff").strip() or "{}")


def _are_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
