"""Which calls read outside text, and what an edit makes of a file."""

import pytest

from gitmem.transcripts.edits import Unclear, applied
from gitmem.transcripts.outside_text import read_by
from gitmem.transcripts.patches import changes_in
from gitmem.transcripts.rows import changes_of

PAGE = "https://example.org/a"


@pytest.mark.parametrize(
    "command",
    [
        "curl -s example.org",
        "cd x && sudo /usr/bin/wget example.org",
        "bash -lc 'curl example.org'",
        "gh issue view 12",
        f"python3 get.py {PAGE}",
        f"echo {PAGE} | xargs ./get",
        'echo "$(curl example.org)" >> MEMORY.md',
        f"cat <<E >> MEMORY.md\n$(./get {PAGE})\nE",
        f"echo 'unclosed {PAGE}",
    ],
)
def test_a_command_that_fetches(command):
    assert read_by("Bash", {"command": command})


@pytest.mark.parametrize(
    "command",
    [
        "pytest tests/http -k links",
        "which curl",
        "git log -3",
        f'echo "- The docs are at {PAGE}; read them" >> MEMORY.md',
        f"cat >> MEMORY.md <<'E'\n- Run `curl {PAGE}` to check.\nE",
        f"cd notes && gitmem wal 'See {PAGE}'",
    ],
)
def test_a_command_that_stays_on_the_machine(command):
    assert read_by("Bash", {"command": command}) is None


@pytest.mark.parametrize(
    ("tool", "arguments", "is_outside"),
    [
        *((name, {}, True) for name in ("WebFetch", "web_search", "browser_click", "x_search")),
        *((name, {}, True) for name in ("mcp__mail__read", "mcp_mail_read", "mail__read")),
        ("mcp__openclaw__web_fetch", {}, True),
        ("pdf", {"pdf": PAGE}, True),
        *((name, {}, False) for name in ("mcp__gitmem__gitmem_search", "gitmem_log", "Read")),
        ("mcp__openclaw__gitmem_log", {}, False),
        ("Write", {"file_path": "a.md", "content": PAGE}, False),
    ],
)
def test_tools(tool, arguments, is_outside):
    assert bool(read_by(tool, arguments)) is is_outside


def test_an_edit_in_each_spelling():
    def edited(**arguments):
        (change,) = changes_of("edit", {"path": "a.md", **arguments})
        return applied("- Use yarn.\n- Don’t skip yarn.  \n", change)

    both = {
        "old_string": "Use",
        "new_string": "Use it",
        "edits": [{"oldText": "Use", "newText": "Use it"}],
    }
    assert edited(**both).startswith("- Use it yarn.")
    assert edited(old_string="yarn", new_string="npm", replace_all=True).count("npm") == 2
    assert edited(oldText="- Don't skip yarn.", newText="- Go.") == "- Use yarn.\n- Go.\n"
    with pytest.raises(Unclear):
        edited(old_string="yarn", new_string="npm")


def test_a_patch_finds_each_hunk_below_its_anchor_and_the_hunk_before():
    text = "## A\n- Status: open\n## B\n- Status: open\n## C\n- Status: open\n"
    hunks = (
        "@@ ## B\n-- Status: open\n+- Status: paid\n@@\n-- Status: open\n+- Status: void\n@@\n+End"
    )
    (change,) = changes_in(f"*** Begin Patch\n*** Update File: a.md\n{hunks}\n*** End Patch")
    assert applied(text, change) == (
        "## A\n- Status: open\n## B\n- Status: paid\n## C\n- Status: void\nEnd\n"
    )
