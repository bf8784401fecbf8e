"""An item that a ruling on another one has changed."""

import pytest

from gitmem import BadInput, Refused

PATH = "memory/topics/trips.md"
OTHERS = "# Trips\n\n## Oslo\n" + "".join(f"- Day {n} is planned already.\n" for n in range(12))
HEADING, TRAIN, HOTEL = "## Ghent\n", "- Take the early train.\n", "- The hotel has no lift.\n"


def remove_in_two_steps(home):
    """The train goes first, and its heading later. Returns the two items."""
    home.edit(PATH, OTHERS + HEADING + TRAIN + HOTEL)
    home.ada.inbox_keep([item.id for item in home.items()])
    home.swap(PATH, TRAIN, "")
    home.edit(PATH, OTHERS)
    return home.item("train"), home.item("Ghent")


@pytest.mark.parametrize("name", ["id", "n", "all"])
def test_it_still_means_the_lines_that_were_shown(home, name):
    train, rest = remove_in_two_steps(home)
    home.ada.inbox_undo(train.id)
    assert home.ada.inbox_show(rest.id).item.files[0].removed == [HOTEL.strip()]
    result = home.ada.inbox_undo(str(getattr(rest, name, name)))
    assert home.read(PATH) == OTHERS + HEADING + TRAIN + HOTEL
    assert not result.has_findings() and result.waiting == 0


def test_nothing_is_done_if_none_of_it_is_left(home):
    train, rest = remove_in_two_steps(home)
    home.ada.inbox_undo(train.id)
    home.ada.inbox_undo(home.item("hotel").id)
    ran = home.cli("inbox", "undo", rest.id, "--by", "Ada")
    assert ran.code == 0 and "none of it waits" in ran.out + ran.err
    assert home.read(PATH) == OTHERS + HEADING + TRAIN + HOTEL
    with pytest.raises(BadInput, match="none of it waits"):
        home.ada.inbox_show(rest.id)


@pytest.mark.parametrize("record", ["edit", "write"])
def test_it_is_refused_once_the_file_has_changed_otherwise(home, record):
    train, rest = remove_in_two_steps(home)
    home.ada.inbox_undo(train.id)
    getattr(home, record)(PATH, home.read(PATH) + "- Bring an umbrella.\n")
    with pytest.raises(BadInput, match="No item"):
        home.ada.inbox_keep(rest.id)
    with pytest.raises(Refused, match="has changed"):
        home.ada.inbox_keep(str(rest.n))


def test_what_is_remembered_has_no_words_and_may_be_damaged(home):
    train, rest = remove_in_two_steps(home)
    home.ada.inbox_undo(train.id)
    (state,) = home.root.glob(".gitmem/**/inbox-earlier")
    assert rest.id in state.read_text() and "hotel" not in state.read_text()
    state.write_text('{"x": 1}')
    with pytest.raises(BadInput, match="No item"):
        home.ada.inbox_undo(rest.id)
    assert not home.ada.inbox_undo(home.item("hotel").id).has_findings()
