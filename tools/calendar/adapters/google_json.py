"""Google's calendar and event JSON in our terms, and our patches in Google's."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from tools.calendar.model.event_text import texts
from tools.calendar.model.events import CalendarInfo, Event, Guest, GuestMail, Lock, Patch, Repeat, Response, Role
from tools.calendar.model.timing import AllDay, Timed, Timing
from tools.calendar.provider import guests_cut
from tools.core.ids import fingerprint
from tools.core.text.clean import one_line
from tools.core.time.times import DAY, iso, to_instant
from tools.core.time.zones import zone_names
from tools.core.tool import Json

# A private property that marks an event of ours whose text was copied from other people.
OUTSIDE = "secretaryOutside"

_RESPONSES = {
    "accepted": Response.ACCEPTED,
    "tentative": Response.TENTATIVE,
    "declined": Response.DECLINED,
    "needsAction": Response.UNANSWERED,
}
_LOCKS = {"default": None, "focusTime": None, "outOfOffice": None, "fromGmail": Lock.FROM_MAIL}


def calendar_info(raw: Json) -> CalendarInfo:
    own, primary = raw.get("accessRole") == "owner", bool(raw.get("primary"))
    return CalendarInfo(
        remote=raw["id"],
        name=one_line(raw.get("summaryOverride") or raw.get("summary") or raw["id"], 60),
        role=Role.HIDDEN if not (raw.get("selected") or primary) else Role.MINE if own else Role.SHOW,
        writable=raw.get("accessRole") in ("owner", "writer"),
        own=own,
        primary=primary,
        guest_mail=GuestMail.ON_REQUEST,
        zone=raw.get("timeZone"),
    )


def version(raw: Json) -> str:
    """A series goes by its content: changing one occurrence may renew its etag, and must not outdate the others."""
    if raw.get("recurrence"):
        return fingerprint({name: raw[name] for name in raw.keys() - {"etag", "updated", "sequence"}})[:12]
    return fingerprint(raw.get("etag"))[:12]


def event(raw: Json, calendar: CalendarInfo) -> Event:
    """Raises KeyError, TypeError, ValueError or a Failure for what cannot be read."""
    original = raw.get("originalStartTime") if "recurringEventId" in raw else None
    slot = _timing(original, original, calendar).slot if original else ""
    names: Json = {
        "key": raw.get("recurringEventId", raw["id"]),
        "slot": slot,
        "resource": raw["id"],
        "version": version(raw),
    }
    if raw.get("status") == "cancelled" and original:
        return Event(**names, timing=_timing(original, original, calendar), cancelled=True)
    timing = _timing(raw["start"], raw.get("end") or raw["start"], calendar)
    guests = tuple(
        Guest(
            address=one_line(each.get("email", "").lower(), 254),
            response=_RESPONSES.get(each.get("responseStatus"), Response.UNANSWERED),
            is_owner=bool(each.get("self")),
        )
        for each in raw.get("attendees", ())
    )
    kind, organizer = raw.get("eventType", "default"), raw.get("organizer")
    ours = isinstance(organizer, dict) and organizer.get("self") is True
    lock = _LOCKS.get(kind, Lock.SPECIAL) or (None if ours else Lock.ORGANIZER)
    # Invited through a group, the owner is not on the list and has not answered.
    unlisted = Response.UNANSWERED if lock == Lock.ORGANIZER and calendar.own else None
    answer = next((guest.response for guest in guests if guest.is_owner), unlisted)
    entries = raw.get("conferenceData", {}).get("entryPoints", ())
    conference = [
        raw.get("hangoutLink", ""),
        *(each["uri"] for each in entries if each.get("entryPointType") == "video"),
    ]
    copied = OUTSIDE in raw.get("extendedProperties", {}).get("private", {})
    return Event(
        **names,
        timing=timing,
        repeat=_repeat(raw["recurrence"], timing) if raw.get("recurrence") and not slot else None,
        reminders=tuple(each["minutes"] for each in raw.get("reminders", {}).get("overrides", ())),
        has_meet="hangoutLink" in raw,
        guests=guests,
        guests_cut=bool(raw.get("attendeesOmitted")),
        response=None if ours and answer != Response.DECLINED else answer,
        tentative=raw.get("status") == "tentative",
        free=raw.get("transparency") == "transparent" or kind in ("workingLocation", "birthday"),
        quiet=kind not in ("default", "fromGmail"),
        lock=lock,
        # Others can write to a calendar that is not the primary one, and guests may be allowed to edit.
        outside=bool(lock or copied or raw.get("guestsCanModify")) or not (calendar.own and calendar.primary),
        **texts(raw.get("summary", ""), raw.get("location", ""), raw.get("description", ""), conference),
    )


def _timing(start: Json, end: Json, calendar: CalendarInfo) -> Timing:
    if start.get("date"):
        first = date.fromisoformat(start["date"])
        return AllDay(start_date=first, end_date=max(date.fromisoformat(end["date"]), first + DAY))
    zone, end_zone = (_zone(each.get("timeZone") or start.get("timeZone") or calendar.zone) for each in (start, end))
    begins = to_instant(datetime.fromisoformat(start["dateTime"]), zone)
    ends = max(to_instant(datetime.fromisoformat(end["dateTime"]), end_zone), begins)
    return Timed(start=begins, end=ends, zone=zone.key, end_zone=end_zone.key if end_zone.key != zone.key else None)


def _zone(name: str | None) -> ZoneInfo:
    return ZoneInfo(zone_names().get((name or "").lower(), "UTC"))


def _repeat(lines: list[str], timing: Timing) -> Repeat | None:
    from tools.calendar.ical.times import Zones, read_repeat

    return read_repeat(lines, timing, Zones())


def original_start(slot: str) -> str:
    moment = datetime.fromisoformat(slot)
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z") if moment.tzinfo else moment.date().isoformat()


def changed_fields(patch: Patch, raw: Json, series: Timing | None, request_id: str) -> Json:
    """The fields to send for `patch`, given the event as Google has it now."""
    from tools.calendar.ical.times import repeat_lines

    named = {"summary": patch.title, "location": patch.location, "description": patch.description}
    body: Json = {name: text for name, text in named.items() if text is not None}
    if patch.timing:
        for name, moment in zip(("start", "end"), _moments(patch.timing), strict=True):
            # A patch merges, so the keys of the other kind of time must be cleared.
            body[name] = dict.fromkeys(raw.get(name, {})) | moment
    if patch.repeat is not None and (timing := patch.timing or series):
        body["recurrence"] = repeat_lines(patch.repeat, timing)
        if "start" not in body and "dateTime" in raw["start"] and "timeZone" not in raw["start"]:
            body["start"], body["end"] = _moments(timing)  # A series must name its zone.
    attendees = raw.get("attendees", [])
    if patch.response:
        answer = next(theirs for theirs, ours in _RESPONSES.items() if ours == patch.response)
        # With `attendeesOmitted` Google takes only the owner's own entry, and leaves the other guests alone.
        body |= {
            "attendees": [each | {"responseStatus": answer} for each in attendees if each.get("self")],
            "attendeesOmitted": True,
        }
    elif patch.add_guests or patch.remove_guests:
        if raw.get("attendeesOmitted"):
            raise guests_cut()
        kept = [each for each in attendees if each.get("email", "").lower() not in patch.remove_guests]
        there = {each.get("email", "").lower() for each in kept}
        body["attendees"] = [*kept, *({"email": address} for address in patch.add_guests if address not in there)]
    if patch.meet:
        body["conferenceData"] = {
            "createRequest": {"requestId": request_id, "conferenceSolutionKey": {"type": "hangoutsMeet"}}
        }
    if patch.free:
        body["transparency"] = "transparent"
    return body


def _moments(timing: Timing) -> tuple[Json, Json]:
    if isinstance(timing, AllDay):
        return {"date": timing.start_date.isoformat()}, {"date": timing.end_date.isoformat()}
    ends = (timing.start, timing.zone), (timing.end, timing.end_zone or timing.zone)
    start, end = ({"dateTime": iso(moment, ZoneInfo(zone)), "timeZone": zone} for moment, zone in ends)
    return start, end
