import pytest
from support import Workspace, git

from gitmem import Memory


class Fleet:
    """Machines around one bare remote."""

    def __init__(self, first, folder):
        self.folder, self.machines = folder, [first]
        self.remote = folder / "remote.git"
        git(folder, "init", "-q", "--bare", "-b", "main", self.remote)

    def start(self, others=1):
        self.machines[0].memory.sync(str(self.remote), yes=True)
        for _ in range(others):
            self.clone()
        return self.machines

    def clone(self):
        machine = Workspace(self.folder / f"machine{len(self.machines)}")
        Memory().clone(str(self.remote), machine.root)
        self.machines.append(machine)
        return machine

    def settle(self):
        """Sync until all agree, and see that they do."""
        for machine in [*self.machines, *self.machines[:-1]]:
            machine.memory.sync()
        states = [(files(m), m.git("show-ref")) for m in self.machines]
        assert all(state == states[0] for state in states)
        assert not any(b"<<<<<<<" in data for data in states[0][0].values())

    def tamper(self, change):
        """Let `change` work on a plain checkout, and push what it leaves."""
        checkout = self.folder / "plain"
        git(self.folder, "clone", "-q", self.remote, checkout)
        change(checkout)
        git(checkout, "add", "-Af")
        git(checkout, "commit", "-qm", "By hand", "--allow-empty")
        git(checkout, "push", "-qf")


def files(machine):
    found = (p for p in machine.root.rglob("*.md") if ".gitmem" not in p.parts)
    return {str(p.relative_to(machine.root)): p.read_bytes() for p in found}


@pytest.fixture
def fleet(ws, tmp_path):
    fleet = Fleet(ws, tmp_path)
    yield fleet
    for machine in fleet.machines[1:]:
        findings = machine.owner.check().findings
        assert [f for f in findings if f.code not in machine.expected_findings] == []
