"""The clock, which is passed in so that tests can move it."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime
from typing import Protocol

# The event loop's timer stands still while a laptop sleeps, so long waits look at the wall clock this often.
_LONGEST_NAP = 20.0


class Clock(Protocol):
    def now(self) -> datetime: ...

    async def wait(self, signal: asyncio.Event, until: datetime | None) -> None:
        """Return once `signal` is set, `until` has come, or the clock was set back to before the call."""


class SystemClock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    async def wait(self, signal: asyncio.Event, until: datetime | None) -> None:
        if until is None:
            await signal.wait()
            return
        began = self.now()
        while not signal.is_set() and began <= (now := self.now()) < until:
            with suppress(TimeoutError):
                async with asyncio.timeout(min((until - now).total_seconds(), _LONGEST_NAP)):
                    await signal.wait()
