"""What an erasure leaves, so that `forget` can say where the words still stand."""

import os
from collections.abc import Iterator

from gitmem.features.forget.erasure import Erasure
from gitmem.features.forget.history_filter import Rewriter
from gitmem.features.search.fulltext import unreadable_notes
from gitmem.store import create
from gitmem.store.host import all_hosts
from gitmem.store.scan import scan
from gitmem.store.workspace import Store
from gitmem.text.document import decode_leniently, read_lines
from gitmem.text.plain import count, from_raw

Edits = dict[str, tuple[bytes, bytes | None]]  # by path: a live file, and what is left of it
_SEARCHED_BYTES = 64 * 1024 * 1024


def remaining(store: Store, erasure: Erasure, rewriter: Rewriter) -> Iterator[str]:
    """The places that cannot be changed without harm to something else."""
    found = scan(store)

    def named(path: str) -> str:
        is_shown = store.scope.all_sessions or not store.layout.is_private(path)
        return path if is_shown else "a session file"

    def holds(data: bytes | None) -> bool:
        text = from_raw(data or b"")
        return erasure.words(text) != text

    if rewriter.kept_in_settings:
        yield "the settings, which would not work without them"
    for path in sorted(erasure.likely_paths - erasure.paths):
        yield f"the past of {named(path)}, if that is an earlier name (use --path)"
    if not erasure.spares_entries:
        for path in sorted(rewriter.paths_seen.union(found.files)):
            if erasure.words(path) != path:
                yield f"the name of {named(path)} (use --path)"
        if any(erasure.words(key) != key for key in erasure.kept_keys):
            yield "a session's key (use --from-session, then --text again)"
    for top in (*(skipped.path for skipped in found.skipped), ".gitmem/rescued"):
        for path in _files_at(store.root, top):
            if holds(_start_of(f"{store.root}/{path}")):
                yield f"{named(path)}, which is not tracked"


def warn_of_look_alikes(store: Store, erasure: Erasure, edits: Edits) -> None:
    """The same words in another entry, or words too few to tell a copy from chance."""
    files = 0
    if erasure.spares_entries:
        for path in scan(store).files:
            if erasure.short_texts or store.layout.is_private(path):
                data = edits[path][1] if path in edits else store.worktree.read_checked(path)
                text = decode_leniently(data or b"")
                files += erasure.words(text) != text or any(x in text for x in erasure.short_texts)
    if files:
        store.warnings.append(
            f"The same words stand in {count(files, 'file')}, not as a copy, and stay. "
            "To erase them everywhere, use --text."
        )


def warn_of_other_encodings(store: Store, text: str) -> None:
    """ASCII is found in any encoding, and other words only in the common ones."""
    if not text.isascii():
        live = ((path, store.worktree.read_checked(path)) for path in sorted(scan(store).files))
        notes = ((path, read_lines(data)) for path, data in live if store.scope.sees(path, data))
        store.warnings += unreadable_notes(store, text, notes)


def out_of_reach(store: Store) -> Iterator[str]:
    yield "the conversation's transcript"
    for host in all_hosts():
        yield from host.own_copies(store)
    if outer := create.enclosing_repository(store.root):
        yield f"the repository in {outer}, if it has committed these files"
    if remote := store.state.read("remote"):
        yield f"{remote} and the other machines, until each runs `gitmem sync`"
    yield "backups, exported reports and clones made with plain git"


def _files_at(root: str, path: str) -> Iterator[str]:
    if os.path.islink(f"{root}/{path}"):
        return
    yield path
    for folder, _, names in os.walk(f"{root}/{path}"):
        yield from (os.path.relpath(f"{folder}/{name}", root) for name in names)


def _start_of(path: str) -> bytes | None:
    try:
        if os.path.isfile(path) and not os.path.islink(path):
            with open(path, "rb") as file:
                return file.read(_SEARCHED_BYTES)
    except OSError:
        pass  # what we cannot read, we cannot name as a copy
    return None
