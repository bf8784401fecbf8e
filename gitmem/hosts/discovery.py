"""`install` without a host's name: find the hosts that are here, and set each one up."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from gitmem.errors import BadInput
from gitmem.git.checkouts import checkout_of
from gitmem.hosts.installing import Place, Plan, install
from gitmem.store.folder_kinds import holds_code
from gitmem.store.host import all_hosts
from gitmem.store.profiles import FOLDERS
from gitmem.store.project import Excusing, from_home
from gitmem.system import disk

if TYPE_CHECKING:
    from collections.abc import Callable

    from gitmem.store.host import Host


def install_all(place: Place, dry_run: bool, ask: Callable[[str], bool] | None) -> Plan:
    """One host that fails does not stop the others, and the exit code tells."""
    hosts = [host for host in all_hosts() if host.is_on_this_machine()]
    places = {host.name: its for host in hosts if (its := _place_for(host, place))}
    total = Plan(host=", ".join(places), dry_run=dry_run)
    elsewhere = [host.name for host in hosts if host.name not in places]
    if elsewhere:
        total.warnings.append(
            f"Not set up for {' and '.join(elsewhere)}, since this folder is no project. "
            "In each project that you work on, run: gitmem install"
        )
    if not places:
        hint = f"Name one of {', '.join(FOLDERS)}, or guard this folder's notes with: gitmem init"
        raise BadInput(
            "no-host", "No agent's host was found to set up here.", *total.warnings or [hint]
        )
    if ask and not dry_run:
        preview = _in_each(Plan(host=total.host, dry_run=True), places)
        if preview.changes and not ask("\n".join(["This will guard:", *preview.guards, "Go on?"])):
            return total
    return _in_each(total, places)


def _place_for(host: Host, place: Place) -> Place | None:
    """A coding host is set up for one project. The others know where their agents work."""
    folder = place.project()
    if not host.works_in_projects:
        return place if place.named and host.owns(folder) else place.replace(named=None)
    is_home = f"{os.path.realpath(os.path.expanduser('~'))}/".startswith(f"{folder.rstrip('/')}/")
    if is_home or any(each.owns(folder) for each in all_hosts()):
        return None
    names = disk.names_in(folder)
    return place if checkout_of(folder) or holds_code(names) or "AGENTS.md" in names else None


def _in_each(total: Plan, places: dict[str, Place]) -> Plan:
    steps = []
    for host, place in places.items():
        with Excusing(total.warnings if len(places) > 1 else None, host):
            plan = install(place, host, total.dry_run)
            total.guards.append(f"{host}: {', '.join(map(from_home, plan.workspaces))}")
            for name in ("workspaces", "changes", "permissions", "warnings"):
                known = getattr(total, name)
                known += [each for each in getattr(plan, name) if each not in known]
            steps += [f"{host}: {plan.next}"] if plan.changes and plan.next else []
    return total.replace(next="\n".join(steps) or None)
