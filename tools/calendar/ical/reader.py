"""From iCalendar text to our events. One bad event is named and skipped."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from icalendar.prop import vDuration

from tools.calendar.ical.times import REPEAT_NAMES, Zones, read_repeat, read_timing
from tools.calendar.model.event_text import texts
from tools.calendar.model.events import Event, Guest, Lock, Onward, Response
from tools.calendar.model.expansion import has_slot
from tools.calendar.model.timing import slot_of
from tools.calendar.provider import Resource
from tools.core.errors import Failure, invalid
from tools.core.ical import document, zones
from tools.core.ical.document import Component, name_of, parse_line
from tools.core.ids import fingerprint
from tools.core.text.clean import is_address, one_line

# Marks an event of ours whose text was copied from other people.
OUTSIDE = "X-SECRETARY-OUTSIDE"
RESPONSES = {
    "ACCEPTED": Response.ACCEPTED,
    "TENTATIVE": Response.TENTATIVE,
    "DECLINED": Response.DECLINED,
    "NEEDS-ACTION": Response.UNANSWERED,
}
_CONFERENCE = ("CONFERENCE", "X-GOOGLE-CONFERENCE", "X-MICROSOFT-SKYPETEAMSMEETINGURL")


@dataclass(frozen=True)
class Parsed:
    """An event, and where it stands in its file."""

    event: Event
    component: Component
    calendar: Component


@dataclass(frozen=True)
class EventReader:
    resource: str = ""
    # The owner's addresses, by which their own events and answers are known.
    addresses: Collection[str] = ()
    # All of the text is other people's.
    outside: bool = False
    floating_zone: ZoneInfo | None = None

    def read(self, content: bytes, label: str) -> Resource:
        try:
            calendars = document.parse(content)
        except Failure as failure:
            return Resource(skipped=[f"{label}: {failure.message}"])
        parsed, skipped = self.events(calendars)
        if not all(calendar.closed for calendar in calendars):
            skipped.append("The end is missing.")
        return Resource([each.event for each in parsed], [f"{label}: {reason}" for reason in skipped])

    def events(self, calendars: list[Component]) -> tuple[list[Parsed], list[str]]:
        parsed, skipped = [], []
        for calendar in calendars:
            known, owner = self.zones(calendar), self.owner(calendar)
            components = [child for child in calendar.children if child.name == "VEVENT"]
            withdrawn = any(line.upper().endswith(":CANCEL") for line in calendar.named("METHOD"))
            heads: dict[str, Event] = {}
            # Series first: a changed occurrence is read in the terms of its series.
            for component in sorted(components, key=lambda each: bool(each.named("RECURRENCE-ID"))):
                try:
                    event = self._event(component, known, owner, heads)
                    if withdrawn or _is_left_over(event, heads.get(event.key)):
                        event = event.model_copy(update={"cancelled": True})
                    parsed.append(Parsed(event, component, calendar))
                except (Failure, ValueError, OverflowError, TypeError) as error:
                    reason = error.message if isinstance(error, Failure) else "A date or a line in it is malformed."
                    title = "".join((component.named("SUMMARY") or component.named("UID"))[:1]).partition(":")[2]
                    skipped.append(f"“{one_line(title, 60)}”: {reason}")
                    continue
                if not event.slot and event.sequence >= heads.get(event.key, event).sequence:
                    heads[event.key] = event
        return list(_with_handovers(parsed)), skipped

    def zones(self, calendar: Component) -> Zones:
        definitions, default = [child for child in calendar.children if child.name == "VTIMEZONE"], self.floating_zone
        with suppress(Failure, ValueError):
            if name := calendar.text("X-WR-TIMEZONE"):
                return Zones(definitions, zones.resolve(name, definitions, 2025), shows_utc=True)
        return Zones(definitions, default)

    def owner(self, calendar: Component) -> set[str]:
        """Google names an exported calendar after its owner's address."""
        name = "".join(line.partition(":")[2] for line in calendar.named("X-WR-CALNAME")).strip().lower()
        return {*self.addresses, *([name] if is_address(name) and not self.outside else [])}

    def _event(self, component: Component, known: Zones, owner: set[str], heads: dict[str, Event]) -> Event:
        if not component.closed:
            raise invalid("Its end is missing.")
        by_name: defaultdict[str, list[str]] = defaultdict(list)
        for line in component.lines:
            by_name[name_of(line)].append(line)

        def text(name: str) -> str:
            return parse_line(by_name[name][0]).value if by_name[name] else ""

        timing = read_timing(component, known)
        key = text("UID") or fingerprint([text("SUMMARY"), timing.slot])[:32]
        slot, onward, head = "", None, heads.get(key)
        if original := next(map(parse_line, by_name["RECURRENCE-ID"]), None):
            moment = known.read(original)
            slot = slot_of(head.timing, moment) if head else _own_slot(moment)
            if head and head.repeat and original.parameters.get("RANGE", "").upper() == "THISANDFUTURE":
                onward = Onward(series=head.timing, repeat=head.repeat)
        guests = tuple(_guests(by_name["ATTENDEE"], owner))
        theirs = bool(by_name["ORGANIZER"]) and address_in(by_name["ORGANIZER"][0]) not in owner
        status = text("STATUS").upper()
        return Event(
            key=key,
            slot=slot,
            resource=self.resource,
            sequence=int(text("SEQUENCE")) if text("SEQUENCE").isdecimal() and len(text("SEQUENCE")) < 18 else 0,
            timing=timing,
            repeat=None
            if slot
            else read_repeat((line for name in REPEAT_NAMES for line in by_name[name]), timing, known),
            onward=onward,
            reminders=tuple(_reminders(component)),
            guests=guests,
            response=_answer(guests, address_in(by_name["ORGANIZER"][0]), bool(owner)) if theirs else None,
            cancelled=status == "CANCELLED" or bool(head and head.cancelled),
            tentative=status == "TENTATIVE",
            free=text("TRANSP").upper() == "TRANSPARENT" or text("X-MICROSOFT-CDO-BUSYSTATUS").upper() == "FREE",
            lock=Lock.ORGANIZER if theirs else None,
            outside=self.outside or theirs or bool(by_name[OUTSIDE]),
            **texts(text("SUMMARY"), text("LOCATION"), text("DESCRIPTION"), map(text, _CONFERENCE)),
        ).with_content_version()


def address_in(line: str) -> str:
    """Empty if it cannot be read. Apple gives a path as the value, and the address as a parameter."""
    try:
        found = parse_line(line)
    except ValueError:
        return ""
    address = found.value.lower().removeprefix("mailto:")
    return one_line(address if "@" in address else found.parameters.get("EMAIL", address).lower(), 254)


def _guests(lines: list[str], owner: set[str]) -> Iterator[Guest]:
    for line in lines:
        address = address_in(line)
        answer = parse_line(line).parameters.get("PARTSTAT", "").upper() if address else ""
        yield Guest(address=address, response=RESPONSES.get(answer, Response.UNANSWERED), is_owner=address in owner)


def _reminders(component: Component) -> Iterator[int]:
    for alarm in component.children:
        with suppress(ValueError):  # A trigger at a fixed time is not so many minutes before.
            if alarm.name == "VALARM":
                yield int(-vDuration.from_ical(alarm.text("TRIGGER").upper()).total_seconds() // 60)


def _is_left_over(changed: Event, series: Event | None) -> bool:
    """Some programs leave a changed occurrence in the file when a later version of its series drops it."""
    if not (changed.slot and series and series.repeat and changed.sequence < series.sequence):
        return False
    return changed.slot in series.repeat.excluded or not has_slot(series.timing, series.repeat, changed.slot)


def _answer(guests: tuple[Guest, ...], organizer: str, owner_is_known: bool) -> Response | None:
    """The owner's answer to someone else's event. Not being on its list, they have given none."""
    if own := next((guest for guest in guests if guest.is_owner), None):
        return own.response
    # With no address to go by, the owner may be any guest who has said yes.
    maybe = not owner_is_known and any(g.response == Response.ACCEPTED and g.address != organizer for g in guests)
    return Response.UNANSWERED if guests and not maybe else None


def _own_slot(moment: date | datetime) -> str:
    if not isinstance(moment, datetime):
        return f"{moment:%Y%m%d}"
    return f"{moment.astimezone(UTC) if moment.tzinfo else moment:%Y%m%dT%H%M%SZ}"


def _with_handovers(parsed: list[Parsed]) -> Iterator[Parsed]:
    """A series, and each change to all later occurrences, ends where the next such change begins."""
    handovers = defaultdict(list)
    for each in parsed:
        if each.event.onward:
            handovers[each.event.key].append(each.event.slot)
    for each in parsed:
        if later := [slot for slot in handovers.get(each.event.key, ()) if slot > each.event.slot]:
            each = Parsed(each.event.model_copy(update={"yields_at": min(later)}), each.component, each.calendar)
        yield each
