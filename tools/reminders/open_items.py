"""Reminders as open items: one that rang and is not done, a task that is due, and a paused routine."""

from dataclasses import replace
from datetime import date
from functools import partial

from tools.core.open_items.item import ItemKind, ItemSource, Look, OpenItem
from tools.core.storage.db import Database, Tx
from tools.core.text.clean import clip, one_line
from tools.core.text.i18n import deferred, tr
from tools.core.time.times import DAY, midnight, show_near, show_near_day
from tools.core.time.zones import OwnerZone
from tools.reminders import progress, store, views
from tools.reminders.answers import Answers
from tools.reminders.commands import CloseReminder
from tools.reminders.delivery import answer_buttons
from tools.reminders.routines import ResumeRoutine
from tools.reminders.schedule import Task, repeats
from tools.reminders.store import Reminder, Status

WIDTH = 70


def source(db: Database, zone: OwnerZone, answers: Answers) -> ItemSource:
    return ItemSource("reminders", deferred("reminders"), partial(_list, db, answers), partial(_set_dropped, zone))


async def _list(db: Database, answers: Answers, look: Look) -> list[OpenItem]:
    items = []
    for reminder in await store.listed(db.read):
        if item := _item(reminder, look):
            items.append(replace(item, buttons=[*item.buttons, *map(answers.read_button, reminder.sources)]))
    return items


def _item(reminder: Reminder, look: Look) -> OpenItem | None:
    text = one_line(reminder.text, WIDTH)
    item = OpenItem(
        id=reminder.id,
        kind=ItemKind.REMINDER,
        name=clip(text, 20),
        line=text,
        since=look.now,
        people=f"{reminder.text} {reminder.list_name or ''}".strip(),
        detail=views.where_from(reminder.source) if reminder.source else "",
        sources=reminder.sources,
        is_own_text=reminder.source is None,
    )
    if reminder.status == Status.PAUSED:
        resume = ResumeRoutine(id=reminder.id).button(tr("Resume"))
        return replace(item, line=tr("Paused routine: {text}", text=text), buttons=[resume])
    if reminder.routine:
        return None
    if isinstance(reminder.schedule, Task):
        version = reminder.version if reminder.schedule.repeat else None
        return _task(item, reminder.schedule.due_date, version, look)

    buttons = answer_buttons(reminder, look.now, look.zone)
    if reminder.rang_at:
        line = tr("{text} · rang {time}", text=text, time=show_near(reminder.rang_at, look.now, look.zone))
        return replace(item, line=line, since=reminder.rang_at, due=reminder.rang_at, buttons=buttons)
    if reminder.due is None:
        # An earlier release did not note when it rang.
        return replace(item, line=tr("{text} · not marked done", text=text), buttons=buttons)
    return None


def _task(item: OpenItem, day: date | None, version: int | None, look: Look) -> OpenItem | None:
    if day is None or day > look.today:
        return None
    line = tr("{text} · due today", text=item.line)
    if day < look.today:
        line = tr("{text} · was due {day}", text=item.line, day=show_near_day(day, look.today))
    done = CloseReminder(id=item.id, status=Status.DONE, version=version).button(tr("Done"))
    since = midnight(day, look.zone)
    return replace(item, kind=ItemKind.TASK, line=line, since=since, due=midnight(day + DAY, look.zone), buttons=[done])


async def _set_dropped(zone: OwnerZone, tx: Tx, reminder_id: str, dropped: bool) -> None:
    """Of one that has a time to come, only this time is dropped."""
    reminder = await store.load(tx, reminder_id)
    if reminder.is_task and repeats(reminder.schedule):
        today = tx.now.astimezone(await zone.get(tx)).date()
        moved = progress.skipped_once(reminder, today) if dropped else progress.unskipped(reminder)
        changed = replace(moved, version=reminder.version + 1)
    elif reminder.due:
        changed = replace(reminder, rang_at=None if dropped else tx.now)
    elif dropped:
        changed = replace(reminder, status=Status.CANCELLED, version=reminder.version + 1)
    else:
        status = Status.PAUSED if reminder.routine else Status.OPEN
        changed = replace(reminder, status=status, version=reminder.version + 1)
    await store.save(tx, changed)
