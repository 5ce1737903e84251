"""What takes the owner's time: whole days, shared calendars, the other steps of a card, and the days after a trip."""

import random
from datetime import date, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from tests.tools.calendar.test_read import INVITED, FeedServer, at, free
from tests.tools.calendar.test_write import named
from tests.world import START, ics
from tools.calendar.read import trips
from tools.core.actions.dispatcher import Call
from tools.core.caller import Caller, Origin
from tools.core.time.hours import parse_hours
from tools.core.time.times import DAY, parse_until
from tools.core.time.zones import Trip, Whereabouts

BIRTHDAY = {"title": "Birthday", "start_date": "2027-01-12"}
QUESTION = "shared with you"


@pytest.mark.parametrize("calendar", [None, "Local"])
async def test_all_day_event_is_free_unless_asked_and_busy_changes_it(linked, calendar):
    card = await linked.card("calendar_create", **BIRTHDAY, calendar=calendar)
    assert "Marked free" in card.text
    await linked.tap(card, "Add")
    assert await free(linked) == ["09:00-17:00"]
    receipt = await linked.approve("calendar_update", **await named(linked), busy=True)
    assert "blocks the whole day" in receipt.text and await free(linked) == []
    await linked.tap(receipt, "Undo")
    assert await free(linked) == ["09:00-17:00"]
    start, end = at("10:00", "11:00")
    await linked.approve("calendar_update", **await named(linked), start=start, end=end)
    assert await free(linked) == ["09:00-10:00", "11:00-17:00"]
    await linked.approve("calendar_update", **await named(linked), busy=False)
    assert await free(linked) == ["09:00-17:00"]


async def test_button_switches_between_free_and_busy_and_only_busy_clashes(linked):
    linked.google.add("Board", *at("10:00", "11:00"))
    card = await linked.card("calendar_create", **BIRTHDAY)
    assert "Clashes" not in card.text
    await linked.tap(card, "Mark busy")
    assert "Clashes with Board" in linked.last.text and list(linked.last.buttons) == ["Add", "Mark free", "Cancel"]
    await linked.tap(linked.last, "Add")
    assert await free(linked) == []


async def test_whole_days_from_a_file_are_free_unless_it_says_busy(local):
    holidays = "SUMMARY:School holidays\nDTSTART;VALUE=DATE:20270112"
    away = "SUMMARY:Away\nDTSTART;VALUE=DATE:20270113\nTRANSP:OPAQUE"
    local.telegram.document("term.ics", ics(holidays, away).encode())
    await local.settle()
    assert local.last.text.count("Marked free") == local.last.text.count("Marked busy") == 1
    await local.tap(local.last, "Add")
    assert await free(local, to="2027-01-14") == ["09:00-17:00"]


async def test_shared_calendar_is_asked_about_once_and_then_blocks_time_and_nothing_else(unstarted):
    google = unstarted.google
    google.add_calendar("family", summary="Family", accessRole="writer")
    google.add_calendar("en.german#holiday@group.v.calendar.google.com", accessRole="reader")
    google.add_calendar("unselected", accessRole="reader", selected=False)
    google.add("Pick-up", *at("15:00", "16:00"), calendar="family")
    unanswered = [{"email": "family", "self": True, "responseStatus": "needsAction"}]
    google.add("Their party", *at("19:00", "20:00"), calendar="family", **INVITED, attendees=unanswered)
    unstarted.link_google()
    world = await unstarted.start()
    [question] = world.chat
    assert "“Family”" in question.text and question.silent and await free(world) == ["09:00-17:00"]
    await world.restart()
    await world.tap(question, "Blocks time")
    assert await free(world) == ["09:00-15:00", "16:00-17:00"] and world.chat == [question]
    assert "party" not in (await world.send("/open")).text
    assert "Family (Google Calendar): blocks time" in (await world.send("/calendars")).text
    card = await world.card("calendar_create", title="Client", start="2027-01-12T15:30", end="2027-01-12T16:30")
    assert "Clashes with Pick-up" in card.text and "Calendar: Family" not in card.text
    await world.jump(days=1, hours=6, minutes=55)
    assert not world.saying("🔔")


async def test_ten_shared_calendars_and_a_feed_are_one_question_with_six_buttons(unstarted):
    for number in range(10):
        unstarted.google.add_calendar(f"team{number}", summary=f"Team {number}", accessRole="reader")
    unstarted.google.add("Review", *at("09:00", "12:00"), calendar="team5")
    unstarted.link_google()
    async with FeedServer() as feed:
        world = await unstarted.start(CALENDAR_FEEDS=f"{feed.url}/club.ics")
        [question] = world.chat
        assert question.text.count("•") == 11 and list(question.buttons)[4:] == ["7 more", "None of them"]
        await world.tap(question, "7 more")
        for label in ("Team 5", "Team 4", "✓ Team 4", "Done"):
            await world.tap(question, label)
        assert "Blocks your time: Team 5\n" in question.text and question.buttons == {}
        assert await free(world) == ["12:00-17:00"]


async def test_calendar_that_appears_later_is_asked_about_unless_it_has_been_given_a_role(linked):
    linked.google.add_calendar("boss", summary="Boss", accessRole="reader")
    linked.google.add_calendar("club", summary="Club", accessRole="reader")
    await linked.tap(await linked.tap(await linked.send("/calendars"), "Boss"), "Mine")
    assert not linked.saying(QUESTION)
    await linked.jump(minutes=5)
    await linked.jump(minutes=5)
    [question] = linked.saying(QUESTION)
    assert "Club" in question.text and "Boss" not in question.text


async def clashes(world, *steps):
    calls = [Call(f"calendar_{tool}", arguments, f"{len(world.chat)}:{n}") for n, (tool, arguments) in enumerate(steps)]
    answers = await world.app.dispatcher.run(Caller(Origin.CHAT, "agent", world.clock.now()), calls)
    assert all(each.body["ok"] for each in answers)
    await world.settle()
    found = [line for line in world.last.text.splitlines() if "Clashes" in line]
    await world.tap(world.last, "Cancel")
    return [line.removeprefix("⚠️ Clashes with ").partition(",")[0] for line in found]


async def test_clashes_are_those_that_remain_once_the_whole_card_is_done(linked):
    ten, eleven = at("10:00", "11:00")
    linked.google.add("A", ten, eleven)
    linked.google.add("B", *at("11:00", "12:00"), recurrence=["RRULE:FREQ=DAILY;COUNT=3"])
    a, b, next_b = [await named(linked, n) for n in range(3)]
    new = ("create", {"title": "New", "start": ten, "end": eleven})
    a_to_eleven = ("update", a | {"start": eleven})
    assert await clashes(linked, a_to_eleven, ("update", b | {"start": ten})) == []
    assert await clashes(linked, new, ("delete", a)) == []
    assert await clashes(linked, new, ("update", a | {"busy": False})) == []
    assert await clashes(linked, new, new, ("update", a | {"title": "Renamed"})) == ["A"]
    assert await clashes(linked, a_to_eleven, ("delete", next_b | {"scope": "following"})) == ["B"]
    assert await clashes(linked, a_to_eleven, ("delete", next_b | {"scope": "all"})) == []
    series_to_ten = ("update", next_b | {"scope": "all", "start": "2027-01-13T10:00"})
    assert await clashes(linked, ("delete", a), series_to_ten, new) == ["B on this card"]


@pytest.mark.parametrize(("zone", "offset"), [("America/New_York", "-05:00"), ("Asia/Tokyo", "+09:00")])
async def test_days_after_a_trip_are_on_the_home_clock(linked, zone, offset):
    await linked.approve("timezone_set", zone=zone, until="2027-01-12")
    linked.google.add("There", f"2027-01-12T10:00{offset}", f"2027-01-12T11:00{offset}", zone=zone)
    linked.google.add("Back", "2027-01-13T09:00", "2027-01-13T10:00")
    linked.google.add("Dinner", "2027-01-13T20:00", "2027-01-13T21:00")
    linked.google.add("Day off", "2027-01-14", "2027-01-15")
    found = await linked.tool("calendar_free_slots", from_="2027-01-12", to="2027-01-15", minutes=30)
    assert [(each["start"][8:], each["end"][11:16]) for each in found["items"]] == [
        (f"12T09:00:00{offset}", "10:00"),
        (f"12T11:00:00{offset}", "17:00"),
        ("13T10:00:00+01:00", "17:00"),
    ]
    assert await free(linked, from_="2027-01-13", to="2027-01-14", hours="19-22") == ["19:00-20:00", "21:00-22:00"]
    assert await linked.starts("2027-01-13", "2027-01-14") == ["01-13T09:00 Back", "01-13T20:00 Dinner"]
    assert (await linked.send("/week")).text.split("\n\n")[1:4] == [
        "Tuesday 12 Jan 2027\n10:00–11:00  There",
        "Wednesday 13 Jan 2027 · Berlin time\n09:00–10:00  Back\n20:00–21:00  Dinner",
        "Thursday 14 Jan 2027 · Berlin time\nAll day  Day off",
    ]


async def test_evening_at_home_on_the_last_day_of_a_trip_is_not_lost(linked):
    await linked.approve("timezone_set", zone="Asia/Tokyo", until="2027-01-12")
    linked.google.add("Dinner", *at("20:00", "21:00"))
    assert (await linked.send("/tomorrow")).text.endswith("Tuesday 12 Jan 2027 · Berlin time\n20:00–21:00  Dinner")


def test_each_day_around_a_trip_has_its_hours_once_on_the_clock_that_counts():
    chance = random.Random(7)
    zones = [ZoneInfo(name) for name in ("Europe/Berlin", "America/Los_Angeles", "Asia/Kolkata", "Pacific/Auckland")]
    for _ in range(200):
        home, trip = chance.sample(zones, 2)
        last = date(2027, 1, 14) + chance.randrange(300) * DAY
        where = Whereabouts(home, (Trip(zone=trip, until=parse_until(last.isoformat(), trip)),))
        span = where.trips[0].until - 3 * DAY, where.trips[0].until + 3 * DAY
        found = trips.open_hours_by_stay(trips.stays(where, START), *span, parse_hours("09:00-17:00"), range(7))
        windows = [window for _, each in found for window in each]
        days = [start.astimezone(where.at(start)).date() for start, _ in windows]
        assert last in days and days == sorted(set(days))
        assert all(one[1] <= other[0] for one, other in pairwise(windows))
        for start, end in windows:
            assert 9 <= start.astimezone(where.at(start)).hour < 17 and end - start <= timedelta(hours=8)
