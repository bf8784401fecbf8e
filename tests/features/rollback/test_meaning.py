"""A rollback never changes what a note means, and says so where it leaves something."""

import pytest
from fake_secrets import FAKE
from hosts.replay import openclaw_workspace, replay
from support import CHECKPOINT_FILE, MAIN, SESSION_FILE

from gitmem import BadInput, Refused

NOTE = "memory/topics/note.md"
CHOIR, CLUB = "chat:хор", "chat:клб"

# Before the change, after it, now, after the rollback; and the lines that it names as left.
CASES = {
    "a parent": (
        "- Oven¦  - gas",
        "- Oven¦  - gas¦- Fridge¦  - white",
        "- Oven¦  - gas¦- Fridge¦  - white¦  - leaks",
        "- Oven¦  - gas¦- Fridge¦  - leaks",
        ["- Fridge"],
    ),
    "a heading": (
        "## Acme¦- pays late",
        "## Acme¦- pays late¦¦## Globex¦- new",
        "## Acme¦- pays late¦¦## Globex¦- new¦- gets 10% off",
        "## Acme¦- pays late¦¦## Globex¦- gets 10% off",
        ["## Globex"],
    ),
    "a heading above old lines": ("- a¦- b", "- a¦## X¦- b", "- z¦- a¦## X¦- b", "- z¦- a¦- b", []),
    "a renamed heading": (
        "## Team 1¦- Ada leads",
        "## Team 2¦- Ada leads",
        "## Team 2¦- Ada leads¦- Bob joined",
        "## Team 1¦- Ada leads¦- Bob joined",
        [],
    ),
    "a record that took another's place": (
        "- Invoice 1041 for the shop¦  - boots",
        "- Invoice 2207 for the shop¦  - kettle",
        "- Invoice 2207 for the shop¦  - kettle¦  - overdue",
        "- Invoice 1041 for the shop¦  - boots¦- Invoice 2207 for the shop¦  - overdue",
        ["- Invoice 2207 for the shop"],
    ),
    "the same value, which another record got later": (
        "## Acme¦- Status: open¦## Globex¦- Status: open",
        "## Acme¦- Status: paid¦## Globex¦- Status: open",
        "## Acme¦- Status: late¦## Globex¦- Status: paid",
        "## Acme¦- Status: late¦## Globex¦- Status: paid",
        ["- Status: late"],
    ),
    "the same value, in a record that was added below": (
        "- Acme¦  - Ann",
        "- Acme¦  - Ann¦  - Status: open",
        "- Acme¦  - Ann¦  - Status: paid¦- Globex¦  - Status: open",
        "- Acme¦  - Ann¦  - Status: paid¦- Globex¦  - Status: open",
        ["  - Status: paid"],
    ),
    "the same line, in a record that moved above": (
        "## Acme¦- Ann¦## Globex¦- Bob",
        "## Acme¦- Ann¦- gets 10% off¦## Globex¦- Bob",
        "## Globex¦- Bob¦- gets 10% off¦## Acme¦- Ann¦- gets 10% off",
        "## Globex¦- Bob¦- gets 10% off¦## Acme¦- Ann",
        [],
    ),
    "the same value, in a list that was numbered anew": (
        "1. Acme¦   - Status: open¦2. Bo¦   - Status: open",
        "1. Acme¦   - Status: paid¦2. Bo¦   - Status: open",
        "1. Cy¦   - Status: paid¦2. Acme¦   - Status: paid¦3. Bo¦   - Status: open",
        "1. Cy¦   - Status: paid¦2. Acme¦   - Status: open¦3. Bo¦   - Status: open",
        [],
    ),
    "the same value, after a new title and a new order": (
        "# Clients¦## Acme¦- Status: open¦## Globex¦- Status: open",
        "# Clients¦## Acme¦- Status: paid¦## Globex¦- Status: open",
        "# Buyers¦## Globex¦- Status: paid¦## Acme¦- Status: paid",
        "# Buyers¦## Globex¦- Status: paid¦## Acme¦- Status: open",
        [],
    ),
    "the same value, under a task that was ticked and moved": (
        "- [ ] Acme¦  - Status: open¦- [ ] Globex¦  - Status: open",
        "- [ ] Acme¦  - Status: paid¦- [ ] Globex¦  - Status: open",
        "- [ ] Globex¦  - Status: paid¦- [x] Acme¦  - Status: paid",
        "- [ ] Globex¦  - Status: paid¦- [x] Acme¦  - Status: open",
        [],
    ),
    "one row of a table that has other columns by now": (
        "| Who | Owes |¦|-|-|¦| Acme | 100 |¦| Initech | 5 |",
        "| Who | Owes |¦|-|-|¦| Initech | 5 |",
        "| Who | Town | Debt |¦|-|-|-|¦| Initech | Ely | 0 |",
        "| Who | Owes |¦|-|-|¦| Acme | 100 |¦¦| Who | Town | Debt |¦|-|-|-|¦| Initech | Ely | 0 |",
        [],
    ),
    "a table's head": (
        "# T",
        "# T¦¦| Host |¦|---|¦| web |",
        "# T¦¦| Host |¦|---|¦| web |¦| mail |",
        "# T¦¦| Host |¦|---|¦| mail |",
        ["| Host |"],
    ),
    "a script": (
        "# T",
        "# T¦```¦cd /tmp/build¦```",
        "# T¦```¦cd /tmp/build¦rm -r *¦```",
        "# T¦```¦cd /tmp/build¦rm -r *¦```",
        ["cd /tmp/build"],
    ),
    "an entry": ("Tea", "Tea¦§¦Oak", "Tea¦§¦Oak¦§¦Rain", "Tea¦§¦Rain", []),
    "an entry returns": ("Tea¦§¦Oak", "Tea", "Tea¦§¦Rain", "Tea¦§¦Oak¦§¦Rain", []),
    "the same words under another order": (
        "- Boots¦  - Status: paid",
        "- Boots",
        "- Boots¦- Kettle¦  - Status: paid",
        "- Boots¦  - Status: paid¦- Kettle¦  - Status: paid",
        [],
    ),
    "a line whose heading went": (
        "## Acme¦- pays late¦## Globex¦- new¦- gets 10% off",
        "## Acme¦- pays late¦## Globex¦- new",
        "## Acme¦- pays late",
        "## Acme¦- pays late¦## Globex¦- gets 10% off",
        [],
    ),
    "two lists": (
        "- a",
        "- a¦¦**Order**¦- paid¦¦1. Pack¦2. Ship",
        "- a¦¦**Order**¦- paid¦- large¦¦1. Pack¦2. Ship¦   - by boat",
        "- a¦¦**Order**¦- large¦¦2. Ship¦   - by boat",
        ["**Order**", "2. Ship"],
    ),
    "the same words in a record that took its place": (
        "- Oven",
        "- Oven¦- Boots¦  - Status: paid",
        "- Oven¦- Kettle¦  - Status: paid",
        "- Oven¦- Kettle¦  - Status: paid",
        [],
    ),
    "a gap that later text needs": ("Tea", "Tea¦¦Oak", "Tea¦¦Rain", "Tea¦¦Rain", []),
}


@pytest.mark.parametrize("name", CASES)
def test_structure(ws, name):
    *versions, left = CASES[name]
    before, after, now, expected = (text.replace("¦", "\n") + "\n" for text in versions)
    ws.record(NOTE, before)
    change = ws.record(NOTE, after)
    ws.record(NOTE, now)
    result = ws.memory.rollback(change.id)
    assert ws.read(NOTE) == expected
    named = [*result.kept, *result.reworded]
    assert [line.text for line in named] == left and result.has_findings() == bool(left)
    assert [ws.lines(NOTE)[line.line - 1] for line in named] == left
    assert ws.memory.rollback(change.id).commit is None
    if result.commit:
        ws.memory.rollback(result.id)
        assert ws.read(NOTE) == now


def test_the_output_shows_what_went_came_and_stayed(ws):
    ws.record(NOTE, "- The hall seats 90\n")
    change = ws.record(NOTE, "- Parking\n  - is free\n")
    ws.append(NOTE, "  - closes at ten\n")
    ran = ws.cli("rollback", change.id)
    assert ran.code == 1 and "+ The hall seats 90" in ran.out and "-   is free" in ran.out
    assert f"{NOTE}:2  - Parking" in ran.out


def test_a_later_checkpoint_keeps_its_sections_and_its_one_task(ws):
    first = ws.memory.checkpoint(task="Sand the door", todo="Buy paper")
    second = ws.memory.checkpoint(task="Water plants")
    ws.memory.checkpoint(task="Call the vet", todo="Find the basket")
    headings = [line for line in ws.lines(CHECKPOINT_FILE) if line.startswith("#")]
    for change in (second, first):
        assert not ws.memory.rollback(change.id).has_findings()
    assert [line for line in ws.lines(CHECKPOINT_FILE) if line.startswith("#")] == headings
    said = [word in ws.read(CHECKPOINT_FILE) for word in ("vet", "basket", "Sand", "paper")]
    assert said == [True, True, False, False]
    assert ws.read(CHECKPOINT_FILE).count("_last_updated") == 1


def test_a_goal_is_undone_above_later_entries(ws):
    ws.memory.session_set(goal="Move house")
    change = ws.memory.session_set(goal="Plant tulips", phase="Digging")
    ws.memory.wal("Bulbs are ordered")
    assert not ws.memory.rollback(change.id).has_findings()
    shown = ws.memory.session_show()
    assert (shown.goal, shown.phase, len(shown.entries)) == ("Move house", None, 1)


def test_a_second_run_doubles_nothing(ws):
    ws.record(NOTE, "- Stays\n- The ferry leaves at nine\n- Rent is 800 euros\n")
    change = ws.record(NOTE, "- Stays\n- Rent is 900 euros\n")
    ws.memory.rollback(change.id)
    ws.write(NOTE, "- Stays\n- Rent is 800 euros\n")
    ws.record("MEMORY.md", "- The ferry leaves at nine sharp\n")
    again = ws.memory.rollback(change.id, force=True)
    assert again.commit is None and not again.has_findings()


@pytest.mark.parametrize("which", ["the distillation", "its rollback"])
def test_an_entry_that_was_shared_anew_stands_once(ws, which):
    shared = ws.share("The ferry leaves at nine")
    undone = ws.memory.rollback(shared.id)
    (entry,) = ws.memory.session_show().entries
    ws.memory.distill_approve(ws.memory.distill_propose(entry.id, to=NOTE).id, by="Ada")
    assert ws.memory.rollback((shared if which == "the distillation" else undone).id).commit is None


def test_a_deleted_session_returns_to_a_file_of_its_own(ws):
    ws.session(CHOIR).wal("We sing on Monday")
    deletion = ws.session(CHOIR).session_delete(CHOIR)
    ws.session(CLUB).wal("Chess on Friday")
    ws.owner.session_relocate()
    ws.session(CHOIR).rollback(deletion.id)
    for key, text in ((CHOIR, "We sing on Monday."), (CLUB, "Chess on Friday.")):
        assert [entry.text for entry in ws.session(key).session_show().entries] == [text]


def test_undoing_a_relocation_strands_no_later_session(ws):
    ws.session(CHOIR).wal("We sing on Monday")
    relocation = ws.owner.session_relocate()
    ws.session(CLUB).wal("Chess on Friday")
    ws.session(CHOIR).wal("Bring the score")
    ws.owner.rollback(relocation.id)
    assert [len(ws.session(key).session_show().entries) for key in (CHOIR, CLUB)] == [2, 1]
    assert not list((ws.root / "memory-sessions").glob("*.md"))


def test_a_file_that_is_no_prose_goes_back_whole_or_not_at_all(ws):
    path, texts = "memory/state.json", ['{\n"a": 1\n}\n', '{\n"a": 1,\n"b": 2\n}\n']
    texts.append('{\n"a": 1,\n"b": 2,\n"c": 3\n}\n')
    _, second, third = (ws.record(path, text) for text in texts)
    assert "whole" in ws.memory.rollback(second.id).skipped[0] and ws.read(path) == texts[2]
    with pytest.raises(Refused, match="not prose"):
        ws.memory.rollback(line=f"{path}:4")
    assert not ws.memory.rollback([second.id, third.id]).has_findings()
    assert ws.read(path) == texts[0]


def test_a_line_is_named_by_its_text_though_the_file_has_shifted(ws):
    ws.record(NOTE, "- New\n- Tea\n- Tea at 12:30 is green\n- Oak\n- Oak\n")
    ws.memory.rollback(line=f"{NOTE}:1:- Tea")
    for stale, code in (("1:- Tea", "no-such-line"), ("1:- Oak", "ambiguous-line")):
        with pytest.raises(BadInput) as caught:
            ws.memory.rollback(line=f"{NOTE}:{stale}")
        assert caught.value.code == code
    ws.memory.rollback(line=[f"{NOTE}:12:30  IS green", f"{NOTE}:4:- Oak"])
    assert ws.lines(NOTE) == ["- New", "- Oak"]


def test_an_unrecorded_line_is_recorded_and_then_undone(ws):
    ws.record(NOTE, "- Rent is 800 euros\n")
    ws.write(NOTE, "- Rent is 900 euros\n- Right\n- Wrong\n")
    head, lines = ws.head(), [f"{NOTE}:Wrong", f"{NOTE}:1"]
    assert ws.memory.rollback(line=lines, dry_run=True).files and ws.head() == head
    result = ws.memory.rollback(line=lines)
    assert ws.lines(NOTE) == ["- Rent is 800 euros", "- Right"]
    assert result.reverts == [ws.memory.log(kind="edit").changes[0].tag]
    ws.memory.rollback(result.id)
    assert ws.lines(NOTE) == ["- Rent is 900 euros", "- Right", "- Wrong"]


def test_an_old_token_elsewhere_blocks_no_chat_command():
    ws, token = openclaw_workspace(), FAKE["github-token"]
    ws.memory.init()
    replay("openclaw", "before-write", ws.root, paths=["MEMORY.md"])
    ws.write("MEMORY.md", f"- Deploy with {token}\n- Wrong\n")
    replay("openclaw", "after-write", ws.root, paths=["MEMORY.md"])
    owner = type(ws.memory)(ws.root, session=MAIN, person="Ada", via="chat-command")
    result = owner.rollback(line="MEMORY.md:Wrong", handover=True)
    ws.write("MEMORY.md", result.handover[0].content)
    assert ws.memory.log(limit=1).changes[0].tag == result.pending
    assert ws.lines("MEMORY.md") == [f"- Deploy with {token}"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_line_that_came_back_keeps_its_age(ws, encoding):
    first = ws.record(NOTE, "- Tea is green\n- Oak is hard\n".encode(encoding))
    removal = ws.record(NOTE, "- Tea is green\n".encode(encoding))
    ws.memory.rollback(removal.id)
    ws.write(NOTE, "- Something else\n".encode(encoding))
    later = ws.memory.snapshot()
    ws.memory.restore()
    writers = {line.text: line.id for line in ws.memory.blame(NOTE).lines}
    assert writers == {
        "- Tea is green": first.id,
        "- Oak is hard": first.id,
        "- Something else": later.id,
    }


@pytest.mark.parametrize("steps", [("restore", "rename"), ("rename", "restore")])
def test_a_restored_line_keeps_its_age_through_a_rename(ws, steps):
    moved = "memory/topics/moved.md"
    first = ws.record(NOTE, "# Garden\n- Roses in May\n- Tulips in April\n- Mow on Sunday\n")
    ws.write(NOTE, "# Garden\n- Something else\n")
    later = ws.memory.snapshot()
    for step in steps:
        if step == "restore":
            ws.memory.restore()
        else:
            (ws.root / NOTE).rename(ws.root / moved)
            ws.memory.snapshot()
    assert [line.id for line in ws.memory.blame(moved).lines] == [first.id] * 4 + [later.id]


def test_an_entry_that_came_back_under_another_name_is_still_its_changes(ws):
    logged = ws.memory.wal("The ferry leaves at nine")
    deletion = ws.memory.session_delete()
    ws.owner.session_relocate()
    ws.memory.rollback(deletion.id)
    path = SESSION_FILE.replace("memory/", "memory-")
    assert ws.memory.blame(path).lines[1].id == logged.id
    assert ws.memory.rollback(logged.id).removed and not (ws.root / path).exists()


def test_notes_from_before_init_are_not_new_this_week(folder):
    folder.write("MEMORY.md", "- Old\n")
    folder.memory.init()
    folder.append("MEMORY.md", "- New\n")
    result = folder.memory.diff(since="3 days ago")
    assert [(file.path, file.added) for file in result.files] == [("MEMORY.md", 1)]
    assert "watched since" in result.warnings[0]


def test_a_session_that_began_after_a_relocation_outlives_its_rollback(ws):
    ws.memory.wal("An early entry")
    relocation = ws.owner.session_relocate()
    ws.session("work").wal("Ship on Friday")
    ws.owner.rollback(relocation.id)
    assert "Ship on Friday" in ws.session("work").startup().text


def test_a_code_block_that_moved_to_another_note_goes_whole(ws):
    block, other = "```sh\n# mount the disk\nmount /dev/sdb1\n```\n", "```sh\nls\n```\n"
    ws.record("MEMORY.md", f"## Disk\n{other}")
    ws.record("memory/a.md", "## Steps\n")
    added = ws.record("memory/a.md", f"## Steps\n{block}")
    ws.write("memory/a.md", "## Steps\n")
    ws.record("MEMORY.md", f"## Disk\n{block}- Then list it.\n{other}")
    assert not ws.memory.rollback(added.id).has_findings()
    assert ws.read("MEMORY.md") == f"## Disk\n- Then list it.\n{other}"


def test_a_parent_that_returns_for_a_line_has_its_corrected_words(ws):
    ws.record(NOTE, "- Oven\n- Fridge from Acme\n  - white\n  - leaks\n")
    ws.record(NOTE, "- Oven\n- Fridge from Acme\n  - white\n")
    removal = ws.owner.log().changes[0].id
    ws.owner.correct("Acme", to="Globex", by="Ada")
    ws.record(NOTE, "- Oven\n")
    ws.owner.rollback(removal)
    assert ws.lines(NOTE) == ["- Oven", "- Fridge from Globex", "  - leaks"]


def test_a_restored_field_is_still_that_of_its_own_record(ws):
    oven = "## Kitchen\n- The oven needs a new door\n  - Status: open\n  - ordered in May\n"
    roof = "## Outside\n- The roof leaks above the porch\n"
    ws.record(NOTE, oven)
    for text in (roof, roof + "- A gate hangs askew by the lane\n  - Status: open\n"):
        ws.write(NOTE, text)
        gate = ws.memory.snapshot().id
    (ws.root / NOTE).unlink()
    ws.owner.restore()
    ws.owner.rollback(gate)
    assert ws.lines(NOTE)[:4] == oven.splitlines() and ws.read(NOTE).count("Status") == 1
