"""The small model, held to its share of the budget."""

from bot.agent.budget import Budget
from bot.agent.history import text_block
from bot.agent.models.anthropic import Model
from tools.core.errors import Code, Failure, invalid
from tools.core.small_model import BudgetShare
from tools.core.storage.db import Database
from tools.core.time.zones import OwnerZone
from tools.core.tool import Json

# Thinking counts towards it.
MOST_TOKENS = 2000


class BudgetedSmallModel:
    def __init__(self, name: str, model: Model, db: Database, budget: Budget, zone: OwnerZone) -> None:
        self._name = name
        self._model = model
        self._db = db
        self._budget = budget
        self._zone = zone

    async def ask(self, share: BudgetShare, instructions: str, text: str, schema: Json) -> str:
        if not await self._budget.has_room(self._db.read, await self._zone.get(self._db.read), share):
            raise Failure(Code.BLOCKED, "Its share of today's budget is spent.")
        prompt = {
            "model": self._name,
            "system": [{**text_block(instructions), "cache_control": {"type": "ephemeral"}}],
            "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": schema}},
        }
        usage: Json = {}
        try:
            asked = [{"role": "user", "content": [text_block(text)]}]
            reply = await self._model.reply(prompt, asked, usage, lambda _: None, MOST_TOKENS)
        except Failure as failure:
            raise Failure(
                failure.code,
                failure.message.replace("check MODEL", "check SMALL_MODEL"),
                retry_after=failure.retry_after,
            ) from None
        finally:
            async with self._db.write() as tx:
                await self._budget.record(tx, self._name, usage, share)
        if reply.stop_reason != "end_turn":
            raise invalid("The small model gave no whole answer.")
        return reply.text
