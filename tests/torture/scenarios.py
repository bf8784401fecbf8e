"""The commands that the sweeps interrupt, and the verdict on what they leave behind."""

import contextlib
import io
import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

from support import GROUP, Workspace

from gitmem.cli.app import run_with_typer
from gitmem.cli.running import run

OUTSIDE_LINE = "- Typed by someone else in between.\n"
NOTES = "# Memory\n\n- Lantern ships in March.\n- The office is in Ghent.\n- Reviews are weekly.\n"
DAILY = "memory/2020-01-06.md"
_VARYING = re.compile(r"\d{8}-\w{8}|\d{4}-\d\d-\d\dT[\d:]+Z")


def _notes(ws):
    ws.write("MEMORY.md", NOTES)
    ws.write(DAILY, "# Monday\n\n- Met the vendor.\n- Priced the servers.\n- Booked a room.\n")


def _workspace(ws):
    _notes(ws)
    ws.memory.init()
    ws.memory.wal("Use PostgreSQL", topic="lantern")
    ws.memory.wal("Never deploy on Fridays", type="constraint")


def _init(ws):
    _notes(ws)
    return ["init"]


def _wal(ws):
    _workspace(ws)
    return ["wal", "Keep backups for a year", "--idempotency-key", "retry-1"]


def _checkpoint(ws):
    _workspace(ws)
    ws.memory.checkpoint(task="Choose a database")
    return ["checkpoint", "--task", "Write the schema", "--todo", "Add an index"]


def _approve(ws):
    """Three files, one of them new, and an outside edit that is committed first."""
    _workspace(ws)
    proposal = ws.memory.distill_propose()
    ws.append("MEMORY.md", "- Lunch is at noon.\n")
    return ["distill", "approve", proposal.id, "--by", "Ada"]


def _snapshot(ws):
    _workspace(ws)
    ws.append("MEMORY.md", "- Lunch is at noon.\n")
    ws.write("memory/topics/harbor.md", "# Harbor\n")
    return ["snapshot", "evening"]


def _rollback(ws):
    _workspace(ws)
    approved = ws.memory.distill_approve(ws.memory.distill_propose().id, by="Ada")
    return ["rollback", approved.id]


def _restore(ws):
    _workspace(ws)
    ws.write("MEMORY.md", "# Memory\n")
    (ws.root / DAILY).unlink()
    return ["restore"]


def _waiting(ws):
    """A recorded removal, an unrecorded addition and a new file, by their IDs."""
    _workspace(ws)
    ws.record("MEMORY.md", NOTES.replace("- The office is in Ghent.\n", ""))
    ws.append(DAILY, "- Lunch is at noon.\n")
    ws.write("memory/topics/harbor.md", "# Harbor\n- It opens in May.\n")
    return [item.id for item in ws.memory.inbox().items]


def _inbox_keep(ws):
    return ["inbox", "keep", *_waiting(ws), "--by", "Ada"]


def _inbox_undo(ws):
    return ["inbox", "undo", *_waiting(ws), "--by", "Ada"]


def _is_inbox_ruled_on(ws):
    """All of the ruling holds, or none of it."""
    lines = {
        line
        for item in ws.memory.inbox().items
        for file in item.files
        for line in (*file.added, *file.removed)
    } - {OUTSIDE_LINE.strip()}
    is_ruled = lines <= {"# Harbor"}  # an undone heading stays for a line added under it
    assert is_ruled or len(lines) == 4, f"half ruled on: {lines}"
    return is_ruled


@dataclass(frozen=True)
class Scenario:
    name: str
    kind: str  # of the commit that the command makes
    prepare: Callable
    is_always_retried: bool = False  # its caller need not know whether it went through
    is_in_effect: Callable | None = None  # for a change that the files alone do not show


SCENARIOS = {
    scenario.name: scenario
    for scenario in (
        Scenario("wal", "wal", _wal, is_always_retried=True),
        Scenario("checkpoint", "checkpoint", _checkpoint),
        Scenario("distill approve", "distill", _approve),
        Scenario("snapshot", "snapshot", _snapshot),
        Scenario("rollback", "rollback", _rollback),
        Scenario("restore", "restore", _restore),
        Scenario("inbox keep", "review", _inbox_keep, is_in_effect=_is_inbox_ruled_on),
        Scenario("inbox undo", "rollback", _inbox_undo, is_in_effect=_is_inbox_ruled_on),
        Scenario("init", "snapshot", _init, is_always_retried=True),
    )
}


@cache
def _parsed(*arguments):
    """Building typer's commands takes longer than running one, so each line is parsed once."""
    calls = []
    run_with_typer(list(arguments), lambda *call: calls.append(call) or 0)
    return calls[0]


def run_command(ws, arguments):
    """The command's exit code. Its errors go to standard error."""
    command, _, values = _parsed(*arguments)
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())):
        return run(command, str(ws.root), dict(values))


def copy_of(ws, place):
    shutil.rmtree(place, ignore_errors=True)
    shutil.copytree(ws.root, place, symlinks=True)
    return Workspace(place)


def files_of(ws):
    """Every file outside `.gitmem`, with IDs and times made alike."""
    found = {}
    for folder, below, names in os.walk(ws.root):
        below[:] = [name for name in below if name != ".gitmem"]
        for name in names:
            path = os.path.relpath(os.path.join(folder, name), ws.root)
            if path != ".git":
                found[path] = _VARYING.sub("*", ws.read(path))
    return found


class Stage:
    """A scenario's workspace before its command, and what an undisturbed run makes of it."""

    def __init__(self, scenario, folder):
        self.scenario, self.folder = scenario, folder
        self.template = Workspace(folder / "template")
        self.template.root.mkdir(parents=True)
        self.arguments = scenario.prepare(self.template)
        self.before = files_of(self.template)
        self.commits_before = self._commits(self.template)

    def fresh(self, name="run"):
        return copy_of(self.template, self.folder / name)

    @cached_property
    def after(self):
        ws = self.fresh("undisturbed")
        assert run_command(ws, self.arguments) == 0
        assert self._commits(ws) == self.commits_before + 1
        return files_of(ws)

    def _commits(self, ws):
        if not ws.git_dir.is_dir():
            return 0
        form = "--format=%(trailers:key=Gitmem-Kind,valueonly)"
        return ws.git("log", form, "main", check=False).split().count(self.scenario.kind)

    def edit(self, ws):
        """Append to each file that the command changes, or to MEMORY.md if it changes none."""
        paths = {*self.before, *self.after}
        changed = [path for path in paths if self.before.get(path) != self.after.get(path)]
        edited = [path for path in changed or ["MEMORY.md"] if (ws.root / path).exists()]
        for path in edited:
            ws.append(path, OUTSIDE_LINE)
        return edited

    def judge(self, ws, *, must_be=None, edited=(), tolerated=()):
        """Hold an interrupted workspace to the promises. Returns whether the change was made."""
        if ws.git_dir.is_dir():
            ws.git("fsck", "--strict")  # plain git must be content even before the recovery
        is_made = self._commits(ws) > self.commits_before
        assert must_be in (None, is_made), f"made: {is_made}, but the caller was told otherwise"
        if self.scenario.name != "init":
            next_command = ws.cli("verify")
            assert next_command.code in (0, 1), next_command.err
            self._compare(ws, self.after if is_made else self.before, edited, tolerated)
            assert self._commits(ws) == self.commits_before + is_made
        if self.scenario.is_in_effect:
            assert self.scenario.is_in_effect(ws) == is_made
        # An edit changes an inbox item, and a ruling on its old text is then rightly refused.
        is_stale = bool(self.scenario.is_in_effect and edited)
        if self.scenario.is_always_retried or not (is_made or is_stale):
            assert run_command(ws, self.arguments) == 0, "the retry failed"
            if self.scenario.name != "init":
                assert self._commits(ws) == self.commits_before + 1, "the retry doubled it"
            if not edited or self.scenario.is_always_retried:
                self._compare(ws, self.after, edited, tolerated)
        ws.session(GROUP).wal("Life goes on")
        findings = [f for f in ws.owner.check().findings if f.code not in tolerated]
        assert findings == [], findings
        ws.git("fsck", "--strict")
        return is_made

    def _compare(self, ws, expected, edited, tolerated):
        found = files_of(ws)
        for path in edited:
            assert found.get(path, "").count(OUTSIDE_LINE) == 1, f"{path}: the edit was not kept"
            found[path] = found[path].replace(OUTSIDE_LINE, "")
            # Of a note that goes, the heading stays for the line that was added under it.
            if path not in expected and re.fullmatch(r"(# .*\n)?", found[path]):
                del found[path]
        if "leftover" in tolerated:
            found = {path: text for path, text in found.items() if path.endswith(".md")}
        wrong = {p: found.get(p) for p in {*found, *expected} if found.get(p) != expected.get(p)}
        assert not wrong, f"half applied: {wrong}"
