"""The events of an iCalendar file, as lines that a person can read."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any

from tools.core.errors import invalid
from tools.core.text.clean import one_line

MAX_CHARACTERS = 1_000_000

# icalendar keeps every zone that it reads for the whole process, where a stranger's would shift the owner's events.
_ZONE = re.compile(r"^BEGIN:VTIMEZONE.*?(?:^END:VTIMEZONE\s*|\Z)", re.IGNORECASE | re.MULTILINE | re.DOTALL)
_METHODS = {"REQUEST": "An invitation.", "CANCEL": "A cancellation.", "REPLY": "An answer to an invitation."}


def describe(source: str) -> str:
    from icalendar import Calendar

    if len(source) > MAX_CHARACTERS:
        raise invalid("This file is too large to read.")
    source = _ZONE.sub("", re.sub(r"\n[ \t]", "", source.replace("\r", "")))
    blocks = []
    for calendar in Calendar.from_ical(source.encode(), multiple=True):
        if events := [each for each in calendar.walk() if each.name in ("VEVENT", "VTODO")]:
            blocks.append(_METHODS.get(str(calendar.get("METHOD")).upper(), ""))
            blocks += ["\n".join(_lines(event)) for event in events]
    if not blocks:
        raise invalid("This calendar file has no events in it.")
    return "\n\n".join(filter(None, blocks))


def _lines(event: Any) -> Iterator[str]:
    yield f"{'Task' if event.name == 'VTODO' else 'Event'}: {one_line(str(event.get('SUMMARY', '(no title)')))}"
    for label, name in (("Starts", "DTSTART"), ("Ends", "DTEND"), ("Due", "DUE"), ("Instead of", "RECURRENCE-ID")):
        for value in _all(event, name):
            # The file names the day after an all-day event's last.
            early = timedelta(days=name == "DTEND" and not isinstance(value.dt, datetime))
            yield f"{label}: {_when(value.dt - early, value.params.get('TZID'))}"
    for value in _all(event, "DURATION"):
        yield f"Lasts: {value.dt}"
    for value in _all(event, "RRULE"):
        yield f"Repeats: {value.to_ical().decode()}"
    for label, name in (("Also on", "RDATE"), ("Except on", "EXDATE")):
        for value in _all(event, name):
            days = (each.dt[0] if isinstance(each.dt, tuple) else each.dt for each in value.dts)
            yield f"{label}: {'; '.join(_when(day, value.params.get('TZID')) for day in days)}"
    for label, name in (("Organizer", "ORGANIZER"), ("Guest", "ATTENDEE")):
        for value in _all(event, name):
            address = value[7:] if value.lower().startswith("mailto:") else value
            answer = f"({value.params['PARTSTAT']})".lower() if "PARTSTAT" in value.params else ""
            yield one_line(f"{label}: {value.params.get('CN', '')} <{address}> {answer}")
    for label, name in (("Where", "LOCATION"), ("Status", "STATUS"), ("Link", "URL"), ("Notes", "DESCRIPTION")):
        yield from (f"{label}: {value}" for value in _all(event, name) if value)


def _all(event: Any, name: str) -> list[Any]:
    value = event.get(name, [])
    return value if isinstance(value, list) else [value]


def _when(moment: date, zone: str | None) -> str:
    if not isinstance(moment, datetime):
        return f"{moment:%a %Y-%m-%d} (all day)"
    return f"{moment:%a %Y-%m-%d %H:%M} ({zone or moment.tzname() or 'local time'})"
