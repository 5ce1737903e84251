"""From stored events to the occurrences in a span of time. Pure rules."""

import heapq
import math
from collections.abc import Container, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import islice
from zoneinfo import ZoneInfo

from tools.calendar.model.events import Calendar, Event, Repeat, Response
from tools.calendar.model.timing import UTC_ZONE, Timed, Timing, at_slot, length, overlaps, zone_of
from tools.core.errors import invalid
from tools.core.ids import fingerprint
from tools.core.text.i18n import tr
from tools.core.time.recurrence import RepeatRule
from tools.core.time.times import DAY, to_local

# No zone is further from UTC, so this covers dates and floating times wherever the owner is.
_ANY_ZONE = timedelta(hours=15)
_LONGEST_IN_A_SERIES = timedelta(days=367)
# Slack for a clock change between an occurrence's start and that of a span.
_CLOCK_CHANGE = timedelta(hours=2)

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
        if self.slot:
            return f"{self.event_id}_{self.slot}"
        return self.event_id

    @property
    def position(self) -> tuple[float, float, str]:
        return self.span[0].timestamp(), self.span[1].timestamp(), self.id

    @property
    def busy(self) -> bool:
        attended = self.calendar.role.blocks_time and self.event.response != Response.DECLINED
        return attended and not self.event.free and self.span[0] < self.span[1]


def series_timings(series: Timing, repeat: Repeat, since: datetime) -> Iterator[Timing]:
    """In order, the first start and what the rules give, from the local time `since` on, excluded ones too."""
    first = series.local_start
    zone = zone_of(series)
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
    series = event.timing
    repeat = event.repeat
    # How far a change to all later occurrences has moved each of them.
    shift = timedelta()
    if event.onward:
        series = event.onward.series
        repeat = event.onward.repeat
        shift = event.timing.local_start - series.local_of(event.slot)
    if (event.slot or not repeat) and overlaps(event.timing.span(zone), start, end):
        yield event.slot, event.timing
    if not repeat:
        return
    local = _clock_of(series, zone)
    since = to_local(start, local) - shift - length(event.timing) - _CLOCK_CHANGE
    until = to_local(end, local) - shift + _CLOCK_CHANGE
    excluded = set(repeat.excluded)
    for timing in _timings_between(series, repeat, since, until):
        slot = timing.slot
        if slot in excluded or slot in changed or not _governs(event, slot):
            continue
        if event.onward:
            timing = event.timing.moved_to(timing.local_start + shift)
        if overlaps(timing.span(zone), start, end):
            yield slot, timing


def _clock_of(series: Timing, owner: ZoneInfo) -> ZoneInfo:
    """Whole days and floating times follow the owner's clock."""
    if isinstance(series, Timed) and not series.floating:
        return zone_of(series)
    return owner


def _governs(event: Event, slot: str) -> bool:
    """A series, or a change to all later occurrences, ends where the next such change begins."""
    return slot > event.slot and not (event.yields_at and slot >= event.yields_at)


def _timings_between(series: Timing, repeat: Repeat, since: datetime, until: datetime) -> Iterator[Timing]:
    """All extra dates, and what the rules give between two local times."""
    extra = {slot: _extra(series, slot, seconds) for slot, seconds in repeat.extra}
    yield from extra.values()
    for timing in series_timings(series, repeat, since):
        if timing.local_start > until:
            return
        if timing.slot not in extra:
            yield timing


def _extra(series: Timing, slot: str, seconds: float | None) -> Timing:
    timing = at_slot(series, slot)
    if seconds is None or not isinstance(timing, Timed):
        return timing
    return timing.model_copy(update={"end": timing.start + timedelta(seconds=seconds)})


def bounds(event: Event) -> tuple[float, float]:
    """Instants that all of an event's occurrences lie between. It raises a Failure for a rule that cannot be used."""
    if (event.repeat or event.onward) and length(event.timing) > _LONGEST_IN_A_SERIES:
        raise invalid(tr("It repeats, and each time lasts over a year."))
    repeat = event.repeat or Repeat()
    spans = [event.timing.span(UTC_ZONE)]
    spans += [_extra(event.timing, slot, seconds).span(UTC_ZONE) for slot, seconds in repeat.extra]
    last_spans = [_last_span(parse_rule(rule), event.timing) for rule in repeat.rules]
    spans += filter(None, last_spans)
    earliest = min(start for start, _ in spans) - _ANY_ZONE
    if event.onward or None in last_spans:
        return earliest.timestamp(), math.inf
    latest = max(end for _, end in spans) + _ANY_ZONE
    return earliest.timestamp(), latest.timestamp()


def _last_span(rule: RepeatRule, timing: Timing) -> tuple[datetime, datetime] | None:
    """A span that ends no earlier than the rule's last occurrence. None if the rule never ends."""
    first = timing.local_start
    zone = zone_of(timing)
    needed = None if "COUNT" in rule.parts else 1
    starts = list(islice(rule.starts(first, zone, first), needed))
    if not starts and "UNTIL" not in rule.parts:
        # Left in, it would be searched through again at every read.
        raise invalid(tr("Its repeat rule never gives a date."))
    if not starts:
        return timing.span(UTC_ZONE)
    if "COUNT" in rule.parts:
        return timing.moved_to(starts[-1]).span(UTC_ZONE)
    if until := rule.until(zone):
        return until, until + length(timing) + DAY
    return None
