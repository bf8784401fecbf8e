"""The laws of the inbox, of rollback and of restore. Each makes one trial, from a seed."""

import copy
import itertools
import traceback
from collections import Counter

from hosts.openclaw import chatting
from laws.judging import Footprint, assert_restored, assert_undone
from laws.notes import STYLES, Node, render
from laws.reading import non_blank, texts
from laws.trial import DAILY, LONG_TERM, Trial, added, removed


def a_difference_waits(folder, seed, story):
    """Something waits just if the note differs from what was ruled, in more than blank lines."""
    trial = Trial(folder, seed, story)
    ruled, ruled_note = trial.text, copy.deepcopy(trial.note)

    def check():
        items = trial.items()
        if non_blank(trial.text) != non_blank(ruled):
            assert items, "the note differs from what was ruled, and nothing waits"
        else:
            assert not items, "the note is as it was ruled, and something waits"
            assert not trial.alarms(), "the note is as it was ruled, and an alarm stands"

    steps = trial.dice.choices(("edit", "lose", "put back", "blanks", "keep"), (7, 2, 1, 1, 1), k=4)
    for step in ("edit", *steps, trial.dice.choice(("put back", "undo"))):
        if step == "edit":
            trial.change()
        elif step == "lose":
            trial.lose_all()
        elif step == "put back":
            trial.note = copy.deepcopy(ruled_note)
            trial.save("put the ruled text back", ruled)
        elif step == "blanks":
            trial.style = trial.dice.choice(STYLES)
            trial.save("other blank lines", trial.rendered())
        elif step == "keep" and trial.text and (items := trial.items()):
            trial.keep(items)
            ruled, ruled_note = trial.text, copy.deepcopy(trial.note)
        elif step == "undo" and (items := trial.items()):
            trial.undo([trial.dice.choice(items)])
        trial.snapshot()
        check()


def _edit_at_random(trial, accidents=0.0):
    for _ in range(trial.dice.randint(2, 4)):
        if trial.writer.chance(accidents):
            trial.lose_all()
            trial.snapshot()
        else:
            trial.change()
    while non_blank(trial.text) == non_blank(trial.versions[0]):
        trial.change()


def order_does_not_matter(folder, seed, story):
    """Ruling on the items one by one, by the first list's IDs, is as ruling on them together."""
    trial = Trial(folder, seed, story)
    _edit_at_random(trial, accidents=0.08)
    items, share = trial.items(), trial.dice.choice((0, 0.3, 0.5, 0.7))
    assert items, "nothing waits"
    kept = [item for item in items if trial.writer.chance(share)]
    undone = [item for item in items if item not in kept]
    together = trial.copy("together")
    if kept:
        together.keep(kept)
    if undone:
        together.undo(undone)
    for item in trial.dice.sample(items, len(items)):
        (trial.keep if item in kept else trial.undo)([item])
    assert non_blank(trial.text) == non_blank(together.text), "one by one gives another note"


def undoing_all_gives_the_ruled_note(folder, seed, story):
    """To the byte. Lost lines that nobody had ruled on return first, and wait again."""
    trial = Trial(folder, seed, story)
    if trial.writer.chance(0.3):
        trial.change()
        trial.keep(trial.items())
        del trial.versions[:-1]
    _edit_at_random(trial, accidents=0.15)
    had_alarm, items = trial.alarms(), trial.items()
    assert items, "nothing waits"
    result = trial.undo(items)
    if had_alarm and (items := trial.items()):
        result = trial.undo(items)
    assert trial.text == trial.versions[0], "the note is not as it was ruled"
    assert not result.has_findings(), "all is undone, and the undo has findings"
    assert not trial.items() and not trial.alarms(), "all is undone, and something waits"


def rollback_is_undo(folder, seed, story):
    """Both give the same bytes, also after earlier and later changes to other lines."""
    trial = Trial(folder, seed, story)
    footprints = []

    def is_apart(text):
        old, new = trial.lines_of(trial.text), trial.lines_of(text)
        if texts(old) - texts(new) and trial.alarms():
            return False  # one alarm, and so one item, would hold the losses of two changes
        footprint = Footprint(old, new)
        if is_free := all(map(footprint.is_apart_from, footprints)):
            footprints.append(footprint)
        return is_free

    made = [(trial.text, trial.change(is_apart)) for _ in range(trial.dice.randint(1, 4))]
    made = [(before, change) for before, change in made if change]
    index = trial.dice.randrange(len(made))
    (before, change), own, now = made[index], footprints[index].names, trial.text

    def names(item):
        return {trial.writer.name(text) for text in added(item) + removed(item)}

    items = [item for item in trial.smallest(trial.items()) if names(item) & own]
    assert items, f"no item waits for {change}"
    rolled = trial.copy("rolled")
    rolled.rollback(change)
    trial.undo(items)
    assert trial.text == rolled.text, "rollback and undo give other bytes"
    assert trial.text != now, "neither did anything"
    assert trial.text == before or made[index + 1 :], "the newest change is not undone to the byte"


def _add_a_line(trial):
    """One that says something by itself, directly in a section or as an entry."""
    if trial.has_entries:
        parent, line = trial.note, Node("entry", trial.writer.sentence())
    else:
        parent, line = trial.dice.choice(trial.note.having("section")), trial.writer.bullet()
    trial.writer.put_anywhere(parent, line)
    return line.text


def an_undo_approves_nothing(folder, seed, story):
    """A line that waited before it was lost waits the same way once it is back."""
    trial = Trial(folder, seed, story, LONG_TERM)
    trial.append(".gitmem/local.toml", 'guard = "off"\n')  # or the guest's line would not land
    is_urgent = {}
    for speaker in trial.dice.sample((chatting.guest, chatting.owner, None), 3):
        is_urgent[_add_a_line(trial)] = speaker is chatting.guest
        if speaker:
            trial.turn("add", speaker)
        else:
            trial.save("add", trial.rendered())
            trial.snapshot()

    def waiting():
        return {text: item.urgent for item in trial.items() for text in added(item)}

    assert waiting() == is_urgent, "the new lines do not wait as they should"
    way = trial.dice.choice(("restore", "restore", "undo", "undo", "rollback"))
    if way == "rollback":
        trial.snapshot()  # so that the next one holds the loss alone
    trial.lose_all()
    loss = trial.snapshot() if way == "rollback" or trial.writer.chance(0.5) else None
    if way == "restore":
        trial.restore()
    elif way == "rollback":
        trial.rollback(loss)
    else:
        trial.undo([item for item in trial.items() if item.urgent and removed(item)])
    now = waiting()
    for text, was_urgent in is_urgent.items():
        assert text in non_blank(trial.text), f"{text!r} is not back"
        assert text in now, f"{text!r} is back, and no longer waits"
        assert now[text] == was_urgent, f"{text!r} is back, and urgent is now {now[text]}"


def a_kept_removal_stays_gone(folder, seed, story):
    """No alarm lists it, and neither a restore nor the undo of a later loss brings it back."""
    trial = Trial(folder, seed, story)
    first = trial.lines_of(trial.text)
    for _ in range(trial.dice.randint(1, 3)):
        if any(trial.writer.some(lambda: trial.writer.remove(trial.note), 1, 2)):
            if trial.writer.chance(0.6):
                trial.turn("remove")
            else:
                trial.save("remove", trial.rendered())
            trial.keep(trial.items())
            assert not trial.alarms(), "an alarm stands, though all is kept"
    ruled = trial.lines_of(trial.text)
    gone = set(first) - set(ruled)
    trial.lose_all()
    later = set(trial.lines_of(trial.text))
    if trial.writer.chance(0.5):
        trial.snapshot()
    items = trial.items()
    listed = Counter(removed(*items)) - texts(ruled)
    assert not listed, f"kept removals are listed again: {list(listed)}"
    way = trial.dice.choice(("restore", "restore the note", "undo"))
    if way == "undo":
        trial.undo(items)
    else:
        trial.restore(*[trial.path] * (way == "restore the note"))
    now = trial.lines_of(trial.text)
    back = gone.intersection(now) - later
    assert not back, f"kept removals are back: {back}"
    is_bare = all(line.text.startswith("#") for line in ruled)  # then nothing was lost
    assert is_bare or any(line in now for line in ruled), "nothing at all is back"


def exit_0_means_all_was_applied(folder, seed, story):
    """For an undo and a rollback. A restore never has findings here, by the next law."""
    trial = Trial(folder, seed, story)
    changes = trial.writer.some(trial.change, 2, 4)
    now = trial.text
    items = list(trial.smallest(trial.items()))
    for number, item in enumerate(trial.dice.sample(items, min(len(items), 2))):
        other = trial.copy(f"undo{number}")
        if not other.undo([item]).has_findings():
            former = trial.versions if item.urgent else trial.versions[:1]
            assert_undone(trial, now, other.text, added(item), removed(item), former)

    # Of a change whose lines were edited again, `rollback` promises less.
    present, candidates = Counter(trial.lines_of(now)), []
    for change, (before, after) in zip(changes, itertools.pairwise(trial.versions), strict=True):
        old, new = Counter(trial.lines_of(before)), Counter(trial.lines_of(after))
        if not (new - old) - present and not (old - new) & present:
            candidates.append((change, before, texts(new - old), texts(old - new)))
    change, before, came, went = trial.dice.choice(candidates)
    if not trial.rollback(change).has_findings():
        assert_undone(trial, now, trial.text, came, went, [before, *trial.versions[:1]])
    else:
        assert change != changes[-1], "the newest change cannot be rolled back"


def restore_brings_a_lost_note_back(folder, seed, story):
    """After any overwrite, cut or deletion. All later lines stay, and no alarm does."""
    trial = Trial(folder, seed, story)
    if trial.writer.chance(0.3):
        trial.change()
        trial.memory.snapshot(accept=True)
    lost = trial.lines_of(trial.text)
    accidents = (trial.lose_all, trial.cut, trial.rewrite)
    (accident,) = trial.dice.choices(accidents, (3, 3, 1))
    accident()
    verified = trial.memory.verify()
    reported = {text for change in verified.changes for text in change.lost}
    assert verified.alarms or accident != trial.lose_all, "the note is lost without an alarm"
    if verified.alarms and trial.writer.chance(0.5):
        trial.snapshot()

    later = [] if trial.note is None else trial.lines_of(trial.text)
    if trial.writer.chance(0.6):
        part = trial.writer.entry() if trial.has_entries else trial.writer.section()
        more = render(Node("entries" if trial.has_entries else "note", "", [part]), trial.style)
        start = (trial.text or "").removesuffix("§\n").rstrip("\n")
        joint = "\n§\n" if trial.has_entries else "\n\n"
        trial.save("append", f"{start}{joint}{more}" if start else more)
        later += trial.lines_of(more)

    # An append that is recorded in one step with a small cut may make up for it.
    result = trial.restore(*[trial.path] * (not trial.alarms()))
    assert not result.has_findings(), "the restore has findings"
    assert_restored(trial, lost, later, reported, trial.path == DAILY)
    assert not trial.alarms(), "an alarm outlives the restore"


LAWS = (
    a_difference_waits,
    order_does_not_matter,
    undoing_all_gives_the_ruled_note,
    rollback_is_undo,
    an_undo_approves_nothing,
    a_kept_removal_stays_gone,
    exit_0_means_all_was_applied,
    restore_brings_a_lost_note_back,
)


def fault_of(law, seed, folder):
    """The notes, all that was done to them, and on the last line what went wrong; or None."""
    story = [f"{law.__name__}, seed {seed}"]
    try:
        law(folder, seed, story)
    except Exception as error:
        what = f"FAULT: {error}" if str(error) else f"FAULT: {error!r}"
        return "\n".join([*story, traceback.format_exc(limit=-2), what])
    return None
