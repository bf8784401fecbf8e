"""The one list: all that waits in a project's folders, as far as the caller may see it."""

from __future__ import annotations

from functools import cached_property

from gitmem.features.inbox import folding, wording
from gitmem.features.inbox.changes import Changes
from gitmem.features.inbox.earlier import Earlier
from gitmem.features.inbox.held import id_of_write
from gitmem.features.inbox.items import (
    HELD,
    IN_OVERVIEW,
    NOTICE,
    Item,
    ItemFile,
    Move,
    Overview,
    Pair,
    id_of,
)
from gitmem.features.inbox.quiet import Quiet
from gitmem.history import queries
from gitmem.history.authors import FOREIGN, author_of
from gitmem.history.ledger.walk import prepare
from gitmem.history.pending import held_writes, offered
from gitmem.history.versions import Versions
from gitmem.store.project import Project
from gitmem.store.sight import is_loaded, is_others_chat
from gitmem.text.plain import count
from gitmem.text.times import to_second

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from gitmem.features.inbox.folding import Bundle
    from gitmem.features.inbox.items import Part
    from gitmem.record import Notice
    from gitmem.store.pending import Pending, PendingFile
    from gitmem.store.workspace import Store


class Subject:
    """What one item stands for. Exactly one of `bundle`, `pending` and `notice` is given.

    `pending` is one proposal, or every attempt at one held write, oldest first.
    """

    def __init__(
        self,
        project: Project,
        root: str,
        *,
        bundle: Bundle | None = None,
        pending: Sequence[Pending] = (),
        notice: Notice | None = None,
        is_ruled: bool = False,
    ) -> None:
        self.project, self.root, self.is_ruled = project, root, is_ruled
        self.bundle, self.pending, self.notice = bundle, pending, notice
        self.is_held = any(each.kind == HELD for each in pending)
        self.is_urgent = bool(bundle and bundle.is_urgent and not is_ruled)
        if bundle:
            own_id = bundle.id
        elif self.is_held:
            own_id = id_of_write(pending[-1].files[0])
        elif pending:
            own_id = id_of(item.identity() for item in pending[-1].items)
        else:
            own_id = id_of([notice.code, notice.message] if notice else [])
        self.id = _in_folder(project, root, own_id)

    @property
    def part_ids(self) -> list[str]:
        parts = self.bundle.parts if self.bundle else []
        return [_in_folder(self.project, self.root, part.id) for part in parts] or [self.id]

    def rank(self) -> tuple[int, ...]:
        """Across folders too: the urgent, what an agent waits for, other changes, and notices."""
        if self.bundle:
            return 4 if self.is_ruled else 0 if self.is_urgent else 3, *self.bundle.rank
        return (1 if self.is_held else 2 if self.pending else 5,)

    @property
    def foreign_lines(self) -> list[str] | None:
        """None unless somebody else had a hand in it."""
        parts = [part for part in self.bundle.parts if part.guest] if self.bundle else []
        return [line for part in parts for line in part.added] if parts else None

    def shown(self, path: str) -> str:
        return self.project.shown(self.root, path)

    @property
    def paths(self) -> list[str]:
        return [self.shown(path) for path in self.bundle.paths] if self.bundle else []

    def members(self) -> list[Subject]:
        """The items that are folded into this one."""
        bundles = self.bundle.members if self.bundle else []
        return [Subject(self.project, self.root, bundle=b, is_ruled=self.is_ruled) for b in bundles]

    def item(self, n: int | None = None) -> Item:
        if self.bundle:
            item = self._change_item(self.bundle)
        elif self.pending:
            item = self._pending_item(self.pending[-1])
        else:
            message, hint = (self.notice.message, self.notice.hint) if self.notice else ("", "")
            item = Item(id=self.id, kind=NOTICE, title="Notice", summary=message, hint=hint)
        return item.replace(n=n, urgent=self.is_urgent, ruled=self.is_ruled)

    def _change_item(self, bundle: Bundle) -> Item:
        shown = {path: self.shown(path) for path in bundle.paths}
        files = {path: ItemFile(path=name) for path, name in shown.items()}
        for part in bundle.parts:
            file = files[part.path]
            file.added += part.added
            file.removed += part.removed
            file.rules += part.rules
            file.markers += part.markers
            file.moved += [Move(**fields) for fields in part.moves]
            file.changed += [Pair(old=part.removed[a], new=part.added[b]) for a, b in part.pairs]
        sessions = {member.source.session for member in bundle.members}
        return Item(
            id=self.id,
            kind=bundle.kind,
            session=bundle.source.session if len(sessions) < 2 else None,
            time=to_second(bundle.source.time),
            files=list(files.values()),
            title=wording.title_of(bundle, shown),
            summary=wording.summary_of(bundle, shown),
            is_foreign=self.foreign_lines is not None,
        )

    def _pending_item(self, pending: Pending) -> Item:
        files = [
            ItemFile(
                path=self.shown(file.path),
                added=file.added,
                removed=file.removed,
                changed=[Pair(old=old, new=new) for old, new in file.changed],
            )
            for file in pending.files
        ]
        return Item(
            id=self.id,
            kind=pending.kind,
            session=pending.session,
            time=to_second(pending.time),
            files=files,
            title=wording.title_for([file.path for file in files]),
            summary=_summary_of(pending),
            is_foreign=self.is_held and author_of(pending.change).whose in FOREIGN,
        )


def _in_folder(project: Project, root: str, own_id: str) -> str:
    return own_id if root == project.root else id_of([root, own_id])


def _summary_of(pending: Pending) -> str:
    when = wording.day_of(pending.time)
    if pending.kind == HELD:
        what = "its deletion" if pending.files[0].deletes else "a write"
        return f"{what} held back {when} {author_of(pending.change).words}".strip()
    noun = "correction" if all(file.removed for file in pending.files) else "line"
    return f"{count(len(offered(pending.items)), noun)} proposed {when}; nothing is written yet"


class Folder:
    """What waits in one folder. Needs its lock.

    `is_whole` adds proposals and notices, which are never urgent and cost more to find.
    """

    def __init__(
        self, versions: Versions, project: Project, *, is_whole: bool = True, has_room: bool = False
    ) -> None:
        self.store = store = versions.store
        self._project, self._has_room = project, has_room
        self.changes = Changes(versions)
        self.hidden = 0
        self._shown, hidden = self._by_sight(self.changes, self.changes.parts)
        self.hidden += len(folding.folded(self.changes, hidden)) if hidden else 0
        changed = self._subjects(folding.folded(self.changes, self._shown, has_room))
        self.subjects = [
            *changed,
            *self._held(),
            *(self._proposals() if is_whole else ()),
            *(self._notices() if is_whole and not is_others_chat(store) else ()),
        ]
        self.subjects.sort(key=Subject.rank)

    def _by_sight(self, changes: Changes, parts: list[Part]) -> tuple[list[Part], list[Part]]:
        """Those that the caller may see, and the others."""
        scope = self.store.scope
        audiences, is_limited = scope.audiences(), is_others_chat(self.store)
        shown: list[Part] = []
        hidden: list[Part] = []
        for part in parts:
            is_own = not is_limited or self._is_own(changes.source(part.change).session, part)
            is_seen = scope.all_sessions or (is_own and audiences.issuperset(part.audiences))
            (shown if is_seen else hidden).append(part)
        return shown, hidden

    def _subjects(self, bundles: Iterable[Bundle], is_ruled: bool = False) -> list[Subject]:
        return [
            Subject(self._project, self.store.root, bundle=b, is_ruled=is_ruled) for b in bundles
        ]

    def as_before_rulings(self, part_id: str) -> list[Subject] | None:
        """What is left of a part that a ruling on another has changed. None if it is no such."""
        if part_id not in self._earlier_ids:
            return None
        parts = self._earlier.parts(self._earlier_ids[part_id]) or []
        shown, hidden = self._by_sight(self.changes, parts)
        return None if hidden else self._subjects(folding.folded(self.changes, shown))

    @cached_property
    def _earlier_ids(self) -> dict[str, str]:
        return {_in_folder(self._project, self.store.root, own): own for own in self._earlier.ids()}

    @cached_property
    def _earlier(self) -> Earlier:
        return Earlier(self.changes)

    def other_folds(self) -> list[Subject]:
        return self._subjects(folding.folded_for_room(self.changes, self._shown))

    def _is_own(self, session: str | None, change: Part | PendingFile) -> bool:
        """Whether this chat wrote all that would be shown. What it took out was the owner's."""
        quotes_owner = bool(change.removed) and is_loaded(self.store, change.path)
        return session == self.store.scope.session and not quotes_owner

    def ruled_since(self, seq: int) -> list[Subject]:
        """What differs from the state after that change, and waits no longer."""
        past = Changes(self.changes.versions, seq)
        waiting: dict[str, set[str]] = {}
        for part in self.changes.parts:
            waiting.setdefault(part.path, set()).update(part.added, part.removed)
        parts = [_without(part, waiting.get(part.path, set())) for part in past.parts]
        whole = {part.path for part in self.changes.parts if part.is_whole}
        left = [p for p in parts if p.added or p.removed or (p.is_whole and p.path not in whole)]
        shown, _ = self._by_sight(past, left)
        return self._subjects(folding.folded(past, shown, self._has_room), is_ruled=True)

    def _held(self) -> Iterator[Subject]:
        attempts: dict[str, list[Pending]] = {}
        for write in held_writes(self.store):
            attempts.setdefault(id_of_write(write.files[0]), []).append(write)
        for writes in reversed(attempts.values()):
            is_own = self._is_own(writes[-1].session, writes[-1].files[0])
            if is_own or not is_others_chat(self.store):
                yield Subject(self._project, self.store.root, pending=writes)
            else:
                self.hidden += 1

    def _proposals(self) -> Iterator[Subject]:
        if not queries.newest(self.store, kind="proposal"):
            return
        from gitmem.features.sharing.proposals import waiting_proposals

        proposals, hidden = waiting_proposals(self.store)
        self.hidden += hidden
        for proposal in reversed(proposals):
            yield Subject(self._project, self.store.root, pending=[proposal])

    def _notices(self) -> Iterator[Subject]:
        from gitmem.features.inbox.notices import needing_a_hand

        for notice in needing_a_hand(self.changes.versions, self._project):
            yield Subject(self._project, self.store.root, notice=notice)


def _without(part: Part, lines: set[str]) -> Part:
    went, came = (
        {
            index: number
            for number, index in enumerate(i for i, x in enumerate(side) if x not in lines)
        }
        for side in (part.removed, part.added)
    )
    return part.replace(
        id=id_of([part.id, "ruled"]),
        removed=[part.removed[index] for index in went],
        added=[part.added[index] for index in came],
        moves=[move for move in part.moves if move["line"] not in lines],
        pairs=[(went[old], came[new]) for old, new in part.pairs if old in went and new in came],
    )


class Gathered:
    """All folders' items, the most pressing first. `since` adds those that were ruled on."""

    def __init__(self, store: Store, since: str | None = None, has_room: bool = False) -> None:
        self.subjects: list[Subject] = []
        self.hidden = 0
        self._folders: list[Folder] = []
        project = Project(store)
        for each in project.stores():
            with project.excusing(each.root):
                is_one_of_many = project.is_machine and each is not store and since is None
                quiet = Quiet(each) if is_one_of_many else None
                if not (quiet and quiet.holds()):
                    folder = self._gather(project, each, since, has_room)
                    if quiet and not (folder.subjects or folder.hidden):
                        quiet.remember()
        self.subjects.sort(key=Subject.rank)

    def _gather(self, project: Project, each: Store, since: str | None, has_room: bool) -> Folder:
        prepare(each)
        with each.transaction():
            folder = Folder(Versions(each).with_all_edits(), project, has_room=has_room)
            self.subjects += folder.subjects
            self._folders.append(folder)
            if each is project.own:
                self.own = folder
            if since is not None:
                from gitmem.history.names import state_before

                state = state_before(each, since)
                self.subjects += folder.ruled_since(state.seq if state else 0)
        self.hidden += folder.hidden
        return folder

    def as_before_rulings(self, part_id: str) -> list[Subject] | None:
        found = (folder.as_before_rulings(part_id) for folder in self._folders)
        return next((subjects for subjects in found if subjects is not None), None)

    def as_folded_earlier(self, item_id: str) -> Subject | None:
        """An item of a list that was longer, all of whose parts still wait."""
        folds = (subject for folder in self._folders for subject in folder.other_folds())
        return next((subject for subject in folds if subject.id == item_id), None)


def overview_of(gathered: Gathered) -> Overview:
    changes = [subject for subject in gathered.subjects if subject.bundle or subject.is_held]
    return Overview(
        items=[subject.item().replace(files=[]) for subject in changes[:IN_OVERVIEW]],
        waiting=len(changes),
        urgent=sum(subject.is_urgent for subject in changes),
    )


def unfolded(subjects: list[Subject]) -> Iterator[Subject]:
    """The items, and then those that are folded into them."""
    while subjects:
        yield from subjects
        subjects = [member for subject in subjects for member in subject.members()]
