"""What each code finds, what it leaves alone, and what its fix leaves."""

import pytest
from fake_secrets import FAKE, VALUE

from gitmem.features.findings.damage import without_masks
from gitmem.text.secrets.detect import find, mask

LESSON = "Check the current logs before trusting old notes."


def places(finding):
    return [(place.path, place.line) for place in finding.places]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (f"- {LESSON}", f"* **{LESSON[:-1].lower()}**"),
        (f"- {LESSON}", "- Before trusting old notes, check the current logs."),
        (f"- {LESSON}", "- Check the current logs\n  before trusting old notes."),
        ("- 部署之前先备份数据库并通知值班人员。", "- 部署之前先备份数据库并通知值班人员"),
        ("- Перед выкладкой проверь журнал ошибок.", "- перед выкладкой проверь журнал ошибок"),
        ("- สำรองฐานข้อมูลก่อนติดตั้งทุกครั้ง", "- สำรองฐานข้อมูลก่อนติดตั้งทุกครั้ง"),
    ],
)
def test_of_a_double_the_first_stays(notes, first, second):
    notes.write("MEMORY.md", f"## Work\n{first}\n\n## More\n- Tea at four.\n{second}\n")
    (found,) = notes.found()
    assert (found.code, places(found)) == ("doubled", [("MEMORY.md", 6), ("MEMORY.md", 2)])
    notes.fix(found)
    assert notes.ws.read("MEMORY.md") == f"## Work\n{first}\n\n## More\n- Tea at four.\n"


def test_of_two_loaded_files_the_more_widely_loaded_keeps_it(notes):
    notes.write("MEMORY.md", f"- {LESSON}\n- Tea at four.\n", days_ago=3)
    notes.write("AGENTS.md", f"- {LESSON}\n")
    notes.fix(*notes.found("doubled"))
    assert notes.files() == {
        "AGENTS.md": f"- {LESSON}\n".encode(),
        "MEMORY.md": b"- Tea at four.\n",
    }


def test_a_copied_section_is_one_finding_and_goes_with_its_heading(notes):
    section = "## Shop\n- The till is counted every evening.\n- Flour comes from the mill in Ely.\n"
    notes.write("MEMORY.md", f"{section}\n## Tea\n- At four.\n\n{section}")
    (found,) = notes.found()
    notes.fix(found)
    assert notes.ws.read("MEMORY.md") == f"{section}\n## Tea\n- At four.\n"


def test_a_doubled_entry_goes_with_its_separator(notes):
    notes.write("MEMORY.md", f"{LESSON}\n§\nTea at four.\n§\n{LESSON}\n")
    notes.fix(*notes.found("doubled"))
    assert notes.ws.read("MEMORY.md") == f"{LESSON}\n§\nTea at four.\n"


NO_FAULTS = {
    "days": f"## 2026-03-01\n- {LESSON}\n- Weight: 80 kg\n"
    f"## 2026-03-02\n- {LESSON}\n- Weight: 79 kg",
    "log": "- 2026-03-01: the backup took 12 minutes\n- 2026-03-02: the backup took 14 minutes",
    "events": "- Paid the rent on 2026-03-01\n- Tea\n- Paid the rent on 2026-04-01",
    "series": "- The bus leaves at 9:10\n- The bus leaves at 9:40\n- The bus leaves at 10:10",
    "rows": "| Run | Loss | By |\n|---|---|---|\n| nightly | 12 | Bo |\n| nightly | 14 | Bo |",
    "code": f"```\n{LESSON}\n{LESSON}\n```",
    "records": "## Bo\n- Town: Ely\n- Contact: by mail in the mornings only, please\n"
    "## Cy\n- Town: Hove\n- Contact: by mail in the mornings only, please",
    "servers": "## Staging\n- The database listens on port 5432\n"
    "## Live\n- The database listens on port 5433",
    "details": f"- Billing\n  - {LESSON}\n- Search\n  - {LESSON}",
    "numbering": "- Step 1: rinse the filter well\n- Tea\n- Step 2: rinse the filter well",
    "turned": "- Bo likes green tea more than black coffee\n"
    "- Bo likes black coffee more than green tea",
    "narrower": "- Deploy the shop to the server on Fridays\n"
    "- Deploy the shop to the staging server on Fridays",
    "names": "- Send the weekly invoices to Martin\n- Tea\n- Send the weekly invoices to Marvin",
    "flags": "- Copy the folder with `cp -r` here\n- Tea\n- Copy the folder with `cp -R` here",
    "generated": f"- {LESSON}\n\n<!-- host:list:start -->\n- {LESSON}\n<!-- host:list:end -->",
    "patterns": "- Days are in `memory/YYYY-MM-DD.md`, and the manual in [docs](docs/manual.md).",
    "quotes": "- „Gruß“, «CAFÉ», São João, Â la carte, 联通, Привет",
    "done": "- [x] Send the logo by 3 February 2024\n- We moved here on 3 February 2024.",
}


@pytest.mark.parametrize("name", NO_FAULTS)
def test_records_series_and_templates_are_no_faults(notes, name):
    notes.write("MEMORY.md", NO_FAULTS[name] + "\n", days_ago=200)
    notes.write("memory/2026-03-01.md", f"- {LESSON}\n- {LESSON}\n- [ ] Call Bo\n", days_ago=200)
    assert notes.found() == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("- The staff outing is on 12 March.", "- The staff outing is on 3 April."),
        ("- Editor: vim", "- Editor: helix"),
        ("- The kettle is blue.", "- The kettle is red."),
        ("- Bins go out on Tuesday.", "- Bins go out on Friday."),
        ("- Always merge on Fridays.", "- Never merge on Fridays."),
        ("- 员工聚餐定在3月12日", "- 员工聚餐定在4月19日"),
        ("- Лимит бюджета: 500 евро", "- Лимит бюджета: 700 евро"),
    ],
)
def test_of_two_values_history_keeps_the_newer_wherever_it_stands(notes, old, new):
    notes.write("MEMORY.md", f"- Tea at four.\n{old}\n", days_ago=9)
    notes.write("MEMORY.md", f"{new}\n- Tea at four.\n{old}\n")
    (found,) = notes.found()
    assert (found.code, places(found)) == ("two-values", [("MEMORY.md", 3), ("MEMORY.md", 1)])
    notes.fix(found)
    archive = "memory/archive/replaced-in-memory.md"
    *kept, pointer = notes.ws.lines("MEMORY.md")
    assert kept == [new, "- Tea at four."] and archive in pointer
    assert old in notes.ws.lines(archive) and notes.found() == []


def test_two_values_of_one_age_have_no_fix(notes):
    notes.write("MEMORY.md", "- The rent is 900 euros.\n- Tea.\n- The rent is 950 euros.\n")
    (found,) = notes.found("two-values")
    assert found.fix is None
    assert notes.ws.cli("review", "--fix", found.id, "--by", "Ada").code == 3


def test_what_is_long_open_goes_to_an_archive_under_its_heading(notes):
    old = "# Memory\n\n## Shop\n- [ ] Call the mill\n  - about rye\n- Never pay if pending.\n"
    notes.write("MEMORY.md", old, days_ago=100)
    notes.write("MEMORY.md", f"{old}- [ ] Paint the door\n- Send the logo by 3 February 2099\n")
    (found,) = notes.found()
    assert places(found) == [("MEMORY.md", 4)] and "3 months ago" in found.message
    notes.fix(found)
    assert "## Shop\n- [ ] Call the mill\n  - about rye\n" in notes.ws.read(
        "memory/archive/from-memory.md"
    )
    assert "mill" not in notes.ws.read("MEMORY.md") and notes.found() == []


def test_a_dead_link_follows_a_rename(notes):
    notes.write("memory/topics/boat.md", "- The ferry leaves at nine.\n- It takes bikes.\n")
    notes.write("MEMORY.md", "- [Boat](memory/topics/boat.md#times), or `memory/topics/boat.md`\n")
    (notes.ws.root / "memory/topics/boat.md").rename(notes.ws.root / "memory/topics/ferry.md")
    notes.ws.memory.snapshot()
    notes.fix(*notes.found("dead-link"))
    assert notes.ws.lines("MEMORY.md") == [
        "- [Boat](memory/topics/ferry.md#times), or `memory/topics/ferry.md`"
    ]


def test_a_dead_link_gets_its_note_back(notes):
    notes.write("memory/topics/boat.md", "# Boat\n\n- The ferry leaves at nine.\n")
    notes.write("MEMORY.md", "- [Boat](memory/topics/boat.md)\n- [Bus](memory/topics/bus.md)\n")
    before = notes.files()
    (notes.ws.root / "memory/topics/boat.md").unlink()
    notes.ws.memory.snapshot(accept=True)
    boat, bus = notes.found("dead-link")
    notes.fix(boat)
    assert notes.files() == before and bus.fix is None


def test_a_topic_that_the_index_omits_is_listed_in_it(notes):
    for name in ("boat", "bus", "night train"):
        notes.ws.write(f"memory/topics/{name}.md", f"- About the {name}.\n")
    index = "## Topics\n- [Boat](memory/topics/boat.md)\n- `memory/topics/bus.md`\n"
    notes.write("MEMORY.md", f"{index}\n## Tea\n- At four.\n")
    notes.fix(*notes.found("orphan"))
    assert f"{index}- [night train](memory/topics/night%20train.md)\n" in notes.ws.read("MEMORY.md")
    assert notes.found() == []


@pytest.mark.parametrize(
    ("text", "damage"),
    [
        ("- Zoë’s café closes at six.", lambda x: x.encode().decode("cp1252").encode()),
        (
            "- Café at six.",
            lambda x: x.encode().decode("cp1252").encode().decode("cp1252").encode(),
        ),
        ("- Кафе закрывается в шесть.", lambda x: x.encode().decode("cp1251").encode()),
        ("- Zoë’s café closes at six.", lambda x: x.encode("cp1252")),
        ("- 咖啡馆六点关门", lambda x: x.encode("gbk")),
        (
            "- Zoë’s café closes at six.",
            lambda x: x.encode("cp1252").decode(errors="replace").encode(),
        ),
    ],
)
def test_garbled_text_comes_back(notes, text, damage):
    notes.write("memory/2026-03-01.md", f"- Tea\r\n{text}\r\n")
    notes.write("memory/2026-03-01.md", b"- Tea\r\n" + damage(text) + b"\r\n")
    notes.fix(*notes.found("garbled"))
    assert notes.ws.read("memory/2026-03-01.md") == f"- Tea\r\n{text}\r\n"


@pytest.mark.parametrize("rule", FAKE)
def test_what_takes_a_secrets_place_is_no_secret(rule):

    cleared = without_masks(mask(f"- Office\n{FAKE[rule]}\n"))
    assert VALUE[rule] not in cleared and find(cleared) == []


def test_the_notice_of_a_secret_names_its_fix(notes):
    ws, token = notes.ws, FAKE["github-token"]
    notes.write("memory/2026-03-01.md", f"- Deploy login: {token} (Bo's)\n")
    (notice,) = [item for item in ws.memory.inbox().items if item.kind == "notice"]
    assert token not in ws.cli("review", "--json").out
    fixed = ws.cli(*notice.hint.rpartition("gitmem ")[2].split(), "--by", "Ada")
    assert fixed.code == 0 and token not in fixed.out
    assert ws.read("memory/2026-03-01.md") == "- Deploy login: <removed> (Bo's)\n"


def test_a_note_past_its_cap_comes_under_it_with_its_rules(notes):
    ws = notes.ws
    old = [f"- Fact {n} of the old shop: {'shelf ' * 15}{n}" for n in range(150)]
    new = [f"- Item {n} of the new shop: {'crate ' * 15}{n}" for n in range(100)]
    rules = ["- Never pay a bill unseen.", "", "## Rules", "- Lock the door."]
    first = ["# Memory", "", "## Old", *old, *rules, ""]
    notes.write("MEMORY.md", "\r\n".join(first), days_ago=20)
    notes.write("MEMORY.md", "\r\n".join([*first, "## New", *new, ""]))
    (ws.root / "MEMORY.md").chmod(0o600)
    before = notes.files()
    (found,) = notes.found()
    assert [place.text for place in found.places[:2]] == [rules[0], rules[3]]
    fixed = notes.fix(found)
    assert len(ws.read("MEMORY.md")) < 20_000 and notes.found() == []
    assert {*rules, *new} <= set(ws.lines("MEMORY.md"))
    topic = "memory/topics/more-from-memory.md"
    assert set(old) - set(ws.lines("MEMORY.md")) <= set(ws.lines(topic))
    assert (ws.root / topic).stat().st_mode & 0o077 == 0
    assert ws.memory.search("Fact 149").hits[0].path == topic
    ws.memory.rollback(fixed.id)
    assert notes.files() == before
