import time
from unittest import mock

import pytest


class Notes:
    """A workspace whose notes can be written in the past."""

    def __init__(self, ws):
        self.ws = ws

    def write(self, path, text, days_ago=0):
        with mock.patch("time.time", return_value=time.time() - days_ago * 86_400):
            self.ws.record(path, text)

    def found(self, code=None):
        findings = self.ws.memory.review().findings
        return [f for f in findings if (f.code == code if code else f.remedy)]

    def fix(self, *findings):
        return self.ws.memory.review(fix=[finding.id for finding in findings], by="Ada")

    def keep_all(self):
        if self.ws.memory.inbox().items:
            self.ws.memory.inbox_keep("all", by="Ada")

    def files(self):
        root = self.ws.root
        return {str(f.relative_to(root)): f.read_bytes() for f in root.rglob("*.md")}


@pytest.fixture
def notes(ws):
    return Notes(ws)
