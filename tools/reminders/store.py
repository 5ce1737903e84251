"""Reminders as stored. Saving one also sets the job that delivers it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum

from pydantic import BaseModel, TypeAdapter

from tools.core.errors import Code, Failure
from tools.core.jobs import scheduler
from tools.core.outbox import outbox
from tools.core.storage.db import Reader, Row, Tx, optional_instant
from tools.core.text.i18n import tr
from tools.reminders.schedule import Schedule, Task

JOB = "reminder"
ROUTINE_JOB = "routine"
# Looks where the events are that reminders hang on.
EVENTS_JOB = "reminder.events"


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


class Source(BaseModel, frozen=True):
    """Where a reminder came from, if someone other than the owner may have had a hand in it."""

    # The id of the mail.
    mail: str | None = None
    # The name of the door token.
    agent: str | None = None


class Entry(BaseModel, frozen=True):
    """One time of a reminder or a task, and what became of it."""

    # A task has a day, if anything.
    due: datetime | None = None
    day: date | None = None
    rang_at: datetime | None = None
    done_at: datetime | None = None
    skipped: bool = False


class Insisting(BaseModel, frozen=True):
    """A ring that is repeated until it is answered."""

    # The message that the next one takes the place of.
    message: int | None = None
    repeats: int = 0
    again_at: datetime | None = None


_LOG = TypeAdapter(tuple[Entry, ...])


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
    source: Source | None = None
    # When it last rang, until it is done, snoozed or changed.
    rang_at: datetime | None = None
    list_name: str | None = None
    insist_minutes: int | None = None
    insisting: Insisting = field(default_factory=Insisting)
    # Oldest first.
    log: tuple[Entry, ...] = ()
    # Whether its clock is the owner's wherever they are. None until they have said.
    travels: bool | None = None

    @property
    def mail(self) -> str | None:
        """The mail that it came from. No model gets its text once that is sealed."""
        return self.source.mail if self.source else None

    @property
    def sources(self) -> list[str]:
        return [self.mail] if self.mail else []

    @property
    def is_task(self) -> bool:
        return isinstance(self.schedule, Task)

    @property
    def due(self) -> datetime | None:
        times = [time for time in (self.next_at, self.snoozed_until) if time]
        if times and self.status == Status.OPEN:
            return min(times)
        return None

    @property
    def insists_at(self) -> datetime | None:
        if self.insist_minutes and self.rang_at and self.status == Status.OPEN:
            return self.insisting.again_at
        return None

    @property
    def last_ring(self) -> Entry | None:
        return next((entry for entry in reversed(self.log) if entry.rang_at), None)

    @property
    def last_done(self) -> datetime | None:
        return max((entry.done_at for entry in self.log if entry.done_at), default=None)


async def save(tx: Tx, reminder: Reminder) -> None:
    await tx.run(
        # An update in place keeps the rowid, by which tasks stay in order.
        "INSERT INTO reminders VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET text = excluded.text,"
        " status = excluded.status, schedule = excluded.schedule, next_at = excluded.next_at,"
        " snoozed_until = excluded.snoozed_until, version = excluded.version, failures = excluded.failures,"
        " unless = excluded.unless, rang_at = excluded.rang_at, list = excluded.list,"
        " insist_minutes = excluded.insist_minutes, insisting = excluded.insisting, log = excluded.log,"
        " travels = excluded.travels, origin = excluded.origin",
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
        reminder.rang_at,
        reminder.source and reminder.source.model_dump_json(),
        reminder.list_name,
        reminder.insist_minutes,
        reminder.insisting.model_dump_json(exclude_defaults=True),
        _LOG.dump_json(reminder.log, exclude_defaults=True).decode(),
        reminder.travels,
    )
    job = ROUTINE_JOB if reminder.routine else JOB
    if wakes_at := min(filter(None, [reminder.due, reminder.insists_at]), default=None):
        await scheduler.put(tx, job, reminder.id, wakes_at)
    else:
        await scheduler.drop(tx, job, reminder.id)


async def load(db: Reader, reminder_id: str) -> Reminder:
    row = await db.one("SELECT * FROM reminders WHERE id = ?", reminder_id)
    if row is None:
        raise Failure(Code.NOT_FOUND, tr("There is no such reminder."))
    return _reminder(row)


async def listed(db: Reader, *, include_closed: bool = False) -> list[Reminder]:
    """In the order of creation."""
    where = "" if include_closed else "WHERE status IN ('open', 'paused')"
    return list(map(_reminder, await db.all(f"SELECT * FROM reminders {where} ORDER BY rowid")))


async def outside_lists(db: Reader, limit: int) -> list[Reminder]:
    """The open ones that are on no list, in the order of creation."""
    sql = "SELECT * FROM reminders WHERE status = 'open' AND list IS NULL ORDER BY rowid LIMIT ?"
    return list(map(_reminder, await db.all(sql, limit)))


async def list_names(db: Reader) -> list[str]:
    """Of the lists that have had an item lately, oldest first."""
    sql = "SELECT list FROM reminders WHERE list IS NOT NULL GROUP BY list ORDER BY min(rowid)"
    return [name for (name,) in await db.all(sql)]


async def on_lists(db: Reader, names: Sequence[str]) -> list[Reminder]:
    """Their open items, in the order of creation."""
    sql = "SELECT * FROM reminders WHERE status = 'open' AND list IN (SELECT value FROM json_each(?)) ORDER BY rowid"
    return list(map(_reminder, await db.all(sql, json.dumps(list(names)))))


async def on_events(db: Reader) -> list[Reminder]:
    sql = "SELECT * FROM reminders WHERE status = 'open' AND json_extract(schedule, '$.event') IS NOT NULL"
    return list(map(_reminder, await db.all(sql)))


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
        source=Source.model_validate_json(row["origin"]) if row["origin"] else None,
        rang_at=optional_instant(row["rang_at"]),
        list_name=row["list"],
        insist_minutes=row["insist_minutes"],
        insisting=Insisting.model_validate_json(row["insisting"] or "{}"),
        log=_LOG.validate_json(row["log"]),
        travels=None if row["travels"] is None else bool(row["travels"]),
    )
