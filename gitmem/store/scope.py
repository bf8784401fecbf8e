"""Who is asking, and which text they may see.

Each text has an audience: everybody, one session, or the owner. The owner's is what a host
copied out of transcripts, since it may quote any chat.
"""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.record import Record
from gitmem.text.document import read_lines
from gitmem.text.formats.keys import key_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gitmem.store.layout import Layout

# Audiences other than a session's key, which none of these can equal.
EVERYBODY = ""
OWNER = "\nowner"
TERMINAL = "\nterminal"  # the owner, and whoever is in no chat at all
NOBODY = "\n"  # a file among the sessions' that names none

# These count at any depth, so that an archived copy stays the owner's.
_COPIED_FOLDERS = (
    *("/.dreams/", "/dreaming/light/", "/dreaming/rem/", "/dreaming/deep/"),  # OpenClaw
    "/rollout_summaries/",  # Codex
)
_COPIED_AT_TOP = ("DREAMS.md", "dreams.md", "raw_memories.md")  # OpenClaw, Codex
_COPIED_IN_MEMORY = ("dreaming", "history.jsonl", "HISTORY.md")  # OpenClaw, nanobot
# OpenClaw can also put a dream report into a daily note, between two such comments.
_DREAM_MARK = "<!-- openclaw:dreaming:"


class Caller(Record):
    session: str | None = None
    all_sessions: bool = False
    all_folders: bool = False  # the machine's whole list, in place of one project
    may_leave_project: bool = False  # the command is the owner's own, not an agent's
    person: str | None = None  # set when a person, not an agent, gives the command
    via: str | None = None  # how that person reached us: terminal or chat-command
    origin: str | None = None
    in_owners_chat: bool = False  # a host knows that only the owner reads this session
    has_guests: bool = False  # or that others read this turn, though the key is the main chat's
    in_agents_shell: bool = False  # a host has marked it so; nothing is approved from there
    is_hook: bool = False  # it records its turn's writes itself
    in_turn: bool = False  # such a hook, of a turn that is running
    source_trailers: list[tuple[str, str | None]] = []  # if its turn carries somebody else's words
    transcript: str | None = None  # a transcript file, in place of the host's store
    can_wait: bool = True  # for history to be indexed; a turn cannot
    ask: Callable[[str], bool] | None = None  # puts a yes-or-no question to that person
    progress: Callable[[str, int, int], None] | None = None  # what, how many done, of how many


class Scope:
    def __init__(
        self,
        layout: Layout,
        session: str | None,
        all_sessions: bool,
        is_owners: bool = False,
        has_guests: bool = False,
    ) -> None:
        """`is_owners` says that the session is the owner's own, whatever its key."""
        self._layout = layout
        self.session = session
        self.all_sessions = all_sessions
        self.is_owners = all_sessions or (not has_guests and (is_owners or is_main_chat(session)))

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

    def audiences(self) -> set[str]:
        """Those that the caller is in. With `all_sessions` they see the others too."""
        found = {EVERYBODY, self.session or TERMINAL}
        return found | {OWNER, TERMINAL} if self.is_owners else found

    def audience_of(self, path: str, data: bytes | None) -> str:
        """Who may see the whole of this version."""
        if key := key_of(data):
            return key
        if self._layout.is_private(path):
            return NOBODY
        if path.startswith("users/") and path.endswith("/USER.md"):
            return TERMINAL  # OpenClaw loads it for one person, whose sessions we cannot tell
        return OWNER if self.is_copied(path, data) or _holds_dreams(data or b"") else EVERYBODY

    def lines_with_audience(self, path: str, data: bytes | None) -> list[tuple[str, str]]:
        """(audience, line) for each line. Around a dream report, a note is everybody's."""
        lines, audience = read_lines(data), self.audience_of(path, data)
        if audience != OWNER or self.is_copied(path, data):
            return [(audience, line) for line in lines]
        found, is_inside = [], False
        for line in lines:
            is_mark = _is_dream_mark(line)
            found.append((OWNER if is_inside or is_mark else EVERYBODY, line))
            if is_mark:
                is_inside = ":start -->" in line
        return found

    def is_copied(self, path: str, data: bytes | None = None) -> bool:
        """Whether a host made this whole file out of transcripts. It loads no such file."""
        if self._layout.is_orders_or_long_term(path):
            return False
        in_memory = path.removeprefix(self._layout.memory).partition("/")[0]
        return (
            any(folder in f"/{path}" for folder in _COPIED_FOLDERS)
            or path in _COPIED_AT_TOP
            or (path.startswith(self._layout.memory) and in_memory in _COPIED_IN_MEMORY)
            or _is_saved_chat(data or b"")
        )

    def sees(self, path: str, *versions: bytes | None) -> bool:
        """Judged by path and content, over every version that is about to be shown."""
        if self.all_sessions:
            return True
        shown = [data for data in versions if data] or [b""]
        return {self.audience_of(path, data) for data in shown} <= self.audiences()

    def require_sight(self, path: str, *versions: bytes | None) -> None:
        if self.sees(path, *versions):
            return
        if any(self.audience_of(path, data) == OWNER for data in versions):
            raise Refused(
                "other-session",
                f"{path} quotes conversations, so only the owner may read it.",
                "Run it from the owner's main chat, or as the owner with --all-sessions.",
            )
        raise other_session(path)


def is_main_chat(key: str | None) -> bool:
    """Other direct chats may be other people's."""
    parts = (key or "").lower().split(":")
    return parts == ["global"] or (parts[0] == "agent" and parts[2:] == ["main"])


def _holds_dreams(data: bytes) -> bool:
    return _DREAM_MARK.encode() in data and any(map(_is_dream_mark, read_lines(data)))


def _is_dream_mark(line: str) -> bool:
    return line.startswith(_DREAM_MARK) and line.rstrip().endswith((":start -->", ":end -->"))


def _is_saved_chat(data: bytes) -> bool:
    """OpenClaw's session-memory hook saves a chat's last messages under this head, by any name."""
    head = data[:300].replace(b"\0", b"")
    return b"# Session: " in head[:16] and b"- **Session Key**: " in head


def other_session(what: str) -> Refused:
    return Refused(
        "other-session",
        f"{what} does not belong to this session.",
        "Run it from that session with --session KEY, or as the owner with --all-sessions.",
    )
