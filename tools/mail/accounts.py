"""A mail account: its row, and the mailbox behind it. Places, sync state, access level and jobs belong to one."""

from dataclasses import dataclass
from datetime import datetime

from tools.core.jobs import scheduler
from tools.core.storage.db import Reader, Tx
from tools.mail.mirror.places import Places
from tools.mail.provider import Mailbox

# The account that the settings or /connect_mail set up.
FIRST = 1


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


@dataclass(frozen=True)
class MailAccount:
    id: int
    mailbox: Mailbox

    @property
    def key(self) -> str:
        """As its jobs and its access level name it."""
        return str(self.id)

    @property
    def places(self) -> Places:
        return Places(self.id)

    async def state(self, db: Reader) -> SyncState:
        sql = "SELECT address, connection, checkpoint, report, people_cursor FROM mail_accounts WHERE id = ?"
        [row] = await db.all(sql, self.id)
        return SyncState(*row)

    async def address(self, db: Reader) -> str:
        state = await self.state(db)
        return state.address

    async def note(self, tx: Tx, **fields: str | int | None) -> None:
        """Change these fields of its `SyncState`."""
        assignments = ", ".join(f"{name} = ?" for name in fields)
        await tx.run(f"UPDATE mail_accounts SET {assignments} WHERE id = ?", *fields.values(), self.id)

    async def schedule(self, tx: Tx, job: str, due_at: datetime | None = None) -> None:
        """By default for now."""
        await scheduler.put(tx, job, self.key, due_at or tx.now)
