"""Deleting spare copies, on the owner's word."""

import os
import shutil

from gitmem.errors import BadInput, Refused
from gitmem.store import copies, folder_list, spare
from gitmem.store.copies import NO_SPARE
from gitmem.store.scope import Caller
from gitmem.store.state import State, has_history, home_of
from gitmem.system import disk


def drop(given: str, caller: Caller, yes: bool) -> list[str]:
    """Delete what is kept of a folder that is gone, or of a present one's earlier histories."""
    root = os.path.realpath(os.path.expanduser(given))
    is_there = has_history(root) and os.path.isdir(root)
    places = spare.other_histories(root) if is_there else copies.copies_of(root)
    if not is_there and home_of(root) != root:
        places.append(home_of(root))
    if not places and (is_there or not os.path.exists(folder_list.entry_file(root))):
        problem = "is there, and has no earlier history" if is_there else "is not on the list"
        raise BadInput("nothing-to-drop", f"{root} {problem}.", "See: gitmem folders")
    question = f"This deletes for good what is left of {root}'s past: {', '.join(places)}."
    if places and not yes:
        if caller.ask is None:
            raise Refused("no-confirmation", question, "If the user wants that, add --yes.")
        if not caller.ask(f"{question} Go on?"):
            return []
    with spare.holding(root):
        for place in places:
            spare.remove(place)
    if not is_there:
        shutil.rmtree(copies.place_of(root))
        disk.remove(folder_list.entry_file(root))
    return [f"Deleted {place}." for place in places]


def remove_copies(root: str) -> None:
    """For `uninstall --purge`. No new one is made until the next `install` or `init`."""
    if has_history(root):
        State(root).write(NO_SPARE, "")
    with spare.holding(root):
        for copy in copies.copies_of(root):
            spare.remove(copy)
