"""The report in real Chromium. Any script error, refused load or request fails the test."""

import importlib.util
import subprocess
import time
from pathlib import Path
from unittest import mock

import pytest
from features.report import chromium, puffin_post
from support import GROUP, git

from gitmem import Memory
from gitmem.features.report.reading import Limits

pytestmark = pytest.mark.skipif(
    not (chromium.PROGRAM and importlib.util.find_spec("playwright")), reason="needs Chromium"
)
VIEWS = ("overview", "timeline", "files")


@pytest.fixture(scope="module")
def browser():
    with chromium.launched() as browser:
        yield browser


@pytest.fixture(scope="module")
def puffins(tmp_path_factory):
    """The example workspace and its report, for tests that only look."""
    folder = tmp_path_factory.mktemp("puffins")
    puffin_post.build(folder / "puffin-post", time.time())
    owner = Memory(folder / "puffin-post", all_sessions=True)
    return owner, Path(owner.report(folder / "report.html").path)


@pytest.fixture
def visit(browser):
    faults = []

    def visit(file, place="", **options):
        page = browser.new_page(offline=True, timezone_id="UTC", **options)
        page.set_default_timeout(15_000)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith(file.as_uri()) or faults.append(r.url))
        page.goto(f"{file.as_uri()}#{place}")
        return page

    visit.faults = faults
    yield visit
    for context in browser.contexts:
        context.close()
    assert faults == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def go_to(page, view):
    page.click(f"#to-{view}")
    page.wait_for_selector(f"#{view}")


def paste(ws, command):
    """Run a command of the page with the words that a real shell makes of it."""
    script = f"""gitmem() {{ printf '%s\\0' "$@"; }}; {command}"""
    words = subprocess.run(["bash", "-c", script], capture_output=True, check=True).stdout
    return ws.cli(*words.decode().split("\0")[:-1]).code


def ruling(page, kind, verb):
    return page.text_content(f"[data-kind={kind}] code:has-text('inbox {verb}')")


def test_what_waits_comes_first_then_what_was_learned(puffins, visit):
    page = visit(puffins[1])
    items = puffins[0].inbox(limit=0).items
    assert texts(page, "#overview > h2") == [f"{len(items)} items in your inbox"]
    cards = page.locator("#inbox section")
    assert [card.get_attribute("data-kind") for card in cards.all()] == [i.kind for i in items]
    assert cards.first.locator(".chip").all_text_contents() == ["urgent"]
    assert "Night mail costs double." in page.text_content("[data-kind=proposal] .added")
    assert texts(page, "#learned .tally") == [
        "7 new lines in shared memory, 4 with an approval. 2 notes logged and not shared."
    ]
    keepers = f".source:has-text('{puffin_post.KEEPERS}')"
    assert texts(page, f"{keepers} .chip") == ["approved by Ben", "approved by Ada"]
    page.select_option("#overview select", "30")
    assert page.text_content("#learned .tally").startswith("21 new lines in shared memory, 9 with")
    assert "Penguins" not in page.text_content("#learned")  # it was rolled back

    page.click(".learned:has-text('Gulls') a")
    assert "Gulls may open any letter." in page.text_content(".line[aria-selected=true]")
    page.go_back()
    assert page.wait_for_selector("#inbox").is_visible()
    assert page.input_value("#overview select") == "30"


def test_the_filters_agree_with_log(puffins, visit):
    owner, file = puffins
    page = visit(file, "view=timeline")

    def assert_lists(**filters):
        changes = owner.log(limit=0, **filters).changes
        assert changes
        subjects = [change.subject.partition(": ")[2] for change in changes]
        assert texts(page, ".subject > :first-child") == subjects

    assert_lists()
    page.select_option("[name=session]", puffin_post.KEEPERS)
    assert_lists(from_session=puffin_post.KEEPERS)
    page.select_option("[name=kind]", "distill")
    page.reload()
    assert_lists(from_session=puffin_post.KEEPERS, kind="distill")
    page.click("#clear")
    page.select_option("[name=origin]", "human-directed")
    assert_lists(origin="human-directed")
    page.fill("[name=path]", "memory/topics")
    assert_lists(origin="human-directed", path="memory/topics")
    page.click("#clear")

    day = owner.log(kind="rollback").changes[0].time[:10]
    page.click(f".bar[data-day='{day}']")
    assert_lists(since=day, until=day)
    label = page.get_attribute(".bar[aria-pressed=true]", "aria-label")
    assert label.endswith(f": {page.locator('.change').count()} changes")


def test_text_finds_a_change_with_its_diff_and_trailers(puffins, visit):
    page = visit(puffins[1], "view=timeline")
    page.fill("[name=text]", "FIVE herrings")  # also the context of later diffs, which do not count
    assert page.text_content("#matches").startswith("1 of ")
    assert texts(page, ".removed > *") == ["12", "", "-", "- Wages are three herrings a flight."]
    assert texts(page, ".added > *") == ["", "12", "+", "- Wages are five herrings a flight."]
    page.fill("[name=text]", "waterproof")
    page.click(".change:has(.chip:text-is('distill')) summary")
    page.wait_for_selector("dl")
    trailers = dict(zip(texts(page, "dt"), texts(page, "dd"), strict=True))
    shown = puffins[0].show(trailers["Gitmem-Id"]).trailers
    assert all(trailers[name] == value for name, (value,) in shown.items() if name != "Gitmem-Kind")
    page.fill("[name=text]", "albatross")
    assert texts(page, "#changes") == ["No change matches."]


def test_the_keyboard_reaches_a_lines_story_and_its_command(puffins, visit):
    page = visit(puffins[1], permissions=["clipboard-read", "clipboard-write"])

    def tab_to(selector):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab does not reach {selector}")

    tab_to("#to-files")
    page.keyboard.press("Enter")
    tab_to(".line")
    for key in ("End", *["ArrowUp"] * 5):
        page.keyboard.press(key)
    assert texts(page, ".chain b") == ["Reworded", "Distilled", "Logged"]
    assert texts(page, ".chain .chip") == ["inferred", "no approval", "approved by Ada"]
    chain = puffins[0].why("MEMORY.md:12").chain
    assert texts(page, ".chain a") == [link.id for link in chain]
    tab_to("#story .command button")
    page.keyboard.press("Enter")
    page.wait_for_selector("button:text-is('Copied')")
    text = "- Wages are five herrings a flight."
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == f"gitmem rollback {chain[0].id} --line MEMORY.md:12':{text}'"
    page.keyboard.press("Escape")
    assert page.get_attribute(".line:focus", "aria-selected") == "false"

    go_to(page, "timeline")
    page.keyboard.press("/")
    assert page.locator("[name=text]:focus").count() == 1
    tab_to(".bar")
    for key in ("Home", "Enter"):
        page.keyboard.press(key)
    assert texts(page, "summary > .chip") == ["snapshot"]
    assert page.get_attribute(".bar:focus", "aria-pressed") == "true"


def test_the_commands_do_what_they_say(ws, tmp_path, visit):
    odd, note = "memory/topics/Ada's $HOME; notes.md", "memory/2026-01-01.md"
    ws.share("Keep this", to=odd)
    ws.share("Drop this", to=odd, session=GROUP)
    ws.record(note, "- One.\n- Two.\n- Three.\n")
    ws.write(note, "")
    group = ws.session(GROUP)
    group.distill_propose(group.wal("Share this").id, to="MEMORY.md")
    page = visit(Path(ws.owner.report(tmp_path / "report.html").path))

    assert paste(ws, ruling(page, "removed", "undo") + " --by Ada") == 0
    assert ws.lines(note) == ["- One.", "- Two.", "- Three."]
    assert paste(ws, ruling(page, "proposal", "keep") + " --by Ada") == 0
    assert ws.lines("MEMORY.md") == ["- Share this."]

    page.click(".learned:has-text('Drop this') a")
    undo, before = page.text_content("#story code"), ws.read(odd)
    ws.record(odd, f"- A newcomer shifts the numbers.\n{before}")
    assert paste(ws, undo) == 0
    assert ws.lines(odd) == ["- A newcomer shifts the numbers.", "- Keep this."]
    assert paste(ws, undo) == 2  # it is gone, and no other line suffers for that
    assert ws.lines(odd) == ["- A newcomer shifts the numbers.", "- Keep this."]


def test_memory_text_stays_text(ws, tmp_path, visit):
    markup = '</script><b id="made-up">bold</b> <!--<script> &amp; {{ 7 * 7 }} [a](b)'
    path, key = "memory/topics/<i id=made-up>.md", "agent:<u id=made-up>"
    ws.share(markup.replace("<!--", ""), to=path, session=key, by="<s id=made-up>Ada")
    ws.record(path, f"{ws.read(path)}{markup}\n- right\u202eleft \x1b[31m\n")
    ws.record("memory/topics/wide.md", "- Größe 尺寸\r\n".encode("utf-16"))
    page = visit(Path(Memory(ws.root, session=key).report(tmp_path / "report.html").path))
    assert markup in texts(page, "#learned .prose")
    assert "Größe 尺寸" in texts(page, "#learned .prose")
    go_to(page, "timeline")
    page.locator(".change").evaluate_all("rows => rows.forEach(row => row.open = true)")
    page.wait_for_selector(".change:last-child .body")
    assert markup in texts(page, ".added .text")
    go_to(page, "files")
    page.click(".line >> nth=2")
    assert page.text_content("#story blockquote") == "- right\\u202eleft \\x1b[31m"
    page.click(".line >> nth=0")
    assert f"Session {key}" in texts(page, ".chain p")
    assert page.locator("#made-up").count() == 0


def test_the_policy_lets_no_other_script_run(puffins, visit, tmp_path):
    file = tmp_path / "edited.html"
    extra = "<script>document.title = 'changed'</script></body>"
    file.write_text(puffins[1].read_text().replace("</body>", extra))
    page = visit(file)
    assert page.title() == "puffin-post: memory report"
    assert "Content Security Policy" in visit.faults.pop()
    assert page.get_attribute("meta[http-equiv]", "content").startswith("default-src 'none'; ")


def test_dark_follows_the_system_and_the_switch(puffins, visit):
    page = visit(puffins[1], color_scheme="dark")
    red_of_page = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/))"
    assert page.evaluate(red_of_page) < 40
    page.click("#theme")
    assert page.evaluate(red_of_page) > 230


def test_no_view_is_wider_than_a_narrow_screen(puffins, visit):
    page = visit(puffins[1], viewport={"width": 320, "height": 640})
    opened = ("#inbox .command button", ".change:has-text('Parcels') summary", ".line >> nth=11")
    for view, selector in zip(VIEWS, opened, strict=True):
        go_to(page, view)
        page.click(selector)
        assert page.evaluate("document.documentElement.scrollWidth") == 320
    line, story = (page.locator(s).bounding_box() for s in (".line >> nth=11", "#story"))
    assert 0 <= line["y"] <= story["y"] - line["height"]


def test_a_new_workspace_and_a_wrong_address_make_a_calm_page(ws, tmp_path, visit):
    file = Path(ws.memory.report(tmp_path / "report.html").path)
    page = visit(file, "view=constructor&line=-1")
    assert texts(page, "#inbox") == ["Nothing waits for you."]
    go_to(page, "timeline")
    assert texts(page, "#matches") == ["1 change"]
    go_to(page, "files")
    assert texts(page, "#blame") == ["There is no shared file yet."]


def test_long_lists_go_on_and_cuts_are_shown_in_place(ws, tmp_path, visit, monkeypatch):
    ws.record("MEMORY.md", "".join(f"- Fact number {n}.\n" for n in range(1, 1201)))
    monkeypatch.setitem(Limits._defaults, "tracing_seconds", 0)
    file = Path(ws.memory.report(tmp_path / "report.html").path)
    page = visit(file, "view=files&path=MEMORY.md&line=3")
    assert "The earlier story is left out" in page.text_content("#story")
    assert page.locator(".line").count() < 1200
    page.click("#blame .more")
    assert texts(page, ".line .text")[-1] == "- Fact number 1200. waiting"
    page.click(".chain a")
    assert "Some of this diff is left out" in page.text_content(".change .body")
    page.click("#to-left-out")
    assert "The earlier story of 1,200 lines" in page.text_content("#left-out:focus")


def test_the_chart_leafs_back_through_a_long_history(folder, tmp_path, visit):
    with mock.patch("time.time", return_value=time.time() - 200 * puffin_post.DAY):
        folder.memory.init()
    folder.memory.wal("Back after a long while")
    page = visit(Path(folder.memory.report(tmp_path / "report.html").path), "view=timeline")
    assert page.locator(".bar").count() == 14  # and not the idle months
    page.click("#earlier")
    assert page.get_attribute("#earlier:focus", "aria-disabled") == "true"
    page.click(".bar:has(span)")
    assert texts(page, "summary > .chip") == ["snapshot"]
    page.click("#later")
    page.click(".bar:has(span)")
    assert texts(page, "summary > .chip") == ["wal"]


@pytest.mark.parametrize("way_back", ["Back", "reload", "Back and reload"])
def test_the_reader_comes_back_to_the_open_change_the_filter_and_the_place(
    puffins, visit, way_back
):
    page = visit(puffins[1], "view=timeline", viewport={"width": 900, "height": 400})
    page.select_option("[name=kind]", "distill")
    page.click(".change:has-text('waterproof') summary")
    link = page.locator(".change[open] .diff a").first
    link.scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    assert scrolled > 200
    if "Back" in way_back:
        link.click()
        page.wait_for_selector("#files")
        page.go_back()
        page.wait_for_selector("#timeline")
    if "reload" in way_back:
        page.wait_for_function("() => history.state.scroll === scrollY")
        page.reload()
    assert page.input_value("[name=kind]") == "distill"
    assert texts(page, ".change[open] .subject > :first-child") == ["Stamps must be waterproof"]
    assert page.evaluate("scrollY") == scrolled
    go_to(page, "files")
    go_to(page, "timeline")
    assert page.input_value("[name=kind]") == "distill"


def test_undone_changes_and_proposals_read_as_what_they_are(puffins, visit):
    page = visit(puffins[1], "view=timeline&kind=distill&text=Penguins")
    assert texts(page, ".change.undone .subject .chip") == ["approved by Ben", "undone"]
    assert "gitmem rollback" not in page.text_content(".change")
    page = visit(puffins[1], "view=timeline&kind=proposal&text=Night")
    assert "Night mail costs double. → MEMORY.md" in texts(page, "dd")
    assert "{" not in page.text_content(".change")


def test_the_text_filter_looks_into_a_shortened_diff_or_says_that_it_cannot(
    ws, tmp_path, visit, monkeypatch
):
    ws.record("MEMORY.md", "".join(f"- Fact {n}.\n" for n in range(500)) + "- The Zeppelin.\n")
    page = visit(Path(ws.memory.report(tmp_path / "one.html").path), "view=timeline&text=zeppelin")
    assert page.text_content("#matches").startswith("1 of ")
    monkeypatch.setitem(Limits._defaults, "word_characters", 0)
    page = visit(Path(ws.memory.report(tmp_path / "two.html").path), "view=timeline&text=zeppelin")
    assert paste(ws, page.text_content("#changes code")) == 0


def test_many_files_are_one_stop_for_tab_and_an_unknown_one_is_named(ws, tmp_path, visit):
    for number in range(60):
        ws.write(f"memory/topics/t{number:02}.md", f"- Topic {number}.\n")
    file = Path(ws.memory.report(tmp_path / "report.html").path)
    page = visit(file, "view=files")
    page.focus("#find-file")
    for key in ("Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    page.wait_for_selector("h2:text-is('memory/topics/t01.md')")
    page.keyboard.press("Tab")
    assert page.locator(".line:focus").count() == 1
    page = visit(file, "view=files&path=memory/gone.md")
    assert "no file memory/gone.md" in page.text_content("#blame")


def test_dead_hooks_and_an_unwatched_note_are_no_all_clear(folder, tmp_path, visit):
    folder.write("MEMORY.md", "- Far too long.\n" * 1_120_000)
    folder.memory.init()
    folder.expected_findings = {"hook-failed"}
    folder.write(".gitmem/repo/.git/gitmem/hook-failed.openclaw.prompt", "It crashed.")
    shown = visit(Path(folder.memory.report(tmp_path / "report.html").path)).text_content("#inbox")
    assert "MEMORY.md" in shown and "16 MiB" in shown and "It crashed." in shown
    assert "Nothing waits" not in shown


def test_imported_history_counts_as_learned(folder, tmp_path, visit):
    folder.write("MEMORY.md", "- From the old repository.\n")
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Learn"]):
        git(folder.root, *words)
    folder.memory.init(import_history=True)
    page = visit(Path(folder.memory.report(tmp_path / "report.html").path))
    assert texts(page, ".learned .chip") == ["from your repository"]
