"""Syncing one folder: fetch, merge and push. No lock is held while the network is waited for."""

import json
import random
import time
from collections.abc import Mapping

from gitmem.errors import GitmemError, Refused, StorageFault
from gitmem.features.sync.branches import FOLDERS
from gitmem.features.sync.checkout import Receiver
from gitmem.features.sync.joining import Joined, join
from gitmem.git.commits import Commit
from gitmem.git.draft_objects import DraftObjects
from gitmem.git.refs import MAIN, is_change_tag
from gitmem.git.remote import Remote
from gitmem.record import Notice, Receipt
from gitmem.store import drafts
from gitmem.store.copies import REMOTE
from gitmem.store.scan import Skipped, scan, unrecorded
from gitmem.store.workspace import Store
from gitmem.text.plain import count

SYNCED = "synced"
NO_PASSWORD = "The password is not remembered. Give it to a git credential helper."
_ATTEMPTS = 10
Settled = Mapping[str, str | None]  # state files


class Synced(Receipt):
    """`id`, `tag` and `commit` name the last change that the sync itself made, if any."""

    remote: str
    declined: bool = False
    folders: int = 0  # how many were synced
    joined: int = 0  # how many of those had begun apart from the remote's
    waiting: int = 0  # the remote's folders that this machine has yet to install gitmem in
    received: int = 0
    sent: int = 0
    paths: list[str] = []  # the live files that changed
    hidden: int = 0
    both_kept: int = 0
    erasures_received: int = 0
    erasures_sent: int = 0
    tags_pushed: int = 0
    skipped: list[Skipped] = []
    other_folders: list[Notice] = []  # those of the project that this did not copy


def exchange(
    store: Store, url: str, branch: str, settled: Settled, tags: bool, result: Synced
) -> None:
    """`settled` is written along with a new remote, once that is known to be usable."""
    refusals: list[tuple[str | None, str]] = []
    for attempt in range(_ATTEMPTS):
        with drafts.drafting(store) as objects:
            try:
                remote = Remote(url, objects, store.caller.ask is not None, branch)
                refusal = _Round(store, objects, remote, result).run(tags, settled)
            except (GitmemError, OSError):
                if not drafts.is_overtaken(store, objects):
                    raise
                continue  # a forget beside us has deleted the draft with all else
        if refusal is None:
            return
        if refusals.count(refusal) == 2:  # the remote has not moved, so it is no race
            raise Refused(
                "push-refused",
                f"{result.remote} refused the push: {refusal[1]}.{_still_there(store, result)}",
                f"Nothing is lost. Let it take pushes to {branch.removeprefix('refs/heads/')}, "
                "after a forget also forced ones.",
            )
        refusals.append(refusal)
        time.sleep(random.uniform(0, 0.05 * 1.6**attempt))
    raise StorageFault("busy", f"{result.remote} keeps changing.", "Nothing is lost. Sync again.")


def _still_there(store: Store, result: Synced) -> str:
    oid, tag = _last_synced(store, result.remote)
    is_rewritten = tag and store.repo.refs.read(f"refs/tags/{tag}") not in (None, oid)
    return " What was erased here still stands there." if is_rewritten else ""


def take_in(store: Store, git_dir: str) -> Synced:
    """Join another history of this machine to this one, and leave that as it is."""
    result = Synced(remote=git_dir)
    with drafts.drafting(store) as objects:
        _Round(store, objects, Remote(git_dir, objects, attended=False), result).receive()
    return result


def record_edits(store: Store) -> Receipt:
    with store.transaction() as change:
        return change.record_edits(unrecorded(store, scan(store)))


def remember(store: Store, name: str, oid: str | None, tag: str | None) -> None:
    """Where the remote is, and the newest change that it is known to have."""
    for state, text in ((SYNCED, json.dumps([name, oid, tag])), (REMOTE, name)):
        if store.state.read(state) != text:
            store.state.write(state, text)


def _last_synced(store: Store, name: str) -> tuple[str | None, str | None]:
    try:
        remote, oid, tag = json.loads(store.state.read(SYNCED) or "")
    except (ValueError, TypeError):
        return None, None
    return (oid, tag) if remote == name else (None, None)


class _Round:
    """One fetch and one push."""

    def __init__(self, store: Store, objects: DraftObjects, remote: Remote, result: Synced) -> None:
        self._store, self._objects, self._result = store, objects, result
        self._remote = remote

    def _head(self) -> str:
        head = self._store.repo.head()
        if head is None:
            raise StorageFault("no-main", "There is no history yet.", "Run: gitmem init")
        return head.oid

    def receive(self) -> None:
        self._joined(self._remote.fetch(self._head()), None)

    def run(self, with_tags: bool, settled: Settled) -> tuple[str | None, str] | None:
        """Returns where the remote stood and what it said, if it refused the push."""
        store, remote, result = self._store, self._remote, self._result
        # Read before the fetch: another sync may learn of a newer state than we will see.
        last_oid, last_tag = _last_synced(store, remote.name)
        now_at = store.repo.refs.read(f"refs/tags/{last_tag}") if last_tag else None
        listed = remote.refs() if now_at not in (None, last_oid) else None
        if listed and now_at and listed.get(remote.branch) == last_oid:
            # We have erased, and it has not moved: the old history need not come here again.
            theirs, joined = last_oid, self._joined(now_at, last_tag)
        else:
            theirs = remote.fetch(self._head())
            joined = self._joined(theirs, last_tag)
        for name, text in settled.items():
            store.state.write(name, text)
        if theirs is None or last_tag is None:
            remember(store, remote.name, None, None)
        tags = self._tags_to_push(joined, with_tags, listed) if theirs or with_tags else {}
        if (joined.tip != theirs or tags) and (refusal := remote.push(joined.tip, theirs, tags)):
            return theirs, refusal
        remember(store, remote.name, joined.tip, store.repo.commit(joined.tip).tag)
        result.sent, result.tags_pushed = joined.sent, len(tags)
        result.erasures_sent = joined.erasures_sent
        if joined.erasures_sent and not (joined.rewrites_remote or listed):
            store.warnings.append(
                "The erased text was never synced, so other machines cannot learn it. If they "
                "have it too, run `gitmem forget` there."
            )
        elif joined.erasures_sent:
            store.warnings.append(
                "The remote keeps erased text in unused objects until it collects them; on your "
                "own server, run `git gc --prune=now` there. Other machines erase it as they sync."
            )
        return None

    def _tags_to_push(
        self, joined: Joined, wanted: bool, listed: dict[str, str] | None
    ) -> dict[str, str]:
        """After an erasure, the remote's tags must not keep the old history alive."""
        if not (wanted or joined.erasures_sent):
            return {}
        there = self._remote.refs() if listed is None else listed
        ours = {f"refs/tags/{tag}": oid for tag, oid in self._store.repo.refs.change_tags().items()}
        others = sorted(there.keys() - ours.keys() - {MAIN})
        if any(ref.startswith(FOLDERS) for ref in others):
            others = [r for r in others if not (r.startswith(FOLDERS) or is_change_tag(r))]
        if joined.erasures_sent and others:
            self._store.warnings.append(
                f"The remote has {count(len(others), 'other ref')}, which may keep the erased "
                f"text there: {', '.join(others[:5])}."
            )
        return {
            ref: oid
            for ref, oid in ours.items()
            if there.get(ref) != oid and (wanted or ref in there)
        }

    def _joined(self, theirs: str | None, last: str | None) -> Joined:
        store, objects, head = self._store, self._objects, self._head()
        if theirs is None:
            return Joined(tip=head, sent=len(objects.commits(head)))
        # Replaying an erasure takes long, so it is tried first without the lock.
        joined = join(store, objects, head, theirs, self._remote, last)
        if joined.tip == head:
            return joined
        if joined.is_rewound:  # once we have its erasure, nothing else would explain that
            remember(store, self._remote.name, None, None)
        if joined.replaced:
            objects.seal(joined.tip)
        with store.transaction() as change:
            change.record_edits(Receiver(store, objects, head, joined).paths_tracked_here())
            if self._head() != head:
                head = self._head()
                joined = join(store, objects, head, theirs, self._remote, last)
                if joined.tip == head:
                    return joined
                objects.unseal()
                if joined.replaced:
                    objects.seal(joined.tip)
            receiver = Receiver(store, objects, head, joined)
            commit = receiver.apply()
        self._note(joined, receiver, commit)
        return joined

    def _note(self, joined: Joined, receiver: Receiver, commit: Commit) -> None:
        store, result = self._store, self._result
        if joined.is_merge:
            result.id, result.tag, result.commit = commit.id, commit.tag, commit.oid
        store.warnings += joined.warnings
        shown = [f.path for f in receiver.files if store.scope.sees(f.path, f.read, f.data)]
        result.paths = sorted({*result.paths, *shown})
        result.hidden += len(receiver.files) - len(shown)
        result.skipped += receiver.skipped
        result.joined += joined.began_apart
        result.received += joined.received
        result.both_kept += joined.both_kept
        result.erasures_received += joined.erasures_received
