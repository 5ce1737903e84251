"""The owner's consent: a window that they open, and a tap on a card inside it.

A window and its requests are kept in memory alone, so that no restart or restore brings one back.
"""

import asyncio
import re
import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bot.door import tokens
from bot.door.listener import Listener
from bot.door.oauth import clients, deadlines, grants, views
from bot.door.oauth.clients import Client
from bot.door.oauth.views import Answer, Revoke
from bot.door.tokens import DoorToken, Grant
from tools.calendar.api import change_feed
from tools.core.caller import DOOR_SCOPES
from tools.core.errors import Code, Failure, invalid
from tools.core.feature import Command, Feature, OnTap, Request
from tools.core.outbox import outbox
from tools.core.outbox.message import Message
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import deferred, tr
from tools.mail.api import mailbox_addresses

WINDOW_LASTS = timedelta(minutes=10)
# From the tap. On a phone, the owner has yet to go back to the browser.
CODE_LASTS = timedelta(minutes=5)
GRANT_LASTS = timedelta(days=90)
MOST_CARDS = 5
# Registrations and fetched documents together.
MOST_CLIENTS = 20

_DETAILS = re.compile(r"(?i)(?:--event-)?\bdetails\b")


@dataclass
class Window:
    closes_at: datetime
    zone: ZoneInfo
    # The most that it grants.
    scopes: frozenset[str]
    event_details: bool
    cards: int = 0
    clients: int = 0

    def count_client(self) -> None:
        if self.clients >= MOST_CLIENTS:
            raise _used_up()
        self.clients += 1


@dataclass(frozen=True)
class Authorization:
    """What a client asked for at /authorize."""

    client_id: str
    redirect: str
    challenge: str
    state: str | None
    scope: str


@dataclass
class Asking:
    """An authorization that has a card."""

    asked: Authorization
    window: Window
    scopes: frozenset[str]
    ends_at: datetime
    id: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    # Shown on the page and on the card, for the owner to compare. It opens nothing.
    number: str = field(default_factory=lambda: f"{secrets.randbelow(1000):03} {secrets.randbelow(1000):03}")
    card: int = 0
    is_refused: bool = False
    # The authorization code, once the owner has allowed it.
    code: str | None = field(default=None, repr=False)
    # What the code was exchanged for.
    token: DoorToken | None = None

    @property
    def service(self) -> str:
        return clients.service_at(self.asked.redirect)

    @property
    def is_answered(self) -> bool:
        return self.is_refused or self.code is not None


class Consent:
    def __init__(self, db: Database, resource: str, listener: Listener) -> None:
        self._db = db
        self._resource = resource
        self._listener = listener
        self._window: Window | None = None
        self._askings: list[Asking] = []
        # Held from a look at the requests to the commit that changes one.
        self._lock = asyncio.Lock()
        self.feature = Feature(
            commands=[
                Command("connect_agent", deferred("Let claude.ai, ChatGPT or another MCP app connect"), self._open),
                Command("agents", deferred("Connected apps, and disconnecting one"), self._list),
            ],
            actions=[OnTap(Answer, self._on_answer), OnTap(Revoke, self._on_revoke)],
        )

    def window(self) -> Window:
        """The one that is open, or `DENIED`."""
        if self._window is None or self._window.closes_at <= self._db.clock.now():
            raise Failure(Code.DENIED, tr("Send /connect_agent to your secretary first, and then connect again."))
        return self._window

    def known(self, asked: Authorization) -> Asking | None:
        return next((each for each in self._live() if each.asked == asked), None)

    async def ask(self, asked: Authorization, client: Client, scopes: frozenset[str]) -> Asking:
        async with self._lock:
            if known := self.known(asked):
                return known
            window = self.window()
            if window.cards >= MOST_CARDS:
                raise _used_up()
            asking = Asking(asked, window, scopes & window.scopes, window.closes_at)
            card = views.card(
                asking.id, asking.number, asking.service, client.name, asking.scopes, window.event_details
            )
            async with self._db.write() as tx:
                asking.card = await outbox.send(tx, card)
                await deadlines.watch_card(tx, asking.card, asking.ends_at)
            window.cards += 1
            self._askings = [*self._live(), asking]
            return asking

    def by_code(self, code: str) -> Asking | None:
        wanted = tokens.digest(code)
        return next((each for each in self._live() if each.code and tokens.digest(each.code) == wanted), None)

    async def redeem(self, asking: Asking) -> grants.Issued | None:
        """Make the grant. A code that comes again ends it instead."""
        async with self._lock:
            async with self._db.write() as tx:
                if asking.token:
                    if await tokens.live(tx, asking.token.id, tx.now):
                        await grants.end_as_copied(tx, asking.token)
                    return None
                grant = await _grant(tx, asking)
                token = await grants.create(tx, asking.service, grant, asking.asked.client_id, self._resource)
                issued = await grants.issue(tx, token)
                await outbox.edit(tx, asking.card, views.connected(token, asking.window.zone))
                await deadlines.release_card(tx, asking.card)
                await deadlines.watch_grant(tx, token)
            asking.token = token
            return issued

    def _live(self) -> list[Asking]:
        """A card that is not answered ends with its window."""
        now = self._db.clock.now()
        return [
            each for each in self._askings if each.ends_at > now and (each.is_answered or each.window is self._window)
        ]

    async def _open(self, request: Request) -> None:
        if not self._listener.is_open:
            raise invalid(tr("Nothing can connect, since MCP_PORT could not be opened. /status says why."))
        typed, details = _DETAILS.subn("", request.text)
        scopes = tokens.parse_scopes(typed) if typed.strip() else frozenset(DOOR_SCOPES)
        if not scopes:
            raise invalid(
                tr(
                    "Send /connect_agent alone, or with some of these: notes, calendar, reminders, mail, notify,"
                    " details. The first four only read; add mail:write or the like to let it propose changes."
                )
            )
        # From when it was sent, or a command that waited out a downtime would open a window that nobody watches.
        closes_at = request.sent_at + WINDOW_LASTS
        if closes_at <= self._db.clock.now():
            raise invalid(tr("Your /connect_agent reached me too late, so nothing is open. Send it again."))
        self._window = Window(closes_at, request.zone, scopes, bool(details))
        await request.reply(views.window(self._resource, closes_at, request.zone))

    async def _on_answer(self, request: Request, tapped: Answer) -> None:
        async with self._lock:
            asking = next((each for each in self._live() if each.id == tapped.id and not each.is_answered), None)
            if asking is None:
                await request.reply(views.over())
            elif tapped.choice == "refuse":
                async with request.write() as tx:
                    await request.show(tx, tr("Refused. {service} was not connected.", service=asking.service))
                    await deadlines.release_card(tx, asking.card)
                asking.is_refused = True
            else:
                ends_at = self._db.clock.now() + CODE_LASTS
                async with request.write() as tx:
                    await request.show(tx, views.allowed(asking.service))
                    await deadlines.watch_card(tx, asking.card, ends_at)
                if tapped.choice == "read":
                    asking.scopes = views.reading(asking.scopes)
                asking.code = tokens.new_secret()
                asking.ends_at = ends_at
                self._window = None

    async def _list(self, request: Request) -> None:
        granted = await grants.listed(self._db.read, self._db.clock.now())
        await request.reply(views.listing(granted, request.zone))

    async def _on_revoke(self, request: Request, tapped: Revoke) -> None:
        async with request.write() as tx:
            token = await tokens.live(tx, tapped.token, tx.now)
            if token is None:
                await request.show(tx, tr("That app is no longer connected."))
                return
            await tokens.revoke(tx, token.name)
            done = tr("Disconnected {name}. None of its open cards or scheduled mail will run.", name=token.name)
            await request.show(tx, Message(done, receipt=True))


async def _grant(tx: Tx, asking: Asking) -> Grant:
    """Like a token from the command line, it is bound to the calendars and mailboxes that are there now."""
    areas = {scope.partition(":")[0] for scope in asking.scopes}
    calendars = frozenset(each.id for each in await change_feed.calendars(tx)) or None
    mailboxes = frozenset(await mailbox_addresses(tx))
    return Grant(
        scopes=asking.scopes,
        calendars=calendars if "calendar" in areas else frozenset(),
        note_prefix=None,
        event_details=asking.window.event_details and "calendar" in areas,
        expires_at=tx.now + GRANT_LASTS,
        mailboxes=mailboxes if "mail" in areas else frozenset(),
    )


def _used_up() -> Failure:
    return Failure(Code.RATE_LIMITED, tr("Too many have tried to connect. Send /connect_agent again."))
