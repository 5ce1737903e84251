"""One connected Google account: its refresh token on disk and its access token in memory."""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tools.core.errors import Code, Failure
from tools.core.ids import fingerprint
from tools.core.jobs.sync_runner import sign_in_lost
from tools.core.net.http import Http
from tools.core.outbox import outages
from tools.core.outbox.help_pages import HelpPage
from tools.core.storage import app_state
from tools.core.storage.db import Database
from tools.core.text.i18n import deferred, tr
from tools.google.oauth import Client
from tools.google.token_file import RefreshTokenFile

if TYPE_CHECKING:
    from google.oauth2.credentials import Credentials

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Service:
    """What a connection is for."""

    key: str
    # In English.
    name: str
    scope: str
    # Where its API is enabled.
    api_page: str
    # Asked for beside it. The owner may untick it.
    optional_scope: str = ""

    @property
    def label(self) -> str:
        return tr(self.name)

    @property
    def connect(self) -> str:
        return f"/connect_{self.key}"


CALENDAR = Service(
    "calendar", deferred("Google Calendar"), "https://www.googleapis.com/auth/calendar", HelpPage.CALENDAR_API
)
CONTACTS_SCOPE = "https://www.googleapis.com/auth/contacts.readonly"
GMAIL = Service("mail", "Gmail", "https://www.googleapis.com/auth/gmail.modify", HelpPage.GMAIL_API, CONTACTS_SCOPE)


@dataclass(frozen=True)
class _Answer:
    """An HTTP response as google-auth reads it."""

    status: int
    headers: Mapping[str, str]
    data: bytes


class GoogleAccount:
    def __init__(
        self,
        service: Service,
        client: Client | None,
        store: RefreshTokenFile,
        http: Http,
        db: Database,
        number: int = 1,
    ) -> None:
        self.service = service
        self.client = client
        self.store = store
        self.number = number
        suffix = "" if number == 1 else f" {number}"
        self.outage_name = service.name + suffix
        self._dead_key = f"dead_link:{service.key}{suffix}"
        self._http = http
        self._db = db
        self._refreshing = asyncio.Lock()
        self._credentials: Credentials | None = None

    def connection_id(self) -> str | None:
        """Names the present connection without revealing its refresh token. None means not connected."""
        token = self.store.load() if self.client else None
        return fingerprint(token)[:16] if token else None

    async def is_dead(self) -> bool:
        return await app_state.get(self._db.read, self._dead_key) == (self.connection_id() or "")

    def not_connected(self) -> Failure:
        if self.store.is_damaged():
            return sign_in_lost(self.service.label, self.service.connect)
        sentence = tr(
            "{service} is not connected: run {command}.", service=self.service.label, command=self.service.connect
        )
        return Failure(Code.NOT_CONNECTED, sentence)

    def _ended(self) -> Failure:
        sentence = tr(
            "The link to {service} has expired or was revoked: run {command}.",
            service=self.service.label,
            command=self.service.connect,
        )
        advice = tr(
            "If this happens every week, publish your Google OAuth app: in Testing, links last 7 days. See {page}",
            page=HelpPage.GOOGLE_PUBLISHING,
        )
        return Failure(Code.NOT_CONNECTED, sentence, advice=advice)

    async def seed(self, token: str) -> None:
        """Fill an empty store once, so that /disconnect is not undone by the next start."""
        log.warning("GOOGLE_REFRESH_TOKEN is deprecated: it seeds the token file once, and can then be removed.")
        if await app_state.get(self._db.read, "google_seeded") is None:
            if self.store.load() is None:
                self.store.save(token)
            async with self._db.write() as tx:
                await app_state.put(tx, "google_seeded", "yes")

    async def access_token(self, rejected: str | None = None) -> str:
        """`rejected` is a token that Google just refused, and that must not be handed out again."""
        async with self._refreshing:
            refresh_token = self.store.load()
            if self.client is None or refresh_token is None:
                raise self.not_connected()
            held = self._credentials
            if held is None or held.refresh_token != refresh_token or not held.valid or held.token == rejected:
                self._credentials = held = await self._refresh(self.client, refresh_token)
            return str(held.token)

    async def _refresh(self, client: Client, refresh_token: str) -> "Credentials":
        connection = self.connection_id() or ""
        try:
            credentials = await asyncio.to_thread(
                self._refresh_blocking, client, refresh_token, asyncio.get_running_loop()
            )
        except Failure as failure:
            if failure.code == Code.NOT_CONNECTED:
                async with self._db.write() as tx:
                    if await app_state.put(tx, self._dead_key, connection):
                        # So that its sync tells of this, whatever it has told of before.
                        await outages.forget(tx, self.outage_name)
            raise
        if await self.is_dead():
            async with self._db.write() as tx:
                await app_state.put(tx, self._dead_key, "alive")
        if credentials.refresh_token != refresh_token and self.store.load() == refresh_token:
            self.store.save(credentials.refresh_token, " ".join(self.store.scopes()))
        return credentials

    def _refresh_blocking(self, client: Client, refresh_token: str, loop: asyncio.AbstractEventLoop) -> "Credentials":
        from google.auth.exceptions import GoogleAuthError
        from google.oauth2.credentials import Credentials

        def transport(url: str, method: str, body: bytes, headers: Mapping[str, str], **_: Any) -> _Answer:
            sending = self._http.send("Google", method, url, content=body, headers=headers)
            response = asyncio.run_coroutine_threadsafe(sending, loop).result()
            if response.status_code >= 500 or response.status_code == 429:
                # Raised here, or google-auth would sleep and retry by its own rules.
                raise Failure(Code.UNAVAILABLE, tr("Google's sign-in service is down, so try again in a while."))
            return _Answer(response.status_code, response.headers, response.content)

        # No scopes: asking for one that the owner unticked would fail the refresh.
        credentials = Credentials(
            None, refresh_token, token_uri=f"{client.oauth_url}/token", client_id=client.id, client_secret=client.secret
        )
        try:
            credentials.refresh(transport)
        except GoogleAuthError as error:
            said = next((part.get("error") for part in error.args if isinstance(part, dict)), None)
            if said == "invalid_grant":
                raise self._ended() from None
            if said:
                refused = tr(
                    "Google refused the client: check its id and secret at {page}, then run {command}.",
                    command=self.service.connect,
                    page=HelpPage.GOOGLE_CLIENTS,
                )
                raise Failure(Code.DENIED, refused) from None
            sentence = tr("Google's sign-in service gave no token, so try again in a while.")
            raise Failure(Code.UNAVAILABLE, sentence) from None
        return credentials
