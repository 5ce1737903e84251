"""Time zones by name, and the one that the owner is in."""

import json
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from tools.core.errors import invalid
from tools.core.storage import app_state
from tools.core.storage.db import Reader, Tx, instant
from tools.core.text.i18n import tr
from tools.core.time.clock import Clock
from tools.core.time.defined_zones import fixed_zone

_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])([01]?\d)(?:[:.]?([0-5]\d))?")
# The old IANA names that have no place in them, and do have summer time.
_RULE_NAMES = ("CET", "EET", "MET", "WET", "EST5EDT", "CST6CDT", "MST7MDT", "PST8PDT")


@cache
def zone_names() -> dict[str, str]:
    """IANA names by their lower-case form. Abbreviations are left out: `EST` is fixed, and not what people mean."""
    names = (files("tzdata") / "zones").read_text(encoding="utf-8").split()
    return {name.lower(): name for name in names if "/" in name or name == "UTC"}


def parse_zone(name: str) -> ZoneInfo:
    found = zone_names().get(name.strip().lower().replace(" ", "_"))
    if found is None:
        hint = "The time zone must be an IANA name, like Europe/Berlin."
        raise invalid(tr("I don't know that time zone."), hint=hint)
    return ZoneInfo(found)


def by_offset_or_rule(name: str) -> ZoneInfo | None:
    """For a zone as programs write it, like GMT+10:00 or CET."""
    name = name.strip().upper()
    if name in ("UTC", "GMT"):
        return ZoneInfo("UTC")
    if name in _RULE_NAMES:
        return ZoneInfo(name)
    if found := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return fixed_zone(offset if found[1] == "+" else -offset)
    return None


class Trip(BaseModel, frozen=True):
    zone: ZoneInfo
    # Its last instant. None lasts until the owner is somewhere else.
    until: datetime | None = None
    # None once it is under way.
    start: datetime | None = None

    def has_begun(self, moment: datetime) -> bool:
        return self.start is None or self.start <= moment

    def is_over(self, moment: datetime) -> bool:
        return self.until is not None and self.until < moment


@dataclass(frozen=True)
class Whereabouts:
    home: ZoneInfo
    # In the order of their starts. Where two overlap, the later counts.
    trips: tuple[Trip, ...] = ()

    def at(self, moment: datetime) -> ZoneInfo:
        under_way = self._under_way(moment)
        return under_way[-1].zone if under_way else self.home

    def _under_way(self, moment: datetime) -> list[Trip]:
        """A trip with no end ends those before it, and lasts until the next begins."""
        found: list[Trip] = []
        for trip in self.trips:
            if not trip.has_begun(moment):
                continue
            found = [each for each in found if each.until and trip.until]
            is_homecoming = trip.until is None and trip.zone.key == self.home.key
            if not (trip.is_over(moment) or is_homecoming):
                found.append(trip)
        return found

    def changes(self, after: datetime) -> list[datetime]:
        """The instants, in order, at which a trip begins or is over."""
        starts = {trip.start for trip in self.trips if trip.start}
        ends = {trip.until + timedelta(seconds=1) for trip in self.trips if trip.until}
        return sorted(moment for moment in starts | ends if moment > after)

    def as_of(self, now: datetime) -> "Whereabouts":
        """Without the trips that are over, and with no start on those that have begun."""
        under_way = [Trip(zone=trip.zone, until=trip.until) for trip in self._under_way(now)]
        return Whereabouts(self.home, (*under_way, *(trip for trip in self.trips if not trip.has_begun(now))))

    def with_trip(self, new: Trip, now: datetime) -> "Whereabouts":
        """It takes the place of those that it corrects. One to the home zone calls off those that it overlaps."""
        kept = [old for old in self.trips if not self._is_replaced(old, new, now)]
        if new.zone.key != self.home.key or any(_overlap(old, new, now) for old in kept):
            kept.append(new)
        return Whereabouts(self.home, tuple(sorted(kept, key=lambda trip: max(trip.start or now, now))))

    def _is_replaced(self, old: Trip, new: Trip, now: datetime) -> bool:
        if old.has_begun(now):
            return new.start is None
        return new.zone.key in (old.zone.key, self.home.key) and _overlap(old, new, now)


def _overlap(old: Trip, new: Trip, now: datetime) -> bool:
    """A new trip with no end is judged by its start alone."""
    start = new.start or now
    return old.has_begun(new.until or start) and not old.is_over(start)


class OwnerZone:
    def __init__(self, default: ZoneInfo, clock: Clock) -> None:
        self._default = default
        self._clock = clock

    async def get(self, db: Reader) -> ZoneInfo:
        return (await self.whereabouts(db)).at(self._clock.now())

    async def whereabouts(self, db: Reader) -> Whereabouts:
        stored = json.loads(await app_state.get(db, "zone") or "{}")
        home = self._default
        if "home" in stored:
            home = ZoneInfo(stored["home"])
        if "trip" in stored:
            # As the first release stored it.
            return Whereabouts(home, (Trip(zone=ZoneInfo(stored["trip"]), until=instant(stored["until"])),))
        return Whereabouts(home, tuple(map(Trip.model_validate, stored.get("trips", []))))

    async def set(self, tx: Tx, where: Whereabouts) -> None:
        # A trip alone must not pin the home zone, which otherwise follows the TIMEZONE setting.
        before = json.loads(await app_state.get(tx, "zone") or "{}")
        stored: dict[str, object] = {}
        if "home" in before or where.home.key != self._default.key:
            stored["home"] = where.home.key
        if where.trips:
            stored["trips"] = [trip.model_dump(mode="json") for trip in where.trips]
        await app_state.put(tx, "zone", json.dumps(stored))
