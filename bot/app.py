"""The one place that wires everything."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from dataclasses import dataclass
from functools import partial

from bot import storage_watch
from bot.agent import retention
from bot.agent.budget import Budget
from bot.agent.history_search import HistorySearch
from bot.agent.loop import Loop, LoopParts
from bot.agent.models.protocol import Model
from bot.agent.prompt import PromptBuilder
from bot.agent.routines import RoutineLoop, without_a_model
from bot.agent.say import Say
from bot.agent.small_model import BudgetedSmallModel
from bot.agent.turns import Turns
from bot.capture.receiver import FileReceiver
from bot.capture.speech import Speech
from bot.chat.channel import Channel
from bot.chat.commands import GeneralCommands
from bot.chat.delivery import Delivery
from bot.chat.help import Help
from bot.chat.inbox import Handover, Inbox, ask, owner_typed
from bot.chat.router import Router
from bot.chat.welcome import Welcome
from bot.connections import calendar_sources, carddav_login, google_client, mail_sources, model_of, small_model_of
from bot.door import api as door
from bot.door.notify import Notify
from bot.model_choice import room_for_files
from bot.redaction import Redactor
from bot.runtime import App
from bot.settings import Settings, child_environment, reader_environment
from bot.storage_watch import StorageWatch
from bot.terminal import TerminalChannel
from bot.upkeep import Upkeep
from bot.weekly_backups import WeeklyBackups
from bot.workspace import Workspace, claim
from tools.assist import api as assist
from tools.assist.services import Services
from tools.assist.timezone import TimezoneSet
from tools.calendar.api import Calendars
from tools.core.accounts import Area
from tools.core.actions.approvals import Approvals
from tools.core.actions.card_buttons import CardButtons
from tools.core.actions.card_upkeep import CardUpkeep
from tools.core.actions.dispatcher import Dispatcher
from tools.core.actions.execution import Execution
from tools.core.actions.pending import Pending
from tools.core.errors import StartError
from tools.core.feature import Feature
from tools.core.jobs.background import stop_on_signals
from tools.core.jobs.scheduler import Scheduler
from tools.core.jobs.worker import Foreground
from tools.core.meaning.embedder import Embedder
from tools.core.meaning.index import MeaningIndex
from tools.core.net.guarded_fetch import GuardedFetcher
from tools.core.net.http import Http
from tools.core.privacy.provenance import Withheld
from tools.core.privacy.secret_guard import SecretGuard
from tools.core.reader.process import ReaderProcesses
from tools.core.reader.safe_reader import SafeReader
from tools.core.registry import Registry
from tools.core.small_model import SmallModel
from tools.core.storage.db import Database, open_database
from tools.core.storage.faults import StorageFault, StorageUnusable, unusable
from tools.core.text.i18n import begin_speaking, tr
from tools.core.text.language import guess_language, stored_language
from tools.core.time.clock import Clock
from tools.core.time.zones import OwnerZone
from tools.google import owners
from tools.google.account_pool import AccountPool
from tools.google.commands import ConnectCommands
from tools.google.sign_in import SignIn
from tools.mail.api import (
    MailCorpus,
    MailService,
    MailSources,
    known_people,
    on_contacts_change,
    secret_among,
    withheld_among,
)
from tools.notes import api as notes
from tools.people.api import Contacts, GoogleContacts
from tools.reminders import api as reminders


@dataclass(frozen=True)
class _Core:
    """The shared mechanisms that every feature is built on."""

    stack: AsyncExitStack
    settings: Settings
    workspace: Workspace
    db: Database
    http: Http
    zone: OwnerZone
    registry: Registry
    approvals: Approvals
    dispatcher: Dispatcher
    guard: SecretGuard
    withheld: Withheld
    reader: SafeReader
    meaning: MeaningIndex


@dataclass(frozen=True)
class _Chat:
    channel: Channel
    inbox: Inbox
    handover: Handover
    router: Router
    delivery: Delivery
    receiver: FileReceiver


@dataclass(frozen=True)
class _Agent:
    turns: Turns
    run_routine: reminders.RoutineRunner
    prompts: PromptBuilder
    # Each is None without a key or a server.
    model: Model | None = None
    small_model: SmallModel | None = None


@asynccontextmanager
async def open_app(
    settings: Settings, clock: Clock, *, in_terminal: bool, readers: ReaderProcesses | None = None
) -> AsyncIterator[App]:
    """`readers` lets several applications in turn share their reader processes."""
    async with AsyncExitStack() as stack:
        readers = readers or stack.enter_context(closing(ReaderProcesses(reader_environment())))
        core = await _core(stack, settings, clock, readers)
        begin_speaking(await stored_language(core.db.read))
        if settings.telegram_language:
            # Mail can have something to say before the owner's first message is read.
            async with core.db.write() as tx:
                await guess_language(tx, settings.telegram_language)
        chat = await _chat(core, in_terminal=in_terminal)
        agent = _agent(core, chat)
        foreground = Foreground([chat.router, agent.turns, chat.delivery])
        upkeep = Upkeep(core.db, core.registry)
        core.registry.add(await _features(core, chat, agent, foreground, upkeep))
        await upkeep.finish_restore()
        await core.registry.start()
        scheduler = Scheduler(core.db, core.registry.jobs.values(), chat.router.catch_up)
        yield App(
            db=core.db,
            dispatcher=core.dispatcher,
            channel=chat.channel,
            inbox=chat.inbox,
            handover=chat.handover,
            menu=list(core.registry.commands.values()),
            workers=[*foreground.workers, scheduler],
            listeners=[feature.listen for feature in core.registry.features if feature.listen],
            model=agent.model,
            prompts=agent.prompts,
        )


async def _features(core: _Core, chat: _Chat, agent: _Agent, foreground: Foreground, upkeep: Upkeep) -> list[Feature]:
    """Every feature. This order is that of the menu, /status, the prompt, and the daily erasing."""
    db = core.db
    toolbox = core.registry.toolbox
    mail_model = agent.small_model if core.settings.mail_triage == "model" else None
    mailboxes = mail_sources(core.settings, core.workspace, db, core.http)
    mail, mail_sign_in = _mail(core, mailboxes, mail_model, foreground)
    contacts = _contacts(core, mailboxes.google)
    alert_context = assist.AlertContext(db, mail, core.registry)
    calendars, calendar_sign_in = await _calendars(core, alert_context)
    connecting = ConnectCommands(calendar_sign_in, mail_sign_in)
    google_clients = {Area.MAIL: mailboxes.google.client, Area.CALENDAR: google_client(core.settings)}
    by_google = [area for area, client in google_clients.items() if client]
    services = Services(
        db=db,
        zone=core.zone,
        registry=core.registry,
        toolbox=toolbox,
        dispatcher=core.dispatcher,
        approvals=core.approvals,
        withheld=core.withheld,
        reader=core.reader,
        calendars=calendars,
        mail=mail,
        contacts=contacts,
        model=mail_model,
        ask=ask,
    )
    return [
        # Old messages are erased first, since cards and reminders stay for as long as a message shows them.
        chat.delivery.feature,
        chat.inbox.feature,
        reminders.feature(
            db,
            core.dispatcher,
            core.zone,
            mail.freshness,
            calendars.event_starts,
            core.withheld,
            run=agent.run_routine,
            ask=ask if agent.model else None,
        ),
        calendars.feature,
        calendars.watch,
        mail.feature,
        contacts.feature,
        *assist.features(services),
        alert_context.feature,
        *door.features(core.settings, services, core.stack, GuardedFetcher()),
        notes.feature(db, core.dispatcher, core.meaning),
        core.meaning.feature,
        Feature(tools=[HistorySearch(db, core.withheld), Say(), Notify(db)]),
        assist.AccountCommands(core.registry, connecting.forget_pending).feature,
        connecting.feature,
        TimezoneSet(db, core.dispatcher, core.zone, core.reader).feature(),
        Pending(db, toolbox, core.approvals, core.withheld, core.zone).feature(),
        core.approvals.feature(),
        CardButtons(db, toolbox, core.approvals, core.zone).feature(),
        CardUpkeep(db, core.approvals).feature(),
        Execution(db, toolbox, core.approvals, core.zone).feature(),
        # Before the upkeep gives a new database its identity.
        WeeklyBackups(db, core.workspace).feature,
        StorageWatch(db, core.workspace, chat.channel).feature,
        upkeep.feature,
        core.reader.feature,
        chat.receiver.feature,
        agent.turns.feature(),
        retention.feature(),
        GeneralCommands(db, chat.channel, core.registry).feature,
        Help(core.registry).feature,
        Welcome(core.registry, core.settings.model if agent.model else None, by_google).feature,
    ]


async def _core(stack: AsyncExitStack, settings: Settings, clock: Clock, readers: ReaderProcesses) -> _Core:
    workspace = stack.enter_context(claim(settings.workspace_dir))
    db = await stack.enter_async_context(open_database(workspace.database, clock))
    http = Http()
    stack.push_async_callback(http.close)
    zone = OwnerZone(settings.zone, clock)
    registry = Registry()
    approvals = Approvals(db, registry.toolbox, zone, door.is_revoked)
    embedder = None
    if settings.embedding_model:
        embedder = Embedder(settings.embedding_model, child_environment())
        stack.push_async_callback(embedder.close)
    return _Core(
        stack=stack,
        settings=settings,
        workspace=workspace,
        db=db,
        http=http,
        zone=zone,
        registry=registry,
        approvals=approvals,
        dispatcher=Dispatcher(db, registry.toolbox, approvals, zone),
        guard=SecretGuard(settings.secrets, partial(owner_typed, db.read)),
        withheld=Withheld(withheld_among, secret_among),
        reader=SafeReader(db, readers),
        meaning=MeaningIndex(db, embedder, [notes.NoteCorpus(), MailCorpus()]),
    )


async def _chat(core: _Core, *, in_terminal: bool) -> _Chat:
    db = core.db
    channel: Channel
    if in_terminal:
        channel = TerminalChannel(db.clock, core.workspace.downloads)
    else:
        channel = await _telegram(core.stack, core.settings, db)
    redact = Redactor(core.settings.secrets)
    inbox = Inbox(db, core.registry, redact)
    handover = Handover(db)
    speech = Speech(core.settings.whisper_model, child_environment())
    return _Chat(
        channel=channel,
        inbox=inbox,
        handover=handover,
        router=Router(db, channel, inbox, handover, core.registry, core.approvals, core.zone),
        delivery=Delivery(db, channel, core.zone),
        receiver=FileReceiver(db, channel, core.registry, core.reader, speech, redact, room_for_files(core.settings)),
    )


def _agent(core: _Core, chat: _Chat) -> _Agent:
    db = core.db
    model = model_of(core.settings)
    budget = _budget(core, model)
    server = model.spec.server if model else None
    prompts = PromptBuilder(core.settings.model, core.registry, core.workspace.instructions, server)
    small_model = None
    if small := small_model_of(core.settings):
        core.stack.push_async_callback(small.close)
        small_model = BudgetedSmallModel(small, db, _budget(core, small), core.zone)
    if model is None:
        turns = Turns(db, chat.handover, chat.receiver, None, prompts, budget, core.zone, core.withheld)
        return _Agent(turns, without_a_model, prompts, small_model=small_model)
    core.stack.push_async_callback(model.close)
    parts = LoopParts(db, chat.channel, model, budget, core.dispatcher, core.registry, core.zone, core.withheld)
    return _Agent(
        turns=Turns(db, chat.handover, chat.receiver, Loop(parts), prompts, budget, core.zone, core.withheld),
        run_routine=RoutineLoop(parts, prompts).perform,
        prompts=prompts,
        model=model,
        small_model=small_model,
    )


def _budget(core: _Core, model: Model | None) -> Budget:
    price = model.spec.price if model else None
    return Budget(core.settings.daily_budget_usd, core.settings.monthly_budget_usd, core.db.clock, price)


async def _telegram(stack: AsyncExitStack, settings: Settings, db: Database) -> Channel:
    if settings.telegram_bot_token is None or settings.telegram_owner_id is None:
        missing = "TELEGRAM_OWNER_ID" if settings.telegram_bot_token else "TELEGRAM_BOT_TOKEN"
        raise StartError(
            tr("{setting} is not set: run “secretary setup” in a terminal, or put it in .env.", setting=missing)
        )
    from bot.telegram.channel import TelegramChannel
    from bot.telegram.client import open_bot

    opening = open_bot(settings.telegram_bot_token.get_secret_value(), settings.telegram_base_url)
    return TelegramChannel(await stack.enter_async_context(opening), settings.telegram_owner_id, db)


async def _calendars(core: _Core, alert_context: assist.AlertContext) -> tuple[Calendars, SignIn]:
    settings = core.settings
    sources = calendar_sources(settings, core.workspace, core.db, core.http, core.reader)
    if settings.google_refresh_token:
        await sources.google.get(1).seed(settings.google_refresh_token.get_secret_value())
    calendars = Calendars(
        core.db,
        sources.providers,
        sources.feeds,
        sources.google,
        sources.open_google,
        core.approvals,
        core.zone,
        core.guard,
        core.reader,
        partial(known_people, core.db.read),
        alert_context.prepare,
        core.dispatcher,
    )
    core.stack.push_async_callback(calendars.close)
    owner_of = partial(owners.of_calendars, core.http, settings.google_calendar_url)
    return calendars, SignIn(sources.google, core.http, core.db.clock, owner_of, calendars.google_numbers)


def _mail(
    core: _Core, sources: MailSources, model: SmallModel | None, foreground: Foreground
) -> tuple[MailService, SignIn]:
    db = core.db
    mail = MailService(
        db,
        sources,
        model,
        core.zone,
        foreground,
        core.dispatcher,
        core.approvals,
        core.guard,
        core.reader,
        GuardedFetcher(),
        notes.as_file,
        core.meaning,
    )
    core.stack.push_async_callback(mail.close)
    owner_of = partial(owners.of_mailbox, core.http, core.settings.google_gmail_url)
    return mail, SignIn(sources.google, core.http, db.clock, owner_of, mail.google_numbers)


def _contacts(core: _Core, gmail: AccountPool) -> Contacts:
    google = GoogleContacts(gmail.connected, core.http, core.settings.google_people_url)
    known = partial(known_people, core.db.read)
    carddav = carddav_login(core.settings)
    contacts = Contacts(
        core.db, core.http, core.reader, core.workspace.contacts, carddav, google, known, on_contacts_change
    )
    gmail.on_change(lambda tx, _: contacts.on_connection_change(tx))
    core.stack.push_async_callback(contacts.close)
    return contacts


async def serve(settings: Settings, clock: Clock, *, in_terminal: bool) -> None:
    """Run until SIGTERM or Ctrl-C. Whatever is cut off then is resumed at the next start."""
    stop_on_signals()
    with suppress(asyncio.CancelledError):
        try:
            await _run(settings, clock, in_terminal=in_terminal)
        except StorageUnusable as error:
            workspace = Workspace(settings.workspace_dir)
            if not in_terminal and settings.telegram_bot_token and settings.telegram_owner_id:
                await _tell_in_telegram(settings, error.fault, clock)
            raise StartError(f"{error} {storage_watch.advice(error.fault, workspace)}") from None


async def _run(settings: Settings, clock: Clock, *, in_terminal: bool) -> None:
    try:
        async with open_app(settings, clock, in_terminal=in_terminal) as app:
            await app.run()
    except sqlite3.DatabaseError as error:
        # Only the start raises this. Once it runs, the workers wait for the database.
        raise unusable(error) from None


async def _tell_in_telegram(settings: Settings, fault: StorageFault, clock: Clock) -> None:
    from bot.telegram.channel import send_plain
    from bot.telegram.client import open_bot

    assert settings.telegram_bot_token is not None and settings.telegram_owner_id is not None
    async with open_bot(settings.telegram_bot_token.get_secret_value(), settings.telegram_base_url) as bot:
        send = partial(send_plain, bot, settings.telegram_owner_id)
        await storage_watch.tell_once(send, fault, Workspace(settings.workspace_dir), clock.now())
