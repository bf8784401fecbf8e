"""A repair returns a line whole, with its own value, and that value is in no history."""

import random
import time

import pytest
from fake_secrets import VALUE, key_lines, noise
from support import GROUP, SESSION_FILE

from gitmem.features.inbox.held import hold
from gitmem.opening import open_store
from gitmem.store.scope import Caller

NOTE = "TOOLS.md"
A, B, C = (noise(11, seed=seed) + "7" for seed in range(3))
RENT = f"- Rent goes to IBAN {VALUE['iban']}\n"
LANDLORD = f"# Landlord\n{RENT}- Due on the first\n- Rings back after six\n"
TWO = f"## Bank\n- password: {A}\n- Ask for Bo\n## Mail\n- password: {B}\n- Clear it weekly\n"


def holders(ws, value):
    files = (file for file in ws.root.rglob("*") if file.is_file())
    return {file.name for file in files if value.encode() in file.read_bytes()}


def start(ws, content, path=NOTE):
    taken = ws.record(path, content)
    if waiting := changes(ws):
        ws.memory.inbox_keep(waiting, by="Ada")
    return taken


def changes(ws):
    return [item.id for item in ws.memory.inbox().items if item.kind != "notice"]


def undo_all(ws):
    return ws.memory.inbox_undo(changes(ws), by="Ada")


REPAIRS = {
    "restore": lambda ws, _: ws.memory.restore(NOTE),
    "restore --at": lambda ws, first: ws.memory.restore(NOTE, at=first.id),
    "undo": lambda ws, _: undo_all(ws),
    "rollback": lambda ws, _: ws.memory.rollback(ws.memory.snapshot().id),
}


@pytest.mark.parametrize("repair", REPAIRS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_each_repair_returns_the_values(ws, repair, encoding):
    key = "\n".join(key_lines())
    text = f"{LANDLORD}{TWO}## Maps API key\n```\n{noise(30)}\n```\n## Server\n{key}\n"
    content = text.replace("\n", "\r\n").encode(encoding)
    first = start(ws, content)
    ws.write(NOTE, "# Landlord\r\n".encode(encoding))
    ws.memory.heartbeat()  # which drops only what no longer waits
    if repair == "rollback":
        result = ws.memory.rollback(ws.git("log", "-1", "--format=%H", "--", NOTE).strip())
    else:
        result = REPAIRS[repair](ws, first)
    assert result.masked == [] and (ws.root / NOTE).read_bytes() == content
    assert holders(ws, A) - {NOTE} == {"masked-values"} and A not in ws.all_objects()
    assert (ws.git_dir / "gitmem/masked-values").stat().st_mode & 0o777 == 0o600


def test_a_sessions_file_keeps_its_values_through_another_sessions_heartbeat(ws):
    for text in ("The boiler is serviced in May", "The bins go out on Monday"):
        ws.memory.wal(text)
    ws.append(SESSION_FILE, RENT)
    ws.memory.snapshot()
    ws.write(SESSION_FILE, "")
    ws.session(GROUP).heartbeat()
    assert ws.memory.restore().masked == [] and RENT in ws.read(SESSION_FILE)


def test_a_workspace_without_secrets_keeps_nothing(ws):
    ws.record(NOTE, "- The kettle is blue.\n")
    ws.memory.wal("The password is in the drawer")
    assert not list(ws.git_dir.glob("gitmem/*values*"))


def test_a_value_changed_in_place_returns_as_the_newest(ws):
    start(ws, TWO)
    ws.write(NOTE, TWO.replace(A, C))
    ws.memory.verify()
    ws.write(NOTE, "")
    ws.memory.restore()
    assert ws.read(NOTE) == TWO.replace(A, C) and holders(ws, A) == set()


def test_keeping_a_removal_drops_the_value_and_no_other_takes_its_place(ws):
    first = start(ws, TWO)
    ws.write(NOTE, TWO.replace(f"- password: {A}\n", ""))
    ws.memory.inbox_keep(changes(ws), by="Ada")
    assert holders(ws, A) == set()
    ws.write(NOTE, "")
    assert [ref.line for ref in ws.memory.restore(NOTE, at=first.id).masked] == [2]
    assert ws.read(NOTE) == TWO.replace(A, "[gitmem:redacted:password]")


def test_a_field_that_returns_as_a_comment_is_whole(ws):
    line = f"- **Account:** {VALUE['iban']}"
    start(ws, f"# Landlord\n{line}\n- Due on the first\n- Rings back after six\n")
    ws.write(NOTE, "# Landlord\n")
    ws.memory.snapshot()
    ws.append(NOTE, "- **Account:** closed\n")
    assert ws.memory.restore().masked == [] and f"<!-- {line} -->" in ws.lines(NOTE)


def test_one_of_two_equal_lines_is_no_double(ws):
    start(ws, f"# Logins\n- password: {A}\n- password: {B}\n")
    ws.write(NOTE, f"# Logins\n- password: {B}\n")
    ws.memory.restore(NOTE)
    assert ws.lines(NOTE)[1:] == [f"- password: {A}", f"- password: {B}"]


def test_an_undo_can_be_taken_back_for_a_month(ws, monkeypatch):
    start(ws, "- The printer is on floor two\n")
    ws.append(NOTE, RENT)
    ws.memory.rollback(undo_all(ws).id)
    assert RENT in ws.read(NOTE)
    undo_all(ws)
    ws.memory.maintain()
    assert holders(ws, VALUE["iban"]) == {"masked-values"}
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 31 * 86_400)
    ws.memory.maintain()
    assert holders(ws, VALUE["iban"]) == set()


def test_a_line_returns_whole_to_a_note_that_was_renamed(ws):
    start(ws, LANDLORD, "memory/old.md")
    ws.write("memory/old.md", LANDLORD.replace(RENT, ""))
    removal = ws.memory.snapshot()
    (ws.root / "memory/old.md").rename(ws.root / "memory/new.md")
    ws.memory.snapshot()
    ws.memory.rollback(removal.id)
    assert ws.read("memory/new.md") == LANDLORD


def test_a_value_does_not_return_without_the_label_that_has_it_masked(ws):
    start(ws, f"- One\n\nAPI key:\n\n{noise(30)}\n")
    ws.write(NOTE, "- One\n")
    with open_store(str(ws.root), Caller()) as store, store.transaction() as change:
        change.write_lines(NOTE, ["- One", "[gitmem:redacted:secret-assignment]"])
        change.commit(store.draft("restore", NOTE))
    assert noise(30) not in ws.read(NOTE) + ws.all_objects()


@pytest.mark.parametrize("is_kept", [True, False])
def test_a_held_write_has_its_own_values(ws, is_kept):
    start(ws, TWO)
    with open_store(str(ws.root), Caller()) as store:
        item = hold(store, NOTE, f"{TWO.replace(A, noise(12))}## Shop\n- password: {C}\n")
    ws.memory.maintain()
    (ws.memory.inbox_keep if is_kept else ws.memory.inbox_undo)([item], by="Ada")
    assert ws.read(NOTE) == TWO + f"## Shop\n- password: {C}\n" * is_kept
    assert bool(holders(ws, C)) == is_kept and C not in ws.all_objects()


@pytest.mark.parametrize("what", [{"text": A}, {"path": NOTE}])
def test_forget_drops_a_value_that_waits_and_no_other(ws, what):
    ws.write("memory/landlord.md", LANDLORD)
    start(ws, TWO)
    ws.write(NOTE, "")
    ws.write("memory/landlord.md", "")
    ws.memory.snapshot()
    if "text" in what:
        assert "add --yes" in ws.memory.forget(**what).warnings[0] and holders(ws, A)
    ws.memory.forget(**what, yes=True)
    assert holders(ws, A) == set()
    ws.memory.restore()
    assert ws.read("memory/landlord.md") == LANDLORD


def test_a_damaged_store_costs_no_value_that_stands(ws):
    start(ws, TWO)
    (ws.git_dir / "gitmem/masked-values").write_text('[{"pla')
    ws.append(NOTE, "- One more\n")
    undo_all(ws)
    ws.write(NOTE, "")
    ws.memory.restore()
    assert ws.read(NOTE) == TWO


def accounts_and_a_part(seed):
    chance, lines = random.Random(seed), []
    for section in range(4):
        lines.append(f"## Account {noise(5, 'abcdefgh', section)}")
        for row in range(chance.randint(1, 4)):
            secret = f"- password: {noise(11, seed=(section, row))}7"
            lines.append(secret if chance.random() < 0.7 else f"- Note {noise(9, 'aeklmo', row)}")
    share = chance.choice([0.2, 0.5, 0.9])
    left = [line for line in lines[:-1] if chance.random() > share]
    return ("".join(f"{line}\n" for line in version) for version in (lines, left))


@pytest.mark.parametrize("seed", [*range(8), 36, 107, 125, 204, 589])  # those lose a heading
def test_a_restore_has_each_value_as_often_as_it_stood(ws, seed):
    content, left = accounts_and_a_part(seed)
    start(ws, content)
    ws.write(NOTE, left)
    ws.memory.restore(NOTE)
    assert sorted(ws.lines(NOTE)) == sorted(content.splitlines())


@pytest.mark.parametrize("seed", range(8))
def test_equal_masked_lines_never_trade_values(ws, seed):
    content, left = accounts_and_a_part(seed)
    first = start(ws, content)
    ws.write(NOTE, left)
    repair = list(REPAIRS)[seed % 4]
    result = REPAIRS[repair](ws, first)
    assert result.masked == [] and ws.read(NOTE) == content
