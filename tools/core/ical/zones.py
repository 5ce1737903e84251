"""The times of an iCalendar file, and the IANA zone that it means by a TZID."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from icalendar import Timezone
from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

from tools.core.errors import Failure, invalid
from tools.core.ical.document import Component, Property, name_of, parse, serialize
from tools.core.text.clean import one_line
from tools.core.text.i18n import tr
from tools.core.time.recurrence import RepeatRule
from tools.core.time.times import place
from tools.core.time.zones import zone_names

_WINDOWS = {name.lower(): zone for name, zone in WINDOWS_TO_OLSON.items()} | {"gmt": "UTC", "z": "UTC"}

# All of a zone's definition that the library gets to see.
_OF_A_PERIOD = ("DTSTART", "TZOFFSETFROM", "TZOFFSETTO", "RRULE", "RDATE")


@dataclass(frozen=True)
class Zones:
    """What a file says about its zones."""

    definitions: Sequence[Component] = ()
    # For times with no zone.
    default: ZoneInfo | None = None
    # Google's exports write times in UTC and mean them to be shown and repeated in the default zone.
    shows_utc: bool = False

    @classmethod
    def of(cls, calendar: Component, default: ZoneInfo | None = None) -> "Zones":
        definitions = calendar.parts("VTIMEZONE")
        with suppress(Failure, ValueError):
            if name := calendar.text("X-WR-TIMEZONE"):
                return cls(definitions, resolve(name, definitions, 2025), shows_utc=True)
        return cls(definitions, default)

    def moment(self, text: str, tzid: str | None) -> date | datetime:
        """A date, a naive time if it floats, or a time in an IANA zone. Raises ValueError."""
        text = text.strip().upper()
        if "T" not in text:
            return date.fromisoformat(text)
        moment = datetime.fromisoformat(text)
        if moment.tzinfo and self.default and self.shows_utc:
            return moment.astimezone(self.default)
        if moment.tzinfo:
            return moment.astimezone(ZoneInfo("UTC"))
        if tzid:
            return moment.replace(tzinfo=resolve(tzid, self.definitions, moment.year))
        return moment.replace(tzinfo=self.default)

    def read(self, found: Property) -> date | datetime:
        return self.moment(found.value, found.parameters.get("TZID"))


def resolve(tzid: str, definitions: Sequence[Component], year: int) -> ZoneInfo:
    # Thunderbird and Evolution put a prefix before the name: /mozilla.org/20070129_1/Europe/Berlin.
    parts = tzid.strip().lower().split("/")
    for name in ("/".join(parts[skip:]) for skip in range(len(parts))):
        if found := zone_names().get(name) or _WINDOWS.get(name):
            return ZoneInfo(found)
    for definition in definitions:
        if definition.text("TZID") != tzid or not _is_plain(definition):
            continue
        # The library keeps every named zone that it reads for the whole process, a stranger's too.
        periods = [Component(each.name, each.named(*_OF_A_PERIOD)) for each in definition.parts("STANDARD", "DAYLIGHT")]
        nameless = Component("VTIMEZONE", [], periods)
        if like := _like(tzid, serialize([nameless]), year):
            return like
    raise invalid(tr("Its time zone, “{name}”, is unknown.", name=one_line(tzid, 60)))


def _is_plain(definition: Component) -> bool:
    """Yearly changes only: the library expands whatever rule it is given."""
    rules = [
        RepeatRule.parse(line.partition(":")[2])
        for each in definition.children
        for line in each.lines
        if name_of(line) == "RRULE"
    ]
    return len(rules) < 200 and all(rule.parts["FREQ"] == "YEARLY" and "BYHOUR" not in rule.parts for rule in rules)


@lru_cache(maxsize=256)
def _like(tzid: str, definition: bytes, year: int) -> ZoneInfo | None:
    """For a zone with a made-up name, as Outlook writes them: one whose clock is the same all that year."""
    noons = [datetime(year, 1, 1, 12) + timedelta(days=days) for days in range(0, 365, 3)]
    try:
        component = Timezone.from_ical(definition)
        component["TZID"] = tzid
        defined = component.to_tz(lookup_tzid=False)  # type: ignore[attr-defined]
        offsets = [defined.utcoffset(noon) for noon in noons]
    except (AttributeError, LookupError, AssertionError):
        return None  # That is how the libraries meet a definition that lacks a line.
    candidates = (ZoneInfo(name) for name in dict.fromkeys([*_WINDOWS.values(), *zone_names().values()]))
    same = [zone for zone in candidates if all(zone.utcoffset(n) == o for n, o in zip(noons, offsets, strict=True))]
    return next((zone for zone in same if re.search(rf"\b{re.escape(place(zone))}\b", tzid)), same[0] if same else None)


def definition(zone: str, year: int) -> Component:
    """The VTIMEZONE that a file must carry for each zone that it names."""
    made = Timezone.from_tzinfo(ZoneInfo(zone), zone, datetime(year - 1, 1, 1).date(), datetime(year + 15, 1, 1).date())
    return parse(b"BEGIN:VCALENDAR\r\n" + made.to_ical() + b"END:VCALENDAR")[0].children[0]
