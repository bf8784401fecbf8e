"""Whose word a change is made on."""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.text.plain import one_line, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

_MAX_NAME_LENGTH = 200


def approver(store: Store, by: str | None) -> tuple[str, str]:
    """Who approves, and how the approval came."""
    caller = store.caller
    name, via = (by, "flag") if one_line(by or "") else (caller.person, caller.via)
    if not (name and via):
        raise Refused(
            "no-approval",
            "This needs a person's approval, and there is no terminal to ask on.",
            "Ask the user. If they agree, name them: --by NAME",
        )
    store.secrets.refuse(name)
    return shorten(one_line(name), _MAX_NAME_LENGTH), via
