"""The one place that wires everything."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from bot.agent.budget import Budget
from bot.agent.history_search import HistorySearch
from bot.agent.loop import Loop
from bot.agent.models.anthropic import Model
from bot.agent.prompt import Prompt
from bot.agent.routines import RoutineLoop
from bot.agent.small_model import BudgetedSmallModel
from bot.agent.turns import Turns
from bot.capture.receiver import FileReceiver
from bot.capture.speech import Speech
from bot.chat.channel import Channel
from bot.chat.commands import GeneralCommands
from bot.chat.delivery import Delivery
from bot.chat.inbox import Handover, Inbox, ask, owner_typed
from bot.chat.router import Router
from bot.door import api as door
from bot.redaction import Redactor
from bot.runtime import App
from bot.settings import Settings, child_environment
from bot.terminal import TerminalChannel
from bot.upkeep import Upkeep
from bot.workspace import Workspace, claim
from tools.assist import api as assist
from tools.assist.services import Services
from tools.assist.timezone import TimezoneSet
from tools.calendar.adapters.caldav import CalDav
from tools.calendar.adapters.dav import DavLogin
from tools.calendar.adapters.feeds import Feed
from tools.calendar.adapters.google import GoogleCalendar
from tools.calendar.adapters.local import LocalCalendar
from tools.calendar.api import Calendars, Provider
from tools.core.actions.approvals import Approvals
from tools.core.actions.dispatcher import Dispatcher
from tools.core.actions.execution import Execution
from tools.core.actions.pending import Pending
from tools.core.actions.toolbox import Toolbox
from tools.core.errors import StartError
from tools.core.feature import Feature
from tools.core.jobs.background import stop_on_signals
from tools.core.jobs.scheduler import Scheduler
from tools.core.jobs.worker import Foreground
from tools.core.net.guarded_fetch import GuardedFetcher
from tools.core.net.http import Http
from tools.core.privacy.secret_guard import SecretGuard
from tools.core.storage.db import Database, open_database
from tools.core.time.clock import Clock
from tools.core.time.zones import OwnerZone
from tools.google.account import CALENDAR, GMAIL, GoogleAccount
from tools.google.commands import ConnectCommands
from tools.google.oauth import Client
from tools.google.sign_in import SignIn
from tools.google.token_file import RefreshTokenFile
from tools.mail.adapters.gmail.mailbox import Gmail
from tools.mail.adapters.imap.login import ImapLogin as MailLogin
from tools.mail.adapters.imap.mailbox import Imap
from tools.mail.api import Mailbox, MailService
from tools.notes import api as notes
from tools.reminders import api as reminders


@dataclass(frozen=True)
class _Parts:
    """What the features are built from."""

    stack: AsyncExitStack
    settings: Settings
    workspace: Workspace
    db: Database
    http: Http
    approvals: Approvals
    zone: OwnerZone
    guard: SecretGuard


@asynccontextmanager
async def open_app(settings: Settings, clock: Clock, *, in_terminal: bool) -> AsyncIterator[App]:
    async with AsyncExitStack() as stack:
        workspace = stack.enter_context(claim(settings.workspace_dir))
        db = await stack.enter_async_context(open_database(workspace.database, clock))
        terminal = TerminalChannel(clock, workspace.downloads) if in_terminal else None
        channel = terminal or await _telegram(stack, settings, db)
        toolbox, zone = Toolbox(), OwnerZone(settings.zone, clock)
        approvals = Approvals(db, toolbox, zone)
        dispatcher = Dispatcher(db, toolbox, approvals, zone)
        budget, model, http, foreground = (
            Budget(settings.daily_budget_usd, clock),
            model_of(settings),
            Http(),
            Foreground(),
        )
        stack.push_async_callback(http.close)
        if model:
            stack.push_async_callback(model.close)
        small = BudgetedSmallModel(settings.small_model, model, db, budget, zone) if model else None
        guard = SecretGuard(settings.secrets, partial(owner_typed, db.read))
        parts = _Parts(stack, settings, workspace, db, http, approvals, zone, guard)
        calendars, calendar_link = await _calendar(parts)
        mail_model = small if settings.mail_triage == "model" else None
        mail, mail_link = _mail(parts, mail_model, foreground)
        services = Services(db, zone, toolbox, dispatcher, approvals, calendars, mail, mail_model, ask)
        agent = (db, channel, model, budget, dispatcher, toolbox, zone) if model else None

        async def run_routine(routine: str, due: datetime, words: str) -> str | None:
            return await RoutineLoop(*agent).perform(prompt, routine, due, words) if agent else "I have no model key."

        features = [
            reminders.feature(db, dispatcher, zone, mail.freshness, run_routine),
            calendars.feature,
            mail.feature,
            mail.digests,
            *assist.features(services),
            door.feature(settings, services, stack),
            notes.feature(db, dispatcher),
            Feature(tools=[HistorySearch(db)]),
            ConnectCommands(calendar_link, mail_link).feature(),
            TimezoneSet(db, dispatcher, zone).feature(),
            Pending(db, toolbox, approvals).feature(),
            approvals.feature(),
            Upkeep(db, approvals).feature,
            Execution(db, toolbox, approvals, zone).feature(),
        ]
        toolbox.add(tool for feature in features for tool in feature.tools)

        handover = Handover(db)
        loop = Loop(*agent) if agent else None
        redact = Redactor(settings.secrets)
        receiver = FileReceiver(db, channel, features, Speech(settings.whisper_model, child_environment()), redact)
        prompt = Prompt(settings.model, toolbox, workspace.instructions, features)
        turns = Turns(db, handover, receiver, loop, prompt, budget, zone)
        features += [receiver.feature, turns.feature()]
        general = GeneralCommands(db, channel, features)
        features = [*features, general.feature]

        for feature in features:
            if feature.start:
                await feature.start()
        inbox = Inbox(db, features, redact)
        router = Router(db, channel, inbox, handover, features, approvals, zone)
        foreground.workers = [router, turns, Delivery(db, channel, zone)]
        scheduler = Scheduler(db, [kind for feature in features for kind in feature.jobs], handover.caught_up)
        listeners = [feature.listen for feature in features if feature.listen]
        app = App(
            db, dispatcher, channel, inbox, handover, general.menu, [*foreground.workers, scheduler], listeners, model
        )
        if terminal:
            terminal.settled = app.settled
        yield app


def model_of(settings: Settings) -> Model | None:
    key = settings.anthropic_api_key
    return Model(key.get_secret_value(), settings.anthropic_base_url) if key else None


def google_client(settings: Settings) -> Client | None:
    if settings.google_client_id is None or settings.google_client_secret is None:
        return None
    return Client(
        settings.google_client_id, settings.google_client_secret.get_secret_value(), settings.google_oauth_url
    )


def imap_of(settings: Settings) -> Imap | None:
    imap_url, smtp_url = settings.mail_servers
    if not (settings.mail_address and settings.mail_password and imap_url):
        return None
    password, authority = settings.mail_password.get_secret_value(), settings.mail_auth_server
    return Imap(MailLogin(settings.mail_address, password, imap_url, smtp_url, authority, settings.mail_username))


async def _telegram(stack: AsyncExitStack, settings: Settings, db: Database) -> Channel:
    if settings.telegram_bot_token is None or settings.telegram_owner_id is None:
        missing = "TELEGRAM_OWNER_ID" if settings.telegram_bot_token else "TELEGRAM_BOT_TOKEN"
        raise StartError(f"{missing} is not set: run “secretary setup” in a terminal, or put it in .env.")
    from bot.telegram.channel import TelegramChannel
    from bot.telegram.client import open_bot

    opening = open_bot(settings.telegram_bot_token.get_secret_value(), settings.telegram_base_url)
    return TelegramChannel(await stack.enter_async_context(opening), settings.telegram_owner_id, db)


def calendar_sources(
    settings: Settings, workspace: Workspace, db: Database, http: Http
) -> tuple[GoogleAccount, list[Provider], list[Feed]]:
    addresses = [settings.mail_address] if settings.mail_address else []
    account = GoogleAccount(CALENDAR, google_client(settings), RefreshTokenFile(workspace.calendar_token), http, db)
    providers: list[Provider] = [LocalCalendar(workspace.calendar, db.clock, addresses)]
    if settings.caldav_url and settings.caldav_username and settings.caldav_password:
        login = DavLogin(settings.caldav_url, settings.caldav_username, settings.caldav_password.get_secret_value())
        providers.append(CalDav(login, http, db.clock, addresses))
    if account.client:
        providers.append(GoogleCalendar(account, http, settings.google_calendar_url))
    return account, providers, [Feed(url, http, addresses) for url in settings.feeds]


async def _calendar(parts: _Parts) -> tuple[Calendars, SignIn]:
    settings, db, http = parts.settings, parts.db, parts.http
    account, providers, feeds = calendar_sources(settings, parts.workspace, db, http)
    if settings.google_refresh_token:
        await account.seed(settings.google_refresh_token.get_secret_value())
    calendars = Calendars(db, providers, feeds, parts.approvals, parts.zone, parts.guard)
    parts.stack.push_async_callback(calendars.close)
    linking = SignIn(account, http, db.clock, partial(calendars.on_connection_change, key=GoogleCalendar.key))
    return calendars, linking


def gmail_account(settings: Settings, workspace: Workspace, db: Database, http: Http) -> GoogleAccount:
    client = google_client(settings)
    if settings.gmail_client_id and settings.gmail_client_secret:
        client = Client(
            settings.gmail_client_id, settings.gmail_client_secret.get_secret_value(), settings.google_oauth_url
        )
    return GoogleAccount(GMAIL, client, RefreshTokenFile(workspace.mail_token), http, db)


def mailbox_of(settings: Settings, account: GoogleAccount, http: Http, clock: Clock) -> Mailbox:
    if (imap := imap_of(settings)) and account.connection_id():
        raise StartError(f"IMAP_URL and {account.store.path} name two mailboxes, and there can be one: remove either.")
    return imap or Gmail(account, http, settings.google_gmail_url, clock)


def _mail(
    parts: _Parts, checker: BudgetedSmallModel | None, foreground: Foreground
) -> tuple[MailService, SignIn | None]:
    db, account = parts.db, gmail_account(parts.settings, parts.workspace, parts.db, parts.http)
    mailbox = mailbox_of(parts.settings, account, parts.http, db.clock)
    room = MailService(db, mailbox, checker, parts.zone, foreground, parts.approvals, parts.guard, GuardedFetcher())
    parts.stack.push_async_callback(room.close)
    return room, None if isinstance(mailbox, Imap) else SignIn(account, parts.http, db.clock, room.on_connection_change)


async def serve(settings: Settings, clock: Clock, *, in_terminal: bool) -> None:
    """Run until SIGTERM or Ctrl-C. Whatever is cut off then is resumed at the next start."""
    stop_on_signals()
    try:
        with suppress(asyncio.CancelledError):
            async with open_app(settings, clock, in_terminal=in_terminal) as app:
                await app.run()
    except sqlite3.OperationalError as error:
        # Only the start raises this. Once it runs, the workers wait for the database.
        raise StartError(f"The database in WORKSPACE_DIR cannot be used: {error}.") from None
