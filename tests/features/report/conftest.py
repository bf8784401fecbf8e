import importlib.util

import pytest
from features.report import chromium


@pytest.fixture(scope="module")
def browser():
    if not (chromium.PROGRAM and importlib.util.find_spec("playwright")):
        pytest.skip("needs Chromium")
    with chromium.launched() as browser:
        yield browser
