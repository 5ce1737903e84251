"""Our writes as edits to iCalendar text. Each takes a file's bytes and gives its new bytes, or None if it is empty."""

import json
from dataclasses import dataclass
from datetime import datetime

from tools.calendar.ical.reader import BUSY_STATUS, HOLD, OUTSIDE, RESPONSES, EventReader, Parsed
from tools.calendar.ical.times import REPEAT_NAMES, TIME_NAMES, repeat_lines, start_line, timing_lines
from tools.calendar.model.events import Event, Patch, Repeat
from tools.calendar.model.expansion import has_slot
from tools.calendar.model.timing import AllDay, Timed, Timing, at_slot, carried
from tools.calendar.provider import Target, conflict, gone
from tools.core.errors import invalid
from tools.core.ical import document, zones
from tools.core.ical.document import Component, address_in, text_line, with_parameter
from tools.core.text.i18n import tr

_HEADER = ["VERSION:2.0", "PRODID:-//secretary//EN"]
_TEXTS = {"SUMMARY": "title", "LOCATION": "location", "DESCRIPTION": "description"}


@dataclass(frozen=True)
class Editor:
    reader: EventReader
    now: datetime

    def create(self, key: str, patch: Patch, *, outside: bool) -> bytes:
        lines = [f"UID:{key}"]
        if outside:
            lines.append(f"{OUTSIDE}:TRUE")
        event = Component("VEVENT", lines)
        calendar = Component("VCALENDAR", list(_HEADER), [event])
        assert patch.timing is not None
        self._patch(calendar, event, patch, patch.timing)
        return document.serialize([calendar])

    def branch(self, content: bytes, key: str, series: Event, patch: Patch) -> bytes:
        found = self._find(document.parse(content), series)[series.slot]
        event = found.component.copy()
        event.put(["UID", "SEQUENCE", "CREATED"], [f"UID:{key}"])
        definitions = found.calendar.parts("VTIMEZONE")
        calendar = Component("VCALENDAR", [*_HEADER, *found.calendar.named("X-WR-TIMEZONE")], [*definitions, event])
        self._patch(calendar, event, patch, series.timing)
        return document.serialize([calendar])

    def copy(self, content: bytes, key: str, head: Event) -> bytes:
        """The event and its changed occurrences as a file of their own, under a new key."""
        rows = self._find(_whole(document.parse(content)), head)
        origin = rows[head.slot].calendar
        events = []
        for row in rows.values():
            event = row.component.copy()
            event.put(["UID"], [f"UID:{key}"])
            if row.event.outside:
                event.put([OUTSIDE], [f"{OUTSIDE}:TRUE"])
            events.append(event)
        header = [*_HEADER, *origin.named("X-WR-TIMEZONE")]
        calendar = Component("VCALENDAR", header, [*origin.parts("VTIMEZONE"), *events])
        for event, row in zip(events, rows.values(), strict=True):
            self._stamp(calendar, event, row.event.timing, revised=False)
        return document.serialize([calendar])

    def check_unchanged(self, content: bytes, event: Event) -> None:
        self._find(document.parse(content), event)

    def update(self, content: bytes, target: Target, patch: Patch) -> bytes:
        calendars = _whole(document.parse(content))
        rows = self._find(calendars, target.event)
        found = rows[target.event.slot]
        if target.slot or patch.repeat is not None:
            _write_as_days(found)
        if target.slot and not target.event.slot:
            if target.slot in rows:
                raise conflict()
            timing = at_slot(found.event.timing, target.slot)
            own = found.component.copy()
            own.put([*REPEAT_NAMES, *TIME_NAMES], [start_line("RECURRENCE-ID", timing), *timing_lines(timing)])
            found.calendar.children.append(own)
            self._patch(found.calendar, own, patch, timing)
        else:
            self._patch(found.calendar, found.component, patch, found.event.timing)
            if not target.slot:
                for changed in (row for slot, row in rows.items() if slot):
                    self._follow_series(changed, found.event, patch)
        return document.serialize(calendars)

    def delete(self, content: bytes, target: Target) -> tuple[bytes | None, str]:
        """Also returns what `restore` needs."""
        calendars = _whole(document.parse(content))
        rows = self._find(calendars, target.event)
        calendar = rows[target.event.slot].calendar
        removed = self._remove(calendars, target)
        exclusion = None
        if target.slot and (head := rows.get("")):
            exclusion = start_line("EXDATE", at_slot(head.event.timing, target.slot))
            _write_as_days(head)
            head.component.lines.append(exclusion)
            self._stamp(calendar, head.component, head.event.timing)
        kept = Component("VCALENDAR", calendar.lines, [*calendar.parts("VTIMEZONE"), *removed])
        record = {
            "key": target.event.key,
            "slot": target.slot,
            "exclusion": exclusion,
            "removed": document.serialize([kept]).decode(),
        }
        if all(child.name == "VTIMEZONE" for each in calendars for child in each.children):
            return None, json.dumps(record)
        return document.serialize(calendars), json.dumps(record)

    def _remove(self, calendars: list[Component], target: Target) -> list[Component]:
        removed = []
        for each in self.reader.family(calendars, target.event.key):
            if target.slot in ("", each.event.slot):
                each.calendar.children.remove(each.component)
                removed.append(each.component)
        return removed

    def restore(self, content: bytes | None, deleted: str) -> bytes:
        record = json.loads(deleted)
        [removed] = document.parse(record["removed"].encode())
        if content is None and not record["exclusion"]:
            return document.serialize([removed])
        calendars = _whole(document.parse(content)) if content else []
        rows = {each.event.slot: each for each in self.reader.family(calendars, record["key"])}
        if record["slot"] in rows:
            raise conflict()
        if record["exclusion"]:
            self._include_again(rows.get(""), record["slot"])
        calendars[0].children += removed.parts("VEVENT")
        return document.serialize(calendars)

    def _include_again(self, head: Parsed | None, slot: str) -> None:
        if head is None:
            raise conflict()
        repeat = head.event.repeat or Repeat()
        excluded = tuple(each for each in repeat.excluded if each != slot)
        patch = Patch(repeat=repeat.model_copy(update={"excluded": excluded}))
        self._patch(head.calendar, head.component, patch, head.event.timing)

    def _find(self, calendars: list[Component], expected: Event) -> dict[str, Parsed]:
        """The event's rows by slot, once the expected one is known to be unchanged."""
        family = self.reader.family(calendars, expected.key)
        rows = {each.event.slot: each for each in sorted(family, key=lambda each: each.event.sequence)}
        if expected.slot not in rows:
            raise gone()
        if rows[expected.slot].event.version != expected.version:
            raise conflict()
        for each in family:
            if not each.component.named("UID"):
                each.component.lines.append(text_line("UID", expected.key))
        return rows

    def _follow_series(self, changed: Parsed, series: Event, patch: Patch) -> None:
        """A changed occurrence follows its series, but keeps its own time and texts. It goes if its slot does."""
        timing = patch.timing or series.timing
        slot = carried(changed.event.slot, series.timing, timing)
        if patch.repeat is not None and not has_slot(timing, patch.repeat, slot):
            changed.calendar.children.remove(changed.component)
            return
        changed.component.put(["RECURRENCE-ID"], [start_line("RECURRENCE-ID", at_slot(timing, slot))])
        own = [field for field in _TEXTS.values() if getattr(changed.event, field) != getattr(series, field)]
        rest = patch.model_copy(update=dict.fromkeys(["timing", "repeat", *own]))
        self._patch(changed.calendar, changed.component, rest, changed.event.timing)

    def _patch(self, calendar: Component, event: Component, patch: Patch, timing: Timing) -> None:
        _patch_texts(event, patch)
        if patch.busy_after is not None:
            _mark_busy(event, patch.busy_after)
        if patch.hold is not None:
            _mark_hold(event, patch.hold)
        if patch.outside:
            event.put([OUTSIDE], [f"{OUTSIDE}:TRUE"])
        if patch.timing:
            timing = patch.timing
            event.put(TIME_NAMES, timing_lines(timing))
            if isinstance(timing, Timed):
                event.put(zones.ALL_DAY_FLAGS, [])
        if patch.repeat is not None:
            event.put(REPEAT_NAMES, repeat_lines(patch.repeat, timing))
        _patch_guests(event, patch, self.reader.owner(calendar))
        self._stamp(calendar, event, timing, revised=not patch.response)

    def _stamp(self, calendar: Component, event: Component, timing: Timing | None, *, revised: bool = True) -> None:
        """Only the organizer's changes count up the sequence."""
        sequence = event.text("SEQUENCE")
        if revised:
            known = bool(event.named("DTSTAMP"))
            event.put(["SEQUENCE"], [f"SEQUENCE:{int(sequence) + 1 if sequence.isdecimal() else int(known)}"])
        event.put(
            ["DTSTAMP", "LAST-MODIFIED"], [f"{name}:{self.now:%Y%m%dT%H%M%SZ}" for name in ("DTSTAMP", "LAST-MODIFIED")]
        )
        defined = {child.text("TZID") for child in calendar.children if child.name == "VTIMEZONE"}
        if isinstance(timing, Timed) and not timing.floating:
            for zone in {timing.zone, timing.end_zone or timing.zone} - {"UTC"}:
                if zones.tzid_of(zone) not in defined:
                    calendar.children.insert(0, zones.definition(zone, timing.start.year))


def _patch_texts(event: Component, patch: Patch) -> None:
    for name, field in _TEXTS.items():
        text = getattr(patch, field)
        if text is None:
            continue
        event.put([name], [text_line(name, text)] if text else [])
        if name == "DESCRIPTION":
            # Outlook would go on showing its HTML copy of the old description.
            event.put(["X-ALT-DESC"], [])


def _write_as_days(series: Parsed) -> None:
    """Outlook's whole days are written as times, and the dates that we add to a series must be of its start's kind."""
    event = series.event
    if event.repeat and isinstance(event.timing, AllDay) and "T" in series.component.text("DTSTART").upper():
        lines = [*timing_lines(event.timing), *repeat_lines(event.repeat, event.timing)]
        series.component.put([*TIME_NAMES, *REPEAT_NAMES], lines)


def _mark_busy(event: Component, busy: bool) -> None:
    event.put(["TRANSP"], ["TRANSP:OPAQUE" if busy else "TRANSP:TRANSPARENT"])
    # Outlook's own line would go on making it free.
    if busy and event.text(BUSY_STATUS).upper() == "FREE":
        event.put([BUSY_STATUS], [f"{BUSY_STATUS}:BUSY"])


def _mark_hold(event: Component, hold: str) -> None:
    event.put([HOLD, "STATUS"], [text_line(HOLD, hold), "STATUS:TENTATIVE"] if hold else ["STATUS:CONFIRMED"])


def _list_organizer(event: Component, owner: set[str]) -> None:
    """An organizer's answer needs a line among the guests, which not every app writes."""
    guests = set(map(address_in, event.named("ATTENDEE")))
    if not guests or guests & owner:
        return
    if not owner:
        raise invalid(tr("I do not know your address in this calendar, so I cannot note your answer."))
    organizer = next(map(address_in, event.named("ORGANIZER")), min(owner))
    if organizer in owner:
        event.lines.append(f"ATTENDEE:mailto:{organizer}")


def _patch_guests(event: Component, patch: Patch, owner: set[str]) -> None:
    if patch.response:
        _list_organizer(event, owner)
    answers = {ours: theirs for theirs, ours in RESPONSES.items()}
    guests = []
    for line in event.named("ATTENDEE"):
        if patch.response and address_in(line) in owner:
            guests.append(with_parameter(line, "PARTSTAT", answers[patch.response]))
        elif address_in(line) not in patch.remove_guests:
            guests.append(line)
    event.put(["ATTENDEE"], guests)


def _whole(calendars: list[Component]) -> list[Component]:
    if not all(calendar.closed for calendar in calendars):
        raise invalid(tr("The end of that event's file is missing, so I will not write to it."))
    return calendars
