"""The owner asked the agent to remember something, and the turn wrote no note.

Such a request is only known by its words. Silence is better than a false notice, so a question,
or a "remember" in the middle of a sentence, is none.
"""

from __future__ import annotations

import re

import xxhash

from gitmem.git.refs import MAIN
from gitmem.store.project import Project
from gitmem.text.plain import one_line, shorten, visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

_HINTS = ("remember", "memory", "merk", "retiens", "souviens", "recuerda", "lembre", "запомни")
_HINTS_UNSPACED = ("记住", "記住", "覚えて", "기억해")
_REQUEST = (
    r"(?:^|(?<=[.!;。！；]))\s*(?:(?:ok|okay|and|also|now|please|bitte|por favor|пожалуйста),? )*"
    r"(?:remember(?: that| this| for (?:next time|the future|later)|:)"
    r"|remember,? (?:to )?(?:always|never)|remember,? (?:i am|i['’]m|i prefer|my)"
    r"|(?:save|add|write|put|commit) (?:this|that|it) (?:to|in|into) (?:your )?memory"
    r"|merk(?:e)? dir|retiens (?:que|ceci)|souviens-toi que|recuerda(?: que|:)"
    r"|lembre-se de que|запомни)(?!\w)"
    r"|(?:^|(?<=[.!;。！；，]))\s*(?:请|請|帮我|你要)?[记記]住(?!了)|覚えておいて|기억해 ?(?:줘|둬)"
)
_LONGEST = 2000  # a longer prompt is mostly pasted text
_MOST_OF_IT = 0.7  # of a request's words
_WRITING_KINDS = ("wal", "edit", "snapshot", "proposal", "distill")


def request_in(prompt: str) -> str | None:
    """The request's words, from its sentence on."""
    text = prompt.lower()
    if len(text) > _LONGEST or not any(map(text.__contains__, (*_HINTS, *_HINTS_UNSPACED))):
        return None
    for line in re.sub(r"(?s)```.*?```", "", prompt).split("\n"):
        found = re.search(_REQUEST, line, re.IGNORECASE)
        if found and not re.search(r"[?？]|吗", line[found.start() :]):
            return (line if found[0][0] in "覚기" else line[found.start() :]).strip()
    return None


def note_request(project: Project, prompt: str) -> None:
    """Once an owner's turn has begun. The request of an interrupted turn is dropped."""
    own = project.own
    if request := request_in(prompt):
        heads = {store.root: store.repo.refs.read(MAIN) for store in project.stores()}
        own.cache.save(_name(own), None, (one_line(own.secrets.mask_text(request)), heads))
    else:
        own.cache.remove(_name(own))


def notice(project: Project) -> list[str]:
    """For the owner, once the turn's writes are recorded. It is given once."""
    own = project.own
    if (saved := own.cache.load(_name(own), None)) is None:
        return []
    own.cache.remove(_name(own))
    request, heads = saved
    if any(_has_it(store, heads.get(store.root), request) for store in project.stores()):
        return []
    quoted = shorten(request, 120)
    return [visible(f'You asked the agent to remember this, and it wrote no note: "{quoted}"')]


def _has_it(store: Store, head: str | None, request: str) -> bool:
    """Whether anything was written since, or a loaded file says as much already."""
    from gitmem.features.findings.pages import Pages
    from gitmem.history import queries
    from gitmem.text.gist import gist

    start = queries.newest(store, commit=head or "")
    if start is None or queries.newest(store, after=start.seq, kind=_WRITING_KINDS):
        return True
    said = gist(re.sub(_REQUEST, "", request, flags=re.IGNORECASE))
    lines = (line for page in Pages(store, Project(store)).loaded for line in page.lines)
    return bool(said) and any(len(said & gist(line)) >= _MOST_OF_IT * len(said) for line in lines)


def _name(store: Store) -> str:
    which = repr((store.scope.session, store.caller.transcript))
    return f"asked-{xxhash.xxh3_64_hexdigest(which.encode())}"
