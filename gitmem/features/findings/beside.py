"""For the inbox: the standing line that an added one repeats or contradicts."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from gitmem.features.findings.comparing import Compared
from gitmem.features.findings.pages import Page, Pages
from gitmem.features.findings.repeats import is_meant
from gitmem.features.findings.statements import Statement, statements_of
from gitmem.text.document import Document
from gitmem.text.plain import count, raw, shorten

_MOST_SHOWN, _QUOTE_LENGTH = 2, 80


class Remarks:
    """On the changes in one folder."""

    def __init__(self, pages: Pages) -> None:
        self._pages = pages
        self._statements = cache(lambda page: list(statements_of(page)))

    def on(self, path: str, added: Sequence[str], removed: Sequence[str]) -> list[str]:
        """What to say beside a change to one file. Only it and the loaded files are read."""
        pages = self._pages
        page = pages.get(path) if added and pages.is_standing(path) else None
        if page is None:
            return []
        if not set(page.lines).issuperset(added):  # the change is held, or only proposed
            gone = set(removed)
            lines = [*(line for line in page.lines if line not in gone), *added]
            page = Page(pages, path, Document(raw("\n".join(lines))))
        others = [other for other in pages.loaded if other.path != path]
        statements = [each for one in (*others, page) for each in self._statements(one)]
        return _remarks(statements, page, added)


def _remarks(statements: list[Statement], page: Page, added: Sequence[str]) -> list[str]:
    # Of equal lines, the last is taken for the added one.
    last = {page.lines[each.index]: each for each in statements if each.page is page}
    new = {last[line] for line in added if line in last}
    compared = Compared(statements, only=new)
    differing = [pair for pairs in compared.differing for pair in pairs if not is_meant(*pair)]
    remarks = []
    for opening, pairs in (("Another value stands in", differing), ("A repeat of", compared.same)):
        standing = {
            line: other
            for pair in pairs[::-1]
            for line, other in (pair, pair[::-1])
            if line in new and (other not in new or other.index < line.index)
        }
        found = list(dict.fromkeys(standing[x] for x in sorted(standing, key=lambda x: x.index)))
        remarks += [
            f"{opening} {other.page.name}:{other.index + 1}: "
            f"{shorten(other.source.removeprefix('- '), _QUOTE_LENGTH)}"
            for other in found
        ]
    more = remarks[_MOST_SHOWN:]
    return remarks[:_MOST_SHOWN] + [f"And {count(len(more), 'more such line')}."] * bool(more)
