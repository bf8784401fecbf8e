"""What a script may pass to `Memory`, checked and brought to the values that features take."""

from __future__ import annotations

import os

from gitmem.errors import BadInput

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from gitmem import types

    T = TypeVar("T")

_TEXT, _PATH = ((str,), "a text"), ((str, os.PathLike), "a text or a path")
# By annotation: the classes that it allows, and its name in an error.
_ALLOWED: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(("str", "types.Change", "types.EntryType", "types.Trigger"), _TEXT),
    **dict.fromkeys(("types.Role", "types.Kind", "types.Origin"), _TEXT),
    "types.Path": _PATH,
    "int": ((int,), "a whole number"),
    "bool": ((int, type(None)), "True or False"),  # "no" would count as yes
}
_FUNCTIONS = ("types.Ask", "types.Progress")


def with_checked_arguments(cls: type[T]) -> type[T]:
    """An argument of the wrong class is `BadInput` that names it, before any work begins."""
    for name, method in list(vars(cls).items()):
        if hasattr(method, "__code__") and (name == "__init__" or not name.startswith("_")):
            setattr(cls, name, _checked(method))
    return cls


def _checked(method: Callable[..., Any]) -> Callable[..., Any]:
    def checked(*given: Any, **named: Any) -> Any:
        for name, value in (*zip(method.__code__.co_varnames, given, strict=False), *named.items()):
            annotation = method.__annotations__.get(name, "")
            if annotation.startswith("int") and isinstance(value, float) and name in named:
                value = named[name] = _whole(value)
            classes, wanted = _ALLOWED.get(annotation.removesuffix(" | None"), ((object,), ""))
            may_be_none = annotation.endswith((" | None", ".Change"))
            if not (isinstance(value, classes) or (value is None and may_be_none)):
                raise _wrong(name, wanted, value)
            if annotation.startswith(_FUNCTIONS) and not (value is None or callable(value)):
                raise _wrong(name, "a function", value)
        return method(*given, **named)

    # What `functools.wraps` does; importing that would slow every `tick`.
    for attribute in ("__module__", "__name__", "__qualname__", "__doc__", "__annotations__"):
        setattr(checked, attribute, getattr(method, attribute))
    vars(checked)["__wrapped__"] = method
    return checked


def _whole(number: float) -> float:
    """5.0 is 5, and infinity is more than any count."""
    return 2**62 if number == float("inf") else int(number) if number.is_integer() else number


def _wrong(name: str, wanted: str, value: object) -> BadInput:
    problem = f"{name} must be {wanted}, not {type(value).__name__}."
    return BadInput("bad-call", problem, "See the method's signature.")


def path_text(path: types.Path | None) -> str | None:
    return None if path is None else os.fspath(path)


def texts(given: types.Paths) -> list[str]:
    """One text stands for a list of one, and never for a list of letters."""
    if isinstance(given, str | os.PathLike):
        return [os.fspath(given)]
    if isinstance(given, dict) or not hasattr(given, "__iter__"):
        raise _wrong("This argument", "a text or a list of texts", given)
    listed = list(given)
    for item in listed:
        if not isinstance(item, str | os.PathLike):
            raise _wrong("Each item in a list of texts", "a text", item)
    return [os.fspath(item) for item in listed]


def change_name(given: types.Change) -> str:
    if given is None:
        hint = "Look at the result's `id` first: it is None when nothing was committed."
        raise BadInput("unknown-change", "None names no change.", hint)
    return given


def change_names(given: types.Changes) -> list[str]:
    listed = [given] if given is None or isinstance(given, str) else given
    if not hasattr(listed, "__iter__"):
        raise _wrong("A change", "its ID or its tag", given)
    return texts([change_name(name) for name in listed])


def places_or_changes(given: types.Paths | types.Changes) -> list[str]:
    return texts([change_name(None) if each is None else each for each in _listed(given)])


def item_name(given: types.ItemName) -> str:
    if not isinstance(given, str | int):
        raise _wrong("An item", "its ID or its number", given)
    return str(given)


def item_names(given: types.Items) -> list[str]:
    return [item_name(item) for item in _listed(given)]


def _listed(given: Any) -> list[Any]:
    return list(given) if hasattr(given, "__iter__") and not isinstance(given, str) else [given]


def numbers(given: types.Numbers | None) -> list[int] | None:
    if given is None:
        return None
    listed = list(given) if hasattr(given, "__iter__") else [given]
    if not all(isinstance(number, int) for number in listed):
        raise _wrong("only", "a list of numbers", given)
    return [number for number in listed if isinstance(number, int)]


def when(given: types.When | None) -> str | None:
    """A `datetime` without a zone is local time, as it is everywhere in Python."""
    if given is None or isinstance(given, str):
        return given
    import datetime

    if not isinstance(given, datetime.date):
        raise _wrong("A time", "a text, a date or a datetime", given)
    try:
        return (given.astimezone() if isinstance(given, datetime.datetime) else given).isoformat()
    except (ValueError, OverflowError):
        raise BadInput(
            "bad-time", "That time is out of range.", "Give None for no bound."
        ) from None
