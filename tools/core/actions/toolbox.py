"""The tools by name, and a stand-in for one that a stored card names but this version lacks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import ValidationError

from tools.core.errors import Code, Failure
from tools.core.outbox.message import Text, join
from tools.core.text.i18n import tr
from tools.core.tool import (
    Attempt,
    Change,
    Choice,
    Context,
    Outcome,
    OutwardWrite,
    Planned,
    Tool,
    WriteArguments,
    WriteTool,
)


class _Retired(OutwardWrite[WriteArguments, Change]):
    """Lets a card of a tool that is gone be listed and closed. It does nothing, and proves nothing."""

    async def plan(self, arguments: WriteArguments, context: Context) -> Change:
        raise _gone()

    def summary(self, change: Change, zone: ZoneInfo) -> str:
        return tr("An action that this version no longer has")

    def card(self, change: Change, zone: ZoneInfo) -> Text:
        return join(self.summary(change, zone))

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        return []

    async def apply(self, change: Change, attempt: Attempt) -> Outcome:
        raise _gone()

    async def look_up(self, change: Change, attempt: Attempt) -> Outcome | None:
        raise _gone()


def _gone() -> Failure:
    return Failure(Code.NOT_FOUND, tr("This version can no longer do that."))


class Toolbox:
    def __init__(self, tools: Mapping[str, Tool[Any]]) -> None:
        self._tools = tools

    def __iter__(self) -> Iterator[Tool[Any]]:
        return (tool for tool in self._tools.values() if tool.offered)

    def get(self, name: str) -> Tool[Any] | None:
        tool = self._tools.get(name)
        if tool and tool.offered:
            return tool
        return None

    def load(self, planned: Planned) -> tuple[WriteTool[Any, Any], Change]:
        """A stored step's tool and change."""
        tool = self._tools.get(planned.tool)
        if isinstance(tool, WriteTool):
            with suppress(ValidationError):
                return tool, tool.change.model_validate(planned.change)
        return _Retired(), Change()

    def can_run(self, plan: Sequence[Planned]) -> bool:
        return not any(isinstance(tool, _Retired) for tool, _ in map(self.load, plan))
