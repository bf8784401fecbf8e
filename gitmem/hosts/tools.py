"""The agent's tools, the same in OpenClaw and over MCP. None rules, none names a session."""

from __future__ import annotations

import json

from gitmem.errors import BadInput, GitmemError
from gitmem.history.approval import without_rulings
from gitmem.hosts.events import cause_of
from gitmem.hosts.shipped import hooks_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gitmem.api import Memory
    from gitmem.hosts.events import Json, Render

# Each tool, and the command that it stands for.
COMMANDS = {
    "gitmem_log": "wal",
    "gitmem_checkpoint": "checkpoint",
    "gitmem_recover": "recover",
    "gitmem_search": "search",
    "gitmem_why": "why",
    "gitmem_propose": "distill propose",
    "gitmem_correct": "correct",
}
WRITERS = ("gitmem_log", "gitmem_checkpoint", "gitmem_propose", "gitmem_correct")
# A turn cannot wait for an index to be built, and a model seldom tries a second search.
_FIXED = {"gitmem_search": {"or_said": True, "wait": False}}
_KINDS = {"string": (str, "text"), "boolean": (bool, "true or false"), "array": (list, "texts")}


def declared() -> list[Json]:
    """Each tool's `name`, `description` and `parameters`, from the file that the plugin reads."""
    with open(f"{hooks_dir()}/openclaw/tools.json", "rb") as file:
        tools: list[Json] = json.load(file)
    return tools


def call(
    memory: Memory, name: str, arguments: object, render: Render, reword: Callable[[str], str]
) -> tuple[str, bool]:
    """What to tell the model, and whether the call failed."""

    def for_the_model(command: str) -> str:
        words = command.split()
        if f"gitmem_{words[1]}" in COMMANDS and words[-1].startswith("--"):
            return f"gitmem_{words[1]} with {words[-1][2:].replace('-', '_')}"
        return reword(command)

    try:
        values = _checked(name, {} if arguments is None else arguments)
        result = getattr(memory, COMMANDS[name].replace(" ", "_"))(**values, **_FIXED.get(name, {}))
    except GitmemError as error:
        if error.code == "other-session":  # the way round is the owner's, not the model's
            error.hint = "Other conversations' notes are private."
        error.hint = without_rulings(error.hint)
        return cause_of(error), True
    return render(COMMANDS[name], result, for_the_model, True), False


def _checked(name: str, arguments: object) -> Json:
    """Only declared arguments get through: the library's others would widen a tool's reach."""
    schema = next((tool["parameters"] for tool in declared() if tool["name"] == name), None)
    if schema is None:
        raise BadInput("bad-call", "There is no such tool.", f"Use one of: {', '.join(COMMANDS)}.")
    hint = f"It takes: {', '.join(schema['properties'])}."
    if not isinstance(arguments, dict) or arguments.keys() - schema["properties"].keys():
        raise BadInput("bad-call", f"{name} was given an argument that it does not take.", hint)
    # Models often fill in every optional argument, with nothing in it.
    values = {key: value for key, value in arguments.items() if value not in (None, "")}
    for key in schema.get("required", ()):
        if key not in values:
            raise BadInput("bad-call", f"{name} needs {key}.", hint)
    for key, value in values.items():
        kind, wanted = _KINDS[schema["properties"][key]["type"]]
        items = value if isinstance(value, list) else ()
        if not isinstance(value, kind) or not all(isinstance(item, str) for item in items):
            raise BadInput("bad-call", f"The argument {key} takes {wanted}.", hint)
    return values
