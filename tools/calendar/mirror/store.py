"""The local copy of every calendar's events."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, repeat

from tools.calendar.model.event_text import about_event, without_secrets
from tools.calendar.model.events import Event
from tools.calendar.model.expansion import bounds, event_id
from tools.calendar.model.rough_span import ANY_TIME, RoughSpan, rough_span
from tools.calendar.model.timing import length
from tools.calendar.provider import PART_MARK, Resource
from tools.core.errors import Failure
from tools.core.storage.db import AMONG, Reader, Tx
from tools.core.text.i18n import Translated, bilingual, tr

_BEFORE_THE_ENGLISH = "\x1f"


@dataclass(frozen=True)
class Rows:
    """Changes made ready to store. That takes time, so it is done outside the transaction."""

    resources: list[str]
    events: list[tuple[object, ...]]
    skipped: list[tuple[str, str, str, float, float]]
    # Series that were deleted, and whose changed occurrences go with them.
    emptied: list[str]
    # The ids of all that these touch, but for what a resource held before.
    ids: list[str]
    # The id and the end of each event in which someone else has a part.
    shared: list[tuple[str, float]]


@dataclass(frozen=True)
class Stored:
    calendar: str
    id: str
    body: str
    # The later slots of its series that have a row of their own.
    changed: set[str]


def prepare(calendar: str, resources: Mapping[str, Resource]) -> Rows:
    emptied = [event_id(calendar, name) for name, held in resources.items() if not held.events]
    rows = Rows(list(resources), events=[], skipped=[], emptied=emptied, ids=list(emptied), shared=[])
    for resource, content in resources.items():
        for reason, span in zip(content.skipped, chain(content.skipped_spans, repeat(ANY_TIME)), strict=False):
            rows.skipped.append((calendar, resource, _in_both_languages(reason), *span))
        for event in content.events:
            try:
                id_ = event_id(calendar, event.key)
                starts, ends = bounds(event)
                names = (calendar, resource, id_, event.slot, event.sequence)
                rows.events.append((*names, starts, ends, without_secrets(event).model_dump_json()))
                rows.ids.append(id_)
                if event.organizer or event.creator or event.guests:
                    rows.shared.append((id_, ends))
            except (Failure, OverflowError, ValueError) as error:
                reason = error.message if isinstance(error, Failure) else tr("Its dates are out of range.")
                sentence = _in_both_languages(about_event(event.title, reason))
                rows.skipped.append((calendar, resource, sentence, *_span(event)))
    return rows


def _in_both_languages(reason: str) -> str:
    """The owner and a model both read why something was skipped."""
    if isinstance(reason, Translated):
        return reason + _BEFORE_THE_ENGLISH + reason.english
    return reason


def _reason_from(stored: str) -> str:
    local, mark, in_english = stored.partition(_BEFORE_THE_ENGLISH)
    if not mark:
        return stored
    return bilingual(local, in_english)


def _span(event: Event) -> RoughSpan:
    if event.repeat is None:
        return ANY_TIME
    starts = [event.timing.slot, *(slot for slot, _ in event.repeat.extra)]
    return rough_span(starts, event.repeat.rules, length(event.timing))


async def store(tx: Tx, calendar: str, rows: Rows) -> None:
    for table in ("calendar_events", "calendar_skipped"):
        await tx.run(
            f"DELETE FROM {table} WHERE calendar = ? AND resource {AMONG}", calendar, json.dumps(rows.resources)
        )
    await tx.run_many("INSERT INTO calendar_events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows.events)
    await tx.run_many("INSERT INTO calendar_skipped VALUES (?, ?, ?, ?, ?)", rows.skipped)
    await tx.run(f"DELETE FROM calendar_events WHERE id {AMONG}", json.dumps(rows.emptied))


async def clear(tx: Tx, calendar: str) -> None:
    for table in ("calendar_events", "calendar_skipped", "calendar_earlier"):
        await tx.run(f"DELETE FROM {table} WHERE calendar = ?", calendar)


async def size(db: Reader, calendar: str) -> int:
    return int(await db.value("SELECT count(*) FROM calendar_events WHERE calendar = ?", calendar))


async def is_empty(db: Reader, calendar: str) -> bool:
    return await db.one("SELECT 1 FROM calendar_events WHERE calendar = ? LIMIT 1", calendar) is None


async def held_parts(db: Reader, calendar: str, files: Collection[str]) -> dict[str, set[str]]:
    """The digests of each file's parts."""
    if not files:
        return {}
    held = defaultdict(set)
    for table in ("calendar_events", "calendar_skipped"):
        # Digests are hexadecimal, so all of them sort before "g".
        rows = await db.all(
            f"SELECT resource FROM json_each(?1) AS file CROSS JOIN {table}"
            " WHERE calendar = ?2 AND resource >= file.value || ?3 AND resource < file.value || ?3 || 'g'",
            json.dumps(list(files)),
            calendar,
            PART_MARK,
        )
        for (resource,) in rows:
            file, _, digest = resource.rpartition(PART_MARK)
            held[file].add(digest)
    return dict(held)


async def skipped(db: Reader, calendars: Sequence[str], start: datetime, end: datetime | None) -> dict[str, list[str]]:
    """By calendar, why each item that may lie in the span could not be read."""
    rows = await db.all(
        f"SELECT calendar, reason FROM calendar_skipped WHERE calendar {AMONG}"
        " AND ends >= ? AND starts < coalesce(?, 9e999) ORDER BY rowid",
        json.dumps(calendars),
        start,
        end,
    )
    reasons = defaultdict(list)
    for calendar, reason in rows:
        reasons[calendar].append(_reason_from(reason))
    return dict(reasons)


async def is_unreadable(db: Reader, calendar: str, resource: str) -> bool:
    """Whether something in it, or in one of its parts, could not be read."""
    sql = "SELECT 1 FROM calendar_skipped WHERE calendar = ?1 AND (resource = ?2 OR instr(resource, ?2 || ?3) = 1)"
    return await db.one(sql, calendar, resource, PART_MARK) is not None


async def overlapping(
    db: Reader, calendars: Sequence[str], start: datetime, end: datetime, *, unanswered: bool = False
) -> list[Stored]:
    """Every event that may have an occurrence in the span. Of two copies, the one with the higher sequence counts."""
    which = "json_extract(body, '$.response') = 'unanswered'" if unanswered else "true"
    rows = await db.all(
        f"""SELECT calendar, id, body,
                   (SELECT json_group_array(slot) FROM calendar_events WHERE id = this.id AND slot > this.slot)
            FROM calendar_events AS this
            WHERE calendar {AMONG} AND ends >= ? AND starts < ? AND {which} AND rowid = (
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


async def holds(db: Reader, calendars: Sequence[str], since: datetime) -> list[Stored]:
    rows = await db.all(
        f"SELECT calendar, id, body FROM calendar_events WHERE calendar {AMONG} AND ends >= ?"
        " AND json_extract(body, '$.hold') != ''",
        json.dumps(calendars),
        since,
    )
    return [Stored(calendar, id_, body, set()) for calendar, id_, body in rows]


async def dropped_items(db: Reader) -> set[str]:
    return {item for (item,) in await db.all("SELECT id FROM calendar_dropped")}


async def set_dropped(tx: Tx, item: str, dropped: bool) -> None:
    await tx.run("DELETE FROM calendar_dropped WHERE id = ?", item)
    if dropped:
        await tx.run("INSERT INTO calendar_dropped VALUES (?, ?)", item, tx.now)


async def forget_dropped_items(tx: Tx, before: datetime) -> None:
    await tx.run("DELETE FROM calendar_dropped WHERE at <= ?", before)
