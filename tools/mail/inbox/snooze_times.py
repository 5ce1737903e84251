"""The times that Snooze offers. Pure rules."""

from datetime import date, datetime, time, timedelta
from enum import StrEnum
from zoneinfo import ZoneInfo

from tools.core.outbox import quiet_hours
from tools.core.text.i18n import deferred
from tools.core.time.hours import Hours
from tools.core.time.times import DAY, to_instant

MORNING = time(8)
EVENING = time(18)
HOUR = timedelta(hours=1)
# Before this hour, whoever says "tomorrow" means after they have slept.
_NIGHT_ENDS = time(4)


class SnoozeTime(StrEnum):
    HOUR = "hour"
    EVENING = "evening"
    TOMORROW = "tomorrow"
    MONDAY = "monday"


LABELS = {
    SnoozeTime.HOUR: deferred("In an hour"),
    SnoozeTime.EVENING: deferred("This evening"),
    SnoozeTime.TOMORROW: deferred("Tomorrow"),
    # Translators: a button that snoozes a mail until then.
    SnoozeTime.MONDAY: deferred("Monday"),
}


def offered(now: datetime, zone: ZoneInfo, quiet: Hours | None) -> dict[SnoozeTime, datetime]:
    """Earliest first. The evening is left out once it is near."""
    local = now.astimezone(zone)
    today = local.date()
    if local.time() < _NIGHT_ENDS:
        today -= DAY
    times = {SnoozeTime.HOUR: now.replace(second=0, microsecond=0) + HOUR}
    evening = to_instant(datetime.combine(today, EVENING), zone)
    if evening > times[SnoozeTime.HOUR]:
        times[SnoozeTime.EVENING] = evening
    times[SnoozeTime.TOMORROW] = morning_of(today + DAY, zone, quiet)
    times[SnoozeTime.MONDAY] = morning_of(today + (7 - today.weekday()) * DAY, zone, quiet)
    return times


def morning_of(day: date, zone: ZoneInfo, quiet: Hours | None) -> datetime:
    morning = to_instant(datetime.combine(day, MORNING), zone)
    if quiet and (end := quiet_hours.end_of(quiet, morning, zone)):
        return end
    return morning


def usual(times: dict[SnoozeTime, datetime], due: datetime | None, now: datetime) -> SnoozeTime:
    """Tomorrow, unless that leaves less than an hour before a deadline."""
    if due is None or due <= now:
        return SnoozeTime.TOMORROW
    for when in (SnoozeTime.TOMORROW, SnoozeTime.EVENING):
        if when in times and times[when] + HOUR <= due:
            return when
    return SnoozeTime.HOUR
