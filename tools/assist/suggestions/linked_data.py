"""Reading schema.org reservations and invoices. All of it is a stranger's JSON, in any shape."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import islice
from zoneinfo import ZoneInfo

from tools.assist.places import find_zone
from tools.calendar.api import MOST_IN_A_MAIL, Booking
from tools.core.errors import Failure
from tools.core.text import one_line
from tools.core.times import DAY, parse_iso, to_instant
from tools.core.tool import Context, Json
from tools.core.zones import zone_names

DEEPEST = 6
USUAL_LENGTH = timedelta(hours=1)

# What a journey is called, where its number is, and what its two ends are.
_JOURNEYS = {
    "FlightReservation": ("Flight", "flightNumber", "Airport"),
    "TrainReservation": ("Train", "trainNumber", "Station"),
    "BusReservation": ("Bus", "busNumber", "BusStop"),
    "BoatReservation": ("Ferry", "name", "BoatTerminal"),
}
_PREFIXES = {"FoodEstablishmentReservation": "Table at ", "RentalCarReservation": "Rental car: "}


def bookings(data: Sequence[object], context: Context) -> list[Booking]:
    found = []
    reservations = (node for node in _nodes(list(data), 0) if _type(node).endswith("Reservation"))
    # There is one for each passenger and leg.
    for node in islice(reservations, 10 * MOST_IN_A_MAIL):
        cancelled = _text(node, "reservationStatus").lower().endswith(("cancelled", "canceled"))
        booking, leg = Booking() if cancelled else None, ""
        with suppress(Failure, ValueError, OverflowError):
            booking, leg = _journey(node, context) if _type(node) in _JOURNEYS else (_visit(node, context), "")
        if booking:
            reference = _text(node, "reservationNumber") or _text(node, "reservationId")
            found.append(booking.model_copy(update={"reference": reference, "leg": leg, "cancelled": cancelled}))
    return found


def payment_due(data: Sequence[object]) -> str | None:
    for node in (node for node in _nodes(list(data), 0) if _type(node) == "Invoice"):
        paid = any(word in _text(node, "paymentStatus") for word in ("Complete", "Automatically"))
        with suppress(Failure):
            return None if paid else _moment(node, "paymentDueDate", "paymentDue").isoformat()[:10]
    return None


def _nodes(value: object, depth: int) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
        value = [value.get("@graph"), value.get("subReservation")]
    if isinstance(value, list) and depth < DEEPEST:
        for member in value:
            yield from _nodes(member, depth + 1)


def _at(node: object, *path: str) -> object:
    for name in path:
        node = node.get(name) if isinstance(node, dict) else None
        node = next(iter(node), None) if isinstance(node, list) else node
    return node


def _text(node: object, *path: str) -> str:
    """A thing is given either as text or as an object with a name."""
    value = _at(node, *path)
    value = value.get("name") or value.get("@id") if isinstance(value, dict) else value
    return one_line(str(value)[:2000], 200) if isinstance(value, str | int) else ""


def _type(node: Json) -> str:
    return _text(node, "@type").rpartition("/")[2]


def _moment(node: object, *names: str) -> date | datetime:
    return parse_iso(next(filter(None, (_text(node, name) for name in names)), ""), "time")


def _address(place: object) -> str:
    parts = (_text(place, "address", name) for name in ("streetAddress", "addressLocality"))
    name = _text({"place": place}, "place")
    return ", ".join(dict.fromkeys(filter(None, (name, _text(place, "address"), *parts))))


def _journey(node: Json, context: Context) -> tuple[Booking, str]:
    noun, number_at, stop = _JOURNEYS[_type(node)]
    trip = _at(node, "reservationFor")
    ends = [_at(trip, f"{end}{stop}") for end in ("departure", "arrival")]
    names = [_text(end, "iataCode").upper() or _text({"end": end}, "end") for end in ends]
    number, carrier = _text(trip, number_at), _text(trip, "airline", "iataCode")
    title = " ".join(
        filter(None, [noun, carrier + number if number.isdigit() else number, " → ".join(filter(None, names))])
    )
    start = _moment(trip, "departureTime")
    end = _moment(trip, "arrivalTime") if _text(trip, "arrivalTime") else None
    return _booking(title, _address(ends[0]), (start, end), ends, context), " ".join(names)


def _visit(node: Json, context: Context) -> Booking:
    what = _at(node, "reservationFor")
    place = _at(node, "pickupLocation") or _at(what, "location") or what
    name = _text(node, "reservationFor")
    if _type(node) == "LodgingReservation":
        first, last = (_moment(node, f"check{end}Time", f"check{end}Date").isoformat()[:10] for end in ("in", "out"))
        beyond = (date.fromisoformat(last) + DAY).isoformat()
        return Booking.of(context, f"Stay at {name or 'a hotel'}", _address(place), start_date=first, end_date=beyond)
    source = node if _text(node, "startTime") or _text(node, "pickupTime") else what
    start = _moment(source, "startTime", "startDate", "pickupTime")
    end = _moment(source, "endTime", "endDate") if _text(source, "endTime") or _text(source, "endDate") else None
    return _booking(_PREFIXES.get(_type(node), "") + name, _address(place), (start, end), [place, place], context)


def _booking(
    title: str, location: str, times: tuple[date, date | None], places: Sequence[object], context: Context
) -> Booking:
    start, end = times
    if not isinstance(start, datetime):
        beyond = date.fromordinal((end or start).toordinal()) + DAY
        return Booking.of(context, title, location, start_date=start.isoformat(), end_date=beyond.isoformat())
    zone = _zone(start, places[0], context.zone)
    start = to_instant(start, zone)
    end, end_zone = (end, _zone(end, places[1], zone)) if isinstance(end, datetime) else (start + USUAL_LENGTH, zone)
    zones = {"zone": zone.key, "end_zone": end_zone.key}
    return Booking.of(context, title, location, start=start.isoformat(), end=end.isoformat(), **zones)


def _zone(moment: datetime, place: object, otherwise: ZoneInfo) -> ZoneInfo:
    """The place's zone. An offset other than UTC is the local one, so the zone must agree with it."""
    known: list[ZoneInfo] = []
    if (code := _text(place, "iataCode").upper()) and (name := _airport_zone(code)):
        known.append(ZoneInfo(name))
    with suppress(Failure):
        known.append(find_zone(_text(place, "address", "addressLocality")))
    offset = moment.utcoffset()
    if not offset:
        return [*known, otherwise][0]
    fixed_first = sorted(zone_names().values(), key=lambda name: not name.startswith("Etc/"))
    zones = (*known, otherwise), map(ZoneInfo, fixed_first)
    return next((zone for some in zones for zone in some if moment.astimezone(zone).utcoffset() == offset), otherwise)


@lru_cache(maxsize=256)
def _airport_zone(code: str) -> str | None:
    """The table is read each time and not kept, since it is large and seldom needed."""
    import airportsdata

    airport = airportsdata.load("IATA").get(code)
    return airport["tz"] if airport else None
