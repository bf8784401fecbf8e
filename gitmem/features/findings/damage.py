"""`garbled` and `secret`. They are looked for in every shared note, the daily ones too."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from gitmem.features.findings.finding import (
    GARBLED,
    SECRET,
    Concern,
    FileFix,
    ReplacedLine,
    concern,
)
from gitmem.features.findings.pages import Page, Pages
from gitmem.history import queries
from gitmem.note.forms import is_prose
from gitmem.store.sight import is_others_chat
from gitmem.text.document import is_unreadable, read_lines
from gitmem.text.plain import count, raw
from gitmem.text.secrets.detect import MASK_PREFIX
from gitmem.text.secrets.masking import is_masked

# Windows reads the five bytes that its western code page lacks as Latin-1 does.
_WESTERN = {bytes([b]).decode("cp1252", "ignore") or chr(b): b for b in range(128, 256)}
_WESTERN |= {chr(byte): byte for byte in range(128, 160)}
_LATER = "[" + "".join(c for c, byte in _WESTERN.items() if byte < 0xC0) + "]"
_MISREAD = re.compile(f"(?:[Â-ß]{_LATER}|[à-ï]{_LATER}{{2}}|[ð-ô]{_LATER}{{3}})+")
_OTHER_PAGES = ("cp1251", "gbk", "cp932")
_LEGACY = ("cp1252", *_OTHER_PAGES, "cp1250", "cp950", "cp949", "mac_roman")
_MOST_VERSIONS = 50
_MASK = re.compile(re.escape(MASK_PREFIX) + r"[^\]]*\]")


def _suspects(pages: Pages, kind: int) -> Iterator[Page]:
    for path, blob in pages.blobs.items():
        signs = pages.remembered("damage", path, blob, partial(_signs, pages, path, blob))
        if signs[kind] and (page := pages.get(path)):
            yield page


def _signs(pages: Pages, path: str, blob: str) -> tuple[bool, bool]:
    lines = read_lines(pages.versions.data(blob))
    return is_prose(path, lines) and any(map(_is_garbled, lines)), any(map(is_masked, lines))


def _is_garbled(line: str) -> bool:
    if line.isascii():
        return "\0" in line
    bare = re.sub(r"`[^`]*`", "", line)  # a note about such text quotes it
    return is_unreadable(line) or "\ufffd" in bare or _decoded_again(bare) != bare


def _decoded_again(line: str) -> str:
    """The text whose UTF-8 was taken for a legacy encoding, once or twice; else the line."""
    for _ in range(2):
        line = _MISREAD.sub(_from_western, line)
    for codec in _OTHER_PAGES:
        with suppress(UnicodeError):
            text = line.encode(codec).decode()
            letters = [c for c in text if not c.isascii()]
            is_script = all(c >= "\u2000" for c in letters) or codec == "cp1251"
            if len(letters) >= 4 and is_script:  # fewer may fit by chance
                return text
    return line


def _from_western(run: re.Match[str]) -> str:
    try:
        text = bytes(map(_WESTERN.__getitem__, run[0])).decode()
    except UnicodeError:
        return run[0]
    # „Gruß“ and «CAFÉ» end in what could be one rare character.
    is_likely = len(text) > 1 or run[0][0] in "ÂÃÄÅÐÑâãïð"
    return text if is_likely else run[0]


def garbled(pages: Pages) -> Iterator[Concern]:
    """One finding for a file's lines that can be mended, and one for the rest."""
    for page in _suspects(pages, 0):
        if pages.store.scope.is_copied(page.path, page.document.data):
            continue  # the host makes it anew from the notes
        broken = [index for index, line in enumerate(page.lines) if _is_garbled(line)]
        mended = _mended(page, broken)
        rows = [ReplacedLine(line=i + 1, old=page.lines[i], new=new) for i, new in mended.items()]
        for lines, fix, remedy in (
            (list(mended), [FileFix(path=page.name, replaced=rows)], "put the text back as it was"),
            ([i for i in broken if i not in mended], None, "history has no better form; retype it"),
        ):
            if lines:
                message = f"{count(len(lines), 'line')} went through the wrong encoding."
                yield concern(GARBLED, [(page, index) for index in lines], message, fix, remedy)


def _mended(page: Page, broken: list[int]) -> dict[int, str]:
    """From the bytes where they still hold the text, and else from history."""
    broken = [index for index in broken if not page.document.holds_secret(index)]
    found = {i: text for i in broken if not _is_garbled(text := _decoded_again(page.lines[i]))}
    lost = {i: _outline(page.lines[i]) for i in broken if i not in found}
    store = page.pages.store
    steps = queries.steps(store, page.path) if lost and not is_others_chat(store) else []
    for step in steps[: -_MOST_VERSIONS - 1 : -1]:
        if not (lost and store.scope.sees(page.path, page.pages.versions.data(step.new))):
            break
        earlier: dict[str, list[str]] = {}
        for line in set(page.pages.versions.lines(step.new)).difference(page.lines):
            if not (line.isascii() or _is_garbled(line) or is_masked(line)):
                earlier.setdefault(_outline(line), []).append(line)
                for codec in _LEGACY:
                    misread = line.encode(codec, "replace").decode(errors="surrogateescape")
                    earlier.setdefault(misread, []).append(line)
        for index, outline in list(lost.items()):
            is_telling = sum(map(str.isalnum, outline)) >= 8
            forms = earlier.get(page.lines[index]) or (earlier.get(outline) if is_telling else [])
            if forms and len(set(forms)) == 1:
                found[index] = forms[0]
                del lost[index]
    return dict(sorted(found.items()))


def _outline(line: str) -> str:
    """What every encoding leaves of a line."""
    return re.sub(rb"[\x80-\xff?]+", b"?", raw(line)).decode()


def secrets(pages: Pages) -> Iterator[Concern]:
    for page in () if is_others_chat(pages.store) else _suspects(pages, 1):
        if finding := _secret_in(page):
            yield finding


def without_masks(text: str) -> str:
    return _MASK.sub("<removed>", text)


def way_out(pages: Pages, path: str) -> str:
    """For the inbox's notice. A session's own file has no findings."""
    page = pages.get(path) if path in pages.blobs else None
    if page and (found := _secret_in(page)) and found.fix:
        return f"Else take it out: gitmem review --fix {found.id}"
    return "Else move it out of the notes."


def _secret_in(page: Page) -> Concern | None:
    lines = {i: line for i, line in enumerate(page.lines) if page.document.holds_secret(i)}
    if not lines:
        return None
    rows = [ReplacedLine(line=i + 1, old=x, new=without_masks(x)) for i, x in lines.items()]
    is_safe = all(row.old != row.new for row in rows) and is_prose(page.path, page.lines)
    return concern(
        SECRET,
        [(page, index) for index in lines],
        "A secret stands here. History has only a mask for it, but the agent reads the file.",
        [FileFix(path=page.name, replaced=rows)] if is_safe else None,
        "take it out of the line" if is_safe else "move it by hand",
    )
