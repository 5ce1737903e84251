"""Each provider behind the same two handles: the running secretary, and the owner's other calendar app."""

import sys
import uuid

import aiohttp
import pytest

from tests.contract.mailboxes import NOW
from tests.fakes.dovecot import PASSWORD
from tests.fakes.gmail_imap import gmail_over_imap
from tests.fakes.google import ME, moment
from tests.fakes.other_servers import CYRUS, XANDIKOS, CyrusAccount, free_port, running_cyrus, running_xandikos, serving
from tests.fakes.relay import Relay
from tests.fakes.smtp import running_smtp
from tests.world import ics

WITHOUT_GOOGLE = ("GOOGLE_CLIENT_ID", "GOOGLE_CLIENT_SECRET")
CALDAV_SERVERS = ["caldav", *(["cyrus"] if CYRUS else []), *(["xandikos"] if XANDIKOS else [])]
EVERY_EVENT = """<calendar-query xmlns="urn:ietf:params:xml:ns:caldav"><prop xmlns="DAV:">
<calendar-data xmlns="urn:ietf:params:xml:ns:caldav"/></prop><filter><comp-filter name="VCALENDAR"/></filter>
</calendar-query>"""


@pytest.fixture(scope="session")
def radicale(tmp_path_factory):
    """A real CalDAV server, on which any name is an account."""
    port = free_port()
    options = ["--config", "", "--server-hosts", f"127.0.0.1:{port}", "--auth-type", "none", "--logging-level", "error"]
    storage = ["--storage-filesystem-folder", tmp_path_factory.mktemp("radicale")]
    with serving([sys.executable, "-m", "radicale", *options, *storage], port):
        yield f"http://127.0.0.1:{port}"


@pytest.fixture(scope="session")
def cyrus():
    with running_cyrus() as server:
        yield server


@pytest.fixture(scope="session")
def xandikos(tmp_path_factory):
    with running_xandikos(tmp_path_factory.mktemp("xandikos")) as url:
        yield url


@pytest.fixture
def cyrus_account(cyrus):
    name = cyrus.new_account()
    with running_smtp(name, PASSWORD) as smtp:
        account = CyrusAccount(cyrus, smtp, name)
        yield account
        account.close()


@pytest.fixture
def app(request):
    """The owner's other mail app, on the account that a test names."""
    return request.getfixturevalue(getattr(request, "param", "imap_account"))


@pytest.fixture
async def network(app):
    async with Relay(app.dovecot.port) as relay:
        yield relay


@pytest.fixture
def gmail_imap():
    with gmail_over_imap(NOW) as gmail:
        yield gmail


class GoogleApp:
    def __init__(self, world):
        self._google = world.google
        world.link_google()

    async def add_calendar(self, name):
        self._google.add_calendar(f"{name}@group.calendar.google.com", summary=name)

    async def put(self, key, title, start, end, rrule=None, invited=False, guest=None):
        fields = {"id": key, "colorId": "7", "recurrence": [f"RRULE:{rrule}"] if rrule else None}
        if guest:
            fields["attendees"] = [{"email": guest, "responseStatus": "accepted"}]
        if invited:
            guests = [{"email": "ann@example.org", "responseStatus": "accepted"}, {"email": ME, "self": True}]
            fields = {name: value for name, value in fields.items() if value}
            fields |= {"organizer": {"email": "ann@example.org"}, "attendees": guests}
        self._google.add(title, start, end, **fields)

    async def remove(self, key):
        self._google.put(self._google.events[ME][key] | {"status": "cancelled"})

    async def colours(self):
        return sum("colorId" in event for event in self._google.live())


class FileApp:
    async def put(self, key, title, start, end, rrule=None, invited=False, guest=None):
        def line(name, text):
            stamp = text.replace("-", "").replace(":", "")
            return f"{name};VALUE=DATE:{stamp}" if "date" in moment(text) else f"{name};TZID=Europe/Berlin:{stamp}00"

        lines = [
            f"UID:{key}",
            "DTSTAMP:20270101T000000Z",
            f"SUMMARY:{title}",
            line("DTSTART", start),
            line("DTEND", end),
        ]
        lines += ["COLOR:teal", *([f"RRULE:{rrule}"] if rrule else [])]
        if guest:
            lines += [f"ORGANIZER:mailto:{ME}", f"ATTENDEE;PARTSTAT=ACCEPTED:mailto:{guest}"]
        if invited:
            lines += ["ORGANIZER:mailto:ann@example.org", "ATTENDEE;PARTSTAT=ACCEPTED:mailto:ann@example.org"]
            lines += [f'ATTENDEE;CN="Owner, The";PARTSTAT=NEEDS-ACTION:MAILTO:{ME.upper()}']
        await self.write(f"{key} ü.ics", ics("\n".join(lines)))

    async def remove(self, key):
        await self.write(f"{key} ü.ics", None)

    async def colours(self):
        return (await self.read()).count("COLOR:teal")


class LocalApp(FileApp):
    def __init__(self, world):
        self._world, self._folder = world, world.workspace / "calendar"
        world.without(*WITHOUT_GOOGLE)

    async def write(self, name, text):
        self._world.write_calendar(name, text) if text else (self._folder / name).unlink()

    async def read(self):
        return "".join(path.read_text() for path in self._folder.iterdir())


class CalDavApp(FileApp):
    def __init__(self, world, entry, calendar, user):
        self.user, self.url = user, calendar
        world.without(*WITHOUT_GOOGLE)
        world.settings |= {"CALDAV_URL": entry, "CALDAV_USERNAME": user, "CALDAV_PASSWORD": PASSWORD}

    async def request(self, method, name="", text=None, headers=None):
        url = self.url.replace("://", f"://{self.user}:{PASSWORD}@") + name
        async with aiohttp.request(method, url, data=text, headers=headers, raise_for_status=True) as response:
            return await response.text()

    async def add_calendar(self, name):
        named = f'<set xmlns="DAV:"><prop><displayname>{name}</displayname></prop></set>'
        body = f'<mkcalendar xmlns="urn:ietf:params:xml:ns:caldav">{named}</mkcalendar>'
        await self.request("MKCALENDAR", f"../{name}/", body, {"content-type": "application/xml"})

    async def write(self, name, text):
        await self.request("PUT" if text else "DELETE", name, text, {"content-type": "text/calendar"} if text else None)

    async def read(self):
        return await self.request("REPORT", "", EVERY_EVENT, {"content-type": "application/xml", "depth": "1"})


async def app_on(server, world, request):
    if server == "cyrus":
        cyrus = request.getfixturevalue("cyrus")
        user = cyrus.new_account()
        app = CalDavApp(world, cyrus.url, f"{cyrus.url}/dav/calendars/user/{user}/Default/", user)
        # The first request makes the calendar.
        await app.read()
        return app
    user = uuid.uuid4().hex
    if server == "xandikos":
        calendar = f"{request.getfixturevalue('xandikos')}/user/calendars/{user}/"
        app = CalDavApp(world, calendar, calendar, user)
    else:
        radicale = request.getfixturevalue("radicale")
        app = CalDavApp(world, radicale, f"{radicale}/{user}/work/", user)
    await app.request("MKCALENDAR")
    return app


@pytest.fixture
async def caldav_app(request, unstarted):
    """On Radicale, unless a test asks for another of `CALDAV_SERVERS`."""
    return await app_on(getattr(request, "param", "caldav"), unstarted, request)


@pytest.fixture(params=["google", "local", *CALDAV_SERVERS])
async def elsewhere(request, unstarted):
    if request.param in CALDAV_SERVERS:
        return await app_on(request.param, unstarted, request)
    return {"google": GoogleApp, "local": LocalApp}[request.param](unstarted)


@pytest.fixture
async def world(unstarted, elsewhere):
    return await unstarted.start(MAIL_ADDRESS=ME)
