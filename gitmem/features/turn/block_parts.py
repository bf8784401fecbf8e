"""What a block of context can tell an agent: alarms, its session's state, and notes."""

from __future__ import annotations

import time
from functools import cached_property, partial

from gitmem.errors import BadInput
from gitmem.features.inbox.items import REMOVED
from gitmem.features.inbox.news import urgent_items
from gitmem.features.recover import recovery
from gitmem.features.sessions import gates
from gitmem.features.sessions.notebook import Notebook
from gitmem.features.sharing import targets
from gitmem.features.turn.block_layers import FILE_HEAD, safely
from gitmem.features.turn.block_screen import Screen, label_for
from gitmem.features.watchdog.verify import Watch
from gitmem.history import queries
from gitmem.history.authors import GUEST
from gitmem.history.conversations import transcript_if_any
from gitmem.history.versions import Versions
from gitmem.text import markdown
from gitmem.text.formats import session_state
from gitmem.text.formats.checkpoint import DECISIONS, DELTA
from gitmem.text.formats.entries import parse_entries
from gitmem.text.plain import count
from gitmem.text.times import DAY, local_day

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store
    from gitmem.text.formats.entries import Entry

_EVENTS_READ = 200
_ACTIVE_TOPICS = 5
_LOST = "Notes were lost. Tell the user; `gitmem restore` brings them back."
_UNRULED = "Do not rely on these changes until the user has ruled on them in `gitmem inbox`:"


class Parts:
    """Each method gives the lines of one layer."""

    def __init__(self, store: Store, delta: list[str] | None) -> None:
        self._store, self._delta = store, delta
        self.alarm_count = 0
        self.screen = Screen(store)

    @cached_property
    def _notebook(self) -> Notebook:
        return Notebook(self._store, self._store.scope.require_session())

    @cached_property
    def _entries(self) -> list[tuple[str, range, Entry]]:
        return [
            (path, span, entry)
            for path in self._notebook.paths
            for span, entry in parse_entries(
                self.screen.without_planted(self._store.read(path).lines)
            )
        ]

    @cached_property
    def _state_lines(self) -> list[str]:
        return self.screen.without_planted(self._notebook.lines)

    def faults(self) -> list[str]:
        if fault := self._store.fault:
            return [f"- Nothing can be saved. Tell the user: {fault.message} {fault.hint}"]
        if cause := gates.open_breaker(self._store):
            return [f"- {cause} To close the breaker: gitmem checkpoint --reset-breaker"]
        return []

    def alarms(self) -> list[str]:
        """For the owner alone. None quotes a note, which may be a guest's."""
        return self.faults() + ([] if self._store.fault else safely(self._urgent))

    def _urgent(self) -> list[str]:
        store = self._store
        store.catch_up()
        with store.transaction():
            versions = Versions(store).with_all_edits()
            watch = Watch(versions)
            alarms = [finding for finding in watch.findings() if finding.change.alarm]
            # The inbox's quick list may lack unrecorded edits, and has no session's own file.
            apart = {*versions.live_steps, *filter(store.layout.is_private, watch.standing)}
            apart.update(file.path for file in watch.unwatched())
        alarms = [finding for finding in alarms if finding.change.path in apart]
        lost = {finding.change.path: finding.change.reason for finding in alarms}
        seen = dict.fromkeys(f.change.path for f in alarms if f.is_seen_by(store.scope))
        lines, others = [f"- {path}: {lost[path]}" for path in seen], []
        hidden, alarmed = len(lost) - len(seen), set(lost)
        for item in urgent_items(store.acting_as(in_owners_chat=True)):
            paths = {file.path for file in item.files if file.removed or item.kind == REMOVED}
            paths = paths if item.kind == REMOVED else paths & watch.standing.keys()
            if not paths:
                others.append(f"- {item.title}: {item.summary}")
            elif paths - apart:
                lines.append(f"- {item.title}: {item.summary}")
                alarmed |= paths - apart
        self.alarm_count = len(alarmed)
        lines += [f"- {count(hidden, 'file')} of other sessions"] if hidden else []
        return [
            *([_LOST, *lines] if lines else []),
            *([_UNRULED, *others] if others else []),
        ]

    def state(self) -> list[str]:
        notebook = self._notebook
        lines = ["Note-taking is paused at the user's request."] if notebook.is_paused else []
        for field, label in session_state.LABELS.items():
            for text in session_state.values(self._state_lines, field):
                if not self.screen.withdrawal(text, notebook.path):
                    lines += markdown.item_lines(text, f"{label}: ")
        return lines

    def checkpoint(self) -> list[str]:
        """Without the decisions that stand among the session's notes just below."""
        notebook = self._notebook
        checkpoint = notebook.checkpoint()[1]
        logged = {entry.id for _, _, entry in self._entries} - {None}
        for span, _, comments in reversed(checkpoint.items(DECISIONS)):
            if comments.get("id") in logged:
                checkpoint.remove(span)
        has_delta = self._delta is not None or transcript_if_any(self._store, notebook.key)
        lines = checkpoint.readable(without=DELTA if has_delta else None)
        bare = [line.partition(" <!-- id:")[0] for line in self.screen.without_planted(lines)]
        written = self.screen.foreign_in_checkpoints
        return [
            f"{line} {label_for(written.get(line))}".rstrip()
            for line in bare
            if not self.screen.withdrawal(line, notebook.path)
            and not (written.get(line) == GUEST and self._store.scope.is_owners)
        ]

    def entries(self, *, rules: bool | None = None) -> list[str]:
        """With `rules`, only the constraints or only the others, and without their times."""
        lines = []
        for path, _, entry in self._entries:
            if rules not in (None, entry.type == "constraint"):
                continue
            when = f"[{entry.time}] " if entry.time and rules is None else ""
            kind = f"{entry.type.capitalize()}{' (private)' if entry.private else ''}"
            if withdrawal := self.screen.withdrawal(entry.text, path):
                if not queries.newest(self._store, id=entry.id, kind="wal", after=withdrawal.seq):
                    continue
                # Said anew, it may be true by now.
                kind = f"Noted again though withdrawn on {local_day(withdrawal.time)}; ask first"
            whose = self.screen.whose_entry(entry.id)
            if not (whose == GUEST and self._store.scope.is_owners):
                lines += markdown.item_lines(f"{when}{label_for(whose)}{kind}: {entry.statement}")
        return lines

    def delta(self) -> list[str]:
        lines = self._unsaved() if self._delta is None else self.screen.without_planted(self._delta)
        return [self.screen.without_withdrawn(line, self._notebook.path) for line in lines]

    def _unsaved(self) -> list[str]:
        store = self._store
        request = recovery.Request(skip_erased=True, max_events=_EVENTS_READ)
        known = len(store.warnings)
        try:
            found = recovery.read_delta(store, store.scope.require_session(), request)
        except BadInput as error:
            if error.code in ("no-transcript", "no-transcript-store"):
                return []
            raise
        notes = store.warnings[known:]
        del store.warnings[known:]
        if found.omitted:
            notes.append(f"{count(found.omitted, 'more message')}: gitmem recover --no-limit")
        if found.lost_writes:
            paths = ", ".join(sorted({write.path for write in found.lost_writes}))
            notes.append(f"Text written to {paths} is gone: gitmem restore --from-transcript")
        return [*(f"({note})" for note in notes), *recovery.quoted_lines(found.messages)]

    def topics(self) -> list[str]:
        store = self._store
        hinted = [entry.topic for _, _, entry in reversed(self._entries) if entry.topic]
        named = dict.fromkeys([*session_state.values(self._state_lines, "topics"), *hinted])
        paths = [
            name
            if name.endswith(".md")
            and not store.layout.why_untracked(name)
            and store.worktree.exists(name)
            else targets.named_file(store, "topics", name, read_metadata=False)
            for name in list(named)[:_ACTIVE_TOPICS]
        ]
        return self._files(dict.fromkeys(paths, ""))

    def daily(self) -> list[str]:
        now = time.time()
        days: dict[str, str] = {}
        for moment, day in ((now - DAY, " (yesterday)"), (now, " (today)")):
            name = targets.daily_note(self._store, moment)
            days |= {name.replace("daily/", ""): day, name: day}  # some hold both layouts
        return self._files(days)

    def _files(self, labels: dict[str, str]) -> list[str]:
        paths = [path for path in labels if self._store.worktree.exists(path)]
        untrusted = self.screen.untrusted(paths)
        return [
            line
            for path in paths
            for line in safely(partial(self._file, path, labels[path], path in untrusted))
        ]

    def _file(self, path: str, label: str, is_untrusted: bool) -> list[str]:
        """Quoted, so that a note's own headings cannot pose as parts of this block."""
        if is_untrusted:
            return [f"({path} is left out: the host marks it as untrusted.)"]
        lines = [line for line in self.screen.lines(path) if line.strip()]
        shown = (line for line in lines if self.screen.passes(path, line))
        quoted = [f"> {self.screen.label(path, line)}{line}" for line in shown]
        return [f"{FILE_HEAD}{path}{label}", *quoted] if quoted else []
