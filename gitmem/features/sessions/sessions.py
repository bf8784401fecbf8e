"""`session`: making, describing, pausing and removing a conversation's notes."""

from __future__ import annotations

import time

from gitmem.errors import BadInput, Refused
from gitmem.features.sessions import given
from gitmem.features.sessions.candidates import candidates
from gitmem.features.sessions.notebook import Notebook, all_keys
from gitmem.history import queries
from gitmem.history.delivery import Applied, Delivery, deliver
from gitmem.history.patches import FilePatch, preview
from gitmem.history.session_files import file_of, move_all
from gitmem.record import Receipt, Record, Result
from gitmem.store import settings
from gitmem.store.host import serves_many_chats
from gitmem.store.scope import other_session
from gitmem.store.settings import CONFIG_PATH
from gitmem.text.formats import session_state
from gitmem.text.formats.entries import PAUSED_LINE, Entry
from gitmem.text.formats.keys import check_key, file_stem, key_line, key_of
from gitmem.text.formats.message import FROM_WAL
from gitmem.text.plain import count, one_line, shell_word, slug
from gitmem.text.times import to_second

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from gitmem.git.commits import Draft
    from gitmem.store.workspace import Store, Transaction

OUTSIDE_MEMORY = "memory-sessions"


class SessionChanged(Receipt):
    session: str
    path: str | None = None
    is_default: bool = False
    dry_run: bool = False
    files: list[FilePatch] = []  # of a dry run


class SessionRow(Record):
    """`name`, `goal` and `phase` are None for a session that the caller may not read."""

    session: str
    entries: int
    paused: bool
    current: bool
    updated: str | None
    name: str | None = None
    goal: str | None = None
    phase: str | None = None


class Sessions(Result):
    sessions: list[SessionRow]
    hidden: int


class SessionView(Result):
    session: str
    path: str | None
    paused: bool
    name: str | None
    goal: str | None
    phase: str | None
    plan: str | None
    questions: list[str]
    topics: list[str]
    entries: list[Entry]
    checkpoint: str | None


def _draft(store: Store, action: str, detail: str = "") -> Draft:
    return store.draft("session", f"{action} {detail}", ("Action", action))


def _commit(
    change: Transaction, key: str, path: str, action: str, detail: str = ""
) -> SessionChanged:
    receipt = change.commit(_draft(change.store, action, detail).replace(session=key))
    return SessionChanged(**vars(receipt), session=key, path=path)


def _shares_default(store: Store) -> bool:
    """Where a host serves many chats, each group would inherit a default session."""
    return not store.settings.default_session and serves_many_chats(store.root)


def new(store: Store, name: str | None) -> SessionChanged:
    title = given.label(store, name, "name") or time.strftime("%Y-%m-%d-%H%M%S")
    key = check_key(title if ":" in title else f"agent:main:{slug(title)}")
    with store.transaction() as change:
        if key in all_keys(store):
            hint = f"Go on with it: gitmem session load {shell_word(key)}"
            raise BadInput("session-exists", f"The session {key} exists already.", hint)
        notebook = Notebook(store, key, change)
        named = [title] if name and ":" not in title else []
        path = notebook.path
        change.write_lines(path, session_state.with_values(notebook.lines, "name", named))
        result = _commit(change, key, path, "new")
        try:
            if not _shares_default(store):
                store.set_local("default_session", key)
                result.is_default = True
        except OSError as error:  # the session is made all the same
            store.warnings.append(f"It could not be made the default: {error.strerror}.")
    return result


def _known(store: Store, name: str | None) -> str:
    """A session by its key, or by the name that `session new` was given."""
    if name is None:
        return store.scope.require_session()
    keys = all_keys(store)
    for key in (name, f"agent:main:{slug(name)}"):
        if key in keys:
            return key
    raise BadInput(
        "unknown-session",
        f"There is no session {store.secrets.mask_text(one_line(name))[:80]!r}.",
        "Keys are case-sensitive. See them with: gitmem session list",
    )


def load(store: Store, name: str) -> SessionChanged:
    key = _known(store, name)
    if _shares_default(store):
        raise Refused(
            "shared-default",
            "In an OpenClaw workspace every group chat would inherit a default session.",
            f"Set it for this shell instead: export GITMEM_SESSION={shell_word(key)}",
        )
    with store.locked():
        store.set_local("default_session", key)
    if store.caller.session is None and store.scope.session not in (
        key,
        store.settings.default_session,
    ):
        store.warnings.append("GITMEM_SESSION is set, and goes before the default.")
    return SessionChanged(session=key, is_default=True)


def _first(notebook: Notebook, field: str) -> str | None:
    return next(iter(session_state.values(notebook.lines, field)), None)


def list_sessions(store: Store) -> Sessions:
    """Where there is a default session there is one user, who may see the other keys."""
    store.settle()
    updated = queries.last_active(store)
    keys = all_keys(store)
    rows = []
    for key in keys:
        is_readable = store.scope.sees_session(key)
        if is_readable or store.settings.default_session:
            notebook = Notebook(store, key)
            about = {f: _first(notebook, f) for f in ("name", "goal", "phase") if is_readable}
            row = SessionRow(
                session=key,
                entries=len(notebook.entries()),
                paused=notebook.is_paused,
                current=key == store.scope.session,
                updated=to_second(updated[key]) if key in updated else None,
            )
            rows.append(row.replace(**about))
    return Sessions(sessions=rows, hidden=len(keys) - len(rows))


def show(store: Store, name: str | None) -> SessionView:
    store.settle()
    key = _known(store, name)
    if not store.scope.sees_session(key):
        raise other_session("That session's file")
    notebook = Notebook(store, key)
    held = candidates(notebook, FROM_WAL)
    return SessionView(
        session=key,
        path=notebook.paths[0] if notebook.paths else None,
        paused=notebook.is_paused,
        name=_first(notebook, "name"),
        goal=_first(notebook, "goal"),
        phase=_first(notebook, "phase"),
        plan=_first(notebook, "plan"),
        questions=session_state.values(notebook.lines, "questions"),
        topics=session_state.values(notebook.lines, "topics"),
        entries=[found.entry.replace(id=found.id or None) for found in held],
        checkpoint=notebook.checkpoint()[0],
    )


def set_state(store: Store, fields: Mapping[str, list[str]], dry_run: bool) -> SessionChanged:
    """Each given field replaces the old one; an empty text clears it."""
    key = store.scope.require_session()
    wanted = {
        field: [given.text(store, text, field) for text in texts if text.strip()]
        for field, texts in fields.items()
    }
    if not wanted:
        hint = "Give --goal, --phase, --plan, --question or --topic."
        raise BadInput("bad-call", "There is nothing to set.", hint)
    with store.transaction() as change:
        notebook = Notebook(store, key, change)
        notebook.refuse_if_paused()
        path, lines = notebook.path, notebook.lines
        for field, texts in wanted.items():
            lines = session_state.with_values(lines, field, texts)
        change.write_lines(path, lines)
        if dry_run:
            return SessionChanged(session=key, path=path, dry_run=True, files=preview(change)[0])
        return _commit(change, key, path, "set", ", ".join(wanted))


def set_paused(store: Store, paused: bool) -> SessionChanged:
    key = store.scope.require_session()
    with store.transaction() as change:
        notebook = Notebook(store, key, change)
        path = notebook.path
        if paused != notebook.is_paused:
            first, *rest = (line for line in notebook.lines if line != PAUSED_LINE)
            change.write_lines(path, [first, *([PAUSED_LINE] if paused else []), *rest])
        return _commit(change, key, path, "pause" if paused else "resume")


def delete(store: Store, name: str | None, dry_run: bool) -> Applied:
    key = _known(store, name or store.scope.require_session())
    if not (store.scope.sees_session(key) or store.settings.default_session):
        raise other_session("That session's file")
    with store.transaction() as change:
        notebook = Notebook(store, key, change)
        checkpoints = store.worktree.files_of(key, store.layout.checkpoints)
        for path in (*notebook.paths, *checkpoints):
            change.write(path, None)
        if notebook.is_paused:  # deleting the notes must not start the note-taking again
            change.write(notebook.path, f"{key_line(key)}\n{PAUSED_LINE}\n".encode())
        draft = _draft(store, "delete").replace(session=key)
        applied = deliver(change, draft, Delivery(dry_run=dry_run))
    if applied.commit:
        store.warnings.append(
            "History still holds these notes. To erase them there too: "
            f"gitmem forget --from-session {shell_word(key)}"
        )
    return applied


def adopt(store: Store, file: str, key: str, dry_run: bool) -> Applied:
    """Give a file without a key line to a session, beside what that session has."""
    store.secrets.refuse(check_key(key))
    source = store.worktree.relative(file)
    if not store.worktree.exists(source) and "/" not in file:
        source = store.layout.sessions + file
    with store.transaction() as change:
        legacy = change.read(source)
        if legacy.data is None or not store.layout.is_private(source):
            raise BadInput(
                "no-such-file",
                f"{source} is not a file in the sessions folder.",
                "`gitmem check` lists the files that have no key line.",
            )
        if key_of(legacy.data):
            raise Refused(
                "has-key", f"{source} has a key line already.", "There is nothing to adopt."
            )
        is_checkpoint = store.layout.is_checkpoint(source)
        folder = store.layout.checkpoints if is_checkpoint else store.layout.sessions
        owned = store.worktree.files_of(key, folder)
        is_in_place = not owned and source == f"{folder}{file_stem(key)}.md"
        path = source if is_in_place else file_of(store, key, folder)
        held = change.read(path).lines if owned else [key_line(key)]
        change.write(source, None)
        change.write_lines(path, [*held, *legacy.lines], legacy)
        draft = _draft(store, "adopt").replace(session=key)
        return deliver(change, draft, Delivery(dry_run=dry_run))


def relocate(store: Store, dry_run: bool) -> Applied:
    """Move the session files out of `memory/`, where OpenClaw's search serves them to all."""
    if not store.layout.memory:
        raise BadInput(
            "bad-layout",
            "This workspace is the memory folder itself, so there is no place outside it.",
            "Run `gitmem init` in the folder above instead.",
        )
    is_exposed = store.layout.sessions.startswith(store.layout.memory)
    old = store.layout.sessions if is_exposed else f"{store.layout.memory}sessions/"
    folder = f"{OUTSIDE_MEMORY}/" if is_exposed else store.layout.sessions
    with store.transaction() as change:
        moved = move_all(change, old, folder)
        if is_exposed:
            config = settings.with_value(change.read(CONFIG_PATH).data, "sessions_dir", folder[:-1])
            change.write(CONFIG_PATH, config)
        draft = _draft(store, "relocate", count(moved, "file"))
        applied = deliver(change, draft, Delivery(dry_run=dry_run))
        if not dry_run:
            for emptied in (f"{old}checkpoints", old):
                store.worktree.remove_if_empty(emptied)
    return applied
