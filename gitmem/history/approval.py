"""Whose word a change is made on."""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.text.plain import one_line, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.scope import Caller
    from gitmem.store.workspace import Store

_MAX_NAME_LENGTH = 200
FOR_THE_OWNER = "That is for the user to decide. What waits for them is in their gitmem inbox."
_RULING = (
    r"--(?:by|accept|yes|fix|dismiss|purge)\b"
    r"|gitmem .*\b(?:inbox (?:keep|undo)|distill approve|forget -|uninstall)"
    r"|/gitmem (?:keep|undo|approve|accept|trust|fix|dismiss)"
)


def refuse_agents_shell(caller: Caller) -> None:
    """Call it before whatever approves, accepts, erases or sends memory elsewhere."""
    if caller.in_agents_shell:
        problem = "Only a person can do this, and this is an agent's shell. Nothing was changed."
        raise Refused("agents-shell", problem, FOR_THE_OWNER)


def without_rulings(text: str) -> str:
    """One of gitmem's own hints, for an agent to read: it offers no command that rules."""
    import re

    return FOR_THE_OWNER if re.search(_RULING, text) else text


def approver(store: Store, by: str | None) -> tuple[str, str]:
    """Who approves, and how the approval came."""
    caller = store.caller
    refuse_agents_shell(caller)
    name, via = (by, "flag") if one_line(by or "") else (caller.person, caller.via)
    if not (name and via):
        raise Refused(
            "no-approval",
            "This needs a person's approval, and there is no terminal to ask on.",
            "Name the person who approves: --by NAME",
        )
    store.secrets.refuse(name)
    return shorten(one_line(name), _MAX_NAME_LENGTH), via
