"""`inbox` and `inbox show`."""

from __future__ import annotations

from gitmem.errors import BadInput
from gitmem.features.inbox import choosing, previews
from gitmem.features.inbox.gathering import Gathered
from gitmem.features.inbox.items import CHANGED, REMOVED, Item
from gitmem.features.inbox.seen import Seen, SeenList
from gitmem.history import queries
from gitmem.history.asked import Quote, message_behind
from gitmem.record import Result
from gitmem.store.sight import is_others_chat
from gitmem.text.plain import one_line, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.inbox.gathering import Subject
    from gitmem.store.workspace import Store

DEFAULT_LIMIT = 10
_MOST_QUOTED, _QUOTE_LENGTH = 3, 40


class Inbox(Result):
    items: list[Item]
    omitted: int  # past the limit
    hidden: int = 0  # other sessions'
    urgent: int = 0  # among the omitted too
    all_takes: int = 0  # how many items `all` stands for

    def has_findings(self) -> bool:
        return self.urgent > 0


class ShownItem(Result):
    item: Item
    message: Quote | None = None  # what the user had said


def inbox(store: Store, since: str | None = None, limit: int = DEFAULT_LIMIT) -> Inbox:
    if limit < 0:
        raise BadInput("bad-call", "--limit cannot be negative.", "Give 0 to list every item.")
    gathered = Gathered(store, since)
    everything = gathered.subjects
    subjects = [subject for subject in everything if not subject.notice][: limit or None]
    subjects += [subject for subject in everything if subject.notice]  # they take no item's place
    items = [subject.item(n) for n, subject in enumerate(subjects, 1)]
    shown = dict(zip(subjects, items, strict=True))
    _add_messages(store, subjects, items)
    _add_remarks(gathered, subjects[:DEFAULT_LIMIT], items)
    with store.locked():
        seen = Seen(store)
        if store.caller.person and not is_others_chat(store):
            seen.forget_alerts()
        seen.remember(
            SeenList(
                numbers={str(item.n): item.id for item in items},
                parts={s.id: ids for s in everything if len(ids := s.part_ids) > 1},
                all_sessions=store.scope.all_sessions,
                all_folders=store.caller.all_folders,
                ruled=[item.id for item in items if item.ruled],
                counted={s.id: s.paths for s in everything if _is_in_all(s, shown.get(s))},
            )
        )
    return Inbox(
        items=items,
        omitted=len(everything) - len(items),
        hidden=gathered.hidden,
        urgent=sum(subject.is_urgent for subject in everything),
        all_takes=sum(_is_in_all(s, shown.get(s)) for s in everything),
    )


def _is_in_all(subject: Subject, listed: Item | None) -> bool:
    """`all` takes nothing urgent that was not listed, and no line of others that was not shown."""
    if not subject.bundle or subject.is_ruled:
        return False
    if lines := subject.foreign_lines:
        return listed is not None and previews.shows_whole(listed, lines)
    return listed is not None or not subject.is_urgent


def _add_messages(store: Store, subjects: list[Subject], items: list[Item]) -> None:
    """What the user had said explains a line that changed or went. Each costs a transcript."""
    puzzling = [
        (subject, item)
        for subject, item in zip(subjects, items, strict=False)
        if item.kind in (CHANGED, REMOVED) and store.scope.sees_session(item.session)
        if item.session and len(subject.part_ids) == 1
    ]
    for subject, item in puzzling[:_MOST_QUOTED]:
        if (message := _message(subject)) and message.link == "recorded":
            item.summary += f', after "{shorten(one_line(message.text), _QUOTE_LENGTH)}"'


def _add_remarks(gathered: Gathered, subjects: list[Subject], items: list[Item]) -> None:
    own = gathered.own
    by_root: dict[str, list[tuple[Subject, Item]]] = {}
    for subject, item in zip(subjects, items, strict=False):
        if any(file.added for file in item.files) and not subject.is_ruled:
            by_root.setdefault(subject.root, []).append((subject, item))
    if not by_root or is_others_chat(own.store):
        return
    from gitmem.features.findings.beside import Remarks
    from gitmem.features.findings.pages import Pages

    project = subjects[0].project
    for store in project.stores_at(list(by_root)):
        versions = own.changes.versions if store is own.store else None
        remarks = Remarks(Pages(store, project, versions=versions))
        for subject, item in by_root[store.root]:
            for file in [file for file in item.files if file.added][:_MOST_QUOTED]:
                path = file.path.removeprefix(subject.shown(""))
                item.remarks += remarks.on(path, file.added, file.removed)


def waiting(store: Store) -> list[Item]:
    """Every item, for a page. It has no numbers, and nobody is taken to have seen it."""
    return [subject.item() for subject in Gathered(store, has_room=True).subjects]


def show(store: Store, name: str) -> ShownItem:
    if name.strip().lower() == choosing.ALL or len(name.replace(",", " ").split()) > 1:
        raise BadInput(
            "bad-call", "One item is shown at a time.", "For example: gitmem inbox show 1"
        )
    store = Seen(store).as_listed()
    if not (subjects := choosing.chosen(store, gathered := Gathered(store), [name])):
        raise BadInput("unknown-item", store.warnings.pop(), "See what waits with: gitmem inbox")
    subject, word = subjects[0], name.strip()
    item = subject.item(int(word) if word.isdecimal() else None)
    _add_remarks(gathered, [subject], [item])
    if len(members := subject.members()) > 1:
        item.parts = [member.item() for member in members]
    return ShownItem(item=item, message=None if item.parts else _message(subject))


def _message(subject: Subject) -> Quote | None:
    for its in subject.project.stores_at([subject.root]):
        if subject.is_held:
            change = subject.pending[-1].change
        else:
            change = queries.newest(its, id=subject.bundle.source.id) if subject.bundle else None
        quote = message_behind(its, change) if change else None
    return quote
