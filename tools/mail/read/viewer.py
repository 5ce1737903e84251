"""What the buttons under a mail do: showing it or its files, sealing it, and ruling on its sender."""

from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from tools.core.feature import OnTap, Request
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.mailbox_settings import setting_name
from tools.core.outbox import outbox
from tools.core.outbox.message import File, Message
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage import audit
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.i18n import all_of, deferred, tr
from tools.mail import people, store
from tools.mail.content import mime
from tools.mail.content.html.original import original
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.provider import Folder
from tools.mail.read import views
from tools.mail.search import index as search_index
from tools.mail.store import Audience, Mail, Verdict
from tools.mail.triage import model_check, senders
from tools.mail.triage.senders import SenderRule

SHOWN_MINUTES = 5
_VANISH_JOB = "mail.vanish"
_RULES = {
    SenderRule.VIP: deferred("{sender} is a VIP: new mail from that address is pushed at once."),
    SenderRule.MUTE: deferred("{sender} is muted: its mail counts as bulk and never notifies."),
    None: deferred("{sender} is an ordinary sender again."),
}


async def send(tx: Tx, message: Message, *, vanishes: bool) -> None:
    sent = await outbox.send(tx, message)
    if vanishes:
        await scheduler.put(tx, _VANISH_JOB, str(sent), tx.now + timedelta(minutes=SHOWN_MINUTES))


class MailViewer:
    def __init__(self, db: Database, mirrors: Mirrors, reader: SafeReader) -> None:
        self._reader = reader
        self._db = db
        self._mirrors = mirrors
        self.job = JobKind(_VANISH_JOB, self._vanish)
        self.actions: list[OnTap[Any]] = [
            OnTap(views.ReadMail, self._on_read),
            OnTap(views.GetOriginal, self._on_original),
            OnTap(views.GetAttachment, self._on_attachment),
            OnTap(views.SetVerdict, self._on_verdict),
            OnTap(views.SetSenderRule, self._on_rule),
            OnTap(views.TrustSender, self._on_trust),
        ]

    async def show(self, tx: Tx, mail: Mail, zone: ZoneInfo, page: int = 0) -> None:
        withheld = await store.is_withheld(tx, mail.id)
        rule = await senders.rule_for(tx, mail.head.sender.address)
        view = views.opened(mail, page, _state(mail, withheld), rule, zone, withheld=withheld)
        if not withheld and _has_blanks(mail):
            unseal = views.seal_button(mail.id, is_sealed=True)
            view = replace(view, buttons=[*view.buttons, [unseal]])
        await send(tx, view, vanishes=withheld)

    async def file(self, mail: Mail, index: int | None) -> File:
        """An attachment, or with no index the mail itself as a page."""
        raw = await self._mirrors.raw(mail)
        if index is None:
            page = await self._reader.read(partial(original, raw), raw)
            return File(f"mail-{mail.received_at:%Y-%m-%d}.html", "text/html", page)
        return await self._reader.read(partial(mime.file_at, raw, index), raw)

    async def hand_over(self, tx: Tx, mail: Mail, file: File) -> None:
        withheld = await store.is_withheld(tx, mail.id)
        await send(tx, Message("", items=[mail.id], private=True, file=file), vanishes=withheld)

    async def _on_read(self, request: Request, tapped: views.ReadMail) -> None:
        async with request.write() as tx:
            mail = await store.load(tx, Audience.OWNER, tapped.id)
            await self.show(tx, mail, request.zone, tapped.page)

    async def _on_original(self, request: Request, tapped: views.GetOriginal) -> None:
        await self._send_file(request, tapped.id, None)

    async def _on_attachment(self, request: Request, tapped: views.GetAttachment) -> None:
        await self._send_file(request, tapped.id, tapped.index)

    async def _send_file(self, request: Request, mail_id: str, index: int | None) -> None:
        mail = await store.load(self._db.read, Audience.OWNER, mail_id)
        file = await self.file(mail, index)
        async with request.write() as tx:
            await self.hand_over(tx, mail, file)

    async def _on_verdict(self, request: Request, tapped: views.SetVerdict) -> None:
        seals = tapped.verdict == Verdict.SEALED
        async with request.write() as tx:
            mail = await store.load(tx, Audience.OWNER, tapped.id)
            await store.decide(tx, tapped.id, tapped.verdict)
            await search_index.renew_thread(tx, mail.thread)
            await audit.record(tx, "owner", "mail", "sealed" if seals else "unsealed", tapped.id)
            await scheduler.put(tx, model_check.JOB, "", tx.now)
            if seals:
                said = tr("Sealed: no model sees that mail or its thread from now on.")
            else:
                said = tr("Unsealed: the model may read that mail.")
            await outbox.send(tx, Message(said, [[views.seal_button(tapped.id, is_sealed=seals)]], receipt=True))

    async def _on_rule(self, request: Request, tapped: views.SetSenderRule) -> None:
        async with request.write() as tx:
            before = await senders.rule_for(tx, tapped.sender)
            undo = views.SetSenderRule(sender=tapped.sender, rule=before).button(tr("Undo"), once=True)
            await senders.set_rule(tx, tapped.sender, tapped.rule)
            await audit.record(tx, "owner", "mail_sender", tapped.rule or "cleared")
            sentences = [tr(_RULES[tapped.rule], sender=tapped.sender)]
            if tapped.rule == SenderRule.VIP and (unset := await self._unset_authorities(tx, tapped.sender)):
                sentence = tr(
                    "That needs a verified sender, so it takes effect once {setting} is set.", setting=all_of(unset)
                )
                sentences.append(sentence)
            await outbox.send(tx, Message(" ".join(sentences), [[undo]], receipt=True, private=True))

    async def _unset_authorities(self, db: Reader, sender: str) -> list[str]:
        """The settings for want of which their mail is not verified."""
        mailboxes = [
            address for (address,) in await db.all("SELECT DISTINCT account FROM mail WHERE sender = ?", sender)
        ]
        accounts = [mirror.account for mirror in await self._mirrors.expected(db, mailboxes or None)]
        return [setting_name(each.source.number, "auth_server") for each in accounts if each.mailbox.authority is None]

    async def _on_trust(self, request: Request, tapped: views.TrustSender) -> None:
        async with request.write() as tx:
            mail = await store.load(tx, Audience.OWNER, tapped.id)
            sender = mail.head.sender
            await people.trust(tx, sender, mail.account)
            await audit.record(tx, "owner", "mail_sender", "trusted", tapped.id)
            said = tr("I will not warn about {address} again.", address=sender.address)
            await outbox.send(tx, Message(said, receipt=True, private=True))

    async def _vanish(self, job: Job) -> None:
        async with self._db.write() as tx:
            await outbox.delete(tx, int(job.key))


def _state(mail: Mail, withheld: bool) -> str | None:
    if withheld:
        if mail.verdict == Verdict.SEALED:
            why = tr("🔒 Sealed: no model sees it.")
        else:
            why = tr("🔒 In a sealed thread: no model sees it.")
        return f"{why} {tr('I delete this message in {minutes} minutes.', minutes=SHOWN_MINUTES)}"
    if mail.folder == Folder.SPAM:
        return "🚫 In spam, so its links are off."
    if mail.verdict == Verdict.SKIPPED:
        return f"⚠️ {mail.reason} Open it in your mail app."
    if _has_blanks(mail):
        return tr(
            "🔒 A code or link here may be a login, so models and forwards get a blank for it. Unseal lifts that."
        )
    return None


def _has_blanks(mail: Mail) -> bool:
    """Its thread's blanks may touch nothing in it but an attachment."""
    if not mail.blanks or mail.folder == Folder.SPAM:
        return False
    return bool(mail.head.attachments) or mail.blanked().letter != mail.letter
