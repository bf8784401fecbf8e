"""Two machines' settings, merged by key where their lines do not make one valid file."""

import tomllib
from typing import Any

from gitmem.store import settings
from gitmem.store.settings import CONFIG_PATH, GUARDS
from gitmem.text.document import Document, decode_leniently, read_lines


def merged_by_key(base: bytes | None, ours: bytes, theirs: bytes) -> tuple[bytes, dict[str, Any]]:
    """The file, and the value that was chosen for each key that both set differently."""
    data, second = sorted((ours, theirs))  # so that every machine gets the same
    old, one, other = (_values(side or b"") for side in (base, data, second))
    chosen = {}
    for key in one | other:
        was, value, rival = old.get(key), one.get(key), other.get(key)
        if rival in (was, value):
            continue
        if value == was:
            value = rival
        elif isinstance(value or rival, list):
            value = _merged_list(was or [], value or [], rival or [])
        else:
            value = chosen[key] = _chosen(
                key, [each for each in (value, rival) if each is not None]
            )
        data = settings.with_value(data, key, value)
    document, known = Document(data), set(read_lines(base))
    comments = [x for x in read_lines(second) if x.lstrip().startswith("#") and x not in known]
    added = [line for line in comments if line not in document.lines]
    return document.rewritten([*document.lines, *added]), chosen


def _values(data: bytes) -> dict[str, Any]:
    """With the settings that only a later release knows."""
    written = tomllib.loads(decode_leniently(data)).items()
    known = {k: v for k, v in settings.parse(data, CONFIG_PATH).items() if v is not None}
    return {k: v for k, v in written if isinstance(v, str | int | float)} | known


def _merged_list(base: list[str], one: list[str], other: list[str]) -> list[str]:
    both = dict.fromkeys([*one, *other])
    return [item for item in both if item not in base or (item in one and item in other)]


def _chosen(key: str, values: list[Any]) -> Any:
    """No machine loses a guard that it had."""
    return max(values, key=GUARDS.index) if key == "guard" else values[0]
