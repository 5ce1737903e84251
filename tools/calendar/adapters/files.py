"""What local files and CalDAV share: a calendar is a set of iCalendar files, each with a tag that changes with it."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from tools.calendar.ical.resources import read_files, reading_of, without_events
from tools.calendar.model.events import CalendarInfo, Event, Patch
from tools.calendar.provider import EventChanges, HeldParts, Resource, Target, gone, maybe_added, nothing_held
from tools.core.errors import Code, Failure
from tools.core.reader.safe_reader import SafeReader
from tools.core.text.i18n import joined, tr
from tools.core.time.clock import Clock

if TYPE_CHECKING:
    from tools.calendar.ical.editor import Editor

T = TypeVar("T")

FILES_A_PAGE = 500
LARGEST_FILE = 50_000_000

# A file's content and tag.
File = tuple[bytes, str]


class FileProvider(ABC):
    def __init__(self, reader: SafeReader, clock: Clock, addresses: Collection[str]) -> None:
        self._reader = reader
        self._clock = clock
        self._addresses = set(addresses)

    @abstractmethod
    async def _tags(self, calendar: CalendarInfo) -> dict[str, str]:
        """Every file's tag, by name."""

    @abstractmethod
    async def _get(self, calendar: CalendarInfo, names: list[str]) -> Mapping[str, File | Failure]:
        """A file that is gone is left out or is a `NOT_FOUND`, and one that cannot be read is its Failure."""

    @abstractmethod
    async def _put(self, calendar: CalendarInfo, name: str, content: bytes | None, tag: str | None) -> None:
        """Write or, with None, remove a file if it still has `tag` (None: if it is not there). Else a conflict."""

    async def changes(
        self, calendar: CalendarInfo, checkpoint: str | None, held: HeldParts = nothing_held
    ) -> EventChanges:
        """A checkpoint is the owner's addresses, and the tag of each file as it was read."""
        tags = await self._tags(calendar)
        addresses, known = json.loads(checkpoint or "[null, null]")
        # Who the owner is decides how events read, so a new address means reading them again.
        from_scratch = addresses != sorted(self._addresses)
        if from_scratch:
            known = {}
        changed = [name for name, tag in tags.items() if known.get(name) != tag]
        asked = changed[:FILES_A_PAGE]
        removed = known.keys() - tags.keys()
        parts = await held(known.keys() & {*asked, *removed})
        resources: dict[str, Resource] = {}
        for name in removed:
            resources |= without_events(name, parts)
        seen = {name: tag for name, tag in known.items() if name in tags}
        if asked:
            files = await self._get(calendar, asked)
            for name in asked:
                seen[name] = tags[name]
                if name not in files:
                    # A file that was listed and did not come is a gap, and is asked for again next time.
                    resources |= without_events(name, parts, tr("{file}: It could not be fetched.", file=name))
                    seen[name] = ""
            resources |= await self._read(calendar, files, parts)
        checkpoint = json.dumps([sorted(self._addresses), seen])
        return EventChanges(resources, checkpoint, from_scratch, more=len(changed) > FILES_A_PAGE)

    async def _read(
        self, calendar: CalendarInfo, files: Mapping[str, File | Failure], parts: Mapping[str, set[str]]
    ) -> dict[str, Resource]:
        unopened: dict[str, Resource] = {}
        contents = {}
        for name, file in files.items():
            if isinstance(file, Failure) and file.code == Code.NOT_FOUND:
                unopened |= without_events(name, parts)
            elif isinstance(file, Failure):
                unopened |= without_events(name, parts, joined(": ", [name, file.message]))
            else:
                contents[name], _ = file
        return unopened | await read_files(self._reader, contents, parts, self._addresses, outside=not calendar.own)

    async def _edit(self, edit: "partial[T]", content: bytes) -> T:
        """An edit parses the whole file, so it gets as much time as reading it did."""
        [edited] = await self._reader.read_each([reading_of(edit, content)])
        if isinstance(edited, Failure):
            raise edited
        return edited

    def _editor(self, calendar: CalendarInfo, name: str) -> "Editor":
        from tools.calendar.ical.editor import Editor
        from tools.calendar.ical.reader import EventReader

        return Editor(EventReader(name, self._addresses, outside=not calendar.own), self._clock.now())

    async def _file(self, calendar: CalendarInfo, name: str) -> File | None:
        file = (await self._get(calendar, [name])).get(name)
        if isinstance(file, Failure):
            if file.code == Code.NOT_FOUND:
                return None
            raise file
        return file

    async def _existing(self, calendar: CalendarInfo, event: Event) -> tuple["Editor", bytes, str]:
        if (file := await self._file(calendar, event.resource)) is None:
            raise gone()
        return self._editor(calendar, event.resource), *file

    async def add_file(self, calendar: CalendarInfo, key: str, content: bytes) -> None:
        try:
            await self._put(calendar, f"{key}.ics", content, None)
        except Failure as failure:
            if failure.code != Code.VERSION_CONFLICT:
                raise
            raise maybe_added() from None

    async def create(self, calendar: CalendarInfo, key: str, patch: Patch, *, outside: bool, notify: bool) -> None:
        content = await asyncio.to_thread(lambda: self._editor(calendar, "").create(key, patch, outside=outside))
        await self.add_file(calendar, key, content)

    async def branch(self, calendar: CalendarInfo, key: str, series: Event, patch: Patch, *, notify: bool) -> None:
        editor, content, _ = await self._existing(calendar, series)
        branched = await self._edit(partial(editor.branch, content, key, series, patch), content)
        await self.add_file(calendar, key, branched)

    async def copy_of(self, calendar: CalendarInfo, event: Event, key: str) -> bytes:
        editor, content, _ = await self._existing(calendar, event)
        return await self._edit(partial(editor.copy, content, key, event), content)

    async def update(self, calendar: CalendarInfo, target: Target, patch: Patch, *, notify: bool) -> None:
        editor, content, tag = await self._existing(calendar, target.event)
        updated = await self._edit(partial(editor.update, content, target, patch), content)
        await self._put(calendar, target.event.resource, updated, tag)

    async def delete(self, calendar: CalendarInfo, target: Target, *, notify: bool) -> str:
        editor, content, tag = await self._existing(calendar, target.event)
        rest, deleted = await self._edit(partial(editor.delete, content, target), content)
        await self._put(calendar, target.event.resource, rest, tag)
        return json.dumps([target.event.resource, deleted])

    async def restore(self, calendar: CalendarInfo, deleted: str) -> None:
        name, record = json.loads(deleted)
        content, tag = await self._file(calendar, name) or (None, None)
        restored = await self._edit(partial(self._editor(calendar, name).restore, content, record), content or b"")
        await self._put(calendar, name, restored, tag)
