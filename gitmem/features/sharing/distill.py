"""`distill`: from a session's notes into shared memory, by proposal and approval."""

from __future__ import annotations

from gitmem.errors import BadInput, Refused
from gitmem.features.check import caps
from gitmem.features.sessions.candidates import Candidate, candidates
from gitmem.features.sessions.notebook import Notebook
from gitmem.features.sharing import proposals, targets, writing
from gitmem.features.sharing.proposals import Proposal, Proposed
from gitmem.features.sharing.shared_notes import contradicted, fitting_heading, note_of
from gitmem.history import names
from gitmem.history.approval import approver
from gitmem.history.delivery import Applied, Delivery, deliver
from gitmem.history.pending import Rulings, read_proposal
from gitmem.note.diff import diff
from gitmem.record import Receipt, Result
from gitmem.store.host import all_hosts
from gitmem.store.pending import ProposedItem
from gitmem.text import markdown
from gitmem.text.document import is_binary
from gitmem.text.formats.message import FROM_CORRECT, FROM_WAL
from gitmem.text.plain import count
from gitmem.text.secrets.masking import is_masked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.note.note import Note
    from gitmem.store.index import Change
    from gitmem.store.workspace import Store, Transaction


class Pending(Result):
    proposals: list[Proposal]
    hidden: int


class Approved(Applied):
    items: list[ProposedItem] = []
    waiting: int = 0
    proposal: str | None = None
    lookalikes: list[ProposedItem] = []  # of a correction: left alone, since nobody picked them


class Declined(Receipt):
    items: list[ProposedItem] = []
    waiting: int = 0


def propose(store: Store, entries: list[str], to: str | None) -> Proposed:
    key = store.scope.require_session()
    target, heading = (None, None) if to is None else targets.named_target(store, to)
    with store.transaction() as change:
        held = candidates(Notebook(store, key, change), FROM_WAL, change)
        chosen = [_named(store, held, name) for name in entries] or undecided(store, held)
        distinct = {found.id: found for found in chosen}.values()
        return proposals.commit_proposal(
            change, FROM_WAL, placed(change, distinct, target, heading)
        )


def remind(store: Store, waiting: list[Candidate]) -> Proposed:
    """Propose entries unasked. One that has been proposed keeps the place that was chosen."""
    earlier = {
        (item.entry, item.text): item
        for proposal in proposals.open_proposals(store, store.scope.session)
        for item in proposal.items
        if not item.replaces
    }
    with store.transaction() as change:
        fresh = placed(change, {found.id: found for found in waiting}.values())
        items = [earlier.get((item.entry, item.text), item).replace(n=item.n) for item in fresh]
        return proposals.commit_proposal(change, FROM_WAL, items)


def placed(
    change: Transaction,
    chosen: Iterable[Candidate],
    to: str | None = None,
    heading: str | None = None,
) -> list[ProposedItem]:
    """Each entry with its file and heading, or with the line that it corrects."""
    store = change.store
    items: list[ProposedItem] = []
    outlines: dict[str, Note] = {}
    for number, found in enumerate(chosen, 1):
        entry = found.entry
        old = None
        if entry.type == "correction" and not heading:
            old = contradicted(store, entry.text, to)
        if old and not any((i.target, i.line) == (old[0], old[1] + 1) for i in items):
            lines = change.read(old[0]).lines
            item = proposals.item_for(number, found, old[0])
            item.replaces, item.line = lines[old[1]], old[1] + 1
            item.copies = lines.count(item.replaces)
        else:
            path = to or targets.default_target(store, entry, change.now)
            if path not in outlines:
                lines = change.read(targets.check_target(store, path)).lines
                outlines[path] = note_of(store, path, lines)
            item = proposals.item_for(number, found, path)
            item.heading = heading or fitting_heading(outlines[path], entry)
            item.is_there = writing.is_there(outlines[path], item.text, heading)
        items.append(item)
    return items


def undecided(store: Store, held: list[Candidate]) -> list[Candidate]:
    """An entry that was distilled and is here again has been rolled back."""
    rulings = Rulings(store)
    return [
        found
        for found in held
        if not (
            found.entry.private or is_masked(found.entry.statement) or rulings.last(found.id, False)
        )
    ]


def _named(store: Store, held: list[Candidate], name: str) -> Candidate:
    logged = names.lookup(store, name)
    bare = logged.id if logged and logged.id else name.rpartition("/")[2]
    matches = [c for c in held if len(bare) >= names.SHORTEST_NAME and c.id.endswith(bare)]
    if not matches and logged and logged.session != store.scope.session:
        raise _wrong_session(logged)
    if len(matches) != 1:
        raise BadInput(
            "ambiguous-change" if matches else "unknown-entry",
            f"{names.quoted(store, name)} names {count(len(matches), 'entry')} of this session.",
            "See the entries and their IDs with: gitmem session show",
        )
    if matches[0].entry.private or is_masked(matches[0].entry.statement):
        raise Refused(
            "private-entry",
            f"Entry {matches[0].id} is private or holds a secret, so it is never shared.",
            "If the user wants it shared, log it again without --private.",
        )
    return matches[0]


def _wrong_session(change: Change) -> Refused:
    return Refused(
        "other-session",
        f"{change.name} belongs to another session.",
        "Only the conversation that made a note can share it. Run this there, with its --session.",
    )


def pending(store: Store) -> Pending:
    shown, hidden = proposals.waiting_proposals(store)
    return Pending(proposals=list(map(proposals.as_proposal, shown)), hidden=hidden)


def _items(
    store: Store, name: str, only: list[int] | None
) -> tuple[Change, list[ProposedItem], int]:
    """The proposal, the chosen items, and how many others still wait."""
    change = names.resolve(store, name)
    if change.kind != "proposal":
        problem = f"{change.name} is not a proposal."
        raise BadInput("not-a-proposal", problem, "See the open ones with: gitmem distill list")
    if change.session is not None:
        store.scope.require_session()
    if not proposals.is_callers(store, change.session):
        raise _wrong_session(change)
    unruled = Rulings(store).unruled(read_proposal(change))
    if unruled is None:
        problem = f"Every item of {change.name} has been ruled on."
        raise BadInput("already-ruled", problem, "See the open ones with: gitmem distill list")
    waiting = unruled.items
    numbers = [item.n for item in waiting]
    for number in only or ():
        if number not in numbers:
            problem = f"{change.name} has no waiting item {number}."
            raise BadInput("unknown-item", problem, f"Choose from: {','.join(map(str, numbers))}")
    fixes = {item.finding for item in waiting if item.n in (only or ())} - {None}
    chosen = [item for item in waiting if only is None or item.n in only or item.finding in fixes]
    return change, chosen, sum(not item.lookalike for item in waiting if item not in chosen)


def approve(
    store: Store, name: str, only: list[int] | None, by: str | None, delivery: Delivery
) -> Approved:
    store.settle()
    _, items, _ = _items(store, name, only)
    who = ("", "") if delivery.dry_run else approver(store, by)
    if store.caller.ask and who[1] == "terminal" and only is None:
        # Asked before the lock is taken, so that a slow answer holds no writer up.
        refused = [item for item in items if not store.caller.ask(_question(item))]
        fixes = {item.finding for item in refused} - {None}
        only = [item.n for item in items if item not in refused and item.finding not in fixes]
    with store.transaction() as change:
        return approve_items(change, name, only, who, delivery)


def _question(item: ProposedItem) -> str:
    if item.replaces is None:
        return f"{item.n}. {item.text}\n   Add to {item.target}?"
    ending = f"\n   Make it: {item.text.strip()}?" if item.text else "\n   Remove it?"
    return f"{item.n}. {item.target}:{item.line}  {item.replaces.strip()}{ending}"


def approve_items(
    change: Transaction, name: str, only: list[int] | None, who: tuple[str, str], delivery: Delivery
) -> Approved:
    store = change.store
    proposal, items, waiting = _items(store, name, only)
    made = read_proposal(proposal)
    if only is None and all(item.lookalike for item in items):
        raise BadInput(
            "only-lookalikes",
            "These lines only look like the given words, so each has to be picked.",
            f"Name them: --only {','.join(str(item.n) for item in items)}",
        )
    items = [item for item in items if only is not None or not item.lookalike]
    if not items:
        return Approved(waiting=waiting)
    if made.source == FROM_CORRECT:
        gist, trailers = f"{count(len(items), 'line')} corrected", write_corrections(change, items)
    else:
        others = f" (and {len(items) - 1} more)" if len(items) > 1 else ""
        gist = items[0].text.partition(" Reasoning: ")[0].removesuffix(".") + others
        trailers = write_entries(change, items, made.source)
    draft = store.draft(
        "distill",
        gist,
        *trailers,
        ("Proposal", proposal.id),
        ("Approved-By", who[0]),
        ("Approved-Via", who[1]),
    )
    if who[1] != "policy":
        draft = draft.replace(origin="human-directed", author=who[0])
    else:
        draft = draft.replace(origin=store.caller.origin or "automation", author="agent")
    passed_over = [i for i in _items(store, name, None)[1] if i.lookalike and i not in items]
    applied = deliver(change, draft, delivery, allow_empty=True)
    if applied.commit:
        _warn_of_unloaded(store, items)
    return Approved(
        **vars(applied), items=items, waiting=waiting, proposal=proposal.id, lookalikes=passed_over
    )


def decline(store: Store, name: str, only: list[int] | None) -> Declined:
    with store.transaction() as change:
        proposal, items, waiting = _items(store, name, only)
        graph = store.layout.knowledge
        refusals = (
            ("Declined-Entry", f"{item.entry} {graph}" if item.target == graph else item.entry)
            for item in items
        )
        draft = store.draft(
            "decline", count(len(items), "entry"), ("Proposal", proposal.id), *refusals
        )
        receipt = change.commit(draft, allow_empty=bool(items))
    return Declined(**vars(receipt), items=items, waiting=waiting)


# Writing the approved items, and the trailers that say where they went


def write_corrections(change: Transaction, items: list[ProposedItem]) -> list[tuple[str, str]]:
    for path in dict.fromkeys(item.target for item in items):
        change.store.scope.require_sight(path, change.read(path).data)
        own = [(i, i.text.split("\n") if i.text else []) for i in items if i.target == path]
        new = [(item, text) for item, text in own if item.replaces is not None]
        lines = writing.with_replaced(change.store, path, change.read(path).lines, new)
        for item, text in own:
            if item.replaces is None:
                lines = writing.with_block(note_of(change.store, path, lines), text, item.heading)
        change.write_lines(path, lines)
    return proposals.correction_trailers(change, items)


def write_entries(
    change: Transaction, items: list[ProposedItem], source: str
) -> list[tuple[str, str]]:
    """Move the entries from the session's file into shared memory. Returns the trailers."""
    store = change.store
    notebook = Notebook(store, store.scope.require_session(), change)
    held = {found.id: found for found in candidates(notebook, source)}
    for item in items:
        if not proposals.is_current(item, held):
            raise Refused(
                "stale-proposal",
                f"Entry {item.entry} (item {item.n}) has changed or gone since it was proposed.",
                "Nothing was written. Propose again, or leave that item out with --only.",
            )
    places: dict[str, str] = {}
    for target in dict.fromkeys(item.target for item in items):
        places |= _write_target(change, target, [item for item in items if item.target == target])
    copies = _write_for_other_hosts(change, items)
    if source == FROM_WAL:
        for path in notebook.paths:
            spans = [held[item.entry].span for item in items if held[item.entry].path == path]
            gone = {index for span in spans for index in span}
            lines = change.read(path).lines
            change.write_lines(path, [x for i, x in enumerate(lines) if i not in gone])
    return [
        *(("Source-Entry", f"{item.entry} {places[item.entry]}") for item in items),
        *(("Source-Entry", f"{entry} {place}") for entry, place in copies),
        *(("Corrects", f"{item.entry} {item.target}") for item in items if item.replaces),
    ]


def _write_for_other_hosts(change: Transaction, items: list[ProposedItem]) -> list[tuple[str, str]]:
    """A rule goes into each host's file. Returns the entries with their further places."""
    first, *others = targets.rule_files(change.store)
    rules = [item for item in items if item.target == first and not item.replaces]
    places: list[tuple[str, str]] = []
    for path in others if rules else ():
        note = note_of(change.store, path, change.read(path).lines)
        copies = [
            rule.replace(
                target=path,
                heading=rule.heading
                if rule.heading and note.find_heading(rule.heading) is not None
                else None,
                is_there=True,  # so it is looked for under any heading
            )
            for rule in rules
        ]
        places += _write_target(change, path, copies).items()
        change.store.warnings.append(
            f"It is in {path} too, since another of your hosts loads that."
        )
    return places


def _warn_of_unloaded(store: Store, items: list[ProposedItem]) -> None:
    """At once, and not when somebody next asks for the status."""
    paths = {item.target for item in items}
    rule_files = targets.rule_files(store)
    paths.update(rule_files if rule_files[0] in paths else ())
    store.warnings += [f"{cut.message} {cut.hint}" for cut in caps.notices(store, paths)]
    for path in sorted(paths):
        texts = [item.text for item in items if item.target in (path, rule_files[0]) and item.text]
        store.warnings += [
            said for host in all_hosts() for said in host.blocked(store, path, texts)
        ]


def _write_target(change: Transaction, target: str, items: list[ProposedItem]) -> dict[str, str]:
    """Returns each entry's place, as `source_entry` reads it. Line 0 means that none was added."""
    store = change.store
    document = change.read(targets.check_target(store, target))
    if is_binary(document.data):
        raise Refused("bad-target", f"{target} is not text.", "Propose again with --to PATH.")
    new = [(i, writing.restated(i.replaces, i.text)) for i in items if i.replaces]
    lines = writing.with_replaced(store, target, document.lines, new) if new else document.lines
    firsts = {item.entry: text[0] for item, text in new}
    for item in items:
        if not item.replaces:
            note = note_of(store, target, lines)
            item.is_there = writing.is_there(
                note, item.text, None if item.is_there else item.heading
            )
            if not item.is_there:
                lines, firsts[item.entry] = writing.with_added(note, item)
    change.write_lines(target, lines)
    if lines == [*document.lines, *(x for item in items for x in markdown.item_lines(item.text))]:
        return dict.fromkeys(firsts, target)
    came = diff(note_of(store, target, document.lines), note_of(store, target, lines)).inserted
    numbers: dict[str | None, int] = {lines[index]: index + 1 for index in reversed(came)}
    return {i.entry: f"{target}:{numbers.get(firsts.get(i.entry), 0)}" for i in items}
