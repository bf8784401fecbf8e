"""Pieces of output that several commands share."""

from __future__ import annotations

import time

from gitmem.cli.screen import bold, cyan, dim, green, next_step, red, table, yellow
from gitmem.text.plain import count, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from gitmem.cli.screen import Line
    from gitmem.features.watchdog.restore import LineRef
    from gitmem.history.delivery import Applied
    from gitmem.history.patches import FilePatch
    from gitmem.record import Notice, Receipt
    from gitmem.store.pending import ProposedItem

_DRY_RUN = "Dry run: nothing was changed."


def short_id(change_id: str | None) -> str:
    """Enough of an ID to type."""
    return (change_id or "").rpartition("-")[2]


def done(sentence: str, receipt: Receipt) -> Line:
    return [sentence, "  ", cyan(receipt.tag or "")]


def ago(stamp: str | None) -> str:
    from gitmem.text.times import age, from_stamp

    moment = from_stamp(stamp)
    return "" if moment is None else age(time.time() - moment)


def local_time(stamp: str | None) -> str:
    from gitmem.text.times import from_stamp

    moment = from_stamp(stamp)
    return "" if moment is None else time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def hidden(number: int, noun: str) -> Iterator[Line]:
    if number:
        yield dim(f"{count(number, noun)} of other sessions not shown; add --all-sessions.")


def patches(files: Sequence[FilePatch]) -> Iterator[Line]:
    for file in files:
        for number, line in enumerate(file.patch.removesuffix("\n").split("\n")):
            paint = bold if number < 2 else {"+": green, "-": red, "@": cyan}.get(line[:1], str)
            yield paint(line)


def dry_run(files: Sequence[FilePatch]) -> Iterator[Line]:
    yield from patches(files)
    yield _DRY_RUN


def applied(result: Applied, sentence: str, nothing: str) -> Iterator[Line]:
    """The diff of a dry run, the content of a hand-over, or what was changed."""
    if result.dry_run:
        yield from patches(result.files)
        yield from hidden(result.hidden, "file")
        yield _DRY_RUN if result.files or result.hidden else nothing
    elif result.handover:
        for file in result.handover:
            yield bold(f"Write exactly this to {file.path} with the agent's own write tool:")
            yield file.content.removesuffix("\n")
        yield bold("(end) gitmem commits the change when those bytes arrive.")
    elif result.commit:
        yield done(sentence, result)
        yield from table(
            (
                [
                    f.path,
                    green(f"+{f.added}") if f.added else "",
                    red(f"-{f.removed}") if f.removed else "",
                ]
                for f in result.files
            ),
            "  ",
        )
        yield from others_files(result.hidden, result.files)
    else:
        yield nothing


def way_back(receipt: Receipt) -> Line:
    return next_step("To take it back", f"rollback {short_id(receipt.id)}")


def others_files(number: int, listed: Sequence[object]) -> Iterator[Line]:
    """The last line of a list of files, which may also be its only one."""
    if number:
        yield dim(f"  {'and ' * bool(listed)}{count(number, 'file')} of other sessions")


def line_refs(refs: Sequence[LineRef]) -> Iterator[Line]:
    rows = (
        [f"{r.path}:{r.line}", "(another session's)" if r.text is None else shorten(r.text, 120)]
        for r in refs
    )
    return table(rows, "  ")


def leftovers(masked: Sequence[LineRef], skipped: Sequence[str]) -> Iterator[Line]:
    if masked:
        yield yellow("This machine cannot tell the secret in these lines, so they have a mask:")
        yield from line_refs(masked)
    for reason in skipped:
        yield [yellow("Skipped: "), reason]


def other_folders(notices: Sequence[Notice]) -> Iterator[Line]:
    for notice in notices:
        yield [yellow(notice.message), ": ", bold(notice.hint)]


def items(listed: Sequence[ProposedItem]) -> Iterator[Line]:
    """In full, since this is the text that a person approves."""
    width = len(str(max((item.n for item in listed), default=0)))
    for item in listed:
        place = f"{item.target}:{item.line}" if item.line else item.target
        remarks = [f'under "{item.heading}"'] if item.heading and not item.is_there else []
        if item.is_there:
            remarks.append("says this already, so nothing is added")
        if item.lookalike:
            remarks.append("only looks alike")
        yield [f"{item.n:<{width}}  ", dim(" ".join([place, *remarks]))]
        for sign, text, paint in (("-", item.replaces, red), ("+", item.text, green)):
            if text:
                for line in _without_marks(text).split("\n"):
                    yield [" " * (width + 2), paint(f"{sign} {line}")]


def _without_marks(text: str) -> str:
    """A line of a note as a person reads it: no bullet, and no ID."""
    import re

    return re.sub(r"\A\s*[-*+] +| <!-- id:\S+ -->", "", text)


def proposal(receipt: Receipt, listed: Sequence[ProposedItem]) -> Iterator[Line]:
    alike = [item for item in listed if item.lookalike]
    if all(item.replaces for item in listed):
        sentence = f"Proposed to correct {count(len(listed), 'line')}; nothing is changed yet."
    else:
        sentence = f"Proposed {count(len(listed), 'entry')}; nothing is shared yet."
    yield done(sentence, receipt)
    yield from items(listed)
    approve = f"distill approve {short_id(receipt.id)}"
    if len(alike) < len(listed):
        yield next_step("If the user agrees", f"{approve} --by NAME")
    if alike:
        picked = ",".join(str(item.n) for item in listed)
        yield next_step("With the look-alikes", f"{approve} --only {picked} --by NAME")
