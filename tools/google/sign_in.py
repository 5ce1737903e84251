"""Connecting and disconnecting one Google service from the chat. Nothing polls, and a pending code is never stored."""

import asyncio
import math
import secrets
from collections.abc import Awaitable, Callable

from tools.core.actions import model_updates
from tools.core.errors import Code, Failure
from tools.core.feature import Request
from tools.core.jobs import scheduler
from tools.core.net.http import Http
from tools.core.outbox import outages
from tools.core.outbox.message import Button, Message, code, join, lines, link
from tools.core.privacy import provenance
from tools.core.privacy.provenance import EraseConversations
from tools.core.storage import audit
from tools.core.storage.db import Tx
from tools.core.text.i18n import deferred, tr
from tools.core.time.clock import Clock
from tools.core.tool import Json
from tools.google.account import CALENDAR, GMAIL, GoogleAccount
from tools.google.oauth import DeviceCode, OAuth, PasteLink, Refused

_NOT_CONFIGURED = "Google is not configured: set GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET, then restart me."
_NOTHING_PENDING = deferred("Nothing is pending. Run {command} to start.")
_EXPIRED = deferred("That code has expired or was already used. Run {command} for a new one.")
_DENIED = deferred("Access was denied at Google, so nothing is linked. Run {command} to try again.")
_DESKTOP_ONLY = (
    "If Google says that the client is of the wrong type, make one of the type “Desktop app”, and put it in"
    " GMAIL_CLIENT_ID and GMAIL_CLIENT_SECRET."
)
# Answers after which the code is no use any more.
_FINAL = {"access_denied": _DENIED, "expired_token": _EXPIRED, "invalid_grant": _EXPIRED}
_UNTICKED = {
    CALENDAR: deferred("Calendar access was not granted. Run {command} again, and tick its box."),
    GMAIL: deferred("Mail access was not granted. Run {command} again, and tick its box."),
}
_WAITING = {
    "authorization_pending": "Not approved yet. Enter the code at Google, then send /calendar_done again.",
    "slow_down": "Google asks us to slow down. Wait a few seconds, then send /calendar_done again.",
}
_START_REFUSED = {
    "invalid_scope": (
        "Google will not give this TV client the calendar. Make an OAuth client of the type “Desktop app”,"
        " put its id and secret in GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET, and restart me."
    ),
    "rate_limit_exceeded": "Google has given out too many codes for now. Try again in a few minutes.",
}


class SignIn:
    def __init__(
        self,
        account: GoogleAccount,
        http: Http,
        clock: Clock,
        changed: Callable[[Tx], Awaitable[None]],
        has_copy: Callable[[], Awaitable[bool]],
    ) -> None:
        """`changed` runs in the transaction that reports a new or removed connection."""
        self._account = account
        self.service = account.service
        self._oauth = OAuth(account.client, http) if account.client else None
        self._clock = clock
        self._changed = changed
        self._has_copy = has_copy
        self._pending: DeviceCode | PasteLink | None = None
        self._one_at_a_time = asyncio.Lock()

    def _configured(self) -> OAuth:
        if self._oauth is None:
            raise Failure(Code.NOT_CONNECTED, _NOT_CONFIGURED)
        return self._oauth

    async def is_connected(self) -> bool:
        """Also if its token is damaged or gone, while the copy of the account is still here."""
        return self._account.store.path.exists() or await self._has_copy()

    @property
    def awaits_paste(self) -> bool:
        return isinstance(self._pending, PasteLink)

    def gave_out(self, state: str) -> bool:
        return isinstance(self._pending, PasteLink) and secrets.compare_digest(
            state.encode(), self._pending.state.encode()
        )

    async def connect(self, request: Request) -> None:
        oauth = self._configured()
        async with self._one_at_a_time:
            self._pending = None
            self._pending = await self._start_device(oauth) or oauth.start_paste(self.service.scope, self._clock.now())
            await request.reply(self._instructions(self._pending))

    async def _start_device(self, oauth: OAuth) -> DeviceCode | None:
        """None for a Desktop client, and for Gmail, which the device flow cannot grant."""
        try:
            if self.service != CALENDAR:
                return None
            return await oauth.start_device(self.service.scope, self._clock.now())
        except Refused as refused:
            if refused.error != "invalid_client":
                raise Failure(Code.DENIED, _START_REFUSED.get(refused.error) or _other(refused)) from None
            return None

    def _instructions(self, pending: DeviceCode | PasteLink) -> Message:
        minutes = math.ceil((pending.expires_at - self._clock.now()).total_seconds() / 60)
        if isinstance(pending, DeviceCode):
            steps = lines(
                join("1. Open ", link(pending.address)),
                join("2. Enter ", code(pending.user_code), " and approve."),
                "3. Send /calendar_done here.",
                f"The code lasts {minutes} minutes.",
            )
        else:
            steps = lines(
                join("1. Open this and approve: ", link(pending.address)),
                "2. The browser then fails to load a page, as it should. Copy that page's whole address.",
                "3. Paste it here. I delete it at once, and no model sees it.",
                f"The link lasts {minutes} minutes.",
                None if self.service == CALENDAR else _DESKTOP_ONLY,
            )
        return Message(steps, private=True)

    async def done(self, request: Request) -> None:
        oauth = self._configured()
        async with self._one_at_a_time:
            pending = self._still_pending()
            if isinstance(pending, PasteLink):
                await request.reply("Approve at Google, then paste here the address of the page that fails to load.")
            else:
                await self._finish(request, oauth.finish_device(pending))

    async def pasted(self, request: Request, granted_code: str | None) -> None:
        """The owner pasted the answer to the link that was given out."""
        async with self._one_at_a_time:
            pending = self._still_pending()
            if granted_code is None or not isinstance(pending, PasteLink):
                self._pending = None
                raise self._failure(Code.DENIED, _DENIED)
            await self._finish(request, self._configured().finish_paste(pending, granted_code))

    def _failure(self, why: Code, sentence: str) -> Failure:
        return Failure(why, tr(sentence, command=self.service.connect))

    def _still_pending(self) -> DeviceCode | PasteLink:
        if self._pending is None:
            raise self._failure(Code.INVALID, _NOTHING_PENDING)
        if self._pending.expires_at <= self._clock.now():
            self._pending = None
            raise self._failure(Code.INVALID, _EXPIRED)
        return self._pending

    async def _finish(self, request: Request, exchange: Awaitable[Json]) -> None:
        try:
            granted = await exchange
        except Refused as refused:
            if refused.error in _FINAL:
                self._pending = None
            raise self._failure(Code.DENIED, (_FINAL | _WAITING).get(refused.error) or _other(refused)) from None
        self._pending = None
        self._save(granted)
        sentences = [tr("{service} is connected.", service=self.service.label)]
        if self.service == CALENDAR:
            sentences.append(tr("Try /today, or ask me what is on tomorrow."))
        await self._report(request, "connected", " ".join(sentences))

    def _save(self, granted: Json) -> None:
        if not granted.get("refresh_token"):
            tokenless = deferred(
                "Google sent no refresh token. Remove this app in your Google account's security page. Run {command}."
            )
            raise self._failure(Code.DENIED, tokenless)
        if "scope" in granted and self.service.scope not in granted["scope"].split():
            raise self._failure(Code.DENIED, _UNTICKED[self.service])
        try:
            # The old token is not revoked: that would cancel the new one too.
            self._account.store.save(granted["refresh_token"], granted.get("scope"))
        except OSError:
            unsaved = deferred(
                "The token could not be saved: check the workspace's disk and rights. Run {command} then."
            )
            raise self._failure(Code.UNAVAILABLE, unsaved) from None

    async def disconnect(self, request: Request) -> None:
        async with self._one_at_a_time:
            self._pending = None
            was_connected = await self.is_connected()
            try:
                self._account.store.remove()
            except OSError:
                raise Failure(
                    Code.UNAVAILABLE, "The token could not be removed: check the workspace's rights."
                ) from None
            if not was_connected:
                raise self._account.not_connected()
            # Not revoked from here: that would cancel every client of the owner's Google project.
            advice = "To withdraw access at Google too, remove the app in your account's security settings."
            said = f"{self.service.label} is disconnected, and its token and local copy are removed. {advice}"
            erase = EraseConversations().button(tr("Erase past conversations"), once=True)
            await self._report(request, "disconnected", f"{said}\n\nPast conversations may still quote it.", erase)

    async def _report(self, request: Request, outcome: str, sentence: str, *buttons: Button) -> None:
        async with request.write() as tx:
            await audit.record(tx, "owner", f"google_{self.service.key}", outcome)
            await model_updates.add(tx, f"{self.service.label} was {outcome}.")
            await request.show(tx, Message(sentence, [buttons], receipt=True))
            await outages.forget(tx, self._account.service.label)
            await self._changed(tx)
            if outcome == "disconnected":
                await scheduler.put(tx, provenance.ERASED, "", tx.now)

    async def status(self) -> list[str]:
        label = self.service.label
        connect = self.service.connect
        if self._oauth is None:
            return [f"{label}: not configured"]
        if self._account.connection_id() is None:
            return [f"{label}: not connected, see {connect}"]
        return [f"{label}: link expired, run {connect}" if await self._account.is_dead() else f"{label}: connected"]


def _other(refused: Refused) -> str:
    return f"Google answered with an error ({refused.error}). Try again, or check the Google client's settings."
