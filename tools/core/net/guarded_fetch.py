"""The one way to contact an address that a stranger chose: public hosts only, and never twice."""

import asyncio
import re
import socket
import zlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from string import punctuation
from typing import TYPE_CHECKING, cast
from urllib.parse import quote, urljoin, urlsplit

from tools.core.errors import Code, Failure
from tools.core.text.i18n import tr

if TYPE_CHECKING:
    from aiohttp import BaseConnector, ClientHandlerType, ClientRequest, ClientResponse
    from aiohttp.abc import AbstractCookieJar, AbstractResolver, ResolveResult

# For the look-ups, the request and all its redirects together.
DEADLINE = 30.0
MOST_REDIRECTS = 5
LONGEST_URL = 8000
# With the caller's limit on the body, these two bound an answer's size.
LONGEST_HEADER = 16_384
MOST_HEADERS = 128

_PORTS = {"http": 80, "https": 443}
_REDIRECTS = (301, 302, 303, 307, 308)
_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)+[a-z][a-z0-9-]{0,62}\.?")
_LOCAL_NAMES = (".localhost", ".local", ".internal", ".home.arpa")
_NAT64 = ip_network("64:ff9b::/96")
_IPV6_UNICAST = ip_network("2000::/3")
# `is_global` passes these, in some Python versions or in all. The first is Azure's service to its own machines.
_NOT_PUBLIC = tuple(
    map(ip_network, ("168.63.129.16/32", "192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16", "3fff::/20"))
)

# From a host name to its addresses, or OSError.
Resolver = Callable[[str], Awaitable[Sequence[str]]]
# A name may stand several times among pairs.
Form = Mapping[str, str] | Sequence[tuple[str, str]]
# Called as `aiohttp.TCPConnector` is, once for each request.
Connector = Callable[..., "BaseConnector"]


class UnfollowedRedirect(Failure):
    """The request arrived and was answered with a redirect, which was refused or failed."""

    def __init__(self, *, is_answer_lost: bool = False) -> None:
        super().__init__(Code.UNCERTAIN, tr("The site got the request, but its redirect could not be followed."))
        # The request that it asked for may have arrived too.
        self.is_answer_lost = is_answer_lost


@dataclass(frozen=True, repr=False)
class Page:
    """The last answer to a request. All of it is a stranger's word."""

    url: str
    status: int
    # In lower case and without parameters.
    media_type: str
    charset: str | None
    content: bytes
    # There was more than the caller would take.
    is_cut: bool


def check(url: str) -> str:
    """The ASCII host that `url` leads to, or `BLOCKED`. With no I/O, a name that passes may still be refused later."""
    return _target(url).host


async def _ask_the_system(host: str) -> list[str]:
    answers = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(answer[4][0]) for answer in answers]


class GuardedFetcher:
    """It keeps no connection between requests, so there is nothing to close.

    Its failures are raised outside `except`: the errors of the libraries quote the link, and would be their context.
    """

    def __init__(self, resolver: Resolver = _ask_the_system, connector: Connector | None = None) -> None:
        self._resolver = resolver
        self._connector = connector
        self._cookies: AbstractCookieJar | None = None

    def for_one_visit(self) -> "GuardedFetcher":
        """One that starts with no cookie and gives each site back its own, without which most forms are refused."""
        import aiohttp

        fetcher = GuardedFetcher(self._resolver, self._connector)
        fetcher._cookies = aiohttp.CookieJar(quote_cookie=False)
        return fetcher

    async def get(
        self, url: str, most_bytes: int, *, follow_redirects: bool = True, avoid: Callable[[str], bool] | None = None
    ) -> Page:
        """`most_bytes` counts after decompression. Without `follow_redirects`, a redirect is itself the page.

        A redirect to an address to `avoid` is refused.
        Only after `UNCERTAIN`, which `UnfollowedRedirect` is, may the request have arrived.
        """
        return await self._fetch(url, None, _Limits.from_now(most_bytes, avoid), follow_redirects)

    async def post(self, url: str, form: Form) -> int:
        """The final status. Only after `UNCERTAIN`, which `UnfollowedRedirect` is, may the form have arrived."""
        page = await self.submit(url, form, most_bytes=0)
        return page.status

    async def submit(self, url: str, form: Form, most_bytes: int, *, origin: str = "") -> Page:
        """As `post`, with the page that answers it. `origin` is the scheme and host of the form's page."""
        return await self._fetch(url, form, replace(_Limits.from_now(most_bytes), origin=origin), follow_redirects=True)

    async def _fetch(self, url: str, form: Form | None, limits: "_Limits", follow_redirects: bool) -> Page:
        target = _target(url)
        answer = await self._send(target, form, limits)
        if not follow_redirects:
            return answer.page
        try:
            return await self._follow(target, form, answer, limits)
        except (UnfollowedRedirect, ValueError):
            is_answer_lost = False
        except Failure as failure:
            is_answer_lost = failure.code == Code.UNCERTAIN
        raise UnfollowedRedirect(is_answer_lost=is_answer_lost)

    async def _follow(self, target: "_Target", form: Form | None, answer: "_Answer", limits: "_Limits") -> Page:
        asked = {(target, form is None)}
        while answer.page.status in _REDIRECTS:
            if not answer.location or len(asked) > MOST_REDIRECTS:
                raise UnfollowedRedirect
            previous = target
            target = _target(urljoin(target.url, answer.location))
            form = form if answer.page.status in (307, 308) else None
            if (previous.scheme, target.scheme) == ("https", "http") or (target, form is None) in asked:
                raise UnfollowedRedirect
            if limits.avoid and limits.avoid(target.url):
                raise UnfollowedRedirect
            asked.add((target, form is None))
            answer = await self._send(target, form, limits)
        return answer.page

    async def _send(self, target: "_Target", form: Form | None, limits: "_Limits") -> "_Answer":
        import aiohttp
        from yarl import URL

        connected = False

        async def note_connection(*_: object) -> None:
            nonlocal connected
            connected = True

        headers = {"Accept-Encoding": "gzip"}
        if form is not None and limits.origin:
            headers["Origin"] = limits.origin
        trace = aiohttp.TraceConfig()
        trace.on_connection_create_end.append(note_connection)
        try:
            async with asyncio.timeout_at(limits.deadline):
                checked = cast("AbstractResolver", _Checked(await self._addresses(target.host)))
                async with aiohttp.ClientSession(
                    connector=(self._connector or aiohttp.TCPConnector)(resolver=checked, use_dns_cache=False),
                    cookie_jar=aiohttp.DummyCookieJar() if self._cookies is None else self._cookies,
                    trust_env=False,
                    auto_decompress=False,
                    headers=headers,
                    max_field_size=LONGEST_HEADER,
                    max_headers=MOST_HEADERS,
                    middlewares=[_once],
                    trace_configs=[trace],
                ) as session:
                    # Encoding it again would change a signed token.
                    url = URL(target.url, encoded=True)
                    method = "GET" if form is None else "POST"
                    response = await session.request(method, url, data=form, allow_redirects=False)
                    with closing(response):
                        content, is_cut = await _body(response, limits.most_bytes)
                    page = Page(target.url, response.status, response.content_type, response.charset, content, is_cut)
                    return _Answer(page, response.headers.get("Location", ""))
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError, zlib.error) as error:
            late = isinstance(error, TimeoutError)
        if connected:
            raise Failure(Code.UNCERTAIN, tr("The answer was lost."))
        raise Failure(
            Code.TIMEOUT if late else Code.UNAVAILABLE, tr("The site cannot be reached, so try again in a while.")
        )

    async def _addresses(self, host: str) -> Sequence[str]:
        addresses = [host] if _address(host) else await self._resolver(host)
        if not addresses:
            raise OSError("no address")
        if not all(_is_public(_address(each)) for each in addresses):
            raise _not_public()
        return addresses


@dataclass(frozen=True, repr=False)
class _Target:
    scheme: str
    host: str
    # Put together from the parts that were checked, so that no other parser can find another host in it.
    url: str


@dataclass(frozen=True)
class _Limits:
    deadline: float
    most_bytes: int
    avoid: Callable[[str], bool] | None
    origin: str = ""

    @classmethod
    def from_now(cls, most_bytes: int, avoid: Callable[[str], bool] | None = None) -> "_Limits":
        return cls(asyncio.get_running_loop().time() + DEADLINE, most_bytes, avoid)


@dataclass(frozen=True, repr=False)
class _Answer:
    page: Page
    location: str


@dataclass(frozen=True)
class _Checked:
    """Stands in for aiohttp's resolver, because a second look-up could get another answer."""

    addresses: Sequence[str]

    async def resolve(self, host: str, port: int, family: int) -> "list[ResolveResult]":
        return [
            {"hostname": host, "host": each, "port": port, "family": family, "proto": 0, "flags": 0}
            for each in self.addresses
        ]


async def _once(request: "ClientRequest", send: "ClientHandlerType") -> "ClientResponse":
    """After these two errors aiohttp would repeat a GET, and a GET can unsubscribe too."""
    import aiohttp

    try:
        return await send(request)
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError):
        raise aiohttp.ClientConnectionError from None


async def _body(response: "ClientResponse", most_bytes: int) -> tuple[bytes, bool]:
    """Its start, and whether there was more. Neither what is read nor what it unpacks to goes far past the limit."""
    if not most_bytes or response.status in _REDIRECTS:
        return b"", False
    encoding = response.headers.get("Content-Encoding", "").lower()
    if encoding not in ("", "identity", "gzip", "x-gzip"):
        raise ValueError("an encoding that was not asked for")
    received = bytearray()
    while len(received) <= most_bytes and (chunk := await response.content.readany()):
        received += chunk
    content = bytes(received)
    if received and "gzip" in encoding:
        unpacker = zlib.decompressobj(16 + zlib.MAX_WBITS)
        content = unpacker.decompress(received, most_bytes + 1)
        return content[:most_bytes], len(content) > most_bytes or not unpacker.eof
    return content[:most_bytes], len(content) > most_bytes


def _target(url: str) -> _Target:
    with suppress(ValueError):
        return _parse(url)
    raise Failure(Code.BLOCKED, tr("The link is not a well-formed web address."))


def _parse(url: str) -> _Target:
    if len(url) > LONGEST_URL or re.search(r"[\x00-\x1f\x7f]", url):
        raise ValueError
    parts = urlsplit(url)
    if parts.scheme not in _PORTS:
        raise Failure(Code.BLOCKED, tr("The link is not an http or https address."))
    if "@" in parts.netloc:
        raise Failure(Code.BLOCKED, tr("The link has a user name or a password in it."))
    if parts.port not in (None, *_PORTS.values()):
        raise Failure(Code.BLOCKED, tr("The link uses a port other than 80 and 443."))
    host = _public_host(parts.netloc)
    authority = f"[{host}]" if ":" in host else host
    if parts.port not in (None, _PORTS[parts.scheme]):
        authority += f":{parts.port}"
    rest = parts.path or "/"
    if parts.query:
        rest += f"?{parts.query}"
    return _Target(parts.scheme, host, f"{parts.scheme}://{authority}{quote(rest, safe=punctuation)}")


def _public_host(netloc: str) -> str:
    """In ASCII. It raises unless that is a public address, or a name that may lead to one."""
    from yarl import URL

    # IDNA comes before the checks, because it turns wide digits and dots into plain ones.
    host = URL(f"//{netloc}").raw_host or ""
    if address := _address(host):
        if not _is_public(address):
            raise _not_public()
    # Every other spelling of an IPv4 address (127.1, 0x7f.0.0.1, 2130706433) has a last label that starts with a digit.
    elif not _NAME.fullmatch(host) or len(host) > 253 or host.rstrip(".").endswith(_LOCAL_NAMES):
        raise _not_public()
    return host


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(text)
    except ValueError:
        return None


def _is_public(address: IPv4Address | IPv6Address | None) -> bool:
    if address is None:
        return False
    if isinstance(address, IPv6Address):
        if address.scope_id:
            return False
        # On a network with IPv6 alone, this is how every IPv4 site resolves.
        if address in _NAT64:
            return _is_public(IPv4Address(address.packed[-4:]))
        if address not in _IPV6_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _NOT_PUBLIC)


def _not_public() -> Failure:
    return Failure(Code.BLOCKED, tr("The link does not lead to a public site."))
