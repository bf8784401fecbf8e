"""Starting a process after a turn, without the cost of importing `subprocess`."""

import os
import sys

# The pause lets one process serve all the writes of a turn. The shell itself exits at once.
_SCRIPT = '(cd /; sleep 1; exec nice "$0" -P -m "$@") </dev/null >/dev/null 2>&1 &'


def start_soon(module: str, *arguments: str) -> None:
    """Run a module of ours at low priority, in a process that outlives this one."""
    command = ["/bin/sh", "-c", _SCRIPT, sys.executable, module, *arguments]
    try:
        os.waitpid(os.posix_spawn(command[0], command, os.environ, setsid=True), 0)
    except NotImplementedError:  # as in conda's builds of Python
        import subprocess

        subprocess.run(command, start_new_session=True, check=False)
