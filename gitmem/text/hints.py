"""Commands that a person is told to type, made to work from outside their workspace."""

from __future__ import annotations

import re

from gitmem.text.plain import shell_word


def command_in(root: str, command: str) -> str:
    """`command` starts with `gitmem`. One that names its folder already stays as it is."""
    words = command.removeprefix("gitmem ")
    if words.startswith(("-C ", "clone ", "demo")):
        return command
    return f"gitmem -C {shell_word(root)} {words}"


def hint_in(root: str, hint: str) -> str:
    """In a sentence, a command stands after a colon or between backticks."""
    return re.sub(r"(?:(?<=: )|(?<=`))gitmem \S+ ?", lambda m: command_in(root, m[0]), hint)
