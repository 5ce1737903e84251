"""The part of a request that is frozen for a conversation: model, system prompt and tools."""

import json
from collections.abc import Sequence
from functools import cached_property
from importlib.resources import files
from pathlib import Path

from tools.core.actions.toolbox import Toolbox
from tools.core.errors import invalid
from tools.core.feature import Feature

LONGEST_INSTRUCTIONS = 40_000


class Prompt:
    def __init__(self, model: str, toolbox: Toolbox, instructions: Path, features: Sequence[Feature]) -> None:
        self.model = model
        self._toolbox = toolbox
        self._instructions = instructions
        self._sections = [feature.prompt for feature in features if feature.prompt]

    @cached_property
    def _base(self) -> str:
        return (files("bot.agent") / "prompt.md").read_text(encoding="utf-8")

    @cached_property
    def _tools(self) -> list[dict[str, object]]:
        return [{"name": t.name, "description": t.description, "input_schema": t.schema()} for t in self._toolbox]

    async def current(self) -> str:
        """As JSON, in which form it is stored and compared."""
        sections = [self._base.strip(), *[await section() for section in self._sections]]
        if own := self._read_instructions():
            sections.append(f"## The owner's standing instructions\n\n{own}")
        system = "\n\n".join(sections)
        # The breakpoint lets a new conversation reuse the cached tools and system prompt.
        blocks = [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]
        return json.dumps({"model": self.model, "system": blocks, "tools": self._tools})

    def _read_instructions(self) -> str:
        try:
            with self._instructions.open(encoding="utf-8-sig") as file:
                text = file.read(LONGEST_INSTRUCTIONS + 1)
        except FileNotFoundError:
            return ""
        except (OSError, UnicodeDecodeError):
            raise invalid("I cannot read INSTRUCTIONS.md: save it as UTF-8, then ask again.") from None
        if len(text) > LONGEST_INSTRUCTIONS:
            raise invalid(f"INSTRUCTIONS.md is over {LONGEST_INSTRUCTIONS:,} characters: shorten it, then ask again.")
        return text.strip()
