import os
import pty
import shlex
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inline_snapshot import snapshot
from support import GITMEM, git, run_in_process

from gitmem import Memory
from gitmem.cli.app import GROUPS, all_commands, run_with_typer
from gitmem.cli.dispatch import QUICK, quick_parse

COMMANDS = {command.name: command for command in all_commands()}


@st.composite
def command_lines(draw):
    name = draw(st.sampled_from(sorted(QUICK)))
    flags = [param.flag for param in COMMANDS[name].all_params if not param.is_positional]
    values = st.sampled_from(
        ["x", "two words", "", "7", "-", "--", "-x", "a=b", "é", "--nope", "-h"]
    )
    attached = st.builds("{}={}".format, st.sampled_from(flags), values)
    words = draw(st.lists(st.sampled_from(flags) | values | attached, max_size=4))
    return [*draw(st.sampled_from([[], ["-C", "dir"]])), name, *words]


@settings(max_examples=200)
@given(command_lines())
def test_the_quick_dispatcher_agrees_with_typer(arguments):
    if quick := quick_parse(arguments):
        parsed = []
        run_with_typer(arguments, lambda *call: parsed.append(call))
        assert parsed == [quick]


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_every_command_has_help_and_an_example_that_parses(command):
    ran = run_in_process(*command.name.split(), "--help")
    assert ran.code == 0 and "Example: gitmem" in ran.out and "--json" in ran.out
    parsed = []
    run_with_typer(
        shlex.split(command.example.partition(" <")[0]), lambda *call: parsed.append(call)
    )
    assert parsed[0][0] is command
    assert not isinstance(command.call, str) or hasattr(Memory, command.call)


def test_help_is_grouped():
    short = run_in_process("--help").out
    assert "inbox" in short and "checkpoint" not in short and "--help-all" in short
    text = run_in_process("--help-all").out
    places = [text.index(f"─ {group} ─") for group in GROUPS]
    assert places == sorted(places)
    assert {name.split()[0] for name in COMMANDS} == {
        name for group in GROUPS.values() for name in group
    }


def test_completion(ws):
    variables = {
        "_GITMEM_COMPLETE": "complete_bash",
        "COMP_WORDS": "gitmem distill ap",
        "COMP_CWORD": "2",
    }
    assert ws.spawn(env=variables).out.split() == ["approve"]


def test_an_error_is_a_cause_and_a_next_step(ws):
    ran = ws.cli("show", "zzzzzz", "--json")
    assert ran.err == "gitmem: {message}\n{hint}\n".format(**ran.json["error"])
    assert (ran.code, ran.json["error"]["code"], ran.err) == snapshot(
        (
            2,
            "unknown-change",
            """\
gitmem: There is no change named 'zzzzzz'.
Find it with `gitmem log`; give its tag, or 6 or more of its last letters.
""",
        )
    )


def test_escapes_in_notes_never_reach_the_screen(ws):
    ws.record("MEMORY.md", "- evil \x1b]0;title\x07 \u202e\n")
    ws.write("MEMORY.md", "")
    for read in (
        ["verify"],
        ["diff"],
        ["show"],
        ["search", "evil", "--history"],
        ["diff", "--json"],
    ):
        out = ws.cli(*read).out
        assert "evil" in out and not set(out) & set("\x1b\x07\u202e")


def on_a_terminal(ws, *arguments, typed="", **variables):
    ours, theirs = pty.openpty()
    environment = {
        **os.environ,
        "TERM": "xterm",
        "LOGNAME": "ada",
        "NO_COLOR": "",
        "CLAUDECODE": "",
        **variables,
    }
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([*GITMEM, *arguments], cwd=ws.root, env=environment, **streams):
        os.close(theirs)
        os.write(ours, typed.encode())
        seen = b""
        try:
            while chunk := os.read(ours, 4096):
                seen += chunk
        except OSError:  # how Linux ends a terminal
            pass
    os.close(ours)
    return seen.decode()


def test_on_a_terminal_approve_asks_entry_by_entry(ws):
    ws.memory.wal("One")
    ws.memory.wal("Two")
    proposal = ws.memory.distill_propose(to="MEMORY.md")
    assert "an agent's shell" in on_a_terminal(
        ws, "distill", "approve", proposal.id, OPENCLAW_SHELL="exec"
    )
    assert on_a_terminal(ws, "distill", "approve", proposal.id, typed="n\ny\n").count("[y/N]") == 2
    (line,) = ws.memory.blame("MEMORY.md").lines
    assert (line.text, line.approved_by, line.approved_via) == ("- Two.", "ada", "terminal")


def test_colour_is_for_terminals_that_want_it(ws):
    assert "\x1b[" in on_a_terminal(ws, "log")
    assert "\x1b[" not in on_a_terminal(ws, "log", NO_COLOR="1") + ws.spawn("log").out


def test_the_demo_tells_the_story_and_leaves_its_folder(tmp_path):
    ran = run_in_process("demo", tmp_path / "demo")
    assert ran.code == 0 and len(ran.out.splitlines()) < 30
    assert "14 March" in ran.out and "ALARM" in ran.out and "(Ada " in ran.out
    assert (tmp_path / "demo/MEMORY.md").read_text() == "- Never deploy on Fridays.\n"
    git(tmp_path / "demo", "fsck", "--strict")
    assert Memory(tmp_path / "demo").check().findings == []
    assert run_in_process("demo", tmp_path / "demo").code == 2


def test_importing_the_library_is_light():
    script = "import sys, gitmem; print(sorted({'typer', 'pygit2', 'sqlite3'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
