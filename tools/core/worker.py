"""The loop behind every queue: do what is due, then sleep until a signal or the next due time."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Coroutine
from datetime import datetime
from typing import Any

from tools.core.backoff import backoff
from tools.core.clock import Clock

log = logging.getLogger(__name__)

LONGEST_GIVING_WAY = 0.5


class Worker(ABC):
    def __init__(self, clock: Clock, signal: asyncio.Event) -> None:
        self._clock = clock
        self._signal = signal
        self._tasks: set[asyncio.Task[None]] = set()
        self._sleeping = False
        self._until: datetime | None = None

    @abstractmethod
    async def work(self) -> datetime | None:
        """Do what is due, and return when to come back without a signal."""

    @property
    def resting(self) -> bool:
        """Whether nothing more will happen until a signal or a later time."""
        due = self._until is not None and self._until <= self._clock.now()
        return self._sleeping and not (due or self._signal.is_set() or self._tasks)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run `work` beside the loop. It ends with the loop."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def run(self) -> None:
        failures = 0
        try:
            while True:
                self._signal.clear()
                try:
                    self._until, failures = await self.work(), 0
                except Exception:
                    failures += 1
                    log.exception("%s failed and will try again", type(self).__name__)
                    self._until = self._clock.now() + backoff(failures, longest=30)
                self._sleeping = True
                await self._clock.wait(self._signal, self._until)
                self._sleeping = False
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)


class Foreground:
    """The workers that the owner waits for. Bulk work gives way to them, since it shares one interpreter with them."""

    def __init__(self) -> None:
        self.workers: list[Worker] = []

    async def give_way(self) -> None:
        deadline = time.monotonic() + LONGEST_GIVING_WAY
        while not all(worker.resting for worker in self.workers) and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
