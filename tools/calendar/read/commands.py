"""/today, /tomorrow and /week."""

from datetime import date
from zoneinfo import ZoneInfo

from tools.calendar import preferences, views
from tools.calendar.mirror.agenda import Agenda
from tools.calendar.model.events import Response
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.timing import overlaps
from tools.calendar.preferences import CalendarAccess
from tools.core.feature import Request
from tools.core.outbox.message import Message, Text, bold, lines
from tools.core.storage.db import Database
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred, tr
from tools.core.time.times import DAY, midnight, show_date

MOST_A_DAY = 40

_REMARKS = {
    Response.DECLINED: deferred("declined"),
    Response.TENTATIVE: deferred("maybe"),
    Response.UNANSWERED: deferred("not answered"),
}


async def show_days(db: Database, agenda: Agenda, offset: int, days: int, request: Request) -> None:
    zone = request.zone
    first = db.clock.now().astimezone(zone).date() + offset * DAY
    view = await agenda.view()
    found, gaps = await agenda.between(view.calendars, midnight(first, zone), midnight(first + days * DAY, zone), zone)
    warnings = [f"⚠️ {gap.sentence} {gap.detail}".strip() for gap in (*view.gaps, *gaps)]
    nothing = "Nothing in what I could read." if warnings else "Nothing planned."
    sections = [_day(first + n * DAY, found, zone, nothing) for n in range(days)]
    message = Message(
        lines(*sections, "\n".join(warnings) or None, view.hint, between="\n\n"),
        items=[each.id for each in found[:50]],
        outside=bool(warnings) or any(each.event.outside for each in found),
        private=await preferences.ACCESS.get(db.read) == CalendarAccess.BUSY,
    )
    await request.reply(message)


def _day(day: date, found: list[Occurrence], zone: ZoneInfo, nothing: str) -> Text:
    start = midnight(day, zone)
    end = midnight(day + DAY, zone)
    rows = [row(each, day, zone) for each in found if overlaps(each.span, start, end)]
    more = f"And {len(rows) - MOST_A_DAY} more." if rows[MOST_A_DAY:] else None
    return lines(bold(show_date(day)), *(rows[:MOST_A_DAY] or [nothing]), more)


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
