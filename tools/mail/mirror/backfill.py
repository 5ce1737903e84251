"""The slow work on the mirror: loading the window, indexing whom the owner has written to, and pruning."""

import asyncio
from contextlib import suppress
from datetime import datetime, timedelta

from tools.core.errors import Code, Failure
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox
from tools.core.outbox.message import Message
from tools.core.storage import app_state
from tools.core.storage.db import Database, Tx, instant
from tools.core.text.clean import count
from tools.core.time.times import DAY
from tools.mail import people, store
from tools.mail.content import mime
from tools.mail.letter import Head
from tools.mail.mirror import places
from tools.mail.mirror.fetcher import Fetcher
from tools.mail.provider import Fetched, Mailbox

JOB = "mail.backfill"
PEOPLE_JOB = "mail.people"
PRUNE_JOB = "mail.prune"
RETRY_JOB = "mail.retry"
PEOPLE_SINCE = 730 * DAY
BETWEEN_PAGES = timedelta(seconds=20)
BETWEEN_REPORTS = timedelta(seconds=15)
# An outage and a mail that the provider cannot serve look alike.
BETWEEN_RETRIES = timedelta(minutes=10)

# The chat message that shows the progress, while there is any.
_REPORT = "mail.report"
_PEOPLE_CURSOR = "mail.people"


async def begin(tx: Tx, total: int) -> None:
    await app_state.put(tx, _REPORT, str(await outbox.send(tx, await _loading(tx, 0, total))))
    await app_state.put(tx, _PEOPLE_CURSOR, "")
    await scheduler.put(tx, JOB, "", tx.now)


async def _loading(tx: Tx, loaded: int, total: int) -> Message:
    return Message(f"📬 Reading the last 30 days of {await store.account(tx)}, newest first: {loaded:,} of {total:,}.")


class Backfill:
    def __init__(self, db: Database, mailbox: Mailbox, fetcher: Fetcher) -> None:
        self._db = db
        self._mailbox = mailbox
        self._fetcher = fetcher
        self._reported_at = db.clock.now()
        self.jobs = [
            JobKind(JOB, self._load),
            JobKind(RETRY_JOB, self._retry),
            JobKind(PEOPLE_JOB, self._index_people),
            JobKind(PRUNE_JOB, self._prune),
        ]

    async def start(self, tx: Tx) -> None:
        await scheduler.put(tx, JOB, "", tx.now)
        await scheduler.put(tx, PRUNE_JOB, "", tx.now + timedelta(hours=1))

    async def _load(self, job: Job) -> None:
        try:
            while self._mailbox.connection_id() and await self._fetcher.load(eager=False):
                if self._db.clock.now() - self._reported_at >= BETWEEN_REPORTS:
                    await self._report()
        except Failure as failure:
            return await self._wait_for_quota(job, failure)
        if await places.any_set_aside(self._db.read):
            async with self._db.write() as tx:
                # On the clock's grid, so that a steady flow of new mail does not keep putting it off.
                await scheduler.put(
                    tx, RETRY_JOB, "", tx.now + BETWEEN_RETRIES - (tx.now - instant(0)) % BETWEEN_RETRIES
                )
        return await self._report()

    async def _retry(self, job: Job) -> None:
        async with self._db.write() as tx:
            await places.allow_one_more_try(tx)
            await scheduler.put(tx, JOB, "", tx.now)

    async def _wait_for_quota(self, job: Job, failure: Failure) -> None:
        """Pacing is no failure of the job's."""
        if failure.code != Code.RATE_LIMITED or not failure.retry_after:
            raise failure
        async with self._db.write() as tx:
            await scheduler.put(tx, job.kind, "", tx.now + timedelta(seconds=min(failure.retry_after, 300) + 1))

    async def _report(self) -> None:
        self._reported_at = self._db.clock.now()
        if not (report := await app_state.get(self._db.read, _REPORT)):
            return
        loaded, waiting, _ = await places.progress(self._db.read)
        async with self._db.write() as tx:
            if not (account := await store.account(tx)):
                return
            if waiting:
                await outbox.edit(tx, int(report), await _loading(tx, loaded, loaded + waiting))
                return
            ready = f"📬 Mail is ready: {count(loaded, 'message')} from the last 30 days of {account}."
            await outbox.edit(tx, int(report), Message(f"{ready} Ask me what needs your answer, or try /inbox."))
            await app_state.put(tx, _REPORT, "")
            await scheduler.put(tx, PEOPLE_JOB, "", tx.now)

    async def _index_people(self, job: Job) -> None:
        if not (link := self._mailbox.connection_id()):
            return None
        cursor, now = await app_state.get(self._db.read, _PEOPLE_CURSOR) or None, self._db.clock.now()
        try:
            page, cursor = await self._mailbox.sent_headers(now - PEOPLE_SINCE, cursor)
        except Failure as failure:
            return await self._wait_for_quota(job, failure)
        # What is in the window has been through ingest, which knows whether it is sealed.
        heads = await asyncio.to_thread(_heads, [each for each in page if each.received_at < now - store.WINDOW])
        async with self._db.write() as tx:
            if link == self._mailbox.connection_id():
                await people.learn(tx, heads)
                await app_state.put(tx, _PEOPLE_CURSOR, cursor or "")
                if cursor:
                    await scheduler.put(tx, PEOPLE_JOB, "", tx.now + BETWEEN_PAGES)
        return None

    async def _prune(self, job: Job) -> None:
        async with self._db.write() as tx:
            await places.drop_old(tx)
            # Not while refs are being fetched anew, when mail that is still there has no place.
            if not await places.wanted(tx, 1, eager=False):
                await store.erase_placeless(tx, tx.now - store.WINDOW)
            await scheduler.put(tx, JOB, "", tx.now)
            await scheduler.put(tx, PRUNE_JOB, "", tx.now + DAY)


def _heads(page: list[Fetched]) -> list[tuple[Head, datetime]]:
    heads = []
    for each in page:
        with suppress(Failure):
            heads.append((mime.parse_head(each.raw, None), each.received_at))
    return heads
