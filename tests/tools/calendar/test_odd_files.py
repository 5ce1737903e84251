"""Zones, rules and charsets that only some calendar programs write."""

import calendar
from datetime import UTC, date, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tools.calendar.test_ical import MADE_UP_ZONE, YEAR, spans
from tests.world import BERLIN, ics
from tools.calendar import views
from tools.calendar.adapters import google_json
from tools.calendar.ical.editor import Editor
from tools.calendar.ical.reader import EventReader
from tools.calendar.model import patches, series
from tools.calendar.model.events import Patch, Repeat
from tools.calendar.model.timing import AllDay, Timed
from tools.calendar.provider import Target
from tools.core.errors import Failure
from tools.core.time.defined_zones import Period, defined_zone
from tools.core.time.recurrence import RepeatRule

EDITOR = Editor(EventReader(), YEAR[0])
FLAG = "X-MICROSOFT-CDO-ALLDAYEVENT:TRUE"


def zone(spring, autumn):
    """In the manner of Lotus Notes."""
    return f"""BEGIN:VTIMEZONE
    TZID:Works
    BEGIN:STANDARD
    DTSTART:19501001T020000
    TZOFFSETFROM:+0200
    TZOFFSETTO:+0100
    RRULE:FREQ=YEARLY;BYMINUTE=0;BYHOUR=2;{autumn}
    END:STANDARD
    BEGIN:DAYLIGHT
    DTSTART:19500301T020000
    TZOFFSETFROM:+0100
    TZOFFSETTO:+0200
    RRULE:FREQ=YEARLY;BYMINUTE=0;BYHOUR=2;{spring}
    END:DAYLIGHT
    END:VTIMEZONE"""


AN_HOUR_OFF = zone("BYDAY=-1SU;BYMONTH=3", "BYDAY=-1SU;BYMONTH=10")
LIKE_NO_OTHER = zone("BYDAY=1SU;BYMONTH=5", "BYDAY=1SU;BYMONTH=9")
WEEKLY = "UID:a\nDTSTART;TZID=Works:20270427T090000\nDTEND;TZID=Works:20270427T100000\nRRULE:FREQ=WEEKLY;COUNT=3"


def only(content):
    read = EventReader().read(content if isinstance(content, bytes) else content.encode(), "a.ics")
    assert read.skipped == []
    [event] = read.events
    return event


def test_zone_that_is_an_hour_off_an_iana_zone_is_that_zone_but_in_that_hour():
    assert ZoneInfo(only(ics(WEEKLY, header=AN_HOUR_OFF)).timing.zone).utcoffset(datetime(2027, 7, 1)).seconds == 7200
    # By this file the clocks have gone back at 02:30, and in Berlin they have not.
    night = only(ics("DTSTART;TZID=Works:20271031T023000", header=AN_HOUR_OFF))
    assert night.timing.start == datetime(2027, 10, 31, 1, 30, tzinfo=UTC)


def test_series_follows_its_files_own_zone_and_is_shown_on_the_owners_clock():
    file = ics(WEEKLY, header=LIKE_NO_OTHER)
    assert spans(file) == ["04-27 10:00 1h", "05-04 09:00 1h", "05-11 09:00 1h"]
    assert views.when(only(file).timing, BERLIN) == "Tuesday 27 Apr 2027, 10:00–11:00"


@pytest.mark.parametrize("rules", [["FREQ=DAILY"], ["FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"], ["FREQ=YEARLY"] * 6])
def test_definition_that_would_be_costly_to_follow_is_refused(rules):
    with pytest.raises(ValueError, match="rule"):
        defined_zone([Period(timedelta(), timedelta(hours=1), datetime(1601, 1, 1), rule) for rule in rules])


def test_series_does_not_follow_an_iana_zone_that_was_the_same_only_at_first():
    before_2007 = MADE_UP_ZONE.replace("1SU;BYMONTH=11", "-1SU;BYMONTH=10").replace("2SU;BYMONTH=3", "1SU;BYMONTH=4")
    yearly = "DTSTART;TZID=Customized Time Zone:20050320T090000\nRRULE:FREQ=YEARLY"
    assert spans(ics(yearly, header=before_2007)) == ["03-20 15:00 0h"]


def test_series_in_its_files_own_zone_can_be_edited_and_copied():
    content = ics(WEEKLY, header=LIKE_NO_OTHER).encode()
    event = only(content)
    without_second, _ = EDITOR.delete(content, Target(event, "20270504T070000Z"))
    assert spans(without_second) == ["04-27 10:00 1h", "05-11 09:00 1h"]
    later = Patch(timing=event.timing.moved_to(datetime(2027, 4, 27, 11)), repeat=event.repeat)
    for written in (EDITOR.update(content, Target(event), later), EDITOR.create("b", later, outside=False)):
        assert spans(written) == ["04-27 12:00 1h", "05-04 11:00 1h", "05-11 11:00 1h"]


def test_google_takes_one_event_from_a_files_own_zone_and_refuses_a_series():
    event = only(ics(WEEKLY, header=LIKE_NO_OTHER))
    body = google_json.changed_fields(Patch(timing=event.timing), {}, None, "")
    assert body["start"] == {"dateTime": "2027-04-27T09:00:00+01:00", "timeZone": "UTC"}
    with pytest.raises(Failure, match="Google cannot hold"):
        google_json.changed_fields(Patch(timing=event.timing, repeat=event.repeat), {}, None, "")


@settings(max_examples=50, derandomize=True)
@given(st.sampled_from([(3, 28), (10, 31)]), st.integers(1997, 2100), st.integers(-7 * 48, 48))
def test_defined_zone_keeps_the_clock_of_the_iana_zone_with_the_same_rules(day, year, half_hours):
    one, two = timedelta(hours=1), timedelta(hours=2)
    own = defined_zone(
        [
            Period(one, two, datetime(1981, 3, 29, 2), "FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU"),
            Period(two, one, datetime(1981, 9, 27, 3), "FREQ=YEARLY;BYMONTH=9;BYDAY=-1SU;UNTIL=19950924T010000Z"),
            Period(two, one, datetime(1996, 10, 27, 3), "FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU"),
        ]
    )
    for local in (datetime(year, *day) + timedelta(minutes=30 * half_hours), datetime(1995, 10, 1)):
        assert own.utcoffset(local) == BERLIN.utcoffset(local)


@pytest.mark.parametrize(
    ("tzid", "july"),
    [
        ("(UTC+01:00) Amsterdam, Berlin, Bern, Rome, Stockholm, Vienna", "09:00"),
        ("(GMT+01.00) Brüssel, Kopenhagen, Madrid, Paris", "09:00"),
        ("(GMT) Greenwich Mean Time : Dublin, Edinburgh, Lisbon, London", "10:00"),
        ("(UTC-05:00) Eastern Time (US & Canada)", "15:00"),
        ("(UTC-06:00) Central America", "17:00"),
        ("(UTC-07:00) Arizona", "18:00"),
        ("GMT+0100", "10:00"),
        ("UTC-3", "14:00"),
        ("+05:30", "05:30"),
        ("CET", "09:00"),
    ],
)
def test_zone_given_by_an_offset_or_a_display_name(tzid, july):
    assert spans(ics(f'DTSTART;TZID="{tzid}":20270701T090000')) == [f"07-01 {july} 0h"]


@pytest.mark.parametrize("tzid", ["(UTC+01:00) Somewhere", "(UTC+09:00) Berlin", "EST"])
def test_name_that_leaves_summer_time_open_is_not_guessed(tzid):
    [reason] = EventReader().read(ics(f'DTSTART;TZID="{tzid}":20270701T090000').encode(), "a").skipped
    assert "is unknown" in reason


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (
            "DTSTART;TZID=Tokyo Standard Time:20270303T000000\nDTEND;TZID=Tokyo Standard Time:20270305T000000",
            ["03-03 00:00 48h"],
        ),
        ("DTSTART;TZID=Nowhere:20270303T000000\nDTEND;TZID=Nowhere:20270303T235900", ["03-03 00:00 24h"]),
        ("DTSTART:20270302T230000Z\nDTEND:20270303T230000Z", ["03-03 00:00 24h"]),
        ("DTSTART:20270303T080000Z\nDTEND:20270304T080000Z", ["03-03 00:00 24h"]),
        ("DTSTART:20270303T080000Z\nDTEND:20270303T090000Z", ["03-03 09:00 1h"]),
        (
            "DTSTART;VALUE=DATE:20270303\nRRULE:FREQ=DAILY;UNTIL=20270304T230000Z\nEXDATE:20270303T230000Z",
            ["03-03 00:00 24h", "03-05 00:00 24h"],
        ),
    ],
)
def test_outlooks_all_day_flag(times, expected):
    assert spans(ics(f"{times}\n{FLAG}")) == expected


def test_flagged_days_can_be_given_a_time_or_lose_an_occurrence():
    days = f"UID:a\nDTSTART;TZID=Asia/Tokyo:20270303T000000\nDTEND;TZID=Asia/Tokyo:20270304T000000\n{FLAG}"
    content = ics(days).encode()
    noon = datetime(2027, 3, 3, 12, tzinfo=UTC)
    timed = Patch(timing=Timed(start=noon, end=noon + timedelta(days=1), zone="UTC"))
    assert spans(EDITOR.update(content, Target(only(content)), timed)) == ["03-03 13:00 24h"]
    content = ics(f"{days}\nRRULE:FREQ=DAILY;COUNT=2").encode()
    rest, _ = EDITOR.delete(content, Target(only(content), "20270304"))
    assert spans(rest) == ["03-03 00:00 24h"] and b"DTSTART;VALUE=DATE:20270303" in rest


def days_of(rule, first, since=None, most=4):
    first = datetime.fromisoformat(first)
    starts = RepeatRule.parse(rule).starts(first, BERLIN, since or first)
    return [f"{start:%Y-%m-%d}" for start in islice(starts, most)]


@pytest.mark.parametrize(
    ("rule", "first", "following"),
    [
        ("RSCALE=GREGORIAN;FREQ=MONTHLY;COUNT=3", "2027-01-31", ["2027-03-31", "2027-05-31"]),
        ("RSCALE=GREGORIAN;FREQ=MONTHLY;SKIP=BACKWARD;COUNT=3", "2027-01-31", ["2027-02-28", "2027-03-31"]),
        ("RSCALE=GREGORIAN;FREQ=MONTHLY;SKIP=FORWARD;UNTIL=20270401", "2027-01-31", ["2027-03-01", "2027-03-31"]),
        (
            "RSCALE=GREGORIAN;FREQ=MONTHLY;BYMONTHDAY=30,31;SKIP=BACKWARD;COUNT=3",
            "2027-01-31",
            ["2027-02-28", "2027-03-30"],
        ),
        ("RSCALE=GREGORIAN;FREQ=YEARLY;SKIP=FORWARD;COUNT=2", "2028-02-29", ["2029-03-01"]),
        ("FREQ=YEARLY;BYMONTHDAY=14;COUNT=3", "2027-05-14", ["2028-05-14", "2029-05-14"]),
        ("FREQ=YEARLY;BYMONTHDAY=13;BYDAY=FR;COUNT=2", "2026-02-13", ["2026-03-13"]),
    ],
)
def test_odd_rules(rule, first, following):
    assert days_of(rule, first) == [first, *following]


@settings(max_examples=60, derandomize=True)
@given(st.integers(28, 31), st.integers(2025, 2060), st.integers(1, 12))
def test_skip_moves_a_missing_day_in_any_later_month(day, year, month):
    rule, since = "RSCALE=GREGORIAN;FREQ=MONTHLY;SKIP=", datetime(year, month, 2)
    last = date(year, month, min(day, calendar.monthrange(year, month)[1]))
    moved = last + timedelta(days=last.day < day)
    assert days_of(rule + "BACKWARD", f"2024-01-{day}", since, 1) == [str(last)]
    assert days_of(rule + "FORWARD", f"2024-01-{day}", datetime(moved.year, moved.month, moved.day), 1) == [str(moved)]


def test_skip_is_told_in_words_and_another_calendar_is_refused():
    rule = RepeatRule.parse("RSCALE=GREGORIAN;FREQ=MONTHLY;BYMONTHDAY=31;SKIP=BACKWARD")
    assert rule.describe(BERLIN) == "every month on the 31st day, or on the last day of a shorter month"
    with pytest.raises(Failure, match="RSCALE"):
        RepeatRule.parse("RSCALE=HEBREW;FREQ=YEARLY")


@pytest.mark.parametrize(
    "timing",
    [
        Timed(
            start=datetime(2027, 1, 12, 14, tzinfo=UTC), end=datetime(2027, 1, 12, 15, tzinfo=UTC), zone="America/Lima"
        ),
        Timed(start=datetime(2027, 1, 12, tzinfo=UTC), end=datetime(2027, 1, 12, 1, tzinfo=UTC), zone="UTC"),
        AllDay(start_date=date(2027, 1, 12), end_date=date(2027, 1, 13)),
    ],
)
def test_cut_series_is_described_without_the_day_of_the_cut(timing):
    cut = timing.moved_to(timing.local_start + timedelta(days=3)).slot
    before, _ = series.divided(timing, Repeat(rules=("FREQ=DAILY",)), cut)
    assert views.repeats(before, timing) == "every day, until Thursday 14 Jan 2027"


@pytest.mark.parametrize("charset", ["cp1252", "utf-16"])
def test_file_in_another_charset_is_read_and_an_edit_loses_nothing(charset):
    text = ics("UID:a\nSUMMARY:Grünschnitt\nDTSTART:20270701", "UID:b\nSUMMARY:Bücher\nX-NOTE:Tür 2\nDTSTART:20270702")
    content = text.encode(charset)
    first, second = EventReader().read(content, "a").events
    assert (first.title, second.title) == ("Grünschnitt", "Bücher")
    edited = EDITOR.update(content, Target(first), Patch(title="Сад 🌳"))
    assert [event.title for event in EventReader().read(edited, "a").events] == ["Сад 🌳", "Bücher"]
    assert text[text.index("BEGIN:VEVENT\r\nUID:b") :] in edited.decode()


def test_line_in_another_charset_does_not_garble_a_file_in_utf8():
    content = ics("SUMMARY:Сад\nDTSTART:20270701", "SUMMARY:Bücher\nDTSTART:20270702").encode()
    mixed = content.replace("ü".encode(), "ü".encode("cp1252"))
    assert [event.title for event in EventReader().read(mixed, "a").events] == ["Сад", "Bücher"]


def test_patch_makes_an_event_busy_and_can_be_taken_back():
    content = ics("UID:a\nDTSTART:20270701\nTRANSP:TRANSPARENT\nX-MICROSOFT-CDO-BUSYSTATUS:FREE").encode()
    event, busy = only(content), Patch(busy=True)
    assert only(EDITOR.update(content, Target(event), Patch.model_validate({"title": "x", "free": False}))).free
    after = only(EDITOR.update(content, Target(event), busy))
    assert patches.matches(busy, after, after.timing, BERLIN) and not patches.matches(busy, event, event.timing, BERLIN)
    assert patches.reverse(busy, event, event.timing) == Patch(busy=False)
    assert google_json.changed_fields(busy, {}, None, "") == {"transparency": "opaque"}


@pytest.mark.parametrize(
    ("lines", "reaches_2027"),
    [
        ("", False),
        ("RRULE:FREQ=WEEKLY;COUNT=10", False),
        ("RRULE:FREQ=SECONDLY;UNTIL=20150101", False),
        ("RRULE:FREQ=YEARLY;COUNT=20", True),
        ("RRULE:FREQ=WEEKLY", True),
        ("RDATE:20270601T090000", True),
        ("RECURRENCE-ID:20270601T090000", True),
        ("DURATION:P5000D", True),
        ("DTEND:soon", True),
    ],
)
def test_how_far_an_unreadable_event_may_reach(lines, reaches_2027):
    [(_, end)] = EventReader().read(ics(f"DTSTART;TZID=Mars:20140409T090000\n{lines}").encode(), "a").skipped_spans
    assert (end > YEAR[0].timestamp()) == reaches_2027


async def test_unreadable_event_casts_doubt_only_on_its_own_days(local):
    past, coming = (f"SUMMARY:Call {year}\nDTSTART;TZID=Mars:{year}0409T090000" for year in (2014, 2027))
    local.write_calendar("a.ics", ics(past, coming, WEEKLY, header=LIKE_NO_OTHER))
    assert "Nothing planned" in (await local.send("/today")).text
    assert await local.starts("2027-04-20", "2027-05-05") == ["04-27T10:00 ", "05-04T09:00 "]
    then = await local.tool("calendar_list", from_="2014-04-09", to="2014-04-10")
    assert then["status"] == "partial" and "Call 2014" in then["warnings"][0]
    assert "1 item in “Local” could not be read" in (await local.send("/open")).text
