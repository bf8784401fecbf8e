import pytest
from hosts.replay import openclaw_workspace


@pytest.fixture
def claw():
    """A workspace where OpenClaw keeps one. `check` has the last word."""
    ws = openclaw_workspace()
    ws.memory.init()
    yield ws
    assert [f for f in ws.owner.check().findings if f.code not in ws.expected_findings] == []
