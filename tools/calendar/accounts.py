"""The calendar's accounts: Google's coming and going, and all of them as /accounts and /status show them."""

from collections.abc import Callable
from functools import partial

from tools.calendar import preferences
from tools.calendar.mirror import directory
from tools.calendar.mirror.sync import CalendarSync
from tools.calendar.provider import LOCAL, Provider, google_key, google_number
from tools.core.accounts import Area, LinkedAccount
from tools.core.actions.access import level_name
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import ntr, tr
from tools.google.account import GoogleAccount
from tools.google.account_pool import AccountPool


class CalendarAccounts:
    def __init__(
        self, db: Database, sync: CalendarSync, google: AccountPool, open_google: Callable[[GoogleAccount], Provider]
    ) -> None:
        self._db = db
        self._sync = sync
        self._google = google
        self._open_google = open_google
        # Those that can be written to, by key.
        self.providers: dict[str, Provider] = {}
        google.on_change(self._on_google_change)

    def add(self, provider: Provider) -> None:
        self.providers[provider.key] = provider
        self._sync.add(provider)

    async def start(self) -> None:
        """An account whose token file is gone is still there, so that the owner is told."""
        if self._google.client:
            numbers = [google_number(each.provider) for each in await directory.calendars(self._db.read)]
            for account in [*self._google.all(), *map(self._google.get, filter(None, numbers))]:
                self._add_google(account)
        await self._sync.start()

    def _add_google(self, account: GoogleAccount) -> None:
        if google_key(account.number) not in self.providers:
            self.add(self._open_google(account))

    async def _on_google_change(self, tx: Tx, account: GoogleAccount) -> None:
        if self._google.client:
            self._add_google(account)
        await self._sync.on_connection_change(tx, google_key(account.number))

    async def numbers(self) -> dict[str, int | None]:
        """By address, the number of each Google account of which there is a copy."""
        return {address: google_number(key) for key, address in (await directory.addresses(self._db.read)).items()}

    async def linked(self, sync: bool) -> list[LinkedAccount]:
        db = self._db.read
        if sync:
            await self._sync.refresh()
        addresses = await directory.addresses(db)
        # Translators: {level} is busy, read or write, as it is typed after /calendar_access.
        access = tr("Access: {level}, as for all calendars", level=level_name(await preferences.ACCESS.get(db)))
        listed = []
        for account in self._google.all():
            key = google_key(account.number)
            if account.store.path.exists() or await self._sync.was_connected(key):
                address = addresses.get(key, "")
                health = await self._health(key, address)
                disconnect = partial(self._google.disconnect, account)
                listed.append(
                    LinkedAccount(Area.CALENDAR, key, account.service.label, address, health, access, disconnect)
                )
        for key, source in self._sync.sources.items():
            if key != LOCAL and not google_number(key):
                listed.append(LinkedAccount(Area.CALENDAR, key, source.label, "", await self._health(key, ""), access))
        return listed

    async def _health(self, key: str, address: str) -> str:
        if key not in self._sync.sources:
            return tr("⚠️ Google is not configured.")
        if problem := self._sync.problem(key):
            return f"⚠️ {problem.message.removeprefix(f'{address}: ')}"
        number = len([each for each in await directory.calendars(self._db.read) if each.provider == key])
        return ntr("Working: {n} calendar", "Working: {n} calendars", number)

    async def status(self) -> list[str]:
        service = self._google.service
        if self._google.client is None:
            return [tr("{service}: not configured", service=service.label)]
        rows = []
        for account in self._google.connected():
            key = google_key(account.number)
            label = self._sync.label(key) if key in self._sync.sources else service.label
            if await account.is_dead():
                rows.append(tr("{service}: link expired, run {command}", service=label, command=service.connect))
            else:
                rows.append(tr("{service}: connected", service=label))
        return rows or [tr("{service}: not connected, see {command}", service=service.label, command=service.connect)]
