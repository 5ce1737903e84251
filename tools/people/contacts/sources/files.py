"""The .vcf files in the workspace's contacts folder."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from datetime import timedelta
from pathlib import Path

from tools.core.errors import Code, Failure
from tools.core.reader.safe_reader import SafeReader
from tools.core.text.clean import without_controls
from tools.core.text.i18n import tr
from tools.people.contacts import vcard
from tools.people.contacts.contact import Cards, Flaw, FlawKind
from tools.people.contacts.source import Changes, Item, Origin

# Outlook exports one file a contact, so small files are read together.
_FILES_AT_ONCE = 500
_BYTES_AT_ONCE = 10_000_000


class ContactFiles:
    key = Origin.FILES.value
    outage_name = "contacts in files"
    poll = timedelta(minutes=1)
    fresh_for = timedelta()

    def __init__(self, folder: Path, reader: SafeReader) -> None:
        self._folder = folder
        self._reader = reader

    async def changes(self, held: Mapping[str, str]) -> AsyncIterator[Changes]:
        files = await asyncio.to_thread(self._scan)
        batch: dict[str, str] = {}
        size = 0
        for name, stat in files.items():
            tag = f"{stat.st_ino}:{stat.st_ctime_ns}:{stat.st_size}"
            if held.get(name) == tag:
                continue
            batch[name] = tag
            size += stat.st_size
            if len(batch) == _FILES_AT_ONCE or size > _BYTES_AT_ONCE:
                yield Changes(await self._read(batch))
                batch = {}
                size = 0
        yield Changes(await self._read(batch), held.keys() - files.keys())

    def _scan(self) -> dict[str, os.stat_result]:
        if not self._folder.exists():
            return {}
        try:
            with os.scandir(self._folder) as entries:
                return {entry.name: entry.stat() for entry in entries if _is_ours(entry.name) and entry.is_file()}
        except OSError:
            raise Failure(Code.UNAVAILABLE, tr("The workspace's contacts folder cannot be read.")) from None

    async def _read(self, tags: Mapping[str, str]) -> dict[str, Item]:
        items = {}
        contents = {}
        for name, tag in tags.items():
            loaded = await asyncio.to_thread(self._load, name)
            if isinstance(loaded, FlawKind):
                items[name] = Item(tag, Cards(flaws=[Flaw(loaded)]))
            else:
                contents[name] = loaded
        for name, cards in zip(contents, await vcard.read(self._reader, list(contents.values())), strict=True):
            items[name] = Item(tags[name], cards)
        return items

    def _load(self, name: str) -> bytes | FlawKind:
        path = self._folder / name
        try:
            if path.stat().st_size > vcard.LARGEST_FILE:
                return FlawKind.TOO_LARGE
            return path.read_bytes()
        except OSError:
            return FlawKind.NOT_OPENED


def _is_ours(name: str) -> bool:
    return name.lower().endswith(".vcf") and not name.startswith(".") and name == without_controls(name)
