"""What a rollback does to files as wholes: their names, and those that have no lines to undo."""

from __future__ import annotations

from gitmem.features.rollback.selection import has_lines
from gitmem.git.trees import EXECUTABLE
from gitmem.history.session_files import home_of, identify, move_all
from gitmem.store import settings
from gitmem.store.layout import Layout
from gitmem.store.settings import CONFIG_PATH
from gitmem.store.worktree import Untracked
from gitmem.text.document import is_binary
from gitmem.text.plain import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.rollback.selection import Selection
    from gitmem.history.lineage import Lineage
    from gitmem.history.versions import Versions
    from gitmem.store.index import Step
    from gitmem.store.workspace import Transaction


class WholeFiles:
    def __init__(
        self, change: Transaction, versions: Versions, lineage: Lineage, chosen: Selection
    ) -> None:
        self._change, self._store = change, change.store
        self._versions, self._lineage, self._chosen = versions, lineage, chosen
        self._renames: list[tuple[str, Step]] = []  # the present name, and the old name's step
        self.skipped: list[str] = []

    def undo(self) -> list[Step]:
        """Undo the steps that go whole, but for renames. Returns those to undo by lines."""
        renamed = self._find_renames() if self._chosen.is_whole else set()
        steps = [step for step in self._chosen.steps if (step.seq, step.path) not in renamed]
        return [step for step in reversed(steps) if not self._undo_whole(step)][::-1]

    def _find_renames(self) -> set[tuple[int, str]]:
        """A renamed file goes back with all that has happened to it since."""
        made = {(step.seq, step.path): step for step in self._chosen.steps}
        renamed: set[tuple[int, str]] = set()
        for step in reversed(self._chosen.steps):
            target = made.get((step.seq, self._lineage.renamed_to(step) or ""))
            if target is None or target.new != step.old:  # else by lines
                continue
            present, former = self._present_name(target), self._former_name(step)
            if present and present != former:
                if self._versions.current(former) or self._store.layout.why_untracked(former):
                    continue
                self._renames.append((present, step))
            renamed |= {(step.seq, step.path), (step.seq, target.path)}
        return renamed

    def _present_name(self, step: Step) -> str | None:
        """None if the file that this step left has been deleted since."""
        version = self._versions.data(step.new)
        path = self._lineage.present_name(step)
        file = identify(self._store.layout, step.path, version)
        now = self._versions.current(path)
        if now and file and identify(self._store.layout, path, self._versions.data(now)) != file:
            return None
        return path if now else None

    def _former_name(self, step: Step) -> str:
        return home_of(self._change, step.path, self._versions.data(step.old))

    def _undo_whole(self, step: Step) -> bool:
        """Deal with the files that have no lines, or that gitmem may no longer touch."""
        if step.path == CONFIG_PATH and step.old is None:
            return True
        old, new = self._versions.data(step.old), self._versions.data(step.new)
        lines = self._versions.lines(step.old), self._versions.lines(step.new)
        try:
            self._change.read(step.path)
        except Untracked as error:
            self.skipped.append(error.message)
            return True
        is_data = is_binary(old) or is_binary(new)
        if lines[0] != lines[1] and not is_data and has_lines(step.path, *lines):
            return False
        if not self._chosen.is_whole or old == new:
            return True
        path = self._lineage.present_name(step) if new else step.path
        live = self._change.read(path)
        now = self._change.writes.get(path, live.data)
        if self._store.document(now).masked == new:
            self._change.write(path, old, executable=step.mode == EXECUTABLE)
        elif live.masked != old and (old or new):
            what = "is a binary file" if is_data else "can only go back whole"
            what = "changed only in form" if lines[0] == lines[1] and not is_data else what
            self._skip(path, f"{what}, and has changed again since", step)
        return True

    def _skip(self, path: str, reason: str, step: Step) -> None:
        hint = f" See its versions with: gitmem log --path {shell_word(step.path)}"
        if (message := f"{path} {reason}.{hint}") not in self.skipped:
            self.skipped.append(message)

    def rename_back(self) -> None:
        """Last of all, since lines are undone in the files as they are named now."""
        change = self._change
        moved: dict[str, str] = {}
        for first_name, step in self._renames:
            present = moved.get(first_name, first_name)
            former = moved[first_name] = self._former_name(step)
            content = change.writes.get(present, change.read(present).data)
            if former != present:
                change.write(
                    former, content, executable=self._store.worktree.is_executable(present)
                )
                change.write(present, None)
        # When a `session relocate` is undone, the sessions that began since must move too.
        if config := change.writes.get(CONFIG_PATH):
            folder = Layout(settings.load(config)).sessions
            if folder != self._store.layout.sessions:
                move_all(change, self._store.layout.sessions, folder)
