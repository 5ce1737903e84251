"""Finding an event again after a write of ours gave it a new id."""

import asyncio
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from tools.calendar.mirror.agenda import Family, family
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.timing import Timing, at_slot, carried
from tools.core.storage.db import Reader, Tx


class Handover(BaseModel, frozen=True, defer_build=True):
    # The start of the old event or series, and of the new one.
    old: Timing
    new: Timing
    # The first slot that is handed over. The empty one stands for all.
    since: str = ""

    def slot_for(self, slot: str) -> str:
        if not slot:
            return ""
        return carried(slot, at_slot(self.old, self.since) if self.since else self.old, self.new)


async def note(tx: Tx, event: str, successor: str, handover: Handover) -> None:
    await tx.run(
        "INSERT OR REPLACE INTO calendar_successors VALUES (?, ?, ?)", event, successor, handover.model_dump_json()
    )


async def ids(db: Reader) -> set[str]:
    return {id_ for (id_,) in await db.all("SELECT successor FROM calendar_successors")}


async def locate(db: Reader, event: str, slot: str, series: Timing | None, zone: ZoneInfo) -> Occurrence | None:
    """Where an occurrence is now. `series` is the start of its series when it had that slot, if that is known."""
    places = [(event, slot, series)]
    seen = {event}
    while places:
        event, slot, series = places.pop()
        found = await family(db, event)
        if found and (occurrence := await asyncio.to_thread(_occurrence, found, slot, series, zone)):
            return occurrence
        for successor, body in await db.all("SELECT successor, body FROM calendar_successors WHERE event = ?", event):
            handover = Handover.model_validate_json(body)
            then = carried(slot, series, handover.old) if slot and series else slot
            if successor not in seen and then >= handover.since:
                seen.add(successor)
                places.append((successor, handover.slot_for(then), handover.new if slot else None))
    return None


def _occurrence(found: Family, slot: str, series: Timing | None, zone: ZoneInfo) -> Occurrence | None:
    head = found.head
    if head and head.cancelled:
        return None
    if own := found.occurrence(slot, zone):
        return own
    if head and series and head.timing.local_start != series.local_start:
        return found.occurrence(carried(slot, series, head.timing), zone)
    return None
