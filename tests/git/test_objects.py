"""The objects and trees that gitmem writes by itself, held against libgit2's and git's."""

import random

import pygit2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem.git import trees
from gitmem.git.commits import commit_content
from gitmem.git.objects import Objects, object_id

# Around "/" in byte order, since git sorts a folder as if its name ended in one.
NAMES = st.sampled_from(["a", "a.md", "a-b", "a0", "a b", "ab", "B", "é", "记"])
PATHS = st.lists(NAMES, min_size=1, max_size=3).map("/".join)
ITEMS = st.tuples(
    st.sampled_from([trees.FILE, trees.EXECUTABLE]),
    st.sampled_from([object_id("blob", bytes([n])) for n in range(3)]),
)


def _without_clashes(files):
    return {p: item for p, item in files.items() if not any(o.startswith(f"{p}/") for o in files)}


LISTINGS = st.dictionaries(PATHS, ITEMS, max_size=8).map(_without_clashes)


class InMemory(Objects):
    def __init__(self):
        super().__init__("")
        self.held = {}

    def add(self, kind, content):
        self.held[object_id(kind, content)] = (kind, content)
        return object_id(kind, content)

    def find(self, oid):
        return self.held.get(oid)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    made = pygit2.init_repository(tmp_path_factory.mktemp("bare"), bare=True)
    for number in range(3):
        made.create_blob(bytes([number]))
    return made


def tree_by_libgit2(repository, files):
    index = pygit2.Index()
    for path, (mode, oid) in files.items():
        index.add(pygit2.IndexEntry(path, pygit2.Oid(hex=oid), int(mode, 8)))
    return str(index.write_tree(repository))


def expected_differences(old, new):
    return sorted((p, old.get(p), new.get(p)) for p in {*old, *new} if old.get(p) != new.get(p))


@settings(max_examples=30)
@given(content=st.binary(max_size=3000))
def test_libgit2_reads_our_blobs(repository, content):
    objects = Objects(repository.path.rstrip("/"))
    oid = objects.add("blob", content)
    objects.publish()
    assert oid == str(pygit2.hash(content))
    assert repository[oid].data == content


@settings(max_examples=30)
@given(content=st.binary(max_size=3000))
def test_we_read_libgit2s_blobs(repository, content):
    oid = str(repository.create_blob(content))
    assert Objects(repository.path.rstrip("/")).find(oid) == ("blob", content)


def test_a_commit_is_the_one_that_libgit2_makes(repository):
    tree, moment = tree_by_libgit2(repository, {}), 1_600_000_000
    author = pygit2.Signature("Zoë", "person@gitmem.invalid", moment, 0)
    committer = pygit2.Signature("gitmem", "gitmem@gitmem.invalid", moment, 0)
    parents = []
    for message in ("wal: één\n", "wal: two\n", "merge: both\n\nOrigin: unknown\n"):
        theirs = str(repository.create_commit(None, author, committer, message, tree, parents))
        assert object_id("commit", commit_content(tree, parents, "Zoë", moment, message)) == theirs
        parents.append(theirs)


@given(old=LISTINGS, new=LISTINGS)
def test_a_changed_tree_is_the_one_that_libgit2_builds(repository, old, new):
    objects = InMemory()
    before = trees.changed(objects, None, old)
    changes = {path: item for path, _, item in expected_differences(old, new)}
    after = trees.changed(objects, before, changes)
    assert [before, after] == [tree_by_libgit2(repository, files) for files in (old, new)]
    assert trees.files(objects, after) == new
    assert all(trees.lookup(objects, after, path) == new.get(path) for path in changes)
    assert sorted(trees.differences(objects, before, after)) == expected_differences(old, new)


@settings(max_examples=150)
@given(seed=st.integers(0, 2**32))
def test_differences_between_large_trees(seed):
    """These are parsed only where they differ, so names and IDs here look like entries."""
    chance = random.Random(seed)

    def entry():
        name = chance.choice(["", "100644 ", "7 "]) + str(chance.randrange(10**6))
        odd = [b"100644 a\0", b"\0", b"1 ", b"40000 \0", chance.randbytes(3)]
        oid = b"".join(chance.choices(odd, k=20))[:20].hex()
        return name + "x" * chance.choice([0, 0, 0, 200]), (trees.FILE, oid)

    old = dict(entry() for _ in range(150))
    new = old | dict(entry() for _ in range(chance.randrange(3)))
    for path in chance.sample(sorted(old), chance.randrange(3)):
        new[path] = chance.choice([None, entry()[1], (trees.EXECUTABLE, old[path][1])])
    new = {path: item for path, item in new.items() if item}
    objects = InMemory()
    before, after = (trees.changed(objects, None, files) for files in (old, new))
    assert sorted(trees.differences(objects, before, after)) == expected_differences(old, new)
