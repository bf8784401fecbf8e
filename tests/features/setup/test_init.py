import os
import stat

import pytest
from fake_secrets import FAKE, VALUE
from support import Workspace, git, run_in_process

from gitmem import Memory, Refused


def files_in(root):
    return {p: p.read_bytes() for p in root.rglob("*") if p.is_file() and ".gitmem" not in p.parts}


def commit(root, subject, files, day):
    for path, text in files.items():
        Workspace(root).write(path, text)
    git(root, "add", "-A")
    git(
        root,
        "commit",
        "-m",
        subject,
        f"--date=2026-03-{day:02}T12:00:00Z",
        "--author=Bo <b@b.invalid>",
    )


def test_an_empty_folder_becomes_a_repository_that_plain_git_reads(folder):
    first = folder.memory.init()
    assert first.created and first.plain_git
    assert "Gitmem-Format: 1" in git(folder.root, "log")
    assert git(folder.root, "tag").split() == [first.tag]
    assert stat.S_IMODE(folder.git_dir.stat().st_mode) == 0o700


def test_it_changes_no_note_and_can_be_repeated(folder):
    folder.write("MEMORY.md", b"- caf\xe9\r\n")
    folder.write("memory/topics/a b.md", "x")
    folder.write("src/code.py", "print()")
    assert folder.memory.init().files == 2
    before, head = files_in(folder.root), folder.head()
    again = folder.memory.init()
    assert (again.created, again.commit, folder.head()) == (False, None, head)
    assert files_in(folder.root) == before


def test_inside_a_repository_the_owner_stages_notes_as_before(folder):
    git(folder.root, "init")
    folder.write("MEMORY.md", "- a\n")
    folder.write(".gitignore", "ignored.md\n")
    folder.write("memory/ignored.md", "- b\n")
    assert not folder.memory.init().plain_git
    folder.memory.wal("A decision")
    git(folder.root, "add", "-A")
    staged = git(folder.root, "ls-files").split()
    assert staged == [".gitignore", "MEMORY.md"]
    assert "memory/ignored.md" in folder.git("ls-tree", "-r", "main")
    git(folder.root, "clean", "-fdx")
    assert len(Memory(folder.root).log(kind="snapshot").changes) == 1
    folder.memory.restore()
    assert "A decision" in folder.read("memory/sessions/agent_main_main.md")
    assert (folder.root / ".gitmem/config.toml").exists()


def test_a_folder_named_memory_is_the_memory_folder(tmp_path):
    ws = Workspace(tmp_path / "memory")
    ws.write("anything.md", "- a\n")
    ws.memory.init()
    assert ws.memory.wal("Tea").path == "sessions/agent_main_main.md"
    proposal = ws.memory.distill_propose()
    assert "/" not in proposal.items[0].target
    assert "anything.md" in ws.git("ls-tree", "main")
    assert ws.owner.check().findings == []


def test_in_openclaw_sessions_stay_out_of_memory_and_there_is_no_default(folder):
    for name in ("AGENTS", "SOUL", "IDENTITY", "USER"):
        folder.write(f"{name}.md", "x\n")
    assert folder.memory.init().default_session is None
    with pytest.raises(Refused, match="needs a session"):
        folder.memory.wal("Tea")
    assert folder.session("agent:main:main").wal("Tea").path == "memory-sessions/agent_main_main.md"


def test_stray_git_commands_refuse(ws):
    ws.memory.wal("Keep me")
    before = files_in(ws.root), ws.head()
    for command in (["add", "-A"], ["reset", "--hard", "HEAD~"], ["stash"], ["clean", "-fdx"]):
        git(ws.root, *command, check=False)
        assert ws.spawn("git", *command).code != 0
    assert (files_in(ws.root), ws.head()) == before


def test_git_status_and_diff_are_lent_an_index(ws):
    ws.record("MEMORY.md", "- a\n")
    ws.append("MEMORY.md", "- b\n")
    ws.write("memory/new [1].md", "x")
    ws.write("src/code.py", "x")
    assert ws.spawn("git", "status", "-s", "-uall").out == ' M MEMORY.md\n?? "memory/new [1].md"\n'
    assert "+- b" in ws.spawn("git", "diff").out
    assert not (ws.git_dir / "index").exists()


def test_no_workspace(tmp_path):
    ran = run_in_process("-C", tmp_path, "wal", "x", "--json")
    assert (ran.code, ran.json["error"]["code"]) == (2, "no-workspace")
    assert "gitmem init" in ran.err and os.listdir(tmp_path) == []


def test_a_newer_format_is_refused_by_name(ws):
    config = ws.read(".gitmem/config.toml")
    ws.write(".gitmem/config.toml", config.replace("format = 1", "format = 2"))
    ran = ws.cli("wal", "x")
    assert ran.code == 4 and "format 2" in ran.err
    ws.write(".gitmem/config.toml", config)


@pytest.fixture
def with_history(folder):
    git(folder.root, "init")
    commit(folder.root, "First notes", {"MEMORY.md": "- Tea is green\n"}, 1)
    commit(folder.root, "Code only", {"src/a.py": "x"}, 2)
    wrong = "- Tea is green\n- The moon is cheese\n"
    commit(folder.root, "[cron] learn", {"MEMORY.md": wrong}, 3)
    secret = FAKE["github-token"]
    commit(folder.root, f"Add {secret}", {"memory/a.md": f"{secret}\n", "memory/.env": "A=1"}, 4)
    commit(folder.root, "[heartbeat] more", {"MEMORY.md": f"{wrong}- Logo is teal\n"}, 5)
    return folder


@pytest.mark.parametrize("is_late", [False, True])
def test_imported_history_serves_blame_and_rollback(with_history, is_late):
    ws = with_history
    if is_late:
        assert ws.memory.init().importable
        earlier = ws.memory.wal("Logged before the import").commit
    before = files_in(ws.root)
    assert ws.memory.init(import_history=True).imported == 4
    assert files_in(ws.root) == before
    assert VALUE["github-token"] not in ws.all_objects()
    if is_late:
        ws.git("merge-base", "--is-ancestor", earlier, "main")
    blamed = ws.memory.blame("MEMORY.md").lines
    assert [(line.author, line.time[:10], line.origin) for line in blamed] == [
        ("Bo", "2026-03-01", "unknown"),
        ("Bo", "2026-03-03", "automation"),
        ("Bo", "2026-03-05", "heartbeat"),
    ]
    assert ws.memory.why("moon").chain[-1].subject == "import: learn"
    assert ws.memory.show("MEMORY.md", at="2026-03-02").text == "- Tea is green\n"
    assert ws.memory.verify().changes == []
    ws.memory.rollback(blamed[1].id)
    assert ws.lines("MEMORY.md") == ["- Tea is green", "- Logo is teal"]
    again = ws.memory.init(import_history=True)
    assert (again.imported, again.importable) == (0, False)


def test_importing_without_a_repository_says_so_and_still_starts(folder):
    ran = folder.cli("init", "--import-history")
    assert ran.code == 0 and "no history to import" in ran.err


def test_init_inside_the_tracked_folders_finds_the_workspace(ws):
    ws.write("memory/topics/a.md", "- a\n")
    ws.write("projects/other/a.md", "- a\n")
    assert Memory(ws.root / "memory/topics").init().root == str(ws.root)
    assert Memory(ws.root / "projects/other").init().created
