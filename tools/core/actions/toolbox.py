"""The tools that exist, by name."""

from collections.abc import Iterable, Iterator
from typing import Any

from tools.core.tool import Change, Planned, Tool, WriteTool


class Toolbox:
    """Filled by the application once its features are built, since features and the dispatcher need each other."""

    def __init__(self) -> None:
        self._tools: dict[str, Tool[Any]] = {}

    def add(self, tools: Iterable[Tool[Any]]) -> None:
        self._tools |= {tool.name: tool for tool in tools}

    def __iter__(self) -> Iterator[Tool[Any]]:
        return iter(self._tools.values())

    def get(self, name: str) -> Tool[Any] | None:
        return self._tools.get(name)

    def load(self, planned: Planned) -> tuple[WriteTool[Any, Any], Change]:
        tool = self._tools[planned.tool]
        assert isinstance(tool, WriteTool)
        return tool, tool.change.model_validate(planned.change)
