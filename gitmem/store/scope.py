"""Who is asking, and which session's text they may see."""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.record import Record
from gitmem.text.formats.keys import key_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gitmem.store.layout import Layout


class Caller(Record):
    session: str | None = None
    all_sessions: bool = False
    person: str | None = None  # set when a person, not an agent, gives the command
    via: str | None = None  # how that person reached us: terminal or chat-command
    origin: str | None = None
    transcript: str | None = None  # a transcript file, in place of the host's store
    ask: Callable[[str], bool] | None = None  # puts a yes-or-no question to that person
    progress: Callable[[str, int, int], None] | None = None  # what, how many done, of how many


class Scope:
    def __init__(self, layout: Layout, session: str | None, all_sessions: bool) -> None:
        self._layout = layout
        self.session = session
        self.all_sessions = all_sessions

    def require_session(self) -> str:
        if self.session is None:
            raise Refused(
                "no-session",
                "This command needs a session, and none is set here.",
                "Add --session KEY or set GITMEM_SESSION; the main chat is agent:main:main.",
            )
        return self.session

    def sees_session(self, key: str | None) -> bool:
        return self.all_sessions or (key is not None and key == self.session)

    def sees(self, path: str, *versions: bytes | None) -> bool:
        """Judged by path and key line, over every version that is about to be shown."""
        if self.all_sessions:
            return True
        owners = {key_of(data) for data in versions if data}
        if self._layout.is_private(path):
            return self.session is not None and owners == {self.session}
        return owners <= {None, self.session}

    def require_sight(self, path: str, *versions: bytes | None) -> None:
        if not self.sees(path, *versions):
            raise other_session(path)


def other_session(what: str) -> Refused:
    return Refused(
        "other-session",
        f"{what} does not belong to this session.",
        "Run it from that session with --session KEY, or as the owner with --all-sessions.",
    )
