"""Connecting an account of one Google service from the chat. Nothing polls, and a pending code is never stored."""

import asyncio
import math
import secrets
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field
from itertools import count

from tools.core.actions import model_updates
from tools.core.errors import Code, Failure, invalid
from tools.core.feature import Request
from tools.core.net.http import Http
from tools.core.outbox.help_pages import HelpPage
from tools.core.outbox.message import Message, code, copy_button, lines, link, tr_rich
from tools.core.storage import audit
from tools.core.text.i18n import deferred, english, joined, ntr, tr
from tools.core.time.clock import Clock
from tools.core.tool import Json
from tools.google.account import CALENDAR, GMAIL, GoogleAccount, Service
from tools.google.account_pool import AccountPool
from tools.google.oauth import DeviceCode, OAuth, PasteLink, Refused
from tools.google.transport import Authorised

_NOT_CONFIGURED = deferred(
    "Google is not configured. Make an OAuth client of the type “Desktop app” at {clients_page}, put its id and secret"
    " in GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET, and restart me."
)
_NOTHING_PENDING = deferred("Nothing is pending. Run {command} to start.")
_EXPIRED = deferred("That code has expired or was already used. Run {command} for a new one.")
_DENIED = deferred("Access was denied at Google, so nothing is linked. Run {command} to try again.")
_DESKTOP_ONLY = deferred(
    "If Google says that the client is of the wrong type, make one of the type “Desktop app” at {clients_page},"
    " and put it in GMAIL_CLIENT_ID and GMAIL_CLIENT_SECRET."
)
_CONTACTS_TOO = deferred("Contacts are optional: with that box ticked, I also know phone numbers and birthdays.")
# Answers after which the code is no use any more.
_FINAL = {"access_denied": _DENIED, "expired_token": _EXPIRED, "invalid_grant": _EXPIRED}
_UNTICKED = {
    CALENDAR: deferred("Calendar access was not granted. Run {command} again, and tick its box."),
    GMAIL: deferred("Mail access was not granted. Run {command} again, and tick its box."),
}
_WAITING = {
    "authorization_pending": deferred("Not approved yet. Enter the code at Google, then send /calendar_done again."),
    "slow_down": deferred("Google asks us to slow down. Wait a few seconds, then send /calendar_done again."),
}
_START_REFUSED = {
    "invalid_scope": deferred(
        "Google will not give this TV client the calendar. Make an OAuth client of the type “Desktop app”"
        " at {clients_page}, put its id and secret in GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET, and restart me."
    ),
    "rate_limit_exceeded": deferred("Google has given out too many codes for now. Try again in a few minutes."),
}


@dataclass(frozen=True)
class _Grant:
    """What Google has just granted, before it is known where to keep it."""

    service: Service
    answer: Json = field(repr=False)

    async def access_token(self, rejected: str | None = None) -> str:
        return str(self.answer.get("access_token"))


class SignIn:
    def __init__(
        self,
        pool: AccountPool,
        http: Http,
        clock: Clock,
        owner_of: Callable[[Authorised], Awaitable[str]],
        linked: Callable[[], Awaitable[Mapping[str, int | None]]],
    ) -> None:
        """`linked` gives the addresses of which there is a copy, each with its number if it is Google's."""
        self._pool = pool
        self.service = pool.service
        self._oauth = OAuth(pool.client, http) if pool.client else None
        self._clock = clock
        self._owner_of = owner_of
        self._linked = linked
        self._pending: DeviceCode | PasteLink | None = None
        self._one_at_a_time = asyncio.Lock()

    def _configured(self) -> OAuth:
        if self._oauth is None:
            raise self._failure(Code.NOT_CONNECTED, _NOT_CONFIGURED)
        return self._oauth

    def forget_pending(self) -> None:
        self._pending = None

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
            scopes = f"{self.service.scope} {self.service.optional_scope}".strip()
            self._pending = await self._start_device(oauth) or oauth.start_paste(scopes, self._clock.now())
            await request.reply(self._instructions(self._pending))

    async def _start_device(self, oauth: OAuth) -> DeviceCode | None:
        """None for a Desktop client, and for Gmail, which the device flow cannot grant."""
        try:
            if self.service != CALENDAR:
                return None
            return await oauth.start_device(self.service.scope, self._clock.now())
        except Refused as refused:
            if refused.error != "invalid_client":
                raise self._refusal(refused, _START_REFUSED) from None
            return None

    def _instructions(self, pending: DeviceCode | PasteLink) -> Message:
        minutes = math.ceil((pending.expires_at - self._clock.now()).total_seconds() / 60)
        copy = []
        if isinstance(pending, DeviceCode):
            steps = lines(
                tr_rich("1. Open {link}", link=link(pending.address)),
                tr_rich("2. Enter {code} and approve.", code=code(pending.user_code)),
                tr("3. Send /calendar_done here."),
                ntr("The code lasts {n} minute.", "The code lasts {n} minutes.", minutes),
            )
            copy = copy_button(pending.user_code)
        else:
            steps = lines(
                tr_rich("1. Open this and approve: {link}", link=link(pending.address)),
                tr("2. The browser then fails to load a page, as it should. Copy that page's whole address."),
                tr("3. Paste it here. I delete it at once, and no model sees it."),
                ntr("The link lasts {n} minute.", "The link lasts {n} minutes.", minutes),
            )
        if self.service == GMAIL:
            steps = lines(steps, tr(_CONTACTS_TOO), tr(_DESKTOP_ONLY, clients_page=HelpPage.GOOGLE_CLIENTS))
        return Message(steps, [copy], private=True)

    async def done(self, request: Request) -> None:
        oauth = self._configured()
        async with self._one_at_a_time:
            pending = self._still_pending()
            if isinstance(pending, PasteLink):
                await request.reply(
                    tr("Approve at Google, then paste here the address of the page that fails to load.")
                )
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
        """`sentence` is a deferred message."""
        pages = {"clients_page": HelpPage.GOOGLE_CLIENTS, "apps_page": HelpPage.GOOGLE_CONNECTED_APPS}
        return Failure(why, tr(sentence, command=self.service.connect, **pages))

    def _refusal(self, refused: Refused, sentences: Mapping[str, str]) -> Failure:
        if refused.error in sentences:
            return self._failure(Code.DENIED, sentences[refused.error])
        sentence = tr(
            "Google answered with an error ({error}). Try again, or check the Google client's settings: {page}",
            error=refused.error,
            page=HelpPage.GOOGLE_CLIENTS,
        )
        return Failure(Code.DENIED, sentence)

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
            raise self._refusal(refused, _FINAL | _WAITING) from None
        self._pending = None
        self._require_usable(granted)
        account, address = await self._account_for(_Grant(self.service, granted))
        self._save(account, granted)
        name = joined(" ", [self.service.label, f"({address})"]) if address else self.service.label
        sentences = [tr("{service} is connected.", service=name)]
        if self.service == CALENDAR:
            sentences.append(tr("Try /today, or ask me what is on tomorrow."))
        async with request.write() as tx:
            await audit.record(tx, "owner", f"google_{self.service.key}", "connected")
            await model_updates.add(tx, f"{english(name)} was connected.")
            await request.show(tx, Message(" ".join(sentences), receipt=True))
            await self._pool.note_change(tx, account)

    async def _account_for(self, grant: _Grant) -> tuple[GoogleAccount, str]:
        """The account with the grant's address, or else a free one, and that address. The very first needs none."""
        linked = dict(await self._linked())
        if not linked and not self._pool.connected():
            return self._pool.get(1), ""
        try:
            address = await self._owner_of(grant)
            linked |= await self._not_yet_synced(linked.values())
        except Failure as failure:
            sentence = tr(
                "I could not find out which account that is, so nothing is linked. {reason} Then run {command} again.",
                reason=failure.message,
                command=self.service.connect,
            )
            raise Failure(failure.code, sentence) from None
        free = next(number for number in count(1) if number not in linked.values())
        number = linked.get(address, free)
        if number is None:
            raise invalid(tr("{address} is linked over IMAP already. See /accounts.", address=address))
        return self._pool.get(number), address

    async def _not_yet_synced(self, known: Collection[int | None]) -> dict[str, int]:
        """By address. A token that has never worked, and never will, gives up its place."""
        found = {}
        for account in self._pool.connected():
            if account.number in known:
                continue
            try:
                found[await self._owner_of(account)] = account.number
            except Failure as failure:
                if failure.retryable:
                    raise
        return found

    def _require_usable(self, granted: Json) -> None:
        if not granted.get("refresh_token"):
            tokenless = deferred("Google sent no refresh token. Remove this app at {apps_page}, then run {command}.")
            raise self._failure(Code.DENIED, tokenless)
        if "scope" in granted and self.service.scope not in granted["scope"].split():
            raise self._failure(Code.DENIED, _UNTICKED[self.service])

    def _save(self, account: GoogleAccount, granted: Json) -> None:
        try:
            # The old token is not revoked: that would cancel the new one too.
            account.store.save(granted["refresh_token"], granted.get("scope"))
        except OSError:
            unsaved = deferred(
                "The token could not be saved: check the workspace's disk and rights. Then run {command}."
            )
            raise self._failure(Code.UNAVAILABLE, unsaved) from None
