"""The tool that sets a reminder or adds a task."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import Field

from tools.core.errors import bad_call, invalid
from tools.core.ids import new_id
from tools.core.jobs import scheduler
from tools.core.outbox.message import Piece, Text, bold, join, lines
from tools.core.storage.db import Tx
from tools.core.text.clean import fold, one_line
from tools.core.text.i18n import deferred, ntr, tr
from tools.core.time.times import show_time
from tools.core.tool import Change, Choice, Context, LocalWrite, Outcome, Tap
from tools.reminders import store, views
from tools.reminders.answers import Answers
from tools.reminders.events import Events
from tools.reminders.lists import names
from tools.reminders.lists.views import ShowList
from tools.reminders.preferences import insist_warning
from tools.reminders.schedule import Anchor, Once, Repeating, Schedule, Task
from tools.reminders.store import Reminder, Source, Status, Unless
from tools.reminders.write.arguments import (
    TEN_YEARS,
    InsistMinutes,
    TimeArguments,
    Words,
    require_time_to_insist,
    schedule_of,
    words,
)
from tools.reminders.write.changes import Amendment, Creation, first_due, lasts, source_of
from tools.reminders.write.update import ReminderUpdate


class CreateArguments(TimeArguments):
    text: Words
    unless_reply_to: str | None = None
    list: str | None = None
    insist_minutes: InsistMinutes | None = None
    event: str | None = None
    minutes_before: Annotated[int, Field(ge=0, le=TEN_YEARS)] | None = None
    mail: str | None = None


class ReminderCreate(LocalWrite[CreateArguments, Creation]):
    name = "reminder_create"
    description = (
        "Give one of: at; in_minutes; cron (join several with ;); at with rrule; event (its id) with minutes_before."
        " until is inclusive. insist_minutes nags until Done. With no time it is a task, which may have due_date,"
        " rrule and list (Shopping, or a person); one call an item. mail: the id of what it is about. unless_reply_to"
        " (a mail id) drops it once answered."
    )
    arguments = CreateArguments
    change = Creation
    scope = "reminders:write"
    not_done = deferred("I did not set the reminder.")

    def __init__(self, update: ReminderUpdate, answers: Answers, events: Events) -> None:
        self._update = update
        self._answers = answers
        self._events = events

    async def plan(self, arguments: CreateArguments, context: Context) -> Creation:
        schedule = await self._schedule(arguments, context)
        require_time_to_insist(schedule, arguments.insist_minutes)
        unless = None
        if arguments.unless_reply_to:
            if isinstance(schedule, Task):
                raise bad_call("unless_reply_to needs a time.")
            watch, who = await self._answers.watch(arguments.unless_reply_to, context.caller)
            unless = Unless(watch=watch, who=who)
        source = source_of(context.caller, *filter(None, [arguments.text, arguments.list]))
        if arguments.mail:
            mail = await self._answers.readable_id(arguments.mail, context.caller)
            source = Source(mail=mail, agent=source.agent if source else None)
        is_on_trip_clock = isinstance(schedule, Repeating) and schedule.zone != context.where.home.key
        return Creation(
            text=words(arguments.text),
            schedule=schedule,
            after=context.caller.written_at,
            unless=unless,
            source=source,
            list_name=names.tidied(arguments.list) if arguments.list else None,
            insist_minutes=arguments.insist_minutes or None,
            travels=True if is_on_trip_clock and not arguments.zone else None,
        )

    async def _schedule(self, arguments: CreateArguments, context: Context) -> Schedule:
        # In a thread: a rule whose date never comes is searched for a while.
        schedule = await asyncio.to_thread(schedule_of, arguments, context, for_task=bool(arguments.list))
        if not arguments.event:
            if arguments.minutes_before:
                raise bad_call("minutes_before needs an event.")
            return schedule or Task()
        if schedule:
            raise bad_call("Give either an event or a time.")
        watch, start = await self._events.watch(arguments.event, context)
        anchor = Anchor(watch=watch, minutes_before=arguments.minutes_before or 0)
        at = start - timedelta(minutes=anchor.minutes_before)
        zone = context.where.at(at)
        if at <= context.caller.written_at:
            raise invalid(tr("{time} has already passed.", time=show_time(at, zone)))
        return Once(at=at, zone=zone.key, event=anchor)

    def tap_for(self, change: Creation) -> Tap:
        if lasts(change):
            return Tap.WITH_OUTSIDE_TEXT
        return Tap.NEVER

    def sources(self, change: Creation) -> Sequence[str]:
        return [change.source.mail] if change.source and change.source.mail else []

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
            return _details(tr("⏰ Add this task?"), change, zone)
        return _details(tr("⏰ Add this reminder?"), change, zone)

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        return [Choice("add", tr("Add"))]

    async def apply(self, tx: Tx, change: Creation, zone: ZoneInfo) -> Outcome:
        buttons = []
        name = None
        if change.list_name:
            name = names.as_known(change.list_name, await store.list_names(tx))
            change = change.model_copy(update={"list_name": name})
            buttons.append(ShowList(name=name).button(tr("Open list")))
            if twin := await _twin(tx, change, name):
                receipt = join(tr("{name} has “{text}” already.", name=name, text=one_line(change.text, 200)))
                return Outcome(receipt=receipt, item=views.item(twin, zone), buttons=tuple(buttons), unchanged=True)
        reminder = Reminder(
            id=new_id("r"),
            text=change.text,
            status=Status.OPEN,
            schedule=change.schedule,
            next_at=first_due(change.schedule, change.after),
            unless=change.unless,
            source=change.source,
            list_name=name,
            insist_minutes=change.insist_minutes,
            travels=change.travels,
        )
        await store.save(tx, reminder)
        if isinstance(change.schedule, Once) and change.schedule.event:
            # The event may have moved while a card waited.
            await scheduler.put(tx, store.EVENTS_JOB, "", tx.now)
        if name and change.schedule == Task():
            receipt = _added(name, [change.text])
        else:
            receipt = _details(tr("Task added") if reminder.is_task else tr("Reminder set"), change, zone)
        receipt = lines(receipt, await insist_warning(tx, change.insist_minutes))
        undo = Amendment(
            id=reminder.id,
            version=reminder.version,
            was=reminder.text,
            status=Status.CANCELLED,
            made_from=reminder.mail,
        )
        item = views.item(reminder, zone)
        return Outcome(receipt=receipt, item=item, undo=self._update.planned(undo), buttons=tuple(buttons))

    def shares_receipt(self, change: Creation) -> bool:
        return True

    def joint_receipt(self, done: Sequence[tuple[Creation, Outcome]]) -> Text:
        """Tasks with no day are named together, list by list. All else keeps its own words."""
        if len(done) == 1:
            return done[0][1].receipt
        together = defaultdict(list)
        others: list[Piece] = []
        for change, outcome in done:
            if change.schedule == Task() and not outcome.unchanged:
                together[names.key(change.list_name or "")].append(change)
            else:
                others.append(outcome.receipt)
        rows = []
        for changes in together.values():
            texts = [change.text for change in changes]
            if name := changes[0].list_name:
                rows.append(_added(name, texts))
            else:
                rows.append(lines(bold(ntr("Task added", "{n} tasks added", len(texts))), *texts))
        return lines(*rows, *others, between="\n\n")


async def _twin(tx: Tx, change: Creation, name: str) -> Reminder | None:
    """The same item, open on that list."""
    items = await store.on_lists(tx, [name])
    wanted = fold(change.text), change.schedule
    return next((item for item in items if item.is_task and (fold(item.text), item.schedule) == wanted), None)


def _details(heading: str, change: Creation, zone: ZoneInfo) -> Text:
    notes = views.options(change.list_name, change.insist_minutes, change.travels)
    return views.details(heading, change.text, change.schedule, change.after, zone, change.unless, notes)


def _added(name: str, texts: Sequence[str]) -> Text:
    return join(bold(name), ": + ", ", ".join(texts))
