"""Promises as stored."""

from dataclasses import asdict, replace
from datetime import datetime

from tools.core.errors import Code, Failure
from tools.core.open_items.item import Standing
from tools.core.storage.db import Reader, Row, Tx, instant, optional_instant
from tools.core.text.i18n import tr
from tools.mail.promises.promise import Promise, Status

# +folder: go by the id.
_NO_SPAM = "NOT EXISTS (SELECT 1 FROM mail WHERE mail.id = promises.mail AND +folder = 'spam')"


async def add(tx: Tx, promise: Promise) -> None:
    """One that is known already stays as it is."""
    await _put(tx, "IGNORE", promise)


async def save(tx: Tx, promise: Promise) -> None:
    await _put(tx, "REPLACE", promise)


async def _put(tx: Tx, on_conflict: str, promise: Promise) -> None:
    row = asdict(promise)
    sql = f"INSERT OR {on_conflict} INTO promises ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    await tx.run(sql, *row.values())


async def set_status(tx: Tx, promise: Promise, status: Status) -> None:
    closed_at = None if status == Status.OPEN else tx.now
    await save(tx, replace(promise, status=status, closed_at=closed_at))


def gone() -> Failure:
    return Failure(Code.NOT_FOUND, tr("There is no such promise."))


async def load(db: Reader, promise_id: str) -> Promise:
    row = await db.one("SELECT * FROM promises WHERE id = ?", promise_id)
    if row is None:
        raise gone()
    return _promise(row)


async def open_ones(db: Reader) -> list[Promise]:
    rows = await db.all(f"SELECT * FROM promises WHERE status = 'open' AND {_NO_SPAM} ORDER BY made_at, id")
    return [_promise(row) for row in rows]


async def between(db: Reader, address: str, *, mine: bool) -> list[Promise]:
    """Of any status, oldest first."""
    sql = f"SELECT * FROM promises WHERE address = ? AND mine = ? AND {_NO_SPAM} ORDER BY made_at, id"
    return [_promise(row) for row in await db.all(sql, address, mine)]


async def mail_ids(db: Reader) -> list[str]:
    """Of the mail behind the open ones."""
    return [mail_id for promise in await open_ones(db) for mail_id in promise.sources]


async def erase_of_mailbox(tx: Tx, address: str) -> None:
    await tx.run("DELETE FROM promises WHERE account = ?", address)


async def prune(tx: Tx, before: datetime) -> None:
    await tx.run("DELETE FROM promises WHERE closed_at <= ?", before)


def _promise(row: Row) -> Promise:
    return Promise(
        id=row["id"],
        status=Status(row["status"]),
        mine=bool(row["mine"]),
        address=row["address"],
        who=row["who"],
        what=row["what"],
        due=row["due"],
        made_at=instant(row["made_at"]),
        noted_at=instant(row["noted_at"]),
        after=row["after"],
        standing=Standing(row["standing"]),
        mail=row["mail"],
        account=row["account"],
        quote=row["quote"],
        asked=bool(row["asked"]),
        nudged=bool(row["nudged"]),
        put_off_until=optional_instant(row["put_off_until"]),
        closed_at=optional_instant(row["closed_at"]),
    )
