"""Random commands on two machines, against a model that knows where every fact belongs.

    python tests/model/world.py [RUNS [FIRST_SEED]]

Alarms are left standing while other commands run, three keys want one file name, and notes have
headings, nested lists, fences and tables. After each step, no fact may be lost without an alarm,
doubled, under another heading or parent, or shown to another session. Ada rules in the inbox,
corrects and forgets: what she kept never waits again, wrong words stay out, and what she forgot
leaves no trace on either machine.
"""

import os
import random
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from model.reading import FIELD, MARK, RULE, end_of, mark_of, read_note
from support import Workspace, git
from traces import traces

from gitmem import Memory

KEYS = ("chat:хор", "chat:клб", "chat____")
NOTES = ("MEMORY.md", "memory/topics/garden.md", "memory/2026-03-02.md")
SYLLABLES = [c + v for c in "bdfgklmnprstvw" for v in "aeiou"]
STEPS = 24
# On this machine; on the other, until they sync; lost by accident; taken out on purpose; erased.
HERE, AWAY, LOST, REMOVED, FORGOTTEN = "here", "away", "lost", "removed", "forgotten"


@dataclass
class Fact:
    kind: str
    home: str  # a note's path, or a session's key
    owner: str | None = None
    state: str = HERE
    has_field: bool = False
    text: str = ""
    was_removed: bool = False


def marks_in(items, side):
    lines = (line for item in items for file in item.files for line in getattr(file, side))
    return {mark for line in lines for mark in MARK.findall(line)}


class World:
    def __init__(self, folder, seed):
        self.folder, self.random = Path(folder), random.Random(seed)
        self.ws, self.other = Workspace(self.folder / "one"), None
        self.ws.memory.init()
        self.facts = {}
        self.undoable = []  # a change's ID, and what its rollback should do to the facts
        self.rolled_back = []
        self.entry_ids = {}
        self.kept = {}  # a mark, and the machines that know that Ada kept its line
        # Since the last sync: what Ada kept over there, and what went or came back here. Where
        # those meet she has ruled against herself, and either machine may ask her again.
        self.kept_there, self.turned_here, self.disputed = set(), set(), set()
        self.wrong_words = []
        self.log = []
        for path in NOTES:
            self.write_section(self.ws, path, [])
        self.ws.memory.snapshot()

    # Making facts

    def fresh(self, ws, kind, home, owner=None):
        mark = f"zq{len(self.facts)}x"
        text = " ".join([*(self.word() for _ in range(4)), mark])
        self.facts[mark] = Fact(kind, home, owner, HERE if ws is self.ws else AWAY, text=text)
        return mark, text

    def word(self):
        return "".join(self.random.sample(SYLLABLES, 3))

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
            if (self.facts[mark].state, state) in ((HERE, REMOVED), (LOST, HERE)):
                self.turned_here.add(mark)
            self.facts[mark].state = state
            self.facts[mark].was_removed |= state == REMOVED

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
            self.facts[mark] = Fact("shared", path, owner, text=fact.text)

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
            self.facts[marks[0]] = Fact("entry", marks[1], text=fact.text)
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

    def inbox(self, ws):
        items = ws.owner.inbox(limit=0).items
        return [item for item in items if item.kind not in ("notice", "proposal")]

    def waiting_as_new(self, ws):
        """The marks of the lines that wait as added. None of them may have been kept."""
        items = self.inbox(ws)
        new = marks_in(items, "added") - marks_in(items, "removed")
        again = [m for m in new if ws in self.kept.get(m, ()) and not self.facts[m].was_removed]
        assert self.disputed.issuperset(again), f"kept, and waiting again: {again}"
        return new

    def pick_an_item(self, ws, is_fit):
        """One of the smallest items, in one note."""
        items = self.inbox(ws)
        while items:
            item = items.pop(self.random.randrange(len(items)))
            if parts := ws.owner.inbox_show(item.id).item.parts:
                items += parts
            elif len(item.files) == 1 and item.files[0].path in NOTES and is_fit(item):
                self.log.append(f"  {ws.root.name} {item.kind} {item.files[0]}")
                return item
        return None

    def is_beside_a_loss(self, item):
        return bool(self.marks(LOST, home=item.files[0].path))

    def keep(self):
        ws = self.random.choice((self.ws, self.other or self.ws))
        if item := self.pick_an_item(ws, lambda item: not self.is_beside_a_loss(item)):
            files, waiting = self.files(ws), self.waiting_as_new(ws)
            assert not ws.owner.inbox_keep(item.id, by="Ada").has_findings()
            assert self.files(ws) == files, "keeping changed a file"
            kept = marks_in([item], "added")
            if ws is self.other:
                self.kept_there |= kept | marks_in([item], "removed")
            for mark in kept:
                if self.facts[mark].text in str(item.files):  # not if it was corrected meanwhile
                    self.kept.setdefault(mark, set()).add(ws)
            assert self.waiting_as_new(ws) == waiting - kept, "keeping ruled on other lines"

    def undo(self):
        """That it loses no other fact is for `judge` to see."""

        def is_fit(item):
            # A distilled line that went is an entry again, and would then stand twice.
            marks = marks_in([item], "added") | marks_in([item], "removed")
            is_distilled = any(self.facts[m].kind in ("shared", "entry") for m in marks)
            is_alarm = item.urgent and item.kind == "removed"
            return not is_distilled and (is_alarm or not self.is_beside_a_loss(item))

        if not (item := self.pick_an_item(self.ws, is_fit)):
            return
        result = self.ws.owner.inbox_undo(item.id, by="Ada")
        added, removed = marks_in([item], "added"), marks_in([item], "removed")
        lines = self.lines(self.ws, path := item.files[0].path)
        there = set(MARK.findall("\n".join(lines)))
        left = (added - removed) & there
        assert not left or result.has_findings(), f"exit 0, but these stay: {left}"
        assert removed <= there, f"not back: {removed - there}"
        self.set_state(added - removed - there, REMOVED)
        self.set_state(removed, HERE)
        with_field = {owner for i, _, owner in read_note(lines) if lines[i].strip() == FIELD}
        bare = set(self.marks(HERE, home=path, has_field=True)) - with_field
        if len(bare - removed) <= item.files[0].added.count(f"  {FIELD}"):
            for mark in bare:  # a field can be in another item than its record
                self.facts[mark].has_field = False

    def correct(self):
        marks = [m for m in self.marks(HERE, was_removed=False) if self.facts[m].home in NOTES]
        if marks := [mark for mark in marks if self.facts[mark].kind != "shared"]:
            fact = self.facts[mark := self.random.choice(marks)]
            wrong, right = " ".join(fact.text.split()[-2:]), f"{self.word()} {mark}"
            self.log.append(f"  {wrong} to {right}")
            note, waiting = self.ws.read(fact.home), self.waiting_as_new(self.ws)
            assert not self.ws.owner.correct(wrong, to=right, by="Ada").has_findings()
            assert self.ws.read(fact.home) == note.replace(wrong, right), "not corrected, or more"
            assert self.waiting_as_new(self.ws) == waiting, "a correction changed what waits"
            fact.text = fact.text.replace(wrong, right)
            self.wrong_words.append(wrong)
            if mark in waiting:  # what the other machine has kept are its old words
                self.kept.pop(mark, None)

    def forget(self):
        """Only a fact on which no others hang, and that has had no other words."""
        kinds, corrected = ("entry", "child", "row", "code"), set(map(mark_of, self.wrong_words))
        marks = [m for m in self.marks(HERE, REMOVED) if self.facts[m].kind in kinds]
        if marks := [mark for mark in marks if mark not in corrected]:
            fact = self.facts[mark := self.random.choice(marks)]
            self.log.append(f"  {fact.kind} {mark}")
            what = {"entry": self.entry_ids[mark]} if fact.kind == "entry" else {"text": fact.text}
            # The other machine's folder is on no list of this one.
            with mock.patch.dict(os.environ, XDG_DATA_HOME=str(self.folder / "own list")):
                assert not self.ws.owner.forget(**what, yes=True).has_findings()
            fact.state = FORGOTTEN
            self.assert_no_trace(self.ws)

    def assert_no_trace(self, ws):
        for mark in self.marks(FORGOTTEN):
            found = traces(ws, " ".join(self.facts[mark].text.split()[-2:]))
            assert not found, f"{mark} is forgotten, and {ws.root.name} has it in {found}"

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
            self.kept = {mark: {one, two} for mark in self.kept}
            self.disputed |= self.kept_there & self.turned_here
            self.kept_there, self.turned_here = set(), set()
            uneven = self.waiting_as_new(one) ^ self.waiting_as_new(two)
            assert uneven <= self.disputed, f"these wait on one machine only: {uneven}"
            self.assert_no_trace(one)
            self.assert_no_trace(two)

    def heartbeat(self):
        self.ws.session(self.random.choice(KEYS)).heartbeat()

    def drop_the_cache(self):
        shutil.rmtree(self.ws.root / ".gitmem/cache", ignore_errors=True)

    WEIGHTS = (
        *((write, 5), (tidy, 2), (wal, 4), (checkpoint, 1), (distill, 2), (accident, 3)),
        *((restore, 1), (roll_back, 5), (roll_back_again, 1), (delete_a_session, 1)),
        *((relocate, 0.5), (work_elsewhere, 1.5), (sync, 1.5), (heartbeat, 0.5)),
        *((keep, 2), (undo, 2), (correct, 1), (forget, 0.7), (drop_the_cache, 0.3)),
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
        assert not (back := [m for m in self.marks(FORGOTTEN) if m in said]), f"unforgotten: {back}"
        wrong = [words for words in self.wrong_words if any(words in t for t in files.values())]
        assert not wrong, f"corrected words are back: {wrong}"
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
        self.waiting_as_new(self.ws)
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
