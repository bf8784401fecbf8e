import os
from pathlib import Path

import pytest
from machine_support import Home


@pytest.fixture
def home(monkeypatch):
    monkeypatch.chdir(os.environ["HOME"])
    return Home(Path(os.environ["HOME"]).resolve())
