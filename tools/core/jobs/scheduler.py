"""Due work: one table and one scheduler."""

import logging
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from tools.core.errors import Failure
from tools.core.jobs.backoff import LONGEST_LOCK_OUT, backoff
from tools.core.jobs.worker import Worker
from tools.core.storage.db import Database, Reader, Tx, optional_instant

log = logging.getLogger(__name__)

SIGNAL = "jobs"


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    key: str
    failures: int

    async def still_stands(self, tx: Tx) -> bool:
        """False if the job was dropped or put anew between falling due and this transaction."""
        return await tx.one("SELECT 1 FROM jobs WHERE id = ?", self.id) is not None


@dataclass(frozen=True)
class JobKind:
    """`run` may be called again after a crash, so it decides from stored state. If it raises, it is retried.

    It may return when to run it again. That is kept in memory alone, so that a poll costs no write.
    """

    name: str
    run: Callable[[Job], Awaitable[datetime | None]]
    # Held at start and after sleep until waiting updates are in, since one of them may cancel it.
    writes_outward: bool = False
    longest_backoff: float = 300
    # It only looks whether there is something to do, so it is run at once when the clock is set back.
    polls: bool = False


async def put(tx: Tx, kind: str, key: str, due_at: datetime) -> None:
    """Schedule a job, in place of any of the same kind and key. A running job may put itself again."""
    await tx.run("INSERT OR REPLACE INTO jobs (kind, key, due_at) VALUES (?, ?, ?)", kind, key, due_at)
    tx.wake(SIGNAL)


async def drop(tx: Tx, kind: str, key: str) -> None:
    await tx.run("DELETE FROM jobs WHERE kind = ? AND key = ?", kind, key)


async def exists(db: Reader, kind: str, key: str) -> bool:
    return await db.one("SELECT 1 FROM jobs WHERE kind = ? AND key = ?", kind, key) is not None


async def is_due(tx: Tx, kind: str, key: str, *, besides: Job) -> bool:
    sql = "SELECT 1 FROM jobs WHERE kind = ? AND key = ? AND due_at <= ? AND id != ?"
    return await tx.one(sql, kind, key, tx.now, besides.id) is not None


async def drop_all(tx: Tx, kind: str) -> None:
    await tx.run("DELETE FROM jobs WHERE kind = ?", kind)


async def failing(db: Reader) -> list[str]:
    return [row["kind"] for row in await db.all("SELECT DISTINCT kind FROM jobs WHERE failures >= 3 ORDER BY kind")]


class Scheduler(Worker):
    def __init__(self, db: Database, kinds: Iterable[JobKind], catch_up: Callable[[], Awaitable[None]]) -> None:
        super().__init__(db.clock, db.signal(SIGNAL))
        self._db = db
        self._kinds = {kind.name: kind for kind in kinds}
        self._catch_up = catch_up
        self._running: set[tuple[str, str]] = set()
        # By id, the jobs whose rows are due and that have asked to rest until then.
        self._resting: dict[int, datetime] = {}
        self._last_round = db.clock.now()

    async def work(self) -> datetime | None:
        now = self._clock.now()
        if now < self._last_round:
            await self._bring_forward(now)
        self._last_round = now
        # Taken before the query: a job that ends while it runs would otherwise start again from its stale row.
        running = set(self._running)
        rows = await self._db.read.all("SELECT * FROM jobs WHERE due_at <= ? ORDER BY due_at, id", now)
        due = {row["id"] for row in rows}
        self._resting = {job_id: until for job_id, until in self._resting.items() if job_id in due and until > now}
        for row in rows:
            job = Job(row["id"], row["kind"], row["key"], row["failures"])
            if (job.kind, job.key) not in running and job.kind in self._kinds and job.id not in self._resting:
                self._running.add((job.kind, job.key))
                self.spawn(self._perform(self._kinds[job.kind], job))
        upcoming = await self._db.read.value("SELECT min(due_at) FROM jobs WHERE due_at > ?", now)
        return min(filter(None, [optional_instant(upcoming), *self._resting.values()]), default=None)

    async def _bring_forward(self, now: datetime) -> None:
        """The clock was set back. Polls and retries were meant for a while later, not for a time of day."""
        self._resting.clear()
        polls = [kind.name for kind in self._kinds.values() if kind.polls]
        sql = "UPDATE jobs SET due_at = ? WHERE failures OR kind IN (SELECT value FROM json_each(?))"
        async with self._db.write() as tx:
            await tx.run(sql, now, polls)

    async def _perform(self, kind: JobKind, job: Job) -> None:
        try:
            if kind.writes_outward:
                await self._catch_up()
            failed, again_at = await self._attempt(kind, job)
            if failed or again_at is None:
                await self.insist(f"the end of job {job.kind}", partial(self._end, job, again_at))
            else:
                await self._rest(job, again_at)
        finally:
            self._running.discard((job.kind, job.key))
            self._signal.set()

    async def _end(self, job: Job, retry_at: datetime | None) -> None:
        async with self._db.write() as tx:
            if retry_at is None:
                await tx.run("DELETE FROM jobs WHERE id = ?", job.id)
            else:
                await tx.run("UPDATE jobs SET due_at = ?, failures = failures + 1 WHERE id = ?", retry_at, job.id)

    async def _rest(self, job: Job, until: datetime) -> None:
        self._resting[job.id] = until
        if job.failures:
            async with self._db.write() as tx:
                await tx.run("UPDATE jobs SET failures = 0 WHERE id = ?", job.id)

    async def _attempt(self, kind: JobKind, job: Job) -> tuple[bool, datetime | None]:
        """Run the job. Returns whether it failed, and when to run it again."""
        retry_after = None
        try:
            return False, await kind.run(job)
        except Failure as failure:
            log.warning("Job %s will be tried again: %s", job.kind, failure.code)
            retry_after = failure.retry_after
        except Exception:
            log.exception("Job %s crashed and will be tried again", job.kind)
        wait = backoff(job.failures + 1, longest=kind.longest_backoff, retry_after=retry_after, cap=LONGEST_LOCK_OUT)
        return True, self._clock.now() + wait
