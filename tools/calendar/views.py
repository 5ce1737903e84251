"""How times and repeats read on cards, receipts and agendas."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from tools.calendar.model.events import Event, Repeat, shown_title
from tools.calendar.model.expansion import Occurrence, parse_rule
from tools.calendar.model.timing import AllDay, Timed, Timing, zone_of
from tools.core.text.i18n import all_of, joined, ntr, tr
from tools.core.time.defined_zones import is_defined
from tools.core.time.times import DAY, place, show_brief, show_date, show_near, show_near_day, show_time, to_local


def title(event: Event) -> str:
    if event.hold:
        # Translators: its time is reserved, and not yet confirmed.
        return tr("{title} (held)", title=shown_title(event.title))
    return shown_title(event.title)


def when(timing: Timing, owner: ZoneInfo) -> str:
    """With the weekday, and with the owner's time too where the event's zone shows another."""
    timing = timing.pinned(owner)
    if isinstance(timing, AllDay):
        return _whole_days(timing)
    zone = _named(timing.zone, owner)
    end_zone = _named(timing.end_zone or timing.zone, owner)
    if end_zone.key != zone.key:
        start = _with_place(show_time(timing.start, zone), zone)
        end = _with_place(show_time(timing.end, end_zone), end_zone)
        # Translators: from one date and time to another.
        there = tr("{start} to {end}", start=start, end=end)
    elif to_local(timing.start, zone) != to_local(timing.start, owner) and zone.key != "UTC":
        there = _with_place(_span(show_time(timing.start, zone), timing, zone), zone)
    else:
        return _span(show_time(timing.start, owner), timing, owner)
    here = _with_place(_span(show_brief(timing.start, owner), timing, owner), owner)
    return joined("", [there, " (", here, ")"])


def _with_place(time: str, zone: ZoneInfo) -> str:
    return joined(" ", [time, place(zone)])


def start_of(occurrence: Occurrence, now: datetime, zone: ZoneInfo) -> str:
    """In the fewest words, and with no time of day for whole days."""
    start, _ = occurrence.span
    if isinstance(occurrence.timing, Timed):
        return show_near(start, now, zone)
    return show_near_day(start.astimezone(zone).date(), now.astimezone(zone).date())


def soon(timing: Timed, now: datetime, owner: ZoneInfo) -> str:
    """For what is about to start: with no day if that is today, and with each time once."""
    zone = _named(timing.zone, owner)
    end_zone = _named(timing.end_zone or timing.zone, owner)
    is_journey = end_zone.key != zone.key
    if not is_journey:
        zone = end_zone = owner
    start = timing.start.astimezone(zone)
    end = timing.end.astimezone(end_zone)
    starts = f"{start:%H:%M}"
    if start.date() != now.astimezone(zone).date():
        starts = show_near(start, now, zone)
    ends = f"{end:%H:%M}"
    if end.date() != start.date():
        ends = show_near(end, now, end_zone)
    if is_journey:
        return joined(" → ", [_with_place(starts, zone), _with_place(ends, end_zone)])
    if timing.end == timing.start:
        return starts
    if end.date() != start.date():
        return tr("{start} to {end}", start=starts, end=ends)
    return f"{starts}–{ends}"


def duration(span: timedelta) -> str:
    hours, minutes = divmod(max(round(span.total_seconds() / 60), 1), 60)
    if hours and minutes:
        return tr("{hours} h {minutes} min", hours=hours, minutes=minutes)
    if hours:
        return tr("{hours} h", hours=hours)
    return tr("{minutes} min", minutes=minutes)


def _named(key: str, owner: ZoneInfo) -> ZoneInfo:
    """A zone that a file defines has no place to name, so its times are shown on the owner's clock."""
    if is_defined(key):
        return owner
    return ZoneInfo(key)


def _whole_days(timing: AllDay) -> str:
    first = show_date(timing.start_date)
    last_day = timing.end_date - DAY
    if last_day > timing.start_date:
        return tr("{first} to {last}, all day", first=first, last=show_date(last_day))
    return tr("{day}, all day", day=first)


def _span(start: str, timing: Timed, zone: ZoneInfo) -> str:
    """`start` as it is shown, followed by the end."""
    if timing.end == timing.start:
        return start
    end = timing.end.astimezone(zone)
    if timing.start.astimezone(zone).date() == end.date():
        return joined("–", [start, f"{end:%H:%M}"])
    return tr("{start} to {end}", start=start, end=show_time(end, zone))


def repeats(repeat: Repeat, timing: Timing) -> str:
    parts = [parse_rule(rule).describe(zone_of(timing), timing.local_start.time()) for rule in repeat.rules]
    if repeat.extra:
        parts.append(ntr("on {n} further date", "on {n} further dates", len(repeat.extra)))
    words = all_of(parts)
    if repeat.excluded:
        # Translators: {rule} is like "every week on Monday".
        return ntr("{rule}, leaving out {n} date", "{rule}, leaving out {n} dates", len(repeat.excluded), rule=words)
    return words
