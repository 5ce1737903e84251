"""Free time: the open hours, less all that is busy. Pure rules."""

from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import UTC, datetime, time, timedelta
from itertools import cycle, groupby, islice
from zoneinfo import ZoneInfo

from tools.core.time.hours import Hours
from tools.core.time.times import DAY, to_instant

Span = tuple[datetime, datetime]

# When someone in another zone can be asked to meet.
DAYTIME: Hours = (timedelta(hours=8), timedelta(hours=18))
# One offer is made near each of these hours, so that they differ in more than the day.
_OFFERED_HOURS = (10, 14, 11)
_HALF_HOUR = timedelta(minutes=30)
# An offer has to be read and answered before its time.
_NOTICE = timedelta(hours=2)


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


def in_daytime(windows: Iterable[Span], zone: ZoneInfo) -> list[Span]:
    return [part for start, end in windows for part in open_hours(start, end, DAYTIME, range(7), zone)]


def offers(free: Sequence[Span], length: timedelta, now: datetime, zone: ZoneInfo) -> list[Span]:
    """Up to three times to offer, which do not overlap, on the first days that have room."""
    days = _starts_by_day(free, length, now + _NOTICE, zone) or _starts_by_day(free, length, now, zone)
    chosen: list[datetime] = []
    for hour, starts in zip(_OFFERED_HOURS, cycle(days)):
        left = [start for start in starts if all(abs(start - other) >= length for other in chosen)]
        if left:
            chosen.append(_nearest(left, hour, zone))
    return [(start, start + length) for start in sorted(chosen)]


def _nearest(starts: Sequence[datetime], hour: int, zone: ZoneInfo) -> datetime:
    return min(starts, key=lambda start: abs(start.astimezone(zone).hour - hour))


def _starts_by_day(free: Sequence[Span], length: timedelta, earliest: datetime, zone: ZoneInfo) -> list[list[datetime]]:
    starts = (start for stretch in free for start in _starts(stretch, length, zone) if start >= earliest)
    days = groupby(starts, key=lambda start: start.astimezone(zone).date())
    return [list(of_day) for _, of_day in islice(days, len(_OFFERED_HOURS))]


def _starts(stretch: Span, length: timedelta, zone: ZoneInfo) -> Iterator[datetime]:
    """On the hour or the half hour, unless the stretch is too tight for that."""
    begins, ends = (each.astimezone(UTC) for each in stretch)
    local = begins.astimezone(zone)
    start = begins + -timedelta(minutes=local.minute, seconds=local.second) % _HALF_HOUR
    if start + length > ends:
        start = begins
    while start + length <= ends:
        yield start
        start += _HALF_HOUR
