"""What a card warns of: doubtful guests, other events at the same time, a time past, and calendars not checked."""

import asyncio
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from tools.calendar import views
from tools.calendar.mirror.agenda import Agenda, View
from tools.calendar.model.events import Event, Repeat, Response
from tools.calendar.model.expansion import Occurrence, expand
from tools.calendar.model.free_slots import Span, merged
from tools.calendar.model.timing import Timing
from tools.calendar.write.payloads import Scope, Write, WriteKind
from tools.core.text.clean import one_line
from tools.core.text.i18n import tr
from tools.people.known import KnownPeople
from tools.people.owner import mailbox_of

LOOKS_AHEAD = timedelta(days=90)
MOST_CHECKED = 200
MOST_NAMED = 5


@dataclass(frozen=True)
class _Claim:
    """A step of a card, and the new times that it takes up."""

    write: Write
    timings: Sequence[Timing]
    # The same times in order, merged.
    spans: Sequence[Span]

    def overlaps(self, span: Span) -> bool:
        start, end = span
        index = bisect_right(self.spans, start, key=lambda each: each[1])
        return start < end and index < len(self.spans) and self.spans[index][0] < end


async def with_warnings(write: Write, agenda: Agenda, view: View, now: datetime, zone: ZoneInfo) -> Write:
    """As if it were alone on its card."""
    [write] = await with_clashes([write], agenda, view, now, zone)
    return await with_notes(write, agenda, now, zone)


async def with_notes(write: Write, agenda: Agenda, now: datetime, zone: ZoneInfo) -> Write:
    """The warnings that do not depend on other events."""
    notes = []
    if write.patch.add_guests:
        notes += _guest_notes(write.patch.add_guests, await agenda.known_people())
    if _takes_new_time(write) and write.timing.span(zone)[1] < now and not _repeat(write):
        notes.append(tr("This time has already passed."))
    return write.model_copy(update={"notes": (*notes, *write.notes)})


def _guest_notes(guests: Sequence[str], known: KnownPeople) -> list[str]:
    """Without a mailbox nobody is known, and then being unknown says nothing."""
    new = [guest for guest in guests if guest not in known and mailbox_of(guest) not in known]
    notes = known.warnings([(guest, "") for guest in new])
    if new and len(known) > 0:
        notes.insert(0, tr("You have not written to {people} before.", people=", ".join(new)))
    return notes


async def with_clashes(card: Sequence[Write], agenda: Agenda, view: View, now: datetime, zone: ZoneInfo) -> list[Write]:
    """Each step's clashes once the whole card is done. Two steps that clash are told under the later one."""
    claims = await asyncio.to_thread(lambda: [_claim(write, now, zone) for write in card])
    blocking = [calendar for calendar in view.calendars if calendar.role.blocks_time]
    leaving = [each for write in card for each in (write, *write.frees) if _gives_up_time(each)]
    checked = []
    for position, claim in enumerate(claims):
        write = claim.write
        if claim.spans:
            found, gaps = await agenda.between(blocking, claim.spans[0][0], claim.spans[-1][1], zone)
            events = [each for each in found if each.busy and claim.overlaps(each.span)]
            events = [each for each in events if not any(_reaches(step, each) for step in leaving)]
            notes = _clash_notes(_clashing_steps(claim, claims[:position], zone), events, zone)
            if view.gaps or gaps:
                notes.append(tr("Not every calendar could be checked for clashes."))
            if await agenda.leaves_out(view):
                notes.append(tr("Only this token's calendars were checked for clashes."))
            outside = write.outside or any(each.event.outside for each in events[:MOST_NAMED])
            write = write.model_copy(update={"clashes": tuple(notes), "outside": outside})
        checked.append(write)
    return checked


def _takes_new_time(write: Write) -> bool:
    if write.origin:
        return False
    if write.confirms or write.patch.timing or write.patch.busy or write.patch.response == Response.ACCEPTED:
        return True
    # Ending a series changes its repeat too, but only frees time.
    return bool(write.patch.repeat and write.intent and write.intent.patch)


def _gives_up_time(write: Write) -> bool:
    """Whether what it writes to no longer counts where the calendar has it now."""
    if write.operation in (WriteKind.DELETE, WriteKind.CUT) or write.patch.response == Response.DECLINED:
        return True
    return _takes_new_time(write) or not write.busy


def _is_about_one_occurrence(write: Write) -> bool:
    return write.intent is not None and write.intent.scope in (None, Scope.THIS)


def _repeat(write: Write) -> Repeat | None:
    if write.patch.repeat or _is_about_one_occurrence(write):
        return write.patch.repeat
    return write.series_repeat


def _claim(write: Write, now: datetime, zone: ZoneInfo) -> _Claim:
    """The occurrence that the write names, and a series' next ones."""
    if not _takes_new_time(write):
        return _Claim(write, [], [])
    timings = [write.timing]
    if repeat := _repeat(write):
        first = write.event.timing if write.event else write.timing
        series = Event(timing=write.patch.timing or first, repeat=repeat)
        named = max(write.timing.span(zone)[0], now)
        since = now if write.intent and write.intent.scope == Scope.ALL else named
        coming = islice(expand(series, (), since, named + LOOKS_AHEAD, zone), MOST_CHECKED)
        timings += [timing for _, timing in coming]
    return _Claim(write, timings, merged(timing.span(zone) for timing in timings))


def _reaches(write: Write, occurrence: Occurrence) -> bool:
    """By the event's key, since a shared calendar may hold a copy of the same event."""
    if write.event is None or write.intent is None or occurrence.event.key != write.event.key:
        return False
    if write.intent.scope == Scope.FOLLOWING:
        return occurrence.slot >= write.intent.slot
    return occurrence.slot == write.slot or not _is_about_one_occurrence(write)


def _are_one_event(one: Write, other: Write) -> bool:
    if one.event is None or other.event is None or one.event.key != other.event.key:
        return False
    return one.slot == other.slot or not (one.slot and other.slot)


def _clashing_steps(claim: _Claim, earlier: Sequence[_Claim], zone: ZoneInfo) -> list[tuple[str, Timing]]:
    """The title of each, and the first time that it clashes."""
    found = []
    for other in earlier:
        if not (other.write.busy and other.write.calendar.role.blocks_time) or _are_one_event(claim.write, other.write):
            continue
        if timing := next((each for each in other.timings if claim.overlaps(each.span(zone))), None):
            found.append((other.write.title, timing))
    return found


def _clash_notes(steps: list[tuple[str, Timing]], events: list[Occurrence], zone: ZoneInfo) -> list[str]:
    notes = []
    for title, timing in steps[:MOST_NAMED]:
        time = views.when(timing, zone)
        notes.append(tr("Clashes with {title} on this card, {time}", title=one_line(title, 80), time=time))
    for each in events[: MOST_NAMED - len(notes)]:
        title = one_line(views.title(each.event), 80)
        notes.append(tr("Clashes with {title}, {time}", title=title, time=views.when(each.timing, zone)))
    if more := len(steps) + len(events) - len(notes):
        # Translators: it follows lines like “Clashes with Lunch”, and counts further events.
        notes.append(tr("And with {number} more.", number=more))
    return notes
