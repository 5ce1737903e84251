from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.world import BERLIN, START
from tools.core.errors import Failure
from tools.reminders import grammar
from tools.reminders.schedule import Cron, Series, as_meant, describe, upcoming

ZONES = ["America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Santiago"]


def daily(kind, hour, minute, zone):
    if kind == "cron":
        return Cron(cron=f"{minute} {hour} * * *", zone=zone)
    return Series(first=datetime(2020, 1, 1, hour, minute), rrule="FREQ=DAILY", zone=zone)


def test_weekday_reminder_keeps_its_clock_time_over_a_change():
    [due] = upcoming(Cron(cron="0 9 * * 1-5", zone="Europe/Berlin"), datetime.fromisoformat("2026-10-23T09:00+02:00"))
    assert due.astimezone(BERLIN).isoformat() == "2026-10-26T09:00:00+01:00"


@pytest.mark.parametrize("kind", ["cron", "rrule"])
@pytest.mark.parametrize(("hour", "day"), [(1, "2026-11-01"), (2, "2027-03-14")])
def test_time_in_a_fold_or_gap_comes_once_from_whichever_minute_it_is_asked(kind, hour, day):
    schedule, start = daily(kind, hour, 30, "America/New_York"), datetime.fromisoformat(f"{day}T04:00Z")
    times = {upcoming(schedule, start + timedelta(minutes=minutes))[0] for minutes in range(0, 300, 5)}
    assert [due.date().isoformat() for due in sorted(times)].count(day) == 1


@given(
    st.sampled_from(["cron", "rrule"]),
    st.integers(0, 22),
    st.sampled_from([0, 15, 30]),
    st.sampled_from(ZONES),
    st.sampled_from(["2027-03-10", "2027-03-25", "2027-04-01", "2027-09-01", "2027-09-30", "2027-10-28", "2027-11-04"]),
)
def test_daily_reminder_comes_exactly_once_each_day(kind, hour, minute, zone, start):
    due, days = datetime.fromisoformat(start).replace(tzinfo=UTC), []
    for _ in range(8):
        [due] = upcoming(daily(kind, hour, minute, zone), due)
        local = due.astimezone(ZoneInfo(zone))
        assert 0 <= (local.hour - hour) * 60 + local.minute - minute <= 60
        days.append(local.date())
    assert days == [days[0] + timedelta(days=n) for n in range(8)]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("20m tea", {"in_minutes": 20}),
        ("in 1,5 Hours tea", {"in_minutes": 90}),
        ("1h30m tea", {"in_minutes": 90}),
        ("2d tea", {"in_minutes": 2880}),
        ("18:30 tea", {"at": "2027-01-11T18:30:00"}),
        ("at 7.15 tea", {"at": "2027-01-12T07:15:00"}),
        ("6:00 p.m. tea", {"at": "2027-01-11T18:00:00"}),
        ("12am tea", {"at": "2027-01-12T00:00:00"}),
        ("Tomorrow at 6 PM, tea", {"at": "2027-01-12T18:00:00"}),
        ("tomorrow tea", {"at": "2027-01-12T09:00:00"}),
        ("mon 7:00 tea", {"at": "2027-01-18T07:00:00"}),
        ("on Friday 12:30pm tea", {"at": "2027-01-15T12:30:00"}),
        ("2027-3-1 tea", {"at": "2027-03-01T09:00:00"}),
        ("every weekday 8:45 tea", {"cron": "45 8 * * 1-5"}),
        ("every Sunday tea", {"cron": "0 9 * * sun"}),
    ],
)
def test_grammar_reads(typed, meant):
    assert grammar.parse(typed, START, BERLIN) == {"text": "tea", **meant}


@pytest.mark.parametrize(
    "typed",
    [
        *("", "tea", "20m", "2 months tea", "tomorrow 9 tea", "tomorrow evening tea", "tomorrow 25:00 tea", "13pm tea"),
        *("01/02 tea", "2027-02-30 tea", "9:00 tomorrow tea", "monkey business", "tomorrow 9:00"),
        *("2d 9:00 tea", "0m tea", "99999w tea", "1h and 30m tea", "1h 30 tea"),
    ],
)
def test_grammar_does_not_guess(typed):
    assert grammar.parse(typed, START, BERLIN) is None


@pytest.mark.parametrize(
    "typed",
    [
        *("tomorrow around 5 call Ann", "tomorrow after 6 call", "fri of next week pay", "fri after next pay"),
        *("tomorrow call Ann at 5pm", "tomorrow @5pm call", "tomorrow in the evening call", "every mon, wed 18:00 gym"),
        *("every day 8:00 and 20:00 pills", "5pm Dec 3 pay rent", "9:00 15 March tax", "7:30 in the evening pills"),
        *("10:00 daily pills", "fri next week 15:00 tea", "9:00 on the 3rd tax"),
    ],
)
def test_more_of_the_time_inside_the_text_is_a_miss(typed):
    assert grammar.parse(typed, START, BERLIN) is None


@pytest.mark.parametrize("text", ["book a table for 7pm", "2 eggs", "order the sundae", "march on", "about 5 things"])
def test_text_after_a_whole_time_is_left_alone(text):
    assert grammar.parse(f"fri 9:00 {text}", START, BERLIN)["text"] == text


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("9:00 call Ann tomorrow", "tomorrow"),
        ("9:00 call Ann on Fri", "on Fri"),
        ("9:00 pay the tax 15 March", "15 March"),
        ("8pm pills every day", "every day"),
        ("8pm gym mondays", "mondays"),
        ("8pm pills everyday", "everyday"),
        ("9:00 call Ann 15.03", "15.03"),
        ("9:00 dentist 15/3", "15/3"),
        ("tomorrow call Ann at five", "at five"),
        ("20m stretch daily", "daily"),
        ("2d call Ann 5pm", "5pm"),
        ("15.03 tax return", "15.03"),
        ("tomorrow call Ann 17.30", "17.30"),
        ("every day 8:00 pills for a week", "for a week"),
    ],
)
def test_doubt_is_named(typed, words):
    assert grammar.parse(typed, START, BERLIN) is None and grammar.doubt(typed).startswith(f"“{words}”")


@pytest.mark.parametrize(
    "typed",
    [
        *("9:00 pack for tomorrow", "9:00 read Friday's minutes", "9:00 buy sun cream", "9:00 write the weekly report"),
        *("at 9.05 tea", "tomorrow 15.03 tea", "7.15 tea", "9.05pm tea", "20m call about tomorrow at 9:00"),
    ],
)
def test_what_only_looks_like_more_of_the_time_is_read(typed):
    assert grammar.parse(typed, START, BERLIN)


@pytest.mark.parametrize(
    ("typed", "due"),
    [
        ("pay by friday", "2027-01-15"),
        ("pay by Mon", "2027-01-11"),
        ("pay, due tomorrow", "2027-01-12"),
        ("pay tomorrow", "2027-01-12"),
        ("pay by 3rd of March", "2027-03-03"),
        ("pay by Jan 5", "2028-01-05"),
        ("pay due 2027-02-01", "2027-02-01"),
    ],
)
def test_task_gets_its_day(typed, due):
    assert grammar.parse_task(typed, START.date()) == {"text": "pay", "due_date": due}


def test_task_with_no_day_or_an_unclear_one_gets_none():
    for typed in ("read the book by Sun Tzu", "pack for tomorrow", "stop by the shop"):
        assert grammar.parse_task(typed, START.date()) == {"text": typed}
    for typed in ("pay by next friday", "pay by 01/02", "pay by 30 Feb", "pay by friday or else"):
        assert grammar.parse_task(typed, START.date()) is None
    for typed in ("pay by fri 5pm", "pay before friday", "pay before 3 March", "pay by 5pm"):
        assert grammar.parse_task(typed, START.date()) is None


@pytest.mark.parametrize(
    ("cron", "days", "words"),
    [
        ("0 9 31 * *", ["01-31", "02-28", "03-31"], "last day"),
        ("0 9 30 * *", ["01-30", "03-30", "04-30"], "A month with no day 30 is skipped"),
        ("0 9 1-7 * 1", ["02-01", "03-01", "04-05"], "first Monday"),
        ("0 9 21 * *", ["01-21", "02-21", "03-21"], "21st"),
    ],
)
def test_cron_rings_as_meant_or_says_how(cron, days, words):
    schedule = Cron(cron=as_meant(cron), zone=BERLIN.key)
    assert [f"{each:%m-%d}" for each in upcoming(schedule, START, 3)] == days and words in describe(schedule, BERLIN)


def test_monthly_rule_from_the_31st_says_that_it_skips_and_either_or_is_refused():
    monthly = Series(first=datetime(2027, 1, 31, 9), rrule="FREQ=MONTHLY", zone=BERLIN.key)
    assert "no day 31 is skipped" in describe(monthly, BERLIN)
    with pytest.raises(Failure, match="either"):
        as_meant("0 9 13 * 5")
