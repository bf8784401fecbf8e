"""Which instruction files Codex loads, and how much of them."""

from __future__ import annotations

import os

from gitmem.errors import Refused
from gitmem.hosts.codex import config, places
from gitmem.record import Notice
from gitmem.store.host import Cap
from gitmem.store.scan import scan
from gitmem.text.document import Document
from gitmem.text.plain import shell_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store, Transaction

_PROJECT_BYTES = 32_768
_SUMMARY_VERSION = "v1"


def caps(store: Store) -> list[Cap]:
    """One budget serves all files from the project's root down, so a deep one gets the rest."""
    budget = config.of_project(store.root).get("project_doc_max_bytes")
    budget = budget if isinstance(budget, int) else _PROJECT_BYTES
    sizes = _loaded_sizes(store)
    found = []
    for path in sizes:
        above = [other for other in sizes if other != path and path.startswith(_folder_of(other))]
        taken = sum(sizes[other] for other in above)
        shared = f" (the files above it take {taken:,} of its {budget:,})" if above else ""
        cap = Cap(
            path=path,
            most=max(0, budget - taken),
            unit="bytes",
            effect=f"Codex leaves the rest out{shared}",
            hint="Shorten it, or raise project_doc_max_bytes in Codex's config.toml.",
        )
        found.append(cap)
    return found


def _loaded_sizes(store: Store) -> dict[str, int]:
    names = (places.AGENTS, places.OVERRIDE)
    folders = {_folder_of(path) for path in scan(store).files if os.path.basename(path) in names}
    paths = [folder + places.loaded_in(f"{store.root}/{folder}") for folder in sorted(folders)]
    on_disk = {path: f"{store.root}/{path}" for path in paths}
    return {path: os.path.getsize(full) for path, full in on_disk.items() if os.path.isfile(full)}


def _folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


def _fallback(root: str) -> str | None:
    """The file that Codex loads at the root for want of an AGENTS.md."""
    if os.path.exists(f"{root}/{places.loaded_in(root)}"):
        return None
    names = config.of_project(root).get("project_doc_fallback_filenames")
    named = map(str, names) if isinstance(names, list) else ()
    return next((name for name in named if os.path.isfile(f"{root}/{name}")), None)


def notices(store: Store) -> list[Notice]:
    name = _fallback(store.root)
    if name is None or store.layout.why_untracked(name) is None:
        return []
    message = f"Codex loads {name} in place of {places.AGENTS}, and it is not guarded."
    hint = f'Add it to .gitmem/config.toml: include = ["{name}"]'
    return [Notice(code="not-guarded", message=message, hint=hint)]


def check_write(change: Transaction, path: str) -> None:
    """Refuse a write after which Codex would drop a whole file."""
    root, data = change.store.root, change.writes[path]
    if path == places.SUMMARY and root in places.memories():
        first = [_SUMMARY_VERSION]
        if (
            data
            and Document(data).lines[:1] != first
            and change.read(path).lines[:1] in ([], first)
        ):
            problem = f"Codex throws {path} away unless its first line is {_SUMMARY_VERSION}."
            hint = (
                f"Nothing was written. A rule for every project goes in {places.home()}/AGENTS.md."
            )
            raise Refused("not-loaded", problem, hint)
    elif path == places.AGENTS and root != places.home() and (name := _fallback(root)):
        problem = f"With a new {path}, Codex would no longer load {name}."
        raise Refused(
            "not-loaded", problem, f"Propose it with --to {shell_path(name)}, or use --direct."
        )
