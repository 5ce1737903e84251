"""A sync's work follows what has changed."""

import pytest
from aiohttp import web

from tests.fakes.server import Server
from tests.tools.calendar.test_ical import MADE_UP_ZONE
from tests.world import ics
from tools.calendar.ical.parts import read_parts
from tools.calendar.ical.reader import EventReader

SERIES = "UID:a\nSUMMARY:Choir\nDTSTART:20270112T180000Z\nRRULE:FREQ=WEEKLY;COUNT=2"
MOVED = "UID:a\nSUMMARY:Choir\nRECURRENCE-ID:20270119T180000Z\nDTSTART:20270120T180000Z"
SINGLE = "UID:b\nSUMMARY:Dentist\nDTSTAMP:20270101T000000Z\nDTSTART;TZID=Customized Time Zone:20270113T090000"
ROWS = "SELECT rowid, json_extract(body, '$.title') FROM calendar_events ORDER BY rowid"


def read_again(before, after, reader=None):
    """The titles of the events that are read when a file has changed."""
    known = dict(read_parts(EventReader(), before.encode(), "a", ()))
    parts = read_parts(reader or EventReader(), after.encode(), "a", known)
    return sorted(event.title for _, found in parts if found for event in found.events)


@pytest.mark.parametrize(
    ("old", "new", "titles"),
    [
        ("DTSTAMP:20270101", "LAST-MODIFIED:20270102T000000Z\r\nDTSTAMP:20270102", []),
        ("PRODID:", "X-PUBLISHED:now\r\nPRODID:", []),
        ("Dentist", "Doctor", ["Doctor"]),
        ("20270120T", "20270121T", ["Choir", "Choir"]),
        ("TZOFFSETTO:-0500", "TZOFFSETTO:-0600", ["Choir", "Choir", "Dentist"]),
        ("PRODID:", "X-WR-TIMEZONE:Asia/Tokyo\r\nPRODID:", ["Choir", "Choir", "Dentist"]),
    ],
)
def test_only_what_may_read_differently_is_read_again(old, new, titles):
    file = ics(SERIES, SINGLE, MOVED, header=MADE_UP_ZONE)
    assert read_again(file, file.replace(old, new)) == titles


def test_order_is_no_change_and_a_new_address_of_the_owners_is():
    other = "UID:c\nSUMMARY:Fair\nDTSTART:20270301"
    assert read_again(ics(SERIES, other), ics(other, SERIES)) == []
    assert read_again(ics(other), ics(other), EventReader(addresses=["me@example.com"])) == ["Fair"]


async def test_copy_follows_a_file_through_changes_faults_and_its_removal(local):
    fair = "UID:c\nSUMMARY:Fair\nDTSTART:20270301"
    local.write_calendar("a.ics", ics(fair, SERIES, MOVED))
    local.write_calendar("a.ics.ics", ics("UID:d\nSUMMARY:Other\nDTSTART:20270401"))
    await local.events()
    untouched = [row for row in local.sql(ROWS) if row[1] != "Choir"]
    await local.restart()
    local.write_calendar("a.ics", ics(fair, SERIES))
    whole = ["01-12T19:00 Choir", "01-19T19:00 Choir", "03-01 Fair", "04-01 Other"]
    assert await local.starts() == whole and set(untouched) < set(local.sql(ROWS))
    for broken in ("<html>", ics(fair, "SUMMARY:Bad"), ics(fair).removesuffix("END:VCALENDAR\r\n")):
        local.write_calendar("a.ics", broken)
        assert len((await local.tool("calendar_list", from_="2027-01-01", to="2027-02-01"))["warnings"]) == 1
    local.write_calendar("a.ics", ics(fair, SERIES))
    assert await local.starts() == whole
    (local.workspace / "calendar" / "a.ics").unlink()
    assert await local.starts() == ["04-01 Other"]


class StampingFeed(Server):
    title = "Match"

    async def handle(self, request):
        stamp = f"DTSTAMP:20270101T0000{len(self.log):02}Z"
        events = (f"UID:{n}\n{stamp}\nSUMMARY:{title}\nDTSTART:20270301" for n, title in enumerate([self.title, "Cup"]))
        return web.Response(body=ics(*events, header="X-WR-CALNAME:Grün-Weiß").encode("cp1252"))


async def test_sync_that_finds_nothing_new_writes_nothing_and_the_copys_age_is_still_right(unstarted):
    async with StampingFeed() as feed:
        unstarted.link_google()
        world = await unstarted.start(CALENDAR_FEEDS=f"{feed.url}/a.ics")
        assert {each["calendar"] for each in await world.events()} == {"Grün-Weiß"}
        stored = world.sql("SELECT * FROM calendars"), world.sql(ROWS)
        await world.jump(minutes=40)
        assert len(feed.log) == 2 and (world.sql("SELECT * FROM calendars"), world.sql(ROWS)) == stored
        feed.title = "Final"
        world.google.fail("/events", 429, headers={"retry-after": "60"}, times=99)
        await world.jump(minutes=30)
        result = await world.tool("calendar_list", from_="2027-03-01", to="2027-03-02")
    assert "30 minutes old" in result["warnings"][0]
    assert world.sql(ROWS) == [stored[1][1], (3, "Final")]
