"""Which outside edits the project's own git made. It is asked only when a note has changed.

A file's way from its recorded version to the live one is replayed from the reflog. A commit only
stores what somebody wrote; a checkout, pull, merge, rebase or reset writes. A restore, a stash
that is applied and a merge that is not committed leave no entry, and are known by their result.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from functools import cached_property

from gitmem.git.checkouts import checkout_of
from gitmem.git.objects import blob_id
from gitmem.git.questions import UsersGit, blob_id_like
from gitmem.history import git_trailers, queries
from gitmem.record import Record
from gitmem.store.layout import MAX_FILE_BYTES
from gitmem.store.transaction import OutsideEdit
from gitmem.text.document import Document, read_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable, Iterator, Mapping

    from gitmem.git.questions import Move
    from gitmem.history.git_trailers import Trailer
    from gitmem.store.workspace import Store

    Data = bytes | None  # a version of a file, masked; None where there is no file
    # When a file was recorded: its blob, the reflog's last entry and its like, and the stashes.
    Look = tuple[str | None, str, int, list[str]]

_CACHE, _LINKS = "project-git", "project-git-links"
_SECONDS = 4  # a hook has ten. What git has not answered by then counts as an ordinary edit.
_WRITING = re.compile(
    r"(checkout|(initial )?pull|merge|rebase|reset|cherry-pick|revert|am|clone)\b(?!.*\(continue\))"
)
_CONFLICT_MARK = re.compile(r"(<{7}|\|{7}|>{7})( |$)|={7}$")
_MERGING, _PICKING, _REVERTING = "MERGE_HEAD", ("CHERRY_PICK_HEAD", "REBASE_HEAD"), "REVERT_HEAD"


class _Version(Record):
    data: bytes | None
    commit: str | None = None  # from which git wrote it; None if git did not


class ProjectGit:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._checkouts: dict[str, _Checkout] = {}

    @cached_property
    def _looks(self) -> dict[str, Look]:
        return self._store.cache.load(_CACHE, None) or {}

    def _places(self, paths: Iterable[str]) -> dict[str, tuple[_Checkout, str]]:
        """Each note's checkout, also a submodule or one behind a link, and its name there."""
        notes, on_disk = git_trailers.within_reach(self._store, paths), self._store.worktree.on_disk
        return {p: place for p in notes if (place := self._place(os.path.realpath(on_disk(p))))}

    def _place(self, file: str) -> tuple[_Checkout, str] | None:
        checkout = checkout_of(os.path.dirname(file))
        if checkout is None or checkout.git_dir == self._store.git_dir:
            return None
        own = self._checkouts.setdefault(checkout.top, _Checkout(self._store, checkout.top))
        return own, os.path.relpath(file, checkout.top)

    def stages(self, edits: Mapping[str, Data]) -> list[OutsideEdit]:
        """The way to these versions, oldest first. Mostly that is one stage."""
        files = {
            path: _File(self._store, path, edits[path], *place, self._looks.get(path))
            for path, place in self._places(edits).items()
        }
        for checkout in self._checkouts.values():
            checkout.load(n for f in files.values() if f.checkout is checkout for n in f.names())
        ways = {path: [_Version(data=data)] for path, data in edits.items()}
        ways |= {path: file.way() for path, file in files.items()}
        # Writers take turns, so git has the odd places. All that was edited last goes last.
        places: dict[int, dict[str, _Version]] = {}
        last = 2 * max(map(len, ways.values()), default=0)
        for path, way in ways.items():
            for place, version in enumerate(way, bool(way[0].commit)):
                is_last_edit = version is way[-1] and not version.commit
                places.setdefault(last if is_last_edit else place, {})[path] = version
        stages = []
        for place, versions in sorted(places.items()):
            written = [(files[path], versions[path]) for path in versions if place % 2]
            data = {path: version.data for path, version in versions.items()}
            stages.append(OutsideEdit(files=data, by_git=_trailers(written) if written else []))
            for path in files.keys() & data.keys():
                files[path].old = data[path]
        return stages

    def has_linked(self, path: str) -> bool:
        """Whether git put a link in this note's place, and holds all that the note said."""
        store, file = self._store, f"{self._store.root}/{path}"
        if not (os.path.islink(file) and git_trailers.within_reach(store, [path])):
            return False
        known, link = store.cache.load(_LINKS, None) or {}, os.fsencode(os.readlink(file))
        if known.get(path) != (state := (_recorded(store, path), link)):
            if not (place := self._place(file)):
                return False
            note = _File(store, path, link, *place, self._looks.get(path))
            if not note.is_wholly_gits():
                return False
            store.cache.save(_LINKS, None, known | {path: state})
        return True

    def left_to_git(self, paths: Iterable[str], written_elsewhere: Container[str]) -> list[str]:
        """The notes that git tracks here, and those that it would bring if they are missing."""
        places = self._places(paths)
        tracked = {
            checkout: checkout.git.tracked(*(name for c, name in places.values() if c is checkout))
            for checkout in self._checkouts.values()
        }
        return [
            path
            for path, (checkout, name) in places.items()
            if name in tracked[checkout]
            or (path in written_elsewhere and not self._store.worktree.exists(path))
        ]

    def note_recorded(self, paths: Iterable[str]) -> None:
        """The reflog counts whole seconds, so its place at this moment is remembered."""
        if places := self._places(paths):
            for path, (checkout, _) in places.items():
                entries = [move.entry for move in checkout.moves] or [""]
                blob, newest = _recorded(self._store, path), entries[-1]
                self._looks[path] = blob, newest, entries.count(newest), checkout.stashes
            self._store.cache.save(_CACHE, None, self._looks)


def _trailers(written: list[tuple[_File, _Version]]) -> list[Trailer]:
    first, commit = written[0][0], written[0][1].commit or ""
    git = first.checkout.git
    names = [file.name for file, version in written if version.commit == commit]
    main = git.last_change(commit, names) or git.last_change(commit) or (commit, "")
    writers = {file: file.writers(version) for file, version in written}
    lines = Counter(writer for each in writers.values() for writer in each.values())
    if lines and main not in lines:  # after a rebase, the newest commit is one's own
        main = lines.most_common(1)[0][0]
    trailers = git_trailers.opening(main)
    for file, version in written:
        old, new = read_lines(file.old), read_lines(version.data)
        trailers.append(git_trailers.lacks(file.path, file.lacking(old, new), len(old)))
        others = {index: w for index, w in writers[file].items() if w != main}
        trailers += git_trailers.wrote(file.path, others, len(new))
    return list(dict.fromkeys(trailers))


class _Checkout:
    """One checkout's answers, for all of its notes."""

    def __init__(self, store: Store, top: str) -> None:
        self._store, self.git = store, UsersGit(top, _SECONDS)
        self._oids: dict[str, str | None] = {}
        self._masked: dict[str | None, Data] = {None: None}

    @cached_property
    def moves(self) -> list[Move]:
        return self.git.moves()

    @cached_property
    def stashes(self) -> list[str]:
        return self.git.stashes()

    @cached_property
    def under_way(self) -> list[tuple[str, str]]:
        """For each merge or the like that is not committed yet: its base, and what it brings."""
        heads = self.git.objects([_MERGING, *_PICKING, _REVERTING])
        found = [(f"{oid}^", oid) for name, (oid, _) in heads.items() if name in _PICKING]
        if _MERGING in heads:
            found.append((self.git.merge_base("HEAD", heads[_MERGING][0]), heads[_MERGING][0]))
        if _REVERTING in heads:
            found.append((heads[_REVERTING][0], f"{heads[_REVERTING][0]}^"))
        return found

    def load(self, names: Iterable[str]) -> None:
        """Read many versions at once, each named as `COMMIT:PATH`."""
        if wanted := set(names).difference(self._oids):
            found = self.git.objects(wanted)
            oids = {name: oid for name, (oid, size) in found.items() if size <= MAX_FILE_BYTES}
            self._oids |= dict.fromkeys(wanted) | oids
            self.git.contents(oids.values())

    def read(self, name: str) -> Data:
        self.load([name])
        if (oid := self._oids[name]) and oid not in self._masked:
            self._masked[oid] = self._store.secrets.mask(self.git.contents(()).get(oid, b""))
        return self._masked[oid]


class _File:
    """One note. `name` is its path in the checkout, and `old` the version before the next stage."""

    def __init__(
        self, store: Store, path: str, live: Data, checkout: _Checkout, name: str, look: Look | None
    ) -> None:
        self._store, self.path, self._live = store, path, live
        self.checkout, self.name = checkout, name
        self.old = store.repo.objects.blob(_recorded(store, path))
        self._known_stashes = look[3] if look else []
        moves, first = checkout.moves, self._first_unseen(look)
        self._moves = moves[first:]
        self._heads = [moves[first - 1].commit if first else None, *(m.commit for m in self._moves)]
        self._stashes = list(dict.fromkeys([*checkout.stashes, *self._known_stashes]))

    def _first_unseen(self, look: Look | None) -> int:
        store, moves = self._store, self.checkout.moves
        seen = [n for n, move in enumerate(moves, 1) if look and move.entry == look[1]]
        first = seen[: look[2]][-1] if look and seen else 0
        if not moves or (look and seen and look[0] == _recorded(store, self.path)):
            return first
        changes = queries.newest(store, touching=self.path), queries.newest(store, kind="snapshot")
        since = max((change.time for change in changes if change), default=0)
        return next((n for n in range(first, len(moves)) if moves[n].time >= since), len(moves))

    def names(self) -> Iterator[str]:
        """The versions that may be needed. The index is a commit without a name."""
        stashed = (stash + part for stash in self._stashes for part in ("", "^", "^3"))
        return (f"{commit}:{self.name}" for commit in (*filter(None, self._heads), "", *stashed))

    def _at(self, commit: str | None) -> Data:
        """With the live file's line ends, which git may convert."""
        data = None if commit is None else self.checkout.read(f"{commit}:{self.name}")
        return next((own for own in (self._live, self.old) if _is_same(own, data)), data)

    def _in_stash(self, stash: str) -> Data:
        """Its third parent has the untracked files."""
        return self._at(stash) or self._at(f"{stash}^3")

    # The way from the recorded version to the live one

    def way(self) -> list[_Version]:
        """Git's versions and those of others by turns, ending in the live one."""
        way = [_Version(data=self.old)]
        for version in self._versions() if self.checkout.moves else [_Version(data=self._live)]:
            if version.data == way[-1].data:
                continue
            if way[1:] and bool(way[-1].commit) == bool(version.commit):
                way.pop()
            if version.data == self.old:  # nobody has seen what lay between
                del way[1:]
            elif version.data != way[-1].data:
                way.append(version)
        return way[1:] or [_Version(data=self._live)]

    def is_wholly_gits(self) -> bool:
        is_at_head = self._at(self._heads[-1]) == self._live
        is_gits = is_at_head and all(version.commit for version in self.way())
        return is_gits and not self.lacking(read_lines(self.old), [])

    def _versions(self) -> Iterator[_Version]:
        now, start, actions = self.old, self._heads[0], []
        for move, before in zip(self._moves, self._heads, strict=False):
            if _WRITING.match(move.action):
                actions.append(move.action)
            elif (committed := self._at(move.commit)) != self._at(before):
                now = self._after_moving(now, start, before, actions, committed)
                yield _Version(data=now, commit=before)
                start, actions = move.commit, []
                if not self._is_part_of(now, committed, self._at(before)):
                    yield from self._up_to(committed, now, self._merged_in(move))
                    now = committed
        head = self._heads[-1]
        now = self._after_moving(now, start, head, actions, self._live)
        yield _Version(data=now, commit=head)
        if now == self._live:
            return
        if source := self._restored_from(now):
            yield _Version(data=self._live, commit=source)
            return
        # Like a commit, a stash only stores what somebody wrote, which must have been seen.
        seen = (s for s in self._stashes if s in self._known_stashes or self._was_seen(s))
        stashed = [(self._at(f"{s}^"), self._in_stash(s), s) for s in seen]
        merging = [(self._at(base), self._at(c), c) for base, c in self.checkout.under_way]
        yield from self._up_to(self._live, now, [*merging, *stashed])

    def _was_seen(self, stash: str) -> bool:
        return bool(self._store.repo.objects.find(blob_id(self._in_stash(stash)) or ""))

    def _after_moving(
        self, now: Data, start: str | None, end: str | None, actions: list[str], target: Data
    ) -> Data:
        """The file after HEAD's moves. What is known next tells whether local edits stayed."""
        base, arrived = self._at(start), self._at(end)
        may_stay = base == arrived or "reset" in actions
        if not actions or (base == arrived and "reset" not in actions):
            return now
        if target == arrived or (target == now and may_stay):
            return target
        if now != base and _is_merge(target, base, now, arrived):
            return target
        wanted, own = _notes(target), _notes(arrived)
        if may_stay and 2 * len(own & wanted) <= len(own):
            return now  # it was overwritten, so nothing shows that the reset wrote it
        options = [now] * may_stay + [self._merged(base, now, arrived), arrived]
        return min(options, key=lambda option: len(_notes(option) ^ wanted))

    def _is_part_of(self, now: Data, committed: Data, before: Data) -> bool:
        """Whether a commit took only some of the recorded edits, and the others are still there."""
        own, new, old = _notes(now), _notes(committed), _notes(before)
        return bool(own - new) and new <= own and own - new <= _notes(self._live) - old

    def _merged_in(self, move: Move) -> list[tuple[Data, Data, str]]:
        if len(move.parents) != 2:
            return []
        base = self.checkout.git.merge_base(*move.parents)
        return [(self._at(base), self._at(move.parents[1]), move.parents[1])]

    def _up_to(
        self, target: Data, now: Data, merges: list[tuple[Data, Data, str]]
    ) -> Iterator[_Version]:
        """Somebody wrote `target`, unless git did by one of these merges, wholly or in part."""
        for base, theirs, commit in merges:
            if _is_merge(target, base, now, theirs):
                yield _Version(data=target, commit=commit)
                return
        for base, theirs, commit in merges:
            brought = _notes(theirs) - _notes(base) - _notes(now)
            if brought and brought <= _notes(target):
                yield _Version(data=self._merged(base, now, theirs), commit=commit)
                break
        yield _Version(data=target)

    def _merged(self, base: Data, ours: Data, theirs: Data) -> Data:
        if base in (ours, theirs) or None in (ours, theirs):
            return ours if base == theirs else theirs
        from gitmem.note.apply import merge

        old, own, other = map(read_lines, (base, ours, theirs))
        merged = merge(old, own, other, self._store.layout.form_of(self.path))
        return Document(ours).rewritten(merged.lines, Document(theirs))

    def _restored_from(self, now: Data) -> str | None:
        """The commit whose version the live file has, if a restore or a stash could leave that."""
        live, head, git = self._live, self._heads[-1] or "", self.checkout.git
        if live == self._at(head):
            stashes = set(self.checkout.stashes).difference(self._known_stashes)
            is_explained = live is not None or any(self._in_stash(s) == now for s in stashes)
            return head if is_explained else None
        if not live:
            return None
        # Staging an overwrite does not excuse it, so this version must have been seen before.
        if live == self._at("") and self._store.repo.objects.find(blob_id(live) or ""):
            return head
        typed = self._store.worktree.read(self.path) or b""
        if not git.objects(blob_id_like(head, data) for data in (typed, _with_lf(typed))):
            return None
        others = [commit for commit in self._all_commits if commit not in self.checkout.stashes]
        return next((commit for commit in others if self._at(commit) == live), None)

    @cached_property
    def _all_commits(self) -> list[str]:
        commits = self.checkout.git.commits_changing(self.name)
        self.checkout.load(f"{commit}:{self.name}" for commit in commits)
        return commits

    # What git holds, and who wrote it

    def lacking(self, old: list[str], new: list[str]) -> list[int]:
        """Those of the lines that went which no commit or stash holds."""
        gone = {line for line in map(str.strip, old) if not _CONFLICT_MARK.match(line)}
        gone -= {"", *map(str.strip, new)}
        for data in self._held_versions():
            if not (gone := gone - _notes(data)):
                break
        return [index for index, line in enumerate(old) if line.strip() in gone]

    def _held_versions(self) -> Iterator[Data]:
        yield from map(self._at, dict.fromkeys(self._heads))
        yield from map(self._in_stash, self.checkout.stashes)
        yield from map(self._at, self._all_commits)

    def writers(self, version: _Version) -> dict[int, git_trailers.Writer]:
        """For the lines that came with a version of git's. A merge has some from HEAD too."""
        old, new = _notes(self.old) | {""}, read_lines(version.data)
        found: dict[int, git_trailers.Writer] = {}
        for commit in filter(None, dict.fromkeys([version.commit, self._heads[-1]])):
            theirs = read_lines(self._at(commit))
            places = {line.strip(): index for index, line in enumerate(theirs)}
            came = {
                index: index if theirs[index : index + 1] == [line] else places[text]
                for index, line in enumerate(new)
                if (text := line.strip()) not in old and text in places and index not in found
            }
            if came:
                blamed = self.checkout.git.writers(commit, self.name, set(came.values()))
                found |= {index: blamed[place] for index, place in came.items() if place in blamed}
        return found


def _recorded(store: Store, path: str) -> str | None:
    item = store.repo.recorded(path)
    return item[1] if item else None


def _with_lf(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n")


def _is_same(one: Data, other: Data) -> bool:
    return one is not None and other is not None and _with_lf(one) == _with_lf(other)


def _notes(data: Data) -> set[str]:
    return {line.strip() for line in read_lines(data)} - {""}


def _is_merge(result: Data, base: Data, ours: Data, theirs: Data) -> bool:
    """Whether all that either side changed is in `result`, and nothing else but conflict marks."""
    new, old, own, other = map(_notes, (result, base, ours, theirs))
    if result is None or old == other or new == own:
        return False
    marks = {line for line in new - own - other if _CONFLICT_MARK.match(line)}
    least = (own & other) | (own - old) | (other - old)
    return least <= new <= (least | marks | old if marks else least)
