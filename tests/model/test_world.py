"""A few runs of the model. `make torture` makes 500."""

import pytest
from model.world import fault_of


@pytest.mark.parametrize("seed", [0, 91, 119])
def test_nothing_is_lost_doubled_misfiled_or_shown_to_another_session(tmp_path, seed):
    fault = fault_of(seed, tmp_path)
    assert fault is None, fault
