"""`stale`: an open status, a plan or a deadline that is long past."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import date

from gitmem.features.findings import editing
from gitmem.features.findings.dates import days_in
from gitmem.features.findings.finding import STALE, Concern, concern
from gitmem.features.findings.statements import Statement
from gitmem.note.reading import TOP
from gitmem.text.plain import count
from gitmem.text.times import DAY, age

_DAYS_PAST, _DAYS_OPEN = 30, 60
# A box to tick is structure. Any other status is only known by its words.
_OPEN = re.compile(
    r"(?<![\w/-])(?:waiting (?:for|on)|awaiting|pending|in progress|blocked (?:by|on)|warte[nt]?"
    r" auf|ausstehend|en attente|en cours|pendiente|esperando|aguardando|жд[её]м|в процессе)"
    r"(?![\w/-]|\.\w)|等待|待处理|待确认|进行中|進行中|待ち|대기 중|진행 중"
)
# These open a plan, but are ordinary words further on in a sentence.
_PLANNED = re.compile(
    r"\W*(?:to-?dos?\b|next (?:steps?|actions?)|(?:this|next) week|tomorrow"
    r"|待办|待辦|下一步|[本下]周)"
)
_DUE = re.compile(
    r"(?:\b(?:by|due|deadline|until|bis|frist|avant|jusqu'au|hasta|até|до|срок|дедлайн)\b"
    r"|截止|期限|締め?切|마감)(?:\W*(?:is|on|the|date|\w+day|zum|le|el|日期|时间|是))*\W*$"
)
_DONE = re.compile(r"\[[xX]\]|[✅✓✔]|~~")
_CODE = re.compile(r"`[^`]*`|\]\([^)]*\)|\"[^\"]*\"|\S+/\S+\.\w+")


def stale(statements: Sequence[Statement]) -> Iterator[Concern]:
    """One finding for each section."""
    sections: dict[tuple[object, int, bool], list[tuple[Statement, str]]] = {}
    taken: tuple[object, range] = (None, range(0))
    for statement in statements:
        page = statement.page
        is_detail = taken[0] is page and statement.index in taken[1]
        if not is_detail and (why := _why_stale(statement)):
            taken = page, statement.block
            is_safe = statement.is_whole and not any(page.is_rule(i) for i in statement.block)
            key = page, page.note.heading(statement.index), is_safe
            sections.setdefault(key, []).append((statement, why))
    for (_, _, is_safe), found in sections.items():
        first, why = found[0]
        page, lines = first.page, [i for statement, _ in found for i in statement.block]
        fix = editing.moving(page, lines, editing.ARCHIVE) if is_safe else None
        more = f", and {count(len(found) - 1, 'more line')} of its section" if found[1:] else ""
        yield concern(
            STALE,
            [(page, statement.index) for statement, _ in found],
            f"This looks out of date{more}: {why}.",
            fix,
            "move to an archive" if fix else "bring it up to date by hand",
            about=(page.lines[index] for index in lines),
        )


def _why_stale(statement: Statement) -> str | None:
    page, index = statement.page, statement.index
    if not page.is_loaded and "20" not in statement.text:
        return None  # elsewhere, only a deadline with its year counts
    text = _CODE.sub(" ", statement.source).replace("**", "").casefold()
    days = days_in(text)
    is_due = any(_DUE.search(text[max(0, day.start - 40) : day.start]) for day in days)
    # Among orders, a box belongs to a checklist and "pending" to a procedure.
    is_memory = page.is_loaded and not page.is_orders
    is_open = is_memory and (statement.source[2:5] == "[ ]" or _is_status(statement, text))
    is_plan = is_memory and any(day.year for day in days)
    if not (is_due or is_open or is_plan):
        return None
    if _DONE.search(statement.source) or statement.is_record or page.is_rule(index):
        return None
    written = max(
        page.last_written[page.lines[i]] for i in statement.block if page.lines[i].strip()
    )
    now, then = date.fromtimestamp(page.pages.now), date.fromtimestamp(written.time)
    since = f"written {age(page.pages.now - written.time)}"
    if not written.seq:
        since = f"{since} or earlier" if (now - then).days else "written before history began"
    if known := [day.near(then) for day in days if day.year or written.seq]:
        past = (now - max(known)).days
        if past < _DAYS_PAST:
            return None
        if is_due or (max(known) > then and (is_open or is_plan)) or (is_open and not written.seq):
            return f"its date was {age(past * DAY)} ({since})"
    return f"still open, and {since}" if is_open and (now - then).days >= _DAYS_OPEN else None


def _is_status(statement: Statement, text: str) -> bool:
    note = statement.page.note
    heading = note.heading(statement.index)
    is_listed = heading != TOP and statement.parent == heading and note.is_item(statement.index)
    texts = [text] * (not statement.is_bound) + ([note.bare[heading]] if is_listed else [])
    return any(_OPEN.search(each) or _PLANNED.match(each) for each in texts)
