"""From the settings to the adapters of outside services. The one place that picks them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bot.agent.models.anthropic import AnthropicModel
from bot.agent.models.guarded import GuardedModel
from bot.agent.models.openai import OpenAIModel
from bot.agent.models.protocol import Model
from bot.agent.models.spec import ModelSpec
from bot.model_choice import chat_spec, small_spec
from bot.settings import Settings
from bot.workspace import Workspace
from tools.calendar.adapters.caldav import CalDav
from tools.calendar.adapters.feeds import Feed
from tools.calendar.adapters.google import GoogleCalendar
from tools.calendar.adapters.local import LocalCalendar
from tools.calendar.api import Provider
from tools.core.net.dav import DavLogin
from tools.core.net.http import Http
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database
from tools.google.account import CALENDAR, GMAIL, GoogleAccount
from tools.google.account_pool import AccountPool
from tools.google.oauth import Client
from tools.mail.adapters.gmail.mailbox import Gmail
from tools.mail.adapters.imap.login import ImapLogin
from tools.mail.adapters.imap.mailbox import Imap
from tools.mail.api import MailSource, MailSources


def model_of(settings: Settings) -> Model | None:
    """The chat's model, if there is one."""
    return _guarded(settings, chat_spec(settings))


def small_model_of(settings: Settings) -> Model | None:
    return _guarded(settings, small_spec(settings))


def _guarded(settings: Settings, spec: ModelSpec | None) -> Model | None:
    if spec is None:
        return None
    return GuardedModel(adapter_of(settings, spec))


def adapter_of(settings: Settings, spec: ModelSpec) -> Model:
    if spec.url:
        return OpenAIModel(spec)
    return AnthropicModel(spec, settings.anthropic_base_url, settings.anthropic_workspace_id)


def google_client(settings: Settings) -> Client | None:
    if settings.google_client_id is None or settings.google_client_secret is None:
        return None
    return Client(
        settings.google_client_id, settings.google_client_secret.get_secret_value(), settings.google_oauth_url
    )


def _gmail_client(settings: Settings) -> Client | None:
    if settings.gmail_client_id is None or settings.gmail_client_secret is None:
        return google_client(settings)
    return Client(settings.gmail_client_id, settings.gmail_client_secret.get_secret_value(), settings.google_oauth_url)


def imap_of(settings: Settings, number: int) -> Imap:
    mailbox = settings.mailboxes[number]
    imap_url, smtp_url = mailbox.servers
    assert mailbox.address and mailbox.password and imap_url
    password = mailbox.password.get_secret_value()
    return Imap(ImapLogin(mailbox.address, password, imap_url, smtp_url, mailbox.auth_server, mailbox.username, number))


def mail_sources(settings: Settings, workspace: Workspace, db: Database, http: Http) -> MailSources:
    in_settings = [
        MailSource.in_settings(number, mailbox.address or "", partial(imap_of, settings, number))
        for number, mailbox in settings.mailboxes.items()
    ]
    google = AccountPool(GMAIL, _gmail_client(settings), workspace.mail_token, http, db)
    return MailSources(in_settings, google, lambda account: Gmail(account, http, settings.google_gmail_url, db.clock))


@dataclass(frozen=True)
class CalendarSources:
    # But for Google's, which come and go.
    providers: list[Provider]
    feeds: list[Feed]
    google: AccountPool
    open_google: Callable[[GoogleAccount], Provider]


def calendar_sources(
    settings: Settings, workspace: Workspace, db: Database, http: Http, reader: SafeReader
) -> CalendarSources:
    further = (mailbox.address for mailbox in settings.further_mailboxes.values())
    addresses = list(filter(None, [settings.mail_address, *further]))
    providers: list[Provider] = [LocalCalendar(workspace.calendar, reader, db.clock, addresses)]
    if settings.caldav_url and settings.caldav_username and settings.caldav_password:
        login = DavLogin(settings.caldav_url, settings.caldav_username, settings.caldav_password.get_secret_value())
        providers.append(CalDav(login, http, reader, db.clock, addresses))
    return CalendarSources(
        providers=providers,
        feeds=[Feed(url, http, reader, addresses) for url in settings.feeds],
        google=AccountPool(CALENDAR, google_client(settings), workspace.calendar_token, http, db),
        open_google=lambda account: GoogleCalendar(account, http, settings.google_calendar_url),
    )


def carddav_login(settings: Settings) -> DavLogin | None:
    username = settings.carddav_username or settings.caldav_username
    password = settings.carddav_password or settings.caldav_password
    if not (settings.carddav_url and username and password):
        return None
    return DavLogin(settings.carddav_url, username, password.get_secret_value())
