"""What a card warns of: other events at the same time, a time already past, and calendars not checked."""

import asyncio
from bisect import bisect_right
from datetime import datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from tools.calendar import views
from tools.calendar.mirror.agenda import Agenda, View
from tools.calendar.model.events import Event, Response, Role
from tools.calendar.model.expansion import event_id, expand
from tools.calendar.model.free_slots import merged
from tools.calendar.write.payloads import Scope, Write
from tools.core.text.clean import one_line

LOOKS_AHEAD = timedelta(days=90)
MOST_NAMED = 5


async def with_warnings(write: Write, agenda: Agenda, view: View, now: datetime, zone: ZoneInfo) -> Write:
    if not (
        write.patch.timing
        or write.patch.response == Response.ACCEPTED
        or (write.patch.repeat and write.intent and write.intent.patch)
    ):
        return write
    start, end = write.timing.span(zone)
    spans, one = [(start, end)], write.intent is not None and write.intent.scope in (None, Scope.THIS)
    repeat = write.patch.repeat or (None if one else write.series_repeat)
    if repeat:
        series = Event(
            timing=write.patch.timing or (write.event.timing if write.event else write.timing), repeat=repeat
        )
        since = max(start, now)
        coming = await asyncio.to_thread(list, islice(expand(series, (), since, since + LOOKS_AHEAD, zone), 200))
        spans += [timing.span(zone) for _, timing in coming]
    spans = merged(spans)
    mine = [calendar for calendar in view.calendars if calendar.role == Role.MINE]
    found, gaps = await agenda.between(mine, spans[0][0], spans[-1][1], zone)
    itself, ends = event_id(write.calendar.id, write.event.key) if write.event else None, [end for _, end in spans]
    clashes = [
        each
        for each in found
        if each.busy
        and not (each.event_id == itself and (each.slot == write.slot or not one))
        and (index := bisect_right(ends, each.span[0])) < len(spans)
        and spans[index][0] < each.span[1]
    ]
    named = clashes[:MOST_NAMED]
    notes = [f"Clashes with {one_line(views.title(each.event), 80)}, {views.when(each.timing, zone)}" for each in named]
    notes += [f"And with {len(clashes) - MOST_NAMED} more."] if clashes[MOST_NAMED:] else []
    notes += ["Not every calendar could be checked for clashes."] if view.gaps or gaps else []
    notes += ["Only this token's calendars were checked for clashes."] if await agenda.leaves_out(view) else []
    notes += ["This time has already passed."] if end < now and not repeat else []
    outside = write.outside or any(each.event.outside for each in named)
    return write.model_copy(update={"notes": tuple(notes), "outside": outside})
