"""Hours as people type them."""

import random
from datetime import timedelta

import pytest

from tools.core.errors import Failure
from tools.core.time.hours import parse_clocks, parse_daytime_hours, parse_hours, show_hours


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("11-6am", "23:00-06:00"),
        ("1-5pm", "13:00-17:00"),
        ("9-5pm", "09:00-17:00"),
        ("9am-5", "09:00-17:00"),
        ("10 P.M. to 6:30", "22:00-06:30"),
        ("12-6am", "00:00-06:00"),
        ("22-7", "22:00-07:00"),
        ("9-12", "09:00-12:00"),
        ("8.30–17", "08:30-17:00"),
    ],
)
def test_hours_are_read_as_meant(typed, meant):
    assert show_hours(parse_hours(typed)) == meant


@pytest.mark.parametrize("typed", ["9-5", "9:00-5:00", "09:00-5:30", "12:30-4", "1-5", "2:00-6:00"])
def test_working_hours_that_could_be_morning_or_evening_are_not_guessed(typed):
    with pytest.raises(Failure, match="morning or evening"):
        parse_daytime_hours(typed)


def test_bare_hour_after_a_later_one_is_not_guessed():
    with pytest.raises(Failure, match="“5” could be morning or evening"):
        parse_clocks(["9", "5"])


def test_what_is_shown_reads_back():
    chance = random.Random(1)
    for _ in range(2000):
        start = timedelta(minutes=15 * chance.randrange(96))
        hours = start, start + timedelta(minutes=15 * chance.randint(1, 95))
        assert parse_hours(show_hours(hours)) == hours
