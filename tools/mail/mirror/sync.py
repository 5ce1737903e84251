"""Keeping one account's mirror current: on a timer, on the provider's push, and before each read."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta

from tools.core.errors import Code, Failure
from tools.core.jobs.background import Tasks
from tools.core.jobs.backoff import backoff
from tools.core.jobs.scheduler import JobKind
from tools.core.jobs.sync_runner import WAIT_WHEN_REFUSED, SyncRunner, needs_new_login, sign_in_lost
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import tr
from tools.mail import identities, people, store
from tools.mail.accounts import MailAccount
from tools.mail.mirror import backfill
from tools.mail.mirror.fetcher import Fetcher

log = logging.getLogger(__name__)

JOB = "mail.sync"
POLL = timedelta(minutes=1)
# A read waits this long for a sync, then makes do with the mirror.
PATIENCE = 8.0
BETWEEN_IDENTITY_CHECKS = timedelta(hours=6)


def not_connected() -> Failure:
    sentence = tr("Mail is not connected: run /connect_mail for Gmail, or “secretary setup” for any other mailbox.")
    return Failure(Code.NOT_CONNECTED, sentence)


class MailSync:
    def __init__(
        self,
        db: Database,
        account: MailAccount,
        fetcher: Fetcher,
        tasks: Tasks,
        on_mailbox_change: Callable[[Tx], Awaitable[None]],
    ) -> None:
        self._db = db
        self._account = account
        self._mailbox = account.mailbox
        self._fetcher = fetcher
        self._on_mailbox_change = on_mailbox_change
        self._identities_checked: datetime | None = None
        self._runner = SyncRunner(db, tasks, self, POLL)
        self.label = account.mailbox.label
        self.outage_name = account.mailbox.label
        self.job = JobKind(JOB, self._runner.on_job, polls=True)

    @property
    def problem(self) -> Failure | None:
        """Why the last sync failed."""
        return self._runner.problem

    def connection_id(self) -> str | None:
        return self._mailbox.connection_id()

    async def was_connected(self) -> bool:
        return bool(await self._account.address(self._db.read))

    async def _no_connection(self) -> Failure:
        if await self.was_connected():
            return sign_in_lost(self.label, "/connect_mail")
        return not_connected()

    async def on_connection_change(self, tx: Tx) -> None:
        if self.connection_id() is None:
            await self._switch_to(tx, "")
        await self._account.schedule(tx, JOB)

    async def listen(self) -> None:
        failures = 0
        while True:
            refused = False
            try:
                async for _ in self._mailbox.watch():
                    failures = 0
                    async with self._db.write() as tx:
                        await self._account.schedule(tx, JOB)
                return
            except Failure as failure:
                refused = needs_new_login(failure)
            except Exception as error:
                log.error("Listening for mail crashed: %s", type(error).__name__)
            failures += 1
            wait = WAIT_WHEN_REFUSED if refused else backoff(failures, longest=300)
            await self._db.clock.wait(asyncio.Event(), self._db.clock.now() + wait)

    async def refresh(self) -> Failure | None:
        """Bring the mirror up to date as time allows, and return why it is not. With no mirror, that is raised."""
        if self.connection_id() is None:
            raise await self._no_connection()
        problem = await self._runner.refresh(PATIENCE)
        if problem and not await self._account.address(self._db.read):
            raise problem
        return problem

    async def sync(self) -> None:
        """For the runner alone, which sees to it that there is one at a time."""
        if connection := self.connection_id():
            await self._learn_address(connection)
            await self._learn_identities()
            await self._follow(connection)
            while await self._fetcher.load(eager=True):
                pass
        elif await self.was_connected():
            raise await self._no_connection()

    async def _learn_address(self, connection: str) -> None:
        state = await self._account.state(self._db.read)
        if connection == state.connection:
            return
        address = await self._mailbox.address()
        async with self._db.write() as tx:
            await self._switch_to(tx, address)
            await self._account.note(tx, connection=connection)
        self._identities_checked = None

    async def _learn_identities(self) -> None:
        """Mail is synced even if this fails."""
        now = self._db.clock.now()
        if self._identities_checked and abs(now - self._identities_checked) < BETWEEN_IDENTITY_CHECKS:
            return
        failure = await identities.refresh(self._db, self._account)
        if failure is None or not failure.retryable:
            self._identities_checked = now

    async def _follow(self, connection: str) -> None:
        db = self._db
        places = self._account.places
        checkpoint = (await self._account.state(db.read)).checkpoint
        changes = await self._mailbox.changes(checkpoint, db.clock.now() - store.WINDOW, await places.found(db.read))
        anything_changed = changes.whole or changes.present or changes.changed or changes.gone
        if changes.checkpoint == checkpoint and not anything_changed and self.problem is None:
            return
        async with db.write() as tx:
            if connection != self.connection_id():
                return
            await places.follow(tx, changes, backfill=checkpoint is None)
            await self._account.note(tx, checkpoint=changes.checkpoint or None)
            if checkpoint is None:
                await backfill.begin(tx, self._account, len(changes.present))
            if changes.present:
                await self._account.schedule(tx, backfill.JOB)

    async def _switch_to(self, tx: Tx, address: str) -> None:
        """A new connection to the same mailbox keeps the mirror. Any other erases it."""
        if address == await self._account.address(tx):
            return
        await self._account.places.drop_all(tx)
        await store.erase_placeless(tx, tx.now + 100 * store.WINDOW)
        # Until its segments are merged, an index keeps the words of deleted rows.
        await tx.run("INSERT INTO mail_index (mail_index) VALUES ('optimize')")
        await people.forget(tx)
        await identities.store(tx, self._account, [])
        await self._account.note(tx, address=address, checkpoint=None, connection=None)
        await self._on_mailbox_change(tx)
