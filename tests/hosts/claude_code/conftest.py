import pytest
from hosts.claude_code.project import Project


@pytest.fixture
def project(folder):
    """A repository with a CLAUDE.md, in which gitmem is not installed yet."""
    made = Project(folder.root)
    made.expected_findings = folder.expected_findings
    return made


@pytest.fixture
def installed(project):
    project.install()
    return project
