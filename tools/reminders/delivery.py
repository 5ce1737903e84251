"""A reminder falling due, and the Done and Snooze buttons under it. No model is involved."""

from dataclasses import replace
from datetime import timedelta

from tools.core.actions import model_updates
from tools.core.feature import Request
from tools.core.jobs.scheduler import Job
from tools.core.outbox import outbox
from tools.core.outbox.message import Action, Button, Late, Message, Piece, Span, Style, bold, lines
from tools.core.storage import audit
from tools.core.storage.db import Database, Tx
from tools.core.text.clean import clip, quoted
from tools.core.text.i18n import tr
from tools.core.time.times import DAY, show_time, to_instant, to_local
from tools.core.time.zones import OwnerZone
from tools.reminders import store, views
from tools.reminders.answers import Answers
from tools.reminders.schedule import Repeating, next_due
from tools.reminders.store import Reminder, Status

ON_TIME = timedelta(minutes=1)


class ReminderDone(Action):
    action = "reminder.done"
    id: str


class SnoozeReminder(Action):
    action = "reminder.snooze"
    id: str
    # None is the same time tomorrow.
    minutes: int | None = None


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
                return  # An earlier release closed it by this job, a week after it last rang.
            if answered:
                await store.save(tx, replace(reminder, status=Status.DONE, version=reminder.version + 1))
                await audit.record(tx, "secretary", "reminder", "answered", reminder.id)
                await model_updates.add(tx, f"Reminder {reminder.id} was not sent, since the answer has come.")
                return
            note = f"Late: this was due {show_time(due, await self._zone.get(tx))}."
            late = Late(due if due < self._started else due + ON_TIME, note)
            await outbox.send(tx, _due_message(reminder, late, self._answers, checked=answered is not None))
            text = "it came from a mail" if reminder.sources else quoted(clip(reminder.text, 200))
            await model_updates.add(tx, f"Reminder {reminder.id} was sent: {text}")
            # Counted from now, so all the repeats that were missed collapse into this one.
            passed = reminder.next_at is not None and reminder.next_at <= tx.now
            next_at = next_due(reminder.schedule, tx.now) if passed else reminder.next_at
            snooze = reminder.snoozed_until if reminder.snoozed_until and reminder.snoozed_until > tx.now else None
            await store.save(tx, replace(reminder, next_at=next_at, snoozed_until=snooze, rang_at=due))

    async def on_done(self, request: Request, tapped: ReminderDone) -> None:
        async with request.write() as tx:
            reminder = replace(await store.load(tx, tapped.id), snoozed_until=None, rang_at=None)
            # With a time still to come, Done is about this time only.
            if reminder.next_at is None and reminder.status == Status.OPEN:
                reminder = replace(reminder, status=Status.DONE, version=reminder.version + 1)
            again = None
            update = "Done. "
            if reminder.due:
                again = tr("Next: {time}", time=show_time(reminder.due, request.zone))
                update += f"Next: {show_time(reminder.due, request.zone)}"
            await _save(tx, reminder, "done", update)
            await request.show(tx, _receipt(tr("Done"), reminder, again))

    async def on_snooze(self, request: Request, tapped: SnoozeReminder) -> str | None:
        async with request.write() as tx:
            reminder = await store.load(tx, tapped.id)
            series_ended = reminder.status == Status.DONE and isinstance(reminder.schedule, Repeating)
            if reminder.status == Status.CANCELLED or reminder.is_task or series_ended:
                return tr("That reminder was stopped.")
            if tapped.minutes:
                until = tx.now + timedelta(minutes=tapped.minutes)
            else:
                until = to_instant(to_local(tx.now, request.zone) + DAY, request.zone)
            if reminder.status == Status.DONE:
                reminder = replace(reminder, status=Status.OPEN, next_at=None, version=reminder.version + 1)
            shown_until = show_time(until, request.zone)
            await _save(
                tx, replace(reminder, snoozed_until=until, rang_at=None), "snoozed", f"Snoozed. Until {shown_until}"
            )
            await request.show(tx, _receipt(tr("Snoozed"), reminder, tr("Until {time}", time=shown_until)))
            return None


def answer_buttons(reminder: Reminder) -> list[Button]:
    buttons = [
        ReminderDone(id=reminder.id).button(tr("Done"), once=True),
        SnoozeReminder(id=reminder.id, minutes=60).button(tr("Snooze 1 h"), once=True),
    ]
    if not isinstance(reminder.schedule, Repeating):
        buttons.append(SnoozeReminder(id=reminder.id).button(tr("Tomorrow"), once=True))
    return buttons


def _due_message(reminder: Reminder, late: Late, answers: Answers, *, checked: bool) -> Message:
    rows: list[Piece] = [f"⏰ {reminder.text}"]
    if reminder.unless and checked:
        rows.append(tr("No answer from {who} yet.", who=reminder.unless.who))
    elif reminder.unless:
        rows.append(tr("I could not check whether {who} answered.", who=reminder.unless.who))

    buttons = [answer_buttons(reminder)]
    source = reminder.source
    if source:
        rows.append(Span(views.where_from(source), (Style.ITALIC,)))
    if source and source.mail:
        buttons.append([answers.read_button(source.mail)])
    return Message(lines(*rows), buttons, [reminder.id, *reminder.sources], urgent=True, topic=reminder.id, late=late)


async def _save(tx: Tx, reminder: Reminder, outcome: str, for_model: str) -> None:
    await store.save(tx, reminder)
    await audit.record(tx, "owner", "reminder", outcome, reminder.id)
    await model_updates.add(tx, f"The owner marked reminder {reminder.id}: {for_model}")


def _receipt(heading: str, reminder: Reminder, detail: str | None) -> Message:
    return Message(lines(bold(heading), reminder.text, detail), items=[reminder.id, *reminder.sources], receipt=True)
