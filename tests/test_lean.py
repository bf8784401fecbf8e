import hashlib
import json
import pkgutil
import sqlite3
import subprocess
import sys
from importlib import import_module
from importlib.machinery import PathFinder

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gitmem
from gitmem import lean

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(values, st.sampled_from(["", " ", "\n"]))
def test_json_is_written_and_read_as_the_library_does(value, padding):
    assert lean.json_text(value) == json.dumps(value)
    assert lean.parse_json(padding + json.dumps(value) + padding) == value


@pytest.mark.parametrize("text", ["", "{", '{"a": 1} x', '"\\x"', "[1,]"])
def test_bad_json_raises_the_librarys_error(text):
    with pytest.raises(json.JSONDecodeError):
        lean.parse_json(text)


def test_the_other_halves():
    assert lean.sha1(b"a").digest() == hashlib.sha1(b"a").digest()
    assert (lean.sqlite3.connect, lean.sqlite3.Error) == (sqlite3.connect, sqlite3.Error)


def test_own_modules_are_found_as_python_finds_them():
    names = [module.name for module in pkgutil.walk_packages(gitmem.__path__, "gitmem.")]
    assert {"gitmem.cli", "gitmem.text.lines.align"} < set(names)
    for name in (*names, "gitmem.nothing"):
        path = import_module(name.rpartition(".")[0]).__path__
        assert lean.OwnModules.find_spec(name, path) == PathFinder.find_spec(name, path)
    assert lean.OwnModules.find_spec("json", None) is None


def test_sqlite_works_without_functools_and_leaves_the_real_one_for_later():
    script = """
import sys
from gitmem.lean import sqlite3
assert "functools" not in sys.modules
connection = sqlite3.connect(":memory:", cached_statements=2)
assert [connection.execute(f"SELECT {n % 3}").fetchone()[0] for n in range(6)] == [0, 1, 2] * 2
connection.close()
import functools
assert functools.reduce and functools.lru_cache(4)(abs).cache_info().maxsize == 4
"""
    subprocess.run([sys.executable, "-S", "-c", script], cwd=gitmem.__path__[0] + "/..", check=True)
