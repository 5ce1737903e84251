"""The bookings that have been suggested, and what became of each."""

from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.calendar.api import Booking
from tools.core.actions import proposals
from tools.core.actions.proposals import State
from tools.core.storage.db import Reader, Row, Tx
from tools.core.time.times import DAY

OPEN = (State.PENDING, State.EXPIRED)
UNDER_WAY = (State.APPROVED, State.RUNNING)


@dataclass(frozen=True)
class Suggestion:
    # Of its first mail.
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

    @property
    def awaits_event(self) -> bool:
        """Its card may still add it."""
        return self.event is None and self.state in (*OPEN, *UNDER_WAY)


async def upcoming(db: Reader, now: datetime) -> list[Suggestion]:
    return [await _load(db, row) for row in await db.all("SELECT * FROM suggestions WHERE ends_at >= ?", now)]


async def _load(db: Reader, row: Row) -> Suggestion:
    booking = Booking.model_validate_json(row["booking"])
    suggestion = Suggestion(row["sender"], row["mail"], booking, row["id"], row["event"])
    if not row["proposal"]:
        return suggestion
    card, position = await proposals.follow_step(db, row["proposal"], row["position"])
    if card is None:
        return suggestion
    if position is None:
        return replace(suggestion, card=card.id, state=State.CANCELLED)
    event = suggestion.event
    if event is None and position < len(card.steps) and (outcome := card.steps[position].outcome):
        event = outcome.item.get("id")
    return replace(suggestion, event=event, card=card.id, state=card.state)


async def save(tx: Tx, one: Suggestion, card: str | None, position: int | None, zone: ZoneInfo) -> None:
    await tx.run("DELETE FROM suggestions WHERE ends_at < ?", tx.now - 30 * DAY)
    await tx.run(
        "INSERT OR REPLACE INTO suggestions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        one.id,
        one.sender,
        one.mail,
        one.booking.model_dump_json(),
        one.booking.ends(tx.now, zone),
        card,
        position,
        one.event,
    )


async def renumber(tx: Tx, one: Suggestion) -> None:
    """Its card and its event stay as they are."""
    await tx.run("UPDATE suggestions SET booking = ? WHERE id = ?", one.booking.model_dump_json(), one.id)


async def claim_deadline(tx: Tx, sender: str, day: str) -> bool:
    await tx.run("DELETE FROM suggested_deadlines WHERE day < ?", (tx.now - 2 * DAY).date().isoformat())
    return await tx.one("INSERT OR IGNORE INTO suggested_deadlines VALUES (?, ?) RETURNING 1", sender, day) is not None


async def note_card(tx: Tx, card: str, party: str) -> None:
    await tx.run("DELETE FROM suggestion_cards WHERE at < ?", tx.now - DAY)
    await tx.run("INSERT OR IGNORE INTO suggestion_cards VALUES (?, ?, ?)", card, party, tx.now)


async def unwelcome_cards(db: Reader, party: str, now: datetime) -> int:
    """How many of the last day's cards from that sender the owner has not approved."""
    rows = await db.all("SELECT proposal FROM suggestion_cards WHERE sender = ? AND at >= ?", party, now - DAY)
    cards = [await proposals.find(db, card) for (card,) in rows]
    return len([card for card in cards if card and card.choice is None and card.state != State.REPLACED])
