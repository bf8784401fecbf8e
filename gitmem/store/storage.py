"""`Storage`: the parts of a workspace that lie on the disk, and the settings that they go by.

It knows no caller, takes no lock and asks history nothing. The scan, the journal, the
transaction and the index work on it, and `Store` puts those together.
"""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.store.cache import Cache
from gitmem.store.layout import Layout
from gitmem.store.profiles import profiles_of
from gitmem.store.settings import CONFIG_PATH
from gitmem.store.state import GIT_DIR, State, home_of
from gitmem.store.worktree import Worktree
from gitmem.text.document import Document, may_have_masks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.git.commits import Commit
    from gitmem.store.masked_values import MaskedValues
    from gitmem.store.repo import Repo
    from gitmem.store.settings import Settings


class Secrets:
    """The secret rules as this workspace has set them. They load on use: a `tick` needs none."""

    def __init__(self, allowed: list[str]) -> None:
        self._allowed = allowed

    def mask(self, data: bytes) -> bytes:
        from gitmem.text.secrets.masking import mask_bytes

        return mask_bytes(data, self._allowed)

    def mask_text(self, text: str) -> str:
        from gitmem.text.secrets.detect import mask

        return mask(text, self._allowed)

    def refuse(self, *texts: str | None) -> None:
        from gitmem.text.secrets.detect import find

        for text in texts:
            for secret in find(text or "", self._allowed):
                raise Refused(
                    "secret",
                    f"This looks like a secret ({secret.rule}), so nothing was written.",
                    "Note where it is kept instead. If it is no secret, add it to "
                    f"allow_secrets in {CONFIG_PATH}.",
                )


class Shared:
    """What all views of one workspace have in common within a command."""

    is_locked = False
    is_indexing = False  # another process is, and this caller cannot wait for it
    repo: Repo | None = None


class Storage:
    def __init__(self, root: str, shared: Shared) -> None:
        self.root, self.shared = root, shared
        self.home = home_of(root)  # holds `.gitmem/`
        self.git_dir = f"{self.home}/{GIT_DIR}"
        self.profiles = profiles_of(root)
        self.state = State(root)
        self.cache = Cache(f"{self.home}/.gitmem/cache")
        self.warnings: list[str] = []
        self.made: list[str] = []  # the tags of the caller's own changes so far
        self.packs_in_background = True

    def use(self, new: Settings) -> None:
        """Work by these settings from here on."""
        self.settings = new
        self.layout = Layout(new, self.profiles.values())
        self.secrets = Secrets(new.allow_secrets)
        self.worktree = Worktree(self.root, self.layout, self.home)

    # The repository

    @property
    def repo(self) -> Repo:
        """Opened on first use: a `tick` needs little more than the settings."""
        if self.shared.repo is None:
            self.shared.repo = self._open_repo()
        return self.shared.repo

    def _open_repo(self) -> Repo:
        from gitmem.store.repo import Repo

        return Repo(self.git_dir)

    def close(self) -> None:
        """Whatever is used after this is opened afresh."""
        self.shared.repo = None

    def committed(self, commit: Commit) -> None:
        from gitmem.git import strays
        from gitmem.git.packing import start_if_due

        strays.set_aside(self.git_dir, "refs/heads")  # where a synced drive leaves most of them
        if commit.tag and commit.kind != "edit":
            self.made.append(commit.tag)
        if self.packs_in_background:
            start_if_due(self.git_dir)

    # Live files

    def read(self, path: str) -> Document:
        return self.document(self.worktree.read(path))

    def read_masked(self, path: str) -> bytes | None:
        data = self.worktree.read(path)
        return None if data is None else self.secrets.mask(data)

    def document(self, data: bytes | None) -> Document:
        return Document(data, None if data is None else self.secrets.mask(data))

    # The values behind masks. A file that has none loads nothing of this.

    @property
    def masked_values(self) -> MaskedValues:
        from gitmem.store.masked_values import MaskedValues

        return MaskedValues(self.state, self.layout, self.worktree, self.document)

    def note_values(self, path: str, data: bytes | None, masked: bytes | None) -> None:
        """For a live file that is read for history."""
        if may_have_masks(data, masked):
            self.masked_values.note_if_possible(path, Document(data, masked))

    def note_replaced(
        self, path: str, live: Document, data: bytes | None, masked: bytes | None, kind: str
    ) -> None:
        """Before a change of this kind writes `data`. A fault here stops the change."""
        if may_have_masks(live.data, live.masked) or may_have_masks(data, masked):
            self.masked_values.note_change(path, live, Document(data, masked), kind)

    def with_values(self, path: str, live: Document, data: bytes | None, held: str) -> bytes | None:
        """A file's next bytes, with the values back in the lines that come from history."""
        if not data or data == live.data:
            return data
        if not (may_have_masks(live.data, live.masked) or may_have_masks(data, data)):
            return data
        return self.masked_values.filled(path, live, data, held)
