"""Long histories in gitmem's format, made with `git fast-import` since a million fsyncs are slow.

python tests/bench/histories.py FOLDER COMMITS [FILES [SESSIONS]]
"""

import random
import subprocess
import sys
import time
from pathlib import Path

from gitmem import Memory
from gitmem.git.packing import pack
from gitmem.text.formats.entries import Entry, entry_lines
from gitmem.text.formats.keys import file_stem, key_line
from gitmem.text.formats.message import format_message, make_id
from gitmem.text.times import DAY, to_minute

MAIN = "agent:main:main"
HOT_FILE = "MEMORY.md"  # changed by one commit in 50: 2,000 times in 100,000
SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]


class _Writer:
    def __init__(self, stream, commits):
        self.stream = stream
        self.random = random.Random(1)
        self.step = 5 * 365 * DAY // commits
        self.clock = int(time.time()) - self.step * (commits + 10)
        self.files, self.count = {}, 0
        self.words = ["".join(self.random.choices(SYLLABLES, k=3)) for _ in range(5000)]

    def sentence(self):
        return " ".join(self.random.choices(self.words, k=8)).capitalize() + "."

    def next_id(self):
        return make_id(time.strftime("%Y%m%d", time.gmtime(self.clock)), self.random.randbytes(8))

    def commit(self, kind, gist, session, paths, *trailers, change_id=None):
        change_id = change_id or self.next_id()
        self.clock += self.step
        self.count += 1
        origin = {"distill": "human-directed", "snapshot": "unknown"}.get(kind, "agent-autonomous")
        head = [("Gitmem-Id", change_id), ("Gitmem-Kind", kind), ("Session-Key", session)]
        head += [("Origin", origin), ("Gitmem-Format", "1" if self.count == 1 else None)]
        message = format_message(kind, gist, [*head, *trailers]).encode()
        who = f"agent <agent@gitmem.invalid> {self.clock} +0000"
        parts = [f"commit refs/heads/long\nmark :{self.count}\ncommitter {who}\n".encode()]
        parts.append(b"data %d\n%s\n" % (len(message), message))
        for path in paths:
            data = "".join(f"{line}\n" for line in self.files[path]).encode()
            parts.append(b"M 100644 inline %s\ndata %d\n%s\n" % (path.encode(), len(data), data))
        parts.append(f"reset refs/tags/{kind}/{change_id}\nfrom :{self.count}\n\n".encode())
        self.stream.write(b"".join(parts))
        return change_id

    def wal(self, key):
        path = f"memory/sessions/{file_stem(key)}.md"
        entry = Entry(
            id=self.next_id(),
            time=to_minute(self.clock),
            channel="bench",
            type="decision",
            text=self.sentence(),
        )
        self.files.setdefault(path, [key_line(key)]).extend(entry_lines(entry))
        self.commit("wal", entry.text, key, [path], ("Entry-Type", "decision"), change_id=entry.id)
        return path, entry

    def distill(self, key, target):
        path, entry = self.wal(key)
        self.files[path].pop()
        self.files.setdefault(target, []).append(f"- {entry.text}")
        approval = [("Approved-By", "Ada"), ("Approved-Via", "flag")]
        source = ("Source-Entry", f"{entry.id} {target}")
        self.commit("distill", entry.text, key, [path, target], source, *approval)


def _story(writer, commits, files, sessions):
    keys = [MAIN, *(f"agent:main:discord:channel:{n}" for n in range(1, sessions))]
    notes = [f"memory/topics/{n % 10}/topic-{n}.md" for n in range(max(files - sessions - 2, 1))]
    for path in notes:
        writer.files[path] = [f"- {writer.sentence()}" for _ in range(5)]
    writer.commit("snapshot", "start of history", None, list(writer.files))
    turn = 0
    while writer.count < commits:
        turn += 1
        key = keys[turn % len(keys)]
        note = writer.random.choice(notes)
        if len(writer.files.get(HOT_FILE, ())) < writer.count // 50:
            writer.distill(key, HOT_FILE)
        elif len(writer.files.get(f"memory/sessions/{file_stem(key)}.md", ())) > 30:
            writer.distill(key, note)  # session files stay small, as `maintain` keeps them
        elif writer.random.random() < 0.1:
            writer.files[note].append(f"- {writer.sentence()}")
            writer.commit("snapshot", "1 file", None, [note])
        else:
            writer.wal(key)
    writer.commit("snapshot", "no edits", None, [])


def generate(root, commits, files=100, sessions=10):
    """A packed workspace with about `commits` tagged commits over five years."""
    root = Path(root)
    first = Memory(root).init()
    git_dir = root / ".gitmem/repo/.git"

    def git(*arguments):
        subprocess.run(["git", "-c", "core.fsync=none", *arguments], cwd=git_dir, check=True)

    command = ["git", "-c", "core.fsync=none", "fast-import", "--quiet"]
    with subprocess.Popen(command, cwd=git_dir, stdin=subprocess.PIPE) as importer:
        writer = _Writer(importer.stdin, commits)
        config = ".gitmem/config.toml"
        writer.files[config] = (root / config).read_text().splitlines()
        _story(writer, commits, files, sessions)
    assert importer.returncode == 0
    git("update-ref", "refs/heads/main", "refs/heads/long")
    git("update-ref", "-d", "refs/heads/long")
    git("update-ref", "-d", f"refs/tags/{first.tag}")
    (git_dir / "gitmem/last").unlink()
    (root / "memory/sessions").mkdir(mode=0o700, parents=True)
    for path, lines in writer.files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    git("repack", "-adfnq", "--no-write-bitmap-index")  # fast-import's deltas are poor
    pack(str(git_dir))
    return root


if __name__ == "__main__":
    generate(sys.argv[1], *map(int, sys.argv[2:]))
