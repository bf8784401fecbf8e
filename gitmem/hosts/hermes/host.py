"""Hermes Agent as a `Host`."""

from __future__ import annotations

import os

from gitmem.hosts.hermes import places
from gitmem.note.forms import ENTRIES
from gitmem.store.host import Folder, Host
from gitmem.store.profiles import INSTALLED, Profile, skills_in
from gitmem.store.state import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.record import Notice
    from gitmem.store.host import Cap
    from gitmem.store.workspace import Store, Transaction
    from gitmem.transcripts.model import Found, Transcript

_LEFTOVERS = ("*.lock", ".mem_*.tmp", "MEMORY.md.bak.*", "USER.md.bak.*")
_OWNERS_KEY = "agent:main:main"


class Hermes(Host):
    name = "hermes"

    def is_on_this_machine(self) -> bool:
        return places.is_home(places.home())

    def owns(self, root: str) -> bool:
        return places.is_home(places.home_of(root))

    def profile(self, root: str, is_installed: bool) -> Profile | None:
        if not (is_installed or self.owns(root)):
            return None
        memory, user = (places.path_in(root, path) for path in (places.MEMORY, places.USER))
        is_home = places.home_of(root) == root
        chat = os.environ.get("HERMES_SESSION_KEY", "")
        return Profile(
            instructions=[user],
            skills=skills_in("skills/") if is_home else [],
            long_term=[memory],
            entry_files=[memory, user],
            not_memory=[places.path_in(root, f"memories/{name}") for name in _LEFTOVERS],
            rule_file=memory,
            lock_files=[f"{memory}.lock", f"{user}.lock"],
            memory_dir="memories" if is_home else None,
            sessions_dir="memory-sessions",
            shell_session=chat if chat.startswith("agent:") else None,  # only the gateway's keys
        )

    def folders(self, root: str) -> list[Folder]:
        return [
            Folder(root=places.workspace_in(home), label=f"the profile {os.path.basename(home)}")
            for home in places.profiles_in(places.home_of(root))
        ]

    def caps(self, store: Store) -> list[Cap]:
        if self.name not in store.profiles:
            return []
        from gitmem.hosts.hermes import limits

        return limits.caps(store.root)

    def check_write(self, change: Transaction, path: str, kind: str) -> None:
        if self.name in change.store.profiles and change.store.layout.form_of(path) == ENTRIES:
            from gitmem.hosts.hermes import limits

            limits.refuse_past_cap(change, path)

    def blocked(self, store: Store, path: str, texts: list[str]) -> list[str]:
        if self.name not in store.profiles or store.layout.form_of(path) != ENTRIES:
            return []
        from gitmem.hosts.hermes import blocking

        return blocking.foreseen(places.home_of(store.root), texts)

    def keeps_transcripts(self, store: Store) -> bool:
        return self.name in store.profiles and os.path.isfile(_database(store))

    def transcript(self, store: Store, key: str) -> Transcript | None:
        if not self.keeps_transcripts(store):
            return None
        from gitmem.hosts.hermes.transcripts import find

        return find(_database(store), key, owners_key(store))

    def open_store(self, given: str, store: Store | None) -> Transcript | None:
        if given.endswith(".jsonl"):
            return None
        from gitmem.hosts.hermes.transcripts import open_named

        return open_named(given, store.scope.session if store else None, owners_key(store))

    def conversations(self, store: Store) -> list[Found]:
        if not self.keeps_transcripts(store):
            return []
        from gitmem.hosts.hermes.transcripts import discover

        return discover(_database(store), owners_key(store))

    def newest_transcript(self, store: Store, installed: dict[str, Any]) -> Transcript | None:
        from gitmem.hosts.hermes import consent

        if not self.keeps_transcripts(store) or consent.notices(store):  # that names the cause
            return None
        from gitmem.hosts.hermes.transcripts import newest

        return newest(_database(store))

    def notices(self, store: Store) -> list[Notice]:
        if self.name not in store.profiles:
            return []
        from gitmem.hosts.hermes import blocking, consent

        return [*consent.notices(store), *blocking.notices(store.root)]

    def unguarded(self, store: Store) -> list[str]:
        from gitmem.hosts.hermes import config

        root, home = store.root, places.home_of(store.root)
        settings = config.read_leniently(home)
        found = ["a project's own .hermes.md or AGENTS.md (run `gitmem init` in that project)"]
        if root != home:
            found.append(f"{home}/SOUL.md and skills/, since the history is that of {root} alone")
        found += [
            f"the profile {os.path.basename(other)}, which has no hooks (gitmem install hermes)"
            for other in places.profiles_in(home)
            if not State(places.workspace_in(other)).read(f"{INSTALLED}.{self.name}")
        ]
        if folders := config.section(settings, "skills").get("external_dirs"):
            named = map(str, folders if isinstance(folders, list) else [folders])
            found.append(f"the skills in {', '.join(named)}")
        if provider := config.section(settings, "memory").get("provider"):
            found.append(f"what the memory provider {str(provider)[:40]!r} stores")
        return found

    def own_copies(self, store: Store) -> list[str]:
        if self.name not in store.profiles:
            return []
        return [f"Hermes's {places.DATABASE}, and any *.bak.* in its memories folder"]


def owners_key(store: Store | None) -> str:
    return (store and store.settings.default_session) or _OWNERS_KEY


def _database(store: Store) -> str:
    return f"{places.home_of(store.root)}/{places.DATABASE}"


HOST = Hermes()
