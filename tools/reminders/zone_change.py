"""Offering to move repeating reminders when the owner changes time zone."""

from dataclasses import replace
from zoneinfo import ZoneInfo

from tools.core.actions import model_updates
from tools.core.feature import Request
from tools.core.outbox.message import Action, Message, bold, lines
from tools.core.storage import audit
from tools.core.storage.db import Reader
from tools.core.text.clean import one_line
from tools.core.text.i18n import all_of, ntr, tr
from tools.core.time.times import place, show_brief
from tools.reminders import store
from tools.reminders.schedule import Repeating, next_due
from tools.reminders.store import Reminder


class MoveReminders(Action):
    """With no zone, they stay as they are."""

    action = "reminders.move"
    zone: str | None = None
    ids: tuple[str, ...] = ()


async def _repeating_outside(db: Reader, zone: ZoneInfo) -> list[tuple[Reminder, Repeating]]:
    coming = (each for each in await store.listed(db) if each.next_at)
    return [(r, r.schedule) for r in coming if isinstance(r.schedule, Repeating) and r.schedule.zone != zone.key]


async def offer_to_move(db: Reader, old: ZoneInfo, new: ZoneInfo) -> Message | None:
    if old.key == new.key or not (found := await _repeating_outside(db, new)):
        return None
    places = dict.fromkeys(place(ZoneInfo(schedule.zone)) for _, schedule in found)
    question = ntr(
        "You have {n} repeating reminder on {places} time. Move to the same clock times in {place}?",
        "You have {n} repeating reminders on {places} time. Move to the same clock times in {place}?",
        len(found),
        places=all_of(list(places)),
        place=place(new),
    )
    move = MoveReminders(zone=new.key, ids=tuple(reminder.id for reminder, _ in found))
    buttons = [
        move.button(tr("Move to {place}", place=place(new)), once=True),
        MoveReminders().button(tr("Keep"), once=True),
    ]
    return Message(question, [buttons])


async def on_move(request: Request, tapped: MoveReminders) -> None:
    async with request.write() as tx:
        # Also when the owner has travelled on since the offer.
        if tapped.zone != request.zone.key:
            await request.show(tx, "Your repeating reminders stay as they are.")
            return
        zone = request.zone
        rows = []
        for reminder, schedule in await _repeating_outside(tx, zone):
            if reminder.id not in tapped.ids:
                continue
            moved = schedule.model_copy(update={"zone": zone.key})
            next_at = next_due(moved, tx.now)
            await store.save(tx, replace(reminder, schedule=moved, next_at=next_at, version=reminder.version + 1))
            await audit.record(tx, "owner", "reminder", "moved", reminder.id)
            rows.append(f"• {one_line(reminder.text, 80)}: {show_brief(next_at, zone) if next_at else 'no time left'}")
        heading = ntr(
            "Moved {n} reminder to {place} time", "Moved {n} reminders to {place} time", len(rows), place=place(zone)
        )
        await model_updates.add(tx, f"Repeating reminders moved to {place(zone)} time: {len(rows)}.")
        await request.show(tx, Message(lines(bold(heading), *rows), receipt=True))
