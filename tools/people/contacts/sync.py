"""Keeping the copy of each source up to date. Google's accounts come and go while the program runs."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from datetime import datetime, timedelta

from tools.core.errors import Failure
from tools.core.jobs import scheduler
from tools.core.jobs.background import Tasks
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.jobs.sync_runner import SyncRunner
from tools.core.outbox import outages
from tools.core.storage.db import Database, Tx
from tools.people.contacts import store
from tools.people.contacts.source import Origin, Source, ToldElsewhere

JOB = "contacts.sync"
# So long a lookup waits for a server. After that it answers from the copy.
PATIENCE = 5.0
AFTER_A_FAILURE = timedelta(minutes=15)

# Told, in the same transaction, which addresses have become saved or are so no longer.
OnChange = Callable[[Tx, Collection[str]], Awaitable[None]]


class Copy:
    """One source's side of a sync."""

    def __init__(
        self, db: Database, tasks: Tasks, source: Source, on_change: OnChange, is_current: Callable[[str], bool]
    ) -> None:
        self.source = source
        self.outage_name = source.outage_name
        self.runner = SyncRunner(db, tasks, self, source.poll, source.fresh_for)
        self._db = db
        self._on_change = on_change
        self._is_current = is_current

    @property
    def label(self) -> str:
        return Origin.of(self.source.key).label

    def connection_id(self) -> str | None:
        return self.source.key if self._is_current(self.source.key) else None

    async def was_connected(self) -> bool:
        return False

    async def sync(self) -> None:
        try:
            await self._follow()
        except ToldElsewhere:
            # Nothing was learnt, so an earlier fault is not over.
            if self.runner.problem:
                raise self.runner.problem from None

    async def _follow(self) -> None:
        key = self.source.key
        async for changes in self.source.changes(await store.tags(self._db.read, key)):
            if not (changes.items or changes.gone):
                continue
            rows = await asyncio.to_thread(store.prepare, key, changes)
            async with self._db.write() as tx:
                if not self._is_current(key):
                    return
                if addresses := await store.store(tx, key, rows):
                    await self._on_change(tx, addresses)


class ContactSync:
    def __init__(self, db: Database, sources: Callable[[], Sequence[Source]], on_change: OnChange) -> None:
        self._db = db
        self._sources = sources
        self._on_change = on_change
        self._tasks = Tasks()
        self.copies: dict[str, Copy] = {}
        self.job = JobKind(JOB, self._on_job, polls=True)
        self.close = self._tasks.close

    async def start(self) -> None:
        async with self._db.write() as tx:
            await self.on_connection_change(tx)

    async def on_connection_change(self, tx: Tx) -> None:
        """Erase the contacts of each source that is gone, and have every other one synced."""
        current = {source.key: source for source in self._sources()}
        outage_names = {source.outage_name for source in current.values()}
        for key in self.copies.keys() - current.keys():
            gone = self.copies.pop(key)
            await scheduler.drop(tx, JOB, key)
            if gone.outage_name not in outage_names:
                await outages.forget(tx, gone.outage_name)
        if addresses := await store.keep_only(tx, current):
            await self._on_change(tx, addresses)
        for key, source in current.items():
            if key not in self.copies:
                self.copies[key] = Copy(self._db, self._tasks, source, self._on_change, self._is_current)
            await scheduler.put(tx, JOB, key, tx.now)

    async def refresh(self, patience: float = PATIENCE) -> dict[Copy, Failure]:
        """Bring the copies up to date as far as time allows, and return why some are not."""
        await self._notice_accounts()
        copies = list(self.copies.values())
        problems = await asyncio.gather(*(copy.runner.refresh(patience) for copy in copies))
        return {copy: problem for copy, problem in zip(copies, problems, strict=True) if problem}

    async def refresh_files(self, patience: float = PATIENCE) -> None:
        await self.copies[Origin.FILES].runner.refresh(patience)

    @property
    def problems(self) -> dict[Copy, Failure]:
        return {copy: copy.runner.problem for copy in self.copies.values() if copy.runner.problem}

    def _is_current(self, key: str) -> bool:
        return any(source.key == key for source in self._sources())

    async def _notice_accounts(self) -> None:
        """A token file can be put in place or removed with no sign-in."""
        if {source.key for source in self._sources()} != self.copies.keys():
            await self.start()

    async def _on_job(self, job: Job) -> datetime | None:
        await self._notice_accounts()
        if (copy := self.copies.get(job.key)) is None:
            return None
        again_at = await copy.runner.on_job(job)
        if copy.runner.problem:
            return min(again_at, self._db.clock.now() + AFTER_A_FAILURE)
        return again_at
