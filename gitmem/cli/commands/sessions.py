"""session."""

from __future__ import annotations

from gitmem.cli import views
from gitmem.cli.declare import ALL_SESSIONS, DRY_RUN, Command, argument, option
from gitmem.cli.screen import cyan, dim, next_step, table
from gitmem.text.plain import count, one_line, shell_word, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.sessions.sessions import SessionChanged, Sessions, SessionView
    from gitmem.history.delivery import Applied


def show_chosen(result: SessionChanged) -> Iterator[Line]:
    if result.tag:
        yield views.done(f"Started the session {result.session}.", result)
    if result.is_default:
        yield next_step(f"{result.session} is now the default. Its context", "startup")
    else:
        yield f"To use it: export GITMEM_SESSION={shell_word(result.session)}"


def show_list(result: Sessions) -> Iterator[Line]:
    yield from table(
        [
            "*" if row.current else "",
            row.session,
            count(row.entries, "entry"),
            dim(views.ago(row.updated)),
            "paused" if row.paused else row.phase or "",
            shorten(one_line(row.goal or row.name or ""), 50),
        ]
        for row in result.sessions
    )
    if not (result.sessions or result.hidden):
        yield "No session has notes yet."
    if result.hidden:
        yield dim(f"{count(result.hidden, 'other session')} not shown; add --all-sessions.")


def show_session(result: SessionView) -> Iterator[Line]:
    fields = [
        ("session", result.session + (" (notes paused)" if result.paused else "")),
        ("file", result.path or "none yet"),
        *(
            (name, getattr(result, name))
            for name in ("checkpoint", "name", "goal", "phase", "plan")
        ),
        *(("question", text) for text in result.questions),
        *(("topic", text) for text in result.topics),
    ]
    yield from table(
        [dim("" if index else name), line]
        for name, text in fields
        for index, line in enumerate(text.split("\n") if text else ())
    )
    yield from table(
        [
            cyan(views.short_id(entry.id)),
            dim(views.local_time(entry.time)),
            entry.type + (" (private)" if entry.private else ""),
            one_line(entry.statement),
        ]
        for entry in result.entries
    )


def saying(sentence: str, nothing: str) -> Callable[[SessionChanged], Iterator[Line]]:
    def show(result: SessionChanged) -> Iterator[Line]:
        if result.files:
            yield from views.dry_run(result.files)
        else:
            yield views.done(sentence, result) if result.tag else nothing

    return show


def applying(sentence: str, nothing: str) -> Callable[[Applied], Iterator[Line]]:
    return lambda result: views.applied(result, sentence, nothing)


COMMANDS = [
    Command(
        name="session new",
        call="session_new",
        help="Start a session and make it the default.",
        example="session new auth-feature",
        params=[argument("name", "A name or a whole key; else the time.", "[NAME]")],
        show=show_chosen,
    ),
    Command(
        name="session list",
        call="session_list",
        help="List the sessions that have notes.",
        example="session list",
        params=[ALL_SESSIONS],
        show=show_list,
    ),
    Command(
        name="session load",
        call="session_load",
        help="Make a session the default.",
        example="session load auth-feature",
        params=[argument("key", "Its key or name.", is_required=True)],
        show=show_chosen,
    ),
    Command(
        name="session show",
        call="session_show",
        help="Show a session's goal, plan and entries.",
        example="session show",
        params=[argument("key", "Its key or name; else this session.", "[KEY]"), ALL_SESSIONS],
        show=show_session,
    ),
    Command(
        name="session set",
        call="session_set",
        help="Set the goal, phase, plan, questions or topics.",
        example='session set --goal "Ship the login" --phase executing',
        params=[
            option("goal", "What the session is for. An empty text clears a field."),
            option("phase", "Where it stands."),
            option("plan", "The plan; - reads standard input.", reads_stdin=True),
            option("question", "The open questions; replaces the old ones.", is_repeatable=True),
            option(
                "topic", "The active topics; replaces the old ones.", "NAME", is_repeatable=True
            ),
            DRY_RUN,
        ],
        show=saying("Saved.", "That is set already."),
    ),
    Command(
        name="session pause",
        call="session_pause",
        help="Stop taking notes in this session.",
        example="session pause",
        show=saying(
            "No more notes in this session, until `gitmem session resume`.", "Paused already."
        ),
    ),
    Command(
        name="session resume",
        call="session_resume",
        help="Take notes in this session again.",
        example="session resume",
        show=saying("Taking notes again.", "This session was not paused."),
    ),
    Command(
        name="session delete",
        call="session_delete",
        help="Remove a session's files. History keeps them.",
        example="session delete auth-feature",
        params=[
            argument("key", "Its key or name; else this session.", "[KEY]"),
            DRY_RUN,
            ALL_SESSIONS,
        ],
        show=applying("Removed the session's notes.", "This session has no notes."),
    ),
    Command(
        name="session adopt",
        call="session_adopt",
        help="Give a file without a key line to a session.",
        example="session adopt memory/sessions/general.md agent:main:discord:channel:42",
        params=[
            argument("file", "The file, in the sessions folder.", is_required=True),
            argument("key", "The session that it belongs to.", is_required=True),
            DRY_RUN,
            ALL_SESSIONS,
        ],
        show=applying("Adopted the file.", "Nothing to adopt."),
    ),
    Command(
        name="session relocate",
        call="session_relocate",
        help="Move session files out of reach of OpenClaw's search.",
        example="session relocate",
        params=[DRY_RUN, ALL_SESSIONS],
        show=applying(
            "Session files now live outside the memory folder.", "They are outside it already."
        ),
    ),
]
