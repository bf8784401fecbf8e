"""A sample of the sweeps in tests/torture."""

import pytest
from torture import crowds, faults
from torture.faults import FULL, KILL
from torture.scenarios import OUTSIDE_LINE, SCENARIOS, Stage

needs_strace = pytest.mark.skipif(not faults.has_strace(), reason="needs strace")


def last(name, *places):
    """Choose among the calls of one name, counted from the end."""
    return lambda calls: [[c for c in calls if c[0].startswith(name)][-n] for n in places]


@needs_strace
@pytest.mark.parametrize(
    ("name", "fault", "choose"),
    [
        ("wal", KILL, last("rename", 2, 3)),  # before the file, and before main
        # Only the first syncs are the same in every run: later ones go by the objects' hashes.
        ("checkpoint", FULL, lambda calls: [("fsync", 2), *last("rename", 2)(calls)]),
        ("distill approve", KILL, last("rename", 3, 5)),  # between two files, and before main
    ],
)
def test_an_interrupted_change_is_whole_or_absent(tmp_path, name, fault, choose):
    tally = faults.sweep(Stage(SCENARIOS[name], tmp_path), fault, choose)
    assert tally.faults == []
    assert (tally.cases, tally.made) == (4, 2)


def test_the_verdict_catches_half_a_change_and_a_lost_edit(tmp_path):
    stage = Stage(SCENARIOS["distill approve"], tmp_path)
    ws = stage.fresh()
    ws.cli(*stage.arguments)
    edited = stage.edit(ws)
    ws.write("MEMORY.md", stage.before["MEMORY.md"] + OUTSIDE_LINE)
    with pytest.raises(AssertionError, match="half applied"):
        stage.judge(ws, edited=edited)
    ws.write("MEMORY.md", stage.after["MEMORY.md"])
    with pytest.raises(AssertionError, match="not kept"):
        stage.judge(ws, edited=edited)


@pytest.mark.parametrize("neighbour", ["beside git gc", "beside an appender"])
def test_writers_at_once_all_land(tmp_path, neighbour):
    tally = crowds.crowd(tmp_path, neighbour, writers=4, writes=2)
    assert (tally.made, tally.faults) == (8, [])
