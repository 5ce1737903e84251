"""The address books on a CardDAV server, such as iCloud, Fastmail or Nextcloud."""

from collections.abc import AsyncIterator, Mapping, Sequence
from datetime import timedelta
from urllib.parse import quote, urljoin
from xml.etree.ElementTree import Element

from tools.core.errors import Code, Failure
from tools.core.ids import fingerprint
from tools.core.net.dav import DAV, DavClient, DavLogin, Dialect, Unreadable, href_of, is_missing, path_of
from tools.core.net.http import Http
from tools.core.reader.safe_reader import SafeReader
from tools.core.text.i18n import tr
from tools.people.contacts import vcard
from tools.people.contacts.contact import Cards, Flaw, FlawKind
from tools.people.contacts.source import Changes, Item, Origin

CARDDAV = "{urn:ietf:params:xml:ns:carddav}"
# A card can hold a photo of a megabyte.
CARDS_A_REQUEST = 40
CARDS_A_COMMIT = 400

_NAMESPACES = 'xmlns:d="DAV:" xmlns:c="urn:ietf:params:xml:ns:carddav"'
_DIALECT = Dialect("CardDAV", _NAMESPACES, "CARDDAV_URL", "CARDDAV_USERNAME", "CARDDAV_PASSWORD")
# Nextcloud lists these as address books. The owner saved none of their cards, and others chose the names on them.
_GENERATED = ("z-app-generated--", "z-server-generated--")


class CardDav:
    outage_name = "contacts on CardDAV"
    poll = timedelta(hours=1)
    fresh_for = timedelta(minutes=1)

    def __init__(self, login: DavLogin, http: Http, reader: SafeReader) -> None:
        self.key = f"{Origin.CARDDAV}:{fingerprint([login.url, login.username])[:16]}"
        self._dav = DavClient(_DIALECT, login, http)
        self._reader = reader
        self._home: str | None = None

    async def changes(self, held: Mapping[str, str]) -> AsyncIterator[Changes]:
        """An item is a card, named by its path."""
        listed: set[str] = set()
        items: dict[str, Item] = {}
        for book in await self._books():
            tags = await self._tags(book)
            listed.update(tags)
            changed = [path for path, tag in tags.items() if held.get(path) != tag]
            for start in range(0, len(changed), CARDS_A_REQUEST):
                items |= await self._read(book, {path: tags[path] for path in changed[start : start + CARDS_A_REQUEST]})
                if len(items) >= CARDS_A_COMMIT:
                    yield Changes(items)
                    items = {}
        yield Changes(items, held.keys() - listed)

    async def _books(self) -> list[str]:
        if self._home is None:
            self._home = await self._discover()
        found = await self._dav.properties(self._home, "<d:resourcetype/>", 1)
        books = [url for url, about in found.items() if _is_book(about)]
        return sorted(url for url in books if not path_of(url).rpartition("/")[2].startswith(_GENERATED))

    async def _discover(self) -> str:
        """CARDDAV_URL may be the server, the account or one address book."""
        url, start = await self._dav.entry_point()
        if _is_book(start):
            return url
        principal = href_of(start, f"{DAV}current-user-principal", url) or url
        for at, about in (await self._dav.properties(principal, "<c:addressbook-home-set/>", 0)).items():
            if home := href_of(about, f"{CARDDAV}addressbook-home-set", at):
                return home
        raise Failure(Code.DENIED, tr("That server has no address books: check CARDDAV_URL."))

    async def _tags(self, book: str) -> dict[str, str]:
        found = await self._dav.properties(book, "<d:getetag/>", 1)
        tags = {path_of(url): about.findtext(f"{DAV}getetag", "") for url, about in found.items()}
        return {path: tag for path, tag in tags.items() if tag and path != path_of(book)}

    async def _read(self, book: str, tags: Mapping[str, str]) -> dict[str, Item]:
        contents = await self._fetch(book, list(tags))
        # With no tag, one that was listed and did not come is asked for again.
        items = {path: Item("", Cards(flaws=[Flaw(FlawKind.NOT_OPENED)])) for path in tags.keys() - contents.keys()}
        items |= {path: Item(tags[path], Cards()) for path, content in contents.items() if content is None}
        fetched = {path: content for path, content in contents.items() if content is not None}
        for path, cards in zip(fetched, await vcard.read(self._reader, list(fetched.values())), strict=True):
            items[path] = Item(tags[path], cards)
        return items

    async def _fetch(self, book: str, paths: Sequence[str]) -> dict[str, bytes | None]:
        """None for a card that the server lists and no longer has."""
        hrefs = "".join(f"<d:href>{quote(path, safe='/@')}</d:href>" for path in paths)
        asked = "<d:prop><d:getetag/><c:address-data/></d:prop>"
        body = f"<c:addressbook-multiget {_NAMESPACES}>{asked}{hrefs}</c:addressbook-multiget>"
        try:
            found = await self._dav.query("REPORT", book, body, 1)
        except Unreadable:
            # One card's bytes may have spoilt the XML for all.
            return {path: await self._fetch_plainly(book, path) for path in paths}
        contents: dict[str, bytes | None] = {}
        for url, about in found.items():
            if text := about.findtext(f"{CARDDAV}address-data"):
                contents[path_of(url)] = text.encode()
            elif is_missing(about):
                contents[path_of(url)] = None
        return {path: contents[path] for path in paths if path in contents}

    async def _fetch_plainly(self, book: str, path: str) -> bytes | None:
        try:
            response = await self._dav.send("GET", urljoin(book, quote(path, safe="/@")), {})
        except Failure as failure:
            if failure.code == Code.NOT_FOUND:
                return None
            raise
        if b"BEGIN:VCARD" not in response.content[:1000].upper():
            # Such as a hotel's page for signing in, which says nothing of the card.
            raise Failure(Code.UNAVAILABLE, tr("The CardDAV server's answer cannot be read."))
        return response.content


def _is_book(about: Element) -> bool:
    return about.find(f"{DAV}resourcetype/{CARDDAV}addressbook") is not None
