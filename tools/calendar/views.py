"""How times and repeats read on cards, receipts and agendas."""

from datetime import datetime
from zoneinfo import ZoneInfo

from tools.calendar.model.events import UNTITLED, Event, Repeat
from tools.calendar.model.expansion import parse_rule
from tools.calendar.model.timing import AllDay, Timing, zone_of
from tools.core.text.clean import count
from tools.core.time.times import DAY, place, show_brief, show_date, show_time, to_local


def title(event: Event) -> str:
    return event.title or UNTITLED


def when(timing: Timing, owner: ZoneInfo) -> str:
    """With the weekday, and with the owner's time too where the event's zone shows another."""
    timing = timing.pinned(owner)
    if isinstance(timing, AllDay):
        last = timing.end_date - DAY
        return (
            show_date(timing.start_date) + (f" to {show_date(last)}" if last > timing.start_date else "") + ", all day"
        )
    zone, end_zone = ZoneInfo(timing.zone), ZoneInfo(timing.end_zone or timing.zone)
    if end_zone.key != zone.key:
        there = f"{show_time(timing.start, zone)} {place(zone)} to {show_time(timing.end, end_zone)} {place(end_zone)}"
    elif to_local(timing.start, zone) != to_local(timing.start, owner) and zone.key != "UTC":
        there = f"{show_time(timing.start, zone)}{_until(timing.start, timing.end, zone)} {place(zone)}"
    else:
        return show_time(timing.start, owner) + _until(timing.start, timing.end, owner)
    return f"{there} ({show_brief(timing.start, owner)}{_until(timing.start, timing.end, owner)} {place(owner)})"


def _until(start: datetime, end: datetime, zone: ZoneInfo) -> str:
    if end == start:
        return ""
    same_day = start.astimezone(zone).date() == end.astimezone(zone).date()
    return f"–{end.astimezone(zone):%H:%M}" if same_day else f" to {show_time(end, zone)}"


def repeats(repeat: Repeat | None, timing: Timing) -> str:
    if repeat is None:
        return "once"
    parts = [parse_rule(rule).describe(zone_of(timing)) for rule in repeat.rules]
    parts += [f"on {count(len(repeat.extra), 'further date')}"] if repeat.extra else []
    return " and ".join(parts) + (f", leaving out {count(len(repeat.excluded), 'date')}" if repeat.excluded else "")
