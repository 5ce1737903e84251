"""How reminders read, for the owner and for a model."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from tools.core.outbox.message import Text, bold, lines
from tools.core.text.clean import clip, one_line, quoted
from tools.core.text.i18n import deferred, in_english, ntr, tr
from tools.core.time.times import iso, show_age, show_brief, show_in_both, show_near
from tools.core.tool import Json
from tools.reminders.progress import MOST_REPEATS
from tools.reminders.schedule import Anchor, Once, Repeating, Schedule, Task, describe, upcoming
from tools.reminders.store import Entry, Reminder, Source, Status, Unless

TIMES_SHOWN = 3
ENTRIES_SHOWN = 6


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
    heading: str,
    text: str,
    schedule: Schedule,
    after: datetime,
    owner: ZoneInfo,
    unless: Unless | None = None,
    notes: Sequence[str] = (),
) -> Text:
    rows = []
    if schedule != Task():
        rows.append(describe(schedule, owner))
    if isinstance(schedule, Once) and schedule.event:
        rows.append(_hangs_on(schedule.event))
    rows += notes
    if isinstance(schedule, Repeating) and (times := upcoming(schedule, after, TIMES_SHOWN)):
        rows.append(tr("Next:"))
        rows += [f"• {show_in_both(due, ZoneInfo(schedule.zone), owner)}" for due in times]
    if unless:
        rows.append(tr("Unless {who} answers", who=unless.who))
    return lines(bold(heading), text, *rows)


def _hangs_on(anchor: Anchor) -> str:
    if anchor.is_gone:
        return tr("Its event was cancelled or removed.")
    if anchor.minutes_before == 0:
        return tr("When its event starts, and it moves with that")
    lead = show_age(timedelta(minutes=anchor.minutes_before))
    # Translators: {span} is like "2 hours".
    return tr("{span} before its event, and it moves with that", span=lead)


def options(list_name: str | None, insist_minutes: int | None, travels: bool | None) -> list[str]:
    """A line for each that is set."""
    rows = []
    if list_name:
        rows.append(tr("On the list {name}", name=list_name))
    if insist_minutes:
        insists = ntr(
            "Again every {minutes} min until you tap Done, at most {n} time",
            "Again every {minutes} min until you tap Done, at most {n} times",
            MOST_REPEATS,
            minutes=insist_minutes,
        )
        rows.append(insists)
    elif insist_minutes == 0:
        rows.append(tr("It does not insist"))
    if travels:
        rows.append(tr("It travels with you, and comes home by itself"))
    elif travels is not None:
        rows.append(tr("It stays on its clock when you travel"))
    return rows


def ring_notes(reminder: Reminder, now: datetime, zone: ZoneInfo) -> list[str]:
    """What the owner should know when it rings."""
    schedule = reminder.schedule
    if isinstance(schedule, Once) and schedule.event:
        if schedule.event.is_gone:
            return [_hangs_on(schedule.event)]
        start = schedule.at + timedelta(minutes=schedule.event.minutes_before)
        return [tr("Its event: {time}", time=show_near(start, now, zone))]
    # The message of the time before is deleted, so this one says that it went unanswered.
    if reminder.insist_minutes and len(reminder.log) > 1:
        before = reminder.log[-2]
        if before.due and not (before.done_at or before.skipped):
            return [tr("The one of {time} was not marked done.", time=show_near(before.due, now, zone))]
    return []


def last_times(reminder: Reminder, zone: ZoneInfo) -> str | None:
    """For one that repeats: when it last rang and was last done."""
    parts = []
    if reminder.last_ring and reminder.last_ring.rang_at:
        parts.append(tr("Last rang {time}", time=show_brief(reminder.last_ring.rang_at, zone)))
    if reminder.last_done:
        parts.append(tr("Last done {time}", time=show_brief(reminder.last_done, zone)))
    return " · ".join(parts) or None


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
    if reminder.insist_minutes:
        words = tr("{time} · insists every {minutes} min", time=words, minutes=reminder.insist_minutes)
    return words


def for_model(schedule: Schedule, owner: ZoneInfo) -> str:
    with in_english():
        return describe(schedule, owner)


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
        found["repeats"] = for_model(reminder.schedule, owner)
    elif isinstance(reminder.schedule, Task):
        if reminder.schedule.due_date:
            found["due_date"] = reminder.schedule.due_date.isoformat()
        if reminder.schedule.repeat:
            found["repeats"] = for_model(reminder.schedule, owner)
    elif reminder.due is None and reminder.status == Status.OPEN:
        found["sent"] = True
    return found | _further_fields(reminder, owner, hidden=hidden)


def _further_fields(reminder: Reminder, owner: ZoneInfo, *, hidden: bool) -> Json:
    found: Json = {}
    if reminder.list_name and not hidden:
        found["list"] = quoted(reminder.list_name)
    if reminder.insist_minutes:
        found["insist_minutes"] = reminder.insist_minutes
    if reminder.travels:
        found["travels"] = True
    if isinstance(reminder.schedule, Once) and reminder.schedule.event:
        found["event"] = "gone" if reminder.schedule.event.is_gone else "followed"
    if reminder.last_ring and reminder.last_ring.rang_at:
        found["last_rang"] = iso(reminder.last_ring.rang_at, owner)
    if reminder.last_done:
        found["last_done"] = iso(reminder.last_done, owner)
    if isinstance(reminder.schedule, Repeating) and reminder.log:
        recent = reminder.log[-ENTRIES_SHOWN:]
        found["recent"] = {iso(entry.due, owner): _outcome(entry, owner) for entry in recent if entry.due}
    return found


def _outcome(entry: Entry, owner: ZoneInfo) -> str:
    if entry.done_at:
        return f"done {iso(entry.done_at, owner)}"
    if entry.skipped:
        return "skipped"
    return "not marked done"
