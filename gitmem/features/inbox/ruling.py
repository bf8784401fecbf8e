"""`inbox keep` and `inbox undo`."""

from __future__ import annotations

from functools import partial

from gitmem.errors import BadInput, Refused
from gitmem.features.inbox import choosing, held, intrusions, reverting
from gitmem.features.inbox.changes import Changes
from gitmem.features.inbox.earlier import Earlier
from gitmem.features.inbox.gathering import Gathered
from gitmem.features.inbox.items import Item
from gitmem.features.inbox.kept_values import drop_settled
from gitmem.features.inbox.seen import Seen
from gitmem.features.sharing import distill
from gitmem.features.watchdog.restore import LineRef, masked_lines
from gitmem.features.watchdog.verify import Watch
from gitmem.history.approval import approver
from gitmem.history.delivery import Applied, Delivery, deliver
from gitmem.history.habits import REWRITABLE, why_never_a_habit
from gitmem.history.ledger import kept, rulings
from gitmem.history.ledger.sources import is_listed
from gitmem.history.ledger.walk import prepare
from gitmem.history.pending import offered
from gitmem.history.versions import Versions
from gitmem.history.withdrawn import REINSTATES
from gitmem.store.project import Project
from gitmem.store.sight import is_others_chat
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from gitmem.features.inbox.gathering import Subject
    from gitmem.features.inbox.items import Part
    from gitmem.git.commits import Draft
    from gitmem.store.pending import Pending
    from gitmem.store.workspace import Store, Transaction

KEEP, UNDO = "keep", "undo"


class Ruled(Applied):
    """`id`, `tag` and `commit` name the last change that it made."""

    action: str = KEEP
    items: list[Item] = []
    masked: list[LineRef] = []  # came back with a mask where a secret stood
    skipped: list[str] = []
    waiting: int = 0  # the items that are left
    rewritable: list[str] = []  # the files whose rewrites are no longer urgent

    def has_findings(self) -> bool:
        return bool(self.masked or self.skipped)


def keep(
    store: Store, names: list[str], by: str | None, delivery: Delivery, always: bool = False
) -> Ruled:
    return _rule(store, KEEP, names, by, delivery, always)


def undo(store: Store, names: list[str], by: str | None, delivery: Delivery) -> Ruled:
    return _rule(store, UNDO, names, by, delivery)


def _rule(
    store: Store,
    action: str,
    names: list[str],
    by: str | None,
    delivery: Delivery,
    always: bool = False,
) -> Ruled:
    who = ("", "") if delivery.dry_run else approver(store, by)
    if is_others_chat(store) and who[1] == "flag":
        raise Refused(
            "not-owner",
            "This chat is not the owner's, so nothing can be kept or undone from it.",
            "The owner can do that in their own chat, or on a terminal.",
        )
    store = Seen(store).as_listed(by)
    prepare(store)
    with store.locked():
        gathered = Gathered(store)
        everything = gathered.subjects
        subjects = choosing.chosen(store, gathered, names, by)
        for notice in (subject.notice for subject in subjects if subject.notice):
            problem = f"That item is a notice, which ends once its cause does: {notice.message}"
            raise BadInput("not-a-change", problem, notice.hint)
        result = Ruled(action=action, dry_run=delivery.dry_run)
        if always:
            result.rewritable = _rewritable(Project(store), subjects)
        for each in Project(store).stores():
            if own := [subject for subject in subjects if subject.root == each.root]:
                _Ruling(each, who, delivery, result).make(own)
                if not delivery.dry_run:
                    drop_settled(each)
        done = [item.id for item in result.items]
        if not (delivery.dry_run or result.handover):
            Seen(store).strike(done)
        parts = {part for subject in subjects if subject.id in done for part in subject.part_ids}
        result.waiting = sum(not parts.issuperset(subject.part_ids) for subject in everything)
        if not parts <= {part for subject in everything for part in subject.part_ids}:
            # An earlier ID does not say which of today's items it ends.
            result.waiting = len(Gathered(store).subjects)
    return result


def _rewritable(project: Project, subjects: list[Subject]) -> list[str]:
    """The files of these items, or a refusal before anything is kept."""
    for subject in subjects:
        for store in project.stores_at([subject.root]):
            paths = subject.bundle.paths if subject.bundle else []
            reasons = [(subject.shown(p), why_never_a_habit(store, p)) for p in paths]
            for name, why in reasons or [(subject.item().title, "has not been written yet")]:
                if why:
                    problem = f"{name} {why}, so --always cannot cover it. Nothing was changed."
                    raise Refused("never-a-habit", problem, "Keep it without --always.")
    return sorted({path for subject in subjects for path in subject.paths})


class _Ruling:
    """In one folder. All changes are ruled on in one commit, and each proposal in its own."""

    def __init__(
        self, store: Store, who: tuple[str, str], delivery: Delivery, result: Ruled
    ) -> None:
        self._store, self._who = store, who
        self._delivery, self._result = delivery, result
        self._keeps = result.action == KEEP

    def make(self, subjects: list[Subject]) -> None:
        if changed := [subject for subject in subjects if subject.bundle]:
            self._step(changed, partial(self._on_changes, changed))
        for subject in subjects:
            if subject.is_held:
                self._step([subject], partial(self._on_write, subject.pending))
            elif subject.pending:
                self._step([subject], partial(self._on_proposal, subject.pending[-1]))

    def _step(self, subjects: list[Subject], work: Callable[[], Applied]) -> None:
        """Once something is done, a refusal is reported beside it and not in its place."""
        result = self._result
        items = [subject.item() for subject in subjects]
        if result.handover:  # a second hand-over would take the place of the first
            result.skipped += [f"{i.title} ({i.id}) still waits; rule on it next." for i in items]
            return
        try:
            applied = work()
        except (Refused, BadInput) as error:
            if not result.items:
                raise
            result.skipped.append(f"{items[0].title} ({items[0].id}): {error.message}")
            return
        result.items += items
        result.files += [f.replace(path=subjects[0].shown(f.path)) for f in applied.files]
        result.hidden += applied.hidden
        result.handover, result.pending = applied.handover, applied.pending
        if applied.commit:
            result.id, result.tag, result.commit = applied.id, applied.tag, applied.commit

    def _draft(self, kind: str, gist: str, *trailers: tuple[str, str | None]) -> Draft:
        name, via = self._who
        draft = self._store.draft(
            kind, gist, *trailers, ("Approved-By", name), ("Approved-Via", via)
        )
        return draft.replace(origin="human-directed", author=name)

    def _on_changes(self, subjects: list[Subject]) -> Applied:
        store = self._store
        with store.transaction() as change:
            versions = Versions(store).with_all_edits()
            # A ruling can name only one unrecorded change, and git's is one of its own.
            if not self._delivery.dry_run and change.record_edits(versions.touched_by_git()).commit:
                versions = Versions(store).with_all_edits()
            changes = Changes(versions)
            now, earlier = {part.id: part for part in changes.parts}, Earlier(changes)
            wanted = {p.id: p for s in subjects for p in (s.bundle.parts if s.bundle else ())}
            chosen: dict[str, list[Part]] = {}
            for part in wanted.values():
                if not (same := [now[part.id]] if part.id in now else earlier.parts(part.id)):
                    raise reverting.being_written(part.path)
                chosen.setdefault(part.path, []).extend(same)
            for path in changes.versions.live_steps.keys() & chosen.keys():
                reverting.require_unchanged(change, changes.versions, path)
            earlier.before_ruling(chosen)
            if not self._keeps:
                self._result.skipped += reverting.revert(change, changes, chosen)
                self._result.masked += masked_lines(change)
            applied = self._commit(change, changes, chosen, count(len(subjects), "item"))
        if applied.commit:
            earlier.after_ruling()
        return applied

    def _commit(
        self, change: Transaction, changes: Changes, chosen: dict[str, list[Part]], gist: str
    ) -> Applied:
        store = self._store
        live = changes.versions.live_steps.keys() & chosen.keys()
        trailers: list[tuple[str, str | None]] = []
        # The unrecorded edits become a change of their own, which the ruling can name.
        edit = "" if self._delivery.dry_run else change.record_edits(sorted(live)).id or ""
        for path, parts in chosen.items():
            trailers += self._trailers_for(changes, path, parts, edit)
            trailers.append((REWRITABLE, path if self._result.rewritable else None))
        alarmed = [path for path, parts in chosen.items() if any(part.alarm for part in parts)]
        if not self._keeps:
            alarmed = [path for path in alarmed if path in change.writes]
        watch = Watch(Versions(store))
        unwatched = {file.path for file in watch.unwatched()} if alarmed else set()
        for path in alarmed:
            if path not in watch.standing and path not in unwatched:
                watch.standing[path] = [change.id]  # no commit has raised it yet
                trailers.append(("Alarm", path))
        trailers += watch.acceptances(alarmed) if alarmed else []
        kind, verb = ("review", "kept") if self._keeps else ("rollback", "undid")
        draft = self._draft(kind, f"{verb} {gist}", *dict.fromkeys(trailers))
        applied = deliver(change, draft, self._delivery, allow_empty=self._keeps)
        if self._keeps and alarmed and applied.commit:
            watch.follow_links(alarmed)
        return applied

    def _trailers_for(
        self, changes: Changes, path: str, parts: list[Part], live: str
    ) -> list[tuple[str, str | None]]:
        """Which lines of one file are ruled on. `live` is the ID of the unrecorded edit."""
        names = kept.WHOLE_FILE if any(part.is_whole for part in parts) else ""
        if not names and any(part.keys for part in parts):
            file = changes.ledger.of(path)
            keys, lost = reverting.lines_to_undo(file, parts)
            keys, lost = (keys | lost, set()) if self._keeps else (keys, lost)
            names = rulings.names_of(file, keys, lost, live)
        if not self._keeps:
            is_named = is_listed(self._store, path)
            return [(kept.UNDONE, f"{names or kept.WHOLE_FILE} {path}")] if is_named else []
        return [
            (kept.KEPT, names and f"{names} {path}"),
            *((kept.KEPT, intrusions.kept_value(part)) for part in parts if part.intrusion),
            *((REINSTATES, each["name"]) for part in parts for each in part.withdrawals),
        ]

    def _on_write(self, attempts: Sequence[Pending]) -> Applied:
        (write,) = attempts[-1].files
        proposals = [("Proposal", each.id) for each in attempts]
        with self._store.transaction() as change:
            if self._keeps:
                held.apply_write(change, write)
                self._result.masked += masked_lines(change)
            kind = "distill" if self._keeps else "decline"
            draft = self._draft(kind, f"a held write to {write.path}", *proposals)
            return deliver(change, draft, self._delivery, allow_empty=True)

    def _on_proposal(self, proposal: Pending) -> Applied:
        theirs = self._store.acting_as(
            session=proposal.session, person=self._who[0], via=self._who[1], ask=None
        )
        numbers = [item.n for item in proposal.items]
        if self._keeps:
            shown = [item.n for item in offered(proposal.items)]
            return distill.approve(theirs, proposal.id or "", shown, None, self._delivery)
        if self._delivery.dry_run:
            return Applied(dry_run=True)
        declined = distill.decline(theirs, proposal.id or "", numbers)
        return Applied(id=declined.id, tag=declined.tag, commit=declined.commit)
