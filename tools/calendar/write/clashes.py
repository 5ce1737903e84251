"""What a card warns of: doubtful guests, other events at the same time, a time past, and calendars not checked."""

import asyncio
from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from tools.calendar import views
from tools.calendar.mirror.agenda import Agenda, View
from tools.calendar.model.events import Event, Repeat, Response, Role
from tools.calendar.model.expansion import Occurrence, event_id, expand
from tools.calendar.model.free_slots import merged
from tools.calendar.write.payloads import Scope, Write
from tools.core.text.clean import one_line
from tools.core.text.i18n import tr
from tools.people.known import KnownPeople

LOOKS_AHEAD = timedelta(days=90)
MOST_CHECKED = 200
MOST_NAMED = 5


async def with_warnings(write: Write, agenda: Agenda, view: View, now: datetime, zone: ZoneInfo) -> Write:
    if _takes_new_time(write):
        write = await _with_clashes(write, agenda, view, now, zone)
    if write.patch.add_guests:
        notes = _guest_notes(write.patch.add_guests, await agenda.known_people())
        write = write.model_copy(update={"notes": (*notes, *write.notes)})
    return write


def _guest_notes(guests: Sequence[str], known: KnownPeople) -> list[str]:
    """Without a mailbox nobody is known, and then being unknown says nothing."""
    new = [guest for guest in guests if guest not in known]
    notes = known.warnings([(guest, "") for guest in new])
    if new and len(known) > 0:
        notes.insert(0, tr("You have not written to {people} before.", people=", ".join(new)))
    return notes


async def _with_clashes(write: Write, agenda: Agenda, view: View, now: datetime, zone: ZoneInfo) -> Write:
    spans = await asyncio.to_thread(_spans, write, now, zone)
    mine = [calendar for calendar in view.calendars if calendar.role == Role.MINE]
    found, gaps = await agenda.between(mine, spans[0][0], spans[-1][1], zone)
    clashes = _clashes(write, spans, found)
    notes = _clash_notes(clashes, zone)
    if view.gaps or gaps:
        notes.append(tr("Not every calendar could be checked for clashes."))
    if await agenda.leaves_out(view):
        notes.append(tr("Only this token's calendars were checked for clashes."))
    _, end = write.timing.span(zone)
    if end < now and not _repeat(write):
        notes.append(tr("This time has already passed."))
    outside = write.outside or any(each.event.outside for each in clashes[:MOST_NAMED])
    return write.model_copy(update={"notes": tuple(notes), "outside": outside})


def _takes_new_time(write: Write) -> bool:
    if write.patch.timing or write.patch.response == Response.ACCEPTED:
        return True
    # Ending a series changes its repeat too, but only frees time.
    return bool(write.patch.repeat and write.intent and write.intent.patch)


def _is_about_one_occurrence(write: Write) -> bool:
    return write.intent is not None and write.intent.scope in (None, Scope.THIS)


def _repeat(write: Write) -> Repeat | None:
    if write.patch.repeat or _is_about_one_occurrence(write):
        return write.patch.repeat
    return write.series_repeat


def _spans(write: Write, now: datetime, zone: ZoneInfo) -> list[tuple[datetime, datetime]]:
    """The times that the write takes up, in order: the occurrence that it names, and a series' next ones."""
    start, end = write.timing.span(zone)
    spans = [(start, end)]
    if repeat := _repeat(write):
        first = write.event.timing if write.event else write.timing
        series = Event(timing=write.patch.timing or first, repeat=repeat)
        since = max(start, now)
        coming = islice(expand(series, (), since, since + LOOKS_AHEAD, zone), MOST_CHECKED)
        spans += [timing.span(zone) for _, timing in coming]
    return merged(spans)


def _is_itself(write: Write, occurrence: Occurrence) -> bool:
    if write.event is None or occurrence.event_id != event_id(write.calendar.id, write.event.key):
        return False
    return occurrence.slot == write.slot or not _is_about_one_occurrence(write)


def _clashes(write: Write, spans: list[tuple[datetime, datetime]], found: list[Occurrence]) -> list[Occurrence]:
    ends = [end for _, end in spans]
    clashes = []
    for other in found:
        if not other.busy or _is_itself(write, other):
            continue
        other_start, other_end = other.span
        index = bisect_right(ends, other_start)
        if index < len(spans) and spans[index][0] < other_end:
            clashes.append(other)
    return clashes


def _clash_notes(clashes: list[Occurrence], zone: ZoneInfo) -> list[str]:
    notes = []
    for each in clashes[:MOST_NAMED]:
        title = one_line(views.title(each.event), 80)
        notes.append(tr("Clashes with {title}, {time}", title=title, time=views.when(each.timing, zone)))
    if len(clashes) > MOST_NAMED:
        notes.append(tr("And with {number} more.", number=len(clashes) - MOST_NAMED))
    return notes
