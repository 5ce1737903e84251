"""Calendars on a CalDAV server, such as iCloud, Fastmail or Nextcloud."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from functools import partial
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from tools.calendar.adapters.dav import APPLE, CALDAV, NAMESPACES, Dav
from tools.calendar.adapters.files import File, FileProvider
from tools.calendar.model.delivery import Deliveries
from tools.calendar.model.events import CalendarInfo, Event, GuestMail, Role
from tools.calendar.provider import gone
from tools.core.errors import Code, Failure, LoginRefused
from tools.core.ids import fingerprint
from tools.core.net.dav import DAV, DavLogin, Unreadable, fit_for_xml, href_of, is_missing, path_of
from tools.core.net.http import Http
from tools.core.reader.safe_reader import SafeReader
from tools.core.text.clean import one_line
from tools.core.text.i18n import tr
from tools.core.time.clock import Clock

_ABOUT = (
    "<d:resourcetype/><d:displayname/><d:owner/><d:current-user-privilege-set/><c:supported-calendar-component-set/>"
    "<d:share-access/>"
)
# What marks a calendar as shared with the owner. On sabre/dav, its DAV:owner names whoever asks.
_SHARED = (f"{DAV}share-access/{DAV}read", f"{DAV}share-access/{DAV}read-write", f"{DAV}resourcetype/{APPLE}shared")


class _Home(NamedTuple):
    # Where the calendars are.
    url: str
    # The owner's own address on the server.
    principal: str
    guest_mail: GuestMail


class _Listing(NamedTuple):
    # Changes with anything in the calendar.
    calendar_tag: str
    tags: dict[str, str]


class CalDav(FileProvider):
    key = "caldav"
    label = "CalDAV"
    poll = timedelta(minutes=5)
    fresh_for = timedelta()
    takes_default = True

    def __init__(
        self, login: DavLogin, http: Http, reader: SafeReader, clock: Clock, addresses: Collection[str]
    ) -> None:
        if "@" in login.username:
            addresses = [*addresses, login.username.lower()]
        super().__init__(reader, clock, addresses)
        self._dav = Dav(login, http)
        self._home: _Home | None = None
        self._listings: dict[str, _Listing] = {}

    def account(self) -> str:
        return fingerprint([self._dav.login.url, self._dav.login.username])[:16]

    async def calendars(self) -> list[CalendarInfo]:
        home = await self._known_home()
        found = await self._dav.properties(home.url, _ABOUT, 1)
        return [_info(url, about, home) for url, about in sorted(found.items()) if _holds_events(about)]

    async def _known_home(self) -> _Home:
        if self._home is None:
            self._home = await self._discover()
        return self._home

    async def _discover(self) -> _Home:
        """CALDAV_URL may be the server, the account or one calendar. On the way it learns the owner's addresses."""
        url, start = await self._dav.entry_point()
        principal = href_of(start, f"{DAV}current-user-principal", url) or ""
        home = url
        if principal:
            found = await self._dav.properties(principal, "<c:calendar-home-set/><c:calendar-user-address-set/>", 0)
            for at, about in found.items():
                if not _is_calendar(start):
                    home = href_of(about, f"{CALDAV}calendar-home-set", at) or url
                self._addresses |= _mail_addresses(about)
        options = await self._dav.send("OPTIONS", home, {})
        if "calendar-auto-schedule" in options.headers.get("dav", ""):
            return _Home(home, principal, GuestMail.ALWAYS)
        return _Home(home, principal, GuestMail.NEVER)

    async def _tags(self, calendar: CalendarInfo) -> dict[str, str]:
        await self._known_home()  # It learns the owner's addresses.
        # Asked for first, so that whatever happens during the listing shows in the next one.
        found = await self._dav.properties(calendar.remote, "<a:getctag/>", 0)
        calendar_tag = "".join(about.findtext(f"{APPLE}getctag", "") for about in found.values())
        listing = self._listings.get(calendar.remote)
        if not (listing and calendar_tag and listing.calendar_tag == calendar_tag):
            listing = self._listings[calendar.remote] = _Listing(calendar_tag, await self._list(calendar))
        return dict(listing.tags)

    async def _list(self, calendar: CalendarInfo) -> dict[str, str]:
        found = await self._dav.properties(calendar.remote, "<d:getetag/>", 1)
        files = {url: each for url, each in found.items() if path_of(url) != path_of(calendar.remote)}
        return {_name(url): tag for url, each in files.items() if (tag := each.findtext(f"{DAV}getetag"))}

    async def _get(self, calendar: CalendarInfo, names: list[str]) -> Mapping[str, File | Failure]:
        hrefs = "".join(f"<d:href>{escape(urlsplit(_url(calendar, name)).path)}</d:href>" for name in names)
        asked = "<d:prop><d:getetag/><c:calendar-data/></d:prop>"
        body = f"<c:calendar-multiget {NAMESPACES}>{asked}{hrefs}</c:calendar-multiget>"
        try:
            found = await self._dav.query("REPORT", calendar.remote, body, 1)
        except Unreadable:
            # One event's bytes may have spoilt the XML for all.
            return {name: await self._get_plainly(calendar, name) for name in names}
        files: dict[str, File | Failure] = {}
        for url, each in found.items():
            if content := each.findtext(f"{CALDAV}calendar-data"):
                files[_name(url)] = content.encode(), each.findtext(f"{DAV}getetag", "")
            elif is_missing(each):
                # iCloud goes on listing some events that it no longer has.
                files[_name(url)] = gone()
        return files

    async def _get_plainly(self, calendar: CalendarInfo, name: str) -> File | Failure:
        try:
            # A compressed answer may have another tag than the event.
            response = await self._dav.send("GET", _url(calendar, name), {"accept-encoding": "identity"})
        except Failure as failure:
            if failure.retryable or isinstance(failure, LoginRefused):
                raise
            return failure
        if b"BEGIN:VCALENDAR" not in response.content[:1000].upper():
            # Such as a hotel's page for signing in, which says nothing of the event.
            raise Failure(Code.UNAVAILABLE, tr("The CalDAV server's answer cannot be read."))
        return response.content, response.headers.get("etag", "")

    async def _put(self, calendar: CalendarInfo, name: str, content: bytes | None, tag: str | None) -> None:
        headers = _only_if(tag)
        # A server may be slow to change the calendar's tag.
        self._listings.pop(calendar.remote, None)
        if content:
            content = fit_for_xml(content)
            headers["content-type"] = "text/calendar; charset=utf-8"
        await self._dav.send("PUT" if content else "DELETE", _url(calendar, name), headers, content, writes=True)

    async def move(self, calendar: CalendarInfo, event: Event, destination: CalendarInfo, *, notify: bool) -> None:
        """A copy and a deletion would make a server that schedules cancel the meeting for its guests."""
        editor, content, tag = await self._existing(calendar, event)
        await self._edit(partial(editor.check_unchanged, content, event), content)
        # The file's own name may be taken there.
        name = f"{fingerprint([event.key, event.resource])[:32]}.ics"
        headers = _only_if(tag) | {"destination": _url(destination, name), "overwrite": "F"}
        for each in (calendar, destination):
            self._listings.pop(each.remote, None)
        await self._dav.send("MOVE", _url(calendar, event.resource), headers, writes=True)

    async def deliveries(self, calendar: CalendarInfo, event: Event, slot: str) -> Deliveries:
        from tools.calendar.adapters import scheduling

        editor, content, _ = await self._existing(calendar, event)
        return await self._edit(partial(scheduling.read, content, editor.reader, event.key, slot), content)


def _only_if(tag: str | None) -> dict[str, str]:
    """The headers by which a write needs the file to have that tag, or with None not to be there."""
    if tag == "":
        raise Failure(Code.DENIED, tr("The CalDAV server gave no version for the event, so I will not overwrite it."))
    return {"if-match": tag} if tag else {"if-none-match": "*"}


def _is_calendar(found: Element) -> bool:
    return found.find(f"{DAV}resourcetype/{CALDAV}calendar") is not None


def _holds_events(about: Element) -> bool:
    kinds = {kind.get("name") for kind in about.iter(f"{CALDAV}comp")}
    return _is_calendar(about) and (not kinds or "VEVENT" in kinds)


def _info(url: str, about: Element, home: _Home) -> CalendarInfo:
    rights = {right.tag for right in about.findall(f"{DAV}current-user-privilege-set/{DAV}privilege/*")}
    writable = not rights or bool(rights & {f"{DAV}all", f"{DAV}write", f"{DAV}write-content"})
    owner = href_of(about, f"{DAV}owner", url)
    is_shared = any(about.find(mark) is not None for mark in _SHARED)
    own = (
        writable
        and not is_shared
        and (owner is None or not home.principal or path_of(owner) == path_of(home.principal))
    )
    return CalendarInfo(
        remote=url.rstrip("/") + "/",
        name=one_line(about.findtext(f"{DAV}displayname") or _name(url), 60),
        role=Role.MINE if own else Role.SHOW,
        writable=writable,
        own=own,
        primary=_name(url).lower() in ("home", "default", "personal", "calendar"),
        guest_mail=home.guest_mail,
    )


def _mail_addresses(about: Element) -> set[str]:
    hrefs = [(href.text or "").strip().lower() for href in about.findall(f"{CALDAV}calendar-user-address-set/*")]
    return {href.removeprefix("mailto:") for href in hrefs if href.startswith("mailto:")}


def _name(url: str) -> str:
    return unquote(urlsplit(url).path.rstrip("/").rpartition("/")[2])


def _url(calendar: CalendarInfo, name: str) -> str:
    return calendar.remote + quote(name, safe="@")
