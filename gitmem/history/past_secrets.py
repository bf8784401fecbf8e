"""Secrets that history holds in the clear: the rules, or the allow-list, were looser then."""

from collections.abc import Iterator

from gitmem.history import queries
from gitmem.history.cached import HistoryCache
from gitmem.record import Record
from gitmem.store.settings import CONFIG_PATH
from gitmem.store.workspace import Store
from gitmem.text.document import read_lines
from gitmem.text.secrets import detect
from gitmem.text.secrets.labels import LINES_BETWEEN

_CACHE = "past-secrets-2"
_CONTEXT = 16  # characters before a value


class PastSecret(Record):
    """It holds the value, so it is neither printed nor stored."""

    rule: str
    path: str | None  # None in a commit's message
    value: str  # one line of it
    before: str  # the start of its label, or whatever precedes it

    def place(self, store: Store) -> str:
        if self.path is None:
            return "a commit message"
        is_hidden = store.layout.is_private(self.path) and not store.scope.all_sessions
        return "a session's file" if is_hidden else self.path


def past_secrets(store: Store) -> list[PastSecret]:
    """Each once for each file. Only what came after the last clean look is read."""
    newest = queries.newest(store)
    if newest is None:
        return []
    last_clean = HistoryCache(store, _CACHE, store.settings.allow_secrets)
    since, _ = last_clean.load() or (0, None)
    store.repo.objects.read_in_bulk()
    found: list[PastSecret] = []
    paths = [path for path in queries.last_changed(store, since) if path != CONFIG_PATH]
    for number, path in enumerate(paths, 1):
        for text in _new_texts(store, path, since, newest.seq):
            found += _in_text(store, path, text)
        if len(paths) > 200:
            store.report("Looking for secrets", number, len(paths))
    messages = (change.message for change in queries.changes(store, after=since))
    said = dict.fromkeys(line for message in messages for line in message.split("\n"))
    # A key is how its session is found again, and one that looks like a secret is refused.
    found += _in_text(store, None, "\n".join(x for x in said if not x.startswith("Session-Key: ")))
    if not found:
        last_clean.save(newest, None)
    return list({(secret.path, secret.value): secret for secret in found}.values())


def _new_texts(store: Store, path: str, since: int, until: int) -> Iterator[str]:
    """What each version brought, with the context that makes a line a secret."""
    seen: set[str] = set()
    for _, blob, _ in queries.versions_of(store, path, since, until):
        # Without its NULs, the ASCII of UTF-16 that has no byte order mark can be read.
        lines = [line.replace("\0", "") for line in read_lines(store.repo.objects.blob(blob))]
        new = set(lines) - seen
        seen |= new
        if any("PRIVATE KEY" in line for line in new):
            yield "\n".join(lines)
        elif new:
            yield "\n".join(_in_context(lines, new, path.endswith((".csv", ".tsv"))))


def _in_context(lines: list[str], new: set[str], has_head: bool) -> Iterator[str]:
    """The new lines, each below its table's head and below the lines that may hold its label."""
    wanted = {0} if has_head else set()
    for index, line in enumerate(lines):
        if line in new:
            wanted.update(range(index - LINES_BETWEEN - 1, index + 1))
        elif "|" in line and "-" in line and not line.strip(" |:-"):
            wanted.update((index - 1, index))
    for index, line in enumerate(lines):
        if index in wanted:
            yield line
        elif not has_head and "|" not in line:
            yield "."  # which no label reaches over, and which ends a table


def _in_text(store: Store, path: str | None, text: str) -> Iterator[PastSecret]:
    for secret in detect.find(text, store.settings.allow_secrets):
        before = text[max(0, secret.start - _CONTEXT) : secret.start].rpartition("\n")[2]
        for line in text[secret.start : secret.end].split("\n"):
            if line.strip():
                yield PastSecret(rule=secret.rule, path=path, value=line.strip(), before=before)
            before = ""
