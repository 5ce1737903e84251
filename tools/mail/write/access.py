"""How far the secretary may write to the mailbox. Only the owner's command or button sets it."""

from enum import IntEnum

from tools.core.actions import proposals
from tools.core.actions.approvals import Approvals
from tools.core.actions.proposals import State
from tools.core.errors import Code, Failure, invalid
from tools.core.feature import Command, Request
from tools.core.outbox import outbox
from tools.core.outbox.message import Button, Message
from tools.core.storage import app_state, audit
from tools.core.storage.db import Reader, Tx
from tools.mail import store
from tools.mail.provider import Mailbox

_MARK = "mail.access"
_SET = "mail.access"


class MailAccess(IntEnum):
    NONE = 0
    DRAFTS = 1
    SEND = 2


MEANING = {
    MailAccess.NONE: "mail is only read",
    MailAccess.DRAFTS: "a tap can save a draft, tidy or unsubscribe, and no mail is sent",
    MailAccess.SEND: "a tap can also send a mail",
}


async def level(db: Reader) -> MailAccess:
    """A level that cannot be read is the lowest."""
    stored = await app_state.get(db, _MARK)
    return MailAccess.DRAFTS if stored is None else MailAccess.__members__.get(stored.upper(), MailAccess.NONE)


async def require(db: Reader, needed: MailAccess) -> None:
    if (now := await level(db)) < needed:
        raise Failure(Code.DENIED, f"Mail access is set to “{now.name.lower()}”; /mail_access changes that.")


async def require_for(db: Reader, needed: MailAccess, mailbox: Mailbox, account: str) -> None:
    """Just before a write, which must go to the mailbox that its card named."""
    if mailbox.connection_id() is None or await mailbox.address() != account:
        raise Failure(Code.NOT_CONNECTED, "That mailbox is no longer connected.")
    await require(db, needed)


class Levels:
    def __init__(self, approvals: Approvals) -> None:
        self._approvals = approvals
        self.command = Command("mail_access", "What a tap may do with mail: none, drafts or send", self._on_set)
        self.actions = {_SET: self._on_set}

    async def on_account_change(self, tx: Tx) -> None:
        await self._approvals.void(tx, lambda step: step.tool.startswith("mail_"), "The mailbox was disconnected.")
        if (account := await store.account(tx)) and await level(tx) == MailAccess.DRAFTS:
            text = f"I can save drafts in {account}. Shall my cards also have a Send button? Only your tap ever sends."
            await outbox.send(tx, Message(text, [[Button("Allow sending", _SET, {"level": MailAccess.SEND.name})]]))

    async def _on_set(self, request: Request) -> None:
        typed = (request.data.get("level") or request.text).upper()
        typed = "DRAFTS" if typed == "DRAFT" else typed
        if typed and typed not in MailAccess.__members__:
            raise invalid("Choose one of: /mail_access none, drafts or send.")
        async with request.write() as tx:
            before = await level(tx)
            if typed:
                await app_state.put(tx, _MARK, typed.lower())
                await audit.record(tx, "owner", "mail_access", typed.lower())
            now = await level(tx)
            others = [
                Button(f"Set to {each.name.lower()}", _SET, {"level": each.name}) for each in MailAccess if each != now
            ]
            text = f"Mail access is “{now.name.lower()}”: {MEANING[now]}."
            await request.show(tx, Message(text, [others], receipt=bool(typed)))
            if before < now == MailAccess.SEND:
                for card in await proposals.in_states(tx, State.PENDING):
                    if card.plan[0].tool == "mail_compose":
                        await self._approvals.revise(tx, card)
