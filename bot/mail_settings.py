"""The settings of a mailbox that is reached over IMAP, and the servers of well-known providers."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Annotated

from pydantic import AfterValidator, BaseModel, SecretStr, field_validator

from tools.core.mailbox_settings import setting_name
from tools.core.text.clean import is_address

_GMAIL = ("imaps://imap.gmail.com:993", "smtps://smtp.gmail.com:465")
_ICLOUD = ("imaps://imap.mail.me.com:993", "smtp://smtp.mail.me.com:587")
_FASTMAIL = ("imaps://imap.fastmail.com:993", "smtps://smtp.fastmail.com:465")
_YAHOO = ("imaps://imap.mail.yahoo.com:993", "smtps://smtp.mail.yahoo.com:465")
_AOL = ("imaps://imap.aol.com:993", "smtps://smtp.aol.com:465")
_POSTEO = ("imaps://posteo.de:993", "smtps://posteo.de:465")
_GMX = ("imaps://imap.gmx.net:993", "smtps://mail.gmx.net:465")
_PROTON_BRIDGE = ("imap://127.0.0.1:1143", "smtp://127.0.0.1:1025")
# Each provider's IMAP and SMTP servers, and the domains of its own addresses.
MAIL_PRESETS = {
    "Gmail": (_GMAIL, r"gmail\.com|googlemail\.com"),
    "iCloud": (_ICLOUD, r"icloud\.com|me\.com|mac\.com"),
    "Fastmail": (_FASTMAIL, r"fastmail\.(?:com|fm)"),
    "Yahoo": (_YAHOO, r"yahoo\.(?:com|co\.uk|ca|de|fr|es|it)|ymail\.com"),
    "AOL": (_AOL, r"aol\.com"),
    "Posteo": (_POSTEO, r"posteo\.(?:de|net)"),
    "GMX": (_GMX, r"gmx\.(?:de|net|at|ch)"),
    "Proton": (_PROTON_BRIDGE, r"proton\.me|protonmail\.(?:com|ch)|pm\.me"),
}
# A setting of a further mailbox, in lower case.
NUMBERED = re.compile(r"mail_(?P<number>[0-9]{1,4})_(?P<field>address|password|imap_url|smtp_url|username|auth_server)")


def _address(address: str) -> str:
    if not is_address(address):
        raise ValueError("must be one mail address, like you@example.com")
    return address.lower()


def _app_password(password: SecretStr) -> SecretStr:
    """Google and Yahoo show theirs in four groups, and the spaces are no part of it."""
    typed = password.get_secret_value()
    if not re.fullmatch(r"(?:[a-z]{4}\s+){3}[a-z]{4}", typed):
        return password
    return SecretStr("".join(typed.split()))


def _server(kind: str, port: int) -> AfterValidator:
    def checked(url: str) -> str:
        found = re.fullmatch(rf"{kind}s?://(?:[\w.-]+|\[[\da-f:]+\])(?::(\d{{1,5}}))?/?", url.lower())
        if not found or not 0 < int(found[1] or port) < 2**16:
            raise ValueError(f"must look like {kind}s://host:{port}")
        return url.lower().rstrip("/")

    return AfterValidator(checked)


def uncurled(value: object) -> object:
    if isinstance(value, str) and re.fullmatch("[“„‘].*[”“’]", value):
        raise ValueError("is in curly quotes: use straight ones")
    return value


Address = Annotated[str, AfterValidator(_address)]
Password = Annotated[SecretStr, AfterValidator(_app_password)]
ImapUrl = Annotated[str, _server("imap", 993)]
SmtpUrl = Annotated[str, _server("smtp", 465)]


def mail_provider(address: str) -> str | None:
    domain = address.rpartition("@")[2].lower()
    return next((name for name, (_, domains) in MAIL_PRESETS.items() if re.fullmatch(domains, domain)), None)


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
        provider = mail_provider(self.address) if self.address and self.password else None
        imap, smtp = MAIL_PRESETS[provider][0] if provider and not self.imap_url else (None, None)
        return self.imap_url or imap, self.smtp_url or smtp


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
            raise ValueError(f"{missing[0]} is missing: a mailbox needs {', '.join(needed)}")
        if mailbox.address in seen:
            raise ValueError(f"{names('address')} is the same as {seen[mailbox.address]}: remove either mailbox")
        seen[mailbox.address] = names("address")
