"""distill and knowledge."""

from __future__ import annotations

from gitmem.cli import views
from gitmem.cli.declare import ALL_SESSIONS, DELIVERY, DRY_RUN, Command, argument, option
from gitmem.cli.screen import cyan, dim, green, next_step, table, yellow
from gitmem.errors import BadInput
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.correct.correct import Corrected
    from gitmem.features.sharing.distill import Approved, Declined, Pending
    from gitmem.features.sharing.knowledge import KnowledgeState, Pulled, Pushed
    from gitmem.features.sharing.proposals import Proposed


def numbers(text: str) -> list[int]:
    parts = text.replace(",", " ").split()
    if not parts or not all(part.isascii() and part.isdigit() for part in parts):
        raise BadInput("bad-call", "--only takes item numbers.", "For example: --only 1,3")
    return [int(part) for part in parts]


def show_proposed(result: Proposed) -> Iterator[Line]:
    if result.items:
        yield from views.proposal(result, result.items)
    else:
        yield "Nothing to propose: this session has no entry that waits for a ruling."


def show_pending(result: Pending) -> Iterator[Line]:
    for proposal in result.proposals:
        yield [
            cyan(proposal.tag or ""),
            f"  {proposal.session or ''}  ",
            dim(views.ago(proposal.time)),
        ]
        yield from views.items(proposal.items)
    if result.proposals:
        newest = views.short_id(result.proposals[-1].id)
        yield next_step("If the user agrees", f"distill approve {newest} --by NAME")
    else:
        yield "No proposal is waiting."
    yield from views.hidden(result.hidden, "proposal")


def _still_waiting(number: int) -> Iterator[Line]:
    if number:
        yield next_step(f"Still waiting: {count(number, 'item')}. See", "distill list")


def show_corrections(result: Approved | Corrected) -> Iterator[Line]:
    sentence = f"Corrected {count(len(result.items), 'line')}."
    if result.commit:
        yield views.done(sentence, result)
        yield from views.items([item.replace(lookalike=False) for item in result.items])
        yield views.way_back(result)
    else:
        yield from views.applied(result, sentence, "Nothing was changed.")
    if result.lookalikes:
        picked = ",".join(str(item.n) for item in result.lookalikes)
        yield yellow("Left alone, since they have other words:")
        yield from views.items(result.lookalikes)
        command = f"distill approve {views.short_id(result.proposal)} --only {picked} --by NAME"
        yield next_step("To correct those too", command)


def show_approved(result: Approved) -> Iterator[Line]:
    if result.items and all(item.replaces for item in result.items):
        yield from show_corrections(result)
        yield from _still_waiting(result.waiting)
        return
    yield from views.applied(
        result, f"Shared {count(len(result.items), 'entry')}.", "Nothing was shared."
    )
    if there := sum(item.is_there for item in result.items):
        yield dim(f"There already, and not added again: {count(there, 'entry')}.")
    yield from _still_waiting(result.waiting)
    if result.commit:
        yield views.way_back(result)


def show_declined(result: Declined) -> Iterator[Line]:
    yield views.done(
        f"Declined {count(len(result.items), 'entry')}; not to be proposed again.", result
    )
    yield from _still_waiting(result.waiting)


def show_difference(result: KnowledgeState) -> Iterator[Line]:
    yield from (green(f"+ {line}") for text in result.new for line in text.split("\n"))
    if result.new:
        yield next_step(
            f"Propose {count(len(result.new), 'decision')} for {result.path}", "knowledge push"
        )
    else:
        yield f"The checkpoint has no decision that is new to {result.path}."


def show_state(result: KnowledgeState) -> Iterator[Line]:
    rows = [
        ["graph", f"{count(result.facts, 'item')} in {result.path}"],
        [
            "decisions",
            f"{result.known} in the graph, {len(result.new)} new, {result.withheld} ruled out",
        ],
        ["to pull", count(len(result.pending_updates), "pending update")],
    ]
    yield from table([dim(name), value] for name, value in rows)
    if result.new:
        yield next_step("See the new ones", "knowledge diff")


def show_push(result: Pushed) -> Iterator[Line]:
    if result.items and not result.approved:
        yield from views.proposal(result, result.items)
    else:
        sentence = f"Added {count(len(result.items), 'decision')} to the knowledge graph."
        yield from views.applied(result, sentence, "The knowledge graph has every decision.")


def show_pull(result: Pulled) -> Iterator[Line]:
    sentence = f"Pulled {count(len(result.items), 'update')} into the checkpoint."
    yield from views.applied(result, sentence, "No pending update to pull.")


_PROPOSAL = argument("proposal", "Its tag or ID.", is_required=True)
_ONLY = option("only", "Only these items; the others keep waiting.", "1,3", convert=numbers)


COMMANDS = [
    Command(
        name="distill propose",
        call="distill_propose",
        help="Propose this session's entries for shared memory.",
        example="distill propose --to MEMORY.md",
        params=[
            argument(
                "entries",
                "IDs; else all that nobody has ruled on.",
                "[ENTRY]...",
                is_repeatable=True,
            ),
            option("to", "The file, or PATH#HEADING; else each goes where it belongs.", "PATH"),
        ],
        show=show_proposed,
    ),
    Command(
        name="distill list",
        call="distill_list",
        help="List the proposals that wait for a ruling.",
        example="distill list",
        params=[ALL_SESSIONS],
        show=show_pending,
    ),
    Command(
        name="distill approve",
        call="distill_approve",
        help="Write proposed entries to shared memory.",
        example="distill approve k7f3q9xd --only 1,3 --by Ada",
        params=[
            _PROPOSAL,
            _ONLY,
            option("by", "Who approves; on a terminal, you.", "NAME"),
            *DELIVERY,
        ],
        show=show_approved,
    ),
    Command(
        name="distill decline",
        call="distill_decline",
        help="Refuse proposed entries.",
        example="distill decline k7f3q9xd --only 2",
        params=[_PROPOSAL, _ONLY],
        show=show_declined,
    ),
    Command(
        name="knowledge diff",
        call="knowledge_status",
        help="List the Key Decisions that the graph lacks.",
        example="knowledge diff",
        show=show_difference,
    ),
    Command(
        name="knowledge push",
        call="knowledge_push",
        help="Propose them for the graph; write them only if approved.",
        example="knowledge push --approved-by Ada",
        params=[option("approved_by", "Who approves.", "NAME"), DRY_RUN],
        show=show_push,
    ),
    Command(
        name="knowledge pull",
        call="knowledge_pull",
        help="Copy the graph's pending updates into the checkpoint.",
        example="knowledge pull",
        params=[DRY_RUN],
        show=show_pull,
    ),
    Command(
        name="knowledge status",
        call="knowledge_status",
        help="Count what is shared, new and pending.",
        example="knowledge status",
        show=show_state,
    ),
]
