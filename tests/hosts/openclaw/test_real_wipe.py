"""A real gateway whose workspace is wiped between two turns."""

import shutil

import pytest
from hosts.openclaw.real_chat import command, installed, turn
from hosts.openclaw.rig import call, gateway, reply

pytestmark = pytest.mark.hosts
NOTES = "# Memory\n- The kettle is blue.\n"


def test_the_owner_is_told_and_the_offered_command_returns_the_notes(tmp_path, monkeypatch):
    monkeypatch.delenv("GITMEM_COPIES")
    with gateway(tmp_path, prepare=installed()) as rig:
        turn(
            rig, "Remember the kettle", call("write", path="MEMORY.md", content=NOTES), reply("Ok.")
        )
        (copied,) = tmp_path.glob("**/gitmem/spare/*/copied")
        rig.wait(lambda: rig.ws.head() in copied.read_text(), "the spare copy")
        for entry in rig.workspace.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        rig.ws.write("AGENTS.md", "# Agents\n")
        turn(rig, "Good morning", reply("Hello."))
        assert "was wiped" in rig.answer and "/gitmem restore" in rig.answer
        command(rig, "/gitmem restore")
        assert rig.ws.read("MEMORY.md") == NOTES
