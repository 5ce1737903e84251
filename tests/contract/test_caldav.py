"""What is particular to CalDAV, against a real Radicale behind a proxy that can misbehave."""

import aiohttp
import pytest
from aiohttp import web

from tests.fakes.google import ME
from tests.fakes.server import Server

BOARD = {"title": "Board", "start": "2027-03-15T10:00", "end": "2027-03-15T11:00"}


class Proxy(Server):
    def __init__(self, behind):
        super().__init__()
        self._behind = behind
        self.abilities = "1, calendar-access"
        self.withholds = False

    async def handle(self, request):
        if self.withholds and request.method == "REPORT":
            return web.Response(status=207, text='<multistatus xmlns="DAV:"/>')
        url, body = self._behind + request.rel_url.raw_path, await request.read()
        async with aiohttp.request(
            request.method, url, headers=request.headers, data=body, allow_redirects=False
        ) as answer:
            headers = {name: answer.headers[name] for name in ("location", "etag") if name in answer.headers}
            return web.Response(
                status=answer.status, body=await answer.read(), headers=headers | {"dav": self.abilities}
            )


@pytest.fixture
async def proxy(radicale, caldav_app, unstarted):
    async with Proxy(radicale) as server:
        unstarted.settings |= {"CALDAV_URL": server.url, "MAIL_ADDRESS": ME}
        yield server
        await unstarted.stop()


@pytest.mark.parametrize("cut", ["", "work/"])
async def test_address_may_be_the_calendar_or_the_account(unstarted, caldav_app, cut):
    await caldav_app.put("board", *BOARD.values())
    world = await unstarted.start(CALDAV_URL=caldav_app.url.removesuffix(cut))
    assert await world.starts() == ["03-15T10:00 Board"]


async def test_lost_answer_is_looked_up(unstarted, proxy):
    world = await unstarted.start()
    proxy.fail("PUT", after=True)
    assert "Event added" in (await world.approve("calendar_create", **BOARD)).text and proxy.count("PUT") == 1


async def test_wrong_password_is_named_and_no_event_goes_to_another_calendar(unstarted, proxy):
    proxy.fail("PROPFIND", 401, times=99)
    world = await unstarted.start()
    world.write_calendar("own.ics", "BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART:20270101\nEND:VEVENT\nEND:VCALENDAR")
    assert "CALDAV_PASSWORD" in (await world.tool("calendar_create", **BOARD))["message"]


async def test_wrong_password_is_sent_twice_an_hour(unstarted, proxy):
    proxy.fail("PROPFIND", 401, times=99)
    world = await unstarted.start()
    await world.live(minutes=59)
    assert proxy.count("PROPFIND") == 2


async def test_password_does_not_follow_a_redirect_to_another_origin(unstarted, proxy):
    proxy.fail("PROPFIND", 301, headers={"location": f"{unstarted.google.url}/dav"}, times=99)
    world = await unstarted.start()
    assert "another host" in (await world.send("/today")).text and world.google.log == []


async def test_server_that_mails_guests_itself_gets_only_the_button_that_says_so(unstarted, caldav_app, proxy):
    proxy.abilities += ", calendar-auto-schedule"
    await caldav_app.put("board", *BOARD.values(), invited=True)
    world = await unstarted.start()
    card = await world.card("calendar_rsvp", id=(await world.events())[0]["id"], response="declined")
    assert list(card.buttons) == ["Decline and notify 1", "Cancel"]
    assert "cannot invite" in (await world.tool("calendar_create", **BOARD, guests=["ann@example.org"]))["message"]


async def test_event_that_is_listed_and_not_handed_over_is_a_gap_until_it_comes(unstarted, caldav_app, proxy):
    world = await unstarted.start()
    await caldav_app.put("board", *BOARD.values())
    proxy.withholds = True
    assert (await world.tool("calendar_list", from_="2027-03-15", to="2027-03-16"))["status"] == "partial"
    proxy.withholds = False
    assert await world.starts() == ["03-15T10:00 Board"]
