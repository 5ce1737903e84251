"""The settings: the only reader of the environment, and the only reader and writer of `.env`.

The validator of one setting does not know its name, so it leaves `{setting}` open in its message, and `_load` fills it.
"""

import ipaddress
import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from dotenv import set_key
from dotenv.parser import parse_stream
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.mail_settings import NUMBERED, Address, ImapUrl, MailboxSettings, Password, SmtpUrl, require_whole, uncurled
from bot.model_settings import Context, Kinds, Prices, Seconds
from tools.core.errors import Failure, StartError
from tools.core.mailbox_settings import setting_name
from tools.core.text.catalogues import ENGLISH, Language, language_for
from tools.core.text.i18n import deferred, tr
from tools.core.time.zones import parse_zone

S = TypeVar("S", bound=BaseSettings)

ENV_FILE = Path(".env")
_GROUPS = (
    ("GOOGLE_CLIENT_ID", "GOOGLE_CLIENT_SECRET"),
    ("GMAIL_CLIENT_ID", "GMAIL_CLIENT_SECRET"),
    ("CALDAV_URL", "CALDAV_USERNAME", "CALDAV_PASSWORD"),
    ("CARDDAV_USERNAME", "CARDDAV_PASSWORD"),
)
_FOR_CHILDREN = re.compile(
    r"PATH|HOME|TMPDIR|LANG|LC_\w+|PYTHONPATH|LD_LIBRARY_PATH|OMP_NUM_THREADS|XDG_CACHE_HOME"
    r"|HF_(?:HOME|ENDPOINT|HUB_\w+)|SSL_CERT_(?:FILE|DIR)|(?:REQUESTS|CURL)_CA_BUNDLE|(?i:(?:https?|all|no)_proxy)"
)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _listening(host: str) -> str:
    try:
        if host.lower() == "localhost":
            return "127.0.0.1"
        return str(ipaddress.ip_address(host.strip("[]")))
    except ValueError:
        raise ValueError(deferred("{setting} must be an IP address of this machine, like 127.0.0.1.")) from None


def _secure(url: str) -> str:
    try:
        parts = urlsplit(url)
        reachable = bool(parts.hostname) and parts.port != 0
    except ValueError:
        reachable = False
    if not reachable or not (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname or ""))):
        raise ValueError(deferred("{setting} must be an https:// address (http:// is for this machine only)."))
    return url


def _published(url: str) -> str:
    """The address of /mcp, in the one spelling that tokens are bound to. It may be given without that path."""
    parts = urlsplit(_secure(url))
    is_plain = re.fullmatch(r"[a-z0-9.:\[\]-]+", parts.netloc.lower()) and not (parts.query or parts.fragment)
    if not is_plain or parts.path.rstrip("/") not in ("", "/mcp"):
        raise ValueError(deferred("{setting} must be a host of its own, like https://secretary.example.org/mcp."))
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.lower().removesuffix(usual_port)}/mcp"


def _feeds(listed: SecretStr) -> SecretStr:
    """Addresses apart by commas or spaces. They are secrets, since most hold a private key."""
    addresses = re.split(r"[,\s]+(?=\w+://)|\s+", listed.get_secret_value().strip(", "))
    return SecretStr(" ".join(_secure(re.sub(r"(?i)^webcals?://", "https://", each)) for each in addresses))


def _local_addresses(listed: str) -> str:
    addresses = [each.rstrip("/") for each in listed.replace(",", " ").split() if each.lower() != "none"]
    if not all(is_loopback(host_of(_secure(each))) for each in addresses):
        raise ValueError(deferred("{setting} must be addresses on this machine, or none."))
    return " ".join(addresses)


def _bot_token(token: SecretStr) -> SecretStr:
    if not re.fullmatch(r"\d+:[\w-]+", token.get_secret_value(), re.ASCII):
        raise ValueError(deferred("{setting} must look like 123456:ABC-def, as @BotFather gives it."))
    return token


def _header_safe(key: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", key.get_secret_value()):
        raise ValueError(deferred("{setting} holds a space or a character that no key has; copy it again."))
    return key


def _zone_name(name: str) -> str:
    try:
        return parse_zone(name).key
    except Failure:
        raise ValueError(deferred("{setting} must be an IANA name, like Europe/Berlin.")) from None


def expanded(typed: str | Path) -> Path:
    try:
        return Path(os.path.expandvars(typed)).expanduser()
    except RuntimeError:
        raise ValueError(deferred("{setting} names no user's home; yours is ~/.")) from None


Url = Annotated[str, AfterValidator(lambda url: _secure(url).rstrip("/"))]
ModelUrl = Annotated[Url, AfterValidator(lambda url: url.removesuffix("/chat/completions"))]
Key = Annotated[SecretStr, AfterValidator(_header_safe)]
Port = Annotated[int, Field(ge=1, le=65535)]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class DoorClientSettings(BaseSettings):
    """All that `secretary mcp` reads."""

    model_config = SettingsConfigDict(extra="ignore", frozen=True)

    door_url: Url | None = None
    door_token: Annotated[SecretStr, AfterValidator(_header_safe)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _trim(cls, given: dict[str, object]) -> dict[str, object]:
        """A blank value is no value."""
        trimmed = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
        return {name: value for name, value in trimmed.items() if value != ""}

    _uncurled = field_validator("*", mode="before")(uncurled)


class Settings(DoorClientSettings):
    telegram_bot_token: Annotated[SecretStr, AfterValidator(_bot_token)] | None = None
    telegram_owner_id: Annotated[int, Field(gt=0)] | None = None
    telegram_language: str = ""
    anthropic_api_key: Key | None = None
    model: str = "claude-sonnet-5-6"
    model_url: ModelUrl | None = None
    model_key: Key | None = None
    model_price: Prices | None = None
    model_context: Context | None = None
    model_timeout: Seconds | None = None
    model_takes: Kinds | None = None
    small_model: str = "claude-haiku-5-5"
    small_model_url: ModelUrl | None = None
    small_model_key: Key | None = None
    small_model_price: Prices | None = None
    small_model_context: Context | None = None
    small_model_timeout: Seconds | None = None
    # Where Ollama, llama.cpp, vLLM and LM Studio listen unless they are told otherwise.
    local_model_urls: Annotated[str, AfterValidator(_local_addresses)] = " ".join(
        f"http://127.0.0.1:{port}/v1" for port in (11434, 8080, 8000, 1234)
    )
    whisper_model: str = "small"
    embedding_model: str | None = None
    timezone: Annotated[str, AfterValidator(_zone_name)] | None = None
    workspace_dir: Annotated[Path, AfterValidator(lambda path: expanded(path).absolute())] = Path("workspace")
    daily_budget_usd: Dollars = 2
    monthly_budget_usd: Dollars | None = None
    google_client_id: str | None = None
    google_client_secret: SecretStr | None = None
    google_refresh_token: SecretStr | None = None
    gmail_client_id: str | None = None
    gmail_client_secret: SecretStr | None = None
    mail_address: Address | None = None
    mail_username: str | None = None
    mail_password: Password | None = None
    imap_url: ImapUrl | None = None
    smtp_url: SmtpUrl | None = None
    mail_auth_server: str | None = None
    # No setting itself: MAIL_2_ADDRESS and the like, by their number.
    further_mailboxes: dict[int, MailboxSettings] = {}
    mail_triage: Annotated[Literal["model", "rules"], BeforeValidator(lambda name: name.strip().lower())] = "model"
    caldav_url: Annotated[str, AfterValidator(_secure)] | None = None
    caldav_username: str | None = None
    caldav_password: SecretStr | None = None
    carddav_url: Annotated[str, AfterValidator(_secure)] | None = None
    carddav_username: str | None = None
    carddav_password: SecretStr | None = None
    calendar_feeds: Annotated[SecretStr, AfterValidator(_feeds)] | None = None
    door_port: Port | None = None
    door_host: Annotated[str, AfterValidator(_listening)] = "127.0.0.1"
    mcp_port: Port | None = None
    mcp_public_url: Annotated[str, AfterValidator(_published)] | None = None
    telegram_base_url: Url = "https://api.telegram.org"
    anthropic_workspace_id: Annotated[str, Field(pattern=r"^[\x21-\x7e]+$")] | None = None
    anthropic_base_url: Url = "https://api.anthropic.com"
    google_oauth_url: Url = "https://oauth2.googleapis.com"
    google_calendar_url: Url = "https://www.googleapis.com"
    google_gmail_url: Url = "https://gmail.googleapis.com"
    google_people_url: Url = "https://people.googleapis.com"

    @model_validator(mode="after")
    def _groups_are_whole(self) -> Self:
        for group in _GROUPS:
            missing = [name for name in group if getattr(self, name.lower()) is None]
            if missing == ["CALDAV_URL"] and self.carddav_url:
                continue  # The login is for the contacts alone.
            if 0 < len(missing) < len(group):
                raise ValueError(
                    tr("{setting} is missing: set all of {group}, or none.", setting=missing[0], group=", ".join(group))
                )
        return self

    @model_validator(mode="before")
    @classmethod
    def _gather_mailboxes(cls, given: dict[str, Any]) -> dict[str, Any]:
        further: dict[int, dict[str, str]] = defaultdict(dict)
        for name, value in given.items():
            found = NUMBERED.fullmatch(name)
            if found is None or not value.strip():
                continue
            if int(found["number"]) < 2:
                first = setting_name(1, found["field"])
                raise ValueError(
                    tr(
                        "{name} is no setting: the first mailbox's is {first}, and numbers start at 2.",
                        name=name.upper(),
                        first=first,
                    )
                )
            further[int(found["number"])][found["field"]] = value.strip()
        if not further:
            return given
        return given | {"further_mailboxes": dict(sorted(further.items()))}

    @model_validator(mode="after")
    def _mailboxes_are_whole(self) -> Self:
        require_whole(self.mailboxes)
        return self

    @model_validator(mode="after")
    def _model_keys_have_a_server(self) -> Self:
        """Or else the requests would go to Anthropic, which is not what such an owner meant."""
        for name in ("MODEL", "SMALL_MODEL"):
            if getattr(self, f"{name.lower()}_key") and not getattr(self, f"{name.lower()}_url"):
                raise ValueError(tr("{url} is missing: set it, or remove {key}.", url=f"{name}_URL", key=f"{name}_KEY"))
        return self

    @model_validator(mode="after")
    def _carddav_has_a_login(self) -> Self:
        if self.carddav_url and not (self.carddav_username or self.caldav_username):
            raise ValueError(tr("CARDDAV_USERNAME is missing: set it and CARDDAV_PASSWORD, or CalDAV's login."))
        if self.carddav_username and not self.carddav_url:
            raise ValueError(tr("CARDDAV_URL is missing: set it, or remove CARDDAV_USERNAME and CARDDAV_PASSWORD."))
        return self

    @model_validator(mode="after")
    def _mcp_has_its_own_port(self) -> Self:
        if self.mcp_public_url and not self.mcp_port:
            raise ValueError(tr("MCP_PORT is missing: set it, or remove MCP_PUBLIC_URL."))
        if self.mcp_port and self.mcp_port == self.door_port:
            raise ValueError(tr("MCP_PORT must be another port than DOOR_PORT."))
        return self

    @property
    def mailboxes(self) -> dict[int, MailboxSettings]:
        """Those that are reached over IMAP, by number. MAIL_ADDRESS alone only says who the owner is."""
        if not (self.imap_url or self.smtp_url or self.mail_password):
            return self.further_mailboxes
        first = MailboxSettings(
            address=self.mail_address,
            username=self.mail_username,
            password=self.mail_password,
            imap_url=self.imap_url,
            smtp_url=self.smtp_url,
            auth_server=self.mail_auth_server,
        )
        return {1: first, **self.further_mailboxes}

    @property
    def feeds(self) -> list[str]:
        if not self.calendar_feeds:
            return []
        return self.calendar_feeds.get_secret_value().split()

    @property
    def secrets(self) -> list[str]:
        values = [*(value for _, value in self), *(each.password for each in self.further_mailboxes.values())]
        return [*self.feeds, *(value.get_secret_value() for value in values if isinstance(value, SecretStr))]

    @property
    def zone(self) -> ZoneInfo:
        if not self.timezone:
            return host_zone()
        return ZoneInfo(self.timezone)


def setting_names(*numbers: int) -> list[str]:
    """With those of the further mailboxes that have these numbers."""
    names = [name.upper() for name in Settings.model_fields if name != "further_mailboxes"]
    return [*names, *(setting_name(number, field) for number in numbers for field in MailboxSettings.model_fields)]


def child_environment() -> dict[str, str]:
    """What a child process needs to run and to fetch a public model. None of our settings is in it."""
    return {name: value for name, value in os.environ.items() if _FOR_CHILDREN.fullmatch(name)}


def reader_environment() -> dict[str, str]:
    """The reader process needs no network, and a proxy's address can hold a password."""
    return {name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"}


def settings_in_environment() -> dict[str, str]:
    """Those that do not come from `.env`."""
    return _only_settings(Settings, os.environ)


def system_language() -> Language:
    """The first of the system's languages that the secretary speaks, in gettext's order."""
    values = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    for tag in next(filter(None, values), "").split(":"):
        language = language_for(tag)
        if language is not ENGLISH or tag.startswith(ENGLISH.code):
            return language
    return ENGLISH


def host_zone() -> ZoneInfo:
    from tzlocal import get_localzone_name

    try:
        return parse_zone(get_localzone_name() or "UTC")
    except (Failure, LookupError, ValueError):
        return ZoneInfo("UTC")


def env_file() -> dict[str, str]:
    """Values are taken as typed: a password may hold ${…}. A line that cannot be read is never skipped."""
    if not ENV_FILE.is_file():
        return {}
    try:
        with ENV_FILE.open(encoding="utf-8-sig") as file:
            lines = list(parse_stream(file))
    except (UnicodeDecodeError, OSError):
        raise StartError(tr(".env cannot be read: save it as UTF-8, readable by this user.")) from None
    for line in lines:
        if line.error:
            text, first = line.original
            number = first + text[: -len(text.lstrip())].count("\n")
            raise StartError(tr("Line {number} of .env must be NAME=value, with any quotes in pairs.", number=number))
    return {line.key: line.value for line in lines if line.key and line.value}


def save(values: Mapping[str, str]) -> None:
    """Into `.env`, whose other lines stay."""
    try:
        ENV_FILE.touch(mode=0o600)
        ENV_FILE.chmod(0o600)
        for name, value in values.items():
            set_key(ENV_FILE, name, value, quote_mode="never" if re.fullmatch(r"[\w:/.+-]+", value) else "always")
    except OSError as error:
        raise StartError(tr(".env cannot be written: {error}.", error=error.strerror)) from None


def load_settings(**overrides: Any) -> Settings:
    """With `_env_file=None`, no .env is read."""
    return _load(Settings, env_file() if overrides.pop("_env_file", ENV_FILE) else {}, **overrides)


def load_door_client() -> tuple[str, str]:
    """The door's address and the token. An MCP client starts us in any folder, whose .env must not redirect a token."""
    settings = _load(DoorClientSettings, {} if os.environ.get("DOOR_TOKEN") else env_file())
    if settings.door_token is None:
        raise StartError("DOOR_TOKEN is not set: “secretary token create” makes one.")
    if settings.door_url is None:
        raise StartError("DOOR_URL is not set: give it beside DOOR_TOKEN, like http://127.0.0.1:8765.")
    return settings.door_url, settings.door_token.get_secret_value()


def _load(kind: type[S], saved: dict[str, str], **overrides: Any) -> S:
    """Raises one line that names the faulty setting, and never shows its value."""
    given: dict[str, Any] = _only_settings(kind, saved) | _only_settings(kind, os.environ)
    try:
        return kind(**given | overrides)
    except ValidationError as error:
        fault = error.errors()[0]
    setting = _setting_at(fault["loc"])
    reason = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if not setting:
        raise StartError(reason)
    if "{setting}" in reason:
        raise StartError(tr(reason, setting=setting))
    raise StartError(f"{setting} {reason}.")  # In pydantic's own words.


def _only_settings(kind: type[BaseSettings], values: Mapping[str, str]) -> dict[str, str]:
    """By their names in lower case."""
    typed = {name.lower(): value for name, value in values.items() if value.strip()}
    return {name: value for name, value in typed.items() if name in kind.model_fields or NUMBERED.fullmatch(name)}


def _setting_at(place: Sequence[int | str]) -> str:
    match place:
        case ["further_mailboxes", int(number), str(field), *_]:
            return setting_name(number, field)
        case [str(name), *_]:
            return name.upper()
    return ""
