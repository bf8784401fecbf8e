"""`not-loaded`: the lines that a host leaves out of the prompt, and what could make room."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial

from gitmem.features.check.caps import caps_of, size_against
from gitmem.features.findings import editing
from gitmem.features.findings.dates import days_in
from gitmem.features.findings.finding import NOT_LOADED, Concern, FileFix, concern
from gitmem.features.findings.pages import Page, Pages
from gitmem.note.forms import ENTRIES
from gitmem.note.reading import COMMENT, FRONT_MATTER, GENERATED, TOP
from gitmem.store.host import Cap, all_hosts
from gitmem.store.workspace import Store
from gitmem.text.document import Document
from gitmem.text.plain import count, raw
from gitmem.text.times import local_day

_FILLED = 0.9  # of a cap, so that the next line does not pass it again


def not_loaded(pages: Pages) -> Iterator[Concern]:
    for path, caps in _caps(pages.store).items():
        page = pages.get(path)
        passed = [cap for cap in caps if page and size_against(page.document, cap) > cap.most]
        if not (page and passed):
            continue
        cap, cut = passed[0], {index for cap in passed for index in _left_out(page.lines, cap)}
        lines = [index for index in page.note.content if index in cut]
        rules = {index for index in lines if page.is_orders or page.is_rule(index)}
        size = size_against(page.document, cap)
        message = f"It has {size:,} {cap.unit}; past {cap.most:,}, {cap.effect}"
        if lines:
            message += f": lines {lines[0] + 1} to {lines[-1] + 1}"
            message += f", with {count(len(rules), 'rule')}" if rules else ""
        fix = _making_room(page, caps)
        moved = [row.text for row in fix[0].removed] if fix else []
        yield concern(
            NOT_LOADED,
            [(page, index) for index in sorted(lines, key=lambda index: index not in rules)]
            or [(page, None)],
            f"{message}.",
            fix,
            f"move the oldest {count(len(moved), 'line')} to {fix[1].path}; no rule moves"
            if fix
            else cap.hint[0].lower() + cap.hint[1:].removesuffix("."),
            about=moved,
        )


def blocked(pages: Pages) -> Iterator[Concern]:
    """Entries that a host distrusts, and puts a mark in place of."""
    for page in (page for page in pages.loaded if page.note.form == ENTRIES):
        key = pages.blobs[page.path], local_day(pages.now)  # a new release may judge otherwise
        for index in pages.remembered("blocked", page.path, key, partial(_blocked_in, page)):
            message = "The host keeps this entry out of its prompt, since it looks like a threat."
            yield concern(NOT_LOADED, [(page, index)], message, None, "put it in other words")


def _blocked_in(page: Page) -> list[int]:
    """Asking starts a program, so entries are asked about singly only if some are blocked."""

    def has_any(entries: list[range]) -> bool:
        texts = ["\n".join(page.lines[entry.start : entry.stop]) for entry in entries]
        return any(host.blocked(page.pages.store, page.path, texts) for host in all_hosts())

    entries = page.note.entries
    return [entry.start for entry in entries if has_any([entry])] if has_any(entries) else []


def _caps(store: Store) -> dict[str, list[Cap]]:
    by_path: dict[str, list[Cap]] = {}
    for cap in caps_of(store):
        by_path.setdefault(cap.path, []).append(cap)
    return by_path


def _size_of(lines: Sequence[str], cap: Cap) -> int:
    return size_against(Document(raw("\n".join(lines))), cap)


def _left_out(lines: Sequence[str], cap: Cap) -> range:
    if cap.loses == "nothing":
        return range(0)
    head = cap.most * {"all": 0, "middle": 0.75, "end": 1}[cap.loses]
    tail = cap.most - head if cap.loses == "middle" else 0
    counts = range(1, len(lines) + 1)
    start = bisect_right(counts, head, key=lambda number: _size_of(lines[:number], cap))
    end = bisect_right(counts, tail, key=lambda number: _size_of(lines[-number:], cap))
    return range(start, len(lines) - end)


def _making_room(page: Page, caps: list[Cap]) -> list[FileFix] | None:
    """The fewest of the oldest details with which the note fits. None if its rules are too many."""
    details = sorted(_details(page), key=lambda block: _seniority(page, block))

    def fix_of(number: int) -> list[FileFix] | None:
        moved = {index for block in details[:number] for index in block}
        for heading in reversed(page.note.all_headings()):
            below = page.note.children.get(heading, ())
            if below and heading != page.title and moved.issuperset(below):
                moved.add(heading)
        return editing.moving(page, moved, editing.TOPIC)

    def fits(number: int, share: float) -> bool:
        if not (fix := fix_of(number)):
            return False
        gone = {row.line - 1 for row in fix[0].removed}
        # A blank line or a separator goes with the line below it.
        gone |= {index - 1 for index in gone if index and page.lines[index - 1] in ("", "§")}
        lines = [x for i, x in enumerate(page.lines) if i not in gone]
        lines += ["", f"## {fix[0].heading}", "", *fix[0].added, "", ""]
        ends = "\r" * (b"\r" in (page.document.data or b""))
        return all(_size_of([x + ends for x in lines], cap) <= cap.most * share for cap in caps)

    numbers = range(1, len(details) + 1)
    for share in (_FILLED, 1):
        if details and fits(len(details), share):
            return fix_of(numbers[bisect_right(numbers, False, key=lambda n: fits(n, share))])
    return None


def _details(page: Page) -> Iterator[range]:
    """What can leave whole and is no rule. Among orders, only a dated record is none."""
    note, stop = page.note, 0
    sections = [index for index in note.all_headings() if index != page.title]
    for index in note.filled:
        parent = note.parents[index]
        if index < stop or note.level(index) or not (parent == TOP or note.level(parent)):
            continue
        stop = note.block(note.paragraph(index)[-1]).stop
        stop = max(stop, note.block(index).stop)
        block = range(index, stop)
        is_fixed = note.kinds[index] in (FRONT_MATTER, GENERATED, COMMENT, "underline")
        is_fixed = is_fixed or editing.is_pointer(page.lines[index]) or index == note.open_fence
        if is_fixed or (page.is_orders and not page.is_record(index)):
            continue
        # What stands above the first section tells how the note is to be kept.
        is_preface = parent in (TOP, page.title) and any(i > index for i in sections[:1])
        if is_preface and not note.is_item(index):
            continue
        if page.lines[index].startswith("@") or not page.can_spare(block):  # @ loads a file
            continue
        if editing.may_move(page, [*note.ancestors(index), *block]) and not any(
            page.is_rule(line) for line in block if page.lines[line].strip()
        ):
            yield block


def _seniority(page: Page, block: range) -> tuple[bool, date, int]:
    """Dated records go first, by their dates. Of equally old lines, the lowest goes."""
    day = date.fromtimestamp(max(page.written[index].time for index in block))
    if is_record := page.is_record(block.start):
        lines = (page.lines[i][:60] for i in (*page.note.ancestors(block.start), block.start))
        day = next((named.near(day) for line in lines for named in days_in(line)), day)
    return not is_record, day, -block.start
