"""The `gitmem` command: parse, call `Memory`, print."""

from __future__ import annotations

import os
import sys


def main() -> None:
    from gitmem.cli.dispatch import dispatch

    try:
        code = dispatch(sys.argv[1:])
    except KeyboardInterrupt:
        code = 130
    for stream in (sys.stdout, sys.stderr):
        try:
            if stream:
                stream.flush()
        except OSError:
            continue  # a closed pipe: the work is done all the same
    # Every file is closed and synced by now; tearing the interpreter down only costs time.
    os._exit(code)
