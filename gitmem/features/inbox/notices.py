"""What needs the owner's hand and is no change: a dead hook, a live secret, text past a cap."""

from __future__ import annotations

import xxhash

from gitmem.features.check import caps, hook_health
from gitmem.features.machine import past
from gitmem.features.sync import both_kept
from gitmem.features.sync.notices import notices
from gitmem.record import Notice
from gitmem.store.settings import CONFIG_PATH
from gitmem.text.document import read_lines
from gitmem.text.plain import hint_in
from gitmem.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from gitmem.history.versions import Versions
    from gitmem.store.project import Project
    from gitmem.store.workspace import Store

_CACHE = "inbox-masks-2"


def needing_a_hand(versions: Versions, project: Project) -> list[Notice]:
    """Those of another of the project's folders say which it is."""
    store = versions.store
    found = [*past.notices(store), *notices(store)]
    found += [*both_kept.notices(store), *caps.notices(store), *_live_secrets(versions, project)]
    if store.root == project.root or project.is_machine:
        found = [*hook_health.notices(store), *found]
    if store.root == project.root and not project.is_machine:
        return found
    folder = project.shown(store.root, "")
    return [
        notice.replace(
            message=f"In {folder}: {notice.message}", hint=hint_in(store.root, notice.hint)
        )
        for notice in found
    ]


def _live_secrets(versions: Versions, project: Project) -> Iterator[Notice]:
    """History has a mask where such a file has the secret, which the model still reads."""
    store = versions.store
    blobs = (
        {path: entry[1] for path, entry in versions.found.files.items()} if versions.found else {}
    )
    valid_for = (VERSION, store.settings.allow_secrets)
    saved: Any = store.cache.load(_CACHE, valid_for) or ({}, {})
    had_mask, earlier = saved
    has_mask = {
        blob: had_mask[blob] if blob in had_mask else _has_mask(versions.data(blob))
        for blob in blobs.values()
    }
    # Loading the secret rules costs as much as the rest of the list, so their answers are kept.
    answers: dict[int, list[str]] = {}
    holders = []
    for path in sorted(path for path, blob in blobs.items() if has_mask[blob]):
        data = store.worktree.read(path) or b""
        digest = xxhash.xxh3_128_intdigest(data)
        answers[digest] = earlier[digest] if digest in earlier else _secret_lines(store, data)
        if answers[digest] and path != CONFIG_PATH and store.scope.sees(path, data):
            holders.append((path, answers[digest]))
    if (has_mask, answers) != (had_mask, earlier):
        store.cache.save(_CACHE, valid_for, (has_mask, answers))
    for path, numbers in holders:
        from gitmem.features.findings.damage import way_out
        from gitmem.features.findings.pages import Pages

        where = ", ".join(numbers[:5]) + (", …" if len(numbers) > 5 else "")
        yield Notice(
            code="live-secret",
            message=f"{path} holds a secret (line {where}). History has only a mask for it, "
            "but the agent reads the file.",
            hint=f"If it is no secret, add it to allow_secrets in {CONFIG_PATH}. "
            + way_out(Pages(store, project, versions=versions), path),
        )


def _secret_lines(store: Store, data: bytes) -> list[str]:
    document = store.document(data)
    return [str(index + 1) for index in range(len(document.lines)) if document.holds_secret(index)]


def _has_mask(data: bytes | None) -> bool:
    from gitmem.text.secrets.masking import is_masked

    return is_masked("\n".join(read_lines(data)))
