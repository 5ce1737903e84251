"""A clock that only moves when told to."""

import asyncio


class FakeClock:
    def __init__(self, now):
        self._now = now
        self._sleepers = {}

    def now(self):
        return self._now

    def set(self, now):
        self._now = now
        for woken, until in self._sleepers.items():
            if until <= now:
                woken.set()

    def next_wake(self):
        return min((until for until in self._sleepers.values() if until > self._now), default=None)

    async def wait(self, signal, until):
        if until is not None and until <= self._now:
            return
        woken = asyncio.Event()
        if until is not None:
            self._sleepers[woken] = until
        waits = [asyncio.create_task(event.wait()) for event in (signal, woken)]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._sleepers.pop(woken, None)
            for wait in waits:
                wait.cancel()
