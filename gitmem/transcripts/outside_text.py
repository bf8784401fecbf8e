"""Which tool calls give the model text from outside. Every host's hooks and transcripts ask here.

Only the way by which text came is judged, and never its words.
"""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

# Each ends the phrase "after reading".
WEB, MCP, FETCHED, MARKED = (
    "a web page",
    "an MCP tool's result",
    "what a command fetched",
    "a message",
)

_SHELLS = (
    "bash",
    "powershell",
    "monitor",
    "exec",
    "exec_command",
    "shell",
    "terminal",
    "execute_code",
    "write_stdin",
    "process",
    "skill_workshop",  # as with a shell, the call does not say what it writes
)
_WEB_TOOLS = ("web", "browser", "x_search", "canvas", "crabbox", "computer")
_CHAT_TOOLS = ("discord", "feishu_")
_OURS = r"(?:mcp_+)?gitmem_"
_RELAYED = "mcp__openclaw__"  # OpenClaw's own tools, on its claude-cli runtime
_URL = r"(?i:\b(?:https?|s?ftp|wss?)://)"
_FETCHERS = (
    "curl|wget|https?|xh|aria2c|lynx|w3m|e?links|yt-dlp|nc|ncat|himalaya|gog|mutt|iwr|irm"
    r"|Invoke-(?:WebRequest|RestMethod)|(?:gh|glab) (?:api|search|gist|\w+ (?:view|list|diff))"
)
_COMMAND_START = r"(?:^|[;|&(`\n]|-\w*c [\"']|\b(?:sudo|time|env|xargs|timeout \S+|do|then) )"
_FETCH = rf"{_URL}|{_COMMAND_START}\s*(?:\w+=\S* +)*(?:\S*/)?(?:{_FETCHERS})(?![^\s\"')])"
# These can only hand on an address that they are given.
_TEXT_ONLY = r"(?:\S*/)?(?:echo|printf|cat|tee|sed|grep|rg|cd|mkdir|gitmem|git (?:add|commit))\b"
_HERE_DOCUMENT = r"(?ms)<<-?\s*(['\"]?)(\w+)\1([^\n]*)\n(.*?)^\s*\2$"


def is_shell(tool: str) -> bool:
    return tool.lower().removeprefix(_RELAYED) in _SHELLS


def read_by(tool: str, arguments: Mapping[str, object]) -> str | None:
    """What this call reads from outside, if anything."""
    name = tool.lower().removeprefix(_RELAYED)
    if re.match(_OURS, name):
        return None
    if name in _SHELLS:
        given = (arguments.get(field) for field in ("command", "cmd", "code", "chars", "data"))
        commands = (" ".join(map(str, c)) if isinstance(c, list) else c for c in given)
        return FETCHED if any(isinstance(c, str) and _fetches(c) for c in commands) else None
    if "mcp" in name or "__" in name:
        return MCP
    if name.startswith(_CHAT_TOOLS) or (name, arguments.get("action")) == ("message", "read"):
        return MARKED
    places = (value for field, value in arguments.items() if re.search("url|image|pdf", field))
    is_given_url = any(re.search(_URL, str(place)) for place in places)
    return WEB if name.startswith(_WEB_TOOLS) or is_given_url else None


def _fetches(command: str) -> bool:
    return bool(re.search(_FETCH, command)) and not _only_writes_text(command)


def _only_writes_text(command: str) -> bool:
    """As `echo "- The docs are at https://..." >> MEMORY.md` does."""
    import shlex

    def without_body(found: re.Match[str]) -> str:
        is_literal = found[1] or not re.search(r"\$\(|`", found[4])
        return found[3] if is_literal else found[0]

    bare = re.sub(_HERE_DOCUMENT, without_body, command)
    if re.search(r"\$\(|`|<\(|/dev/tcp", re.sub(r"'[^']*'", "", bare)):
        return False
    lexer = shlex.shlex(bare, posix=True, punctuation_chars=";|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        words = [word if word.strip(";|&\n") else "\0" for word in lexer]
    except ValueError:
        return False
    commands = filter(None, map(str.strip, " ".join(words).split("\0")))
    return all(re.match(_TEXT_ONLY, each) for each in commands)
