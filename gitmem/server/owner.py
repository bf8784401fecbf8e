"""What the page may ask and do, as the person who started it. Each action is one call."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from gitmem.api import Memory, memory_for
from gitmem.errors import BadInput
from gitmem.features.inbox.items import ID_LENGTH
from gitmem.features.report import live
from gitmem.features.report.reading import Data
from gitmem.history.delivery import Applied
from gitmem.opening import open_store
from gitmem.store.listing import read_list
from gitmem.store.project import from_home
from gitmem.store.scope import Caller
from gitmem.text.plain import visible
from gitmem.text.secrets.detect import mask

_OF_ALL_FOLDERS = (live.stamp, live.inbox, live.review, live.search)
_OF_ONE_FOLDER = (live.timeline, live.paths, live.file, live.learned)
PARTS: dict[str, Callable[..., Data]] = {
    part.__name__: part for part in (*_OF_ALL_FOLDERS, *_OF_ONE_FOLDER)
}
ACTIONS: dict[str, Callable[..., Callable[..., Applied]]] = {
    "keep": lambda memory, id: partial(memory.inbox_keep, [_id(id)]),
    "undo": lambda memory, id: partial(memory.inbox_undo, [_id(id)]),
    "fix": lambda memory, id: partial(memory.review, fix=[id]),
    "dismiss": lambda memory, id: partial(memory.review, dismiss=[id]),
    "correct": lambda memory, words, to: partial(memory.correct, words, to=to or None),
    "rollback": lambda memory, change: partial(memory.rollback, [change]),
    "reopen": lambda memory, change: partial(memory.rollback, [change], reopen=True),
    "undo-line": lambda memory, line: partial(memory.rollback, line=[line]),
}
# The fields in which results list what was not done, each with a word for lines that they name.
_NOT_DONE = {
    "skipped": "",
    "left": "",
    "masked": "came back with a mask where a secret stood",
    "reworded": "was reworded since, and stays",
    "kept": "stays, since later lines hang on it",
}


class Owner:
    def __init__(self, directory: str | None, person: str) -> None:
        self._caller = Caller(
            all_sessions=True,
            all_folders=True,
            may_leave_project=True,
            person=person,
            via="page",
            ask=lambda _: True,  # the press was the answer
        )
        # Fails if there is no folder at all. Items' IDs depend on the one that is started from.
        self._directory = memory_for(directory, self._caller).root

    def memory(self, folder: str | None = None) -> Memory:
        """Of one folder, by its name on the page, or else of all."""
        everywhere = memory_for(self._directory, self._caller)
        if folder is None:
            return everywhere
        for root in (everywhere.root, *(each.root for each in read_list()[0])):
            if shown(from_home(root)) == folder:
                return memory_for(root, self._caller.replace(all_folders=False))
        raise BadInput("no-workspace", "gitmem guards no such folder.", "See: gitmem folders")

    def read(self, name: str, given: Mapping[str, str]) -> Data:
        part, values = PARTS[name], dict(given)
        folder = values.pop("folder", "") if part in _OF_ONE_FOLDER else None
        arguments, caller = _arguments(part, values), self._caller
        with open_store(self.memory(folder).root, caller.replace(all_folders=not folder)) as store:
            data = part(store, **arguments)
        return data | {"problems": list(map(shown, dict.fromkeys(store.warnings)))}

    def act(self, name: str, given: Mapping[str, str]) -> Data:
        """The changes that it made, by which it can be taken back, and what it left."""
        action, values = ACTIONS[name], dict(given)
        memory = self.memory(values.pop("folder", None))
        direct = bool(values.pop("direct", ""))
        result = action(memory, **_arguments(action, values))(direct=direct)
        made = [getattr(each, "id", each) for each in getattr(result, "changes", [result.id])]
        notes = [
            f"{each.path}:{each.line} {words}." if words else each
            for field, words in _NOT_DONE.items()
            for each in getattr(result, field, ())
        ]
        return {
            "changes": made if result.commit and getattr(result, "approved", True) else [],
            "paths": [shown(file.path) for file in result.files],
            "notes": list(map(shown, [*notes, *result.warnings])),
        }


def shown(text: str) -> str:
    return visible(mask(text))


def _id(given: str) -> str:
    """A number, or `all`, would refer to the person's last list on a terminal."""
    if not (given.isalpha() and len(given) == ID_LENGTH):
        raise bad_request()
    return given


def _arguments(function: Callable[..., Any], values: dict[str, str]) -> dict[str, Any]:
    signature = inspect.signature(function)
    try:
        signature.bind(None, **values)
        is_number = {name: each.annotation == "int" for name, each in signature.parameters.items()}
        return {name: int(value) if is_number[name] else value for name, value in values.items()}
    except (TypeError, ValueError):
        raise bad_request() from None


def bad_request() -> BadInput:
    return BadInput("bad-call", "The page does not send such a request.", "Reload the page.")
