"""How far the secretary may write to a mail account, and /mail_access, which sets that."""

from enum import IntEnum

from tools.core.actions import proposals
from tools.core.actions.access import AccessScale, level_name
from tools.core.actions.approvals import Approvals
from tools.core.actions.proposals import State
from tools.core.errors import Code, Failure
from tools.core.feature import Command, OnTap, Request
from tools.core.outbox import outbox
from tools.core.outbox.message import Action, Button, Message
from tools.core.storage.db import Reader, Tx
from tools.core.text.i18n import deferred, tr
from tools.mail.accounts import MailAccount


class MailAccess(IntEnum):
    NONE = 0
    DRAFTS = 1
    SEND = 2


MEANING = {
    MailAccess.NONE: deferred("mail is only read"),
    MailAccess.DRAFTS: deferred("a tap can save a draft, tidy or unsubscribe, and no mail is sent"),
    MailAccess.SEND: deferred("a tap can also send a mail"),
}
_SCALE = AccessScale(
    area="mail",
    default=MailAccess.DRAFTS,
    refusal=deferred("Mail access is set to “{level}”; /mail_access changes that."),
    usage=deferred("Choose one of: /mail_access none, drafts or send."),
)


class SetMailAccess(Action):
    action = "mail.access"
    account: int
    level: str


async def level(db: Reader, account: MailAccount) -> MailAccess:
    return await _SCALE.get(db, account.key)


async def require(db: Reader, account: MailAccount, needed: MailAccess) -> None:
    await _SCALE.require(db, needed, account.key)


async def require_for(db: Reader, account: MailAccount, needed: MailAccess, address: str) -> None:
    """Just before a write, which must go to the mailbox at the address that its card named."""
    mailbox = account.mailbox
    if mailbox.connection_id() is None or await mailbox.address() != address:
        raise Failure(Code.NOT_CONNECTED, tr("That mailbox is no longer connected."))
    await require(db, account, needed)


class AccessCommand:
    def __init__(self, account: MailAccount, approvals: Approvals) -> None:
        self._account = account
        self._approvals = approvals
        self.command = Command("mail_access", "What a tap may do with mail: none, drafts or send", self._on_command)
        self.action = OnTap(SetMailAccess, self._on_set)

    async def on_mailbox_change(self, tx: Tx) -> None:
        reason = tr("The mailbox was disconnected.")
        await self._approvals.cancel_where(tx, lambda step: step.tool.startswith("mail_"), reason)
        address = await self._account.address(tx)
        if address and await level(tx, self._account) == MailAccess.DRAFTS:
            text = tr(
                "I can save drafts in {address}. Shall my cards also have a Send button? Only your tap ever sends.",
                address=address,
            )
            await outbox.send(tx, Message(text, [[self._button(MailAccess.SEND, tr("Allow sending"))]]))

    def _button(self, to: MailAccess, label: str) -> Button:
        return SetMailAccess(account=self._account.id, level=level_name(to)).button(label)

    async def _on_command(self, request: Request) -> None:
        await self._on_set(request, SetMailAccess(account=self._account.id, level=request.text))

    async def _on_set(self, request: Request, tapped: SetMailAccess) -> None:
        account = str(tapped.account)
        async with request.write() as tx:
            before = await _SCALE.get(tx, account)
            if tapped.level:
                await _SCALE.set(tx, tapped.level, account)
            now = await _SCALE.get(tx, account)
            others = [
                self._button(each, tr("Set to {level}", level=level_name(each))) for each in MailAccess if each != now
            ]
            text = tr("Mail access is “{level}”: {meaning}.", level=level_name(now), meaning=tr(MEANING[now]))
            await request.show(tx, Message(text, [others], receipt=bool(tapped.level)))
            if now == MailAccess.SEND and before != MailAccess.SEND:
                await self._give_cards_their_send_button(tx)

    async def _give_cards_their_send_button(self, tx: Tx) -> None:
        for card in await proposals.in_states(tx, State.PENDING):
            if card.plan[0].tool == "mail_compose":
                await self._approvals.revise(tx, card)
