"""Working out what `forget` has to take out: a thing itself, and every copy made of it."""

import re
from collections.abc import Iterator, Sequence

from gitmem.errors import BadInput, Refused
from gitmem.features.forget.earlier_names import EarlierNames
from gitmem.features.forget.erasure import Erasure, entry_of, version_key
from gitmem.history import names, queries
from gitmem.history.lineage import Lineage
from gitmem.history.past_secrets import PastSecret, past_secrets
from gitmem.history.versions import Versions
from gitmem.store.index import Step
from gitmem.store.settings import CONFIG_PATH
from gitmem.store.workspace import Store
from gitmem.text import markdown
from gitmem.text.formats.entries import entry_id, parse_entries, parse_entry
from gitmem.text.formats.keys import check_key, key_of
from gitmem.text.formats.message import OUTSIDE_KINDS, is_id, source_entry
from gitmem.text.markdown import is_bullet
from gitmem.text.matching import GONE
from gitmem.text.phrases import ERASED, is_distinctive
from gitmem.text.plain import tidy
from gitmem.text.secrets.detect import MASK_PREFIX
from gitmem.text.secrets.values import SCRAMBLED, randomness

_SHORTEST_TEXT = 3


def of_text(store: Store, text: str) -> Erasure:
    if len("".join(text.split()).encode(errors="replace")) < _SHORTEST_TEXT or text in ERASED:
        raise BadInput(
            "bad-text",
            "That text is too short or too common to erase safely.",
            "Give more of it: every place that holds it is changed for good.",
        )
    erasure = Erasure()
    for form in (text, tidy(text), store.secrets.mask_text(text)):
        # Around a secret history has a mask, and the mask alone stands for other secrets too.
        if MASK_PREFIX not in form or is_distinctive(_without_masks(form)):
            erasure.phrases.add(form)
    erasure.kept_keys = _keys_in_use(store)
    return erasure


def of_secrets(store: Store) -> Erasure:
    erasure = Erasure()
    erasure.spares_masked = True
    for secret in past_secrets(store):
        # A password may be an ordinary word, which goes only where its label stands too.
        is_word = randomness(secret.value) < SCRAMBLED and not is_distinctive(secret.value)
        erasure.phrases.add(_with_label(store, secret) if is_word else secret.value)
    erasure.kept_keys = _keys_in_use(store)
    return erasure


def _with_label(store: Store, secret: PastSecret) -> str:
    """No more than makes it a secret: what stands before that differs in a subject or a quote."""
    whole, quote = secret.before + secret.value, secret.before[-1:]
    starts = [word.start() for word in re.finditer(r"\w+", secret.before)]
    for form in (whole[start:] for start in reversed(starts)):
        if any(store.secrets.mask_text(text) != text for text in (form, form + quote)):
            return form
    return whole


def _keys_in_use(store: Store) -> set[str]:
    layout = store.layout
    folders = (*layout.private_folders, layout.checkpoints)
    keys = (store.worktree.key_of(p) for f in folders for p in store.worktree.notes_in(f))
    return {key for key in keys if key}


def _without_masks(text: str) -> str:
    first, *rest = text.split(MASK_PREFIX)
    return first + "".join(part.partition("]")[2] for part in rest)


def add_statement(erasure: Erasure, item: Sequence[str]) -> None:
    """An entry's words go wherever they were copied to, unless chance could explain that."""
    entry = parse_entry(item)
    for words in (entry.statement, entry.text, entry.reason or ""):
        if is_distinctive(words):
            erasure.phrases.add(words.removesuffix("."))
    if not is_distinctive(entry.text) and len(entry.text) > _SHORTEST_TEXT:
        erasure.short_texts.add(entry.text.removesuffix("."))


class Tracer(Lineage):
    """Gathers entries with their quotes, their distilled lines and the rewordings of those."""

    def __init__(self, store: Store) -> None:
        super().__init__(Versions(store).with_all_edits())
        self.erasure = Erasure()
        self.erasure.spares_entries = True
        self._seeds: list[tuple[Step, range]] = []
        self._arrived: dict[str, set[tuple[int, int]]] = {}  # by path: a change, and an index

    def of_entry(self, name: str) -> Erasure:
        logged = names.lookup(self._store, name)
        if logged and logged.kind != "wal":
            raise BadInput(
                "not-an-entry",
                f"{logged.name} is not an entry.",
                "`gitmem show CHANGE` lists its entries. For other words, use --text.",
            )
        bare = logged.id if logged and logged.id else name.strip().lower().rpartition("/")[2]
        steps = self.versions.steps_in(logged.seq) if logged else self._other_entry_steps()
        found = [
            (entry, step, span)
            for step in (steps if len(bare) >= names.SHORTEST_NAME else ())
            for entry, span in self._entries_added(step)
            if entry.endswith(bare)
        ]
        matches = {entry for entry, _, _ in found} | ({bare} if logged else set())
        if len(matches) != 1:
            how_many = "several entries" if matches else "no entry"
            raise BadInput(
                "ambiguous-change" if matches else "unknown-entry",
                f"{names.quoted(self._store, name)} names {how_many}.",
                "See the entries and their IDs with `gitmem session show` or `gitmem log`.",
            )
        self.erasure.entries |= matches
        self._seeds += [(step, span) for _, step, span in found]
        return self._completed()

    def of_session(self, key: str) -> Erasure:
        self.erasure.sessions.add(check_key(key))
        paths = [p for p in self._all_paths() if self._store.layout.is_private(p)]
        owned = [path for path in paths if self._was_owned_by(path, key)]
        changes = queries.changes(self._store, session=key)
        if not (owned or changes):
            raise BadInput(
                "unknown-session",
                f"Nothing came from the session {names.quoted(self._store, key)}.",
                "Keys are case-sensitive. See them with: gitmem session list --all-sessions",
            )
        for change in changes:
            self.erasure.entries.update(filter(None, map(entry_of, change.trailers("Item"))))
            self.erasure.entries.update(
                v.partition(" ")[0] for v in change.trailers("Source-Entry")
            )
            if change.kind == "wal" and change.id:
                self.erasure.entries.add(change.id)
        for path in owned:
            for step in self.versions.steps_of(path):
                old, new = self.versions.data(step.old), self.versions.data(step.new)
                if key_of(new) == key:
                    self._seeds += [(step, span) for span in self._items_added(step)]
                # Versions from before the file had a key line, or after it lost it.
                for data, other, blob in ((old, new, step.old), (new, old, step.new)):
                    if data and key_of(data) is None and key_of(other) == key:
                        for line in self.versions.lines(blob):
                            self.erasure.add_item(path, [line])
                if key_of(new) == key and step.kind == "session":
                    self._add_adopted(step)
        return self._completed()

    def of_path(self, given: str) -> Erasure:
        top = self._store.worktree.relative(given)
        if top == "." or names.is_under(CONFIG_PATH, [top]):
            raise Refused(
                "bad-path",
                "The workspace itself and its settings cannot be erased.",
                "Name a memory file or folder, or erase words with --text.",
            )
        pending = [path for path in self._all_paths() if names.is_under(path, [top])]
        if not pending:
            raise BadInput(
                "no-such-file",
                f"There is no memory file {top}, now or in history.",
                "`gitmem status` lists the files that are not tracked; delete those yourself.",
            )
        finder = EarlierNames(self.versions)
        while pending:
            self.erasure.paths.add(path := pending.pop())
            for step in self.versions.steps_of(path):
                pending += self._earlier_names(finder, step)
                self._add_quotes_of(step)
        for value, _ in queries.links(self._store, "Source-Entry"):
            entry, target = source_entry(value)
            if target in self.erasure.paths:
                self.erasure.entries.add(entry)
        self._seed_typed_entries()
        return self._completed()

    # Finding entries

    def _all_paths(self) -> list[str]:
        return sorted({*queries.last_changed(self._store), *self.versions.live_steps})

    def _was_owned_by(self, path: str, key: str) -> bool:
        steps = queries.steps_that_may_set_key(self._store, path)
        blobs = [*(step.new for step in steps), self.versions.current(path)]
        return any(key_of(self.versions.data(blob)) == key for blob in blobs)

    def _other_entry_steps(self) -> list[Step]:
        """The steps in which an entry can have arrived other than through `wal`."""
        steps = queries.steps(self._store, kind=("edit", "snapshot", "import", "unknown"))
        steps += queries.steps(self._store, kind="checkpoint", before=self._last_proposal())
        steps += self.versions.live_steps.values()
        return [step for step in steps if self._store.layout.is_private(step.path)]

    def _last_proposal(self) -> int:
        """A checkpoint's own decision gets an ID only by being proposed."""
        change = queries.newest(self._store, kind="proposal", trailer=("Source", "checkpoint"))
        return change.seq if change else 0

    def _items_added(self, step: Step) -> list[range]:
        sides = self.versions.diff_of(step)
        starts = [i for i in sides.inserted if is_bullet(sides.new[i])]
        return [range(i, markdown.block_end(sides.new, i, len(sides.new))) for i in starts]

    def _entries_added(self, step: Step) -> Iterator[tuple[str, range]]:
        lines = self.versions.lines(step.new)
        # `identify` reads the version that a step starts from.
        after = step.replace(seq=step.seq + 1, old=step.new)
        for span in self._items_added(step):
            carried = entry_id(lines[span.start])
            if entry := self.identify(step.path, span.start, carried, after):
                yield entry, span

    def _seed_typed_entries(self) -> None:
        typed = {e for e in self.erasure.entries if not queries.changes(self._store, id=e)}
        if typed:
            for step in self._other_entry_steps():
                self._seeds += [
                    (step, s) for entry, s in self._entries_added(step) if entry in typed
                ]

    def _add_adopted(self, step: Step) -> None:
        for other in self.versions.steps_in(step.seq):
            if other.new is None and key_of(self.versions.data(other.old)) is None:
                for line in self.versions.lines(other.old):
                    self.erasure.add_item(other.path, [line])

    def _earlier_names(self, finder: EarlierNames, step: Step) -> list[str]:
        """Those that go whole. Where a new file has taken the name since, the old lines go."""
        found = []
        for deletion, is_certain in finder.of(step):
            path, now = deletion.path, self.versions.current(deletion.path)
            if not is_certain:
                self.erasure.likely_paths.add(path)
            elif now is None:
                found.append(path)
            else:
                versions = [s.new for s in self.versions.steps_of(path) if s.seq < deletion.seq]
                old = {line for blob in versions for line in self.versions.lines(blob)}
                for line in sorted(old.difference(self.versions.lines(now))):
                    self.erasure.add_item(path, [line])
        return [path for path in found if path not in self.erasure.paths]

    def _add_quotes_of(self, step: Step) -> None:
        if not self._store.layout.is_private(step.path):
            return
        if step.kind in ("wal", "checkpoint", "session"):
            self.erasure.changes.add(queries.change(self._store, step.seq).id or "")
        if self._store.layout.is_session_file(step.path):
            for entry, span in self._entries_added(step):
                self.erasure.entries.add(entry)
                self._seeds.append((step, span))

    # Following them

    def _completed(self) -> Erasure:
        entries = self.erasure.entries
        if not self.erasure.sessions:
            for entry in sorted(entries):
                for change in queries.changes(self._store, id=entry, kind="wal"):
                    for step in self.versions.steps_in(change.seq):
                        found = parse_entries(self.versions.lines(step.new))
                        self._seeds += [(step, span) for span, held in found if held.id == entry]
        named = queries.links(self._store, "Source-Entry")
        for seq in sorted({seq for value, seq in named if value.partition(" ")[0] in entries}):
            self._seeds += [b for entry, b in self.distilled(seq).items() if entry in entries]
        pending: dict[str, int] = {}
        for step, span in self._seeds:
            item = self.versions.lines(step.new)[span.start : span.stop]
            is_own_note = self._store.layout.is_checkpoint(step.path) and self.erasure.sessions
            if not is_own_note:
                add_statement(self.erasure, item)
            if not (is_id(entry_id(item[0]) or "") or self._goes_whole(step)):
                self.erasure.add_item(step.path, item)
                self._arrived.setdefault(step.path, set()).add((step.seq, span.start))
                pending[step.path] = min(step.seq, pending.get(step.path, step.seq))
        while pending:
            self._follow_wordings(*pending.popitem(), pending)
        for path in self._arrived:
            if not (self.erasure.sessions and self._store.layout.is_private(path)):
                self._spare_duplicates(path)
        return self.erasure

    def _spare_duplicates(self, path: str) -> None:
        """A short line stays if it was there first, or was written beside the one that goes."""
        short = {line for line in self.erasure.heads[path] if not is_distinctive(line)}
        first = min(self._arrived[path])[0]
        duplicates: dict[str | None, set[int]] = {}

        def alike(blob: str | None) -> set[int]:
            return {i for i, x in enumerate(self.versions.lines(blob)) if x.rstrip() in short}

        if short:
            for step in self.versions.steps_of(path):
                found = alike(step.new)
                kept = found if step.seq < first else set()
                if found - kept:
                    for source in {step.old, step.other}:
                        held, own = (
                            duplicates.get(source, set()),
                            alike(source) - duplicates.get(source, set()),
                        )
                        may_add = (
                            own
                            and step.kind in (*OUTSIDE_KINDS, "distill")
                            and len(found) > len(own)
                        )
                        if held or may_add:
                            sides = self.versions.diff(step.path, source, step.new)
                            kept |= found & {sides.follow(index) for index in held}
                            if may_add and GONE not in map(sides.follow, own):
                                kept |= found.intersection(sides.added)
                if kept := kept - {index for seq, index in self._arrived[path] if seq == step.seq}:
                    duplicates[step.new] = kept
                    self.erasure.spared[version_key(path, self.versions.lines(step.new))] = kept

    def _goes_whole(self, step: Step) -> bool:
        return key_of(self.versions.data(step.new)) in self.erasure.sessions

    def _follow_wordings(self, path: str, since: int, pending: dict[str, int]) -> None:
        heads = self.erasure.heads[path]
        for step in self.versions.steps_of(path, since):
            old, new = self.versions.lines(step.old), self.versions.lines(step.new)
            if heads.isdisjoint(map(str.rstrip, set(old).difference(new))):
                continue
            sides = self.versions.diff_of(step)
            left = [index for index in sides.deleted if old[index].rstrip() in heads]
            heads.update(new[sides.reworded[i]].rstrip() for i in left if i in sides.reworded)
            removed = [index for index in left if index in sides.removed]
            for target, index in self._arrivals(step, removed).values():
                line = self.versions.lines(target.new)[index]
                self._arrived.setdefault(target.path, set()).add((target.seq, index))
                if line.rstrip() not in self.erasure.heads.get(target.path, ()):
                    self.erasure.add_item(target.path, [line, *sorted(self.erasure.tails[path])])
                    pending[target.path] = min(target.seq, pending.get(target.path, target.seq))
