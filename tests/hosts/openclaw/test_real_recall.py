"""Recall through a real gateway. The tests share it and run in order, since it starts slowly."""

import statistics
import time

import pytest
from hosts.openclaw.real_chat import ask, everything, fired, installed, tool_results, turn
from hosts.openclaw.rig import GUEST, call, gateway, reply
from support import GROUP, MAIN

from gitmem.text.times import local_day

pytestmark = pytest.mark.hosts
HEAD, END = "# Memory (gitmem)", "correction or constraint with gitmem_log."


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with gateway(tmp_path_factory.mktemp("recall"), None, installed()) as running:
        yield running


def new_conversation(rig):
    resets = fired(rig, "reset")
    rig.say("/new")
    rig.wait(lambda: fired(rig, "reset") > resets, "the hook of a reset")


def block_of(request):
    """From its head, or from the line on logging where that is all of it."""
    text = everything(request)
    end = text.rindex(END) + len(END)
    return text[
        text.rindex(HEAD) if HEAD in text else text.rindex("Before you reply", 0, end) : end
    ]


def test_a_remark_from_three_conversations_ago_is_found_from_its_own_chat_only(rig):
    turn(rig, "By the way, the spare key is under the turquoise gnome.", reply("I see."))
    for remark in ("The trains were late again.", "Dinner was lovely."):
        new_conversation(rig)
        turn(rig, remark, reply("Ah."))
    new_conversation(rig)
    search = call("gitmem_search", words="Where is the spare key?")
    first, second = turn(rig, "Where did I leave it?", search, reply("There."))
    assert "turquoise" not in everything(first) and "were late" not in everything(first)
    assert "Dinner was lovely" in block_of(first)
    assert "turquoise gnome" in tool_results(second)[-1]
    in_group = turn(
        rig, "Where do they hide it?", search, reply("No idea."), sender=GUEST, group=True
    )
    assert "Said in conversation" in tool_results(second)[-1]
    assert "Said in conversation" not in tool_results(in_group[-1])[-1]
    assert "turquoise" not in everything(in_group[-1])
    (said,) = ask(rig, "search", "turquoise", "--said")["said"]
    assert (said["role"], said["session"]) == ("user", MAIN) and said["time"] and said["resume"]
    assert ask(rig, "search", "turquoise", "--said", session=GROUP)["said"] == []


def test_over_a_day_the_median_block_is_under_1000_characters(rig):
    daily = "".join(
        f"- Checked the backup of server {n} and rotated its logs.\n" for n in range(80)
    )
    rig.ws.write(f"memory/{local_day(time.time())}.md", daily)
    rig.ws.write("memory/house.md", "# Heating\n- The boiler is serviced on 9 June.\n")
    new_conversation(rig)
    day = {
        "Good morning!": [],
        "We will take the oak table.": [call("gitmem_log", text="Take the oak table")],
        "When is the boiler serviced?": [],
        "Never book flights before 8.": [
            call("gitmem_log", text="Never book flights before 8", type="constraint")
        ],
        "Let us plan the trip to Ghent.": [call("gitmem_checkpoint", task="Plan the Ghent trip")],
        "The hotel may cost 140 a night.": [call("gitmem_log", text="Hotel: up to 140 a night")],
        "Good night.": [],
    }
    blocks = [block_of(turn(rig, text, *steps, reply("Right."))[0]) for text, steps in day.items()]
    print("block sizes:", [len(block) for block in blocks], blocks[2], blocks[-1], sep="\n")
    assert ["server 79" in block for block in blocks] == [True] + [False] * 6
    assert ["9 June" in block for block in blocks] == [text.startswith("When") for text in day]
    assert "Never book flights" in blocks[-1] and "Ghent trip" in blocks[-1]
    assert statistics.median(map(len, blocks)) < 1000
