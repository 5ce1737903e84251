"""The tools that set and change reminders."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from tools.core.errors import Code, Failure, invalid
from tools.core.ids import new_id
from tools.core.outbox.message import Text, bold, lines
from tools.core.storage.db import Database, Tx
from tools.core.text.clean import clean, one_line
from tools.core.tool import Change, Choice, Context, LocalWrite, Outcome, Tap
from tools.reminders import store, views
from tools.reminders.answers import Answers
from tools.reminders.arguments import TimeArguments, schedule_of
from tools.reminders.schedule import Once, Schedule, Task, next_due
from tools.reminders.store import Reminder, Status, Unless

LONGEST_TEXT = 3500

Words = Annotated[str, Field(min_length=1, max_length=LONGEST_TEXT)]


def words(text: str) -> str:
    if not (kept := clean(text).strip()):
        raise invalid("A reminder needs some text.")
    return kept


def first_due(schedule: Schedule, after: datetime) -> datetime | None:
    return schedule.at if isinstance(schedule, Once) else next_due(schedule, after)


class CreateArguments(TimeArguments):
    text: Words
    unless_reply_to: str | None = None


class Creation(Change):
    text: str
    schedule: Schedule
    # Times after this count, so one that passed while the request waited is sent late, not skipped.
    after: datetime
    unless: Unless | None = None


class Amendment(Change):
    id: str
    version: int
    # As it read when planned, for the card.
    was: str
    text: str | None = None
    schedule: Schedule | None = None
    status: Status | None = None
    after: datetime | None = None


class UpdateArguments(TimeArguments):
    id: str
    text: Words | None = None
    status: Literal["open", "done", "cancelled"] | None = None


class ReminderUpdate(LocalWrite[UpdateArguments, Amendment]):
    name = "reminder_update"
    description = (
        "Change a reminder or task: its text, its time (given whole, as for reminder_create) or its status."
        " done and cancelled both stop a repeating one."
    )
    arguments = UpdateArguments
    change = Amendment
    scope = "reminders:write"
    deed = "change the reminder"
    tap = Tap.AFTER_OUTSIDE_TEXT
    group = "reminders"

    def __init__(self, db: Database) -> None:
        self._db = db

    async def plan(self, arguments: UpdateArguments, context: Context) -> Amendment:
        reminder = await store.load(self._db.read, arguments.id)
        if reminder.routine and not context.caller.holds("routines:write"):
            raise Failure(Code.NOT_FOUND, "There is no such reminder.")
        schedule = await asyncio.to_thread(schedule_of, _completed(arguments, reminder.schedule), context)
        # A new time on a closed reminder can only mean that it should come again.
        status = Status(arguments.status) if arguments.status else Status.OPEN if schedule else None
        if not (arguments.text or status):
            raise invalid("Give a new text, time or status.")
        if reminder.routine and (arguments.text or status == Status.OPEN):
            # Its prompt and its times are what the owner tapped on.
            raise Failure(Code.DENIED, "A routine can only be stopped. To change one, stop it and propose another.")
        return Amendment(
            id=reminder.id,
            version=reminder.version,
            was=reminder.text,
            text=words(arguments.text) if arguments.text else None,
            schedule=schedule,
            status=None if status == reminder.status else status,
            after=context.caller.written_at if schedule else None,
        )

    def summary(self, change: Amendment, zone: ZoneInfo) -> str:
        return f"{_VERBS[change.status]} “{one_line(change.was, 80)}”"

    def card(self, change: Amendment, zone: ZoneInfo) -> Text:
        heading = f"⏰ {_VERBS[change.status]} this reminder?"
        text = f"{change.was}\nNew text: {change.text}" if change.text else change.was
        if change.schedule and change.after:
            return views.details(heading, text, change.schedule, change.after, zone)
        return lines(bold(heading), text)

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        return [Choice("save", "Save")]

    async def apply(self, tx: Tx, change: Amendment, zone: ZoneInfo) -> Outcome:
        old = await store.load(tx, change.id)
        if old.version != change.version:
            raise Failure(Code.VERSION_CONFLICT, "The reminder has changed since, so I left it as it is.")
        new = replace(
            old,
            text=change.text or old.text,
            schedule=change.schedule or old.schedule,
            status=change.status or old.status,
            version=old.version + 1,
        )
        after = change.after if change.schedule and change.after else tx.now
        if change.schedule:
            # Without `after` this is an Undo, which must not send again what was sent already.
            due = first_due(new.schedule, after) if change.after else next_due(new.schedule, after)
            new = replace(new, next_at=due, snoozed_until=None)
        elif change.status == Status.OPEN and not isinstance(new.schedule, Once):
            new = replace(new, next_at=next_due(new.schedule, after))
        await store.save(tx, new)
        heading = f"{views.noun(new.schedule, new.routine)} {_DONE[change.status]}"
        shown = new.schedule if new.status == Status.OPEN else Task()
        undo = Amendment(
            id=new.id,
            version=new.version,
            was=new.text,
            text=old.text if change.text else None,
            schedule=old.schedule if change.schedule else None,
            status=old.status if change.status else None,
            # A one-off that had not been sent is sent after the Undo, late if need be.
            after=tx.now if isinstance(old.schedule, Once) and old.next_at else None,
        )
        receipt = views.details(heading, new.text, shown, after, zone)
        return Outcome(receipt=receipt, item=views.item(new, zone), undo=self.planned(undo))


_VERBS = {
    None: "Change",
    Status.OPEN: "Reopen",
    Status.DONE: "Complete",
    Status.CANCELLED: "Cancel",
    Status.PAUSED: "Pause",
}
_DONE = {
    None: "changed",
    Status.OPEN: "reopened",
    Status.DONE: "done",
    Status.CANCELLED: "cancelled",
    Status.PAUSED: "paused",
}


def _completed(asked: UpdateArguments, current: Schedule) -> UpdateArguments:
    """An `until` or a `zone` given alone applies to the repeating schedule that the reminder has."""
    gives_time = asked.at or asked.in_minutes or asked.cron or asked.rrule or asked.due_date
    if gives_time or isinstance(current, Task | Once) or not (asked.until or asked.zone):
        return asked
    kept = current.model_dump(mode="json", exclude={"kind"})
    kept["at"] = kept.pop("first", None)
    return asked.model_copy(update={name: getattr(asked, name) or value for name, value in kept.items()})


class ReminderCreate(LocalWrite[CreateArguments, Creation]):
    name = "reminder_create"
    description = (
        "Set a reminder, sent word for word when due. Give one of: at; in_minutes; cron (5 fields); at with rrule"
        " (RFC 5545, for what cron cannot say, like FREQ=WEEKLY;INTERVAL=2;BYDAY=TU). until ends a repeating one."
        " With no time it is a task, which may have a due_date. With unless_reply_to, a mail's id, it is dropped"
        " if that mail is answered by then."
    )
    arguments = CreateArguments
    change = Creation
    scope = "reminders:write"
    deed = "set the reminder"
    tap = Tap.NEVER

    def __init__(self, update: ReminderUpdate, answers: Answers) -> None:
        self._update = update
        self._answers = answers

    async def plan(self, arguments: CreateArguments, context: Context) -> Creation:
        # In a thread: a rule whose date never comes is searched for a while.
        schedule = await asyncio.to_thread(schedule_of, arguments, context) or Task()
        unless = None
        if arguments.unless_reply_to:
            if isinstance(schedule, Task):
                raise invalid("unless_reply_to needs a time.")
            watch, who = await self._answers.watch(arguments.unless_reply_to, context.caller)
            unless = Unless(watch=watch, who=who)
        return Creation(text=words(arguments.text), schedule=schedule, after=context.caller.written_at, unless=unless)

    def summary(self, change: Creation, zone: ZoneInfo) -> str:
        return f"New {views.noun(change.schedule).lower()} “{one_line(change.text, 80)}”"

    def card(self, change: Creation, zone: ZoneInfo) -> Text:
        heading = f"⏰ Add this {views.noun(change.schedule).lower()}?"
        return views.details(heading, change.text, change.schedule, change.after, zone, change.unless)

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        return [Choice("add", "Add")]

    async def apply(self, tx: Tx, change: Creation, zone: ZoneInfo) -> Outcome:
        first = first_due(change.schedule, change.after)
        reminder = Reminder(new_id("r"), change.text, Status.OPEN, change.schedule, first, unless=change.unless)
        await store.save(tx, reminder)
        heading = "Task added" if reminder.is_task else "Reminder set"
        undo = Amendment(id=reminder.id, version=reminder.version, was=reminder.text, status=Status.CANCELLED)
        receipt = views.details(heading, reminder.text, reminder.schedule, change.after, zone, change.unless)
        return Outcome(receipt=receipt, item=views.item(reminder, zone), undo=self._update.planned(undo))
