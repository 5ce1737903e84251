"""From iCalendar text to our events. One bad event is named and skipped."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from icalendar.prop import vDuration

from tools.calendar.ical.times import REPEAT_NAMES, read_repeat, read_timing, rough_span_of
from tools.calendar.model.event_text import Texts, about_event, texts
from tools.calendar.model.events import Event, Guest, Lock, Onward, Response
from tools.calendar.model.expansion import has_slot
from tools.calendar.model.rough_span import RoughSpan
from tools.calendar.model.timing import Timed, slot_of
from tools.calendar.provider import Resource
from tools.core.errors import Failure, invalid
from tools.core.ical import document
from tools.core.ical.document import Component, address_in, name_of, parse_line
from tools.core.ical.zones import Zones
from tools.core.ids import fingerprint
from tools.core.text.clean import is_address, one_line
from tools.core.text.i18n import joined, tr

# Marks an event of ours whose text was copied from other people.
OUTSIDE = "X-SECRETARY-OUTSIDE"
HOLD = "X-SECRETARY-HOLD"
BUSY_STATUS = "X-MICROSOFT-CDO-BUSYSTATUS"
RESPONSES = {
    "ACCEPTED": Response.ACCEPTED,
    "TENTATIVE": Response.TENTATIVE,
    "DECLINED": Response.DECLINED,
    "NEEDS-ACTION": Response.UNANSWERED,
}
# The only lines of a calendar itself that bear on how its events read.
CALENDAR_LINES = ("METHOD", "X-WR-CALNAME", "X-WR-TIMEZONE")
_CONFERENCE = ("CONFERENCE", "X-GOOGLE-CONFERENCE", "X-MICROSOFT-SKYPETEAMSMEETINGURL")


@dataclass(frozen=True)
class Parsed:
    """An event, and where it stands in its file."""

    event: Event
    component: Component
    calendar: Component


@dataclass(frozen=True)
class _Unread:
    sentence: str
    span: RoughSpan


class _Lines:
    """An event's lines by name, so that each is looked at once."""

    def __init__(self, component: Component) -> None:
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        for line in component.lines:
            self._by_name[name_of(line)].append(line)

    def all(self, *names: str) -> list[str]:
        return [line for name in names for line in self._by_name[name]]

    def text(self, name: str) -> str:
        if lines := self._by_name[name]:
            return parse_line(lines[0]).value
        return ""

    def texts(self) -> Texts:
        conference = map(self.text, _CONFERENCE)
        return texts(self.text("SUMMARY"), self.text("LOCATION"), self.text("DESCRIPTION"), conference)

    @property
    def sequence(self) -> int:
        written = self.text("SEQUENCE")
        if written.isdecimal() and len(written) < 18:
            return int(written)
        return 0

    @property
    def is_free(self) -> bool:
        return self.text("TRANSP").upper() == "TRANSPARENT" or self.text(BUSY_STATUS).upper() == "FREE"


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
            return Resource(skipped=[joined(": ", [label, failure.message])])
        found = self.resource_of(calendars, label)
        if not all(calendar.closed for calendar in calendars):
            found.skipped.append(joined(": ", [label, tr("The end is missing.")]))
        return found

    def resource_of(self, calendars: list[Component], label: str) -> Resource:
        parsed, unread = self._read_all(calendars)
        sentences = [joined(": ", [label, each.sentence]) for each in unread]
        return Resource([each.event for each in parsed], sentences, [each.span for each in unread])

    def events(self, calendars: list[Component]) -> tuple[list[Parsed], list[str]]:
        """The events that could be read, and a sentence for each other one."""
        parsed, unread = self._read_all(calendars)
        return parsed, [each.sentence for each in unread]

    def family(self, calendars: list[Component], key: str) -> list[Parsed]:
        """The event with that key and its changed occurrences. No other is read."""
        parsed, _ = self._read_all(calendars, key)
        return [each for each in parsed if each.event.key == key]

    def _read_all(self, calendars: list[Component], key: str | None = None) -> tuple[list[Parsed], list[_Unread]]:
        parsed: list[Parsed] = []
        skipped: list[_Unread] = []
        for calendar in calendars:
            for each in self._events_of(calendar, key):
                if isinstance(each, Parsed):
                    parsed.append(each)
                else:
                    skipped.append(each)
        return list(_with_handovers(parsed)), skipped

    def _events_of(self, calendar: Component, key: str | None) -> Iterator[Parsed | _Unread]:
        known = Zones.of(calendar, self.floating_zone)
        owner = self.owner(calendar)
        withdrawn = any(line.upper().endswith(":CANCEL") for line in calendar.named("METHOD"))
        heads: dict[str, Event] = {}
        wanted = [each for each in calendar.parts("VEVENT") if key is None or _may_have_key(each, key)]
        # Series first: a changed occurrence is read in the terms of its series.
        for component in sorted(wanted, key=lambda each: bool(each.named("RECURRENCE-ID"))):
            try:
                event = self._event(component, known.for_event(component), owner, heads)
                if withdrawn or _is_left_over(event, heads.get(event.key)):
                    event = event.model_copy(update={"cancelled": True})
            except Failure as failure:
                yield _skipped(component, failure.message)
                continue
            except (ValueError, OverflowError, TypeError):
                yield _skipped(component, tr("A date or a line in it is malformed."))
                continue
            yield Parsed(event, component, calendar)
            if not event.slot and event.sequence >= heads.get(event.key, event).sequence:
                heads[event.key] = event

    def owner(self, calendar: Component) -> set[str]:
        """Google names an exported calendar after its owner's address."""
        name = "".join(line.partition(":")[2] for line in calendar.named("X-WR-CALNAME")).strip().lower()
        if is_address(name) and not self.outside:
            return {*self.addresses, name}
        return set(self.addresses)

    def _event(self, component: Component, known: Zones, owner: set[str], heads: dict[str, Event]) -> Event:
        if not component.closed:
            # Translators: an event's text in a file is cut off. It is not about the time at which the event ends.
            raise invalid(tr("Its end is missing."))
        found = _Lines(component)
        timing = read_timing(component, known)
        key = found.text("UID") or fingerprint([found.text("SUMMARY"), timing.slot])[:32]
        head = heads.get(key)
        slot, onward = _place_in_series(found, known, head)
        repeat = None if slot else read_repeat(found.all(*REPEAT_NAMES), timing, known)
        guests = tuple(_guests(found.all("ATTENDEE"), owner))
        lock = None
        response = None
        organizer = ""
        if (organizers := found.all("ORGANIZER")) and address_in(organizers[0]) not in owner:
            organizer = address_in(organizers[0])
            lock = Lock.ORGANIZER
            response = _answer(guests, organizer, bool(owner))
        elif any(guest.is_owner and guest.response == Response.DECLINED for guest in guests):
            response = Response.DECLINED
        status = found.text("STATUS").upper()
        event = Event(
            key=key,
            slot=slot,
            resource=self.resource,
            sequence=found.sequence,
            timing=timing,
            repeat=repeat,
            onward=onward,
            reminders=tuple(_reminders(component)),
            guests=guests,
            organizer=organizer,
            response=response,
            cancelled=status == "CANCELLED" or bool(head and head.cancelled),
            tentative=status == "TENTATIVE",
            free=found.is_free,
            lock=lock,
            outside=bool(self.outside or lock or found.all(OUTSIDE)),
            **found.texts(),
        )
        return event.held_as(one_line(found.text(HOLD), 40)).with_content_version()


def _may_have_key(component: Component, key: str) -> bool:
    """One with no UID gets its key when it is read."""
    try:
        return component.text("UID") in ("", key)
    except ValueError:
        return False


def _skipped(component: Component, reason: str) -> _Unread:
    named = component.named("SUMMARY") or component.named("UID") or [""]
    title = named[0].partition(":")[2]
    return _Unread(about_event(title, reason), rough_span_of(component))


def _place_in_series(found: _Lines, known: Zones, head: Event | None) -> tuple[str, Onward | None]:
    """The slot of a changed occurrence, and its series if it changes all later ones too."""
    lines = found.all("RECURRENCE-ID")
    if not lines:
        return "", None
    original = parse_line(lines[0])
    if head and isinstance(head.timing, Timed):
        # The slot is a time, even if this one occurrence takes the whole day.
        known = replace(known, whole_days=False)
    moment = known.read(original)
    if head is None:
        return _own_slot(moment), None
    onward = None
    if head.repeat and original.parameters.get("RANGE", "").upper() == "THISANDFUTURE":
        onward = Onward(series=head.timing, repeat=head.repeat)
    return slot_of(head.timing, moment), onward


def _guests(lines: list[str], owner: set[str]) -> Iterator[Guest]:
    for line in lines:
        address = address_in(line)
        parameters = parse_line(line).parameters if address else {}
        response = RESPONSES.get(parameters.get("PARTSTAT", "").upper(), Response.UNANSWERED)
        name = one_line(parameters.get("CN", ""), 100)
        yield Guest(address=address, response=response, is_owner=address in owner, name=name)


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
