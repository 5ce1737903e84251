"""When a reminder is due. Pure rules."""

import heapq
import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from itertools import islice, takewhile
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import BaseModel, Field

from tools.core.errors import bad_call
from tools.core.text.i18n import tr
from tools.core.time import cron_words
from tools.core.time.recurrence import RepeatRule
from tools.core.time.times import midnight, show_date, show_in_both, to_instant, to_local


class Anchor(BaseModel, frozen=True):
    """The event that a reminder hangs on. Only `Events` can read `watch`."""

    watch: str
    minutes_before: int
    is_gone: bool = False


class Once(BaseModel, frozen=True):
    kind: Literal["once"] = "once"
    at: datetime
    zone: str
    event: Anchor | None = None


class Cron(BaseModel, frozen=True):
    kind: Literal["cron"] = "cron"
    # One expression, or several with semicolons between them.
    cron: str
    zone: str
    until: datetime | None = None


class Series(BaseModel, frozen=True):
    kind: Literal["series"] = "series"
    # Local to `zone`.
    first: datetime
    rrule: str
    zone: str
    until: datetime | None = None


Repeating = Cron | Series


class Task(BaseModel, frozen=True):
    kind: Literal["task"] = "task"
    due_date: date | None = None
    # Only its days count. Done moves `due_date` on to the next.
    repeat: Repeating | None = None


Schedule = Annotated[Task | Once | Cron | Series, Field(discriminator="kind")]

# The days on which a month's first, second, third and fourth of any weekday fall.
_WEEKS = ("1-7", "8-14", "15-21", "22-28")


def upcoming(schedule: Schedule, after: datetime, most: int = 1) -> list[datetime]:
    """The next due times that are later than `after`."""
    if isinstance(schedule, Task):
        return []
    if isinstance(schedule, Once):
        return [schedule.at] if schedule.at > after else []
    times = _rising(_candidates(schedule, after), after)
    return list(islice(takewhile(lambda due: schedule.until is None or due <= schedule.until, times), most))


def next_due(schedule: Schedule, after: datetime) -> datetime | None:
    return next(iter(upcoming(schedule, after)), None)


def _candidates(schedule: Repeating, after: datetime) -> Iterator[datetime]:
    zone = ZoneInfo(schedule.zone)
    if isinstance(schedule, Series):
        # From a little earlier: a local time that a clock change skipped falls due after the change.
        since = to_local(after, zone) - timedelta(hours=2)
        return (
            to_instant(local, zone) for local in RepeatRule.parse(schedule.rrule).starts(schedule.first, zone, since)
        )
    crons = [_cron(expression, after.astimezone(zone)) for expression in _expressions(schedule.cron)]
    return heapq.merge(*((due.astimezone(UTC) for due in cron) for cron in crons))


def next_day(repeat: Repeating, since: date) -> date | None:
    """The first day from `since` on that it falls on."""
    zone = ZoneInfo(repeat.zone)
    due = next_due(repeat, midnight(since, zone) - timedelta(seconds=1))
    return due.astimezone(zone).date() if due else None


def repeats(schedule: Schedule | None) -> bool:
    return isinstance(schedule, Repeating) or (isinstance(schedule, Task) and schedule.repeat is not None)


def _expressions(cron: str) -> list[str]:
    return [part.strip() for part in re.split("[;\n]", cron) if part.strip()] or [""]


def _cron(expression: str, start: datetime) -> CronSim:
    if len(expression.split()) != 5:
        raise bad_call("cron needs five fields: minute, hour, day, month, weekday.")
    try:
        return CronSim(expression, start)
    except CronSimError as error:
        raise bad_call(f"That cron expression is not valid: {error}.") from None


def as_meant(cron: str) -> str:
    return "; ".join(map(_as_meant, _expressions(cron)))


def _as_meant(expression: str) -> str:
    """Cron skips a month that has no 31st, and rings on a day of the month or on a weekday, not where both hold."""
    fields = expression.split()
    if len(fields) != 5:
        return " ".join(fields)
    minute, hour, day, month, weekday = fields
    if day == "31" and month == "*":
        day = "L"
    if not (day.startswith("*") or weekday.startswith("*")):
        if day not in _WEEKS or not weekday.isalnum():
            raise bad_call("With both a day of the month and a weekday, cron rings on either. Use at with rrule.")
        weekday = f"{weekday}#{_WEEKS.index(day) + 1}"
        day = "*"
    return " ".join([minute, hour, day, month, weekday])


def _rising(times: Iterator[datetime], after: datetime) -> Iterator[datetime]:
    """Around a clock change the libraries can give an instant twice, or one already past."""
    for due in times:
        if due > after:
            yield (after := due)


def describe(schedule: Schedule, owner: ZoneInfo) -> str:
    if isinstance(schedule, Task):
        return _describe_task(schedule)
    zone = ZoneInfo(schedule.zone)
    if isinstance(schedule, Once):
        return show_in_both(schedule.at, zone, owner)
    words = _how_it_repeats(schedule, zone)
    if zone.key != owner.key:
        words += f" ({zone.key})"
    return _with_limits(words, schedule)


def _describe_task(task: Task) -> str:
    if task.due_date is None:
        return tr("No date")
    due = tr("Due {date}", date=show_date(task.due_date))
    if task.repeat is None:
        return due
    if isinstance(task.repeat, Series):
        days = RepeatRule.parse(task.repeat.rrule).describe(ZoneInfo(task.repeat.zone))
    else:
        days = "; ".join(dict.fromkeys(map(cron_words.days_of, _expressions(task.repeat.cron))))
    return f"{due} · 🔁 {_with_limits(days, task.repeat)}"


def _with_limits(words: str, schedule: Repeating) -> str:
    if schedule.until:
        last = to_local(schedule.until, ZoneInfo(schedule.zone))
        words = tr("{rule}, until {date}", rule=words, date=show_date(last))
    if day := _day_that_months_lack(schedule):
        words = tr("{rule}. A month with no day {day} is skipped", rule=words, day=day)
    return words


def _day_that_months_lack(schedule: Repeating) -> int | None:
    if isinstance(schedule, Cron):
        _, _, days, months, _ = _expressions(schedule.cron)[0].split()
    else:
        parts = RepeatRule.parse(schedule.rrule).parts
        if parts["FREQ"] not in ("MONTHLY", "YEARLY") or parts.keys() & {"BYDAY", "BYSETPOS", "BYYEARDAY"}:
            return None
        days = parts.get("BYMONTHDAY", str(schedule.first.day))
        months = parts.get("BYMONTH", "*" if parts["FREQ"] == "MONTHLY" else str(schedule.first.month))
    shortest = monthrange(2001, int(months))[1] if months.isdigit() else 28
    return next((int(day) for day in days.split(",") if day.isdigit() and int(day) > shortest), None)


def _how_it_repeats(schedule: Repeating, zone: ZoneInfo) -> str:
    if isinstance(schedule, Cron):
        return cron_words.describe(_expressions(schedule.cron))
    rule = RepeatRule.parse(schedule.rrule)
    words = rule.describe(zone)
    names_its_times = rule.within_a_day or {"BYHOUR", "BYMINUTE"} & rule.parts.keys()
    if names_its_times:
        return words[:1].upper() + words[1:]
    return cron_words.at_times([f"{schedule.first:%H:%M}"], words)
