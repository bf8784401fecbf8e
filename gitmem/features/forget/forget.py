"""`forget`: erasing from the files and from all history. Tags and IDs stay; hashes change."""

from collections.abc import Iterator
from contextlib import nullcontext

from gitmem.errors import BadInput, Refused, StorageFault
from gitmem.features.forget.leftovers import warn_of_other_encodings
from gitmem.features.forget.plan import Tracer, of_secrets, of_text
from gitmem.features.forget.rewriting import Forgotten, Request, Rewriting
from gitmem.features.forget.traces import Traces
from gitmem.history.past_secrets import past_secrets
from gitmem.record import Notice
from gitmem.store import drafts
from gitmem.store.project import Project
from gitmem.store.workspace import Store
from gitmem.text.plain import shell_word


def forget(
    store: Store,
    *,
    entry: str | None,
    from_session: str | None,
    path: str | None,
    text: str | None,
    yes: bool,
    dry_run: bool,
    secrets: bool = False,
) -> Forgotten:
    request = _request(store, entry, from_session, path, text, secrets)
    flags = " --dry-run" if dry_run else " --yes" if yes else ""
    project = Project(store)
    if path is not None:
        _require_own_path(project, path, flags)
    # Before the erasure, so that a fault over there cannot hide what was done here.
    holding = list(_holding_folders(project, text, flags)) if request.action == "text" else []
    traces = None if dry_run else Traces.of(store, request)
    result = _erase(store, request, yes, dry_run).replace(other_folders=holding)
    if text:
        warn_of_other_encodings(store, text)
    if traces and not result.declined:
        traces.leave(result.id, is_confirmed=yes or bool(result.id))
    if secrets and not (dry_run or result.declined or result.remaining):
        # A secret is erased by its words, so look whether that has reached each one.
        result.remaining = sorted({secret.place(store) for secret in past_secrets(store)})
    return result


def _require_own_path(project: Project, path: str, flags: str) -> None:
    root, full = project.place_of(path)
    if root != project.root:
        raise BadInput(
            "other-folder",
            f"That path lies in {root}, which has a history of its own. Nothing was erased.",
            f"Run: gitmem -C {shell_word(root)} forget --path {shell_word(full)}{flags}",
        )


def _holding_folders(project: Project, text: str | None, flags: str) -> Iterator[Notice]:
    """The project's other folders that hold the text; without one, those that hold secrets."""
    if text is None:
        what = "--secrets"
    elif text.isprintable() and project.own.secrets.mask_text(text) == text:
        what = f"--text {shell_word(text)}"
    else:
        what = "--text -"  # a secret is not printed
    for folder, store in project.others():
        request = _request(store, None, None, None, text, secrets=text is None)
        preview = _erase(store, request, is_confirmed=False, dry_run=True)
        if preview.found_any or preview.remaining:
            yield folder.notice("It still stands in", f"forget {what}{flags}")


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


def _request(
    store: Store,
    entry: str | None,
    session: str | None,
    path: str | None,
    text: str | None,
    secrets: bool,
) -> Request:
    if sum(given is not None for given in (entry, session, path, text)) + secrets != 1:
        raise BadInput(
            "bad-call",
            "Say what to erase in one way: --entry, --from-session, --path, --text or --secrets.",
            "Add --dry-run to see what would go.",
        )
    if entry is not None:
        return Request(action="entry", what="an entry", plan=lambda: Tracer(store).of_entry(entry))
    if session is not None:
        return Request(
            action="session", what="a session", plan=lambda: Tracer(store).of_session(session)
        )
    if path is not None:
        return Request(action="path", what="a path", plan=lambda: Tracer(store).of_path(path))
    if secrets:  # to another machine, this is the erasure of some texts
        return Request(action="text", what="a text", plan=lambda: of_secrets(store))
    return Request(action="text", what="a text", plan=lambda: of_text(store, text or ""))


def _is_confirmed(store: Store, preview: Forgotten) -> bool:
    if store.caller.ask is None:
        raise Refused(
            "no-confirmation",
            f"This would erase from {preview.extent}, and cannot be undone.",
            "See it with --dry-run; if the user wants it, add --yes.",
        )
    shown = "".join(file.patch for file in preview.files)
    return store.caller.ask(f"{shown}Erase from {preview.extent}? It cannot be undone.")
