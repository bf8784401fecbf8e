"""Where in shared memory an entry goes."""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.store.host import all_hosts
from gitmem.store.layout import ROUTING_TABLE
from gitmem.text.formats.keys import key_of
from gitmem.text.markdown import escape
from gitmem.text.plain import one_line, slug
from gitmem.text.times import local_day

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store
    from gitmem.text.formats.entries import Entry


_RULES = ("constraint", "preference")


def rule_files(store: Store) -> list[str]:
    """Where a rule must stand for every host of the folder to load it, and none twice."""
    wanted = {name: p.rule_file for name, p in store.profiles.items() if p.rule_file}
    for host in all_hosts():
        others = [path for name, path in wanted.items() if name != host.name]
        if host.name in wanted and any(host.loads(store.root, path) for path in others):
            del wanted[host.name]
    paths = (_behind_link(store, path) for path in wanted.values())
    return list(dict.fromkeys(paths)) or [ROUTING_TABLE]


def _behind_link(store: Store, path: str) -> str:
    """One host's file is often a link to another's."""
    inside = store.worktree.links.target_of(path).removeprefix(f"{store.root}/")
    return path if store.layout.why_untracked(inside) else inside


def default_target(store: Store, entry: Entry, now: float) -> str:
    is_filed = bool(entry.topic or entry.contact)
    # OpenClaw reads and searches the daily notes. No other host does.
    reads_notes = "openclaw" in store.profiles or not store.profiles
    is_rule = entry.type in _RULES or (store.layout.is_software_project and not is_filed)
    if entry.type == "constraint" or (is_rule and not reads_notes):
        return rule_files(store)[0]
    if entry.topic:
        return named_file(store, "topics", entry.topic)
    if entry.contact:
        return named_file(store, "contacts", entry.contact)
    return daily_note(store, now)


def daily_note(store: Store, moment: float) -> str:
    folder = f"{store.layout.memory}daily/"
    folder = folder if store.worktree.is_folder(folder) else store.layout.memory
    return f"{folder}{local_day(moment)}.md"


def named_file(store: Store, kind: str, name: str, *, read_metadata: bool = True) -> str:
    """The topic or contact file of that name, title or alias; else the name for a new one."""
    folder = f"{store.layout.memory}{kind}/"
    bare = name.removeprefix(folder).removeprefix(f"{kind}/").removesuffix(".md")
    existing = [p for p in store.worktree.notes_in(folder) if not store.layout.why_untracked(p)]
    for path in existing:
        if slug(path[len(folder) : -3]) == slug(bare):
            return path
    if read_metadata:
        for path in existing:
            if slug(bare) in map(slug, _names_in_front_matter(store, path)):
                return path
    return f"{folder}{slug(bare)}.md"


def _names_in_front_matter(store: Store, path: str) -> list[str]:
    from gitmem.text.formats.metadata import front_matter

    try:
        metadata = front_matter(store.read(path).lines)
    except (Refused, OSError):
        return []
    values = [metadata.get(field) for field in ("title", "name", "aliases")]
    return [
        str(v) for value in values for v in (value if isinstance(value, list) else [value]) if v
    ]


def named_target(store: Store, given: str) -> tuple[str, str | None]:
    """`PATH` or `PATH#HEADING`."""
    file, mark, heading = given.partition(".md#")
    store.secrets.refuse(heading)
    path = check_target(store, store.worktree.relative(file + mark.removesuffix("#")))
    return path, escape(one_line(heading).lstrip("# ")) or None


def check_target(store: Store, path: str) -> str:
    """Only a tracked, shared Markdown file takes distilled lines."""
    data = store.worktree.read(path)
    store.secrets.refuse(path)
    if store.layout.is_private(path) or key_of(data) or not path.endswith(".md"):
        raise Refused(
            "bad-target",
            f"{path} is not a Markdown file of shared memory.",
            "Choose MEMORY.md, a daily note, or a file under memory/topics/.",
        )
    return path
