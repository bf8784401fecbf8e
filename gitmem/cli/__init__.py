"""The `gitmem` command: parse, call `Memory`, print."""

from __future__ import annotations

import gc
import os
import sys


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode:
        from gitmem.system import process

        # File names must read the same in every locale, or one would seem deleted.
        process.restart_in_utf8_mode()
    gc.set_threshold(500_000)  # imports and notes make many objects and little garbage
    bytes(30 << 20)  # glibc now reuses freed blocks up to this size, which halves the page faults
    if sys.argv[1:] in (["hook", "claude-code"], ["hook", "codex"]):
        from gitmem.hosts import source_edits

        if source_edits.is_all_that_came():
            os._exit(0)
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
