"""What a later version of a note no longer says, and the change that says it again."""

from __future__ import annotations

from collections import Counter

from gitmem.note.change import Change, Version
from gitmem.note.forms import DIARY
from gitmem.note.reading import (
    FENCE,
    FRAMES,
    FRONT_MATTER,
    GENERATED,
    HEADINGS,
    ITEM,
    KEY_LINE,
    TABLE,
    TEXT,
    TOP,
)
from gitmem.text.document import MASK_PREFIX
from gitmem.text.markdown import cells_of, field_name, is_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Container

    from gitmem.note.change import Node, Tree
    from gitmem.note.diff import Diff
    from gitmem.note.note import Note

MANY_LINES = 10  # a note that is this much shorter has lost something, however long it is
_MOST_SEARCHED = 50_000_000  # characters that the search for re-wrapped lines may read
_SHORTEST_WRAP = 20  # characters; fewer are found in a text by chance


def losses_in(sides: Diff, removed: list[int], with_orphans: Container[int]) -> dict[int, bool]:
    """Of these old lines: True for one that is lost, False for one that only goes with such.

    `with_orphans` holds the headings whose lines have fallen to another.
    """
    old = sides.before
    if not sides.after.filled:
        return dict.fromkeys(removed, True)
    gone, content = set(removed), set(old.content)
    said = [index for index in removed if index in content]
    unpaired = [index for index in said if index not in sides.pairs]
    excused = _doubles(sides, unpaired) | _in_other_columns(sides, unpaired)
    excused |= _rewrapped(sides, [index for index in said if index not in sides.look_alikes])
    found = {index: True for index in said if index not in excused}
    for index in gone - content:
        kind, below = old.kinds[index], old.children.get(index, [])
        if kind in HEADINGS:
            is_alone = not below and sides.old[index] not in sides.new
            found[index] = is_alone or index in with_orphans
        elif kind == KEY_LINE or _breaks_unit(old, index, gone):
            found[index] = True
        elif not _is_refreshed(old, index, gone):
            found[index] = False
    return found


def _breaks_unit(old: Note, index: int, gone: set[int]) -> bool:
    """Whether it is one mark of a code block or a table, whose other mark is still there."""
    if old.kinds[index] == FENCE:
        return any(old.kinds[i] in FRAMES and i not in gone for i in old.children.get(index, ()))
    return old.kinds[index] in FRAMES and old.parents[index] not in gone


def _is_refreshed(old: Note, index: int, gone: set[int]) -> bool:
    """Whether a line was in a host's own block, for which the host's present one stands."""
    start = old.unit_start(index)
    return start is not None and old.kinds[start] == GENERATED and start not in gone


def _doubles(sides: Diff, gone: list[int]) -> set[int]:
    """Those that stood twice in one place, and still stand there once."""
    old = sides.before
    staying = {old.lines[index].strip() for index in sides.pairs}
    staying = {line for line in staying if MASK_PREFIX not in line}  # their values may differ
    suspects = [index for index in gone if old.lines[index].strip() in staying]
    if not suspects:
        return set()
    texts = {old.lines[index].strip() for index in suspects}
    present = {(old.place(i), text) for i in sides.pairs if (text := old.lines[i].strip()) in texts}
    doubles = {i for i in suspects if (old.place(i), old.lines[i].strip()) in present}
    # A line that is repeated in a record which went, or in code, said something there.
    emptied = {old.parents[index] for index in gone if index not in doubles}
    return {
        index
        for index in doubles
        if index not in emptied
        and (_stays(sides, old.parents[index]) or old.parents[index] not in emptied)
        and not (old.unit_kind(index) == FENCE and old.parents[index] in sides.pairs)
    }


def _stays(sides: Diff, parent: int) -> bool:
    return parent == TOP or parent in sides.pairs


def _rewrapped(sides: Diff, gone: list[int]) -> set[int]:
    """Those whose words stand in their own section still, broken into other lines."""
    old, new = sides.before, sides.after
    if not gone or len(gone) * sum(map(len, new.lines)) > _MOST_SEARCHED:
        return set()
    sections: dict[int, list[str]] = {}
    for index in new.content:
        sections.setdefault(new.heading(index), []).append(new.bare[index])
    whole_lines = {form for forms in sections.values() for form in forms}
    flows = {heading: _flow(forms) for heading, forms in sections.items()}
    found = set()
    for index in gone:
        heading, form = old.heading(index), old.bare[index]
        flow = flows.get(sides.pairs.get(heading, TOP), "") if _stays(sides, heading) else ""
        paragraph = [old.bare[line] for line in old.paragraph(index)]
        # A line that stands whole under another parent is not this one wrapped anew.
        runs = [] if form in whole_lines else [[form], paragraph]
        if any(len(text) > _SHORTEST_WRAP and text in flow for text in map(_flow, runs)):
            found.add(index)
    return found


def _flow(forms: list[str]) -> str:
    return f" {' '.join(forms).replace('. ', ' ')} "


def _in_other_columns(sides: Diff, gone: Collection[int]) -> set[int]:
    """Those that a table in the same place still says, with more columns or in another order."""
    old, new = sides.before, sides.after
    found = set()
    for start in (index for index in gone if old.kinds[index] == TABLE):
        names, parent = cells_of(old.lines[start]), old.parents[start]
        home = TOP if parent == TOP else sides.pairs.get(parent)
        for table in new.children.get(home, ()) if home is not None else ():
            now = cells_of(new.lines[table])
            has_all = len(set(names)) == len(names) and set(names) <= set(now)
            if new.kinds[table] == TABLE and now != names and has_all:
                said = set(_rows(new, table, names).values())
                found |= {index for index, row in _rows(old, start, names).items() if row in said}
    return found


def _rows(note: Note, start: int, names: list[str]) -> dict[int, tuple[str, ...]]:
    """A table's lines with their cells under these names, unless a cell is under no name."""
    head, rows = cells_of(note.lines[start]), {}
    for index in note.block(start):
        if len(cells := cells_of(note.lines[index])) == len(head):
            rows[index] = tuple(cells[head.index(name)] for name in names)
    return rows


def with_one_value(change: Change) -> Change:
    """A field or a key that returns beside a later value of its name returns as a comment."""
    now, tree = change.before.tree, dict(change.after.tree)
    is_diary = change.before.note is not None and change.before.note.form == DIARY
    returning = [key for key in tree if key not in now]
    homes = {tree[key].parent for key in returning}
    parents = {node.parent for node in tree.values()}
    named = [key for key, node in tree.items() if node.parent in homes]
    uses = Counter((tree[key].parent, field_name(tree[key].text), key in now) for key in named)
    present = {(tree[k].parent, field_name(tree[k].text)): tree[k].text for k in named if k in now}
    outdated = set()
    for key in returning:
        node = tree[key]
        name = (node.parent, field_name(node.text))
        if not (name[1] and name in present):
            continue
        if MASK_PREFIX in node.text and node.text == present[name]:  # one of several, not an update
            continue
        if _is_in_front_matter(tree, node):
            outdated.add(key)
        elif node.kind in (ITEM, TEXT) and key not in parents and not is_diary:
            # A name that one version repeats, such as `Note:`, heads a list and is no field.
            is_single = uses[(*name, True)] == uses[(*name, False)] == 1
            if is_single and (is_field(node.text) or is_field(present[name])):
                tree[key] = node._replace(text=as_comments(node.text)[0])
    for key in returning:
        if key in outdated or tree[key].parent in outdated:
            tree[key] = tree[key]._replace(text=as_comments(tree[key].text)[1])
    return Change(change.before, Version(tree), change.slides, None, change.context)


def _is_in_front_matter(tree: Tree, node: Node) -> bool:
    return node.parent in tree and tree[node.parent].kind == FRONT_MATTER


def as_comments(line: str) -> tuple[str, str]:
    """The line as a comment in Markdown, and as one in front matter."""
    text = line.lstrip()
    indent = line[: len(line) - len(text)]
    return f"{indent}<!-- {text.rstrip().replace('-->', '-- >')} -->", f"# {line}"
