"""The small model, held to its share of the budget."""

from bot.agent.budget import Budget
from bot.agent.models.messages import user_text
from bot.agent.models.protocol import Model, ModelNotFound, Prompt, Stop, Usage
from tools.core.errors import invalid
from tools.core.small_model import BudgetShare, ShareSpent
from tools.core.storage.db import Database
from tools.core.text.i18n import tr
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
            raise ShareSpent
        prompt = Prompt(model=self._name, system=instructions, answer_schema=schema)
        usage = Usage()
        try:
            reply = await self._model.reply(prompt, [user_text(text)], usage, most_tokens=MOST_TOKENS)
        except ModelNotFound:
            raise ModelNotFound("SMALL_MODEL") from None
        finally:
            async with self._db.write() as tx:
                await self._budget.record(tx, self._name, usage, share)
        if reply.stop != Stop.FINISHED:
            raise invalid(tr("The small model gave no whole answer."))
        return reply.message.text
