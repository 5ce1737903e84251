"""The tool that changes a reminder or a task."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from tools.core.errors import Code, Failure, bad_call, invalid
from tools.core.jobs import scheduler
from tools.core.outbox.message import Text, bold, lines
from tools.core.privacy.provenance import Withheld
from tools.core.storage.db import Database, Tx
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred, tr
from tools.core.time.times import show_near, show_near_day
from tools.core.time.zones import OwnerZone
from tools.core.tool import Change, Choice, Context, LocalWrite, Outcome, Tap
from tools.reminders import progress, store, views, zone_change
from tools.reminders.preferences import insist_warning
from tools.reminders.schedule import Once, Repeating, Schedule, Task, next_due, repeats
from tools.reminders.store import Reminder, Status
from tools.reminders.write.arguments import (
    InsistMinutes,
    TimeArguments,
    Words,
    require_time_to_insist,
    schedule_of,
    words,
)
from tools.reminders.write.changes import Amendment, Rewind, first_due, lasts, source_of

# Putting a reminder off for longer is as good as cancelling it.
LONGEST_PUT_OFF = timedelta(days=7)


class UpdateArguments(TimeArguments):
    id: str
    text: Words | None = None
    status: Literal["open", "done", "cancelled"] | None = None
    done_once: bool = False
    skip_next: bool = False
    insist_minutes: InsistMinutes | None = None
    travels: bool | None = None


class ReminderUpdate(LocalWrite[UpdateArguments, Amendment]):
    name = "reminder_update"
    description = (
        "Give a new time whole. done and cancelled stop a repeating one; done_once is for this time only. travels: it"
        " follows the owner's zone."
    )
    arguments = UpdateArguments
    change = Amendment
    scope = "reminders:write"
    not_done = deferred("I did not change the reminder.")

    group = "reminders"

    def __init__(self, db: Database, zone: OwnerZone, withheld: Withheld) -> None:
        self._db = db
        self._withheld = withheld
        self._zone = zone

    async def plan(self, arguments: UpdateArguments, context: Context) -> Amendment:
        reminder = await store.load(self._db.read, arguments.id)
        if reminder.routine and not context.caller.holds("routines:write"):
            raise Failure(Code.NOT_FOUND, tr("There is no such reminder."))
        schedule = await asyncio.to_thread(_new_schedule, arguments, reminder, context)
        status = _new_status(arguments, schedule)
        _check(arguments, reminder, schedule, status)
        # Done on a task that repeats brings its next day.
        ticks = status == Status.DONE and reminder.is_task and repeats(reminder.schedule) and not schedule
        change = Amendment(
            id=reminder.id,
            version=reminder.version,
            was=reminder.text,
            made_from=reminder.mail,
            text=words(arguments.text) if arguments.text else None,
            source=source_of(context.caller, arguments.text) if arguments.text else None,
            schedule=schedule,
            status=None if status == reminder.status or ticks or arguments.done_once else status,
            after=context.caller.written_at if schedule else None,
            silences=_silences(arguments, reminder, schedule, context.now),
            skip_next=arguments.skip_next,
            done_once=arguments.done_once or ticks,
            insist_minutes=arguments.insist_minutes,
            travels=arguments.travels,
        )
        # What cannot be skipped or done is refused now, not after a tap.
        await asyncio.to_thread(_amended, reminder, change, context.now, context.zone)
        return change

    def tap_for(self, change: Amendment) -> Tap:
        if change.silences or lasts(change):
            return Tap.WITH_OUTSIDE_TEXT
        return Tap.AFTER_OUTSIDE_TEXT

    def shares_receipt(self, change: Amendment) -> bool:
        return change.status in (Status.DONE, Status.CANCELLED)

    def name_of(self, change: Amendment, zone: ZoneInfo) -> str:
        return change.was

    def summary(self, change: Amendment, zone: ZoneInfo) -> str:
        if change.skip_next:
            return tr("Skip “{text}” once", text=one_line(change.was, 80))
        return views.change_summary(Status.DONE if change.done_once else change.status, change.was)

    def card(self, change: Amendment, zone: ZoneInfo) -> Text:
        heading = views.change_question(change.status)
        text = change.was
        if change.text:
            text += "\n" + tr("New text: {text}", text=change.text)
        notes = views.options(None, change.insist_minutes, change.travels)
        if change.done_once:
            notes.append(tr("Mark it done for this time"))
        if change.skip_next:
            notes.append(tr("Skip its next time"))
        if change.schedule and change.after:
            return views.details(heading, text, change.schedule, change.after, zone, notes=notes)
        return lines(bold(heading), text, *notes)

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        return [Choice("save", tr("Save"))]

    async def apply(self, tx: Tx, change: Amendment, zone: ZoneInfo) -> Outcome:
        old = await store.load(tx, change.id)
        if old.version != change.version or (change.rewind and old.log[-1:] != (change.rewind.last,)):
            raise Failure(Code.VERSION_CONFLICT, tr("The reminder has changed since, so I left it as it is."))
        new = _amended(old, change, tx.now, zone)
        if change.travels is not None:
            new, _ = zone_change.told(new, change.travels, await self._zone.whereabouts(tx), tx.now)
        elif new.travels and change.after and isinstance(new.schedule, Repeating) and new.schedule.zone != zone.key:
            # It was given another place's time.
            new = replace(new, travels=False)
        await store.save(tx, new)
        if isinstance(new.schedule, Once) and new.schedule.event:
            await scheduler.put(tx, store.EVENTS_JOB, "", tx.now)
        undo = self.planned(_undo(change, old, new, tx.now))
        receipt = lines(_receipt(change, old, new, tx.now, zone), await insist_warning(tx, change.insist_minutes))
        hidden = await self._withheld.any_of(tx, new.sources)
        return Outcome(receipt=receipt, item=views.item(new, zone, hidden=hidden), undo=undo)


def _new_schedule(asked: UpdateArguments, reminder: Reminder, context: Context) -> Schedule | None:
    current = reminder.schedule
    for_task = reminder.is_task and (repeats(current) or reminder.list_name is not None)
    schedule = schedule_of(_completed(asked, current), context, for_task=for_task)
    if isinstance(schedule, Task) and isinstance(current, Task) and not schedule.repeat:
        # A new day alone moves this time, and the task goes on repeating.
        return current.model_copy(update={"due_date": schedule.due_date})
    return schedule


def _completed(asked: UpdateArguments, current: Schedule) -> UpdateArguments:
    """An `until` or a `zone` given alone applies to the repeating schedule that the reminder has."""
    gives_time = asked.at or asked.in_minutes or asked.cron or asked.rrule or asked.due_date
    if gives_time or isinstance(current, Task | Once) or not (asked.until or asked.zone):
        return asked
    kept = current.model_dump(mode="json", exclude={"kind"})
    kept["at"] = kept.pop("first", None)
    return asked.model_copy(update={name: getattr(asked, name) or value for name, value in kept.items()})


def _new_status(arguments: UpdateArguments, schedule: Schedule | None) -> Status | None:
    if arguments.status:
        return Status(arguments.status)
    if schedule:
        # A new time on a closed reminder can only mean that it should come again.
        return Status.OPEN
    return None


def _check(asked: UpdateArguments, reminder: Reminder, schedule: Schedule | None, status: Status | None) -> None:
    sets_option = asked.insist_minutes is not None or asked.travels is not None
    if not (asked.text or status or asked.skip_next or asked.done_once or sets_option):
        raise bad_call("Give a new text, time or status.")
    if reminder.routine and (asked.text or status == Status.OPEN or asked.insist_minutes or asked.done_once):
        # Its prompt and its times are what the owner tapped on.
        raise Failure(Code.DENIED, tr("A routine can only be stopped. To change one, stop it and propose another."))
    if asked.travels is not None and not isinstance(schedule or reminder.schedule, Repeating):
        raise invalid(tr("Only a repeating reminder can travel."))
    require_time_to_insist(schedule or reminder.schedule, asked.insist_minutes)


def _silences(asked: UpdateArguments, old: Reminder, schedule: Schedule | None, now: datetime) -> bool:
    closes = asked.status in (Status.DONE, Status.CANCELLED)
    if closes or asked.skip_next or asked.done_once or asked.insist_minutes == 0 or asked.travels is not None:
        return True
    if schedule and old.insists_at:
        return True
    if schedule is None or old.due is None:
        return False
    first = first_due(schedule, now)
    return isinstance(old.schedule, Repeating) or first is None or first > old.due + LONGEST_PUT_OFF


def _amended(old: Reminder, change: Amendment, now: datetime, zone: ZoneInfo) -> Reminder:
    new = _rescheduled(old, change, now)
    today = now.astimezone(zone).date()
    if (change.done_once or change.skip_next) and new.status != Status.OPEN:
        raise invalid(tr("It is closed already."))
    if change.done_once or (change.status == Status.DONE and not (repeats(new.schedule) or new.routine)):
        new = progress.done_once(new, now, today)
    if change.skip_next:
        new = progress.skipped_once(new, today)
    if back := change.rewind:
        new = replace(new, next_at=back.next_at, snoozed_until=back.snoozed_until, rang_at=back.rang_at, log=back.log)
    if change.insist_minutes is not None:
        new = replace(new, insist_minutes=change.insist_minutes or None)
        new = progress.insisting(new, now, new.insisting.message, repeats=0)
    return new


def _rescheduled(old: Reminder, change: Amendment, now: datetime) -> Reminder:
    new = replace(
        old,
        text=change.text or old.text,
        source=old.source or change.source,
        schedule=change.schedule or old.schedule,
        status=change.status or old.status,
        version=old.version + 1,
        rang_at=None if change.schedule or change.status else old.rang_at,
    )
    if change.schedule and change.after:
        return replace(new, next_at=first_due(new.schedule, change.after), snoozed_until=None)
    if change.schedule:
        # This is an Undo, which must not send again what was sent already.
        return replace(new, next_at=next_due(new.schedule, now), snoozed_until=None)
    if change.status == Status.OPEN and not (isinstance(new.schedule, Once) and new.next_at):
        return replace(new, next_at=next_due(new.schedule, now))
    return new


def _undo(change: Amendment, old: Reminder, new: Reminder, now: datetime) -> Amendment:
    # A one-off that had not been sent is sent after the Undo, late if need be.
    was_unsent = isinstance(old.schedule, Once) and old.next_at is not None
    rewind = None
    if new.log and new.log != old.log:
        rewind = Rewind(
            next_at=old.next_at, snoozed_until=old.snoozed_until, rang_at=old.rang_at, log=old.log, last=new.log[-1]
        )
    return Amendment(
        id=new.id,
        version=new.version,
        was=new.text,
        made_from=new.mail,
        text=old.text if change.text else None,
        schedule=old.schedule if change.schedule or new.schedule != old.schedule else None,
        status=old.status if new.status != old.status else None,
        after=now if was_unsent else None,
        insist_minutes=None if change.insist_minutes is None else old.insist_minutes or 0,
        travels=None if new.travels == old.travels else bool(old.travels),
        rewind=rewind,
    )


def _receipt(change: Amendment, old: Reminder, new: Reminder, now: datetime, zone: ZoneInfo) -> Text:
    if new.list_name and change.status in (Status.DONE, Status.CANCELLED):
        mark = "✓" if change.status == Status.DONE else "−"
        return lines(f"{new.list_name}: {mark} {one_line(new.text, 200)}")
    heading = views.change_receipt(change.status, new)
    if change.skip_next:
        heading = _skipped(new, now, zone)
    elif change.done_once:
        heading = tr("Done for this time") if new.status == Status.OPEN else views.change_receipt(Status.DONE, new)
    # From its next time on, so that one which is skipped is not listed.
    after = new.next_at - timedelta(seconds=1) if new.next_at else now
    shown = new.schedule if new.status == Status.OPEN else Task()
    travels = new.travels if new.travels != old.travels else change.travels
    return views.details(
        heading, new.text, shown, after, zone, notes=views.options(None, change.insist_minutes, travels)
    )


def _skipped(reminder: Reminder, now: datetime, zone: ZoneInfo) -> str:
    entry = reminder.log[-1]
    if entry.due:
        return tr("Skipped {time}", time=show_near(entry.due, now, zone))
    assert entry.day is not None
    return tr("Skipped {time}", time=show_near_day(entry.day, now.astimezone(zone).date()))
