import os
import shutil
import stat

import pytest
from support import SESSION_FILE

NOTE, TEXT = "memory/health/therapy.md", "# Therapy\n- Thursdays at four\n"


@pytest.fixture(autouse=True)
def usual_umask():
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


def mode(ws, path):
    return stat.S_IMODE((ws.root / path).stat().st_mode)


def bring_back(ws, way):
    loss = ws.memory.snapshot()
    if way == "restore":
        ws.memory.restore()
    elif way == "rollback":
        ws.memory.rollback(loss.id)
    else:
        ws.memory.inbox_undo([item.id for item in ws.memory.inbox().items], by="Ada")


@pytest.fixture
def kept(ws):
    ws.record(NOTE, TEXT)
    ws.memory.inbox_keep([item.id for item in ws.memory.inbox().items], by="Ada")
    return ws


@pytest.mark.parametrize("way", ["restore", "rollback", "inbox undo"])
@pytest.mark.parametrize(("file", "above"), [(0o600, 0o755), (0o640, 0o750), (0o644, 0o700)])
def test_a_note_and_its_folder_come_back_as_closed_as_they_were(kept, way, file, above):
    (kept.root / NOTE).chmod(file)
    (kept.root / NOTE).parent.chmod(above)
    kept.memory.verify()
    shutil.rmtree(kept.root / "memory")
    shutil.rmtree(kept.root / ".gitmem/cache")
    bring_back(kept, way)
    assert kept.read(NOTE) == TEXT
    assert [mode(kept, path) for path in (NOTE, "memory/health", "memory")] == [file, above, 0o755]


def test_a_note_that_was_opened_again_comes_back_open(kept):
    for rights in (0o600, 0o644):
        (kept.root / NOTE).chmod(rights)
        kept.memory.verify()
    (kept.root / NOTE).unlink()
    bring_back(kept, "restore")
    assert mode(kept, NOTE) == 0o644


def test_a_note_that_gitmem_itself_deletes_needs_no_scan(ws):
    created = ws.record(NOTE, TEXT)
    (ws.root / NOTE).chmod(0o600)
    undone = ws.memory.rollback(created.id)
    assert not (ws.root / NOTE).exists()
    ws.memory.rollback(undone.id)
    assert mode(ws, NOTE) == 0o600


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file any group")
def test_the_rights_of_one_group_do_not_pass_to_another(kept):
    os.chown(kept.root / NOTE, -1, 4242)
    (kept.root / NOTE).chmod(0o640)
    kept.memory.verify()
    (kept.root / NOTE).unlink()
    bring_back(kept, "restore")
    assert mode(kept, NOTE) == 0o600


def test_a_new_file_follows_the_umask_unless_it_is_a_sessions(ws):
    ws.share("Tea is green", to="memory/topics/tea.md")
    assert (mode(ws, "memory/topics/tea.md"), mode(ws, SESSION_FILE)) == (0o644, 0o600)
