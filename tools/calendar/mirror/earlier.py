"""Events as they were before a sync changed them, kept until the watch has compared the two."""

import json
from dataclasses import dataclass

from tools.calendar.mirror.store import Rows
from tools.calendar.model.events import Event
from tools.core.storage.db import Reader, Tx

_KEEP = """INSERT OR IGNORE INTO calendar_earlier
    SELECT value, ?1, (
        SELECT json_group_array(body) FROM (SELECT body FROM calendar_events WHERE id = value ORDER BY sequence, rowid)
    ) FROM (
        SELECT value FROM json_each(?2)
        UNION SELECT id FROM calendar_events WHERE calendar = ?1 AND resource IN (SELECT value FROM json_each(?3))
    ) WHERE value IN (SELECT value FROM json_each(?4)) OR EXISTS (
        SELECT 1 FROM calendar_events WHERE id = value AND ends >= ?5
            AND (json_array_length(body, '$.guests') OR json_extract(body, '$.organizer') != '')
    )"""


@dataclass(frozen=True)
class Earlier:
    id: str
    calendar: str
    # By slot. There are none if the event is new.
    rows: dict[str, Event]


async def keep(tx: Tx, calendar: str, rows: Rows) -> None:
    """Call it before `rows` are stored. Events that are over, or in which nobody else has a part, are left out."""
    shared = [id_ for id_, ends in rows.shared if ends >= tx.now.timestamp()]
    await tx.run(_KEEP, calendar, json.dumps(rows.ids), json.dumps(rows.resources), json.dumps(shared), tx.now)


async def waiting(db: Reader) -> list[Earlier]:
    found = []
    for id_, calendar, bodies in await db.all("SELECT id, calendar, bodies FROM calendar_earlier"):
        events = map(Event.model_validate_json, json.loads(bodies))
        found.append(Earlier(id_, calendar, {event.slot: event for event in events}))
    return found


async def forget(tx: Tx) -> None:
    await tx.run("DELETE FROM calendar_earlier")
