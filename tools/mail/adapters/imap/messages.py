"""The messages of one open IMAP folder: naming them, finding them and reading them."""

import imaplib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.parser import BytesHeaderParser
from typing import Any, NamedTuple, Self

from tools.core.errors import Code
from tools.core.text.i18n import tr
from tools.mail.adapters.imap.connection import Connection, is_passing, is_refusal
from tools.mail.adapters.imap.folders import Box
from tools.mail.provider import Fetched, MailRefused, Place

# Servers limit the length of a command, some to 8 kB.
_UIDS_A_COMMAND = 500
_LATEST = 30
_DAY = timedelta(days=1)
# A refusal that is about the account. Yahoo's for one broken mail says UNAVAILABLE or SERVERBUG, and to try later.
_THROTTLED = re.compile(r"\[(LIMIT|THROTTLED|INUSE|OVERQUOTA)\]", re.IGNORECASE)
# Beyond this many mails in a row, it is the server that is broken.
_MOST_REFUSED = 20


class Ref(NamedTuple):
    folder: str
    validity: int
    uid: int

    def __str__(self) -> str:
        return f"{self.validity}:{self.uid}:{self.folder}"

    @classmethod
    def parse(cls, ref: str) -> Self:
        """What is not a ref names a message in no folder."""
        try:
            validity, uid, folder = ref.split(":", 2)
            return cls(folder, int(validity), int(uid))
        except ValueError:
            return cls("", 0, 0)


@dataclass(frozen=True, slots=True)
class Entry:
    place: Place
    received_at: datetime
    size: int


def refused_mail() -> MailRefused:
    return MailRefused(Code.UNAVAILABLE, tr("The IMAP server will not hand over one of the mails."))


def text(value: str) -> bytes:
    """Anyone's text as one search argument. IMAPClient would send line breaks and parentheses as they are."""
    from imapclient.imapclient import _literal

    printable = "".join(" " if character < " " or character == "\x7f" else character for character in value)
    argument: bytes = _literal(printable.encode(errors="replace"))
    return argument


def between(after: datetime | None, before: datetime | None = None) -> list[object]:
    """Search terms with a day to spare, as the server counts whole days in a zone of its own."""
    terms: list[object] = []
    if after and after.year > 1970:
        terms += ["SINCE", (after - _DAY).date()]
    if before and before.year < 9999:
        terms += ["BEFORE", (before + 2 * _DAY).date()]
    return terms


class Opened:
    """Good until another folder is opened. A message that is marked as deleted is not in it."""

    def __init__(self, connection: Connection, box: Box, *, writable: bool = False) -> None:
        self._connection = connection
        self._client = connection.client
        self.box = box
        answer = self._client.select_folder(box.name, readonly=not writable)
        self.validity: int = answer[b"UIDVALIDITY"]
        self._count: int = answer[b"EXISTS"]
        # The UIDs that the server would not answer for. They are left out of results, but are not gone.
        self.refused: set[int] = set()
        self._refused_in_a_row = 0

    @classmethod
    def if_readable(cls, connection: Connection, box: Box) -> "Opened | None":
        """One folder of the owner's that the server lists but will not open must not stop all mail."""
        try:
            return cls(connection, box)
        except imaplib.IMAP4.error as error:
            if box.own and is_refusal(error) and not is_passing(error):
                return None
            raise

    def ref(self, uid: int) -> Ref:
        return Ref(self.box.name, self.validity, uid)

    def uids(self, refs: Iterable[Ref]) -> list[int]:
        return [ref.uid for ref in refs if ref == self.ref(ref.uid)]

    def search(self, terms: Sequence[object]) -> list[int]:
        """The last to be put into the folder come first."""
        return self._search(self._within(terms))

    def _search(self, terms: Sequence[object]) -> list[int]:
        if not self._count:
            return []
        charset = None if all(term.isascii() for term in terms if isinstance(term, bytes)) else "UTF-8"
        return sorted(self._client.search(terms, charset), reverse=True)

    def newest(self, terms: Sequence[object]) -> list[int]:
        """By the time of arrival, where the server can sort."""
        uids = self.search(terms)
        # iCloud sends no line for an empty result, which IMAPClient can take from SEARCH but not from SORT.
        if len(uids) > 1 and self._connection.offers("SORT"):
            return list(self._client.sort(["REVERSE", "ARRIVAL"], self._within(terms)))
        return uids

    def remaining(self, uids: Iterable[int], *terms: object) -> list[int]:
        return [uid for some in _pieces(uids) for uid in self.search(["UID", ",".join(map(str, some)), *terms])]

    def refused_places(self) -> list[Place]:
        """A search still tells their flags."""
        unread = self.remaining(self.refused, "UNSEEN")
        starred = self.remaining(self.refused, "FLAGGED")
        uids = self.remaining(self.refused)
        return [Place(str(self.ref(uid)), self.box.kind, uid in unread, uid in starred) for uid in uids]

    def bearing(self, header: str, value: str) -> int | None:
        """The last message with exactly this header.

        The latest ones are read rather than searched, since a server's index may lag or leave headers out.
        """
        latest: list[object] = [f"{max(1, self._count - _LATEST)}:*"]
        for terms in (latest, ["HEADER", header, text(value)]):
            uids = self._search(["UNDELETED", *terms])[: _LATEST + 1]
            for uid, fields in self._fetch(uids, f"BODY.PEEK[HEADER.FIELDS ({header})]"):
                if str(BytesHeaderParser().parsebytes(_content(fields) or b"").get(header, "")).strip() == value:
                    return uid
        if self.refused.intersection(uids):
            raise refused_mail()
        return None

    def entries(self, uids: Iterable[int]) -> dict[int, Entry]:
        found = {}
        for uid, fields in self._fetch(uids, "FLAGS", "INTERNALDATE", "RFC822.SIZE"):
            # Without a size it is the server's own remark about a message that has just gone.
            if b"RFC822.SIZE" not in fields:
                continue
            flags = {flag.lower() for flag in fields[b"FLAGS"] if isinstance(flag, bytes)}
            if b"\\deleted" not in flags:
                place = Place(str(self.ref(uid)), self.box.kind, b"\\seen" not in flags, b"\\flagged" in flags)
                received_at = fields[b"INTERNALDATE"] or datetime.fromtimestamp(0, UTC)
                found[uid] = Entry(place, received_at.astimezone(UTC), fields[b"RFC822.SIZE"])
        return found

    def read(self, entries: dict[int, Entry], *, headers_only: bool) -> list[Fetched]:
        return [
            Fetched(entries[uid].place, entries[uid].received_at, raw, oversized=headers_only)
            for uid, fields in self._fetch(entries, "BODY.PEEK[HEADER]" if headers_only else "BODY.PEEK[]")
            if (raw := _content(fields)) is not None
        ]

    def _within(self, terms: Sequence[object]) -> list[object]:
        archived = ["X-GM-RAW", "-in:inbox -in:sent -in:drafts"] if self.box.all_mail else []
        return ["UNDELETED", *archived, *terms]

    def _fetch(self, uids: Iterable[int], *items: str) -> Iterator[tuple[int, dict[bytes, Any]]]:
        """Gmail and Yahoo hold single mails for which they refuse any FETCH that names them, even of flags."""
        for some in _pieces(uids):
            suspects = [uid for uid in some if str(self.ref(uid)) in self._connection.refused]
            if others := [uid for uid in some if uid not in suspects]:
                yield from self._fetch_in_halves(others, items)
            for uid in suspects:
                self._refused_in_a_row = 0
                yield from self._fetch_in_halves([uid], items)
        self._connection.refused.update(str(self.ref(uid)) for uid in self.refused)

    def _fetch_in_halves(self, uids: list[int], items: Sequence[str]) -> Iterator[tuple[int, dict[bytes, Any]]]:
        try:
            answers = self._client.fetch(uids, items)
        except imaplib.IMAP4.error as error:
            if not is_refusal(error) or _THROTTLED.search(str(error)) or self._refused_in_a_row >= _MOST_REFUSED:
                raise
            # What came before the refusal would be taken for part of the next answer.
            self._connection.wire.response("FETCH")
            if len(uids) == 1:
                self.refused.update(uids)
                self._refused_in_a_row += 1
            else:
                yield from self._fetch_in_halves(uids[: len(uids) // 2], items)
                yield from self._fetch_in_halves(uids[len(uids) // 2 :], items)
        else:
            self._refused_in_a_row = 0
            self._connection.refused.difference_update(str(self.ref(uid)) for uid in uids)
            yield from answers.items()


def _pieces(uids: Iterable[int]) -> Iterator[list[int]]:
    every = list(uids)
    for start in range(0, len(every), _UIDS_A_COMMAND):
        yield every[start : start + _UIDS_A_COMMAND]


def _content(fields: dict[bytes, Any]) -> bytes | None:
    # Servers differ in how they spell the section back.
    return next((value for name, value in fields.items() if name.startswith(b"BODY[")), None)
