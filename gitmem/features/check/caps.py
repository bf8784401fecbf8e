"""Text that a host leaves out of the prompt, because a file is past its cap."""

import re
from collections.abc import Collection, Iterator

from gitmem.errors import Refused
from gitmem.record import Notice
from gitmem.store.host import Cap, all_hosts
from gitmem.store.layout import ROUTING_TABLE
from gitmem.store.workspace import Store
from gitmem.text.document import Document

_COMMENT = re.compile(r"(?ms)^ {0,3}<!--(?:(?!<!--).)*?-->[ \t]*\n?")
SPLIT_HINT = "Move the detail into memory/topics/, and keep one line for each topic."
_PRESUMED = Cap(
    path=ROUTING_TABLE,
    most=20_000,
    unit="characters",
    effect="OpenClaw leaves its middle out of the prompt",
    hint=SPLIT_HINT,
    loses="middle",
)


def caps_of(store: Store) -> list[Cap]:
    """Where no host states a cap, the workspace has OpenClaw's layout, and may be its."""
    stated = [cap for host in all_hosts() for cap in host.caps(store)]
    return stated if stated or store.profiles else [_PRESUMED]


def notices(store: Store, only: Collection[str] | None = None) -> Iterator[Notice]:
    """One for each file that is past a cap."""
    told = set()
    for cap in caps_of(store):
        if only is not None and cap.path not in only:
            continue
        try:
            size = size_against(Document(store.worktree.read(cap.path)), cap)
        except (Refused, OSError):  # `status` lists it as skipped
            continue
        if size > cap.most and cap.path not in told:
            told.add(cap.path)
            message = f"{cap.path} has {size:,} {cap.unit}; past {cap.most:,}, {cap.effect}."
            yield Notice(code="memory-cut", message=message, hint=cap.hint)


def size_against(document: Document, cap: Cap) -> int:
    """Hosts trim a file before they measure it."""
    if cap.unit == "bytes":
        return len((document.data or b"").strip())
    text = "\n".join(document.lines)
    text = (_COMMENT.sub("", text) if cap.skips_comments else text).strip()
    if cap.unit == "lines":
        return text.count("\n") + bool(text)
    return len(text.encode("utf-16-le", "replace")) // 2 if cap.counts_utf16 else len(text)
