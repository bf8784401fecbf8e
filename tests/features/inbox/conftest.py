import pytest
from support import GROUP, MAIN, Workspace, git

from gitmem import Memory
from gitmem.history.authors import GUEST, Chat
from gitmem.opening import open_store
from gitmem.store.scope import Caller

MEMORY = """\
# Memory

## Rules
- Ask before any purchase.
- Never delete photos.
- Show me each letter before it is sent.

## House
- The boiler is serviced in May.
- The spare key is with Ragna.
- Bins go out on Tuesday.
- The router stands in the hall.
"""


class Home(Workspace):
    """A workspace whose agent edits its own notes, and whose owner is Ada."""

    def __init__(self, root):
        super().__init__(root)
        self.ada = Memory(root, session=MAIN, person="Ada", via="terminal")

    def store(self, session=MAIN):
        return open_store(str(self.root), Caller(session=session, origin="agent-autonomous"))

    def edit(self, path, content, session=MAIN, trailers=(), host="hermes"):
        """Write a file and record it, as a host's hook does. None deletes it."""
        if content is None:
            (self.root / path).unlink()
        else:
            self.write(path, content)
        chat = Chat(host=host)
        if session == GROUP:
            chat = Chat(host=host, speaker=GUEST, is_group=True, name="Choir")
        with self.store(session) as store, store.transaction() as change:
            draft = store.draft("edit", "", ("Host", host), *chat.trailers(), *trailers)
            return change.record_edits([path], draft)

    def add(self, path, text, session=MAIN, **more):
        before = self.read(path) if (self.root / path).exists() else ""
        return self.edit(path, f"{before}{text}\n", session, **more)

    def swap(self, path, old, new, session=MAIN):
        assert old in self.read(path)
        return self.edit(path, self.read(path).replace(old, new), session)

    def items(self, **options):
        return self.ada.inbox(limit=0, **options).items

    def changes(self, **options):
        """Each item as its kind, and its added and removed lines."""
        return [
            (
                item.kind,
                [line for file in item.files for line in file.added],
                [line for file in item.files for line in file.removed],
            )
            for item in self.items(**options)
        ]

    def item(self, words):
        (found,) = [item for item in self.items() if words in str(item.files)]
        return found


@pytest.fixture
def home(folder):
    folder.write("MEMORY.md", MEMORY)
    folder.write("SOUL.md", "# Soul\n- Be brief.\n")
    folder.memory.init()
    made = Home(folder.root)
    made.expected_findings, made.start = folder.expected_findings, MEMORY
    return made


@pytest.fixture
def pair(home, tmp_path):
    """Two machines, and a function that syncs them until they agree."""
    remote = tmp_path / "remote.git"
    git(tmp_path, "init", "-q", "--bare", "-b", "main", remote)
    home.memory.sync(str(remote), yes=True)
    Memory().clone(str(remote), tmp_path / "laptop")
    laptop = Home(tmp_path / "laptop")

    def settle():
        for machine in (home, laptop, home):
            machine.memory.sync()

    return home, laptop, settle
