"""The faults of a run. One counts once it has struck, so a fault that no request met is not in the figures."""

import asyncio
from collections import Counter
from contextlib import suppress
from random import Random

from tests.fakes.google import error_body

# Each service, the fake that plays it, and the requests that have a stream of faults each.
_TARGETS = {
    "Telegram": ("telegram", ("getUpdates", "sendMessage", "editMessageText", "answerCallbackQuery")),
    "model": ("model", ("/v1/messages",)),
    "Google token": ("google", ("POST /token",)),
    "Google Calendar": ("google", ("GET /calendar", "POST /calendar")),
    "Gmail": ("gmail", ("GET /gmail", "/messages/send")),
    "second Gmail": ("work", ("GET /gmail", "/messages/send")),
}
SERVICES = tuple(_TARGETS)
KINDS = ("429", "500", "hang", "lost request", "lost answer", "kill -9")
_WEIGHTS = (4, 4, 4, 3, 4, 1)


class Storm:
    def __init__(self, real, owner, seed, *, endless_hangs):
        """An endless hang lasts until the program gives up on it or is killed. Others last up to two seconds."""
        self._real, self._owner, self._seed, self._endless_hangs = real, owner, seed, endless_hangs
        self.struck = Counter()
        # Those after which Telegram may hold a message that the program does not know it has sent.
        self.excuses = 0
        self.exits = []
        self._kill = asyncio.Event()

    async def rage(self):
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._kill_again_and_again(Random(f"{self._seed} kills")))
                for service, (fake, requests) in _TARGETS.items():
                    for request in requests:
                        random = Random(f"{self._seed} {request}")
                        group.create_task(self._harass(service, getattr(self._real, fake), request, random))
        finally:
            self._owner.mishaps.clear()
            for fake, _ in _TARGETS.values():
                getattr(self._real, fake).faults.clear()

    async def revive(self):
        if self._real.process.returncode is not None:
            with self._real.log.open("ab") as log:
                self._real.process = await self._real.spawn("run", stderr=log)

    async def _kill_again_and_again(self, random):
        """Counted from the last start, so that some land in the start itself."""
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._kill.wait(), random.uniform(0.2, 30))
            if self._real.process.returncode is not None:
                self.exits.append(self._real.process.returncode)
            await self._real.stop()
            self._kill.clear()
            self.struck["process", "kill -9"] += 1
            self.excuses += 1
            await self.revive()

    async def _harass(self, service, fake, request, random):
        while True:
            [kind] = random.choices(KINDS, _WEIGHTS)
            after, seconds = random.random() < 0.5, random.uniform(0.2, 2)
            endless = random.random() < 0.1 and self._endless_hangs
            if service == "model" and (kind == "lost answer" or (kind == "hang" and after)):
                await self._break_stream(kind, random.choice(("cut", "error", "early")), None if endless else seconds)
            else:
                # A stream cannot be held back once it is written.
                after &= service != "model"
                fault = _arm(fake, service, request, kind, after)
                await fault.reached.wait()
                self.excuses += request in ("sendMessage", "editMessageText") and fault.after
                if kind == "hang" and not endless:
                    asyncio.get_running_loop().call_later(seconds, fault.hold.set)
            if kind == "kill -9":
                self._kill.set()
            else:
                self.struck[service, kind] += 1
            await asyncio.sleep(random.uniform(0, 4))

    async def _break_stream(self, kind, how, seconds):
        pause = asyncio.Event()
        self._owner.mishaps.append({"pause": pause} if kind == "hang" else {"breaks": how})
        while self._owner.mishaps:
            await asyncio.sleep(0.02)
        if seconds:
            asyncio.get_running_loop().call_later(seconds, pause.set)


def _arm(fake, service, request, kind, after):
    """A 500, a hang and a kill come before or `after` the request has taken effect."""
    if kind in ("hang", "kill -9"):
        return fake.fail(request, hold=asyncio.Event(), after=after)
    if kind.startswith("lost"):
        return fake.fail(request, after=kind == "lost answer")
    if service == "Telegram":
        broke = {"ok": False, "description": "Internal Server Error"}
        return fake.flood(request, 1) if kind == "429" else fake.fail(request, 500, broke, after=after)
    if service == "model":
        limited = kind == "429"
        return fake.error(int(kind), "rate_limit_error" if limited else "api_error", headers={"retry-after": "1"})
    if kind == "429":
        return fake.fail(request, 429, error_body(429, "rateLimitExceeded"), headers={"retry-after": "1"})
    return fake.fail(request, 500, error_body(500, "backendError"), after=after)
