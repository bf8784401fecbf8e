"""Every command that gitmem prints can be pasted into a shell."""

import ast
import os
import re
import shlex
import subprocess

import pytest
from support import REPOSITORY

from gitmem.cli.catalog import MODULES
from gitmem.hosts.chat import chat_words
from gitmem.text.plain import shell_word

VERBS = "|".join({*chat_words.VERBS, *(verb for verbs in MODULES.values() for verb in verbs)})
# From a program or a flag up to here, with no end of a sentence or of backticks between.
IN_A_COMMAND = re.compile(
    rf"(?:gitmem (?:$|(?:-C|\{{}}|{VERBS}) ?)|\b(?:git (?:-|rm|push)|mv |cd |sudo |export |chmod )"
    rf"|(?:codex resume|openclaw chat|nanobot agent) | --[a-z-]+ $)(?:(?![.,;:] |`|\)| \().)*$"
)
TAKE_A_COMMAND = ("next_step", "notice")  # as their last argument, without `gitmem`
QUOTING = ("shell_word", "shell_path", "word", "path_word")
# What gitmem makes up itself, and is one plain word or a run of them.
OUR_OWN = re.compile(
    r"[A-Z_]+|(.*\.)?(id|n|usage|example)|(views\.)?_?short_id\(.*|_name\(item\)|_id_in\(.*"
    r"|host|hosts\[0\]|host\.name|verb|ruling|flags?|.*scope_flag\(\)|_reach\(.*"
    r"|number|index \+ 1|more|len\(.*|','\.join\(\(str\(item\.n\).*|.*\.id or ''\)\.rpartition.*"
)
# These pass on a command that was put together, and checked, elsewhere.
PASSED_ON = {
    ("cli/screen.py", "command"),
    ("store/host.py", "command"),
    ("features/audit/log.py", "command"),
    ("features/forget/forget.py", "wish.as_typed"),
    ("text/plain.py", "words"),
    ("hosts/mcp_server.py", "words"),
    ("hosts/chat/chat_words.py", "words.removeprefix(command)"),
}


def is_safe(node, scope):
    """A local name is as safe as all that is assigned to it."""
    if isinstance(node, ast.Constant) or OUR_OWN.fullmatch(ast.unparse(node)):
        return True
    if isinstance(node, ast.Call):
        return ast.unparse(node.func).rpartition(".")[2] in QUOTING
    if isinstance(node, ast.Name):
        values = list(assigned(node.id, scope))
        return bool(values) and all(is_safe(value, scope) for value in values)
    if isinstance(node, ast.IfExp):
        return is_safe(node.body, scope) and is_safe(node.orelse, scope)
    if isinstance(node, ast.FormattedValue):
        return is_safe(node.value, scope)
    if isinstance(node, ast.JoinedStr | ast.BoolOp):
        return all(is_safe(part, scope) for part in node.values)
    if isinstance(node, ast.BinOp):
        return is_safe(node.left, scope) and is_safe(node.right, scope)
    return False


def assigned(name, scope):
    for node in ast.walk(scope):
        if isinstance(node, ast.Assign | ast.NamedExpr):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            pairs = [(target, node.value)]
            if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                pairs = zip(target.elts, node.value.elts, strict=True)
            yield from (value for each, value in pairs if ast.unparse(each) == name)


def in_commands(node):
    """The expressions that this node puts into a command."""
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(TAKE_A_COMMAND):
        if len(node.args) == 2:
            yield node.args[-1]
    elif isinstance(node, ast.BinOp) and isinstance(node.left, ast.Constant):
        if IN_A_COMMAND.search(str(node.left.value)):
            yield node.right
    elif isinstance(node, ast.JoinedStr):
        text = ""
        for part in node.values:
            if isinstance(part, ast.FormattedValue) and IN_A_COMMAND.search(text):
                yield part.value
            text += part.value if isinstance(part, ast.Constant) else "{}"


def unquoted(source):
    tree = ast.parse(source)
    tops = [n for top in tree.body for n in (top.body if isinstance(top, ast.ClassDef) else [top])]
    return {
        ast.unparse(value)
        for scope in tops
        for node in ast.walk(scope)
        for value in in_commands(node)
        if not is_safe(value, scope)
    }


def test_no_command_in_the_source_takes_a_value_unquoted():
    package = REPOSITORY / "gitmem"
    found = {
        (str(file.relative_to(package)), value)
        for file in package.rglob("*.py")
        for value in unquoted(file.read_text(encoding="utf-8"))
    }
    assert sorted(found - PASSED_ON) == []


@pytest.mark.parametrize(
    "source",
    [
        'f"See: gitmem log --path {path}"',
        'f"Run `gitmem -C {shell_word(root)} why {path}:{number}`"',
        'f"Propose it with --to {name}."',
        'f"Run: git rm -r {folder}"',
        '"Run: gitmem show " + path',
        'next_step("See", f"blame {path}")',
        'def f(path):\n place = f"{path}:1"\n return f"gitmem why {place}"',
    ],
)
def test_the_check_would_catch_the_next_one(source):
    assert len(unquoted(source)) == 1


@pytest.mark.parametrize(
    "name", ["Bo's plans", "a' b", "$(x) `y` \\ *", "caf\udce9's", "a\nb\t\x1b é", "x\u202ey", ""]
)
def test_a_shell_reads_a_quoted_word_back(name):
    word = shell_word(name)
    done = subprocess.run(["bash", "-c", f"printf %s {word}"], capture_output=True, check=True)
    assert word.isprintable() and done.stdout == os.fsencode(name)


@pytest.mark.parametrize("note", ["memory/Bo's summer plans.md", "memory/the Lees' plans.md"])
def test_a_suggested_command_runs_in_a_terminal_and_in_a_chat(ws, note):
    ws.record(note, "# Plans\n- Rent the hall.\n")
    for call in (["why", f"{note}:99"], ["show", note, "--at", "2020-01-01"]):
        command = re.search(r": (gitmem .*)", ws.cli(*call).err)[1]
        assert note in shlex.split(command) and ws.cli(*shlex.split(command)[1:]).code == 0
        in_chat = chat_words.reworded(command).removeprefix("/gitmem ")
        assert chat_words.parse(in_chat)[1] == {"path": note}
