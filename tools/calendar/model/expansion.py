"""From stored events to the occurrences in a span of time. Pure rules."""

import heapq
import math
from collections.abc import Container, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import islice
from zoneinfo import ZoneInfo

from tools.calendar.model.events import Calendar, Event, Repeat, Response, Role
from tools.calendar.model.timing import UTC_ZONE, Timed, Timing, at_slot, length, overlaps, zone_of
from tools.core.errors import invalid
from tools.core.ids import fingerprint
from tools.core.time.recurrence import RepeatRule
from tools.core.time.times import DAY, to_local

# No zone is further from UTC, so this covers dates and floating times wherever the owner is.
_ANY_ZONE = timedelta(hours=15)
_LONGEST_IN_A_SERIES = timedelta(days=367)

parse_rule = lru_cache(maxsize=4096)(RepeatRule.parse)


def event_id(calendar: str, key: str) -> str:
    return f"e_{fingerprint([calendar, key])[:12]}"


@dataclass(frozen=True)
class Occurrence:
    calendar: Calendar
    # The id of the single event or of the series.
    event_id: str
    # What governs it: the single event, the series, or its own changed copy.
    event: Event
    slot: str
    timing: Timing
    span: tuple[datetime, datetime]

    @classmethod
    def of(cls, calendar: Calendar, id_: str, event: Event, slot: str, timing: Timing, zone: ZoneInfo) -> "Occurrence":
        return cls(calendar, id_, event, slot, timing.pinned(zone), timing.span(zone))

    @property
    def id(self) -> str:
        return f"{self.event_id}_{self.slot}" if self.slot else self.event_id

    @property
    def position(self) -> tuple[float, float, str]:
        return self.span[0].timestamp(), self.span[1].timestamp(), self.id

    @property
    def busy(self) -> bool:
        attended = self.calendar.role == Role.MINE and self.event.response != Response.DECLINED
        return attended and not self.event.free and self.span[0] < self.span[1]


def series_timings(series: Timing, repeat: Repeat, since: datetime) -> Iterator[Timing]:
    """In order, the first start and what the rules give, from the local time `since` on, excluded ones too."""
    first, zone = series.local_start, zone_of(series)
    starts = (parse_rule(rule).starts(first, zone, since) for rule in repeat.rules)
    previous = series.slot
    if first >= since:
        yield series
    for local in heapq.merge(*starts):
        # Two rules, or a clock change, can give one slot twice.
        if (timing := series.moved_to(local)).slot > previous:
            previous = timing.slot
            yield timing


def has_slot(series: Timing, repeat: Repeat, slot: str) -> bool:
    """Whether the series gives that slot, excluded or not."""
    # From a little earlier: a local time that a clock change skipped has its slot after the change.
    near = series_timings(series, repeat, series.local_of(slot) - timedelta(hours=2))
    return slot in dict(repeat.extra) or next((each.slot for each in near if each.slot >= slot), None) == slot


def expand(
    event: Event, changed: Container[str], start: datetime, end: datetime, zone: ZoneInfo
) -> Iterator[tuple[str, Timing]]:
    """The slots and timings of `event` that overlap the span, but for those in `changed`, which have their own row."""
    series, repeat = (event.onward.series, event.onward.repeat) if event.onward else (event.timing, event.repeat)
    if (event.slot or not repeat) and overlaps(event.timing.span(zone), start, end):
        yield event.slot, event.timing
    if not repeat:
        return
    shift = event.timing.local_start - series.local_of(event.slot) if event.onward else timedelta()
    local = zone_of(series) if isinstance(series, Timed) and not series.floating else zone
    # With slack for a clock change between an occurrence's start and the span's.
    since = to_local(start, local) - shift - length(event.timing) - timedelta(hours=2)
    until = to_local(end, local) - shift + timedelta(hours=2)
    extra = {slot: _extra(series, slot, seconds) for slot, seconds in repeat.extra}
    excluded = set(repeat.excluded)

    def within_reach() -> Iterator[Timing]:
        yield from extra.values()
        for timing in series_timings(series, repeat, since):
            if timing.local_start > until:
                return
            if timing.slot not in extra:
                yield timing

    for timing in within_reach():
        slot = timing.slot
        if slot in excluded or slot in changed or slot <= event.slot or (event.yields_at and slot >= event.yields_at):
            continue
        shown = event.timing.moved_to(timing.local_start + shift) if event.onward else timing
        if overlaps(shown.span(zone), start, end):
            yield slot, shown


def _extra(series: Timing, slot: str, seconds: float | None) -> Timing:
    timing = at_slot(series, slot)
    if seconds is None or not isinstance(timing, Timed):
        return timing
    return timing.model_copy(update={"end": timing.start + timedelta(seconds=seconds)})


def bounds(event: Event) -> tuple[float, float]:
    """Instants that all of an event's occurrences lie between. It raises a Failure for a rule that cannot be used."""
    spans = [event.timing.span(UTC_ZONE)]
    if (event.repeat or event.onward) and length(event.timing) > _LONGEST_IN_A_SERIES:
        raise invalid("It repeats, and each time lasts over a year.")
    endless = event.onward is not None
    if repeat := event.repeat:
        spans += [_extra(event.timing, slot, seconds).span(UTC_ZONE) for slot, seconds in repeat.extra]
        first, zone = event.timing.local_start, zone_of(event.timing)
        for rule in map(parse_rule, repeat.rules):
            starts = list(islice(rule.starts(first, zone, first), None if "COUNT" in rule.parts else 1))
            if not starts and "UNTIL" not in rule.parts:
                # Left in, it would be searched through again at every read.
                raise invalid("Its repeat rule never gives a date.")
            if "COUNT" in rule.parts or not starts:
                spans += [event.timing.moved_to(last).span(UTC_ZONE) for last in starts[-1:]]
            elif until := rule.until(zone):
                spans.append((until, until + length(event.timing) + DAY))
            else:
                endless = True
    latest = math.inf if endless else (max(end for _, end in spans) + _ANY_ZONE).timestamp()
    return (min(start for start, _ in spans) - _ANY_ZONE).timestamp(), latest
