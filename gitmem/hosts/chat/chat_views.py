"""Results as a phone shows them: no columns, a few short lines each, and a command to send."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from gitmem.features.inbox import previews
from gitmem.features.inbox.items import HELD, NOTICE, PROPOSAL
from gitmem.hosts.chat.chat_words import in_chat_words
from gitmem.text.plain import count, one_line, shell_word, shorten
from gitmem.text.times import age, from_stamp

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.features.audit.log import Log, LogEntry
    from gitmem.features.audit.why import Story
    from gitmem.features.inbox.items import Item
    from gitmem.features.inbox.listing import Inbox, ShownItem
    from gitmem.features.inbox.news import News

_PREVIEW_LINES, _PREVIEW_CHARS = previews.FEWEST_LINES, previews.NARROWEST


def inbox(result: Inbox, is_whole: bool, flag: str) -> Iterator[str]:
    """`is_whole` is false in a group, which sees only what it caused. `flag` ends each command."""
    changes = [item for item in result.items if item.kind != NOTICE]
    for item in changes:
        yield from [*_item(item), ""]
    yield from map(in_chat_words, previews.notice_line(result.items))
    if not result.items:
        is_all = is_whole and not result.hidden
        yield "Nothing waits for you." if is_all else "Nothing from this chat waits."
    if result.omitted:
        more = len(changes) * 3
        yield f"{result.omitted:,} more: /gitmem inbox --limit {more}{flag}"
    if result.hidden and is_whole:
        yield f"{result.hidden:,} private to other chats: /gitmem inbox --all-sessions"
    yield from (step + flag for step in _next_steps(changes, offers_all=result.all_takes > 1))
    if not is_whole:
        yield "Send /gitmem in your own chat for the whole inbox."
    elif not result.items:
        yield "The past week: /gitmem inbox --since 7 days ago"


def news(found: News) -> Iterator[str]:
    if found.urgent:
        yield "gitmem: this needs a look."
        for item in found.urgent:
            yield from ["", *_item(item)]
        yield ""
        yield from _next_steps(found.urgent, offers_all=False)
    if found.digest:
        yield from [""] if found.urgent else []
        yield f"gitmem: {found.digest} See: /gitmem"
    if found.review:
        yield f"gitmem: {found.review} See: /gitmem review"


def _head(item: Item) -> str:
    marks = [str(item.n or item.id), "!" * item.urgent, item.title, "(ruled on)" * item.ruled]
    return " ".join(filter(None, marks))


def _item(item: Item) -> Iterator[str]:
    yield _head(item)
    yield item.summary
    # A line that says "1 more" takes the room of that line.
    most = _PREVIEW_LINES + (previews.more_lines(item, _PREVIEW_LINES) == 1)
    yield from previews.preview(item, most, _PREVIEW_CHARS)
    if more := previews.more_lines(item, most):
        yield f"{more:,} more: /gitmem show {item.n or item.id}"
    yield from item.remarks


def _next_steps(items: list[Item], offers_all: bool) -> Iterator[str]:
    open_items = [item for item in items if not item.ruled and item.kind != NOTICE]
    if not open_items:
        return
    first = open_items[0]
    name = first.n or first.id
    is_pending = first.kind in (PROPOSAL, HELD)
    yield f"{'Refuse' if is_pending else 'Undo'}: /gitmem undo {name}"
    yield f"{'Allow' if is_pending else 'Keep'}: /gitmem keep {name}"
    if offers_all:
        yield "Or: /gitmem keep all"


def shown_item(result: ShownItem) -> Iterator[str]:
    item = result.item
    yield from [_head(item), item.summary]
    if result.message:
        yield f'After: "{shorten(one_line(result.message.text), 300)}"'
    if item.parts:
        for part in item.parts:
            yield from ["", *_item(part)]
    else:
        for file in item.files:
            yield from ["", f"{file.path}:"] if item.files[1:] else [""]
            for sign, line, old in previews.lines_of(file):
                yield from (
                    [f"- {_bare(old)}", f"+ {_bare(line)}"] if old else [f"{sign} {_bare(line)}"]
                )
    yield from item.remarks
    if item.hint:
        yield in_chat_words(item.hint)
    yield ""
    yield from _next_steps([item], offers_all=False)


def _bare(line: str) -> str:
    """After a sign, a bullet would read as a second one."""
    return line.strip().removeprefix("- ")


def _when(entry: LogEntry) -> str:
    moment = from_stamp(entry.time)
    return "not recorded yet" if moment is None else age(time.time() - moment)


def _short_id(entry: LogEntry) -> str:
    return (entry.id or "").rpartition("-")[2] or (entry.commit or "")[:8]


def log(result: Log, authors: dict[str | None, str]) -> Iterator[str]:
    """`authors` has the words for each commit that the reader may hear them of."""
    for change in result.changes:
        yield f"{_short_id(change)} {change.subject}"
        yield "  " + " ".join(filter(None, [_when(change), authors.get(change.commit)]))
    if not result.changes:
        yield "No change matches."
        return
    if older := result.omitted - result.hidden:
        yield f"{count(older, 'older change')}: add --limit {len(result.changes) * 3}"
    yield f"Look at one: /gitmem show {_short_id(result.changes[0])}"


def story(result: Story) -> Iterator[str]:
    place = f"{result.path}:{result.line}"
    yield from [f"{result.path}, no longer there" if result.is_removed else place, result.text]
    shown = (result.path, result.text)
    for link in result.chain:
        who = link.who or f"in the session {link.session or 'unknown'}"
        if link.approved_by:
            who = f"approved by {link.approved_by} via {link.approved_via}"
        action = "Changed" if link.action == "reworded" else link.action.capitalize()
        yield from ["", f"{action} {_when(link)}, {who} ({_short_id(link)})"]
        if link.text is not None and (link.path, link.text) != shown:
            shown = (link.path, link.text)
            yield f"  {link.path}: {shorten(link.text, 160)}"
        if link.message:
            yield f'  after "{shorten(one_line(link.message.text), 200)}"'
    if result.chain and result.chain[0].id:
        yield ""
        if result.is_removed:
            yield f"See that change: /gitmem show {_short_id(result.chain[0])}"
        else:
            yield f"Undo its last change: /gitmem rollback --line {shell_word(place)}"
