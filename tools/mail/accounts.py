"""A mail account: its row, and the mailbox behind it. Places, sync state, access level and jobs belong to one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from tools.core.jobs import scheduler
from tools.core.storage import app_state
from tools.core.storage.db import Reader, Tx
from tools.core.text.i18n import joined, tr
from tools.mail.mirror.places import Places
from tools.mail.provider import Mailbox
from tools.mail.sources import MailSource

_DEFAULT = "mail.default"


@dataclass(frozen=True)
class SyncState:
    # Of the mirrored mailbox. Empty while nothing is mirrored.
    address: str = ""
    # The mailbox's `connection_id` when that address was learnt.
    connection: str | None = None
    checkpoint: str | None = None
    # The chat message that shows the first load's progress, while there is any.
    report: int | None = None
    # How far the index of whom the owner has written to has got.
    people_cursor: str | None = None
    # How far back the last listing reached.
    listed_days: int = 30


@dataclass(frozen=True)
class MailAccount:
    id: int
    source: MailSource
    mailbox: Mailbox

    @property
    def key(self) -> str:
        """As its jobs and its access level name it."""
        return str(self.id)

    @property
    def places(self) -> Places:
        return Places(self.id)

    async def state(self, db: Reader) -> SyncState:
        sql = (
            "SELECT address, connection, checkpoint, report, people_cursor, listed_days FROM mail_accounts WHERE id = ?"
        )
        [row] = await db.all(sql, self.id)
        return SyncState(*row)

    async def address(self, db: Reader) -> str:
        state = await self.state(db)
        return state.address

    async def is_at(self, address: str) -> bool:
        """By the provider's word, for the credentials as they are now."""
        return self.mailbox.connection_id() is not None and await self.mailbox.address() == address

    async def name(self, db: Reader) -> str:
        """What tells it from the others. Empty if there are none."""
        others = "SELECT 1 FROM mail_accounts WHERE address != '' AND id != ?1"
        row = await db.one(f"SELECT address FROM mail_accounts WHERE id = ?1 AND EXISTS ({others})", self.id)
        if row is None:
            return ""
        return row["address"] or self.source.outage_name

    async def shortfalls(self, db: Reader) -> list[str]:
        """What its mirror lacks even after a sync, the more lasting last."""
        sentences: list[str] = []
        if not await self.places.lacks_any(db):
            return sentences
        if await self.places.is_loading(db):
            sentences.append(tr("Mail is still being loaded, so some may be missing."))
        if await self.places.any_set_aside(db):
            sentences.append(tr("Some mail could not be fetched, so it is missing. I keep trying."))
        if sentences and (name := await self.name(db)):
            return [joined(": ", [name, sentence]) for sentence in sentences]
        return sentences

    async def note(self, tx: Tx, **fields: str | int | None) -> None:
        """Change these fields of its `SyncState`."""
        assignments = ", ".join(f"{name} = ?" for name in fields)
        await tx.run(f"UPDATE mail_accounts SET {assignments} WHERE id = ?", *fields.values(), self.id)

    async def schedule(self, tx: Tx, job: str, due_at: datetime | None = None) -> None:
        """By default for now."""
        await scheduler.put(tx, job, self.key, due_at or tx.now)


class AccountRow(NamedTuple):
    id: int
    source: str
    address: str
    switched_off: bool


async def rows(db: Reader) -> list[AccountRow]:
    sql = "SELECT id, source, address, switched_off FROM mail_accounts WHERE source IS NOT NULL ORDER BY id"
    return [AccountRow(*row) for row in await db.all(sql)]


async def row_for(tx: Tx, source: MailSource) -> AccountRow:
    """It is made if need be."""
    if not await tx.one("SELECT 1 FROM mail_accounts WHERE source = ?", source.name):
        await tx.run("INSERT INTO mail_accounts (source) VALUES (?)", source.name)
    return next(row for row in await rows(tx) if row.source == source.name)


async def name_the_first(tx: Tx, sources: Sequence[MailSource]) -> None:
    """A new database has one account with no source, and so has one from when there could be no other."""
    row = await tx.one("SELECT address FROM mail_accounts WHERE source IS NULL")
    if row is None:
        return
    by_imap = [each for each in sources if each.address and row["address"] in ("", each.address)]
    by_google = [each for each in sources if each.google and each.google.store.path.exists()]
    # With neither, its address has left the settings, or its token file is gone.
    source = next(iter(by_imap or by_google or sources))
    await tx.run("UPDATE mail_accounts SET source = ? WHERE source IS NULL", source.name)


async def switch_off(tx: Tx, account: int, *, off: bool) -> None:
    await tx.run("UPDATE mail_accounts SET switched_off = ? WHERE id = ?", off, account)


async def clear(tx: Tx, account: int) -> None:
    """Make it an account that mirrors nothing."""
    await tx.run("DELETE FROM mail_identities WHERE account = ?", account)
    state = "address = '', connection = NULL, checkpoint = NULL, report = NULL, people_cursor = NULL"
    await tx.run(f"UPDATE mail_accounts SET {state} WHERE id = ?", account)


async def addresses(db: Reader) -> list[str]:
    """Of the mirrored mailboxes. The first is the default: the one that the owner chose, or else the oldest."""
    sql = "SELECT address FROM mail_accounts WHERE address != '' ORDER BY address IS NOT ?, id"
    return [address for (address,) in await db.all(sql, await app_state.get(db, _DEFAULT))]


async def set_default(tx: Tx, address: str) -> None:
    await app_state.put(tx, _DEFAULT, address)
