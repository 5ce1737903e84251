"""Putting a mail or its files before the owner, and the owner's word on it. No model takes part."""

import asyncio
from datetime import timedelta
from zoneinfo import ZoneInfo

from tools.core.feature import Handler, Request
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox
from tools.core.outbox.message import Button, File, Message
from tools.core.privacy import provenance
from tools.core.storage import audit
from tools.core.storage.db import Database, Tx
from tools.mail import store
from tools.mail.content import mime
from tools.mail.content.html.original import original
from tools.mail.mirror.fetcher import Fetcher
from tools.mail.provider import Folder, Mailbox
from tools.mail.read import views
from tools.mail.store import Audience, Mail, Verdict
from tools.mail.triage import model_check, senders
from tools.mail.triage.senders import SenderRule

SHOWN_MINUTES = 5
_VANISH_JOB = "mail.vanish"
_RULES = {
    SenderRule.VIP: "{} is a VIP: new mail from that address is pushed at once.",
    SenderRule.MUTE: "{} is muted: its mail counts as bulk and never notifies.",
    None: "{} is an ordinary sender again.",
}


async def send(tx: Tx, message: Message, *, vanishes: bool) -> None:
    sent = await outbox.send(tx, message)
    if vanishes:
        await scheduler.put(tx, _VANISH_JOB, str(sent), tx.now + timedelta(minutes=SHOWN_MINUTES))


class MailViewer:
    def __init__(self, db: Database, mailbox: Mailbox, fetcher: Fetcher) -> None:
        self._db = db
        self._mailbox = mailbox
        self._fetcher = fetcher
        self.job = JobKind(_VANISH_JOB, self._vanish)
        self.actions: dict[str, Handler] = {
            views.READ: self._on_read,
            views.ORIGINAL: self._on_file,
            views.ATTACHMENT: self._on_file,
            views.DECIDE: self._on_decide,
            views.RULE: self._on_rule,
        }

    async def show(self, tx: Tx, mail: Mail, zone: ZoneInfo, page: int = 0) -> None:
        withheld = await provenance.any_withheld(tx, [mail.id])
        rule = await senders.rule_for(tx, mail.head.sender.address)
        view = views.opened(mail, page, _state(mail, withheld), rule, zone, withheld=withheld)
        await send(tx, view, vanishes=withheld)

    async def file(self, mail: Mail, index: int | None) -> File:
        """An attachment, or with no index the mail itself as a page."""
        raw = await self._fetcher.raw(mail)
        if index is None:
            return File(f"mail-{mail.received_at:%Y-%m-%d}.html", "text/html", await asyncio.to_thread(original, raw))
        return await asyncio.to_thread(mime.file_at, raw, index)

    async def hand_over(self, tx: Tx, mail: Mail, file: File) -> None:
        withheld = await provenance.any_withheld(tx, [mail.id])
        await send(tx, Message("", items=[mail.id], private=True, file=file), vanishes=withheld)

    async def _on_read(self, request: Request) -> None:
        async with request.write() as tx:
            mail = await store.load(tx, Audience.OWNER, request.data["id"])
            await self.show(tx, mail, request.zone, request.data.get("page", 0))

    async def _on_file(self, request: Request) -> None:
        mail = await store.load(self._db.read, Audience.OWNER, request.data["id"])
        file = await self.file(mail, request.data.get("index"))
        async with request.write() as tx:
            await self.hand_over(tx, mail, file)

    async def _on_decide(self, request: Request) -> None:
        mail_id, verdict = request.data["id"], Verdict(request.data["verdict"])
        async with request.write() as tx:
            await store.load(tx, Audience.OWNER, mail_id)
            await store.decide(tx, mail_id, verdict)
            await audit.record(tx, "owner", "mail", "sealed" if verdict == Verdict.SEALED else "unsealed", mail_id)
            await scheduler.put(tx, model_check.JOB, "", tx.now)
            if verdict == Verdict.SEALED:
                said, back = "Sealed: no model sees that mail or its thread from now on.", ("Unseal", Verdict.OPEN)
            else:
                said, back = "Unsealed: the model may read that mail.", ("Seal", Verdict.SEALED)
            undo = Button(back[0], views.DECIDE, {"id": mail_id, "verdict": back[1]})
            await outbox.send(tx, Message(said, [[undo]], receipt=True))

    async def _on_rule(self, request: Request) -> None:
        sender, rule = request.data["sender"], SenderRule(request.data["rule"]) if request.data["rule"] else None
        async with request.write() as tx:
            undo = Button("Undo", views.RULE, {"sender": sender, "rule": await senders.rule_for(tx, sender)}, once=True)
            await senders.set_rule(tx, sender, rule)
            await audit.record(tx, "owner", "mail_sender", rule or "cleared")
            said = _RULES[rule].format(sender)
            if rule == SenderRule.VIP and self._mailbox.authority is None:
                said += " That needs a verified sender, so it takes effect once MAIL_AUTH_SERVER is set."
            await outbox.send(tx, Message(said, [[undo]], receipt=True, private=True))

    async def _vanish(self, job: Job) -> None:
        async with self._db.write() as tx:
            await outbox.delete(tx, int(job.key))


def _state(mail: Mail, withheld: bool) -> str | None:
    if withheld:
        why = "Sealed" if mail.verdict == Verdict.SEALED else "In a sealed thread"
        return f"🔒 {why}: no model sees it. I delete this message in {SHOWN_MINUTES} minutes."
    if mail.folder == Folder.SPAM:
        return "🚫 In spam, so its links are off."
    if mail.verdict == Verdict.SKIPPED:
        return f"⚠️ {mail.reason} Open it in your mail app."
    return None
