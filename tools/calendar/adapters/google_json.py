"""Google's calendar and event JSON in our terms, and our patches in Google's."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timezone
from zoneinfo import ZoneInfo

from tools.calendar.model.event_text import texts
from tools.calendar.model.events import (
    LONGEST_COMMENT,
    CalendarInfo,
    Event,
    Guest,
    GuestMail,
    Lock,
    Patch,
    Repeat,
    Response,
    Role,
)
from tools.calendar.model.free_slots import Span
from tools.calendar.model.rough_span import ANY_TIME, RoughSpan
from tools.calendar.model.timing import AllDay, Timed, Timing
from tools.calendar.provider import guests_cut
from tools.core.errors import invalid
from tools.core.ids import fingerprint
from tools.core.text.clean import one_line
from tools.core.text.i18n import tr
from tools.core.time.defined_zones import fixed_offset, fixed_zone, is_defined, zone_by_key
from tools.core.time.times import DAY, iso, to_instant
from tools.core.time.zones import by_offset_or_rule, zone_names
from tools.core.tool import Json

# A private property that marks an event of ours whose text was copied from other people.
OUTSIDE = "secretaryOutside"
HOLD = "secretaryHold"

_RESPONSES = {
    "accepted": Response.ACCEPTED,
    "tentative": Response.TENTATIVE,
    "declined": Response.DECLINED,
    "needsAction": Response.UNANSWERED,
}
_NO_PERSONS = ("@group.calendar.google.com", "@import.calendar.google.com")
_LOCKS = {"default": None, "focusTime": None, "outOfOffice": None, "fromGmail": Lock.FROM_MAIL}


def calendar_infos(listed: Sequence[Json]) -> list[CalendarInfo]:
    # The id of a primary calendar is its owner's address.
    owner = next((raw["id"].lower() for raw in listed if raw.get("primary")), "")
    return [_calendar_info(raw, _is_own(raw, owner)) for raw in listed]


def _is_own(raw: Json, owner: str) -> bool:
    """The role "owner" only lets one manage a calendar. Whose it is, `dataOwner` says, or a primary one's id."""
    if raw.get("primary"):
        return True
    if raw.get("accessRole") != "owner":
        return False
    if "dataOwner" in raw:
        return bool(raw["dataOwner"].lower() == owner)
    is_a_persons = "@" in raw["id"] and "#" not in raw["id"] and not raw["id"].endswith(_NO_PERSONS)
    return not is_a_persons


def _calendar_info(raw: Json, own: bool) -> CalendarInfo:
    return CalendarInfo(
        remote=raw["id"],
        name=one_line(raw.get("summaryOverride") or raw.get("summary") or raw["id"], 60),
        role=_role(raw, own),
        writable=raw.get("accessRole") in ("owner", "writer", "writerWithoutPrivateAccess"),
        own=own,
        primary=bool(raw.get("primary")),
        guest_mail=GuestMail.ON_REQUEST,
        zone=raw.get("timeZone"),
    )


def _role(raw: Json, own: bool) -> Role:
    if not (raw.get("selected") or raw.get("primary")):
        return Role.HIDDEN
    if own:
        return Role.MINE
    return Role.SHOW


def version(raw: Json) -> str:
    """A series goes by its content: changing one occurrence may renew its etag, and must not outdate the others."""
    if raw.get("recurrence"):
        return fingerprint({name: raw[name] for name in raw.keys() - {"etag", "updated", "sequence"}})[:12]
    return fingerprint(raw.get("etag"))[:12]


def event(raw: Json, calendar: CalendarInfo) -> Event:
    """Raises KeyError, TypeError, ValueError or a Failure for what cannot be read."""
    names: Json = {"key": raw.get("recurringEventId", raw["id"]), "resource": raw["id"], "version": version(raw)}
    if "recurringEventId" in raw and (start := raw.get("originalStartTime")):
        original = _timing(start, start, calendar)
        names["slot"] = original.slot
        if raw.get("status") == "cancelled":
            return Event(**names, timing=original, cancelled=True)
    timing = _timing(raw["start"], raw.get("end") or raw["start"], calendar)
    repeat = None
    if raw.get("recurrence") and "slot" not in names:
        repeat = _repeat(raw["recurrence"], timing)
    guests = tuple(_guest(attendee, calendar) for attendee in raw.get("attendees", ()))
    # In someone else's calendar, an invitation that they have not answered is nothing to go by: anyone can send one.
    is_doubtful = not calendar.own and _lock(raw) == Lock.ORGANIZER and _holders_answer(raw) == Response.UNANSWERED
    kind = raw.get("eventType", "default")
    found = Event(
        **names,
        timing=timing,
        repeat=repeat,
        reminders=tuple(each["minutes"] for each in raw.get("reminders", {}).get("overrides", ())),
        has_meet="hangoutLink" in raw,
        guests=guests,
        organizer=_inviter(raw),
        creator=_creator(raw.get("creator", {})),
        guests_cut=bool(raw.get("attendeesOmitted")),
        response=_response(raw, calendar),
        comment=_own_comment(raw) if calendar.own else "",
        tentative=raw.get("status") == "tentative" or is_doubtful,
        free=raw.get("transparency") == "transparent" or kind == "birthday",
        quiet=kind not in ("default", "fromGmail") or is_doubtful,
        lock=_lock(raw),
        outside=_is_outside(raw, calendar),
        birthday_of=_birthday_of(raw.get("birthdayProperties", {})),
        **texts(raw.get("summary", ""), raw.get("location", ""), raw.get("description", ""), _conference_links(raw)),
    )
    return found.held_as(one_line(private_properties(raw).get(HOLD, ""), 40))


def private_properties(raw: Json) -> Json:
    return dict(raw.get("extendedProperties", {}).get("private", {}))


def _own_comment(raw: Json) -> str:
    own = (each.get("comment", "") for each in raw.get("attendees", ()) if each.get("self"))
    return one_line(next(own, ""), LONGEST_COMMENT)


def _guest(attendee: Json, calendar: CalendarInfo) -> Guest:
    """`self` marks the calendar that holds this copy, whoever is reading it."""
    return Guest(
        address=one_line(attendee.get("email", "").lower(), 254),
        response=_RESPONSES.get(attendee.get("responseStatus", ""), Response.UNANSWERED),
        is_owner=calendar.own and bool(attendee.get("self")),
        name=one_line(attendee.get("displayName", ""), 100),
    )


def _birthday_of(properties: Json) -> str:
    """Anniversaries have the same type of event."""
    if properties.get("type", "birthday") != "birthday":
        return ""
    return one_line(properties.get("contact", ""), 100)


def _owner_organizes(raw: Json) -> bool:
    organizer = raw.get("organizer")
    return isinstance(organizer, dict) and organizer.get("self") is True


def _inviter(raw: Json) -> str:
    organizer = raw.get("organizer")
    if not isinstance(organizer, dict) or _owner_organizes(raw):
        return ""
    return one_line(str(organizer.get("email", "")).lower(), 254)


def _creator(creator: Json) -> str:
    if creator.get("self"):
        return ""
    return one_line(creator.get("email", "").lower(), 254)


def _lock(raw: Json) -> Lock | None:
    if by_kind := _LOCKS.get(raw.get("eventType", "default"), Lock.SPECIAL):
        return by_kind
    if _owner_organizes(raw):
        return None
    return Lock.ORGANIZER


def _holders_answer(raw: Json) -> Response | None:
    for attendee in raw.get("attendees", ()):
        if attendee.get("self"):
            return _RESPONSES.get(attendee.get("responseStatus", ""), Response.UNANSWERED)
    return None


def _response(raw: Json, calendar: CalendarInfo) -> Response | None:
    answer = _holders_answer(raw)
    if not calendar.own:
        # It is not the owner's answer. But what has been declined takes nobody's time.
        return answer if answer == Response.DECLINED else None
    if answer is None and _lock(raw) == Lock.ORGANIZER:
        # Invited through a group, the owner is not on the list and has not answered.
        return Response.UNANSWERED
    if _owner_organizes(raw) and answer != Response.DECLINED:
        return None
    return answer


def _is_outside(raw: Json, calendar: CalendarInfo) -> bool:
    """Others can write to a calendar that is not the primary one, and guests may be allowed to edit."""
    copied = OUTSIDE in private_properties(raw)
    return bool(_lock(raw) or copied or raw.get("guestsCanModify")) or not (calendar.own and calendar.primary)


def _conference_links(raw: Json) -> list[str]:
    entries = raw.get("conferenceData", {}).get("entryPoints", ())
    return [raw.get("hangoutLink", ""), *(each["uri"] for each in entries if each.get("entryPointType") == "video")]


def _timing(start: Json, end: Json, calendar: CalendarInfo) -> Timing:
    if start.get("date"):
        first = date.fromisoformat(start["date"])
        return AllDay(start_date=first, end_date=max(date.fromisoformat(end["date"]), first + DAY))
    zone, end_zone = (_zone(each, start.get("timeZone") or calendar.zone) for each in (start, end))
    begins = to_instant(datetime.fromisoformat(start["dateTime"]), zone)
    ends = max(to_instant(datetime.fromisoformat(end["dateTime"]), end_zone), begins)
    return Timed(start=begins, end=ends, zone=zone.key, end_zone=end_zone.key if end_zone.key != zone.key else None)


def _zone(moment: Json, default: str | None) -> ZoneInfo:
    name = moment.get("timeZone") or default or "UTC"
    if known := zone_names().get(name.lower()):
        return ZoneInfo(known)
    if zone := by_offset_or_rule(name):
        return zone
    # The time's own offset at least keeps a series on its weekdays.
    offset = datetime.fromisoformat(moment["dateTime"]).utcoffset()
    return fixed_zone(offset) if offset else ZoneInfo("UTC")


def rough_span_of(raw: Json) -> RoughSpan:
    """For an event that cannot be read."""
    from tools.calendar.ical import times
    from tools.core.ical.document import Component

    try:
        lines = [str(line) for line in raw.get("recurrence", ())]
        for field, name in (("start", "DTSTART"), ("end", "DTEND"), ("originalStartTime", "RECURRENCE-ID")):
            if moment := raw.get(field):
                lines.append(f"{name}:{moment.get('date') or moment['dateTime']}")
    except (KeyError, TypeError, AttributeError):
        return ANY_TIME
    return times.rough_span_of(Component("VEVENT", lines))


def _repeat(lines: list[str], timing: Timing) -> Repeat | None:
    from tools.calendar.ical.times import read_repeat
    from tools.core.ical.zones import Zones

    return read_repeat(lines, timing, Zones())


def original_start(slot: str) -> str:
    moment = datetime.fromisoformat(slot)
    if moment.tzinfo:
        return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")
    return moment.date().isoformat()


def changed_fields(patch: Patch, raw: Json, series: Timing | None, request_id: str) -> Json:
    """The fields to send for `patch`, given the event as Google has it now."""
    named = {"summary": patch.title, "location": patch.location, "description": patch.description}
    body: Json = {name: text for name, text in named.items() if text is not None}
    body |= _time_fields(patch, raw, series)
    if patch.response:
        body |= _response_fields(patch, raw)
    elif patch.add_guests or patch.remove_guests:
        body["attendees"] = _attendees(patch, raw)
    if patch.meet:
        body["conferenceData"] = {
            "createRequest": {"requestId": request_id, "conferenceSolutionKey": {"type": "hangoutsMeet"}}
        }
    if patch.busy_after is not None:
        body["transparency"] = "opaque" if patch.busy_after else "transparent"
    return body | _mark_fields(patch, raw)


def _mark_fields(patch: Patch, raw: Json) -> Json:
    fields: Json = {}
    marks: Json = {}
    if patch.outside:
        marks[OUTSIDE] = "true"
    if patch.hold is not None:
        marks[HOLD] = patch.hold or None
        fields["status"] = "tentative" if patch.hold else "confirmed"
        # Google's own apps must not ring for a hold either. Reminders that were set by hand stay.
        if not raw.get("reminders", {}).get("overrides"):
            fields["reminders"] = {"useDefault": not patch.hold}
    if marks:
        fields["extendedProperties"] = {"private": private_properties(raw) | marks}
    return fields


def _time_fields(patch: Patch, raw: Json, series: Timing | None) -> Json:
    from tools.calendar.ical.times import repeat_lines

    fields: Json = {}
    repeats = bool(patch.repeat or raw.get("recurrence"))
    if patch.timing:
        for name, moment in zip(("start", "end"), _moments(patch.timing, repeats), strict=True):
            # A patch merges, so the keys of the other kind of time must be cleared.
            fields[name] = dict.fromkeys(raw.get(name, {})) | moment
    if patch.repeat is not None and (timing := patch.timing or series):
        fields["recurrence"] = repeat_lines(patch.repeat, timing)
        if not patch.timing and "dateTime" in raw["start"] and "timeZone" not in raw["start"]:
            fields["start"], fields["end"] = _moments(timing, repeats)  # A series must name its zone.
    return fields


def _response_fields(patch: Patch, raw: Json) -> Json:
    """With `attendeesOmitted` Google takes only the owner's own entry, and leaves the other guests alone."""
    answer = {"responseStatus": next(theirs for theirs, ours in _RESPONSES.items() if ours == patch.response)}
    if patch.comment is not None:
        answer["comment"] = patch.comment
    own = [each | answer for each in raw.get("attendees", []) if each.get("self")]
    if not own and _owner_organizes(raw):
        # An event that was made through the API does not list its organizer among the guests.
        return {"attendees": [*_attendees(patch, raw), {"email": raw["organizer"]["email"], **answer}]}
    return {"attendees": own, "attendeesOmitted": True}


def _attendees(patch: Patch, raw: Json) -> list[Json]:
    if raw.get("attendeesOmitted"):
        raise guests_cut()
    kept = [each for each in raw.get("attendees", []) if each.get("email", "").lower() not in patch.remove_guests]
    there = {each.get("email", "").lower() for each in kept}
    return [*kept, *({"email": address} for address in patch.add_guests if address not in there)]


def _moments(timing: Timing, repeats: bool) -> tuple[Json, Json]:
    if isinstance(timing, AllDay):
        return {"date": timing.start_date.isoformat()}, {"date": timing.end_date.isoformat()}
    ends = (timing.start, timing.zone), (timing.end, timing.end_zone or timing.zone)
    start, end = (
        {"dateTime": iso(moment, zone_by_key(zone)), "timeZone": _zone_name(zone, repeats)} for moment, zone in ends
    )
    return start, end


def _zone_name(key: str, repeats: bool) -> str:
    if not is_defined(key):
        return key
    if not repeats:
        return "UTC"
    if (offset := fixed_offset(key)) is not None:
        return str(timezone(offset)).replace("UTC", "GMT")
    raise invalid(
        tr(
            "This series repeats in a time zone of its file's own, which Google cannot hold."
            " Put the file in the workspace's calendar folder instead."
        )
    )


def busy_times(answer: Json, address: str) -> list[Span] | None:
    """From a free/busy answer. None unless all of it was read: an empty list beside errors does not mean free."""
    members = [address]
    if group := answer.get("groups", {}).get(address):
        members = group.get("calendars", [])
        if group.get("errors") or not members:
            return None
    spans = []
    for member in members:
        entry = answer.get("calendars", {}).get(member)
        if entry is None or entry.get("errors"):
            return None
        for period in entry.get("busy", ()):
            start, end = (datetime.fromisoformat(period[name]).astimezone(UTC) for name in ("start", "end"))
            spans.append((start, end))
    return spans
