"""`gitmem open` as a real process."""

import contextlib
import re
import signal
import subprocess
import sys


@contextlib.contextmanager
def served(folder, *arguments, command=(sys.executable, "-m", "gitmem")):
    """The process, with its `link`. It is ended by Ctrl-C, and then has its `output`."""
    process = subprocess.Popen(
        [*command, "open", *(arguments or ["--no-browser"])],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # A job in a shell's background hands down that Ctrl-C is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        first = process.stdout.readline()
        assert "http://" in first, first + process.stdout.read()
        process.link = re.search(r"http://\S+", first)[0]
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        process.output = process.stdout.read()
        process.stdout.close()
        process.wait(60)
