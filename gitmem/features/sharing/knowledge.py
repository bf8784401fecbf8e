"""`knowledge`: between a checkpoint's Key Decisions and the shared knowledge graph."""

from collections.abc import Sequence

from gitmem.features.sessions.candidates import Candidate, candidates
from gitmem.features.sessions.checkpoint import add_item, refuse_if_breaker_open
from gitmem.features.sessions.notebook import Notebook
from gitmem.features.sharing import distill, proposals
from gitmem.history.approval import approver
from gitmem.history.delivery import Applied, Delivery, deliver
from gitmem.history.pending import Rulings
from gitmem.history.versions import Versions
from gitmem.record import Result
from gitmem.store.pending import ProposedItem
from gitmem.store.workspace import Store
from gitmem.text import markdown
from gitmem.text.formats.checkpoint import DECISIONS, NOTES
from gitmem.text.formats.message import FROM_CHECKPOINT, FROM_WAL
from gitmem.text.likeness import fingerprint
from gitmem.text.markdown import heading_level
from gitmem.text.plain import count, tidy
from gitmem.text.secrets.masking import is_masked
from gitmem.text.times import to_second

_PULLED = "Pending in the knowledge graph: "


class KnowledgeState(Result):
    path: str
    facts: int
    decisions: int
    new: list[str]  # what `push` would propose
    known: int  # in the graph already
    withheld: int  # removed from the graph, declined, rolled back or private
    pending_updates: list[str]  # what `pull` would bring


class Pushed(Applied):
    """The distillation when there was an approval; otherwise the proposal."""

    items: list[ProposedItem] = []
    approved: bool = False
    repeated: bool = False


class Pulled(Applied):
    items: list[str] = []


def _facts(lines: Sequence[str]) -> set[int]:
    """Every line, and every item of several lines, as a whole."""
    items = (markdown.read_item(lines[s.start : s.stop])[0] for s in markdown.item_spans(lines))
    return {fingerprint(text) for text in (*lines, *items) if text.strip()}


def _pending_updates(lines: Sequence[str]) -> list[str]:
    """The items after a line that says `pending-update`, up to a heading about something else."""
    starts = {span.start: span for span in markdown.item_spans(lines)}
    found, is_pending = [], False
    for index, line in enumerate(lines):
        if is_pending and index in starts:
            found.append(tidy(markdown.read_item(lines[index : starts[index].stop])[0]))
        elif "pending-update" in line.lower():
            is_pending = True
        elif heading_level(line) >= 2 and "pending" not in line.lower():
            is_pending = False
    return [text for text in found if text]


def _unpushed(notebook: Notebook, held: list[Candidate]) -> list[Candidate]:
    """The decisions that the graph has never had, and that nobody has ruled out."""
    store = notebook.store
    if not held:
        return []
    versions, rulings = Versions(store), Rulings(store)
    ever = _facts(store.read(store.layout.knowledge).lines)
    seen: set[str] = set()
    for step in versions.steps_of(store.layout.knowledge):
        if not seen.issuperset(lines := versions.lines(step.new)):
            fresh = [
                s
                for s in markdown.item_spans(lines)
                if not seen.issuperset(lines[s.start : s.stop])
            ]
            ever |= _facts([line for s in fresh for line in lines[s.start : s.stop]])
            seen.update(lines)
    logged = candidates(notebook, FROM_WAL)
    barred = {*rulings.for_graph, *rulings.undone.values()}
    # An entry that was ruled on and is still in the session file was declined or rolled back.
    barred |= {c.id for c in logged if c.entry.private or c.id in rulings.for_memory}
    if store.caller.origin == "heartbeat":  # nobody has asked for a second copy of what is shared
        barred |= rulings.for_memory.keys()
    ever |= {fingerprint(c.entry.statement) for c in logged if c.id in barred}
    new = []
    for found in held:
        mark = fingerprint(found.entry.text)
        if found.id not in barred and mark not in ever and not is_masked(found.entry.text):
            ever.add(mark)
            new.append(found)
    return new


def state(store: Store) -> KnowledgeState:
    store.settle()
    notebook = Notebook(store, store.scope.require_session())
    graph = store.read(store.layout.knowledge).lines
    checkpoint = notebook.checkpoint()[1]
    decisions = [text for _, text, _ in checkpoint.items(DECISIONS)]
    held = candidates(notebook, FROM_CHECKPOINT)
    new = [found.entry.text for found in _unpushed(notebook, held)]
    facts = _facts(graph)
    known = sum(fingerprint(text) in facts for text in decisions)
    pulled = {text for _, text, _ in checkpoint.items(NOTES)}
    return KnowledgeState(
        path=store.layout.knowledge,
        facts=len(markdown.item_spans(graph)),
        decisions=len(decisions),
        new=new,
        known=known,
        withheld=len(decisions) - known - len(new),
        pending_updates=[text for text in _pending_updates(graph) if _PULLED + text not in pulled],
    )


def push(store: Store, approved_by: str | None, dry_run: bool) -> Pushed:
    key = store.scope.require_session()
    who = None
    if approved_by is not None:
        who = approver(store, approved_by)
    elif store.settings.knowledge_approved_by:
        who = store.settings.knowledge_approved_by, "policy"
    target = store.layout.knowledge
    with store.transaction() as change:
        notebook = Notebook(store, key, change)
        held = candidates(notebook, FROM_CHECKPOINT, None if dry_run else change)
        new = _unpushed(notebook, held)
        if dry_run:
            added = [line for found in new for line in markdown.item_lines(found.entry.text)]
            if added:
                change.write_lines(target, [*change.read(target).lines, *added])
            return Pushed(
                **vars(deliver(change, store.draft("distill", ""), Delivery(dry_run=True)))
            )
        items = [proposals.item_for(n, found, target) for n, found in enumerate(new, 1)]
        proposed = proposals.commit_proposal(change, FROM_CHECKPOINT, items)
        if who is None or proposed.id is None:
            return Pushed(**vars(proposed))
        approved = vars(distill.approve_items(change, proposed.id, None, who, Delivery()))
        return Pushed(**{k: approved[k] for k in (*vars(Applied()), "items")}, approved=True)


def pull(store: Store, dry_run: bool) -> Pulled:
    """Copy the graph's pending updates into the checkpoint's notes."""
    key = store.scope.require_session()
    refuse_if_breaker_open(store)
    with store.transaction() as change:
        notebook = Notebook(store, key, change)
        notebook.refuse_if_paused()
        checkpoint = notebook.checkpoint()[1]
        updates = _pending_updates(change.read(store.layout.knowledge).lines)
        items = [text for text in updates if add_item(checkpoint, NOTES, _PULLED + text)]
        if items:
            checkpoint.set_updated(to_second(change.now))
            notebook.write_checkpoint(change, checkpoint)
        draft = store.draft(
            "checkpoint", f"{count(len(items), 'update')} pulled", ("Trigger", "pull")
        )
        return Pulled(**vars(deliver(change, draft, Delivery(dry_run=dry_run))), items=items)
