"""One inbox over a machine's quiet folders."""

import os
import time
from unittest import mock

from timing import GITMEM, Case, judge, measure

from gitmem import Memory


def _home(home, folders):
    variables = {"HOME": str(home), "XDG_DATA_HOME": str(home / "data")}
    with mock.patch.dict(os.environ, variables):
        for number in range(folders):
            root = home / f"folder-{number}"
            (root / "memory").mkdir(parents=True)
            for name in ("MEMORY.md", *(f"memory/2026-01-0{day}.md" for day in range(1, 10))):
                (root / name).write_text("- A line of an ordinary note about the garden.\n" * 20)
            Memory(root).init()
    return variables


def folders(scratch):
    command = [GITMEM, "inbox", "--all-folders"]
    few, many = cases = [
        Case(
            f"inbox --all-folders, {number} quiet folders",
            *(command, scratch, must, _home(scratch / f"home-{number}", number)),
            prints=b"Nothing waits",
        )
        for number, must in ((30, 10), (300, None))
    ]
    time.sleep(2)  # files changed more recently than this are read again by every scan
    measure(cases, 7)
    judge("300 folders against 30, times", many.median / few.median, 10)
