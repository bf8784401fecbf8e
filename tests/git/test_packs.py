"""The pack reader, against packs that git made."""

import random
import subprocess

import pytest
from support import git

from gitmem.git.objects import Objects, object_id
from gitmem.git.packs import Packs

OFFSET_DELTA, NAMED_DELTA = 6, 7


@pytest.fixture
def repository(tmp_path):
    """Forty versions of a file that is large enough for git's longest copy instruction."""
    git(tmp_path, "init", "-q", "--bare")
    chance = random.Random(1)
    lines = [f"- {chance.randbytes(24).hex()}\n" for _ in range(3000)]
    stream = ""
    for number in range(40):
        lines.insert(chance.randrange(len(lines)), f"- Line {number}.\n")
        stream += "commit refs/heads/main\ncommitter T <t@example.invalid> 1 +0000\ndata 0\n"
        for path, text in (("memory/a.md", "".join(lines)), (f"{number}.md", "x" * number)):
            stream += f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"
    subprocess.run(["git", "fast-import", "--quiet"], input=stream.encode(), cwd=tmp_path)
    git(tmp_path, "tag", "-a", "-m", "A tag object", "v1", "main")
    return tmp_path


def listed(repository):
    rows = git(repository, "cat-file", "--batch-all-objects", "--batch-check").splitlines()
    assert len(rows) > 150
    return [row.split()[0] for row in rows]


def repack(repository, by_offset=True):
    git(repository, "-c", f"repack.useDeltaBaseOffset={by_offset}", "repack", "-adfq")
    (pack,) = repository.glob("objects/pack/*.pack")
    pack.chmod(0o644)
    return pack


@pytest.mark.parametrize("delta", [OFFSET_DELTA, NAMED_DELTA])
@pytest.mark.parametrize("has_wide_offsets", [False, True])
def test_every_object_reads_back_to_its_hash(repository, delta, has_wide_offsets):
    pack = repack(repository, by_offset=delta == OFFSET_DELTA)
    if has_wide_offsets:  # as in a pack of over 2 GiB
        pack.with_suffix(".idx").unlink()
        git(repository, "index-pack", "--index-version=2,64", pack)
    rows = [row.split() for row in git(repository, "verify-pack", "-v", pack).splitlines()]
    data = pack.read_bytes()
    assert {data[int(row[4])] >> 4 & 7 for row in rows if len(row) == 7} == {delta}
    packs = Packs(f"{repository}/objects")
    assert all(object_id(*packs.read(oid)) == oid for oid in listed(repository))
    assert packs.read("0" * 40) is packs.read("f" * 40) is None


@pytest.mark.parametrize("suffix", [".pack", ".idx"])
def test_a_damaged_pack_gives_the_object_or_nothing(repository, suffix):
    file = repack(repository).with_suffix(suffix)
    oids, whole, chance = listed(repository), file.read_bytes(), random.Random(2)
    file.chmod(0o644)
    unread = 0
    for _ in range(12):
        at = chance.randrange(len(whole))
        rest = chance.choice([b"", chance.randbytes(400) + whole[at + 400 :]])
        file.write_bytes(whole[:at] + rest)
        packs = Packs(f"{repository}/objects")
        for oid in chance.sample(oids, 40):
            found = packs.read(oid)
            assert found is None or object_id(*found) == oid
            unread += found is None
    assert unread


def test_reading_goes_on_across_a_repack(repository):
    oids, objects = listed(repository), Objects(str(repository))
    assert objects.find(oids[0])
    (repository / "new").write_text("Added later\n")
    git(repository, "tag", "later", git(repository, "hash-object", "-w", "new").strip())
    repack(repository)
    assert objects.read(object_id("blob", b"Added later\n")) == b"Added later\n"
    objects.read_in_bulk()
    assert all(object_id(*objects.find(oid)) == oid for oid in oids)
