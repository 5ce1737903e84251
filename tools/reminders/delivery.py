"""A reminder falling due, and the Done and Snooze buttons under it. No model is involved."""

from dataclasses import replace
from datetime import timedelta

from tools.core.actions import model_updates
from tools.core.feature import Request
from tools.core.jobs.scheduler import Job
from tools.core.outbox import outbox
from tools.core.outbox.message import Button, Late, Message, bold, lines
from tools.core.storage import audit
from tools.core.storage.db import Database, Tx
from tools.core.text.clean import clip, quoted
from tools.core.time.times import DAY, show_time, to_instant, to_local
from tools.core.time.zones import OwnerZone
from tools.reminders import store
from tools.reminders.answers import Answers
from tools.reminders.schedule import Repeating, next_due
from tools.reminders.store import Reminder, Status

DONE = "reminder.done"
SNOOZE = "reminder.snooze"
ON_TIME = timedelta(minutes=1)


class ReminderDelivery:
    def __init__(self, db: Database, zone: OwnerZone, answers: Answers) -> None:
        self._answers = answers
        self._db = db
        self._zone = zone
        self._started = db.clock.now()

    async def on_due(self, job: Job) -> None:
        unless = (await store.load(self._db.read, job.key)).unless
        answered = await self._answers.has_come(unless.watch) if unless else False
        async with self._db.write() as tx:
            if not await job.still_stands(tx):
                return
            reminder = await store.load(tx, job.key)
            if (due := reminder.due) is None:
                # It was sent for the last time a week ago.
                await store.save(tx, replace(reminder, status=Status.DONE))
                return
            if answered:
                await store.save(tx, replace(reminder, status=Status.DONE, version=reminder.version + 1))
                await audit.record(tx, "secretary", "reminder", "answered", reminder.id)
                await model_updates.add(tx, f"Reminder {reminder.id} was not sent, since the answer has come.")
                return
            note = f"Late: this was due {show_time(due, await self._zone.get(tx))}."
            late = Late(due if due < self._started else due + ON_TIME, note)
            await outbox.send(tx, _due_message(reminder, late, checked=answered is not None))
            await model_updates.add(tx, f"Reminder {reminder.id} was sent: {quoted(clip(reminder.text, 200))}")
            # Counted from now, so all the repeats that were missed collapse into this one.
            passed = reminder.next_at is not None and reminder.next_at <= tx.now
            next_at = next_due(reminder.schedule, tx.now) if passed else reminder.next_at
            snooze = reminder.snoozed_until if reminder.snoozed_until and reminder.snoozed_until > tx.now else None
            await store.save(tx, replace(reminder, next_at=next_at, snoozed_until=snooze))

    async def on_done(self, request: Request) -> None:
        async with request.write() as tx:
            reminder = replace(await store.load(tx, request.data["id"]), snoozed_until=None)
            # With a time still to come, Done is about this time only.
            if reminder.next_at is None and reminder.status == Status.OPEN:
                reminder = replace(reminder, status=Status.DONE, version=reminder.version + 1)
            again = f"Next: {show_time(reminder.due, request.zone)}" if reminder.due else None
            await _settle(tx, request, reminder, "Done", again)

    async def on_snooze(self, request: Request) -> str | None:
        async with request.write() as tx:
            reminder = await store.load(tx, request.data["id"])
            series_ended = reminder.status == Status.DONE and isinstance(reminder.schedule, Repeating)
            if reminder.status == Status.CANCELLED or reminder.is_task or series_ended:
                return "That reminder was stopped."
            if minutes := request.data.get("minutes"):
                until = tx.now + timedelta(minutes=minutes)
            else:
                until = to_instant(to_local(tx.now, request.zone) + DAY, request.zone)
            if reminder.status == Status.DONE:
                reminder = replace(reminder, status=Status.OPEN, next_at=None, version=reminder.version + 1)
            snoozed = replace(reminder, snoozed_until=until)
            await _settle(tx, request, snoozed, "Snoozed", f"Until {show_time(until, request.zone)}")
            return None


def _due_message(reminder: Reminder, late: Late, *, checked: bool) -> Message:
    about = {"id": reminder.id}
    buttons = [
        Button("Done", DONE, about, once=True),
        Button("Snooze 1 h", SNOOZE, {**about, "minutes": 60}, once=True),
    ]
    if not isinstance(reminder.schedule, Repeating):
        buttons.append(Button("Tomorrow", SNOOZE, about, once=True))
    text = f"⏰ {reminder.text}"
    if unless := reminder.unless:
        text += (
            f"\nNo answer from {unless.who} yet." if checked else f"\nI could not check whether {unless.who} answered."
        )
    return Message(text, [buttons], [reminder.id], urgent=True, topic=reminder.id, late=late)


async def _settle(tx: Tx, request: Request, reminder: Reminder, heading: str, detail: str | None) -> None:
    await store.save(tx, reminder)
    await audit.record(tx, "owner", "reminder", heading.lower(), reminder.id)
    await model_updates.add(tx, f"The owner marked reminder {reminder.id}: {heading}. {detail or ''}")
    await request.show(tx, Message(lines(bold(heading), reminder.text, detail), items=[reminder.id], receipt=True))
