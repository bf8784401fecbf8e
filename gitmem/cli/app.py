"""The typer application, built from the declarations: help, completion and mistakes."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gitmem.cli.catalog import MODULES, declared_in
from gitmem.cli.running import fail
from gitmem.errors import BadInput
from gitmem.version import VERSION

if TYPE_CHECKING:
    from collections.abc import Callable

    from gitmem.cli.declare import Command, Param

    Runner = Callable[[Command, str | None, dict[str, Any]], int]

GROUPS = {
    "Every day": ("inbox", "open", "review", "status"),
    "When something is wrong": ("why", "search", "correct", "restore", "forget"),
    "Setting up": ("demo", "install", "sync"),
    "More on folders": ("folders", "init", "import", "clone", "uninstall"),
    "The past": ("log", "show", "diff", "blame", "rollback", "report", "git"),
    "For the agent": ("wal", "checkpoint", "recover", "distill", "knowledge", "session"),
    "For hooks and scripts": ("startup", "tick", "heartbeat", "snapshot", "verify", "hook", "mcp"),
    "Care": ("check", "maintain", "transcripts"),
}
_OWNERS_GROUPS = list(GROUPS)[:3]  # `--help` has these, and `--help-all` all
_FAMILIES = {
    "inbox": "What changed in memory since you last ruled on it.",
    "distill": "Share a session's notes, by proposal and approval.",
    "knowledge": "Keep Key Decisions and the knowledge graph in step.",
    "session": "Make, describe, pause and remove sessions.",
}
_PANELS = {name: group for group, names in GROUPS.items() for name in names}
_EPILOG = (
    "New here? Run: gitmem demo\n\n"
    "For every command, run: gitmem --help-all\n\n"
    "Exit codes: 0 done, 1 findings, 2 bad call or input, 3 refused by a rule, 4 storage fault."
)


class _InContractOrder(typer.core.TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        is_whole = ctx.resilient_parsing or ctx.params.get("help_all")  # the first is completion
        names = (name for name in self.commands if is_whole or _PANELS[name] in _OWNERS_GROUPS)
        return sorted(names, key=list(_PANELS).index)


def all_commands() -> list[Command]:
    return [command for module in MODULES for command in declared_in(module)]


def _commands_for(arguments: list[str]) -> list[Command]:
    """Building them all takes longer than most take to run, so only help and mistakes get all."""
    word = next(iter(arguments[2:] if arguments[:1] == ["-C"] else arguments), None)
    modules = (module for module, words in MODULES.items() if word in words)
    return [command for module in modules for command in declared_in(module)] or all_commands()


def _build(commands: list[Command], run: Runner) -> typer.Typer:
    app = typer.Typer(
        name="gitmem",
        cls=_InContractOrder,
        help="Version control for an AI agent's Markdown memory.",
        epilog=_EPILOG,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback(invoke_without_command=True)
    def workspace(
        context: typer.Context,
        directory: Annotated[
            str | None,
            typer.Option(
                "-C", metavar="DIR", help="The workspace; else $GITMEM_DIR, else the nearest."
            ),
        ] = None,
        version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
        help_all: Annotated[bool, typer.Option("--help-all", help="List every command.")] = False,
    ) -> None:
        context.obj = directory
        if version or help_all or context.invoked_subcommand is None:
            typer.echo(f"gitmem {VERSION}" if version else context.get_help())
            raise typer.Exit

    families = {name: typer.Typer(help=text) for name, text in _FAMILIES.items()}
    for name, family in families.items():
        app.add_typer(family, name=name, rich_help_panel=_PANELS[name])
    for command in commands:
        if command.name in families:  # it is also a command when it stands alone
            families[command.name].callback(
                invoke_without_command=True, epilog=f"Example: gitmem {command.example}"
            )(_callback(command, run))
            continue
        parent, _, name = command.name.rpartition(" ")
        families.get(parent, app).command(
            name,
            help=command.help.replace("[", "\\["),
            epilog=f"Example: gitmem {command.example}",
            rich_help_panel=None if parent else _PANELS[name],
            # All that follows `git` is git's, even where it looks like one of our flags.
            context_settings=_HANDS_OFF if name == "git" else {},
        )(_callback(command, run))
    return app


_HANDS_OFF = {"ignore_unknown_options": True, "allow_interspersed_args": False}


def _callback(command: Command, run: Runner) -> Callable[..., int]:
    def callback(context: typer.Context, **values: Any) -> int:
        given = {k: v for k, v in values.items() if v is not None and v is not False and v != []}
        if context.invoked_subcommand is None:
            return run(command, context.obj, given)
        if given:
            raise typer.BadParameter(f"Options go after `{context.invoked_subcommand}`.", context)
        return 0

    context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
    parameters = [context, *map(_parameter, command.all_params)]
    callback.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    callback.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return callback


def _parameter(param: Param) -> inspect.Parameter:
    kind: Any = list[str] if param.is_repeatable else param.kind
    default: Any = ... if param.is_required else False if kind is bool else None
    if param.is_positional:
        info = typer.Argument(default, metavar=param.metavar, help=param.help, show_default=False)
    else:
        flags = [param.flag, *([param.short] if param.short else [])]
        info = typer.Option(
            default, *flags, metavar=param.metavar, help=param.help, show_default=False
        )
    return inspect.Parameter(
        param.name, inspect.Parameter.KEYWORD_ONLY, default=info, annotation=kind
    )


def run_with_typer(arguments: list[str], run: Runner) -> int:
    app = _build(_commands_for(arguments), run)
    try:
        code = typer.main.get_command(app).main(arguments, "gitmem", standalone_mode=False)
    except typer.Abort:
        return 130
    except SystemExit as stop:  # completion, or help written to a closed pipe
        return stop.code if isinstance(stop.code, int) else 1
    except typer.TyperException as mistake:
        context = getattr(mistake, "ctx", None)
        path = context.command_path if context else "gitmem"
        cause = " ".join(mistake.format_message().split())
        hint = f"See: {path} --help"
        if cause.startswith("No such option") and path.split()[-1] in ("wal", "why", "search"):
            hint += " (text that starts with a dash goes after --)"
        code = fail(BadInput("bad-call", cause, hint), "--json" in arguments)
        return 0 if path == "gitmem hook" else code  # a hook never blocks its host
    return code if isinstance(code, int) else 0
