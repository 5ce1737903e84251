"""What happened outside a turn, kept to tell the model at its next one. The table is `news`."""

from datetime import datetime

from tools.core.storage.db import Tx, instant

KEPT = 30


async def add(tx: Tx, text: str) -> None:
    newest = await tx.value("INSERT INTO news (at, text) VALUES (?, ?) RETURNING id", tx.now, text)
    await tx.run("DELETE FROM news WHERE id <= ?", newest - KEPT)


async def take(tx: Tx) -> list[tuple[datetime, str]]:
    rows = await tx.all("DELETE FROM news RETURNING id, at, text")
    return [(instant(at), text) for _, at, text in sorted(map(tuple, rows))]
