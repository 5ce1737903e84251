"""Finding a time zone by what people call it: its name, a city or a country."""

import re
from collections import defaultdict
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from tools.core.errors import invalid
from tools.core.text.clean import fold
from tools.core.time.zones import zone_names


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", fold(name))


@cache
def _rows(package: str, name: str, separator: str) -> list[list[str]]:
    text = (files(package) / name).read_text(encoding="utf-8")
    return [line.split(separator) for line in text.splitlines() if line and not line.startswith("#")]


@cache
def _places() -> dict[str, list[str]]:
    """Later sources overrule earlier ones."""
    # Old names count as cities too (Calcutta), but not regions such as US/Central, nor offsets.
    regions = ("Etc/", "US/", "Canada/", "Brazil/", "Mexico/", "Chile/")
    places = {_key(name.split("/")[-1]): [name] for name in zone_names().values() if not name.startswith(regions)}
    countries = {row[0]: row[1] for row in _rows("tzdata.zoneinfo", "iso3166.tab", "\t")}
    by_country = defaultdict(list)
    zones = _rows("tzdata.zoneinfo", "zone.tab", "\t")
    for country, _, zone, *_ in zones:
        by_country[_key(countries[country])].append(zone)
    places |= by_country
    places |= {_key(zone.split("/")[-1]): [zone] for _, _, zone, *_ in zones}
    places |= {
        _key(city): [zone] for zone, cities in _rows("tools.assist", "cities.txt", ":") for city in cities.split(",")
    }
    return places


def zones_in(country: str) -> list[ZoneInfo]:
    """By its two-letter code or its English name. None for any other."""
    codes = {row[0] for row in _rows("tzdata.zoneinfo", "iso3166.tab", "\t") if _key(country) in map(_key, row)}
    return [ZoneInfo(zone) for code, _, zone, *_ in _rows("tzdata.zoneinfo", "zone.tab", "\t") if code in codes]


def find_zone(typed: str) -> ZoneInfo:
    if name := zone_names().get(typed.strip().lower().replace(" ", "_")):
        return ZoneInfo(name)
    found = _places().get(_key(typed)) or _places().get(_key(typed.partition(",")[0]), [])
    if len(found) > 1:
        raise invalid(f"That country has several time zones, so name a city or a zone, like {found[0]}.")
    if not found:
        raise invalid("I don't know that place, so try the nearest large city, or a zone like Europe/Berlin.")
    return ZoneInfo(found[0])


def destination_in(title: str) -> ZoneInfo | None:
    """Where a journey goes by its title, as in "Flight to New York (LH 400)" or "Berlin → Lisbon"."""
    _, *after = re.split(r"→|->|\b(?:to|nach|à)\s", title, flags=re.IGNORECASE)
    words = re.findall(r"[^\W\d]+", after[-1]) if after else []
    for count in (3, 2, 1):
        name = " ".join(words[:count])
        # Three letters may be an airport's code or a word of any language.
        found = _places().get(_key(name), []) if len(name) > 3 else []
        if len(found) == 1:
            return ZoneInfo(found[0])
    return None
