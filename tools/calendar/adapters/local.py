"""The .ics files in the workspace's calendar folder, as one calendar."""

import asyncio
import os
from collections.abc import Collection, Mapping
from datetime import timedelta
from pathlib import Path

from tools.calendar.adapters.files import LARGEST_FILE, File, FileProvider
from tools.calendar.model.events import CalendarInfo, Event, Role
from tools.calendar.provider import LOCAL, conflict
from tools.core.errors import Code, Failure, invalid
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.files import write_private
from tools.core.text.clean import without_controls
from tools.core.text.i18n import tr
from tools.core.time.clock import Clock


class LocalCalendar(FileProvider):
    key = LOCAL
    poll = timedelta(minutes=1)
    fresh_for = timedelta()
    takes_default = False

    def __init__(self, folder: Path, reader: SafeReader, clock: Clock, addresses: Collection[str]) -> None:
        super().__init__(reader, clock, addresses)
        self._folder = folder
        self._writing = asyncio.Lock()

    @property
    def label(self) -> str:
        return tr("Local files")

    def account(self) -> str:
        return "local"

    async def calendars(self) -> list[CalendarInfo]:
        return [CalendarInfo(remote="local", name="Local", role=Role.MINE, writable=True, own=True, primary=True)]

    async def move(self, calendar: CalendarInfo, event: Event, destination: CalendarInfo, *, notify: bool) -> None:
        raise invalid(tr("The event is in that calendar already."))

    async def _tags(self, calendar: CalendarInfo) -> dict[str, str]:
        try:
            return await asyncio.to_thread(self._scan)
        except OSError:
            raise Failure(
                Code.UNAVAILABLE, tr("The workspace's calendar folder is missing or cannot be read.")
            ) from None

    def _scan(self) -> dict[str, str]:
        with os.scandir(self._folder) as entries:
            ours = (
                e
                for e in entries
                if e.name.lower().endswith(".ics") and e.name[0] != "." and e.name == without_controls(e.name)
            )
            return {entry.name: _tag(entry.stat()) for entry in ours if entry.is_file()}

    async def _get(self, calendar: CalendarInfo, names: list[str]) -> Mapping[str, File | Failure]:
        return await asyncio.to_thread(lambda: {name: file for name in names if (file := self._load(name))})

    def _load(self, name: str) -> File | Failure | None:
        try:
            with (self._folder / name).open("rb") as file:
                stat = os.fstat(file.fileno())
                if stat.st_size > LARGEST_FILE:
                    return invalid(tr("It is over {megabytes} MB.", megabytes=LARGEST_FILE // 10**6))
                return file.read(), _tag(stat)
        except FileNotFoundError:
            return None
        except OSError:
            return Failure(Code.DENIED, tr("The file cannot be opened."))

    async def _put(self, calendar: CalendarInfo, name: str, content: bytes | None, tag: str | None) -> None:
        async with self._writing:
            try:
                await asyncio.to_thread(_replace, self._folder / name, content, tag)
            except OSError:
                raise Failure(
                    Code.DENIED, tr("The calendar file could not be written: check the disk and its rights.")
                ) from None


def _replace(path: Path, content: bytes | None, tag: str | None) -> None:
    if (_tag(path.stat()) if path.exists() else None) != tag:
        raise conflict()
    if content is None:
        path.unlink()
    else:
        write_private(path.resolve(), content)


def _tag(stat: os.stat_result) -> str:
    return f"{stat.st_ino}:{stat.st_ctime_ns}:{stat.st_size}"
