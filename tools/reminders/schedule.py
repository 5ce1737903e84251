"""When a reminder is due. Pure rules."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from itertools import islice, takewhile
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import BaseModel, Field

from tools.core.errors import bad_call
from tools.core.text.i18n import tr
from tools.core.time.recurrence import RepeatRule
from tools.core.time.times import show_date, show_in_both, to_instant, to_local


class Task(BaseModel, frozen=True):
    kind: Literal["task"] = "task"
    due_date: date | None = None


class Once(BaseModel, frozen=True):
    kind: Literal["once"] = "once"
    at: datetime
    zone: str


class Cron(BaseModel, frozen=True):
    kind: Literal["cron"] = "cron"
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
Schedule = Annotated[Task | Once | Cron | Series, Field(discriminator="kind")]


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
    return (due.astimezone(UTC) for due in _cron(schedule.cron, after.astimezone(zone)))


def _cron(expression: str, start: datetime) -> CronSim:
    if len(expression.split()) != 5:
        raise bad_call("cron needs five fields: minute, hour, day, month, weekday.")
    try:
        return CronSim(expression, start)
    except CronSimError as error:
        raise bad_call(f"That cron expression is not valid: {error}.") from None


def _rising(times: Iterator[datetime], after: datetime) -> Iterator[datetime]:
    """Around a clock change the libraries can give an instant twice, or one already past."""
    for due in times:
        if due > after:
            yield (after := due)


def describe(schedule: Schedule, owner: ZoneInfo) -> str:
    if isinstance(schedule, Task):
        if schedule.due_date is None:
            return tr("No date")
        return tr("Due {date}", date=show_date(schedule.due_date))
    zone = ZoneInfo(schedule.zone)
    if isinstance(schedule, Once):
        return show_in_both(schedule.at, zone, owner)
    words = _how_it_repeats(schedule, zone)
    if zone.key != owner.key:
        words += f" ({zone.key})"
    if schedule.until:
        words = tr("{rule}, until {date}", rule=words, date=show_date(to_local(schedule.until, zone)))
    return words


def _how_it_repeats(schedule: Repeating, zone: ZoneInfo) -> str:
    if isinstance(schedule, Cron):
        return _cron(schedule.cron, datetime(2000, 1, 1)).explain()
    rule = RepeatRule.parse(schedule.rrule)
    words = rule.describe(zone)
    names_its_times = rule.within_a_day or {"BYHOUR", "BYMINUTE"} & rule.parts.keys()
    if names_its_times:
        return words[:1].upper() + words[1:]
    return tr("At {time} {rule}", time=f"{schedule.first:%H:%M}", rule=words)
