"""The world's towns by name, from GeoNames, and the zones at a point of the map. Neither is kept in memory."""

import gzip
import math
import re
from dataclasses import dataclass
from pathlib import Path

from tools.core.text.clean import fold

# Made by scripts/towns.py, the largest first. Its first line holds the credit.
FILE = Path(__file__).with_name("towns.tsv.gz")
# A position is this far off at worst, with the map's own error.
BORDER_KM = 2
_KM_A_DEGREE = 111


@dataclass(frozen=True)
class Town:
    name: str
    # Its two-letter code.
    country: str
    people: int
    zone: str


def name_key(name: str) -> str:
    return re.sub(r"[\W_]+", "", fold(name))


def named(name: str) -> list[Town]:
    if not name_key(name):
        return []
    wanted = f"|{name_key(name)}|".encode()
    with gzip.open(FILE) as file:
        rows = [line.decode().split("\t") for line in file if wanted in line]
    return [Town(own_name, country, int(people), zone) for own_name, country, people, zone, _ in rows]


def zones_around(latitude: float, longitude: float) -> list[str]:
    """The zone of that point, and then those across a border nearby. Only the reader process comes to hold the map."""
    from tzfpy import get_tzs

    north = BORDER_KM / _KM_A_DEGREE
    east = north / max(math.cos(math.radians(latitude)), 0.01)
    found: list[str] = []
    for up in (0, -north, north):
        for right in (0, -east, east):
            found += get_tzs((longitude + right + 180) % 360 - 180, max(-90, min(90, latitude + up)))
    on_land = [zone for zone in found if not zone.startswith("Etc/")]
    return list(dict.fromkeys(on_land or found))
