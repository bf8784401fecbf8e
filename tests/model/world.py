"""Random commands on two machines, against a model that knows where every fact belongs.

    python tests/model/world.py [RUNS [FIRST_SEED]]

Alarms are left standing while other commands run, three keys want one file name, and notes have
headings, nested lists, fences and tables. After each step, no fact may be lost without an alarm,
doubled, under another heading or parent, or shown to another session.
"""

import random
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from model.reading import FIELD, MARK, RULE, end_of, mark_of, read_note
from support import Workspace, git

from gitmem import Memory

KEYS = ("chat:хор", "chat:клб", "chat____")
NOTES = ("MEMORY.md", "memory/topics/garden.md", "memory/2026-03-02.md")
SYLLABLES = [c + v for c in "bdfgklmnprstvw" for v in "aeiou"]
STEPS = 24
# On this machine; on the other one, until they sync; lost by accident; taken out on purpose.
HERE, AWAY, LOST, REMOVED = "here", "away", "lost", "removed"


@dataclass
class Fact:
    kind: str
    home: str  # a note's path, or a session's key
    owner: str | None = None
    state: str = HERE
    has_field: bool = False


class World:
    def __init__(self, folder, seed):
        self.folder, self.random = Path(folder), random.Random(seed)
        self.ws, self.other = Workspace(self.folder / "one"), None
        self.ws.memory.init()
        self.facts = {}
        self.undoable = []  # a change's ID, and what its rollback should do to the facts
        self.rolled_back = []
        self.entry_ids = {}
        self.log = []
        for path in NOTES:
            self.write_section(self.ws, path, [])
        self.ws.memory.snapshot()

    # Making facts

    def fresh(self, ws, kind, home, owner=None):
        mark = f"zq{len(self.facts)}x"
        self.facts[mark] = Fact(kind, home, owner, HERE if ws is self.ws else AWAY)
        words = ["".join(self.random.sample(SYLLABLES, 3)) for _ in range(4)]
        return mark, " ".join([*words, mark])

    def item(self, ws, path, owner, indent=""):
        mark, text = self.fresh(ws, "item" if not indent else "child", path, owner)
        lines = [f"{indent}- {text}"]
        if not indent and self.random.random() < 0.5:
            self.facts[mark].has_field = True
            lines += [f"  {FIELD}", *self.item(ws, path, mark, "  ")]
        return lines

    def record(self, ws, path, owner):
        shape = self.random.choice(("item", "item", "fence", "table"))
        if shape == "item":
            return self.item(ws, path, owner)
        head, text = self.fresh(ws, shape, path, owner)
        inner = self.fresh(ws, "code" if shape == "fence" else "row", path, head)[1]
        if shape == "fence":
            return ["", "```sh", f"# {text}", inner, "```", ""]
        return ["", f"| {text} | Cost |", RULE, f"| {inner} | 4 |", ""]

    def write_section(self, ws, path, lines):
        heading, text = self.fresh(ws, "heading", path)
        body = [line for _ in range(2) for line in self.record(ws, path, heading)]
        self.save(ws, path, [*lines, *([""] if lines else []), f"## {text}", *body])

    def save(self, ws, path, lines):
        ws.write(path, "".join(f"{line}\n" for line in lines))

    def lines(self, ws, path):
        return ws.lines(path) if (ws.root / path).exists() else []

    def add_to_a_note(self, ws):
        path = self.random.choice(NOTES)
        lines = self.lines(ws, path)
        kinds = ("heading", "item", "table", "fence")
        owners = [m for _, m, _ in read_note(lines) if m and self.facts[m].kind in kinds]
        if not owners or self.random.random() < 0.25:
            return self.write_section(ws, path, lines)
        owner = self.random.choice(owners)
        at, kind = end_of(lines, owner), self.facts[owner].kind
        if kind == "heading":
            new = self.record(ws, path, owner)
            new = ["", *new] if lines[at - 1].startswith("|") and new[0] else new
        elif kind == "item":
            new = self.item(ws, path, owner, "  ")
        elif kind == "table":
            new = [f"| {self.fresh(ws, 'row', path, owner)[1]} | 7 |"]
        else:
            at, new = at - 1, [self.fresh(ws, "code", path, owner)[1]]
        return self.save(ws, path, [*lines[:at], *new, *lines[at:]])

    def marks(self, *states, **wanted):
        return [
            mark
            for mark, fact in self.facts.items()
            if fact.state in states and all(getattr(fact, k) == v for k, v in wanted.items())
        ]

    def set_state(self, marks, state):
        for mark in marks:
            self.facts[mark].state = state

    # The steps

    def write(self):
        self.ws.memory.snapshot()
        known = set(self.facts)
        self.add_to_a_note(self.ws)
        if self.random.random() < 0.8:
            change = self.ws.memory.snapshot().id
            self.undoable.append((change, "added", [m for m in self.facts if m not in known]))

    def tidy(self):
        """Take a record out on purpose."""
        path = self.random.choice(NOTES)
        lines = self.lines(self.ws, path)
        kinds = ("heading", "item", "child", "row")
        starts = [(i, m) for i, m, _ in read_note(lines) if m and self.facts[m].kind in kinds]
        if starts and not self.marks(LOST):
            self.ws.memory.snapshot()
            start, mark = self.random.choice(starts)
            end = end_of(lines, mark)
            self.save(self.ws, path, lines[:start] + lines[end:])
            marks = MARK.findall("\n".join(lines[start:end]))
            self.set_state(marks, REMOVED)
            self.undoable.append((self.ws.memory.snapshot(accept=True).id, "removed", marks))

    def wal(self, ws=None):
        ws, key = ws or self.ws, self.random.choice(KEYS)
        mark, text = self.fresh(ws, "entry", key)
        self.entry_ids[mark] = ws.session(key).wal(text).id
        if ws is self.ws:
            self.undoable.append((self.entry_ids[mark], "added", [mark]))

    def checkpoint(self):
        key = self.random.choice(KEYS)
        self.ws.session(key).checkpoint(todo=self.fresh(self.ws, "todo", key)[1])

    def distill(self):
        if entries := self.marks(HERE, kind="entry"):
            mark, path = self.random.choice(entries), self.random.choice(NOTES)
            fact = self.facts[mark]
            memory = self.ws.session(fact.home)
            proposal = memory.distill_propose(self.entry_ids[mark], to=path)
            change = memory.distill_approve(proposal.id, by="Ada").id
            self.undoable.append((change, "shared", [mark, fact.home, path]))
            owner = next(o for _, m, o in read_note(self.ws.lines(path)) if m == mark)
            assert owner is None or self.facts[owner].kind == "heading", f"{mark} is in a record"
            self.facts[mark] = Fact("shared", path, owner)

    def delete_a_session(self):
        key = self.random.choice(KEYS)
        if self.marks(HERE, home=key) and not self.marks(LOST, AWAY, home=key):
            marks = self.marks(HERE, home=key)
            self.undoable.append((self.ws.session(key).session_delete(key).id, "removed", marks))
            self.set_state(marks, REMOVED)

    def relocate(self):
        if change := self.ws.owner.session_relocate().id:
            self.undoable.append((change, "added", []))

    def accident(self):
        self.ws.memory.snapshot()
        home = self.random.choice(NOTES + KEYS)
        marks = [mark for mark in self.marks(HERE, home=home) if self.facts[mark].kind != "todo"]
        if not marks:
            return
        path = home if home in NOTES else self.ws.session(home).session_show().path
        self.set_state(marks, LOST)
        how = self.random.choice(("delete", "empty", "overwrite"))
        self.log.append(f"  {how} {path}")
        if how == "overwrite" and home in NOTES:
            self.write_section(self.ws, path, [])
        elif how == "empty":
            self.ws.write(path, "")
        else:
            (self.ws.root / path).unlink()
        if self.random.random() < 0.5:
            self.ws.memory.snapshot()

    def restore(self):
        result = self.ws.owner.restore()
        assert not result.has_findings(), result.skipped
        self.set_state(self.marks(LOST), HERE)
        assert self.ws.owner.verify().alarms == 0, "an alarm outlives its restore"

    def roll_back(self):
        if not self.undoable:
            return
        change, what, marks = self.undoable.pop(self.random.randrange(len(self.undoable)))
        self.log.append(f"  {change} {what} {marks}")
        before = self.files()
        result = self.ws.owner.rollback(change)
        if result.commit and self.random.random() < 0.3:
            again = self.ws.owner.rollback(result.id)
            assert self.files() == before, "undoing a rollback gave other bytes"
            assert not again.has_findings()
            result = self.ws.owner.rollback(change)
        assert not result.skipped, result.skipped
        left = {mark_of(line.text) for line in (*result.kept, *result.reworded)}
        if what == "added":
            self.set_state(
                [m for m in marks if m not in left and self.facts[m].state == HERE], REMOVED
            )
            for mark in left.intersection(marks):
                self.facts[mark].has_field = False
        elif what == "removed":
            for mark in marks:
                while mark and self.facts[mark].state == REMOVED:  # its owners come along, bare
                    self.facts[mark].has_field &= mark in marks
                    self.facts[mark].state, mark = HERE, self.facts[mark].owner
        elif (fact := self.facts[marks[0]]).state != LOST and fact.home == marks[2]:
            self.facts[marks[0]] = Fact("entry", marks[1])
            self.undoable = [u for u in self.undoable if u[1] != "removed" or marks[0] not in u[2]]
        if what != "added" and not result.has_findings():
            self.rolled_back.append((change, marks))

    def roll_back_again(self):
        """A slip of the hand. With nothing gone since, it must change nothing."""
        if self.rolled_back:
            change, marks = self.random.choice(self.rolled_back)
            states = {self.facts[mark].state for mark in marks if mark in self.facts}
            if states == {HERE}:
                self.log.append(f"  {change} {marks}")
                self.ws.owner.rollback(change)

    def work_elsewhere(self):
        if self.other is None:
            remote = self.folder / "remote.git"
            git(self.folder, "init", "-q", "--bare", "-b", "main", remote)
            self.ws.memory.sync(str(remote), yes=True)
            self.other = Workspace(self.folder / "two")
            Memory().clone(str(remote), self.other.root)
        for _ in range(2):
            self.random.choice((self.add_to_a_note, self.wal))(self.other)

    def sync(self):
        if self.other:
            one, two = self.random.sample((self.ws, self.other), 2)
            for machine in (one, two, one):
                machine.memory.sync()
            self.set_state(self.marks(AWAY), HERE)
            assert self.files() == self.files(self.other), "the machines differ"

    def heartbeat(self):
        self.ws.session(self.random.choice(KEYS)).heartbeat()

    def drop_the_cache(self):
        shutil.rmtree(self.ws.root / ".gitmem/cache", ignore_errors=True)

    WEIGHTS = (
        *((write, 5), (tidy, 2), (wal, 4), (checkpoint, 1), (distill, 2), (accident, 3)),
        *((restore, 1), (roll_back, 5), (roll_back_again, 1), (delete_a_session, 1)),
        *((relocate, 0.5), (work_elsewhere, 1.5), (sync, 1.5), (heartbeat, 0.5)),
        (drop_the_cache, 0.3),
    )

    # What must hold

    def files(self, ws=None):
        root = (ws or self.ws).root
        found = (path for path in root.rglob("*.md") if ".gitmem" not in path.parts)
        return {str(path.relative_to(root)): path.read_bytes() for path in found}

    def judge(self):
        files = {path: data.decode() for path, data in self.files().items()}
        # The knowledge graph and a checkpoint may quote an entry.
        said = Counter(
            mark
            for path, text in files.items()
            for mark in MARK.findall(text)
            if path in NOTES or ("checkpoints" in path) == (self.facts[mark].kind == "todo")
            if "knowledge" not in path
        )
        assert not (doubled := [m for m in said if said[m] > 1]), f"doubled: {doubled}"
        assert not (lost := [m for m in self.marks(HERE) if m not in said]), f"lost: {lost}"
        owners = self.judge_notes(files)
        for mark in self.marks(REMOVED):
            if mark in said:  # only as the heading, parent or code block of another line
                assert owners & {mark, self.facts[mark].owner}, f"{mark} is back"
                self.facts[mark].state, self.facts[mark].has_field = HERE, False
        if missing := [mark for mark in self.marks(LOST) if mark not in said]:
            assert self.ws.owner.verify().alarms, f"no alarm for {missing}"
        self.set_state([mark for mark in self.marks(LOST) if mark in said], HERE)
        self.judge_sessions()

    def judge_notes(self, files):
        owners = set()
        for path in NOTES:
            lines, fields = files.get(path, "").splitlines(), Counter()
            for index, mark, owner in read_note(lines):
                owners.add(owner)
                if lines[index].strip() == FIELD:
                    fields[owner] += 1
                    assert self.facts[owner].kind == "item", f"a status is under {owner}"
                elif mark:
                    fact = self.facts[mark]
                    assert (fact.home, fact.owner) == (path, owner), f"{mark} is under {owner}"
            assert max(fields.values(), default=0) <= 1, f"a status is doubled: {fields}"
            for mark in self.marks(HERE, home=path, has_field=True):
                assert fields[mark] or self.marks(LOST, home=path), f"{mark} has lost its status"
        return owners

    def judge_sessions(self):
        for key in KEYS:
            memory = self.ws.session(key)
            held = {mark_of(entry.text) for entry in memory.session_show().entries}
            assert held == set(self.marks(HERE, kind="entry", home=key)), f"{key} has {held}"
            shown = MARK.findall(memory.startup().text) if self.random.random() < 0.2 else ()
            foreign = [m for m in shown if self.facts[m].home in set(KEYS) - {key}]
            assert not foreign, f"{key} is shown {foreign}"

    def run(self):
        steps, weights = zip(*self.WEIGHTS, strict=True)
        for step in (*self.random.choices(steps, weights, k=STEPS), World.sync, World.restore):
            self.log.append(step.__name__)
            step(self)
            self.judge()
        assert not (findings := self.ws.owner.check().findings), findings


def fault_of(seed, folder):
    """What went wrong in one run, with the steps that led there; or None."""
    world = World(folder, seed)
    try:
        world.run()
    except Exception:
        return "\n".join([f"seed {seed}:", *world.log, traceback.format_exc(limit=-2)])
    return None


def run(seeds):
    in_memory = "/dev/shm" if Path("/dev/shm").is_dir() else None
    for seed in seeds:
        with tempfile.TemporaryDirectory(dir=in_memory, ignore_cleanup_errors=True) as folder:
            if fault := fault_of(seed, folder):
                yield fault


if __name__ == "__main__":
    runs, first = (*map(int, sys.argv[1:]), *(500, 0)[len(sys.argv) - 1 :])
    faults = 0
    for fault in run(range(first, first + runs)):
        print(fault, flush=True)
        faults += 1
    print(f"{runs} runs, {faults} with a fault")
    sys.exit(bool(faults))
