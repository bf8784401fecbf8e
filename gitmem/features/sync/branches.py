"""Which branch of a remote is a folder's, and whether the remote may be used at all.

A remote of one folder has it on `main`. One of several has `folders/KEY/NAME/ROLE` for each,
which says what the folder is and never where it lies, so another machine finds it.
"""

import os
import re

import xxhash

from gitmem.errors import Refused
from gitmem.git.checkouts import checkout_of
from gitmem.git.draft_objects import DraftObjects
from gitmem.git.program import run_git
from gitmem.git.refs import MAIN, is_change_tag
from gitmem.git.remote import Remote, without_password
from gitmem.store import folder_list
from gitmem.store.copies import REMOTE
from gitmem.store.folder_list import Listed
from gitmem.store.state import GIT_DIR, State, home_of
from gitmem.store.users_git import has_pointer

FOLDERS = "refs/heads/folders/"
ON_MAIN = ".is-main"  # ends an empty branch, which says that its folder's history is `main`
BRANCH = "sync-branch"  # a state file
_OWN, _GIT = "own", "git-"


def branch_of(state: State) -> str:
    return state.read(BRANCH) or MAIN


def identity_of(root: str) -> str:
    """The branch that this folder would get."""
    listed = folder_list.entry_of(root) or Listed(root=root)
    role = _word(listed.label) if listed.label else _OWN
    if listed.label and not listed.project:
        return f"{FOLDERS}{_word(min(listed.hosts, default=''))}/shared/{role}"
    project = folder_list.entry_of(listed.project or root) or Listed(root=listed.project or root)
    if project.agent:
        return f"{FOLDERS}{'/'.join(map(_word, project.agent.split(' ', 1)))}/{role}"
    return f"{FOLDERS}{_key_of(project.root)}/{_word(os.path.basename(project.root))}/{role}"


def _key_of(root: str) -> str:
    """Its repository's first commit; a shallow clone lacks that, and goes by its origin."""
    checkout = checkout_of(root)
    if checkout is None or has_pointer(checkout.top):
        return "folder"
    if os.path.exists(f"{checkout.git_dir}/shallow"):
        origin = next(iter(_remotes_of(root)), "")
        known = _hashed("/".join(re.split("[/:]", origin)[-2:]))
    else:
        asked = ("rev-list", "--first-parent", "--max-parents=0", "HEAD")
        known = run_git(checkout.git_dir, *asked, check=False).stdout[:12].decode()
    below = f"-{_word(root[len(checkout.top) :])}" if root != checkout.top else ""
    return f"{_GIT}{known}{below}" if known else "folder"


def _word(text: str) -> str:
    word = re.sub(r"[^a-z0-9]+", "-", text.lower().replace("'", "")).strip("-")[:60]
    return word if word and text.isascii() else f"{word}-{_hashed(text)}".lstrip("-")


def _hashed(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(os.fsencode(text))[:12]


def chosen(root: str, remote: str, refs: dict[str, str], may_be_main: bool) -> str:
    """For a folder that is new to this remote. `may_be_main`: the remote was named for it."""
    taken, wanted = taken_beside(root, remote), identity_of(root)
    if found := found_for(wanted, refs, taken):
        return found
    if may_be_main and not any(ref.startswith(FOLDERS) for ref in refs) and MAIN not in taken:
        return MAIN
    if wanted in taken:  # two folders here look alike, and are not thereby one
        project, _, role = wanted.rpartition("/")
        return f"{project}-{_hashed(root)}/{role}"
    return wanted


def taken_beside(root: str, remote: str) -> set[str]:
    """The branches that this machine's other histories have there. A clone is no other."""
    states = {each.root: State(each.root) for each in folder_list.read_all()[0]}
    synced = [other for other, state in states.items() if state.read(REMOTE) == remote]
    ours = _first_commits(root) if synced else set()
    return {branch_of(states[other]) for other in synced if not ours & _first_commits(other)}


def _first_commits(root: str) -> set[bytes]:
    asked = ("rev-list", "--max-parents=0", MAIN)
    return set(run_git(f"{home_of(root)}/{GIT_DIR}", *asked, check=False).stdout.split())


def found_for(wanted: str, refs: dict[str, str], taken: set[str]) -> str | None:
    """A project under another name is known by its repository, if no other shares that."""
    there = {
        ref.removesuffix(ON_MAIN): MAIN if ref.endswith(ON_MAIN) else ref
        for ref in filter(_is_folders, refs)
    }
    key_and_role = wanted.split("/")[3::2]
    alike = [name for name in there if name.split("/")[3::2] == key_and_role]
    is_renamed = len(alike) == 1 and key_and_role[0].startswith(_GIT)
    found = there.get(wanted) or (there[alike[0]] if is_renamed else None)
    return None if found in taken else found


def mark_main(remote: Remote, objects: DraftObjects, root: str) -> None:
    """The mark leads to no note, so it cannot keep an erased one alive."""
    who = "gitmem <gitmem@localhost> 0 +0000"
    tree = objects.add("tree", b"")
    content = f"tree {tree}\nauthor {who}\ncommitter {who}\n\nThis folder's history is on main.\n"
    mark = objects.add("commit", content.encode())
    objects.flush()
    remote.at(identity_of(root) + ON_MAIN).push(mark, None, {})


def refuse_projects_own(name: str, roots: list[str]) -> None:
    """It may still be empty."""
    for root in roots:
        if _plain(name) in _remotes_of(root):
            raise other_work(name, f"is a remote of the repository that holds {root}")


def refuse_other_work(remote: Remote, objects: DraftObjects, refs: dict[str, str]) -> None:
    """Every branch and tag there has to be part of a history of gitmem's."""
    unknown = [r for r in refs if not (_is_folders(r) or is_change_tag(r) or r.endswith("^{}"))]
    for ref in sorted(unknown, key=lambda ref: ref != MAIN):
        tip = remote.at(ref).fetch(None)
        if not (tip and is_memory(objects, tip)):
            raise other_work(remote.name, f"holds other work ({ref.removeprefix('refs/heads/')})")


def _is_folders(ref: str) -> bool:
    return ref.startswith(FOLDERS) and ref.count("/") == 5


def is_memory(objects: DraftObjects, tip: str) -> bool:
    first = objects.git("rev-list", "--max-parents=0", tip, check=False).decode().split()
    return bool(first) and all(objects.commit(oid).tag for oid in first)


def other_work(name: str, why: str) -> Refused:
    return Refused(
        "unrelated-remote",
        f"{name} {why}, and whoever reads that would get your private notes. Nothing was sent.",
        "Make an empty, private git repository, then run: gitmem sync URL",
    )


def _remotes_of(root: str) -> list[str]:
    checkout = checkout_of(root)
    if checkout is None or has_pointer(checkout.top) or not os.path.isdir(checkout.git_dir):
        return []
    asked = ("config", "--null", "--get-regexp", r"^remote\..*\.(push)?url$")
    rows = os.fsdecode(run_git(checkout.git_dir, *asked, check=False).stdout).split("\0")
    urls = (row.partition("\n")[2] for row in rows)
    return [_plain(os.path.join(checkout.top, u) if u[0] == "." else u) for u in urls if u]


def _plain(url: str) -> str:
    """The same for the ways in which one address is written."""
    bare = re.sub(r"\A([\w+]+://)?([^/@]*@)?", "", without_password(url))
    return os.path.normpath(bare.replace(":", "/")).removesuffix(".git")
