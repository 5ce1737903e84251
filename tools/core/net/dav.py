"""WebDAV over our own HTTP client, which sends the password to the configured server only."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import unquote, urljoin, urlsplit
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from tools.core.errors import Code, Failure, LoginRefused
from tools.core.jobs.backoff import parse_retry_after, patiently
from tools.core.net.http import Http
from tools.core.text.i18n import tr

if TYPE_CHECKING:
    import httpx

DAV = "{DAV:}"
MOST_REDIRECTS = 4

_ICLOUD = (".icloud.com", ".icloud.com.cn")
# In UTF-8: control characters, and U+FFFE and U+FFFF.
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")


class Unreadable(Failure):
    """An answer that is not WebDAV's XML."""


def fit_for_xml(content: bytes) -> bytes:
    """Servers put events and cards into their XML as they are, where one such character spoils the whole answer."""
    return _NOT_XML.sub(b" ", content)


def is_missing(found: Element) -> bool:
    """Whether the server said outright that there is nothing at this address."""
    return found.get("status", "").split()[1:2] in (["404"], ["410"])


def href_of(found: Element, name: str, base: str) -> str | None:
    """The absolute address that a property names."""
    href = found.findtext(f"{name}/{DAV}href", "").strip()
    return urljoin(base, href) if href else None


def path_of(url: str) -> str:
    """The same however a server spells it."""
    return unquote(urlsplit(url).path).rstrip("/")


@dataclass(frozen=True)
class Dialect:
    """CalDAV or CardDAV."""

    name: str
    # The XML declarations of the prefixes in its requests, with `d` for DAV.
    namespaces: str
    # The settings that a message tells the owner to check.
    url_setting: str
    username_setting: str
    password_setting: str


@dataclass(frozen=True)
class DavLogin:
    url: str
    username: str
    password: str = field(repr=False)


class DavClient:
    def __init__(self, dialect: Dialect, login: DavLogin, http: Http) -> None:
        self._dialect = dialect
        self.login = login
        self._http = http
        self._digest: httpx.DigestAuth | None = None

    async def properties(self, url: str, names: str, depth: int) -> dict[str, Element]:
        body = f"<d:propfind {self._dialect.namespaces}><d:prop>{names}</d:prop></d:propfind>"
        return await self.query("PROPFIND", url, body, depth)

    async def entry_point(self) -> tuple[str, Element]:
        """The configured address, or else the server's well-known one, with its type and the owner's principal."""
        url = self.login.url
        asked = "<d:resourcetype/><d:current-user-principal/>"
        try:
            found = await self.properties(url, asked, 0)
        except Failure as failure:
            if failure.retryable or isinstance(failure, LoginRefused):
                raise
            found = await self.properties(urljoin(url, f"/.well-known/{self._dialect.name.lower()}"), asked, 0)
        return next(iter(found.items()), (url, Element("found")))

    async def query(self, method: str, url: str, body: str, depth: int) -> dict[str, Element]:
        """The properties that were found, by absolute address."""
        headers = {"depth": str(depth), "content-type": "application/xml; charset=utf-8"}
        response = await patiently(lambda: self.send(method, url, headers, body.encode()))
        try:
            root = ElementTree.fromstring(fit_for_xml(response.content))
        except ElementTree.ParseError:
            root = None
        if root is None or root.tag != f"{DAV}multistatus":
            sentence = tr(
                "That address does not answer as a {kind} server: check {setting}.",
                kind=self._dialect.name,
                setting=self._dialect.url_setting,
            )
            raise Unreadable(Code.INVALID, sentence)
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
                sentence = tr(
                    "The {kind} server points to another host: put that address in {setting}.",
                    kind=self._dialect.name,
                    setting=self._dialect.url_setting,
                )
                raise Failure(Code.DENIED, sentence)
            response = await self._logged_in(method, url, headers, content, writes=writes)
            if writes or not response.has_redirect_location:
                break
            url = urljoin(url, response.headers["location"])
        if not response.is_success:
            raise self._failure(response, writes)
        return response

    async def _logged_in(
        self, method: str, url: str, headers: Mapping[str, str], content: bytes | None, *, writes: bool
    ) -> "httpx.Response":
        import httpx

        # Translators: it begins a sentence, as its subject.
        label = tr("The {kind} server", kind=self._dialect.name)
        send = partial(self._http.send, label, method, url, writes=writes, headers=headers, content=content)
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

    def _failure(self, response: "httpx.Response", writes: bool) -> Failure:
        status = response.status_code
        kind = self._dialect.name
        if status == 429:
            retry_after = parse_retry_after(response.headers.get("retry-after"))
            sentence = tr("The {kind} server asks me to slow down.", kind=kind)
            return Failure(Code.RATE_LIMITED, sentence, retry_after=retry_after)
        if status >= 500 or status == 408:
            sentence = tr("The {kind} server is not answering properly.", kind=kind)
            return Failure(Code.UNCERTAIN if writes else Code.UNAVAILABLE, sentence)
        if status == 401:
            sentence = tr(
                "The {kind} server refuses the login: check {username} and {password}.",
                kind=kind,
                username=self._dialect.username_setting,
                password=self._dialect.password_setting,
            )
            return LoginRefused(Code.DENIED, sentence)
        if status in (404, 410):
            return Failure(Code.NOT_FOUND, tr("The {kind} server could not find that.", kind=kind))
        return Failure(Code.DENIED, tr("The {kind} server refused that (HTTP {status}).", kind=kind, status=status))


def _wants_digest(response: "httpx.Response") -> bool:
    """As Baïkal does. A server that also takes Basic has refused the password, and may count a second try."""
    offered = response.headers.get("www-authenticate", "").lower()
    schemes = re.findall(r"(?:^|,) *(basic|digest)\b(?!=)", offered)
    return response.status_code == 401 and set(schemes) == {"digest"}
