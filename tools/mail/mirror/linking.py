"""Accounts coming and going: at the start, by a sign-in, and by Disconnect."""

import asyncio
from collections.abc import Awaitable, Callable

from tools.core.jobs import scheduler
from tools.core.jobs.background import Tasks
from tools.core.mailbox_settings import setting_name
from tools.core.outbox import outages, outbox
from tools.core.privacy import provenance
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.i18n import tr
from tools.google.account import GoogleAccount
from tools.mail import accounts, people, store, uploads
from tools.mail.accounts import AccountRow, MailAccount
from tools.mail.mirror import sync
from tools.mail.mirror.backfill import Backfill
from tools.mail.mirror.fetcher import Fetcher
from tools.mail.mirror.mirrors import Mirror, Mirrors
from tools.mail.mirror.places import Places
from tools.mail.mirror.sync import MailSync
from tools.mail.promises import store as promises
from tools.mail.sources import MailSource, MailSources


class Linking:
    def __init__(
        self,
        db: Database,
        sources: MailSources,
        mirrors: Mirrors,
        fetcher_for: Callable[[MailAccount], Fetcher],
        reader: SafeReader,
        tasks: Tasks,
        on_linked: Callable[[Tx, MailAccount], Awaitable[None]],
        on_unlinked: Callable[[Tx, int, str], Awaitable[None]],
    ) -> None:
        """`on_unlinked` gets an account's id and the address that it had, before its mail is erased."""
        self._db = db
        self._sources = sources
        self._mirrors = mirrors
        self._fetcher_for = fetcher_for
        self._reader = reader
        self._tasks = tasks
        self._on_linked = on_linked
        self._on_unlinked = on_unlinked
        self._listening: dict[int, asyncio.Task[None]] = {}
        sources.google.on_change(self._on_google_change)

    async def start(self, tx: Tx) -> None:
        await accounts.name_the_first(tx, self._sources.all())
        for each in self._sources.all():
            await accounts.row_for(tx, each)
        for row in await accounts.rows(tx):
            source = self._sources.named(row.source)
            if source is None:
                await self._remove_unset(tx, row)
            elif not row.switched_off:
                await self._open(tx, row.id, source)

    async def listen(self) -> None:
        for mirror in self._mirrors:
            self._listen_to(mirror)

    async def close(self) -> None:
        for mirror in self._mirrors:
            await mirror.account.mailbox.close()

    async def numbers(self) -> dict[str, int | None]:
        """By address, the number of each mirrored mailbox's Google account, or None for one in the settings."""
        numbers = {}
        for mirror in self._mirrors:
            source = mirror.account.source
            if address := await mirror.account.address(self._db.read) or source.address:
                numbers[address] = source.google.number if source.google else None
        return numbers

    async def switched_off(self, db: Reader) -> list[tuple[int, MailSource]]:
        """The mailboxes in the settings that the owner has disconnected, by their account's id."""
        found = [(row.id, self._sources.named(row.source)) for row in await accounts.rows(db) if row.switched_off]
        return [(account, source) for account, source in found if source]

    async def switch_on(self, tx: Tx, account: int) -> None:
        for each, source in await self.switched_off(tx):
            if each == account:
                await accounts.switch_off(tx, account, off=False)
                self._listen_to(await self._open(tx, account, source))

    async def disconnect(self, mirror: Mirror, tx: Tx) -> str:
        """Returns what is left for the owner to do."""
        account = mirror.account
        if account.source.google:
            return await self._sources.google.disconnect(account.source.google, tx)
        await accounts.switch_off(tx, account.id, off=True)
        await self._erase(tx, account.id)
        await outages.forget(tx, account.source.outage_name)
        if listening := self._listening.pop(account.id, None):
            listening.cancel()
        await account.mailbox.close()
        self._mirrors.remove(mirror)
        return tr(
            "Its password is still in the settings as {setting}: take it out there, or connect again in /accounts.",
            setting=setting_name(account.source.number, "password"),
        )

    async def _open(self, tx: Tx, account_id: int, source: MailSource) -> Mirror:
        account = MailAccount(account_id, source, source.open())
        fetcher = self._fetcher_for(account)
        syncing = MailSync(self._db, account, fetcher, self._tasks, self._switch)
        mirror = Mirror(account, fetcher, syncing, Backfill(self._db, account, fetcher, self._reader))
        self._mirrors.put(mirror)
        await mirror.backfill.start(tx)
        await account.schedule(tx, sync.JOB)
        return mirror

    def _listen_to(self, mirror: Mirror) -> None:
        if mirror.account.id not in self._listening:
            self._listening[mirror.account.id] = self._tasks.spawn(mirror.sync.listen())

    async def _on_google_change(self, tx: Tx, google: GoogleAccount) -> None:
        source = self._sources.of_google(google)
        row = await accounts.row_for(tx, source)
        mirror = self._mirrors.by_id(row.id) or await self._open(tx, row.id, source)
        if google.connection_id() is None:
            await self._erase(tx, row.id)
        await mirror.account.schedule(tx, sync.JOB)

    async def _remove_unset(self, tx: Tx, row: AccountRow) -> None:
        """If it comes back into the settings, it is a new account."""
        if row.address:
            notice = tr("{address} is no longer in the settings, so I removed my copy of it.", address=row.address)
            await outbox.send(tx, notice)
            await scheduler.put(tx, provenance.ERASED, "", tx.now)
        await self._erase(tx, row.id)
        await tx.run("DELETE FROM mail_accounts WHERE id = ?", row.id)

    async def _switch(self, tx: Tx, account: MailAccount, address: str) -> None:
        """Its credentials have turned out to be for a mailbox that it does not mirror yet."""
        if await account.address(tx):
            await self._erase(tx, account.id)
        await account.note(tx, address=address)
        await self._on_linked(tx, account)

    async def _erase(self, tx: Tx, account: int) -> None:
        """All that is kept of its mailbox, but for the seals."""
        address = await tx.value("SELECT address FROM mail_accounts WHERE id = ?", account)
        if address:
            await self._on_unlinked(tx, account, address)
            await uploads.erase_of_mailbox(tx, address)
            await promises.erase_of_mailbox(tx, address)

        await Places(account).drop_all(tx)
        await accounts.clear(tx, account)
        await store.erase_placeless(tx, account, tx.now + 100 * store.WINDOW)
        # Until its segments are merged, an index keeps the words of deleted rows.
        await tx.run("INSERT INTO mail_index (mail_index) VALUES ('optimize')")
        await people.forget(tx, address)
