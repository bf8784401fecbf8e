"""Working out how a fetched history and ours become one. Nothing here changes the workspace."""

import time
from collections import Counter
from collections.abc import Iterable

from gitmem.errors import Refused
from gitmem.features.forget.replay import replay
from gitmem.features.sync import branches, repairs, tree_merge
from gitmem.features.sync.gate import is_storable
from gitmem.features.sync.tracked_files import left_to_git
from gitmem.features.sync.tree_merge import OURS, THEIRS, TreeMerge
from gitmem.git import trees
from gitmem.git.commits import Draft
from gitmem.git.draft_objects import DraftObjects
from gitmem.git.refs import MAIN
from gitmem.git.remote import Remote
from gitmem.git.trees import TreeEntry
from gitmem.history.git_trailers import KEEPS
from gitmem.record import Record
from gitmem.store.settings import CONFIG_PATH
from gitmem.store.survey import FOREIGN
from gitmem.store.transaction import draft_content, new_id
from gitmem.store.workspace import Store
from gitmem.text.formats.message import action_of, check_format
from gitmem.text.plain import count, shell_word

_MANY_COMMITS = 200


class Divergence:
    """The commits that one side has and the other lacks, parents first."""

    def __init__(self, objects: DraftObjects, tip: str, *other: str) -> None:
        self.oids = objects.commits(tip, *other)
        if len(self.oids) > _MANY_COMMITS:
            objects.read_in_bulk()
        # A change is known by its tag. Another program's commit has only its time.
        self.named: dict[str, str] = {}
        self.doubled: list[str] = []
        self.forgets: dict[str, bool] = {}  # by tag: whether it erased a text
        self.foreign: list[str] = []
        times: Counter[int] = Counter()
        vouched: set[str] = set()
        for oid in self.oids:
            commit = objects.commit(oid)
            check_format(commit.trailer("Gitmem-Format"))
            if commit.tag is None:
                times[commit.time] += 1
                self.foreign.append(oid)
            name = commit.tag or f"{commit.time} {times[commit.time]}"
            self.doubled += [name] if name in self.named else []
            self.named[name] = oid
            vouched.update(value for key, value in commit.trailers if key == FOREIGN)
            if commit.kind == "forget":
                self.forgets[name] = action_of(commit.message) == "text"
        self.foreign = [oid for oid in self.foreign if oid not in vouched]

    def tags(self) -> dict[str, str]:
        return {f"refs/tags/{name}": oid for name, oid in self.named.items() if "/" in name}


class Joined(Record):
    """`tip` is what `main` becomes, here and there."""

    tip: str
    tags: dict[str, str] = {}  # of the changes that are new here, or have a new hash
    replaced: dict[str, str] | None = None  # after an erasure: our commits, old to new
    received: int = 0
    sent: int = 0
    erasures_received: int = 0
    erasures_sent: int = 0
    rewrites_remote: bool = False  # else what was erased had never got there
    is_merge: bool = False
    began_apart: bool = False  # then the merge has an empty base
    is_rewound: bool = False  # the remote has dropped changes of ours
    both_kept: int = 0
    warnings: list[str] = []


def join(
    store: Store, objects: DraftObjects, ours: str, theirs: str, remote: Remote, last: str | None
) -> Joined:
    """`last` is the tag of a change that the remote is known to have had."""
    if ours == theirs:
        return Joined(tip=ours)
    incoming, outgoing = Divergence(objects, theirs, ours), Divergence(objects, ours, theirs)
    on_both_sides = incoming.named.keys() & outgoing.named.keys()
    erased_there, erased_here = (
        [by_text for tag, by_text in line.forgets.items() if tag not in on_both_sides]
        for line in (incoming, outgoing)
    )
    if not (erased_there or erased_here):
        on_both_sides = {tag for tag in on_both_sides if "/" in tag}
    news = [tag for tag in incoming.named if tag not in on_both_sides]
    is_rewound = last in outgoing.named and last not in on_both_sides
    # Refusing a remote that has an erasure would leave only the force-push that undoes it.
    is_unexplained = not erased_there and (is_rewound or (on_both_sides and not erased_here))
    if is_unexplained or incoming.doubled or _has_any(store, news):
        raise _rewritten(remote)
    began_apart = bool(not on_both_sides and incoming.oids) and not objects.merge_bases(
        ours, theirs
    )
    if began_apart and not branches.is_memory(objects, theirs):
        raise branches.other_work(remote.name, "holds other work")
    joined = Joined(
        tip=ours,
        received=len(news),
        sent=len(outgoing.named) - len(on_both_sides),
        erasures_received=len(erased_there),
        erasures_sent=len(erased_here),
        is_rewound=is_rewound,
        began_apart=began_apart,
        rewrites_remote=bool(erased_here and on_both_sides),
    )
    if on_both_sides:
        if erased_here:
            pairs = {incoming.named[tag]: outgoing.named[tag] for tag in on_both_sides}
            how = {"by_text": any(erased_here), "keep_counterparts": bool(erased_there)}
            moved = replay(objects, incoming.oids, pairs, store.report, **how)
            theirs = moved[theirs]
            incoming.named = {tag: moved[oid] for tag, oid in incoming.named.items()}
            incoming.foreign = [moved[oid] for oid in incoming.foreign]
        if erased_there:
            pairs = {outgoing.named[tag]: incoming.named[tag] for tag in on_both_sides}
            how = {"by_text": any(erased_there), "keep_counterparts": False}
            joined.replaced = replay(objects, outgoing.oids, pairs, store.report, **how)
            ours = joined.replaced[ours]
    joined.tags = incoming.tags()
    if not joined.replaced:
        joined.tags = {
            ref: oid for ref, oid in joined.tags.items() if ref[10:] not in on_both_sides
        }
    joined.tip = _united(store, objects, joined, ours, theirs, incoming) if news else ours
    return joined


def _has_any(store: Store, tags: list[str]) -> bool:
    """A change that is here already, under another hash, comes from a history before a forget."""
    if len(tags) > _MANY_COMMITS:
        return not store.repo.refs.tags().keys().isdisjoint(tags)
    return any(store.repo.refs.read(f"refs/tags/{tag}") for tag in tags if "/" in tag)


def _rewritten(remote: Remote) -> Refused:
    name, refspec = remote.name, "main" if remote.branch == MAIN else f"main:{remote.branch}"
    return Refused(
        "remote-rewritten",
        f"The history at {name} was rewritten, and not by `gitmem forget`. Nothing was changed.",
        "To put this machine's history there: "
        f"gitmem git push --force {shell_word(name)} {shell_word(refspec)}. "
        "To work from that one instead, clone it into a new folder.",
    )


def _united(
    store: Store,
    objects: DraftObjects,
    joined: Joined,
    ours: str,
    theirs: str,
    incoming: Divergence,
) -> str:
    foreign = incoming.foreign
    our_tree, their_tip = objects.commit(ours).tree, objects.commit(theirs)
    is_behind = not joined.sent
    parents, trailers = [ours, theirs], [(FOREIGN, oid) for oid in foreign]
    tree, change_id = their_tip.tree, new_id(now := time.time())
    if not is_behind:
        base = tree_merge.base_tree(objects, ours, theirs)
        merge = TreeMerge(objects, base, our_tree, tree, repairs.Repairs(objects, ours, theirs))
        tree, joined.both_kept = merge.tree, len(merge.both_kept)
        trailers += [("Both-Kept", value) for value in merge.both_kept]
        # Two losses that raised no alarm apart must not raise one by being added up.
        shared = (path for path in sorted(merge.shrunk_twice) if not store.layout.is_private(path))
        trailers += [("Resolves", f"{change_id} {path}") for path in shared]
        # A line is followed from file to file along the first parent.
        if THEIRS in merge.renamed_from and OURS not in merge.renamed_from:
            parents.reverse()
        if merge.revived:
            joined.warnings.append(
                "A line that one machine removed was reworded or added to on another, and stays: "
                f"{_shown(store, merge.revived)}."
            )
        if merge.kept_apart:
            joined.warnings.append(
                "Both machines changed a file that cannot be merged by lines. One version has its "
                f"name, and the other a number added to it: {_shown(store, merge.kept_apart)}."
            )
        if merge.settings_dropped:
            joined.warnings.append(f"Both machines changed {CONFIG_PATH}; one version was kept.")
        joined.warnings += [
            f"Both machines changed {key} in {CONFIG_PATH}. It is now {value}."
            for key, value in merge.settings_chosen.items()
        ]
    if mends := unusable(objects, our_tree, tree):
        tree = trees.changed(objects, tree, mends)
        objects.flush()
        joined.warnings.append(f"Not accepted from the remote: {_shown(store, mends)}.")
    if gits := left_to_git(store, objects, our_tree, tree, incoming.oids):
        tree, trailers = trees.changed(objects, tree, gits), trailers + [(KEEPS, p) for p in gits]
        joined.warnings.append(f"Left to the project's own git: {_shown(store, gits)}.")
    if foreign:
        joined.warnings.append(
            f"The remote had {count(len(foreign), 'commit')} by another program."
        )
    if is_behind and their_tip.tag and not (mends or gits or foreign):
        return theirs
    gist = f"{count(joined.received, 'change')} from the remote"
    draft = Draft(kind="merge", gist=gist, origin="automation", trailers=list(trailers))
    tip = objects.add("commit", draft_content(store, change_id, draft, tree, parents, int(now)))
    objects.flush()
    joined.tags[f"refs/tags/merge/{change_id}"], joined.is_merge = tip, True
    return tip


def unusable(objects: DraftObjects, ours: str | None, tree: str) -> dict[str, TreeEntry | None]:
    """What has to go back to how we have it: links, huge files, and settings that do not work."""
    mends = {
        path: was
        for path, was, now in trees.differences(objects, ours, tree)
        if now and not is_storable(objects, now)
    }
    config = trees.lookup(objects, ours, CONFIG_PATH)
    is_changed = config != trees.lookup(objects, tree, CONFIG_PATH)
    if is_changed and not tree_merge.is_valid_settings(tree_merge.config_of(objects, tree)):
        mends[CONFIG_PATH] = config
    return mends


def _shown(store: Store, paths: Iterable[str]) -> str:
    names = {"a session's file" if store.layout.is_private(path) else path for path in paths}
    return ", ".join(sorted(map(store.secrets.mask_text, names)))
