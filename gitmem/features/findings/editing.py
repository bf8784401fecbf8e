"""A fix as lines: what leaves a note, where that goes, and what the note then holds."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from gitmem.errors import Refused
from gitmem.features.findings.finding import FileFix, RemovedLine
from gitmem.features.findings.pages import Page
from gitmem.features.sharing.writing import with_block
from gitmem.history.withdrawn import REPLACED_NOTES
from gitmem.note.apply import KEEP_LATER, apply
from gitmem.note.change import removal
from gitmem.note.forms import ENTRIES
from gitmem.note.note import Note
from gitmem.note.reading import FRAMES, GAP
from gitmem.store.scope import EVERYBODY
from gitmem.text.plain import slug
from gitmem.text.times import local_day

ARCHIVE = "archive/from-{}.md", "Lines that were out of date have gone to {}."
REPLACED = f"archive/{REPLACED_NOTES}{{}}.md", "Values that no longer hold are archived in {}."
TOPIC = "topics/more-from-{}.md", "Older detail did not fit here; when it matters, read {}."
_HEADING = "Moved out"


def edited(note: Note, fixes: Sequence[FileFix]) -> list[str]:
    """Refuses to leave a line under another heading or parent than it had."""
    lines = list(note.lines)
    for row in (row for fix in fixes for row in fix.replaced):
        lines[row.line - 1] = row.new
    if gone := {row.line - 1 for fix in fixes for row in fix.removed}:
        note = Note(lines, note.form)
        merged = apply(removal(note, gone), note, KEEP_LATER)
        if merged.misread:
            problem = f"This would change what line {merged.misread[0] + 1} of {fixes[0].path} "
            raise Refused(
                "misfiled", f"{problem}belongs to.", "Nothing was changed. Edit the note."
            )
        lines = merged.lines
    for fix in fixes:
        lines = with_block(Note(lines, note.form), fix.added, fix.heading)
    return lines


def removing(page: Page, indexes: Iterable[int]) -> FileFix:
    filled = (index for index in sorted(indexes) if page.note.kinds[index] != GAP)
    return FileFix(
        path=page.name, removed=[RemovedLine(line=i + 1, text=page.lines[i]) for i in filled]
    )


def is_pointer(line: str) -> bool:
    return any(words.partition("{")[0] in line for _, words in (ARCHIVE, REPLACED, TOPIC))


def may_move(page: Page, indexes: Iterable[int]) -> bool:
    """History lacks a secret, and a person's change would make a guest's words the owner's."""
    return not any(page.document.holds_secret(i) or page.written[i].is_foreign for i in indexes)


def moving(page: Page, indexes: Iterable[int], to: tuple[str, str]) -> list[FileFix] | None:
    """The lines go to another note with all that they stand under, and a pointer stays."""
    note, moved, target = page.note, set(indexes), _target(page, to[0])
    if target is None or not may_move(page, moved):
        return None
    above = {parent for index in moved for parent in note.ancestors(index)} - moved
    above |= {i for parent in above for i in note.children[parent] if note.kinds[i] in FRAMES}
    if not may_move(page, above):
        return None
    block, last = [f"# From {page.path}, {local_day(page.pages.now)}"], -2
    for index in sorted(i for i in moved | above if note.kinds[i] != GAP):
        between = range(last + 1, index)
        if all(note.kinds[i] == GAP for i in between) and last >= 0 and note.form != ENTRIES:
            block += [note.lines[i] for i in between]
        elif last < 0 or note.level(last) or note.parents[index] != note.parents[last]:
            block += [] if note.parents[index] in (last, note.parents[last]) else [""]
        elif not (note.is_item(index) or note.unit_kind(index) == "table"):
            block.append("")
        block.append(note.lines[index])
        last = index
    folder = page.path.rpartition("/")[0]
    link = target.removeprefix(f"{folder}/") if "agent-memory" in folder else target
    pointer = to[1].format(f"`{link}`")
    source = removing(page, moved).replace(
        added=[pointer if note.form == ENTRIES else f"- {pointer}"],
        heading=_HEADING if note.all_headings() else None,
    )
    return [source, FileFix(path=page.pages.shown(target), added=block)]


def _target(page: Page, pattern: str) -> str | None:
    """None where the lines would reach more readers, or no history."""
    store = page.pages.store
    if store.scope.audience_of(page.path, page.document.data) != EVERYBODY:
        return None
    folder, _, file = page.path.rpartition("/")
    own = folder if "agent-memory" in folder else ""
    stem = (file if own else page.path.removeprefix(store.layout.memory)).removesuffix(".md")
    name = pattern.format(slug(stem))
    for path in (f"{own}/{name}" if own else store.layout.memory + name, name.partition("/")[2]):
        if store.layout.why_untracked(path) is None:
            return path if path not in page.pages.blobs or page.pages.get(path) else None
    return None
