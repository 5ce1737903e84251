"""Handing an approved mail to the provider once, finding it after a lost answer, and filing its copy."""

import asyncio
import json
from datetime import timedelta

from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.storage import audit
from tools.core.storage.db import Database
from tools.core.tool import Attempt, Outcome
from tools.mail import people
from tools.mail.letter import Head
from tools.mail.mirror import ingest, places, sync
from tools.mail.mirror.mirrors import Mirror, Mirrors
from tools.mail.provider import Fetched, Folder, Outgoing, Place
from tools.mail.rules import departures
from tools.mail.write import access, card, mime_out, quote, saved_drafts
from tools.mail.write.access import MailAccess
from tools.mail.write.draft import SEND, Draft, SavedCopy
from tools.mail.write.files.loader import FileLoader

_FILING_JOB = "mail.file_sent"
_RECORD_KEPT = timedelta(days=30)


class Sender:
    def __init__(self, db: Database, mirrors: Mirrors, loader: FileLoader) -> None:
        self._loader = loader
        self._db = db
        self._mirrors = mirrors
        self.job = JobKind(_FILING_JOB, self._file, longest_backoff=3600)

    async def apply(self, draft: Draft, attempt: Attempt) -> Outcome:
        files = await self._loader.files(draft)
        quoted = await quote.as_it_may_leave(self._db.read, draft)
        lost_quote = draft.quote is not None and quoted is None
        draft = draft.model_copy(update={"quote": quoted})
        now = self._db.clock.now()
        mail = await asyncio.to_thread(mime_out.outgoing, draft, files, attempt.key, now.astimezone(attempt.zone))
        needed = MailAccess.SEND if attempt.choice == SEND else MailAccess.DRAFTS
        mirror = await access.require_for_write(self._db.read, self._mirrors, draft.account, needed)
        mailbox = mirror.account.mailbox
        if attempt.choice != SEND:
            return await self._save(mirror, draft, mail, lost_quote)
        if draft.saved:
            await saved_drafts.require_untouched(self._db.read, self._mirrors, draft.saved)
        refused = await mailbox.send(mail)
        async with self._db.write() as tx:
            await tx.run("DELETE FROM mail_sent WHERE raw IS NULL AND at < ?", tx.now - _RECORD_KEPT)
            await tx.run(
                "INSERT INTO mail_sent VALUES (?, ?, ?, ?)", mail.marker, now, json.dumps(refused), mail.with_bcc
            )
            await saved_drafts.remove_soon(tx, draft)
            if draft.unsubscribes and draft.parent:
                await departures.note(tx, attempt.key, draft.parent.sender.address)
            # A sent mail's head has no Bcc, so the mirror would never learn of them.
            await people.learn(tx, people.written_to(Head(sender=draft.sender, to=draft.bcc), draft.account, now))
            await scheduler.put(tx, _FILING_JOB, f"{mail.marker} {draft.account}", tx.now + mailbox.filing_delay)
            counts = f"to {len(mail.recipients)}, refused {len(refused)}, files {len(files)}"
            await audit.record(tx, "secretary", "mail_compose", f"accepted: {counts}", _id(draft, attempt))
        await self._show_in_thread(mirror, mail, draft.account)
        return _sent(draft, attempt, refused, lost_quote)

    async def _save(self, mirror: Mirror, draft: Draft, mail: Outgoing, lost_quote: bool) -> Outcome:
        ref = await mirror.account.mailbox.save_draft(mail)
        await self._remove_earlier_copy(draft)
        buttons = []
        if ref and not draft.leak and await access.level(self._db.read, mirror.account) == MailAccess.SEND:
            saved = SavedCopy(account=draft.account, ref=ref, marker=mail.marker, at=self._db.clock.now())
            buttons.append(saved_drafts.send_button(draft, saved))
        return Outcome(receipt=card.saved(draft, lost_quote=lost_quote), item={}, buttons=tuple(buttons))

    async def _remove_earlier_copy(self, draft: Draft) -> None:
        if draft.saved:
            async with self._db.write() as tx:
                await saved_drafts.remove_soon(tx, draft)

    async def look_up(self, draft: Draft, attempt: Attempt) -> Outcome | None:
        db = self._db.read
        if refused := await db.value("SELECT refused FROM mail_sent WHERE marker = ?", attempt.key):
            return _sent(draft, attempt, json.loads(refused))
        mirror = await access.require_for_write(db, self._mirrors, draft.account, MailAccess.NONE)
        folder = Folder.SENT if attempt.choice == SEND else Folder.DRAFTS
        if not await mirror.account.mailbox.find(attempt.key, folder, attempt.since):
            return None
        await self._remove_earlier_copy(draft)
        if attempt.choice == SEND:
            return _sent(draft, attempt, [])
        # It offers no Send, since it may have been edited by now.
        return Outcome(receipt=card.saved(draft), item={})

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


def _id(draft: Draft, attempt: Attempt) -> str:
    return ingest.id_of(draft.account, attempt.key.encode())


def _sent(draft: Draft, attempt: Attempt, refused: list[str], lost_quote: bool = False) -> Outcome:
    shortfall = f"The server refused {', '.join(refused)}. The others got it." if refused else None
    receipt = card.sent(draft, refused, lost_quote=lost_quote)
    return Outcome(receipt=receipt, item={"id": _id(draft, attempt)}, shortfall=shortfall)
