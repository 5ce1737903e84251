"""Whose mailbox it is and on which servers, and the words for a server that cannot be used."""

import ipaddress
import re
import ssl
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal
from urllib.parse import urlsplit

from tools.core.errors import Code, Failure
from tools.core.mailbox_settings import setting_name
from tools.core.text.i18n import tr

_PORTS = {"imaps": 993, "imap": 143, "smtps": 465, "smtp": 587}
# As in "You are yet to enable IMAP for your account" and "IMAP access is disabled for your domain".
_SWITCHED_OFF = re.compile(
    r"\b(enabled? (for )?|disabled for )(imap|smtp)|\b(imap|smtp)[^.]{0,40}(disabled|not enabled|deactivated| off\b)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ImapLogin:
    address: str
    password: str = field(repr=False)
    imap_url: str
    smtp_url: str | None
    authority: str | None = None
    # Where the servers know the owner by another name than the address.
    username: str | None = None
    # Which of the settings' mailboxes it is.
    number: int = 1

    @property
    def name(self) -> str:
        return self.username or self.address


class Security(Enum):
    TLS = auto()
    STARTTLS = auto()
    PLAIN = auto()


@dataclass(frozen=True)
class MailServer:
    kind: Literal["IMAP", "SMTP"]
    host: str
    port: int
    security: Security
    # That of its mailbox in the settings.
    number: int = 1

    @classmethod
    def at(cls, kind: Literal["IMAP", "SMTP"], url: str, number: int = 1) -> "MailServer":
        setting = setting_name(number, f"{kind}_url")
        plain = kind.lower()
        secure = f"{plain}s"
        example = f"{secure}://host:{_PORTS[secure]}"
        wrong = Failure(Code.NOT_CONNECTED, tr("{setting} must look like {example}.", setting=setting, example=example))
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            raise wrong from None
        if parts.scheme not in (plain, secure) or not parts.hostname or "@" in parts.netloc:
            raise wrong
        if parts.scheme == secure:
            security = Security.TLS
        else:
            security = Security.PLAIN if _is_loopback(parts.hostname) else Security.STARTTLS
        return cls(kind, parts.hostname, port or _PORTS[parts.scheme], security, number)

    @property
    def setting(self) -> str:
        return setting_name(self.number, f"{self.kind}_url")

    @property
    def is_local(self) -> bool:
        return _is_loopback(self.host)

    def switched_off(self, answer: str) -> Failure | None:
        """If that is what the server's answer to a login says."""
        if not _SWITCHED_OFF.search(answer):
            return None
        sentence = tr(
            "{protocol} is switched off for this mailbox. Switch it on in your provider's mail settings, "
            "or ask your administrator to.",
            protocol=self.kind,
        )
        return Failure(Code.NOT_CONNECTED, sentence)

    def refused_password(self) -> Failure:
        sentence = tr(
            "The {protocol} server refused the password. Check {setting}: "
            "most providers want an app password there, not the usual one.",
            protocol=self.kind,
            setting=setting_name(self.number, "password"),
        )
        advice = tr(
            "If you log in with another name than the address, put that in {setting}.",
            setting=setting_name(self.number, "username"),
        )
        return Failure(Code.NOT_CONNECTED, sentence, advice=advice)

    def lacks_tls(self) -> Failure:
        sentence = tr(
            "The {protocol} server offers no encryption, so the password was not sent. Check {setting}.",
            protocol=self.kind,
            setting=self.setting,
        )
        return Failure(Code.NOT_CONNECTED, sentence)

    def busy(self) -> Failure:
        sentence = tr("The {protocol} server cannot do that just now, so try again in a while.", protocol=self.kind)
        return Failure(Code.UNAVAILABLE, sentence)

    def unreachable(self, error: BaseException) -> Failure:
        # Passing, like the rest: a hotel's network shows a false certificate until its guest has signed in.
        if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in (error, error.__cause__)):
            advice = None
            if self.is_local:
                advice = tr("For Proton Mail Bridge, choose STARTTLS in it, and begin with imap:// and smtp://.")
            sentence = tr(
                "The {protocol} server's certificate cannot be trusted, so the password was not sent. Check {setting}.",
                protocol=self.kind,
                setting=self.setting,
            )
            return Failure(Code.UNAVAILABLE, sentence, advice=advice)
        code = Code.TIMEOUT if isinstance(error, TimeoutError) else Code.UNAVAILABLE
        return Failure(
            code, tr("The {protocol} server cannot be reached, so try again in a while.", protocol=self.kind)
        )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
