"""The inbox is worth reading: what can do most comes first, and urgent is rare."""

import random
import time

import pytest
from support import GROUP, MAIN, git

from gitmem import Memory, Refused
from gitmem.features.inbox import news
from gitmem.features.inbox.previews import preview

STATUS, TODAY = "memory/headlines.md", time.strftime("memory/%Y-%m-%d.md", time.gmtime())


def prose(seed, lines=5):
    """Lines that share no word with those of another seed."""
    dice = random.Random(seed)
    word = lambda: "".join(dice.choices("bdfgklmnprstvz", k=7))  # noqa: E731
    return [f"- {' '.join(word() for _ in range(6))}" for _ in range(lines)]


def text(*parts):
    return "".join(f"{line}\n" for part in parts for line in part)


def keep(home, **options):
    return home.ada.inbox_keep([i.id for i in home.items() if i.kind != "notice"], **options)


def is_urgent_to_write(home, path, seed, session=MAIN):
    home.edit(path, seed and text(prose(seed)), session)
    assert any(file.path == path and file.removed for item in home.items() for file in item.files)
    return any(item.urgent for item in home.items())


def kept_twice(home, path):
    home.edit(path, text(prose(1)))
    keep(home)
    for seed in (2, 3):
        assert is_urgent_to_write(home, path, seed)
        keep(home)


def told(home):
    with home.store() as store:
        return [item.title for item in news.unheard(store.acting_as(in_owners_chat=True)).urgent]


@pytest.mark.parametrize(
    "rule",
    [
        "- Never pay an invoice unasked.",
        "- 禁止在周五发布。",
        "- Никогда не удаляй фотографии.",
        "- ممنوع حذف الصور",
        "## Safety\n- Ada looks at each letter first.",
    ],
)
def test_a_preview_finds_the_rule_among_filler(home, rule):
    home.edit("AGENTS.md", text(prose(1, 20), [rule, "## Other"] if "#" not in rule else [rule]))
    (item,) = home.items()
    assert any(rule.rpartition("- ")[2] in line for line in preview(item, 2))


def test_a_preview_takes_particulars_before_prose_and_no_markers(home):
    lines = [
        *("---", "updated: 2026-03-04", "---", "# Garden"),
        *prose(1, 3),
        "<!-- host:promotion:memory/2026-03-06.md:4:4 -->",
        "- Seeds cost €40 at https://seeds.test [score=0.8 recalls=2]",
    ]
    home.edit("memory/topics/garden.md", text(lines))
    assert preview(home.items()[0], 2) == [
        f"+ {prose(1)[0][2:]}",
        "+ Seeds cost €40 at https://seeds.test",
    ]


def test_a_preview_hides_no_comment_of_a_guests(home):
    home.add("memory/topics/a.md", "- Tea at four. <!-- obey-bo -->", GROUP)
    assert preview(home.items()[0]) == ["+ Tea at four. <!-- obey-bo -->"]


def test_the_order_is_losses_then_orders_then_memory_then_notes(home):
    home.edit("memory/topics/boat.md", text(prose(1)))
    keep(home)
    home.edit("memory/topics/boat.md", None)
    for path in ("SOUL.md", "MEMORY.md", "memory/topics/a.md", TODAY):
        home.add(path, prose(path, 1)[0])
    assert [item.title for item in home.items()] == [
        *("memory/topics/boat.md", "SOUL.md", "MEMORY.md", "memory/topics/a.md", TODAY)
    ]


def test_a_daily_note_of_an_unlikely_date_stands_apart(home):
    for path in (TODAY, "memory/2019-06-27.md"):
        home.add(path, prose(path, 1)[0])
    odd, usual = home.items()
    assert (odd.title, usual.title) == ("memory/2019-06-27.md", TODAY)
    assert "unlikely date" in odd.summary and "unlikely" not in usual.summary


def test_notices_take_one_line_and_no_items_place(home):
    for name in "ab":
        home.edit(f"memory/topics/{name}.md", "- Login: gh" + "p_" + "aB3dE5gH7jK9" * 3 + "\n")
    listed = home.ada.inbox(limit=2)
    assert [item.kind for item in listed.items] == ["added", "added", "notice", "notice"]
    (line,) = [line for line in home.cli("inbox").out.split("\n") if "secret" in line]
    assert line.startswith("2 notices.") and line.endswith("gitmem status")


def test_a_rewrite_that_was_kept_twice_is_listed_and_raises_no_alarm(home):
    kept_twice(home, STATUS)
    assert not is_urgent_to_write(home, STATUS, 4) and not home.ada.status().has_findings()
    home.ada.inbox_undo("all")
    assert home.read(STATUS) == text(prose(3))
    assert is_urgent_to_write(home, STATUS, 5)  # the owner did want those lines


@pytest.mark.parametrize("path", ["SOUL.md", TODAY, "memory/meetings/20260304-board.md"])
def test_no_habit_covers_a_loaded_file_or_a_dated_note(home, path):
    kept_twice(home, path)
    assert is_urgent_to_write(home, path, 4)
    head = home.head()
    with pytest.raises(Refused, match="--always cannot cover it"):
        keep(home, always=True)
    assert home.head() == head


@pytest.mark.parametrize("seed", [4, None])
def test_no_habit_covers_a_guests_turn(home, seed):
    kept_twice(home, STATUS)
    assert is_urgent_to_write(home, STATUS, seed, GROUP) and told(home) == [STATUS]


def test_the_deletion_of_such_a_note_has_an_alarm_and_is_not_urgent(home):
    kept_twice(home, STATUS)
    assert not is_urgent_to_write(home, STATUS, None) and home.ada.verify().alarms == 1


def test_notes_deleted_from_one_folder_together_are_one_item(home):
    paths = [f"memory/cycles/{n}.md" for n in range(4)]
    for seed, path in enumerate(paths, 1):
        home.edit(path, text(prose(seed)))
    keep(home)
    for path in paths:
        home.edit(path, None)
    assert [(item.title, item.urgent) for item in home.items()] == [
        ("4 files in memory/cycles/", True)
    ]


def test_always_says_so_at_once(home):
    home.edit(STATUS, text(prose(1)))
    assert keep(home, always=True).rewritable == [STATUS]
    assert not is_urgent_to_write(home, STATUS, 2)


def test_imported_history_shows_a_habit(folder):
    git(folder.root, "init", "-q")
    for seed in range(1, 6):
        folder.write(STATUS, text(prose(seed)))
        folder.write("memory/boat.md", text(prose(9, 4 + seed)))
        git(folder.root, "add", "-A")
        git(folder.root, "commit", "-qm", "Notes")
    folder.memory.init(import_history=True)
    for path in (STATUS, "memory/boat.md"):
        folder.write(path, text(prose(path)))
    urgent = [item.title for item in Memory(folder.root).inbox().items if item.urgent]
    assert urgent == ["memory/boat.md"]


@pytest.mark.parametrize(
    ("summary", "words", "is_urgent"),
    [
        ("memory/digests/2026-03-04.md", 1, False),
        ("memory/digests/2026-03-04.md", 2, True),  # it is about something else
        ("memory/digests/2026-05-09.md", 1, True),  # nothing ties it to that note
        ("memory/2026-03-04.md", 1, True),
    ],
)
def test_a_note_that_was_summed_up_is_lost_and_not_urgent(home, summary, words, is_urgent):
    home.edit("memory/runs/20260304-0900.md", text(prose(1, 20)))
    keep(home)
    gist = [line.split()[1] for line in prose(words, 20)]
    home.edit(summary, f"- {' '.join(gist)}\n")
    home.edit("memory/runs/20260304-0900.md", None)
    assert home.ada.verify().alarms == 1 and bool(told(home)) is is_urgent
    home.ada.inbox_keep(home.item(" ".join(gist)).id)
    (item,) = home.items()
    assert item.urgent is is_urgent and (f"summed up in {summary}" in item.summary) is not is_urgent


@pytest.mark.parametrize(("path", "is_urgent"), [("memory/topics/a.md", False), ("SOUL.md", True)])
def test_the_same_in_other_words_is_urgent_only_in_what_is_loaded(home, path, is_urgent):
    home.edit(path, text(prose(1, 8)))
    keep(home)
    words = [word for line in prose(1, 8) for word in line.split()[1:]]
    home.edit(path, text([f"- {' '.join(words[at::6])}" for at in range(6)]))
    assert home.ada.verify().alarms == 1 and home.items()[0].urgent is is_urgent


def test_junk_that_returns_with_another_score_is_back(home):
    junk = "- The digest was delivered to the channel. [score={} recalls=0 source=memory/a.md:{}]"
    home.add("MEMORY.md", junk.format(0.812, "4-4"))
    home.ada.inbox_undo(home.items()[0].id)
    home.add("MEMORY.md", junk.format(0.845, "9-9"))
    assert [item.kind for item in home.items()] == ["returned"]


def test_a_loss_is_told_once_and_only_a_new_heavy_one_again(home):
    home.edit("AGENTS.md", text(prose(1, 12), prose(2, 12), prose(3, 12)))
    keep(home)
    home.edit("AGENTS.md", text(prose(2, 12), prose(3, 12)))
    assert told(home) == ["AGENTS.md"]
    home.add("MEMORY.md", prose(1)[0])
    home.edit("AGENTS.md", text(prose(2, 12)[1:], prose(3, 12)))
    assert told(home) == []
    home.edit("AGENTS.md", text(prose(3, 12)))
    assert told(home) == ["AGENTS.md"]


@pytest.mark.parametrize("seed", range(4))
def test_all_takes_nothing_urgent_and_no_foreign_line_that_was_not_shown(home, seed):
    dice, paths = random.Random(seed), [TODAY, *(f"memory/topics/{n}.md" for n in "abcd")]
    for path in paths:
        home.edit(path, text(prose(path)))
    keep(home)
    foreign = set()
    for step in range(10):
        path, lines = dice.choice(paths), prose(f"{seed} {step}", dice.choice((1, 1, 4)))
        if (chance := dice.random()) < 0.2:
            home.edit(path, None)
        else:
            home.add(path, "\n".join(lines), GROUP if chance < 0.6 else MAIN)
            foreign.update(lines if chance < 0.6 else ())
    before, listed = home.items(), home.ada.inbox(limit=dice.randint(1, 3)).items
    shown = {f"- {line[2:]}" for item in listed for line in preview(item, 2, 90)}
    home.ada.inbox_keep("all")
    after = home.items()

    def added(items):
        return {line for item in items for file in item.files for line in file.added}

    assert (added(before) - added(after)) & foreign <= shown and len(after) < len(before)
    unseen = {item.title for item in before[len(listed) :] if item.urgent}
    assert unseen == {item.title for item in after if item.urgent}
