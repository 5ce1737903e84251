"""WebDAV over our own HTTP client, which sends the password to the configured server only."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from tools.calendar.provider import conflict
from tools.core.errors import Code, Failure, LoginRefused
from tools.core.jobs.backoff import parse_retry_after, patiently
from tools.core.net.http import Http
from tools.core.text.i18n import tr

if TYPE_CHECKING:
    import httpx

LABEL = "The CalDAV server"
DAV = "{DAV:}"
CALDAV = "{urn:ietf:params:xml:ns:caldav}"
APPLE = "{http://calendarserver.org/ns/}"
NAMESPACES = 'xmlns:d="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav" xmlns:a="http://calendarserver.org/ns/"'
MOST_REDIRECTS = 4

_ICLOUD = (".icloud.com", ".icloud.com.cn")
# In UTF-8: control characters, and U+FFFE and U+FFFF.
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")


class Unreadable(Failure):
    """An answer that is not WebDAV's XML."""


def fit_for_xml(content: bytes) -> bytes:
    """Servers put events into their XML as they are, where one such character spoils the answer for every client."""
    return _NOT_XML.sub(b" ", content)


def is_missing(found: Element) -> bool:
    """Whether the server said outright that there is nothing at this address."""
    return found.get("status", "").split()[1:2] in (["404"], ["410"])


@dataclass(frozen=True)
class DavLogin:
    url: str
    username: str
    password: str = field(repr=False)


class Dav:
    def __init__(self, login: DavLogin, http: Http) -> None:
        self.login = login
        self._http = http
        self._digest: httpx.DigestAuth | None = None

    async def properties(self, url: str, names: str, depth: int) -> dict[str, Element]:
        return await self.query(
            "PROPFIND", url, f"<d:propfind {NAMESPACES}><d:prop>{names}</d:prop></d:propfind>", depth
        )

    async def query(self, method: str, url: str, body: str, depth: int) -> dict[str, Element]:
        """The properties that were found, by absolute address."""
        headers = {"depth": str(depth), "content-type": "application/xml; charset=utf-8"}
        response = await patiently(lambda: self.send(method, url, headers, body.encode()))
        try:
            root = ElementTree.fromstring(fit_for_xml(response.content))
        except ElementTree.ParseError:
            root = None
        if root is None or root.tag != f"{DAV}multistatus":
            raise Unreadable(Code.INVALID, "That address does not answer as a CalDAV server: check CALDAV_URL.")
        found = {}
        for each in root.iter(f"{DAV}response"):
            merged = Element("found", status=each.findtext(f"{DAV}status", ""))
            for part in each.iter(f"{DAV}propstat"):
                if " 200" in part.findtext(f"{DAV}status", ""):
                    merged.extend(part.findall(f"{DAV}prop/*"))
            found[urljoin(str(response.url), each.findtext(f"{DAV}href", "").strip())] = merged
        return found

    async def send(
        self, method: str, url: str, headers: Mapping[str, str], content: bytes | None = None, *, writes: bool = False
    ) -> "httpx.Response":
        for _ in range(MOST_REDIRECTS):
            if not self._trusts(url):
                raise Failure(Code.DENIED, f"{LABEL} points to another host: put that address in CALDAV_URL.")
            response = await self._logged_in(method, url, headers, content, writes=writes)
            if writes or not response.has_redirect_location:
                break
            url = urljoin(url, response.headers["location"])
        if not response.is_success:
            raise _failure(response, writes)
        return response

    async def _logged_in(
        self, method: str, url: str, headers: Mapping[str, str], content: bytes | None, *, writes: bool
    ) -> "httpx.Response":
        import httpx

        send = partial(self._http.send, LABEL, method, url, writes=writes, headers=headers, content=content)
        if self._digest is None:
            response = await send(auth=(self.login.username, self.login.password))
            if not _wants_digest(response):
                return response
            self._digest = httpx.DigestAuth(self.login.username, self.login.password)
        return await send(auth=self._digest)

    def _trusts(self, url: str) -> bool:
        ours = urlsplit(self.login.url)
        theirs = urlsplit(url)
        # iCloud keeps each account on a numbered host beside the one that it signs in at.
        icloud = all(part.scheme == "https" and (part.hostname or "").endswith(_ICLOUD) for part in (ours, theirs))
        origins = {(p.scheme, p.hostname, p.port or {"https": 443}.get(p.scheme, 80)) for p in (ours, theirs)}
        return icloud or len(origins) == 1


def _wants_digest(response: "httpx.Response") -> bool:
    """As Baïkal does. A server that also takes Basic has refused the password, and may count a second try."""
    offered = response.headers.get("www-authenticate", "").lower()
    schemes = re.findall(r"(?:^|,) *(basic|digest)\b(?!=)", offered)
    return response.status_code == 401 and set(schemes) == {"digest"}


def _failure(response: "httpx.Response", writes: bool) -> Failure:
    status = response.status_code
    if status == 429:
        retry_after = parse_retry_after(response.headers.get("retry-after"))
        return Failure(Code.RATE_LIMITED, f"{LABEL} asks me to slow down.", retry_after=retry_after)
    if status >= 500 or status == 408:
        return Failure(Code.UNCERTAIN if writes else Code.UNAVAILABLE, f"{LABEL} is not answering properly.")
    if status == 401:
        sentence = tr("The CalDAV server refuses the login: check CALDAV_USERNAME and CALDAV_PASSWORD.")
        return LoginRefused(Code.DENIED, sentence)
    if status in (404, 410):
        return Failure(Code.NOT_FOUND, f"{LABEL} could not find that.")
    if status == 412:
        return conflict()
    return Failure(Code.DENIED, f"{LABEL} refused that (HTTP {status}).")
