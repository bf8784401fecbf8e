"""A message's bare text: what is left without the host's wrapping and its own chatter."""

from __future__ import annotations

from gitmem.transcripts.rows import without_spans

OLD_ENVELOPE = " (untrusted metadata):\n```json\n"

_SILENT = ("NO_REPLY", "HEARTBEAT_OK", "ANNOUNCE_SKIP", "REPLY_SKIP")
_OPENCLAW_PROMPTS = (
    "[OpenClaw heartbeat poll]",
    "Read HEARTBEAT.md if it exists",
    "Pre-compaction memory flush.",
    "A new session was started via /new or /reset.",
)
_INTERNAL = ("<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>", "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>")
_WEEKDAYS = ("[Mon ", "[Tue ", "[Wed ", "[Thu ", "[Fri ", "[Sat ", "[Sun ")
_STAMP = r"\[\w{3} \d{4}-\d\d-\d\d \d\d:\d\d(?::\d\d)?(?: [^\]\n]{1,40})?\] ?"


def user_text(text: str) -> str:
    """What an OpenClaw user typed; empty for a prompt that OpenClaw wrote itself."""
    text = without_spans(text, *_INTERNAL).strip()
    while (rest := _after_envelope(text)) is not None:
        text = rest.lstrip()
    return "" if text.startswith(_OPENCLAW_PROMPTS) else text


def assistant_text(text: str) -> str:
    """What the assistant said; empty for a silent reply."""
    text = text.strip()
    for tag in ("think", "thinking"):
        if text.startswith(f"<{tag}>") and f"</{tag}>" in text:
            text = text.partition(f"</{tag}>")[2].lstrip()
    if text.startswith("<final>") and text.endswith("</final>"):
        text = text[len("<final>") : -len("</final>")].strip()
    if text.startswith("[[reply_to") and "]]" in text[:100]:
        text = text.partition("]]")[2].lstrip()
    return "" if text.strip("*`. \n") in _SILENT else text


def _after_envelope(text: str) -> str | None:
    """The text behind one leading piece of envelope, or None when it opens with none."""
    if text.startswith(_WEEKDAYS):
        import re

        if stamp := re.match(_STAMP, text):
            return text[stamp.end() :]
    newline = text.find("\n", 0, 200)
    if newline < 0:
        return None
    heading = text[:newline]
    if not (heading.endswith("⟦openclaw:ctx⟧") or ("(untrusted" in heading and heading[-1] == ":")):
        return None
    if text.startswith("\n```json\n", newline):
        _, fence, rest = text[newline + 1 :].partition("\n```")
        return rest if fence else None
    if heading.startswith("Conversation context"):
        return text.partition("\n\n")[2]
    return None
