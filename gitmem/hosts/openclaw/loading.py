"""How much of each start-up file OpenClaw puts into the prompt."""

from __future__ import annotations

from gitmem.store.host import Cap
from gitmem.system import disk
from gitmem.text.document import decode_leniently

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.hosts.openclaw.agents import Agent

# In the order in which they use up the total.
_START_UP_FILES = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "MEMORY.md")
_USER_CAP = 4000  # a setting can only lower it
_SHORTEN = "Move the detail into notes under memory/"


def caps(root: str, agent: Agent) -> Iterator[Cap]:
    remaining = agent.total_cap
    for name in _START_UP_FILES:
        most = min(agent.file_cap, _USER_CAP) if name == "USER.md" else agent.file_cap
        yield _cap(name, most, remaining, "leaves its middle out of the prompt").replace(
            loses="middle"
        )
        remaining -= min(most, remaining, _length(f"{root}/{name}"))
        if name == "USER.md":
            for person in sorted(disk.names_in(f"{root}/users")):
                yield _cap(f"users/{person}/{name}", most, remaining, "loads none of it").replace(
                    loses="all"
                )


def _cap(path: str, most: int, remaining: int, effect: str) -> Cap:
    if remaining < most:
        effect += ", since the files before it have used up the rest of its total"
        hint = f"{_SHORTEN}, or raise bootstrapTotalMaxChars in OpenClaw's settings."
    elif path.endswith("USER.md") and most == _USER_CAP:
        hint = f"{_SHORTEN}."
    else:
        hint = f"{_SHORTEN}, or raise bootstrapMaxChars in OpenClaw's settings."
    effect = f"OpenClaw {effect}"
    most = min(most, remaining)
    return Cap(path=path, most=most, unit="characters", effect=effect, hint=hint, counts_utf16=True)


def _length(path: str) -> int:
    try:
        text = decode_leniently(disk.read(path) or b"").rstrip()
        return len(text.encode("utf-16-le", "replace")) // 2
    except OSError:
        return 0
