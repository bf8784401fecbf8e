"""review."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gitmem.cli import views
from gitmem.cli.declare import ALL_FOLDERS, DELIVERY, Command, argument, option, switch
from gitmem.cli.inbox_views import show_overview
from gitmem.cli.screen import bold, cyan, dim, green, next_step, yellow
from gitmem.errors import BadInput
from gitmem.text.plain import count, shorten

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.api import Memory
    from gitmem.cli.screen import Line
    from gitmem.features.findings.finding import Concern, Place
    from gitmem.features.review.result import Review

_PLACES_SHOWN, _LINE_WIDTH, _PATCH_LINES = 2, 96, 40


def review(
    memory: Memory,
    targets: list[str] | None = None,
    fix: bool = False,
    dismiss: bool = False,
    **more: Any,
) -> Review:
    given = targets or []
    if fix or dismiss:
        return memory.review(fix=given if fix else None, dismiss=given if dismiss else None, **more)
    if given[1:]:
        raise BadInput("bad-call", "One file is reviewed at a time.", "For IDs, add --fix.")
    return memory.review(*given, **more)


def show_review(result: Review) -> Iterator[Line]:
    if result.reviewed:
        sentence = f"Recorded the review of {result.reviewed}."
        yield from views.applied(result, sentence, "Nothing to record.")
    elif result.proposed:
        yield views.done("Proposed the fix; nothing is changed yet.", result)
        yield from _shortened(list(views.items(result.proposed)), result)
        yield "It waits in the owner's inbox."
    elif result.fixed:
        yield from _fixed(result)
    elif result.dismissed:
        number = count(len(result.dismissed), "finding")
        sentence = f"Dismissed {number}, for as long as the text stands."
        yield from views.applied(result, sentence, f"Would dismiss {number}.")
    else:
        yield from _listing(result)
    yield from ([yellow("Not fixed: "), reason] for reason in result.left)


def _fixed(result: Review) -> Iterator[Line]:
    if result.commit:
        yield from _shortened(list(views.patches(result.files)), result)
    yield from views.applied(result, f"Fixed {count(len(result.fixed), 'finding')}.", "")
    for change in result.changes or filter(None, [result.id]):
        yield views.way_back(result.replace(id=change))


def _shortened(lines: list[Line], result: Review) -> Iterator[Line]:
    yield from lines[:_PATCH_LINES]
    if more := len(lines[_PATCH_LINES:]):
        command = "distill list" if result.proposed else f"show {views.short_id(result.id)}"
        yield next_step(f"And {count(more, 'more line')}", command)


def _listing(result: Review) -> Iterator[Line]:
    shown, is_for_person = result.findings[: result.listed], result.pairs is None
    for finding in shown:
        yield from _finding(finding)
    if not shown:
        yield (
            "Review found nothing."
            if result.inbox and result.inbox.waiting
            else "Nothing needs review."
        )
    if more := len(result.findings) - len(shown):
        yield next_step(f"{more:,} more", "review --all") if is_for_person else f"{more:,} more."
    if fixable := next((finding for finding in shown if finding.fix), None):
        if is_for_person:
            yield next_step("To make a fix", f"review --fix {fixable.id}")
        else:
            yield "To propose a fix to the user, call gitmem_review with its ID in fix."
    if shown and is_for_person:
        yield next_step("If it is no fault", f"review --dismiss {shown[0].id} --by NAME")
        if not all(finding.remedy for finding in shown):
            yield next_step("When a person has read a file", "review PATH --by NAME")
    if result.pairs:
        yield "These pairs may disagree. If one does, ask which is right, then use gitmem_correct."
        for number, pair in enumerate(result.pairs, 1):
            yield from ([f"{number}. ", *_quoted(place, 300)] for place in pair)
    yield from show_overview(result.inbox)


def _finding(finding: Concern) -> Iterator[Line]:
    paint = {"escalate": bold, "warn": yellow}.get(finding.level, dim)
    yield [
        cyan(finding.id),
        " ",
        paint(finding.code),
        " ",
        bold(finding.path),
        "  ",
        finding.message,
    ]
    quoted = [place for place in finding.places if place.text]
    # A double's last place is the line that stays.
    for place in (
        quoted[:1] + quoted[1:][-1:] if finding.code == "doubled" else quoted[:_PLACES_SHOWN]
    ):
        yield ["    ", *_quoted(place, _LINE_WIDTH)]
    if finding.remedy:
        lead = green("Fix: ") if finding.fix else dim("No safe fix: ")
        yield ["    ", lead, f"{finding.remedy}."]


def _quoted(place: Place, width: int) -> list[str]:
    where = f"{place.path}:{place.line}"
    return [dim(where), " ", shorten((place.text or "").strip(), max(40, width - len(where)))]


COMMANDS = [
    Command(
        name="review",
        call=review,
        help="List what is wrong with memory as it stands, and fix it.",
        example="review --fix 3fa9c01e --by Ada",
        params=[
            argument(
                "targets",
                "Findings' IDs; or a file that a person has read.",
                "[ID... | PATH]",
                is_repeatable=True,
            ),
            switch("fix", "Make these findings' fixes, as one correction."),
            switch("dismiss", "List these findings no more while their text stands."),
            switch("all", "List every finding, and not only the first few."),
            option("by", "Who rules; on a terminal, you.", "NAME"),
            *DELIVERY,
            ALL_FOLDERS,
        ],
        show=show_review,
    ),
]
