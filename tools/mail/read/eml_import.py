"""A mail that the owner sends as an `.eml` file. It is ingested and sealed like any other, and kept for a week."""

import hashlib
import json
from functools import partial

from tools.core.caller import Caller, Origin
from tools.core.errors import Code, Failure
from tools.core.feature import FileReader, FileText
from tools.core.outbox.message import File
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database
from tools.core.text.i18n import deferred, tr
from tools.core.time.zones import OwnerZone
from tools.core.tool import Context
from tools.mail import store, uploads
from tools.mail.content import mime
from tools.mail.mirror import ingest, places
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.provider import Fetched, Folder, Place
from tools.mail.read.tools import MailRead, ReadArguments
from tools.mail.store import Audience, Verdict

_HIDDEN = {
    Verdict.SEALED: deferred(
        "That mail is sealed, since it seems to hold a login code or link. No model sees it: try /codes."
    ),
    Verdict.OPEN: deferred("That mail is in a sealed thread or in spam, so no model sees it."),
    Verdict.UNCHECKED: deferred(
        "I could not check that mail for login codes, so no model sees it yet. Send it again later."
    ),
}


class EmlImport:
    def __init__(self, db: Database, mirrors: Mirrors, read: MailRead, zone: OwnerZone, reader: SafeReader) -> None:
        self._reader = reader
        self._db = db
        self._mirrors = mirrors
        self._read = read
        self._zone = zone
        self.reader = FileReader(".eml", "message/rfc822", self._on_file)

    async def _on_file(self, file: File) -> FileText:
        db = self._db
        now = self._db.clock.now()
        await self._reader.read(partial(mime.parse_head, file.content, None), file.content)
        mirror = await self._mirrors.default(db.read)
        address = await mirror.account.address(db.read)
        mail_id = ingest.id_of(address, file.content)
        async with db.write() as tx:
            await uploads.keep(tx, file.content, mail_id)
        place = Place(places.PROVISIONAL + hashlib.sha256(file.content).hexdigest(), Folder.ARCHIVE)
        await mirror.fetcher.put_if_new(Fetched(place, now, file.content), address)
        context = Context(Caller(Origin.CHAT, "agent", now), now, await self._zone.whereabouts(db.read))
        try:
            result = await self._read.read(ReadArguments(id=mail_id), context)
        except Failure:
            mail = await store.load(db.read, Audience.OWNER, mail_id)
            if mail.verdict == Verdict.SKIPPED:
                raise Failure(Code.BLOCKED, mail.shown_reason, hint=mail.reason) from None
            raise Failure(Code.BLOCKED, tr(_HIDDEN[mail.verdict])) from None
        told = {"mail_read": result.items, "next_cursor": result.next_cursor}
        return FileText(json.dumps(told, ensure_ascii=False), result.sources)
