"""Rollback against random histories in which every line's identity is known.

python tests/rollback_oracle.py [ROLLBACKS]
"""

import itertools
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from gitmem import Memory

PATHS = ("MEMORY.md", "memory/topics/a.md", "memory/topics/b.md")
WORDS = [
    a + b + c
    for a in ("ba", "ko", "mi", "su", "te", "vo")
    for b in "dlnrz"
    for c in ("an", "et", "ol", "ux")
]
EDITS = ("append", "append", "insert", "insert", "reword", "move", "duplicate", "delete")
CHANGES = 12


class History:
    """Files as lists of (identity, text), changed at random and recorded by snapshots."""

    def __init__(self, root, seed):
        self.root, self.random = Path(root), random.Random(seed)
        self.identities = itertools.count()
        self.files = {path: [self.fresh() for _ in range(3)] for path in PATHS}
        self.holders = {}  # each text, and every identity that has had it
        self.changes = []  # a change's ID, and the text that it left in each line that it touched
        self.memory = Memory(root)
        self.save()
        self.memory.init()

    def fresh(self):
        return next(self.identities), "- " + " ".join(self.random.sample(WORDS, 6))

    def save(self):
        for path, lines in self.files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text("".join(f"{text}\n" for _, text in lines))
            for identity, text in lines:
                self.holders.setdefault(text, set()).add(identity)

    def change(self):
        touched, moved = {}, set()
        before = {path: list(lines) for path, lines in self.files.items()}
        for edit in self.random.choices(EDITS, k=self.random.randint(1, 3)):
            lines, target = (self.files[self.random.choice(PATHS)] for _ in range(2))
            at = self.random.randrange(len(lines)) if lines else None
            if edit in ("append", "insert") or at is None:
                line = self.fresh()
                lines.insert(len(lines) if edit == "append" else at or 0, line)
            elif edit == "reword":
                words = lines[at][1].split()
                words[self.random.randrange(1, len(words))] = self.random.choice(WORDS)
                line = lines[at] = (lines[at][0], " ".join(words))
            elif edit == "delete":
                del lines[at]
                continue
            else:
                line = lines.pop(at) if edit == "move" else (next(self.identities), lines[at][1])
                target.insert(self.random.randint(0, len(target)), line)
                moved |= {line[0]} if edit == "move" else set()
            touched[line[0]] = line[1]
        self.save()
        old = {identity for lines in before.values() for identity, _ in lines}
        if change := self.memory.snapshot(accept=True).id:
            self.changes.append((change, touched, old, bool(moved)))

    def read(self):
        return {path: (self.root / path).read_bytes() for path in PATHS}

    def judge(self, change, touched, old, has_moves):
        """Roll a change back and forth, and name what went wrong."""
        before = self.read()
        result = self.memory.rollback(change)
        after = {path: data.decode().splitlines() for path, data in self.read().items()}
        verdict = "partial" if result.reworded else "complete"
        held = Counter(text for lines in after.values() for text in lines)
        others = Counter(t for lines in self.files.values() for i, t in lines if i not in touched)
        own = [
            t for ls in self.files.values() for i, t in ls if touched.get(i) == t and i not in old
        ]
        wrong = [*(others - held), *(text for text in own if held[text] > others[text])]
        twins = {text for text, holders in self.holders.items() if len(holders) > 1}

        def is_in_order(ignored):
            for path, lines in self.files.items():
                rest = iter(after[path])
                if not all(t in rest for i, t in lines if i not in touched and t not in ignored):
                    return has_moves  # when lines swap places, either may be said to have moved
            return True

        if not (twins.issuperset(wrong) and is_in_order(ignored=twins)):
            verdict = "WRONG"
        elif wrong or not is_in_order(ignored=()):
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
                verdict = history.judge(*change)
                verdicts[verdict] += 1
                if verdict.isupper():
                    print(f"seed {seed}, change {history.changes.index(change)}: {verdict}")
    return verdicts


if __name__ == "__main__":
    in_memory = "/dev/shm" if Path("/dev/shm").is_dir() else None
    counted = run(int(sys.argv[1]) if sys.argv[1:] else 10_000, scratch=in_memory)
    print(dict(counted))
    sys.exit(any(verdict.isupper() for verdict in counted))
