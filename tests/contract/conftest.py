"""Each provider behind the same two handles: the running secretary, and the owner's other calendar app."""

import socket
import subprocess
import sys
import time
import uuid

import aiohttp
import pytest

from tests.fakes.google import ME, moment
from tests.world import ics

WITHOUT_GOOGLE = ("GOOGLE_CLIENT_ID", "GOOGLE_CLIENT_SECRET")


@pytest.fixture(scope="session")
def radicale(tmp_path_factory):
    """A real CalDAV server, on which any name is an account."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--config", "", "--server-hosts", f"127.0.0.1:{port}", "--auth-type", "none", "--logging-level", "error"]
    storage = ["--storage-filesystem-folder", tmp_path_factory.mktemp("radicale")]
    with subprocess.Popen([sys.executable, "-m", "radicale", *options, *storage]) as server:
        try:
            for _ in range(300):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


class GoogleApp:
    def __init__(self, world):
        self._google = world.google
        world.link_google()

    async def put(self, key, title, start, end, rrule=None, invited=False):
        fields = {"id": key, "colorId": "7", "recurrence": [f"RRULE:{rrule}"] if rrule else None}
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
    async def put(self, key, title, start, end, rrule=None, invited=False):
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
    def __init__(self, world, server):
        self._user = uuid.uuid4().hex
        self.url = f"{server}/{self._user}/work/"
        world.without(*WITHOUT_GOOGLE)
        world.settings |= {"CALDAV_URL": server, "CALDAV_USERNAME": self._user, "CALDAV_PASSWORD": "dummy"}

    async def request(self, method, name="", text=None):
        url = self.url.replace("://", f"://{self._user}:dummy@") + name
        async with aiohttp.request(method, url, data=text, raise_for_status=True) as response:
            return await response.text()

    async def write(self, name, text):
        await self.request("PUT" if text else "DELETE", name, text)

    async def read(self):
        return await self.request("GET")


@pytest.fixture
async def caldav_app(unstarted, radicale):
    app = CalDavApp(unstarted, radicale)
    await app.request("MKCALENDAR")
    return app


@pytest.fixture(params=["google", "local", "caldav"])
async def elsewhere(request, unstarted, radicale):
    if request.param != "caldav":
        return {"google": GoogleApp, "local": LocalApp}[request.param](unstarted)
    app = CalDavApp(unstarted, radicale)
    await app.request("MKCALENDAR")
    return app


@pytest.fixture
async def world(unstarted, elsewhere):
    return await unstarted.start(MAIL_ADDRESS=ME)
