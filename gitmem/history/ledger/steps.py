"""What each kind of change does to a file's ledger."""

from __future__ import annotations

from gitmem.git import trees
from gitmem.history.ledger import kept, rulings, tidying
from gitmem.history.ledger.recording import Recording, pass_to
from gitmem.note.doubles import doubled
from gitmem.note.forms import RECORDS, is_prose
from gitmem.note.losses import MANY_LINES
from gitmem.store.sight import is_loaded
from gitmem.text.document import is_binary
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.likeness import fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from gitmem.history.ledger.sources import Source
    from gitmem.history.ledger.state import FileLedger
    from gitmem.history.versions import Versions
    from gitmem.store.index import Step


def changes_whole(versions: Versions, path: str, *blobs: str | None) -> bool:
    """Whether this is no prose, so that its lines cannot be ruled on one by one."""
    return not is_prose(path) or any(
        not is_prose(path, lines := versions.lines(blob))
        or (not lines and is_binary(versions.data(blob)))
        for blob in blobs
        if blob
    )


class Steps:
    """`sources` gains each change that a ledger names."""

    def __init__(self, versions: Versions, sources: dict[str, Source]) -> None:
        self._versions, self._sources = versions, sources

    def take(
        self,
        ledger: FileLedger,
        step: Step,
        source: Source,
        undone: str = "",
        lacking: Container[int] = (),
    ) -> None:
        """`undone` is the list in the change's `Undone` trailer for this file.

        `lacking` is for a change by git: the old lines that it does not hold.
        """
        ledger.is_executable = step.mode == trees.EXECUTABLE
        if step.kind == "merge":
            self._take_merge(ledger, step, source)
            return
        is_untouched = ledger.is_clear and ledger.blob == step.old and not ledger.is_forked
        if source.is_ruling and is_untouched and not (source.returns_lines and ledger.unruled):
            ledger.blob = step.new
            ledger.start_afresh()
            return
        self._name_as_last(ledger, source)
        is_whole = changes_whole(self._versions, step.path, step.old, step.new)
        if ledger.form == RECORDS:
            ledger.append_up_to(step.new)
        else:
            self._go_to(ledger, step.old)
            if not self._take_append(ledger, step, source):
                self._take_lines(ledger, step, source, undone, lacking)
        if is_whole and source.is_ruling and not source.is_correction:
            ledger.start_afresh()
        self._tidy(ledger, step.path)

    def take_ruling(
        self, ledger: FileLedger, path: str, blob: str | None, names: str, seq: int
    ) -> None:
        """`blob` is the file as the person saw it, and `seq` the ruling's number."""
        if ledger.form == RECORDS:
            ledger.ruled_blob = blob
            return
        self._go_to(ledger, blob)
        before = dict(ledger.ruled)
        if names != kept.WHOLE_FILE:
            rulings.keep_named(ledger, names)
        elif ledger.is_forked and not changes_whole(self._versions, path, blob):
            marked = ledger.came.keys() | ledger.went.keys()
            rulings.keep(ledger, marked.intersection(ledger.differences()))
        else:
            rulings.keep(ledger, ledger.waiting().differing())
            ledger.ruled_blob = blob
        for key, node in ledger.ruled.items():
            if key not in before or not before[key].says_the_same(node):
                ledger.kept_in[fingerprint(node.text)] = seq
        self._tidy(ledger, path)

    def _name_as_last(self, ledger: FileLedger, source: Source) -> None:
        self._sources[source.id] = source
        guests = [name for name in ledger.last if self._sources[name].is_foreign]
        ledger.last = [source.id] if source.is_take_out else [*guests[-1:], source.id]

    def _go_to(self, ledger: FileLedger, blob: str | None) -> None:
        ledger.is_forked |= blob != ledger.blob
        pass_to(ledger, blob)

    def _tidy(self, ledger: FileLedger, path: str) -> None:
        if not ledger.is_only_appended:
            is_whole = changes_whole(self._versions, path, ledger.ruled_blob, ledger.blob)
            tidying.tidy(ledger, may_be_ruled=not is_whole or ledger.blob == ledger.ruled_blob)

    def _take_append(self, ledger: FileLedger, step: Step, source: Source) -> bool:
        """Most changes only append, and need no parser."""
        if not ledger.is_only_appended or source.is_ruling or source.returns_lines:
            return False
        if source.is_git and (ledger.away or ledger.removers):
            return False
        old, new = self._versions.lines(step.old), self._versions.lines(step.new)
        added = [index for index in range(len(old), len(new)) if new[index].strip()]
        if not added or new[: len(old)] != old:
            return False
        ledger.append_up_to(step.new)
        ledger.came |= {key: [(source.id, n, len(added))] for n, key in enumerate(added)}
        ledger.doubles |= doubled(ledger.note_of(step.new), added)
        return True

    def _take_lines(
        self, ledger: FileLedger, step: Step, source: Source, undone: str, lacking: Container[int]
    ) -> None:
        if undone and self._replay_undo(ledger, step, undone):
            return
        is_outside = step.kind in OUTSIDE_KINDS
        is_correction = source.is_ruling and source.is_correction
        recording = Recording(ledger, step.new, is_outside=is_outside, in_place=is_correction)
        if recording.accept_spacing():
            return
        is_always_read = is_loaded(self._versions.store, step.path)
        if source.is_git:
            recording.mark_for_git(source, self._sources)
            recording.note_losses(
                source, self._sources, shows_dropped=is_always_read, among=lacking
            )
            return
        returned = recording.mark(source)
        if source.is_ruling:
            recording.accept(returned, is_correction=is_correction)
        elif is_outside:
            recording.note_losses(source, self._sources, shows_dropped=is_always_read)
            if ledger.has_rulings and not source.turn:
                self._end_losses_if_as_ruled(ledger)

    def _replay_undo(self, ledger: FileLedger, step: Step, names: str) -> bool:
        """Doing the undo again tells which line is which, also among lines that read alike."""
        came, went = rulings.marks_of(ledger)
        keys = kept.named(names, kept.ADDED, came) | kept.named(names, kept.REMOVED, went)
        lost = kept.named(names, kept.LOST, went) & ledger.missing().keys()
        if not (keys or lost):
            return False
        returning = rulings.with_what_they_need(ledger, lost)
        applied, lines = rulings.undo(ledger, keys, lost), self._versions.lines(step.new)
        new_keys = applied.keys_in(lines)
        if new_keys is None:
            return False
        recording = Recording(ledger, step.new, keys=new_keys, meant=applied.tree)
        recording.take_undo(keys | returning, applied.needed)
        return True

    def _end_losses_if_as_ruled(self, ledger: FileLedger) -> None:
        """Whoever puts the ruled note back loses nothing by it, unless many turns' lines go."""
        if len(ledger.ruled) == 1 or not ledger.losses or not ledger.waiting().is_empty:
            return
        learned = {
            key
            for key, loss in ledger.losses.items()
            if loss.counts and key in ledger.came and self._sources[ledger.came[key][-1][0]].turn
        }
        shown = learned if len(learned) >= MANY_LINES else set()
        ledger.losses = {
            key: loss._replace(counts=False, is_dropped=True)
            for key, loss in ledger.losses.items()
            if loss.is_dropped or key in shown
        }

    def _take_merge(self, ledger: FileLedger, step: Step, source: Source) -> None:
        """Each side's changes have been taken. What neither accounts for needs no ruling."""
        if step.new not in (step.old, step.other) or not ledger.last:
            self._name_as_last(ledger, source)
        if ledger.form == RECORDS:
            ledger.append_up_to(step.new)
            return
        if source.is_git and step.new != ledger.blob:
            self._sources[source.id] = source
            Recording(ledger, step.new, is_outside=True).mark_for_git(source, self._sources)
        pass_to(ledger, step.new)
        ledger.is_forked = False
        now, ruled = ledger.now.tree, ledger.ruled
        settled = [
            key
            for key in ledger.differences()
            if key in ruled and not (ledger.came.get(key) or ledger.went.get(key))
            if (
                ruled[key].says_the_same(now[key])
                if key in now
                else fingerprint(ruled[key].text) in ledger.taken_out
            )
        ]
        if settled:
            rulings.keep(ledger, settled)
        self._tidy(ledger, step.path)
