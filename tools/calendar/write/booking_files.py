"""The bookings in a mail's .ics part. It runs in the reader process."""

from contextlib import suppress
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from tools.calendar.write import ics_import
from tools.calendar.write.bookings import MOST_IN_A_MAIL, Booking
from tools.core.errors import Failure

if TYPE_CHECKING:
    from tools.calendar.ical.reader import Parsed
    from tools.core.ical.document import Component

_BOOKING_METHODS = ("", "PUBLISH", "REQUEST", "CANCEL")


def in_file(content: bytes, zone: ZoneInfo) -> list[Booking]:
    """A series comes before its changed occurrences. Answers to invitations are left out."""
    from tools.calendar.ical import reader
    from tools.core.ical import document

    found = []
    with suppress(Failure):
        calendars = [each for each in document.parse(content) if _method(each) in _BOOKING_METHODS]
        for calendar in calendars:
            if _method(calendar) == "CANCEL":
                _fill_in_starts(calendar)
        parsed, _ = reader.EventReader(outside=True, floating_zone=zone).events(calendars)
        for each in parsed[: 10 * MOST_IN_A_MAIL]:
            if booking := _booking(each):
                found.append(booking)
    return found


def _method(calendar: "Component") -> str:
    return calendar.text("METHOD").upper()


def _fill_in_starts(calendar: "Component") -> None:
    """A cancellation need not say when its event is, but the reader takes no event without a start."""
    for event in calendar.parts("VEVENT"):
        if event.named("DTSTART"):
            continue
        start = "DTSTART:19700101"
        for line in event.named("RECURRENCE-ID"):
            start = "DTSTART" + line[len("RECURRENCE-ID") :]
        event.put(["DTSTART"], [start])


def _booking(parsed: "Parsed") -> Booking | None:
    event = parsed.event
    original = parsed.component.first("RECURRENCE-ID")
    onward = original is not None and original.parameters.get("RANGE", "").upper() == "THISANDFUTURE"
    if not event.cancelled:
        if onward:
            return None
        ics_import.check(event)
    # An invitation without a SEQUENCE is the first version. A plain file without one does not count its versions.
    is_counted = bool(event.organizer or parsed.component.named("SEQUENCE"))
    return Booking(
        reference=event.key,
        slot=event.slot,
        onward=onward,
        patch=ics_import.patch_for(event, ()),
        cancelled=event.cancelled,
        sequence=event.sequence if is_counted else None,
        organizer=event.organizer,
    )
