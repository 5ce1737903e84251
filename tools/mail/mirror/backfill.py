"""The slow work on the mirror: loading the window, indexing whom the owner has written to, and pruning."""

import asyncio
import re
from datetime import datetime, timedelta
from functools import partial

from tools.core.actions import proposals
from tools.core.errors import Code, Failure
from tools.core.jobs.backoff import LONGEST_LOCK_OUT
from tools.core.jobs.scheduler import Job
from tools.core.outbox import outbox
from tools.core.outbox.message import Message
from tools.core.reader.process import Reading
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database, Tx, instant
from tools.core.text.i18n import ntr, tr
from tools.core.time.times import DAY
from tools.mail import people, store
from tools.mail.accounts import MailAccount
from tools.mail.content import mime
from tools.mail.inbox import snooze
from tools.mail.letter import Head
from tools.mail.mirror import depth
from tools.mail.mirror.fetcher import Fetcher
from tools.mail.promises import store as promises
from tools.mail.provider import Fetched, Folder
from tools.mail.triage import doubts, unanswered

JOB = "mail.backfill"
PEOPLE_JOB = "mail.people"
PRUNE_JOB = "mail.prune"
RETRY_JOB = "mail.retry"
JOBS = (JOB, PEOPLE_JOB, PRUNE_JOB, RETRY_JOB)
PEOPLE_SINCE = 730 * DAY

BATCHES_AT_ONCE = 4

BETWEEN_PAGES = timedelta(seconds=20)
BETWEEN_REPORTS = timedelta(seconds=15)
# An outage and a mail that the provider cannot serve look alike.
BETWEEN_RETRIES = timedelta(minutes=10)


_MAIL_ID = re.compile(r"\bm_[0-9a-f]{14}\b")


async def begin(tx: Tx, account: MailAccount, total: int) -> None:
    report = await outbox.send(tx, _loading(await account.address(tx), await depth.MAIL_DAYS.get(tx), 0, total))
    await account.note(tx, report=report, people_cursor=None)
    await account.schedule(tx, JOB)


def _loading(address: str, days: int, loaded: int, total: int) -> Message:
    text = ntr(
        "📬 Reading the last {n} day of {address}, newest first: {loaded:,} of {total:,}.",
        "📬 Reading the last {n} days of {address}, newest first: {loaded:,} of {total:,}.",
        days,
        address=address,
        loaded=loaded,
        total=total,
    )
    return Message(text)


def _ready(address: str, days: int, loaded: int) -> Message:
    # Translators: {days} is 30 or more. If the word for days depends on that number, abbreviate it.
    ready = ntr(
        "📬 Mail is ready: {n} message from the last {days} days of {address}.",
        "📬 Mail is ready: {n} messages from the last {days} days of {address}.",
        loaded,
        days=days,
        address=address,
    )
    return Message(f"{ready} {tr('Ask me what needs your answer, or try /inbox.')}")


class Backfill:
    def __init__(self, db: Database, account: MailAccount, fetcher: Fetcher, reader: SafeReader) -> None:
        self._reader = reader
        self._db = db
        self._account = account
        self._mailbox = account.mailbox
        self._places = account.places
        self._fetcher = fetcher
        self._reported_at = db.clock.now()
        self.jobs = {JOB: self._load, RETRY_JOB: self._retry, PEOPLE_JOB: self._index_people, PRUNE_JOB: self._prune}

    async def start(self, tx: Tx) -> None:
        await self._hold_what_is_needed(tx)
        await self._account.schedule(tx, JOB)
        await self._account.schedule(tx, PRUNE_JOB, tx.now + timedelta(hours=1))

    async def _hold_what_is_needed(self, tx: Tx) -> None:
        """An open item, a snoozed mail and the mail behind a card must not lapse with the window."""
        on_cards = _MAIL_ID.findall(" ".join(await proposals.open_changes(tx)))
        still_open = [*await unanswered.keep_open_ones(tx), *await promises.mail_ids(tx)]
        await self._places.hold(tx, [*still_open, *await snooze.ids(tx), *on_cards])

    async def _load(self, job: Job) -> None:
        try:
            # One batch alone at first, so that an outage costs one request.
            if await self._load_batch():
                await self._load_side_by_side()
        except Failure as failure:
            await self._wait_for_quota(job, failure)
            return
        if await self._places.any_set_aside(self._db.read):
            async with self._db.write() as tx:
                # On the clock's grid, so that a steady flow of new mail does not keep putting it off.
                past_the_grid = (tx.now - instant(0)) % BETWEEN_RETRIES
                await self._account.schedule(tx, RETRY_JOB, tx.now + BETWEEN_RETRIES - past_the_grid)
        await self._report()

    async def _load_batch(self) -> bool:
        """False if there is nothing more to load."""
        if not (self._mailbox.connection_id() and await self._fetcher.load(eager=False)):
            return False
        if self._db.clock.now() - self._reported_at >= BETWEEN_REPORTS:
            await self._report()
        return True

    async def _load_side_by_side(self) -> None:
        """While one batch is read, the next is fetched and the last is stored. A failure lets those under way end."""
        failures: list[Failure] = []

        async def load() -> None:
            try:
                while not failures and await self._load_batch():
                    pass
            except Failure as failure:
                failures.append(failure)

        async with asyncio.TaskGroup() as group:
            for _ in range(BATCHES_AT_ONCE):
                group.create_task(load())
        if failures:
            raise failures[0]

    async def _retry(self, job: Job) -> None:
        async with self._db.write() as tx:
            await self._places.allow_one_more_try(tx)
            await self._account.schedule(tx, JOB)

    async def _wait_for_quota(self, job: Job, failure: Failure) -> None:
        """Waiting for the provider's quota does not count as a failure of the job. Any other failure is raised."""
        if failure.code != Code.RATE_LIMITED or not failure.retry_after:
            raise failure
        wait = timedelta(seconds=min(failure.retry_after, LONGEST_LOCK_OUT) + 1)
        async with self._db.write() as tx:
            await self._account.schedule(tx, job.kind, tx.now + wait)

    async def _report(self) -> None:
        self._reported_at = self._db.clock.now()
        report = (await self._account.state(self._db.read)).report
        if report is None:
            return
        loaded, waiting, _ = await self._places.progress(self._db.read)
        async with self._db.write() as tx:
            address = await self._account.address(tx)
            if not address:
                return
            days = await depth.MAIL_DAYS.get(tx)
            if waiting:
                await outbox.edit(tx, report, _loading(address, days, loaded, loaded + waiting))
                return
            await outbox.edit(tx, report, _ready(address, days, loaded))
            await self._account.note(tx, report=None)
            await doubts.judge_strangers_again(tx)
            await self._hold_what_is_needed(tx)
            await self._account.schedule(tx, PEOPLE_JOB)

    async def _index_people(self, job: Job) -> None:
        connection = self._mailbox.connection_id()
        if connection is None:
            return
        now = self._db.clock.now()
        state = await self._account.state(self._db.read)
        try:
            page, cursor = await self._mailbox.sent_headers(now - PEOPLE_SINCE, state.people_cursor)
        except Failure as failure:
            await self._wait_for_quota(job, failure)
            return
        # What is in the window has been through ingest, which knows whether it is sealed.
        heads = await self._heads_that_never_came_in([each for each in page if each.received_at < now - store.WINDOW])
        async with self._db.write() as tx:
            if connection == self._mailbox.connection_id():
                written_to = [each for head, at in heads for each in people.written_to(head, state.address, at)]
                await people.learn(tx, written_to)
                await self._account.note(tx, people_cursor=cursor)
                if cursor:
                    await self._account.schedule(tx, PEOPLE_JOB, tx.now + BETWEEN_PAGES)
                else:
                    await doubts.judge_strangers_again(tx)

    async def _heads_that_never_came_in(self, page: list[Fetched]) -> list[tuple[Head, datetime]]:
        page = [each for each in page if each.place.folder == Folder.SENT]
        readings = [Reading(partial(mime.parse_head, each.raw, None), each.raw) for each in page]
        heads = await self._reader.read_each(readings, bulk=True)
        read = zip(heads, page, strict=True)
        return [(head, each.received_at) for head, each in read if isinstance(head, Head) and each.is_own(head)]

    async def _prune(self, job: Job) -> None:
        async with self._db.write() as tx:
            await self._hold_what_is_needed(tx)
            await self._places.drop_old(tx)
            listed_days = (await self._account.state(tx)).listed_days
            await self._account.note(tx, listed_days=min(listed_days, await depth.MAIL_DAYS.get(tx)))
            # Not while refs are being fetched anew, when mail that is still there has no place.
            if not await self._places.is_loading(tx):
                await store.erase_placeless(tx, self._account.id, tx.now - store.WINDOW)
            await self._account.schedule(tx, JOB)
            await self._account.schedule(tx, PRUNE_JOB, tx.now + DAY)
