"""`heartbeat` and `maintain`: the work that a timer does. Neither approves anything."""

from __future__ import annotations

from gitmem.errors import GitmemError
from gitmem.features.inbox import news
from gitmem.features.inbox.items import Overview
from gitmem.features.inbox.kept_values import drop_settled
from gitmem.features.sessions.candidates import candidates
from gitmem.features.sessions.checkpoint import Additions, write_checkpoint
from gitmem.features.sessions.gates import Checkpointed
from gitmem.features.sessions.notebook import Notebook, all_keys
from gitmem.features.sharing import distill, knowledge
from gitmem.features.sharing.knowledge import Pushed
from gitmem.features.turn.writes import record_known_writes
from gitmem.features.watchdog.verify import Snapshot, Verification, snapshot, verify
from gitmem.git.packing import pack
from gitmem.history import queries
from gitmem.history.delivery import Delivery, deliver
from gitmem.history.patches import FilePatch
from gitmem.history.pending import Rulings
from gitmem.record import Receipt, Record
from gitmem.text.formats.checkpoint import DECISIONS
from gitmem.text.formats.message import FROM_WAL
from gitmem.text.plain import count
from gitmem.text.times import DAY, from_stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

LARGE_SESSION_BYTES = 5 * 1024


class Heartbeat(Receipt):
    """`id`, `tag` and `commit` name the last change that it made."""

    verify: Verification
    snapshot: Snapshot
    checkpoint: Checkpointed | None = None
    knowledge: Pushed | None = None
    inbox: Overview | None = None

    def has_findings(self) -> bool:
        return self.verify.has_findings()


class SessionCare(Record):
    session: str
    undistilled: int
    size: int
    is_large: bool
    pruned: int
    proposal: str | None
    files: list[FilePatch] = []


class Maintained(Receipt):
    sessions: list[SessionCare] = []
    hidden: int = 0
    packed: bool = False
    dry_run: bool = False


def heartbeat(store: Store) -> Heartbeat:
    store = store.acting_as(origin="heartbeat", person=None)
    record_known_writes(store)  # or the snapshot would take them as nobody's
    verification = verify(store)
    result = Heartbeat(verify=verification, snapshot=snapshot(store))
    key = store.scope.session
    if key is None:
        store.warnings.append("No session is set, so no checkpoint was made. Add --session KEY.")
    elif not Notebook(store, key).is_paused:
        try:
            result.checkpoint = write_checkpoint(store, Additions(), "heartbeat")
        except GitmemError as error:
            if error.code != "breaker-open":
                raise
            store.warnings.append(f"{error.message} {error.hint}")
        # The standing policy is the owner's own approval, given beforehand.
        result.knowledge = knowledge.push(store, None, dry_run=False)
    drop_settled(store)
    result.inbox = news.overview(store)
    is_new = result.knowledge and not result.knowledge.repeated
    _name_last(result, result.snapshot, result.checkpoint, result.knowledge if is_new else None)
    return result


def _name_last(result: Receipt, *receipts: Receipt | None) -> None:
    for receipt in receipts:
        if receipt and receipt.commit:
            result.id, result.tag, result.commit = receipt.id, receipt.tag, receipt.commit


def maintain(store: Store, dry_run: bool) -> Maintained:
    store.settle()
    keys = all_keys(store)
    mine = [key for key in keys if store.scope.sees_session(key)]
    result = Maintained(hidden=len(keys) - len(mine), dry_run=dry_run)
    for number, key in enumerate(mine):
        # Each session's proposal is made in its own name, for its own conversation to rule on.
        theirs = store.acting_as(
            session=key, origin=store.caller.origin or "automation", person=None
        )
        result.sessions.append(_care_for(theirs, key, result))
        store.report("Sessions", number + 1, len(mine))
    if not dry_run:
        drop_settled(store)
        result.packed = pack(store.git_dir, wait_seconds=120)
    return result


def _care_for(store: Store, key: str, result: Maintained) -> SessionCare:
    with store.transaction() as change:
        notebook = Notebook(store, key, change)
        held = candidates(notebook, FROM_WAL, None if result.dry_run else change)
        rulings = Rulings(store)
        cutoff = change.now - store.settings.prune_days * DAY

        def is_due(entry_id: str, logged: str | None) -> bool:
            ruled = rulings.settled(entry_id)
            return (
                bool(ruled) and (from_stamp(logged) or queries.change(store, ruled).time) <= cutoff
            )

        due = [found for found in held if is_due(found.id, found.entry.time)]
        for path in notebook.paths:
            gone = {index for found in due if found.path == path for index in found.span}
            change.write_lines(
                path, [x for i, x in enumerate(change.read(path).lines) if i not in gone]
            )
        # A checkpoint's quotes go with their entries, or it would grow for ever.
        kept = {found.id for found in held} - {found.id for found in due}
        quoted_in, checkpoint = notebook.checkpoint()
        for span, _, comments in reversed(checkpoint.items(DECISIONS)):
            if (quoted := comments.get("id")) and quoted not in kept and is_due(quoted, None):
                checkpoint.remove(span)
        if quoted_in:
            change.write_lines(quoted_in, checkpoint.lines)
        size = sum(len(change.writes.get(p) or change.read(p).data or b"") for p in notebook.paths)
        draft = store.draft("prune", count(len(due), "entry"))
        pruned = deliver(change, draft, Delivery(dry_run=result.dry_run))
        waiting = distill.undecided(store, [found for found in held if found not in due])
        is_wanted = waiting and not result.dry_run and not notebook.is_paused
        proposed = distill.remind(store, waiting) if is_wanted else None
    _name_last(result, pruned, proposed if proposed and not proposed.repeated else None)
    return SessionCare(
        session=key,
        undistilled=len(waiting),
        size=size,
        is_large=size > LARGE_SESSION_BYTES,
        pruned=len(due),
        proposal=proposed.id if proposed else None,
        files=pruned.files,
    )
