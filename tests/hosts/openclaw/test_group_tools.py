"""What the agent's tools let out in a chat that is not the owner's."""

import pytest
from hosts.openclaw.chatting import guest, owner


def calls(talk, tool, **arguments):
    return talk.send("tool", tool=f"gitmem_{tool}", arguments=arguments)["text"]


@pytest.mark.parametrize("session", ["agent:main:telegram:group:-7", "global"])
def test_no_answer_depends_on_a_private_entry(claw, session):
    claw.record("memory/garden.md", "- Prune the roses in August.\n- The pregnancy class is full.\n")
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
