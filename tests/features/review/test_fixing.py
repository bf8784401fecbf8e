"""`review --fix` and `--dismiss`, and the findings in the inbox."""

import os
import random

import pytest
from support import GROUP, Workspace, git

from gitmem import Memory, Refused
from gitmem.note.note import Note
from gitmem.text.vocabulary import word_set

LESSON = "- Check the current logs before trusting old notes.\n"
OLD, NEW = "- The staff outing is on 12 March.\n", "- The staff outing is on 19 March.\n"


@pytest.fixture
def both(notes):
    """A double in two files, and two values."""
    notes.write("AGENTS.md", LESSON)
    notes.write("MEMORY.md", f"# Memory\n{OLD}{LESSON}", days_ago=5)
    notes.keep_all()
    notes.write("MEMORY.md", f"# Memory\n{OLD}{LESSON}{NEW}")
    return notes


def test_fixes_are_one_correction_that_needs_no_ruling_and_can_be_rolled_back(both):
    ws, before, findings = both.ws, both.files(), both.found()
    both.keep_all()
    ids = [finding.id for finding in findings]
    assert f"-{OLD}" in ws.cli("review", "--fix", *ids, "--dry-run").out and both.files() == before
    shown = ws.cli("review", "--fix", *ids, "--by", "Ada")
    assert shown.code == 0 and f"-{OLD}" in shown.out
    assert ws.git("log", "-1", "--format=%an %s").strip() == "Ada distill: 2 findings fixed"
    assert ws.memory.inbox().items == [] and both.found() == []
    assert ws.cli(*shown.out.rpartition("gitmem ")[2].split()).code == 0
    assert both.files() == before


@pytest.mark.parametrize("is_proposed", [False, True])
def test_the_older_value_is_withdrawn_and_a_double_is_not(both, is_proposed):
    ws = both.ws
    made = ws.memory.review(fix=[f.id for f in both.found()], by=None if is_proposed else "Ada")
    if is_proposed:
        ws.memory.distill_approve(made.id, by="Ada")
    both.keep_all()
    ws.record("memory/topics/staff.md", OLD)
    ws.record("memory/topics/logs.md", LESSON)
    kinds = {item.title: item.kind for item in ws.memory.inbox().items}
    assert kinds == {"memory/topics/staff.md": "returned", "memory/topics/logs.md": "added"}


def test_without_a_person_a_fix_is_a_proposal_whose_parts_go_together(both):
    ws, before = both.ws, both.files()
    (found,) = both.found("two-values")
    proposed = ws.cli("review", "--fix", found.id, "--json").json
    assert both.files() == before and len(proposed["proposed"]) == 3
    assert ws.memory.review(fix=found.id).id == proposed["id"]
    ws.memory.distill_approve(proposed["id"], only=[1], by="Ada")
    assert OLD not in ws.read("MEMORY.md")
    assert OLD in ws.read("memory/archive/replaced-in-memory.md")


def test_a_proposed_fix_stops_waiting_once_a_person_has_made_it(both):
    (found,) = both.found("two-values")
    both.ws.memory.review(fix=found.id)
    both.fix(found)
    assert both.ws.memory.distill_list().proposals == []


def test_an_id_holds_while_its_text_stands_and_no_longer(both):
    ws, (found,) = both.ws, both.found("two-values")
    ws.write("MEMORY.md", ws.read("MEMORY.md").replace("# Memory\n", "# Memory\n- Tea.\n"))
    assert both.found("two-values")[0].id == found.id
    ws.write("MEMORY.md", ws.read("MEMORY.md").replace("12 March", "13 March"))
    before = both.files()
    with pytest.raises(Refused, match="may have changed"):
        both.fix(*both.found("doubled"), found)
    assert both.files() == before


def test_a_dismissal_travels_and_ends_with_its_text(both, tmp_path):
    ws, (found,) = both.ws, both.found("two-values")
    assert ws.cli("review", "--dismiss", found.id).code == 3
    ws.memory.review(dismiss=found.id, by="Ada")
    assert both.found("two-values") == [] and "outing" not in ws.git("log", "-1")
    git(tmp_path, "init", "--quiet", "--bare", "remote")
    ws.memory.sync(str(tmp_path / "remote"), yes=True)
    Memory().clone(tmp_path / "remote", tmp_path / "other")
    codes = [f.code for f in Workspace(tmp_path / "other").memory.review().findings]
    assert "doubled" in codes and "two-values" not in codes
    ws.write("MEMORY.md", ws.read("MEMORY.md").replace("19 March", "20 March"))
    assert len(both.found("two-values")) == 1


def test_another_chat_sees_no_private_finding_and_cannot_rule(both):
    both.write("users/bo/USER.md", LESSON + LESSON)
    group = both.ws.session(GROUP)
    assert "users/bo/USER.md" in {finding.path for finding in both.found()}
    seen = group.review(for_agent=True).findings
    assert {finding.path for finding in seen} == {"MEMORY.md"}
    for call in ({"fix": seen[0].id}, {"dismiss": seen[0].id}):
        with pytest.raises(Refused, match="not the owner's"):
            group.review(**call, by="Bo")


def test_the_inbox_shows_the_old_value_and_marks_a_repeat(both):
    assert f"Another value stands in MEMORY.md:2: {OLD[2:]}" in both.ws.cli("inbox").out
    both.keep_all()
    both.write("SOUL.md", LESSON)
    assert "A repeat of " in both.ws.cli("inbox", "show", both.ws.memory.inbox().items[0].id).out


def test_the_first_screen_is_short_and_starts_with_what_is_loaded(notes):
    for number in range(8):
        notes.ws.write(f"memory/topics/a{number}.md", LESSON + LESSON)
    notes.write("USER.md", "- Bo likes the window seat.\n" * 2)
    notes.keep_all()
    lines = notes.ws.cli("review").out.splitlines()
    assert "doubled USER.md" in lines[0] and len(lines) <= 24
    assert notes.ws.cli("review", "--all").out.count(" doubled ") == 9


WORDS = sorted(word_set("oak mill rye door lamp ferry till crate shelf oven rake kiln barn pier"))


def random_note(rng):
    """Its lines, each with the day on which it comes."""
    said, rows = [], [(LESSON.strip(), 0), (LESSON.strip(), 1)]
    for section in rng.sample(WORDS, 4):
        rows += [("", 0), (f"## {section}", 0)]
        for _ in range(rng.randint(2, 6)):
            text = f"The {' '.join(rng.sample(WORDS, 6))} costs {rng.randint(10, 99)}"
            if said and rng.random() < 0.4:
                text = rng.choice(said)
                text = rng.choice([text, text, f"{text[:-2]}{rng.randint(10, 99)}"])
            said.append(text)
            line = rng.choice(["- {}", "- {}", "- {}", "- [ ] {}", "  - {}", "\n{}.\n"])
            day = rng.randint(0, 1)
            rows += [(part, day) for part in line.format(text).split("\n")]
    return rows


@pytest.mark.parametrize("seed", range(int(os.environ.get("REVIEW_SEEDS", 6))))
def test_after_a_fix_its_finding_is_gone_no_line_is_lost_and_a_second_changes_nothing(notes, seed):
    def said(files):
        read = [Note(data.decode().splitlines()) for data in files.values()]
        return {note.bare[index] for note in read for index in note.filled}

    def placed(data):
        note = Note(data.decode().splitlines())
        return {(note.place(index), note.lines[index]) for index in note.filled}

    rng = random.Random(seed)
    rows, end = random_note(rng), rng.choice(["\n", "\r\n"])
    for day, days_ago in ((0, 100), (1, 0)):
        notes.write("MEMORY.md", "".join(x + end for x, came in rows if came <= day), days_ago)
    start, made = notes.files(), []
    while fixable := [finding for finding in notes.found() if finding.fix]:
        before, chosen = notes.files(), rng.sample(fixable, min(len(fixable), rng.randint(1, 3)))
        result = notes.fix(*chosen)
        made.append(result.id)
        after = notes.files()
        assert result.fixed and not {f.id for f in result.fixed} & {f.id for f in notes.found()}
        assert said(before) <= said(after) and len(made) < 30
        new = placed(after["MEMORY.md"]) - placed(before["MEMORY.md"])
        assert all("Moved out" in str(row) for row in new)
        with pytest.raises(Refused):
            notes.fix(*result.fixed)
        assert notes.files() == after
    assert made
    for change in reversed(made):
        notes.ws.memory.rollback(change)
    assert notes.files() == start
