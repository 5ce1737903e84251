"""The zone in which a reservation's time is meant, from what it says of the place."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import chain
from zoneinfo import ZoneInfo

from tools.assist.places import well_known, zones_in
from tools.core.text.clean import fold
from tools.core.time.zones import zone_names

# Senders put these into an airport's name or leave them out as they like.
_FILLERS = {"airport", "international", "intl"}


@dataclass(frozen=True)
class Place:
    # An airport's code or name, or a station's name.
    stop: str = ""
    town: str = ""
    country: str = ""
    # An address that is given as one line.
    address: str = ""


def of_visit(moment: datetime, place: Place, owner: ZoneInfo) -> ZoneInfo | None:
    """A place without any address is taken to be where the owner is."""
    return _zone(moment, place, _airport_zone(place.stop), owner)


def of_journey(
    moments: tuple[datetime, datetime], places: Sequence[Place], owner: ZoneInfo, *, by_air: bool
) -> list[ZoneInfo | None]:
    """Of its departure and its arrival. It may begin anywhere, so nothing is taken to be where the owner is."""
    if by_air:
        stops = [_airport_zone(place.stop) for place in places]
    else:
        stops = _station_zones([place.stop for place in places], owner)
    zones = []
    before = owner
    for moment, place, stop in zip(moments, places, stops, strict=True):
        is_anchored = moment.tzinfo is not None or bool(place.country)
        zone = _zone(moment, place, stop, before if is_anchored else None)
        local = moment.replace(tzinfo=None)
        if zone and not by_air and zone.utcoffset(local) == before.utcoffset(local):
            zone = before  # Two names for one clock would only lengthen the card.
        zones.append(zone)
        before = zone or owner
    return zones


def _zone(moment: datetime, place: Place, stop: ZoneInfo | None, otherwise: ZoneInfo | None) -> ZoneInfo | None:
    """None if it cannot be told. `otherwise` is for a place of which nothing is known."""
    # An address ends with its town or its country, perhaps beside a postcode.
    ending = " ".join(word for word in place.address.rpartition(",")[2].split() if not re.search(r"\d", word))
    named = [zone for zone in (stop, _known(place.town), _known(ending)) if zone]
    country = zones_in(place.country)
    fallback = [otherwise] if otherwise else []
    if moment.utcoffset():
        # An offset other than UTC is the local one, so the zone must agree with it.
        return _with_offset(moment, [*named, *fallback, *country]) or otherwise
    if not country:
        is_elsewhere = moment.tzinfo is None and bool(place.town or place.country or place.address)
        return next(iter(named if is_elsewhere else [*named, *fallback]), None)
    # There is an Athens in Georgia too, so a city's zone must fit the country.
    local = moment.replace(tzinfo=None)
    offsets = {zone.utcoffset(local) for zone in country}
    for zone in named:
        if zone.utcoffset(local) in offsets:
            return zone
    if len(offsets) == 1:
        return next(zone for zone in (*fallback, *country) if zone.utcoffset(local) in offsets)
    return otherwise if moment.tzinfo else None


def _station_zones(names: Sequence[str], owner: ZoneInfo) -> list[ZoneInfo | None]:
    """By the city that each name begins with. London's Victoria is not in Australia, so the continent must fit too."""
    zones = [_leading_city(name) for name in names]
    continents = [_continent(zone) for zone in (owner, *zones) if zone]
    return [zone if zone and continents.count(_continent(zone)) > 1 else None for zone in zones]


def _continent(zone: ZoneInfo) -> str:
    return zone.key.partition("/")[0]


def _leading_city(name: str) -> ZoneInfo | None:
    words = re.findall(r"\w+", name)
    return next(filter(None, (_known(" ".join(words[:count])) for count in (3, 2, 1))), None)


def _known(name: str) -> ZoneInfo | None:
    # Two letters may be a state, a country or a word of any language.
    zones = well_known(name) if len(name) > 2 else []
    return zones[0] if len(zones) == 1 else None


def _with_offset(moment: datetime, preferred: Sequence[ZoneInfo]) -> ZoneInfo | None:
    fixed_first = sorted(zone_names().values(), key=lambda name: not name.startswith("Etc/"))
    zones = chain(preferred, map(ZoneInfo, fixed_first))
    return next((zone for zone in zones if moment.astimezone(zone).utcoffset() == moment.utcoffset()), None)


def _airport_zone(airport: str) -> ZoneInfo | None:
    """By a code, as in "LIS" or "Lisbon (LIS)", or by a name that all its bearers have one zone for."""
    if not airport:
        return None
    code = re.search(r"^[A-Z]{3}$|(?<=\()[A-Z]{3}(?=\))", airport)
    zones = _airports().get(code[0] if code else _plain_name(airport), set())
    if len(zones) != 1:
        return None
    return ZoneInfo(next(iter(zones)))


def _plain_name(name: str) -> str:
    return " ".join(word for word in re.findall(r"\w+", fold(name)) if word not in _FILLERS)


@cache
def _airports() -> dict[str, set[str]]:
    """Zones by code, which is in capitals, and by plain name. Only the reader process comes to hold this."""
    import airportsdata

    zones = defaultdict(set)
    for code, airport in airportsdata.load("IATA").items():
        zones[code].add(airport["tz"])
        zones[_plain_name(airport["name"])].add(airport["tz"])
    return dict(zones)
