"""/today, /tomorrow and /week."""

from dataclasses import dataclass
from datetime import date
from zoneinfo import ZoneInfo

from tools.calendar import preferences, views
from tools.calendar.mirror.agenda import Agenda
from tools.calendar.model.events import Response
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.timing import overlaps
from tools.calendar.preferences import CalendarAccess
from tools.calendar.read import trips
from tools.calendar.read.picture import week_picture
from tools.core.feature import Request
from tools.core.outbox import outbox
from tools.core.outbox.message import Message, Text, bold, lines
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred, tr
from tools.core.time.times import DAY, midnight, place, show_date
from tools.core.time.zones import OwnerZone

MOST_A_DAY = 40

_REMARKS = {
    # Translators: these three stand in brackets after an event, for how the owner answered its invitation.
    Response.DECLINED: deferred("declined"),
    Response.TENTATIVE: deferred("maybe"),
    Response.UNANSWERED: deferred("not answered"),
}


@dataclass(frozen=True)
class _Listing:
    """The events of one stay, read on its clock."""

    stay: trips.Stay
    found: list[Occurrence]


async def show_days(
    db: Database, agenda: Agenda, zone: OwnerZone, reader: SafeReader, offset: int, days: int, request: Request
) -> None:
    now = db.clock.now()
    stays = trips.stays(await zone.whereabouts(db.read), now)
    first = now.astimezone(stays[0].zone).date() + offset * DAY
    view = await agenda.view()
    listings = []
    gaps = list(view.gaps)
    for stay in stays:
        if span := stay.part_of(midnight(first, stay.zone), midnight(first + days * DAY, stay.zone)):
            in_stay, its_gaps = await agenda.between(view.calendars, *span, stay.zone)
            listings.append(_Listing(stay, in_stay))
            gaps += its_gaps
    found = [each for listing in listings for each in listing.found]
    warnings = [f"⚠️ {gap.with_detail}" for gap in dict.fromkeys(gaps)]
    nothing = tr("Nothing in what I could read.") if warnings else tr("Nothing planned.")
    sections = [each for n in range(days) for each in _day(first + n * DAY, listings, stays[0].zone, nothing)]
    message = Message(
        lines(*sections, "\n".join(warnings) or None, view.hint, between="\n\n"),
        items=list(dict.fromkeys(each.id for each in found))[:50],
        outside=bool(warnings) or any(each.event.outside for each in found),
        private=await preferences.ACCESS.get(db.read) == CalendarAccess.BUSY,
    )
    picture = None
    if days == 7 and await week_picture.WEEK_PICTURE.get(db.read):
        picture = await week_picture.message(db, agenda, reader, view, stays, first)
    async with request.write() as tx:
        # The text comes last, so that what it warns of is in view.
        if picture:
            await outbox.send(tx, picture)
        await request.show(tx, message)


def _day(day: date, listings: list[_Listing], here: ZoneInfo, nothing: str) -> list[Text]:
    """The day on which a trip ends has a second section if anything is planned after that."""
    sections: list[Text] = []
    listed: set[str] = set()
    for listing in listings:
        zone = listing.stay.zone
        span = listing.stay.part_of(midnight(day, zone), midnight(day + DAY, zone))
        if span is None:
            continue
        events = [each for each in listing.found if overlaps(each.span, *span) and each.id not in listed]
        listed.update(each.id for each in events)
        if sections and not events:
            continue
        heading = show_date(day)
        if zone.key != here.key:
            # Translators: a day's heading on a trip. {place} is the city whose clock counts.
            heading = tr("{day} · {place} time", day=heading, place=place(zone))
        rows = [row(each, day, zone) for each in events[:MOST_A_DAY]]
        more = tr("And {number} more.", number=len(events) - len(rows)) if events[MOST_A_DAY:] else None
        sections.append(lines(bold(heading), *(rows or [nothing]), more))
    return sections


def row(occurrence: Occurrence, day: date, zone: ZoneInfo, width: int = 120) -> str:
    event = occurrence.event
    text = f"{_hours(occurrence, day, zone)}  {one_line(views.title(event), width)}"
    if event.location:
        text += f" · {one_line(event.location, width // 2)}"
    if event.response in _REMARKS:
        text += f" ({tr(_REMARKS[event.response])})"
    return text


def _hours(occurrence: Occurrence, day: date, zone: ZoneInfo) -> str:
    first, last = occurrence.span
    start = midnight(day, zone)
    end = midnight(day + DAY, zone)
    if first <= start and last >= end:
        return tr("All day")
    begins = f"{first.astimezone(zone):%H:%M}" if first >= start else "…"
    if first == last:
        return begins
    ends = f"{last.astimezone(zone):%H:%M}" if last <= end else "…"
    return f"{begins}–{ends}"
