"""Reminders as stored. Saving one also sets the job that delivers it."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from pydantic import BaseModel, TypeAdapter

from tools.core.errors import Code, Failure
from tools.core.jobs import scheduler
from tools.core.outbox import outbox
from tools.core.storage.db import Reader, Row, Tx, optional_instant
from tools.reminders.schedule import Schedule, Task

JOB = "reminder"
ROUTINE_JOB = "routine"
# A reminder that was sent for the last time stays listed this long, unless the owner taps Done.
LINGERS = timedelta(days=7)

_SCHEDULE: TypeAdapter[Schedule] = TypeAdapter(Schedule)


class Status(StrEnum):
    OPEN = "open"
    DONE = "done"
    CANCELLED = "cancelled"
    # A routine that kept failing.
    PAUSED = "paused"


class Unless(BaseModel, frozen=True):
    """An answer to a mail. Only `Answers` can read `watch`."""

    watch: str
    who: str


@dataclass(frozen=True)
class Reminder:
    id: str
    text: str
    status: Status
    schedule: Schedule
    next_at: datetime | None
    snoozed_until: datetime | None = None
    # Counts changes to text, schedule and status. Falling due is not one.
    version: int = 1
    routine: bool = False
    failures: int = 0
    unless: Unless | None = None

    @property
    def is_task(self) -> bool:
        return isinstance(self.schedule, Task)

    @property
    def due(self) -> datetime | None:
        times = [time for time in (self.next_at, self.snoozed_until) if time]
        if times and self.status == Status.OPEN:
            return min(times)
        return None


async def save(tx: Tx, reminder: Reminder) -> None:
    await tx.run(
        # An update in place keeps the rowid, by which tasks stay in order.
        "INSERT INTO reminders VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET text = excluded.text,"
        " status = excluded.status, schedule = excluded.schedule, next_at = excluded.next_at,"
        " snoozed_until = excluded.snoozed_until, version = excluded.version, failures = excluded.failures,"
        " unless = excluded.unless",
        reminder.id,
        reminder.text,
        reminder.status,
        reminder.schedule.model_dump_json(),
        reminder.next_at,
        reminder.snoozed_until,
        reminder.version,
        reminder.routine,
        reminder.failures,
        reminder.unless and reminder.unless.model_dump_json(),
    )
    job = ROUTINE_JOB if reminder.routine else JOB
    if reminder.status != Status.OPEN or reminder.is_task:
        await scheduler.drop(tx, job, reminder.id)
    else:
        await scheduler.put(tx, job, reminder.id, reminder.due or tx.now + LINGERS)


async def load(db: Reader, reminder_id: str) -> Reminder:
    row = await db.one("SELECT * FROM reminders WHERE id = ?", reminder_id)
    if row is None:
        raise Failure(Code.NOT_FOUND, "There is no such reminder.")
    return _reminder(row)


async def listed(db: Reader, *, include_closed: bool = False) -> list[Reminder]:
    """In the order of creation."""
    where = "" if include_closed else "WHERE status IN ('open', 'paused')"
    return list(map(_reminder, await db.all(f"SELECT * FROM reminders {where} ORDER BY rowid")))


async def prune_closed(tx: Tx, before: datetime) -> None:
    """A closed reminder stays for as long as a kept message shows it, whatever its age."""
    sql = "DELETE FROM reminders WHERE status IN ('done', 'cancelled') AND id NOT IN (SELECT value FROM json_each(?))"
    await tx.run(sql, json.dumps(await outbox.shown_items(tx)))


def _reminder(row: Row) -> Reminder:
    return Reminder(
        id=row["id"],
        text=row["text"],
        status=Status(row["status"]),
        schedule=_SCHEDULE.validate_json(row["schedule"]),
        next_at=optional_instant(row["next_at"]),
        snoozed_until=optional_instant(row["snoozed_until"]),
        version=row["version"],
        routine=bool(row["routine"]),
        failures=row["failures"],
        unless=Unless.model_validate_json(row["unless"]) if row["unless"] else None,
    )
