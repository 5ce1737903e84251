"""The zone that a TZID names by itself, with no definition beside it."""

import re
from datetime import datetime, timedelta
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

from tools.core.time.zones import by_offset_or_rule, zone_names

WINDOWS = {name.lower(): zone for name, zone in WINDOWS_TO_OLSON.items()} | {"gmt": "UTC", "z": "UTC"}

_DISPLAY_NAME = re.compile(r"\(((?:UTC|GMT)[^)]*)\)(.*)", re.IGNORECASE)
_CONTINENTS = ("africa/", "america/", "asia/", "atlantic/", "australia/", "europe/", "indian/", "pacific/")
# Outlook's display names that hold neither a zone's city nor its Windows name.
_REGIONS = {
    "alaska": "America/Anchorage",
    "arizona": "America/Phoenix",
    "brasilia": "America/Sao_Paulo",
    "coordinated universal": "UTC",
    "hawaii": "Pacific/Honolulu",
    "indiana": "America/Indiana/Indianapolis",
    "saskatchewan": "America/Regina",
}


def by_standard_name(tzid: str) -> ZoneInfo | None:
    """An IANA or Windows name. It counts for more than the file's definition, which may be out of date."""
    # Thunderbird and Evolution put a prefix before the name: /mozilla.org/20070129_1/Europe/Berlin.
    parts = tzid.strip().lower().split("/")
    for name in ("/".join(parts[skip:]) for skip in range(len(parts))):
        if found := zone_names().get(name) or WINDOWS.get(name):
            return ZoneInfo(found)
    return None


@lru_cache(maxsize=256)
def by_other_name(tzid: str, year: int) -> ZoneInfo | None:
    """An offset, or a display name like "(UTC+01:00) Amsterdam, Berlin". Only a place says if it has summer time."""
    shown = _DISPLAY_NAME.fullmatch(tzid.strip())
    if shown is None:
        return by_offset_or_rule(tzid)
    stated = by_offset_or_rule(shown[1])
    if stated is None or not shown[2].strip():
        return stated
    for words in re.split(r"[,;:/]", shown[2].lower()):
        zone = _by_place(words.strip())
        if zone and _winter_offset(stated, year) == _winter_offset(zone, year):
            return zone
    return None


def _by_place(words: str) -> ZoneInfo | None:
    """From "berlin", "central america" or "eastern time (us & canada)"."""
    name = words.partition("(")[0].strip().removesuffix(" time")
    found = _cities().get(name) or _REGIONS.get(name) or WINDOWS.get(f"{name} standard time")
    return ZoneInfo(found) if found else None


@cache
def _cities() -> dict[str, str]:
    located = {lower: name for lower, name in zone_names().items() if lower.startswith(_CONTINENTS)}
    return {lower.rpartition("/")[2].replace("_", " "): name for lower, name in located.items()}


def _winter_offset(zone: ZoneInfo, year: int) -> timedelta:
    return min(zone.utcoffset(datetime(year, month, 15)) or timedelta() for month in (1, 7))
