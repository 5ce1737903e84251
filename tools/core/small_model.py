"""The small model, as a feature sees it: no tools, one text in, and an answer of a fixed shape out."""

from dataclasses import dataclass
from typing import Protocol

from tools.core.tool import Json


@dataclass(frozen=True)
class BudgetShare:
    """A part of the daily budget that one kind of work cannot pass, so that a flood of it cannot silence the chat."""

    name: str
    fraction: float


class SmallModel(Protocol):
    async def ask(self, share: BudgetShare, instructions: str, text: str, schema: Json) -> str:
        """The answer as unchecked JSON. `INVALID` is about this text, and any other failure about the model."""
