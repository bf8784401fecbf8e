"""Kinds of repository that gitmem cannot read, named in plain words."""

from __future__ import annotations

import re

_CAUSES = {
    r"objectformat|sha-?256|hash algorithm|mismatched algorithms": "names its objects by SHA-256",
    r"refstorage|reftable": "keeps its branches in a reftable",
    r"promisor|partial ?clone|lazy fetch": "is a partial clone, which lacks some file versions",
}


def cause_in(complaint: str) -> str | None:
    """What git's or libgit2's complaint says about the repository, if it is one of those."""
    found = (cause for form, cause in _CAUSES.items() if re.search(form, complaint, re.IGNORECASE))
    return next(found, None)
