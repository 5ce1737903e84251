"""The small model, as a feature sees it: no tools, one text in, and an answer of a fixed shape out."""

from dataclasses import dataclass
from typing import Protocol

from tools.core.errors import Code, Failure
from tools.core.text.i18n import tr
from tools.core.tool import Json


@dataclass(frozen=True)
class BudgetShare:
    """A part of the daily budget that one kind of work cannot pass, so that a flood of it cannot silence the chat."""

    name: str
    fraction: float


class ShareSpent(Failure):
    def __init__(self) -> None:
        # Translators: “it” is background work by a model, such as checking new mail.
        super().__init__(Code.BLOCKED, tr("Its share of today's budget is spent, or the month's budget is."))


class RequestRefused(Failure):
    """The provider will not take a request, for a reason that we do not know."""


class SmallModel(Protocol):
    name: str
    # Nothing is known of how well it judges.
    needs_trial: bool

    async def ask(self, share: BudgetShare, instructions: str, text: str, schema: Json) -> str:
        """The answer as unchecked JSON. `INVALID` is about this text, and any other failure about the model."""
