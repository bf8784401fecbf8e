"""Output. All text passes through `visible` here, so no note can command the terminal."""

from __future__ import annotations

import os
import sys

from gitmem.system import process
from gitmem.text.plain import visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any, TextIO

    from rich.progress import Progress as Bars
    from rich.progress import TaskID

    Line = str | Sequence[str]


class Styled(str):
    """Text with a colour, which only a terminal gets to see."""

    code = ""
    is_hint = False  # gitmem's own advice, and no note's text


def _styled(text: str, code: str) -> Styled:
    styled = Styled(text)
    styled.code = code
    return styled


def bold(text: str) -> str:
    return _styled(text, "1")


def dim(text: str) -> str:
    return _styled(text, "2")


def red(text: str) -> str:
    return _styled(text, "31")


def green(text: str) -> str:
    return _styled(text, "32")


def yellow(text: str) -> str:
    return _styled(text, "33")


def cyan(text: str) -> str:
    return _styled(text, "36")


def hint(text: str) -> str:
    styled = _styled(text, text.code if isinstance(text, Styled) else "0")
    styled.is_hint = True
    return styled


def aimed_at(root: str | None, lines: Iterable[Line]) -> Iterable[Line]:
    """With `-C root` in each command to type, which stands in bold or in a hint."""
    if root is None:
        return lines
    return (
        [_aimed_at(root, part) for part in ([line] if isinstance(line, str) else line)]
        for line in lines
    )


def _aimed_at(root: str, part: str) -> str:
    if not isinstance(part, Styled) or "gitmem " not in part:
        return part
    from gitmem.text.plain import command_in, hint_in

    if part.is_hint:
        return _styled(hint_in(root, part), part.code)
    is_command = part.code == "1" and part.startswith("gitmem ")
    return bold(command_in(root, part)) if is_command else part


def for_an_agent(lines: Iterable[Line]) -> Iterator[Line]:
    """Without the lines that suggest a ruling. A note's own words are never styled so."""
    from gitmem.history.approval import FOR_THE_OWNER, without_rulings

    has_said_so = False
    for line in lines:
        parts = [line] if isinstance(line, str) else line
        own = (p for p in parts if isinstance(p, Styled) and (p.is_hint or p.startswith("gitmem ")))
        if all(without_rulings(part) == part for part in own):
            yield line
        elif not has_said_so:
            has_said_so = True
            yield FOR_THE_OWNER


def hints_for_reader(data: Any) -> Any:
    """The same for JSON, in an agent's shell."""
    if not process.in_agents_shell():
        return data
    from gitmem.history.approval import without_rulings

    def cleaned(value: Any, is_hint: bool) -> Any:
        if isinstance(value, dict):
            return {key: cleaned(item, key in ("hint", "warnings")) for key, item in value.items()}
        if isinstance(value, list):
            return [cleaned(item, is_hint) for item in value]
        return without_rulings(value) if is_hint and isinstance(value, str) else value

    return cleaned(data, False)


def next_step(text: str, command: str) -> Line:
    return [f"{text}: ", bold(f"gitmem {command}")]


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def has_terminal() -> bool:
    return _is_terminal(sys.stdin) and _is_terminal(sys.stderr)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(c) else 1 + (east_asian_width(c) in "WF") for c in text)


def table(rows: Iterable[Sequence[str]], indent: str = "") -> Iterator[Line]:
    """Rows with their columns aligned. A column that is empty throughout takes no room."""
    rows = list(rows)
    widths = [max(_width(visible(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        line = [indent]
        for cell, width in zip(row, widths, strict=True):
            line += [cell, " " * (width - _width(visible(cell)) + 2)] if width else []
        while line and not line[-1].strip():
            line.pop()
        yield line


def print_lines(lines: Iterable[Line], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    has_colour = (
        _is_terminal(stream) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )
    output = []
    for line in for_an_agent(lines) if process.in_agents_shell() else lines:
        for part in [line] if isinstance(line, str) else line:
            text = visible(part)
            output.append(
                f"\x1b[{part.code}m{text}\x1b[0m"
                if has_colour and isinstance(part, Styled)
                else text
            )
        output.append("\n")
    write("".join(output), stream)


def print_json(data: dict[str, Any]) -> None:
    import json

    write(json.dumps(data) + "\n", sys.stdout)


def write(text: str, stream: TextIO | None) -> None:
    """Always UTF-8. A reader that has left changes nothing: the work is done."""
    try:
        if stream and text:
            stream.flush()
            stream.buffer.write(text.encode(errors="replace"))
            stream.buffer.flush()
    except OSError:
        return


class Progress:
    """Bars for long work, and questions, on standard error when that is a terminal."""

    def __init__(self) -> None:
        self._bars: Bars | None = None
        self._tasks: dict[str, TaskID] = {}

    def update(self, task: str, done: int, total: int) -> None:
        if not _is_terminal(sys.stderr):
            return
        if self._bars is None:
            from rich.console import Console
            from rich.progress import Progress as Bars

            self._bars = Bars(console=Console(stderr=True), transient=True)
            self._bars.start()
        if task not in self._tasks:
            self._tasks[task] = self._bars.add_task(task, total=total)
        self._bars.update(self._tasks[task], completed=done, total=total)

    def stop(self) -> None:
        if self._bars:
            self._bars.stop()
        self._bars, self._tasks = None, {}

    def ask(self, question: str) -> bool:
        self.stop()
        write(f"{visible(question)} [y/N] ", sys.stderr)
        return sys.stdin.readline().strip().lower() in ("y", "yes")
