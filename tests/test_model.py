"""The library against a model that is a few lists."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from support import Workspace

KEYS = ("agent:main:a:b", "agent:main:a_b")  # both want the same file name
keys, picks = st.sampled_from(KEYS), st.integers(0, 99)


class Notes(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.ws = Workspace(Path(tempfile.mkdtemp()) / "workspace")
        self.ws.memory.init()
        self.entries = {key: {} for key in KEYS}  # ID: text
        self.shared = []
        self.distillations = []
        self.tags = set()
        self.made = 0

    def fresh(self):
        self.made += 1
        return " ".join(f"{word}{self.made}" * 2 for word in ("tea", "oak", "rain")) + "."

    def entry(self, key, pick):
        return sorted(self.entries[key], key=self.entries[key].get)[pick % len(self.entries[key])]

    def keep(self, receipt):
        self.tags |= {receipt.tag} - {None}
        return receipt

    @rule(key=keys)
    def wal(self, key):
        text = self.fresh()
        self.entries[key][self.keep(self.ws.session(key).wal(text)).id] = text

    @rule(key=keys, pick=picks)
    def distill(self, key, pick):
        self.wal(key)
        entry, memory = self.entry(key, pick), self.ws.session(key)
        proposal = self.keep(memory.distill_propose(entry, to="MEMORY.md"))
        approved = self.keep(memory.distill_approve(proposal.id, by="Ada"))
        text = self.entries[key].pop(entry)
        self.shared.append(f"- {text}")
        self.distillations.append((approved.id, key, entry, text))

    @precondition(lambda self: self.distillations)
    @rule(pick=picks)
    def roll_back(self, pick):
        change, key, entry, text = self.distillations.pop(pick % len(self.distillations))
        assert not self.keep(self.ws.memory.rollback(change)).has_findings()
        self.shared.remove(f"- {text}")
        self.entries[key][entry] = text

    @rule(pick=picks)
    def type_a_line(self, pick):
        self.shared.insert(pick % (len(self.shared) + 1), f"- {self.fresh()}")
        self.ws.write("MEMORY.md", "".join(f"{line}\n" for line in self.shared))

    @rule(then_snapshot=st.booleans())
    def lose_everything_and_restore(self, then_snapshot):
        self.keep(self.ws.memory.snapshot())
        shutil.rmtree(self.ws.root / "memory", ignore_errors=True)
        (self.ws.root / "MEMORY.md").unlink(missing_ok=True)
        if then_snapshot:
            self.keep(self.ws.memory.snapshot())
        self.keep(self.ws.memory.restore())

    @rule(key=keys)
    def heartbeat(self, key):
        self.keep(self.ws.session(key).heartbeat())

    @rule()
    def drop_the_cache(self):
        shutil.rmtree(self.ws.root / ".gitmem/cache")

    @invariant()
    def the_files_are_the_model(self):
        exists = (self.ws.root / "MEMORY.md").exists()
        assert (self.ws.lines("MEMORY.md") if exists else []) == self.shared
        for key in KEYS:
            held = self.ws.session(key).session_show().entries
            assert sorted((e.id, e.text) for e in held) == sorted(self.entries[key].items())
        assert self.ws.owner.verify().alarms == 0

    def teardown(self):
        assert self.ws.owner.check().findings == []
        assert self.tags <= set(self.ws.git("tag").split())
        shutil.rmtree(self.ws.root.parent)


TestNotes = Notes.TestCase
TestNotes.settings = settings(max_examples=10, stateful_step_count=20)
