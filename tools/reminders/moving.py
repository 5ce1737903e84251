"""Offering to move repeating reminders when the owner changes time zone."""

from dataclasses import replace
from zoneinfo import ZoneInfo

from tools.core import audit, news
from tools.core.db import Reader
from tools.core.feature import Request
from tools.core.message import Button, Message, bold, lines
from tools.core.text import count, one_line
from tools.core.times import place, show_brief
from tools.reminders import store
from tools.reminders.schedule import Repeating, next_due
from tools.reminders.store import Reminder

MOVE = "reminders.move"


async def _repeating_in(db: Reader, zone: str) -> list[tuple[Reminder, Repeating]]:
    listed = await store.listed(db)
    return [
        (r, r.schedule) for r in listed if r.next_at and isinstance(r.schedule, Repeating) and r.schedule.zone == zone
    ]


async def offer_to_move(db: Reader, old: ZoneInfo, new: ZoneInfo) -> Message | None:
    if old.key == new.key or not (found := await _repeating_in(db, old.key)):
        return None
    return Message(
        f"You have {count(len(found), 'repeating reminder')} on {place(old)} time."
        f" Move to the same clock times in {place(new)}?",
        [
            [
                Button(f"Move to {place(new)}", MOVE, {"old": old.key, "new": new.key}, once=True),
                Button("Keep", MOVE, {"old": old.key}, once=True),
            ]
        ],
    )


async def on_move(request: Request) -> None:
    async with request.write() as tx:
        if "new" not in request.data:
            await request.show(tx, f"Your repeating reminders stay on {place(ZoneInfo(request.data['old']))} time.")
            return
        zone, rows = ZoneInfo(request.data["new"]), []
        for reminder, schedule in await _repeating_in(tx, request.data["old"]):
            moved = schedule.model_copy(update={"zone": zone.key})
            next_at = next_due(moved, tx.now)
            await store.save(tx, replace(reminder, schedule=moved, next_at=next_at, version=reminder.version + 1))
            await audit.record(tx, "owner", "reminder", "moved", reminder.id)
            rows.append(f"• {one_line(reminder.text, 80)}: {show_brief(next_at, zone) if next_at else 'no time left'}")
        heading = f"Moved {count(len(rows), 'reminder')} to {place(zone)} time"
        await news.add(tx, f"{heading}.")
        await request.show(tx, Message(lines(bold(heading), *rows), receipt=True))
