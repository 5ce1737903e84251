"""Keeping one account's mirror current: on a timer, on the provider's push, and before each read."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta

from tools.core.errors import Code, Failure
from tools.core.jobs.background import Tasks
from tools.core.jobs.backoff import backoff
from tools.core.jobs.sync_runner import WAIT_WHEN_REFUSED, StillSyncing, SyncRunner, needs_new_login, sign_in_lost
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import tr
from tools.mail import accounts, identities
from tools.mail.accounts import MailAccount
from tools.mail.mirror import backfill, depth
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
        switch: Callable[[Tx, MailAccount, str], Awaitable[None]],
    ) -> None:
        """`switch` makes the account that of the mailbox at another address."""
        self._db = db
        self._account = account
        self._mailbox = account.mailbox
        self._fetcher = fetcher
        self._switch = switch
        self._identities_checked: datetime | None = None
        self._runner = SyncRunner(db, tasks, self, POLL)
        self.label = account.mailbox.label
        self.outage_name = account.source.outage_name
        self.on_job = self._runner.on_job

    @property
    def problem(self) -> Failure | None:
        """Why the last sync failed."""
        return self._runner.problem

    @property
    def is_ailing(self) -> bool:
        return self._runner.is_ailing

    def connection_id(self) -> str | None:
        return self._mailbox.connection_id()

    async def was_connected(self) -> bool:
        return bool(await self._account.address(self._db.read))

    async def _no_connection(self) -> Failure:
        if await self.was_connected():
            return sign_in_lost(self._mailbox.label, "/connect_mail")
        return not_connected()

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

    async def refresh(self, patience: float) -> Failure | None:
        """Bring the mirror up to date as time allows, and return why it is not."""
        if self.connection_id() is None:
            return (await self._no_connection()).about(await self._note_name())
        problem = await self._runner.refresh(patience)
        if isinstance(problem, StillSyncing):
            return self.problem or problem
        return problem

    async def _note_name(self) -> str:
        name = await self._account.name(self._db.read)
        self.label = name or self._mailbox.label
        return name

    async def sync(self) -> None:
        """For the runner alone, which sees to it that there is one at a time."""
        name = await self._note_name()
        try:
            await self._sync()
        except Failure as failure:
            raise failure.about(name) from None

    async def _sync(self) -> None:
        if connection := self.connection_id():
            state = await self._account.state(self._db.read)
            if connection != state.connection:
                await self._learn_address(connection)
                state = await self._account.state(self._db.read)
            await self._learn_identities()
            await self._follow(connection, state.checkpoint, timedelta(days=state.listed_days))
            while await self._fetcher.load(eager=True):
                pass
        elif await self.was_connected():
            raise await self._no_connection()

    async def _learn_address(self, connection: str) -> None:

        address = await self._mailbox.address()
        async with self._db.write() as tx:
            if connection != self.connection_id():
                return
            # A new connection to the same mailbox keeps the mirror.
            if address != await self._account.address(tx):
                if address in await accounts.addresses(tx):
                    sentence = tr("{address} is linked twice. Disconnect one of the two in /accounts.", address=address)
                    raise Failure(Code.DENIED, sentence)
                await self._switch(tx, self._account, address)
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

    async def _follow(self, connection: str, checkpoint: str | None, listed: timedelta) -> None:
        """`listed` is how far back the mirror has reached so far."""
        db = self._db
        places = self._account.places

        now = db.clock.now()
        kept = await depth.kept(db.read)
        found = await places.found(db.read, now)
        lists_all = checkpoint is None or kept > listed
        changes = await self._mailbox.changes(None if lists_all else checkpoint, now - kept, found)
        anything_changed = changes.whole or changes.present or changes.changed or changes.gone
        if changes.checkpoint == checkpoint and not anything_changed and self.problem is None:
            return
        no_news = {place.ref for place in changes.present if lists_all}
        if lists_all and checkpoint:
            # Asked after the longer listing, so that mail which came during it is still announced and ruled on.
            recent = await self._mailbox.changes(checkpoint, now - listed, found)
            no_news -= {place.ref for place in recent.present}
        async with db.write() as tx:
            if connection != self.connection_id():
                return
            await places.follow(tx, changes, no_news)
            await self._account.note(tx, checkpoint=changes.checkpoint or None, listed_days=kept.days)
            if lists_all:
                await backfill.begin(tx, self._account, len(changes.present))
            if changes.present:
                await self._account.schedule(tx, backfill.JOB)
