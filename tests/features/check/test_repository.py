"""Whatever makes `maintain` or `git fsck` fail is found, and mended or given a way out."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import Workspace, git

from gitmem import StorageFault


@pytest.fixture
def packed(ws):
    ws.record("MEMORY.md", "- The office is in Ghent.\n")
    for number in range(3):
        ws.memory.wal(f"Lantern uses PostgreSQL {number}")
    ws.backup = shutil.copytree(ws.git_dir / "objects", ws.root.parent / "backup")
    ws.memory.maintain()
    return ws


def spoil(ws, pattern, change):
    for file in ws.git_dir.glob(pattern):
        file.chmod(0o644)
        file.write_bytes(change(file.read_bytes()))


def flip(at):
    return lambda data: data[:at] + bytes([data[at] ^ 0xFF]) + data[at:][1:]


def from_backup(ws):
    shutil.copytree(ws.backup, ws.git_dir / "objects", dirs_exist_ok=True)


def remove(ws, pattern):
    for file in ws.git_dir.glob(pattern):
        file.unlink()


PACKS, INDEXES = "objects/pack/*.pack", "objects/pack/*.idx"
DAMAGE = {
    "a short pack": lambda ws: (spoil(ws, PACKS, lambda data: data[:300]), from_backup(ws)),
    "a flipped bit in a pack": lambda ws: (spoil(ws, PACKS, flip(400)), from_backup(ws)),
    "a pack's checksum": lambda ws: spoil(ws, PACKS, flip(-3)),
    "a pack that is gone": lambda ws: (remove(ws, PACKS), from_backup(ws)),
    "a short index": lambda ws: spoil(ws, INDEXES, lambda data: data[:100]),
    "an index that is gone": lambda ws: remove(ws, INDEXES),
    "the commit graph": lambda ws: spoil(ws, "objects/info/commit-graphs/*.graph", flip(1200)),
    "packed-refs": lambda ws: spoil(ws, "packed-refs", lambda data: data + b"\0\0\0\0\n"),
    "an empty branch": lambda ws: (ws.git_dir / "refs/heads/spare").write_text(""),
    "a branch to nothing": lambda ws: (ws.git_dir / "refs/heads/spare").write_text("1" * 40),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_to_gits_own_files_is_found_and_mended(packed, damage):
    head = packed.head()
    DAMAGE[damage](packed)
    assert packed.memory.check().has_findings()
    assert not packed.memory.check(repair=True).has_findings()
    packed.memory.wal("And on it goes")
    assert packed.memory.maintain().packed
    packed.git("fsck", "--strict")
    assert head in packed.git("rev-list", "main")


def test_beyond_repair_the_named_command_starts_afresh_and_keeps_all(packed):
    packed.record("MEMORY.md", "- The office is in Leuven.\n")
    spoil(packed, PACKS, lambda data: data[:40])
    notes = {file: file.read_bytes() for file in packed.root.rglob("*.md")}
    findings = packed.memory.check(repair=True).findings
    hint = next(finding.hint for finding in findings if finding.code == "damaged-history")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    command = hint[hint.index("mv ") :]
    subprocess.run(command, shell=True, check=True, env=os.environ | {"PATH": path})
    assert {file: file.read_bytes() for file in packed.root.rglob("*.md")} == notes
    assert list(packed.root.glob(".gitmem/repo-damaged-*/.git/objects/info/damaged/*.pack"))
    assert packed.memory.wal("Afresh").tag


def test_a_history_converted_to_reftable_is_named(tmp_path):
    ws = Workspace(tmp_path)
    ws.memory.init()
    ws.append(".gitmem/repo/.git/config", "[extensions]\n\trefStorage = reftable\n")
    (ws.git_dir / "refs/heads/main").unlink()
    with pytest.raises(StorageFault, match="reftable"):
        ws.memory.wal("Never written")
    assert [finding.code for finding in ws.memory.check(repair=True).findings] == [
        "converted-repository"
    ]
    assert not (ws.git_dir / "refs/heads/main").exists()


def project(folder, *options):
    git(folder.parent, "init", "-q", "-b", "main", *options, folder)
    git(folder, "config", "uploadpack.allowFilter", "true")
    for number in range(3):
        with open(folder / "MEMORY.md", "a") as file:
            file.write(f"- Fact {number}\n")
        git(folder, "add", "-A")
        git(folder, "commit", "-qm", f"Step {number}")
    return folder


def test_a_partial_clone_is_named_and_imported_once_it_is_filled(tmp_path):
    full = project(tmp_path / "full")
    git(tmp_path, "clone", "-q", "--filter=blob:none", f"file://{full}", "part")
    memory = Workspace(tmp_path / "part").memory
    first = memory.init(import_history=True)
    assert first.imported == 0 and "partial clone" in first.warnings[0]
    git(tmp_path / "part", "fetch", "--refetch", "--no-filter")
    assert memory.init(import_history=True).imported == 3


@pytest.mark.parametrize("cause", ["SHA-256", "reftable"])
def test_a_repository_of_another_kind_is_named_on_import_and_as_a_remote(ws, tmp_path, cause):
    options = ["--object-format=sha256"] if cause == "SHA-256" else []
    own = project(tmp_path / "own", *options)
    if cause == "reftable":  # as a newer git writes it; this one may not know the option
        with open(own / ".git/config", "a") as file:
            file.write("[core]\nrepositoryformatversion = 1\n[extensions]\nrefStorage = reftable\n")
    made = Workspace(own).memory.init(import_history=True)
    assert made.imported == 3 or cause in made.warnings[0]
    if cause == "SHA-256":
        ws.expected_findings.add("sync-failed")
        git(tmp_path, "init", "-q", "--bare", *options, "empty.git")
        for remote in (own, tmp_path / "empty.git"):
            with pytest.raises(StorageFault, match=cause):
                ws.memory.sync(str(remote), yes=True)
