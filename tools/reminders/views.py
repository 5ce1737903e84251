"""How reminders read, for the owner and for a model."""

from datetime import datetime
from zoneinfo import ZoneInfo

from tools.core.outbox.message import Text, bold, lines
from tools.core.text.clean import clip, quoted
from tools.core.time.times import iso, show_brief, show_in_both
from tools.core.tool import Json
from tools.reminders.schedule import Repeating, Schedule, Task, describe, upcoming
from tools.reminders.store import Reminder, Status, Unless

TIMES_SHOWN = 3


def noun(schedule: Schedule, routine: bool = False) -> str:
    return "Routine" if routine else "Task" if isinstance(schedule, Task) else "Reminder"


def details(
    heading: str, text: str, schedule: Schedule, after: datetime, owner: ZoneInfo, unless: Unless | None = None
) -> Text:
    rows = [None if schedule == Task() else describe(schedule, owner)]
    if isinstance(schedule, Repeating):
        times = upcoming(schedule, after, TIMES_SHOWN)
        rows += ["Next:", *(f"• {show_in_both(due, ZoneInfo(schedule.zone), owner)}" for due in times)] if times else []
    return lines(bold(heading), text, *rows, f"Unless {unless.who} answers" if unless else None)


def when(reminder: Reminder, owner: ZoneInfo) -> str | None:
    """A few words for a list."""
    if isinstance(reminder.schedule, Task):
        return describe(reminder.schedule, owner) if reminder.schedule.due_date else None
    if reminder.status == Status.PAUSED:
        return "Paused"
    if reminder.due is None:
        return "Sent, not marked done"
    due = show_brief(reminder.due, owner) + (" (snoozed)" if reminder.due == reminder.snoozed_until else "")
    due += f", unless {reminder.unless.who} answers" if reminder.unless else ""
    return f"{due} · 🔁 {describe(reminder.schedule, owner)}" if isinstance(reminder.schedule, Repeating) else due


def item(reminder: Reminder, owner: ZoneInfo) -> Json:
    next_at = iso(reminder.due, owner) if reminder.due else None
    found: Json = {
        "id": reminder.id,
        "text": quoted(clip(reminder.text, 1000)),
        "status": reminder.status,
        "next_at": next_at,
    }
    found |= {name: True for name, so in (("routine", reminder.routine), ("unless_reply", reminder.unless)) if so}
    if isinstance(reminder.schedule, Repeating):
        found["repeats"] = describe(reminder.schedule, owner)
    elif isinstance(reminder.schedule, Task):
        found |= {"due_date": reminder.schedule.due_date.isoformat()} if reminder.schedule.due_date else {}
    elif reminder.due is None and reminder.status == Status.OPEN:
        found["sent"] = True
    return found
