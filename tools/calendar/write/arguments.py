"""The arguments of the calendar's write tools, and the patch that they mean."""

from datetime import datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from tools.calendar.model.events import LONGEST_COMMENT, LONGEST_DESCRIPTION, LONGEST_TITLE, Event, Patch, Repeat
from tools.calendar.model.timing import AllDay, Timed, Timing, length
from tools.core.errors import Failure, bad_call, invalid
from tools.core.text.clean import clean, is_address, one_line
from tools.core.text.i18n import tr
from tools.core.time.recurrence import RepeatRule
from tools.core.time.times import DAY, parse_date, parse_time, to_instant
from tools.core.time.zones import parse_zone
from tools.core.tool import Context, WriteArguments

Line = Annotated[str, Field(max_length=LONGEST_TITLE)]
ScopeName = Literal["this", "following", "all"]


class EventFields(WriteArguments):
    start: str | None = None
    end: str | None = None
    start_date: str | None = None
    end_date: str | None = None
    zone: str | None = None
    end_zone: str | None = None
    location: Line | None = None
    description: Annotated[str, Field(max_length=LONGEST_DESCRIPTION)] | None = None
    rrule: Line | None = None
    guests: list[str] = Field(default_factory=list)
    meet: bool = False
    busy: bool | None = None
    hold: bool | None = None
    alert_minutes: int | None = None
    calendar: str | None = None


class CreateArguments(EventFields):
    title: Line


class UpdateArguments(EventFields):
    id: str
    version: str
    scope: ScopeName | None = None
    title: Line | None = None
    add_guests: list[str] = Field(default_factory=list)
    remove_guests: list[str] = Field(default_factory=list)


class DeleteArguments(WriteArguments):
    id: str
    version: str
    scope: ScopeName | None = None


class RsvpArguments(WriteArguments):
    id: str
    response: Literal["accepted", "tentative", "declined"]
    scope: ScopeName | None = None
    comment: Annotated[str, Field(max_length=LONGEST_COMMENT)] | None = None


def patch_of(fields: CreateArguments | UpdateArguments, current: Timing | None, context: Context) -> Patch:
    if fields.title is not None and not one_line(fields.title):
        raise invalid(tr("An event needs a title."))
    if isinstance(fields, UpdateArguments):
        added = fields.add_guests
        removed = fields.remove_guests
    else:
        added = []
        removed = []
    return Patch(
        title=None if fields.title is None else one_line(fields.title),
        timing=_timing(fields, current, context),
        repeat=Repeat(rules=(str(RepeatRule.parse(fields.rrule)),)) if fields.rrule else None,
        location=None if fields.location is None else one_line(fields.location),
        description=None if fields.description is None else clean(fields.description).strip(),
        # `guests` only ever adds: a list from a model must not be able to shorten the real one.
        add_guests=_addresses([*fields.guests, *added]),
        remove_guests=_addresses(removed),
        meet=fields.meet,
        busy=fields.busy,
    )


def with_usual_busy(patch: Patch, before: Event | None) -> Patch:
    """Unless the patch says, a new all-day event is free, and a free one that gets hours blocks them."""
    if patch.busy_after is not None:
        return patch
    if before is None and isinstance(patch.timing, AllDay):
        return patch.model_copy(update={"busy": False})
    if before and before.free and isinstance(before.timing, AllDay) and isinstance(patch.timing, Timed):
        return patch.model_copy(update={"busy": True})
    return patch


def _addresses(given: list[str]) -> tuple[str, ...]:
    addresses = tuple(dict.fromkeys(each.strip().lower() for each in given))
    if not all(map(is_address, addresses)):
        hint = "Give each guest as a bare mail address, like ann@example.com."
        raise invalid(tr("I need a mail address for each guest."), hint=hint)
    return addresses


def _timing(fields: EventFields, current: Timing | None, context: Context) -> Timing | None:
    """What is not given stays: a new start alone keeps the event's length."""
    timed = fields.start or fields.end
    all_day = fields.start_date or fields.end_date
    if timed and all_day:
        raise bad_call("Give start and end, or start_date and end_date, not both.")
    if all_day:
        return _all_day(fields, current if isinstance(current, AllDay) else None)
    if timed:
        return _timed(fields, current if isinstance(current, Timed) else None, context)
    if current is None or fields.zone or fields.end_zone:
        raise _no_times(hint="Give start and end, or start_date and end_date for whole days.")
    return None


def _no_times(hint: str) -> Failure:
    return invalid(tr("I need to know when it starts and ends."), hint=hint)


def _all_day(fields: EventFields, current: AllDay | None) -> AllDay:
    if fields.start_date:
        start = parse_date(fields.start_date, "start_date")
    elif current:
        start = current.start_date
    else:
        raise _no_times(hint="end_date needs a start_date.")
    if fields.end_date:
        end = parse_date(fields.end_date, "end_date")
    elif current:
        end = start + length(current)
    else:
        end = start + DAY
    if end <= start:
        hint = "end_date must be after start_date. It is exclusive, so one day ends on the next."
        raise invalid(tr("Its end was not after its start."), hint=hint)
    return AllDay(start_date=start, end_date=end)


def _timed(fields: EventFields, current: Timed | None, context: Context) -> Timed:
    if fields.start:
        zone = context.zone_for(fields.zone, fields.start, "start")
    else:
        zone = context.zone_for(fields.zone, fields.end, "end")
    end_zone = parse_zone(fields.end_zone) if fields.end_zone else zone
    if fields.start and fields.end_zone and not fields.zone and zone.key == end_zone.key:
        # A trip counts from the start of its first day, but the journey there leaves from where the owner was before.
        day_before = to_instant(parse_time(fields.start, "start"), zone) - DAY
        zone = context.where.at(max(context.now, day_before))
    start, end = _instants(fields, current, zone, end_zone)
    # An event that is only moved goes on repeating in its own zone.
    if current and not (fields.zone or fields.end_zone):
        return current.model_copy(update={"start": start, "end": end})
    return Timed(start=start, end=end, zone=zone.key, end_zone=end_zone.key if end_zone.key != zone.key else None)


def _instants(
    fields: EventFields, current: Timed | None, zone: ZoneInfo, end_zone: ZoneInfo
) -> tuple[datetime, datetime]:
    if fields.start:
        start = to_instant(parse_time(fields.start, "start"), zone)
    elif current:
        start = current.start
    else:
        raise _no_times(hint="Give both start and end.")
    if fields.end:
        end = to_instant(parse_time(fields.end, "end"), end_zone)
    elif current:
        end = start + length(current)
    else:
        raise _no_times(hint="Give both start and end.")
    if end < start:
        raise invalid(tr("Its end was before its start."), hint="end must not be before start.")
    return start.replace(microsecond=0), end.replace(microsecond=0)
