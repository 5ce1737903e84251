"""Contacts on a real CardDAV server, and hosted ones' quirks on respx."""

import uuid

import aiohttp
import pytest
import respx

from bot.settings import load_settings
from tests.cards import card
from tests.world import READERS, unfenced
from tools.core.errors import StartError
from tools.core.net.dav import DavLogin
from tools.core.net.http import Http
from tools.core.reader.safe_reader import SafeReader
from tools.people.contacts.sources.carddav import CardDav

BOOK = """<mkcol xmlns="DAV:"><set><prop><resourcetype><collection/>
<addressbook xmlns="urn:ietf:params:xml:ns:carddav"/></resourcetype></prop></set></mkcol>"""


class ContactsApp:
    """The owner's other app."""

    def __init__(self, server):
        self.user = uuid.uuid4().hex
        self.home = f"{server}/{self.user}/"

    async def request(self, method, path, body=None):
        url = self.home.replace("://", f"://{self.user}:dummy@") + path
        async with aiohttp.request(method, url, data=body) as response:
            assert response.ok, response.status

    async def put(self, path, name, *lines):
        await self.request("PUT", path, card(name, f"UID:{path}", *lines))


async def names(world, typed):
    result = await world.tool("people_find", name=typed)
    assert "status" not in result, result["warnings"]
    return sorted(unfenced(each["name"]) for each in result["items"])


async def test_books_are_found_and_followed_with_the_calendars_login(unstarted, radicale):
    app = ContactsApp(radicale)
    for book in ("friends/", "work/", "z-app-generated--contactsinteraction--recent/"):
        await app.request("MKCOL", book, BOOK)
    await app.put("friends/ann lee@home.vcf", "Ann Müller", "ann@example.org", "BDAY:1985-01-11")
    await app.put("work/bo.vcf", "Bo Müller", "bo@example.org")
    await app.put("z-app-generated--contactsinteraction--recent/1.vcf", "Collected Müller", "x@example.net")
    unstarted.without("GOOGLE_CLIENT_ID", "GOOGLE_CLIENT_SECRET")
    login = {"CALDAV_USERNAME": app.user, "CALDAV_PASSWORD": "dummy"}
    world = await unstarted.start(CALDAV_URL=radicale, CARDDAV_URL=radicale, **login)
    assert await names(world, "muller") == ["Ann Müller", "Bo Müller"]
    assert "Ann Müller turns 42" in (await world.send("/brief")).text

    await app.put("friends/ann lee@home.vcf", "Anne Müller", "ann@example.org")
    await app.request("DELETE", "work/bo.vcf")
    await app.put("work/cy.vcf", "Cy Müller", "TEL:5550100")
    await world.jump(hours=1)
    assert world.sql("SELECT name FROM contacts ORDER BY name") == [("Anne Müller",), ("Cy Müller",)]

    world.without("CALDAV_URL", *login)
    await world.restart(CARDDAV_URL=f"{app.home}work/", CARDDAV_USERNAME=app.user, CARDDAV_PASSWORD="dummy")
    assert await names(world, "muller") == ["Cy Müller"]
    world.without("CARDDAV_URL", "CARDDAV_USERNAME", "CARDDAV_PASSWORD")
    await world.restart()
    assert world.sql("SELECT name FROM contacts") == []


async def test_refused_login_is_said_once_and_not_tried_at_every_lookup(unstarted):
    # Any server that answers 401 will do.
    refusal = unstarted.people.fail("PROPFIND", 401, times=99)
    world = await unstarted.start(CARDDAV_URL=unstarted.people.url, CARDDAV_USERNAME="owner", CARDDAV_PASSWORD="wrong")
    for _ in range(5):
        await world.jump(minutes=2)
        assert (await world.tool("people_find", name="ann"))["status"] == "partial"
    assert len(world.saying("check CARDDAV_USERNAME and CARDDAV_PASSWORD")) == 1
    assert 99 - refusal.times == 3


def test_address_without_any_login_stops_the_start():
    with pytest.raises(StartError, match="CARDDAV_USERNAME is missing"):
        load_settings(_env_file=None, carddav_url="https://dav.example.com")


async def test_card_that_spoils_the_servers_xml_costs_no_other(local):
    def response(path, properties):
        found = f"<propstat><prop>{properties}</prop><status>HTTP/1.1 200 OK</status></propstat>"
        return f"<response><href>{path}</href>{found}</response>"

    book = response("/book/", '<resourcetype><addressbook xmlns="urn:ietf:params:xml:ns:carddav"/></resourcetype>')
    cards = "".join(response(f"/book/{name}.vcf", "<getetag>1</getetag>") for name in ("ann", "gone"))
    url = "http://127.0.0.1:1/book/"
    http = Http()
    source = CardDav(DavLogin(url, "owner", "dummy"), http, SafeReader(local.app.db, READERS))
    with respx.mock:
        respx.route(method="PROPFIND").respond(207, text=f'<multistatus xmlns="DAV:">{book}{cards}</multistatus>')
        respx.route(method="REPORT").respond(207, content=b"<multistatus>\xfc")
        respx.get(f"{url}ann.vcf").respond(content=card("Ann Müller").encode("cp1252"))
        respx.get(f"{url}gone.vcf").respond(404)
        [changes] = [each async for each in source.changes({})]
    await http.close()
    assert [contact.name for item in changes.items.values() for contact in item.cards.contacts] == ["Ann Müller"]
