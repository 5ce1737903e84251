"""Read-only .ics feeds. An address usually holds a private key, so it is never stored, logged or shown."""

import re
from collections.abc import Sequence
from datetime import timedelta
from hashlib import sha256
from urllib.parse import urljoin, urlsplit

from tools.calendar.ical.resources import read_files
from tools.calendar.model.events import CalendarInfo, Role
from tools.calendar.provider import EventChanges, HeldParts, nothing_held
from tools.core.errors import Code, Failure, invalid
from tools.core.ids import fingerprint
from tools.core.net.http import Http
from tools.core.reader.safe_reader import SafeReader
from tools.core.text.clean import one_line
from tools.core.text.decoding import decode_unlabelled
from tools.core.text.i18n import tr

MOST_REDIRECTS = 4

_FILE = "feed"
# Many servers write the time of the request into every event.
_STAMP = re.compile(rb"\nDTSTAMP[:;][^\r\n]*")


class Feed:
    poll = timedelta(minutes=30)
    fresh_for = timedelta(minutes=15)
    takes_default = False

    def __init__(self, url: str, http: Http, reader: SafeReader, addresses: Sequence[str]) -> None:
        self.key = f"feed:{fingerprint(url)[:12]}"
        self._url = url
        self._host = urlsplit(url).hostname or ""
        self._http = http
        self._reader = reader
        self._addresses = addresses
        # The last answer with its ETag, if it had one.
        self._tagged: tuple[str, bytes] | None = None
        self._fetched = b""

    @property
    def label(self) -> str:
        # Translators: the name of a calendar subscription. It stands alone, or begins a sentence.
        return tr("The feed from {host}", host=self._host)

    def account(self) -> str:
        return self.key

    async def calendars(self) -> list[CalendarInfo]:
        """The name is in the feed itself, so this fetches it, and `changes` reads what came."""
        self._fetched = await self._fetch()
        # Without the zero bytes, the ASCII of a feed in UTF-16 reads like any other's.
        beginning = self._fetched[:10_000].replace(b"\0", b"")
        if b"BEGIN:VCALENDAR" not in beginning[:1000].upper():
            raise invalid(tr("The feed from {host} is not a calendar: check CALENDAR_FEEDS.", host=self._host))
        name = _name_in(beginning) or self._host
        return [CalendarInfo(remote=self.key, name=name, role=Role.SHOW, writable=False, own=False)]

    async def changes(
        self, calendar: CalendarInfo, checkpoint: str | None, held: HeldParts = nothing_held
    ) -> EventChanges:
        content = self._fetched or await self._fetch()
        self._fetched = b""
        digest = sha256(_STAMP.sub(b"", content)).hexdigest()
        if digest == checkpoint:
            return EventChanges({}, digest)
        parts = await held([_FILE] if checkpoint else [])
        label = tr("The feed")
        read = await read_files(self._reader, {_FILE: content}, parts, self._addresses, outside=True, label=label)
        return EventChanges(read, digest, from_scratch=checkpoint is None)

    async def _fetch(self) -> bytes:
        url = self._url
        # Some Microsoft 365 tenants refuse a User-Agent that does not look like a browser's.
        headers = {"user-agent": "Mozilla/5.0 (X11; Linux x86_64) Chrome/130.0 (compatible; secretary)"}
        if self._tagged:
            headers["if-none-match"] = self._tagged[0]
        for _ in range(MOST_REDIRECTS):
            response = await self._http.send(self.label, "GET", url, headers=headers)
            if response.status_code == 304 and self._tagged:
                return self._tagged[1]
            if response.is_success:
                tag = response.headers.get("etag", "")
                self._tagged = (tag, response.content) if tag and tag.isascii() else None
                return response.content
            if response.status_code in (401, 403, 417):
                sentence = tr(
                    "The feed from {host} turns me away: its address may be withdrawn,"
                    " or its server may let only browsers in.",
                    host=self._host,
                )
                raise Failure(Code.UNAVAILABLE, sentence)
            if not response.has_redirect_location:
                break
            url = urljoin(url, response.headers["location"])
            if urlsplit(url)[:2] != urlsplit(self._url)[:2]:
                sentence = tr(
                    "The feed from {host} has moved to another host: put its new address in CALENDAR_FEEDS.",
                    host=self._host,
                )
                raise Failure(Code.DENIED, sentence)
        sentence = tr("The feed from {host} answered with HTTP {status}.", host=self._host, status=response.status_code)
        raise Failure(Code.UNAVAILABLE, sentence)


def _name_in(beginning: bytes) -> str:
    named = re.search(rb"(?im)^X-WR-CALNAME[^:\r\n]*:.+$", beginning)
    if named is None:
        return ""
    try:
        line = named[0].decode()
    except UnicodeDecodeError:
        line = decode_unlabelled(beginning[: named.end()]) or ""
    return one_line(line.rpartition("\n")[2].partition(":")[2].replace("\\", ""), 60)
