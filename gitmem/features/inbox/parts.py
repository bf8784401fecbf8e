"""What waits in a file's ledger, as the smallest items with their lines and places."""

from __future__ import annotations

from functools import cached_property

from gitmem.features.inbox.grouping import Group, Grouping
from gitmem.features.inbox.items import ADDED, CHANGED, REMOVED, Part, id_of
from gitmem.history.ledger.steps import changes_whole
from gitmem.history.withdrawn import Withdrawn
from gitmem.note import ordering
from gitmem.note.change import END
from gitmem.note.reading import COMMENT, FENCE, FRONT_MATTER, HEADINGS, KEY_LINE, TOP
from gitmem.note.writing import Written
from gitmem.store.scope import EVERYBODY, OWNER
from gitmem.store.sight import is_loaded
from gitmem.text.markdown import is_field, is_structure, without_markers
from gitmem.text.matching import match, unmatched
from gitmem.text.plain import raw
from gitmem.text.rules import is_rule, leads_rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from gitmem.history.ledger.walk import Ledger
    from gitmem.note.change import Node, Tree
    from gitmem.store.workspace import Store

_MOST_DATA_BYTES = 16 * 1024  # of a file that is no prose; past it, its lines are not listed


def parts_of(ledger: Ledger, path: str, withdrawn: Withdrawn, lost: Collection[int]) -> list[Part]:
    """`lost` holds the lines for which the watchdog has an alarm up."""
    file = ledger.of(path)
    if changes_whole(ledger.versions, path, file.ruled_blob, file.blob):
        return [_whole(ledger, path)] if file.blob != file.ruled_blob else []
    return _File(ledger, path, withdrawn, lost).parts()


def part_with(ledger: Ledger, parts: list[Part], keys: Collection[int], kind: str) -> Part:
    """Some lines of one file's waiting `parts`, as a part of their own."""
    newest = max(parts, key=lambda part: ledger.sources[part.change].seq)
    group = Group(kind, newest.change)
    group.keys, group.is_lost = sorted(keys), all(part.is_lost for part in parts)
    part = _File(ledger, newest.path, Withdrawn(ledger.versions.store), ()).part(group)
    return part.replace(withdrawals=[each for part in parts for each in part.withdrawals])


def _whole(ledger: Ledger, path: str) -> Part:
    versions, file = ledger.versions, ledger.of(path)
    store, blobs = versions.store, (file.ruled_blob, file.blob)
    is_bulk = max(len(versions.data(blob) or b"") for blob in blobs) > _MOST_DATA_BYTES
    old, new = ([] if is_bulk else versions.lines(blob) for blob in blobs)
    deleted, inserted = unmatched(old, new, match(old, new))
    audiences = {_audiences(store, path, old)[index] for index in deleted[:1]}
    audiences.update(_audiences(store, path, new)[index] for index in inserted[:1])
    return Part(
        id=id_of([path, file.ruled_blob or "", file.blob or ""]),
        kind=ADDED if file.ruled_blob is None else CHANGED if file.blob else REMOVED,
        path=path,
        change=file.last[-1],
        guest=next((name for name in reversed(file.last) if ledger.sources[name].is_foreign), None),
        removed=[store.secrets.mask_text(old[index]) for index in deleted],
        added=[new[index] for index in inserted],
        event="deleted" if file.blob is None else "created" if file.ruled_blob is None else None,
        audiences=sorted(audiences or {store.scope.audience_of(path, None)}),
        is_whole=True,
    )


def _audiences(store: Store, path: str, lines: Sequence[str]) -> list[str]:
    """Of each line. No text that a guest writes can hide standing orders."""
    if is_loaded(store, path):
        return [EVERYBODY] * len(lines)
    scope, data = store.scope, raw("\n".join(lines))
    audience, each = scope.audience_of(path, data), []
    if audience == OWNER and not scope.is_copied(path, data):
        each = [audience for audience, _ in scope.lines_with_audience(path, data)]
    return each + [audience] * (len(lines) - len(each))


class _File:
    def __init__(
        self, ledger: Ledger, path: str, withdrawn: Withdrawn, lost: Collection[int]
    ) -> None:
        self._store, self._path = ledger.versions.store, path
        self._file = file = ledger.of(path)
        self._now = file.now.tree
        self._earlier = self._now | file.gone | file.ruled  # each line as it would return
        self._numbers = {key: index for index, key in enumerate(file.now.keys)}
        self._is_daily = self._store.layout.is_daily_note(path)
        self._is_loaded = is_loaded(self._store, path)
        self._leads_rules: dict[int, bool] = {}
        self._grouping = Grouping(ledger, path, withdrawn, lost, self._is_hosts_report)

    def parts(self) -> list[Part]:
        """The same words from two changes have one ID, so they are one item."""
        found: dict[str, tuple[Group, Part]] = {}
        for group in sorted(self._grouping.groups(), key=self._first_line):
            part = self.part(group)
            if part.id in found:
                group.keys = [*found[part.id][0].keys, *group.keys]
                part = self.part(group).replace(id=part.id)
            found[part.id] = group, part
        return [part for _, part in found.values()]

    def _first_line(self, group: Group) -> tuple[bool, int]:
        """Those that took something away come first."""
        if went := [key for key in group.keys if key in self._file.ruled or key not in self._now]:
            return False, min(map(self._earlier_order.__getitem__, went))
        return True, min(map(self._numbers.__getitem__, group.keys))

    def part(self, group: Group) -> Part:
        file, now, earlier, grouping = self._file, self._now, self._earlier, self._grouping
        shown = [*group.keys, *self._moved_code(group.keys)]
        came = sorted((key for key in shown if key in now), key=self._numbers.__getitem__)
        went = [key for key in shown if key in file.ruled or key not in now]
        went = sorted(went, key=self._earlier_order.__getitem__) if went[1:] else went
        # An old version may hold in the clear what today's rules know for a secret.
        mask = self._store.secrets.mask_text
        last = file.gone if group.is_lost else {}  # a lost line returns as it last stood
        removed = {key: mask(last.get(key, earlier[key]).text) for key in went}
        added = [now[key].text for key in came]
        places = {key: number for number, key in enumerate(went)}
        pairs = [
            (places[was], number)
            for number, key in enumerate(came)
            if (was := key if key in places else file.replaced.get(key)) in places
        ]
        is_mixed = group.kind in (ADDED, REMOVED) and came and went and not group.is_lost
        kind = CHANGED if is_mixed else group.kind
        guest = grouping.guest_among(group.keys)
        lines = [(earlier, *row) for row in removed.items()]
        lines += [(now, key, now[key].text) for key in came]
        return Part(
            id=id_of([self._path, kind, *removed.values(), "", *added]),
            kind=kind,
            path=self._path,
            change=group.change,
            guest=guest,
            keys=group.keys,
            removed=list(removed.values()),
            added=added,
            numbers=[self._numbers[key] + 1 for key in came],
            pairs=pairs,
            moves=self._moves(group, came, went),
            sections=[
                self._section(earlier, went),
                self._section(now, came) if went or not self._is_daily else "",
            ],
            event=self._event,
            audiences=sorted({*map(self._old_audience, went), *map(self._new_audience, came)}),
            is_lost=group.is_lost,
            withdrawals=[vars(withdrawal) for withdrawal in group.withdrawals],
            rules=[text for tree, key, text in lines if self._is_rule(tree, key)],
            markers=[text for tree, key, text in lines if not guest and self._is_marker(tree, key)],
        )

    def _is_rule(self, tree: Tree, key: int) -> bool:
        if not self._is_loaded or not _is_said(node := tree[key]) or node.kind in HEADINGS:
            return False
        if node.parent not in self._leads_rules:
            self._leads_rules[node.parent] = any(map(leads_rules, _names(tree, node.parent)))
        return self._leads_rules[node.parent] or is_rule(node.text)

    def _is_marker(self, tree: Tree, key: int) -> bool:
        """A skill's front matter is what its host loads."""
        node = tree[key]
        if FRONT_MATTER in (node.kind, node.parent in tree and tree[node.parent].kind):
            return not self._store.layout.is_skill(self._path)
        return node.kind == COMMENT and not without_markers(node.text).strip()

    def _moved_code(self, keys: list[int]) -> list[int]:
        """A code block's first line says nothing, so one that moved is shown with what it holds."""
        now, ruled = self._now, self._file.ruled
        fences = {key for key in keys if key in now and key in ruled and now[key].kind == FENCE}
        inside = {key for key, node in now.items() if node.parent in fences} if fences else set()
        return [k for k in inside.difference(keys) if k in ruled and ruled[k].says_the_same(now[k])]

    @property
    def _event(self) -> str | None:
        if self._file.blob is None:
            return "deleted"
        return "created" if self._file.ruled_blob is None and len(self._file.ruled) == 1 else None

    @cached_property
    def _earlier_order(self) -> dict[int, int]:
        keys = ordering.by_parents(self._earlier)
        return dict.fromkeys(self._earlier, len(keys)) | {key: n for n, key in enumerate(keys)}

    # Who may see a line

    @cached_property
    def _new_audiences(self) -> list[str]:
        return _audiences(self._store, self._path, self._file.note_of(self._file.blob).lines)

    @cached_property
    def _old_audiences(self) -> dict[int, str]:
        file = self._file
        keys = [
            k
            for k in sorted(self._earlier, key=self._earlier_order.__getitem__)
            if k in file.ruled or k in file.gone
        ]
        written = Written(self._earlier, keys, [], file.form)
        return dict(
            zip(written.keys, _audiences(self._store, self._path, written.lines), strict=True)
        )

    def _new_audience(self, key: int) -> str:
        return self._new_audiences[self._numbers[key]]

    def _old_audience(self, key: int) -> str:
        return EVERYBODY if is_loaded(self._store, self._path) else self._old_audiences[key]

    def _is_hosts_report(self, key: int) -> bool:
        """Whether a line of a daily note is between a host's markers, and so only a copy."""
        if not self._is_daily or key == END:
            return False
        return (self._new_audience(key) if key in self._now else self._old_audience(key)) == OWNER

    # Where lines stand

    def _moves(self, group: Group, came: list[int], went: list[int]) -> list[dict[str, str]]:
        """The lines that kept their words and got another heading or parent."""
        file, now, own = self._file, self._now, set(group.keys)
        before = {key: self._earlier[key] for key in own.intersection(came, went)}
        before = {
            key: node for key, node in before.items() if node.text.strip() == now[key].text.strip()
        }
        for key, slid in file.slides.items():
            if key in now and (shifted := [node for cause, node in slid if cause in own]):
                before[key] = shifted[0]
        found = []
        for key in sorted(before, key=self._numbers.__getitem__):
            had, has = _names(self._earlier, before[key].parent), _names(now, now[key].parent)
            if had[-1:] != has[-1:]:
                had, has = had[-1:], has[-1:]
            is_seen = self._new_audience(key) in (EVERYBODY, *map(self._new_audience, came[:1]))
            if had != has and _is_said(now[key]) and is_seen:
                old = self._store.secrets.mask_text(" > ".join(had))
                found.append({"line": now[key].text, "old": old, "new": " > ".join(has)})
        return found

    def _section(self, tree: Tree, keys: list[int]) -> str:
        """The heading or record over all of these lines, or ""."""
        said = [key for key in keys if _is_said(tree[key])]
        parents = {tree[key].parent for key in said}
        chains = [_named_parents(tree, parent) for parent in parents]
        shared = (
            [key for key in chains[0] if all(key in chain for chain in chains)] if chains else []
        )
        # A field says nothing without its record.
        is_record = len(parents) == 1 and all(is_field(tree[key].text) for key in keys)
        shared = [key for key in shared if is_record or tree[key].kind in HEADINGS]
        if tree is self._now:  # a model reads the summary, so it quotes no guest
            shared = [key for key in shared if not self._grouping.guest_among([key])]
        return self._store.secrets.mask_text(_name(tree, shared[-1])) if shared else ""


def _is_said(node: Node) -> bool:
    return node.kind in HEADINGS or not (node.kind == FENCE or is_structure(node.text))


def _named_parents(tree: Tree, key: int) -> list[int]:
    """It and those above it, the outermost first. A note's title says no more than its name."""
    found = []
    while key != TOP and key in tree and key not in found:
        found.append(key)
        key = tree[key].parent
    if found and HEADINGS.get(tree[found[-1]].kind) == 1 and _is_title(tree, found[-1]):
        found.pop()
    return found[::-1]


def _is_title(tree: Tree, key: int) -> bool:
    """Whether only a key line or front matter stands above it."""
    above = tree.get(tree[key].above)
    return (
        above is None
        or above.kind == KEY_LINE
        or (above.parent in tree and tree[above.parent].kind == FRONT_MATTER)
    )


def _names(tree: Tree, parent: int) -> list[str]:
    return [_name(tree, key) for key in _named_parents(tree, parent)]


def _name(tree: Tree, key: int) -> str:
    """What a heading or a parent is called in a sentence."""
    return tree[key].text.replace("**", "").strip(" \t-*+#")
