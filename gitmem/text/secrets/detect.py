"""Find and mask secrets in text.

This runs on every message, so ordinary text must get through on substring tests alone:
`re` and the checks are imported only when one of a rule's hints occurs.
"""

from __future__ import annotations

from gitmem.record import Record
from gitmem.text.document import MASK_PREFIX as MASK_PREFIX
from gitmem.text.secrets import labels
from gitmem.text.secrets.rules import LATE_RULES, PRIVATE_KEY, RULE_NAMES, RULES, prefixed_rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from gitmem.text.secrets.labels import Label
    from gitmem.text.secrets.rules import Rule

    _Span = tuple[int, int, str]  # start, end, rule: far cheaper to make than a Secret

_DIGITS = b"0123456789"
_UPPER = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_LOWER = _UPPER.lower()
_LINE_ENDS = "\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"  # all that `str.splitlines` knows, but \n
_EXACT_ROUNDS = 2
_LONGEST_HEAD = 400
_LONG_RUN = b"a" * 20


def _table(kept: bytes, shapes: bytes) -> bytes:
    """A translation that turns `kept` into `shapes` and every other byte into a space."""
    table = bytearray(b" " * 256)
    for byte, shape in zip(kept, shapes, strict=True):
        table[byte] = shape
    return bytes(table)


_RUN_SHAPES = _table(_DIGITS + _UPPER + _LOWER + b"_-+=.", b"a" * 66 + b".")
_DIGIT_SHAPES = _table(
    _DIGITS + _UPPER + _LOWER + b"-:./+", b"0" * 10 + b"A" * 26 + b"a" * 26 + b"-:./+"
)
_WORD_SHAPES = bytes.maketrans(_UPPER + b"=|", _LOWER + b"::")


class Secret(Record):
    """Where a secret is. It never holds the value, so it is safe to print."""

    rule: str
    start: int
    end: int


def find(text: str, allow: Collection[str] = ()) -> list[Secret]:
    """The secrets in `text`, in order and not overlapping; a span is the value alone.

    `allow` lists false alarms: an exact value, or a rule's name to switch that rule off.
    """
    return [
        Secret(rule=rule, start=start, end=end)
        for start, end, rule in _spans(_uncoloured(text), allow)
    ]


def mask(text: str, allow: Collection[str] = ()) -> str:
    """`text` with `[gitmem:redacted:RULE]` for each secret; lines and line ends are kept."""
    spans = _spans(_uncoloured(text), allow)
    if not spans:
        return text
    parts, position = [], 0
    for start, end, rule in spans:
        parts.append(text[position:start])
        for line in text[start:end].splitlines(keepends=True):
            # Indentation stays, since it is what ties a line to its entry.
            content = line.strip()
            parts.append(line.replace(content, f"{MASK_PREFIX}{rule}]", 1) if content else line)
        position = end
    return "".join(parts) + text[position:]


def _uncoloured(text: str) -> str:
    """Blanks for colour codes, raw or spelled out, whose last letter would join the next word."""
    if "\x1b[" not in text and "\\x1b[" not in text:
        return text
    import re

    return re.sub(r"(?:\x1b|\\x1b)\[[0-9;]{0,40}[mK]", lambda code: " " * len(code[0]), text)


def has_phone_number(text: str) -> bool:
    """Whether `text` seems to hold a phone number. Bare runs of digits are ids, not phones."""
    digits = _ascii(text).translate(_DIGIT_SHAPES).decode()
    if not any(hint in digits for hint in ("+0", "000-0000", "000.0000", "0 000 0", "00 0000")):
        return False
    import re

    pattern = (
        r"(?<![A-Za-z0-9_/.+-])(?<![0-9] )(?:"
        r"\+[1-9](?:[ .()-]{0,2}[0-9]){7,14}"  # international
        r"|(?:1[ .-])?(?:\([2-9][0-9]{2}\) ?|[2-9][0-9]{2}[ .-])[0-9]{3}[ .-][0-9]{4}"  # US
        r"|0[1-9][0-9]{1,3}[ -][0-9]{3,4}[ -]?[0-9]{3,4}"  # with a trunk zero
        r")(?![A-Za-z0-9_]|[.-][0-9])"
    )
    return re.search(pattern, text) is not None


def _spans(text: str, allow: Collection[str]) -> list[_Span]:
    found = []
    if "PRIVATE KEY" in text and PRIVATE_KEY not in allow:
        from gitmem.text.secrets.private_keys import find_keys

        keys = find_keys(text)
        found = [(start, end, PRIVATE_KEY) for start, end in keys if text[start:end] not in allow]

    # Masks, and secrets already found, become line ends, which no rule crosses. So each
    # round sees just what a scan of the masked text would, and masking is idempotent.
    rest = _blank(_blank_masks(text), found)
    rounds = 0
    while fresh := _scan(rest, allow, text if rounds == 0 else None):
        rounds += 1
        if rounds > _EXACT_ROUNDS:
            fresh = _whole_lines(rest, fresh)
        found += fresh
        rest = _blank(rest, fresh)
    return sorted(found)


def _ascii(text: str) -> bytes:
    """One byte for each character, after a space, so that the first word starts like any other."""
    return b" " + text.encode("ascii", "replace")


def _views(text: str) -> dict[str, str]:
    """Simplified copies of the text, in which a substring test says what a regex would."""
    plain = _ascii(text)
    tokens = _long_runs(text, plain.translate(_RUN_SHAPES))
    worded = _ascii(text.replace("：", ":")) if "：" in text else plain
    return {
        "text": text,
        "tokens": tokens,
        "addresses": text if "@" in text else "",
        "runs": _ascii(tokens).translate(_RUN_SHAPES).decode(),
        "digits": plain.translate(_DIGIT_SHAPES).decode(),
        # `**API key** = x` reads `apikey:x`
        "words": worded.translate(_WORD_SHAPES, b" \t\\\"'`*_-]#").decode(),
    }


def _long_runs(text: str, runs: bytes) -> str:
    """Every vendor's token has a long run, with its prefix in it or shortly before."""
    parts, end = [], 0
    while (start := runs.find(_LONG_RUN, end)) >= 0:
        earlier, end = end, runs.find(b" ", start)
        end = len(runs) if end < 0 else end
        parts.append(text[max(0, earlier - 1, start - 64) : end])
    return " ".join(parts)


def _is_hinted(rule: Rule, views: dict[str, str]) -> bool:
    view = views[rule.view]
    for hint in rule.hints:
        if hint in view and any(hint + follower in view for follower in rule.followers):
            return True
    return False


def _scan(text: str, allow: Collection[str], whole: str | None) -> list[_Span]:
    """One pass of the rules over a text whose only line end is \\n.

    `whole` is the same text with its masks, in which the rows of a table are still lines.
    """
    views, lower = _views(text), labels.lowered(text)
    first = _awake(RULES, views, allow)
    last = _awake([*prefixed_rules(views["tokens"]), *LATE_RULES], views, allow)
    matches = [
        *_matches(first, text, lower),
        *_labelled(text, lower, views["digits"], whole),
        *_matches(last, text, lower),
    ]
    ranked = [(m[0], m[1], rank) for rank, m in enumerate(matches) if m[2] not in allow]
    return [
        (start, end, matches[rank][2])
        for start, end, rank in _merge(ranked)
        if text[start:end] not in allow
    ]


def _awake(rules: Iterable[Rule], views: dict[str, str], allow: Collection[str]) -> list[Rule]:
    return [r for r in rules if views[r.view] and _is_hinted(r, views) and r.name not in allow]


def _matches(rules: list[Rule], text: str, lower: str) -> list[_Span]:
    if not rules:
        return []
    from gitmem.text.secrets.checks import CHECKS
    from gitmem.text.secrets.values import regex

    return [
        (match.start("value"), end, rule.name)
        for rule in rules
        for match in regex(rule.pattern).finditer(lower if rule.ignore_case else text)
        if (end := CHECKS[rule.check](text, match))
    ]


def _labelled(text: str, lower: str, shapes: str, whole: str | None) -> list[_Span]:
    on_lines: list[Label] = []
    over_columns: list[Label] = []
    over_lines: list[Label] = []
    line_end = -1
    for start, stem in labels.occurrences(lower):
        if start > line_end:
            line_end = text.find("\n", start)
            line_end = len(text) if line_end < 0 else line_end
            is_head = whole is not None and _may_head_table(whole, start, line_end)
        has_value = labels.may_have_value(text, shapes, start, line_end, stem)
        is_above = whole is not None and _may_have_value_below(whole, start, line_end)
        if (has_value or is_head or is_above) and (
            label := labels.label_at(text, lower, start, stem)
        ):
            on_lines += [label] * has_value
            over_columns += [label] * is_head
            over_lines += [label] * is_above
    if not (on_lines or over_columns or over_lines):
        return []
    from gitmem.text.secrets import labelled

    found = list(labelled.find(text, on_lines))
    if whole and (over_columns or over_lines):
        whole = _with_plain_line_ends(whole)
        cells = [*labelled.in_columns(whole, over_columns), *labelled.below(whole, over_lines)]
        found += [cell for cell in cells if "\n" not in text[cell[0] : cell[1]]]
    return sorted(found, key=lambda span: span[2])  # a password's name wins


def _may_head_table(text: str, start: int, line_end: int) -> bool:
    """A short line above a rule of dashes, or the first line of a CSV file."""
    above = text.rfind("\n", max(0, start - _LONGEST_HEAD), start)
    if (above < 0 and start > _LONGEST_HEAD) or not 0 < line_end - start < _LONGEST_HEAD:
        return False
    if above < 0 and line_end < len(text) - 1 and any(m in text[:line_end] for m in ",\t"):
        return True
    below = text[line_end : line_end + 16].lstrip("\r\n \t>|:")
    return below.startswith("-") and "|" in text[above + 1 : line_end]


def _may_have_value_below(text: str, start: int, line_end: int) -> bool:
    """Near the end of its line, with a line of one word soon after."""
    if line_end - start > labels.REACH:
        return False
    lines = text[line_end : line_end + _LONGEST_HEAD].splitlines()[: 2 + labels.LINES_BETWEEN]
    words = (line.strip(" \t>-*+") for line in lines if "```" not in line and "~~~" not in line)
    first = next(filter(None, words), " ")
    return first.isascii() and " " not in first


def _with_plain_line_ends(text: str) -> str:
    """CRLF reads as a blank and \\n, so that rows follow each other and nothing shifts."""
    return text.replace("\r\n", " \n").replace("\r", "\n")


def _merge(matches: list[tuple[int, int, int]]) -> list[tuple[int, int, int]]:
    """Join overlapping matches, so that no part of either shows, under the better rank."""
    merged: list[tuple[int, int, int]] = []
    for start, end, rank in sorted(matches):
        if merged and start < merged[-1][1]:
            last = merged[-1]
            merged[-1] = (last[0], max(last[1], end), min(last[2], rank))
        else:
            merged.append((start, end, rank))
    return merged


def _blank_masks(text: str) -> str:
    for line_end in _LINE_ENDS:
        text = text.replace(line_end, "\n")
    if MASK_PREFIX in text:
        # Only real names: a secret dressed up as a mask is still a secret.
        for name in RULE_NAMES:
            marker = f"{MASK_PREFIX}{name}]"
            text = text.replace(marker, "\n" * len(marker))
    return text


def _blank(text: str, spans: list[_Span]) -> str:
    parts, position = [], 0
    for start, end, _ in spans:
        parts += [text[position:start], "\n" * (end - start)]
        position = end
    return "".join(parts) + text[position:]


def _whole_lines(text: str, spans: list[_Span]) -> list[_Span]:
    """Widen spans to their lines, to end a chain in which each mask uncovers one more secret."""
    widened: list[_Span] = []
    for start, end, rule in spans:
        if not widened or start >= widened[-1][1]:
            line_end = text.find("\n", end)
            line_start = text.rfind("\n", 0, start) + 1
            widened.append((line_start, len(text) if line_end < 0 else line_end, rule))
    return widened
