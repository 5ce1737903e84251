"""How a reminder moves on: it rings, is done, is skipped or changes its clock. Pure rules."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from tools.core.errors import invalid
from tools.core.text.i18n import tr
from tools.core.time.times import DAY, to_instant, to_local
from tools.reminders.schedule import Repeating, Task, next_day, next_due, upcoming
from tools.reminders.store import Entry, Insisting, Reminder, Status

# One that insists comes again this often at most, for each of its times.
MOST_REPEATS = 12
ENTRIES_KEPT = 30
# Done this long before its time counts for that time.
EARLY = timedelta(hours=1)
# Times this close together are a rhythm, which goes on whatever a clock says.
RHYTHM = timedelta(hours=2)


def rung(reminder: Reminder, now: datetime) -> Reminder:
    """After its time has come, or the end of a snooze."""
    due = reminder.due
    last = reminder.last_ring
    if reminder.next_at and reminder.next_at <= now:
        reminder = _logged(reminder, Entry(due=reminder.next_at, rang_at=now))
        # Counted from now, so all the repeats that were missed collapse into this one.
        reminder = replace(reminder, next_at=next_due(reminder.schedule, now))
    elif last:
        reminder = _rewritten(reminder, last, Entry(due=last.due, rang_at=now))
    else:
        reminder = _logged(reminder, Entry(due=due, rang_at=now))
    if reminder.snoozed_until and reminder.snoozed_until <= now:
        reminder = replace(reminder, snoozed_until=None)
    return replace(reminder, rang_at=due)


def insisting(reminder: Reminder, now: datetime, message: int | None, repeats: int) -> Reminder:
    """With its next repeat planned, if it has one left."""
    if not reminder.insist_minutes:
        return replace(reminder, insisting=Insisting())
    again_at = now + timedelta(minutes=reminder.insist_minutes) if repeats < MOST_REPEATS else None
    return replace(reminder, insisting=Insisting(message=message, repeats=repeats, again_at=again_at))


def answered(reminder: Reminder, now: datetime, *, due: datetime | None = None, skipped: bool = False) -> Reminder:
    """Done or Skip for the ring of that time, or else for the last. An earlier time's answer silences no later one."""
    last = reminder.last_ring
    is_last = due is None or last is None or due == last.due
    entry = last if is_last else next((each for each in reminder.log if each.due == due), None)
    outcome = {"skipped": skipped, "done_at": None if skipped else now}
    if entry and not entry.done_at:
        reminder = _rewritten(reminder, entry, entry.model_copy(update=outcome))
    elif last is None:
        reminder = _logged(reminder, Entry.model_validate(outcome))
    if not is_last:
        return reminder
    return _closed_if_over(replace(reminder, snoozed_until=None, rang_at=None))


def done_once(reminder: Reminder, now: datetime, today: date) -> Reminder:
    """Done for this time only: the one that waits or the one that is about to come, whichever is nearer."""
    if isinstance(reminder.schedule, Task):
        return _task_moved_on(reminder, reminder.schedule, today, Entry(day=reminder.schedule.due_date, done_at=now))
    if not isinstance(reminder.schedule, Repeating):
        return answered(replace(reminder, next_at=None), now)
    if reminder.snoozed_until:
        return answered(reminder, now)
    nearer_than = min(EARLY, now - reminder.rang_at) if reminder.rang_at else EARLY
    if reminder.next_at and reminder.next_at - now <= nearer_than:
        return _past_next(reminder, Entry(due=reminder.next_at, done_at=now))
    if reminder.rang_at:
        return answered(reminder, now)
    last = reminder.last_ring
    if last and not last.done_at:
        return answered(reminder, now)
    hint = "No time of it waits for Done, and the next is over an hour away. skip_next leaves that one out."
    raise invalid(tr("Nothing of it waits for Done."), hint=hint)


def skipped_once(reminder: Reminder, today: date) -> Reminder:
    schedule = reminder.schedule
    if isinstance(schedule, Task) and schedule.repeat:
        return _task_moved_on(reminder, schedule, today, Entry(day=schedule.due_date, skipped=True))
    if not isinstance(schedule, Repeating):
        raise invalid(tr("It does not repeat, so it can only be moved or cancelled."))
    if reminder.next_at is None:
        raise invalid(tr("It has no time left to skip."))
    return _past_next(reminder, Entry(due=reminder.next_at, skipped=True))


def unskipped(task: Reminder) -> Reminder:
    """A repeating task, back on the day that it last skipped."""
    if not (task.log and task.log[-1].skipped):
        return task
    schedule = task.schedule.model_copy(update={"due_date": task.log[-1].day})
    return replace(task, schedule=schedule, status=Status.OPEN, log=task.log[:-1])


def on_clock(reminder: Reminder, zone: ZoneInfo, now: datetime) -> tuple[Reminder, datetime | None]:
    """At the same clock times in `zone`, and the time that it loses because that has passed there.

    A time that has rung or was skipped on the old clock does not come again on the new one. One that insists loses
    no time: it rings at once.
    """
    schedule = reminder.schedule
    if not isinstance(schedule, Repeating) or schedule.zone == zone.key or reminder.next_at is None:
        return reminder, None
    old = ZoneInfo(schedule.zone)
    until = schedule.until and to_instant(to_local(schedule.until, old), zone)
    moved = schedule.model_copy(update={"zone": zone.key, "until": until})
    carried = to_instant(to_local(reminder.next_at, old), zone)
    coming = upcoming(moved, now, 3)
    lost = None
    next_at: datetime | None = carried
    if reminder.next_at <= now:
        next_at = reminder.next_at
    elif len(coming) == 3 and coming[2] - coming[0] <= 2 * RHYTHM and reminder.next_at - now <= RHYTHM:
        next_at = coming[0]
    elif carried <= now and coming and not reminder.insist_minutes:
        lost = carried
        next_at = coming[0]
    return replace(reminder, schedule=moved, next_at=next_at, version=reminder.version + 1), lost


def _past_next(reminder: Reminder, entry: Entry) -> Reminder:
    assert reminder.next_at is not None
    return _closed_if_over(replace(_logged(reminder, entry), next_at=next_due(reminder.schedule, reminder.next_at)))


def _task_moved_on(reminder: Reminder, task: Task, today: date, entry: Entry) -> Reminder:
    """Days that were missed collapse into the one that was due."""
    reminder = _logged(reminder, entry)
    if task.repeat and (day := next_day(task.repeat, max(task.due_date or today, today) + DAY)):
        return replace(reminder, schedule=task.model_copy(update={"due_date": day}))
    return replace(reminder, status=Status.DONE)


def _closed_if_over(reminder: Reminder) -> Reminder:
    if reminder.status == Status.OPEN and not (reminder.due or reminder.rang_at):
        return replace(reminder, status=Status.DONE, version=reminder.version + 1)
    return reminder


def _logged(reminder: Reminder, entry: Entry) -> Reminder:
    """The last Done is kept, however long ago it was."""
    log = (*reminder.log, entry)
    last_done = [each for each in log[:-ENTRIES_KEPT] if each.done_at][-1:]
    return replace(reminder, log=(*last_done, *log[-ENTRIES_KEPT:]))


def _rewritten(reminder: Reminder, old: Entry, new: Entry) -> Reminder:
    return replace(reminder, log=tuple(new if each is old else each for each in reminder.log))
