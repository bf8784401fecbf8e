"""Users, processes and signals. Their modules load on use, since few calls need them."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")


class TooSlow(BaseException):
    """Not an Exception, or code that outlasts one broken part would swallow it."""


def other_owner(path: str) -> str | None:
    """The name of the user who owns `path`, unless this process runs as that user."""
    owner = os.stat(path).st_uid
    if owner == os.geteuid():
        return None
    import pwd

    try:
        return pwd.getpwuid(owner).pw_name
    except KeyError:
        return f"#{owner}"


def user_name() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"user {os.getuid()}"


def start_detached(module: str, *arguments: str) -> None:
    """Run a module of ours in a process of its own, which outlives this one."""
    import subprocess

    # A shell that exits at once leaves us no child to wait for.
    script = '"$0" -P -m "$@" </dev/null >/dev/null 2>&1 &'
    command = ["/bin/sh", "-c", script, sys.executable, module, *arguments]
    # Not `os.posix_spawn`: some builds of Python, such as conda's, cannot start a session with it.
    subprocess.run(command, start_new_session=True, check=False)


def lower_priority() -> None:
    os.nice(10)


def restart_in_utf8_mode() -> None:
    os.execv(sys.executable, [sys.executable, "-Xutf8", "-Pm", "gitmem", *sys.argv[1:]])


def kill(pid: int, *, with_group: bool) -> None:
    import signal

    try:
        (os.killpg if with_group else os.kill)(pid, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        return  # it has ended by itself


def within(seconds: int, work: Callable[[], T]) -> T:
    """The work's result, or `TooSlow`. For the main thread only."""
    import signal

    def give_up(*_: object) -> None:
        raise TooSlow

    earlier = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(seconds)
    try:
        return work()
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, earlier)


_AGENT_MARKS = (
    *("OPENCLAW_SHELL", "CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"),
    *("HERMES_SESSION_ID", "HERMES_SESSION_KEY", "GEMINI_CLI", "CURSOR_AGENT"),
)


def in_agents_shell(but: tuple[str, ...] = ()) -> bool:
    """By the marks that hosts set. `GITMEM_SESSION` is none, since start-up scripts set it.

    A hook names in `but` the marks that its host sets for hooks too.
    """
    return any(os.environ.get(mark) for mark in _AGENT_MARKS if mark not in but)
