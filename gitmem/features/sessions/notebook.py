"""One session's files: its entries and its checkpoint."""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.history.project_conversations import make_own
from gitmem.history.session_files import file_of
from gitmem.text.formats.checkpoint import Checkpoint
from gitmem.text.formats.entries import PAUSED_LINE, Entry, parse_entries
from gitmem.text.formats.keys import key_line
from gitmem.transcripts.model import Cursor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store, Transaction
    from gitmem.transcripts.model import Cursor


class Notebook:
    """Reads through the transaction when given one, so that both see the same bytes."""

    def __init__(self, store: Store, key: str, change: Transaction | None = None) -> None:
        self.store, self.key = store, key
        self._read = change.read if change else store.read
        self._is_changing = change is not None
        self.paths = store.worktree.files_of(key, store.layout.sessions)

    @property
    def path(self) -> str:
        """The file that new text goes to."""
        if self.paths:
            return self.paths[0]
        return file_of(self.store, self.key, self.store.layout.sessions)

    @property
    def lines(self) -> list[str]:
        return self._read(self.paths[0]).lines if self.paths else [key_line(self.key)]

    def entries(self) -> list[tuple[str, range, Entry]]:
        return [(p, *found) for p in self.paths for found in parse_entries(self._read(p).lines)]

    @property
    def is_paused(self) -> bool:
        return PAUSED_LINE in self.lines

    def refuse_if_paused(self) -> None:
        if self.is_paused:
            raise Refused(
                "paused",
                "Note-taking is paused in this session, so nothing was written.",
                "When the user asks for notes again, run: gitmem session resume",
            )

    def checkpoint(self) -> tuple[str | None, Checkpoint]:
        """Its path, which is None until the first one is written, and the checkpoint.

        A reader gets the task and the cursor of its own conversation, where several share it.
        """
        for path in self.store.worktree.files_of(self.key, self.store.layout.checkpoints):
            checkpoint = Checkpoint(self._read(path).lines)
            if not self._is_changing:
                make_own(self.store, self.key, checkpoint)
            return path, checkpoint
        return None, Checkpoint.new(self.key)

    def write_checkpoint(self, change: Transaction, checkpoint: Checkpoint) -> str:
        """Returns its path."""
        path = file_of(self.store, self.key, self.store.layout.checkpoints, change.writes)
        change.write_lines(path, checkpoint.lines)
        return path


def cursor_of(checkpoint: Checkpoint) -> Cursor | None:
    fields = checkpoint.cursor
    if not fields.get("event"):
        return None
    seq = fields.get("seq", "")
    return Cursor(
        session_id=fields.get("session", ""),
        generation=fields.get("generation"),
        seq=int(seq) if seq.isascii() and seq.isdigit() else None,
        event_id=fields["event"],
    )


def all_keys(store: Store) -> list[str]:
    """Every session that has a file."""
    folders = (store.layout.sessions, store.layout.checkpoints)
    keys = (store.worktree.key_of(p) for f in folders for p in store.worktree.notes_in(f))
    return sorted({key for key in keys if key})
