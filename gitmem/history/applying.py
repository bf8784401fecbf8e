"""The last step of a command that changes or removes text: preview, hand over, or commit."""

from __future__ import annotations

from gitmem.errors import BadInput, Refused
from gitmem.history import trust
from gitmem.history.patches import FilePatch, visible_patches
from gitmem.record import Receipt, Record
from gitmem.store import handover
from gitmem.text.document import decode_leniently

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.commits import Draft
    from gitmem.store.transaction import Transaction


class Delivery(Record):
    dry_run: bool = False
    handover: bool = False
    direct: bool = False


class HandedFile(Record):
    """Write `content` to `path` with the host's own tool, and the change is committed."""

    path: str
    content: str


class Applied(Receipt):
    dry_run: bool = False
    files: list[FilePatch] = []
    hidden: int = 0  # other sessions' files that changed too
    handover: list[HandedFile] = []


def apply(
    change: Transaction, draft: Draft, delivery: Delivery, *, allow_empty: bool = False
) -> Applied:
    store = change.store
    if delivery.handover and delivery.direct:
        raise BadInput("bad-call", "--handover and --direct exclude each other.", "Choose one.")
    files, hidden = visible_patches(
        store,
        (
            (path, change.read(path).masked, None if data is None else store.mask(data))
            for path, data in change.writes.items()
        ),
    )
    applied = Applied(dry_run=delivery.dry_run, files=files, hidden=hidden)
    if delivery.dry_run:
        return applied
    guarded = [path for path in change.writes if path in trust.GUARDED_FILES]
    if delivery.handover and guarded:
        return applied.replace(handover=_hand_over(change, draft, guarded))
    if not delivery.direct:
        for path in guarded:
            trust.check_direct_write(store, path, draft.kind)
    return applied.replace(**vars(change.commit(draft, allow_empty=allow_empty)))


def _hand_over(change: Transaction, draft: Draft, paths: list[str]) -> list[HandedFile]:
    handed = []
    for path in paths:
        data = change.writes[path] or b""
        if change.store.mask(data) != data:
            raise Refused(
                "secret",
                f"{path} holds a secret, so its content is not handed over.",
                "Take the secret out of the file, or use --direct.",
            )
        try:
            content = data.decode()
        except UnicodeDecodeError:  # the host's tool writes nothing but UTF-8
            content = decode_leniently(data) + "\n"
        change.writes[path] = content.encode()
        handed.append(HandedFile(path=path, content=content))
    handover.begin(change, draft, paths)
    return handed
