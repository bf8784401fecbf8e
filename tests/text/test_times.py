import time

import pytest

from gitmem import BadInput
from gitmem.text.times import DAY, parse_when

NOW = 1_798_200_000.0


@pytest.mark.parametrize(
    "text", ["last mon", "3m", "5 m ago", "last w", "last s", "and", "2026-12"]
)
def test_a_time_that_could_mean_two_things_is_refused(text):
    with pytest.raises(BadInput):
        parse_when(text, NOW)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("3 min", 180), ("2mo", 60 * DAY), ("last month", 30 * DAY), ("2w", 14 * DAY)],
)
def test_a_short_unit_with_one_meaning_is_read(text, seconds):
    assert NOW - parse_when(text, NOW) == seconds


def test_the_hour_that_comes_twice_needs_its_zone(monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        try:
            with pytest.raises(BadInput, match="clocks"):
                parse_when("2026-10-25T02:30", NOW)
            assert parse_when("2026-10-25T02:30+01:00", NOW) == 1_792_891_800
        finally:
            patched.undo()
            time.tzset()
