"""One note in a real workspace: its edits, its accidents, and the story to print on a failure."""

import copy
import difflib
import random
import shutil
from pathlib import Path

from hosts.openclaw import chatting
from laws.notes import STYLES, Node, Writer, render
from laws.reading import non_blank, read, says_something
from support import MAIN, Workspace

from gitmem import Memory

LONG_TERM, TOPIC, DAILY = "MEMORY.md", "memory/topics/house.md", "memory/2026-03-02.md"


def added(*items):
    return [x for item in items for file in item.files for x in file.added if says_something(x)]


def removed(*items):
    return [x for item in items for file in item.files for x in file.removed if says_something(x)]


class Copy(Workspace):
    """A workspace as its owner, Ada, uses it. All that she does goes into the story."""

    def __init__(self, root, path, story):
        super().__init__(root)
        self.path, self.story = path, story
        self.ada = Memory(root, session=MAIN, person="Ada", via="terminal")

    @property
    def text(self):
        return self.read(self.path) if (self.root / self.path).exists() else None

    def copy(self, name):
        shutil.copytree(self.root, self.root.with_name(name), symlinks=True)
        return Copy(self.root.with_name(name), self.path, self.story)

    def tell(self, what, before):
        old, new = ((text or "").splitlines() for text in (before, self.text))
        diff = list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]
        self.story += [f"== {self.root.name}: {what}", *diff]

    def items(self):
        items = [item for item in self.ada.inbox(limit=0).items if item.kind != "notice"]
        self.story.append(f"== {self.root.name}: {len(items)} waiting")
        for item in items:
            mark = "!" * item.urgent
            self.story.append(f"   {item.id} {item.kind}{mark} +{added(item)} -{removed(item)}")
        return items

    def smallest(self, items):
        """The items that are folded into these."""
        for item in items:
            parts = self.ada.inbox_show(item.id).item.parts
            yield from self.smallest(parts) if parts else [item]

    def alarms(self):
        return self.memory.verify().alarms

    def _do(self, command, names):
        before = self.text
        self.story.append(f"== {self.root.name}: {command.__name__} {' '.join(names)}")
        result = command(names, direct=True)
        self.tell(f"exit {int(result.has_findings())} {result.skipped or ''}", before)
        return result

    def keep(self, items):
        return self._do(self.ada.inbox_keep, [item.id for item in items])

    def undo(self, items):
        return self._do(self.ada.inbox_undo, [item.id for item in items])

    def rollback(self, change):
        return self._do(self.ada.rollback, [change])

    def restore(self, *paths):
        return self._do(self.ada.restore, paths)


class Trial(Copy):
    """`note` is the tree of what was last written, and `versions` has every text so far."""

    def __init__(self, folder, seed, story, path=None):
        self.dice = random.Random(seed)
        path = path or self.dice.choice((LONG_TERM, LONG_TERM, TOPIC, DAILY))
        super().__init__(Path(folder) / "workspace", path, story)
        self.writer, self.style = Writer(self.dice), self.dice.choice(STYLES)
        self.has_entries = path == LONG_TERM and self.writer.chance(0.3)
        self.note = self.writer.entries() if self.has_entries else self.writer.note()
        self.versions = [self.rendered()]
        self.write(path, self.rendered())
        self.story += [f"== {path} at init", self.text]
        self.memory.init()

    def rendered(self):
        return render(self.note, self.style)

    def lines_of(self, text):
        return read(text, self.writer.name, self.has_entries)

    # Writing

    def save(self, what, text):
        """Leave the edit unrecorded. None deletes the file."""
        before = self.text
        if text is None:
            (self.root / self.path).unlink(missing_ok=True)
        else:
            self.write(self.path, text)
        self.versions.append(text)
        self.tell(what, before)

    def snapshot(self):
        change = self.memory.snapshot().id
        self.story.append(f"== snapshot {change}")
        return change

    def turn(self, what, speaker=chatting.owner):
        """Write the tree with the host's tool, in a turn that its hooks record."""
        before, talk, call = (
            self.text,
            speaker(self),
            {"path": self.path, "content": self.rendered()},
        )
        talk.start()
        # A write that would cost OpenClaw's trust in the file is stopped once, with a warning.
        refusal = talk.tries("write", **call) and talk.tries("write", **call)
        assert not refusal, refusal
        self.write(self.path, call["content"])
        talk.send("after-write", paths=[self.path])
        talk.end()
        self.versions.append(self.text)
        self.tell(f"{what}, in a turn for the {speaker.__name__}", before)

    def change(self, is_wanted=lambda text: True):
        """Record one to three edits as one change. Its ID, or None if no draft was wanted."""
        for _ in range(40):
            draft = copy.deepcopy(self.note)
            edits = self.writer.some(lambda draft=draft: self.writer.edit(draft), 1, 3)
            text = render(draft, self.style)
            if non_blank(text) != non_blank(self.text) and is_wanted(text):
                self.note = draft
                self.save(", ".join(edits), text)
                return self.snapshot()
        return None

    # Accidents, which are left unrecorded

    def empty(self):
        self.note = Node(self.note.kind)
        self.save("empty", "")

    def delete(self):
        self.note = Node(self.note.kind)
        self.save("delete", None)

    def overwrite(self):
        old = self.note
        self.note = self.writer.entries((2, 3)) if self.has_entries else self.writer.note((1, 2))
        if self.writer.chance(0.5):
            for title, former in zip(self.note.having("title"), old.having("title"), strict=False):
                title.text = former.text
        self.save("overwrite", self.rendered())

    def lose_all(self):
        self.dice.choice((self.overwrite, self.overwrite, self.empty, self.delete))()

    def rewrite(self):
        """Keep one record, with another contact, and drop the rest."""
        found = [
            (section, record, field)
            for section in self.note.having("section")
            for record in section.having("item", "label")
            for field in record.having("field")
            if "Contact" in field.text
        ]
        if not found:
            return self.overwrite()
        section, record, field = self.dice.choice(found)
        self.writer.give_another_value(field)
        self.note.children = [*self.note.having("title"), section]
        section.children, record.children = [record], [field]
        return self.save("rewrite", self.rendered())

    def cut(self):
        """Drop all from any line up to a later section or the end. No tree stands for the rest."""
        rows = self.text.splitlines(keepends=True)
        ends = [i for i, row in enumerate(rows) if row.startswith("## ")] + [len(rows)] * 3
        spans = [
            (start, end)
            for end in ends
            for start in range(end)
            if sum(says_something(row) and row[0] != "#" for row in rows[start:end]) >= 3
        ]
        start, end = self.dice.choice(spans or [(0, len(rows))])
        self.note = None
        self.save("cut", "".join(rows[:start] + rows[end:]))
