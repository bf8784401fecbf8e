"""The days that matter: standing alarms, a replaced note, a long transcript, a first search.

Work that leaves a result behind runs on a fresh copy each time, or later runs would be free.
"""

import itertools
import json
import random
import shutil
import time

from timing import GITMEM, Case, judge, measure

from gitmem import Memory

_chance = random.Random(19)
_SYLLABLES = ["".join(pair) for pair in itertools.product("bdfgklmnprstvz", "aeiou")]
_WORDS = ["".join(_chance.choices(_SYLLABLES, k=_chance.randint(2, 4))) for _ in range(4000)]


def _lines(number):
    return "".join(f"- {' '.join(_chance.choices(_WORDS, k=9))}\n" for _ in range(number))


def _write(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def _made(root, files):
    _write(root, files)
    root.mkdir(exist_ok=True)
    Memory(root).init()
    return root


def _afresh(name, root, must, *words, prints):
    copy = root.with_name(f"{root.name}-copy")

    def prepare():
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(root, copy)
        return [GITMEM, "-C", str(copy), *words]

    return Case(name, prepare, root.parent, must, prints=prints, codes=(0, 1))


def _topics(count, text):
    return {f"memory/topics/{number}.md": text() for number in range(count)}


def _renamed(scratch, count):
    root = _made(scratch / f"renamed-{count}", _topics(count, lambda: f"# Topic\n\n{_lines(5)}"))
    (root / "memory/topics").rename(root / "memory/moved")
    Memory(root).snapshot()
    name = f"undoing a rename of {count:,} files"
    return _afresh(name, root, None, "rollback", "HEAD", prints=b"Rolled back")


def bad_days(scratch):
    alarmed = _made(scratch / "alarmed", _topics(500, lambda: _lines(10)))
    _write(alarmed, _topics(500, lambda: _lines(3)))
    Memory(alarmed).snapshot()

    note = "memory/2026-02-01.md"
    replaced = _made(scratch / "replaced", {note: _lines(20_000)})
    _write(replaced, {note: _lines(20_000)})

    typed = _made(scratch / "typed", {})
    with open(typed / Memory(typed).wal("The first entry").path, "a") as file:
        file.write(_lines(2000))
    Memory(typed).snapshot()

    talked = _made(scratch / "talked", {})
    roles = itertools.cycle(("user", "assistant"))
    rows = (json.dumps({"role": next(roles), "content": _lines(12)}) for _ in range(50_000))
    (talked / "talk.jsonl").write_text("".join(f"{row}\n" for row in rows))

    large = _made(scratch / "unsearched", _topics(1000, lambda: _lines(300)))

    def first_search():
        for index in large.glob(".gitmem/cache/search*"):
            index.unlink()
        return [GITMEM, "search", _WORDS[0]]

    few, many = _renamed(scratch, 150), _renamed(scratch, 1500)
    time.sleep(2)  # files changed more recently than this are read again by every scan
    recover = [GITMEM, "recover", "--transcript", "talk.jsonl"]
    cases = [
        Case("startup, 500 standing alarms", [GITMEM, "startup"], alarmed, 4, prints=b"Alarms"),
        _afresh("startup, 20,000 lines replaced", replaced, 15, "startup", prints=b"Alarms"),
        _afresh("heartbeat, 2,000 typed entries", typed, 15, "heartbeat", prints=b"Checkpoint"),
        Case("recover, 50,000 messages, no cursor", recover, talked, 25, prints=b"unsaved"),
        Case("first search, 300,000 lines", first_search, large, 60, prints=_WORDS[0].encode()),
        few,
        many,
    ]
    measure(cases, 5)
    judge("1,500 renamed files against 150", many.median / few.median, 12)
