"""The settings of a mailbox that is reached over IMAP."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Annotated

from pydantic import AfterValidator, BaseModel, SecretStr, field_validator

from bot.providers import provider_of
from tools.core.mailbox_settings import setting_name
from tools.core.text.clean import is_address
from tools.core.text.i18n import deferred, tr

# A setting of a further mailbox, in lower case.
NUMBERED = re.compile(r"mail_(?P<number>[0-9]{1,4})_(?P<field>address|password|imap_url|smtp_url|username|auth_server)")


def _address(address: str) -> str:
    if not is_address(address):
        raise ValueError(deferred("{setting} must be one mail address, like you@example.com."))
    return address.lower()


def _app_password(password: SecretStr) -> SecretStr:
    """Google and Yahoo show theirs in four groups, and the spaces are no part of it."""
    typed = password.get_secret_value()
    if not re.fullmatch(r"(?:[a-z]{4}\s+){3}[a-z]{4}", typed):
        return password
    return SecretStr("".join(typed.split()))


def _server(kind: str, fault: str) -> AfterValidator:
    def checked(url: str) -> str:
        found = re.fullmatch(rf"{kind}s?://(?:[\w.-]+|\[[\da-f:]+\])(?::(\d{{1,5}}))?/?", url.lower())
        if not found or (found[1] and not 0 < int(found[1]) < 2**16):
            raise ValueError(fault)
        return url.lower().rstrip("/")

    return AfterValidator(checked)


def uncurled(value: object) -> object:
    if isinstance(value, str) and re.fullmatch("[“„‘].*[”“’]", value):
        raise ValueError(deferred("{setting} is in curly quotes: use straight ones."))
    return value


Address = Annotated[str, AfterValidator(_address)]
Password = Annotated[SecretStr, AfterValidator(_app_password)]
ImapUrl = Annotated[str, _server("imap", deferred("{setting} must look like imaps://host:993."))]
SmtpUrl = Annotated[str, _server("smtp", deferred("{setting} must look like smtps://host:465."))]


class MailboxSettings(BaseModel, frozen=True):
    address: Address | None = None
    username: str | None = None
    password: Password | None = None
    imap_url: ImapUrl | None = None
    smtp_url: SmtpUrl | None = None
    auth_server: str | None = None

    _uncurled = field_validator("*", mode="before")(uncurled)

    @property
    def servers(self) -> tuple[str | None, str | None]:
        """For IMAP and SMTP. With a password, a well-known provider's address is enough."""
        provider = provider_of(self.address or "")
        if provider and self.password and not self.imap_url:
            return provider.imap, self.smtp_url or provider.smtp
        return self.imap_url, self.smtp_url


def require_whole(mailboxes: Mapping[int, MailboxSettings]) -> None:
    """Each has all that it needs, and an address of its own."""
    seen: dict[str | None, str] = {}
    for number, mailbox in mailboxes.items():
        names = partial(setting_name, number)
        needed = {
            names("address"): mailbox.address,
            names("password"): mailbox.password,
            names("imap_url"): mailbox.servers[0],
        }
        if missing := [name for name, value in needed.items() if value is None]:
            raise ValueError(
                tr("{setting} is missing: a mailbox needs {needed}.", setting=missing[0], needed=", ".join(needed))
            )
        if mailbox.address in seen:
            raise ValueError(
                tr(
                    "{setting} is the same as {other}: remove either mailbox.",
                    setting=names("address"),
                    other=seen[mailbox.address],
                )
            )
        seen[mailbox.address] = names("address")
