"""`gitmem mcp`: the agent's tools over stdio, for the one session named at launch."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gitmem.api import Memory, memory_for
from gitmem.errors import BadInput
from gitmem.hosts import tools
from gitmem.hosts.events import cause_of
from gitmem.opening import open_store
from gitmem.store.scope import Caller
from gitmem.text.plain import shell_word, well_formed
from gitmem.version import VERSION

if TYPE_CHECKING:
    from gitmem.hosts.events import Render

_INSTRUCTIONS = (
    "Durable notes for this conversation. Before you reply, log any new decision, correction or "
    "constraint with gitmem_log. Never log a secret. To share a note, propose it; only the user "
    "approves."
)


def serve(launcher: Memory, render: Render) -> None:
    try:
        import anyio
        from mcp import types
        from mcp.server.lowlevel import Server
        from mcp.server.stdio import stdio_server
    except ImportError:
        hint = 'Install gitmem with its extra; in a clone: pip install ".[mcp]"'
        raise BadInput("no-mcp", "The MCP SDK is not installed.", hint) from None

    # Fixed now, so that a later `session load` cannot move a running server to other notes.
    with open_store(launcher.root, launcher._caller) as store:
        root, session = store.root, store.scope.require_session()
    memory = memory_for(root, Caller(session=session, origin="agent-autonomous", can_wait=False))

    def for_a_terminal(suggestion: str) -> str:
        words = suggestion.removeprefix("gitmem ")
        place, key = shell_word(root), shell_word(session)
        return f"gitmem -C {place} {words} --session {key} (the user runs this in a terminal)"

    def call(name: str, arguments: object) -> tuple[str, bool]:
        try:
            return tools.call(memory, name, arguments, render, for_a_terminal)
        except Exception as error:
            return cause_of(error), True

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=tool["name"],
                    description=tool["description"],
                    input_schema=tool["parameters"],
                    annotations=types.ToolAnnotations(
                        read_only_hint=tool["name"] not in tools.WRITERS,
                        destructive_hint=False,
                        open_world_hint=False,
                    ),
                )
                for tool in tools.declared()
            ]
        )

    async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        text, is_error = await anyio.to_thread.run_sync(call, params.name, params.arguments)
        content = types.TextContent(text=well_formed(text))
        return types.CallToolResult(content=[content], is_error=is_error)

    server: Server[Any] = Server(
        "gitmem",
        version=VERSION,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    anyio.run(run)
