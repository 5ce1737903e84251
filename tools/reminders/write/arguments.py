"""The arguments that the reminder tools share, and the schedule that they mean."""

from datetime import date, datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import Field

from tools.core.errors import bad_call, invalid
from tools.core.text.clean import clean
from tools.core.text.i18n import tr
from tools.core.time.recurrence import RepeatRule
from tools.core.time.times import (
    midnight,
    parse_date,
    parse_time,
    parse_until,
    show_date,
    show_time,
    to_instant,
    to_local,
)
from tools.core.tool import Context, WriteArguments
from tools.reminders.schedule import Cron, Once, Repeating, Schedule, Series, Task, as_meant, next_day, next_due

TEN_YEARS = 10 * 366 * 24 * 60
LONGEST_TEXT = 3500

Words = Annotated[str, Field(min_length=1, max_length=LONGEST_TEXT)]
# 0 is for one that does not insist.
InsistMinutes = Annotated[int, Field(ge=0, le=24 * 60)]


def words(text: str) -> str:
    if not (kept := clean(text).strip()):
        raise invalid(tr("A reminder needs some text."))
    return kept


def require_time_to_insist(schedule: Schedule, minutes: int | None) -> None:
    if minutes and isinstance(schedule, Task):
        raise invalid(tr("A task never rings, so it cannot insist."), hint="insist_minutes needs a time.")


class TimeArguments(WriteArguments):
    at: str | None = None
    in_minutes: Annotated[float, Field(gt=0, le=TEN_YEARS, strict=False)] | None = None
    cron: Annotated[str, Field(max_length=200)] | None = None
    rrule: Annotated[str, Field(max_length=300)] | None = None
    due_date: str | None = None
    zone: str | None = None
    until: str | None = None


def schedule_of(timing: TimeArguments, context: Context, *, for_task: bool = False) -> Schedule | None:
    """None if no time was given. Past and future are judged from when the owner wrote.

    `for_task`: a repeat with no first time or day is a task's, from today on.
    """
    zone = context.zone_for(timing.zone, timing.at, "at")
    written = context.caller.written_at
    if for_task and (timing.cron or timing.rrule) and not (timing.at or timing.due_date):
        timing = timing.model_copy(update={"due_date": written.astimezone(zone).date().isoformat()})
    _check_combination(timing)
    if timing.due_date:
        due_date = parse_date(timing.due_date, "due_date")
        if due_date < written.astimezone(zone).date():
            raise invalid(tr("{time} has already passed.", time=show_date(due_date)))
        return _task(timing, due_date, zone)
    if timing.in_minutes:
        return Once(at=written + timedelta(minutes=timing.in_minutes), zone=zone.key)
    if timing.cron or timing.rrule:
        return _repeating(timing, zone, written)
    if not timing.at:
        return None
    at = to_instant(parse_time(timing.at, "at"), zone)
    if at <= written:
        raise invalid(tr("{time} has already passed.", time=show_time(at, zone)))
    return Once(at=at, zone=zone.key)


def _check_combination(timing: TimeArguments) -> None:
    given = [name for name in ("at", "in_minutes", "cron", "due_date") if getattr(timing, name)]
    if len(given) > 1 and given != ["cron", "due_date"]:
        raise bad_call(f"Give one kind of time, not {' and '.join(given)}.")
    if timing.rrule and (timing.cron or not (timing.at or timing.due_date)):
        raise bad_call("A repeat rule needs its first time in at, or a task's first day in due_date, and no cron.")
    if timing.until and not (timing.cron or timing.rrule):
        raise bad_call("Only a repeating reminder can have an until.")


def _task(timing: TimeArguments, due_date: date, zone: ZoneInfo) -> Task:
    if not (timing.cron or timing.rrule):
        return Task(due_date=due_date)
    from_that_day = timing.model_copy(update={"at": f"{due_date}T00:00"})
    repeat = _repeating(from_that_day, zone, midnight(due_date, zone) - timedelta(seconds=1))
    return Task(due_date=next_day(repeat, due_date), repeat=repeat)


def _repeating(timing: TimeArguments, zone: ZoneInfo, written: datetime) -> Repeating:
    until = parse_until(timing.until, zone) if timing.until else None
    schedule: Repeating
    if timing.at and timing.rrule:
        first = parse_time(timing.at, "at")
        first = (to_local(first, zone) if first.tzinfo else first).replace(microsecond=0)
        schedule = Series(first=first, rrule=str(RepeatRule.parse(timing.rrule)), zone=zone.key, until=until)
    else:
        schedule = Cron(cron=as_meant(timing.cron or ""), zone=zone.key, until=until)
    if next_due(schedule, written) is None:
        raise invalid(tr("That schedule has no time left to come."))
    return schedule
