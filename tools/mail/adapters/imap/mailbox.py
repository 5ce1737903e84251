"""Any mailbox that speaks IMAP and SMTP."""

import hashlib
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property

from tools.core.errors import Failure
from tools.core.text.i18n import tr
from tools.mail.adapters.imap import drafts, edit, fetch, idle, providers
from tools.mail.adapters.imap.changes import Listing, compare
from tools.mail.adapters.imap.folders import Folders
from tools.mail.adapters.imap.login import ImapLogin, MailServer
from tools.mail.adapters.imap.messages import Ref
from tools.mail.adapters.imap.session import Session
from tools.mail.adapters.imap.smtp import Smtp
from tools.mail.provider import (
    MIRRORED,
    Fetched,
    Folder,
    Identity,
    MailboxChanges,
    Outgoing,
    Place,
    Query,
    Tidied,
    Tidying,
    one_by_one,
)

__all__ = ["Imap", "ImapLogin"]

# These put what they send into Sent, but not at once.
_FILE_BY_THEMSELVES = ("smtp.gmail.com", "smtp.googlemail.com")
# Others may too, as Zoho does. Their copy is waited for this long.
_FILING_DELAY = timedelta(minutes=1)


class Imap:
    label = "IMAP"

    def __init__(self, login: ImapLogin) -> None:
        """Raises `Failure` if IMAP_URL is malformed."""
        self._server = MailServer.at("IMAP", login.imap_url, login.number)
        self._login = login
        self._session = Session(login)
        self._watching: set[Session] = set()
        self._closed = False
        self._smtp = Smtp(login)
        self._listing: Listing | None = None
        self._told: dict[str, Place] = {}
        self._kept_labels: edit.KeptLabels = {}

    @property
    def authority(self) -> str | None:
        return self._login.authority or self._known_authority

    @property
    def _known_authority(self) -> str | None:
        return providers.authority_of(self._login, self._session.greeting)

    @property
    def labels_are_folders(self) -> bool:
        return not (self._session.is_gmail or self._known_authority == providers.GMAIL)

    @property
    def filing_delay(self) -> timedelta:
        if self._server.is_local and self._known_authority != providers.PROTON:
            return timedelta()
        return _FILING_DELAY

    def connection_id(self) -> str | None:
        if self._closed:
            return None
        return self._fingerprint

    @cached_property
    def _fingerprint(self) -> str:
        # It may be stored: guesses at the password are slow to test against it, and many of them fit.
        login = self._login
        account = repr((login.address, login.name, login.imap_url, login.smtp_url)).encode()
        return hashlib.pbkdf2_hmac("sha256", login.password.encode(errors="replace"), account, 10_000, 3).hex()

    async def address(self) -> str:
        return self._login.address.lower()

    async def identities(self) -> Sequence[Identity]:
        """IMAP has no such list."""
        return ()

    async def check(self) -> None:
        """Log in to each server, and raise what stands in the way."""
        await self._session.run(lambda _: None)
        if self._login.smtp_url:
            await self._smtp.check()

    async def warning(self) -> str | None:
        """What the owner should change at the provider, though the mailbox works."""
        if await self._session.run(lambda connection: connection.is_gmail and not Folders(connection).all_mail):
            return tr(
                "Gmail hides All Mail from IMAP, so I cannot see archived mail: "
                "tick “Show in IMAP” beside it in Gmail's settings, under Labels."
            )
        return None

    async def changes(self, checkpoint: str | None, since: datetime, older: Sequence[str]) -> MailboxChanges:
        listing = self._listing
        told = dict(self._told)
        last = listing if listing and listing.checkpoint == checkpoint and listing.since <= since else None
        changes, self._listing = await self._session.run(
            lambda connection: compare(connection, last, since, older, told if last else {})
        )
        self._told = {ref: place for ref, place in self._told.items() if told.get(ref) is not place}
        return changes

    async def watch(self) -> AsyncIterator[None]:
        session = Session(self._login)
        if self._closed:
            session.close()
        self._watching.add(session)
        try:
            async for _ in idle.watch(session):
                yield
        finally:
            self._watching.discard(session)
            session.close()

    async def fetch(self, refs: Sequence[str], *, background: bool = False) -> dict[str, Fetched | None]:
        batch = await self._session.run(lambda connection: fetch.fetch(connection, refs))
        self._tell(fetched.place for fetched in batch.values() if fetched)
        return batch

    async def search(self, query: Query, limit: int) -> list[str]:
        return await self._session.run(lambda connection: fetch.search(connection, query, limit))

    async def sent_headers(self, since: datetime, cursor: str | None) -> tuple[list[Fetched], str | None]:
        return await self._session.run(lambda connection: fetch.sent_headers(connection, since, cursor))

    async def send(self, mail: Outgoing) -> list[str]:
        return await self._smtp.send(mail)

    async def file_sent(self, mail: Outgoing) -> None:
        if not (self._login.smtp_url and self._smtp.server.host in _FILE_BY_THEMSELVES):
            await self._session.run(lambda connection: edit.file_sent(connection, mail))

    async def save_draft(self, mail: Outgoing) -> str | None:
        return await self._session.run(lambda connection: drafts.save(connection, mail))

    async def has_draft(self, ref: str) -> bool:
        return await self._session.run(lambda connection: drafts.is_there(connection, ref))

    async def remove_draft(self, ref: str) -> None:
        await self._session.run(lambda connection: drafts.remove(connection, ref))

    async def find(self, marker: str, folder: Folder, since: datetime) -> bool:
        # A marker is used once, so the date would only add a way to miss it: the server's clock.
        return await self._session.run(
            lambda connection: fetch.has_marker(connection, Folders(connection), marker, folder)
        )

    async def tidy(self, tidying: Tidying) -> Tidied:
        tidied = await self._session.run(lambda connection: edit.tidy(connection, tidying, self._kept_labels))
        self._tell([tidied.place])
        return tidied

    async def find_tidied(self, tidying: Tidying) -> Tidied | None:
        tidied = await self._session.run(lambda connection: edit.find_tidied(connection, tidying, self._kept_labels))
        self._tell([tidied.place] if tidied else [])
        return tidied

    async def tidy_all(self, tidyings: Sequence[Tidying]) -> Sequence[Tidied | Failure]:
        alike = defaultdict(list)
        for tidying in tidyings:
            alike[Ref.parse(tidying.ref).folder, tidying.action, tidying.label].append(tidying)
        results: dict[Tidying, Tidied | Failure] = {}
        for same in alike.values():
            results |= dict(zip(same, await self._tidy_alike(same), strict=True))
        return [results[tidying] for tidying in tidyings]

    async def _tidy_alike(self, tidyings: Sequence[Tidying]) -> Sequence[Tidied | Failure]:
        results = None
        if len(tidyings) > 1:
            try:
                results = await self._session.run(lambda connection: edit.tidy_together(connection, tidyings))
            except Failure as failure:
                return [failure] * len(tidyings)
        if results is None:
            return await one_by_one(self.tidy, tidyings)
        self._tell(result.place for result in results if isinstance(result, Tidied))
        return results

    async def find_all_tidied(self, tidyings: Sequence[Tidying]) -> Sequence[Tidied | Failure | None]:
        return await one_by_one(self.find_tidied, tidyings)

    async def close(self) -> None:
        self._closed = True
        self._smtp.close()
        for session in (self._session, *self._watching):
            session.close()

    def _tell(self, places: Iterable[Place]) -> None:
        self._told |= {place.ref: place for place in places if place.folder in MIRRORED}
