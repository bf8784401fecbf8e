"""Where this installation keeps its hooks, and how a host can start it."""

from __future__ import annotations

import os
import sys

from gitmem.text.plain import shell_word

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def hooks_dir() -> str:
    """Inside the package in a wheel, beside it in a checkout."""
    inside = f"{_PACKAGE}/hooks"
    return inside if os.path.isdir(inside) else f"{os.path.dirname(_PACKAGE)}/hooks"


def command() -> list[str]:
    """By absolute path, since a host has its own PATH. Links stay: they outlive an upgrade."""
    for path in (sys.argv[0], f"{os.path.dirname(sys.executable)}/gitmem"):
        if os.path.basename(path) == "gitmem" and os.path.isfile(path) and os.access(path, os.X_OK):
            return [os.path.abspath(path)]
    return [sys.executable, "-P", "-m", "gitmem"]  # -P: never a gitmem/ of the current folder


def command_line() -> str:
    return " ".join(map(shell_word, command()))


def guarding_hook(host: str) -> str:
    """The hook before a tool call. If gitmem cannot be run at all, the shell refuses for it."""
    from gitmem.features.turn.guard import MAY_BE_GUARDED

    reason = "gitmem guards this file and cannot be run. The user must install it again."
    reply = f'{{"decision":"block","reason":"{reason}","systemMessage":"{reason}"}}'
    # Not any path of the event: the transcript's lies among the host's own files too.
    written = r'("(file_)?path": ?"|File: )([^"\\]*/)?' + MAY_BE_GUARDED.removeprefix("(^|/)")
    guarded = f'{written}|"tool_name": ?"(memory|skill_manage)"'
    script = 'e=$(cat) p=$1 r=$2; shift 2; printf %s "$e" | "$@" || '
    script += '{ printf %s "$e" | grep -Eq "$p" && echo "$r"; exit 0; }'
    words = " ".join(map(shell_word, (script, "gitmem", guarded, reply)))
    return f"sh -c {words} {command_line()} hook {host}"
