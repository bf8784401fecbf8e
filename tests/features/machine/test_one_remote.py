import pytest
from machine_support import Home
from support import git


@pytest.fixture
def laptop(home, tmp_path):
    return Home(tmp_path / "laptop")


def branches(remote):
    return git(remote, "for-each-ref", "--format=%(refname:short)", "refs/heads").split()


def everything(remote):
    return git(remote, "log", "--all", "-p")


def waiting(home, at):
    items = home.run("inbox", "--json", at=at).json["items"]
    return sorted(line for item in items for file in item["files"] for line in file["added"])


def test_histories_that_began_apart_keep_both_sides_notes_and_rulings(home, laptop):
    remote = home.remote()
    for machine, name in ((home, "desk"), (laptop, "laptop")):
        machine.notes("notes", f"# Memory\n- On both.\n- At first on the {name}.\n")
        machine.append("notes/MEMORY.md", f"- Kept on the {name}.\n")
        machine.ok("inbox", at="notes")
        machine.ok("inbox", "keep", "all", "--by", "Ada", at="notes")
        machine.append("notes/MEMORY.md", f"- Unread on the {name}.\n")
        machine.ok("wal", f"Logged on the {name}", at="notes")
        machine.ok("sync", remote, "--yes", at="notes")
    home.ok("sync", at="notes")
    assert branches(remote) == ["main"]
    lines = home.read("notes/MEMORY.md").splitlines()
    assert (
        len(lines) == len(set(lines)) == 8 and lines == laptop.read("notes/MEMORY.md").splitlines()
    )
    laptop.ok("clone", remote, "third")
    for machine, folder in ((home, "notes"), (laptop, "notes"), (laptop, "third")):
        assert waiting(machine, folder) == ["- Unread on the desk.", "- Unread on the laptop."]
        assert machine.read(f"{folder}/memory/sessions/agent_main_main.md").count("Logged") == 2
        machine.ok("verify", at=folder)
        machine.ok("check", at=folder)


@pytest.mark.parametrize("is_installed_first", [True, False])
def test_a_project_is_matched_by_its_repository_and_not_its_path(home, laptop, is_installed_first):
    remote = home.remote()
    home.project("shop")
    home.project("blog", learned="- Drafts stay private.\n")
    home.ok("sync", remote, "--yes")
    assert len(branches(remote)) == 5
    git(laptop.path, "clone", "-q", home.path / "shop", "work/store")
    steps = [("install", "claude-code"), ("sync", remote, "--yes", "--all-folders")]
    for step in steps if is_installed_first else reversed(steps):
        laptop.ok(*step, at="work/store" if step[0] == "install" else ".")
    assert (
        laptop.read(f"{laptop.auto_memory('work/store')}/MEMORY.md") == "- Staging comes first.\n"
    )
    assert len(branches(remote)) == 5 and waiting(laptop, "work/store") == []


def test_two_folders_of_one_name_are_not_merged(home):
    remote = home.remote()
    home.notes("work/notes", "- Work.\n")
    home.notes("life/notes", "- Life.\n")
    for _ in range(2):
        home.ok("sync", remote, "--yes")
    assert (home.read("work/notes/MEMORY.md"), len(branches(remote))) == ("- Work.\n", 2)
    assert home.run("clone", remote, "copy").code == 2
    home.ok("clone", remote, "copy", "--folder", branches(remote)[0].removeprefix("folders/"))


def test_a_remote_of_one_folder_can_come_to_serve_the_machine(home, laptop):
    remote = home.remote()
    for machine, word in ((home, "Desk"), (laptop, "Laptop")):
        for name in ("a", "b"):
            machine.notes(name, f"- {word} {name}.\n")
    home.ok("sync", remote, "--yes", at="b")
    home.ok("sync", remote, "--yes")
    laptop.ok("sync", remote, "--yes")
    for name in ("a", "b"):
        assert laptop.read(f"{name}/MEMORY.md") == f"- Desk {name}.\n- Laptop {name}.\n"


@pytest.mark.parametrize(
    ("branch", "at"), [("main", "notes"), ("master", "notes"), ("main", "."), (None, "shop")]
)
def test_a_remote_with_other_work_is_refused(home, branch, at):
    remote = home.remote()
    home.notes("notes")
    home.checkout("shop")
    if branch:
        git(home.path / "shop", "push", "-q", remote, f"HEAD:refs/heads/{branch}")
    else:
        git(home.path / "shop", "remote", "add", "origin", remote)
        home.ok("init", at="shop")
    before = branches(remote)
    ran = home.run("sync", remote, "--yes", at=at)
    assert ran.code == 3 and "Nothing was sent" in ran.err and branches(remote) == before
    assert home.run("sync", at=at).code == 2


def test_a_new_remote_is_synced_after_turns_until_the_owner_declines(home):
    remote = home.remote()
    home.project("shop")
    home.ok("sync", remote, "--yes", at="shop")
    for line, is_sent in (("- Learned later.", True), ("- Learned last.", False)):
        home.claude_event("UserPromptSubmit", "shop")
        home.append(f"{home.auto_memory('shop')}/MEMORY.md", f"{line}\n")
        home.claude_event("Stop", "shop")
        assert line not in everything(remote)
        home.settle()
        assert (line in everything(remote)) == is_sent
        home.ok("sync", "--manual", at="shop")


def test_a_refused_erasure_stays_in_sight_with_its_reason_until_a_sync_works(home):
    remote = home.remote()
    home.notes("a", "- The key is under the blue pot.\n")
    home.ok("sync", remote, "--yes", at="a")
    (hook := remote / "hooks/pre-receive").write_text("#!/bin/sh\necho Rule 7 forbids it; exit 1\n")
    hook.chmod(0o755)
    home.ok("forget", "--text", "blue pot", "--yes", at="a")
    with pytest.raises(Exception, match="refused the push"):
        home.settle()
    for command in ("status", "inbox", "check", "folders"):
        said = " ".join(home.run(command, at="a").out.split())
        assert "Rule 7 forbids it" in said and "still stands there" in said, command
    hook.unlink()
    home.ok("sync", at="a")
    home.ok("check", at="a")


def test_the_users_git_settings_do_not_stop_it(home, laptop):
    remote = home.remote()
    for machine in (home, laptop):
        settings = "[push]\ngpgSign = true\npushOption = ci.skip\n[pack]\nindexVersion = 1\n"
        machine.write(".gitconfig", f"{settings}[fetch]\nunpackLimit = 1\n")
        machine.notes("a", f"- From {machine.path.name}.\n")
        machine.ok("sync", remote, "--yes", at="a")
    assert len(laptop.read("a/MEMORY.md").splitlines()) == 2


def test_one_folder_that_fails_stops_no_other(home):
    remote = home.remote()
    for name in "abc":
        home.notes(name)
    home.write("b/.gitmem/config.toml", "guard = [")
    ran = home.run("sync", remote, "--yes")
    assert ran.code and "Left out ~/b" in ran.err and len(branches(remote)) == 2
