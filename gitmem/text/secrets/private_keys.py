"""Where an armoured private key starts and ends: the one secret that spans lines.

Imported only when a text holds the words of a key's header.
"""

import re

_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_HEADER = re.compile(r"-{4,5} ?BEGIN " + _LABEL)
_FOOTER = re.compile(r"-{4,5} ?END " + _LABEL)
_LINE = re.compile(r"[^\r\n]+")
_FIELD = r"(?:Proc-Type|DEK-Info|Version|Comment|Hash|Charset): "
_FIELD_LINE = re.compile(r"\W*+" + _FIELD)
# One word amid quote marks, comment signs, a line number or a string's punctuation.
_WORD_LINE = re.compile(
    r"(?:\\++[rn]){0,2}\W*+(?:[0-9]++[^\w+/=]++)?(?P<word>[A-Za-z0-9+/=]*+)(?:\\++[rn]){0,2}\W*+"
)
_LONG_RUN = re.compile(r"[A-Za-z0-9+/]{40}")
# The rest of a key whose line ends became spaces or a literal \n.
_SAME_LINE = re.compile(
    rf"(?:(?:\\++[rn]|[ \t]){{0,8}}(?:[A-Za-z0-9+/=]{{16,}}+|{_FIELD}[\w,-]++)"
    r"|(?:\\++r)?\\++n[A-Za-z0-9+/=]++(?![ \t]*+\w)| [A-Za-z0-9+/]++=++)*"
)


def find_keys(text: str) -> list[tuple[int, int]]:
    """The span of each key, from its header to its footer or else to its last line of data."""
    headers = list(_HEADER.finditer(text))
    limits = [header.start() for header in headers[1:]] + [len(text)]
    return [
        span
        for header, limit in zip(headers, limits, strict=False)
        for span in _key_spans(text, header, limit)
    ]


def _key_spans(text: str, header: re.Match[str], limit: int) -> list[tuple[int, int]]:
    footer = _FOOTER.search(text, header.end(), limit)
    if footer:
        lines = _LINE.findall(text, header.end(), footer.start())
        if len(lines) < 2 or all(map(_may_be_inside_key, lines)):
            return [(header.start(), footer.end())]
    spans = [(header.start(), _data_end(text, header.end(), limit))]
    if footer:
        # Notes lie before the footer. They stay, but data that resumes after them goes.
        for line in _LINE.finditer(text, spans[0][1], footer.start()):
            alone = line.start() >= spans[-1][1] and _WORD_LINE.fullmatch(line[0])
            if alone and len(alone["word"]) >= 40 and _is_data(alone["word"], False):
                end = _data_end(text, line.start(), footer.start())
                spans.append((line.start() + alone.start("word"), end))
    return spans


def _may_be_inside_key(line: str) -> bool:
    return bool(_WORD_LINE.fullmatch(line) or _LONG_RUN.search(line) or _FIELD_LINE.match(line))


def _data_end(text: str, start: int, limit: int) -> int:
    same_line = _SAME_LINE.match(text, start, limit)
    end = same_line.end() if same_line else start
    after_full_line = end - start >= 40
    for line in _LINE.finditer(text, end, limit):
        if _FIELD_LINE.match(line[0]) and end == start:
            continue
        alone = _WORD_LINE.fullmatch(line[0])
        if not alone:
            break
        word = alone["word"]
        if word and not _is_data(word, after_full_line):
            break
        if word:
            end = line.start() + alone.end("word")
            after_full_line = len(word) >= 40
    return end


def _is_data(word: str, after_full_line: bool) -> bool:
    if len(word) >= 16:
        return not (word.isalpha() and word[1:].islower())
    # A key's last line is short; a one-word note is not padded and has no capital inside.
    return after_full_line and (
        word.endswith("=") or not (word.isupper() or word[1:] == word[1:].lower())
    )
