"""Finding a time zone by what people call it: its name, a city or a country."""

import re
from collections import defaultdict
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from tools.assist import towns
from tools.assist.towns import Town, name_key
from tools.core.errors import invalid
from tools.core.text.catalogues import languages
from tools.core.text.i18n import one_of, tr
from tools.core.time.zones import zone_names

MOST_CHOICES = 5
# A town is taken to be meant if it has this many times the people of any namesake in another zone.
FAR_LARGER = 10


@cache
def _rows(package: str, name: str, separator: str) -> list[list[str]]:
    text = (files(package) / name).read_text(encoding="utf-8")
    return [line.split(separator) for line in text.splitlines() if line and not line.startswith("#")]


@cache
def _places() -> dict[str, list[str]]:
    """Later sources overrule earlier ones."""
    # Old names count as cities too (Calcutta), but not regions such as US/Central, nor offsets.
    regions = ("Etc/", "US/", "Canada/", "Brazil/", "Mexico/", "Chile/")
    places = {name_key(name.split("/")[-1]): [name] for name in zone_names().values() if not name.startswith(regions)}
    countries = {row[0]: row[1] for row in _rows("tzdata.zoneinfo", "iso3166.tab", "\t")}
    by_country = defaultdict(list)
    zones = _rows("tzdata.zoneinfo", "zone.tab", "\t")
    for country, _, zone, *_ in zones:
        by_country[name_key(countries[country])].append(zone)
    places |= by_country
    places |= {name_key(zone.split("/")[-1]): [zone] for _, _, zone, *_ in zones}
    places |= {
        name_key(city): [zone]
        for zone, cities in _rows("tools.assist", "cities.txt", ":")
        for city in cities.split(",")
    }
    return places


def zones_in(country: str) -> list[ZoneInfo]:
    """By its two-letter code or its English name. None for any other."""
    codes = {row[0] for row in _rows("tzdata.zoneinfo", "iso3166.tab", "\t") if name_key(country) in map(name_key, row)}
    return [ZoneInfo(zone) for code, _, zone, *_ in _rows("tzdata.zoneinfo", "zone.tab", "\t") if code in codes]


def well_known(name: str) -> list[ZoneInfo]:
    """The zone of that name or large city, or those of that country."""
    if zone := zone_names().get(name.strip().lower().replace(" ", "_")):
        return [ZoneInfo(zone)]
    found = _places().get(name_key(name)) or _places().get(name_key(name.partition(",")[0]), [])
    return list(map(ZoneInfo, found))


def _country_code(name: str) -> str | None:
    """By its name in any of the secretary's languages."""
    for language in languages().values():
        for code, known in language.locale.territories.items():
            if code.isalpha() and name_key(known) == name_key(name):
                return str(code)
    return None


def zone_or_towns(typed: str) -> ZoneInfo | list[Town]:
    """The zone that the owner means, or else the towns for them to choose from, one for each zone."""
    name, _, region = typed.partition(",")
    code = _country_code(region) if region else None
    if code and (there := [town for town in towns.named(name) if town.country == code]):
        return _likeliest(there)
    zones = well_known(typed)
    if not zones and (code := _country_code(typed)):
        english_name = dict(_rows("tzdata.zoneinfo", "iso3166.tab", "\t")).get(code, "")
        zones = well_known(english_name)
    if len(zones) > 1:
        sentence = tr("That country has several time zones, so name a city or a zone, like {zone}.", zone=zones[0].key)
        raise invalid(sentence)
    if zones:
        return zones[0]
    found = towns.named(name)
    if region:
        # It may be a state, which the list does not know.
        return _one_a_zone(found)
    return _likeliest(found)


def _one_a_zone(found: list[Town]) -> list[Town]:
    largest: dict[str, Town] = {}
    for town in found:
        largest.setdefault(town.zone, town)
    return list(largest.values())[:MOST_CHOICES]


def _likeliest(found: list[Town]) -> ZoneInfo | list[Town]:
    rivals = [town for town in _one_a_zone(found) if town.people * FAR_LARGER >= found[0].people]
    if len(rivals) == 1:
        return ZoneInfo(rivals[0].zone)
    return rivals


def find_zone(typed: str) -> ZoneInfo:
    """Where there are no buttons to choose with."""
    found = zone_or_towns(typed)
    if isinstance(found, ZoneInfo):
        return found
    if found:
        raise invalid(tr("That could be {zones}. Name the zone.", zones=one_of([town.zone for town in found])))
    raise invalid(tr("I don't know that place, so try the nearest large city, or a zone like Europe/Berlin."))


def destination_in(title: str) -> ZoneInfo | None:
    """Where a journey goes by its title, as in "Flight to New York (LH 400)" or "Berlin → Lisbon"."""
    _, *after = re.split(r"→|->|\b(?:to|nach|à)\s", title, flags=re.IGNORECASE)
    words = re.findall(r"[^\W\d]+", after[-1]) if after else []
    for count in (3, 2, 1):
        name = " ".join(words[:count])
        # Three letters may be an airport's code or a word of any language.
        found = _places().get(name_key(name), []) if len(name) > 3 else []
        if len(found) == 1:
            return ZoneInfo(found[0])
    return None
