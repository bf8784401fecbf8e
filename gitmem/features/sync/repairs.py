"""When two machines mend the same loss, the lines that come back are the same lines.

To a plain merge each side has added lines of its own, and any later edit would double them.
"""

from gitmem.git import trees
from gitmem.git.draft_objects import DraftObjects
from gitmem.note.apply import Merged, merge
from gitmem.text.formats.message import UNDO_KINDS

Repairs = dict[str, tuple[str, str]]  # by path: the blob that each side's last repair left


def on_both_sides(objects: DraftObjects, ours: str, theirs: str) -> Repairs:
    here = _last_repairs(objects, ours, theirs)
    there = _last_repairs(objects, theirs, ours) if here else {}
    return {path: (here[path], there[path]) for path in here.keys() & there.keys()}


def _last_repairs(objects: DraftObjects, tip: str, other: str) -> dict[str, str]:
    commits = [objects.commit(oid) for oid in objects.commits(tip, other)]
    if any(len(commit.parents) != 1 for commit in commits):
        return {}  # a repair on a third machine may lack what the base has
    return {
        path: now[1]
        for commit in commits
        if commit.kind in UNDO_KINDS
        for path, _, now in trees.differences(
            objects, objects.commit(commit.parents[0]).tree, commit.tree
        )
        if now and now[0] in trees.FILE_MODES
    }


def merged_after(
    base: list[str], repaired: list[list[str]], tips: list[list[str]], form: str
) -> Merged:
    """The two repairs are merged first, and then what each side has done since."""
    mended = merge(base, repaired[0], repaired[1], form)
    ours, theirs = (
        merge(start, tip, mended.lines, form) for start, tip in zip(repaired, tips, strict=True)
    )
    final = merge(mended.lines, ours.lines, theirs.lines, form)
    steps = (mended, ours, theirs, final)
    final.both_kept = sorted({pair for step in steps for pair in step.both_kept})
    final.revived = sum(step.revived for step in steps)
    return final
