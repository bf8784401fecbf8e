"""Reading Hermes's `config.yaml`."""

from __future__ import annotations

from typing import Any

import yaml

from gitmem.errors import BadInput
from gitmem.hosts.hermes import places
from gitmem.system import disk

Settings = dict[str, Any]
CORRECT_IT = "Correct it in an editor, then run this again. Nothing was changed."


def parse(text: str | bytes, path: str) -> Settings:
    """The error names the place alone, since the file may hold keys."""
    try:
        settings = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" (line {mark.line + 1})" if mark else ""
        raise BadInput("bad-settings", f"{path} is not valid YAML{where}.", CORRECT_IT) from None
    if not isinstance(settings, dict | None):
        raise BadInput("bad-settings", f"{path} is not in the form that Hermes reads.", CORRECT_IT)
    return settings or {}


def read_leniently(home: str) -> Settings:
    """Hermes too falls back on its defaults when it cannot read the file."""
    path = f"{home}/{places.CONFIG}"
    try:
        return parse(disk.read(path) or b"", path)
    except (BadInput, OSError):
        return {}


def section(settings: Settings, name: str) -> Settings:
    value = settings.get(name)
    return value if isinstance(value, dict) else {}
