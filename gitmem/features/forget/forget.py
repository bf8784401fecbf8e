"""`forget`: erasing from the files and from all history. Tags and IDs stay; hashes change."""

from collections.abc import Iterator
from contextlib import nullcontext

from gitmem.errors import BadInput, Refused, StorageFault
from gitmem.features.forget.erasure import Erasure
from gitmem.features.forget.leftovers import warn_of_other_encodings
from gitmem.features.forget.plan import Tracer, of_secrets, of_text
from gitmem.features.forget.reach import History, Reach
from gitmem.features.forget.rewriting import Forgotten, Request, Rewriting
from gitmem.features.forget.traces import Traces
from gitmem.history.past_secrets import past_secrets
from gitmem.record import Notice
from gitmem.store import copies, drafts, spare
from gitmem.store.project import Project
from gitmem.store.workspace import Store
from gitmem.text.plain import shell_word
from gitmem.text.secrets.detect import mask

_UNKNOWN = ("unknown-entry", "unknown-session", "no-such-file")


def forget(
    own: Store,
    *,
    entry: str | None,
    from_session: str | None,
    path: str | None,
    text: str | None,
    yes: bool,
    dry_run: bool,
    secrets: bool = False,
) -> Forgotten:
    """In every history of the folders covered. The others are only looked at, and named."""
    if sum(given is not None for given in (entry, from_session, path, text)) + secrets != 1:
        raise BadInput(
            "bad-call",
            "Say what to erase in one way: --entry, --from-session, --path, --text or --secrets.",
            "Add --dry-run to see what would go.",
        )
    project = Project(own, reaches_missing=True)
    reach = Reach(project)
    wish = _Wish(project, entry, from_session, path, text, secrets)
    # The one that names the words goes last, so that after a kill it can name them again.
    covered = sorted(reach.covered, key=lambda history: history.place == wish.source)
    if covered[1:] and not (yes or dry_run):
        preview = _in_each(project, covered, wish, dry_run=True)
        if preview.found_any and not (yes := _is_confirmed(own, preview)):
            return Forgotten(declined=True)
    result = _in_each(project, covered, wish, dry_run, yes)
    if result.declined:
        return result
    result.other_folders = list(_holding(project, reach.beyond, wish))
    result.remaining += reach.unreached
    result.out_of_reach += [f"{root}, which is gone, if it was moved" for root in reach.gone]
    if text:
        warn_of_other_encodings(own, text)
    return result


class _Wish:
    """What is to go, as each history has to be asked for it."""

    def __init__(
        self,
        project: Project,
        entry: str | None,
        session: str | None,
        path: str | None,
        text: str | None,
        secrets: bool,
    ) -> None:
        self.text, self.secrets = text, secrets
        self._entry, self._session = entry, session
        self._path: str | None
        self.root, self._path = project.place_of(path) if path else (project.root, path)
        self._words = Erasure()
        if text is not None:
            of_text(project.own, text)  # refused before anything is begun
        elif not secrets:
            self._trace(project)
        self.source = self.root

    def _trace(self, project: Project) -> None:
        """In the first folder that knows it."""
        others = () if self._path is not None else (f.root for f in project.other_folders())
        unknown = None
        for root in (self.root, *others):
            for store in project.stores_at([root]):
                try:
                    self._words, self.root = self._own_request(store).plan(), root
                    self._path = self._path and store.worktree.relative(self._path)
                    return
                except BadInput as error:
                    if error.code not in _UNKNOWN:
                        raise
                    unknown = unknown or error
        raise unknown or AssertionError

    def _own_request(self, store: Store) -> Request:
        entry, session, path = self._entry, self._session, self._path
        if entry is not None:
            return Request(
                action="entry", what="an entry", plan=lambda: Tracer(store).of_entry(entry)
            )
        if session is not None:
            return Request(
                action="session", what="a session", plan=lambda: Tracer(store).of_session(session)
            )
        if path is not None:
            return Request(action="path", what="a path", plan=lambda: Tracer(store).of_path(path))
        if self.secrets:  # to another machine, this is the erasure of some texts
            return Request(action="text", what="a text", plan=lambda: of_secrets(store))
        return Request(action="text", what="a text", plan=lambda: of_text(store, self.text or ""))

    def request(self, store: Store, history: History) -> Request:
        """A history that lacks the thing itself may still hold its words."""
        own = self._own_request(store)
        if own.action == "text" or history.place == self.source:
            return own

        def plan() -> Erasure:
            erasure = Erasure()
            # A path or a session's key means another thing in another project.
            if self._entry or (history.root == self.root if self._path else history.is_covered):
                try:
                    erasure = own.plan()
                except BadInput as error:
                    if error.code not in _UNKNOWN:
                        raise
            erasure.spares_entries = True
            for phrase in self._words.phrases:
                erasure.phrases.add(phrase)
            return erasure

        return own.replace(plan=plan)

    @property
    def as_typed(self) -> str:
        """Neither a secret nor the words of an entry are printed."""
        if self.secrets:
            return "--secrets"
        text = self.text or "\n"
        return (
            f"--text {shell_word(text)}"
            if text.isprintable() and mask(text) == text
            else "--text -"
        )


def _in_each(
    project: Project, histories: list[History], wish: _Wish, dry_run: bool, yes: bool = False
) -> Forgotten:
    total = Forgotten(dry_run=dry_run, all_folders=project.is_machine)
    for history in histories:
        with project.excusing(history.place), history.opened(project) as store:
            request = wish.request(store, history)
            traces = Traces.of(store, request) if history.is_live and not dry_run else None
            one = _erase(store, request, yes, dry_run)
            if one.declined:
                return one
            if traces:
                traces.leave(one.id, is_confirmed=yes or bool(one.id))
            if not dry_run:
                _finish(store, history, wish, one)
            _add(total, one, project, history)
    return total


def _finish(store: Store, history: History, wish: _Wish, result: Forgotten) -> None:
    """Also when nothing was found: a kill may have come after the erasure, and before this."""
    if history.is_live and copies.copies_of(store.root):
        spare.update(store)
    if wish.secrets and not result.remaining:
        # A secret is erased by its words, so look whether that has reached each one.
        result.remaining = sorted({secret.place(store) for secret in past_secrets(store)})


def _add(total: Forgotten, one: Forgotten, project: Project, history: History) -> None:
    for name in ("hidden", "versions", "messages", "rewritten"):
        setattr(total, name, getattr(total, name) + getattr(one, name))
    is_own = history.place == project.root
    if one.commit and (is_own or not total.commit):
        total.id, total.tag, total.commit, total.epoch = one.id, one.tag, one.commit, one.epoch
    total.paths += [project.shown(history.root, path) for path in one.paths]
    total.files += [file.replace(path=project.shown(history.root, file.path)) for file in one.files]
    total.forgets = sorted({*total.forgets, *one.forgets})
    total.dropped_refs += one.dropped_refs
    where = "" if is_own and not project.is_machine else f"{history.name}: "
    total.remaining += [where + place for place in one.remaining]
    if one.found_any:
        total.histories.append(history.name)
        total.needs_sync = total.needs_sync or (one.needs_sync and history.is_live)
    if one.found_any or is_own:
        total.out_of_reach = list(dict.fromkeys([*one.out_of_reach, *total.out_of_reach]))


def _holding(project: Project, histories: list[History], wish: _Wish) -> Iterator[Notice]:
    for history in histories:
        known = len(project.own.warnings)
        with project.excusing(history.place), history.opened(project) as store:
            preview = _erase(store, wish.request(store, history), False, dry_run=True)
            del project.own.warnings[known:]
            if preview.found_any or preview.remaining:
                hint = f"gitmem forget {wish.as_typed} --all-folders"
                yield Notice(
                    code="other-folder", message=f"It still stands in {history.name}", hint=hint
                )


def _erase(store: Store, request: Request, is_confirmed: bool, dry_run: bool) -> Forgotten:
    is_repeat = False
    while True:
        # The long part holds no writer up, unless what they wrote has made us start again.
        is_exclusive = is_repeat and is_confirmed and not dry_run
        is_repeat = True
        with (
            store.locked() if is_exclusive else nullcontext(),
            drafts.drafting(store) as objects,
        ):
            try:
                work = Rewriting(store, objects, request)
                if dry_run or not is_confirmed or not work.has_rewritten:
                    preview = work.describe(with_patches=dry_run or not is_confirmed)
                    if dry_run or not preview.found_any:
                        return preview.replace(dry_run=dry_run)
                    if not (is_confirmed := is_confirmed or _is_confirmed(store, preview)):
                        return Forgotten(declined=True)
                work.seal()
            except (StorageFault, OSError):
                if not drafts.is_overtaken(store, objects):
                    raise
                continue  # another erasure has replaced the history meanwhile
            with store.locked():
                if is_exclusive or work.catch_up():
                    return work.publish()


def _is_confirmed(store: Store, preview: Forgotten) -> bool:
    if store.caller.ask is None:
        raise Refused(
            "no-confirmation",
            f"This would erase from {preview.extent}, and cannot be undone.",
            "See it with --dry-run; if the user wants it, add --yes.",
        )
    shown = "".join(file.patch for file in preview.files)
    return store.caller.ask(f"{shown}Erase from {preview.extent}? It cannot be undone.")
