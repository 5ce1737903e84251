"""Files as calendar programs write them, and the rules that expand them."""

import calendar
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.world import BERLIN, ics
from tools.calendar.ical.reader import EventReader
from tools.calendar.model import free_slots
from tools.calendar.model.events import Event, Repeat
from tools.calendar.model.expansion import bounds, expand
from tools.calendar.model.timing import AllDay, Timed, overlaps
from tools.core.time.times import to_instant

YEAR = datetime(2027, 1, 1, tzinfo=UTC), datetime(2028, 1, 1, tzinfo=UTC)
MADE_UP_ZONE = """BEGIN:VTIMEZONE
TZID:Customized Time Zone
BEGIN:STANDARD
DTSTART:16010101T020000
TZOFFSETFROM:-0400
TZOFFSETTO:-0500
RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:16010101T020000
TZOFFSETFROM:-0500
TZOFFSETTO:-0400
RRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3
END:DAYLIGHT
END:VTIMEZONE"""


def spans(content):
    read = EventReader().read(content if isinstance(content, bytes) else content.encode(), "a.ics")
    assert read.skipped == []
    changed = {event.slot for event in read.events}
    found = (timing.span(BERLIN) for event in read.events for _, timing in expand(event, changed, *YEAR, BERLIN))
    return [
        f"{start.astimezone(BERLIN):%m-%d %H:%M} {(end - start).total_seconds() / 3600:g}h"
        for start, end in sorted(found)
    ]


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        ('DTSTART;TZID="Pacific Standard Time":20270701T090000\nDURATION:PT90M', ["07-01 18:00 1.5h"]),
        ("DTSTART;TZID=/mozilla.org/20070129_1/Asia/Tokyo:20270701T090000", ["07-01 02:00 0h"]),
        ("dtstart;tzid=europe/london:20270701t090000\ndtend:20270701T100000z", ["07-01 10:00 2h"]),
        (
            "DTSTART:20270327T090000\nDTEND:20270327T100000\nRRULE:FREQ=DAILY;COUNT=2",
            ["03-27 09:00 1h", "03-28 09:00 1h"],
        ),
        ("DTSTART;TZID=Europe/Berlin:20270327T090000\nDURATION:P1D", ["03-27 09:00 23h"]),
        ("DTSTART;VALUE=DATE:20270701", ["07-01 00:00 24h"]),
        ("DTSTART;VALUE=DATE:16040229\nRRULE:FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=-1", ["02-28 00:00 24h"]),
        (
            "DTSTART:20270701T090000Z\nRDATE;VALUE=PERIOD:20270601T090000Z/PT2H\nRDATE:20270701T090000Z",
            ["06-01 11:00 2h", "07-01 11:00 0h"],
        ),
        (
            "DTSTART;TZID=Europe/Berlin:20270701T090000\nRRULE:FREQ=DAILY;UNTIL=20270705\nEXDATE:20270701T070000Z,20270702T070000Z"
            "\nEXDATE;VALUE=DATE:20270703\nEXDATE;TZID=W. Europe Standard Time:20270704T090000",
            ["07-05 09:00 0h"],
        ),
        (
            "DTSTART;TZID=Customized Time Zone:20270310T090000\nRRULE:FREQ=WEEKLY;COUNT=2",
            ["03-10 15:00 0h", "03-17 14:00 0h"],
        ),
    ],
)
def test_times_as_programs_write_them(event, expected):
    assert spans(ics(event, header=MADE_UP_ZONE)) == expected


def test_change_to_all_later_occurrences():
    series = "UID:a\nDTSTART:20270701T090000\nRRULE:FREQ=DAILY;COUNT=4"
    onward = "UID:a\nRECURRENCE-ID;RANGE=THISANDFUTURE:20270703T090000\nDTSTART:20270703T110000\nDURATION:PT1H"
    assert spans(ics(onward, series)) == ["07-01 09:00 0h", "07-02 09:00 0h", "07-03 11:00 1h", "07-04 11:00 1h"]


@pytest.mark.parametrize("ending", [b"\r\n", b"\n", b"\r", b"\r\r\n"])
def test_bom_line_ends_and_a_fold_inside_a_character(ending):
    content = b"\xef\xbb\xbf" + ics("SUMMARY:Café\\, 2\nDTSTART:20270701").encode().replace(b"\xc3", b"\xc3\r\n ")
    assert [event.title for event in EventReader().read(content.replace(b"\r\n", ending), "a.ics").events] == [
        "Café, 2"
    ]


@pytest.mark.parametrize(
    "bad",
    [
        "",
        "DTSTART:20271301",
        "DTSTART;TZID=Mars:20270701T090000",
        "DTSTART:20270701\nRRULE:FREQ=SECONDLY",
        "DTSTART:20270701\nBEGIN:VEVENT\nDTSTART:20270701",
    ],
)
def test_one_bad_event_is_named_and_the_rest_load(bad):
    read = EventReader().read(ics(f"SUMMARY:Bad\n{bad}", "SUMMARY:Good\nDTSTART:20270701").encode(), "a.ics")
    assert read.events[-1].title == "Good" and [reason[:13] for reason in read.skipped] == ["a.ics: “Bad”:"]


async def test_of_two_copies_the_later_one_counts(local):
    local.write_calendar("a.ics", ics("UID:a\nSEQUENCE:2\nSUMMARY:New\nDTSTART:20270801"))
    local.write_calendar("b.ics", ics("UID:a\nSEQUENCE:1\nSUMMARY:Old\nDTSTART:20270701"))
    assert await local.starts() == ["08-01 New"] and await local.starts("2027-07-01", "2027-07-02") == []


ZONES = st.sampled_from(
    ["America/New_York", "Australia/Lord_Howe", "Asia/Kolkata", "America/St_Johns", "Pacific/Kiritimati"]
).map(ZoneInfo)
CHANGES = st.sampled_from(
    [date(2027, 3, 14), date(2027, 4, 4), date(2027, 10, 3), date(2027, 11, 7), date(2028, 2, 29)]
)


@given(ZONES, ZONES, CHANGES, st.integers(0, 47), st.integers(0, 30 * 60), st.integers(-72, 72), st.integers(1, 60))
def test_any_window_of_a_daily_series_holds_just_the_overlapping_days(
    zone, owner, day, half_hours, minutes, offset, hours
):
    first = datetime(2026, 1, 1) + timedelta(minutes=30 * half_hours)
    start, length = to_instant(first, zone), timedelta(minutes=minutes)
    event = Event(
        timing=Timed(start=start, end=start + length, zone=zone.key), repeat=Repeat(rules=("FREQ=DAILY;COUNT=900",))
    )
    since = datetime(day.year, day.month, day.day, tzinfo=UTC) + timedelta(hours=offset)
    window = since, since + timedelta(hours=hours)
    near = (to_instant(datetime.combine(day + timedelta(days=n), first.time()), zone) for n in range(-8, 9))
    expected = [(each, each + length) for each in near if overlaps((each, each + length), *window)]
    for rules in (event.repeat, Repeat(rules=("FREQ=DAILY",))):
        series = event.model_copy(update={"repeat": rules})
        assert [timing.span(owner) for _, timing in expand(series, (), *window, owner)] == expected
        assert all(bounds(series)[0] <= each.timestamp() <= bounds(series)[1] for each, _ in expected)


@given(ZONES, st.sampled_from([28, 29, 30, 31]), st.integers(2024, 2040), st.integers(1, 12))
def test_month_ends_and_leap_days_come_only_in_months_that_have_them(owner, day, year, month):
    first = date(2024, 1, day)
    event = Event(
        timing=AllDay(start_date=first, end_date=first + timedelta(days=1)), repeat=Repeat(rules=("FREQ=MONTHLY",))
    )
    days = calendar.monthrange(year, month)[1]
    window = (to_instant(datetime(year, month, 1) + timedelta(days=n), owner) for n in (0, days))
    assert [timing.start_date for _, timing in expand(event, (), *window, owner)] == (
        [date(year, month, day)] if day <= days else []
    )


stretches = st.lists(st.tuples(st.integers(0, 90), st.integers(1, 30)), max_size=6)


@given(stretches, stretches, st.integers(0, 3), st.integers(1, 9))
def test_free_slots_are_exactly_the_long_enough_runs_of_free_minutes(windows, busy, buffer, shortest):
    def spans_of(pairs):
        return [tuple(YEAR[0] + timedelta(minutes=n) for n in (start, start + length)) for start, length in pairs]

    open_minutes = {n for start, length in windows for n in range(start, start + length)}
    open_minutes -= {n for start, length in busy for n in range(start - buffer, start + length + buffer)}
    runs = [
        (n, next(k for k in range(200) if n + k not in open_minutes))
        for n in sorted(open_minutes)
        if n - 1 not in open_minutes
    ]
    found = free_slots.free_slots(
        spans_of(windows), spans_of(busy), timedelta(minutes=buffer), timedelta(minutes=shortest)
    )
    assert found == spans_of(run for run in runs if run[1] >= shortest)


@pytest.mark.parametrize(("sequence", "cancelled"), [(1, True), (2, False)])
def test_changed_occurrence_that_a_later_series_dropped_is_gone(sequence, cancelled):
    series = "UID:a\nSEQUENCE:2\nDTSTART:20270701\nRRULE:FREQ=DAILY;COUNT=2"
    changed = f"UID:a\nSEQUENCE:{sequence}\nRECURRENCE-ID:20270703\nDTSTART:20270704"
    assert EventReader().read(ics(series, changed).encode(), "a.ics").events[1].cancelled == cancelled


def test_broken_zone_definition_costs_only_its_events():
    zone = "BEGIN:VTIMEZONE\nTZID:Office\nBEGIN:XVTIMEZONE\nTZID:a\nEND:VTIMEZONE\nEND:VTIMEZONE"
    file = ics("UID:a\nDTSTART;TZID=Office:20270113T090000", "UID:b\nDTSTART:20270113T090000Z", header=zone)
    found = EventReader().read(file.encode(), "f")
    assert ([event.key for event in found.events], len(found.skipped)) == (["b"], 1)


async def test_date_in_the_third_century_costs_only_its_event(local):
    ancient = "UID:a\nSUMMARY:Old\nDTSTART;VALUE=DATE:20270113\nRDATE;VALUE=DATE:02270302"
    local.write_calendar("a.ics", ics(ancient, "UID:b\nSUMMARY:New\nDTSTART;VALUE=DATE:20270113"))
    found = await local.tool("calendar_list", from_="2027-01-13", to="2027-01-14")
    assert [each["title"] for each in found["items"]] == ["New"] and "out of range" in found["warnings"][0]
