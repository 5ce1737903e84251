"""One blocking IMAP connection: logging in, its errors in our words, and cutting it from another thread."""

import imaplib
import logging
import re
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from tools.core.errors import Code, Failure
from tools.core.text.i18n import tr
from tools.mail.adapters.imap.login import ImapLogin, MailServer, Security

# Seconds of silence: while connecting, in a command, and when asking whether an old connection is alive.
CONNECT_TIMEOUT = 20.0
TIMEOUT = 60.0
PROBE_TIMEOUT = 5.0

# RFC 5530's codes for trouble that passes, and the words of servers that use none.
_PASSING = re.compile(r"\[(UNAVAILABLE|INUSE|LIMIT|SERVERBUG|THROTTLED)\]|temporar|too many|try again", re.IGNORECASE)


def is_refusal(error: BaseException | None) -> bool:
    """The server answered NO or BAD. Every other error of imaplib's and IMAPClient's is a subclass."""
    return type(error) is imaplib.IMAP4.error


def is_passing(error: BaseException) -> bool:
    return bool(_PASSING.search(str(error)))


class Connection:
    """Only `cut`, `wrote` and what was learnt at login are for a thread other than the one that uses it."""

    def __init__(self, login: ImapLogin) -> None:
        self.server = MailServer.at("IMAP", login.imap_url, login.number)
        self.client: Any = None
        # The work in hand may have changed the mailbox.
        self.wrote = False
        # Learnt at login.
        self.greeting = b""
        self.is_gmail = False
        # The refs of mail that the server has refused to hand over.
        self.refused: set[str] = set()
        self._login = login
        self._guard = threading.Lock()
        self._is_cut = False
        # A duplicate of the socket, which outlasts STARTTLS and can be shut without touching the state of TLS.
        self._handle: socket.socket | None = None

    @property
    def wire(self) -> Any:
        """The imaplib connection inside, for the answers that IMAPClient does not pass on."""
        return self.client._imap

    def offers(self, capability: str) -> bool:
        return bool(self.client.has_capability(capability))

    def prepare(self) -> None:
        if not (self.client and self._is_alive()):
            self.release()
            self._connect()
            self._log_in()
            self.greeting = self.client.welcome
            self.is_gmail = self.offers("X-GM-EXT-1")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Around one command that changes mail. From here on an error is uncertain, unless it refuses the first."""
        earlier = self.wrote
        self.wrote = True
        try:
            yield
        except imaplib.IMAP4.error as error:
            if earlier or not is_refusal(error):
                raise
            self.wrote = False
            if "[OVERQUOTA]" in str(error):
                raise Failure(Code.BLOCKED, tr("The mailbox is full.")) from None
            if is_passing(error):
                raise self.server.busy() from None
            raise Failure(Code.BLOCKED, tr("The IMAP server refused that change.")) from None

    def failure(self, error: Exception) -> Failure:
        """A library's error may quote mail or the password, so none of it is kept."""
        if self.wrote:
            return Failure(Code.UNCERTAIN, tr("The answer was lost."))
        if isinstance(error, Failure):
            return error
        if isinstance(error, OSError | imaplib.IMAP4.abort):
            return self.server.unreachable(error)
        if is_refusal(error):
            return self.server.busy()
        sentence = tr("The IMAP server's answer cannot be read ({error}).", error=type(error).__name__)
        return Failure(Code.UNAVAILABLE, sentence)

    def cut(self) -> None:
        """Wake the thread that waits on it, and let it send nothing more."""
        with self._guard:
            self._is_cut = True
            if self._handle:
                with suppress(OSError):
                    self._handle.shutdown(socket.SHUT_RDWR)

    def release(self) -> None:
        with self._guard:
            if self._handle:
                self._handle.close()
            self._handle = None
        if self.client:
            with suppress(OSError):
                self.client.shutdown()
        self.client = None

    def _is_alive(self) -> bool:
        try:
            self.client.socket().settimeout(PROBE_TIMEOUT)
            # STATUS may be stale for the open folder. CLOSE would also leave it, but it expunges.
            if self.wire.state == "SELECTED" and self.offers("UNSELECT"):
                self.client.unselect_folder()
            else:
                self.wire.noop()
            self.client.socket().settimeout(TIMEOUT)
        except (OSError, imaplib.IMAP4.error):
            return False
        return True

    def _connect(self) -> None:
        from imapclient import IMAPClient, SocketTimeout

        if self._is_cut:
            raise ConnectionAbortedError
        # Below this level it logs whole conversations.
        logging.getLogger("imapclient").setLevel(logging.WARNING)
        server = self.server
        tls = None if server.security is Security.PLAIN else ssl.create_default_context()
        self.client = IMAPClient(
            server.host,
            server.port,
            ssl=server.security is Security.TLS,
            ssl_context=tls,
            timeout=SocketTimeout(CONNECT_TIMEOUT, TIMEOUT),
        )
        self.client.normalise_times = False
        # Or every mail is formatted for that log, even though it is off.
        self.wire.debug = 0
        with self._guard:
            if self._is_cut:
                raise ConnectionAbortedError
            opened = self.client.socket()
            self._handle = socket.fromfd(opened.fileno(), opened.family, opened.type)
        if server.security is Security.STARTTLS:
            if not self.offers("STARTTLS"):
                raise server.lacks_tls()
            self.client.starttls(tls)

    def _log_in(self) -> None:
        name = self._login.name
        password = self._login.password
        # imaplib's LOGIN carries ASCII alone, and does not quote the name.
        simple = re.fullmatch(r"[\w.@+=/-]+", name, re.ASCII) and password.isascii() and password.isprintable()
        try:
            if simple and not self.offers("LOGINDISABLED"):
                self.client.login(name, password)
            else:
                self.client.plain_login(name, password)
        except imaplib.IMAP4.error as error:
            # IMAPClient wraps a lost connection in the same error as a wrong password.
            if not is_refusal(error.__context__):
                raise self.server.unreachable(error) from None
            if switched_off := self.server.switched_off(str(error)):
                raise switched_off from None
            if "[AUTHENTICATIONFAILED]" not in str(error) and is_passing(error):
                raise self.server.busy() from None
            raise self.server.refused_password() from None
