"""The trailers of an edit that the project's own git made. No reader has to ask that git again.

    Written-By: git
    Git-Commit: 4f2a9c1d07be...
    Git-Author: Ben Okafor
    Git-Lacks: 7-9,12/40 CLAUDE.md
    Git-Wrote: 9b31e0c55a12:3,5-6/42 CLAUDE.md
    Git-Writer: 9b31e0c55a12 Noor Haddad

`Git-Lacks` numbers the old version's lines that no commit or stash holds, and `Git-Wrote` the new
version's that another commit wrote. Each ends in the number of all lines, which `forget` may alter.
"""

from __future__ import annotations

from gitmem.git.questions import runs
from gitmem.store.folder_kinds import is_software_project
from gitmem.store.settings import CONFIG_PATH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Container, Iterable, Iterator, Mapping

    from gitmem.store.index import Change
    from gitmem.store.workspace import Store

    Trailer = tuple[str, str | None]

Writer = tuple[str, str]  # a commit of the project's, and its author

GIT = "git"  # a value of `Written-By`
KEEPS = "Git-Keeps"  # in a merge: this file stays as it is here, since it is the project's git's
_SHORT = 12


def within_reach(store: Store, paths: Iterable[str]) -> list[str]:
    """The notes that git may write. An agent that resets its own workspace does lose its memory."""
    notes = [path for path in paths if path != CONFIG_PATH and not store.layout.is_private(path)]
    is_hosts_own = any(profile.is_hosts_own for profile in store.profiles.values())
    is_gits = notes and not is_hosts_own and is_software_project(store.root, store.layout)
    return notes if is_gits else []


def is_by_git(change: Change | None) -> bool:
    return change is not None and f"\nWritten-By: {GIT}\n" in change.message


def opening(writer: Writer) -> list[Trailer]:
    return [("Written-By", GIT), ("Git-Commit", writer[0]), ("Git-Author", writer[1])]


def lacks(path: str, indexes: Collection[int], total: int) -> Trailer:
    return "Git-Lacks", _listed(path, indexes, total) if indexes else None


def wrote(path: str, writers: Mapping[int, Writer], total: int) -> Iterator[Trailer]:
    by_writer: dict[Writer, list[int]] = {}
    for index, writer in writers.items():
        by_writer.setdefault(writer, []).append(index)
    for (commit, author), indexes in by_writer.items():
        yield "Git-Wrote", f"{commit[:_SHORT]}:{_listed(path, indexes, total)}"
        yield "Git-Writer", f"{commit[:_SHORT]} {author}"


def lacking(change: Change, path: str, total: int) -> Container[int]:
    """The lines that git does not hold. Once their numbers have shifted, any may be one."""
    for value in change.trailers("Git-Lacks"):
        if value.partition(" ")[2] == path:
            return _indexes(value, total) or range(total)
    return ()


def writer_of(change: Change) -> Writer:
    commit, author = ("".join(change.trailers(name)[:1]) for name in ("Git-Commit", "Git-Author"))
    return commit, author


def writers_of(change: Change, path: str, total: int) -> list[Writer]:
    """For each line of the version that the change left. It speaks for those that came with it."""
    found = [writer_of(change)] * total
    authors = dict(value.partition(" ")[::2] for value in change.trailers("Git-Writer"))
    for commit, _, value in (each.partition(":") for each in change.trailers("Git-Wrote")):
        if value.partition(" ")[2] == path:
            for index in _indexes(value, total):
                found[index] = commit, authors.get(commit, "")
    return found


def words_for(writer: Writer) -> str:
    commit, author = writer
    return f"by git: commit {commit[:7]} of {author or 'an unknown author'}"


def _listed(path: str, indexes: Collection[int], total: int) -> str:
    spans = (f"{a + 1}" if a == b else f"{a + 1}-{b + 1}" for a, b in runs(indexes))
    return f"{','.join(spans)}/{total} {path}"


def _indexes(value: str, total: int) -> set[int]:
    """None if the list was made for another number of lines."""
    listed, _, stated = value.partition(" ")[0].partition("/")
    spans = [span.split("-") for span in listed.split(",")]
    if stated != str(total) or not all(end.isdecimal() for span in spans for end in span):
        return set()
    return {n for span in spans for n in range(max(int(span[0]) - 1, 0), min(int(span[-1]), total))}
