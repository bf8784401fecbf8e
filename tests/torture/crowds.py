"""Many writers at once, alone and beside programs that take no lock of gitmem's."""

import contextlib
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from support import MAIN, SESSION_FILE, Workspace
from torture.faults import Tally

# Each loops until the file named in $0 appears.
NEIGHBOURS = {
    "alone": ":",
    "beside git gc": 'until [ -e "$0" ]; do git gc -q 2>/dev/null && echo >>"$0.count"; done',
    "beside an appender": (
        f'n=0; until [ -e "$0" ]; do n=$((n+1)); echo "- Outside $n." >>{SESSION_FILE};'
        ' echo >>"$0.count"; sleep 0.02; done'
    ),
}


@contextlib.contextmanager
def _running(script, ws, stop):
    process = subprocess.Popen(["sh", "-c", script, stop], cwd=ws.root)
    try:
        yield
    finally:
        stop.touch()
        process.wait(120)


def crowd(folder, neighbour, writers=16, writes=50):
    """Each write is a process of its own. Half of the writers share one session's file."""
    ws = Workspace(folder / "workspace")
    ws.root.mkdir(parents=True)
    ws.memory.init()
    ws.memory.wal("The first entry")
    stop, count = folder / "stop", folder / "stop.count"
    count.touch()

    def write(writer):
        key = MAIN if writer % 2 else f"agent:main:writer:{writer}"
        texts = [f"Writer {writer} wrote {number}." for number in range(writes)]
        return [(text, ws.spawn("wal", text, "--session", key, "--json")) for text in texts]

    with _running(NEIGHBOURS[neighbour], ws, stop), ThreadPoolExecutor(writers) as pool:
        results = [result for each in pool.map(write, range(writers)) for result in each]
    tally = Tally()
    tags = set(ws.git("tag", "--merged", "main").split())
    for text, ran in results:
        tally.run(text, _landed, ws, tags, text, ran)
    rounds = len(count.read_text())
    if neighbour != "alone" and not rounds:
        tally.faults.append("the neighbour never ran")
    if neighbour == "beside an appender":
        lines = Counter(ws.lines(SESSION_FILE))
        lost = [n for n in range(1, rounds + 1) if lines[f"- Outside {n}."] != 1]
        tally.faults += [f"outside line {n} of {rounds} is lost or doubled" for n in lost]
    tally.faults += [finding.message for finding in ws.owner.check().findings]
    ws.git("fsck", "--strict")
    tally.note = f"{rounds:,} rounds of the neighbour" if rounds else ""
    return tally


def _landed(ws, tags, text, ran):
    assert ran.code == 0, ran.err
    assert ran.json["tag"] in tags, "its tag is not on main"
    assert ws.read(ran.json["path"]).count(text) == 1, "it is not in its file exactly once"
    return True
