"""One nudge for each promise: before the owner's own falls due, and after someone else's has."""

from collections.abc import Container, Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from tools.assist.follow_ups import EVERY, NUDGE_AFTER, NUDGED_TOGETHER, SNOOZED_DAYS, STALE, working_days_after
from tools.assist.services import Services
from tools.calendar.api import WORKING_DAYS
from tools.core.feature import Feature, OnTap, Request
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox, quiet_hours
from tools.core.outbox.message import Action, Message, bold, lines
from tools.core.storage.db import Reader, Tx
from tools.core.text.i18n import tr
from tools.core.time.times import show_near_day, to_instant
from tools.mail.api import PROMISES, Promise, open_promise, promise_store, promise_views
from tools.mail.api import buttons as mail_buttons

# The brief has named it in the morning, and from here on there is still time to do it.
OWN_AT = time(14)
OWN_LEAD = timedelta(hours=2)
# Nobody forgets what they have only just promised.
FRESH = timedelta(hours=3)
THEIRS_AT = time(9)

_JOB = "promise_nudges"


class PutOffPromise(Action):
    action = "promise.later"
    id: str


class PromiseNudges:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._db = services.db
        self.feature = Feature(
            actions=[OnTap(PutOffPromise, self._on_later)],
            jobs=[JobKind(_JOB, self._on_job, polls=True)],
            start=self._start,
        )

    async def _start(self) -> None:
        async with self._db.write() as tx:
            await scheduler.put(tx, _JOB, "", tx.now + timedelta(minutes=1))

    async def _on_job(self, job: Job) -> datetime:
        zone = await self._services.zone.get(self._db.read)
        if due := await self._due(self._db.read, zone):
            # The mail that keeps it may have come, and be missing from a mirror.
            complete = await self._services.mail.freshness.complete({each.account for each in due if each.account})
            async with self._db.write() as tx:
                due = [each for each in await self._due(tx, zone) if each.account is None or each.account in complete]
                await _tell(tx, due[:NUDGED_TOGETHER], zone)
        return self._db.clock.now() + EVERY

    async def _due(self, db: Reader, zone: ZoneInfo) -> list[Promise]:
        now = self._db.clock.now()
        waiting = [promise for promise in await promise_store.open_ones(db) if not promise.nudged]
        if not waiting or await quiet_hours.quiet_until(db, now, zone):
            return []
        days = await NUDGE_AFTER.get(db)
        working = await WORKING_DAYS.get(db)
        # With that off, no mail closes a promise, so one from mail may long have been kept.
        follows_mail = await PROMISES.get(db)
        due = []
        for promise in waiting:
            # Later is kept even if nudges are off.
            at = promise.put_off_until
            if at is None and days and (follows_mail or not promise.mail):
                at = _first_time(promise, days, working, zone)
            if at and at <= now < at + STALE:
                due.append(promise)
        return due

    async def _on_later(self, request: Request, tapped: PutOffPromise) -> None:
        zone = request.zone
        async with request.write() as tx:
            promise = await open_promise(tx, tapped.id)
            until = working_days_after(tx.now, 1 if promise.mine else SNOOZED_DAYS, await WORKING_DAYS.get(tx), zone)
            await promise_store.save(tx, replace(promise, nudged=False, put_off_until=until))
            day = show_near_day(until.astimezone(zone).date(), tx.now.astimezone(zone).date())
            text = lines(bold(tr("Put off until {day}", day=day)), promise_views.sentence(promise, tx.now, zone))
            await request.show(tx, Message(text, items=[promise.id], receipt=True, private=True))


def _first_time(promise: Promise, days: int, working: Container[int], zone: ZoneInfo) -> datetime:
    due = promise.due_at(zone)
    if due is None:
        return working_days_after(promise.made_at, days, working, zone)
    day = due.astimezone(zone).date()
    if not promise.mine:
        return working_days_after(to_instant(datetime.combine(day, THEIRS_AT), zone), 1, working, zone)
    at = to_instant(datetime.combine(day, OWN_AT), zone)
    if promise.has_time:
        at = due - OWN_LEAD
    return max(at, promise.made_at + FRESH)


async def _tell(tx: Tx, promises: Sequence[Promise], zone: ZoneInfo) -> None:
    """Only the owner's own is worth a sound, and several make one."""
    first_own = next((promise for promise in promises if promise.mine), None)
    for promise in promises:
        await promise_store.save(tx, replace(promise, nudged=True))
        await outbox.send(tx, replace(_nudge(promise, tx.now, zone), silent=promise is not first_own))


def _nudge(promise: Promise, now: datetime, zone: ZoneInfo) -> Message:
    sign = "🤝" if promise.mine else "⏳"
    row = [*promise_views.acts(promise), PutOffPromise(id=promise.id).button(tr("Later"), once=True)]
    row += map(mail_buttons.read, promise.sources)
    text = f"{sign} {promise_views.sentence(promise, now, zone)}."
    return Message(text, [row], promise.sources or [promise.id], private=True)
