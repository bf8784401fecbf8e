"""Random notes as trees, and the edits that agents make to them."""

import itertools
from dataclasses import dataclass, field

SYLLABLES = [c + v for c in "bdfgklmnprstvw" for v in "aeiou"]
STATUS, STATES = "Status", ("open", "paid", "cancelled", "shipped")
NOTES = "### Notes"
KEYS = ("title", "summary", "keeper", "season")
BLOCKS = ("item", "paragraph", "table", "fence", "label")
# Blank lines stand on both sides of a heading, before it, or only where Markdown needs them.
AIRY, USUAL, TIGHT = STYLES = ("airy", "usual", "tight")


@dataclass(eq=False)
class Node:
    """A line, and what hangs on it. A table's line is its head, and a fence's its first comment."""

    kind: str
    text: str = ""
    children: list["Node"] = field(default_factory=list)

    def walk(self):
        """Each node below this one, with its parent."""
        for child in self.children:
            yield child, self
            yield from child.walk()

    def having(self, *kinds):
        return [child for child in self.children if child.kind in kinds]

    def put(self, node, at):
        """Labels follow a section's other blocks, or a list would come to hang on them."""
        self.children.insert(at, node)
        ranks = {"front": -2, "title": -1, "label": 1, "section": 2}
        self.children.sort(key=lambda child: ranks.get(child.kind, 0))


def render(note, style):
    if note.kind == "entries":
        return "\n§\n".join("\n".join(_lines(entry, style)) for entry in note.children)
    return "".join(f"{line}\n" for line in _body(note, style))


def _lines(node, style):
    if node.kind == "section":
        body = _body(node, style)
        return [node.text, *[""] * bool(body and style == AIRY), *body]
    below = [line for child in node.children for line in _lines(child, style)]
    if node.kind == "front":
        return ["---", *below, "---"]
    if node.kind == "fence":
        return ["```sh", node.text, *below, "```"]
    if node.kind == "table":
        return [node.text, "|---|---|---|", *below]
    return [node.text, *(f"  {line}" if node.kind == "item" else line for line in below)]


def _body(node, style):
    lines = []
    for previous, child in itertools.pairwise([None, *node.children]):
        kinds = {previous and previous.kind, child.kind}
        may_touch = style == TIGHT and kinds & {"section", "fence", "title", "front"}
        if previous and kinds != {"item"} and not may_touch:
            lines.append("")
        lines += _lines(child, style)
    return lines


class Writer:
    """Makes notes and edits them in place. An edit returns False if the note has no room for it.

    No two lines have the same words, but for `- Status: ...` and `### Notes`. `names` has what
    each text was first called, and so tells that two wordings are one line.
    """

    def __init__(self, dice):
        self.dice = dice
        self.names = {f"- {STATUS}: {state}": STATUS for state in STATES}
        self.lone_headings = set()  # the names of those that came or went without their lines
        self._orders = itertools.count(17)

    def name(self, text):
        return self.names.get(text.strip(), text.strip())

    def words(self, count):
        return " ".join("".join(self.dice.sample(SYLLABLES, 3)) for _ in range(count))

    def chance(self, share):
        return self.dice.random() < share

    def some(self, make, least, most):
        return [make() for _ in range(self.dice.randint(least, most))]

    # New notes and their parts

    def note(self, sections=(2, 4)):
        note = Node("note", children=self.some(self.section, *sections))
        if self.chance(0.8):
            note.put(Node("title", f"# {self.words(1).title()}"), 0)
        if self.chance(0.35):
            note.put(self.front_matter(), 0)
        return note

    def entries(self, count=(4, 7)):
        return Node("entries", children=self.some(self.entry, *count))

    def entry(self):
        return Node("entry", self.sentence(), self.some(self.entry_line, 0, self.chance(0.5) * 2))

    def entry_line(self):
        return Node("entry line", self.sentence())

    def sentence(self):
        return f"{self.words(self.dice.randint(4, 7)).capitalize()}."

    def front_matter(self):
        keys = self.dice.sample(KEYS, self.dice.randint(1, 3))
        return Node("front", children=[Node("key", f"{key}: {self.words(3)}") for key in keys])

    def heading(self):
        return f"## {self.words(2).capitalize()}"

    def section(self):
        section = Node("section", self.heading())
        for block in self.some(self.block, 1, 4):
            section.put(block, len(section.children))
        if self.chance(0.3):
            section.children.append(Node("section", NOTES, self.some(self.bullet, 1, 2)))
        return section

    def block(self):
        makers = (self.bullet, self.task, self.record, self.order, self.paragraph)
        return self.dice.choices((*makers, self.table, self.fence), (6, 2, 3, 2, 1, 1, 1))[0]()

    def bullet(self):
        return Node("item", f"- {self.sentence()}")

    def task(self):
        return Node("item", f"- [ ] {self.sentence()}")

    def fields(self):
        state = "open" if self.chance(0.7) else self.dice.choice(STATES)
        contact = [Node("field", f"- Contact: {self.words(2)}")] * self.chance(0.6)
        return [*contact, Node("field", f"- {STATUS}: {state}")]

    def record(self):
        record = self.bullet()
        record.children = [*self.fields(), *self.some(self.bullet, 0, 2)]
        if record.children[-1].kind == "item" and self.chance(0.3):
            record.children[-1].children.append(self.bullet())
        return record

    def order(self):
        return Node("label", f"**Order {next(self._orders)}**", [self.bullet(), *self.fields()])

    def paragraph(self):
        return Node("paragraph", self.sentence())

    def table(self):
        return Node("table", f"| {self.words(1)} | Where | Count |", self.some(self.row, 1, 3))

    def row(self):
        return Node("row", f"| {self.words(2)} | {self.words(1)} | {self.dice.randint(1, 99)} |")

    def fence(self):
        return Node("fence", f"# {self.words(4)}", self.some(self.code, 1, 3))

    def code(self):
        return Node("code", f"{'# ' * self.chance(0.25)}{self.words(3)} --{self.words(1)}")

    # Edits

    def pick(self, note, is_fit):
        """A node and its parent, or two Nones."""
        found = [(node, parent) for node, parent in note.walk() if is_fit(node, parent)]
        return self.dice.choice(found) if found else (None, None)

    def put_anywhere(self, parent, node):
        parent.put(node, self.dice.randint(0, len(parent.children)))

    def retext(self, node, text):
        self.names[text] = self.name(node.text)
        node.text = text

    def add(self, note):
        makers = {"note": self.section, "entries": self.entry, "entry": self.entry_line}
        makers |= {"section": self.block, "item": self.bullet, "label": self.bullet}
        makers |= {"table": self.row, "fence": self.code}
        owners = [note, *(node for node, _ in note.walk() if node.kind in makers)]
        weights = [3 if owner.kind in ("section", "entries") else 1 for owner in owners]
        (owner,) = self.dice.choices(owners, weights)
        self.put_anywhere(owner, self.bullet() if owner.text == NOTES else makers[owner.kind]())
        return True

    def add_front_matter(self, note):
        if is_possible := note.kind == "note" and not note.having("front"):
            note.put(self.front_matter(), 0)
        return is_possible

    def remove(self, note):
        def is_spare(node, parent):  # a file with one entry has no `§` to be known by
            least = {"entries": 2, "front": 1, "note": 2}.get(parent.kind, 0)
            return node.kind != "title" and len(parent.children) > least

        node, parent = self.pick(note, is_spare)
        if node:
            parent.children.remove(node)
        return bool(node)

    def reword(self, note):
        kinds = ("item", "paragraph", "entry", "entry line", "code", "fence")
        node, _ = self.pick(note, lambda node, _: node.kind in kinds)
        if node:
            words = node.text.split(" ")
            words[-2] = f"{words[-2]} {self.words(1)}" if self.chance(0.5) else self.words(1)
            self.retext(node, " ".join(words))
        return bool(node)

    def revalue(self, note):
        node, _ = self.pick(note, lambda node, _: node.kind in ("field", "key", "row"))
        if node:
            self.give_another_value(node)
        return bool(node)

    def give_another_value(self, node):
        name, _, value = node.text.partition(": ")
        if node.kind == "row":
            cells, count, _ = node.text.rsplit(" ", 2)
            self.retext(node, f"{cells} {int(count) + self.dice.randint(1, 50)} |")
        elif value in STATES:
            node.text = f"{name}: {self.dice.choice([s for s in STATES if s != value])}"
        else:
            self.retext(node, f"{name}: {self.words(2)}")

    def tick(self, note):
        node, _ = self.pick(note, lambda node, _: node.text.startswith("- [ ]"))
        if node:
            self.retext(node, node.text.replace("[ ]", "[x]"))
        return bool(node)

    def _shift(self, note, is_fit):
        """Put a node in another place among its siblings of the same kind."""
        node, parent = self.pick(note, lambda n, p: is_fit(n) and len(p.having(n.kind)) > 1)
        if node:
            other = self.dice.choice([n for n in parent.having(node.kind) if n is not node])
            at = parent.children.index(other)
            parent.children.remove(node)
            parent.children.insert(at, node)
        return bool(node)

    def reorder(self, note):
        return self._shift(note, lambda node: node.kind in ("item", "row", "label", "entry"))

    def move_section(self, note):
        return self._shift(note, lambda node: node.kind == "section")

    def move(self, note):
        node, parent = self.pick(note, lambda n, p: n.kind in BLOCKS and p.kind == "section")
        target, _ = self.pick(note, lambda n, _: n.kind == "section" and n is not parent)
        if is_possible := bool(node and target):
            parent.children.remove(node)
            self.put_anywhere(target, node)
        return is_possible

    def rename_section(self, note):
        node, _ = self.pick(note, lambda node, _: node.kind == "section" and node.text != NOTES)
        if node:
            self.retext(node, self.dice.choice((self.heading(), f"{node.text} {self.words(1)}")))
        return bool(node)

    def delete_heading(self, note):
        pairs = [
            (above, below)
            for above, below in itertools.pairwise(note.having("section"))
            if not above.having("label", "section") and not below.having("section")
        ]
        if pairs:
            above, below = self.dice.choice(pairs)
            above.children += below.children
            note.children.remove(below)
            self.lone_headings.add(self.name(below.text))
        return bool(pairs)

    def insert_heading(self, note):
        sections = [s for s in note.having("section") if s.children[1:] and not s.having("section")]
        if sections:
            above = self.dice.choice(sections)
            at = self.dice.randrange(1, len(above.children))
            below = Node("section", self.heading(), above.children[at:])
            del above.children[at:]
            note.children.insert(note.children.index(above) + 1, below)
            self.lone_headings.add(below.text)
        return bool(sections)

    EDITS = {
        add: 6,
        remove: 5,
        reword: 4,
        revalue: 3,
        tick: 1,
        reorder: 2,
        move: 2,
        move_section: 1,
        rename_section: 1,
        delete_heading: 0.7,
        insert_heading: 0.7,
        add_front_matter: 0.3,
    }

    def edit(self, note):
        """Make one edit of any kind, and return its name."""
        while True:
            (edit,) = self.dice.choices(list(self.EDITS), self.EDITS.values())
            if edit(self, note):
                return edit.__name__
