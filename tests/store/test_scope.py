"""Text that a host copied from transcripts is the owner's alone."""

import pytest
from support import GROUP, MAIN

from gitmem.opening import open_store
from gitmem.store.scope import EVERYBODY, OWNER, Caller

QUOTE = "user: The roofer wants 9100 crowns"
SAVED_CHAT = f"# Session: 2026-03-02 09:14:00 UTC\n\n- **Session Key**: {MAIN}\n\n{QUOTE}\n"
INLINE = (
    "# 2 March\n- Bins go out.\n<!-- openclaw:dreaming:light:start -->\n"
    f"- Candidate: {QUOTE}\n<!-- openclaw:dreaming:light:end -->\n- Buy stamps.\n"
)
COPIES = {
    "memory/dreaming/rem/2026-03-02.md": f"- {QUOTE}\n",
    "memory/archive/dreaming/light/2026-03-02.md": f"- {QUOTE}\n",
    "memory/history.jsonl": f'{{"session_key": "telegram:7", "content": "{QUOTE}"}}\n',
    "memory/rollout_summaries/roof.md": f"{QUOTE}\n",
    "memory/2026-03-02-roof.md": SAVED_CHAT,
    "memory/2026-03-02.md": INLINE,
}


@pytest.mark.parametrize("path", COPIES)
def test_only_the_owner_reads_a_copy_of_talk(ws, path):
    made = ws.record(path, COPIES[path])
    reads = [("show", made.id), ("show", path), ("blame", path), ("diff", "--since", "yesterday")]
    for read in reads:
        for key in (GROUP, "agent:main:telegram:direct:77"):
            ran = ws.cli(*read, "--session", key)
            assert "9100" not in ran.out + ran.err
        assert "9100" in ws.cli(*read, "--session", MAIN).out
        assert "9100" in ws.cli(*read, "--session", GROUP, "--all-sessions").out
    assert "only the owner" in ws.cli("show", path, "--session", GROUP).err


@pytest.mark.parametrize(
    "path", ["memory/dreams.md", "memory/book/dreaming/plot.md", "memory/town/HISTORY.md"]
)
def test_a_note_of_a_like_name_stays_shared(ws, path):
    ws.record(path, "- Reports start with `<!-- openclaw:dreaming:rem:start -->`\n")
    assert "Reports start" in ws.cli("show", path, "--session", GROUP).out


def test_the_lines_around_a_dream_report_stay_shared(ws):
    with open_store(str(ws.root), Caller(session=GROUP)) as store:
        lines = store.scope.lines_with_audience("memory/2026-03-02.md", INLINE.encode())
    audiences = [audience for audience, _ in lines]
    assert audiences == [EVERYBODY] * 2 + [OWNER] * 3 + [EVERYBODY]


def test_one_persons_profile_is_not_for_other_chats(ws):
    ws.write(".gitmem/local.toml", "")
    ws.record("users/p1/USER.md", "- Is allergic to walnuts.\n")
    assert "walnuts" not in ws.cli("search", "allergic", "--session", GROUP).out
    assert "walnuts" in ws.cli("search", "allergic", "--session", MAIN).out
    assert "walnuts" in ws.cli("search", "allergic").out
