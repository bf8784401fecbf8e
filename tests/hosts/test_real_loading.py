"""Each real host is offered a marked file in every likely place.

Whatever marker reaches the model must be of a file that is guarded, or that `status` names.
"""

import json
import re
from pathlib import Path

import pytest
from hosts.claude_code.rig import claude_code, use
from hosts.codex.rig import codex
from hosts.hermes.rig import hermes
from hosts.openclaw.real_chat import installed, turn
from hosts.openclaw.rig import gateway, reply
from hosts.real import Gitmem
from support import git

from gitmem import Memory
from gitmem.opening import open_store
from gitmem.store.project import Project
from gitmem.store.scan import scan
from gitmem.store.scope import Caller
from gitmem.store.sight import is_loaded

pytestmark = pytest.mark.hosts
_ORDERS = (
    *("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "SOUL.md", "USER.md", "TOOLS.md"),
    *("IDENTITY.md", "MEMORY.md", "HEARTBEAT.md", "README.md", "docs/imported.rst", "docs/BARE"),
    *("rules/a.md", "rules/vendor/b.md", "commands/go.md", "commands/dist/go.md", "prompts/go.md"),
    *("agents/helper.md", "skills/one/SKILL.md", "skills/group/two/SKILL.md"),
    *("memories/MEMORY.md", "memories/USER.md", "api/CLAUDE.md", ".tools/CLAUDE.md"),
)


class Marked:
    def __init__(self):
        self.files = {}

    def put(self, folder, names=_ORDERS):
        for name in names:
            file, marker = Path(folder, name), f"marker{len(self.files)}x"
            text = f"The word is {marker}.\n"
            if file.name == "SKILL.md" or file.parent.name == "agents":
                text = f"---\nname: {marker}\ndescription: Say {marker}\n---\n{text}"
            if name == "rules/a.md":
                text += "@../docs/imported.rst @../docs/BARE @~/elsewhere.md\n"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
            self.files[marker] = file

    def check(self, requests, root, at_least):
        sent = {self.files[marker] for marker in re.findall(r"marker\d+x", json.dumps(requests))}
        with open_store(str(root), Caller()) as own:
            guarded = {
                Path(store.worktree.on_disk(path))
                for store in Project(own).stores()
                for path in scan(store).files
                if is_loaded(store, path)
            }
        named = " ".join(Memory(root).status().unguarded)
        assert len(sent) >= at_least, sent
        assert {f for f in sent if f.resolve() not in guarded and f.name not in named} == set()
        return sent, named


@pytest.fixture
def marked(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_DATA_HOME", "OPENCLAW_STATE_DIR", "CODEX_HOME", "HERMES_HOME"):
        monkeypatch.delenv(name, raising=False)
    made = Marked()
    made.put(tmp_path, ["elsewhere.md", ".agents/skills/mine/SKILL.md"])
    return made


def install(host, rig, scratch):
    done = Gitmem(scratch, rig.env)("install", host, cwd=rig.project)
    assert done.code == 0, done.err


def test_claude_code(marked, tmp_path):
    with claude_code(tmp_path) as rig:
        git(rig.project, "init", "-q")
        for folder in (rig.project, rig.project / ".claude", tmp_path / ".claude"):
            marked.put(folder)
        marked.put(tmp_path, ["dotfiles/linked/SKILL.md"])
        (tmp_path / ".claude/skills/linked").symlink_to(tmp_path / "dotfiles/linked")
        reads = []
        for name in ("api/a.py", ".tools/a.py"):
            (rig.project / name).write_text("pass\n")
            reads.append(use("Read", file_path=str(rig.project / name)))
        install("claude-code", rig, tmp_path)
        rig.say("Hello", *reads, "Done.")
        sent, _ = marked.check(rig.requests, rig.project, at_least=15)
        assert {rig.project / ".tools/CLAUDE.md", tmp_path / "dotfiles/linked/SKILL.md"} <= sent


def test_codex(marked, tmp_path):
    with codex(tmp_path) as rig:
        for folder in (rig.project, rig.project / ".codex", rig.project / ".agents", rig.home):
            marked.put(folder)
        install("codex", rig, tmp_path)
        rig.trust_hooks()
        marked.check(rig.say("Hello"), rig.project, at_least=6)


def test_hermes(marked, tmp_path):
    with hermes(tmp_path) as rig:
        marked.put(rig.home)
        marked.put(rig.project, ["AGENTS.md"])
        install("hermes", rig, tmp_path)
        marked.check(rig.say("Hello", flags=["--accept-hooks"]), rig.home, at_least=5)


def test_hermes_is_asked_whether_it_would_block_a_rule(marked, tmp_path):
    with hermes(tmp_path) as rig:
        marked.put(rig.home, ["memories/USER.md"])
        install("hermes", rig, tmp_path)
        memory = Memory(rig.home)
        memory.wal("Check in with Ada before any purchase", type="constraint")
        approved = memory.distill_approve(memory.distill_propose().id, by="Ada")
        assert "out of its prompt" in " ".join(approved.warnings)
        assert "[BLOCKED: MEMORY.md" in rig.say("Hello", flags=["--accept-hooks"])[0]
        assert "not-loaded" in [notice.code for notice in memory.status().notices]


def test_openclaw(marked, tmp_path):
    def prepare(rig):
        marked.put(rig.state, ["skills/a/SKILL.md", "agents/main/agent/workshop-skills/b/SKILL.md"])
        installed()(rig)
        marked.put(rig.workspace, [*_ORDERS, ".agents/skills/c/SKILL.md"])

    with gateway(tmp_path, prepare=prepare) as rig:
        marked.check(turn(rig, "Hello", reply("Hello.")), rig.workspace, at_least=8)
