"""`dead-link` and `orphan`."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from gitmem.features.findings.finding import (
    DEAD_LINK,
    ORPHAN,
    Concern,
    FileFix,
    ReplacedLine,
    concern,
)
from gitmem.features.findings.pages import Page, Pages
from gitmem.history import queries
from gitmem.history.authors import is_foreign
from gitmem.note.reading import FENCE
from gitmem.store.sight import is_others_chat
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.plain import one_line, shorten
from gitmem.text.secrets.masking import is_masked
from gitmem.text.times import age

_LINK = re.compile(
    r"\]\(<?(?P<link>[^()<>#]+\.md)[>#) ]"
    r"|\[\[(?P<wiki>[^\[\]|#]+)[^\[\]]*\]\]"
    r"|(?<![^\s`(（：])(?P<path>[\w.-]+(?:/[\w.-]+)+\.md)(?![\w/])"
)
_PATTERN = re.compile(r"[*{}$~:\\\[\]]|\.\.\.|YYYY|MM-DD|XX|NN|(?:^|[/_-])(?:DATE|NAME|SLUG)\b")
# An order may name a note that the agent is yet to make.
_TO_BE_MADE = re.compile(
    r"\b(?:creat|writ|sav|append|log|record|add|output|stor|if\b|e\.g)|写|寫|创建|记录|保存|запис|созда",
    re.IGNORECASE,
)
_MOST_RENAMES = 10


def dead_links(pages: Pages) -> Iterator[Concern]:
    by_name: dict[str, list[str]] = {}
    for path in pages.blobs:
        by_name.setdefault(posixpath.basename(path).casefold(), []).append(path)
    for page in pages.standing:
        dead: dict[str, list[tuple[int, str]]] = {}
        for index, kind, given in _links(page):
            if target := _missing(page, index, kind, given, by_name):
                dead.setdefault(target, []).append((index, given))
        for target, uses in dead.items():
            fix, remedy, fate = _mended(page, target, uses, by_name)
            places = [(page, index) for index in dict(uses)]
            message = f"{uses[0][1]} is not there{fate}."
            yield concern(DEAD_LINK, places, message, fix, remedy, about=[target])


def _links(page: Page) -> Iterator[tuple[int, str, str]]:
    for index, line in enumerate(page.lines):
        if (".md" in line or "[[" in line) and page.note.is_content(index):
            for match in () if page.note.unit_kind(index) == FENCE else _LINK.finditer(line):
                kind = match.lastgroup or ""
                is_example = kind != "path" and line.count("`", 0, match.start()) % 2
                # In a list of tasks, a path is as often one to be made.
                is_example = is_example or (
                    kind == "path" and not (page.is_loaded or page.is_topic)
                )
                if not (is_example or _PATTERN.search(match[kind]) or page.is_record(index)):
                    yield index, kind, match[kind]


def _missing(
    page: Page, index: int, kind: str, given: str, by_name: dict[str, list[str]]
) -> str | None:
    """The note that is meant. gitmem cannot speak for a path outside the files that it tracks."""
    store, folder = page.pages.store, posixpath.dirname(page.path)
    name = unquote(given).strip()
    if kind == "wiki":
        # Double brackets may lead into a vault elsewhere, or be a host's own marks.
        is_known = f"{posixpath.basename(name)}.md".casefold() in by_name
        if is_known or not queries.steps(store, f"{posixpath.join(folder, name)}.md"):
            return None
        name += ".md"
    bases = (
        (folder, "", store.layout.memory) if kind != "path" else ("", folder, store.layout.memory)
    )
    paths = [posixpath.normpath(posixpath.join(base, name)) for base in bases]
    inside = [path for path in paths if not path.startswith(("../", "/"))]
    roots = dict.fromkeys((store.root, page.pages.project.root))
    if any(os.path.lexists(f"{root}/{path}") for root in roots for path in inside):
        return None
    for path in inside:
        if store.layout.why_untracked(path) or store.layout.is_private(path):
            continue
        if queries.steps(store, path):
            return path
        # A path that history never had may be the project's, or an example.
        parent = posixpath.dirname(path)
        is_memory = store.layout.memory and name.startswith(store.layout.memory)
        is_near = parent and os.path.isdir(f"{store.root}/{parent}") and kind == "path"
        if kind == "link" and path == paths[0]:
            return name if is_memory else path
        if kind == "path" and (is_memory or is_near):
            return None if _TO_BE_MADE.search(page.lines[index].replace(given, "")) else path
    return None


def _mended(
    page: Page, target: str, uses: list[tuple[int, str]], by_name: dict[str, list[str]]
) -> tuple[list[FileFix] | None, str, str]:
    """The fix, its words, and what became of the note."""
    pages, path, by_hand = page.pages, target, "write the note, or take the link out"
    store, step = pages.store, None
    for _ in range(0 if is_others_chat(store) else _MOST_RENAMES):
        step = next(reversed(pages.versions.steps_of(path)), None)
        if step is None or step.new or path not in pages.versions.renames(step.seq):
            break
        path = pages.versions.renames(step.seq)[path]
    namesakes = by_name.get(posixpath.basename(target).casefold(), [])
    if path == target and len(namesakes) == 1 and namesakes != [page.path]:
        path = namesakes[0]
    if path != target and pages.get(path):
        fix = _relinked(page, uses, path)
        return fix, f"point to {path}" if fix else by_hand, f"; it is now {path}"
    if step is None or step.new or not store.scope.sees(path, pages.versions.data(step.old)):
        return None, by_hand, ""
    changes = queries.changes(store, touching=path)
    deleter = None if step.seq == queries.LIVE else changes[0]
    lines = pages.versions.lines(step.old)
    # What a person took away stays away, and a guest's note is not theirs to be given.
    is_safe = path == target and step.kind in (*OUTSIDE_KINDS, "import") and bool(lines)
    is_safe = is_safe and not any(map(is_foreign, changes)) and not any(map(is_masked, lines))
    fix = [FileFix(path=pages.shown(path), added=lines)] if is_safe else None
    fate = f"; it was deleted {age(pages.now - deleter.time)}" if deleter else "; it was deleted"
    return fix, "restore the note" if fix else by_hand, fate


def _relinked(page: Page, uses: list[tuple[int, str]], path: str) -> list[FileFix] | None:
    lines = {index: page.lines[index] for index, _ in uses}
    if any(map(page.document.holds_secret, lines)):
        return None
    wanted = {given for _, given in uses}

    def relink(match: re.Match[str]) -> str:
        kind = match.lastgroup or ""
        new = {
            "link": _quoted(posixpath.relpath(path, posixpath.dirname(page.path) or ".")),
            "wiki": posixpath.basename(path).removesuffix(".md"),
        }.get(kind, path)
        return match[0].replace(match[kind], new, 1) if match[kind] in wanted else match[0]

    rows = [
        ReplacedLine(line=i + 1, old=old, new=_LINK.sub(relink, old)) for i, old in lines.items()
    ]
    return [FileFix(path=page.name, replaced=rows)]


def _quoted(path: str) -> str:
    return re.sub(r"[ ()#%]", lambda mark: quote(mark[0]), path)


def orphans(pages: Pages) -> Iterator[Concern]:
    """Some hosts find a note only through their index. Elsewhere, an index of most is one too."""
    layout = pages.store.layout
    for index in (page for page in pages.standing if layout.is_long_term_memory(page.path)):
        folder = posixpath.dirname(index.path)
        is_hosts = "agent-memory" in folder or not layout.memory
        start = posixpath.join(folder, "") if is_hosts else f"{layout.memory}topics/"
        notes = [p for p in pages.standing if p.path.startswith(start) and not p.is_loaded]
        named = {page: _named_in(page) for page in (index, *notes)}
        by_name = {_stem(page.path): page for page in notes}
        reached = [index]
        for page in reached:
            reached += [by_name.pop(name) for name in named[page] if name in by_name]
        left = list(by_name.values())
        for page in left if is_hosts or len(reached) - 1 >= max(2, 2 * len(left)) else ():
            link = _quoted(posixpath.relpath(page.path, folder or "."))
            title = shorten(one_line(_stem(page.path).replace("_", " ").replace("-", " ")), 60)
            listed = [i for i, line in enumerate(index.lines) if ".md" in line]
            section = index.note.headings(listed[-1])[-1:] if listed else []
            heading = next(map(index.note.title, section), None)
            fix = [FileFix(path=index.name, added=[f"- [{title}]({link})"], heading=heading)]
            is_foreign = any(written.is_foreign for written in page.written)
            yield concern(
                ORPHAN,
                [(page, None)],
                f"{index.name} does not lead to this note, so the agent may never read it.",
                None if is_foreign else fix,
                "it has somebody else's words, so read it first"
                if is_foreign
                else f"list it in {index.name}",
            )


def _stem(path: str) -> str:
    return posixpath.basename(path).removesuffix(".md").casefold()


def _named_in(page: Page) -> set[str]:
    text = "\n".join(line for line in page.lines if ".md" in line or "[[" in line)
    linked = (match[match.lastgroup or 0] for match in _LINK.finditer(text))
    return {
        _stem(unquote(name)) for name in (*linked, *re.findall(r"(?<![\w.-])[\w.-]+\.md", text))
    }
