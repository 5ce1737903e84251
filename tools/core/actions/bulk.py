"""Many like steps on one card. A `Bulk` tool has them counted for the owner, and written in batches."""

from abc import abstractmethod
from collections.abc import Sequence
from enum import Enum, auto
from typing import TypeVar

from tools.core.errors import Failure
from tools.core.outbox.message import Button, Text
from tools.core.tool import Arguments, Attempt, Change, Outcome, OutwardWrite

# A card lists this many steps of one tool, and counts any more.
MOST_LISTED = 5
LARGEST_BATCH = 200

A = TypeVar("A", bound=Arguments)
C = TypeVar("C", bound=Change)


class Stage(Enum):
    PLANNED = auto()
    DONE = auto()
    # It was so already.
    UNCHANGED = auto()


class Bulk(OutwardWrite[A, C]):
    """A write that sets a state, like "archived".

    Its look-up shows whether that state holds, so a step that was cut off and is found not done is written again.
    """

    @abstractmethod
    def headline(self, changes: Sequence[C], stage: Stage) -> str:
        """What they come to, in counts and with nobody's text."""

    @abstractmethod
    def breakdown(self, changes: Sequence[C]) -> Text:
        """What the owner should know of them before the tap, in a few lines."""

    @abstractmethod
    def other_ways(self, card: str, changes: Sequence[C]) -> list[Button]:
        """Further buttons for the owner's own card with that id, on which they are counted."""

    @abstractmethod
    def is_private(self, change: C) -> bool:
        """Whether its card may tell of more than a model may know."""

    @abstractmethod
    def batch_size(self, changes: Sequence[C]) -> int:
        """How many of them, from the first on, can go together. At least one."""

    @abstractmethod
    async def apply_all(self, changes: Sequence[C]) -> Sequence[Outcome | Failure]:
        """As `apply`, with a result for each. A failure that is raised is that of all."""

    @abstractmethod
    async def look_up_all(self, changes: Sequence[C]) -> Sequence[Outcome | Failure | None]:
        """As `look_up`, with a result for each. None is a step that can safely be written again."""

    async def apply(self, change: C, attempt: Attempt) -> Outcome:
        [result] = await self.apply_all([change])
        if isinstance(result, Failure):
            raise result
        return result

    async def look_up(self, change: C, attempt: Attempt) -> Outcome | None:
        [result] = await self.look_up_all([change])
        if isinstance(result, Failure):
            raise result
        return result
