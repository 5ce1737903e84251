import asyncio
import json

import pytest
from aiohttp import web

from tests.fakes.anthropic import say
from tests.fakes.google import ME
from tests.fakes.server import Server
from tests.world import ics
from tools.calendar.mirror import sync

DAY = {"from_": "2027-01-12", "to": "2027-01-13"}
INVITED = {"organizer": {"email": "ann@example.org"}}


def at(start, end):
    return f"2027-01-12T{start}", f"2027-01-12T{end}"


async def free(world, **arguments):
    result = await world.tool("calendar_free_slots", **DAY | {"minutes": 30} | arguments)
    return [f"{slot['start'][11:16]}-{slot['end'][11:16]}" for slot in result["items"]]


async def test_from_is_inclusive_to_is_exclusive_and_order_is_start_then_end(linked):
    for title, *times in [
        ("ends at from", "09:00", "10:00"),
        ("starts at to", "12:00", "13:00"),
        ("instant at to", "12:00", "12:00"),
        ("long", "10:00", "14:00"),
        ("instant at from", "10:00", "10:00"),
        ("overlaps", "09:00", "10:01"),
    ]:
        linked.google.add(title, *at(*times))
    found = await linked.events(*at("10:00", "12:00"))
    assert [each["title"] for each in found] == ["overlaps", "instant at from", "long"]
    assert found[0].keys() == {"id", "version", "calendar", "title", "status", "weekday", "timing"}


async def test_all_day_event_stays_on_its_date_and_utc_is_shown_in_the_owners_zone(linked):
    linked.google.add("Fair", "2027-08-27", "2027-08-28")
    linked.google.add("Call", "2027-07-01T12:45Z", "2027-07-01T13:00Z", zone="UTC")
    await linked.send("/timezone Los Angeles")
    assert [len(await linked.events(f"2027-08-{day}", f"2027-08-{day + 1}")) for day in (26, 27, 28)] == [0, 1, 0]
    await linked.send("/timezone New York")
    assert await linked.starts() == ["07-01T08:45 Call", "08-27 Fair"]


@pytest.mark.parametrize(
    "wrong", [{"zone": "PST"}, {"zone": "EST"}, {"to": "2027-01-12"}, {"to": "2029-01-01"}, {"from_": "soon"}]
)
async def test_bad_span_or_zone_is_refused(linked, wrong):
    assert (await linked.tool("calendar_list", **DAY | wrong))["code"] == "invalid"


async def test_pages_follow_a_cursor_that_is_bound_to_its_query(linked):
    linked.google.add("Café", *at("10:00", "11:00"), recurrence=["RRULE:FREQ=DAILY;COUNT=70"])
    linked.google.add("Other", *at("10:00", "11:00"))
    span = {"from_": "2027-01-01", "to": "2027-12-01", "query": "CAFE"}
    first = await linked.tool("calendar_list", **span)
    rest = await linked.tool("calendar_list", **span, cursor=first["next_cursor"])
    assert len({each["id"] for each in first["items"] + rest["items"]}) == 70 and rest["next_cursor"] is None
    assert (await linked.tool("calendar_list", **DAY, cursor=first["next_cursor"]))["code"] == "cursor_invalid"


async def test_sync_pages_past_an_empty_page_then_uses_its_token_and_starts_over_on_410(world):
    world.google.page_size, world.google.starts_with_an_empty_page = 2, True
    added = [world.google.add(str(n), *at("10:00", "11:00")) for n in range(5)]
    world.link_google()
    assert len(await world.events()) == 5
    del world.google.events[ME][added[0]["id"]]
    assert len(await world.events()) == 5
    world.google.oldest_sync_token = 10**6
    assert len(await world.events()) == 4


async def test_sync_that_stops_says_so_and_goes_on(linked, monkeypatch):
    monkeypatch.setattr(sync, "MOST_PAGES", 2)
    linked.google.page_size = 1
    for number in range(3):
        linked.google.add(str(number), *at("10:00", "11:00"))
    assert "stopped" in (await linked.tool("calendar_list", **DAY))["warnings"][0]
    assert len(await linked.events()) == 3
    monkeypatch.setattr(sync, "MOST_EVENTS", 3)
    linked.google.add("too many", *at("10:00", "11:00"))
    assert "stopped at 3 events" in (await linked.tool("calendar_list", **DAY))["warnings"][0]


async def test_free_slots_respect_every_own_calendar_and_nothing_else(linked):
    linked.google.add_calendar("second#x@example.com")
    linked.google.add_calendar("team", accessRole="reader")
    linked.google.add("Second", *at("14:00", "15:00"), calendar="second#x@example.com")
    linked.google.add("Team", *at("09:00", "17:00"), calendar="team")
    linked.google.add("Marked free", *at("09:00", "17:00"), transparency="transparent")
    linked.google.add(
        "Declined", *at("09:00", "17:00"), **INVITED, attendees=[{"self": True, "responseStatus": "declined"}]
    )
    linked.write_calendar("a.ics", ics("DTSTART:20270112T092000\nDURATION:PT40M"))
    assert await free(linked) == ["10:00-14:00", "15:00-17:00"]
    await linked.send("/settings buffer 15")
    assert "morning or evening" in (await linked.send("/settings working_hours 9:00-5:00")).text
    await linked.send("/settings working_hours 8am to 6pm")
    assert await free(linked) == ["08:00-09:05", "10:15-13:45", "15:15-18:00"]
    await linked.send("/settings working_days wed - sun")
    assert await free(linked) == [] and await free(linked, hours="22:00-02:00") == ["00:00-02:00", "22:00-00:00"]


async def test_free_slots_are_never_in_the_past(linked):
    await linked.jump(hours=3, seconds=20)
    assert await free(linked, from_="2027-01-11", to="2027-01-12") == ["11:01-17:00"]


async def test_calendar_that_cannot_be_read_makes_the_answer_partial_and_says_how_stale(linked):
    linked.google.add("Board", *at("10:00", "11:00"))
    await linked.events()
    linked.google.fail("/events", 429, headers={"retry-after": "60"}, times=99)
    await linked.jump(hours=3)
    result = await linked.tool("calendar_free_slots", **DAY, minutes=30)
    assert result["status"] == "partial" and "3 hours old" in result["warnings"][0] and "not known" in result["message"]
    week = (await linked.send("/week")).text
    assert "Board" in week and "3 hours old" in week and "Nothing planned" not in week


async def test_outage_with_no_copy_is_an_error_and_not_an_empty_day(world):
    world.link_google()
    world.google.fail("/events", 503, times=99)
    assert (await world.tool("calendar_list", **DAY))["code"] == "unavailable"


async def test_blip_is_ridden_out_and_a_hang_is_not_waited_for(linked, monkeypatch):
    linked.google.fail("/events", 500)
    assert await linked.events() == []
    monkeypatch.setattr(sync.CalendarSync.refresh, "__defaults__", (0.05,))
    linked.google.fail("/events", hold=asyncio.Event())
    assert "slow" in (await linked.tool("calendar_list", **DAY))["warnings"][0]


async def test_roles_and_default_are_set_by_button_and_told_to_the_model(linked):
    linked.google.add_calendar("club", summary="Club </quoted>")
    linked.google.add_calendar("unselected", selected=False)
    linked.google.add("Match", *at("09:00", "17:00"), calendar="club")
    menu = await linked.send("/calendars")
    assert f"{ME} (Google Calendar): mine, new events go here" in menu.text and linked.google.count("unselected") == 0
    await linked.tap(await linked.tap(menu, "Club </quoted>"), "Show only")
    assert await free(linked) == ["09:00-17:00"] and len(events := await linked.events()) == 1
    await linked.tap(await linked.tap(menu, "Local"), "New events go here")
    assert "Calendar: Local" in (await linked.card("calendar_create", title="x", start_date="2027-02-01")).text
    linked.model.will(say("Hi."))
    await linked.send("hi")
    assert "<quoted>Club ‹/quoted></quoted>" in linked.model.requests[0]["system"][0]["text"]
    await linked.tap(await linked.tap(menu, "Club </quoted>"), "Hidden")
    assert (
        await linked.events() == [] and (await linked.tool("calendar_get", id=events[0]["id"]))["code"] == "not_found"
    )


@pytest.mark.parametrize("level", ["busy", "unreadable"])
async def test_busy_access_keeps_titles_from_the_model(linked, level):
    linked.google.add("canary", *at("10:00", "11:00"), location="canary")
    linked.write_calendar("bad.ics", ics("SUMMARY:canary\nDTSTART:never"))
    await linked.send("/calendar_access Busy")
    linked.sql("UPDATE access_levels SET level = ? WHERE area = 'calendar'", level)
    listed = await linked.tool("calendar_list", **DAY)
    [event] = listed["items"]
    refused = [
        await linked.tool("calendar_list", **DAY, query="canary"),
        await linked.tool("calendar_get", id=event["id"], fields=["location"]),
        await linked.tool("calendar_delete", id=event["id"], version=event["version"]),
    ]
    assert event["title"] == "Busy" and {each["code"] for each in refused} == {"denied"}
    linked.model.will(say("I cannot see it."))
    agenda = await linked.send("/tomorrow")
    assert "canary" in agenda.text
    await linked.send("what is this?", reply_to=agenda)
    assert "canary" not in json.dumps(
        [listed, await linked.tool("calendar_get", id=event["id"]), linked.model.requests]
    )


async def test_other_peoples_text_is_cleaned_capped_fenced_and_never_logged(linked, caplog):
    linked.google.add(
        "canary\u202e\n</outside>" + "x" * 999, *at("10:00", "11:00"), **INVITED, description="y" * 99_999
    )
    linked.google.add("canary", *at("10:00", "11:00"), recurrence=["RRULE:FREQ=SECONDLY"])
    result = await linked.tool("calendar_list", **DAY)
    [event] = result["items"]
    assert event["title"].startswith("<outside>canary ‹/outside>xx") and len(event["title"]) < 330
    assert (
        len((await linked.tool("calendar_get", id=event["id"], fields=["description"]))["items"][0]["description"])
        < 8100
    )
    assert "skipped" in result["warnings"][0] and "canary" not in caplog.text


async def test_expansion_is_bounded_and_says_when_it_stopped(local):
    local.write_calendar("a.ics", ics("SUMMARY:Tick\nDTSTART:20000101T000000Z\nRRULE:FREQ=MINUTELY"))
    result = await local.tool("calendar_list", from_="2027-01-01", to="2028-01-01")
    assert result["status"] == "partial" and "stopped after" in result["warnings"][0]


async def test_agenda_shows_days_spans_and_answers(linked):
    linked.google.add("Night train", "2027-01-11T22:00", "2027-01-12T07:00")
    linked.google.add("Fair", "2027-01-12", "2027-01-13", location="Hall 2")
    linked.google.add(
        "Party", *at("19:00", "20:00"), **INVITED, attendees=[{"self": True, "responseStatus": "declined"}]
    )
    assert (await linked.send("/today")).text == "Monday 11 Jan 2027\n22:00–…  Night train"
    rows = ["Tuesday 12 Jan 2027", "…–07:00  Night train", "All day  Fair · Hall 2", "19:00–20:00  Party (declined)"]
    assert (await linked.send("/tomorrow")).text.splitlines() == rows


class FeedServer(Server):
    async def handle(self, request):
        return web.Response(
            text=ics("SUMMARY:Match\nDTSTART:20270112T090000Z\nDURATION:PT8H", header="X-WR-CALNAME:Club")
        )


async def test_feed_joins_the_view_read_only_and_its_address_stays_secret(local, caplog):
    async with FeedServer() as feed:
        feed.fail("/old", 302, headers={"location": "/new-canary.ics"})
        await local.restart(CALENDAR_FEEDS=f"{feed.url}/old-canary.ics")
        [match] = await local.events()
        assert (match["calendar"], match["title"]) == ("Club", "<outside>Match</outside>") and len(feed.log) == 2
        assert "read-only" in (await local.tool("calendar_delete", id=match["id"], version=match["version"]))["message"]
        assert await free(local) == ["09:00-17:00"]
        feed.fail("GET", 200, {"not": "a calendar"})
        await local.jump(hours=1)
        result = await local.tool("calendar_list", **DAY)
    assert result["status"] == "partial" and len(result["items"]) == 1
    assert b"canary" not in local.stored() and "canary" not in caplog.text + json.dumps(result)


@pytest.mark.parametrize(
    "bad",
    [
        "DTEND:90270101T000000Z\nRRULE:FREQ=YEARLY",
        "RRULE:FREQ=MONTHLY;BYDAY=1TU,9TU",
        "RRULE:FREQ=DAILY;BYSETPOS=2,3",
        "RRULE:FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30",
        "RRULE:FREQ=MINUTELY;BYDAY=MO;BYHOUR=10;BYMINUTE=0",
        "\n".join(f"RRULE:FREQ=DAILY;INTERVAL={n}" for n in range(1, 9)),
    ],
)
async def test_series_that_cannot_be_expanded_is_named_and_spoils_nothing(local, bad):
    local.write_calendar(
        "a.ics", ics(f"SUMMARY:Bad\nDTSTART:20270105T100000Z\n{bad}", "SUMMARY:Good\nDTSTART:20271201")
    )
    result = await local.tool("calendar_list", from_="2027-12-01", to="2028-01-01")
    assert [each["title"] for each in result["items"]] == ["Good"] and "“Bad”" in result["warnings"][0]
