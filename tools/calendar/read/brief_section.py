"""The calendar's part of the brief: what is left of today."""

from collections.abc import Sequence
from dataclasses import dataclass

from tools.calendar.mirror.agenda import Agenda
from tools.calendar.model import attendance
from tools.calendar.model.events import Response, Role
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.timing import Timed
from tools.calendar.read import birthdays, commands
from tools.core.errors import Failure
from tools.core.open_items.item import Look
from tools.core.text.i18n import tr
from tools.core.time.times import DAY, midnight
from tools.people.contacts.contact import Contact
from tools.people.known import KnownPeople

MOST_EVENTS = 8
WIDTH = 50


@dataclass(frozen=True)
class CalendarSection:
    rows: Sequence[str] = ()
    # The ids of the events that it names.
    items: Sequence[str] = ()


async def calendar_section(agenda: Agenda, look: Look, born_today: Sequence[Contact]) -> CalendarSection:
    """What could not be read is left to the open items, and the contacts' birthdays to their own lines."""
    try:
        view = await agenda.view(sync=look.sync)
    except Failure as failure:
        if await agenda.is_expected():
            return CalendarSection()
        return CalendarSection([failure.message])
    found, gaps = await agenda.between(view.calendars, look.now, midnight(look.today + DAY, look.zone), look.zone)
    today = birthdays.without_repeats((each for each in found if each.event.response != Response.DECLINED), born_today)
    if not (today or view.gaps or gaps):
        return CalendarSection([tr("No more events today.")])

    shown = _chosen(today, await agenda.known_people())
    clashing = {each.id for pair in attendance.clashes(today) for each in pair}
    rows = []
    for each in shown:
        row = commands.row(each, look.today, look.zone, WIDTH)
        if each.id in clashing:
            row = tr("{event} ⚠️ clash", event=row)
        rows.append(row)
    if len(today) > len(shown):
        rows.append(tr("And {number} more: /today", number=len(today) - len(shown)))
    return CalendarSection(rows, [each.id for each in shown])


def _chosen(today: list[Occurrence], known: KnownPeople) -> list[Occurrence]:
    """In order of time. No event that the owner attends is left out for one that they do not."""
    candidates = []
    inviters = set()
    for each in today:
        if attendance.is_unanswered(each):
            inviter = attendance.inviter(each, known)
            if inviter in inviters:
                continue
            inviters.add(inviter)
        candidates.append(each)
    return sorted(sorted(candidates, key=_claim)[:MOST_EVENTS], key=lambda each: each.position)


def _claim(occurrence: Occurrence) -> tuple[bool, ...]:
    """Lower is stronger."""
    event = occurrence.event
    is_meeting = isinstance(occurrence.timing, Timed) and not event.quiet
    is_mine = occurrence.calendar.role == Role.MINE
    return attendance.is_unanswered(occurrence), not is_mine, not is_meeting, event.free, not event.others
