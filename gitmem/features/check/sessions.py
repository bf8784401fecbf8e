"""`check` on the session files: whose they are, who can read them, and their entries."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from gitmem.features.check.problems import Problem, some
from gitmem.features.watchdog.verify import Watch
from gitmem.history import queries
from gitmem.history.session_files import file_of
from gitmem.history.versions import Versions
from gitmem.store.host import all_hosts
from gitmem.store.index import Change, Step
from gitmem.store.transaction import BaseTransaction
from gitmem.store.workspace import Store
from gitmem.store.worktree import Untracked
from gitmem.text.formats.entries import entry_id, parse_entries
from gitmem.text.formats.keys import key_line
from gitmem.text.formats.message import OUTSIDE_KINDS, is_id
from gitmem.text.plain import count, shell_path, shell_word

# What an outside edit takes out is the watchdog's to judge: it knows a rewording from a loss.
_MAY_REMOVE = ("distill", "prune", "rollback", "restore", "session", "forget", *OUTSIDE_KINDS)


def file_problems(store: Store) -> Iterator[Problem]:
    layout, worktree = store.layout, store.worktree
    for folder in (layout.sessions, layout.checkpoints):
        owners: dict[str, list[str]] = {}
        for path in worktree.notes_in(folder):
            if key := worktree.key_of(path):
                owners.setdefault(key, []).append(path)
            else:
                yield Problem(
                    code="no-key-line",
                    message=f"{path} has no key line, so no session reads it.",
                    hint=f"Give it to its session: gitmem session adopt {shell_word(path)} KEY",
                )
        for paths in owners.values():
            if len(paths) > 1:
                yield Problem(
                    code="doubled-key",
                    message=f"These files belong to the same session: {some(paths)}.",
                    hint="Move their text into the one with the shortest name; delete the others.",
                )
    if worktree.exists(buffer := f"{layout.memory}working-buffer.md"):
        yield Problem(
            code="working-buffer",
            message=f"{buffer} holds one conversation's messages where every session can read.",
            hint=f"Give it to its session: gitmem session adopt {shell_word(buffer)} KEY",
        )
    for host in all_hosts():
        yield from (Problem(**vars(notice)) for notice in host.findings(store))


def entry_problems(store: Store) -> Iterator[Problem]:
    store.index.catch_up()  # on a long history this takes a while, so not under the lock
    with store.locked():
        versions = Versions(store).with_all_edits()
        steps = _session_steps(store)
        files = versions.found.files if versions.found else {}
        held = {
            path: [entry.id for _, entry in parse_entries(versions.lines(item[1])) if entry.id]
            for path, item in files.items()
            if store.layout.is_session_file(path)
        }
        found = [
            *_lost_to_edits(versions),
            *_dropped(versions, steps, held),
            *_unknown(versions, steps, held),
        ]
    yield from found
    counts = Counter(entry for ids in held.values() for entry in ids)
    for path, ids in held.items():
        if doubled := {_shown(entry) for entry in ids if counts[entry] > 1}:
            yield Problem(
                code="doubled-entry",
                message=f"{path} has an entry whose ID stands more than once: {some(doubled)}.",
                hint="Delete the copy, or take the id comment off it.",
            )


def _session_steps(store: Store) -> list[Step]:
    """Every change to a session file but the plain additions, which are nearly all."""
    steps = []
    for folder in set(store.layout.private_folders):
        steps += queries.uncommon_steps_under(store, folder)
    return [step for step in steps if store.layout.is_session_file(step.path)]


def _ids(lines: Iterable[str]) -> set[str]:
    return {found for line in lines if (found := entry_id(line))}


def _lost_to_edits(versions: Versions) -> Iterator[Problem]:
    watch = Watch(versions)
    for loss in watch.examine():
        if versions.store.layout.is_session_file(loss.path) and watch.alarm(loss):
            lost = _ids(loss.lost_lines)
            if lost:
                yield Problem(
                    code="missing-entry",
                    message=f"An edit took {count(len(lost), 'entry')} out of {loss.path}: "
                    f"{some(map(_shown, lost))}.",
                    hint=f"Run `gitmem restore {shell_path(loss.path)}`, or if it was meant, "
                    "`gitmem snapshot --accept`.",
                )


def _dropped(
    versions: Versions, steps: list[Step], held: dict[str, list[str]]
) -> Iterator[Problem]:
    """Logged entries that went missing in a change which had no business removing them."""
    store = versions.store
    logged = queries.ids(store, kind="wal")
    logged.difference_update(*held.values())
    for step in [*steps, *versions.live_steps.values()]:
        if logged and step.kind in _MAY_REMOVE and store.layout.is_session_file(step.path):
            logged -= _ids(versions.lines(step.old)) - _ids(versions.lines(step.new))
    for entry in sorted(logged):
        change = queries.changes(store, id=entry)[0]
        for step in queries.steps(store, seq=change.seq):
            lines = versions.lines(step.new)
            # After a `forget`, the change is still there but adds nothing.
            for span in [span for span, found in parse_entries(lines) if found.id == entry][:1]:
                yield Problem(
                    code="missing-entry",
                    message=f"The entry {entry} was logged in {step.path} and is gone, "
                    "though nothing removed it on purpose.",
                    mend=partial(_put_back, store, change, lines[span.start : span.stop]),
                )


def _put_back(store: Store, logged: Change, entry: list[str]) -> None:
    if logged.session is None:
        return
    change = BaseTransaction(store, store.inspect_edits)
    path = file_of(store, logged.session, store.layout.sessions)
    try:
        lines = change.read(path).lines or [key_line(logged.session)]
    except Untracked:
        return
    change.write_lines(path, [*lines, *entry])
    change.commit(store.draft("restore", "1 entry").replace(session=logged.session))


def _unknown(
    versions: Versions, steps: list[Step], held: dict[str, list[str]]
) -> Iterator[Problem]:
    unknown = {entry for ids in held.values() for entry in ids}
    unknown -= queries.ids(versions.store)
    # Entries that were there before this history began, or were imported, keep their IDs.
    start = queries.first_snapshot(versions.store)
    for step in steps:
        if unknown and (step.kind == "import" or step.seq == start):
            unknown -= _ids(versions.lines(step.new))
    for path, ids in held.items():
        if strange := unknown.intersection(ids):
            yield Problem(
                code="unknown-entry",
                message=f"{path} has an entry with an ID that history does not know: "
                f"{some(map(_shown, strange))}.",
                hint="Take the id comment off it; it then counts as typed into the file.",
            )


def _shown(entry: str) -> str:
    """An id comment can be made to hold any text, and no finding quotes a note."""
    return entry if is_id(entry) else "(malformed)"
