"""The calendar's part of the brief."""

from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.calendar import views
from tools.calendar.mirror.agenda import Agenda
from tools.calendar.model.events import Response, Role
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.timing import Timed, overlaps
from tools.calendar.read import commands
from tools.core.errors import Failure
from tools.core.text.clean import one_line
from tools.core.text.i18n import tr
from tools.core.time.times import DAY, midnight, show_brief, show_day

INVITATIONS_AHEAD = 14 * DAY
WIDTH = 50


@dataclass(frozen=True)
class Invitation:
    id: str
    # It is a series, and is answered as a whole.
    repeats: bool
    text: str


@dataclass(frozen=True)
class CalendarSection:
    # What is left of today: each event's id and its line.
    events: list[tuple[str, str]] = field(default_factory=list)
    invitations: list[Invitation] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


async def calendar_section(agenda: Agenda, now: datetime, zone: ZoneInfo) -> CalendarSection:
    try:
        view = await agenda.view()
    except Failure as failure:
        return CalendarSection(gaps=[tr("The calendar could not be read. {reason}", reason=failure.message)])
    found, gaps = await agenda.between(view.calendars, now, now + INVITATIONS_AHEAD, zone)
    found = [each for each in found if each.event.response != Response.DECLINED]
    return CalendarSection(
        events=_rest_of_today(found, now, zone),
        invitations=[_invitation(each, zone) for each in _unanswered(found)],
        gaps=[gap.sentence for gap in (*view.gaps, *gaps)],
    )


def _rest_of_today(found: list[Occurrence], now: datetime, zone: ZoneInfo) -> list[tuple[str, str]]:
    day = now.astimezone(zone).date()
    today = [each for each in found if overlaps(each.span, now, midnight(day + DAY, zone))]
    clashing = _clashing(today)
    rows = []
    for each in today:
        row = commands.row(each, day, zone, WIDTH)
        if each.id in clashing:
            row = tr("{event} ⚠️ clash", event=row)
        rows.append((each.id, row))
    return rows


def _unanswered(found: list[Occurrence]) -> list[Occurrence]:
    """Of a series, only its next occurrence."""
    by_event: dict[str, Occurrence] = {}
    for each in found:
        if each.event.response == Response.UNANSWERED and each.calendar.role == Role.MINE:
            by_event.setdefault(each.event_id, each)
    return list(by_event.values())


def _clashing(ordered: list[Occurrence]) -> set[str]:
    """An event that is in two calendars does not clash with itself."""
    busy = {(each.event.key, each.span): each for each in ordered if each.busy and isinstance(each.timing, Timed)}
    clashing = set()
    longest = None
    for each in busy.values():
        if longest and each.span[0] < longest.span[1]:
            clashing |= {each.id, longest.id}
        longest = each if longest is None or each.span[1] > longest.span[1] else longest
    return clashing


def _invitation(occurrence: Occurrence, zone: ZoneInfo) -> Invitation:
    start = occurrence.span[0]
    event = occurrence.event
    if isinstance(occurrence.timing, Timed):
        when = show_brief(start, zone)
    else:
        when = show_day(start.astimezone(zone))
    if event.repeat:
        when = tr("from {time}", time=when)
    return Invitation(occurrence.id, event.repeat is not None, f"{one_line(views.title(event), WIDTH)} · {when}")
