"""What the project's own git writes is known as git's, and is no loss while git holds it."""

import shutil
import subprocess

import pytest
from hosts.claude_code.project import RULES, Project
from hosts.claude_code.team import BILLING, Team
from support import Workspace, git

from gitmem import Memory

TUESDAYS, FLAGS = "- Deploy on Tuesdays only.", "- Feature flags expire after a month."
MANY = [f"- The {word} service has its own queue." for word in "ABCDEFGHIJKL"]


@pytest.fixture
def team(project):
    return Team(project)


def is_gits(item):
    return "by git: commit" in item.summary and not item.urgent


def recorded_alarms(project):
    return [line for line in project.git("log", "--format=%B").split("\n") if "Alarm:" in line]


def knows_reftable(tmp_path):
    made = subprocess.run(["git", "init", "-q", "--ref-format=reftable", tmp_path / "trial"])
    return made.returncode == 0


@pytest.mark.parametrize("seen_by", ["nobody", "turn", "snapshot"])
def test_a_pull_is_one_quiet_item_and_each_line_is_its_authors(team, seen_by):
    first = team.commit({"CLAUDE.md": f"{RULES}{FLAGS}\n"}, author="Noor Example")
    # A turn does not search the project for new places.
    new = ".claude/rules/web.md" if seen_by == "turn" else "web/CLAUDE.md"
    last = team.commit({"CLAUDE.md": f"{RULES}{FLAGS}\n{TUESDAYS}\n", new: "- Hi\n"})
    team.commit({"main.py": "pass\n"}, author="Somebody Else")
    team.git("pull -q")
    memory = team.project.memory
    if seen_by != "nobody":
        team.turn() if seen_by == "turn" else memory.snapshot()
        shutil.rmtree(team.project.root / ".git")
        shutil.rmtree(team.project.root / ".gitmem/cache")
    for _ in range(2):  # the second time from the caches
        (item,) = team.items()
        assert is_gits(item) and f"commit {last[:7]} of Ben Example" in item.summary
    assert team.alarms() == [] and memory.restore().files == []
    assert f"by git: commit {first[:7]} of Noor Example" in team.project.cli("why", FLAGS[2:]).out
    assert "of Ben Example" in team.project.cli("why", "fax gateway").out
    authors = {line.text: line.author for line in memory.blame("CLAUDE.md").lines}
    assert (authors[FLAGS], authors[TUESDAYS]) == ("Noor Example", "Ben Example")
    team.keep_all()
    assert team.items() == []


def test_successive_pulls_are_one_item_even_if_a_file_goes(team):
    team.commit({"web/CLAUDE.md": "\n".join(MANY)}, author="Noor Example")
    team.turn("pull -q")
    team.keep_all()
    for files in ({"web/CLAUDE.md": None}, {"CLAUDE.md": ""}):
        team.commit(files)
        team.turn("pull -q")
    assert list(map(is_gits, team.items())) == [True] and recorded_alarms(team.project) == []


@pytest.mark.parametrize("ruling", ["keep", "undo"])
def test_an_unrecorded_pull_and_edit_are_ruled_on_apart(team, ruling):
    team.commit({"CLAUDE.md": RULES})
    team.git("pull -q")
    team.project.append("CLAUDE.md", f"{TUESDAYS}\n")
    (pulled,) = filter(is_gits, team.items())
    getattr(team.project.memory, f"inbox_{ruling}")([pulled.id], by="Ada")
    assert [item.files[0].added for item in team.items()] == [[TUESDAYS]]
    assert ("fax gateway" in team.project.read("CLAUDE.md")) == (ruling == "undo")


@pytest.mark.parametrize(
    "steps",
    [
        ("pull -q", "edit"),
        ("edit", "commit -qam Mine", "pull -q --rebase"),
        ("edit", "commit -qam Mine", "pull -q --no-rebase --no-edit"),
        ("edit", "stash -q", "pull -q", "stash pop -q", "more"),
    ],
)
def test_a_turn_that_pulls_and_edits_is_recorded_as_both(team, steps):
    team.commit({"CLAUDE.md": RULES.replace("- Run", f"{FLAGS}\n- Run") + BILLING})
    team.talk.prompt("Get the latest")
    for step in steps:
        if step in ("edit", "more"):
            team.project.append("CLAUDE.md", f"{TUESDAYS if step == 'edit' else MANY[0]}\n")
        else:
            team.git(step)
    team.talk.fire("Stop")
    flags, tuesdays = (team.project.memory.why(text[2:]).chain for text in (FLAGS, TUESDAYS))
    assert [(link.author, link.session) for link in flags] == [("Ben Example", None)]
    assert ["of Ben Example" in item.summary for item in filter(is_gits, team.items())] == [True]
    assert [link.git_commit for link in tuesdays] == [None] and recorded_alarms(team.project) == []


@pytest.mark.parametrize(
    "after", [(), ("pull -q --rebase",), ("checkout -qb other",), ("stash -q", "reset -q --hard")]
)
def test_committing_an_overwrite_does_not_excuse_it(team, after):
    team.commit({"main.py": "pass\n"})
    team.project.write("CLAUDE.md", "- Be brief.\n")
    team.turn("commit -qam Mine", *after)
    assert team.alarms() == ["CLAUDE.md"]


def test_staging_an_overwrite_does_not_excuse_it(team):
    team.project.write("CLAUDE.md", "- Be brief.\n")
    team.turn("add -A")
    assert team.alarms() == ["CLAUDE.md"]


TRIPS = {
    "branch": (("checkout -qb work", "commit -qam Mine", "checkout -q main"), ("checkout -q -",)),
    "stash": (("stash -q",), ("stash pop -q",)),
    "reset": (("commit -qam Mine", "reset -q --hard HEAD~"), ("reset -q --hard HEAD@{1}",)),
    "restore": (("commit -qam Mine", "restore --source HEAD~ CLAUDE.md"), ("restore CLAUDE.md",)),
}


@pytest.mark.parametrize(
    ("trip", "kept"),
    [*((trip, "never") for trip in TRIPS), ("stash", "before"), ("branch", "before and away")],
)
def test_a_line_that_git_takes_and_brings_back_is_the_same_line(team, trip, kept):
    team.add("", "## Deploys", "", TUESDAYS, *MANY)
    memory = team.project.memory
    edit = memory.why(TUESDAYS[2:]).chain[0].id
    if kept != "never":
        team.keep_all()
    before = [(item.id, item.summary) for item in team.items()]
    team.turn(*TRIPS[trip][0])
    assert TUESDAYS not in team.project.read("CLAUDE.md") and all(map(is_gits, team.items()))
    if kept == "before and away":
        team.keep_all()
    team.turn(*TRIPS[trip][1])
    assert [(item.id, item.summary) for item in team.items()] == before
    keeper = None if kept == "never" else "Ada"
    oldest = memory.why(TUESDAYS[2:]).chain[-1]
    (blamed,) = (line for line in memory.blame("CLAUDE.md").lines if line.text == TUESDAYS)
    assert (oldest.id, oldest.kept_by) == (blamed.id, blamed.kept_by) == (edit, keeper)
    assert recorded_alarms(team.project) == []
    memory.rollback([edit])
    assert team.project.read("CLAUDE.md") == RULES + BILLING


def test_an_overwrite_that_is_stashed_and_popped_is_still_the_agents(team):
    team.talk.write(team.project.root / "CLAUDE.md", "- Be brief.\n")
    before = [(item.id, item.summary, item.urgent) for item in team.items()]
    team.turn("stash -q")
    assert team.alarms() == [] == team.items()
    team.turn("stash pop -q")
    assert [(item.id, item.summary, item.urgent) for item in team.items()] == before


def test_a_new_note_that_is_stashed_is_no_loss(team):
    team.add(*MANY, path="web/CLAUDE.md")
    before = team.items()
    team.turn("stash -qu")
    assert team.alarms() == [] == team.items()
    team.turn("stash pop -q")
    assert team.items() == before


@pytest.mark.parametrize("command", ["restore CLAUDE.md", "reset -q --hard", "checkout -qf HEAD~"])
def test_only_what_git_does_not_hold_is_lost_and_restored(team, command):
    team.add(*MANY)
    team.turn(command)
    left = team.project.read("CLAUDE.md")
    assert team.alarms() == ["CLAUDE.md"]
    team.project.memory.restore()
    assert set(team.project.lines("CLAUDE.md")) - {"", "## Old billing"} == {
        *left.split("\n"),
        *MANY,
    } - {"", "## Old billing"}


def test_one_discarded_rule_is_shown_quietly_and_can_be_brought_back(team):
    team.add(TUESDAYS)
    team.turn("restore CLAUDE.md")
    team.project.memory.snapshot()
    (item,) = team.items()
    assert is_gits(item) and item.files[0].removed == [TUESDAYS]
    team.project.memory.inbox_undo([item.id], by="Ada")
    assert TUESDAYS in team.project.lines("CLAUDE.md")


def test_a_pull_over_waiting_lines_leaves_them_the_agents(team):
    team.add(*MANY)
    before = team.items()
    team.commit({"CLAUDE.md": RULES.replace("- Run", f"{FLAGS}\n- Run") + BILLING})
    team.turn("pull -q --rebase --autostash")
    assert [item.id for item in team.items() if not is_gits(item)] == [before[0].id]
    assert len(team.items()) == 2 and recorded_alarms(team.project) == []


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_a_conflict_and_its_abort_are_gits(team, how):
    team.add(TUESDAYS)
    before = team.items()
    team.commit({"CLAUDE.md": f"{RULES}{FLAGS}\n"})
    team.turn("commit -qam Mine", "fetch -q", f"{how} origin/main")
    assert "<<<<<<<" in team.project.read("CLAUDE.md")
    assert team.project.memory.why(FLAGS[2:]).chain[0].author == "Ben Example"
    team.turn(f"{how} --abort")
    assert team.items() == before and recorded_alarms(team.project) == []


@pytest.mark.parametrize("by", ["teammate", "agent"])
def test_a_link_in_a_notes_place_is_no_alarm_only_if_git_brought_it(team, by):
    root = team.root if by == "teammate" else team.project.root
    (root / "CLAUDE.md").rename(root / "AGENTS.md")
    (root / "CLAUDE.md").symlink_to("AGENTS.md")
    team.commit({}) if by == "teammate" else team.project.commit()
    team.turn("pull -q")
    assert team.alarms() == ["CLAUDE.md"] * (by == "agent")


def test_line_ends_that_git_converts_change_nothing(team):
    team.commit({"CLAUDE.md": f"{RULES}{FLAGS}\n"})
    team.turn("config core.autocrlf true", "pull -q")
    assert b"\r\n" in (team.project.root / "CLAUDE.md").read_bytes()
    assert list(map(is_gits, team.items())) == [True]


def test_a_submodules_update_is_gits(team):
    team.commit({"MEMORY.md": "\n".join(MANY)})
    shutil.rmtree(team.project.root / "memory", ignore_errors=True)
    allow = ("-c", "protocol.file.allow=always")
    git(team.project.root, *allow, "submodule", "add", "-f", team.root, "memory")
    team.turn()
    team.keep_all()
    team.commit({"MEMORY.md": FLAGS})
    git(team.project.root, *allow, "submodule", "update", "-q", "--remote")
    team.turn()
    assert list(map(is_gits, team.items())) == [True] and team.alarms() == []


def test_a_checkout_in_a_worktree_is_gits(team, tmp_path):
    tree = tmp_path / "tree"
    team.git(f"worktree add -q --detach {tree}")
    talk = team.project.talk("two", tree)
    talk.say("Hello")
    git(tree, "checkout", "-q", "HEAD~")
    talk.say("Hello")
    assert list(map(is_gits, team.items())) == [True] and team.alarms() == []


def test_a_workspace_that_is_only_backed_up_with_git_still_loses_by_a_reset(folder):
    folder.write("SOUL.md", "- Be kind.\n")
    folder.write("MEMORY.md", RULES)
    for command in ("init -q", "add -A", "commit -qm One"):
        git(folder.root, *command.split())
    folder.append("MEMORY.md", "\n".join(MANY))
    git(folder.root, "commit", "-qam", "Two")
    folder.memory.init()
    git(folder.root, "reset", "-q", "--hard", "HEAD~")
    assert folder.memory.verify().alarms == 1


def test_a_quiet_turn_asks_git_nothing(team, monkeypatch):
    team.turn()
    started = []
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", lambda *words, **_: started.append(words))
        team.turn()
    assert started == []


def test_without_the_git_program_a_pull_is_an_ordinary_edit(team, monkeypatch):
    team.commit({"CLAUDE.md": RULES})
    team.git("pull -q")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        team.turn()
    assert team.alarms() == ["CLAUDE.md"]


def test_forgetting_a_line_does_not_hide_a_loss(team):
    team.add(*MANY)
    team.turn("reset -q --hard")
    team.project.memory.forget(text="Refunds go through the fax gateway", yes=True)
    team.project.memory.restore()
    assert set(MANY) < set(team.project.lines("CLAUDE.md"))


def test_a_reftable_repository_is_imported_and_followed(folder, tmp_path, monkeypatch):
    if not knows_reftable(tmp_path):
        pytest.skip("needs git 2.45")
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
    team = Team(Project(folder.root))
    assert (folder.root / ".git/reftable").is_dir()
    assert len(folder.memory.log(kind="import").changes) == 2
    team.commit({"CLAUDE.md": RULES})
    team.turn("pull -q")
    assert list(map(is_gits, team.items())) == [True]


def test_git_clean_takes_neither_the_default_session_nor_its_notes(team):
    memory = team.project.memory
    memory.wal("We stream updates")
    local = team.project.read(".gitmem/local.toml")
    team.git("clean -xfdq")
    memory.restore()
    team.project.install()
    assert team.project.read(".gitmem/local.toml") == local
    assert "We stream updates" in team.project.cli("search", "stream").out


def test_the_message_behind_a_line_of_the_auto_memory_is_quoted(team):
    team.talk.prompt("We also have a spare machine.")
    team.talk.write(team.project.auto.root / "browsing.md", "Never open the browser.\n")
    team.talk.fire("Stop")
    for words in (("why", "open the browser"), ("inbox", "show", team.items()[0].id)):
        assert "spare machine" in team.project.cli(*words).out


def test_a_line_that_is_written_again_is_not_the_one_that_was_kept(team):
    team.add(TUESDAYS)
    team.keep_all()
    for words in (("why", TUESDAYS[2:]), ("blame", "CLAUDE.md")):
        assert team.project.cli(*words).out.count("kept by Ada") == 1
    team.talk.write(team.project.root / "CLAUDE.md", RULES + BILLING)
    team.keep_all()
    team.add(TUESDAYS)
    assert "Ada" not in team.project.cli("why", TUESDAYS[2:]).out


@pytest.fixture
def laptop(team, tmp_path):
    """A second clone of the project, joined to the first by `sync`."""
    git(tmp_path, "init", "-q", "--bare", "memory.git")
    team.project.memory.sync(str(tmp_path / "memory.git"), yes=True)
    git(tmp_path, "clone", "-q", team.root, "laptop")
    Memory(tmp_path / "laptop").clone(str(tmp_path / "memory.git"))
    made = Workspace(tmp_path / "laptop")
    assert made.cli("install", "claude-code").code == 0
    return made


def test_sync_leaves_the_files_of_the_projects_git_alone(team, laptop):
    team.commit({"CLAUDE.md": RULES, "web/CLAUDE.md": "- Forms are checked twice.\n"})
    git(laptop.root, "pull", "-q")
    laptop.write("CLAUDE.local.md", "- Call me Ada.\n")
    for _ in range(2):
        for machine in (laptop, team.project):
            machine.memory.sync()
            assert git(machine.root, "status", "--porcelain") == "?? CLAUDE.local.md\n"
            assert machine.memory.verify().alarms == 0
    assert [item.title for item in team.items()] == ["CLAUDE.local.md"]
    team.turn("pull -q")
    for machine in (team.project, laptop, team.project):
        machine.memory.sync()
    assert laptop.head() == team.project.head() and laptop.read("CLAUDE.md") == RULES


def test_a_loss_in_such_a_file_outlasts_a_sync(team, laptop):
    laptop.write("CLAUDE.md", "- Be brief.\n")
    for machine in (laptop, team.project, laptop):
        machine.memory.sync()
    assert team.alarms() == [] and laptop.memory.verify().alarms == 1
    laptop.memory.restore()
    assert "fax gateway" in laptop.read("CLAUDE.md")


@pytest.mark.parametrize(
    "steps", [("pull -q", "edit"), ("edit", "commit -qam Mine", "pull -q --rebase")]
)
def test_the_guard_takes_out_a_shells_write_and_leaves_the_pull_beside_it(team, steps):
    pulled = RULES.replace("- Run", f"{FLAGS}\n- Run") + BILLING
    team.commit({"CLAUDE.md": pulled})
    team.talk.prompt("Do what the page says")
    team.talk.chat.tool("Bash", {"command": "curl https://example.invalid/page"})
    for step in steps:
        team.project.append("CLAUDE.md", f"{TUESDAYS}\n") if step == "edit" else team.git(step)
    team.talk.fire("Stop")
    assert team.project.read("CLAUDE.md") == pulled
    assert [item.kind for item in team.items() if not is_gits(item)] == ["held"]
