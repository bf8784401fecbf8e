"""`check` on git's own files: whatever would make `maintain` or `git fsck` fail."""

import os
import re
import shutil
from collections.abc import Iterator
from functools import partial

from gitmem.features.check.problems import Problem, for_each, some, start_afresh
from gitmem.git import pack_repair
from gitmem.git.program import run_git
from gitmem.git.refs import MAIN, is_oid
from gitmem.store.mending import refuse_converted
from gitmem.store.workspace import Store
from gitmem.system import disk
from gitmem.text.plain import count, one_line, shorten

# git makes these again by itself.
_SHORTCUTS = ("info/commit-graph", "info/commit-graphs", "pack/multi-pack-index")
_PACKED_REF = rb"# pack-refs with:.*\n|\^[0-9a-f]{40}\n|[0-9a-f]{40} refs/\S+\n"


def file_problems(store: Store) -> Iterator[Problem]:
    """Looked for before the history is read, since one of them makes that pointless."""
    refuse_converted(store)
    git_dir = store.git_dir
    if packs := pack_repair.damaged_packs(git_dir):
        yield Problem(
            code="damaged-pack",
            message=f"History has {count(len(packs), 'damaged pack file')}: "
            f"{some(os.path.basename(stem)[:17] for stem in packs)}.",
            mend=partial(for_each, partial(pack_repair.set_aside, git_dir), packs),
        )
    rows = (disk.read(f"{git_dir}/packed-refs") or b"").splitlines(keepends=True)
    if not all(map(_is_packed_ref, rows)):
        yield Problem(
            code="damaged-refs",
            message="The list of tags (packed-refs) has lines that git cannot read.",
            mend=partial(_drop_unreadable_refs, git_dir),
        )
    for folder in ("objects", "objects/pack", "objects/info", "refs"):
        path = f"{git_dir}/{folder}"
        if os.path.lexists(path) and not (os.path.isdir(path) and os.access(path, os.W_OK)):
            message = f"{path} is not a folder that gitmem can write to."
            yield Problem(code="no-permission", message=message, hint="Correct its owner and mode.")


def _is_packed_ref(row: bytes) -> bool:
    return re.fullmatch(_PACKED_REF, row) is not None


def _drop_unreadable_refs(git_dir: str) -> None:
    """A change's tag that goes with them is set again in the next round."""
    rows = (disk.read(f"{git_dir}/packed-refs") or b"").splitlines(keepends=True)
    whole = [row for row in rows if _is_packed_ref(row) and not row.startswith((b"#", b"^"))]
    disk.replace(f"{git_dir}/packed-refs", b"".join(whole))


def complaints_of_git(store: Store) -> Iterator[Problem]:
    """git has the last word, once our own examinations have found nothing."""
    if not (said := _fsck(store)) or not (said := _fsck(store)):  # twice: it may meet a repack
        return
    git_dir = store.git_dir
    shortcuts = [path for name in _SHORTCUTS if os.path.exists(path := f"{git_dir}/objects/{name}")]
    if broken := _broken_refs(store):
        yield Problem(
            code="broken-ref",
            message=f"A branch or tag points to nothing: {some(broken)}.",
            mend=partial(for_each, store.repo.refs.delete, broken),
        )
    elif shortcuts and not _fsck(store, "-c", "core.commitGraph=0", "-c", "core.multiPackIndex=0"):
        yield Problem(
            code="damaged-shortcut",
            message="A file that only speeds git up is damaged (its commit graph or pack index).",
            mend=partial(for_each, _delete, shortcuts),
        )
    else:
        yield Problem(
            code="git-fsck",
            message=f"git finds fault with the history: {said}",
            hint=f"See all of it with `gitmem git fsck`. {start_afresh(store)}",
        )


def _fsck(store: Store, *settings: str) -> str | None:
    """The first complaint, if git fails."""
    arguments = ("fsck", "--strict", "--no-dangling", "--no-progress")
    done = run_git(store.git_dir, *settings, *arguments, check=False)
    said = os.fsdecode(done.stderr.strip() or done.stdout.strip() or b"it failed")
    return shorten(one_line(said.partition("\n")[0]), 200) if done.returncode else None


def _broken_refs(store: Store) -> list[str]:
    refs = {f"refs/tags/{name}": oid for name, oid in store.repo.refs.tags().items()}
    for folder, _, names in os.walk(f"{store.git_dir}/refs"):
        for name in (os.path.relpath(f"{folder}/{name}", store.git_dir) for name in names):
            is_symbolic = (disk.read(f"{store.git_dir}/{name}") or b"").startswith(b"ref:")
            if name != MAIN and not name.endswith(".lock") and not is_symbolic:
                refs[name] = store.repo.refs.read(name) or ""
    return [
        name for name, oid in refs.items() if not (is_oid(oid) and store.repo.objects.find(oid))
    ]


def _delete(path: str) -> None:
    (shutil.rmtree if os.path.isdir(path) else disk.remove)(path)
