"""Text that a host leaves out of the prompt, because a file is past its cap."""

from collections.abc import Iterator

from gitmem.errors import Refused
from gitmem.record import Notice
from gitmem.store.host import Cap, all_hosts
from gitmem.store.workspace import Store
from gitmem.text.document import Document


def notices(store: Store) -> Iterator[Notice]:
    """One for each file that is past a cap."""
    told = set()
    for cap in (cap for host in all_hosts() for cap in host.caps(store)):
        try:
            size = _size(Document(store.worktree.read(cap.path)), cap)
        except (Refused, OSError):  # `status` lists it as skipped
            continue
        if size > cap.most and cap.path not in told:
            told.add(cap.path)
            message = f"{cap.path} has {size:,} {cap.unit}; past {cap.most:,}, {cap.effect}."
            yield Notice(code="memory-cut", message=message, hint=cap.hint)


def _size(document: Document, cap: Cap) -> int:
    """Hosts trim a file before they measure it."""
    if cap.unit == "bytes":
        return len((document.data or b"").strip())
    text = "\n".join(document.lines).strip()
    return len(text) if cap.unit == "characters" else text.count("\n") + bool(text)
