"""Two rewordings of one line that a merge has kept, until one of them is edited away."""

import re

from gitmem.errors import Refused
from gitmem.history import queries
from gitmem.record import Notice
from gitmem.store.workspace import Store
from gitmem.text.document import read_lines


def notices(store: Store) -> list[Notice]:
    places: dict[str, None] = {}
    for value, seq in queries.links(store, "Both-Kept"):
        if (named := re.fullmatch(r"(\d{1,9}),(\d{1,9}) (.+)", value)) and (
            place := _place(store, seq, named[3], (int(named[1]), int(named[2])))
        ):
            places[place] = None
    return [
        Notice(
            code="both-kept",
            message=f"Two machines reworded the same line, and both wordings were kept: {place}.",
            hint="Delete the one that is wrong, or make one line of them.",
        )
        for place in places
    ]


def _place(store: Store, seq: int, path: str, numbers: tuple[int, int]) -> str | None:
    """The trailer has line numbers, since it may hold neither a text nor its hash."""
    try:
        live = store.read(path)
    except (Refused, OSError):
        return None
    for step in queries.steps(store, path, seq=seq):
        merged, *parents = (
            read_lines(store.repo.objects.blob(b)) for b in (step.new, step.old, step.other)
        )
        texts = [merged[number - 1] for number in numbers if 0 < number <= len(merged)]
        # An erasure may have shifted the lines since. Then the numbers name others.
        is_pair = len(set(texts)) == 2 and not any(set(texts) <= set(p) for p in parents)
        is_new = all(any(text not in lines for lines in parents) for text in texts)
        if is_pair and is_new and all(text in live.lines for text in texts):
            if not store.scope.sees(path, live.data):
                return "in a file of another session"
            first, second = (live.lines.index(text) + 1 for text in texts)
            return f"{path}:{first} and {path}:{second}"
    return None
