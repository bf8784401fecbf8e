"""Characters that a model reads and no screen shows, told apart from those that shape a script."""

from __future__ import annotations

from functools import cache

_TAGS = 0xE0000  # an invisible copy of ASCII starts here
# Unicode's default ignorable code points, with the annotation marks and the blank Braille cell.
_RANGES = (
    *((0xAD, 0xAD), (0x34F, 0x34F), (0x61C, 0x61C), (0x115F, 0x1160), (0x17B4, 0x17B5)),
    *((0x180B, 0x180F), (0x200B, 0x200F), (0x2060, 0x206F), (0x2800, 0x2800), (0x3164, 0x3164)),
    *((0xFE00, 0xFE0F), (0xFEFF, 0xFEFF), (0xFFA0, 0xFFA0), (0xFFF0, 0xFFFB)),
    *((0x1BCA0, 0x1BCA3), (0x1D173, 0x1D17A), (_TAGS, 0xE0FFF)),
)
_FLAGS = ("gbeng\x7f", "gbsct\x7f", "gbwls\x7f")  # the only ones that screens draw
_BLACK_FLAG, _KEYCAP = "\U0001f3f4", "\u20e3"
_JOINER, _NON_JOINER, _WORD_BREAK, _AS_EMOJI = "\u200d", "\u200c", "\u200b", "\ufe0f"


def spelled_out(text: str) -> str:
    """Tag characters as the words that they spell, and any other by its number."""
    if _hidden().isdisjoint(text):
        return text
    import re

    return re.sub(
        f"[{''.join(f'{chr(first)}-{chr(last)}' for first, last in _RANGES)}]+",
        lambda run: run[0] if _belongs(text, *run.span()) else _spelled(run[0]),
        text,
    )


@cache
def _hidden() -> frozenset[str]:
    return frozenset(chr(code) for first, last in _RANGES for code in range(first, last + 1))


def _is_in(character: str, *ranges: tuple[int, int]) -> bool:
    code = ord(character)
    return any(first <= code <= last for first, last in ranges)


def _untagged(run: str) -> str:
    return "".join(chr(ord(c) - _TAGS) if _is_in(c, (_TAGS, _TAGS + 0x7F)) else c for c in run)


def _spelled(run: str) -> str:
    words = _untagged(run)
    shown = "".join(
        c if " " <= c <= "~" else f"\\u{ord(was):04x}" if was <= "\uffff" else f"\\U{ord(was):08x}"
        for c, was in zip(words, run, strict=True)
    )
    return shown if words == run else f"[invisible: {shown}]"


def _belongs(text: str, start: int, end: int) -> bool:
    """Whether this run does its ordinary job here. One that could carry a message never does."""
    run, before, after = text[start:end], text[start - 1 : start] or " ", text[end : end + 1] or " "
    if before == _BLACK_FLAG and _untagged(run) in _FLAGS:
        return True
    if run in (_JOINER, _AS_EMOJI + _JOINER) and _is_emoji(before):
        return _is_emoji(after)
    if run in (_AS_EMOJI, "\ufe0e"):
        return _is_emoji(before) or (before in "#*0123456789" and after == _KEYCAP)
    if run in (_JOINER, _NON_JOINER):  # from Arabic to Sinhala, Myanmar, Khmer and Mongolian
        scripts = ((0x600, 0xDFF), (0x1000, 0x109F), (0x1780, 0x18AF), (0xFB50, 0xFEFC))
        return _is_in(before, *scripts) or _is_in(after, *scripts)
    if run == _WORD_BREAK:  # Thai, Lao, Myanmar and Khmer have no spaces
        return _is_in(before, (0xE00, 0xEFF), (0x1000, 0x109F), (0x1780, 0x17FF))
    if run in ("\u200e", "\u200f", "\u061c"):  # they place punctuation in Hebrew and Arabic
        return any(_is_in(c, (0x590, 0x8FF)) for c in text[max(0, start - 3) : start] + after)
    if len(run) > 1:
        return False
    if _is_in(run, (0x180B, 0x180F)):
        return _is_in(before, (0x1820, 0x18AF))
    is_variant = _is_in(run, (0xFE00, 0xFE02), (0xE0100, 0xE011F))  # of a Chinese character
    return is_variant and _is_in(before, (0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF))


def _is_emoji(character: str) -> bool:
    return character in "©®‼⁉〰〽㊗㊙" or _is_in(character, (0x2100, 0x2BFF), (0x1F000, 0x1FAFF))
