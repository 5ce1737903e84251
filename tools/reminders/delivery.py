"""A reminder falling due, and the Done and Snooze buttons under it. No model is involved."""

from dataclasses import replace
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from tools.core.actions import model_updates
from tools.core.feature import Request
from tools.core.jobs.scheduler import Job
from tools.core.outbox import outbox
from tools.core.outbox.message import Action, Button, Late, Message, Piece, Span, Style, bold, in_rows, lines
from tools.core.storage import audit
from tools.core.storage.db import Database, Tx
from tools.core.text.clean import clip, quoted
from tools.core.text.i18n import english, tr
from tools.core.time.times import DAY, show_near, show_time, to_instant, to_local
from tools.core.time.zones import OwnerZone
from tools.reminders import progress, store, views
from tools.reminders.answers import Answers
from tools.reminders.events import EventFollower
from tools.reminders.preferences import INSIST
from tools.reminders.schedule import Repeating
from tools.reminders.store import Insisting, Reminder, Status

ON_TIME = timedelta(minutes=1)
EVENING = time(19)


class ReminderDone(Action):
    action = "reminder.done"
    id: str
    # The time that it answers. None is the last that rang.
    due: datetime | None = None
    skipped: bool = False


class SnoozeReminder(Action):
    action = "reminder.snooze"
    id: str
    # With neither, it is the same time tomorrow.
    minutes: int | None = None
    evening: bool = False

    def until(self, now: datetime, zone: ZoneInfo) -> datetime:
        local = to_local(now, zone)
        if self.minutes:
            return now + timedelta(minutes=self.minutes)
        if not self.evening:
            return to_instant(local + DAY, zone)
        evening = to_instant(datetime.combine(local.date(), EVENING), zone)
        return evening if evening > now else now + timedelta(hours=1)


class ReminderDelivery:
    def __init__(self, db: Database, zone: OwnerZone, answers: Answers, follower: EventFollower) -> None:
        self._answers = answers
        self._db = db
        self._zone = zone
        self._follower = follower
        self._started = db.clock.now()

    async def on_due(self, job: Job) -> None:
        seen = await store.load(self._db.read, job.key)
        await self._follower.last_check(seen)
        answered = await self._answers.has_come(seen.unless.watch) if seen.unless else False
        async with self._db.write() as tx:
            if not await job.still_stands(tx):
                return
            reminder = await store.load(tx, job.key)
            # An earlier release closed it by this job, a week after it last rang.
            if not (reminder.due or reminder.insists_at):
                return
            if answered:
                await store.save(tx, replace(reminder, status=Status.DONE, version=reminder.version + 1))
                await audit.record(tx, "secretary", "reminder", "answered", reminder.id)
                await model_updates.add(tx, f"Reminder {reminder.id} was not sent, since the answer has come.")
            elif reminder.insists_at and not (reminder.due and reminder.due <= tx.now):
                await self._insist(tx, reminder)
            else:
                await self._ring(tx, reminder, checked=answered is not None)

    async def _ring(self, tx: Tx, before: Reminder, *, checked: bool) -> None:
        due = before.due
        assert due is not None
        zone = await self._zone.get(tx)
        reminder = progress.rung(before, tx.now)
        notes = []
        if reminder.unless and checked:
            notes.append(tr("No answer from {who} yet.", who=reminder.unless.who))
        elif reminder.unless:
            notes.append(tr("I could not check whether {who} answered.", who=reminder.unless.who))
        apology = tr("Late: this was due {time}.", time=show_time(due, zone))
        late = Late(due if due < self._started else due + ON_TIME, apology)
        await self._send(tx, reminder, replace(self._message(reminder, notes, tx.now, zone), late=late), repeats=0)
        text = "it came from a mail" if reminder.sources else quoted(clip(reminder.text, 200))
        await model_updates.add(tx, f"Reminder {reminder.id} was sent: {text}")

    async def _insist(self, tx: Tx, reminder: Reminder) -> None:
        assert reminder.rang_at is not None
        if not await INSIST.get(tx):
            await store.save(tx, replace(reminder, insisting=Insisting(message=reminder.insisting.message)))
            return
        zone = await self._zone.get(tx)
        repeats = reminder.insisting.repeats + 1
        notes = [tr("Not marked done since {time}.", time=show_near(reminder.rang_at, tx.now, zone))]
        if repeats == progress.MOST_REPEATS:
            notes.append(tr("This is my last try. It stays in /open."))
        await self._send(tx, reminder, self._message(reminder, notes, tx.now, zone), repeats=repeats)

    async def _send(self, tx: Tx, reminder: Reminder, message: Message, *, repeats: int) -> None:
        """An edit makes no sound, so a repeat is a new message, and the one before it is deleted."""
        earlier = reminder.insisting.message
        sent = await outbox.send(tx, message)
        if sent == earlier:
            # That one has not left yet, so no try is used up.
            repeats = min(repeats, reminder.insisting.repeats)
        elif earlier:
            await outbox.delete(tx, earlier)
        await store.save(tx, progress.insisting(reminder, tx.now, sent, repeats))

    def _message(self, reminder: Reminder, notes: list[str], now: datetime, zone: ZoneInfo) -> Message:
        rows: list[Piece] = [f"⏰ {reminder.text}", *notes, *views.ring_notes(reminder, now, zone)]
        answers = answer_buttons(reminder, now, zone)
        snoozes = [button for button in answers if button.action == SnoozeReminder.action]
        buttons = [[button for button in answers if button not in snoozes], *in_rows(snoozes, 2)]
        if reminder.source:
            rows.append(Span(views.where_from(reminder.source), (Style.ITALIC,)))
        buttons[0] += [self._answers.read_button(mail) for mail in reminder.sources]
        return Message(lines(*rows), buttons, [reminder.id, *reminder.sources], urgent=True, topic=reminder.id)

    async def on_done(self, request: Request, tapped: ReminderDone) -> None:
        async with request.write() as tx:
            reminder = await store.load(tx, tapped.id)
            if not reminder.is_task:
                reminder = progress.answered(reminder, tx.now, due=tapped.due, skipped=tapped.skipped)
            elif reminder.status == Status.OPEN:
                done = progress.done_once(reminder, tx.now, tx.now.astimezone(request.zone).date())
                reminder = replace(done, version=reminder.version + 1)
            outcome = "skipped" if tapped.skipped else "done"
            again = None
            update = f"{outcome.capitalize()}. "
            if reminder.due:
                again = tr("Next: {time}", time=show_time(reminder.due, request.zone))
                update += english(again)
            await _save(tx, request, reminder, outcome, update)
            await request.show(tx, _receipt(tr("Skipped") if tapped.skipped else tr("Done"), reminder, again))

    async def on_snooze(self, request: Request, tapped: SnoozeReminder) -> str | None:
        async with request.write() as tx:
            reminder = await store.load(tx, tapped.id)
            series_ended = reminder.status == Status.DONE and isinstance(reminder.schedule, Repeating)
            if reminder.status == Status.CANCELLED or reminder.is_task or series_ended:
                return tr("That reminder was stopped.")
            until = tapped.until(tx.now, request.zone)
            if reminder.status == Status.DONE:
                reminder = replace(reminder, status=Status.OPEN, next_at=None, version=reminder.version + 1)
            detail = tr("Until {time}", time=show_time(until, request.zone))
            snoozed = replace(reminder, snoozed_until=until, rang_at=None)
            await _save(tx, request, snoozed, "snoozed", f"Snoozed. {english(detail)}")
            await request.show(tx, _receipt(tr("Snoozed"), reminder, detail))
            return None


def answer_buttons(reminder: Reminder, now: datetime, zone: ZoneInfo) -> list[Button]:
    """A long snooze is left out where the reminder comes again by then anyway."""
    last = reminder.last_ring
    done = ReminderDone(id=reminder.id, due=last.due if last else None)
    buttons = [done.button(tr("Done"), once=True)]
    if isinstance(reminder.schedule, Repeating):
        buttons.append(done.model_copy(update={"skipped": True}).button(tr("Skip"), once=True))
    buttons.append(SnoozeReminder(id=reminder.id, minutes=10).button(tr("Snooze 10 min"), once=True))
    buttons.append(SnoozeReminder(id=reminder.id, minutes=60).button(tr("Snooze 1 h"), once=True))
    longer = {}
    if now.astimezone(zone).time() < EVENING:
        longer[tr("This evening")] = SnoozeReminder(id=reminder.id, evening=True)
    longer[tr("Tomorrow")] = SnoozeReminder(id=reminder.id)
    for label, snooze in longer.items():
        if reminder.next_at is None or snooze.until(now, zone) < reminder.next_at:
            buttons.append(snooze.button(label, once=True))
    return buttons


async def _save(tx: Tx, request: Request, reminder: Reminder, outcome: str, for_model: str) -> None:
    ringing = reminder.insisting.message
    if reminder.rang_at is None:
        # The tapped message becomes the receipt. Any other is out of date.
        if ringing and ringing != request.message:
            await outbox.delete(tx, ringing)
        reminder = replace(reminder, insisting=Insisting())
    await store.save(tx, reminder)
    await audit.record(tx, "owner", "reminder", outcome, reminder.id)
    await model_updates.add(tx, f"The owner marked reminder {reminder.id}: {for_model}")


def _receipt(heading: str, reminder: Reminder, detail: str | None) -> Message:
    return Message(lines(bold(heading), reminder.text, detail), items=[reminder.id, *reminder.sources], receipt=True)
