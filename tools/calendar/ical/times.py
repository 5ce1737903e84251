"""Times and repeats as iCalendar lines, in both directions. Google uses the same lines for its repeats."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from icalendar.prop import vDuration

from tools.calendar.model.events import Repeat
from tools.calendar.model.timing import UTC_ZONE, AllDay, Timed, Timing, at_slot, slot_of
from tools.core.errors import invalid
from tools.core.ical import zones
from tools.core.ical.document import Component, Property, name_of, parse_line
from tools.core.time.recurrence import RepeatRule
from tools.core.time.times import DAY, to_instant, to_local

MOST_RULES = 4
TIME_NAMES = ("DTSTART", "DTEND", "DURATION")
REPEAT_NAMES = ("RRULE", "RDATE", "EXDATE", "EXRULE")


@dataclass(frozen=True)
class Zones:
    """What a file says about its zones."""

    definitions: Sequence[Component] = ()
    # For times with no zone.
    default: ZoneInfo | None = None
    # Google's exports write times in UTC and mean them to be shown and repeated in the default zone.
    shows_utc: bool = False

    def moment(self, text: str, tzid: str | None) -> date | datetime:
        """A date, a naive time if it floats, or a time in an IANA zone. Raises ValueError."""
        text = text.strip().upper()
        if "T" not in text:
            return date.fromisoformat(text)
        moment = datetime.fromisoformat(text)
        if moment.tzinfo:
            return moment.astimezone(self.default if self.default and self.shows_utc else UTC_ZONE)
        return moment.replace(tzinfo=zones.resolve(tzid, self.definitions, moment.year) if tzid else self.default)

    def read(self, found: Property) -> date | datetime:
        return self.moment(found.value, found.parameters.get("TZID"))


def read_timing(event: Component, known: Zones) -> Timing:
    if (first := event.first("DTSTART")) is None:
        raise invalid("It has no start.")
    start, last, duration = known.read(first), event.first("DTEND"), event.text("DURATION")
    end = known.read(last) if last else None
    span = vDuration.from_ical(duration.upper()) if duration else timedelta()
    if not isinstance(start, datetime):
        end_date = (end.date() if isinstance(end, datetime) else end) or start + span
        return AllDay(start_date=start, end_date=max(end_date, start + DAY))
    zone = start.tzinfo if isinstance(start.tzinfo, ZoneInfo) else UTC_ZONE
    begins = to_instant(start, zone)
    if end is None:
        # Days are calendar days, and hours are hours on the stopwatch.
        days = timedelta(days=span.days if "D" in duration.upper() or "W" in duration.upper() else 0)
        ends = to_instant(start + days, zone) + (span - days)
    else:
        ends = to_instant(end if isinstance(end, datetime) else datetime.combine(end, datetime.min.time()), zone)
    end_zone = getattr(getattr(end, "tzinfo", None), "key", zone.key)
    other = end_zone if end_zone not in (zone.key, "UTC") else None
    return Timed(
        start=min(begins, ends), end=max(begins, ends), zone=zone.key, end_zone=other, floating=not start.tzinfo
    )


def read_repeat(lines: Iterable[str], series: Timing, known: Zones) -> Repeat | None:
    rules: list[str] = []
    extra: dict[str, float | None] = {}
    excluded: set[str] = set()
    for line in lines:
        name, found = name_of(line), parse_line(line)
        if name == "EXRULE":
            raise invalid("It leaves out dates by a rule, which is not supported.")
        if name == "RRULE":
            rules += [_event_rule(found.value)] if found.value else []
            continue
        for text in filter(str.strip, found.value.split(",")):
            first, _, last = text.partition("/")
            start = known.moment(first, found.parameters.get("TZID"))
            if name == "EXDATE":
                excluded.add(slot_of(series, start))
            elif last.upper().startswith("P"):
                extra[slot_of(series, start)] = vDuration.from_ical(last.upper()).total_seconds()
            else:
                end = known.moment(last, found.parameters.get("TZID")) if last else None
                extra[slot_of(series, start)] = (end - start).total_seconds() if end else None
    if len(set(rules)) > MOST_RULES:
        raise invalid(f"It has more than {MOST_RULES} repeat rules.")
    if not (rules or extra):
        return None
    return Repeat(
        rules=tuple(dict.fromkeys(rules)), extra=tuple(sorted(extra.items())), excluded=tuple(sorted(excluded))
    )


def _event_rule(text: str) -> str:
    rule = RepeatRule.parse(text)
    # Such a rule is searched minute by minute, however few dates it gives.
    if rule.parts["FREQ"] == "MINUTELY" and any(part.startswith("BY") for part in rule.parts):
        raise invalid("It repeats by the minute with conditions, which is not supported.")
    return str(rule)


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
    local = to_local(moment, ZoneInfo(zone or "UTC"))
    if zone is None:
        return f"{name}:{local:%Y%m%dT%H%M%S}"
    # A local time cannot name the second pass of a repeated hour.
    if zone == "UTC" or to_instant(local, ZoneInfo(zone)) != moment:
        return f"{name}:{to_local(moment, UTC_ZONE):%Y%m%dT%H%M%SZ}"
    return f"{name};TZID={zone}:{local:%Y%m%dT%H%M%S}"


def repeat_lines(repeat: Repeat, series: Timing) -> list[str]:
    extra = (
        f"RDATE;VALUE=PERIOD:{slot}/PT{seconds:.0f}S" if seconds else start_line("RDATE", at_slot(series, slot))
        for slot, seconds in repeat.extra
    )
    excluded = (start_line("EXDATE", at_slot(series, slot)) for slot in repeat.excluded)
    return [*(f"RRULE:{rule}" for rule in repeat.rules), *extra, *excluded]
