"""What a value looks like: how random it is, and whether it only points at a secret."""

import re
from functools import cache

regex = cache(re.compile)  # on first use, and quicker than the cache inside `re`

# Degrees of randomness.
NOTHING = -1  # too short to be a secret, or no text
WORD = 0  # swordfish
NOT_A_WORD = 1  # hunter22, MyDogRex
SCRAMBLED = 2  # letters, digits and signs in turn
RANDOM = 3  # the same, and a dozen long
GENERATED = 4  # no person would make it up
LONG = 5  # generated, and as long as a key
KEY_LIKE = 6  # long, and in both cases, which no hash is

# No password is longer, and it bounds the work spent on judging one value.
_JUDGED = 200
_ELIDED = r"xxxx|\*\*\*|\.\.\.|…|•|redacted|placeholder|example|your[ _-]|[_-]here$"
_REFERENCE = (
    r"\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|[0-9])$|\$[{(]|\$env:|%\w+%$|%\(|[<{\[(].*[>}\])]$"
    r"|<[A-Za-z_-]+$|[\[(][A-Za-z]+$|\{\{|\[\["  # a placeholder or remark cut at its first space
    r"|(?:~|\.\.?)/|/[\w.-]+/|/[a-z]+$|[A-Za-z]:\\|[a-z][a-z0-9+]*://|(?:env|file|keychain|vault):"
    r"|[A-Z][A-Z0-9]*(?:_[A-Z][A-Z0-9]*)+$"  # an environment variable
    r"|[A-Za-z_][A-Za-z_.]*(?:\(\)?$|[(\[][\"'A-Za-z_.]*[)\]]?$)"  # a call or a look-up
    r"|[a-z_][a-z_.]{2,}[A-Za-z_]*[(\[][\w\"'(\[.]*[,)\]]*$"  # the same, cut at its first space
    r"|[a-z_][a-z0-9_]*(?:\.[a-z_]\w*)+\((?:\)|$)"  # a method's call, and any that follow
    r"|[A-Za-z_]+(?:\.[A-Za-z_]+)+$|[\w./-]+\.(?:md|txt|json|env|ya?ml|toml|kdbx|gpg)$"
)
# What people write about a password that has digits or capitals in it, yet is not one.
_DESCRIPTION = (
    r"(?:1password|lastpass|keepass(?:xc)?|bitwarden|nordpass|icloud|macos|github|openclaw"
    r"|secretstr|securestring|charfield"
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
# A step between letters and digits, or a capital that starts no word.
_SWITCH = r"(?<=[0-9])[A-Za-z]|(?<=[A-Za-z])[0-9]|(?<=[a-z])[A-Z](?![a-z]{2})"
_BINARY = r"[\x00-\x08\x0e-\x1f\x7f]|[\udc80-\udcff].*[\udc80-\udcff]"  # chance, in an image
_SYLLABLES = r"(?=.{0,2}[aeiou])[A-Za-z][a-z]{2,}"
_CAMEL_CASE = r"[A-Za-z][a-z]+(?:[A-Z][a-z]+)+"
_EVERY_KIND = r"(?=.*[a-z])(?=.*[0-9])(?=.*[!@#$%^&*])"
_NAME_AND_NUMBER = r"[A-Za-z][a-z]{4,}[0-9]{3,}$"
_IDENTIFIER = r"(?i)[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ADDRESS = (
    r"/|@|#|[\w.+-]+@[\w-]+\.[\w.]+$|[\w./@~-]+\.[a-z][a-z0-9]{1,4}(?:[/#?].*)?$"
    r"|[a-z][a-z._-]+/[a-z][\w./-]*$"
)


def randomness(value: str) -> int:
    value = value[:_JUDGED]
    size = len(value)
    if size < 4 or not regex("[A-Za-z0-9]").search(value) or regex(_BINARY).search(value):
        return NOTHING
    if size < 6 or not regex(_NOT_A_WORD).search(value):
        return WORD
    is_wordy = sum(map(len, regex(_SYLLABLES).findall(value))) > 0.7 * size
    if is_wordy and regex(_CAMEL_CASE).fullmatch(value):
        return NOT_A_WORD
    switches = len(regex(_SWITCH).findall(value))
    if size >= 12 and looks_random(value):
        if is_wordy or size < 16 or switches < max(4, size // 8):
            return RANDOM if switches > 1 or size >= 16 else SCRAMBLED
        if size < 20:
            return GENERATED
        return KEY_LIKE if size >= 24 and value not in (value.lower(), value.upper()) else LONG
    is_mixed = switches >= 3 or regex(_EVERY_KIND).match(value)
    is_chosen = is_mixed or regex(_NAME_AND_NUMBER).match(value)
    return SCRAMBLED if size >= 8 and is_chosen and not _is_hyphenated(value) else NOT_A_WORD


def is_jumbled(value: str) -> bool:
    """Stricter than `looks_random`, which a name with a number in it satisfies."""
    steps = regex(f"{_SWITCH}|(?<=[a-z])[A-Z]").findall(value, 0, _JUDGED)
    return len(steps) >= 3 and looks_random(value)


def _is_hyphenated(value: str) -> bool:
    """A model's name, a time or a slug."""
    return sum(map(value.count, "-_./:")) >= 2


def is_identifier(value: str) -> bool:
    """A commit's hash, or a UUID."""
    return regex(_IDENTIFIER).fullmatch(value) is not None


def is_coin_address(value: str) -> bool:
    return regex("0x[0-9a-fA-F]{40}").fullmatch(value) is not None


def is_address(value: str) -> bool:
    """A path, a host, an e-mail address or a handle."""
    return regex(_ADDRESS).match(value[:_JUDGED]) is not None


def looks_random(value: str) -> bool:
    """Whether some stretch of it is neither a word nor a number, as in a generated key."""
    value = value[:_JUDGED]
    if "xxxxxxxx" in value.lower() or "EXAMPLE" in value:
        return False
    for piece in regex(r"[A-Za-z0-9]{8,}").findall(value):
        if piece.isdigit():
            continue
        if not piece.isalpha() or regex(_ODD_CAPITAL).search(piece):
            return True
    return len(regex(_ODD_CAPITAL).findall(value)) >= 2  # cut into short pieces by - and _


def is_stand_in(value: str) -> bool:
    """Whether it points at a secret, or holds its place, without being one."""
    value = value[:_JUDGED]
    lower = value.lower()
    return bool(
        len(set(value)) < 3
        or regex(_REFERENCE).match(value)
        or regex(_ELIDED).search(lower)
        or regex(_STAND_IN).match(lower)
        or regex(_DESCRIPTION).match(lower)
    )
