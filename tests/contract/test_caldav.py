"""What is particular to CalDAV, against a real Radicale behind a proxy that can misbehave."""

import re

import aiohttp
import pytest
from aiohttp import web

from tests.contract.conftest import CALDAV_SERVERS, CalDavApp
from tests.fakes.google import ME
from tests.fakes.other_servers import CYRUS
from tests.fakes.server import Server
from tests.world import ics

BOARD = {"title": "Board", "start": "2027-03-15T10:00", "end": "2027-03-15T11:00"}


class Proxy(Server):
    def __init__(self, behind):
        super().__init__()
        self._behind = behind
        self.abilities = "1, calendar-access"
        self.withholds = False
        # What is replaced in the server's answers, and every request's body.
        self.rewrites = {}
        self.asked = []

    async def handle(self, request):
        if self.withholds and request.method == "REPORT":
            return web.Response(status=207, text='<multistatus xmlns="DAV:"/>')
        url, body = self._behind + request.rel_url.raw_path, await request.read()
        self.asked.append(body)
        async with aiohttp.request(
            request.method, url, headers=request.headers, data=body, allow_redirects=False
        ) as answer:
            headers = {name: answer.headers[name] for name in ("location", "etag") if name in answer.headers}
            content = await answer.read()
            for pattern, replacement in self.rewrites.items():
                content = re.sub(pattern, replacement, content)
            return web.Response(status=answer.status, body=content, headers=headers | {"dav": self.abilities})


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


async def test_move_whose_answer_is_lost_is_looked_up(unstarted, proxy, caldav_app):
    for name in ("Family", "Club"):
        await caldav_app.add_calendar(name)
    world = await unstarted.start()
    await world.approve("calendar_create", **BOARD, calendar="Family")
    [event] = await world.events()
    proxy.fail("MOVE", after=True)
    receipt = await world.approve("calendar_update", id=event["id"], version=event["version"], calendar="Club")
    assert "Event moved" in receipt.text and proxy.count("MOVE") == 1
    assert [each["calendar"] for each in await world.events()] == ["Club"]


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


def meeting(*people):
    times = ["DTSTAMP:20270101T000000Z", "DTSTART:20270315T090000Z", "DTEND:20270315T100000Z"]
    return ics("\n".join(["UID:board", "SUMMARY:Board", *times, *people]))


async def only_event(world):
    [event] = await world.events()
    return {"id": event["id"], "version": event["version"]}


async def test_listed_event_that_the_server_calls_missing_is_gone(unstarted, caldav_app, proxy):
    await caldav_app.put("board", *BOARD.values())
    found = "<propstat><prop><getetag>1</getetag></prop><status>HTTP/1.1 200 OK</status></propstat>"
    ghost = f"<response><href>/{caldav_app.user}/work/ghost.ics</href>{found}</response>"
    # Only into the listing, which has tags and no events.
    proxy.rewrites[rb"(?s)\A(?=.*getetag)(?!.*calendar-data)(.*)(?=</multistatus>)"] = rb"\1" + ghost.encode()
    world = await unstarted.start()
    listed = await world.tool("calendar_list", from_="2027-03-15", to="2027-03-16")
    assert "status" not in listed and len(listed["items"]) == 1
    assert sum(b"ghost.ics" in body for body in proxy.asked) == 1


@pytest.mark.parametrize("odd", [b"\x0b", "\ufffe".encode(), b"&#11;", b"\xe9"])
async def test_one_odd_character_in_the_servers_xml_hides_no_event(unstarted, caldav_app, proxy, odd):
    await caldav_app.put("board", *BOARD.values())
    await caldav_app.put("lunch", "Lunch", "2027-03-16T12:00", "2027-03-16T13:00")
    proxy.rewrites[b"SUMMARY:Board"] = b"SUMMARY:Board" + odd
    world = await unstarted.start()
    listed = await world.tool("calendar_list", from_="2027-03-15", to="2027-03-17")
    assert "Lunch" in str(listed["items"])
    # A byte that is not UTF-8 is for the reader of that one file to make sense of.
    assert odd == b"\xe9" or ("Board" in str(listed["items"]) and "status" not in listed)


@pytest.mark.parametrize("caldav_app", CALDAV_SERVERS, indirect=True)
async def test_what_xml_forbids_is_never_written(unstarted, caldav_app):
    world = await unstarted.start()
    receipt = await world.approve("calendar_create", **BOARD, description="a\x0bb\ufffec")
    assert "Event added" in receipt.text and "Undo" in receipt.buttons
    receipt = await world.approve("calendar_update", **await only_event(world), title="Away\uffff day")
    assert "Undo" in receipt.buttons
    assert not re.search("[\x0b\ufffe\uffff]", await caldav_app.read())


async def test_events_are_listed_only_once_the_calendars_tag_has_changed(unstarted, caldav_app, proxy):
    world = await unstarted.start()
    assert await world.starts() == []
    proxy.asked.clear()
    assert await world.starts() == [] and not any(b"getetag" in body for body in proxy.asked)
    await caldav_app.put("board", *BOARD.values())
    assert await world.starts() == ["03-15T10:00 Board"]


async def test_receipt_counts_only_the_guests_that_the_server_says_it_told(unstarted, caldav_app, proxy):
    proxy.abilities += ", calendar-auto-schedule"
    notes = {
        "ann": ";SCHEDULE-STATUS=1.2",
        "bob": ';SCHEDULE-STATUS="5.1"',
        "cy": ";SCHEDULE-AGENT=CLIENT;SCHEDULE-STATUS=1.1",
        "di": ";SCHEDULE-STATUS=1.0",
        "ed": "",
    }
    guests = [f"ATTENDEE{note}:mailto:{name}@example.org" for name, note in notes.items()]
    await caldav_app.write("board.ics", meeting(f"ORGANIZER:mailto:{ME}", *guests))
    world = await unstarted.start()
    receipt = await world.approve("calendar_update", **await only_event(world), title="Away")
    assert receipt.text.splitlines()[-4:] == [
        "1 guest notified.",
        "⚠️ The server could not tell bob@example.org, so tell them yourself.",
        "⚠️ The server sends cy@example.org no mail for this event, so tell them yourself.",
        "The server has not confirmed that it told di@example.org, ed@example.org.",
    ]
    # What it noted then says nothing of the cancellation.
    receipt = await world.approve("calendar_delete", **await only_event(world))
    assert "notified" not in receipt.text and "sends cy@example.org no mail" in receipt.text
    assert "not confirmed that it told ann@example.org, bob@example.org, di@" in receipt.text


@pytest.mark.parametrize(
    ("note", "said"),
    [(";SCHEDULE-STATUS=1.1", "organizer was notified"), (";SCHEDULE-AGENT=CLIENT", "tell the organizer yourself")],
)
async def test_receipt_of_an_answer_goes_by_the_organizers_line(unstarted, caldav_app, proxy, note, said):
    proxy.abilities += ", calendar-auto-schedule"
    await caldav_app.write("board.ics", meeting(f"ORGANIZER{note}:mailto:ann@example.org", f"ATTENDEE:mailto:{ME}"))
    world = await unstarted.start()
    assert said in (await world.approve("calendar_rsvp", id=(await only_event(world))["id"], response="declined")).text


if CYRUS:

    @pytest.mark.parametrize("caldav_app", ["cyrus"], indirect=True)
    async def test_real_server_says_whom_it_reached(unstarted, caldav_app, cyrus):
        colleague = cyrus.new_account()
        await CalDavApp(unstarted, cyrus.url, f"{cyrus.url}/dav/calendars/user/{colleague}/Default/", colleague).read()
        guests = [f"ATTENDEE:mailto:{colleague}@example.com", "ATTENDEE:mailto:ann@example.org"]
        await caldav_app.write("board.ics", meeting(f"ORGANIZER:mailto:{caldav_app.user}@example.com", *guests))
        world = await unstarted.start(CALDAV_USERNAME=caldav_app.user)
        receipt = await world.approve("calendar_update", **await only_event(world), start="2027-03-15T15:00")
        assert "1 guest notified." in receipt.text and "could not tell ann@example.org" in receipt.text

    @pytest.mark.parametrize("caldav_app", ["cyrus"], indirect=True)
    @pytest.mark.parametrize("odd", ["\x0b", "\ufffe"])
    async def test_odd_character_that_a_real_server_passes_on_hides_no_event(unstarted, caldav_app, odd):
        await caldav_app.write("board.ics", meeting("DESCRIPTION:a_b").replace("_", odd))
        world = await unstarted.start()
        assert await world.starts() == ["03-15T10:00 Board"]
