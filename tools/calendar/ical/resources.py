"""Having whole iCalendar files read by the reader process."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import TypeVar

from tools.calendar.model.events import Event
from tools.calendar.provider import Resource
from tools.core.errors import Failure
from tools.core.reader.process import CPU_SECONDS, Reading
from tools.core.reader.safe_reader import SafeReader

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
    reader: SafeReader, files: Mapping[str, bytes], addresses: Collection[str], *, outside: bool, label: str = ""
) -> dict[str, Resource]:
    """What each file holds, by its name. A fault is told under `label`, or else under that name."""
    readings = []
    for name, content in files.items():
        call = partial(_read, content, name, label or name, addresses, outside=outside)
        readings.append(reading_of(call, content))
    is_large = any(len(content) > 10**6 for content in files.values())

    resources = {}
    for name, answer in zip(files, await reader.read_each(readings, bulk=is_large), strict=True):
        if isinstance(answer, Failure):
            answer = Resource(skipped=[f"{label or name}: {answer.message}"])
        resources[name] = answer
    return resources


def _read(content: bytes, name: str, label: str, addresses: Collection[str], *, outside: bool) -> Resource:
    # Imported here, so that only the reader process loads the iCalendar library for this.
    from tools.calendar.ical.reader import EventReader

    found = EventReader(name, addresses, outside=outside).read(content, label)
    return Resource(_Packed(found.events), found.skipped)
