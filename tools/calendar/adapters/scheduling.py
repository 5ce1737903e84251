"""What a CalDAV server has noted in an event about the messages that it sends for it (RFC 6638, 7.1 and 7.3)."""

from tools.calendar.ical.reader import EventReader
from tools.calendar.model.delivery import Deliveries, Delivery
from tools.core.ical import document
from tools.core.ical.document import address_in, parse_line


def read(content: bytes, reader: EventReader, key: str, slot: str) -> Deliveries:
    """For the occurrence in `slot`, or else for the whole event."""
    parsed, _ = reader.events(document.parse(content))
    family = [each for each in parsed if each.event.key == key]
    # The last word is the occurrence's own, and before it the series'.
    family.sort(key=lambda each: (each.event.slot == slot, not each.event.slot))
    guests = {}
    organizer = Delivery.UNCONFIRMED
    for each in family:
        for line in each.component.named("ATTENDEE"):
            guests[address_in(line)] = _delivery(line)
        for line in each.component.named("ORGANIZER"):
            organizer = _delivery(line)
    return Deliveries(guests, organizer)


def _delivery(line: str) -> Delivery:
    if not address_in(line):
        return Delivery.UNCONFIRMED
    parameters = parse_line(line).parameters
    if parameters.get("SCHEDULE-AGENT", "SERVER").upper() != "SERVER":
        return Delivery.NOT_TRIED
    codes = parameters.get("SCHEDULE-STATUS", "").replace(" ", "").split(",")
    if any(code.startswith(("3.", "4.", "5.")) for code in codes):
        return Delivery.FAILED
    # 1.0 is a message that still waits.
    if all(code.startswith(("1.1", "1.2", "2.")) for code in codes):
        return Delivery.SENT
    return Delivery.UNCONFIRMED
