"""Where each marked line of a note stands, read without gitmem's own outline."""

import re

MARK = re.compile(r"\bzq\d{1,3}x\b")  # a word of its own, and no part of a random ID
FIELD = "- Status: open"
RULE = "|---|---|"


def mark_of(line):
    found = MARK.search(line)
    return found and found[0]


def read_note(lines):
    """Each line that is not blank, as (index, mark, the mark of what it hangs on).

    A fence hangs on its heading, and its lines on its first one. Rows hang on a table's head.
    """
    headings, items, head, is_fenced = [], [], None, False
    for index, line in enumerate(lines):
        mark, under = mark_of(line), headings[-1][1] if headings else None
        if line.startswith("```"):
            is_fenced, head, items = not is_fenced, None, []
        elif is_fenced:
            yield index, mark, head or under
            head = head or mark
        elif line.startswith("|"):
            is_head = lines[index + 1 : index + 2] == [RULE]
            if line != RULE:
                yield index, mark, under if is_head else head or "no table"
            head, items = mark if is_head else head, []
        elif line.startswith("#"):
            level = line.index(" ")
            headings = [heading for heading in headings if heading[0] < level]
            yield index, mark, headings[-1][1] if headings else None
            headings, items, head = [*headings, (level, mark)], [], None
        elif line.strip():
            depth = len(line) - len(line.lstrip())
            items, head = [item for item in items if item[0] < depth], None
            yield index, mark, items[-1][1] if items else "no parent" if depth else under
            items.append((depth, mark))
        else:
            head = None
    assert not is_fenced, "a fence is left open"


def end_of(lines, mark):
    """The index after a marked line and all that hangs on it."""
    family, end = {mark}, None
    for index, own, owner in read_note(lines):
        if own == mark or owner in family:
            family.add(own or mark)
            end = index + 1
    is_in_fence = sum(line.startswith("```") for line in lines[:end]) % 2
    return end + (is_in_fence or lines[end : end + 1] == [RULE])
