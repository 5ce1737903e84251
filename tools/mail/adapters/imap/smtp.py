"""Handing a mail to an SMTP server once, and knowing whether it may have left."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

from tools.core.errors import Code, Failure, invalid
from tools.core.mailbox_settings import setting_name
from tools.core.text.i18n import tr
from tools.mail.adapters.imap.login import ImapLogin, MailServer, Security
from tools.mail.provider import Outgoing

if TYPE_CHECKING:
    from aiosmtplib import SMTP

# Seconds for each answer, and for the upload together with the verdict on it, which RFC 5321 gives ten minutes.
TIMEOUT = 30.0
VERDICT_TIMEOUT = 600.0

# Recipients can read this in the Received header, so it is not the machine's name.
_OUR_NAME = "[127.0.0.1]"
_GO_AHEAD = 354
_TOO_LARGE = 552


class Smtp:
    def __init__(self, login: ImapLogin) -> None:
        self._login = login
        self._calls: set[asyncio.Timeout] = set()
        self._closed = False

    @property
    def server(self) -> MailServer:
        if not self._login.smtp_url:
            setting = setting_name(self._login.number, "smtp_url")
            raise Failure(Code.NOT_CONNECTED, tr("Mail cannot be sent until {setting} is set.", setting=setting))
        return MailServer.at("SMTP", self._login.smtp_url, self._login.number)

    async def check(self) -> None:
        async with self._logged_in():
            pass

    async def send(self, mail: Outgoing) -> list[str]:
        # Lone line ends are mended first, or a server could take one for the end of the mail.
        content = await asyncio.to_thread(_stuffed, mail.raw)
        left = False
        try:
            async with self._logged_in() as client:
                refused = await _address(client, mail)
                # The library's own `data` does not tell whether it failed before the content or after it.
                answer = await client.execute_command(b"DATA")
                if answer.code != _GO_AHEAD or not client.protocol:
                    raise self._refusal(answer.code)
                client.protocol.write(content)
                left = True
                verdict = (await client.protocol.read_response(timeout=VERDICT_TIMEOUT)).code
        except Failure:
            if not left:
                raise
            verdict = 0
        if verdict // 100 == 2:
            return refused
        if verdict // 100 in (4, 5):
            raise self._refusal(verdict)
        raise Failure(Code.UNCERTAIN, tr("The answer was lost."))

    def close(self) -> None:
        self._closed = True
        for call in self._calls:
            if not call.expired():
                call.reschedule(0)

    @asynccontextmanager
    async def _logged_in(self) -> AsyncIterator["SMTP"]:
        import aiosmtplib

        server = self.server
        if self._closed:
            raise Failure(Code.UNAVAILABLE, tr("The mailbox is closed."))
        client = aiosmtplib.SMTP(
            hostname=server.host,
            port=server.port,
            use_tls=server.security is Security.TLS,
            start_tls=False,
            local_hostname=_OUR_NAME,
            timeout=TIMEOUT,
        )
        call = asyncio.timeout(None)
        try:
            async with call:
                self._calls.add(call)
                await self._log_in(client)
                yield client
        except aiosmtplib.SMTPAuthenticationError as error:
            if error.code < 500:
                raise server.busy() from None
            raise (server.switched_off(error.message) or server.refused_password()) from None
        except aiosmtplib.SMTPResponseException as error:
            raise self._refusal(error.code) from None
        except (aiosmtplib.SMTPException, OSError) as error:
            raise server.unreachable(error) from None
        else:
            # Its answer changes nothing, and a wait in which to be cancelled would lose the verdict.
            with suppress(aiosmtplib.SMTPException):
                if client.protocol:
                    client.protocol.write(b"QUIT\r\n")
        finally:
            self._calls.discard(call)
            # Closing alone would go on uploading a mail that was given up.
            if isinstance(client.transport, asyncio.WriteTransport):
                client.transport.abort()
            client.close()

    async def _log_in(self, client: "SMTP") -> None:
        await client.connect()
        await client.ehlo()
        if self.server.security is Security.STARTTLS:
            if not client.supports_extension("starttls"):
                raise self.server.lacks_tls()
            await client.starttls()
            await client.ehlo()
        # The library's `login` tries every method in turn, which counts as several wrong passwords.
        if "plain" in client.server_auth_methods:
            await client.auth_plain(self._login.name, self._login.password)
        elif "login" in client.server_auth_methods:
            await client.auth_login(self._login.name, self._login.password)
        else:
            sentence = tr(
                "The SMTP server takes no password at this address. Check {setting}.", setting=self.server.setting
            )
            raise Failure(Code.NOT_CONNECTED, sentence)

    def _refusal(self, code: int) -> Failure:
        if code == _TOO_LARGE:
            return Failure(Code.BLOCKED, tr("The SMTP server refused the mail as too large, or for an attachment."))
        if code // 100 == 5:
            return Failure(Code.BLOCKED, tr("The SMTP server refused the mail, with code {code}.", code=code))
        return self.server.busy()


async def _address(client: "SMTP", mail: Outgoing) -> list[str]:
    """Name the sender and the recipients, and return those that were refused for good."""
    from aiosmtplib import SMTPRecipientRefused

    addresses = [mail.sender, *mail.recipients]
    if not mail.recipients or not all(map(_is_address, addresses)):
        raise invalid(tr("The mail has no recipient, or an address that cannot be sent to."))
    await client.mail(mail.sender, options=_options(client, mail), encoding="utf-8")
    refused = []
    for recipient in mail.recipients:
        try:
            await client.rcpt(recipient, encoding="utf-8")
        except SMTPRecipientRefused as error:
            # A passing refusal holds back the whole mail, so that trying again reaches everyone once.
            if error.code < 500:
                raise
            refused.append(recipient)
    if len(refused) == len(mail.recipients):
        raise Failure(Code.BLOCKED, tr("The SMTP server refused every recipient."))
    return refused


def _options(client: "SMTP", mail: Outgoing) -> list[str]:
    options = []
    if client.supports_extension("size"):
        options.append(f"SIZE={len(mail.raw)}")
    if not mail.raw.isascii() and client.supports_extension("8bitmime"):
        options.append("BODY=8BITMIME")
    headers = mail.raw.partition(b"\r\n\r\n")[0]
    if not (headers.isascii() and "".join([mail.sender, *mail.recipients]).isascii()):
        if not client.supports_extension("smtputf8"):
            raise invalid(
                tr("The SMTP server cannot send to addresses with letters outside ASCII (it lacks SMTPUTF8).")
            )
        options.append("SMTPUTF8")
    return options


def _is_address(address: str) -> bool:
    """The library mends what it is given, and could so send to another address than the card showed."""
    from aiosmtplib.email import parse_address

    try:
        return "@" in address and address.isprintable() and parse_address(address) == address
    except ValueError:
        return False


def _stuffed(raw: bytes) -> bytes:
    lines = re.sub(rb"\r\n|\r|\n", b"\r\n", raw).removesuffix(b"\r\n")
    return re.sub(rb"(?m)^\.", b"..", lines) + b"\r\n.\r\n"
