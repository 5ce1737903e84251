"""Reminders that hang on an event, and follow it."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Protocol
from zoneinfo import ZoneInfo

from tools.core.actions import model_updates
from tools.core.errors import Code, Failure
from tools.core.jobs.scheduler import Job
from tools.core.outbox import outbox
from tools.core.outbox.message import Message
from tools.core.storage import audit
from tools.core.storage.db import Database, Tx
from tools.core.text.clean import one_line
from tools.core.text.i18n import tr
from tools.core.time.times import show_near
from tools.core.time.zones import OwnerZone
from tools.core.tool import Context
from tools.reminders import store
from tools.reminders.commands import CloseReminder
from tools.reminders.preferences import NOTICES
from tools.reminders.schedule import Once
from tools.reminders.store import Reminder, Status


class Events(Protocol):
    """What reminders need to know of the calendar."""

    # The job that falls due whenever an event may have moved.
    changed_job: str

    async def watch(self, event_id: str, context: Context) -> tuple[str, datetime]:
        """What to store for `start_of`, and the event's start. It fails if the caller may not see that event."""

    async def refresh(self) -> None:
        """Sync, if that is quick."""

    async def start_of(self, watched: str, zone: ZoneInfo) -> datetime:
        """Fails with `NOT_FOUND` if the event is gone, and with another code if that cannot be told now."""


class EventFollower:
    def __init__(self, db: Database, zone: OwnerZone, events: Events) -> None:
        self._db = db
        self._zone = zone
        self._events = events

    async def on_job(self, job: Job) -> None:
        for reminder in await store.on_events(self._db.read):
            await self._follow(reminder)

    async def last_check(self, reminder: Reminder) -> None:
        """Before it rings, since its event may have moved after the last sync."""
        if isinstance(reminder.schedule, Once) and reminder.schedule.event and reminder.next_at:
            await self._events.refresh()
            await self._follow(reminder)

    async def _follow(self, seen: Reminder) -> None:
        once = seen.schedule
        assert isinstance(once, Once) and once.event
        zone = await self._zone.get(self._db.read)
        at = None
        try:
            at = await self._events.start_of(once.event.watch, zone) - timedelta(minutes=once.event.minutes_before)
        except Failure as failure:
            if failure.code != Code.NOT_FOUND:
                return  # It keeps its time. A calendar that cannot be read is an open item already.
        anchor = once.event.model_copy(update={"is_gone": at is None})
        followed = once.model_copy(update={"at": at or once.at, "event": anchor})
        if followed == once:
            return
        async with self._db.write() as tx:
            reminder = await store.load(tx, seen.id)
            if reminder.schedule != once or reminder.status != Status.OPEN:
                return
            reminder = replace(reminder, schedule=followed)
            if at is None:
                await _tell_gone(tx, reminder, zone)
            elif at != once.at and (reminder.next_at or at > tx.now):
                reminder = replace(reminder, next_at=at, snoozed_until=None, rang_at=None)
                await audit.record(tx, "secretary", "reminder", "followed its event", reminder.id)
            await store.save(tx, reminder)


async def _tell_gone(tx: Tx, reminder: Reminder, zone: ZoneInfo) -> None:
    """The reminder stays, since what it asks for may outlive the event."""
    if reminder.due is None or reminder.due <= tx.now or not await NOTICES.get(tx):
        return
    text = tr(
        "📅 The event for “{text}” was cancelled or removed. The reminder stays for {time}.",
        text=one_line(reminder.text, 80),
        time=show_near(reminder.due, tx.now, zone),
    )
    cancel = CloseReminder(id=reminder.id, status=Status.CANCELLED).button(tr("Cancel the reminder"))
    await outbox.send(
        tx, Message(text, [[cancel]], [reminder.id, *reminder.sources], silent=True, expires=reminder.due)
    )
    await model_updates.add(tx, f"The event of reminder {reminder.id} is gone. The reminder stays.")
