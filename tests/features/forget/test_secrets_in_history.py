"""A secret that entered history while the rules were looser."""

import pytest
from fake_secrets import FAKE, key_lines, noise

KEY, PASSWORD = FAKE["service-token"], "Gl4c" + "i3rx9q"
NOTES = (
    f"# Tools\n- Search: {KEY}\n- Use postgres for all.\n- Пароль=postgres\n"
    f"| Host | Password |\n|-|-|\n| nas | {PASSWORD} |\n" + "\n".join(key_lines()) + "\n"
)
LOOSE = 'allow_secrets = ["service-token", "password", "private-key"]\n'


@pytest.fixture
def tightened(ws):
    ws.write(".gitmem/local.toml", ws.read(".gitmem/local.toml") + LOOSE)
    ws.record("TOOLS.md", NOTES)
    assert ws.memory.check().findings == []
    ws.write(".gitmem/local.toml", ws.read(".gitmem/local.toml").replace(LOOSE, ""))
    return ws


@pytest.mark.parametrize("is_recorded", [False, True])
def test_check_gives_the_forget_that_mends_it(tightened, is_recorded):
    ws = tightened
    if is_recorded:
        ws.memory.snapshot()
    found = ws.cli("check")
    assert found.code == 1 and "4 secrets" in found.out and "TOOLS.md" in found.out
    assert "gitmem forget --secrets" in " ".join(found.out.split())
    preview = ws.cli("forget", "--secrets", "--dry-run")
    erased = ws.cli("forget", "--secrets", "--yes")
    assert erased.code == 0
    for value in (KEY, PASSWORD, key_lines()[1], "=postgres"):
        assert value not in found.out + preview.out + erased.out + ws.all_objects()
    assert ws.read("TOOLS.md") == NOTES
    assert "Use postgres for all" in ws.git("show", "main:TOOLS.md")
    assert ws.memory.diff().files == [] and ws.memory.verify().changes == []


def test_no_line_is_lost_for_being_masked_or_unmasked(tightened):
    ws = tightened
    ws.expected_findings = {"secret-in-history"}
    assert [change.lost for change in ws.memory.verify().changes] == [[]]
    assert KEY not in ws.cli("diff").out + ws.cli("show", "HEAD").out
    ws.memory.snapshot()
    ws.write(".gitmem/local.toml", ws.read(".gitmem/local.toml") + LOOSE)
    assert [change.lost for change in ws.memory.verify().changes] == [[]]


def test_one_in_an_entry_goes_from_its_subject_too(ws):
    key = "r8_" + noise(37)
    ws.write(".gitmem/local.toml", (local := ws.read(".gitmem/local.toml")) + LOOSE)
    ws.memory.wal(f"Ada's account at the image service works with {key}")
    ws.memory.distill_propose()
    ws.write(".gitmem/local.toml", local)
    ws.memory.forget(secrets=True, yes=True)
    assert key[:8] not in ws.all_objects()


@pytest.mark.parametrize("form", ["password: {}", 'password="{}"', "The wifi password is {} now"])
def test_a_short_password_goes_from_subjects_reasons_and_proposals(ws, form):
    word = "hunter" + "77"
    ws.write(".gitmem/local.toml", (local := ws.read(".gitmem/local.toml")) + LOOSE)
    ws.memory.wal(form.format(word))
    ws.memory.wal("We moved", reason=form.format(word))
    ws.memory.snapshot(form.format(word))
    ws.memory.distill_propose()
    ws.write(".gitmem/local.toml", local)
    assert not ws.memory.forget(secrets=True, yes=True).has_findings()
    assert word not in ws.all_objects()
