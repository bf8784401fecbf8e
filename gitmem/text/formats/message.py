"""Commit messages and change IDs. A message is one subject line and its trailers."""

from __future__ import annotations

from gitmem.errors import StorageFault
from gitmem.text.plain import one_line, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

FORMAT = 1
KINDS = (
    *("wal", "checkpoint", "proposal", "distill", "decline", "snapshot", "edit", "rollback"),
    *("restore", "prune", "session", "review", "import", "merge", "forget"),
)
ORIGINS = ("human-directed", "agent-autonomous", "heartbeat", "automation", "dreaming", "unknown")
# These record what someone else did to the files. Every other kind is gitmem's own doing.
OUTSIDE_KINDS = ("snapshot", "edit")
FROM_WAL, FROM_CHECKPOINT, FROM_CORRECT = "wal", "checkpoint", "correct"  # a proposal's `Source`
UNDO_KINDS = ("restore", "rollback")
# These belong to one conversation, subject included.
PRIVATE_KINDS = ("wal", "checkpoint", "proposal", "decline", "prune", "session")

# Changes that have no `Action` trailer say it in their subject alone.
_ACTIONS_IN_OLD_SUBJECTS = {
    "session: resume": "resume",
    "session: delete": "delete",
    "forget: a text": "text",
}
_ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_SUBJECT_LENGTH = 72


def make_id(day: str, entropy: bytes) -> str:
    """`20261225-k7f3q9xd`, from a UTC day and eight bytes."""
    return f"{day}-" + "".join(_ID_ALPHABET[byte % 32] for byte in entropy[:8])


def is_id(text: str) -> bool:
    day, _, rest = text.partition("-")
    is_day = len(day) == 8 and day.isascii() and day.isdigit()
    return is_day and len(rest) == 8 and rest.isascii() and rest.isalnum()


def format_message(kind: str, gist: str, trailers: Iterable[tuple[str, str | None]]) -> str:
    """Every value is folded onto one line, which is why none can add a trailer."""
    subject = shorten(f"{kind}: {one_line(gist).removesuffix('.')}", _SUBJECT_LENGTH)
    lines = [f"{name}: {_value(value)}" for name, value in trailers if value]
    return f"{subject}\n\n" + "\n".join(lines) + "\n"


def _value(value: str) -> str:
    # A path that is not UTF-8 must stay exact, or its alarm would name another file.
    is_exact = all(c.isprintable() or "\udc80" <= c <= "\udcff" for c in value)
    return value if is_exact else one_line(value)


def parse_message(message: str) -> tuple[str, list[tuple[str, str]]]:
    """The subject, and the trailers of the last paragraph in order."""
    subject = message.partition("\n")[0]
    _, blank, block = message.rstrip("\n").rpartition("\n\n")
    pairs = (line.partition(": ") for line in block.split("\n") if blank)
    return subject, [(name, value) for name, colon, value in pairs if colon and " " not in name]


def check_format(stated: object) -> None:
    if stated is not None and str(stated) != str(FORMAT):
        raise StorageFault(
            "newer-format",
            f"This memory is in format {stated}, and this gitmem reads format {FORMAT}.",
            "Upgrade gitmem. Nothing was changed.",
        )


def action_of(message: str) -> str | None:
    """What a `session` change did, or what a `forget` erased."""
    subject, trailers = parse_message(message)
    return dict(trailers).get("Action") or _ACTIONS_IN_OLD_SUBJECTS.get(subject)


def source_entry(value: str) -> tuple[str, str]:
    """The ID and the path in a `Source-Entry`, `Declined-Entry` or `Corrects` trailer.

    `:LINE` follows the path unless the entry's lines were appended. That keeps a reader that
    knows only appending from taking the file's last lines for them.
    """
    entry, _, target = value.partition(" ")
    path, _, line = target.rpartition(":")
    return entry, path if line.isdigit() else target
