"""The local copy of every calendar's events."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from tools.calendar.model.event_text import without_secrets
from tools.calendar.model.events import Event
from tools.calendar.model.expansion import bounds, event_id
from tools.calendar.provider import Resource
from tools.core.errors import Failure
from tools.core.storage.db import Reader, Tx
from tools.core.text.clean import one_line

_AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Rows:
    """Changes made ready to store. That takes time, so it is done outside the transaction."""

    resources: list[str]
    events: list[tuple[object, ...]]
    skipped: list[tuple[str, str, str]]
    # Series that were deleted, and whose changed occurrences go with them.
    emptied: list[str]


@dataclass(frozen=True)
class Stored:
    calendar: str
    id: str
    body: str
    # The later slots of its series that have a row of their own.
    changed: set[str]


def prepare(calendar: str, resources: Mapping[str, Resource]) -> Rows:
    rows = Rows(
        list(resources), [], [], [event_id(calendar, name) for name, held in resources.items() if not held.events]
    )
    for resource, content in resources.items():
        rows.skipped.extend((calendar, resource, reason) for reason in content.skipped)
        for event in content.events:
            try:
                names = (calendar, resource, event_id(calendar, event.key), event.slot, event.sequence)
                rows.events.append((*names, *bounds(event), without_secrets(event).model_dump_json()))
            except (Failure, OverflowError, ValueError) as error:
                reason = error.message if isinstance(error, Failure) else "Its dates are out of range."
                rows.skipped.append((calendar, resource, f"“{one_line(event.title, 60)}”: {reason}"))
    return rows


async def store(tx: Tx, calendar: str, rows: Rows) -> None:
    for table in ("calendar_events", "calendar_skipped"):
        await tx.run(
            f"DELETE FROM {table} WHERE calendar = ? AND resource {_AMONG}", calendar, json.dumps(rows.resources)
        )
    await tx.run_many("INSERT INTO calendar_events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows.events)
    await tx.run_many("INSERT INTO calendar_skipped VALUES (?, ?, ?)", rows.skipped)
    await tx.run(f"DELETE FROM calendar_events WHERE id {_AMONG}", json.dumps(rows.emptied))


async def clear(tx: Tx, calendar: str) -> None:
    for table in ("calendar_events", "calendar_skipped"):
        await tx.run(f"DELETE FROM {table} WHERE calendar = ?", calendar)


async def size(db: Reader, calendar: str) -> int:
    return int(await db.value("SELECT count(*) FROM calendar_events WHERE calendar = ?", calendar))


async def is_empty(db: Reader, calendar: str) -> bool:
    return await db.one("SELECT 1 FROM calendar_events WHERE calendar = ? LIMIT 1", calendar) is None


async def skipped(db: Reader, calendar: str) -> list[str]:
    return [reason for (reason,) in await db.all("SELECT reason FROM calendar_skipped WHERE calendar = ?", calendar)]


async def is_unreadable(db: Reader, calendar: str, resource: str) -> bool:
    return (
        await db.one("SELECT 1 FROM calendar_skipped WHERE calendar = ? AND resource = ?", calendar, resource)
        is not None
    )


async def overlapping(
    db: Reader, calendars: Sequence[str], start: datetime, end: datetime, *, unanswered: bool = False
) -> list[Stored]:
    """Every event that may have an occurrence in the span. Of two copies, the one with the higher sequence counts."""
    which = "json_extract(body, '$.response') = 'unanswered'" if unanswered else "true"
    rows = await db.all(
        f"""SELECT calendar, id, body,
                   (SELECT json_group_array(slot) FROM calendar_events WHERE id = this.id AND slot > this.slot)
            FROM calendar_events AS this
            WHERE calendar {_AMONG} AND ends >= ? AND starts < ? AND {which} AND rowid = (
                SELECT rowid FROM calendar_events WHERE id = this.id AND slot = this.slot
                ORDER BY sequence DESC, rowid DESC
            )""",
        json.dumps(calendars),
        start,
        end,
    )
    return [Stored(calendar, id_, body, set(json.loads(changed))) for calendar, id_, body, changed in rows]


async def family(db: Reader, id_: str) -> tuple[str | None, dict[str, Event]]:
    """An event's calendar, and its rows by slot: the event or series itself is under the empty one."""
    rows = await db.all("SELECT calendar, slot, body FROM calendar_events WHERE id = ? ORDER BY sequence, rowid", id_)
    return (rows[0]["calendar"] if rows else None), {slot: Event.model_validate_json(body) for _, slot, body in rows}


async def dropped_items(db: Reader) -> set[str]:
    return {item for (item,) in await db.all("SELECT id FROM calendar_dropped")}


async def set_dropped(tx: Tx, item: str, dropped: bool) -> None:
    await tx.run("DELETE FROM calendar_dropped WHERE id = ?", item)
    if dropped:
        await tx.run("INSERT INTO calendar_dropped VALUES (?, ?)", item, tx.now)


async def forget_dropped_items(tx: Tx, before: datetime) -> None:
    await tx.run("DELETE FROM calendar_dropped WHERE at <= ?", before)
