"""A .vcf file that is sent to the chat goes into the workspace's contacts folder."""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from tools.core.errors import Code, Failure
from tools.core.feature import FileKind, OnTap, Request
from tools.core.outbox.message import Action, File, Message, bold, lines
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage import audit
from tools.core.storage.files import write_private
from tools.core.text.i18n import deferred, ntr, tr
from tools.people.contacts import store, vcard, views
from tools.people.contacts.contact import Contact
from tools.people.contacts.source import Origin
from tools.people.contacts.sync import ContactSync
from tools.people.known import KnownPeople

# Telegram hands a bot no larger file.
LARGEST = 20 * 2**20
MOST_NAMED = 5
# So long the receipt waits for the file to be in the copy.
PATIENCE = 120.0
_TOO_LARGE = deferred("Telegram hands me no file over 20 MB: put it in the workspace's contacts folder instead.")


class RemoveContactFile(Action):
    action = "contacts.remove"
    name: str


class VcfImport:
    def __init__(
        self, folder: Path, reader: SafeReader, sync: ContactSync, known_people: Callable[[], Awaitable[KnownPeople]]
    ) -> None:
        self._folder = folder
        self._reader = reader
        self._sync = sync
        self._known_people = known_people
        media_types = ("text/vcard", "text/x-vcard")
        self.kinds = [FileKind(".vcf", media_type, LARGEST, _TOO_LARGE, self._on_file) for media_type in media_types]
        self.action = OnTap(RemoveContactFile, self._on_remove)

    async def _on_file(self, request: Request) -> None:
        assert request.file is not None
        [cards] = await vcard.read(self._reader, [request.file.content], bulk=False)
        flaws = views.flaw_lines(cards.flaws)
        if not cards.contacts:
            await request.reply(Message(lines(tr("I saved no contact from that file."), *flaws), outside=True))
            return
        warnings = await self._warnings(cards.contacts)
        name = await asyncio.to_thread(self._save, request.file)
        await self._sync.refresh_files(PATIENCE)

        text = lines(
            bold(ntr("Saved {n} contact", "Saved {n:,} contacts", len(cards.contacts))),
            *_named(cards.contacts),
            *(f"⚠️ {sentence}" for sentence in (*warnings, *flaws)),
        )
        undo = RemoveContactFile(name=name).button(tr("Undo"), once=True)
        async with request.write() as tx:
            if len(cards.flaws) <= views.MOST_FLAWS:
                # The receipt has said all that an open item would.
                await store.set_dropped(tx, Origin.FILES, name, True)
            await audit.record(tx, "owner", "contacts", "saved")
            await request.show(tx, Message(text, [[undo]], receipt=True, outside=True))

    async def _warnings(self, contacts: Sequence[Contact]) -> list[str]:
        """A few cards may be ones that someone else made. A whole export is the owner's own."""
        if len(contacts) > MOST_NAMED:
            return []
        known = await self._known_people()
        return known.warnings([(address, each.name) for each in contacts for address in each.addresses])[:MOST_NAMED]

    def _save(self, file: File) -> str:
        """Named by its content, so that it replaces no other file, and is there once however often it is sent."""
        ending = f"-{hashlib.sha256(file.content).hexdigest()[:10]}.vcf"
        stem = "-".join(re.findall(r"\w+", Path(file.name).stem))[:40] or "contacts"
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            path = next(self._folder.glob(f"*{ending}"), self._folder / f"{stem}{ending}")
            write_private(path, file.content)
        except OSError:
            raise _not_written() from None
        return path.name

    async def _on_remove(self, request: Request, tapped: RemoveContactFile) -> None:
        try:
            (self._folder / tapped.name).unlink(missing_ok=True)
        except OSError:
            raise _not_written() from None
        await self._sync.refresh_files(PATIENCE)
        async with request.write() as tx:
            await audit.record(tx, "owner", "contacts", "removed")
            await request.show(tx, Message(tr("Removed that file's contacts."), receipt=True))


def _not_written() -> Failure:
    return Failure(Code.DENIED, tr("The workspace's contacts folder cannot be written: check the disk and its rights."))


def _named(contacts: Sequence[Contact]) -> list[str]:
    if len(contacts) > MOST_NAMED:
        return [tr("Look one up with /person and a name.")]
    rows = []
    for contact in contacts:
        ways = [*contact.addresses, *(views.shown(phone.number) for phone in contact.phones[:1])]
        rows.append(" · ".join(dict.fromkeys([views.shown(contact.label), *ways])))
    return rows
