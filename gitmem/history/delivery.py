"""The last step of a command that changes or removes text: preview, hand over, or commit."""

from __future__ import annotations

from hashlib import sha256

from gitmem.errors import BadInput, Refused
from gitmem.history.patches import FilePatch, preview
from gitmem.record import Receipt, Record
from gitmem.store import handover
from gitmem.store.host import all_hosts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from gitmem.git.commits import Draft
    from gitmem.store.workspace import Store, Transaction


class Delivery(Record):
    dry_run: bool = False
    handover: bool = False
    direct: bool = False


class HandedFile(Record):
    """Write `content` to `path` with the host's own tool, and the change is committed."""

    path: str
    content: str
    replaces: str  # the SHA-256 of the bytes that the content was made from


class Applied(Receipt):
    dry_run: bool = False
    files: list[FilePatch] = []
    hidden: int = 0  # other sessions' files that changed too
    handover: list[HandedFile] = []
    pending: str | None = None  # the tag that a handed-over change will get


def deliver(
    change: Transaction, draft: Draft, delivery: Delivery, *, allow_empty: bool = False
) -> Applied:
    store = change.store
    if delivery.handover and delivery.direct:
        raise BadInput("bad-call", "--handover and --direct exclude each other.", "Choose one.")
    files, hidden = preview(change)
    applied = Applied(dry_run=delivery.dry_run, files=files, hidden=hidden)
    if delivery.dry_run:
        return applied
    handed: dict[str, str] = {}  # by path: the host that is to write it
    for host in all_hosts():
        if delivery.handover:
            handed |= dict.fromkeys(host.files_to_hand_over(change), host.name)
        if not delivery.direct:
            for path in change.writes:
                if path not in handed:
                    host.check_write(change, path, draft.kind)
    if handed:
        contents = [_handed_file(change, path) for path in handed]
        draft = draft.replace(trailers=[*draft.trailers, ("Host", next(iter(handed.values())))])
        return applied.replace(handover=contents, pending=handover.begin(change, draft, handed))
    written = set(change.writes)
    receipt = change.commit(draft, allow_empty=allow_empty)
    if written.intersection(handover.waiting_for(store)):
        handover.cancel(store)
    return applied.replace(**vars(receipt))


def _handed_file(change: Transaction, path: str) -> HandedFile:
    """The host's tool cannot delete, so a file that should go is left empty."""
    data = change.writes[path] = change.writes[path] or b""
    # After a chat command the plugin writes the content, and no model or person sees it.
    if change.store.caller.via != "chat-command" and change.store.secrets.mask(data) != data:
        live = change.read(path)
        numbers = (f":{i + 1}" for i in range(len(live.lines)) if live.holds_secret(i))
        raise Refused(
            "secret",
            f"{path}{next(numbers, '')} holds a secret, so the file is not handed over.",
            "Take the secret out of the file, or use --direct.",
        )
    try:
        content = data.decode()
    except UnicodeDecodeError:
        content = "\0"
    if "\0" in content:
        raise Refused(
            "not-utf-8",
            f"{path} is not UTF-8, and the host's tool writes nothing else.",
            "Use --direct, which keeps its encoding.",
        )
    return HandedFile(
        path=path, content=content, replaces=sha256(change.read(path).data or b"").hexdigest()
    )


def warn_of_direct_writes(store: Store, paths: Collection[str]) -> None:
    """For `sync` and `forget`, whose writes cannot wait for a hand-over."""
    for host in all_hosts():
        host.warn_of_writes(store, paths)
