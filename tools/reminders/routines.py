"""Routines: reminders whose text is a prompt, which the agent runs when it is due."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Protocol
from zoneinfo import ZoneInfo

from tools.core.caller import Origin
from tools.core.errors import Code, Failure, invalid
from tools.core.feature import Request
from tools.core.ids import new_id
from tools.core.jobs.scheduler import Job
from tools.core.outbox import outbox
from tools.core.outbox.message import Action, Message, Text, lines
from tools.core.storage import audit
from tools.core.storage.db import Database, Reader, Tx
from tools.core.storage.preferences import switch
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred, ntr, tr
from tools.core.tool import Change, Choice, Context, LocalWrite, Outcome
from tools.reminders import store, views
from tools.reminders.schedule import Task, next_due
from tools.reminders.store import Reminder, Status
from tools.reminders.write.arguments import TimeArguments, Words, schedule_of, words
from tools.reminders.write.changes import Amendment, Creation, first_due
from tools.reminders.write.update import ReminderUpdate

ROUTINES = switch("routines", deferred("Routines"))
MOST_ROUTINES = 50
MOST_FAILED_RUNS = 3
# While the model is out, a run is tried this often at least, and until this long has passed or the next run is due.
LEAST_TRIES = 3
PATIENCE = timedelta(hours=6)
# One failed run is not worth a message if the next comes as soon as this.
SOON = timedelta(days=2)


class ResumeRoutine(Action):
    action = "routine.resume"
    id: str


class RoutineRunner(Protocol):
    async def __call__(self, routine: str, due: datetime, prompt: str, /) -> str | None:
        """Do the run of that time, once, and return why it failed. It raises a `Failure` while the model is out."""


class RoutineArguments(TimeArguments):
    prompt: Words


class RoutineCreate(LocalWrite[RoutineArguments, Creation]):
    name = "routine_create"
    description = "Run prompt on a schedule, with no memory of this chat. Only for what must be looked up each time."
    unlisted = ("in_minutes", "due_date")
    arguments = RoutineArguments
    change = Creation
    # No door token can hold it.
    scope = "routines:write"
    not_done = deferred("I did not set the routine.")

    def __init__(self, db: Database, update: ReminderUpdate) -> None:
        self._db = db
        self._update = update

    async def plan(self, arguments: RoutineArguments, context: Context) -> Creation:
        if context.caller.origin != Origin.CHAT:
            raise Failure(Code.DENIED, tr("A routine can be set from the chat only."))
        schedule = await asyncio.to_thread(schedule_of, arguments, context)
        if schedule is None or isinstance(schedule, Task):
            raise invalid(tr("A routine needs a time."))
        await _require_room(self._db.read)
        return Creation(text=words(arguments.prompt), schedule=schedule, after=context.caller.written_at)

    def summary(self, change: Creation, zone: ZoneInfo) -> str:
        return tr("New routine “{text}”", text=one_line(change.text, 80))

    def card(self, change: Creation, zone: ZoneInfo) -> Text:
        details = views.details(tr("🔁 Add this routine?"), change.text, change.schedule, change.after, zone)
        limits = tr("The model runs these words each time. It can read, and any change still needs your tap.")
        return lines(details, limits)

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        return [Choice("add", tr("Add"))]

    async def apply(self, tx: Tx, change: Creation, zone: ZoneInfo) -> Outcome:
        await _require_room(tx)
        first = first_due(change.schedule, tx.now)
        if first is None:
            raise invalid(tr("That schedule has no time left to come."))
        routine = Reminder(new_id("r"), change.text, Status.OPEN, change.schedule, first, routine=True)
        await store.save(tx, routine)
        undo = Amendment(id=routine.id, version=routine.version, was=routine.text, status=Status.CANCELLED)
        receipt = views.details(tr("Routine set"), routine.text, routine.schedule, tx.now, zone)
        return Outcome(receipt=receipt, item=views.item(routine, zone), undo=self._update.planned(undo))


async def _require_room(db: Reader) -> None:
    if not await ROUTINES.get(db):
        raise Failure(Code.DENIED, tr("Routines are switched off: /settings routines on"))
    if sum(each.routine for each in await store.listed(db)) >= MOST_ROUTINES:
        raise Failure(
            Code.BLOCKED,
            tr("You have the most routines that I keep, {most}. Stop one in /reminders first.", most=MOST_ROUTINES),
        )


class Routines:
    def __init__(self, db: Database, run: RoutineRunner) -> None:
        self._db = db
        self._run = run

    async def on_due(self, job: Job) -> None:
        routine = await store.load(self._db.read, job.key)
        fault = None
        if (due := routine.due) and due <= self._db.clock.now() and await ROUTINES.get(self._db.read):
            try:
                fault = await self._run(routine.id, due, routine.text)
            except Failure as outage:
                last = min(due + PATIENCE, next_due(routine.schedule, due) or due + PATIENCE)
                if job.failures + 1 < LEAST_TRIES or self._db.clock.now() < last:
                    raise
                fault = outage.message
        async with self._db.write() as tx:
            if await job.still_stands(tx):
                await _move_on(tx, routine, fault)

    async def on_resume(self, request: Request, tapped: ResumeRoutine) -> str | None:
        async with request.write() as tx:
            routine = await store.load(tx, tapped.id)
            if routine.status != Status.PAUSED:
                return tr("That routine is not paused.")
            next_at = next_due(routine.schedule, tx.now)
            status = Status.OPEN if next_at else Status.DONE
            await store.save(tx, replace(routine, status=status, next_at=next_at, version=routine.version + 1))
            await audit.record(tx, "owner", "routine", "resumed", routine.id)
            heading = tr("Routine resumed") if next_at else tr("That routine has no time left")
            receipt = views.details(heading, routine.text, routine.schedule, tx.now, request.zone)
            await request.show(tx, Message(receipt, items=[routine.id], receipt=True))
            return None


async def _move_on(tx: Tx, routine: Reminder, fault: str | None) -> None:
    # Counted from now, so all the runs that were missed collapse into this one.
    next_at = next_due(routine.schedule, tx.now)
    failures = routine.failures + 1 if fault else 0
    status = Status.OPEN if next_at else Status.DONE
    text = one_line(routine.text, 80)
    if next_at and failures >= MOST_FAILED_RUNS:
        notice = ntr(
            "⚠️ I have paused the routine “{text}”, since it failed {n} time. {reason}",
            "⚠️ I have paused the routine “{text}”, since it failed {n} times in a row. {reason}",
            failures,
            text=text,
            reason=fault,
        )
        await outbox.send(tx, Message(notice, [[ResumeRoutine(id=routine.id).button(tr("Resume"))]], [routine.id]))
        await audit.record(tx, "secretary", "routine", "paused", routine.id)
        status = Status.PAUSED
        failures = 0
    elif fault and (next_at is None or next_at - tx.now > SOON):
        notice = tr("⚠️ I could not run the routine “{text}”. {reason}", text=text, reason=fault)
        await outbox.send(tx, Message(notice, items=[routine.id]))
    await store.save(tx, replace(routine, status=status, next_at=next_at, failures=failures))
