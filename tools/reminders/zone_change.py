"""Offering to move repeating reminders when the owner changes time zone."""

from dataclasses import replace
from zoneinfo import ZoneInfo

from tools.core.actions import model_updates
from tools.core.feature import Request
from tools.core.outbox.message import Button, Message, bold, lines
from tools.core.storage import audit
from tools.core.storage.db import Reader
from tools.core.text.clean import count, one_line
from tools.core.time.times import place, show_brief
from tools.reminders import store
from tools.reminders.schedule import Repeating, next_due
from tools.reminders.store import Reminder

MOVE = "reminders.move"


async def _repeating_outside(db: Reader, zone: ZoneInfo) -> list[tuple[Reminder, Repeating]]:
    coming = (each for each in await store.listed(db) if each.next_at)
    return [(r, r.schedule) for r in coming if isinstance(r.schedule, Repeating) and r.schedule.zone != zone.key]


async def offer_to_move(db: Reader, old: ZoneInfo, new: ZoneInfo) -> Message | None:
    if old.key == new.key or not (found := await _repeating_outside(db, new)):
        return None
    places = " and ".join(dict.fromkeys(place(ZoneInfo(schedule.zone)) for _, schedule in found))
    move = Button(f"Move to {place(new)}", MOVE, {"zone": new.key, "ids": [r.id for r, _ in found]}, once=True)
    state = f"You have {count(len(found), 'repeating reminder')} on {places} time."
    return Message(f"{state} Move to the same clock times in {place(new)}?", [[move, Button("Keep", MOVE, once=True)]])


async def on_move(request: Request) -> None:
    async with request.write() as tx:
        # Also when the owner has travelled on since the offer.
        if request.data.get("zone") != request.zone.key:
            await request.show(tx, "Your repeating reminders stay as they are.")
            return
        zone, rows = request.zone, []
        for reminder, schedule in await _repeating_outside(tx, zone):
            if reminder.id not in request.data["ids"]:
                continue
            moved = schedule.model_copy(update={"zone": zone.key})
            next_at = next_due(moved, tx.now)
            await store.save(tx, replace(reminder, schedule=moved, next_at=next_at, version=reminder.version + 1))
            await audit.record(tx, "owner", "reminder", "moved", reminder.id)
            rows.append(f"• {one_line(reminder.text, 80)}: {show_brief(next_at, zone) if next_at else 'no time left'}")
        heading = f"Moved {count(len(rows), 'reminder')} to {place(zone)} time"
        await model_updates.add(tx, f"{heading}.")
        await request.show(tx, Message(lines(bold(heading), *rows), receipt=True))
