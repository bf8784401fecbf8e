"""How a file's lines are to be read, and whether they can be changed one by one at all."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

MARKDOWN = "markdown"
DIARY = "diary"  # Markdown whose lines are records of a day, so that none replaces another
ENTRIES = "entries"  # parted by `§` lines, as Hermes Agent's files are
RECORDS = "records"  # each line stands by itself, as in JSON Lines

ENTRY_SEPARATOR = "§"
_MARKDOWN_SUFFIXES = ("md", "markdown", "mdx", "mdc", "qmd")
_PLAIN_SUFFIXES = ("", "txt", "text", "org", "rst", "adoc")


def is_prose(path: str, lines: Sequence[str] = ()) -> bool:
    """Whether lines of this file can be taken out and put in. Any other changes whole.

    The lines only matter where the name leaves it open, as with `last-run.txt`.
    """
    name = path.rpartition("/")[2].lower()
    suffix = name.rpartition(".")[2] if "." in name else ""
    if suffix not in _PLAIN_SUFFIXES:
        return suffix in _MARKDOWN_SUFFIXES
    text = "\n".join(lines).strip()
    is_one_value = text.isascii() and len(text.split()) == 1
    if text.startswith("#!") or is_one_value or (text and not any(map(str.isalpha, text))):
        return False
    if text.startswith(("{", "[")):
        import json

        try:
            json.loads(text, strict=False)
        except (ValueError, RecursionError):
            return True
        return False
    return True


def is_json_lines(path: str) -> bool:
    """Not prose, but each line is a whole record, so two versions may merge by line."""
    return path.lower().endswith((".jsonl", ".ndjson"))
