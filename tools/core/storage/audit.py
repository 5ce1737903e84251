"""The audit trail: who did what and how it ended. It holds ids and reasons, never content."""

from dataclasses import dataclass
from datetime import datetime

from tools.core.storage.db import Reader, Tx, instant


@dataclass(frozen=True)
class AuditEntry:
    at: datetime
    actor: str
    action: str
    subject: str
    outcome: str


async def record(tx: Tx, actor: str, action: str, outcome: str, subject: str = "") -> None:
    sql = "INSERT INTO audit (at, actor, action, subject, outcome) VALUES (?, ?, ?, ?, ?)"
    await tx.run(sql, tx.now, actor, action, subject, outcome)


async def newest(db: Reader, limit: int) -> list[AuditEntry]:
    rows = await db.all("SELECT at, actor, action, subject, outcome FROM audit ORDER BY id DESC LIMIT ?", limit)
    return [AuditEntry(instant(at), *rest) for at, *rest in rows]


async def done_since(db: Reader, actor: str, action: str, since: datetime) -> list[AuditEntry]:
    """Oldest first."""
    sql = "SELECT at, actor, action, subject, outcome FROM audit WHERE at > ? AND actor = ? AND action = ?"
    rows = await db.all(f"{sql} AND outcome = 'done' ORDER BY id", since, actor, action)
    return [AuditEntry(instant(at), *rest) for at, *rest in rows]


async def prune(tx: Tx, before: datetime) -> None:
    await tx.run("DELETE FROM audit WHERE at <= ?", before)
