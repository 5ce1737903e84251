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
from tools.core.time.times import DAY, midnight, show_brief, show_day
from tools.core.tool import Json

INVITATIONS_AHEAD = 14 * DAY
WIDTH = 50


@dataclass(frozen=True)
class CalendarSection:
    # What is left of today: each event's id and its line.
    events: list[tuple[str, str]] = field(default_factory=list)
    # The arguments that name each to `calendar_rsvp`, and its line.
    invitations: list[tuple[Json, str]] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


async def calendar_section(agenda: Agenda, now: datetime, zone: ZoneInfo) -> CalendarSection:
    try:
        view = await agenda.view()
    except Failure as failure:
        return CalendarSection(gaps=[f"The calendar could not be read. {failure.message}"])
    day = now.astimezone(zone).date()
    found, gaps = await agenda.between(view.calendars, now, now + INVITATIONS_AHEAD, zone)
    found = [each for each in found if each.event.response != Response.DECLINED]
    today = [each for each in found if overlaps(each.span, now, midnight(day + DAY, zone))]
    clashing, unanswered = _clashing(today), dict[str, Occurrence]()
    for each in found:
        if each.event.response == Response.UNANSWERED and each.calendar.role == Role.MINE:
            unanswered.setdefault(each.event_id, each)
    return CalendarSection(
        [(each.id, commands.row(each, day, zone, WIDTH) + " ⚠️ clash" * (each.id in clashing)) for each in today],
        [_invitation(each, zone) for each in unanswered.values()],
        [gap.sentence for gap in (*view.gaps, *gaps)],
    )


def _clashing(ordered: list[Occurrence]) -> set[str]:
    """An event that is in two calendars does not clash with itself."""
    busy = {(each.event.key, each.span): each for each in ordered if each.busy and isinstance(each.timing, Timed)}
    clashing, longest = set(), None
    for each in busy.values():
        if longest and each.span[0] < longest.span[1]:
            clashing |= {each.id, longest.id}
        longest = each if longest is None or each.span[1] > longest.span[1] else longest
    return clashing


def _invitation(occurrence: Occurrence, zone: ZoneInfo) -> tuple[Json, str]:
    start, event = occurrence.span[0], occurrence.event
    when = show_brief(start, zone) if isinstance(occurrence.timing, Timed) else show_day(start.astimezone(zone))
    named = {"id": occurrence.id} | ({"scope": "all"} if event.repeat else {})
    return named, f"{one_line(views.title(event), WIDTH)} · {'from ' * bool(event.repeat)}{when}"
