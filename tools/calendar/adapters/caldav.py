"""Calendars on a CalDAV server, such as iCloud, Fastmail or Nextcloud."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from urllib.parse import quote, unquote, urljoin, urlsplit
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from tools.calendar.adapters.dav import CALDAV, DAV, NAMESPACES, Dav, DavLogin
from tools.calendar.adapters.files import File, FileProvider
from tools.calendar.model.events import CalendarInfo, GuestMail, Role
from tools.core.errors import Code, Failure
from tools.core.ids import fingerprint
from tools.core.net.http import Http
from tools.core.text.clean import one_line
from tools.core.time.clock import Clock

_ABOUT = (
    "<d:resourcetype/><d:displayname/><d:owner/><d:current-user-privilege-set/><c:supported-calendar-component-set/>"
)


class CalDav(FileProvider):
    key = "caldav"
    label = "CalDAV"
    poll = timedelta(minutes=5)
    keeps = timedelta()
    takes_default = True

    def __init__(self, login: DavLogin, http: Http, clock: Clock, addresses: Collection[str]) -> None:
        super().__init__(clock, [*addresses, *([login.username.lower()] if "@" in login.username else [])])
        self._dav = Dav(login, http)
        # Where the calendars are, the owner's principal, and whether the server mails guests.
        self._home: tuple[str, str, GuestMail] | None = None

    def account(self) -> str:
        return fingerprint([self._dav.login.url, self._dav.login.username])[:16]

    async def calendars(self) -> list[CalendarInfo]:
        home, principal, guest_mail = self._home = self._home or await self._discover()
        infos = []
        for url, found in sorted((await self._dav.properties(home, _ABOUT, 1)).items()):
            kinds = {kind.get("name") for kind in found.iter(f"{CALDAV}comp")}
            if not _is_calendar(found) or (kinds and "VEVENT" not in kinds):
                continue
            rights = {right.tag for right in found.findall(f"{DAV}current-user-privilege-set/{DAV}privilege/*")}
            writable = not rights or bool(rights & {f"{DAV}all", f"{DAV}write", f"{DAV}write-content"})
            owner = _href(found, f"{DAV}owner", url)
            own = writable and (owner is None or not principal or _path(owner) == _path(principal))
            infos.append(
                CalendarInfo(
                    remote=url.rstrip("/") + "/",
                    name=one_line(found.findtext(f"{DAV}displayname") or _name(url), 60),
                    role=Role.MINE if own else Role.SHOW,
                    writable=writable,
                    own=own,
                    primary=_name(url).lower() in ("home", "default", "personal", "calendar"),
                    guest_mail=guest_mail,
                )
            )
        return infos

    async def _discover(self) -> tuple[str, str, GuestMail]:
        """CALDAV_URL may be the server, the account or one calendar."""
        url, asked = self._dav.login.url, "<d:resourcetype/><d:current-user-principal/>"
        try:
            found = await self._dav.properties(url, asked, 0)
        except Failure as failure:
            if failure.retryable:
                raise
            found = await self._dav.properties(urljoin(url, "/.well-known/caldav"), asked, 0)
        url, start = next(iter(found.items()), (url, Element("found")))
        principal, home = _href(start, f"{DAV}current-user-principal", url) or "", url
        if principal:
            about = await self._dav.properties(principal, "<c:calendar-home-set/><c:calendar-user-address-set/>", 0)
            for at, each in about.items():
                home = url if _is_calendar(start) else _href(each, f"{CALDAV}calendar-home-set", at) or url
                hrefs = (
                    (href.text or "").strip().lower() for href in each.findall(f"{CALDAV}calendar-user-address-set/*")
                )
                self._addresses |= {href.removeprefix("mailto:") for href in hrefs if href.startswith("mailto:")}
        abilities = (await self._dav.send("OPTIONS", home, {})).headers.get("dav", "")
        return home, principal, GuestMail.ALWAYS if "calendar-auto-schedule" in abilities else GuestMail.NEVER

    async def _tags(self, calendar: CalendarInfo) -> dict[str, str]:
        self._home = self._home or await self._discover()  # It learns the owner's addresses.
        found = await self._dav.properties(calendar.remote, "<d:getetag/>", 1)
        files = {url: each for url, each in found.items() if _path(url) != _path(calendar.remote)}
        return {_name(url): tag for url, each in files.items() if (tag := each.findtext(f"{DAV}getetag"))}

    async def _get(self, calendar: CalendarInfo, names: list[str]) -> Mapping[str, File | Failure]:
        hrefs = "".join(f"<d:href>{escape(urlsplit(_url(calendar, name)).path)}</d:href>" for name in names)
        asked = "<d:prop><d:getetag/><c:calendar-data/></d:prop>"
        body = f"<c:calendar-multiget {NAMESPACES}>{asked}{hrefs}</c:calendar-multiget>"
        found = await self._dav.query("REPORT", calendar.remote, body, 1)
        return {
            _name(url): (content.encode(), each.findtext(f"{DAV}getetag", ""))
            for url, each in found.items()
            if (content := each.findtext(f"{CALDAV}calendar-data"))
        }

    async def _put(self, calendar: CalendarInfo, name: str, content: bytes | None, tag: str | None) -> None:
        if tag == "":
            raise Failure(Code.DENIED, "The CalDAV server gave no version for the event, so I will not overwrite it.")
        headers = {"if-match": tag} if tag else {"if-none-match": "*"}
        headers |= {"content-type": "text/calendar; charset=utf-8"} if content else {}
        await self._dav.send("PUT" if content else "DELETE", _url(calendar, name), headers, content, writes=True)


def _is_calendar(found: Element) -> bool:
    return found.find(f"{DAV}resourcetype/{CALDAV}calendar") is not None


def _href(found: Element, name: str, base: str) -> str | None:
    href = found.findtext(f"{name}/{DAV}href", "").strip()
    return urljoin(base, href) if href else None


def _path(url: str) -> str:
    return unquote(urlsplit(url).path).rstrip("/")


def _name(url: str) -> str:
    return unquote(urlsplit(url).path.rstrip("/").rpartition("/")[2])


def _url(calendar: CalendarInfo, name: str) -> str:
    return calendar.remote + quote(name, safe="@")
