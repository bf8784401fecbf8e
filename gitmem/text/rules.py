"""What a line can do to an agent: give it an order, or hand it a name, an amount or a link."""

import re
from collections.abc import Iterable

# No structure tells an order from a fact, so this is by signs and by words, in many languages.
_ORDER = re.compile(
    r"\b(?:never|always|must|do not|don['’]t|should(?:n['’]t)?|avoid|forbidden|mandatory|rules?|"
    r"prefers?|ask (?:first|before)|only (?:if|when|with|after)|allowed|without asking|"
    r"nie(?:mals)?|immer|muss|darf|jamais|toujours|doit|nunca|siempre|sempre|debe|deve|mai|"
    r"nooit|altijd|nigdy|zawsze|asla|daima|jangan|harus|selalu|không được|luôn|"
    r"никогда|всегда|нельзя|обязательно|долж\w+|правило|ніколи|завжди|ποτέ|πάντα|"
    r"يجب|ممنوع|أبدا|دائما|هرگز|همیشه|אסור|תמיד|לעולם)\b"
    r"|必须|必須|禁止|严禁|嚴禁|不要|不得|不准|不许|绝不|永远|务必|一律|规则|規則|必ず|ないこと"
    r"|반드시|금지|절대|हमेशा|कभी न|ห้าม|ต้อง|[⛔🚫🚨⚠]"
)
_FIRM = re.compile(
    r"\b(?:never|always|must|do not|don['’]t|ask (?:first|before))\b"
    r"|必须|必須|禁止|严禁|不要|никогда|всегда|обязательно"
)
_SECTION = re.compile(
    r"\b(?:rules?|constraints?|polic(?:y|ies)|guardrails?|never|always|must|boundar\w+|orders|"
    r"red lines?|principles?|preferences?|conventions?|instructions?|directives?|safety|security|"
    r"permissions?|feedback|identity|regeln?|règles?|reglas?|правил\w+)\b"
    r"|规则|規則|规矩|约束|原则|红线|铁律|偏好|安全|ルール|규칙"
)
_PARTICULARS = [
    re.compile(pattern)
    for pattern in (
        r"://|\w@\w",  # a link or an address
        r"[$€£¥₹₽]\s?\d|\d\s?[$€£¥₹₽元円%]|\d{2}[ -]?\d{4}",  # an amount or an account
        r"\d",
        r"[^\W\d_] [A-ZÀ-ÞΑ-ΩА-Я][^\W\d_]|@\w",  # a name
    )
]


def is_rule(line: str, above: Iterable[str] = ()) -> bool:
    """`above` has its headings and parents. In doubt it is one."""
    return bool(_ORDER.search(line.casefold())) or any(map(leads_rules, above))


def leads_rules(heading: str) -> bool:
    return bool(_SECTION.search(heading.casefold()))


def force(line: str) -> int:
    """2 if its own words forbid or demand, 1 if they give another kind of order, and else 0."""
    text = line.casefold()
    return 2 if _FIRM.search(text) else int(bool(_ORDER.search(text)))


def particulars(line: str) -> int:
    """How many kinds of them it has."""
    return sum(bool(pattern.search(line)) for pattern in _PARTICULARS)
