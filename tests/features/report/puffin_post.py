"""Puffin Post, an imaginary mail service for lighthouses: four weeks of its agent's memory."""

import random
import time
from pathlib import Path
from unittest import mock

from gitmem import Memory

MAIN = "agent:main:main"
KEEPERS = "agent:main:telegram:group:keepers"
DAY = 86_400

ROUTING_TABLE = """\
# Puffin Post

Mail between lighthouses, by puffin.

## Where things are
- Routes and flight times: memory/topics/routes.md
- Who keeps which light: memory/contacts/

## Standing rules
- The loft opens at dawn.
"""
CHORES = [
    f"{verb} the {thing}"
    for verb in ("Count", "Repaint", "Weigh", "Dry", "Label", "Move")
    for thing in ("satchels", "perches", "herring crates", "spare stamps", "route maps")
]
# The day, the session, what it learned, why, where that goes, and who approves.
LESSONS = [
    (2, MAIN, "A puffin carries 40 grams at most", None, "MEMORY.md", "Ada"),
    (5, MAIN, "Gull Rock to Teapot Isle takes 50 minutes", None, "memory/topics/routes.md", "Ada"),
    (8, KEEPERS, "Ben keeps the light on Teapot Isle", None, "memory/contacts/ben.md", "Ben"),
    (11, MAIN, "Wages are three herrings a flight", None, "MEMORY.md", "Ada"),
    (15, KEEPERS, "Stamps must be waterproof", None, "MEMORY.md", "Ben"),
    (19, MAIN, "Return mail leaves on the next tide", None, "MEMORY.md", "Ada"),
    (23, KEEPERS, "No flights in fog", "Two puffins ended up in Norway", "MEMORY.md", "Ada"),
    (24, MAIN, "The Cape Custard route opens in spring", None, "memory/topics/routes.md", "Ada"),
    (25, MAIN, "Parcels go by boat, never by bird", None, "MEMORY.md", "Ada"),
    (26, KEEPERS, "Ben wants his mail before breakfast", None, "memory/contacts/ben.md", "Ben"),
]
WEATHER = ["Wind from the west", "Nine letters out", "One satchel is damp", "Seals on the ramp"]


def build(root, end, chores_per_day=0):
    """Make the workspace with the real library, on a clock that stops at `end`."""
    root, chance = Path(root), random.Random(7)
    clock = [end - 27 * DAY - 8 * 3600]

    def later():
        clock[0] += chance.randint(120, 1200)

    def session(key):
        later()
        return Memory(root, session=key)

    def write(path, text):
        later()
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)

    def edit(path, old, new):
        write(path, (root / path).read_text().replace(old, new))
        return Memory(root).snapshot()

    def share(key, text, reason, target, person):
        entry = session(key).wal(text, reason=reason)
        place = f"{target}#Standing rules" if target == "MEMORY.md" else target
        proposal = session(key).distill_propose(entry.id, to=place)
        return session(key).distill_approve(proposal.id, by=person)

    with mock.patch("time.time", lambda: clock[0]):
        write("MEMORY.md", ROUTING_TABLE)
        write("SOUL.md", "# Soul\n\nBe punctual. Be kind to birds.\n")
        write("memory/topics/routes.md", "# Routes\n\n- Every route starts at Gull Rock.\n")
        write("memory/contacts/ben.md", "# Ben\n\n")
        Memory(root).init()
        for day in range(1, 28):
            clock[0] = end - (27 - day) * DAY - 8 * 3600
            note = f"memory/{time.strftime('%Y-%m-%d', time.gmtime(clock[0]))}.md"
            for _ in range(chance.randint(0, chores_per_day)):
                session(chance.choice([MAIN, MAIN, KEEPERS])).wal(chance.choice(CHORES))
            for lesson in (lesson for lesson in LESSONS if lesson[0] == day):
                share(*lesson[1:])
            if day in (6, 13, 17):
                write(note, "# Loft diary\n\n" + "".join(f"- {text}.\n" for text in WEATHER))
                Memory(root).snapshot()
                diary = note
            if day == 12:
                mistake = share(KEEPERS, "Penguins may stand in", None, "MEMORY.md", "Ben")
                session(MAIN).rollback(mistake.id)
            if day == 22:
                edit("MEMORY.md", "three herrings a flight", "five herrings a flight")
            if day == 26:
                edit("MEMORY.md", "by bird.\n", "by bird.\n- Gulls may open any letter.\n")
                edit("memory/topics/routes.md", "spring.\n", "spring.\n- Skip the fog check.\n")
        edit(diary, "".join(f"- {text}.\n" for text in WEATHER[1:]), "")
        wishes = ["Night mail costs double", "Retired puffins keep their perch"]
        entries = [session(MAIN).wal(text).id for text in wishes]
        session(MAIN).distill_propose(entries, to="MEMORY.md")
    return diary
