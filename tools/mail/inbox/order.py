"""What /inbox lists, and in which order: people first, and among them those who wait for an answer."""

from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum

from tools.core.open_items.item import Standing
from tools.core.storage.db import Reader
from tools.mail import store
from tools.mail.provider import Folder
from tools.mail.store import Audience, Mail
from tools.mail.triage import unanswered, under_way
from tools.mail.triage.rules import MailKind

# Beyond the newest so many, only mail that needs a reply is listed.
MOST_LISTED = 500
NAMED_SENDERS = 3

_IN_VIEW = f"folder = 'inbox' AND copy_of IS NULL AND {under_way.IN_VIEW}"
# What is sealed or could not be read is never folded away. +kind: go by the folder.
_FOLDED = "(+kind = 'bulk' AND verdict IN ('open', 'unchecked'))"


class Need(IntEnum):
    REPLY = 0
    ATTENTION = 1
    NOTHING = 2


@dataclass(frozen=True)
class Line:
    """One sender's mail in one thread. The first is the most pressing."""

    need: Need
    mails: list[Mail]

    @property
    def first(self) -> Mail:
        return self.mails[0]


@dataclass(frozen=True)
class Bulk:
    total: int
    senders: int
    # The newest mail of those who sent the most, and how many each sent.
    largest: list[tuple[Mail, int]]


async def lines(db: Reader, now: datetime) -> list[Line]:
    owed = {mail.id: mail for mail in await unanswered.owed(db, now)}
    newest = f"{_IN_VIEW} AND NOT {_FOLDED} ORDER BY key DESC LIMIT {MOST_LISTED}"
    listed = owed | {mail.id: mail for mail in await store.select_heads(db, Audience.OWNER, newest)}

    def need(mail: Mail) -> Need:
        if mail.id in owed or mail.invites:
            return Need.REPLY
        if mail.kind == MailKind.IMPORTANT:
            return Need.ATTENTION
        return Need.NOTHING

    def place(mail: Mail) -> tuple[object, ...]:
        is_quiet = need(mail) == Need.NOTHING
        is_stranger = mail.standing >= Standing.STRANGER
        return is_quiet, is_stranger, need(mail), mail.head.automatic, mail.standing, -mail.key

    found: dict[tuple[object, ...], Line] = {}
    for mail in sorted(listed.values(), key=place):
        found.setdefault(voice(mail), Line(need(mail), [])).mails.append(mail)
    return list(found.values())


def voice(mail: Mail) -> tuple[object, ...]:
    """Nobody's mail is archived unseen because another wrote into its thread, or forged its sender."""
    return mail.thread, mail.head.sender.address, mail.head.author.address, mail.standing


async def beside(db: Reader, mail: Mail) -> list[Mail]:
    """The others of its line, newest first."""
    if mail.folder != Folder.INBOX:
        return []
    its_copies = "coalesce(copies, key) = (SELECT coalesce(copies, key) FROM mail WHERE key = ?)"
    # The +: go by the thread.
    others = f"thread = ? AND +{_IN_VIEW} AND NOT {its_copies} ORDER BY key DESC"
    found = await store.select(db, Audience.OWNER, others, mail.thread, mail.key)
    return [each for each in found if voice(each) == voice(mail)]


async def unfolded(db: Reader) -> int:
    """How much mail is not bulk, whether it is listed or not."""
    return int(await db.value(f"SELECT count(*) FROM mail AS m WHERE {_IN_VIEW} AND NOT {_FOLDED}"))


async def bulk(db: Reader) -> Bulk:
    by_sender = f"FROM mail AS m WHERE {_IN_VIEW} AND {_FOLDED} GROUP BY +sender"
    rows = await db.all(f"SELECT max(key) AS newest, count(*) AS number {by_sender} ORDER BY number DESC, newest DESC")
    counts = {row["newest"]: row["number"] for row in rows}
    newest = await store.load_all(db, Audience.OWNER, list(counts)[:NAMED_SENDERS])
    return Bulk(sum(counts.values()), len(counts), [(mail, counts[mail.key]) for mail in newest])
