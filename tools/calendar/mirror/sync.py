"""Keeping the local copy current, in the background and before each read."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Sequence
from datetime import datetime
from typing import TypeVar

from tools.calendar.mirror import directory, store
from tools.calendar.mirror.directory import Listed
from tools.calendar.model.events import Calendar, Role
from tools.calendar.provider import Source
from tools.core.actions.approvals import Approvals
from tools.core.errors import Code, Failure
from tools.core.jobs import scheduler
from tools.core.jobs.background import Tasks
from tools.core.jobs.scheduler import Job
from tools.core.outbox import outages
from tools.core.storage import app_state
from tools.core.storage.db import Database, Tx

log = logging.getLogger(__name__)

T = TypeVar("T")

JOB = "calendar.sync"
ALERTS_JOB = "calendar.alerts"
MOST_PAGES = 40
MOST_EVENTS = 200_000
# A read waits this long for a sync, then makes do with the copy.
PATIENCE = 10.0


class CalendarSync:
    def __init__(self, db: Database, sources: Sequence[Source], approvals: Approvals) -> None:
        self._db = db
        self._approvals = approvals
        self.sources = {source.key: source for source in sources}
        self._locks = {key: asyncio.Lock() for key in self.sources}
        self._began: dict[str, tuple[float, datetime]] = {}
        self._tasks = Tasks()
        self.close = self._tasks.close
        # Why the last sync failed, by provider key or calendar id.
        self.problems: dict[str, Failure] = {}

    async def start(self) -> None:
        async with self._db.write() as tx:
            for key in {each.provider for each in await directory.calendars(tx)} - self.sources.keys():
                await self.forget(tx, key)
            for source in self.sources.values():
                await self._follow_account(tx, source)
                await scheduler.put(tx, JOB, source.key, tx.now)

    async def on_job(self, job: Job) -> None:
        if source := self.sources.get(job.key):
            await self._refresh(source, time.monotonic())
            async with self._db.write() as tx:
                await scheduler.put(tx, JOB, source.key, tx.now + source.poll)

    async def on_connection_change(self, tx: Tx, key: str) -> None:
        """The owner has just linked or unlinked this provider."""
        source = self.sources.get(key)
        if source and source.account():
            await self._follow_account(tx, source)
            await scheduler.put(tx, JOB, key, tx.now)
        else:
            await self.forget(tx, key)

    async def refresh(self, patience: float = PATIENCE) -> dict[str, Failure]:
        """Bring every copy up to date as far as time allows, and return what is wrong."""
        asked = time.monotonic()
        tasks = {key: self._tasks.spawn(self._refresh(source, asked)) for key, source in self.sources.items()}
        await asyncio.wait(tasks.values(), timeout=patience)
        slow = (self.sources[key] for key, task in tasks.items() if not task.done())
        return self.problems | {
            s.key: Failure(Code.TIMEOUT, f"{s.label} is slow, so try again in a minute.") for s in slow
        }

    async def refresh_one(self, calendar: Calendar) -> None:
        """Bring one copy wholly up to date, or raise."""
        source = self.sources.get(calendar.provider)
        if source is None or source.account() != calendar.account:
            raise Failure(Code.NOT_CONNECTED, "That calendar's account is no longer the linked one. Ask me again.")
        async with self._locks[source.key]:
            known = next(
                (each for each in await directory.listed(self._db.read) if each.calendar.id == calendar.id), None
            )
            if known is None:
                raise Failure(Code.NOT_FOUND, "That calendar is no longer in your account.")
            if not await self._pull(source, known):
                raise Failure(Code.UNAVAILABLE, "The calendar is still loading, so try again in a while.")

    async def forget(self, tx: Tx, key: str) -> None:
        await directory.replace_all(tx, key, None, [])
        await app_state.put(tx, f"calendar.account:{key}", "")
        await self._approvals.void(
            tx, lambda step: step.change.get("calendar", {}).get("provider") == key, "The calendar's account changed."
        )

    async def was_connected(self, key: str) -> bool:
        return bool(await app_state.get(self._db.read, f"calendar.account:{key}"))

    async def _follow_account(self, tx: Tx, source: Source) -> None:
        account = source.account()
        if account and account != await app_state.get(tx, f"calendar.account:{source.key}"):
            await self.forget(tx, source.key)
            await app_state.put(tx, f"calendar.account:{source.key}", account)
            if source.takes_default:
                await directory.set_default(tx, source.key)

    async def _refresh(self, source: Source, asked: float) -> None:
        async with self._locks[source.key]:
            began, began_at = self._began.get(source.key, (0.0, None))
            # A sync that began after the question was asked answers it too.
            if began_at and (began >= asked or abs(self._db.clock.now() - began_at) < source.keeps):
                return
            self._began[source.key] = time.monotonic(), self._db.clock.now()
            for_calendars = await self._noting(source.key, self._list(source)) or []
            await asyncio.gather(*(self._noting(each.calendar.id, self._pull(source, each)) for each in for_calendars))
            if source.account():
                failed = [self.problems.get(each.calendar.id) for each in for_calendars]
                problem = self.problems.get(source.key) or (failed[0] if failed and all(failed) else None)
                # A Google account reports under its label too. Two feeds can share one.
                name = source.label if source.takes_default else source.key
                await outages.observe(self._db, name, problem, source.label)

    async def _noting(self, name: str, work: Awaitable[T]) -> T | None:
        try:
            result = await work
        except Failure as failure:
            self.problems[name] = failure
        except Exception as error:
            # Without its message, which could quote an event.
            log.error("Syncing %s crashed: %s", name, type(error).__name__)
            self.problems[name] = Failure(Code.UNAVAILABLE, "Its answer could not be read.")
        else:
            self.problems.pop(name, None)
            return result
        return None

    async def _list(self, source: Source) -> list[Listed]:
        account = source.account()
        if account and account != await app_state.get(self._db.read, f"calendar.account:{source.key}"):
            async with self._db.write() as tx:
                await self._follow_account(tx, source)
        infos = await source.calendars()
        known = [each for each in await directory.listed(self._db.read) if each.calendar.provider == source.key]
        if {each.calendar.info for each in known} != set(infos):
            async with self._db.write() as tx:
                if source.account() == account:
                    await directory.replace_all(tx, source.key, account, infos)
                known = [each for each in await directory.listed(tx) if each.calendar.provider == source.key]
        return [each for each in known if each.calendar.role != Role.HIDDEN]

    async def _pull(self, source: Source, known: Listed) -> bool:
        """Take in a calendar's changes, and return whether that was all of them."""
        calendar, checkpoint = known.calendar, known.checkpoint
        for _ in range(MOST_PAGES):
            changes = await source.changes(calendar.info, checkpoint)
            changed = bool(changes.resources or changes.from_scratch)
            rows = await asyncio.to_thread(store.prepare, calendar.id, changes.resources) if changed else None
            async with self._db.write() as tx:
                if not await directory.note_progress(tx, calendar, changes.checkpoint, complete=not changes.more):
                    return False
                if changes.from_scratch:
                    await store.clear(tx, calendar.id)
                if rows:
                    await store.store(tx, calendar.id, rows)
                    await scheduler.put(tx, ALERTS_JOB, "", tx.now)
                    if rows.events and await store.size(tx, calendar.id) > MOST_EVENTS:
                        raise Failure(Code.BLOCKED, f"Sync stopped at {MOST_EVENTS:,} events.")
            if not changes.more:
                return True
            checkpoint = changes.checkpoint
        return False
