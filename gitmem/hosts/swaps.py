"""An installer's edits to a settings file, kept so that uninstalling gives back its exact text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitmem.text.matching import common_length

if TYPE_CHECKING:
    from collections.abc import Sequence

Swap = tuple[str, str]  # some text, and what took its place


def between(old: str, new: str) -> Swap:
    """From the first difference to the last."""
    start = common_length(old, new)
    same_end = common_length(old[start:][::-1], new[start:][::-1])
    return old[start : len(old) - same_end], new[start : len(new) - same_end]


def reversed_in(text: str, swaps: Sequence[Swap]) -> str:
    """The file may have been edited since, so check that the result means what it should."""
    for old, new in reversed(swaps):
        text = text.replace(new, old, 1)
    return text
