"""Fixtures for a mail account on real servers, with the owner's other mail app to drive it.

Tests import it as well as load it as a plugin, in either order, which pytest warns of without PYTEST_DONT_REWRITE.
"""

import os
import uuid
from contextlib import contextmanager, suppress

import pytest
from imapclient import IMAPClient, imap_utf7

from tests.fakes.dovecot import FOLDERS, PASSWORD, program, running_dovecot
from tests.fakes.smtp import running_smtp
from tools.mail.adapters.imap.mailbox import ImapLogin

ADDRESS = "owner@example.com"
AUTHORITY = "mx.google.com"


class ImapAccount:
    """A folder is one of `FOLDERS`, or else the name of one of the owner's own.

    A handle is Dovecot's GUID for the message, which a move keeps.
    """

    def __init__(self, dovecot, smtp, username):
        self.dovecot, self.smtp = dovecot, smtp
        self.delivered, self.refuse = smtp.delivered, smtp.refuse
        imap_url, smtp_url = f"imap://127.0.0.1:{dovecot.port}", f"smtp://127.0.0.1:{smtp.port}"
        self.login = ImapLogin(ADDRESS, PASSWORD, imap_url, smtp_url, AUTHORITY, username)
        self.settings = {
            "MAIL_ADDRESS": ADDRESS,
            "MAIL_USERNAME": username,
            "MAIL_PASSWORD": PASSWORD,
            "IMAP_URL": imap_url,
            "SMTP_URL": smtp_url,
            "MAIL_AUTH_SERVER": AUTHORITY,
        }
        self.app = self._connect()

    def put(self, raw, folder="inbox", *, at, unread=True):
        """Delivered as a file, since APPEND replaces a date in the future with the present."""
        name, handle = self._made(folder), uuid.uuid4().hex
        self.app.select_folder(name)
        maildir = self.dovecot.home / "mail" / self.login.username / "Maildir" / imap_utf7.encode(name).decode()
        file = maildir / "tmp" / handle
        file.write_bytes(raw)
        os.utime(file, (at.timestamp(), at.timestamp()))
        self.dovecot.give(file)
        file.rename(maildir / "new" / (handle if unread else f"{handle}:2,S"))
        # Dovecot trusts the folder's time stamp, which may not have moved since it last looked. CHECK does not.
        self.app._imap.check()
        assert self.app.search(["X-GUID", handle])
        return handle

    def move(self, handle, folder):
        target = self._made(folder)
        _, uid = self.open(handle)
        self.app.copy([uid], target)
        self._expunge(uid)

    def mark(self, handle, *, unread):
        self.flag(handle, "\\Seen", on=not unread)

    def flag(self, handle, flag, *, on=True):
        _, uid = self.open(handle)
        (self.app.add_flags if on else self.app.remove_flags)([uid], [flag])

    def erase(self, handle):
        self._expunge(self.open(handle)[1])

    def held(self, folder):
        name = FOLDERS.get(folder, folder)
        if name not in self.folders():
            return []
        self.app.select_folder(name)
        found = self.app.fetch(self.app.search("ALL"), ["INTERNALDATE", "BODY.PEEK[]"]).values()
        return [fields[b"BODY[]"] for fields in sorted(found, key=lambda fields: fields[b"INTERNALDATE"])]

    def labelled(self, name):
        return self.held(name)

    def flags(self, handle):
        _, uid = self.open(handle)
        flags = self.app.get_flags([uid])[uid]
        return {name for name, on in (("unread", b"\\Seen" not in flags), ("starred", b"\\Flagged" in flags)) if on}

    def folder_of(self, handle):
        """One of the owner's own folders counts as the archive."""
        name, _ = self.open(handle)
        return next((folder for folder in FOLDERS if FOLDERS[folder] == name), "archive")

    def invalidate(self):
        names = self.folders()
        validity = max(self.app.folder_status(name)[b"UIDVALIDITY"] for name in names) + 1000
        self.close()
        for name in names:
            self.dovecot.administer("mailbox", "update", "-u", self.login.username, f"-V{validity}", name)
        self.app = self._connect()

    def drop_next_send(self, *, after):
        """Either way the server has read the whole mail, so the sender cannot tell which it was."""
        self.smtp.drop_next("accepted" if after else "content")

    def hold_next_send(self, stage):
        """At one of `smtp.STAGES`. Await `wait()` of the result, and call its `release()`."""
        return self.smtp.hold_next(stage)

    def folders(self):
        return [name for flags, _, name in self.app.list_folders() if b"\\Noselect" not in flags]

    def open(self, handle):
        """Select the message's folder, and return its name and the UID."""
        for name in sorted(self.folders(), key=lambda name: name != "INBOX"):
            self.app.select_folder(name)
            if uids := self.app.search(self.search_terms(handle)):
                return name, uids[0]
        raise LookupError("The message is in no folder")

    def search_terms(self, handle):
        return ["X-GUID", handle]

    def close(self):
        with suppress(OSError):
            self.app.shutdown()

    def _connect(self):
        app = IMAPClient("127.0.0.1", self.dovecot.port, ssl=False, timeout=30)
        app.login(self.login.username, PASSWORD)
        return app

    def _made(self, folder):
        name = FOLDERS.get(folder, folder)
        if name not in self.folders():
            self.app.create_folder(name)
        return name

    def _expunge(self, uid):
        self.app.delete_messages([uid])
        self.app.expunge([uid])


@contextmanager
def account_on(dovecot, **smtp_options):
    username = uuid.uuid4().hex
    with running_smtp(username, PASSWORD, **smtp_options) as smtp:
        account = ImapAccount(dovecot, smtp, username)
        try:
            yield account
        finally:
            account.close()


def need_dovecot():
    if not program("dovecot"):
        pytest.skip("Dovecot is not installed (on Debian: apt install dovecot-imapd)")


@pytest.fixture(scope="session")
def dovecot():
    need_dovecot()
    with running_dovecot() as server:
        yield server


@pytest.fixture(scope="session")
def bare_dovecot():
    """As an old server: no special folders, and no IDLE, MOVE, CONDSTORE or SORT."""
    need_dovecot()
    with running_dovecot(folders={}, extra="imap_capability = IMAP4rev1 UIDPLUS") as server:
        yield server


@pytest.fixture
def bare_account(bare_dovecot):
    with account_on(bare_dovecot) as account:
        yield account


@pytest.fixture
def imap_account(dovecot):
    with account_on(dovecot) as account:
        yield account
