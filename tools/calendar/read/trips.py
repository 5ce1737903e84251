"""Which clock counts when: a trip's until it ends, and the home clock after. Pure rules."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from tools.calendar.model.free_slots import Span, open_hours
from tools.core.time.hours import Hours
from tools.core.time.times import DAY, midnight, parse_bound, parse_iso
from tools.core.time.zones import Whereabouts

SECOND = timedelta(seconds=1)
_EVER_SINCE = datetime.min.replace(tzinfo=UTC)
_FOR_GOOD = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Stay:
    """A span of time that the owner spends on one clock."""

    zone: ZoneInfo
    start: datetime = _EVER_SINCE
    end: datetime = _FOR_GOOD

    def part_of(self, start: datetime, end: datetime) -> Span | None:
        span = max(start, self.start), min(end, self.end)
        return span if span[0] < span[1] else None


def stays(where: Whereabouts, now: datetime) -> list[Stay]:
    if not (where.trip and where.until and now <= where.until):
        return [Stay(where.home)]
    # A trip until a date lasts through that day's last second.
    back = (where.until + SECOND).replace(second=0, microsecond=0)
    return [Stay(where.trip, end=back), Stay(where.home, start=back)]


def bound(value: str, among: list[Stay], field: str) -> datetime:
    """A date or a time, on the clock that counts then. The first day at home does not begin before the trip ends."""
    first = among[0]
    moment = parse_bound(value, first.zone, field)
    if moment < first.end:
        return moment
    at_home = parse_bound(value, among[-1].zone, field)
    if isinstance(parse_iso(value, field), datetime):
        return at_home
    return max(at_home, first.end)


def open_hours_by_stay(
    among: list[Stay], start: datetime, end: datetime, hours: Hours, days: Container[int]
) -> Iterator[tuple[Stay, list[Span]]]:
    """A day whose hours were over before the trip was does not get them again on the home clock."""
    earliest = start
    for stay in among:
        span = stay.part_of(earliest, end)
        yield stay, list(open_hours(*span, hours, days, stay.zone)) if span else []
        if stay is not among[-1]:
            last_day = (stay.end - SECOND).astimezone(stay.zone).date()
            if midnight(last_day, stay.zone) + hours[1] <= stay.end:
                earliest = max(start, midnight(last_day + DAY, among[-1].zone))
