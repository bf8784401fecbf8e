"""What a guest's turn did to another chat's session files, which that chat's block would quote.

The ledger does not follow these files, since nearly all of their changes are gitmem's own.
"""

from __future__ import annotations

from gitmem.features.inbox.items import ADDED, CHANGED, REMOVED, Part, id_of
from gitmem.history import queries
from gitmem.history.authors import GUEST_OVERLAP, is_from_guest
from gitmem.history.ledger import kept
from gitmem.history.session_files import file_of, identify
from gitmem.store.scope import TERMINAL
from gitmem.text.formats.keys import key_of
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.matching import match, unmatched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.history.versions import Versions
    from gitmem.store.index import Change, Step
    from gitmem.store.workspace import Store


def is_intrusion(store: Store, change: Change, step: Step) -> bool:
    if step.kind not in OUTSIDE_KINDS or not is_from_guest(change):
        return False
    file = identify(store.layout, step.path, store.repo.objects.blob(step.new))
    is_unsure = change.trailers("Inferred") == [GUEST_OVERLAP]
    return file is not None and (file.key != change.session or is_unsure)


def waiting(versions: Versions) -> Iterator[tuple[Part, Change]]:
    """Those that nobody has kept, as far as the files still show them."""
    store = versions.store
    folders = dict.fromkeys(store.layout.private_folders)
    steps: list[Step] = []
    for step in (step for top in folders for step in queries.outside_steps_under(store, top)):
        change = queries.change(store, step.seq)
        if not is_intrusion(store, change, step):
            continue
        steps = steps or [s for top in folders for s in queries.uncommon_steps_under(store, top)]
        part = _part(versions, change, step, [later for later in steps if later.seq > step.seq])
        if part and not _is_kept(store, change, part):
            yield part, change


def _part(versions: Versions, change: Change, step: Step, later: list[Step]) -> Part | None:
    store = versions.store
    file = identify(store.layout, step.path, versions.data(step.new))
    if file is None:
        return None
    path = step.path
    if key_of(versions.data(versions.current(path))) != file.key:  # as after `session relocate`
        path = file_of(store, file.key, file.folder(store.layout))
    later = [each for each in later if each.path in (path, step.path)]
    old, new = versions.lines(step.old), list(versions.lines(step.new))
    left, came = unmatched(old, new, match(old, new))
    now = set(versions.lines(versions.current(path)))
    if not now.issuperset(new[index] for index in came):
        _follow_rewordings(versions, new, came, later)
    back = now.union(*(versions.lines(s.new) for s in later if s.kind in ("rollback", "restore")))
    added = [new[i] for i in came if new[i] in now and not key_of(new[i].encode(errors="replace"))]
    removed = [store.secrets.mask_text(old[index]) for index in left if old[index] not in back]
    if not (added or (removed and now)):
        return None
    kind = CHANGED if added and removed else ADDED if added else REMOVED
    name = change.id or change.commit
    return Part(
        id=id_of([path, kind, name, *removed, "", *added]),
        kind=kind,
        path=path,
        change=name,
        guest=name,
        removed=removed,
        added=added,
        # What went is that chat's own; what came, a guest wrote.
        audiences=[file.key if removed else TERMINAL],
        intrusion=[old, new],
    )


def _follow_rewordings(
    versions: Versions, lines: list[str], came: list[int], later: list[Step]
) -> None:
    """A guest's line stays a guest's, whoever rewords it. An undo brings back the owner's own."""
    for step in later:
        if step.kind not in ("rollback", "restore"):
            sides = versions.diff_of(step)
            forms = {sides.old[source]: sides.new[to] for source, to in sides.reworded.items()}
            for index in came:
                lines[index] = forms.get(lines[index], lines[index])


def kept_value(part: Part) -> str:
    """For a `Kept` trailer."""
    return f"+{part.change},-{part.change} {part.path}"


def _is_kept(store: Store, change: Change, part: Part) -> bool:
    rulings = queries.changes(store, kind="review", after=change.seq, trailer=(kept.KEPT, None))
    return any(kept_value(part) in ruling.trailers(kept.KEPT) for ruling in rulings)


def taken_back(lines: list[str], parts: list[Part]) -> list[str]:
    from gitmem.note.apply import carry
    from gitmem.note.forms import MARKDOWN

    for part in reversed(parts):
        before, after = part.intrusion
        # A file that the guest made keeps its key line, for the entries that came later.
        lines = carry(after, before or after[:1], lines, MARKDOWN)
    return lines
