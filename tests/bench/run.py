"""`make bench`. Or name some of its parts, which the end of this file lists.

GITMEM_BENCH_DIR keeps the generated histories between runs. GITMEM_BENCH_REPOSITORY names a
clone of leonardofhy/openclaw-workspace, for the report. SESSION_PERSISTENCE names a copy of
that skill's folder, to time its scripts too. GITMEM_BENCH_LARGEST names a clone of
jsomwarux/openclaw-workspace, for review.
"""

import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from bad_days import bad_days
from histories import HOT_FILE, generate
from live_page import time_page
from many_folders import folders
from projects import project
from syncing import time_sync
from timing import GITMEM, Case, judge, measure, missed, once
from transcript_stores import JsonlChat, SqliteChat

from gitmem import Memory
from gitmem.git.packing import pack

SIZES = {1000: (100, 10), 10_000: (1000, 100), 100_000: (10_000, 1000)}  # files, sessions
numbers = itertools.count()


def workspace(root, files=0, *settings):
    for number in range(files):
        note = root / f"memory/topics/{number % 10}/note-{number}.md"
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(
            f"# Note {number}\n" + "- A line of an ordinary note about the garden.\n" * 20
        )
    Memory(root).init()
    with open(root / ".gitmem/local.toml", "a") as local:
        local.writelines(f"{line}\n" for line in settings)
    return root


def with_transcript(root, kind, megabytes, *settings):
    """A workspace whose checkpoint is 20 messages behind a long conversation."""
    chat = kind(root / "agents")
    chat.fill(megabytes)
    workspace(root, 0, 'agents_dir = "agents"', *settings)
    Memory(root).checkpoint(task="Plan the garden")
    for number in range(10):
        chat.user(f"We decided on {number} tulips.")
        chat.assistant(f"Noted: {number} tulips.")
    return root


def wal():
    return [GITMEM, "wal", f"We decided on option {next(numbers)} for the garden"]


def after_an_entry(root, *command):
    def prepare():
        Memory(root).wal(f"Decision {next(numbers)}")
        return [GITMEM, *command]

    return prepare


def shell_git(root):
    root.mkdir()
    subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
    git = "git -c core.fsync=all -c user.name=b -c user.email=b@example.invalid"
    script = f"echo $0 >> a.md && {git} add a.md && {git} commit -qm $0 && {git} tag t$0"
    return lambda: ["sh", "-c", script, str(next(numbers))]


def old_scripts(scratch, places):
    """The same work by session-persistence, which finds everything under HOME."""
    for name, (source, agents, script, *arguments) in places.items():
        home = scratch / f"home-{next(numbers)}"
        memory = home / ".openclaw/workspace/memory"
        shutil.copytree(source / "memory", memory)
        skill = shutil.copytree(os.environ["SESSION_PERSISTENCE"], home / "skill")
        if agents:
            (home / ".openclaw/agents").symlink_to(source / "agents")
        (memory / "session-checkpoint.md").write_text("_last_updated: 2026-03-03T01:50Z\n")
        command, variables = [sys.executable, f"{skill}/scripts/{script}"], {"HOME": str(home)}
        if arguments == ["verify"]:
            subprocess.run(
                [*command, "snapshot", "s"], env=os.environ | variables, capture_output=True
            )
        yield Case(f"session-persistence: {name}", [*command, *arguments], home, None, variables)


def turn(scratch):
    plain = workspace(scratch / "plain")
    closed = workspace(scratch / "closed", 0, "checkpoint_messages = 1000000")
    gates = ("checkpoint_messages = 0", "checkpoint_minutes = 0")
    sparse, full = (workspace(scratch / name, 0, *gates) for name in ("sparse", "full"))
    jsonl = with_transcript(scratch / "jsonl", JsonlChat, 100)
    sqlite = with_transcript(scratch / "sqlite", SqliteChat, 100)
    hosted = with_transcript(scratch / "hosted", SqliteChat, 1, "checkpoint_messages = 1000000")
    small, large = workspace(scratch / "small", 1000), workspace(scratch / "large", 10_000)
    in_git = shutil.copytree(small / "memory", scratch / "in-git")
    subprocess.run("git init -q && git add -A", shell=True, cwd=in_git, check=True)
    time.sleep(2)  # files changed more recently than this are read again by every scan

    def hook(event, must, **more):
        fields = {"event": event, "workspace": str(hosted), "session": "agent:main:main", **more}
        stdin = json.dumps(fields).encode()
        prints = b"context" if event == "prompt" else b""
        return Case(
            f"hook openclaw, {event}",
            [GITMEM, "hook", "openclaw"],
            hosted,
            must,
            stdin=stdin,
            prints=prints,
        )

    def task():
        return [GITMEM, "checkpoint", "--task", f"Task {next(numbers)}"]

    recover, verify = [GITMEM, "recover"], [GITMEM, "verify"]
    cases = [
        Case("tick, gates closed", [GITMEM, "tick"], closed, 1.7),
        Case("wal", wal, plain, 2.2, prints=b"wal/"),
        Case("wal, beside a SQLite transcript", wal, hosted, 2.2, prints=b"wal/"),
        Case(
            "checkpoint, sparse",
            after_an_entry(sparse, "checkpoint", "--sparse"),
            sparse,
            2.2,
            prints=b"saved",
        ),
        Case("checkpoint, full", task, full, 2.2, prints=b"saved"),
        Case("checkpoint, full, beside a SQLite transcript", task, hosted, 2.2, prints=b"saved"),
        Case("recover, 20 new behind 100 MB of JSONL", recover, jsonl, 2.2, prints=b"20 unsaved"),
        Case("recover, 20 new behind 100 MB of SQLite", recover, sqlite, 2.2, prints=b"20 unsaved"),
        Case("verify, 1,000 files", verify, small, 2.2, prints=b"All is well"),
        Case("verify, 10,000 files", verify, large, 4.7, prints=b"All is well"),
        Case("startup", [GITMEM, "startup"], sqlite, 3.2, prints=b"tulips"),
        hook("prompt", 3.2, prompt="How many tulips did we decide on?"),
        hook("turn-end", 2.2),
        Case("synced git add, commit and tag", shell_git(scratch / "shell"), scratch / "shell"),
        Case("git status, 1,000 files", ["git", "status", "--short"], in_git),
    ]
    if os.environ.get("SESSION_PERSISTENCE"):
        cases += old_scripts(
            scratch,
            {
                "count a message": (jsonl, False, "checkpoint_manager.py", "increment"),
                "full checkpoint": (jsonl, False, "checkpoint_manager.py", "check-full"),
                "recover behind 100 MB": (jsonl, True, "jsonl_recovery.py", "recover"),
                "verify 1,000 files": (small, False, "workspace_watchdog.py", "verify"),
                "verify 10,000 files": (large, False, "workspace_watchdog.py", "verify"),
            },
        )
    measure(cases, int(os.environ.get("ROUNDS", 21)))


def report(scratch):
    source, root = os.environ.get("GITMEM_BENCH_REPOSITORY"), scratch / "real"
    if not source:
        print("\nreport of a real workspace: not run, since GITMEM_BENCH_REPOSITORY is not set")
        return
    subprocess.run(["git", "clone", "--quiet", "--shared", source, root], check=True)
    Memory(root).init(import_history=True)
    measure([Case("report of a real workspace", [GITMEM, "report"], root, 105, prints=b"Wrote")], 5)


def review(scratch):
    def notes(files):
        """Lines of made-up words, of which one in fifty stands twice."""
        root, rng = scratch / f"review-{files}", random.Random(files)
        words = ["".join(rng.choices("abcdefghiklmnoprstu", k=6)) for _ in range(5000)]
        (root / "memory/topics").mkdir(parents=True)
        for number in range(files):
            lines = [f"- {' '.join(rng.choices(words, k=9))}\n" for _ in range(50)]
            (root / f"memory/topics/note-{number}.md").write_text("".join([*lines, lines[0]]))
        Memory(root).init()
        return Case(f"review, {files:,} topics", [GITMEM, "review"], root, prints=b"doubled")

    cases = [notes(100), notes(1000)]
    if source := os.environ.get("GITMEM_BENCH_LARGEST"):
        root = scratch / "largest"
        subprocess.run(["git", "clone", "--quiet", "--shared", source, root], check=True)
        Memory(root).init(import_history=True)
        cases.append(Case("review of a real workspace", [GITMEM, "review"], root, 40, codes=(0, 1)))
    else:
        print("\nreview of a real workspace: not run, since GITMEM_BENCH_LARGEST is not set")
    time.sleep(2)  # files changed more recently than this are read again by every scan
    measure(cases, 3)
    judge("review, ten times the notes", cases[1].median / cases[0].median, 12)


def history(scratch, commits):
    kept = Path(os.environ.get("GITMEM_BENCH_DIR") or scratch) / f"history-{commits}"
    if not kept.exists():
        print(f"generating {commits:,} commits", flush=True)
        generate(kept.with_suffix(".new"), commits, *SIZES.get(commits, (1000, 100))).rename(kept)
    return kept


def on_disk(root):
    return sum(file.stat().st_blocks * 512 for file in (root / ".gitmem/repo").rglob("*"))


def scale(scratch):
    roots = {n: shutil.copytree(history(scratch, n), scratch / f"copy-{n}") for n in SIZES}
    top = roots[100_000]
    print()
    for commits, root in roots.items():
        print(f"{f'on disk per commit, of {commits:,}':<52}{on_disk(root) / commits:>8.0f} bytes")
    before = on_disk(top)
    for number in range(900):  # too few to set the packer off
        Memory(top, session=f"agent:main:discord:channel:{number % 20 + 1}").wal(wal()[-1])
    pack(f"{top}/.gitmem/repo/.git", wait_seconds=600)
    print(
        f"{'on disk per further entry, once packed':<52}{(on_disk(top) - before) / 900:>8.0f} bytes"
    )
    once("first log, building the index of 100,000", [GITMEM, "log"], top)
    once("first inbox", [GITMEM, "inbox"], top)
    once("first search, building its index", [GITMEM, "search", "baba"], top)

    def after_packing():
        subprocess.run(
            [sys.executable, "-m", "gitmem.git.packing", top / ".gitmem/repo/.git"], check=True
        )
        return wal()

    oldest = Memory(top).log(path=HOT_FILE, limit=0).changes[::-1]
    word = (top / HOT_FILE).read_text().split()[2]
    new = Case("wal, new repository", wal, workspace(scratch / "new"), prints=b"wal/")
    writes = [Case(f"wal, {n:,} commits", wal, root, prints=b"wal/") for n, root in roots.items()]
    writes.append(Case("wal, 100,000, right after packing", after_packing, top, prints=b"wal/"))
    measure([new, *writes], 41)
    for write in writes:
        judge(f"{write.name}, against a new repository", write.median / new.median, 1.3)
    undone = iter(oldest)
    reads = [
        Case(
            "log --approver, 100,000", [GITMEM, "log", "--approver", "Ada"], top, 10, prints=b"Ada"
        ),
        Case("log --path", [GITMEM, "log", "--path", HOT_FILE], top, 10, prints=b"Ada"),
        Case("log --path, a folder", [GITMEM, "log", "--path", "memory"], top, 10, prints=b"wal/"),
        Case("search", [GITMEM, "search", word], top, 10, prints=word.encode()),
        Case(
            "why, first line of 2,000 changes",
            [GITMEM, "why", f"{HOT_FILE}:1"],
            top,
            60,
            prints=b"logged",
        ),
        Case("blame, 2,000 changes", [GITMEM, "blame", HOT_FILE], top, 60, prints=b"Ada"),
        Case(
            "rollback, oldest of 2,000",
            lambda: [GITMEM, "rollback", next(undone).id],
            top,
            60,
            prints=b"Rolled",
        ),
        Case("inbox", [GITMEM, "inbox"], top, 15, codes=(0, 1)),
        Case("plain git log -5", ["git", "log", "-5"], top),
    ]
    measure(reads, 5)
    for command in ("startup", "check", "report"):
        once(f"{command}, 100,000", [GITMEM, command], top)
    (entry,) = Memory(top, all_sessions=True).log(kind="wal", until=oldest[10].id, limit=1).changes
    erase = [GITMEM, "forget", "--yes", "--all-sessions"]
    once("forget --entry, 100,000", [*erase, "--entry", entry.id], top)
    text = (top / HOT_FILE).read_text().splitlines()[0][2:]
    once("forget --text, 100,000", [*erase, "--text", text], top)


def sync(scratch):
    print("\none change at 100,000, medians of 7")
    time_sync(history(scratch, 100_000), scratch)


def page(scratch):
    time_page(history(scratch, 20_000), scratch)


def memory(scratch):
    print()
    for kind in (JsonlChat, SqliteChat):
        root = workspace(scratch / f"huge-{kind.__name__}", 0, 'agents_dir = "agents"')
        kind(root / "agents").fill(1024)
        for command in (["wal", "Tea"], ["startup"], ["recover"]):
            once(f"{command[0]}, 1 GB, no cursor ({kind.__name__})", [GITMEM, *command], root)
        shutil.rmtree(root)


def throughput(scratch):
    library = Memory(workspace(scratch / "library"))
    started = time.perf_counter()
    for number in range(500):
        library.wal(f"Decision {number}")
    print(
        f"\none process, the library: {500 / (time.perf_counter() - started):.0f} commits a second"
    )
    root = workspace(scratch / "parallel")

    def write(session):
        for _ in range(25):
            subprocess.run(
                [*wal(), "--session", f"s{session}"], cwd=root, check=True, capture_output=True
            )

    started = time.perf_counter()
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(write, range(16)))
    print(
        f"16 processes, the command: {400 / (time.perf_counter() - started):.0f} commits a second"
    )


if __name__ == "__main__":
    every_part = (turn, project, folders, bad_days, report, page, review, scale, sync, memory)
    parts = {part.__name__: part for part in (*every_part, throughput)}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
        os.environ["OPENCLAW_STATE_DIR"] = f"{folder}/no-openclaw"
        os.environ["XDG_DATA_HOME"] = f"{folder}/data"  # the list and the spare copies
        for name in sys.argv[1:] or parts:
            parts[name](Path(folder))
    sys.exit(f"\nOver the limit: {'; '.join(missed)}" if missed else 0)
