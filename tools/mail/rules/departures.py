"""The record of each try at leaving a list."""

from datetime import datetime

from tools.core.ids import fingerprint
from tools.core.storage.db import Tx, instant


async def note(tx: Tx, attempt: str, sender: str) -> bool:
    """False if this attempt has been made before."""
    sql = "INSERT OR IGNORE INTO mail_departures (attempt, sender, at) VALUES (?, ?, ?) RETURNING 1"
    return await tx.one(sql, attempt, fingerprint(sender), tx.now) is not None


async def has_left(tx: Tx, sender: str) -> bool:
    return await tx.one("SELECT 1 FROM mail_departures WHERE sender = ?", fingerprint(sender)) is not None


async def watched(tx: Tx) -> dict[str, datetime]:
    """By the fingerprint of each sender for whom no rule has been offered since, the time of the last try."""
    rows = await tx.all("SELECT sender, max(at) FROM mail_departures WHERE NOT offered GROUP BY sender")
    return {sender: instant(at) for sender, at in rows}


async def note_offer(tx: Tx, sender: str) -> None:
    await tx.run("UPDATE mail_departures SET offered = 1 WHERE sender = ?", fingerprint(sender))


async def prune(tx: Tx, before: datetime) -> None:
    await tx.run("DELETE FROM mail_departures WHERE at <= ?", before)
