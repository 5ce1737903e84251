"""Something that is said at set times of the owner's day. One that was missed by hours is dropped."""

import re
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from tools.core.errors import invalid
from tools.core.feature import Feature
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox, quiet_hours
from tools.core.outbox.message import Message
from tools.core.storage import app_state
from tools.core.storage.db import Database, Tx, instant
from tools.core.storage.preferences import Preference, is_off
from tools.core.time.hours import parse_clock, show_clock
from tools.core.time.times import DAY, to_instant
from tools.core.time.zones import OwnerZone

GRACE = timedelta(hours=3)
# A change of zone or of quiet hours is noticed this soon.
RECHECK = timedelta(minutes=30)
MOST_TIMES = 6

Times = tuple[timedelta, ...]
# Given the commit in which it is sent and when its time is over, it returns the message, if there is anything to say.
Saying = Callable[[Tx, datetime], Awaitable[Message | None]]


def _parse(typed: str) -> Times:
    pieces = re.split(r"\s*(?:[,;]|\band\b)\s*|\s+(?=\d)", typed.strip(", ").lower())
    times = () if is_off(typed) else tuple(sorted(set(map(parse_clock, pieces))))
    if len(times) > MOST_TIMES:
        raise invalid(f"Give at most {MOST_TIMES} times a day.")
    return times


def times_of_day(name: str, label: str, default: str, suggestions: Sequence[str]) -> Preference[Times]:
    async def plan(tx: Tx) -> None:
        await app_state.put(tx, f"daily.set:{name}", str(tx.now.timestamp()))
        await scheduler.put(tx, name, "", tx.now)

    def show(times: Times) -> str:
        return ", ".join(map(show_clock, times)) or "off"

    return Preference(name, label, _parse(default), _parse, show, suggestions, plan)


class Daily:
    def __init__(
        self, db: Database, zone: OwnerZone, times: Preference[Times], prepare: Callable[[ZoneInfo], Awaitable[Saying]]
    ) -> None:
        """`prepare` runs outside any transaction, so it may sync."""
        self._db = db
        self._zone = zone
        self._times = times
        self._prepare = prepare
        self._mark = f"daily:{times.name}"
        kind = JobKind(times.name, self._on_job, polls=True)
        self.feature = Feature(jobs=[kind], preferences=[times], start=self._start)

    async def _start(self) -> None:
        async with self._db.write() as tx:
            await scheduler.put(tx, self._times.name, "", tx.now)

    async def _on_job(self, job: Job) -> None:
        db, now = self._db.read, self._db.clock.now()
        zone, times, served = (
            await self._zone.get(db),
            await self._times.get(db),
            await app_state.get(db, self._mark) or "",
        )
        today = datetime.combine(now.astimezone(zone).date(), time())
        # Known by their local times, so that neither a clock change nor a journey west brings one twice.
        dues = {}
        for local in (day + each for day in (today - DAY, today, today + DAY) for each in times):
            at = to_instant(local, zone)
            dues[local.isoformat()] = await quiet_hours.quiet_until(db, at, zone) or at
        # A time that had passed when it was chosen was not missed.
        chosen = instant(float(await app_state.get(db, f"daily.set:{self._times.name}") or 0))
        fallen = (slot for slot, due in dues.items() if slot > served and chosen <= due <= now < due + GRACE)
        slot = max(fallen, default=None)
        saying = await self._prepare(zone) if slot else None
        async with self._db.write() as tx:
            if slot and saying:
                await app_state.put(tx, self._mark, slot)
                if message := await saying(tx, dues[slot] + GRACE):
                    await outbox.send(tx, message)
            if times and await job.still_stands(tx):
                await scheduler.put(
                    tx, job.kind, "", min([now + RECHECK, *(due for due in dues.values() if due > now)])
                )
