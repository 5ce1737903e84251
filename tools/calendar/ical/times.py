"""Times and repeats as iCalendar lines, in both directions. Google uses the same lines for its repeats."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from icalendar.prop import vDuration

from tools.calendar.model.events import Repeat
from tools.calendar.model.rough_span import ANY_TIME, RoughSpan, rough_span
from tools.calendar.model.timing import UTC_ZONE, AllDay, Timed, Timing, at_slot, slot_of
from tools.core.errors import invalid
from tools.core.ical.document import Component, Property, name_of, parse_line
from tools.core.ical.zones import Zones, tzid_of
from tools.core.text.i18n import ntr, tr
from tools.core.time.defined_zones import zone_by_key
from tools.core.time.recurrence import RepeatRule
from tools.core.time.times import DAY, midnight, to_instant, to_local

MOST_RULES = 4
TIME_NAMES = ("DTSTART", "DTEND", "DURATION")
REPEAT_NAMES = ("RRULE", "RDATE", "EXDATE", "EXRULE")


def read_timing(event: Component, known: Zones) -> Timing:
    first = event.first("DTSTART")
    if first is None:
        raise invalid(tr("It has no start."))
    start = known.read(first)
    last = event.first("DTEND")
    end = known.read(last) if last else None
    duration = event.text("DURATION").upper()
    if isinstance(start, datetime):
        timing = _timed(start, end, duration)
        if last and "TZID" in last.parameters and last.parameters["TZID"] == first.parameters.get("TZID"):
            # One zone of the file's may be matched with two IANA zones.
            return timing.model_copy(update={"end_zone": None})
        return timing
    length = _length(duration)
    if isinstance(end, datetime):
        end = end.date()
    return AllDay(start_date=start, end_date=max(end or start + length, start + DAY))


def _length(duration: str) -> timedelta:
    if not duration:
        return timedelta()
    length: timedelta = vDuration.from_ical(duration)
    return length


def _timed(start: datetime, end: date | datetime | None, duration: str) -> Timed:
    zone = start.tzinfo if isinstance(start.tzinfo, ZoneInfo) else UTC_ZONE
    begins = to_instant(start, zone)
    length = _length(duration)
    end_zone = None
    if isinstance(end, datetime):
        ends = to_instant(end, zone)
        if isinstance(end.tzinfo, ZoneInfo) and end.tzinfo.key not in (zone.key, "UTC"):
            end_zone = end.tzinfo.key
    elif end:
        ends = midnight(end, zone)
    elif "D" in duration or "W" in duration:
        # Days are calendar days, and hours are hours on the stopwatch.
        days = timedelta(days=length.days)
        ends = to_instant(start + days, zone) + (length - days)
    else:
        ends = begins + length
    return Timed(
        start=min(begins, ends), end=max(begins, ends), zone=zone.key, end_zone=end_zone, floating=not start.tzinfo
    )


def read_repeat(lines: Iterable[str], series: Timing, known: Zones) -> Repeat | None:
    rules: list[str] = []
    extra: dict[str, float | None] = {}
    excluded: set[str] = set()
    for line in lines:
        found = parse_line(line)
        match name_of(line):
            case "EXRULE":
                raise invalid(tr("It leaves out dates by a rule, which is not supported."))
            case "RRULE":
                if found.value:
                    rules.append(_event_rule(found.value, known))
            case "EXDATE":
                excluded.update(slot for slot, _ in _dates(found, series, known))
            case _:
                extra.update(_dates(found, series, known))
    if len(set(rules)) > MOST_RULES:
        raise invalid(ntr("It has more than {n} repeat rule.", "It has more than {n} repeat rules.", MOST_RULES))
    if not (rules or extra):
        return None
    return Repeat(
        rules=tuple(dict.fromkeys(rules)), extra=tuple(sorted(extra.items())), excluded=tuple(sorted(excluded))
    )


def _dates(found: Property, series: Timing, known: Zones) -> Iterator[tuple[str, float | None]]:
    """Each slot of an RDATE or EXDATE, with its length in seconds if it is given as a period."""
    tzid = found.parameters.get("TZID")
    for text in filter(str.strip, found.value.split(",")):
        first, _, last = text.partition("/")
        start = known.moment(first, tzid)
        seconds = None
        if last.upper().startswith("P"):
            seconds = _length(last.upper()).total_seconds()
        elif last:
            seconds = (known.moment(last, tzid) - start).total_seconds()
        yield slot_of(series, start), seconds


def _event_rule(text: str, known: Zones) -> str:
    rule = RepeatRule.parse(text)
    # Such a rule is searched minute by minute, however few dates it gives.
    if rule.parts["FREQ"] == "MINUTELY" and any(part.startswith("BY") for part in rule.parts):
        raise invalid(tr("It repeats by the minute with conditions, which is not supported."))
    until = rule.parts.get("UNTIL", "")
    if known.whole_days and until.endswith("00Z") and not until.endswith("5900Z"):
        # Outlook ends whole days with the last one's midnight in UTC, which in the east is on the day before.
        last_day = f"{known.moment(until, None):%Y%m%d}"
        if not until.startswith(last_day):
            rule = rule.ending("UNTIL", last_day)
    return str(rule)


def rough_span_of(event: Component) -> RoughSpan:
    """For an event that cannot be read."""
    try:
        start = event.first("DTSTART")
        if start is None or any("THISANDFUTURE" in line.upper() for line in event.named("RECURRENCE-ID")):
            return ANY_TIME
        times = [start.value]
        for line in event.named("DTEND", "RDATE", "RECURRENCE-ID"):
            times += [period.partition("/")[0] for period in parse_line(line).value.split(",")]
        rules = [parse_line(line).value for line in event.named("RRULE")]
        if len(rules) > MOST_RULES:
            return ANY_TIME
        return rough_span(times, rules, _length(event.text("DURATION").upper()))
    except (ValueError, OverflowError):
        return ANY_TIME


def start_line(name: str, timing: Timing) -> str:
    if isinstance(timing, AllDay):
        return f"{name};VALUE=DATE:{timing.slot}"
    return _time_line(name, timing.start, None if timing.floating else timing.zone)


def timing_lines(timing: Timing) -> list[str]:
    if isinstance(timing, AllDay):
        return [start_line("DTSTART", timing), f"DTEND;VALUE=DATE:{timing.end_date:%Y%m%d}"]
    end_zone = None if timing.floating else timing.end_zone or timing.zone
    return [start_line("DTSTART", timing), _time_line("DTEND", timing.end, end_zone)]


def _time_line(name: str, moment: datetime, zone: str | None) -> str:
    local = to_local(moment, zone_by_key(zone or "UTC"))
    if zone is None:
        return f"{name}:{local:%Y%m%dT%H%M%S}"
    # A local time cannot name the second pass of a repeated hour.
    if zone == "UTC" or to_instant(local, zone_by_key(zone)) != moment:
        return f"{name}:{to_local(moment, UTC_ZONE):%Y%m%dT%H%M%SZ}"
    return f"{name};TZID={tzid_of(zone)}:{local:%Y%m%dT%H%M%S}"


def repeat_lines(repeat: Repeat, series: Timing) -> list[str]:
    extra = (
        f"RDATE;VALUE=PERIOD:{slot}/PT{seconds:.0f}S" if seconds else start_line("RDATE", at_slot(series, slot))
        for slot, seconds in repeat.extra
    )
    excluded = (start_line("EXDATE", at_slot(series, slot)) for slot in repeat.excluded)
    return [*(f"RRULE:{rule}" for rule in repeat.rules), *extra, *excluded]
