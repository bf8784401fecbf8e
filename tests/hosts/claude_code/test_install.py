"""The installer in a team's repository."""

import json

import pytest
from hosts.claude_code.project import context
from hosts.replay import notices
from support import Workspace, git

from gitmem import Memory, Refused
from gitmem.hosts import shipped

SHARED, LOCAL = ".claude/settings.json", ".claude/settings.local.json"


def install_only_hooks(ws):
    """As if the project's other folders and files had come after the install."""
    ws.memory.init()
    hook = {"type": "command", "command": f"{shipped.command_line()} hook claude-code"}
    events = ["SessionStart", "PreToolUse", "PostToolUse", "Stop", "PreCompact", "SessionEnd"]
    ws.write(LOCAL, json.dumps({"hooks": {name: [{"hooks": [hook]}] for name in events}}))
    record = {"command": shipped.command(), "place": LOCAL, "made": ["hooks", *events], "hooks": 2}
    (ws.git_dir / "gitmem/hook-installed.claude-code").write_text(json.dumps(record))


def test_git_is_offered_nothing_and_the_old_history_comes_in(project):
    project.append("CLAUDE.md", "- Use tabs.\n")
    project.commit()
    assert "import 2 commits from its repository" in project.install()["changes"]
    project.memory.wal("My review is on Friday", private=True)
    project.memory.checkpoint(task="Prepare for it")
    assert git(project.root, "status", "--porcelain") == ""
    assert len(project.memory.log(kind="import").changes) == 2


def test_the_hooks_take_in_the_auto_memory(project):
    install_only_hooks(project)
    project.memory.wal("The cache is Redis")
    project.auto.write("MEMORY.md", "- Deploys go through staging.\n")
    assert list(notices(project)) == ["folder-unguarded"]
    talk = project.talk("one")
    assert "The cache is Redis" in context(talk.opening) and notices(project) == {}
    (project.auto.root / "MEMORY.md").unlink()
    assert "MEMORY.md" in talk.fire("Stop")["systemMessage"]


def test_a_history_that_cannot_be_started_is_named_and_stops_no_hook(project, monkeypatch):
    install_only_hooks(project)
    project.auto.write("MEMORY.md", "- Deploys go through staging.\n")
    monkeypatch.setenv("XDG_DATA_HOME", str(project.root / "CLAUDE.md"))  # no folder
    project.expected_findings.add("folder-unguarded")
    assert "# Memory" in context(project.talk("one").opening)
    assert list(notices(project)) == ["folder-unguarded"]


@pytest.mark.parametrize("by", ["installer", "hooks"])
def test_files_that_were_there_before_it_are_not_new_but_later_ones_are(project, by):
    project.write(".claude/rules/old.md", "- Written long ago.\n")
    install_only_hooks(project)
    take_in = project.install if by == "installer" else lambda: project.talk("one")
    take_in()
    project.write(".claude/rules/new.md", "- Written just now.\n")
    take_in()
    assert [item.title for item in project.memory.inbox().items] == [".claude/rules/new.md"]


def test_a_pointer_that_is_in_the_way_is_reported_and_removed(folder):
    install_only_hooks(folder)
    assert list(notices(folder)) == ["pointer-left"]
    folder.cli("install", "claude-code")
    assert notices(folder) == {} and not (folder.root / ".git").exists()


def test_session_notes_that_the_team_has_already_are_pointed_out(project):
    project.write("memory/sessions/old.md", "<!-- session-key: agent:main:main -->\n")
    project.commit()
    assert any("git rm -r --cached" in told for told in project.install()["warnings"])


def test_the_rules_that_it_suggests_make_the_block_ask(project):
    (advice,) = project.install()["warnings"]
    rules = json.loads(f"[{advice.partition('.json: ')[2]}]")
    project.write(SHARED, json.dumps({"permissions": {"allow": rules}}))
    assert project.install()["warnings"] == []
    assert "wal TEXT" in context(project.talk("one").opening)


@pytest.mark.parametrize("below", [".", "docs"])
def test_git_is_offered_no_report(installed, monkeypatch, below):
    installed.memory.wal("My review is on Friday", private=True)
    (installed.root / below).mkdir(exist_ok=True)
    monkeypatch.chdir(installed.root / below)
    assert installed.memory.report().path == str(installed.root / ".gitmem/gitmem-report.html")
    assert "My review is on Friday" in installed.read(".gitmem/gitmem-report.html")
    assert git(installed.root, "status", "--porcelain") == ""
    installed.memory.forget(text="review is on Friday", yes=True)
    assert not (installed.root / ".gitmem/gitmem-report.html").exists()


COMPACT = '{\n  "permissions": {"allow": ["Bash(ls)"]}\n}\n'


@pytest.mark.parametrize("settings", [COMPACT, '\ufeff{"a":"\\u00e9 é","hooks":{ }}\r\n', ""])
def test_uninstalling_gives_back_the_exact_settings(project, settings):
    project.write(LOCAL, settings.encode())
    project.install()
    project.install()
    project.cli("uninstall", "claude-code")
    assert (project.root / LOCAL).read_bytes() == settings.encode()


def test_uninstalling_keeps_what_was_set_since(project):
    project.write(LOCAL, COMPACT)
    project.install()
    project.write(LOCAL, project.read(LOCAL).replace("Bash(ls)", "Bash(pwd)"))
    project.cli("uninstall", "claude-code")
    assert json.loads(project.read(LOCAL)) == {"permissions": {"allow": ["Bash(pwd)"]}}


def test_on_a_second_machine_it_writes_what_the_clone_could_not(installed, tmp_path):
    files = {".claude/rules/style.md": "- Use tabs.\n", "web/CLAUDE.md": "- Build first.\n"}
    for path, text in files.items():
        installed.write(path, text)
    remote, second = tmp_path / "remote.git", Workspace(tmp_path / "second")
    git(tmp_path, "init", "-q", "--bare", "-b", "main", str(remote))
    installed.memory.sync(str(remote), yes=True)
    skipped = {*files, ".claude/skills/gitmem/SKILL.md"}
    assert {each.path for each in Memory().clone(str(remote), second.root).skipped} == skipped
    assert second.cli("install", "claude-code").code == 0
    assert second.memory.verify().changes == [] and second.owner.check().has_findings() is False
    second.memory.sync()
    installed.memory.sync()
    for path, text in files.items():
        assert installed.read(path) == second.read(path) == text


@pytest.mark.parametrize("arrives", ["before the install", "after it"])
def test_a_file_with_no_room_on_a_second_machine_is_not_deleted(installed, tmp_path, arrives):
    remote, second = tmp_path / "remote.git", Workspace(tmp_path / "second")
    git(tmp_path, "init", "-q", "--bare", "-b", "main", str(remote))
    if arrives == "before the install":
        installed.write("web/CLAUDE.md", "- Build first.\n")
    installed.memory.sync(str(remote), yes=True)
    Memory().clone(str(remote), second.root)
    second.write("web", "#!/bin/sh\n")
    said = second.cli("install", "claude-code")
    if arrives == "after it":
        installed.write("web/CLAUDE.md", "- Build first.\n")
        installed.memory.sync()
        said = second.cli("sync")
    assert "web is a file here" in said.out + said.err and "Wrote 0" not in said.out + said.err
    assert second.memory.verify().alarms == 0
    second.memory.sync()
    installed.memory.sync()
    assert installed.read("web/CLAUDE.md") == "- Build first.\n"
    assert second.read("web") == "#!/bin/sh\n"


def test_the_report_names_the_folders_that_it_leaves_out(installed, tmp_path):
    installed.auto.write("MEMORY.md", "- Tea\n")
    installed.install()
    left_out = installed.memory.report(tmp_path / "report.html").left_out
    assert any(each.hint.startswith(f"gitmem -C {installed.auto.root} report") for each in left_out)


def test_a_folder_whose_history_lies_elsewhere_is_not_cloned_into(installed, tmp_path):
    remote = tmp_path / "remote.git"
    git(tmp_path, "init", "-q", "--bare", "-b", "main", str(remote))
    installed.auto.write("MEMORY.md", "- Tea\n")
    installed.install()
    installed.auto.memory.sync(str(remote), yes=True)
    with pytest.raises(Refused, match="workspace already"):
        Memory().clone(str(remote), installed.auto.root)
    assert not (installed.auto.root / ".gitmem").exists()
