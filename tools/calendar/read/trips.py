"""Which clock counts when: a trip's while it lasts, and else the home clock. Pure rules."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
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
    """In order, from the one that the owner is in now."""
    found = [Stay(where.at(now))]
    for moment in where.changes(now):
        zone = where.at(moment)
        if zone.key != found[-1].zone.key:
            edge = moment.replace(second=0, microsecond=0)
            found[-1] = replace(found[-1], end=edge)
            found.append(Stay(zone, start=edge))
    return found


def bound(value: str, among: list[Stay], field: str) -> datetime:
    """A date or a time, on the clock that counts then. A stay's first day does not begin before the stay does."""
    stay = next(each for each in among if parse_bound(value, each.zone, field) < each.end)
    moment = parse_bound(value, stay.zone, field)
    if isinstance(parse_iso(value, field), datetime):
        return moment
    return max(moment, stay.start)


def open_hours_by_stay(
    among: list[Stay], start: datetime, end: datetime, hours: Hours, days: Container[int]
) -> Iterator[tuple[Stay, list[Span]]]:
    """A day whose hours were over before a stay was does not get them again on the next clock."""
    earliest = start
    for stay, following in zip(among, [*among[1:], None], strict=True):
        span = stay.part_of(earliest, end)
        yield stay, list(open_hours(*span, hours, days, stay.zone)) if span else []
        if following:
            last_day = (stay.end - SECOND).astimezone(stay.zone).date()
            if midnight(last_day, stay.zone) + hours[1] <= stay.end:
                earliest = max(start, midnight(last_day + DAY, following.zone))
