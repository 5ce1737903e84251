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
from tools.core.text import typed as words
from tools.core.text.i18n import ntr, tr
from tools.core.time.hours import bare_clocks, parse_clocks, show_clock, with_half_hours
from tools.core.time.times import DAY, to_instant
from tools.core.time.zones import OwnerZone

GRACE = timedelta(hours=3)
# A change of zone or of quiet hours is noticed this soon.
RECHECK = timedelta(minutes=30)
MOST_TIMES = 6

Times = tuple[timedelta, ...]
# Writes the message, or None if there is nothing to say. It gets the transaction that sends it, and the time after
# which the message is no longer wanted.
Composer = Callable[[Tx, datetime], Awaitable[Message | None]]


def _parse(typed: str) -> Times:
    listed = words.without(bare_clocks(with_half_hours(typed)), words.and_())
    pieces = re.split(r"\s*[,;]\s*|\s+(?=\d)", listed.strip(", "))
    times = () if is_off(typed) else tuple(sorted(set(parse_clocks(pieces))))
    if len(times) > MOST_TIMES:
        raise invalid(ntr("Give at most {n} time a day.", "Give at most {n} times a day.", MOST_TIMES))
    return times


def times_of_day(name: str, label: str, default: str, suggestions: Sequence[str]) -> Preference[Times]:
    async def plan(tx: Tx) -> None:
        await app_state.put(tx, f"daily.set:{name}", str(tx.now.timestamp()))
        await scheduler.put(tx, name, "", tx.now)

    def show(times: Times) -> str:
        return ", ".join(map(show_clock, times)) or tr("off")

    return Preference(
        name=name,
        label=label,
        default=_parse(default),
        stored_as=Times,
        parse=_parse,
        show=show,
        suggestions=suggestions,
        changed=plan,
    )


class Daily:
    def __init__(
        self,
        db: Database,
        zone: OwnerZone,
        times: Preference[Times],
        prepare: Callable[[ZoneInfo], Awaitable[Composer]],
    ) -> None:
        """`prepare` runs outside any transaction, so it may sync."""
        self._db = db
        self._zone = zone
        self._times = times
        self._prepare = prepare
        self._last_served = f"daily:{times.name}"
        self._chosen_at = f"daily.set:{times.name}"
        kind = JobKind(times.name, self._on_job, polls=True)
        self.feature = Feature(jobs=[kind], preferences=[times], start=self._start)

    async def _start(self) -> None:
        async with self._db.write() as tx:
            # A time that had passed before the first start was not missed.
            known = [await app_state.get(tx, name) for name in (self._last_served, self._chosen_at)]
            if not any(known):
                await app_state.put(tx, self._chosen_at, str(tx.now.timestamp()))
            await scheduler.put(tx, self._times.name, "", tx.now)

    async def _on_job(self, job: Job) -> datetime | None:
        now = self._db.clock.now()
        zone = await self._zone.get(self._db.read)
        dues = await self._dues(now, zone)
        if slot := await self._slot_to_serve(dues, now):
            compose = await self._prepare(zone)
            async with self._db.write() as tx:
                await app_state.put(tx, self._last_served, slot)
                if message := await compose(tx, dues[slot] + GRACE):
                    await outbox.send(tx, message)
        if not dues:
            return None
        return min([now + RECHECK, *(due for due in dues.values() if due > now)])

    async def _dues(self, now: datetime, zone: ZoneInfo) -> dict[str, datetime]:
        """When each time of yesterday, today and tomorrow falls due, after any quiet hours.

        They go by their local times, so that neither a clock change nor a journey west brings one twice.
        """
        db = self._db.read
        times = await self._times.get(db)
        today = datetime.combine(now.astimezone(zone).date(), time())
        dues = {}
        for day in (today - DAY, today, today + DAY):
            for since_midnight in times:
                local = day + since_midnight
                at = to_instant(local, zone)
                dues[local.isoformat()] = await quiet_hours.quiet_until(db, at, zone) or at
        return dues

    async def _slot_to_serve(self, dues: dict[str, datetime], now: datetime) -> str | None:
        db = self._db.read
        served = await app_state.get(db, self._last_served) or ""
        # A time that had passed when it was chosen was not missed.
        chosen_at = instant(float(await app_state.get(db, self._chosen_at) or 0))
        fallen_due = [slot for slot, due in dues.items() if slot > served and chosen_at <= due <= now < due + GRACE]
        return max(fallen_due, default=None)
