"""What spares the per-message path its imports, above all the standard library's C halves.

`json` imports `re`, `hashlib` loads OpenSSL, `sqlite3` imports `datetime` and `functools`
imports `collections`. Together they take as long as a whole write, and none of that is
used. Tests hold each stand-in here to the module that it stands in for.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import datetime
    import sqlite3
    from functools import cached_property
    from hashlib import sha1
    from importlib.machinery import ModuleSpec
    from typing import Any
else:

    def __getattr__(name):
        """Loaded on first use; from the whole module on a Python that lacks the half."""
        if name not in ("datetime", "sqlite3", "sha1"):
            raise AttributeError(name)
        try:
            module = _import_sqlite() if name == "sqlite3" else __import__(f"_{name}")
        except ImportError:
            module = __import__("hashlib" if name == "sha1" else name)
        return module.sha1 if name == "sha1" else module

    def _import_sqlite():
        """`_sqlite3` imports `functools` for one `lru_cache`, so it gets the C half of that."""
        if "functools" in sys.modules or "threading" in sys.modules:
            return __import__("_sqlite3")  # nothing to save, or another thread might be fooled
        from _functools import _lru_cache_wrapper as cached

        stand_in = sys.modules["functools"] = type(sys)("functools")
        stand_in.lru_cache = lambda size: lambda compute: cached(compute, size, False, tuple)
        try:
            return __import__("_sqlite3")
        finally:
            del sys.modules["functools"]

    class cached_property:
        def __init__(self, compute):
            self._compute = compute

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            value = vars(instance)[self._compute.__name__] = self._compute(instance)
            return value


__all__ = [
    "LazyModule",
    "OwnModules",
    "cached_property",
    "datetime",
    "json_text",
    "parse_json",
    "sha1",
    "sqlite3",
]


class LazyModule:
    """Stands for a module, and imports it when one of its names is first asked for."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        return getattr(__import__(self._name, fromlist=["_"]), name)


class OwnModules:
    """Finds gitmem's source files by their names, where Python would first list each folder."""

    @staticmethod
    def find_spec(name: str, path: Any, _target: object = None) -> ModuleSpec | None:
        if not name.startswith("gitmem."):
            return None
        stem = f"{path[0]}/{name.rpartition('.')[2]}"
        # A package comes first, as it does for Python.
        for file, folders in ((f"{stem}/__init__.py", [stem]), (f"{stem}.py", None)):
            if os.access(file, os.R_OK):
                # The classes of this module's own spec: `importlib` takes long to import.
                spec_class: Any = type(__spec__)
                loader_class: Any = type(__spec__.loader)
                spec: ModuleSpec = spec_class(name, loader_class(name, file), origin=file)
                spec.has_location, spec.submodule_search_locations = True, folders
                return spec
        return None


class _Lenient:
    """What the C scanner reads off a `json.JSONDecoder`."""

    strict = False
    object_hook = object_pairs_hook = array_hook = None
    parse_float, parse_int, parse_constant = float, int, float


_scanners: list[Any] = []


def parse_json(text: str) -> Any:
    """`json.loads`, allowing raw control characters inside strings."""
    try:
        if not _scanners:
            _scanners.append(__import__("_json").make_scanner(_Lenient))
        value, end = _scanners[0](text, 0)
        if not text[end:].strip(" \t\r\n"):
            return value
    except Exception:  # whatever is unusual, `json` itself judges and words
        pass
    import json

    return json.loads(text, strict=False)


def json_text(value: Any) -> str:
    """`json.dumps`, for dicts with text keys."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json_text(k)}: {json_text(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(json_text, value)) + "]"
    if isinstance(value, str):
        from _json import encode_basestring_ascii

        return encode_basestring_ascii(value)
    if value is None or isinstance(value, int):
        return "null" if value is None else str(value).lower()
    import json

    return json.dumps(value)
