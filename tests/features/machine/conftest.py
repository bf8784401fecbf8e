import os
from pathlib import Path

import pytest
from machine_support import Home

from gitmem.features.machine import keeper
from gitmem.system import background


@pytest.fixture
def home(monkeypatch):
    """With spare copies. What would be left to another process is done by `home.settle`."""
    monkeypatch.delenv("GITMEM_COPIES")
    monkeypatch.setattr(background, "start_soon", lambda _, root: Home.started.append(root))
    monkeypatch.setattr(keeper, "_SECONDS_BETWEEN_SYNCS", 0)
    monkeypatch.setattr(Home, "started", [])
    monkeypatch.chdir(os.environ["HOME"])
    return Home(Path(os.environ["HOME"]).resolve())
