"""OpenClaw's settings, read as it reads them. Only its own command ever writes them."""

from __future__ import annotations

import os

from gitmem.system import disk
from gitmem.text.document import decode_leniently

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.hosts.openclaw.installation import Installation

_DEEPEST_INCLUDE = 10


class Config:
    """Raises `ValueError` or `OSError` for settings that OpenClaw could not read either."""

    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self.files: list[str] = []  # all that was read, or looked for
        self.variables: dict[str, str] = {}  # those that a path has used
        self.unset: set[str] = set()
        self._root = self._load(installation.config, 0)
        self.has_includes = len(self.files) > 1

    def get(self, *keys: str) -> Any:
        return inside(self._root, *keys)

    def path(self, value: object) -> str | None:
        """A setting as an absolute path; None if it is none, or needs a variable that is unset."""
        if not isinstance(value, str) or not value.strip():
            return None
        text, *rest = value.strip().split("${")
        for part in rest:
            name, _, after = part.partition("}")
            if text.endswith("$") or not (name.isidentifier() and name == name.upper()):
                text = f"{text.removesuffix('$')}${{{part}"
            elif found := self._variable(name):
                text += found + after
            else:
                self.unset.add(name)
                return None
        return self._installation.absolute(text)

    def _variable(self, name: str) -> str | None:
        inline = self.get("env", "vars", name) or self.get("env", name)
        found = os.environ.get(name) or self._from_env_file(name) or inline
        found = found or self._installation.variables.get(name)
        if not isinstance(found, str):
            return None
        self.variables[name] = found
        return found

    def _from_env_file(self, name: str) -> str | None:
        self.files.append(path := f"{self._installation.state}/.env")
        for line in reversed(decode_leniently(disk.read(path) or b"").split("\n")):
            key, _, value = line.removeprefix("export ").partition("=")
            if key.strip() == name:
                return value.partition(" #")[0].strip().strip("\"'")
        return None

    def _load(self, path: str, depth: int) -> Any:
        if depth > _DEEPEST_INCLUDE:
            raise ValueError(f"{path} includes itself")
        self.files.append(path)
        data = disk.read(path)
        if data is None and depth:
            raise ValueError(f"{path} is missing")
        if not (text := decode_leniently(data or b"").strip()):
            return {}
        import json

        try:
            value = json.loads(text, strict=False)
        except ValueError:
            import json5  # a hundred times slower, and OpenClaw itself writes plain JSON

            value = json5.loads(text)
        return self._included(value, path, depth) if "$include" in text else value

    def _included(self, value: Any, path: str, depth: int) -> Any:
        if isinstance(value, list):
            return [self._included(part, path, depth) for part in value]
        if not isinstance(value, dict):
            return value
        own = {k: self._included(v, path, depth) for k, v in value.items() if k != "$include"}
        names = value.get("$include", [])
        merged = None
        for name in names if isinstance(names, list) else [names]:
            other = os.path.join(os.path.dirname(path), str(name))
            merged = _merged(merged, self._load(other, depth + 1))
        return _merged(merged, own) if own or merged is None else merged


def inside(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _merged(first: Any, second: Any) -> Any:
    if isinstance(first, list) and isinstance(second, list):
        return first + second
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {key: _merged(first.get(key), value) for key, value in second.items()}
    return second
