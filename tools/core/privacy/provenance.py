"""Which mail a text was made from, so that the text is hidden from models when that mail is.

A holder is anything that keeps such text, like a conversation. An item is the id of what it drew on.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from tools.core.outbox.message import Action
from tools.core.storage.db import Reader, Tx

# A summary can pass words on from one conversation to the next, but hardly for longer than this.
PASSED_ON = timedelta(days=7)

# The job that falls due when the owner has had something erased, of which no backup of ours should keep a copy.
ERASED = "erased"


class EraseConversations(Action):
    """Any feature may offer it, when conversations may quote what it has just erased. The agent serves it."""

    action = "history.erase"


async def record(tx: Tx, holder: str, items: Collection[str]) -> None:
    if items:
        await tx.run_many("INSERT OR REPLACE INTO sources VALUES (?, ?, ?)", [(holder, item, tx.now) for item in items])


async def pass_on(tx: Tx, giver: str, taker: str) -> None:
    sql = "INSERT OR IGNORE INTO sources SELECT ?, item, at FROM sources WHERE holder = ? AND at > ?"
    await tx.run(sql, taker, giver, tx.now - PASSED_ON)


async def of(db: Reader, holder: str) -> list[str]:
    return [item for (item,) in await db.all("SELECT item FROM sources WHERE holder = ?", holder)]


async def holders_of(db: Reader, item: str) -> list[str]:
    return [holder for (holder,) in await db.all("SELECT holder FROM sources WHERE item = ?", item)]


async def prune(tx: Tx, before: datetime) -> None:
    await tx.run("DELETE FROM sources WHERE at <= ?", before)


@dataclass(frozen=True)
class Withheld:
    """The items that no model may learn of any more. The feature that owns them says which they are."""

    among: Callable[[Reader, Collection[str]], Awaitable[set[str]]]
    # Those of them that may hold the secret itself. A harmless mail is also withheld if a secret follows it.
    secret_among: Callable[[Reader, Collection[str]], Awaitable[set[str]]]

    async def any_of(self, db: Reader, items: Collection[str]) -> bool:
        return bool(items and await self.among(db, items))

    async def taints(self, db: Reader, holder: str) -> bool:
        """Whether the holder has drawn on any of them."""
        return await self.any_of(db, await of(db, holder))

    async def holders_of_secrets(self, db: Reader) -> dict[str, list[str]]:
        """Every holder that has drawn on a secret itself, with those items."""
        secret = await self.secret_among(db, [item for (item,) in await db.all("SELECT DISTINCT item FROM sources")])
        found = defaultdict(list)
        for item in secret:
            for holder in await holders_of(db, item):
                found[holder].append(item)
        return found
