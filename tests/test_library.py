"""`Memory` from a script: its types, and arguments as scripts have them."""

import datetime
import inspect
import re
import typing

import pytest
from mypy import api as mypy
from support import REPOSITORY

import gitmem
from gitmem import BadInput, Memory, types
from gitmem.features.sessions.checkpoint import TRIGGERS
from gitmem.record import Record
from gitmem.text.formats.entries import ENTRY_TYPES
from gitmem.text.formats.message import KINDS, ORIGINS

METHODS = [m for name, m in vars(Memory).items() if inspect.isfunction(m) and name[0] != "_"]


def test_the_manuals_example_type_checks_and_a_misspelt_type_does_not(tmp_path, monkeypatch):
    manual = (REPOSITORY / "docs/commands.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"(?ms)^```python\n(.*?)^```", manual)
    passed_on = "memory.diff(shared.id)\nmemory.inbox_keep([i.n for i in memory.inbox().items])\n"
    (tmp_path / "example.py").write_text(f'{example}{passed_on}memory.wal("x", type="decison")\n')
    monkeypatch.chdir(REPOSITORY)  # for its cache
    report, _, _ = mypy.run(["--strict", str(tmp_path / "example.py")])
    (error,) = [line for line in report.splitlines() if ": error:" in line]
    assert "decison" in error


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.__name__)
def test_every_hint_resolves_and_every_result_can_be_imported(method):
    result = typing.get_type_hints(method, localns={"types": types})["return"]
    assert result is int or getattr(gitmem, result.__name__) is result
    assert next(iter(inspect.signature(method).parameters)) == "self"


def test_the_fields_of_every_result_have_types_that_can_be_imported():
    def within(hint):
        return [hint, *(each for part in typing.get_args(hint) for each in within(part))]

    def is_record(hint):
        return isinstance(hint, type) and not typing.get_args(hint) and issubclass(hint, Record)

    records = set(filter(is_record, vars(types).values()))
    hints = [hint for record in records for hint in typing.get_type_hints(record).values()]
    assert {each for hint in hints for each in within(hint) if is_record(each)} <= records


def test_the_literals_are_what_gitmem_accepts():
    literals = (types.EntryType, types.Trigger, types.Kind, types.Origin)
    assert tuple(map(typing.get_args, literals)) == (ENTRY_TYPES, TRIGGERS, KINDS, ORIGINS)


def test_dates_and_paths_work_as_their_texts_do(ws):
    ws.share("Lantern uses PostgreSQL")
    now, hour = datetime.datetime.now(), datetime.timedelta(hours=1)
    for since in (now - hour, (now - hour).astimezone(datetime.UTC), (now - hour).date()):
        assert len(ws.memory.log(since=since, kind="distill").changes) == 1
    assert ws.memory.log(since=now + hour).changes == []
    assert "PostgreSQL" in ws.memory.show(ws.root / "MEMORY.md", at=now + hour).text
    assert ws.memory.why(ws.root / "MEMORY.md:1").line == 1


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda memory: memory.wal(5), "text must be a text, not int"),
        (lambda memory: memory.wal("x", reason=["y"]), "reason must be"),
        (lambda memory: memory.log(limit="5"), "limit must be a whole number"),
        (lambda memory: memory.log(since=5), "a date or a datetime"),
        (lambda memory: memory.checkpoint(todo=[1]), "list of texts"),
        (lambda memory: memory.distill_propose(None), "None names no change"),
        (lambda memory: memory.rollback(memory.status()), "its ID or its tag"),
        (lambda memory: Memory(5), "directory must be"),
        (lambda memory: Memory(ask=True), "ask must be a function"),
        (lambda memory: memory.forget(text="the plan", yes="no"), "yes must be True or False"),
        (lambda memory: memory.inbox(limit=2.5), "limit must be a whole number"),
        (lambda memory: memory.inbox_keep(None, by="Ada"), "its ID or its number"),
        (lambda memory: memory.diff(memory.snapshot().id), "None names no change"),
        (lambda memory: memory.checkpoint(todo={"ship": "friday"}), "not dict"),
        (lambda memory: memory.rollback(["a", 3]), "must be a text, not int"),
        (lambda memory: memory.log(since=datetime.datetime.min), "out of range"),
    ],
)
def test_an_argument_of_the_wrong_class_is_named(ws, call, named):
    head = ws.head()
    with pytest.raises(BadInput, match=named):
        call(ws.memory)
    assert ws.head() == head
