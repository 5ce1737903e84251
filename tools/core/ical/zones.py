"""The times of an iCalendar file, and the zone that it means by a TZID."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from icalendar import Timezone
from icalendar.prop import vUTCOffset

from tools.core.errors import Failure, invalid
from tools.core.ical.document import Component, Property, parse, parse_line
from tools.core.ical.zone_names import WINDOWS, by_other_name, by_standard_name
from tools.core.ids import fingerprint
from tools.core.text.clean import one_line
from tools.core.text.i18n import english, tr
from tools.core.time.defined_zones import Period, defined_zone, is_defined, periods_of
from tools.core.time.recurrence import RepeatRule
from tools.core.time.times import DAY, place
from tools.core.time.zones import zone_names

ALL_DAY_FLAGS = ("X-MICROSOFT-CDO-ALLDAYEVENT", "X-MICROSOFT-MSNCALENDAR-ALLDAYEVENT")
# A series is compared with an IANA zone up to this year, and for two years at least.
_COMPARED_UNTIL = 2040
# Written in another zone, a midnight from this hour on is the next day's: New Zealand's is at 11:00 UTC.
_NEXT_DAY_FROM = time(11)


@dataclass(frozen=True)
class Zones:
    """What a file says about its zones."""

    definitions: Sequence[Component] = ()
    # For times with no zone.
    default: ZoneInfo | None = None
    # Google's exports write times in UTC and mean them to be shown and repeated in the default zone.
    shows_utc: bool = False
    # Of one event: its zone must hold in later years too, and its times stand for whole days.
    repeats: bool = False
    whole_days: bool = False

    @classmethod
    def of(cls, calendar: Component, default: ZoneInfo | None = None) -> "Zones":
        definitions = calendar.parts("VTIMEZONE")
        with suppress(Failure, ValueError):
            if name := calendar.text("X-WR-TIMEZONE"):
                zone = resolve(name, definitions, datetime(2025, 1, 1, 12), repeats=True)
                return cls(definitions, zone, shows_utc=True)
        return cls(definitions, default)

    def for_event(self, event: Component) -> "Zones":
        return replace(self, repeats=bool(event.named("RRULE", "RDATE")), whole_days=_is_flagged_all_day(event))

    def moment(self, text: str, tzid: str | None) -> date | datetime:
        """A date, a naive time if it floats, or a time in a zone. Raises ValueError."""
        text = text.strip().upper()
        if "T" not in text:
            return date.fromisoformat(text)
        moment = datetime.fromisoformat(text)
        if self.whole_days:
            return _day_at(moment)
        if moment.tzinfo and self.default and self.shows_utc:
            return moment.astimezone(self.default)
        if moment.tzinfo:
            return moment.astimezone(ZoneInfo("UTC"))
        if tzid:
            return moment.replace(tzinfo=resolve(tzid, self.definitions, moment, repeats=self.repeats))
        return moment.replace(tzinfo=self.default)

    def read(self, found: Property) -> date | datetime:
        return self.moment(found.value, found.parameters.get("TZID"))


def _is_flagged_all_day(event: Component) -> bool:
    """Outlook writes whole days from midnight to midnight. Other programs keep its flag when they set an hour."""
    if not any(line.strip().upper().endswith(":TRUE") for line in event.named(*ALL_DAY_FLAGS)):
        return False
    try:
        start = datetime.fromisoformat(event.text("DTSTART").upper())
        if not event.named("DTEND"):
            return start.time() == time()
        end = datetime.fromisoformat(event.text("DTEND").upper())
    except ValueError:
        return False
    length = end.replace(tzinfo=None) - start.replace(tzinfo=None)
    days = round(length / DAY)
    if days == 0:
        return start.time() == end.time() == time()
    # The clock may change in between, and some end at 23:59.
    return abs(length - days * DAY) <= timedelta(hours=1)


def _day_at(midnight: datetime) -> date:
    if midnight.time() >= _NEXT_DAY_FROM:
        return midnight.date() + DAY
    return midnight.date()


def resolve(tzid: str, definitions: Sequence[Component], local: datetime, *, repeats: bool) -> ZoneInfo:
    """The zone for a time, or for a series that starts then."""
    if named := by_standard_name(tzid):
        return named
    for each in definitions:
        if each.text("TZID") != tzid:
            continue
        if own := _own_zone(tuple(tuple(period.lines) for period in each.parts("STANDARD", "DAYLIGHT"))):
            return _preferring_iana(own, tzid, local, repeats)
    if named := by_other_name(tzid, local.year):
        return named
    raise invalid(tr("Its time zone, “{name}”, is unknown.", name=one_line(tzid, 60)))


@lru_cache(maxsize=64)
def _own_zone(lines_of_periods: tuple[tuple[str, ...], ...]) -> ZoneInfo | None:
    """None if the definition is broken."""
    try:
        return defined_zone([period for lines in lines_of_periods for period in _periods(Component("", list(lines)))])
    except (Failure, ValueError, OverflowError):
        return None


def _periods(written: Component) -> Iterator[Period]:
    before = vUTCOffset.from_ical(written.text("TZOFFSETFROM"))
    after = vUTCOffset.from_ical(written.text("TZOFFSETTO"))
    rule = written.text("RRULE")
    if rule:
        rule = str(RepeatRule.parse(rule))
    yield Period(before, after, _local(written.text("DTSTART")), rule)
    for line in written.named("RDATE"):
        for start in parse_line(line).value.split(","):
            yield Period(before, after, _local(start))


def _local(text: str) -> datetime:
    return datetime.fromisoformat(text.strip().upper()).replace(tzinfo=None)


def _preferring_iana(own: ZoneInfo, tzid: str, local: datetime, repeats: bool) -> ZoneInfo:
    """An IANA zone has a name to show, and every provider takes it. It stands in only where it gives the same times."""
    if repeats:
        return _same_each_day(own, tzid, local.year, local.time())
    alike = _alike(own, tzid, local.year)
    return next((zone for zone in alike if zone.utcoffset(local) == own.utcoffset(local)), own)


@lru_cache(maxsize=1024)
def _same_each_day(own: ZoneInfo, tzid: str, year: int, at: time) -> ZoneInfo:
    first = datetime.combine(date(year, 1, 1), at)
    times = [first + days * DAY for days in range(365 * max(_COMPARED_UNTIL - year, 2))]
    for zone in _alike(own, tzid, year):
        if all(zone.utcoffset(each) == own.utcoffset(each) for each in times):
            return zone
    return own


@lru_cache(maxsize=256)
def _alike(own: ZoneInfo, tzid: str, year: int) -> list[ZoneInfo]:
    """The IANA zones whose clock is about the same that year. Those that the TZID names come first."""
    noons = [datetime(year, 1, 1, 12) + days * DAY for days in range(0, 365, 3)]
    candidates = (ZoneInfo(name) for name in dict.fromkeys([*WINDOWS.values(), *zone_names().values()]))
    same = [zone for zone in candidates if all(zone.utcoffset(noon) == own.utcoffset(noon) for noon in noons)]
    return sorted(same, key=lambda zone: not re.search(rf"\b{re.escape(english(place(zone)))}\b", tzid))


def tzid_of(key: str) -> str:
    """What a file of ours calls a zone."""
    if is_defined(key):
        return f"Zone-{fingerprint(key)[:8]}"
    return key


def definition(key: str, year: int) -> Component:
    """The VTIMEZONE that a file must carry for each zone that it names."""
    if is_defined(key):
        return Component("VTIMEZONE", [f"TZID:{tzid_of(key)}"], [_written(period) for period in periods_of(key)])
    made = Timezone.from_tzinfo(ZoneInfo(key), key, date(year - 1, 1, 1), date(year + 15, 1, 1))
    return parse(b"BEGIN:VCALENDAR\r\n" + made.to_ical() + b"END:VCALENDAR")[0].children[0]


def _written(period: Period) -> Component:
    lines = [
        f"DTSTART:{period.start.year:04}{period.start:%m%dT%H%M%S}",
        f"TZOFFSETFROM:{vUTCOffset(period.before).to_ical()}",
        f"TZOFFSETTO:{vUTCOffset(period.after).to_ical()}",
    ]
    if period.rule:
        lines.append(f"RRULE:{period.rule}")
    return Component("DAYLIGHT" if period.after > period.before else "STANDARD", lines)
