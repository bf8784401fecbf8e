import os

import anyio
from fake_secrets import FAKE, VALUE
from mcp import Client, StdioServerParameters
from support import GITMEM, GROUP, MAIN


def test_the_sdks_client_gets_the_tools_bound_to_one_session(ws):
    ws.session(MAIN).wal("The party is at Quillhaven")
    ws.record("MEMORY.md", "- The party needs a gazebo.\n")
    rule = next(iter(FAKE))
    arguments = [*GITMEM[1:], "-C", str(ws.root), "mcp", "--session", GROUP]
    server = StdioServerParameters(command=GITMEM[0], args=arguments, env=dict(os.environ))

    async def talk():
        async with Client(server) as client:

            async def call(name, fails=False, **given):
                result = await client.call_tool(f"gitmem_{name}", given)
                assert result.is_error == fails, result.content[0].text
                return result.content[0].text

            names = [
                tool.name.removeprefix("gitmem_") for tool in (await client.list_tools()).tools
            ]
            assert names == [
                "log",
                "checkpoint",
                "recover",
                "search",
                "why",
                "propose",
                "correct",
                "review",
            ]
            assert "Logged" in await call("log", text="The party starts at six", reason="")
            assert "Checkpoint saved" in await call("checkpoint", task="Plan", todo=["Invite"])
            found = await call("search", words="party")
            assert "gazebo" in found and "at six" in found and "Quillhaven" not in found
            assert "snapshot/" in await call("why", target="MEMORY.md:1")
            assert "transcript" in await call("recover", fails=True)
            assert "for the user to decide" in await call("propose")
            assert "pergola" in await call("correct", words="gazebo", to="pergola")

            assert VALUE[rule] not in await call("log", fails=True, text=FAKE[rule])
            assert "needs text" in await call("log", fails=True)
            assert "takes texts" in await call("checkpoint", fails=True, todo=[1])
            assert "does not take" in await call("log", fails=True, text="x", session=MAIN)
            assert "does not take" in await call("recover", fails=True, transcript="other.jsonl")
            assert "no such tool" in await call("approve", fails=True)

    anyio.run(talk)
    made = ws.session(GROUP).log(from_session=GROUP).changes
    assert [change.kind for change in made] == ["proposal", "proposal", "checkpoint", "wal"]
    assert "gazebo" in ws.read("MEMORY.md")


def test_it_does_not_start_without_a_session(claw):
    done = claw.cli("mcp")
    assert done.code == 3 and "--session" in done.err
