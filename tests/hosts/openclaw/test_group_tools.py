"""What the agent's tools let out in a chat that is not the owner's."""

import pytest
from hosts.openclaw.chatting import guest, owner


def calls(talk, tool, **arguments):
    return talk.send("tool", tool=f"gitmem_{tool}", arguments=arguments)["text"]


@pytest.mark.parametrize("session", ["agent:main:telegram:group:-7", "global"])
def test_no_answer_depends_on_a_private_entry(claw, session):
    claw.record(
        "memory/garden.md", "- Prune the roses in August.\n- The pregnancy class is full.\n"
    )
    ada, group = owner(claw), guest(claw, session)

    def answers():
        return [
            *(calls(group, "search", words=words) for words in ("pregnant August", "pregnant")),
            calls(group, "search", words="due", history=True),
            calls(group, "why", target="I am pregnant"),
            calls(group, "correct", words="I am pregnant"),
        ]

    before = answers()
    calls(ada, "log", text="I am pregnant, due in August", private=True)
    assert answers() == before
    calls(group, "log", text="The choir sings on Friday")
    assert "1 line of other sessions" in calls(ada, "search", words="choir")


@pytest.mark.parametrize("is_recorded", [True, False])
@pytest.mark.parametrize("path", ["MEMORY.md", "SOUL.md"])
def test_a_group_reads_no_line_that_went_from_a_loaded_file(claw, path, is_recorded):
    stays = "# Notes\n- Tea is at four.\n- Bins go out on Tuesday.\n"
    visit = "- I see the doctor in Ghent every Monday"
    claw.record(path, f"{stays}- I take lithium for bipolar disorder.\n{visit} for lithium.\n")
    claw.record("memory/garden.md", "- Prune the roses.\n- Water the figs.\n")
    claw.record("memory/garden.md", "- Prune the roses.\n")
    (claw.record if is_recorded else claw.write)(path, f"{stays}{visit}.\n")
    for tool, arguments in [
        ("search", {"words": "bipolar", "history": True}),
        ("why", {"target": "bipolar"}),
        ("why", {"target": "the doctor"}),
    ]:
        assert "lithium" not in calls(guest(claw), tool, **arguments)
        assert "lithium" in calls(owner(claw), tool, **arguments)
    assert "lithium" not in calls(guest(claw), "search", words="bipolar zebra", history=True)
    assert "Water the figs" in calls(guest(claw), "search", words="figs", history=True)
