"""The daily and monthly caps on model spend, counted from the usage that the model reports."""

import asyncio
import json
import re
from dataclasses import asdict
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.agent.models.protocol import Usage
from bot.agent.models.spec import Price
from tools.core.errors import invalid
from tools.core.small_model import BudgetShare
from tools.core.storage import app_state
from tools.core.storage.db import Reader, Tx
from tools.core.storage.preferences import Preference, is_off
from tools.core.text.i18n import deferred, tr
from tools.core.time.clock import Clock
from tools.core.time.times import midnight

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


def listed_price(model: str) -> Price | None:
    return next((price for name, price in PRICES.items() if model.startswith(name)), None)


def cost(model: str, usage: Usage, own_price: Price | None = None) -> float:
    price = own_price or listed_price(model) or UNKNOWN_PRICE
    written = (usage.cache_written - usage.cache_written_1h) * CACHE_WRITE + usage.cache_written_1h * CACHE_WRITE_1H
    dollars = (usage.input + written) * price.input
    dollars += usage.cache_read * price.cache_read + usage.output * price.output
    prompt_size = usage.input + usage.cache_written + usage.cache_read
    if own_price is None and model.startswith("claude-haiku-5-5") and prompt_size > 100_000:
        dollars *= 5
    return dollars / 1e6


def _amount(typed: str, otherwise: str) -> float:
    # A comma before exactly three digits could be either a decimal mark or a thousands mark.
    amount = re.fullmatch(r"\$?\s*(\d{1,6}(?:\.\d+|,\d{1,2})?|\.\d+)\s*(?:\$|usd)?", typed.strip().lower())
    if amount is None:
        raise invalid(otherwise)
    return float(amount[1].replace(",", "."))


def _parse_daily(typed: str) -> float:
    return _amount(typed, tr("Give the budget in US dollars a day, like /settings budget 2.50"))


def _parse_monthly(typed: str) -> float | None:
    if is_off(typed):
        return None
    return _amount(typed, tr("Give the budget in US dollars a month, like /settings monthly_budget 20, or off"))


def _show_monthly(amount: float | None) -> str:
    if amount is None:
        return tr("off")
    return dollars(amount)


def dollars(amount: float) -> str:
    if round(amount, 2) == round(amount, 6):
        # Translators: US dollars. The sign may follow the number.
        return tr("${amount:.2f}", amount=amount)
    return f"${amount:.6f}".rstrip("0")


class Budget:
    """The caps as one model meets them. What is spent is in the database, so all models share it."""

    def __init__(self, daily: float, monthly: float | None, clock: Clock, price: Price | None = None) -> None:
        self.cap = Preference(
            name="budget",
            label=deferred("Daily model budget"),
            default=daily,
            stored_as=float,
            parse=_parse_daily,
            show=dollars,
            suggestions=["$1", "$2", "$5", "$10"],
        )
        self.monthly_cap = Preference(
            name="monthly_budget",
            label=deferred("Monthly model budget"),
            default=monthly,
            stored_as=float | None,
            parse=_parse_monthly,
            show=_show_monthly,
            suggestions=["$10", "$20", "$50", "off"],
        )
        self._clock = clock
        self._price = price
        # No cap stops a model that costs nothing.
        self._is_free = price == Price(0, 0, 0)

    async def spent_today(self, db: Reader, zone: ZoneInfo, share: BudgetShare | None = None) -> float:
        since = midnight(self._clock.now().astimezone(zone).date(), zone)
        sql = "SELECT total(usd) FROM spend WHERE at >= ?"
        if share is None:
            return float(await db.value(sql, since))
        return float(await db.value(f"{sql} AND share = ?", since, share.name))

    async def _spent_this_month(self, db: Reader, zone: ZoneInfo) -> float:
        since = midnight(self._clock.now().astimezone(zone).date().replace(day=1), zone)
        return float(await db.value("SELECT total(usd) FROM spend WHERE at >= ?", since))

    async def _month_is_spent(self, db: Reader, zone: ZoneInfo) -> bool:
        cap = await self.monthly_cap.get(db)
        return cap is not None and await self._spent_this_month(db, zone) >= cap

    async def is_spent(self, db: Reader, zone: ZoneInfo) -> bool:
        if self._is_free:
            return False
        spent, cap, month_is_spent = await asyncio.gather(
            self.spent_today(db, zone), self.cap.get(db), self._month_is_spent(db, zone)
        )
        return spent >= cap or month_is_spent

    async def has_room(self, db: Reader, zone: ZoneInfo, share: BudgetShare) -> bool:
        if await self.is_spent(db, zone):
            return False
        return self._is_free or await self.spent_today(db, zone, share) < await self.cap.get(db) * share.fraction

    async def refusal(self, tx: Tx, zone: ZoneInfo) -> str:
        """What the owner reads in place of an answer once it is spent."""
        monthly = await self.monthly_cap.get(tx) if await self._month_is_spent(tx, zone) else None
        cap = await self.cap.get(tx) if monthly is None else monthly
        is_news = await app_state.put(tx, "budget_told", f"{tx.now.astimezone(zone).date()} {cap}")
        if monthly is not None:
            return tr(
                "This month's model budget of {cap} is spent, so only commands and reminders work"
                " until the 1st, or until you raise it in /settings.",
                cap=dollars(cap),
            )
        if is_news:
            return tr(
                "Today's model budget of {cap} is spent, so only commands and reminders work"
                " until midnight, or until you raise it in /settings.",
                cap=dollars(cap),
            )
        return tr("I can't answer that before midnight; commands like /remind still work.")

    async def status(self, db: Reader, zone: ZoneInfo) -> list[str]:
        spent = await self.spent_today(db, zone)
        daily = await self.cap.get(db)
        lines = [tr("Spent today: {spent} of {cap}", spent=dollars(round(spent, 2)), cap=dollars(daily))]
        if (cap := await self.monthly_cap.get(db)) is not None:
            spent = await self._spent_this_month(db, zone)
            lines.append(tr("Spent this month: {spent} of {cap}", spent=dollars(round(spent, 2)), cap=dollars(cap)))
        return lines

    async def record(self, tx: Tx, model: str, usage: Usage, share: BudgetShare | None = None) -> None:
        if usage == Usage():
            return
        sql = "INSERT INTO spend (at, model, usage, usd, share) VALUES (?, ?, ?, ?, ?)"
        usd = cost(model, usage, self._price)
        await tx.run(sql, tx.now, model, json.dumps(asdict(usage)), usd, share and share.name)

    async def prune(self, tx: Tx, before: datetime) -> None:
        await tx.run("DELETE FROM spend WHERE at <= ?", before)
