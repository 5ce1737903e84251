"""How reminders read, for the owner and for a model."""

from datetime import datetime
from zoneinfo import ZoneInfo

from tools.core.outbox.message import Text, bold, lines
from tools.core.text.clean import clip, one_line, quoted
from tools.core.text.i18n import deferred, tr
from tools.core.time.times import iso, show_brief, show_in_both
from tools.core.tool import Json
from tools.reminders.schedule import Repeating, Schedule, Task, describe, upcoming
from tools.reminders.store import Reminder, Source, Status, Unless

TIMES_SHOWN = 3


# By the status that a change sets, where None leaves it as it is.
_CHANGE_SUMMARIES = {
    None: deferred("Change “{text}”"),
    Status.OPEN: deferred("Reopen “{text}”"),
    Status.DONE: deferred("Complete “{text}”"),
    Status.CANCELLED: deferred("Cancel “{text}”"),
    Status.PAUSED: deferred("Pause “{text}”"),
}
_CHANGE_QUESTIONS = {
    None: deferred("⏰ Change this reminder?"),
    Status.OPEN: deferred("⏰ Reopen this reminder?"),
    Status.DONE: deferred("⏰ Complete this reminder?"),
    Status.CANCELLED: deferred("⏰ Cancel this reminder?"),
    Status.PAUSED: deferred("⏰ Pause this reminder?"),
}
# For a reminder, a task and a routine.
_CHANGE_RECEIPTS = {
    None: (deferred("Reminder changed"), deferred("Task changed"), deferred("Routine changed")),
    Status.OPEN: (deferred("Reminder reopened"), deferred("Task reopened"), deferred("Routine reopened")),
    Status.DONE: (deferred("Reminder done"), deferred("Task done"), deferred("Routine done")),
    Status.CANCELLED: (deferred("Reminder cancelled"), deferred("Task cancelled"), deferred("Routine cancelled")),
    Status.PAUSED: (deferred("Reminder paused"), deferred("Task paused"), deferred("Routine paused")),
}


def change_summary(status: Status | None, text: str) -> str:
    return tr(_CHANGE_SUMMARIES[status], text=one_line(text, 80))


def change_question(status: Status | None) -> str:
    return tr(_CHANGE_QUESTIONS[status])


def change_receipt(status: Status | None, changed: Reminder) -> str:
    of_reminder, of_task, of_routine = _CHANGE_RECEIPTS[status]
    if changed.routine:
        return tr(of_routine)
    if changed.is_task:
        return tr(of_task)
    return tr(of_reminder)


def details(
    heading: str, text: str, schedule: Schedule, after: datetime, owner: ZoneInfo, unless: Unless | None = None
) -> Text:
    rows = []
    if schedule != Task():
        rows.append(describe(schedule, owner))
    if isinstance(schedule, Repeating) and (times := upcoming(schedule, after, TIMES_SHOWN)):
        rows.append(tr("Next:"))
        rows += [f"• {show_in_both(due, ZoneInfo(schedule.zone), owner)}" for due in times]
    if unless:
        rows.append(tr("Unless {who} answers", who=unless.who))
    return lines(bold(heading), text, *rows)


def where_from(source: Source) -> str:
    if source.agent:
        return tr("Set by {name}", name=source.agent)
    if source.mail:
        return tr("From a mail")
    return tr("Set after I had read other people’s text")


def when(reminder: Reminder, owner: ZoneInfo) -> str | None:
    """A few words for a list."""
    if reminder.schedule == Task():
        return None
    if reminder.is_task:
        return describe(reminder.schedule, owner)
    if reminder.status == Status.PAUSED:
        return tr("Paused")
    if reminder.due is None:
        return tr("Sent, not marked done")
    words = show_brief(reminder.due, owner)
    if reminder.due == reminder.snoozed_until:
        words = tr("{time} (snoozed)", time=words)
    if reminder.unless:
        words = tr("{time}, unless {who} answers", time=words, who=reminder.unless.who)
    if isinstance(reminder.schedule, Repeating):
        words += f" · 🔁 {describe(reminder.schedule, owner)}"
    return words


def item(reminder: Reminder, owner: ZoneInfo, *, hidden: bool = False) -> Json:
    """`hidden`: its text was made from a mail that no model may learn of any more."""
    next_at = iso(reminder.due, owner) if reminder.due else None
    found: Json = {
        "id": reminder.id,
        "text": "[made from a sealed mail]" if hidden else quoted(clip(reminder.text, 1000)),
        "status": reminder.status,
        "next_at": next_at,
    }
    if reminder.routine:
        found["routine"] = True
    if reminder.unless:
        found["unless_reply"] = True
    if isinstance(reminder.schedule, Repeating):
        found["repeats"] = describe(reminder.schedule, owner)
    elif isinstance(reminder.schedule, Task):
        if reminder.schedule.due_date:
            found["due_date"] = reminder.schedule.due_date.isoformat()
    elif reminder.due is None and reminder.status == Status.OPEN:
        found["sent"] = True
    return found
