"""The one rule for a secret without a known prefix.

Three things are weighed: what the label says, how tightly the value is tied to it, and how
random the value looks. The more there is of one, the less is needed of the others.
"""

import re
from collections.abc import Iterable, Iterator

from gitmem.text.secrets import labels, values
from gitmem.text.secrets.labels import Label
from gitmem.text.secrets.values import regex

Found = tuple[int, int, str]  # start, end, rule

_ENOUGH = 6
# How a value is tied to its label.
_SET = 3  # password=x, password: "x"
_STATED = 2  # password: x, the password for the router is x, a table's column
_NEAR = 1  # password x, the password was renewed: x
_LOOSE = 0  # somewhere in the next few words

_MOST_WORDS = 6
_WINDOW = 400  # bounds the work for one label

# Closing quotes and Markdown emphasis may stand between a label and its colon.
_CLOSE = r"""[\\"'`*_\]]{0,4}[ \t]{0,40}"""
_REMARK = r"(?:[(（\[][^\n()（）\[\]=]{1,40}[)）\]]" + _CLOSE + ")?"
_OWNER = r"(?: (?:for|of|für|du|del?|d[ao]|para|voor|от|для|к) [^\n:=,;]{1,40}?)?"
_IS = r"(?<=[ \t])(?:is|was|ist|lautet|est?|[éè]|это|to)(?::|(?= ))(?: now| set to)?"
_SIGN = rf"(?P<sign>:=|=>|[:=：|]|{_IS}|(?:[是为為は은는]|(?:已?改|设置?)[为成])[:：]?)"
_OPEN = r"(?:(?:\*\*?|__)(?=[ \t])|\*\*(?!\*))?[ \t]{0,40}(?:\*\*(?=\w))?"
# A bare value ends at a space, a quote, Chinese text or the next `name=` of a query string.
_UNSPACED = r"\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"
_VALUE = (
    r"""(?:\\?(?P<quote>["'`“‘]))?(?P<value>(?(quote)[^\n"'`”’]+|"""
    rf"""(?:[^\s"'`\\&;,{_UNSPACED}]|\\(?![nr"])|[&;,](?![\w ]{{1,30}}=))+))"""
)
_SUFFIX = r"(?P<suffix>(?:[_-]?[A-Za-z0-9]{1,12}+){1,2})??"  # API_KEY_PROD
_CHANGED = r"(?P<verb>(?:(?:was|is|has been) )?(?:changed|set|reset|updated) )?"
_STATEMENT = _SUFFIX + _OWNER + _CLOSE + _REMARK + _CHANGED + _SIGN + _OPEN + _VALUE
_FLAG = "(?P<suffix>)(?P<verb>)(?P<sign> )" + _VALUE
_CANDIDATE = rf"""(?<![^\s"'`“‘(*:=>{_UNSPACED}])[^\s"'`”’“‘()*:=|,;\\{_UNSPACED}]{{8,}}=*"""
_CLAUSE_END = r"[.!?;] |[。；！？|\n\x00-\x08\udc80-\udcff]|<!--|-->|\\n"
_POINTS_AT_VALUE = r"""(?:[:=：→—–是为為は]|->|\s[-/]|\b(?:is|as|to|now))[\s*"'`“‘]*$|[`"“]$"""
_SETS = r"(?i)\b(?:chang|set|reset|updat|switch|rotat)\w* (?:[\w'-]+ ){0,3}$"
# With one of these in between, the value is something about the secret.
_ABOUT = (
    r"(?i)(?<![a-z])(?:ids?|uuid|commits?|sha\d*|hash|checksum|fingerprint|digest|address|contract"
    r"|name|file|path|url|uri|link|branch|version|model|user(?:name)?|prefix|job|run|session"
    r"|ssh-\w+|mint|ticket|issue)(?![a-z])|[a-z]Ids?\b|提交|地址|文件"
)
# With an account's name before it, `pass` is a password and no verdict.
_ACCOUNT = r"(?i)(?<![a-z])(?:user(?:name)?|usr|login|account|e-?mail|ssid|admin)(?![a-z])"
_VERDICT = r"(?i)(?:pass|fail|skipp)(?:ed|ing)?|success|partial|pending|[0-9]+(?:[./][0-9]+%?|%)"
_ENDS_LINE = rf"(?:[_-][A-Za-z0-9]{{1,12}})?{_OWNER}{_CLOSE}{_REMARK}(?P<sign>[:=：]|is:?)?"
_BELOW = (
    rf"{_ENDS_LINE}{_CLOSE}(?:[|>]-?)?[ \t#]*+"
    rf"(?:\n[ \t>]*+(?:(?P<fence>```|~~~)[`~]*+[\w-]*+|[=-]{{3,}}+)?[ \t]*+(?=\n))"
    rf"{{0,{labels.LINES_BETWEEN}}}+"
    r"""\n[ \t>]*+(?:[-*+] +)?(?:\*\*)?(?P<quote>["'`])?(?P<value>[^\s"'`]+?)["'`]?(?:\*\*)?,?"""
    r"[ \t]*+(?![^\n])"
)
_TABLE_RULE = r"\n[ \t>|:]*+-[ \t|:-]*+(?![^\n])"


def find(text: str, found: Iterable[Label]) -> Iterator[Found]:
    """The secrets that follow these labels on their lines."""
    done = 0
    for label in found:
        if label.start < done:
            continue
        pattern = regex(_FLAG if _is_flag(text, label) else _STATEMENT)
        stated = pattern.match(text, label.end, label.end + _WINDOW)
        if stated and stated.end() == label.end + _WINDOW:
            stated = pattern.match(text, label.end) or stated
            done = stated.end()
        if span := (stated and _stated(text, label, stated)) or _nearby(text, label):
            done = max(done, span[1])
            yield *span, label.rule


def _is_secret(label: Label, tie: int, value: str) -> bool:
    needed = _ENOUGH - label.weight - tie
    if label.weight < labels.LIKELY:
        if " " in value or (values.is_coin_address(value) and not label.is_specific):
            return False
        needed = max(needed, values.SCRAMBLED)
    randomness = values.randomness(value)
    if values.is_identifier(value):  # a hash or a UUID is seldom a key, unless the label says so
        randomness = min(randomness, values.GENERATED if label.is_specific else values.RANDOM)
    if randomness < needed or values.is_stand_in(value):
        return False
    return tie >= _STATED or not (values.is_address(value) or _is_name_in_code(value))


def _is_name_in_code(value: str) -> bool:
    is_name = regex(r"[a-z_]\w*(?:[._][a-z_]\w*)+").fullmatch(value)
    return bool(is_name) and values.randomness(value) < values.GENERATED


def _is_code(text: str, before: str, label: Label, start: int, value: str) -> bool:
    """Whether a value without quotes is a name in a program. Nearly any password could be one, so
    the line must be written as code is."""
    if not regex(r"[A-Za-z_]+").fullmatch(value) or values.randomness(value) > values.NOT_A_WORD:
        return False
    after = text[start + len(value) : start + len(value) + _WINDOW].partition("\n")[0].rstrip()
    stem = next(iter(regex(r"[A-Za-z_]+$").findall(before[-40:])), "")
    name = stem + text[label.start : label.end]
    if stem and stem.islower() and name.lower() in value.lower():  # hasPassword: userHasPassword
        return True
    is_argument = after[:1] in (",", ")") and regex(r"\w\([^()]*$").search(before)
    is_declared = regex(r"(?:\b(?:const|let|var|val) |\b(?:self|this)\.)\w*$").search(before)
    is_in_braces = regex(r" ?[,}]").match(after) and regex(r"\{[^{}]*$").search(before)
    is_own_line = after in (",", ";") and regex(r"[ \t]+\w*").fullmatch(before)
    return bool(
        is_argument or is_declared or ((is_in_braces or is_own_line) and value[0].islower())
    )


def _is_flag(text: str, label: Label) -> bool:
    """`--token x`, where a blank does the work of an equals sign."""
    word = text[max(0, label.start - 24) : label.start].rpartition(" ")[2]
    return word.startswith("-") and word.endswith("-") and text.startswith(" ", label.end)


def _stated(text: str, label: Label, match: re.Match[str]) -> tuple[int, int] | None:
    sign, value = match["sign"], _without_punctuation(text, match)
    is_tight = not (text[match.start("sign") - 1].isspace() or text[match.end("sign")].isspace())
    tie = _SET if (sign == "=" and is_tight) or (match["quote"] and sign != "|") else _STATED
    if sign.startswith("to") and not match["verb"]:
        # One changes a password to something, but sends it to someone.
        is_changed = regex(_SETS).search(text, max(0, label.start - 48), label.start)
        tie = tie if is_changed else _NEAR
    if sign == "=" and tie == _STATED and _is_name_in_code(value):
        return None
    if match["suffix"]:
        if regex(_ABOUT).search(match["suffix"]):
            return None
        tie -= 1
    start = match.start("value")
    before = text[max(0, label.start - _WINDOW) : label.start].rpartition("\n")[2]
    if not match["quote"] and _is_code(text, before, label, start, value):
        return None
    if label.weight == labels.LIKELY:
        if regex(_VERDICT).fullmatch(value):
            return None
        is_word_set = sign == "=" and is_tight and len(value) >= 6
        tie += is_word_set or regex(_ACCOUNT).search(before) is not None
    return (start, start + len(value)) if _is_secret(label, tie, value) else None


def _without_punctuation(text: str, match: re.Match[str]) -> str:
    value = match["value"]
    if match["quote"]:
        if text[match.end() : match.end() + 1] in ('"', "'", "`", "”", "’"):
            return value.rstrip("\\ \t")
        value = value.partition(" ")[0]  # the quote never closes
    return _trimmed(value)


def _trimmed(value: str) -> str:
    """Without the punctuation of the sentence around it."""
    if value[-1:].isalnum() or value.endswith(("...", "***")):
        return value
    closers = "".join([pair[1] for pair in ("()", "[]", "{}", "<>") if pair[0] not in value])
    return value.rstrip(".,;:|\\" + closers).removesuffix("**")


def _nearby(text: str, label: Label) -> tuple[int, int] | None:
    """A value within the next few words of the same clause."""
    if label.weight == labels.LIKELY:  # without a colon, `pass` is only a verb
        return None
    limit = label.end + labels.REACH
    stop = regex(_CLAUSE_END).search(text, label.end, limit)
    limit = stop.start() if stop else limit
    for match in regex(_CANDIDATE).finditer(text, label.end, limit + _WINDOW):
        if match.start() >= limit:
            break
        gap = text[label.end : match.start()]
        if len(gap.split()) > _MOST_WORDS or regex(_ABOUT).search(gap) or "://" in gap:
            break
        # After a comma or a second colon, the value may well belong to something else.
        is_one_phrase = sum(map(gap.count, ":：=")) < 2 and not ("," in gap or "，" in gap)
        is_pointed_at = not gap.strip(" \t*`\"'") or regex(_POINTS_AT_VALUE).search(gap)
        value = _trimmed((regex(_CANDIDATE).match(text, match.start()) or match)[0])
        if _is_secret(label, _NEAR if is_one_phrase and is_pointed_at else _LOOSE, value):
            return match.start(), match.start() + len(value)
    return None


def below(text: str, found: Iterable[Label]) -> Iterator[Found]:
    """The secrets that stand alone on the line below a label which ends its own."""
    for label in found:
        match = regex(_BELOW).match(text, label.end)
        if not match or regex(_ABOUT).search(text[label.end : text.find("\n", label.end)]):
            continue
        before = text[max(0, label.start - _WINDOW) : label.start].rpartition("\n")[2]
        is_title = before.lstrip().startswith("#") or len(before.split()) < _MOST_WORDS
        is_marked = bool(match["fence"] or match["quote"])
        value = match["value"]
        if not (match["sign"] or is_title) or regex(r"[:=(]").search(value.rstrip("=")):
            continue
        tie = _STATED if is_marked or match["sign"] else _NEAR
        is_name = values.is_address(value) or _is_name_in_code(value)
        if not is_name and _is_secret(label, tie, value):
            yield *match.span("value"), label.rule


def in_columns(text: str, found: Iterable[Label]) -> Iterator[Found]:
    """The secrets below those of these labels that head a column of a Markdown or CSV table."""
    for label in found:
        start = text.rfind("\n", 0, label.start) + 1
        end = text.find("\n", label.end)
        is_markdown = "|" in text[start:end] and regex(_TABLE_RULE).match(text, end)
        mark = "|" if is_markdown else "\t" if "\t" in text[start:end] else ","
        rest = text[label.end : end].partition(mark)[0]
        if not (is_markdown or start == 0) or not regex(_CLOSE + _REMARK).fullmatch(rest):
            continue
        column, width = text.count(mark, start, label.start), text.count(mark, start, end)
        row = regex(rf"\n([^\n]*{re.escape(mark)}[^\n]*)")
        while width and (line := row.match(text, end)):
            end = line.end()
            cells = line[1].replace("\\|", "__").split(mark)
            if len(cells) > column and (is_markdown or len(cells) == width + 1):
                value = cells[column].strip().strip('`"').removeprefix("**").removesuffix("**")
                value = value.partition(" ")[0].rstrip("`")
                if _is_secret(label, _STATED, value):
                    at = line.start(1) + sum(map(len, cells[:column])) + column
                    at += cells[column].index(value)
                    yield at, at + len(value), label.rule
