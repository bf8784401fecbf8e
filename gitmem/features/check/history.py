"""`check` on the history: its objects, the branch, each commit's tag and trailers, and secrets."""

from collections.abc import Iterator
from functools import partial

from gitmem.features.check.problems import Problem, for_each, some, start_afresh
from gitmem.git import pack_repair, trees
from gitmem.git.commits import Draft
from gitmem.git.program import run_git
from gitmem.git.refs import MAIN
from gitmem.history.past_secrets import past_secrets
from gitmem.store import mending
from gitmem.store.scan import scan
from gitmem.store.settings import CONFIG_PATH
from gitmem.store.survey import FOREIGN, Survey
from gitmem.store.transaction import BaseTransaction
from gitmem.store.workspace import Store
from gitmem.system import disk
from gitmem.text.plain import count


def problems(store: Store) -> Iterator[Problem]:
    survey = Survey(store)
    if survey.damaged:
        yield _damage(store, survey)
    elif torn := survey.torn_copies():
        yield Problem(
            code="torn-object",
            message=f"History does not need {count(len(torn), 'torn object file')}, "
            "which can still stop git.",
            mend=partial(for_each, disk.remove, torn),
        )
    if survey.main not in survey.commits:
        yield _no_main(store, survey)
    elif survey.stranded and survey.damaged.keys().isdisjoint(_parents(survey)):
        yield Problem(
            code="main-moved",
            message="The branch main was moved back or aside, and no longer holds "
            f"{count(len(survey.stranded), 'change')}.",
            mend=partial(_rejoin, store, survey),
            blocks=True,
        )
    elif not survey.stranded:
        yield from _tags(store, survey)
        yield from _trailers(store, survey)


def _parents(survey: Survey) -> set[str]:
    """With one of these damaged, what lies behind it only seems to be cut off from main."""
    return {parent for oid in survey.reached for parent in survey.commits[oid].parents}


def _damage(store: Store, survey: Survey) -> Problem:
    names = (f"{oid[:12]} ({path})" if path else oid[:12] for oid, path in survey.damaged.items())
    return Problem(
        code="damaged-history",
        message=f"History has {count(len(survey.damaged), 'missing or damaged object')}: "
        f"{some(names)}. Your notes are untouched.",
        hint="`gitmem check --repair` rebuilds what the notes still hold. For the rest, copy "
        f"the files of objects/ from a backup or a clone into {store.git_dir}/objects. "
        + start_afresh(store),
        mend=partial(_rebuild, store, survey),
        blocks=True,
    )


def _rebuild(store: Store, survey: Survey) -> None:
    for stem in pack_repair.unindexed_packs(store.git_dir):
        if run_git(store.git_dir, "index-pack", f"{stem}.pack", check=False).returncode:
            pack_repair.set_aside(store.git_dir, stem)
    mending.mend_objects(store, survey.damaged)


def _no_main(store: Store, survey: Survey) -> Problem:
    if not (survey.main or survey.stranded or survey.damaged):
        message = "The history has no first change: `init` did not finish."
        return Problem(code="no-history", message=message, hint="Run: gitmem init", blocks=True)

    def mend() -> None:
        main = store.repo.refs.read(MAIN)
        found = store.repo.objects.find(main) if main else None  # it may just have been rebuilt
        if main == survey.main and not (found and found[0] == "commit"):
            for tip in survey.stranded_tips()[:1]:
                store.repo.refs.set(MAIN, tip)

    message = "The branch main is missing, or names no whole commit."
    hint = f"Run `gitmem check --repair`. Should that not help: {start_afresh(store)}"
    return Problem(code="no-main", message=message, hint=hint, mend=mend, blocks=True)


def _rejoin(store: Store, survey: Survey) -> None:
    """Make main reach every change again. The live files are the memory, and stay as they are."""
    tips = survey.stranded_tips()
    if store.repo.refs.read(MAIN) == survey.main:
        for tip in [tip for tip in tips if survey.leads_to_main(tip)][:1]:
            store.repo.refs.set(MAIN, tip)
            tips.remove(tip)
    live = scan(store).files
    for tip in tips:
        head = store.repo.head()
        ours = head.tree if head else None
        apart = trees.differences(store.repo.objects, ours, survey.commits[tip].tree)
        theirs = [
            path
            for path, _, item in apart
            if live.get(path) == item and not store.layout.why_untracked(path)
        ]
        draft = Draft(kind="merge", gist="changes that main had lost", origin="automation")
        BaseTransaction(store, store.inspect_edits).commit(
            draft, outside=theirs, merged=tip, allow_empty=True
        )


def _tags(store: Store, survey: Survey) -> Iterator[Problem]:
    astray = {
        tag: oids[0] for tag, oids in survey.by_tag.items() if survey.tags.get(tag) not in oids
    }
    missing = {tag: oid for tag, oid in astray.items() if tag not in survey.tags}
    moved = {tag: oid for tag, oid in astray.items() if tag in survey.tags}
    for code, tags, text in (
        ("missing-tag", missing, "A change has lost its tag"),
        ("wrong-tag", moved, "A tag does not point to its change"),
    ):
        if tags:
            mend = partial(store.repo.refs.set_many, {f"refs/tags/{t}": o for t, o in tags.items()})
            yield Problem(code=code, message=f"{text}: {some(tags)}.", mend=mend)
    stray = [
        tag
        for tag, oid in survey.tags.items()
        if tag not in survey.by_tag and oid not in survey.damaged
    ]
    if stray:
        yield Problem(
            code="stray-tag",
            message=f"A tag is named after a change that history does not have: {some(stray)}.",
            mend=partial(for_each, store.repo.refs.delete, [f"refs/tags/{tag}" for tag in stray]),
        )
    if doubled := [tag for tag, oids in survey.by_tag.items() if len(oids) > 1]:
        yield Problem(
            code="doubled-change",
            message=f"History holds a change twice: {some(doubled)}.",
            hint="A copy from before a `forget` may have been merged in; if so, forget again.",
        )


def _trailers(store: Store, survey: Survey) -> Iterator[Problem]:
    foreign = sorted(
        oid for oid in survey.reached - survey.vouched_for if survey.commits[oid].tag is None
    )
    if foreign:
        gist = f"{count(len(foreign), 'commit')} made by another program"
        draft = Draft(kind="edit", gist=gist, trailers=[(FOREIGN, oid) for oid in foreign])
        yield Problem(
            code="missing-trailers",
            message=f"History has {gist}, without gitmem's trailers: "
            f"{some(oid[:12] for oid in foreign)}.",
            hint="Look with `gitmem show HASH`. `gitmem check --repair` records that it stays.",
            mend=lambda: BaseTransaction(store, store.inspect_edits).commit(
                draft, allow_empty=True
            ),
        )


def secret_problems(store: Store) -> Iterator[Problem]:
    """What today's secret rules find in it."""
    found = past_secrets(store)
    if not found:
        return
    # The lines of an armoured key are one secret.
    values = {s.path if s.rule == "private-key" else s.value for s in found}
    places = {secret.place(store) for secret in found}
    yield Problem(
        code="secret-in-history",
        message=f"History holds {count(len(values), 'secret')} in the clear "
        f"({some({secret.rule for secret in found})}), in {some(places)}.",
        hint=f"If one is no secret, add it to allow_secrets in {CONFIG_PATH}. Revoke the others, "
        "then erase them from history: gitmem forget --secrets",
    )
