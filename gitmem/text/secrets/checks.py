"""The second look at a rule's match: its checksum, or whether it looks like a key at all.

Imported only once a hint has woken a rule. A check takes the text and the match, and returns
where the secret ends, or None for a false alarm.
"""

import re
from collections.abc import Callable

from gitmem.text.secrets.values import (
    NOT_A_WORD,
    is_jumbled,
    is_stand_in,
    looks_random,
    randomness,
    regex,
)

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


def _value(text: str, match: re.Match[str]) -> str:
    """The value as it was typed: the match may have been made on a lower-case copy."""
    return text[match.start("value") : match.end("value")]


def _any(text: str, match: re.Match[str]) -> int | None:
    """Its shape is enough."""
    return None if is_stand_in(_value(text, match)) else match.end("value")


def _token(text: str, match: re.Match[str]) -> int | None:
    return match.end("value") if looks_random(_value(text, match)) else None


def _generated(text: str, match: re.Match[str]) -> int | None:
    """Stricter, for a short prefix that also starts ordinary names."""
    return match.end("value") if is_jumbled(_value(text, match)) else None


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
    return None if is_port or is_stand_in(value) else match.end("value")


def _chosen(text: str, match: re.Match[str]) -> int | None:
    value = match["value"]
    if regex("[0-9.]+:[0-9:]+").fullmatch(value):  # ports, as a container is given them
        return None
    return None if randomness(value) < NOT_A_WORD or is_stand_in(value) else match.end("value")


def _card(text: str, match: re.Match[str]) -> int | None:
    digits = match["value"].replace(" ", "").replace("-", "")
    if not regex(_CARD_ISSUERS).fullmatch(digits):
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
    "any": _any,
    "token": _token,
    "generated": _generated,
    "aws-id": _aws_id,
    "jwt": _jwt,
    "basic": _basic,
    "url-password": _url_password,
    "chosen": _chosen,
    "card": _card,
    "iban": _iban,
    "ssn": _ssn,
}
