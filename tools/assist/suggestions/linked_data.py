"""Reading schema.org reservations and invoices. All of it is a stranger's JSON, in any shape."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from itertools import chain, islice
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tools.assist.suggestions import place_zones
from tools.assist.suggestions.place_zones import Place
from tools.calendar.api import MOST_IN_A_MAIL, Booking
from tools.core.errors import Failure, invalid
from tools.core.ids import new_id
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred, tr
from tools.core.time.times import DAY, parse_iso
from tools.core.tool import Context, Json

DEEPEST = 6


# What a journey is called, where its number is, and what its two ends are.
class _Journey(NamedTuple):
    # A deferred message.
    name: str
    number_field: str
    # What its two ends are, as in departureAirport.
    stop: str


_JOURNEYS = {
    "FlightReservation": _Journey(deferred("Flight"), "flightNumber", "Airport"),
    "TrainReservation": _Journey(deferred("Train"), "trainNumber", "Station"),
    "BusReservation": _Journey(deferred("Bus"), "busNumber", "BusStop"),
    "BoatReservation": _Journey(deferred("Ferry"), "name", "BoatTerminal"),
}
_TITLES = {
    "FoodEstablishmentReservation": deferred("Table at {name}"),
    "RentalCarReservation": deferred("Rental car: {name}"),
}


def bookings(data: Sequence[object], context: Context) -> list[Booking]:
    return [booking for node in _legs(data) if (booking := _reservation(node, context))]


def unread(data: Sequence[object], context: Context) -> int:
    """How many legs or visits give no booking, most likely because their zone cannot be told."""
    return len({repr(node.get("reservationFor")) for node in _legs(data) if not _reservation(node, context)})


def _legs(data: Sequence[object]) -> Iterator[Json]:
    """A reservation for each passenger and leg. Some senders list all legs in one."""
    reservations = (node for node in _nodes(list(data), 0) if _type(node).endswith("Reservation"))
    return islice(chain.from_iterable(map(_each_leg, reservations)), 10 * MOST_IN_A_MAIL)


def _each_leg(node: Json) -> Iterator[Json]:
    legs = node.get("reservationFor")
    for leg in legs if isinstance(legs, list) and legs else [legs]:
        yield node | {"reservationFor": leg}


def _reservation(node: Json, context: Context) -> Booking | None:
    cancelled = _text(node, "reservationStatus").lower().endswith(("cancelled", "canceled"))
    booking = Booking() if cancelled else None
    with suppress(Failure, ValueError, OverflowError):
        booking = _journey(node, context) if _type(node) in _JOURNEYS else _visit(node, context)
    if booking is None:
        return None
    reference = _text(node, "reservationNumber") or _text(node, "reservationId") or new_id("b")
    if _type(node) in _JOURNEYS:
        leg = " ".join(_ends(node)[1]).strip()
    else:
        leg = _text(node, "reservationFor")
    return booking.model_copy(update={"reference": reference, "leg": leg, "cancelled": cancelled})


def payment_due(data: Sequence[object]) -> str | None:
    for node in (node for node in _nodes(list(data), 0) if _type(node) == "Invoice"):
        paid = any(word in _text(node, "paymentStatus") for word in ("Complete", "Automatically"))
        with suppress(Failure):
            if paid:
                return None
            return _moment(node, "paymentDueDate", "paymentDue").isoformat()[:10]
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
    if not isinstance(value, str | int):
        return ""
    return one_line(str(value)[:2000], 200)


def _type(node: Json) -> str:
    return _text(node, "@type").rpartition("/")[2]


def _moment(node: object, *names: str) -> date | datetime:
    return parse_iso(next(filter(None, (_text(node, name) for name in names)), ""), "time")


def _address(place: object) -> str:
    parts = (_text(place, "address", name) for name in ("streetAddress", "addressLocality"))
    name = _text({"place": place}, "place")
    return ", ".join(dict.fromkeys(filter(None, (name, _text(place, "address"), *parts))))


def _ends(node: Json) -> tuple[list[object], list[str]]:
    """Where a journey begins and ends, and what the two are called."""
    ends = [_at(node, "reservationFor", f"{end}{_JOURNEYS[_type(node)].stop}") for end in ("departure", "arrival")]
    return ends, [_text(end, "iataCode").upper() or _text({"end": end}, "end") for end in ends]


def _journey(node: Json, context: Context) -> Booking:
    journey = _JOURNEYS[_type(node)]
    trip = _at(node, "reservationFor")
    ends, names = _ends(node)
    number = _text(trip, journey.number_field)
    if number.isdigit():
        number = _text(trip, "airline", "iataCode") + number
    route = " → ".join(filter(None, names))
    title = " ".join(filter(None, [tr(journey.name), number, route]))
    start = _moment(trip, "departureTime")
    end = _moment(trip, "arrivalTime") if _text(trip, "arrivalTime") else None
    zones: Sequence[ZoneInfo | None] = ()
    if isinstance(start, datetime):
        arrival = end if isinstance(end, datetime) else start
        places = [replace(_place(each), stop=name) for each, name in zip(ends, names, strict=True)]
        zones = place_zones.of_journey((start, arrival), places, context.zone, by_air=journey.stop == "Airport")
    return _booking(title, _address(ends[0]), (start, end), zones, context)


def _visit(node: Json, context: Context) -> Booking:
    what = _at(node, "reservationFor")
    place = _at(node, "pickupLocation") or _at(what, "location") or what
    name = _text(node, "reservationFor")
    if _type(node) == "LodgingReservation":
        first, last = (_moment(node, f"check{end}Time", f"check{end}Date").isoformat()[:10] for end in ("in", "out"))
        beyond = (date.fromisoformat(last) + DAY).isoformat()
        title = tr("Stay at {name}", name=name) if name else tr("Stay at a hotel")
        return Booking.of(context, title, _address(place), start_date=first, end_date=beyond)
    source = node if _text(node, "startTime") or _text(node, "pickupTime") else what
    start = _moment(source, "startTime", "startDate", "pickupTime")
    end = _moment(source, "endTime", "endDate") if _text(source, "endTime") or _text(source, "endDate") else None
    if _type(node) in _TITLES:
        name = tr(_TITLES[_type(node)], name=name)
    zone = None
    if isinstance(start, datetime):
        visited = replace(_place(place), stop=_text(place, "iataCode").upper())
        zone = place_zones.of_visit(start, visited, context.zone)
    return _booking(name, _address(place), (start, end), (zone, zone), context)


def _place(place: object) -> Place:
    address = _at(place, "address")
    return Place(
        town=_text(address, "addressLocality"),
        country=_text(address, "addressCountry"),
        address=_text(place, "address") if isinstance(address, str) else "",
    )


def _booking(
    title: str, location: str, times: tuple[date, date | None], zones: Sequence[ZoneInfo | None], context: Context
) -> Booking:
    """An end whose zone is not known is left out."""
    start, end = times
    if not isinstance(start, datetime):
        beyond = date.fromordinal((end or start).toordinal()) + DAY
        return Booking.of(context, title, location, start_date=start.isoformat(), end_date=beyond.isoformat())
    zone, end_zone = zones
    if zone is None:
        raise invalid("Its zone cannot be told.")
    ending = {}
    if isinstance(end, datetime) and end_zone:
        ending = {"end": end.isoformat(), "end_zone": end_zone.key}
    return Booking.of(context, title, location, start=start.isoformat(), zone=zone.key, **ending)
