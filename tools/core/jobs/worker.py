"""The loop behind every queue: do what is due, then sleep until a signal or the next due time."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from datetime import datetime
from typing import Any, TypeVar

from tools.core.jobs.background import Tasks
from tools.core.jobs.backoff import backoff
from tools.core.time.clock import Clock

log = logging.getLogger(__name__)

T = TypeVar("T")

LONGEST_GIVING_WAY = 0.5


class Worker(ABC):
    def __init__(self, clock: Clock, signal: asyncio.Event) -> None:
        self._clock = clock
        self._signal = signal
        self._tasks = Tasks()
        self._sleeping = False
        self._until: datetime | None = None

    @abstractmethod
    async def work(self) -> datetime | None:
        """Do what is due, and return when to come back without a signal."""

    @property
    def resting(self) -> bool:
        """Whether nothing more will happen until a signal or a later time."""
        due = self._until is not None and self._until <= self._clock.now()
        return self._sleeping and not (due or self._signal.is_set() or self._tasks.busy)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run `work` beside the loop. It ends with the loop."""
        return self._tasks.spawn(work)

    async def insist(self, what: str, record: Callable[[], Awaitable[T]]) -> T:
        """Try a write until the database takes it, so that a full disk does not make us repeat the work behind it."""
        failures = 0
        while True:
            try:
                return await record()
            except Exception:
                if not failures:
                    log.exception("Could not record %s, and will keep trying", what)
            failures += 1
            await asyncio.sleep(backoff(failures, longest=5).total_seconds())

    async def run(self) -> None:
        failures = 0
        logged = ""
        try:
            while True:
                self._signal.clear()
                try:
                    self._until = await self.work()
                    failures = 0
                except Exception as error:
                    if not failures or repr(error) != logged:
                        log.exception("%s failed and will try again", type(self).__name__)
                    failures = failures + 1
                    logged = repr(error)
                    # A write that fails still sets its signals, and ours may be among them.
                    self._signal.clear()
                    self._until = self._clock.now() + backoff(failures, longest=30)
                self._sleeping = True
                await self._clock.wait(self._signal, self._until)
                self._sleeping = False
        finally:
            await self._tasks.close()


class Foreground:
    """The workers that the owner waits for. Bulk work gives way to them, since it shares one interpreter with them."""

    def __init__(self, workers: Sequence[Worker]) -> None:
        self.workers = workers

    @property
    def is_busy(self) -> bool:
        return not all(worker.resting for worker in self.workers)

    async def give_way(self) -> None:
        deadline = time.monotonic() + LONGEST_GIVING_WAY
        while self.is_busy and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
