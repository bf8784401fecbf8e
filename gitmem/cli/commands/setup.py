"""init, demo, import and check."""

from __future__ import annotations

from gitmem.cli import views
from gitmem.cli.declare import DRY_RUN, Command, argument, switch
from gitmem.cli.screen import bold, dim, green, hint, next_step, red, table
from gitmem.text.plain import count, shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.api import Memory
    from gitmem.cli.screen import Line
    from gitmem.features.check.check import Checked
    from gitmem.features.setup.importing import Imported
    from gitmem.features.setup.init import Initialized
    from gitmem.hosts.demo import Demo


def show_init(result: Initialized) -> Iterator[Line]:
    state = "Keeping the history of" if result.created else "Already keeping the history of"
    yield views.done(f"{state} {result.root}", result) if result.tag else f"{state} {result.root}"
    skipped = f", {len(result.skipped)} skipped (see gitmem status)" if result.skipped else ""
    rows = [
        ["tracked", count(result.files, "file") + skipped],
        ["sessions", f"{result.sessions_dir}/"],
        ["session", result.default_session or "none by default; each chat gives its own key"],
        [
            "plain git",
            "git log" if result.plain_git else "gitmem git log (your repository is untouched)",
        ],
    ]
    if result.imported:
        rows.append(["imported", count(result.imported, "commit")])
    yield from table(([dim(name), value] for name, value in rows), "  ")
    if result.left_out:
        from json import dumps

        yield "Other Markdown here is not tracked. To track it, put this in .gitmem/config.toml"
        yield ["  ", bold(f"include = {dumps(result.left_out, ensure_ascii=False)}")]
        yield next_step("and then run", "init")
    if result.importable:
        earlier = "Your repository has history of these notes. To bring it in"
        yield next_step(earlier, "init --import-history")
    if result.default_session:
        yield next_step("To have your agent's host call gitmem", "install")
        yield next_step("To see what changes from now on", "inbox")
    else:
        yield next_step("Next", "install openclaw")


def demo(_: Memory, directory: str | None = None) -> Demo:
    from gitmem.hosts.demo import run_demo

    return run_demo(directory)


def show_demo(result: Demo) -> Iterator[Line]:
    for number, scene in enumerate(result.scenes, 1):
        yield bold(f"{number}. {scene.title}")
        for line in scene.lines:
            yield ["   ", dim(line) if line.startswith("$") else line]
    yield ["Look around: ", bold(f"cd {shell_word(result.root)} && gitmem inbox")]


def show_import(result: Imported) -> Iterator[Line]:
    sentence = f"Imported {count(len(result.sessions), 'session')}; the source is untouched."
    yield from views.applied(result, sentence, "Nothing new to import.")
    if result.commit:
        for key in result.sessions:
            yield next_step("See it", f"startup --session {shell_word(key)}")


def show_check(result: Checked) -> Iterator[Line]:
    for finding in result.findings:
        yield [green("repaired  ") if finding.repaired else red("found     "), finding.message]
        if not finding.repaired:
            yield ["          ", hint(dim(finding.hint))]
    if remaining := sum(not finding.repaired for finding in result.findings):
        yield f"{count(remaining, 'finding')} to see to."
    else:
        yield green("History, session files and settings are in order.")


COMMANDS = [
    Command(
        name="init",
        call="init",
        help="Start keeping a folder's history. Changes no note.",
        example="init ~/.openclaw/workspace --import-history",
        params=[
            argument("directory", "The folder; else the current one.", "DIR"),
            switch(
                "import_history", "Bring in the notes' history from the folder's own repository."
            ),
        ],
        show=show_init,
    ),
    Command(
        name="demo",
        call=demo,
        help="See the whole story in a scratch folder.",
        example="demo",
        params=[argument("directory", "An empty folder; else a temporary one.", "DIR")],
        show=show_demo,
    ),
    Command(
        name="import",
        call="import_notes",
        help="Take over the notes of session-persistence or ArrowCode.",
        example="import memory/session-checkpoint.md",
        params=[
            argument(
                "path",
                "A session-checkpoint.md or an .arrowcode-sessions folder.",
                is_required=True,
            ),
            DRY_RUN,
        ],
        show=show_import,
    ),
    Command(
        name="check",
        call="check",
        help="Examine the history, the session files and the settings.",
        example="check --repair",
        params=[switch("repair", "Mend what can be mended. No text is discarded.")],
        show=show_check,
    ),
]
