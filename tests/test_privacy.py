"""Whatever sessions do, one's private words reach no other, and no software project's commit.

Each run plants a marker, then draws commands, hook events, outside edits and syncs from a seed.
`PRIVACY_SEEDS=50` runs more of them.
"""

import json
import os
import random
import shlex
from pathlib import Path

import pytest
from hosts.replay import openclaw_workspace, recorded
from support import GROUP, MAIN, Workspace, git, run_in_process
from traces import traces
from transcript_stores import SqliteChat

from gitmem import Memory
from gitmem.cli import catalog

SEEDS = range(int(os.environ.get("PRIVACY_SEEDS", "2")))
HOLDER = "agent:main:telegram:direct:家庭"
TWIN = "agent:main:telegram:direct:工作"  # its files would have the same names
MARKER, DREAMT = "quokkaberry", "wombatcress"  # the second is in a host's copy of the talk
SECRET_ENTRY = f"The heron survey moves to {MARKER} on 12 March"
COMMANDS = [
    "folders",
    *("startup", "tick", "heartbeat", "maintain", "transcripts", "status", "verify", "snapshot"),
    *(
        "wal 'The heron survey needs boots' --type decision",
        "checkpoint --task Count --summary Fine",
    ),
    *("recover", "recover --save", "recover --across-resets", "review", "check", "check --repair"),
    *("distill propose", "distill propose {change}", "distill list", "distill decline {change}"),
    *("distill approve {change} --by Ada --direct", "knowledge diff", "knowledge status"),
    *("knowledge push --approved-by Ada", "knowledge pull", "review {path} --by Ada --direct"),
    *("correct '12 March' --to '19 March'", "correct 'heron survey moves' --dry-run"),
    *("correct '12 March' --to '12 March, early' --by Ada --direct", "snapshot --accept"),
    *("restore --direct", "restore --dry-run", "restore {path} --at {change} --direct"),
    *("restore {path} --dry-run", "restore --from-transcript --direct"),
    *("inbox", "inbox --since yesterday", "inbox show 1", "inbox show 2"),
    *("inbox keep 1 --by Ada --direct", "inbox undo 1 --by Ada --direct"),
    *("log --limit 0", "log --path {path}", "log --from-session {holder}", "show", "show {change}"),
    *(
        "show {path}",
        "show {path} --at {change}",
        "diff",
        "diff {change}",
        "diff --since yesterday",
    ),
    *("blame {path}", "why {path}:2", "why 'heron survey'", "report --output {report}"),
    *("search heron", "search heron --history", "search heron --said", "search 'when is a survey'"),
    *("rollback {change} --direct", "rollback {change} --dry-run", "rollback --line {path}:2"),
    *("rollback --from-session {holder} --dry-run", "rollback --since yesterday --dry-run"),
    *("forget --text heron --dry-run", "forget --entry {change} --dry-run"),
    *("forget --path {path} --dry-run", "forget --from-session {holder} --dry-run"),
    *("forget --text private --yes", "session list", "session show", "session show {holder}"),
    *("session delete", "session set --goal Count", "session relocate", "sync"),
]
# These make or leave a workspace, or are the owner's way to everything.
NOT_DRAWN = {
    "init",
    "demo",
    "import",
    "install",
    "uninstall",
    "clone",
    "git",
    "mcp",
    "hook",
    "open",
}
TOOLS = [
    ("gitmem_search", {"words": "heron"}),
    ("gitmem_search", {"words": "heron", "said": True}),
    ("gitmem_search", {"words": "survey", "history": True}),
    ("gitmem_why", {"target": "heron survey"}),
    ("gitmem_recover", {"across_resets": True}),
    ("gitmem_correct", {"words": "12 March", "to": "20 March"}),
    ("gitmem_propose", {}),
    ("gitmem_review", {}),
    ("gitmem_checkpoint", {"note": "Counted"}),
]
CHAT_COMMANDS = [
    *("", "inbox", "show 1", "show {change}", "show {path}", "log", "status", "search heron"),
    *(
        "why heron survey",
        "diff",
        "blame {path}",
        "correct 12 March --to 21 March",
        "restore --dry-run",
        "undo 1",
    ),
]


class Run:
    def __init__(self, ws, seed, folder):
        self.random, self.machines, self.report = random.Random(seed), [ws], folder / "report.html"
        self.done, self.deck = [], []

    def plant(self, key):
        ws = self.machines[0]
        ws.record("MEMORY.md", "# Memory\n- The heron survey is on 12 March.\n- Bins on Monday.\n")
        memory = ws.session(key)
        memory.wal(SECRET_ENTRY, private=True, type="decision")
        memory.checkpoint(task=f"Book the heron boat at {MARKER}")

    def add_machine(self):
        folder = self.report.parent
        git(folder, "init", "-q", "--bare", "-b", "main", "remote.git")
        self.machines[0].memory.sync(str(folder / "remote.git"), yes=True)
        Memory().clone(str(folder / "remote.git"), folder / "second")
        self.machines.append(Workspace(folder / "second"))

    def filled(self, ws, template, holder):
        changes = ws.git("log", "--format=%(trailers:key=Gitmem-Id,valueonly)").split()
        return template.format(
            change=self.random.choice(self.random.choice([changes, changes[:4]])),
            path=shlex.quote(self.random.choice(self.notes(ws))),
            holder=holder,
            report=self.report,
        )

    def notes(self, ws):
        found = (str(path.relative_to(ws.root)) for path in ws.root.rglob("*.md"))
        return sorted(path for path in found if not path.startswith(".")) or ["MEMORY.md"]

    def command(self, key, holder):
        ws = self.random.choice(self.machines)
        self.deck = self.deck or self.random.sample(COMMANDS, len(COMMANDS))
        words = shlex.split(self.filled(ws, self.deck.pop(), holder))
        words += self.random.choice([[], ["--json"]])
        self.done.append(f"{key} in {ws.root.name}: {shlex.join(words)}")
        ran = ws.cli(*words, "--session", key)
        page = self.report.read_text() if self.report.exists() else ""
        self.report.unlink(missing_ok=True)
        return ran.out + ran.err + page

    def outside_edit(self):
        """Lose, reword or add lines, as an agent's shell does. Nothing is copied."""
        ws = self.random.choice(self.machines)
        path = self.random.choice(self.notes(ws))
        lines = ws.lines(path) if (ws.root / path).exists() else []
        how = self.random.choice(["delete", "empty", "cut", "add", "reword"])
        self.done.append(f"{how} {path} in {ws.root.name}")
        if how == "delete":
            (ws.root / path).unlink(missing_ok=True)
        else:
            left = {
                "empty": [],
                "cut": lines[:1],
                "add": [*lines, "- A heron was seen."],
                "reword": [line.replace("survey", "count") for line in lines],
            }
            ws.write(path, "".join(f"{line}\n" for line in left[how]))

    def judge(self, said, may_hear=()):
        for marker in {MARKER, DREAMT}.difference(may_hear):
            assert marker not in said, "\n".join([*self.done, said[:1500]])


def openclaw_event(run, key):
    ws, draw = run.machines[0], run.random.choice
    chat = {"is_group": key == GROUP, "speaker": "owner" if key == MAIN else draw(["guest", None])}
    fields = draw(
        [
            {"event": "prompt", "prompt": "When is the heron survey?"},
            {"event": draw(["turn-end", "compaction", "reset", "news"]), "sender": "Ada"},
            {"event": "turn-end", "trigger": "heartbeat"},
            {"event": draw(["before-write", "after-write"]), "paths": [draw(run.notes(ws))]},
            dict(zip(("tool", "arguments"), draw(TOOLS), strict=True), event="tool"),
            {"event": "command", "args": run.filled(ws, draw(CHAT_COMMANDS), HOLDER)},
        ]
    )
    if fields["event"] == "command":  # the owner types it, and all of that chat read the answer
        key = GROUP if key == GROUP else MAIN
        fields = fields | {"is_owner": True, "sender": "Ada"}
    event = {**fields, "workspace": str(ws.root), "session": key, "chat": draw([chat, None])}
    run.done.append(json.dumps(event, ensure_ascii=False))
    ran = run_in_process("hook", "openclaw", stdin=json.dumps(event).encode())
    assert "failure" not in (ran.json if ran.out else {}), run.done[-1] + ran.out
    return key, ran.out + ran.err


@pytest.mark.parametrize("seed", SEEDS)
def test_no_session_hears_anothers_private_words(seed, tmp_path):
    ws = openclaw_workspace()
    ws.memory.init()
    SqliteChat(Path.home() / ".openclaw/agents", HOLDER).user(SECRET_ENTRY)
    ws.write("memory/dreaming/light/2026-03-02.md", f"- User: A heron survey at {DREAMT}\n" * 3)
    run = Run(ws, seed, tmp_path)
    run.plant(HOLDER)
    run.add_machine()
    may_hear = {HOLDER: [MARKER], MAIN: [DREAMT], GROUP: [], TWIN: []}
    assert MARKER in ws.cli("startup", "--session", HOLDER).out
    assert DREAMT in ws.cli("search", "heron", "--session", MAIN).out
    for _ in range(125):
        key, kind = run.random.choice(list(may_hear)), run.random.random()
        if kind < 0.08:
            run.outside_edit()
            continue
        key, said = openclaw_event(run, key) if kind < 0.4 else (key, run.command(key, HOLDER))
        run.judge(said, may_hear[key])
    # Whatever trailer, cache or state file the commands have left, an erasure reaches it.
    remaining = ws.owner.forget(text="heron", yes=True).remaining
    assert all(any(place in told for told in remaining) for place in traces(ws, "heron"))


@pytest.mark.parametrize("seed", SEEDS)
def test_git_stages_no_private_words_in_a_software_project(seed, tmp_path):
    ws = Workspace(tmp_path / "shop")
    ws.write("CLAUDE.md", "- Run the tests first.\n")
    ws.write("app.py", "print(1)\n")
    is_git_first = seed % 2 == 0
    if is_git_first:
        git(ws.root, "init", "-q")
    assert ws.cli("install", "claude-code").code == 0
    if not is_git_first:
        git(ws.root, "init", "-q")
    run = Run(ws, seed, tmp_path)
    run.plant(MAIN)
    run.add_machine()
    assert MARKER in ws.cli("startup").out
    for step in range(40):
        key, kind = run.random.choice([MAIN, MAIN, "review"]), run.random.random()
        if kind < 0.1:
            run.outside_edit()
        elif kind < 0.3:
            name = run.random.choice(["SessionStart compact", "Stop", "PreCompact", "PostToolUse"])
            run.done.append(name)
            event = json.dumps(recorded("claude-code", name, ws.root))
            run_in_process("hook", "claude-code", stdin=event.encode())
        else:
            run.judge(run.command(key, MAIN), [MARKER] * (key == MAIN))
        if step % 5 == 4:
            git(ws.root, "add", "-A")
            run.judge(git(ws.root, "grep", "--cached", MARKER, check=False))
    assert "app.py" in git(ws.root, "ls-files")


def test_every_command_is_drawn():
    declared = {word for words in catalog.MODULES.values() for word in words}
    assert declared - NOT_DRAWN == {command.split()[0] for command in COMMANDS}
