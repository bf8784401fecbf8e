"""The settings: `.gitmem/config.toml` (committed), overridden by `.gitmem/local.toml`."""

from __future__ import annotations

from gitmem.errors import BadInput
from gitmem.record import Record
from gitmem.system import disk
from gitmem.text.document import Document, decode_leniently, read_lines
from gitmem.text.formats.message import FORMAT, check_format
from gitmem.text.plain import raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CONFIG_PATH = ".gitmem/config.toml"
LOCAL_PATH = ".gitmem/local.toml"
# Endings of the copies beside a settings file: as gitmem wrote it, and as the agent did.
OWN_COPY, AGENTS_COPY = ".written", ".held"

GUARDS = ("off", "guests", "outside", "all")  # from the weakest to the strictest


class Settings(Record):
    format: int = 1
    memory_dir: str = "memory"
    sessions_dir: str = "memory/sessions"
    include: list[str] = []
    exclude: list[str] = []
    allow_secrets: list[str] = []
    alarm_wal_entries: int = 1
    alarm_daily_lines: int = 3
    alarm_share: float = 0.5
    checkpoint_messages: int = 5
    checkpoint_minutes: float = 5.0
    startup_chars: int = 8000
    prune_days: float = 7.0
    knowledge_approved_by: str = ""
    lock_seconds: float = 20.0
    default_session: str = ""
    agents_dir: str = ""
    guard: str = "outside"


def new_config(memory_dir: str, sessions_dir: str) -> bytes:
    return f"""\
# gitmem's settings. This file is committed; local.toml beside it overrides it on one machine.
format = 1
memory_dir = "{memory_dir}"
sessions_dir = "{sessions_dir}"

# include = ["notes/*.md"]      # more files to track
# exclude = ["memory/tmp/*"]    # files to leave out
# allow_secrets = []            # false alarms: exact values, or names of rules
# guard = "outside"             # whose writes to orders and long-term memory wait for you
""".encode()


def parse(data: bytes, name: str) -> dict[str, Any]:
    """The file's keys, with the type of each known one checked."""
    import tomllib

    try:
        values = tomllib.loads(decode_leniently(data))
    except tomllib.TOMLDecodeError as error:
        raise _bad_settings(name, f"is not valid TOML: {error}") from None
    defaults = vars(Settings())
    for key, value in values.items():
        if key not in defaults:
            values[key] = None  # kept by name, so that `check` can point out the misspelling
            continue
        if isinstance(defaults[key], list) and isinstance(value, str):
            value = values[key] = [value]
        if problem := _problem(key, value, defaults[key]):
            raise _bad_settings(name, f"sets {key} to something that is not {problem}")
        if key in ("memory_dir", "sessions_dir"):
            values[key] = value.removeprefix("./").rstrip("/") or "."
    return values


def from_values(values: dict[str, Any]) -> Settings:
    """From what `parse` gives. A newer format is refused."""
    if values.get("format", FORMAT) != FORMAT:
        check_format(values["format"])
    return Settings(**{key: value for key, value in values.items() if value is not None})


def load(config: bytes | None, local: bytes | None = None) -> Settings:
    return from_values(parse(config or b"", CONFIG_PATH) | parse(local or b"", LOCAL_PATH))


def _problem(key: str, value: object, default: object) -> str | None:
    if isinstance(default, list):
        is_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
        return None if is_list else "a list of quoted texts"
    if isinstance(default, str):
        if not isinstance(value, str):
            return "a quoted text"
        if key == "guard" and value not in GUARDS:
            return '"off", "guests", "outside" or "all"'
        if key not in ("memory_dir", "sessions_dir"):
            return None
        parts = value.removeprefix("./").rstrip("/").split("/")
        is_root = parts in ([""], ["."]) and key == "memory_dir" and not value.startswith("/")
        is_inside = all(p and p.isprintable() and not p.startswith(".") for p in parts)
        return None if is_root or is_inside else "a folder inside the workspace"
    kinds = (int,) if isinstance(default, int) else (int, float)
    if type(value) in kinds and 0 <= value < 10**9:  # type: ignore[operator]
        return None
    return "a whole number of 0 or more" if isinstance(default, int) else "a number of 0 or more"


def _bad_settings(name: str, problem: str) -> BadInput:
    return BadInput("bad-settings", f"{name} {problem}.", f"Correct {name} in an editor.")


def write_local(path: str, data: bytes) -> None:
    """The copy tells the guard that this change is gitmem's own, and not the agent's."""
    disk.replace(path + OWN_COPY, data)
    disk.replace(path, data)


def with_value(data: bytes | None, key: str, value: object) -> bytes:
    """A settings file with one setting changed, or for None removed, and all else as it was."""
    import tomlkit

    document = Document(data)
    table = tomlkit.parse("".join(f"{line}\n" for line in document.lines))
    if value is None:
        table.pop(key, None)
    else:
        table[key] = value
    return document.rewritten(read_lines(raw(table.as_string())))
