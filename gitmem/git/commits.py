"""Commit objects, and the draft from which a transaction makes one."""

from __future__ import annotations

from gitmem.record import Record
from gitmem.text.formats.message import KINDS, is_id, parse_message
from gitmem.text.plain import one_line

AGENT, NOBODY = "agent", "unknown"


class Draft(Record):
    """What a change says about itself. A trailer whose value is None is left out."""

    kind: str
    gist: str
    origin: str = "unknown"
    author: str = NOBODY
    session: str | None = None
    trailers: list[tuple[str, str | None]] = []


class Commit:
    """A commit as stored. `kind` and `id` are None on one that gitmem did not make."""

    def __init__(self, oid: str, content: bytes) -> None:
        header, _, self.message = content.decode("utf-8", "surrogateescape").partition("\n\n")
        fields = [line.partition(" ") for line in header.split("\n")]
        single = {name: value for name, _, value in fields}
        self.oid = oid
        self.tree = single["tree"]
        self.parents = [value for name, _, value in fields if name == "parent"]
        self.author, _, rest = single["author"].partition(" <")
        self.time = int(rest.split()[-2])
        self.subject, self.trailers = parse_message(self.message)
        self._first = dict(reversed(self.trailers))
        kind, change_id = self.trailer("Gitmem-Kind"), self.trailer("Gitmem-Id")
        is_ours = kind in KINDS and is_id(change_id or "")
        self.kind, self.id = (kind, change_id) if is_ours else (None, None)

    def trailer(self, name: str) -> str | None:
        return self._first.get(name)

    @property
    def tag(self) -> str | None:
        return f"{self.kind}/{self.id}" if self.id else None


def parents_of(content: bytes) -> list[str]:
    """Without parsing the rest, for a walk through all of history."""
    header = content[: content.find(b"\nauthor ")].decode("latin-1")
    return header.split("\nparent ")[1:]


def commit_content(tree: str, parents: list[str], author: str, time: int, message: str) -> bytes:
    name = one_line(author).replace("<", "(").replace(">", ")").strip(" .,:;\"'") or NOBODY
    mailbox = name if name in (AGENT, NOBODY) else "person"
    lines = [
        f"tree {tree}",
        *(f"parent {parent}" for parent in parents),
        f"author {name} <{mailbox}@gitmem.invalid> {time} +0000",
        f"committer gitmem <gitmem@gitmem.invalid> {time} +0000",
    ]
    return ("\n".join(lines) + f"\n\n{message}").encode("utf-8", "surrogateescape")
