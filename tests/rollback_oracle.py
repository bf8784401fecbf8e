"""Rollback against random histories in which every line's identity is known.

    python tests/rollback_oracle.py [ROLLBACKS]

The notes have headings, nested lists, repeated fields, tables and fences. A line is right only
under its own heading and parent.
"""

import functools
import itertools
import os
import random
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from laws.notes import BLOCKS, NOTES, STATUS, STYLES, Node, Writer, render
from laws.reading import read

from gitmem import Memory

PATHS = ("MEMORY.md", "memory/topics/a.md", "memory/topics/b.md")
CHANGES = 12


@dataclass
class Change:
    id: str
    before: dict  # each node's `Line`
    after: dict
    moved: set


class History:
    """Notes as trees, changed at random and recorded by snapshots. A node is a line's identity."""

    def __init__(self, root, seed):
        self.root, self.random = Path(root), random.Random(seed)
        self.writer, self.style = Writer(self.random), self.random.choice(STYLES)
        self.notes = {path: self.writer.note(sections=(1, 2)) for path in PATHS}
        self.holders = defaultdict(set)  # each line's name, and every node that has had it
        self.lines_of = functools.cache(lambda text: read(text, self.writer.name))
        self.changes = []
        self.memory = Memory(root)
        self.save()
        self.memory.init()

    def save(self):
        self.files, self.lines = {}, {}
        for path, note in self.notes.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text := render(note, self.style))
            nodes = [node for node, _ in note.walk() if node.text]
            self.files[path] = dict(zip(nodes, self.lines_of(text), strict=True))
            self.lines |= self.files[path]
        for node, line in self.lines.items():
            if line.name not in (STATUS, NOTES):  # their owners tell these apart
                self.holders[line.name].add(node)

    def any_section(self):
        note = self.notes[self.random.choice(PATHS)]
        return self.writer.pick(note, lambda node, _: node.kind == "section")[0]

    def append(self, note):
        if sections := note.having("section"):
            sections[-1].put(self.writer.block(), len(sections[-1].children))

    def move(self, note):
        node, parent = self.writer.pick(note, lambda n, p: n.kind in BLOCKS and p.kind == "section")
        if node and (target := self.any_section()):
            parent.children.remove(node)
            self.writer.put_anywhere(target, node)
            self.moved.add(node)

    def duplicate(self, note):
        node, _ = self.writer.pick(note, lambda node, _: node.kind == "item" and not node.children)
        if node and (target := self.any_section()):
            self.writer.put_anywhere(target, Node("item", node.text))

    def change(self):
        writer, before, self.moved = self.writer, self.lines, set()
        edits = (self.append, writer.add, writer.reword, writer.revalue, writer.remove)
        edits += (self.move, self.duplicate)
        for edit in self.random.choices(edits, (2, 3, 2, 1, 2, 2, 1), k=self.random.randint(1, 3)):
            edit(self.notes[self.random.choice(PATHS)])
        self.save()
        if change := self.memory.snapshot(accept=True).id:
            self.changes.append(Change(change, before, self.lines, self.moved))

    def read(self):
        return {path: (self.root / path).read_bytes() for path in PATHS}

    def wrong_lines(self, change, others, held, result):
        """Other lines that went or moved, and the change's own that are not undone."""
        # Of two lines that swapped places, either may be said to have moved, and so move back.
        shuffled = {line.owner for node, line in change.after.items() if node in change.moved}
        texts = {line.text for line in held}
        swapped = {
            line
            for node, line in others.items()
            if node in change.after and change.after[node].owner in shuffled
            if line.owner != change.after[node].owner and line.text in texts
        }
        wrong = [line for line in Counter(others.values()) - held if line not in swapped]
        if result.has_findings():
            return wrong
        rest = held - Counter(others.values())
        for node, line in change.after.items():
            is_new = node not in change.before and node in self.lines
            if is_new and self.lines[node].text == line.text and self.lines[node] in rest:
                wrong.append(line)
        for node, line in change.before.items():
            is_deleted = node not in change.after
            is_reworded = node in self.lines and line != change.after[node] == self.lines[node]
            if (is_deleted or is_reworded) and line not in rest:
                wrong.append(line)
        return wrong

    def judge(self, change):
        """Roll a change back and forth, and name what went wrong."""
        before = self.read()
        result = self.memory.rollback(change.id)
        after = {path: self.lines_of(data.decode()) for path, data in self.read().items()}
        verdict = "partial" if result.has_findings() else "complete"
        touched = {n for n, line in change.after.items() if change.before.get(n) != line}
        others = {n: line for n, line in self.lines.items() if n not in touched | change.moved}
        held = Counter(line for lines in after.values() for line in lines)
        wrong = {line.name for line in self.wrong_lines(change, others, held, result)}
        twins = {name for name, holders in self.holders.items() if len(holders) > 1}

        def is_in_order(ignored):
            for path, lines in self.files.items():
                rest = iter(after[path])
                judged = (x for node, x in lines.items() if node in others)
                if not all(x in rest for x in judged if not ignored & {x.name, x.owner}):
                    # When lines swap places, either may be said to have moved.
                    return bool(change.moved)
            return True

        if not (twins >= wrong and is_in_order(ignored=twins)):
            verdict = "WRONG"
        elif wrong or not is_in_order(ignored=set()):
            verdict = "ambiguous"  # only lines that had an identical copy are not as they should be
        if result.commit:
            self.memory.rollback(result.id)
        return verdict if self.read() == before else "NOT REVERSIBLE"


def run(rollbacks, first_seed=0, scratch=None):
    verdicts = Counter()
    seeds = itertools.count(first_seed)
    while verdicts.total() < rollbacks:
        seed = next(seeds)
        with tempfile.TemporaryDirectory(dir=scratch) as root:
            history = History(root, seed)
            for _ in range(CHANGES):
                history.change()
            for change in history.changes[: rollbacks - verdicts.total()]:
                verdict = history.judge(change)
                verdicts[verdict] += 1
                if verdict.isupper():
                    print(f"seed {seed}, change {history.changes.index(change)}: {verdict}")
    return verdicts


if __name__ == "__main__":
    in_memory = "/dev/shm" if Path("/dev/shm").is_dir() else None
    with tempfile.TemporaryDirectory() as data:
        os.environ.update(XDG_DATA_HOME=data, GITMEM_COPIES="off")
        counted = run(int(sys.argv[1]) if sys.argv[1:] else 6_000, scratch=in_memory)
    print(dict(counted))
    sys.exit(any(verdict.isupper() for verdict in counted))
