"""Having iCalendar files read by the reader process, as far as they have changed."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

from tools.calendar.model.events import Event
from tools.calendar.provider import PART_MARK, Resource
from tools.core.errors import Failure
from tools.core.reader.process import CPU_SECONDS, Reading
from tools.core.reader.safe_reader import SafeReader
from tools.core.text.i18n import joined

T = TypeVar("T")

# A file gets this much more time for each megabyte, and one of over a megabyte is bulk work.
SECONDS_A_MEGABYTE = 8


class _Packed:
    """Events as JSON. As objects, a large calendar's would take ten times the memory."""

    def __init__(self, events: Iterable[Event]) -> None:
        self._events = [event.model_dump_json(exclude_none=True) for event in events]

    def __len__(self) -> int:
        return len(self._events)

    def __iter__(self) -> Iterator[Event]:
        return map(Event.model_validate_json, self._events)

    def __contains__(self, event: object) -> bool:
        return any(each == event for each in self)


def reading_of(call: "partial[T]", content: bytes) -> Reading[T]:
    return Reading(call, content, CPU_SECONDS + SECONDS_A_MEGABYTE * len(content) / 10**6)


async def read_files(
    reader: SafeReader,
    files: Mapping[str, bytes],
    held: Mapping[str, set[str]],
    addresses: Collection[str],
    *,
    outside: bool,
    label: str = "",
) -> dict[str, Resource]:
    """The parts that are new, and the `held` ones that are gone. A fault is told under `label`, or the file's name."""
    readings = []
    for name, content in files.items():
        call = partial(_read, content, name, label or name, held.get(name, set()), addresses, outside=outside)
        readings.append(reading_of(call, content))
    is_large = any(len(content) > 10**6 for content in files.values())

    resources: dict[str, Resource] = {}
    for name, answer in zip(files, await reader.read_each(readings, bulk=is_large), strict=True):
        if isinstance(answer, Failure):
            resources |= without_events(name, held, joined(": ", [label or name, answer.message]))
        else:
            resources |= answer
    return resources


def without_events(name: str, held: Mapping[str, set[str]], fault: str = "") -> dict[str, Resource]:
    """The changes for a file that is gone, or that cannot be read for this `fault`."""
    resources = {name + PART_MARK + digest: Resource() for digest in held.get(name, ())}
    if fault:
        resources[name + PART_MARK] = Resource(skipped=[fault])
    return resources


def _read(
    content: bytes, name: str, label: str, held: set[str], addresses: Collection[str], *, outside: bool
) -> dict[str, Resource]:
    # Imported here, so that only the reader process loads the iCalendar library for this.
    from tools.calendar.ical.parts import read_parts
    from tools.calendar.ical.reader import EventReader

    resources = {}
    gone = set(held)
    for digest, found in read_parts(EventReader(name, addresses, outside=outside), content, label, held):
        gone.discard(digest)
        if found:
            resources[name + PART_MARK + digest] = replace(found, events=_Packed(found.events))
    return without_events(name, {name: gone}) | resources
