"""A session's file is found by its key, also where two keys give one name."""

import pytest

from gitmem.history.session_files import home_of, with_key_line
from gitmem.opening import open_store
from gitmem.store.scope import Caller
from gitmem.text.document import Document

CHOIR, CLUB = "chat:хор", "chat:клб"
NAME = "memory/sessions/chat____.md"


def home(ws, version, path=NAME, writes=()):
    with open_store(str(ws.root), Caller()) as store, store.transaction() as change:
        for written, data in writes:
            change.write(written, data)
        return home_of(change, path, version)


@pytest.fixture
def choirs(ws):
    """The bytes of a session's file, which is deleted."""
    assert ws.session(CHOIR).wal("We sing on Monday").path == NAME
    version = ws.read(NAME).encode()
    ws.session(CHOIR).session_delete(CHOIR)
    return version


def test_a_free_name_is_taken_again(ws, choirs):
    assert home(ws, choirs) == NAME


def test_a_name_that_another_session_has_is_left_to_it(ws, choirs):
    ws.session(CLUB).wal("Chess on Friday")
    assert home(ws, choirs) == NAME.replace(".md", "--2.md")
    clubs = ws.read(NAME)
    ws.record(NAME, "- The key line is gone\n")
    assert home(ws, choirs) == NAME.replace(".md", "--2.md")
    assert home(ws, clubs.encode()) == NAME
    ws.record(NAME, clubs)


def test_the_writes_of_the_change_under_way_count(ws, choirs):
    clubs = choirs.replace(CHOIR.encode(), CLUB.encode())
    assert home(ws, choirs, writes=[(NAME, clubs)]) == NAME.replace(".md", "--2.md")
    assert home(ws, clubs, writes=[(NAME, clubs)]) == NAME


def test_a_relocation_is_followed(ws, choirs):
    ws.session(CLUB).wal("Chess on Friday")
    ws.memory.session_relocate()
    assert home(ws, choirs) == "memory-sessions/chat____--2.md"
    assert home(ws, b"- Tea\n", "MEMORY.md") == "MEMORY.md"


def test_the_key_line_stands_once_and_first(choirs):
    key, entry = choirs.decode().splitlines()
    for lines in ([entry], [entry, key], [key, entry, key]):
        assert with_key_line(lines, Document(choirs)) == [key, entry]
