"""`wal`: one entry in the session's write-ahead log."""

from __future__ import annotations

import xxhash

from gitmem.errors import BadInput
from gitmem.features.sessions import given
from gitmem.features.sessions.notebook import Notebook
from gitmem.history import conversations, queries
from gitmem.record import Receipt
from gitmem.store.workspace import Store
from gitmem.text.document import read_lines
from gitmem.text.formats.entries import ENTRY_TYPES, Entry, entry_lines, parse_entries, sentence
from gitmem.text.formats.keys import channel_of
from gitmem.text.markdown import item_spans
from gitmem.text.secrets.detect import has_phone_number
from gitmem.text.times import to_minute


class Logged(Receipt):
    path: str
    repeated: bool = False  # the idempotency key was known, and this is the first write
    notice: str | None = None  # on a session's first entry: one line to pass on to the user


def log_entry(
    store: Store,
    text: str,
    *,
    type: str,
    reason: str | None,
    channel: str | None,
    topic: str | None,
    contact: str | None,
    private: bool,
    idempotency_key: str | None,
) -> Logged:
    if type.lower() not in ENTRY_TYPES:
        problem = f"There is no entry type {store.secrets.mask_text(type)[:40]!r}."
        raise BadInput("bad-type", problem, f"Use one of: {', '.join(ENTRY_TYPES)}.")
    text = given.text(store, text, "text")
    key = store.scope.require_session()
    entry = Entry(
        type=type.lower(),
        text=sentence(text),
        reason=sentence(given.text(store, reason, "reason")) if reason and reason.strip() else None,
        channel=given.label(store, channel, "channel") or channel_of(key),
        topic=given.label(store, topic, "topic"),
        contact=given.label(store, contact, "contact"),
        private=private,
    )
    if has_phone_number(entry.statement):
        store.warnings.append("This looks like a phone number. Keep it only if the work needs it.")
    retry_key = _retry_key(store, idempotency_key)
    tip = conversations.tip_of(conversations.transcript_if_any(store, key))
    with store.transaction() as change:
        notebook = Notebook(store, key, change)
        if retry_key and (earlier := _earlier_write(store, key, retry_key, entry)):
            return earlier
        notebook.refuse_if_paused()
        path, lines = notebook.path, notebook.lines
        entry = entry.replace(id=change.id, time=to_minute(change.now))
        change.write_lines(path, [*lines, *entry_lines(entry)])
        draft = store.draft(
            "wal",
            f"private {entry.type}" if private else text,
            ("Channel", entry.channel),
            ("Entry-Type", entry.type),
            conversations.trailer_for(tip),
            ("Idempotency-Key", retry_key),
        )
        is_first = not item_spans(lines) and _is_first_entry(store, key, bool(notebook.paths))
        receipt = change.commit(draft)
    notice = f"I note this chat's decisions in {path}; you can have me stop or delete them."
    return Logged(**vars(receipt), path=path, notice=notice if is_first else None)


def _retry_key(store: Store, key: str | None) -> str | None:
    """Only a digest is kept, so that any text is a safe key."""
    if key is None:
        return None
    if not key.strip():
        raise BadInput("empty-text", "The idempotency key is empty.", "Give one, or leave it out.")
    return xxhash.xxh3_128_hexdigest(key.encode("utf-8", "surrogateescape"))


def _earlier_write(store: Store, session: str, retry_key: str, entry: Entry) -> Logged | None:
    for _, seq in queries.links(store, "Idempotency-Key", retry_key):
        change = queries.change(store, seq)
        if change.session != session:
            continue
        path = ""
        for step in queries.steps(store, seq=seq):  # none once `forget` has erased it
            path, lines = step.path, read_lines(store.repo.objects.blob(step.new))
            if any(e.id == change.id and e.text != entry.text for _, e in parse_entries(lines)):
                store.warnings.append("That key was used for other words. These were not logged.")
        return Logged(id=change.id, tag=change.tag, commit=change.commit, path=path, repeated=True)
    return None


def _is_first_entry(store: Store, key: str, has_file: bool) -> bool:
    """A file without entries may be new, or may have had them all distilled."""
    return not has_file or not queries.newest(store, kind="wal", session=key)
