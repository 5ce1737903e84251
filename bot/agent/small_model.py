"""The small model, held to its share of the budget."""

from bot.agent.budget import Budget
from bot.agent.models.messages import user_text
from bot.agent.models.protocol import Model, Prompt, Stop, Usage
from tools.core.errors import invalid
from tools.core.small_model import BudgetShare, ShareSpent
from tools.core.storage.db import Database
from tools.core.text.i18n import tr
from tools.core.time.zones import OwnerZone
from tools.core.tool import Json

# Thinking counts towards it.
MOST_TOKENS = 2000


async def answer(model: Model, usage: Usage, instructions: str, text: str, schema: Json) -> str:
    prompt = Prompt(model=model.spec.name, system=instructions, answer_schema=schema)
    reply = await model.reply(prompt, [user_text(text)], usage, most_tokens=MOST_TOKENS)
    if reply.stop != Stop.FINISHED:
        raise invalid(tr("The small model gave no whole answer."))
    return reply.message.text


class BudgetedSmallModel:
    def __init__(self, model: Model, db: Database, budget: Budget, zone: OwnerZone) -> None:
        self.name = model.spec.name
        self.needs_trial = not model.spec.is_claude
        self._model = model
        self._db = db
        self._budget = budget
        self._zone = zone

    async def ask(self, share: BudgetShare, instructions: str, text: str, schema: Json) -> str:
        if not await self._budget.has_room(self._db.read, await self._zone.get(self._db.read), share):
            raise ShareSpent
        usage = Usage()
        try:
            return await answer(self._model, usage, instructions, text, schema)
        finally:
            async with self._db.write() as tx:
                await self._budget.record(tx, self.name, usage, share)
