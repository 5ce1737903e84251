"""Sending a saved draft from its receipt, and removing it from Drafts once its mail has left."""

from tools.core.actions import model_updates
from tools.core.actions.approvals import Approvals
from tools.core.errors import Code, Failure
from tools.core.feature import Request
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox
from tools.core.outbox.message import Action, Button, Message, lines
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.i18n import tr
from tools.core.tool import Planned
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.provider import Folder
from tools.mail.write import access, card
from tools.mail.write.access import MailAccess
from tools.mail.write.draft import SEND, Draft, SavedCopy

_REMOVING_JOB = "mail.remove_draft"
# With the waits between them, about a day.
_MOST_TRIES = 35


class SendSaved(Action):
    action = "mail.send_saved"
    draft: Draft


def send_button(draft: Draft, saved: SavedCopy) -> Button:
    label = tr("Send now") if draft.send_at else tr("Send")
    return SendSaved(draft=draft.model_copy(update={"saved": saved, "send_at": None})).button(label, once=True)


async def require_untouched(db: Reader, mirrors: Mirrors, saved: SavedCopy) -> None:
    mailbox = (await mirrors.at(db, saved.account)).account.mailbox
    # Some mail apps send a draft and leave it where it is.
    if not await mailbox.has_draft(saved.ref) or await mailbox.find(saved.marker, Folder.SENT, saved.at):
        sentence = tr("That draft was changed, sent or deleted in your mail app, so I have not sent it.")
        raise Failure(Code.VERSION_CONFLICT, sentence)


async def remove_soon(tx: Tx, draft: Draft) -> None:
    """Its saved copy, if it has one."""
    if draft.saved:
        await scheduler.put(tx, _REMOVING_JOB, f"{draft.saved.account} {draft.saved.ref}", tx.now)


class SavedDrafts:
    def __init__(self, db: Database, mirrors: Mirrors, approvals: Approvals) -> None:
        self._db = db
        self._mirrors = mirrors
        self._approvals = approvals
        self.job = JobKind(_REMOVING_JOB, self._remove, longest_backoff=3600)

    async def on_send(self, request: Request, tapped: SendSaved) -> str | None:
        draft = tapped.draft
        assert draft.saved is not None
        try:
            await require_untouched(self._db.read, self._mirrors, draft.saved)
        except Failure as failure:
            # Any other is met again, and waited out, when the mail is to leave.
            if failure.code == Code.VERSION_CONFLICT:
                await request.reply(Message(lines(card.summary(draft), failure.message), private=True))
                return None
        async with request.write() as tx:
            await access.require_at(tx, self._mirrors, draft.account, MailAccess.SEND)
            plan = [Planned("mail_compose", draft.model_dump(mode="json"))]
            await self._approvals.run_at_once(tx, plan, SEND, request.message)
            await model_updates.add(tx, "The owner tapped Send on a saved draft.")
        return tr("On it.")

    async def _remove(self, job: Job) -> None:
        address, ref = job.key.split(" ", 1)
        try:
            mirror = await access.require_for_write(self._db.read, self._mirrors, address, MailAccess.DRAFTS)
            await mirror.account.mailbox.remove_draft(ref)
        except Failure as failure:
            if (failure.retryable or failure.code == Code.UNCERTAIN) and job.failures < _MOST_TRIES:
                raise
            notice = tr(
                "⚠️ I could not remove the draft of a mail that has left, so delete it from Drafts in {address}."
                " {reason}",
                address=address,
                reason=failure.message,
            )
            async with self._db.write() as tx:
                await outbox.send(tx, notice)
