"""A sample of the sweeps in tests/torture/machine.py."""

import pytest
from torture import faults, machine


@pytest.mark.skipif(not faults.has_strace(), reason="needs strace")
@pytest.mark.parametrize("name", ["the spare copy", "the way back"])
def test_running_it_again_finishes_it(tmp_path, name):
    def choose(calls):
        return [call for call in calls if call[0].startswith("rename")][-2:-1]

    tally = machine.sweep(name, tmp_path.resolve(), faults.KILL, choose)
    assert (tally.cases, tally.faults) == (1, [])
