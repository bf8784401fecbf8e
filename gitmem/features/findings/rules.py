"""Which lines tell the agent how to behave. No fix takes one out of a loaded file."""

import re

from gitmem.features.findings.pages import Page

_ORDER = re.compile(
    r"\b(?:never|always|must|do not|don['’]t|should(?:n['’]t)?|avoid|forbidden|mandatory|rules?|"
    r"prefers?|ask (?:first|before)|only (?:if|when|with|after)|"
    r"nie(?:mals)?|immer|muss|jamais|toujours|doit|nunca|siempre|sempre|debe|"
    r"никогда|всегда|нельзя|обязательно|долж\w+|правило)\b"
    r"|必须|必須|禁止|不要|不得|不准|不许|绝不|永远|务必|一律|规则|規則|必ず|ないこと|반드시|금지"
)
_SECTION = re.compile(
    r"\b(?:rules?|constraints?|polic(?:y|ies)|guardrails?|never|always|must|boundar\w+|orders|"
    r"red lines?|principles?|preferences?|conventions?|instructions?|directives?|safety|security|"
    r"feedback|identity|regeln?|règles?|reglas?|правил\w+)\b"
    r"|规则|規則|规矩|约束|原则|红线|铁律|偏好|ルール|규칙"
)


def is_rule(page: Page, index: int) -> bool:
    """In doubt it is one, since a rule that is left where it stands does no harm."""
    note = page.note
    above = (note.bare[i] for i in note.ancestors(index) if i != page.title)
    return bool(_ORDER.search(note.bare[index])) or any(map(_SECTION.search, above))
