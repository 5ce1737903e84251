"""The latest change to each meeting, and how it was told."""

from dataclasses import dataclass
from datetime import datetime

from tools.calendar.watch.change import MeetingChange
from tools.core.storage.db import Reader, Row, Tx, optional_instant


@dataclass(frozen=True)
class Noted:
    # By the provider's key, so that a meeting in two of the owner's calendars is one.
    meeting: str
    change: MeetingChange
    # None leaves it to a digest.
    message: int | None = None
    told_at: datetime | None = None


def _noted(row: Row) -> Noted:
    change = MeetingChange.model_validate_json(row["body"])
    return Noted(row["meeting"], change, row["message"], optional_instant(row["told_at"]))


async def ahead(db: Reader, now: datetime) -> list[Noted]:
    return [_noted(row) for row in await db.all("SELECT * FROM calendar_changes WHERE ends > ?", now)]


async def put(tx: Tx, noted: Noted) -> None:
    row = noted.meeting, noted.change.model_dump_json(), noted.change.ends, noted.message, noted.told_at
    await tx.run("INSERT OR REPLACE INTO calendar_changes VALUES (?, ?, ?, ?, ?)", *row)


async def remove(tx: Tx, meeting: str) -> None:
    await tx.run("DELETE FROM calendar_changes WHERE meeting = ?", meeting)


async def forget(tx: Tx, before: datetime) -> None:
    await tx.run("DELETE FROM calendar_changes WHERE ends <= ?", before)
