"""The tools that set and change reminders."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from tools.core.caller import Caller, door_token_name
from tools.core.errors import Code, Failure, bad_call, invalid
from tools.core.ids import new_id
from tools.core.outbox import links
from tools.core.outbox.message import Text, bold, lines
from tools.core.storage.db import Database, Tx
from tools.core.text.clean import clean, one_line
from tools.core.text.i18n import deferred, tr
from tools.core.tool import Change, Choice, Context, LocalWrite, Outcome, Tap
from tools.reminders import store, views
from tools.reminders.answers import Answers
from tools.reminders.arguments import TimeArguments, schedule_of
from tools.reminders.schedule import Once, Repeating, Schedule, Task, next_due
from tools.reminders.store import Reminder, Source, Status, Unless

LONGEST_TEXT = 3500

# Putting a reminder off for longer is as good as cancelling it.
LONGEST_PUT_OFF = timedelta(days=7)


Words = Annotated[str, Field(min_length=1, max_length=LONGEST_TEXT)]


def words(text: str) -> str:
    if not (kept := clean(text).strip()):
        raise invalid("A reminder needs some text.")
    return kept


def first_due(schedule: Schedule, after: datetime) -> datetime | None:
    if isinstance(schedule, Once):
        return schedule.at
    return next_due(schedule, after)


def _lasts(text: str, schedule: Schedule | None) -> bool:
    """Whether it would keep coming or hold a link, as what hostile text plants does."""
    return isinstance(schedule, Repeating) or any(links.find(text))


def _silences(old: Reminder, status: Status | None, schedule: Schedule | None, now: datetime) -> bool:
    if status in (Status.DONE, Status.CANCELLED):
        return True
    if schedule is None or old.due is None:
        return False
    first = first_due(schedule, now)
    return isinstance(old.schedule, Repeating) or first is None or first > old.due + LONGEST_PUT_OFF


def _source(caller: Caller) -> Source | None:
    if agent := door_token_name(caller.name):
        return Source(agent=agent)
    if len(caller.sources) == 1:
        return Source(mail=caller.sources[0])
    if caller.may_be_swayed:
        return Source()
    return None


class CreateArguments(TimeArguments):
    text: Words
    unless_reply_to: str | None = None


class Creation(Change):
    text: str
    schedule: Schedule
    # Times after this count, so one that passed while the request waited is sent late, not skipped.
    after: datetime
    unless: Unless | None = None
    source: Source | None = None


class Amendment(Change):
    id: str
    version: int
    # As it read when planned, for the card.
    was: str
    text: str | None = None
    schedule: Schedule | None = None
    status: Status | None = None
    after: datetime | None = None
    # The owner would no longer hear of it when they expect to.
    silences: bool = False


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
    not_done = deferred("I did not change the reminder.")

    group = "reminders"

    def __init__(self, db: Database) -> None:
        self._db = db

    async def plan(self, arguments: UpdateArguments, context: Context) -> Amendment:
        reminder = await store.load(self._db.read, arguments.id)
        if reminder.routine and not context.caller.holds("routines:write"):
            raise Failure(Code.NOT_FOUND, tr("There is no such reminder."))
        schedule = await asyncio.to_thread(schedule_of, _completed(arguments, reminder.schedule), context)
        status = _new_status(arguments, schedule)
        if not (arguments.text or status):
            raise bad_call("Give a new text, time or status.")
        if reminder.routine and (arguments.text or status == Status.OPEN):
            # Its prompt and its times are what the owner tapped on.
            sentence = tr("A routine can only be stopped. To change one, stop it and propose another.")
            raise Failure(Code.DENIED, sentence)
        return Amendment(
            id=reminder.id,
            version=reminder.version,
            was=reminder.text,
            text=words(arguments.text) if arguments.text else None,
            schedule=schedule,
            status=None if status == reminder.status else status,
            after=context.caller.written_at if schedule else None,
            silences=_silences(reminder, status, schedule, context.now),
        )

    def tap_for(self, change: Amendment) -> Tap:
        if change.silences or _lasts(change.text or "", change.schedule):
            return Tap.WITH_OUTSIDE_TEXT
        return Tap.AFTER_OUTSIDE_TEXT

    def name_of(self, change: Amendment, zone: ZoneInfo) -> str:
        return change.was

    def summary(self, change: Amendment, zone: ZoneInfo) -> str:
        return views.change_summary(change.status, change.was)

    def card(self, change: Amendment, zone: ZoneInfo) -> Text:
        heading = views.change_question(change.status)
        text = f"{change.was}\nNew text: {change.text}" if change.text else change.was
        if change.schedule and change.after:
            return views.details(heading, text, change.schedule, change.after, zone)
        return lines(bold(heading), text)

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        return [Choice("save", "Save")]

    async def apply(self, tx: Tx, change: Amendment, zone: ZoneInfo) -> Outcome:
        old = await store.load(tx, change.id)
        if old.version != change.version:
            raise Failure(Code.VERSION_CONFLICT, tr("The reminder has changed since, so I left it as it is."))
        after = tx.now
        if change.schedule and change.after:
            after = change.after
        new = _amended(old, change, after)
        await store.save(tx, new)
        shown = new.schedule if new.status == Status.OPEN else Task()
        receipt = views.details(views.change_receipt(change.status, new), new.text, shown, after, zone)
        return Outcome(receipt=receipt, item=views.item(new, zone), undo=self.planned(_undo(change, old, new, tx.now)))


def _new_status(arguments: UpdateArguments, schedule: Schedule | None) -> Status | None:
    if arguments.status:
        return Status(arguments.status)
    if schedule:
        # A new time on a closed reminder can only mean that it should come again.
        return Status.OPEN
    return None


def _amended(old: Reminder, change: Amendment, after: datetime) -> Reminder:
    new = replace(
        old,
        text=change.text or old.text,
        schedule=change.schedule or old.schedule,
        status=change.status or old.status,
        version=old.version + 1,
        rang_at=None if change.schedule or change.status else old.rang_at,
    )
    if change.schedule and change.after:
        return replace(new, next_at=first_due(new.schedule, after), snoozed_until=None)
    if change.schedule:
        # This is an Undo, which must not send again what was sent already.
        return replace(new, next_at=next_due(new.schedule, after), snoozed_until=None)
    if change.status == Status.OPEN and not isinstance(new.schedule, Once):
        return replace(new, next_at=next_due(new.schedule, after))
    return new


def _undo(change: Amendment, old: Reminder, new: Reminder, now: datetime) -> Amendment:
    # A one-off that had not been sent is sent after the Undo, late if need be.
    was_unsent = isinstance(old.schedule, Once) and old.next_at is not None
    return Amendment(
        id=new.id,
        version=new.version,
        was=new.text,
        text=old.text if change.text else None,
        schedule=old.schedule if change.schedule else None,
        status=old.status if change.status else None,
        after=now if was_unsent else None,
    )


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
    not_done = deferred("I did not set the reminder.")

    def __init__(self, update: ReminderUpdate, answers: Answers) -> None:
        self._update = update
        self._answers = answers

    async def plan(self, arguments: CreateArguments, context: Context) -> Creation:
        # In a thread: a rule whose date never comes is searched for a while.
        schedule = await asyncio.to_thread(schedule_of, arguments, context) or Task()
        unless = None
        if arguments.unless_reply_to:
            if isinstance(schedule, Task):
                raise bad_call("unless_reply_to needs a time.")
            watch, who = await self._answers.watch(arguments.unless_reply_to, context.caller)
            unless = Unless(watch=watch, who=who)
        return Creation(
            text=words(arguments.text),
            schedule=schedule,
            after=context.caller.written_at,
            unless=unless,
            source=_source(context.caller),
        )

    def tap_for(self, change: Creation) -> Tap:
        if _lasts(change.text, change.schedule):
            return Tap.WITH_OUTSIDE_TEXT
        return Tap.NEVER

    def time_of(self, change: Creation, zone: ZoneInfo) -> datetime | None:
        if isinstance(change.schedule, Once):
            return change.schedule.at
        return None

    def name_of(self, change: Creation, zone: ZoneInfo) -> str:
        return change.text

    def summary(self, change: Creation, zone: ZoneInfo) -> str:
        if isinstance(change.schedule, Task):
            return tr("New task “{text}”", text=one_line(change.text, 80))
        return tr("New reminder “{text}”", text=one_line(change.text, 80))

    def card(self, change: Creation, zone: ZoneInfo) -> Text:
        if isinstance(change.schedule, Task):
            heading = tr("⏰ Add this task?")
        else:
            heading = tr("⏰ Add this reminder?")
        return views.details(heading, change.text, change.schedule, change.after, zone, change.unless)

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        return [Choice("add", "Add")]

    async def apply(self, tx: Tx, change: Creation, zone: ZoneInfo) -> Outcome:
        first = first_due(change.schedule, change.after)
        reminder = Reminder(
            new_id("r"), change.text, Status.OPEN, change.schedule, first, unless=change.unless, source=change.source
        )
        await store.save(tx, reminder)
        heading = "Task added" if reminder.is_task else "Reminder set"
        undo = Amendment(id=reminder.id, version=reminder.version, was=reminder.text, status=Status.CANCELLED)
        receipt = views.details(heading, reminder.text, reminder.schedule, change.after, zone, change.unless)
        return Outcome(receipt=receipt, item=views.item(reminder, zone), undo=self._update.planned(undo))
