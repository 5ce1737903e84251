"""Keeping the mirror current: on a timer, on the provider's push, and before each read."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from datetime import timedelta

from tools.core.errors import Code, Failure
from tools.core.jobs import scheduler
from tools.core.jobs.background import Tasks
from tools.core.jobs.backoff import backoff
from tools.core.jobs.scheduler import Job
from tools.core.outbox import outages
from tools.core.storage import app_state
from tools.core.storage.db import Database, Tx
from tools.mail import people, store
from tools.mail.mirror import backfill, places
from tools.mail.mirror.fetcher import Fetcher
from tools.mail.provider import Mailbox

log = logging.getLogger(__name__)

JOB = "mail.sync"
POLL = timedelta(minutes=1)
# Providers lock an account that is tried too often with a wrong password.
POLL_WHEN_REFUSED = timedelta(minutes=30)
# A read waits this long for a sync, then makes do with the mirror.
PATIENCE = 8.0

_TOKEN, _LINK = "mail.token", "mail.link"
NOT_CONNECTED = "Mail is not connected: run /connect_mail for Gmail, or “secretary setup” for any other mailbox."


class MailSync:
    def __init__(
        self,
        db: Database,
        mailbox: Mailbox,
        fetcher: Fetcher,
        tasks: Tasks,
        on_account_change: Callable[[Tx], Awaitable[None]],
    ) -> None:
        self._db = db
        self._mailbox = mailbox
        self._fetcher = fetcher
        self._tasks = tasks
        self._on_account_change = on_account_change
        self._lock = asyncio.Lock()
        self._began = 0.0
        # Why the last sync failed.
        self.problem: Failure | None = None

    async def on_connection_change(self, tx: Tx) -> None:
        if self._mailbox.connection_id() is None:
            await self._switch_to(tx, "")
        await scheduler.put(tx, JOB, "", tx.now)

    async def on_job(self, job: Job) -> None:
        if self._mailbox.connection_id():
            await self._catch_up(time.monotonic())
        refused = self.problem is not None and self.problem.code == Code.NOT_CONNECTED
        async with self._db.write() as tx:
            # A push that came meanwhile has put the job anew, and must not be put off.
            if await job.still_stands(tx):
                await scheduler.put(tx, JOB, "", tx.now + (POLL_WHEN_REFUSED if refused else POLL))

    async def listen(self) -> None:
        failures = 0
        while True:
            try:
                async for _ in self._mailbox.watch():
                    failures = 0
                    async with self._db.write() as tx:
                        await scheduler.put(tx, JOB, "", tx.now)
                return
            except Failure as failure:
                refused = failure.code == Code.NOT_CONNECTED
            except Exception as error:
                log.error("Listening for mail crashed: %s", type(error).__name__)
                refused = False
            failures += 1
            wait = POLL_WHEN_REFUSED if refused else backoff(failures, longest=300)
            await self._db.clock.wait(asyncio.Event(), self._db.clock.now() + wait)

    async def refresh(self) -> Failure | None:
        """Bring the mirror up to date as time allows, and return why it is not. With no mirror, that is raised."""
        if self._mailbox.connection_id() is None:
            raise Failure(Code.NOT_CONNECTED, NOT_CONNECTED)
        done, _ = await asyncio.wait([self._tasks.spawn(self._catch_up(time.monotonic()))], timeout=PATIENCE)
        problem = self.problem if done else Failure(Code.TIMEOUT, f"{self._mailbox.label} is slow, so try again soon.")
        if problem and not await store.account(self._db.read):
            raise problem
        return problem

    async def _catch_up(self, asked: float) -> None:
        async with self._lock:
            # A sync that began after the question was asked answers it too.
            if self._began >= asked:
                return
            self._began, link = time.monotonic(), self._mailbox.connection_id() or ""
            try:
                await self._follow(link)
                while await self._fetcher.load(eager=True):
                    pass
                self.problem = None
            except Failure as failure:
                self.problem = failure
            except Exception as error:
                # Without its message, which could quote a mail.
                log.error("Syncing mail crashed: %s", type(error).__name__)
                self.problem = Failure(Code.UNAVAILABLE, f"{self._mailbox.label} gave an answer that I cannot read.")
            if link == self._mailbox.connection_id():
                await outages.observe(self._db, self._mailbox.label, self.problem)

    async def _follow(self, link: str) -> None:
        db = self._db
        if link != await app_state.get(db.read, _LINK):
            address = await self._mailbox.address()
            async with db.write() as tx:
                await self._switch_to(tx, address)
                await app_state.put(tx, _LINK, link)
        checkpoint = await app_state.get(db.read, _TOKEN) or None
        changes = await self._mailbox.changes(checkpoint, db.clock.now() - store.WINDOW, await places.found(db.read))
        if changes.checkpoint == checkpoint and not (
            changes.whole or changes.present or changes.changed or changes.gone or self.problem
        ):
            return
        async with db.write() as tx:
            if link != self._mailbox.connection_id():
                return
            await places.follow(tx, changes, backfill=checkpoint is None)
            await app_state.put(tx, _TOKEN, changes.checkpoint)
            if checkpoint is None:
                await backfill.begin(tx, len(changes.present))
            if changes.present:
                await scheduler.put(tx, backfill.JOB, "", tx.now)

    async def _switch_to(self, tx: Tx, address: str) -> None:
        """A new link to the same mailbox keeps the mirror. Any other erases it."""
        if address == await store.account(tx):
            return
        await places.drop_all(tx)
        await store.erase_placeless(tx, tx.now + 100 * store.WINDOW)
        # Until its segments are merged, an index keeps the words of deleted rows.
        await tx.run("INSERT INTO mail_index (mail_index) VALUES ('optimize')")
        await people.forget(tx)
        for name, value in ((store.ACCOUNT, address), (_TOKEN, ""), (_LINK, "")):
            await app_state.put(tx, name, value)
        await self._on_account_change(tx)
