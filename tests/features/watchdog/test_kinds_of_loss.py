"""What counts as a loss, and what `restore` makes of it. A slash parts the lines of a note."""

import pytest
from fake_secrets import FAKE, VALUE
from support import git

from gitmem.opening import open_store
from gitmem.store.scope import Caller

DAILY, TOPIC = "memory/2026-12-25.md", "memory/topics/home.md"


def note(text):
    return text.replace("/", "\n") + "\n"


def overwrite(ws, path, before, after):
    ws.record(path, note(before))
    ws.write(path, note(after))
    return next(change for change in ws.memory.verify().changes if change.path == path)


LOOK_ALIKES = {
    "english": (
        "- Sent parcel 311 to Leeds/- Mara signed the lease/- Moved the dentist to Monday",
        "- Sent parcel 702 to Derby/- Otto signed the waiver/- Moved the dentist to Friday",
    ),
    "russian": (
        "- Оплатил счёт 1041 для Ольги/- Купил билет в Казань/- Встреча с врачом в среду",
        "- Оплатил счёт 2207 для Ивана/- Купил билет в Самару/- Встреча с юристом в пятницу",
    ),
    "chinese": (
        "- 给王伟支付了三月的房租/- 订了周二去上海的机票/- 把账单服务部署到测试环境",
        "- 给李娜支付了四月的房租/- 订了周五去北京的机票/- 把搜索服务部署到生产环境",
    ),
    "hindi": (
        "- राम को किराया भेज दिया/- दिल्ली की टिकट बुक की/- सोमवार को डॉक्टर से मिलना है",
        "- सीता को किराया भेज दिया/- मुंबई की टिकट बुक की/- शुक्रवार को वकील से मिलना है",
    ),
    "thai": (
        "- จ่ายค่าเช่าให้สมชายแล้ว/- จองตั๋วไปเชียงใหม่วันอังคาร/- นัดหมอฟันวันจันทร์ตอนเช้า",
        "- จ่ายค่าเช่าให้มาลีแล้ว/- จองตั๋วไปภูเก็ตวันศุกร์/- นัดหมอตาวันพุธตอนเช้า",
    ),
}


@pytest.mark.parametrize("script", LOOK_ALIKES)
def test_look_alikes_in_any_script_are_other_facts(ws, script):
    before, after = LOOK_ALIKES[script]
    change = overwrite(ws, DAILY, f"# Day/{before}", f"# Day/{after}")
    assert (change.alarm, change.lost) == (True, before.split("/"))
    ws.memory.restore()
    assert ws.read(DAILY) == note(f"# Day/{before}/{after}")


RULES = "/".join(f"- Rule {name} holds on weekdays" for name in "ABCDEFGHIJKLMNOPQRSTUVWX")
LONG = "The surveyor comes on the third, and must be paid before the offer runs out. " * 4


@pytest.mark.parametrize(
    ("before", "after", "restored"),
    [
        (  # a blanked template, however much of it is boilerplate
            f"- **Name:** Pilli/- **Kind:** otter/- **Home:** Oulu//## Rules/{RULES}",
            f"- **Name:**/- **Kind:**/- **Home:**//## Rules/{RULES}",
            None,
        ),
        (f"# House/{LONG.strip()}/- Damp", "# House/The surveyor comes on the th/- Damp", None),
        (
            "---/name: release/---//Stage it first./Only Tove may skip that.",
            "---/name: release/---//A poem about rain.",
            "---/name: release/---//Stage it first./Only Tove may skip that.//A poem about rain.",
        ),
        (
            "# Key/- It is under the mat",
            "# Key/- Nothing new",
            "# Key/- It is under the mat/- Nothing new",
        ),
        (RULES, "/".join(RULES.split("/")[:13]), None),
        (
            "## Order 17/- Status: paid/- Size: M/- To: Ada",
            "## Order 18/- Status: paid/- Size: M/- To: Bob",
            "## Order 17/- Status: paid/- Size: M/- To: Ada/"
            "## Order 18/- Status: paid/- Size: M/- To: Bob",
        ),
        (
            "- Ada/  - likes tea/  - no nuts/- Bob/  - likes rum",
            "- Cyd/  - likes tea",
            "- Ada/  - likes tea/  - no nuts/- Bob/  - likes rum/- Cyd/  - likes tea",
        ),
        (
            "```sh/cd app/make clean/make deploy/```",
            "```sh/cd app/rm -r logs/```",
            "```sh/cd app/make clean/make deploy/```/```sh/cd app/rm -r logs/```",
        ),
        ("## Deploy/```sh/make/make test/```/## Rules/- Ask/- Wait", "## Deploy/```sh/make", None),
        (
            "## Deploy/- a/- b/- c/```/make/```/## Rules/- Ask",
            "## Deploy/make/```/## Rules/- Ask",
            None,
        ),
        ("Tea./§/Jam,/and rum./§/Gin.", "Kites.", "Tea./§/Jam,/and rum./§/Gin./§/Kites."),
    ],
)
def test_a_loss_is_an_alarm_and_is_mended(ws, before, after, restored):
    assert overwrite(ws, TOPIC, before, after).alarm
    assert not ws.memory.restore().has_findings()
    assert ws.read(TOPIC) == note(restored or before)
    assert ws.memory.verify().alarms == 0


BLOCK = "<!-- openclaw:dreaming:rem:start -->/{}/<!-- openclaw:dreaming:rem:end -->"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# Boiler/- It is serviced in May", "# Boiler/- It is serviced in June"),
        (
            "## Clients/- Acme pays late/- Globex is new",
            "## Customers/- Acme pays late/- Globex is new",
        ),
        ("# 2026-12-24/- Tea at four/- Jam", "# 2026-12-25/- Tea at four/- Jam"),
        (
            "## Misc/- Ada likes tea/- The van is red/- Bob likes rum/- The shed leaks",
            "## People/- Ada likes tea/- Bob likes rum/## Things/- The van is red/- The shed leaks",
        ),
        (
            "Releases go through staging first, since the March outage began with a push.",
            "Releases go through staging/first, since the March outage/began with a/push.",
        ),
        (
            "- Releases go through/  staging first/  - ask Tove/- Backups run on/  Sundays at noon",
            "- Releases go through staging first/  - ask Tove/- Backups run on Sundays at noon",
        ),
        (
            "- Ada likes tea/- Bob likes rum/- Cyd likes gin",
            "* **Ada** likes tea./* **Bob** likes rum./* **Cyd** likes gin.",
        ),
        (
            "- [ ] Book the hall/- [ ] Order the cake/- [ ] Ring Bo",
            "- [x] Book the hall/- [x] Order the cake/- [x] Ring Bo",
        ),
        ("1. Stage it/2. Test it/3. Ship it", "1. Ask Tove/2. Stage it/3. Test it/4. Ship it"),
        (
            "- Rang Bo/" + BLOCK.format("## A/- one/- two/- three"),
            "- Rang Bo/" + BLOCK.format("- none"),
        ),
        ("---/a: 1/b: 2/c: 3/d: 4/---/- Tea", "---/a: 5/---/- Tea"),
    ],
)
@pytest.mark.parametrize("path", [DAILY, TOPIC])
def test_what_loses_nothing(ws, path, before, after):
    change = overwrite(ws, path, before, after)
    assert (change.alarm, change.lost) == (False, [])


def edit_on_record(ws, text):
    """An edit that history holds, and no snapshot has taken in."""
    ws.write(TOPIC, note(text))
    with open_store(str(ws.root), Caller()) as store, store.transaction() as change:
        change.record_edits([TOPIC])


DETAILS = {
    "nested": ("- Gate{}/  - Hinge oiled", "/  - still open", "/- Shed/  - still open/  - Roof on"),
    "field": ("## Order 17{}/- To Ada", "/- Status: paid", "/## Order 18/- Status: paid/- To Bob"),
    "chinese": ("## 订单十七{}/- 给王伟", "/- 状态：已付", "/## 订单十八/- 状态：已付/- 给李娜"),
}


@pytest.mark.parametrize("kind", DETAILS)
@pytest.mark.parametrize("is_one_edit", [True, False])
def test_a_new_record_with_the_same_detail_does_not_stand_for_a_lost_one(ws, kind, is_one_edit):
    record, detail, later = DETAILS[kind]
    ws.record(TOPIC, note(record.format(detail)))
    if not is_one_edit:
        edit_on_record(ws, record.format(""))
    ws.write(TOPIC, note(record.format("") + later))
    assert [change.lost for change in ws.memory.verify().changes] == [[detail[1:]]]
    ws.memory.restore(TOPIC)
    assert ws.read(TOPIC) == note(record.format(detail) + later)


@pytest.mark.parametrize("is_one_edit", [True, False])
def test_a_lost_detail_is_not_back_when_an_older_record_gains_the_same_words(ws, is_one_edit):
    ws.record(TOPIC, note("- Gate/  - still open/  - Hinge oiled/- Shed/  - Roof on"))
    if not is_one_edit:
        edit_on_record(ws, "- Shed/  - Roof on")
    ws.write(TOPIC, note("- Shed/  - Roof on/  - still open"))
    ws.memory.restore()
    expected = "- Gate/  - still open/  - Hinge oiled/- Shed/  - Roof on/  - still open"
    assert ws.read(TOPIC) == note(expected)


@pytest.mark.parametrize(
    ("before", "after", "lost"),
    [
        ("- Acme", "- Globex", 4),
        ("- 王伟", "- 李娜", 4),
        ("- Acme", "- Acme's British branch office", 0),
        ("- Clients:", "- Accounts:", 0),
    ],
)
def test_a_parent_that_another_replaced_returns_with_its_nested_lines(ws, before, after, lost):
    nested = "/  - Discount: 10%/  - They pay late/    - by a month or so"
    change = overwrite(ws, TOPIC, f"{RULES}/{before}{nested}", f"{RULES}/{after}{nested}")
    returning = f"{before}{nested}".split("/")[:lost]
    assert change.lost == returning
    ws.memory.restore(TOPIC)
    assert ws.read(TOPIC) == note("/".join([RULES, *returning, after + nested]))


def test_another_days_note_off_the_same_form_returns_under_its_own_date(ws):
    form = "# 2026-12-2{0}/## Checks/- Mail: fine/- Disk: fine/- Sync: fine/- Net: up/- Load: {0}"
    assert overwrite(ws, DAILY, form.format(4), form.format(5)).alarm
    ws.memory.restore()
    assert ws.read(DAILY) == note(f"{form.format(4)}/{form.format(5)}")


def test_one_line_cut_short_is_lost_and_returns_in_place_of_its_stub(ws):
    before = f"- Ada takes 5 mg of it, but never with milk/{RULES}"
    change = overwrite(ws, TOPIC, before, f"- Ada takes 5 mg of it/{RULES}")
    assert (change.alarm, change.lost_lines) == (False, 1)
    ws.memory.restore(TOPIC)
    assert ws.read(TOPIC) == note(before)


HEAD = "| Name | Phone | City |/|---|---|---|"


@pytest.mark.parametrize(
    ("line", "stub"),
    [
        ("- สมชายแพ้ถั่วลิสงต้องระวังเวลาสั่งอาหาร", "- สมชายแพ้ถั่ว"),
        (f"{HEAD}/| Ann Lee | 12345 | Rome |", f"{HEAD}/| Ann Lee | | Rome |"),
    ],
)
def test_other_stubs_give_way_too(ws, line, stub):
    overwrite(ws, TOPIC, f"{RULES}//{line}", f"{RULES}//{stub}")
    ws.memory.restore(TOPIC)
    assert ws.read(TOPIC) == note(f"{RULES}//{line}")


def test_a_host_that_quotes_lost_lines_does_not_excuse_them(ws):
    lines = LOOK_ALIKES["english"][0]
    ws.record(DAILY, note(lines))
    ws.write(DAILY, "- Nothing new\n")
    ws.write("memory/2026-12-26.md", note(BLOCK.format(lines)))
    ws.write("memory/trace.log", note(lines))
    assert ws.owner.verify().alarms == 1


def test_front_matter_with_other_values_returns_as_a_comment(ws):
    overwrite(ws, TOPIC, "---/name: a/---/- Tea", "---/name: b/---/- Kites")
    assert "as a comment" in ws.memory.restore().warnings[0]
    assert ws.read(TOPIC) == note("---/# name: a/name: b/---/- Tea/- Kites")


@pytest.mark.parametrize(
    ("path", "earlier"), [(TOPIC, "<!-- - Nuts: no -->"), (DAILY, "- Nuts: no")]
)
def test_a_field_keeps_one_value_unless_it_is_a_days_record(ws, path, earlier):
    assert overwrite(ws, path, "- Nuts: no/- Has a dog/- Bakes/- Sings", "- Nuts: allergic").alarm
    assert not ws.memory.restore().has_findings()
    assert ws.read(path) == note(f"{earlier}/- Has a dog/- Bakes/- Sings/- Nuts: allergic")
    assert ws.memory.verify().alarms == 0 and ws.memory.restore(path).commit is None


def test_a_code_block_that_was_never_closed_is_closed_before_later_text(ws):
    overwrite(ws, TOPIC, "```/make deploy", "~~~/rm -r logs")
    assert ws.cli("restore").code == 0
    assert ws.read(TOPIC) == note("```/make deploy/```/~~~/rm -r logs")
    assert ws.memory.snapshot().alarms == 0


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("memory/state.json", '{\n "a": 1,\n "b": 2\n}\n', '{"c": 3}\n'),
        ("memory/cursor", "12\n", "19\n"),
        ("memory/run.sh", "#!/bin/sh\none\ntwo\n", "#!/bin/sh\nthree\n"),
    ],
)
def test_a_file_that_is_not_prose_changes_whole(ws, path, before, after):
    ws.record(path, before)
    ws.write(path, after)
    assert ws.memory.snapshot().alarms == 0
    assert ws.memory.restore().commit is ws.memory.restore("memory").commit is None
    ws.memory.restore(path)
    assert ws.read(path) == before and ws.memory.restore(path).commit is None
    ws.write(path, after)
    ws.memory.snapshot()
    (ws.root / path).unlink()
    assert ws.memory.snapshot().alarms == 1
    ws.memory.restore()
    assert ws.read(path) == after


def too_large(ws):
    ws.write(TOPIC, "debug\n" * 3_000_000)


def linked(ws):
    (ws.root / TOPIC).unlink()
    (ws.root / TOPIC).symlink_to(ws.root / "elsewhere.md")


def in_a_repository(ws):
    git(ws.root / "memory/topics", "init")


@pytest.mark.parametrize("damage", [too_large, linked, in_a_repository])
def test_a_file_that_can_no_longer_be_watched(ws, damage):
    ws.record(TOPIC, "- Tea\n")
    damage(ws)
    assert ws.cli("verify").code == ws.cli("heartbeat").code == 1
    for arguments in ([], [TOPIC]):
        ran = ws.cli("restore", *arguments)
        assert ran.code == 1 and "Move that out of the way" in ran.out
    (ws.root / "memory/topics").rename(ws.root / "aside")
    ws.memory.restore()
    assert ws.read(TOPIC) == "- Tea\n" and ws.memory.verify().alarms == 0
    damage(ws)
    assert ws.memory.snapshot(accept=True).accepted == 1
    ran = ws.cli("verify")
    assert ran.code == 0 and "no longer protected" in ran.out and "is well" not in ran.out


def test_a_line_that_another_rule_masks_is_not_lost(ws):
    config = ws.read(".gitmem/config.toml")
    ws.configure(f'allow_secrets = ["{VALUE["github-token"]}"]')
    ws.record(TOPIC, f"{FAKE['github-token']}\n")
    for settings in (config, ws.read(".gitmem/config.toml")):
        ws.write(".gitmem/config.toml", settings)
        assert [c.lost for c in ws.memory.verify().changes if c.path == TOPIC] == [[]]
        assert ws.memory.snapshot().alarms == 0


def test_a_common_line_in_another_file_is_no_move(ws):
    before = "- Order 17/  - Status: open/- Order 18/  - Status: open"
    ws.record(TOPIC, note(before))
    ws.write(TOPIC, "- Order 17\n")
    ws.write(DAILY, note("- Order 40/  - Status: open/- Order 41/  - Status: open"))
    ws.memory.restore()
    assert ws.read(TOPIC) == note(before)


def test_a_lost_line_is_shown_under_the_present_secret_rules(ws):
    config = ws.read(".gitmem/config.toml")
    ws.configure(f'allow_secrets = ["{VALUE["github-token"]}"]')
    ws.record(TOPIC, f"- Key {FAKE['github-token']}\n")
    ws.write(".gitmem/config.toml", config)
    ws.write(TOPIC, "")
    ran = ws.cli("verify")
    assert "- Key [gitmem:redacted:" in ran.out and VALUE["github-token"] not in ran.out
    ws.memory.snapshot(accept=True)
    ws.expected_findings.add("secret-in-history")


def test_new_figures_in_a_status_report_are_no_loss(ws):
    report = (
        "# Mail/Last checked: 2026-12-2{0} 17:1{0} UTC/The inbox was read. New: {0}. Skipped: 1{0}."
    )
    assert overwrite(ws, TOPIC, report.format(4), report.format(5)).lost == []
    assert overwrite(ws, DAILY, report.format(4), report.format(5)).alarm


def test_a_table_into_which_text_was_written_gets_its_rows_back(ws):
    before = "|Who|Owes|/|-|-|/|Ada|12|/|Bob|70|/|Cy|5|"
    assert overwrite(ws, DAILY, before, "|Who|Owes|/Ask about the kites./|Cy|5|").alarm
    assert not ws.memory.restore().has_findings()
    assert ws.read(DAILY) == note("|Who|Owes|/|-|-|/|Ada|12|/|Bob|70|/Ask about the kites./|Cy|5|")
    assert ws.memory.verify().alarms == 0


@pytest.mark.parametrize("mark", ["```sh", "~~~"])
@pytest.mark.parametrize("lead", ["## Never run", "## Never run\n\nNot even once:\n"])
def test_a_code_block_does_not_return_into_one_that_a_cut_off_write_opened(ws, mark, lead):
    old = (
        f"# M\n## Deploy\nRun:\n\n{mark}\nmake deploy\nmake smoke\n{mark[:3]}\n\n## Other\n- one\n"
    )
    cut_off = f"{lead}\n{mark}\nrm -rf data\n"
    ws.record("MEMORY.md", old)
    ws.write("MEMORY.md", f"# M\n{cut_off}")
    assert not ws.memory.restore().has_findings()
    assert ws.read("MEMORY.md").replace("\n\n", "\n") == (old + cut_off).replace("\n\n", "\n")


@pytest.mark.parametrize(
    "table",
    [
        "| Name | Since | Role |\n|-|-|-|\n| Ada | 2020 | Cook |\n| Bob | 2021 | Smith |\n",
        "| Town | Role | Name | Since |\n|-|-|-|-|\n| Ghent | Cook | Ada | 2020 |\n"
        "| Delft | Smith | Bob | 2021 |\n",
    ],
)
def test_a_table_with_other_columns_has_lost_only_the_rows_that_it_lacks(ws, table):
    old = "| Name | Role | Since |\n|-|-|-|\n| Ada | Cook | 2020 |\n| Bob | Smith | 2021 |\n"
    ws.record("MEMORY.md", f"## People\n{old}")
    ws.write("MEMORY.md", f"## People\n{table}")
    assert ws.memory.verify().changes[0].lost == [] and not ws.memory.restore("MEMORY.md").commit
    ws.write("MEMORY.md", "## People\n" + table.replace("Smith", "Baker").replace("Bob", "Eve"))
    assert ws.memory.verify().changes[0].lost == ["| Bob | Smith | 2021 |"]


def test_a_note_that_was_never_watched_is_named_by_verify_and_correct(ws):
    ws.write("memory/big.md", "- The offsite is on 12 March.\n" * 600_000)
    said = ws.cli("verify").out
    assert "memory/big.md is not protected" in said and "All is well" not in said
    assert "memory/big.md was not read" in ws.cli("correct", "12 March", "--to", "19 March").err


@pytest.mark.parametrize("pipe", ["\\|", "|"])
def test_a_new_column_does_not_hide_the_end_of_a_cell(ws, pipe):
    row = f"| logs | cat app.log {pipe} grep ERROR {pipe} mail the whole team |"
    ws.record("MEMORY.md", f"| Job | Command |\n|-|-|\n{row}\n")
    ws.write("MEMORY.md", "| Who | Job | Command |\n|-|-|-|\n| Ada | logs | cat app.log |\n")
    assert row in ws.memory.verify().changes[0].lost


def test_lines_written_after_nul_bytes_stay(ws):
    start = "# Shop\n- Run the tests first.\n- Never touch billing.\n"
    ws.record("MEMORY.md", start)
    ws.write("MEMORY.md", "# Shop\n\0\0\0\0\n")
    ws.memory.snapshot()
    ws.append("MEMORY.md", "- Deploy only on Tuesdays.\n")
    ws.memory.restore()
    assert {*start.splitlines(), "- Deploy only on Tuesdays."} <= set(ws.lines("MEMORY.md"))


def test_another_days_report_off_the_same_form_is_a_loss(ws):
    def report(day):
        return f"# Check of 2026-03-0{day}\n> At 17:0{day}\n\n## Jobs\nNone.\nLog: {day}9 kB\n"

    ws.record("memory/2026-03-02.md", report(2))
    ws.write("memory/2026-03-02.md", report(3))
    assert ws.memory.verify().alarms == 1
    ws.memory.restore()
    assert ws.read("memory/2026-03-02.md").split() == (report(2) + report(3)).split()
