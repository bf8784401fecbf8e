"""Which OpenClaw a folder belongs to: where that keeps its state and its settings."""

from __future__ import annotations

import os

from gitmem.record import Record
from gitmem.store.profiles import INSTALLED
from gitmem.store.state import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.store.workspace import Store

_PLACING_VARIABLES = ("OPENCLAW_STATE_DIR", "OPENCLAW_HOME")


class Installation(Record):
    home: str  # what `~` means in its settings
    state: str
    config: str
    default_workspace: str
    stores: str  # the folder that has one for each agent's transcripts
    # From the installer: the gateway's variables, and where OpenClaw said each agent works.
    variables: dict[str, str] = {}
    answers: dict[str, dict[str, str]] = {}

    def absolute(self, path: str) -> str:
        return _absolute(path, self.home)


def _absolute(path: str, home: str) -> str:
    is_in_home = path == "~" or path.startswith("~/")
    return os.path.realpath(home + path[1:] if is_in_home else path)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def from_environment(likely_state: str | None = None) -> Installation:
    """The one that the `openclaw` command would use here."""
    home = os.path.realpath(os.path.expanduser(_variable("OPENCLAW_HOME") or "~"))
    named_state = _variable("OPENCLAW_STATE_DIR") or likely_state
    state = _absolute(named_state or "~/.openclaw", home)
    profile = _variable("OPENCLAW_PROFILE")
    has_profile = not named_state and profile.lower() not in ("", "default")
    workspace = f"~/.openclaw-{profile}/workspace" if has_profile else f"{state}/workspace"
    return Installation(
        home=home,
        state=state,
        config=_absolute(_variable("OPENCLAW_CONFIG_PATH") or f"{state}/openclaw.json", home),
        default_workspace=_absolute(_variable("OPENCLAW_WORKSPACE_DIR") or workspace, home),
        stores=f"{state}/agents",
    )


def of_folder(root: str) -> Installation:
    """A terminal seldom has the gateway's variables, so the installer's record stands in."""
    record = install_record(root)
    if any(map(_variable, _PLACING_VARIABLES)):
        found = from_environment()
        if found.state != record.get("state"):
            return found
    try:
        return Installation(**record["installation"])
    except (KeyError, TypeError):
        parent = os.path.dirname(agents_folder(root))
        is_in_state = os.path.basename(parent).startswith(".openclaw")
        return from_environment(record.get("state") or (parent if is_in_state else None))


def of_store(store: Store) -> Installation:
    if named := store.settings.agents_dir:
        stores = os.path.normpath(os.path.join(store.root, os.path.expanduser(named)))
        state = os.path.dirname(stores)
        return from_environment(state).replace(state=state, stores=stores)
    return of_folder(store.root)


def install_record(root: str) -> dict[str, Any]:
    try:
        if not (text := State(root).read(f"{INSTALLED}.openclaw")):
            return {}
        import json

        record = json.loads(text)
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def agents_folder(root: str) -> str:
    """The folder that OpenClaw calls the workspace: ours may be its `memory/` alone."""
    return os.path.dirname(root) if os.path.basename(root) == "memory" else root
