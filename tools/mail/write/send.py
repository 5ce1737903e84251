"""Handing an approved mail to the provider once, finding it after a lost answer, and filing its copy."""

import asyncio
import json
from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from tools.core.errors import Code, Failure
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox.message import File
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage import audit
from tools.core.storage.db import Database
from tools.core.tool import Attempt, Outcome
from tools.mail import store, uploads
from tools.mail.content import mime
from tools.mail.mirror import ingest, places, sync
from tools.mail.mirror.mirrors import Mirror, Mirrors
from tools.mail.provider import Fetched, Folder, Outgoing, Place
from tools.mail.store import Audience
from tools.mail.triage import blank_files
from tools.mail.write import access, card, mime_out
from tools.mail.write.access import MailAccess
from tools.mail.write.draft import SEND, Draft

_FILING_JOB = "mail.file_sent"
_RECORD_KEPT = timedelta(days=30)


class Sender:
    def __init__(self, db: Database, mirrors: Mirrors, reader: SafeReader) -> None:
        self._reader = reader
        self._db = db
        self._mirrors = mirrors
        self.job = JobKind(_FILING_JOB, self._file, longest_backoff=3600)

    async def apply(self, draft: Draft, attempt: Attempt) -> Outcome:
        files = await self._files(draft)
        now = self._db.clock.now()
        mail = await asyncio.to_thread(mime_out.outgoing, draft, files, attempt.key, now.astimezone(attempt.zone))
        needed = MailAccess.SEND if attempt.choice == SEND else MailAccess.DRAFTS
        mirror = await access.require_for_write(self._db.read, self._mirrors, draft.account, needed)
        mailbox = mirror.account.mailbox
        if attempt.choice != SEND:
            await mailbox.save_draft(mail)
            return _saved(draft)
        refused = await mailbox.send(mail)
        async with self._db.write() as tx:
            await tx.run("DELETE FROM mail_sent WHERE raw IS NULL AND at < ?", tx.now - _RECORD_KEPT)
            await tx.run("INSERT INTO mail_sent VALUES (?, ?, ?, ?)", mail.marker, now, json.dumps(refused), mail.raw)
            await scheduler.put(tx, _FILING_JOB, f"{mail.marker} {draft.account}", tx.now + mailbox.filing_delay)
            counts = f"to {len(mail.recipients)}, refused {len(refused)}, files {len(files)}"
            await audit.record(tx, "secretary", "mail_compose", f"accepted: {counts}", _id(draft, attempt))
        await self._show_in_thread(mirror, mail, draft.account)
        return _sent(draft, attempt, refused)

    async def look_up(self, draft: Draft, attempt: Attempt) -> Outcome | None:
        db = self._db.read
        if refused := await db.value("SELECT refused FROM mail_sent WHERE marker = ?", attempt.key):
            return _sent(draft, attempt, json.loads(refused))
        mirror = await access.require_for_write(db, self._mirrors, draft.account, MailAccess.NONE)
        folder = Folder.SENT if attempt.choice == SEND else Folder.DRAFTS
        if not await mirror.account.mailbox.find(attempt.key, folder, attempt.since):
            return None
        if attempt.choice == SEND:
            return _sent(draft, attempt, [])
        return _saved(draft)

    async def _files(self, draft: Draft) -> list[File]:
        """All that the card lists, or the mail does not go."""
        original = b""
        blanks: tuple[str, ...] = ()
        files = []
        try:
            if draft.forward and draft.parent:
                # Also with no attachments: it may have been sealed since the card was made.
                mail = await store.load(self._db.read, Audience.MODEL, draft.parent.id)
                blanks = mail.blanks
                original = await self._mirrors.raw(mail) if any(not each.upload for each in draft.files) else b""
            for each in draft.files:
                if each.upload:
                    file = File(each.name, each.media_type, await uploads.load(self._db.read, each.upload))
                elif each.index is None:
                    copy = await self._reader.read(partial(_whole_mail, original, blanks), original)
                    file = File(each.name, each.media_type, copy)
                else:
                    file = await self._reader.read(partial(_attachment, original, each.index, blanks), original)
                files.append(File(each.name, file.media_type, file.content))
        except Failure as failure:
            if failure.code != Code.NOT_FOUND:
                raise
            raise Failure(failure.code, "An attachment or the forwarded mail is no longer available.") from None
        return files

    async def _show_in_thread(self, mirror: Mirror, mail: Outgoing, account: str) -> None:
        """Our own copy stands in until the provider's is seen."""
        place = Place(places.PROVISIONAL + mail.marker, Folder.SENT)
        fetched = Fetched(place, self._db.clock.now(), mail.raw, thread=mail.thread)
        await mirror.fetcher.put_if_new(fetched, account)

    async def _file(self, job: Job) -> None:
        marker, address = job.key.split(" ", 1)
        sql = "SELECT raw FROM mail_sent WHERE marker = ? AND at > ?"
        raw = await self._db.read.value(sql, marker, self._db.clock.now() - _RECORD_KEPT)
        mirror = await self._mirrors.find(self._db.read, address)
        if raw and mirror and await mirror.account.is_at(address):
            await mirror.account.mailbox.file_sent(Outgoing(raw, address, (), marker))
        async with self._db.write() as tx:
            await tx.run("UPDATE mail_sent SET raw = NULL WHERE marker = ?", marker)
            if mirror:
                await mirror.account.schedule(tx, sync.JOB)


def _whole_mail(raw: bytes, blanks: Sequence[str]) -> bytes:
    if blanks:
        return blank_files.blanked_mail(raw, blanks)
    return mime.without_bcc(raw)


def _attachment(raw: bytes, index: int, blanks: Sequence[str]) -> File:
    return blank_files.blanked_file(mime.file_at(raw, index), blanks)


def _id(draft: Draft, attempt: Attempt) -> str:
    return ingest.id_of(draft.account, attempt.key.encode())


def _sent(draft: Draft, attempt: Attempt, refused: list[str]) -> Outcome:
    shortfall = f"The server refused {', '.join(refused)}. The others got it." if refused else None
    return Outcome(receipt=card.sent(draft, refused), item={"id": _id(draft, attempt)}, shortfall=shortfall)


def _saved(draft: Draft) -> Outcome:
    return Outcome(receipt=card.saved(draft), item={})
