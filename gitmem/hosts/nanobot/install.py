"""nanobot runs no hooks, so there is nothing to install."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitmem.errors import BadInput

if TYPE_CHECKING:
    from gitmem.hosts.installing import Place, Plan

_PROBLEM = "nanobot has no hooks for gitmem to use."


def install(plan: Plan, place: Place, no_plugin: bool) -> None:
    hint = "Run `gitmem init` in its workspace, and `gitmem heartbeat` on a timer."
    raise BadInput("bad-call", _PROBLEM, hint)


def uninstall(plan: Plan, place: Place) -> None:
    raise BadInput("bad-call", _PROBLEM, "There is nothing to take out.")
