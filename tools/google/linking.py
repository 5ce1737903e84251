"""Linking and unlinking Google Calendar from the chat. Nothing polls, and a pending code lives in memory only."""

import asyncio
import math
import secrets
from collections.abc import Awaitable, Callable

from tools.core import audit, news
from tools.core.clock import Clock
from tools.core.db import Tx
from tools.core.errors import Code, Failure
from tools.core.feature import Catch, Command, Feature, Request
from tools.core.http import Http
from tools.core.message import Message, code, join, lines, link
from tools.core.tool import Json
from tools.google.account import Account
from tools.google.oauth import PASTED_SECRET, DeviceCode, OAuth, PasteLink, Refused, pasted_answer

_AGAIN = "Run /connect_calendar"
_NOT_CONFIGURED = "Google is not configured: set GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET, then restart me."
_NOTHING_PENDING = f"Nothing is pending. {_AGAIN} to start."
_EXPIRED = f"That code has expired or was already used. {_AGAIN} for a new one."
_DENIED = f"Access was denied at Google, so nothing is linked. {_AGAIN} to try again."
# Answers after which the code is no use any more.
_FINAL = {"access_denied": _DENIED, "expired_token": _EXPIRED, "invalid_grant": _EXPIRED}
_WAITING = {
    "authorization_pending": "Not approved yet. Enter the code at Google, then send /calendar_done again.",
    "slow_down": "Google asks us to slow down. Wait a few seconds, then send /calendar_done again.",
}
_START_REFUSED = {
    "invalid_scope": (
        "Google will not give this TV client the calendar. Make an OAuth client of the type “Desktop app”,"
        " put its id and secret in GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET, and restart me."
    ),
    "rate_limit_exceeded": f"Google has given out too many codes for now. {_AGAIN} again in a few minutes.",
}


class Linking:
    def __init__(self, account: Account, http: Http, clock: Clock, changed: Callable[[Tx], Awaitable[None]]) -> None:
        """`changed` runs in the transaction that reports a new or removed link."""
        self._account = account
        self._oauth = OAuth(account.client, http) if account.client else None
        self._clock = clock
        self._changed = changed
        self._pending: DeviceCode | PasteLink | None = None
        self._one_at_a_time = asyncio.Lock()

    def feature(self) -> Feature:
        return Feature(
            commands=[
                Command("connect_calendar", "Link Google Calendar", self._on_connect),
                Command("calendar_done", "Finish linking, after you approved at Google", self._on_done),
                Command("disconnect", "Unlink Google Calendar", self._on_disconnect),
            ],
            catches=[Catch("google.redirect", PASTED_SECRET, self._on_paste)],
            status=self._status,
        )

    def _configured(self) -> OAuth:
        if self._oauth is None:
            raise Failure(Code.NOT_CONNECTED, _NOT_CONFIGURED)
        return self._oauth

    async def _on_connect(self, request: Request) -> None:
        oauth, scope = self._configured(), self._account.service.scope
        async with self._one_at_a_time:
            self._pending = None
            try:
                self._pending = await oauth.start_device(scope, self._clock.now())
            except Refused as refused:
                if refused.error != "invalid_client":
                    raise Failure(Code.DENIED, _START_REFUSED.get(refused.error) or _other(refused)) from None
                self._pending = oauth.start_paste(scope, self._clock.now())  # So it is a Desktop client.
            await request.reply(self._instructions(self._pending))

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
            )
        return Message(steps, private=True)

    async def _on_done(self, request: Request) -> None:
        oauth = self._configured()
        async with self._one_at_a_time:
            pending = self._still_pending()
            if isinstance(pending, PasteLink):
                await request.reply("Approve at Google, then paste here the address of the page that fails to load.")
            else:
                await self._finish(request, oauth.finish_device(pending))

    async def _on_paste(self, request: Request) -> None:
        async with self._one_at_a_time:
            if not isinstance(self._pending, PasteLink):
                raise Failure(Code.INVALID, f"That looked like a sign-in address, so I deleted it. {_NOTHING_PENDING}")
            pending, answer = self._pending, pasted_answer(request.text)
            self._still_pending()
            if not secrets.compare_digest(answer.get("state", "").encode(), pending.state.encode()):
                raise Failure(
                    Code.INVALID, "That does not match the latest link. Use that one, and paste the whole address."
                )
            if "code" not in answer:
                self._pending = None
                raise Failure(Code.DENIED, _DENIED)
            await self._finish(request, self._configured().finish_paste(pending, answer["code"]))

    def _still_pending(self) -> DeviceCode | PasteLink:
        if self._pending is None:
            raise Failure(Code.INVALID, _NOTHING_PENDING)
        if self._pending.expires_at <= self._clock.now():
            self._pending = None
            raise Failure(Code.INVALID, _EXPIRED)
        return self._pending

    async def _finish(self, request: Request, exchange: Awaitable[Json]) -> None:
        try:
            granted = await exchange
        except Refused as refused:
            if refused.error in _FINAL:
                self._pending = None
            raise Failure(Code.DENIED, (_FINAL | _WAITING).get(refused.error) or _other(refused)) from None
        self._pending = None
        self._save(granted)
        await self._report(
            request, "connected", "Google Calendar is connected. Try /today, or ask me what is on tomorrow."
        )

    def _save(self, granted: Json) -> None:
        if not granted.get("refresh_token"):
            raise Failure(
                Code.DENIED,
                f"Google sent no refresh token. Remove this app in your Google account's security page. {_AGAIN}.",
            )
        if "scope" in granted and self._account.service.scope not in granted["scope"].split():
            raise Failure(Code.DENIED, f"Calendar access was not granted. {_AGAIN} again, and tick its box.")
        try:
            # The old token is not revoked: that would cancel the new one too.
            self._account.store.save(granted["refresh_token"], granted.get("scope"))
        except OSError:
            unsaved = f"The token could not be saved: check the workspace's disk and rights. {_AGAIN} then."
            raise Failure(Code.UNAVAILABLE, unsaved) from None

    async def _on_disconnect(self, request: Request) -> None:
        if request.text.lower() not in ("", "calendar", "google"):
            raise Failure(Code.INVALID, "Only Google Calendar can be unlinked: send /disconnect alone.")
        async with self._one_at_a_time:
            self._pending = None
            was_linked = self._account.store.load() is not None
            try:
                self._account.store.remove()
            except OSError:
                raise Failure(
                    Code.UNAVAILABLE, "The token could not be removed: check the workspace's rights."
                ) from None
            if not was_linked:
                raise self._account.not_connected()
            # Not revoked from here: that would cancel every client of the owner's Google project.
            advice = "To withdraw access at Google too, remove the app in your account's security settings."
            await self._report(
                request, "disconnected", f"Google Calendar is disconnected and its token removed. {advice}"
            )

    async def _report(self, request: Request, outcome: str, sentence: str) -> None:
        async with request.write() as tx:
            await audit.record(tx, "owner", "google_calendar", outcome)
            await news.add(tx, f"Google Calendar was {outcome}.")
            await request.show(tx, Message(sentence, receipt=True))
            await self._changed(tx)

    async def _status(self) -> list[str]:
        if self._oauth is None:
            return ["Google Calendar: not configured"]
        if self._account.link() is None:
            return ["Google Calendar: not connected, see /connect_calendar"]
        state = "link expired, run /connect_calendar" if await self._account.is_dead() else "connected"
        return [f"Google Calendar: {state}"]


def _other(refused: Refused) -> str:
    return f"Google answered with an error ({refused.error}). Try again, or check the Google client's settings."
