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
from tools.core.text.i18n import all_of, deferred, ntr, tr
from tools.mail import notices, people, store
from tools.mail.content import mime
from tools.mail.content.html import remote_pictures
from tools.mail.content.html.original import original
from tools.mail.inbox import order
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.provider import Folder
from tools.mail.read import buttons, pictures, views
from tools.mail.read.buttons import ShownMail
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


def vanishing_note() -> str:
    return ntr("I delete this message in {n} minute.", "I delete this message in {n} minutes.", SHOWN_MINUTES)


async def redrawable(tx: Tx, message: int | None) -> int | None:
    """The tapped message, if something that should stay may take its place."""
    if message is None or await scheduler.exists(tx, _VANISH_JOB, str(message)):
        return None
    await notices.end_burst(tx, message)
    return message


async def put(
    tx: Tx, message: Message, tapped: int | None, *, vanishes: bool = False, is_same_mail: bool = False
) -> None:
    """In place of the tapped message, unless only one of the two is to be deleted."""
    place = await redrawable(tx, tapped)
    if vanishes:
        place = tapped if is_same_mail and place is None else None
    if place is None:
        await send(tx, message, vanishes=vanishes)
    else:
        await outbox.edit(tx, place, message)


async def load(db: Reader, asked: buttons.ReadMail) -> ShownMail:
    mail = await store.load(db, Audience.OWNER, asked.id)
    withheld = await store.is_withheld(db, mail.id)
    return ShownMail(mail, withheld, await order.beside(db, mail), asked.page, asked.walking)


async def show(tx: Tx, shown: ShownMail, zone: ZoneInfo, tapped: int | None = None) -> None:
    """A mail that follows from an act on another makes no sound."""
    await put(tx, replace(_view(shown, zone), silent=shown.walking), tapped, vanishes=shown.withheld)


def _view(shown: ShownMail, zone: ZoneInfo) -> Message:
    return views.opened(shown, _state(shown.mail, shown.withheld), zone)


class MailViewer:
    def __init__(self, db: Database, mirrors: Mirrors, reader: SafeReader) -> None:
        self._reader = reader
        self._db = db
        self._mirrors = mirrors
        self.job = JobKind(_VANISH_JOB, self._vanish)
        self.actions: list[OnTap[Any]] = [
            OnTap(buttons.ReadMail, self._on_read),
            OnTap(buttons.RedrawMail, self._on_redraw),
            OnTap(buttons.GetOriginal, self._on_original),
            OnTap(buttons.GetAttachment, self._on_attachment),
            OnTap(buttons.SetVerdict, self._on_verdict),
            OnTap(buttons.SetSenderRule, self._on_rule),
            OnTap(buttons.TrustSender, self._on_trust),
        ]

    async def file(self, mail: Mail, index: int) -> File:
        raw = await self._mirrors.raw(mail)
        return await self._reader.read(partial(mime.file_at, raw, index), raw)

    async def hand_over(self, tx: Tx, mail: Mail, file: File) -> None:
        withheld = await store.is_withheld(tx, mail.id)
        await send(tx, Message("", items=[mail.id], private=True, file=file), vanishes=withheld)

    async def _on_read(self, request: Request, tapped: buttons.ReadMail) -> None:
        async with request.write() as tx:
            await show(tx, await load(tx, tapped), request.zone)

    async def _on_redraw(self, request: Request, tapped: buttons.RedrawMail) -> None:
        async with request.write() as tx:
            shown = await load(tx, tapped)
            view = _view(shown, request.zone)
            if tapped.more:
                rule = await senders.rule_for(tx, shown.mail.head.sender.address)
                view = replace(view, buttons=buttons.under_more(shown, rule, has_blanks=_has_blanks(shown.mail)))
            await put(tx, view, request.message, vanishes=shown.withheld, is_same_mail=True)

    async def _on_original(self, request: Request, tapped: buttons.GetOriginal) -> None:
        mail = await store.load(self._db.read, Audience.OWNER, tapped.id)
        raw = await self._mirrors.raw(mail)
        file = pictures.as_file(mail, await self._reader.read(partial(original, raw), raw))
        remote = await self._reader.read(partial(remote_pictures.find, raw), raw)
        async with request.write() as tx:
            await send(tx, await pictures.offer(tx, mail, remote, file), vanishes=await store.is_withheld(tx, mail.id))

    async def _on_attachment(self, request: Request, tapped: buttons.GetAttachment) -> None:
        mail = await store.load(self._db.read, Audience.OWNER, tapped.id)
        file = await self.file(mail, tapped.index)
        async with request.write() as tx:
            await self.hand_over(tx, mail, file)

    async def _on_verdict(self, request: Request, tapped: buttons.SetVerdict) -> None:
        seals = tapped.verdict == Verdict.SEALED
        async with request.write() as tx:
            mail = await store.load(tx, Audience.OWNER, tapped.id)
            await store.decide(tx, tapped.id, tapped.verdict)
            await search_index.renew_thread(tx, mail.thread)
            await audit.record(tx, "owner", "mail", "sealed" if seals else "unsealed", tapped.id)
            await scheduler.put(tx, model_check.JOB, "", tx.now)
            if seals:
                # Translators: a sealed mail is hidden from all AI models, mostly because it holds a login code.
                said = tr("Sealed: no model sees that mail or its thread from now on.")
            else:
                said = tr("Unsealed: the assistant may read that mail.")
            await outbox.send(tx, Message(said, [[buttons.seal(tapped.id, is_sealed=seals)]], receipt=True))

    async def _on_rule(self, request: Request, tapped: buttons.SetSenderRule) -> None:
        async with request.write() as tx:
            before = await senders.rule_for(tx, tapped.sender)
            undo = buttons.SetSenderRule(sender=tapped.sender, rule=before).button(tr("Undo"), once=True)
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

    async def _on_trust(self, request: Request, tapped: buttons.TrustSender) -> None:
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
        return f"{why} {vanishing_note()}"
    if mail.folder == Folder.SPAM:
        return tr("🚫 In spam, so its links are off.")
    if mail.verdict == Verdict.SKIPPED:
        return f"⚠️ {views.why_unreadable(mail)}"
    if _has_blanks(mail):
        return tr(
            "🔒 A code or link here may be a login, so models and forwards get a blank for it."
            " “Show to assistant”, under More, lifts that."
        )
    return None


def _has_blanks(mail: Mail) -> bool:
    """Its thread's blanks may touch nothing in it but an attachment."""
    if not mail.blanks or mail.folder == Folder.SPAM:
        return False
    return bool(mail.head.attachments) or mail.blanked().letter != mail.letter
