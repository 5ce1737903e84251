"""The tools that read the calendar."""

import asyncio
import re
from collections.abc import Container, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from tools.calendar import preferences, views
from tools.calendar.mirror.agenda import Agenda, Family, Gap, View, family
from tools.calendar.model import attendance, free_slots, search
from tools.calendar.model.events import Event
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.free_slots import Span
from tools.calendar.model.timing import Timed
from tools.calendar.preferences import CalendarAccess
from tools.calendar.provider import Provider, gone
from tools.calendar.read import colleagues, items, trips
from tools.calendar.read.colleagues import TheirTime
from tools.core import cursors
from tools.core.caller import Caller
from tools.core.errors import Code, Failure, bad_call, invalid
from tools.core.storage.db import Database, Reader
from tools.core.text.clean import fold, is_address, outside
from tools.core.text.i18n import english
from tools.core.time.hours import parse_hours
from tools.core.time.times import DAY, iso, midnight, parse_bound
from tools.core.time.zones import parse_zone
from tools.core.tool import A, Arguments, Context, Json, ReadTool, Result

LONGEST_SPAN = timedelta(days=400)
PAGE = 50
MOST_GUESTS_SHOWN = 100

_ID = re.compile(r"(e_[0-9a-f]{12})(?:_(\d{8}(?:T\d{6}Z)?))?")


async def find(db: Reader, occurrence_id: str, zone: ZoneInfo) -> tuple[Family, Occurrence]:
    if (parts := _ID.fullmatch(occurrence_id)) and (found := await family(db, parts[1])):
        try:
            if occurrence := await asyncio.to_thread(found.occurrence, parts[2] or "", zone):
                return found, occurrence
        except (ValueError, OverflowError):
            pass  # The slot is no date.
    raise gone()


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def require_details(caller: Caller) -> None:
    if not caller.event_details:
        raise Failure(Code.DENIED, "This needs a token made with --event-details.")


def caveats(view: View, gaps: Sequence[Gap], level: CalendarAccess) -> Json:
    """A gap makes the answer partial. Calendars' and events' names in it may be other people's words."""
    said = [gap.with_detail if level > CalendarAccess.BUSY else gap.sentence for gap in (*view.gaps, *gaps)]
    partial = {"status": "partial", "warnings": [outside(english(each)) for each in said[:10]]} if said else {}
    return partial | ({"note": view.hint} if view.hint else {})


def read_span(since: str, to: str, zone: ZoneInfo) -> tuple[datetime, datetime, ZoneInfo]:
    start = parse_bound(since, zone, "from")
    end = parse_bound(to, zone, "to")
    _check_span(start, end)
    return start, end, zone


def _check_span(start: datetime, end: datetime) -> None:
    if end <= start:
        raise bad_call("to must be after from. It is exclusive, so for one day give the next day's date.")
    if end - start > LONGEST_SPAN:
        raise invalid(f"Ask for at most {LONGEST_SPAN.days} days at a time.")


class SpanArguments(Arguments):
    start: str = Field(alias="from")
    to: str
    zone: str | None = None
    cursor: str | None = None

    def read(self, context: Context) -> tuple[datetime, datetime, ZoneInfo]:
        """Unless a zone is named, each bound is on the clock that the owner will be on then."""
        if self.zone:
            return read_span(self.start, self.to, parse_zone(self.zone))
        stays = trips.stays(context.where, context.now)
        start = trips.bound(self.start, stays, "from")
        end = trips.bound(self.to, stays, "to")
        _check_span(start, end)
        return start, end, context.where.at(max(context.now, start))


class _Reading(ReadTool[A]):
    scope = "calendar:read"

    def __init__(self, db: Database, agenda: Agenda) -> None:
        self._db = db
        self._agenda = agenda


class ListArguments(Arguments):
    start: str | None = Field(None, alias="from")
    to: str | None = None
    zone: str | None = None
    cursor: str | None = None
    query: Annotated[str, Field(max_length=200)] | None = None
    response: Literal["unanswered", "accepted", "tentative", "declined"] | None = None

    def span(self, context: Context, length: timedelta) -> tuple[datetime, datetime, ZoneInfo]:
        """It begins today and lasts `length`, as far as it is not given. Whole days keep a cursor good."""
        zone = parse_zone(self.zone) if self.zone else context.zone
        first = context.now.astimezone(zone).date()
        if self.start:
            first = parse_bound(self.start, zone, "from").astimezone(zone).date()
        elif self.to and (end := parse_bound(self.to, zone, "to")) <= midnight(first, zone):
            first = end.astimezone(zone).date() - length
        bounds = {"from": self.start or str(first), "to": self.to or str(first + length), "zone": self.zone}
        return SpanArguments.model_validate(bounds).read(context)


class CalendarList(_Reading[ListArguments]):
    name = "calendar_list"
    description = (
        "Events between from and to (exclusive, as is end_date). query matches title, place or guests, and needs no"
        " range."
    )
    arguments = ListArguments

    async def read(self, arguments: ListArguments, context: Context) -> Result:
        caller = context.caller
        wanted = search.Wanted(fold(arguments.query or "").split(), arguments.response)
        start, end, zone = arguments.span(context, search.SEARCHED if wanted.is_search else search.LISTED)
        if wanted.is_search:
            # A search would tell by its matches what the titles are.
            await preferences.ACCESS.require(self._db.read, CalendarAccess.READ)
        view = await self._agenda.view(caller.calendars)
        found, gaps = await self._agenda.between(view.calendars, start, end, zone)
        found = wanted.among(found, caller)
        if wanted.words and not (found or arguments.start or arguments.to):
            # Nothing is ahead, so the question may be about the past. The latest come first.
            past, its_gaps = await self._agenda.between(view.calendars, start - search.SEARCHED, start, zone)
            start -= search.SEARCHED
            found = wanted.among(past, caller)[::-1]
            gaps = list(dict.fromkeys([*gaps, *its_gaps]))
        level = await preferences.ACCESS.get(self._db.read)
        more = caveats(view, gaps, level)
        if not (arguments.start and arguments.to):
            more |= {"from": iso(start, zone), "to": iso(end, zone)}
        if wanted.is_search and not arguments.to:
            nearest = search.first_of_each_series(found)
            if len(nearest) < len(found):
                more["left_out"] = f"Only {search.MOST_OF_A_SERIES} of each series are listed. Give a range for others."
            found = nearest
        query = [self.name, start.timestamp(), end.timestamp(), zone.key, wanted.words, wanted.response]
        shown, cursor = cursors.page(found, lambda each: each.position, size=PAGE, query=query, cursor=arguments.cursor)
        listed = items.listed(shown, view.calendars, zone, level, caller)
        if wanted.words and caller.event_details and len(found) == len(shown) == 1:
            listed[0] |= items.description(shown[0].event)
        return Result(listed, cursor, more)


class GetArguments(Arguments):
    id: str
    fields: list[Literal["location", "description", "guests", "link", "reminders"]] = Field(default_factory=list)


class CalendarGet(_Reading[GetArguments]):
    name = "calendar_get"
    description = "More of an event, and its repeat rule."
    arguments = GetArguments

    async def read(self, arguments: GetArguments, context: Context) -> Result:
        db = self._db.read
        if arguments.fields:
            require_details(context.caller)
            await preferences.ACCESS.require(db, CalendarAccess.READ)
        view = await self._agenda.view(context.caller.calendars)
        found, occurrence = await find(db, arguments.id, context.zone)
        if found.calendar not in view.calendars:
            raise gone()
        level = await preferences.ACCESS.get(db)
        shown = items.item(occurrence, context.zone, level, context.caller)
        shown |= _details(occurrence.event, arguments.fields)
        if found.head and found.head.repeat:
            shown["rrule"] = "\n".join(found.head.repeat.rules)
        return Result([shown], more=caveats(view, [], level))


def _details(event: Event, asked: Sequence[str]) -> Json:
    """Guests may be able to edit these even in an event of the owner's, so they are always fenced."""
    texts = {"location": event.location, "description": event.description, "link": event.join_link}
    guests = event.guests[:MOST_GUESTS_SHOWN]
    fields: Json = {name: outside(text) if text else None for name, text in texts.items()}
    fields["guests"] = [{"address": outside(guest.address), "response": guest.response} for guest in guests]
    fields["reminders"] = [{"minutes_before": minutes} for minutes in event.reminders]
    details = {name: fields[name] for name in asked}
    if "guests" in asked and (event.guests_cut or len(guests) < len(event.guests)):
        details["guests_cut"] = True
    return details


class FreeArguments(SpanArguments):
    minutes: Annotated[int, Field(ge=1, le=24 * 60)]
    hours: str | None = None
    people: list[str] = Field(default_factory=list, alias="with", max_length=colleagues.MOST_PEOPLE)


class CalendarFreeSlots(_Reading[FreeArguments]):
    name = "calendar_free_slots"
    description = (
        "Free time in working hours, or in hours (18:00-22:00) on any day. to is exclusive. with: colleagues'"
        " addresses. zone: the other side's. Quote offers as worded."
    )
    arguments = FreeArguments

    def __init__(self, db: Database, agenda: Agenda, providers: Mapping[str, Provider]) -> None:
        super().__init__(db, agenda)
        self._providers = providers

    async def read(self, arguments: FreeArguments, context: Context) -> Result:
        _, _, zone = arguments.read(context)
        db = self._db.read
        length = timedelta(minutes=arguments.minutes)
        people = _people(arguments.people, context.caller)
        own_hours = await self._open_hours(arguments, context)
        open_hours = _in_their_daytime(own_hours, zone) if arguments.zone and not arguments.hours else own_hours
        buffer = await preferences.BUFFER.get(db)
        view = await self._agenda.view(context.caller.calendars, mine_only=True)
        known = await self._agenda.known_people()
        slots = []
        gaps = []
        not_counted = 0
        for owner, windows in open_hours:
            if not windows:
                continue
            # In the owner's zone: that is where their all-day events begin and end.
            first = midnight(windows[0][0].astimezone(owner).date(), owner)
            last = midnight((windows[-1][1] - trips.SECOND).astimezone(owner).date() + DAY, owner)
            found, its_gaps = await self._agenda.between(view.calendars, first - buffer, last + buffer, owner)
            holding, ignored = attendance.holding_time(found, known, owner)
            busy = (each.span for each in holding)
            slots += free_slots.free_slots(windows, busy, buffer, length)
            gaps += its_gaps
            not_counted += ignored
        theirs = TheirTime()
        if people and slots:
            theirs = await colleagues.their_time(self._providers.values(), people, (slots[0][0], slots[-1][1]))
            # The buffer is the owner's own habit.
            slots = free_slots.free_slots(slots, theirs.busy, timedelta(), length)
        query = [self.name, arguments.model_dump(exclude={"cursor"}), zone.key]
        shown, cursor = cursors.page(
            slots, lambda slot: (slot[1].timestamp(),), size=PAGE, query=query, cursor=arguments.cursor
        )
        more = caveats(view, list(dict.fromkeys(gaps)), await preferences.ACCESS.get(db))
        if "status" in more:
            more["message"] = "Not every calendar could be read, so these are not known to be free."
        if theirs.unread:
            more |= _unread(theirs, more)
        if open_hours != own_hours:
            more["daytime"] = _daytime_note(zone, slots)
        if not_counted:
            more["left_out"] = f"{not_counted} unanswered invitations from strangers do not count as busy here."
        if view.among is not None:
            more["note"] = "Only the calendars of this token count here."
        other = zone if arguments.zone else None
        if slots and not arguments.cursor:
            offered = free_slots.offers(slots, length, context.now, other or context.where.at(slots[0][0]))
            more["offers"] = [_offer(span, other, context) for span in offered]
        return Result([_slot(span, other, context) for span in shown], cursor, more)

    async def _open_hours(self, arguments: FreeArguments, context: Context) -> list[tuple[ZoneInfo, list[Span]]]:
        """For each clock that the owner will be on, the times in which to look."""
        start, end, zone = arguments.read(context)
        start = max(start, context.now.replace(second=0, microsecond=0) + timedelta(minutes=1))
        stays = trips.stays(context.where, context.now)
        days: Container[int] = range(7)
        if arguments.hours:
            hours = parse_hours(arguments.hours)
        else:
            hours = await preferences.WORKING_HOURS.get(self._db.read)
            days = await preferences.WORKING_DAYS.get(self._db.read)
        if arguments.hours and arguments.zone:
            parts = [(stay.zone, stay.part_of(start, end)) for stay in stays]
            return [(owner, list(free_slots.open_hours(*span, hours, days, zone))) for owner, span in parts if span]
        return [(stay.zone, windows) for stay, windows in trips.open_hours_by_stay(stays, start, end, hours, days)]


def _people(given: list[str], caller: Caller) -> tuple[str, ...]:
    if not given:
        return ()
    require_details(caller)
    if caller.calendars is not None:
        # The owner's other calendars have addresses too.
        raise Failure(Code.DENIED, "A token that is confined to some calendars cannot ask about other people.")
    addresses = tuple(dict.fromkeys(each.strip().lower() for each in given))
    if not all(map(is_address, addresses)):
        raise bad_call("Give each person in with as a bare mail address, like ann@example.com.")
    return addresses


def _in_their_daytime(hours: list[tuple[ZoneInfo, list[Span]]], zone: ZoneInfo) -> list[tuple[ZoneInfo, list[Span]]]:
    kept = []
    for owner, windows in hours:
        if owner.key == zone.key:
            kept.append((owner, windows))
        else:
            kept.append((owner, free_slots.in_daytime(windows, zone)))
    return kept


def _daytime_note(zone: ZoneInfo, slots: Sequence[Span]) -> str:
    opens, closes = (f"{datetime.min + each:%H:%M}" for each in free_slots.DAYTIME)
    note = f"Only {opens}-{closes} in {zone.key} counts."
    if not slots:
        note += " Give hours, on that clock, to look outside it or outside the owner's working hours."
    return note


def _unread(theirs: TheirTime, said: Json) -> Json:
    sentence = f"The time of {', '.join(theirs.unread)} could not be read, so they are not known to be free."
    message = " ".join(filter(None, (said.get("message"), sentence, english(theirs.reason))))
    return {"status": "partial", "warnings": [*said.get("warnings", ()), sentence], "message": message}


def _slot(span: Span, other: ZoneInfo | None, context: Context) -> Json:
    """Where two zones meet, code does the arithmetic for a mail that offers it."""
    shown = _offer(span, other, context)
    text = shown.pop("text")
    if other and other.key != context.where.at(span[0]).key:
        shown["in_both_zones"] = text
    return shown


def _offer(span: Span, other: ZoneInfo | None, context: Context) -> Json:
    start, end = span
    owner = context.where.at(start)
    zone = other or owner
    text = views.when(Timed(start=start, end=end, zone=zone.key), owner)
    return {"start": iso(start, zone), "end": iso(end, zone), "text": text}
