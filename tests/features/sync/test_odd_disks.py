"""Disks that take two spellings for one name, and disks with fixed modes."""

import unicodedata

import odd_disks
import pytest
from support import Workspace

from gitmem import Memory, Refused

ROSES, TOOLS = "- Roses need sun\n- Prune in March\n", "- The spade is in the shed\n"
COMPOSED = "memory/topics/café.md"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)
SPELLINGS = [
    ("memory/topics/Garden.md", "memory/topics/garden.md"),
    ("memory/topics/garden.md", "memory/topics/Garden.md"),
    (COMPOSED, DECOMPOSED),
    ("memory/Topics/garden.md", "memory/topics/garden.md"),
]


def notes(machine):
    files = (machine.root / "memory").rglob("*.md")
    return {str(file.relative_to(machine.root)): file.read_text() for file in files}


def recorded(machine):
    names = machine.git("ls-tree", "-rz", "--name-only", "main", "memory").split("\0")
    return {name: machine.git("show", f"main:{name}") for name in names if name}


def rename(machine, old, new):
    (machine.root / new).parent.mkdir(exist_ok=True)
    (machine.root / old).rename(machine.root / new)


@pytest.fixture
def mac(fleet, ws, monkeypatch):
    """Makes the second machine, on a disk that ignores spelling."""

    def cloned():
        odd_disks.ignore_spelling(monkeypatch, fleet.folder / "machine1")
        return fleet.start()[1]

    return cloned


@pytest.mark.parametrize(("old", "new"), SPELLINGS)
@pytest.mark.parametrize("added", ["", "- And water\n"])
def test_a_rename_that_changes_only_the_spelling_arrives(ws, mac, old, new, added):
    ws.record(old, ROSES)
    other = mac()
    rename(ws, old, new)
    ws.append(new, added)
    for machine in (ws, other, other, ws):
        machine.memory.sync()
    assert notes(ws) == notes(other) == recorded(other) == {new: ROSES + added}
    assert other.memory.verify().alarms == 0


def test_such_a_rename_made_on_that_disk_is_recorded_and_can_be_undone(ws, mac):
    old, new = SPELLINGS[0]
    ws.record(old, ROSES)
    other = mac()
    rename(other, old, new)
    made = other.memory.snapshot()
    assert recorded(other) == {new: ROSES} and made.alarms == 0
    other.memory.rollback(made.id)
    assert notes(other) == recorded(other) == {old: ROSES}


@pytest.mark.parametrize(("first", "second"), SPELLINGS)
@pytest.mark.parametrize("by_clone", [False, True])
def test_two_names_that_it_cannot_tell_apart_stay_two_notes(ws, mac, first, second, by_clone):
    ws.record(first, ROSES)
    if by_clone:
        ws.record(second, TOOLS)
    other = mac()
    if not by_clone:
        ws.record(second, TOOLS)
        ws.memory.sync()
        (skipped,) = other.memory.sync().skipped
        assert skipped.path == second and first in skipped.reason
    ((here, text),) = notes(other).items()
    other.append(here, "- Added here\n")
    for machine in (other, ws, other):
        machine.memory.sync()
    assert notes(ws) == {first: ROSES, second: TOOLS} | {here: f"{text}- Added here\n"}


def test_a_new_file_never_lands_on_another_spelling(ws, mac):
    ws.record("memory/topics/Garden.md", ROSES)
    other = mac()
    with pytest.raises(Refused, match="cannot tell its name from memory/topics/Garden"):
        other.share("Basil likes heat", to="memory/topics/garden.md")
    assert other.read("memory/topics/Garden.md") == ROSES


def test_fixed_modes_pass_check_and_make_no_note_executable(fleet, ws, monkeypatch):
    ws.record("MEMORY.md", ROSES)
    fleet.start(others=0)
    stick = Workspace(fleet.folder / "stick")
    odd_disks.fix_modes(monkeypatch, stick.root)
    Memory().clone(str(fleet.remote), stick.root)
    assert stick.memory.verify().changes == []
    stick.share("Basil likes heat")
    stick.memory.sync()
    assert "100755" not in stick.git("ls-tree", "-r", "main")
    checked = stick.memory.check()
    assert checked.findings == [] and "fixed modes" in checked.warnings[0]
