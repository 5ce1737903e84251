"""The events of an attached iCalendar file, as lines that a model can read."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from icalendar import vDuration

from tools.core.errors import Failure, invalid
from tools.core.ical import document
from tools.core.ical.document import Component, Property, address_in, parse_line
from tools.core.ical.zones import Zones
from tools.core.text.clean import one_line
from tools.core.text.i18n import tr
from tools.core.time.times import DAY
from tools.mail.letter import Invitation

MAX_CHARACTERS = 1_000_000

_METHODS = {"REQUEST": "An invitation.", "CANCEL": "A cancellation.", "REPLY": "An answer to an invitation."}
_TIMES = {"DTSTART": "Starts", "DTEND": "Ends", "DUE": "Due", "RECURRENCE-ID": "Instead of"}
_DATE_LISTS = {"RDATE": "Also on", "EXDATE": "Except on"}
_PEOPLE = {"ORGANIZER": "Organizer", "ATTENDEE": "Guest"}
_TEXTS = {"LOCATION": "Where", "STATUS": "Status", "URL": "Link", "DESCRIPTION": "Notes"}


def describe(source: str) -> str:
    """Raises ValueError for a file that is broken."""
    if len(source) > MAX_CHARACTERS:
        raise invalid(tr("This file is too large to read."))
    try:
        calendars = document.parse(_in_a_calendar(source).encode())
    except Failure:
        raise ValueError from None
    blocks = []
    for calendar in calendars:
        if events := calendar.parts("VEVENT", "VTODO"):
            zones = Zones.of(calendar)
            blocks.append(_METHODS.get(calendar.text("METHOD").upper(), ""))
            blocks += ["\n".join(_lines(event, zones.for_event(event))) for event in events]
    if not blocks:
        raise invalid(tr("This calendar file has no events in it."))
    return "\n\n".join(filter(None, blocks))


def request_in(source: bytes) -> Invitation | None:
    """The event that the file asks its reader to answer, or calls off."""
    with suppress(Failure, ValueError, OverflowError):
        for calendar in document.parse(source):
            events = calendar.parts("VEVENT")
            method = calendar.text("METHOD").upper()
            if method not in ("REQUEST", "CANCEL") or not events:
                continue
            event = events[0]
            if method == "CANCEL" and event.named("RECURRENCE-ID"):
                continue
            sequence = event.text("SEQUENCE")[:9]
            if start := event.first("DTSTART"):
                return Invitation(
                    uid=one_line(event.text("UID"), 300),
                    title=one_line(event.text("SUMMARY"), 300),
                    start=Zones.of(calendar).for_event(event).read(start).isoformat(),
                    repeats=bool(event.named("RRULE", "RDATE")),
                    cancels=method == "CANCEL",
                    sequence=int(sequence) if sequence.isdecimal() else 0,
                    organizer=one_line("".join(map(address_in, event.named("ORGANIZER")[:1])), 300),
                )
    return None


def _in_a_calendar(source: str) -> str:
    """Some booking systems attach a bare event."""
    if source.lstrip().upper().startswith("BEGIN:VEVENT"):
        return f"BEGIN:VCALENDAR\n{source}\nEND:VCALENDAR"
    return source


def _lines(event: Component, zones: Zones) -> Iterator[str]:
    noun = "Task" if event.name == "VTODO" else "Event"
    title = " ".join(map(_text, event.named("SUMMARY")[:1]))
    yield f"{noun}: {one_line(title) or '(no title)'}"
    yield from _times(event, zones)
    for name, label in _PEOPLE.items():
        for line in event.named(name):
            yield one_line(f"{label}: {_person(line)}")
    for name, label in _TEXTS.items():
        for line in event.named(name):
            if text := _text(line):
                yield f"{label}: {text}"


def _times(event: Component, zones: Zones) -> Iterator[str]:
    for name, label in _TIMES.items():
        for found in _properties(event, name):
            yield f"{label}: {_when(found.value, found, zones, is_end=name == 'DTEND')}"
    for found in _properties(event, "DURATION"):
        yield f"Lasts: {vDuration.from_ical(found.value.upper())}"
    for found in _properties(event, "RRULE"):
        yield f"Repeats: {found.value}"
    for name, label in _DATE_LISTS.items():
        for found in _properties(event, name):
            starts = (period.partition("/")[0] for period in found.value.split(",") if period.strip())
            yield f"{label}: {'; '.join(_when(start, found, zones) for start in starts)}"


def _properties(event: Component, name: str) -> list[Property]:
    return [parse_line(line) for line in event.named(name)]


def _text(line: str) -> str:
    """A line with broken parameters is given as it stands, so that it does not cost the whole event."""
    try:
        return parse_line(line).value
    except ValueError:
        return line.partition(":")[2]


def _person(line: str) -> str:
    try:
        parameters = parse_line(line).parameters
    except ValueError:
        return line.rpartition(":")[2]
    person = f"{parameters.get('CN', '')} <{address_in(line)}>"
    if "PARTSTAT" in parameters:
        return f"{person} ({parameters['PARTSTAT'].lower()})"
    return person


def _when(text: str, found: Property, zones: Zones, *, is_end: bool = False) -> str:
    tzid = found.parameters.get("TZID")
    try:
        moment = zones.moment(text, tzid)
    except Failure:
        return f"{Zones().moment(text, None):%a %Y-%m-%d %H:%M} ({tzid}, an unknown time zone)"
    if isinstance(moment, datetime):
        return f"{moment:%a %Y-%m-%d %H:%M} ({_zone(moment, tzid)})"
    if is_end:
        # The file names the day after an all-day event's last.
        moment -= DAY
    return f"{moment:%a %Y-%m-%d} (all day)"


def _zone(moment: datetime, tzid: str | None) -> str:
    if moment.tzinfo is None:
        return "local time"
    if tzid in (None, str(moment.tzinfo)):
        return str(moment.tzinfo)
    # A name of the sender's own making says nothing of its offset.
    return f"{tzid}: {timezone(moment.utcoffset() or timedelta())}, as in {moment.tzinfo}"
