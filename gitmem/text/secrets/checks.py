"""The second look at a rule's match: checksums, and telling a value from talk about one.

Imported only once a hint has woken a rule. A check takes the text and the match, and returns
where the secret ends, or None for a false alarm.
"""

from __future__ import annotations

import re
from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_regex = cache(re.compile)  # on first use, and quicker than the cache inside `re`

_ELIDED = r"xxxx|\*\*\*|\.\.\.|…|•|redacted|placeholder|example|your[ _-]|[_-]here$"
_REFERENCE = (
    r"\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|[0-9])$|\$[{(]|\$env:|%\w+%$|%\(|[<{\[(].*[>}\])]$"
    r"|<[A-Za-z_-]+$|[\[(][A-Za-z]+$|\{\{|\[\["  # a placeholder or remark cut at its first space
    r"|(?:~|\.\.?)/|/[\w.-]+/|/[a-z]+$|[A-Za-z]:\\|[a-z][a-z0-9+]*://|(?:env|file|keychain|vault):"
    r"|[A-Z][A-Z0-9]*(?:_[A-Z][A-Z0-9]*)+$"  # an environment variable
    r"|[A-Za-z_][A-Za-z_.]*(?:\(\)?$|[(\[][\"'A-Za-z_.]*[)\]]?$)"  # a call or a look-up
    r"|[A-Za-z_]+(?:\.[A-Za-z_]+)+$|[\w./-]+\.(?:md|txt|json|env|ya?ml|toml|kdbx|gpg)$"
)
# What people write about a password that has digits or capitals in it, yet is not one.
_DESCRIPTION = (
    r"(?:1password|lastpass|keepass(?:xc)?|bitwarden|nordpass|icloud|macos|github|openclaw"
    r"|argon2(?:id|i|d)?|pbkdf2|base64|oauth2?|(?:sha|aes|utf)-?[0-9]+|md5)(?:[-/][a-z/-]+)?$"
    r"|[0-9][0-9+-]*(?:char|digit|bit|byte|word|day|month)[a-z-]*$"
    r"|[0-9]{4}-[0-9]{2}-[0-9]{2}(?:t[0-9:.]+z?)?$|[0-9]{8}-[a-z0-9]{8}$"
)
_STAND_IN = (
    r"(?:(?:my|the|new|old|db|user|some)[ _-]?)?(?:pass(?:word|wd|phrase)?|pwd|pw|secret)$"
    r"|(?:none|null|true|false|empty|blank|unset|unknown|required|optional|string|hidden|masked"
    r"|removed|todo|undefined|value|token|changeme|prompt|x-oauth-basic)$"
    r"|(?:see|ask|in|stored|same|not|from|enter)\s"
)
_ODD_CAPITAL = r"[a-z][A-Z](?![a-z]{2})|[A-Z]{2}[a-z]"  # not as in camelCase
_NOT_A_WORD = r"[0-9]|[a-z][A-Z]|\w[!@#$%^&*+]+\w"
# Tokens that name a page or a document and unlock nothing.
_PUBLIC_TOKEN = r"(?:page|next|continuation|sync|doc|file|folder|node|wiki|obj)[ _-]?$"

_CARD_ISSUERS = (
    r"4[0-9]{15}(?:[0-9]{3})?"  # Visa
    r"|(?:5[1-5][0-9]{2}|222[1-9]|22[3-9][0-9]|2[3-6][0-9]{2}|27[01][0-9]|2720)[0-9]{12}"
    r"|3[47][0-9]{13}"  # American Express
    r"|3(?:0[0-5]|[68][0-9])[0-9]{11}"  # Diners Club
    r"|(?:6011|64[4-9][0-9]|65[0-9]{2}|35[2-8][0-9])[0-9]{12}"  # Discover, JCB
    r"|62[0-9]{14}(?:[0-9]{3})?"  # UnionPay
)
_LUHN_DOUBLED = str.maketrans("0123456789", "0246813579")
_IBAN_COUNTRIES = {
    15: "NO",
    16: "BE",
    18: "DK FI FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
_IBAN_LENGTHS = {code: size for size, codes in _IBAN_COUNTRIES.items() for code in codes.split()}
_IBAN_DIGITS = {ord("A") + n: str(10 + n) for n in range(26)}
# No password is longer, and it bounds the work spent on judging one value.
_JUDGED = 200


def _value(text: str, match: re.Match[str]) -> str:
    """The value as it was typed: the match may have been made on a lower-case copy."""
    return text[match.start("value") : match.end("value")]


def _looks_random(value: str) -> bool:
    """Whether some stretch of it is neither a word nor a number, as in a generated key."""
    value = value[:_JUDGED]
    if "xxxxxxxx" in value.lower() or "EXAMPLE" in value:
        return False
    for piece in _regex(r"[A-Za-z0-9]{8,}").findall(value):
        if piece.isdigit():
            continue
        if not piece.isalpha() or _regex(_ODD_CAPITAL).search(piece):
            return True
    return len(_regex(_ODD_CAPITAL).findall(value)) >= 2  # cut into short pieces by - and _


def _is_stand_in(value: str) -> bool:
    """Whether it points at a secret, or holds its place, without being one."""
    value = value[:_JUDGED]
    lower = value.lower()
    return bool(
        len(set(value)) < 3
        or _regex(_REFERENCE).match(value)
        or _regex(_ELIDED).search(lower)
        or _regex(_STAND_IN).match(lower)
        or _regex(_DESCRIPTION).match(lower)
    )


def _assigned_value(text: str, match: re.Match[str]) -> str:
    """The value without the punctuation of the sentence around it."""
    value = _value(text, match)
    if match["quote"]:
        if text[match.end() : match.end() + 1] in ('"', "'", "`", "”", "’"):
            return value.rstrip("\\ \t")
        value = value.partition(" ")[0]  # the quote never closes
    if value[-1:].isalnum() or value.endswith(("...", "***")):
        return value
    closers = "".join([pair[1] for pair in ("()", "[]", "{}", "<>") if pair[0] not in value])
    return value.rstrip(".,;:|\\" + closers).removesuffix("**")


def _token(text: str, match: re.Match[str]) -> int | None:
    return match.end("value") if _looks_random(_value(text, match)) else None


def _aws_id(text: str, match: re.Match[str]) -> int | None:
    # One id in thirty is all letters. After ASIA, that is more likely a shouted word.
    value = match["value"]
    if value.startswith("AKIA") and value.isalpha():
        return None if "EXAMPLE" in value or "XXXXXX" in value else match.end()
    return _token(text, match)


def _jwt(text: str, match: re.Match[str]) -> int | None:
    return match.end("value") if "." in match["value"] else None


def _basic(text: str, match: re.Match[str]) -> int | None:
    import binascii

    try:
        login = binascii.a2b_base64(_value(text, match) + "==").decode()
    except ValueError:
        return None
    return match.end("value") if ":" in login else None


def _url_password(text: str, match: re.Match[str]) -> int | None:
    value = match["value"]
    is_port = re.match(r"[0-9]{2,5}[?,)]", value)  # host:8080?mail=a@b
    return None if is_port or _is_stand_in(value) else match.end("value")


def _password(text: str, match: re.Match[str]) -> int | None:
    value = _assigned_value(text, match)
    before, after = text[match.start("sign") - 1], text[match.end("sign")]
    is_setting = match["sign"] == "=" and not before.isspace() and not after.isspace()
    if is_setting or (match["quote"] and match["sign"] != "|"):
        plausible = len(value) >= 4 and _regex("[A-Za-z0-9]").search(value)
    else:  # prose follows a colon as often as a value does, so plain words do not count
        plausible = len(value) >= 6 and _regex(_NOT_A_WORD).search(value, 0, _JUDGED)
    return match.start("value") + len(value) if plausible and not _is_stand_in(value) else None


def _assignment(text: str, match: re.Match[str]) -> int | None:
    value = _assigned_value(text, match)
    if len(value) < 12 or " " in value or not _looks_random(value) or _is_stand_in(value):
        return None
    label = match.string[max(0, match.start() - 16) : match.start()]
    is_address = re.fullmatch(r"0x[0-9a-fA-F]{40}", value)  # a coin's contract
    if match[0].startswith("token") and (is_address or re.search(_PUBLIC_TOKEN, label)):
        return None
    return match.start("value") + len(value)


def _card(text: str, match: re.Match[str]) -> int | None:
    digits = match["value"].replace(" ", "").replace("-", "")
    if not _regex(_CARD_ISSUERS).fullmatch(digits):
        return None
    summands = digits[::-2] + digits[-2::-2].translate(_LUHN_DOUBLED)
    total = sum(summands.encode()) - ord("0") * len(summands)
    return None if total % 10 else match.end("value")


def _iban(text: str, match: re.Match[str]) -> int | None:
    head, rest = match["value"], match["rest"]
    size = _IBAN_LENGTHS.get(head[:2], 0) - len(head)
    width = size + (size + 3) // 4 if rest[0] == " " else size  # printed in groups of four
    account, end = rest[:width].replace(" ", ""), match.end() + width
    if len(account) != size or re.match(r"[A-Za-z0-9]", text[end : end + 1]):
        return None
    return end if int((account + head).translate(_IBAN_DIGITS)) % 97 == 1 else None


def _ssn(text: str, match: re.Match[str]) -> int | None:
    digits = match["value"].replace(" ", "").replace("-", "")
    area, group, serial = digits[:3], digits[3:5], digits[5:]
    never_issued = area in ("000", "666") or area >= "900" or group == "00" or serial == "0000"
    return None if never_issued else match.end("value")


CHECKS: dict[str, Callable[[str, re.Match[str]], int | None]] = {
    "token": _token,
    "aws-id": _aws_id,
    "jwt": _jwt,
    "basic": _basic,
    "url-password": _url_password,
    "password": _password,
    "assignment": _assignment,
    "card": _card,
    "iban": _iban,
    "ssn": _ssn,
}
