"""`check` names each kind of damage, and `--repair` mends it without touching a note."""

import json
import os
import shutil
import time

import pytest
from fake_secrets import FAKE
from support import GROUP, MAIN, SESSION_FILE, git

from gitmem import StorageFault
from gitmem.features.check import hook_health
from gitmem.record import Notice
from gitmem.store.scope import Caller
from gitmem.store.workspace import Store

TEXT = "Lantern uses PostgreSQL"


@pytest.fixture
def busy(ws):
    ws.record("MEMORY.md", "# Memory\n\n- The office is in Ghent.\n")
    ws.entries = [ws.memory.wal(f"{TEXT} {number}") for number in range(3)]
    return ws


def codes(ws):
    findings = ws.memory.check().findings
    assert all(f.hint and not f.repaired and TEXT not in f.message + f.hint for f in findings)
    return {finding.code for finding in findings}


def notes(ws):
    return {path: path.read_bytes() for path in ws.root.rglob("*.md")}


def loose(ws, name):
    oid = ws.git("rev-parse", name).strip()
    path = ws.git_dir / "objects" / oid[:2] / oid[2:]
    path.chmod(0o644)
    return path


def tear(path):
    path.write_bytes(path.read_bytes()[:20])


def old_lock(path):
    path.touch()
    os.utime(path, (time.time() - 600,) * 2)


def commit_on(ws, parent, tree="main^{tree}"):
    oid = ws.git("commit-tree", "-m", "By hand", *(["-p", parent] if parent else []), tree).strip()
    ws.git("update-ref", "refs/heads/main", oid)


def lose_main_and_spare(ws):
    (ws.git_dir / "refs/heads/main").unlink()
    (ws.git_dir / "gitmem/last").unlink()


def move_back_without_tags(ws):
    ws.git("tag", "-d", ws.entries[-1].tag)
    ws.git("update-ref", "refs/heads/main", "main~1")


def move_back_and_write(ws):
    ws.git("update-ref", "refs/heads/main", "main~3")
    ws.session(GROUP).wal("Written on the side")


def torn_garbage(ws):
    (ws.git_dir / "objects/ab").mkdir(exist_ok=True)
    (ws.git_dir / "objects/ab" / ("c" * 38)).touch()


MENDABLE = {
    "torn commit": ({"damaged-history", "no-main"}, lambda ws: tear(loose(ws, "main"))),
    "empty tree": ({"damaged-history"}, lambda ws: loose(ws, "main:memory").write_bytes(b"")),
    "missing blob": ({"damaged-history"}, lambda ws: loose(ws, "main:MEMORY.md").unlink()),
    "old blob": ({"damaged-history"}, lambda ws: tear(loose(ws, f"main~2:{SESSION_FILE}"))),
    "another blob's content": (
        {"damaged-history"},
        lambda ws: shutil.copy(loose(ws, f"main:{SESSION_FILE}"), loose(ws, "main:MEMORY.md")),
    ),
    "torn garbage": ({"torn-object"}, torn_garbage),
    "torn main": ({"no-main"}, lambda ws: (ws.git_dir / "refs/heads/main").write_text("12ab")),
    "no main": ({"no-main"}, lose_main_and_spare),
    "main back": ({"main-moved"}, lambda ws: ws.git("update-ref", "refs/heads/main", "main~2")),
    "main back, tag gone": ({"main-moved"}, move_back_without_tags),
    "main back, then a write": ({"main-moved"}, move_back_and_write),
    "main aside": ({"main-moved"}, lambda ws: commit_on(ws, "main~2", "main~4^{tree}")),
    "main unrelated": ({"main-moved"}, lambda ws: commit_on(ws, None)),
    "foreign commit": ({"missing-trailers"}, lambda ws: commit_on(ws, "main")),
    "no tag": ({"missing-tag"}, lambda ws: ws.git("tag", "-d", ws.entries[0].tag)),
    "moved tag": ({"wrong-tag"}, lambda ws: ws.git("tag", "-f", ws.entries[0].tag, "main")),
    "torn tag": (
        {"wrong-tag"},
        lambda ws: (ws.git_dir / "refs/tags" / ws.entries[0].tag).write_text(""),
    ),
    "stray tag": ({"stray-tag"}, lambda ws: ws.git("tag", "wal/20200101-aaaaaaaa", "main")),
    "ref lock": ({"stale-lock"}, lambda ws: old_lock(ws.git_dir / "refs/heads/main.lock")),
    "config lock": ({"stale-lock"}, lambda ws: old_lock(ws.git_dir / "config.lock")),
    "staged copy": (
        {"leftover"},
        lambda ws: shutil.copy(ws.root / "MEMORY.md", ws.root / ".1-0.gitmem-staged"),
    ),
    "not bare": ({"repository-settings"}, lambda ws: ws.git("config", "core.bare", "false")),
    "torn config": ({"repository-settings"}, lambda ws: (ws.git_dir / "config").write_text("[co")),
    "no HEAD": ({"repository-settings"}, lambda ws: (ws.git_dir / "HEAD").unlink()),
    "no pointer": ({"pointer"}, lambda ws: (ws.root / ".git").unlink()),
    "empty pointer": ({"pointer"}, lambda ws: ws.write(".git", "")),
    "open repository": ({"mode"}, lambda ws: ws.git_dir.chmod(0o755)),
    "open cache": ({"mode"}, lambda ws: (ws.root / ".gitmem/cache").chmod(0o750)),
    "open sessions": ({"mode"}, lambda ws: (ws.root / "memory/sessions").chmod(0o755)),
}


@pytest.mark.parametrize("name", MENDABLE)
def test_damage_is_found_and_mended(busy, name):
    expected, damage = MENDABLE[name]
    commits = set(busy.git("rev-list", "main").split())
    damage(busy)
    before = notes(busy)
    assert codes(busy) == expected
    assert codes(busy) == expected, "looking must not mend"
    result = busy.memory.check(repair=True)
    assert expected <= {finding.code for finding in result.findings}
    assert not result.has_findings()
    assert notes(busy) == before
    assert commits <= set(busy.git("rev-list", "main").split())
    assert busy.memory.verify().alarms == 0
    busy.git("fsck", "--strict")


def test_the_command_exits_1_while_a_finding_remains(busy):
    assert busy.cli("check").code == 0
    busy.git("tag", "-d", busy.entries[0].tag)
    found = busy.cli("check")
    assert (found.code, busy.entries[0].tag in found.out) == (1, True)
    assert "gitmem check --repair" in found.out
    mended = busy.cli("check", "--repair", "--json")
    assert mended.code == 0
    assert [(f["code"], f["repaired"]) for f in mended.json["findings"]] == [("missing-tag", True)]


def test_ordinary_life_is_no_finding(busy):
    busy.memory.rollback(busy.share("Ship in March").id)
    busy.memory.rollback(busy.entries[0].id)
    busy.session(GROUP).wal("Soon deleted")
    busy.session(GROUP).session_delete()
    busy.git("tag", "-a", "-m", "Mine", "v1", "main")
    busy.git("gc", "-q")
    busy.write("MEMORY.md", "")
    busy.append(SESSION_FILE, "- Typed by the agent.\n")
    (busy.git_dir / "packed-refs.lock").touch()
    assert busy.memory.verify().alarms == 1
    assert codes(busy) == set()


def test_a_lost_old_commit_is_reported_and_main_is_left_alone(busy):
    head, path = busy.head(), loose(busy, "main~2")
    whole = path.read_bytes()
    tear(path)
    result = busy.memory.check(repair=True)
    assert [(f.code, f.repaired) for f in result.findings] == [("damaged-history", False)]
    assert busy.head() == head
    path.write_bytes(whole)


def test_a_damaged_pack_is_mended_from_the_files(ws):
    ws.record("MEMORY.md", "".join(f"- Fact {n * 7919 % 1000}.\n" for n in range(400)))
    ws.git("gc", "-q")
    (pack,) = ws.git_dir.glob("objects/pack/*.pack")
    blob = ws.git("rev-parse", "main:MEMORY.md").strip()
    (row,) = (r for r in ws.git("verify-pack", "-v", pack).splitlines() if r.startswith(blob))
    pack.chmod(0o644)
    with open(pack, "r+b") as file:
        file.seek(int(row.split()[4]) + 40)
        file.write(bytes(16))
    assert "MEMORY.md" in ws.memory.check().findings[0].message
    assert not ws.memory.check(repair=True).has_findings()


def test_a_staged_file_with_text_of_its_own_is_kept(busy):
    busy.write("memory/.1-0.gitmem-staged", "- Found nowhere else.\n")
    result = busy.memory.check(repair=True)
    (kept,) = (busy.root / ".gitmem/rescued").iterdir()
    assert kept.read_text() == "- Found nowhere else.\n"
    assert kept.name in result.warnings[0]


def test_the_pointer_goes_when_a_repository_grows_around_it(busy):
    git(busy.root.parent, "init", "-q")
    assert codes(busy) == {"pointer"}
    busy.memory.check(repair=True)
    assert "workspace/MEMORY.md" in git(busy.root.parent, "ls-files", "--others")


@pytest.mark.parametrize(
    ("file", "text", "code", "said"),
    [
        ("config", "prune_dais = 3", "unknown-setting", "prune_days"),
        ("config", "prune_days = 'x'", "bad-settings", "prune_days"),
        ("config", "= [", "bad-settings", "TOML"),
        ("local", "default_session = ' x'", "bad-settings", "default_session"),
    ],
)
def test_settings(ws, file, text, code, said):
    ws.write(f".gitmem/{file}.toml", text)
    ws.expected_findings = {code}
    (finding,) = ws.memory.check(repair=True).findings
    assert (finding.code, finding.repaired) == (code, False)
    assert said in finding.message + finding.hint
    assert ws.read(f".gitmem/{file}.toml") == text


def test_a_newer_format_stays_an_error(ws):
    ws.write(".gitmem/local.toml", "format = 2\n")
    with pytest.raises(StorageFault, match="format 2"):
        ws.memory.check()
    ws.write(".gitmem/local.toml", "")


def test_a_missing_repository_is_a_finding_and_is_not_made_anew(ws):
    shutil.rmtree(ws.git_dir)
    assert [f.code for f in ws.memory.check(repair=True).findings] == ["no-repository"]
    assert not ws.git_dir.exists()


@pytest.mark.parametrize(
    ("path", "code"),
    [("memory/sessions/old.md", "no-key-line"), ("memory/working-buffer.md", "working-buffer")],
)
def test_adopt_is_the_remedy_for_a_file_without_a_session(busy, path, code):
    busy.write(path, f"- {TEXT}.\n")
    assert codes(busy) == {code}
    remedy = busy.memory.check().findings[0].hint.partition("gitmem ")[2]
    assert busy.cli(*remedy.replace("KEY", GROUP).split()).code == 0


def test_two_files_with_one_key(busy):
    busy.write("memory/sessions/other.md", f"<!-- session-key: {MAIN} -->\n")
    assert codes(busy) == {"doubled-key"}
    (busy.root / "memory/sessions/other.md").unlink()


def test_relocate_is_the_remedy_for_exposed_sessions(busy):
    for name in ("AGENTS", "SOUL", "IDENTITY", "USER"):
        busy.write(f"{name}.md", "# Text\n")
    assert codes(busy) == {"sessions-exposed"}
    busy.memory.session_relocate()


@pytest.mark.parametrize("is_recorded", [False, True])
@pytest.mark.parametrize("remedy", [["restore", SESSION_FILE], ["snapshot", "--accept"]])
def test_an_entry_lost_to_an_edit_stands_until_its_remedy(busy, is_recorded, remedy):
    busy.write(SESSION_FILE, "".join(f"{line}\n" for line in busy.lines(SESSION_FILE)[:-1]))
    if is_recorded:
        busy.memory.snapshot()
    assert codes(busy) == {"missing-entry"}
    assert busy.entries[-1].id in busy.memory.check(repair=True).findings[0].message
    assert busy.cli(*remedy).code == 0


def test_an_entry_that_gitmem_itself_dropped_is_put_back(busy):
    whole = busy.read(SESSION_FILE)
    store = Store(str(busy.root), Caller())
    with store.transaction() as change:
        change.write_lines(SESSION_FILE, change.read(SESSION_FILE).lines[:-1])
        change.commit(store.draft("checkpoint", "as a fault would"))
    assert codes(busy) == {"missing-entry"}
    assert not busy.memory.check(repair=True).has_findings()
    assert busy.read(SESSION_FILE) == whole


@pytest.mark.parametrize("given", ["20200101-aaaaaaaa", "PostgreSQL"])
def test_an_id_that_history_does_not_know(busy, given):
    busy.append(SESSION_FILE, f"- Made up. <!-- id:{given} -->\n")
    busy.expected_findings = {"unknown-entry"}
    assert codes(busy) == {"unknown-entry"}
    assert "PostgreSQL" not in busy.cli("check").out


def test_ids_from_before_this_history_are_known(busy):
    shutil.rmtree(busy.root / ".gitmem")
    busy.memory.init()
    assert codes(busy) == set()


def test_a_doubled_id(busy):
    busy.append(SESSION_FILE, busy.lines(SESSION_FILE)[-1] + "\n")
    busy.expected_findings = {"doubled-entry"}
    assert codes(busy) == {"doubled-entry"}


def test_no_finding_shows_a_secret(ws):
    secret = next(value for value in FAKE.values() if value.startswith("ghp_"))
    ws.write(f"memory/sessions/{secret}.md", "- Text.\n")
    ws.expected_findings = {"no-key-line"}
    result = ws.memory.check()
    assert result.findings
    assert secret not in json.dumps(result.as_dict())


def test_what_the_hooks_report_is_a_finding(ws, monkeypatch):
    with monkeypatch.context() as patch:
        notice = Notice(code="hook-failed", message="A hook failed.", hint="Install it again.")
        patch.setattr(hook_health, "notices", lambda store: [notice])
        assert codes(ws) == {"hook-failed"}
