"""The daily cap on model spend, counted from the usage that the model reports."""

import json
import re
from dataclasses import asdict, dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.agent.models.protocol import Usage
from tools.core.errors import invalid
from tools.core.small_model import BudgetShare
from tools.core.storage.db import Reader, Tx
from tools.core.storage.preferences import Preference
from tools.core.text.i18n import deferred
from tools.core.time.clock import Clock
from tools.core.time.times import midnight


@dataclass(frozen=True)
class Price:
    """US dollars per million tokens."""

    input: float
    output: float
    cache_read: float


PRICES = {
    "claude-sonnet-5-6": Price(2, 10, 0.10),
    "claude-haiku-5-5": Price(0.10, 0.50, 0.01),
    "claude-opus-5-6": Price(4, 20, 0.20),
    "claude-fable-5-2": Price(8, 40, 0.20),
}
# Any other model counts as the dearest, so the cap errs on the safe side.
UNKNOWN_PRICE = PRICES["claude-fable-5-2"]
CACHE_WRITE = 1.25
CACHE_WRITE_1H = 2


def cost(model: str, usage: Usage) -> float:
    price = next((price for name, price in PRICES.items() if model.startswith(name)), UNKNOWN_PRICE)
    written = (usage.cache_written - usage.cache_written_1h) * CACHE_WRITE + usage.cache_written_1h * CACHE_WRITE_1H
    dollars = (usage.input + written) * price.input
    dollars += usage.cache_read * price.cache_read + usage.output * price.output
    prompt_size = usage.input + usage.cache_written + usage.cache_read
    if model.startswith("claude-haiku-5-5") and prompt_size > 100_000:
        dollars *= 5
    return dollars / 1e6


def _parse_dollars(typed: str) -> float:
    # A comma before exactly three digits could be either a decimal mark or a thousands mark.
    amount = re.fullmatch(r"\$?\s*(\d{1,6}(?:\.\d+|,\d{1,2})?|\.\d+)\s*(?:\$|usd)?", typed.strip().lower())
    if amount is None:
        raise invalid("Give the budget in US dollars a day, like /settings budget 2.50")
    return float(amount[1].replace(",", "."))


def dollars(amount: float) -> str:
    if round(amount, 2) == round(amount, 6):
        return f"${amount:.2f}"
    return f"${amount:.6f}".rstrip("0")


class Budget:
    def __init__(self, default: float, clock: Clock) -> None:
        self.cap = Preference(
            name="budget",
            label=deferred("Daily model budget"),
            default=default,
            stored_as=float,
            parse=_parse_dollars,
            show=dollars,
            suggestions=["$1", "$2", "$5", "$10"],
        )
        self._clock = clock

    async def spent_today(self, db: Reader, zone: ZoneInfo, share: BudgetShare | None = None) -> float:
        since = midnight(self._clock.now().astimezone(zone).date(), zone)
        sql = "SELECT total(usd) FROM spend WHERE at >= ?"
        if share is None:
            return float(await db.value(sql, since))
        return float(await db.value(f"{sql} AND share = ?", since, share.name))

    async def has_room(self, db: Reader, zone: ZoneInfo, share: BudgetShare) -> bool:
        cap = await self.cap.get(db)
        return await self.spent_today(db, zone) < cap and await self.spent_today(db, zone, share) < cap * share.fraction

    async def record(self, tx: Tx, model: str, usage: Usage, share: BudgetShare | None = None) -> None:
        if usage == Usage():
            return
        sql = "INSERT INTO spend (at, model, usage, usd, share) VALUES (?, ?, ?, ?, ?)"
        await tx.run(sql, tx.now, model, json.dumps(asdict(usage)), cost(model, usage), share and share.name)

    async def prune(self, tx: Tx, before: datetime) -> None:
        await tx.run("DELETE FROM spend WHERE at <= ?", before)
