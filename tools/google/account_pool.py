"""All accounts of one Google service, each with a numbered token file."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from tools.core.errors import Code, Failure
from tools.core.net.http import Http
from tools.core.outbox import outages
from tools.core.outbox.help_pages import HelpPage
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import tr
from tools.google import token_file
from tools.google.account import GoogleAccount, Service
from tools.google.oauth import Client
from tools.google.token_file import RefreshTokenFile

# Runs in the transaction that reports a new, renewed or removed connection.
OnChange = Callable[[Tx, GoogleAccount], Awaitable[None]]


class AccountPool:
    def __init__(self, service: Service, client: Client | None, first_file: Path, http: Http, db: Database) -> None:
        self.service = service
        self.client = client
        self._first_file = first_file
        self._http = http
        self._db = db
        self._accounts: dict[int, GoogleAccount] = {}
        self._listeners: list[OnChange] = []
        for number in token_file.numbers_beside(first_file):
            self.get(number)

    def get(self, number: int) -> GoogleAccount:
        """It need not be connected."""
        if number not in self._accounts:
            store = RefreshTokenFile(token_file.numbered(self._first_file, number))
            self._accounts[number] = GoogleAccount(self.service, self.client, store, self._http, self._db, number)
        return self._accounts[number]

    def all(self) -> list[GoogleAccount]:
        """Always with the first, so that a token file which is put in its place works without a restart."""
        return [self._accounts[number] for number in sorted(self._accounts)]

    def connected(self) -> list[GoogleAccount]:
        return [account for account in self.all() if account.connection_id()]

    def on_change(self, listener: OnChange) -> None:
        self._listeners.append(listener)

    async def note_change(self, tx: Tx, account: GoogleAccount) -> None:
        await outages.forget(tx, account.outage_name)
        for listener in self._listeners:
            await listener(tx, account)

    async def disconnect(self, account: GoogleAccount, tx: Tx) -> str:
        """Returns what is left for the owner to do."""
        try:
            account.store.remove()
        except OSError:
            sentence = tr("The token could not be removed: check the workspace's rights.")
            raise Failure(Code.UNAVAILABLE, sentence) from None
        await self.note_change(tx, account)
        # Not revoked from here: that would cancel every client of the owner's Google project.
        return tr("To withdraw access at Google too, remove the app here: {page}", page=HelpPage.GOOGLE_CONNECTED_APPS)
