"""When to remind of a deadline. Pure rules."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from tools.core.time.times import DAY, parse_until, to_instant

MORNING = time(9)
EVENING = time(18)
# A reminder rings through quiet hours, so none is set before this.
EARLIEST = time(7)
LEAD = timedelta(hours=1)


def reminder_time(deadline: str, now: datetime, zone: ZoneInfo) -> datetime | None:
    """`deadline` is an ISO date, perhaps with a time. None if it is today, since that is pushed as urgent instead."""
    due = parse_until(deadline, zone)
    day = due.astimezone(zone).date()
    if day <= now.astimezone(zone).date():
        return None

    def at(on: date, hour: time) -> datetime:
        return to_instant(datetime.combine(on, hour), zone)

    candidates = [at(day - DAY, MORNING)]
    same_day = min(at(day, MORNING), due - LEAD)
    if same_day >= at(day, EARLIEST):
        candidates.append(same_day)
    candidates += [at(day - DAY, EVENING), due - LEAD]
    return next((each for each in candidates if each > now), None)
