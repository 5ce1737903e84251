"""/accounts and /disconnect, over the accounts of every feature."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence

from tools.core.accounts import Area, LinkedAccount
from tools.core.actions import model_updates
from tools.core.errors import Code, Failure
from tools.core.feature import Command, Feature, OnTap, Request
from tools.core.jobs import scheduler
from tools.core.outbox.message import Action, Button, Message, bold, in_rows, join, lines
from tools.core.privacy import provenance
from tools.core.privacy.provenance import EraseConversations
from tools.core.registry import Registry
from tools.core.storage import audit
from tools.core.text.i18n import deferred, english, tr

_SYMBOLS = {Area.MAIL: "✉️", Area.CALENDAR: "📅"}
_OTHER_WORDS = {"email": "mail", "mailbox": "mail", "calendars": "calendar"}
_DISCONNECT = {Area.MAIL: deferred("Disconnect mail {name}"), Area.CALENDAR: deferred("Disconnect calendar {name}")}


class Disconnect(Action):
    """`service` is what may follow the command. With no `key`, it is about whichever account fits that."""

    action = "google.disconnect"
    destroys = True
    service: str
    key: str = ""
    # A key is used again for the next account.
    address: str = ""


class AccountCommands:
    def __init__(self, registry: Registry, forget_pending_sign_ins: Callable[[], None]) -> None:
        self._registry = registry
        self._forget_pending_sign_ins = forget_pending_sign_ins
        self.feature = Feature(
            commands=[
                Command(
                    "accounts",
                    deferred("Your mailboxes and calendar accounts, and how each is doing"),
                    self._on_accounts,
                ),
                Command("disconnect", deferred("Unlink a mailbox or a Google Calendar account"), self._on_command),
            ],
            actions=[OnTap(Disconnect, self._on_tap)],
        )

    async def _linked(self, *, sync: bool) -> list[LinkedAccount]:
        listings = [feature.accounts(sync) for feature in self._registry.features if feature.accounts]
        accounts = [account for listing in await asyncio.gather(*listings) for account in listing]
        return sorted(accounts, key=lambda account: account.area != Area.MAIL)

    async def _on_accounts(self, request: Request) -> None:
        accounts = await self._linked(sync=True)
        blocks = []
        buttons: list[Button] = []
        for account in accounts:
            heading = join(f"{_SYMBOLS[account.area]} ", bold(account.name))
            blocks.append(lines(heading, account.health, account.access or None))
            buttons += [button for button in account.buttons if button not in buttons]
        buttons += [_button(account, _DISCONNECT[account.area]) for account in accounts if account.disconnect]
        title = bold(tr("Accounts")) if accounts else tr("No account is connected.")
        adding = tr(
            "/connect_mail and /connect_calendar add a Google account, “secretary setup --mailbox” any other mail."
        )
        await request.reply(Message(lines(title, *blocks, adding, between="\n\n"), in_rows(buttons, 1), outside=True))

    async def _on_command(self, request: Request) -> None:
        await self._on_tap(request, Disconnect(service=request.text))

    async def _on_tap(self, request: Request, tapped: Disconnect) -> None:
        words = {_OTHER_WORDS.get(word, word) for word in tapped.service.lower().split()}
        self._forget_pending_sign_ins()
        accounts = [each for each in await self._linked(sync=False) if each.disconnect]
        meant = [each for each in accounts if words <= _words_for(each)]
        if tapped.key:
            meant = [each for each in meant if each.key == tapped.key and tapped.address in ("", each.address)]
        likely = meant or [each for each in accounts if not tapped.key and any(word in each.address for word in words)]
        if len(meant) == 1:
            await self._disconnect(request, meant[0])
        elif likely:
            await request.reply(_question(likely, accounts))
        elif accounts:
            raise Failure(Code.NOT_CONNECTED, tr("That account is not connected. /accounts shows those that are."))
        else:
            sentence = tr("Mail and Google Calendar are not connected. /connect_mail and /connect_calendar link them.")
            raise Failure(Code.NOT_CONNECTED, sentence)

    async def _disconnect(self, request: Request, account: LinkedAccount) -> None:
        assert account.disconnect is not None
        async with request.write() as tx:
            advice = await account.disconnect(tx)
            await audit.record(tx, "owner", f"{account.area}_account", "disconnected", account.address)
            await model_updates.add(tx, f"{english(account.name)} was disconnected.")
            await scheduler.put(tx, provenance.ERASED, "", tx.now)
            done = tr("{account} is disconnected, and its local copy is removed.", account=account.name)
            text = lines(f"{done} {advice}", tr("Past conversations may still quote it."), between="\n\n")
            erase = EraseConversations().button(tr("Erase past conversations"), once=True)
            await request.show(tx, Message(text, [[erase]], receipt=True))


def _words_for(account: LinkedAccount) -> set[str]:
    """Those by which the owner may name it."""
    words = {account.area, account.address, *account.service.lower().split()}
    if "gmail" in words:
        words.add("google")
    return words


def _question(accounts: Sequence[LinkedAccount], among: Sequence[LinkedAccount]) -> Message:
    areas = Counter(account.area for account in among)
    buttons = []
    for account in accounts:
        label = account.service if areas[account.area] == 1 else account.name
        buttons.append(_disconnect(account).button(label, once=True))
    return Message(tr("Which one shall I disconnect?"), in_rows(buttons, 1))


def _button(account: LinkedAccount, label: str) -> Button:
    return _disconnect(account).button(tr(label, name=account.address or account.service), once=True)


def _disconnect(account: LinkedAccount) -> Disconnect:
    return Disconnect(service=account.area, key=account.key, address=account.address)
