"""The words that announce a secret, and how strongly. `labelled.py` weighs what follows them.

This runs on every message, so it uses substring tests alone.
"""

from __future__ import annotations

PASSWORD, ASSIGNMENT = "password", "secret-assignment"  # the names in their masks

# What a label says of its value. People choose passwords, so those need not look random.
SURE, LIKELY, POSSIBLE, WEAK = 3, 2, 1, -1
REACH = 72  # characters from a label to the start of its value
LINES_BETWEEN = 3  # blank lines and a fence, between a label and a value below it

_WORDS = {
    SURE: "password passwort passwd passphrase passcode pwd pw pswd psw pword p/w psk"
    " kennwort wachtwoord senha parola"
    " salasana heslo adgangskode passord contraseña hasło şifre lösenord jelszó парол"
    " 密码 密碼 口令 パスワード 暗証番号 비밀번호 비번"
    " סיסמה المرور पासवर्ड รหัสผ่าน khẩu passe",
    LIKELY: "pass clave",
    POSSIBLE: "token secret credential authorization schlüssel токен секрет ключ"
    " 密钥 密鑰 秘钥 金鑰 令牌 トークン 토큰",
    WEAK: "key auth chave clé キー 키",
}
_SHORTEST = ("pw", "psw", "psk", "p/w")
_WHOLE_WORDS = (
    *("pass", "passe", "key", "auth", "senha", "clave", "chave", "clé", "parola", "pword"),
    *_SHORTEST,
)
_ASCII, _DASH = bytes(range(128)), "—".encode()
# Each word with its weight, under the start that it shares with others: one search finds them.
_STEMS: dict[str, list[tuple[str, int]]] = {}
for _weight, _words in _WORDS.items():
    for _word in _words.split():
        _stem = _word[:4] if _word[:4] in ("pass", "auth") else "pw" if _word == "pwd" else _word
        _STEMS.setdefault(_stem, []).append((_word, _weight))
_PLAIN_STEMS = [stem for stem in _STEMS if stem.isascii()]
_FOREIGN_LETTERS = {s: s.encode().translate(None, _ASCII) for s in _STEMS if not s.isascii()}

# The word before a label can make it a credential's, or something that unlocks nothing.
_CREDENTIAL_KINDS = (
    *("api", "secret", "access", "private", "auth", "app", "master", "signing", "encryption"),
    *("license", "licence", "subscription", "admin", "service", "client", "bot", "gateway"),
    *("refresh", "bearer", "recovery", "webhook"),
)
_HARMLESS_KINDS = frozenset(
    "page next continuation sync doc file folder node wiki obj public publishable pub"  # noqa: SIM905
    " idempotency primary foreign cache sort partition dedupe dedup object image".split()
)
_COUNTED_PASSES = frozenset("n num first second last is all test tests one".split())  # noqa: SIM905


class Label:
    """`is_specific`: it names a credential, as `API key` does and `token` alone does not."""

    __slots__ = ("end", "is_specific", "start", "weight")

    def __init__(self, start: int, end: int, weight: int, is_specific: bool) -> None:
        self.start, self.end, self.weight, self.is_specific = start, end, weight, is_specific

    @property
    def rule(self) -> str:
        return PASSWORD if self.weight >= LIKELY else ASSIGNMENT


def lowered(text: str) -> str:
    """In lower case, with every character in its place."""
    return text.replace("İ", "I").lower()  # the one letter whose lower case is longer


def occurrences(lower: str) -> list[tuple[int, str]]:
    """Where each stem stands, in order."""
    stems = [stem for stem in _PLAIN_STEMS if stem in lower]
    if not lower.isascii():
        # Dashes are in every entry, and in no label.
        foreign = lower.encode(errors="ignore").translate(None, _ASCII).replace(_DASH, b"")
        stems += [s for s, letters in _FOREIGN_LETTERS.items() if foreign and letters in foreign]
    found = []
    for stem in stems:
        at = lower.find(stem)
        while at >= 0:
            found.append((at, stem))
            at = lower.find(stem, at + 1)
    return sorted(found)


def may_have_value(text: str, shapes: str, start: int, line_end: int, stem: str) -> bool:
    """A quick look at what follows a stem. `shapes` has 0, A and a for digits and letters."""
    end = min(line_end, start + len(stem) + REACH + 24)
    comment = text.find("<!--", start, end)
    end = end if comment < 0 else comment
    rest = shapes[start + len(stem) : end + 1]
    if "0a" in rest or "a0" in rest or "A0" in rest or "0A" in rest or "aA" in rest:
        return True
    if _STEMS[stem][0][1] < LIKELY:
        return False
    after = text[start:end]
    return "0" in rest or any(sign in after for sign in "=\"'`“‘!@#$%^&*+")


def label_at(text: str, lower: str, start: int, stem: str) -> Label | None:
    """The label that an occurrence is part of, if it is one."""
    spellings = (pair for pair in _STEMS[stem] if lower.startswith(pair[0], start))
    word, weight = next(spellings, ("", 0))
    end = _word_end(text, lower, start + len(word), word) if word else None
    if end is None:
        return None
    before = lower[max(0, start - 16) : start]
    is_glued = before[-1:].isascii() and before[-1:].isalnum()
    is_specific = before.rstrip(" _-").endswith(_CREDENTIAL_KINDS)
    is_camel = text[start].isupper() and text[start - 1].islower()
    if is_glued and word in _WHOLE_WORDS and not (is_specific or is_camel):
        return None  # bypass, monkey
    if word in _SHORTEST and not before[-3:].replace("\n", "").replace("\t", "").isprintable():
        return None  # so few letters come together by chance in any binary file
    kind = _word_before(text, start)
    is_variable = before.endswith("_") and text[start:end].isupper()
    if weight < LIKELY and (kind in _HARMLESS_KINDS or _is_session_key(kind, word, is_variable)):
        return None
    if word == "passe" and kind != "de":
        return None
    if word == "pass" and before.endswith("_"):
        weight = WEAK if kind in _COUNTED_PASSES else SURE
    if weight == WEAK and (is_specific or is_variable):
        weight = POSSIBLE
    return Label(start, end, weight, is_specific or is_variable)


def _is_session_key(kind: str, word: str, is_variable: bool) -> bool:
    return kind == "session" and word == "key" and not is_variable


def _word_end(text: str, lower: str, end: int, word: str) -> int | None:
    """Past a plural or a case ending. None if the word goes on to be another."""
    if "а" <= word[0] <= "я":
        limit = end + 2
        while end < limit and "а" <= lower[end : end + 1] <= "я":
            end += 1
        return None if "а" <= lower[end : end + 1] <= "я" else end
    if not word[-1].isascii():
        return end
    end += lower.startswith("s", end)
    following = text[end : end + 1]
    is_camel = following.isupper() and text[end - 1].islower()
    return None if following.isascii() and following.isalpha() and not is_camel else end


def _word_before(text: str, start: int) -> str:
    """`page` in `next_page_token`, `nextPageToken` and `page token`."""
    end = start - (text[start - 1 : start] in (" ", "_", "-"))
    first = end
    while first > max(0, end - 16) and text[first - 1].isascii() and text[first - 1].isalpha():
        first -= 1
        if text[first].isupper() and text[first + 1].islower():
            break
    return text[first:end].lower()
