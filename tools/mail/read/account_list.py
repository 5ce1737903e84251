"""The mailboxes as /accounts and /status show them, and choosing the default one."""

from functools import partial
from typing import Any

from tools.core.accounts import Area, LinkedAccount
from tools.core.actions.access import level_name
from tools.core.errors import Failure
from tools.core.feature import OnTap, Request
from tools.core.jobs.sync_runner import sign_in_lost
from tools.core.outbox import outbox
from tools.core.outbox.message import Action, Message, in_rows
from tools.core.storage import audit
from tools.core.storage.db import Database
from tools.core.text.i18n import ntr, tr
from tools.mail import accounts
from tools.mail.accounts import MailAccount
from tools.mail.mirror.linking import Linking
from tools.mail.mirror.mirrors import Mirror, Mirrors, no_longer_connected
from tools.mail.write import access


class ConnectAgain(Action):
    action = "mail.connect_again"
    account: int


class ChooseDefault(Action):
    """With no address it asks."""

    action = "mail.default"
    address: str = ""


class AccountList:
    def __init__(self, db: Database, mirrors: Mirrors, linking: Linking) -> None:
        self._db = db
        self._mirrors = mirrors
        self._linking = linking
        self.actions: list[OnTap[Any]] = [
            OnTap(ConnectAgain, self._on_connect_again),
            OnTap(ChooseDefault, self._on_default),
        ]

    async def linked(self, sync: bool) -> list[LinkedAccount]:
        db = self._db.read
        problems = await self._mirrors.try_refresh() if sync else {}
        listed = []
        for mirror in self._mirrors:
            account = mirror.account
            # A damaged token file can be disconnected too.
            has_token = account.source.google and account.source.google.store.path.exists()
            if has_token or account.mailbox.connection_id() or await account.address(db):
                listed.append(await self._entry(mirror, problems.get(mirror, mirror.sync.problem)))
        for account_id, source in await self._linking.switched_off(db):
            again = ConnectAgain(account=account_id).button(tr("Connect {address}", address=source.address), once=True)
            health = tr("Disconnected, though it is still in the settings.")
            listed.append(LinkedAccount(Area.MAIL, str(account_id), "IMAP", source.address, health, "", None, [again]))
        return listed

    async def _entry(self, mirror: Mirror, problem: Failure | None) -> LinkedAccount:
        db = self._db.read
        account = mirror.account
        address = await account.address(db)
        # Translators: a mailbox is in order. {facts} is like "120 messages, 3 unreadable".
        health = tr("Working: {facts}", facts=", ".join(await self._facts(account)))
        if problem:
            health = f"⚠️ {problem.message.removeprefix(f'{address}: ')}"
        elif account.mailbox.connection_id() is None:
            health = f"⚠️ {sign_in_lost(account.mailbox.label, '/connect_mail').message}"
        level = tr("Access: {level}", level=level_name(await access.level(db, account)))
        buttons = [access.ShowMailAccess().button(tr("Mail access"))]
        addresses = await accounts.addresses(db)
        if len(addresses) > 1:
            buttons.append(ChooseDefault().button(tr("Default mailbox")))
            if address == addresses[0]:
                level = f"{level} · {tr('the default for new mail')}"
        return LinkedAccount(
            area=Area.MAIL,
            key=account.key,
            service=account.mailbox.label,
            address=address or account.source.address,
            health=health,
            access=level,
            disconnect=partial(self._linking.disconnect, mirror),
            buttons=buttons,
        )

    async def status(self) -> list[str]:
        db = self._db.read
        rows = []
        for mirror in self._mirrors:
            account = mirror.account
            if account.mailbox.connection_id():
                name = await account.address(db) or account.mailbox.label
                rows.append(tr("Mail: {facts}", facts=", ".join([name, *await self._facts(account)])))
        return rows or [tr("Mail: not connected, see /connect_mail")]

    async def _facts(self, account: MailAccount) -> list[str]:
        db = self._db.read
        progress = await account.places.progress(db)
        # +folder: use the small index of unchecked and skipped mail.
        sql = "SELECT count(*) FROM mail WHERE verdict = 'skipped' AND +folder != 'spam' AND account = ?"
        skipped = await db.value(sql, await account.address(db))
        facts = [ntr("{n} message", "{n} messages", progress.loaded)]
        if progress.waiting:
            facts.append(ntr("{n:,} still to load", "{n:,} still to load", progress.waiting))
        if unreadable := progress.set_aside + skipped:
            facts.append(ntr("{n:,} unreadable", "{n:,} unreadable", unreadable))
        return facts

    async def _on_connect_again(self, request: Request, tapped: ConnectAgain) -> str:
        async with request.write() as tx:
            await self._linking.switch_on(tx, tapped.account)
            await audit.record(tx, "owner", "mail_account", "connected")
        return tr("Connecting.")

    async def _on_default(self, request: Request, tapped: ChooseDefault) -> None:
        async with request.write() as tx:
            addresses = await accounts.addresses(tx)
            if not tapped.address:
                text = tr("From which mailbox shall I write to someone new?")
                buttons = (ChooseDefault(address=address).button(address) for address in addresses)
                await outbox.send(tx, Message(text, in_rows(buttons, 1)))
                return
            if tapped.address not in addresses:
                raise no_longer_connected()
            await accounts.set_default(tx, tapped.address)
            await audit.record(tx, "owner", "mail_account", "default", tapped.address)
            text = tr("Mail to someone new leaves from {address}.", address=tapped.address)
            await request.show(tx, Message(text, receipt=True))
