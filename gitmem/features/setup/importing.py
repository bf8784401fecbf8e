"""`import`: taking over the notes of session-persistence or ArrowCode. The source is only read."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xxhash

from gitmem.errors import BadInput
from gitmem.features.sessions import gates
from gitmem.features.sessions.checkpoint import Additions, add_all, add_item
from gitmem.features.sessions.notebook import Notebook
from gitmem.features.setup import legacy
from gitmem.history import queries
from gitmem.history.delivery import Applied, Delivery, deliver
from gitmem.history.session_files import file_of
from gitmem.store.layout import MAX_FILE_BYTES
from gitmem.store.scope import other_session
from gitmem.text.document import decode_leniently
from gitmem.text.formats import session_state
from gitmem.text.formats.checkpoint import DECISIONS, DELTA, DONE, NOTES, TASK, TODOS
from gitmem.text.formats.entries import Entry, entry_lines, sentence
from gitmem.text.formats.keys import check_key, key_of
from gitmem.text.plain import one_line, tidy
from gitmem.text.times import to_minute, to_second

if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.store.workspace import Store, Transaction

_STATE_FILES = (
    "state.json",
    "projects/session-persistence/state.json",
    "../skills/session-persistence/state.json",
)
_ARROWCODE_FILES = ("meta.json", "memory.json", "plan.json", "digests.json", "memory.md")


class Imported(Applied):
    sessions: list[str] = []


def import_notes(store: Store, given: str, dry_run: bool) -> Imported:
    source = Path(given).expanduser()
    source = source if source.exists() else Path(store.root, source)
    for inside in (".arrowcode-sessions", "session-checkpoint.md", "memory/session-checkpoint.md"):
        source = source / inside if (source / inside).exists() else source
    found = _read_arrowcode(store, source) if source.is_dir() else _read_checkpoint(store, source)
    if not found:
        raise BadInput(
            "nothing-to-import",
            f"{given} is neither a session-checkpoint.md nor an .arrowcode-sessions folder."
            if source.exists()
            else f"There is no file or folder {given}.",
            "For the history in a git repository, run: gitmem init --import-history",
        )
    with store.transaction() as change:
        # A source that was imported as it is now stays out, so removed notes do not return.
        marks = {key: f"notes {_digest(store, key, old)}" for key, old in found.items()}
        undone = queries.undone(store)
        taken = {
            m for m, seq in queries.links(store, "Imported-From", "notes ") if seq not in undone
        }
        keys = [key for key in found if marks[key] not in taken]
        for key in keys:
            _take_over(change, key, found[key])
        trailers = (("Imported-From", marks[key]) for key in keys)
        gist = "ArrowCode's sessions" if source.is_dir() else "a session-persistence checkpoint"
        applied = deliver(change, store.draft("import", gist, *trailers), Delivery(dry_run=dry_run))
        if applied.commit and source.is_file():
            _carry_state(store, source.parent)
    return Imported(**vars(applied), sessions=keys)


def _digest(store: Store, key: str, old: legacy.OldSession) -> str:
    return xxhash.xxh3_64_hexdigest(
        store.secrets.mask_text(f"{key}{old!r}").encode(errors="replace")
    )


def _read(store: Store, file: Path) -> Any:
    """A file's text, masked, or its parsed JSON. None if it is absent or unreadable."""
    if not file.is_file():
        return None
    try:
        if file.stat().st_size > 4 * MAX_FILE_BYTES:
            raise ValueError("too large")
        text = decode_leniently(file.read_bytes())
        return json.loads(text) if file.suffix == ".json" else store.secrets.mask_text(text)
    except (OSError, ValueError, RecursionError):
        store.warnings.append(f"{file} could not be read, and was left out.")
        return None


def _read_checkpoint(store: Store, file: Path) -> dict[str, legacy.OldSession]:
    text = _read(store, file)
    if (
        isinstance(text, str)
        and (owner := key_of(text.encode(errors="replace")))
        and not store.scope.sees_session(owner)
    ):
        raise other_session(str(file))
    old = legacy.read_checkpoint(text.split("\n")) if isinstance(text, str) else None
    return {store.scope.require_session(): old} if old else {}


def _read_arrowcode(store: Store, folder: Path) -> dict[str, legacy.OldSession]:
    found = {}
    for session in [folder] if (folder / "meta.json").exists() else sorted(folder.iterdir()):
        if (session / "meta.json").exists() or (session / "memory.json").exists():
            files = {name: _read(store, session / name) for name in _ARROWCODE_FILES}
            key = check_key(f"arrowcode:{one_line(session.resolve().name)}")
            store.secrets.refuse(key)
            found[key] = legacy.read_arrowcode(files)
            if (session / "events.jsonl").exists():
                store.warnings.append(
                    "Timelines (events.jsonl) are no notes, and stay where they are."
                )
    return found


def _take_over(change: Transaction, key: str, old: legacy.OldSession) -> None:
    store = change.store

    def clean(texts: Iterable[str | None]) -> list[str]:
        return [text for raw in texts if (text := tidy(store.secrets.mask_text(raw or "")))]

    notebook = Notebook(store, key, change)
    notebook.refuse_if_paused()
    lines = notebook.lines
    for field, texts in old.state.items():
        if clean(texts):
            lines = session_state.with_values(lines, field, clean(texts))
    held = {entry.statement for _, _, entry in notebook.entries()}
    for kind, moment, raw in old.entries:
        for text in map(sentence, clean([raw])):
            if text not in held:
                stamp = to_minute(moment or change.now)
                lines = [
                    *lines,
                    *entry_lines(Entry(time=stamp, channel="import", type=kind, text=text)),
                ]
    if lines != notebook.lines:
        # Two sessions of one import may want the same name before either is on the disk.
        change.write_lines(file_of(store, key, store.layout.sessions, change.writes), lines)

    checkpoint = notebook.checkpoint()[1]
    before = list(checkpoint.lines)
    section = {name: clean(old.sections.get(name, [])) for name in (TASK, TODOS, DONE, DELTA)}
    task, notes = one_line(" ".join(section[TASK])), clean(old.sections.get(NOTES, []))
    has_task = bool(checkpoint.body(TASK))
    if task and has_task and task not in checkpoint.body(TASK):  # the present task stays
        notes.append(f"Earlier task: {task}")
    additions = Additions(
        task=None if has_task else task or None,
        summary=next(iter(clean([old.summary])), None),
        todos=[one_line(text) for text in section[TODOS]],
        decisions=clean(old.sections.get(DECISIONS, [])),
        notes=notes,
    )
    add_all(checkpoint, additions)
    for name, prefix in ((DONE, "- [x] "), (DELTA, "- ")):
        for text in section[name]:
            add_item(checkpoint, name, text, prefix)
    if checkpoint.lines != before:
        checkpoint.set_updated(to_second(change.now))
        notebook.write_checkpoint(change, checkpoint)


def _carry_state(store: Store, folder: Path) -> None:
    """The messages counted so far go on counting. The old scripts' failures are not ours."""
    for name in _STATE_FILES:
        state = _read(store, folder / name)
        if isinstance(state, dict):
            rounds = state.get("rounds")
            if isinstance(rounds, int) and rounds > 0:
                gates.count_messages(store, min(rounds, 1000))
            if state.get("degraded"):
                store.warnings.append(
                    "The old scripts were degraded and had stopped checkpoints, so this one may "
                    "be out of date. gitmem's are on. See what it lacks with: gitmem recover"
                )
            return
