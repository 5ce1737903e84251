"""How far the secretary may write to a mail account, and /mail_access, which sets that."""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from typing import Any

from tools.core.actions import proposals
from tools.core.actions.access import AccessScale, level_name
from tools.core.actions.approvals import Approvals
from tools.core.actions.proposals import State
from tools.core.caller import Caller
from tools.core.errors import Failure, invalid
from tools.core.feature import Command, OnTap, Request
from tools.core.outbox import outbox
from tools.core.outbox.message import Action, Message, in_rows, lines
from tools.core.storage.db import Reader, Tx
from tools.core.text.i18n import deferred, tr
from tools.core.tool import Planned
from tools.mail import accounts
from tools.mail.accounts import MailAccount
from tools.mail.mirror.mirrors import Mirror, Mirrors, no_longer_connected
from tools.mail.write.draft import Draft


class MailAccess(IntEnum):
    NONE = 0
    DRAFTS = 1
    SEND = 2


# For the model's prompt.
MEANING = {
    MailAccess.NONE: "mail is only read",
    MailAccess.DRAFTS: "a tap can save a draft, tidy or unsubscribe, and no mail is sent",
    MailAccess.SEND: "a tap can also send a mail",
}
_STATEMENTS = {
    # Translators: none, drafts and send are typed after /mail_access, so they stay English in all messages about it.
    MailAccess.NONE: deferred("Mail access is “none”: mail is only read."),
    MailAccess.DRAFTS: deferred(
        "Mail access is “drafts”: a tap can save a draft, tidy or unsubscribe, and no mail is sent."
    ),
    MailAccess.SEND: deferred("Mail access is “send”: a tap can also send a mail."),
}
_SCALE = AccessScale(
    area="mail",
    default=MailAccess.DRAFTS,
    refusal=deferred("Mail access is set to “{level}”; /mail_access changes that."),
    # Translators: none, drafts and send are typed as they are.
    usage=deferred("Choose one of: /mail_access none, drafts or send."),
)


class SetMailAccess(Action):
    action = "mail.access"
    account: int
    level: str
    # An account's id is used again for the next mailbox.
    address: str = ""


class ShowMailAccess(Action):
    """As the command, in a message of its own."""

    action = "mail.access_menu"


async def level(db: Reader, account: MailAccount) -> MailAccess:
    return await _SCALE.get(db, account.key)


async def require(db: Reader, account: MailAccount, needed: MailAccess) -> None:
    try:
        await _SCALE.require(db, needed, account.key)
    except Failure as failure:
        raise failure.about(await account.name(db)) from None


async def require_any(db: Reader, mirrors: Mirrors, caller: Caller) -> None:
    """Before any work is done for a write: that some mailbox of the caller's allows one."""
    among = [mirror.account for mirror in await mirrors.expected(db, caller.mailboxes)]
    if among and not any([await level(db, account) for account in among]):
        await _SCALE.require(db, MailAccess.DRAFTS, among[0].key)


async def require_at(db: Reader, mirrors: Mirrors, address: str, needed: MailAccess) -> Mirror:
    mirror = await mirrors.at(db, address)
    await require(db, mirror.account, needed)
    return mirror


async def require_for_write(db: Reader, mirrors: Mirrors, address: str, needed: MailAccess) -> Mirror:
    """Just before a write, which must go to the mailbox at the address that its card named, by that mailbox's word."""
    mirror = await mirrors.at(db, address)
    if not await mirror.account.is_at(address):
        raise no_longer_connected()
    await require(db, mirror.account, needed)
    return mirror


class AccessCommand:
    def __init__(self, mirrors: Mirrors, approvals: Approvals) -> None:
        self._mirrors = mirrors
        self._approvals = approvals
        # Translators: none, drafts and send are typed as they are.
        summary = deferred("What a tap may do with mail: none, drafts or send")
        self.command = Command("mail_access", summary, self._on_command)
        self.actions: list[OnTap[Any]] = [OnTap(SetMailAccess, self._on_set), OnTap(ShowMailAccess, self._on_show)]

    async def on_linked(self, tx: Tx, account: MailAccount) -> None:
        address = await account.address(tx)
        if await level(tx, account) == MailAccess.DRAFTS:
            text = tr(
                "I can save drafts in {address}. Shall my cards also have a Send button? Only your tap ever sends.",
                address=address,
            )
            allow = SetMailAccess(account=account.id, level=level_name(MailAccess.SEND), address=address)
            await outbox.send(tx, Message(text, [[allow.button(tr("Allow sending"))]]))

    async def on_unlinked(self, tx: Tx, account: int, address: str) -> None:
        """The next mailbox in its place starts at the default, and gets none of its cards."""
        await _SCALE.reset(tx, str(account))
        its_mail = {mail_id for (mail_id,) in await tx.all("SELECT id FROM mail WHERE account = ?", address)}

        def goes_there(step: Planned) -> bool:
            if step.tool == "mail_compose":
                draft = Draft.model_validate(step.change)
                return draft.account == address or not its_mail.isdisjoint(draft.carried_mail)
            return step.tool.startswith("mail_") and step.change.get("mail") in its_mail

        await self._approvals.cancel_where(tx, goes_there, tr("The mailbox was disconnected."))

    async def _on_show(self, request: Request, tapped: ShowMailAccess) -> None:
        await self._on_command(replace(request, message=None))

    async def _on_command(self, request: Request) -> None:
        """A level and an address, or a part of one, may follow, in either order."""
        words = request.text.lower().split()
        levels = {level_name(each).removesuffix("s") for each in MailAccess}
        async with request.write() as tx:
            addresses = await accounts.addresses(tx)
            others = [word for word in words if word.removesuffix("s") not in levels]
            named = [word for word in others if "@" in word or any(word in address for address in addresses)]
            typed = " ".join(word for word in words if word not in named)
            for word in named:
                addresses = [word] if word in addresses else [address for address in addresses if word in address]
                if not addresses:
                    raise invalid(tr("{address} is not connected. /accounts shows what is.", address=word))
            meant = [(await self._mirrors.at(tx, address)).account for address in addresses]
            if len(meant) > 1:
                await request.show(tx, await _which(tx, meant, typed))
            else:
                await self._set(tx, request, meant[0] if meant else (await self._mirrors.default(tx)).account, typed)

    async def _on_set(self, request: Request, tapped: SetMailAccess) -> None:
        async with request.write() as tx:
            mirror = self._mirrors.by_id(tapped.account)
            if mirror is None or tapped.address not in ("", await mirror.account.address(tx)):
                raise no_longer_connected()
            await self._set(tx, request, mirror.account, tapped.level)

    async def _set(self, tx: Tx, request: Request, account: MailAccount, typed: str) -> None:
        """With nothing typed, it only shows the level."""
        before = await level(tx, account)
        if typed:
            await _SCALE.set(tx, typed, account.key)
        now = await level(tx, account)
        address = await account.address(tx)
        others = []
        for name in (level_name(each) for each in MailAccess if each != now):
            choice = SetMailAccess(account=account.id, level=name, address=address)
            # Translators: {level} is the English word that is typed after /mail_access: none, drafts or send.
            others.append(choice.button(tr("Set to {level}", level=name)))
        text = lines(await account.name(tx) or None, tr(_STATEMENTS[now]))
        await request.show(tx, Message(text, [others], receipt=bool(typed)))
        if now == MailAccess.SEND and before != MailAccess.SEND:
            await self._give_cards_their_send_button(tx, address)

    async def _give_cards_their_send_button(self, tx: Tx, address: str) -> None:
        for card in await proposals.in_states(tx, State.PENDING):
            first = card.plan[0]
            if first.tool == "mail_compose" and Draft.model_validate(first.change).account == address:
                await self._approvals.revise(tx, card)


async def _which(db: Reader, among: Sequence[MailAccount], typed: str) -> Message:
    question = tr("Mail access: for which mailbox?")
    if typed:
        question = tr("Set mail access to “{level}” for which mailbox?", level=level_name(_SCALE.read(typed)))
    rows = []
    buttons = []
    for account in among:
        address = await account.address(db)
        rows.append(f"{address}: {level_name(await level(db, account))}")
        buttons.append(SetMailAccess(account=account.id, level=typed, address=address).button(address))
    return Message(lines(question, *rows), in_rows(buttons, 1))
