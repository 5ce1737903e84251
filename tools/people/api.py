"""Saved contacts, as the rest of the program sees them."""

from collections.abc import Awaitable, Callable, Collection
from datetime import date
from pathlib import Path

from tools.core.feature import Feature
from tools.core.net.dav import DavLogin
from tools.core.net.http import Http
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database
from tools.core.text.i18n import ntr, tr
from tools.people.contacts import open_items, store
from tools.people.contacts.contact import Contact
from tools.people.contacts.merging import Saved
from tools.people.contacts.open_items import ContactItems
from tools.people.contacts.source import NotEnabled, Origin, Source
from tools.people.contacts.sources.files import ContactFiles
from tools.people.contacts.sources.google import GoogleContacts
from tools.people.contacts.sync import ContactSync, OnChange
from tools.people.contacts.vcf_import import VcfImport
from tools.people.known import KnownPeople

__all__ = ["Contacts", "GoogleContacts"]


class Contacts:
    def __init__(
        self,
        db: Database,
        http: Http,
        reader: SafeReader,
        folder: Path,
        carddav: DavLogin | None,
        google: GoogleContacts,
        known_people: Callable[[], Awaitable[KnownPeople]],
        on_change: OnChange,
    ) -> None:
        self._db = db
        configured: list[Source] = [ContactFiles(folder, reader)]
        if carddav:
            from tools.people.contacts.sources.carddav import CardDav

            configured.append(CardDav(carddav, http, reader))
        self._sync = ContactSync(db, lambda: [*configured, *google.sources()], on_change)
        self.on_connection_change = self._sync.on_connection_change
        self.close = self._sync.close
        files = VcfImport(folder, reader, self._sync, known_people)
        self.feature = Feature(
            actions=[files.action],
            files=files.kinds,
            jobs=[self._sync.job],
            open_items=ContactItems(db, self._sync).source,
            status=self._status,
            start=self._sync.start,
        )

    async def gaps(self, *, sync: bool) -> list[str]:
        """Which sources may be out of date, and why. With `sync` they are brought up to date first, as time allows."""
        if sync:
            return open_items.gaps(await self._sync.refresh())
        return open_items.gaps(self._sync.problems)

    def not_enabled(self) -> list[str]:
        """What the owner could turn on. It is no fault."""
        return list({problem.message for problem in self._sync.problems.values() if isinstance(problem, NotEnabled)})

    async def find(self, typed: str, addresses: Collection[str]) -> list[Saved]:
        return await store.find(self._db.read, typed, addresses)

    async def birthdays(self, day: date, *, sync: bool) -> list[Contact]:
        if sync:
            await self._sync.refresh_files()
        return await store.born_on(self._db.read, day)

    async def _status(self) -> list[str]:
        rows = []
        for key, copy in list(self._sync.copies.items()):
            number = await store.count(self._db.read, key)
            if isinstance(copy.runner.problem, NotEnabled):
                rows.append(tr("{source}: off, until you enable the People API", source=copy.label))
            elif number or key != Origin.FILES:
                rows.append(ntr("{source}: {n} contact", "{source}: {n:,} contacts", number, source=copy.label))
        return rows
