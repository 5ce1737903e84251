"""Time zones by name, and the one that the owner is in."""

import json
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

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


@dataclass(frozen=True)
class Whereabouts:
    home: ZoneInfo
    trip: ZoneInfo | None = None
    until: datetime | None = None

    def at(self, moment: datetime) -> ZoneInfo:
        if self.trip and self.until and moment <= self.until:
            return self.trip
        return self.home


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
        if "trip" not in stored:
            return Whereabouts(home)
        return Whereabouts(home, ZoneInfo(stored["trip"]), instant(stored["until"]))

    async def set(self, tx: Tx, where: Whereabouts) -> None:
        # A trip alone must not pin the home zone, which otherwise follows the TIMEZONE setting.
        before = json.loads(await app_state.get(tx, "zone") or "{}")
        stored: dict[str, str | float] = {}
        if "home" in before or where.home.key != self._default.key:
            stored["home"] = where.home.key
        if where.trip and where.until:
            stored |= {"trip": where.trip.key, "until": where.until.timestamp()}
        await app_state.put(tx, "zone", json.dumps(stored))
