"""Which clock a repeating reminder keeps when the owner travels or moves."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.core.actions import model_updates
from tools.core.feature import Request
from tools.core.outbox.message import Action, Message, bold, in_rows, lines
from tools.core.storage import audit
from tools.core.storage.db import Reader, Tx
from tools.core.text.clean import one_line
from tools.core.text.i18n import all_of, english, ntr, ptr, tr
from tools.core.time.times import place, show_brief
from tools.core.time.zones import OwnerZone, Whereabouts
from tools.reminders import progress, store
from tools.reminders.schedule import Repeating, next_due
from tools.reminders.store import Reminder

MOST_NAMED = 20


class MoveReminders(Action):
    """With no zone, they stay as they are."""

    action = "reminders.move"
    zone: str | None = None
    ids: tuple[str, ...] = ()


class TakeAlong(Action):
    """Of the reminders that were asked about for a trip, those that are `chosen` travel, and the others stay."""

    action = "reminders.take"
    zone: str
    ids: tuple[str, ...]
    chosen: tuple[str, ...] = ()
    # The owner is picking them one by one, so the question stays.
    picks: bool = False


def told(reminder: Reminder, travels: bool, where: Whereabouts, now: datetime) -> tuple[Reminder, datetime | None]:
    """After the owner has said whether it travels. The time is one that it loses by that."""
    chosen = replace(reminder, travels=travels)
    if travels:
        return progress.on_clock(chosen, where.at(now), now)
    if reminder.travels:
        return progress.on_clock(chosen, where.home, now)
    return chosen, None


async def follow_owner(tx: Tx, zone: ZoneInfo) -> list[str]:
    """Put the reminders that travel on this clock, and return the lines that say so."""
    rows = []
    for reminder, clock in await _repeating(tx):
        if reminder.travels and clock != zone.key:
            moved, lost = progress.on_clock(reminder, zone, tx.now)
            await store.save(tx, moved)
            await audit.record(tx, "secretary", "reminder", "moved", reminder.id)
            rows.append(_row(moved, lost, zone))
    return [_moved(len(rows), zone), *rows] if rows else []


async def offer_to_take(db: Reader, trip: ZoneInfo, home: ZoneInfo, start: datetime | None = None) -> Message | None:
    """It asks about those on the home clock for which the owner has not said yet, unless they end before `start`."""
    found = [each for each, clock in await _repeating(db) if each.travels is None and clock == home.key]
    if start:
        found = [each for each in found if next_due(each.schedule, start)]
    if not found or trip.key == home.key:
        return None
    return _question(found, trip, home)


async def offer_to_move(db: Reader, new: ZoneInfo, *, only_from: ZoneInfo | None = None) -> Message | None:
    """For a change of zone that is no trip."""
    found = [(each, clock) for each, clock in await _repeating(db) if clock != new.key]
    if only_from:
        found = [(each, clock) for each, clock in found if clock == only_from.key and each.travels is None]
    if not found:
        return None
    places = dict.fromkeys(place(ZoneInfo(clock)) for _, clock in found)
    move = MoveReminders(zone=new.key, ids=tuple(reminder.id for reminder, _ in found))
    buttons = [
        move.button(tr("Move to {place}", place=place(new)), once=True),
        MoveReminders().button(tr("Keep"), once=True),
    ]
    return Message(_whether_to_move(len(found), all_of(list(places)), new), [buttons])


async def on_move(zone: OwnerZone, request: Request, tapped: MoveReminders) -> None:
    async with request.write() as tx:
        # Also when the owner has travelled on since the offer.
        if tapped.zone != request.zone.key:
            await request.show(tx, tr("Your repeating reminders stay as they are."))
            return
        is_away = (await zone.whereabouts(tx)).home.key != tapped.zone
        rows = []
        for reminder, clock in await _repeating(tx):
            if reminder.id not in tapped.ids or clock == tapped.zone:
                continue
            moved, lost = progress.on_clock(reminder, request.zone, tx.now)
            await store.save(tx, replace(moved, travels=is_away or moved.travels))
            await audit.record(tx, "owner", "reminder", "moved", reminder.id)
            rows.append(_row(moved, lost, request.zone))
        await model_updates.add(tx, f"Repeating reminders moved to {english(place(request.zone))} time: {len(rows)}.")
        await request.show(tx, Message(lines(bold(_moved(len(rows), request.zone)), *rows), receipt=True))


async def on_take(zone: OwnerZone, request: Request, tapped: TakeAlong) -> None:
    async with request.write() as tx:
        where = await zone.whereabouts(tx)
        if not any(trip.zone.key == tapped.zone for trip in where.trips):
            await request.show(tx, tr("Your repeating reminders stay as they are."))
            return
        asked = []
        rows = []
        for reminder, _ in await _repeating(tx):
            if reminder.id not in tapped.ids:
                continue
            chosen, lost = told(reminder, reminder.id in tapped.chosen, where, tx.now)
            await store.save(tx, chosen)
            await audit.record(tx, "owner", "reminder", "travels" if chosen.travels else "stays", reminder.id)
            asked.append(chosen)
            rows.append(_row(chosen, lost, request.zone, _choice(chosen, where.home)))
        await model_updates.add(tx, f"Reminders that travel with the owner: {list(tapped.chosen)}")
        if tapped.picks:
            await request.show(tx, _question(asked, ZoneInfo(tapped.zone), where.home, rows))
        else:
            heading = bold(tr("Reminders on this and later trips"))
            await request.show(tx, Message(lines(heading, *rows), items=_items(asked), receipt=True))


def _question(asked: Sequence[Reminder], trip: ZoneInfo, home: ZoneInfo, rows: Sequence[str] = ()) -> Message:
    """`rows` say what has been picked so far."""
    ids = tuple(reminder.id for reminder in asked)
    chosen = {reminder.id for reminder in asked if reminder.travels}
    take_all = TakeAlong(zone=trip.key, ids=ids, chosen=ids)
    answers = [
        take_all.button(tr("Move to {place}", place=place(trip)), once=True),
        TakeAlong(zone=trip.key, ids=ids).button(tr("Keep"), once=True),
    ]
    if rows:
        answers = [
            TakeAlong(zone=trip.key, ids=ids, chosen=tuple(chosen)).button(ptr("finished choosing", "Done"), once=True)
        ]
    picks = []
    for number, reminder in enumerate(asked[:MOST_NAMED], 1):
        pick = TakeAlong(zone=trip.key, ids=ids, chosen=tuple(chosen ^ {reminder.id}), picks=True)
        picks.append(pick.button(f"{'✓' if reminder.travels else number} {one_line(reminder.text, 24)}"))
    text = lines(
        _whether_to_move(len(asked), place(home), trip),
        *(rows or [f"• {one_line(reminder.text, 80)}" for reminder in asked]),
        tr("What moves comes home by itself."),
        tr("Or tap those that should travel.") if len(asked) > 1 and not rows else None,
    )
    return Message(text, [answers, *in_rows(picks if len(asked) > 1 else [], 2)], _items(asked))


async def _repeating(db: Reader) -> list[tuple[Reminder, str]]:
    """Those with a time to come, each with the zone of its clock."""
    coming = (each for each in await store.listed(db) if each.next_at)
    return [(each, each.schedule.zone) for each in coming if isinstance(each.schedule, Repeating)]


def _items(reminders: Sequence[Reminder]) -> list[str]:
    return [item for reminder in reminders for item in (reminder.id, *reminder.sources)]


def _whether_to_move(number: int, places: str, new: ZoneInfo) -> str:
    return ntr(
        "You have {n} repeating reminder on {places} time. Move to the same clock times in {place}?",
        "You have {n} repeating reminders on {places} time. Move to the same clock times in {place}?",
        number,
        places=places,
        place=place(new),
    )


def _moved(number: int, zone: ZoneInfo) -> str:
    return ntr("Moved {n} reminder to {place} time", "Moved {n} reminders to {place} time", number, place=place(zone))


def _choice(reminder: Reminder, home: ZoneInfo) -> str:
    if reminder.travels:
        return tr("travels with you")
    return tr("stays on {place} time", place=place(home))


def _row(reminder: Reminder, lost: datetime | None, zone: ZoneInfo, choice: str | None = None) -> str:
    assert reminder.next_at is not None
    # These lines also go into messages that do not name the mail, and so could not be hidden with it.
    text = tr("From a mail") if reminder.sources else one_line(reminder.text, 80)
    parts = [choice, show_brief(reminder.next_at, zone)]
    if lost:
        parts.append(tr("{time} has passed on that clock, and does not ring", time=show_brief(lost, zone)))
    return f"• {text}: {' · '.join(filter(None, parts))}"
