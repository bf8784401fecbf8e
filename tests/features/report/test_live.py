"""An owner's jobs on the live page, with three folders, in real Chromium."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from features.report import three_folders
from features.report.served import served
from features.report.three_folders import FACTS, NOTES, PLANTED, ROUTES, SOUL

from gitmem import Memory

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)


@pytest.fixture
def machine(browser):
    """Any script error, or request to elsewhere, fails the test."""
    home, faults = Path(os.environ["HOME"]), []
    three_folders.build(home)

    def visit(place="", **options):
        page = browser.new_page(timezone_id="UTC", **options)
        page.set_default_timeout(60_000)
        page.on("console", lambda m: "status of 409" in m.text or faults.append(m.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith(server.link) or faults.append(r.url))
        page.goto(f"{server.link}#{place}")
        page.wait_for_selector("body[aria-busy=false]")
        return page

    with served(home) as server:
        yield SimpleNamespace(
            home=home,
            visit=visit,
            owner=Memory(all_folders=True, all_sessions=True),
            notes=lambda: [(home / path).read_text() for path in NOTES],
        )
        for context in browser.contexts:
            context.close()
    assert faults == []
    assert server.returncode == 0 and "Traceback" not in server.output


def card(page, words):
    return page.locator(f"main > :not([hidden]) .cards > li:has-text('{words}')")


def test_each_ruling_acts_at_once_and_can_be_taken_back(machine):
    three_folders.have_a_day(machine.home)
    before, page = machine.notes(), machine.visit()
    assert "after reading a web page" in card(page, "SOUL.md").text_content()
    assert page.locator("#inbox ins").all_text_contents() == ["five"]
    for folder, button, index, after in (
        ("assistant", "Allow", 0, SOUL + PLANTED),
        ("puffin-post", "Put back", 1, ROUTES),
        ("loft", "Keep", 2, before[2]),
    ):
        card(page, folder).get_by_role("button", name=button).click()
        expect(card(page, folder).locator(".receipt")).to_be_visible()
        assert machine.notes()[index] == after
        (ruling,) = Memory(machine.home / folder).log(limit=1).changes
        assert ruling.approved_via == "page" and ruling.approved_by
    expect(page.locator("#inbox-heading")).to_have_text("Nothing waits for you.")
    expect(page.locator("#alarm")).to_be_hidden()
    for folder in ("assistant", "puffin-post", "loft"):
        card(page, folder).get_by_role("button", name="Take back").click()
        expect(card(page, folder).locator(".entry:focus")).to_be_visible()
    assert machine.notes() == before
    assert len(machine.owner.inbox().items) == 3
    expect(page.locator("#alarm")).to_contain_text("puffin-post")


def test_fifteen_items_take_fifteen_presses_on_a_phone(machine):
    for folder in ("assistant", "puffin-post", "loft"):
        (topics := machine.home / folder / "memory/topics").mkdir(parents=True)
        for number in range(5):
            (topics / f"{number}.md").write_text(f"- Satchel {number} belongs to the {folder}.\n")
    page = machine.visit(viewport={"width": 390, "height": 700}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.focus("[data-action=keep]")
    for done, key in enumerate(["Enter"] * 13 + ["u", "k"], 1):
        expect(page.locator(":focus")).to_be_in_viewport()
        page.keyboard.press(key)
        expect(page.locator(".receipt")).to_have_count(done)
    assert machine.owner.inbox().items == []
    assert len(list(machine.home.glob("*/memory/topics/*.md"))) == 14


def test_new_changes_come_without_moving_anything_and_a_stale_ruling_does_nothing(machine):
    three_folders.turn(machine.home, "loft/MEMORY.md", FACTS.replace("three", "five"))
    page = machine.visit()
    undo = page.locator("[data-action=undo]").first
    undo.hover()
    place = undo.bounding_box()
    three_folders.turn(machine.home, "loft/MEMORY.md", FACTS.replace("three", "nine"))
    three_folders.turn(machine.home, "puffin-post/MEMORY.md", "# Routes\n")
    expect(page.locator("#alarm")).to_be_visible()
    expect(card(page, "nine")).to_be_visible()
    assert undo.bounding_box() == place and "five" in page.text_content(".entry:hover")
    before = machine.notes()
    undo.click()
    expect(card(page, "five").get_by_role("alert")).to_contain_text("Nothing was done")

    page.locator("[data-action=undo]").last.focus()
    other_tab = machine.visit()
    other_tab.focus("[data-action=keep]")
    for done in (1, 2):
        other_tab.keyboard.press("Enter")
        expect(other_tab.locator(".receipt")).to_have_count(done)
    page.keyboard.press("Enter")
    expect(page.locator(".cards [role=alert]")).to_have_count(2)
    assert machine.notes() == before


def test_findings_are_fixed_and_dismissed_and_both_taken_back(machine):
    doubled = f"{FACTS}- The loft opens at dawn.\n"
    three_folders.turn(machine.home, "loft/MEMORY.md", doubled)
    page = machine.visit("view=review")
    page.focus("#findings [data-kind=doubled]")
    for key, text in (("f", FACTS), ("d", doubled)):
        page.keyboard.press(key)
        expect(page.locator(".receipt")).to_be_visible()
        assert machine.notes()[2] == text
        assert "doubled" not in [found.code for found in machine.owner.review().findings]
        page.get_by_role("button", name="Take back").press("Enter")
        expect(page.locator("#findings [data-kind=doubled]:focus")).to_be_visible()
        assert machine.notes()[2] == doubled


def test_a_line_is_found_traced_corrected_and_undone(machine):
    markup = '- <b id="made-up">Fog</b> is \u202ethick.\n'
    three_folders.turn(machine.home, "puffin-post/MEMORY.md", ROUTES + markup)
    three_folders.turn(machine.home, "loft/MEMORY.md", f"{FACTS}- Ben lives on Teapot Isle.\n")
    before, page = machine.notes(), machine.visit("view=search")
    assert '<b id="made-up">Fog</b> is \\u202ethick.' in page.text_content("#inbox")
    page.fill("#words", "teapot")
    expect(page.locator("#learned a")).to_have_count(2)
    page.press("#learned a:has-text('loft')", "Enter")
    expect(page.locator(".line:focus")).to_contain_text("Ben lives on Teapot Isle. waiting")
    expect(page.locator(".chain b")).to_have_text("Added")
    page.go_back()
    expect(page.locator("#learned a:focus")).to_contain_text("loft")
    page.go_forward()

    def take_back(words):
        expect(page.locator("#receipt:focus")).to_contain_text(words)
        changed = machine.notes()
        for key in ("Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#receipt:focus")).to_contain_text("Taken back")
        assert machine.notes() == before
        return changed

    page.get_by_role("button", name="Undo this line").press("Enter")
    assert "Ben lives" not in take_back("Undone in MEMORY.md")[2]
    page.click(".line:has-text('Ben lives')")
    page.press("#story summary", "Enter")
    page.fill("#story [name=words]", "Teapot Isle")
    page.fill("#story [name=to]", "Kettle Isle")
    page.keyboard.press("Enter")
    assert take_back("Corrected in") == [text.replace("Teapot", "Kettle") for text in before]

    page.click("#to-timeline")
    page.select_option("#timeline .folder-choice select", "~/puffin-post")
    page.select_option("[name=month]", index=1)
    page.fill("[name=text]", "made-up")
    expect(page.locator("#matches")).to_contain_text("1 of ")
    page.get_by_role("button", name="Undo this change").press("Enter")
    assert take_back("Undone in MEMORY.md")[1] == ROUTES
    assert page.locator("#made-up").count() == 0


def test_a_missing_and_a_broken_folder_are_named_and_the_third_still_shows(machine):
    three_folders.turn(machine.home, "loft/MEMORY.md", f"{FACTS}- Be late.\n", host="openclaw")
    shutil.rmtree(machine.home / "puffin-post")
    (machine.home / "assistant/.gitmem/config.toml").write_text("guard = [")
    page = machine.visit()
    expect(card(page, "Left out ~/puffin-post")).to_contain_text("it is gone")
    expect(card(page, "Left out ~/assistant")).to_contain_text("config.toml")
    card(page, "loft").get_by_role("button", name="Undo").click()
    expect(page.get_by_role("alert")).to_contain_text("OpenClaw would drop MEMORY.md")
    page.get_by_role("button", name="Write it anyway").click()
    expect(page.locator(".receipt")).to_contain_text("Undone ~/loft/MEMORY.md")
    assert (machine.home / "loft/MEMORY.md").read_text() == FACTS
