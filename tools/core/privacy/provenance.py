"""What derived text was made from, so that it is hidden when its source is.

A holder is anything that keeps such text, like a conversation. The view `withheld` names the items that no model may
learn of any more.
"""

import json
from collections.abc import Collection
from datetime import timedelta

from tools.core.storage.db import Reader, Tx

# A summary can pass words on from one conversation to the next, but hardly for longer than this.
PASSED_ON = timedelta(days=7)


async def record(tx: Tx, holder: str, items: Collection[str]) -> None:
    if items:
        await tx.run_many("INSERT OR REPLACE INTO sources VALUES (?, ?, ?)", [(holder, item, tx.now) for item in items])


async def pass_on(tx: Tx, giver: str, taker: str) -> None:
    sql = "INSERT OR IGNORE INTO sources SELECT ?, item, at FROM sources WHERE holder = ? AND at > ?"
    await tx.run(sql, taker, giver, tx.now - PASSED_ON)


async def of(db: Reader, holder: str) -> list[str]:
    return [item for (item,) in await db.all("SELECT item FROM sources WHERE holder = ?", holder)]


async def is_tainted(db: Reader, holder: str) -> bool:
    return await db.one("SELECT 1 FROM sources CROSS JOIN withheld USING (item) WHERE holder = ?", holder) is not None


async def any_withheld(db: Reader, items: Collection[str]) -> bool:
    sql = "SELECT 1 FROM withheld WHERE item IN (SELECT value FROM json_each(?))"
    return bool(items) and await db.one(sql, json.dumps(list(items))) is not None
