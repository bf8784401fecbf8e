import os

import pytest
from hypothesis import HealthCheck, settings
from support import Workspace

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


_SHIELDED = (
    "GIT_",
    "GITMEM_",
    "OPENCLAW_",
    "CLAUDE",
    "CODEX_",
    "HERMES_",
    "XDG_",
    "GEMINI_",
    "CURSOR_",
)


@pytest.fixture(autouse=True, scope="session")
def isolated_session(tmp_path_factory):
    """For the fixtures that several tests share."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        isolate(tmp_path_factory, monkeypatch)
        yield


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    isolate(tmp_path_factory, monkeypatch)


def isolate(tmp_path_factory, monkeypatch):
    """Shield every test from the developer's home folder, git settings and agents."""
    for name in list(os.environ):
        if name.startswith(_SHIELDED):
            monkeypatch.delenv(name)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or each process compiles anew
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setenv("GITMEM_DEBUG", "1")
    monkeypatch.setenv("GITMEM_COPIES", "off")  # or each write would leave a process behind


@pytest.fixture
def folder(tmp_path):
    """A folder that is no workspace yet. If it becomes one, `check` has the last word."""
    workspace = Workspace(tmp_path / "workspace")
    workspace.root.mkdir()
    yield workspace
    if workspace.git_dir.is_dir():
        findings = workspace.owner.check().findings
        assert [f for f in findings if f.code not in workspace.expected_findings] == []


@pytest.fixture
def ws(folder):
    """A new workspace."""
    folder.memory.init()
    return folder
