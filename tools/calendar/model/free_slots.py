"""Free time: the open hours, less all that is busy. Pure rules."""

from collections.abc import Container, Iterable, Iterator
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from tools.core.time.hours import Hours
from tools.core.time.times import DAY, to_instant

Span = tuple[datetime, datetime]


def open_hours(start: datetime, end: datetime, hours: Hours, days: Container[int], zone: ZoneInfo) -> Iterator[Span]:
    day = start.astimezone(zone).date() - DAY
    while day <= end.astimezone(zone).date():
        opens, closes = (to_instant(datetime.combine(day, time()) + offset, zone) for offset in hours)
        if day.weekday() in days and max(opens, start) < min(closes, end):
            yield max(opens, start), min(closes, end)
        day += DAY


def merged(spans: Iterable[Span]) -> list[Span]:
    whole: list[Span] = []
    for start, end in sorted(spans):
        if whole and start <= whole[-1][1]:
            whole[-1] = whole[-1][0], max(whole[-1][1], end)
        else:
            whole.append((start, end))
    return whole


def free_slots(windows: Iterable[Span], busy: Iterable[Span], buffer: timedelta, shortest: timedelta) -> list[Span]:
    """Each free stretch, whole, that is long enough."""
    taken = merged((start - buffer, end + buffer) for start, end in busy)
    free = []
    index = 0
    for start, end in merged(windows):
        while index < len(taken) and taken[index][0] < end:
            free.append((start, taken[index][0]))
            start = max(start, taken[index][1])
            if start > end:
                break  # It reaches into the next window too.
            index += 1
        free.append((start, end))
    return [(start, end) for start, end in free if end - start >= shortest]
