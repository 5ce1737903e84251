"""An occurrence as a tool's caller gets it."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.calendar.model.attendance import own_response
from tools.calendar.model.events import Calendar, Event, Response
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.timing import AllDay, Timing, at_slot
from tools.calendar.preferences import CalendarAccess
from tools.calendar.provider import LOCAL
from tools.core.caller import Caller
from tools.core.text.catalogues import WEEKDAYS
from tools.core.text.clean import clip, outside
from tools.core.time.times import iso
from tools.core.tool import Json

# In a list. A longer one is mostly a link or dial-in numbers.
LONGEST_LOCATION = 120
LONGEST_DESCRIPTION = 1000
FEW = 5


def item(occurrence: Occurrence, zone: ZoneInfo, level: CalendarAccess, caller: Caller) -> Json:
    event = occurrence.event
    shown: Json = {"id": occurrence.id}
    if occurrence.slot:
        shown["series_id"] = occurrence.event_id
        if original := _original_start(occurrence, zone):
            shown["original_start"] = original
    if event.hold:
        shown["hold"] = True
    shown |= {
        "version": event.version,
        "calendar": occurrence.calendar.info.name,
        "title": _title(occurrence, level),
        "status": _status(event),
        "weekday": WEEKDAYS[occurrence.span[0].astimezone(zone).weekday()],
        "timing": _timing(occurrence.timing, zone),
    }
    if caller.rights.is_outsider:
        shown["time_source"] = _time_source(occurrence)
    if level == CalendarAccess.BUSY:
        return shown
    if answer := own_response(occurrence):
        shown["response"] = answer
    if caller.event_details and event.location:
        shown["location"] = _fenced(clip(event.location, LONGEST_LOCATION), event)
    if caller.event_details and event.organizer:
        shown["organizer"] = outside(event.organizer)
    return shown


def listed(
    found: Sequence[Occurrence], among: Sequence[Calendar], zone: ZoneInfo, level: CalendarAccess, caller: Caller
) -> list[Json]:
    """Our own model pays for a list on every later call, so it gets a long one without what is usual."""
    shown = [item(each, zone, level, caller) for each in found]
    if caller.rights.is_outsider or len(shown) <= FEW:
        return shown
    main = [calendar for calendar in among if calendar.info.primary and calendar.provider != LOCAL]
    for occurrence, each in zip(found, shown, strict=True):
        if each["status"] == "confirmed":
            del each["status"]
        if main == [occurrence.calendar]:
            del each["calendar"]
    return shown


def description(event: Event) -> Json:
    """For a search's only hit."""
    if not event.description:
        return {}
    text = event.description
    if len(text) > LONGEST_DESCRIPTION:
        text = f"{text[:LONGEST_DESCRIPTION]}\n[Cut here. calendar_get has all of it.]"
    return {"description": _fenced(text, event)}


def _fenced(text: str, event: Event) -> str:
    """Guests may be able to edit it even in an event of the owner's."""
    return outside(text) if event.outside or event.others else text


def _title(occurrence: Occurrence, level: CalendarAccess) -> str:
    if level == CalendarAccess.BUSY:
        return "Busy" if occurrence.busy else "Not busy"
    if occurrence.event.outside:
        return outside(occurrence.event.title)
    return occurrence.event.title


def _status(event: Event) -> str:
    if event.response == Response.DECLINED:
        return "declined"
    if event.tentative or event.response in (Response.TENTATIVE, Response.UNANSWERED):
        return "tentative"
    return "confirmed"


def _time_source(occurrence: Occurrence) -> str:
    if not occurrence.slot:
        return "event"
    if occurrence.event.slot:
        return "override"
    return "rule"


def _timing(timing: Timing, zone: ZoneInfo) -> Json:
    if isinstance(timing, AllDay):
        return timing.model_dump(mode="json") | {"zone": zone.key}
    return {"kind": "timed", "start": iso(timing.start, zone), "end": iso(timing.end, zone), "zone": zone.key}


def _original_start(occurrence: Occurrence, zone: ZoneInfo) -> str | None:
    """Where the series had put it, if it has been moved."""
    if not occurrence.event.slot:
        return None
    if len(occurrence.slot) == len("20270131"):
        day = datetime.fromisoformat(occurrence.slot).date()
        if occurrence.timing.slot == occurrence.slot:
            return None
        return day.isoformat()
    stored = occurrence.event.timing
    if isinstance(stored, AllDay):
        original = datetime.fromisoformat(occurrence.slot)
    else:
        original = at_slot(stored, occurrence.slot).span(zone)[0]
    if original == occurrence.span[0]:
        return None
    return iso(original, zone)
