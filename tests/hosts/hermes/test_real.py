"""The real Hermes, in what the contract does not cover."""

import pytest
from hosts.drivers.hermes import real
from hosts.hermes.rig import remember
from support import MAIN

pytestmark = pytest.mark.hosts
FILE = "memories/MEMORY.md"


@pytest.fixture(scope="module")
def hermes(tmp_path_factory):
    with real(tmp_path_factory.mktemp("hermes"), record=False) as host:
        yield host


def entries(host):
    return host.ws.read(FILE).strip().split("\n§\n")


def test_its_memory_tool_goes_on_editing_what_gitmem_has_written(hermes):
    added = ["Staging is on port 5433.\nAsk before a restart.", "Invoices go out on the 3rd."]
    hermes.turn("Remember", *(remember("add", content=text) for text in added))
    assert {line["session"] for line in hermes.gitmem("blame", FILE)["lines"]} == {MAIN}
    hermes.ws.write(FILE, "We took a walk.")
    hermes.gitmem("restore")
    hermes.ws.share("Never deploy on a Friday", to=FILE)
    assert len(entries(hermes)) == 4
    hermes.turn(
        "Tidy up", remember("remove", old_text="Friday"), remember("remove", old_text="walk")
    )
    assert entries(hermes) == added and not list(hermes.ws.root.glob("memories/*.bak.*"))


def test_the_guard_holds_a_call_of_its_memory_tool(hermes):
    hermes.ws.configure('guard = "all"')
    hermes.turn("Remember", remember("replace", old_text="3rd", content="Invoices go out daily."))
    assert "daily" not in hermes.ws.read(FILE)
    (held,) = [item for item in hermes.gitmem("inbox")["items"] if item["kind"] == "held"]
    hermes.gitmem("inbox", "keep", held["id"], "--by", "Ada")
    assert entries(hermes)[-1] == "Invoices go out daily."
