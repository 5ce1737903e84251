"""Reading only those parts of a file that have changed. A part is an event with its changed occurrences."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from hashlib import sha256

from tools.calendar.ical.reader import CALENDAR_LINES, EventReader
from tools.calendar.provider import Resource
from tools.core.errors import Failure
from tools.core.ical import document
from tools.core.ical.document import Component
from tools.core.ical.zone_names import by_standard_name
from tools.core.text.i18n import joined, tr

# Many programs renew these at each export, and nothing is read from them.
_STAMP = re.compile(r"\n(?:DTSTAMP|LAST-MODIFIED|CREATED)[:;].*", re.IGNORECASE)
_UID = re.compile(r"\n\s*UID[:;].*", re.IGNORECASE)
_SUMMARY = re.compile(r"\nSUMMARY[:;].*", re.IGNORECASE)


@dataclass(frozen=True)
class _Member:
    event: Component
    # All of its calendar that bears on how it reads.
    setting: Component
    text: str


def read_parts(
    reader: EventReader, content: bytes, label: str, known: Container[str]
) -> Iterator[tuple[str, Resource | None]]:
    """Each part's digest, and what it holds unless it is `known`. A fault of the whole file has the empty digest."""
    try:
        calendars = document.parse(content)
    except Failure as failure:
        yield "", Resource(skipped=[joined(": ", [label, failure.message])])
        return
    if not all(calendar.closed for calendar in calendars):
        yield "", Resource(skipped=[joined(": ", [label, tr("The end is missing.")])])
    for members in _parts(reader, calendars):
        digest = _digest("\n".join(member.text for member in members))
        if digest in known:
            yield digest, None
        else:
            yield digest, reader.resource_of(_calendars_of(members), label)


def _parts(reader: EventReader, calendars: list[Component]) -> list[list[_Member]]:
    parts = defaultdict(list)
    for calendar in calendars:
        setting = _setting(calendar)
        setting_digest = _digest(f"{sorted(reader.addresses)} {reader.outside} {_text(setting)}")
        for event in calendar.parts("VEVENT"):
            text = _text(event)
            parts[_name(text)].append(_Member(event, setting, f"{setting_digest}\n{text}"))
    return list(parts.values())


def _setting(calendar: Component) -> Component:
    """A zone with a standard name is read by that name, whatever its definition says."""
    definitions = []
    for each in calendar.parts("VTIMEZONE"):
        if not by_standard_name("".join(each.named("TZID")).partition(":")[2]):
            definitions.append(each)
    return Component("VCALENDAR", calendar.named(*CALENDAR_LINES), definitions)


def _calendars_of(members: list[_Member]) -> list[Component]:
    calendars: dict[Component, Component] = {}
    for member in members:
        setting = member.setting
        if setting not in calendars:
            calendars[setting] = Component(setting.name, setting.lines, list(setting.children))
        calendars[setting].children.append(member.event)
    return list(calendars.values())


def _name(text: str) -> str:
    """Events that belong together have the same. Parsing the line would cost more than all the rest."""
    found = _UID.search(text) or _SUMMARY.search(text)
    if found is None:
        return ""
    return found[0].partition(":")[2].replace("\\", "").strip()


def _text(component: Component) -> str:
    return _STAMP.sub("", "\n".join(component.walk()))


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:24]
