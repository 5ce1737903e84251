"""Small durable facts about the program itself, such as which notice was already given. The table is `marks`."""

from tools.core.storage.db import Reader, Tx


async def get(db: Reader, name: str) -> str | None:
    value: str | None = await db.value("SELECT value FROM marks WHERE name = ?", name)
    return value


async def put(tx: Tx, name: str, value: str) -> bool:
    """Store a value and return whether that changed it."""
    sql = "INSERT INTO marks VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value"
    return await tx.one(f"{sql} WHERE value != excluded.value RETURNING 1", name, value) is not None
