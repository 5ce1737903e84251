"""Mail to try a mailbox with, and a caller that keeps up with one."""

from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from tools.core.errors import Failure
from tools.mail.adapters.imap.mailbox import Imap
from tools.mail.letter import MARKER_HEADER
from tools.mail.provider import Outgoing

NOW = datetime(2027, 1, 12, 9, tzinfo=UTC)
SINCE = NOW - timedelta(days=30)
OWNER, ANN, BOB = "owner@example.com", "ann@example.org", "bob@example.net"


def ago(**span):
    return NOW - timedelta(**span)


def mail(name, text="Hello.", *, sender=ANN, to=OWNER, headers=()):
    lines = [*headers, f"From: {sender}", f"To: {to}", f"Subject: {name}", f"Message-ID: {message_id(name)}"]
    lines += ["MIME-Version: 1.0", "Content-Type: text/plain; charset=utf-8", "Content-Transfer-Encoding: 8bit"]
    return "\r\n".join([*lines, "", text, ""]).encode()


def message_id(name):
    return f"<{name}@example.org>"


def subject(raw):
    return raw.partition(b"Subject: ")[2].partition(b"\r\n")[0].decode()


def outgoing(marker="m1", text="Thursday works.", to=(ANN,)):
    raw = mail(marker, text, sender=OWNER, to=", ".join(to), headers=[f"{MARKER_HEADER}: {marker}"])
    return Outgoing(raw, OWNER, to, marker)


@contextmanager
def fails(code, saying=None):
    with pytest.raises(Failure, match=saying) as raised:
        yield raised
    assert raised.value.code == code


@asynccontextmanager
async def imap_with(login, **changes):
    adapter = Imap(replace(login, **changes))
    try:
        yield adapter
    finally:
        await adapter.close()


async def fetched(mailbox, refs):
    found = {}
    while waiting := [ref for ref in refs if ref not in found]:
        batch = await mailbox.fetch(waiting)
        assert waiting[0] in batch
        found |= batch
    return [found[ref] for ref in refs]


async def subjects(mailbox, refs):
    return [subject(each.raw) for each in await fetched(mailbox, refs)]


class Mirror:
    """It does with `Changes` what the Protocol says, and no more."""

    def __init__(self, mailbox):
        self.mailbox, self.checkpoint, self.since = mailbox, None, SINCE
        self.places, self._mails = {}, {}

    async def sync(self):
        """Return each known mail's folder and flags, by its subject."""
        older = [ref for ref in self.places if self._mails[ref].received_at < self.since]
        changes = await self.mailbox.changes(self.checkpoint, self.since, older)
        gone = self.places.keys() - {place.ref for place in changes.present} if changes.whole else changes.gone
        for ref in gone:
            self.places.pop(ref, None)
        self.places |= {place.ref: place for place in (*changes.present, *changes.changed) if place.ref in self.places}
        await self.learn([place.ref for place in changes.present if place.ref not in self.places])
        self.checkpoint = changes.checkpoint
        view = {
            subject(self._mails[ref].raw): place.folder + " unread" * place.unread + " starred" * place.starred
            for ref, place in self.places.items()
        }
        assert len(view) == len(self.places), "a mail is known under two refs"
        return view

    async def learn(self, refs):
        for each in await fetched(self.mailbox, refs):
            self.places[each.place.ref], self._mails[each.place.ref] = each.place, each

    def ref(self, name):
        return next(ref for ref in self.places if subject(self._mails[ref].raw) == name)
