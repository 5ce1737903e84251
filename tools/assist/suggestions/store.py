"""The bookings that have been suggested, and what became of each."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.calendar.api import Booking
from tools.core.actions import proposals
from tools.core.actions.proposals import State
from tools.core.storage.db import Reader, Row, Tx
from tools.core.time.times import DAY

# Names the cards that come from mail.
CALLER = "mail"


@dataclass(frozen=True)
class Suggestion:
    sender: str
    mail: str
    booking: Booking
    id: int | None = None
    event: str | None = None
    # Its latest card.
    card: str | None = None
    state: State | None = None

    @property
    def dismissed(self) -> bool:
        return self.state == State.CANCELLED and self.event is None


async def upcoming(db: Reader, now: datetime) -> list[Suggestion]:
    return [await _load(db, row) for row in await db.all("SELECT * FROM suggestions WHERE ends_at >= ?", now)]


async def _load(db: Reader, row: Row) -> Suggestion:
    facts = row["sender"], row["mail"], Booking.model_validate_json(row["booking"]), row["id"]
    if not (row["proposal"] and (card := await proposals.latest(db, row["proposal"]))):
        return Suggestion(*facts, row["event"])
    made = (step.outcome.item.get("id") for step in card.steps[row["position"] :][:1] if step.outcome)
    return Suggestion(*facts, row["event"] or next(made, None), card.id, card.state)


async def save(tx: Tx, one: Suggestion, card: str | None, position: int | None, zone: ZoneInfo) -> None:
    await tx.run("DELETE FROM suggestions WHERE ends_at < ?", tx.now - 30 * DAY)
    facts = one.id, one.sender, one.mail, one.booking.model_dump_json(), one.booking.ends(tx.now, zone)
    await tx.run(
        "INSERT OR REPLACE INTO suggestions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *facts, card, position, one.event
    )


async def cards_since(db: Reader, since: datetime) -> int:
    return int(await db.value("SELECT count(*) FROM proposals WHERE caller = ? AND created_at > ?", CALLER, since))


async def claim_deadline(tx: Tx, sender: str, day: str) -> bool:
    await tx.run("DELETE FROM suggested_deadlines WHERE day < ?", (tx.now - 2 * DAY).date().isoformat())
    return await tx.one("INSERT OR IGNORE INTO suggested_deadlines VALUES (?, ?) RETURNING 1", sender, day) is not None
