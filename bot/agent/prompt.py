"""Putting together the chat's prompt: the model, the system prompt and the tools."""

from functools import cached_property
from importlib.resources import files
from pathlib import Path

from bot.agent.models.protocol import Prompt, ToolSpec
from tools.core.errors import invalid
from tools.core.registry import Registry

LONGEST_INSTRUCTIONS = 40_000


class PromptBuilder:
    def __init__(self, model: str, registry: Registry, instructions: Path) -> None:
        self.model = model
        self._registry = registry
        self._instructions = instructions

    @cached_property
    def _base(self) -> str:
        return (files("bot.agent") / "prompt.md").read_text(encoding="utf-8")

    @cached_property
    def _tools(self) -> tuple[ToolSpec, ...]:
        return tuple(
            ToolSpec(name=tool.name, description=tool.description, input_schema=tool.schema())
            for tool in self._registry.toolbox
        )

    async def current(self) -> Prompt:
        sections = [self._base.strip()]
        for feature in self._registry.features:
            if feature.prompt:
                sections.append(await feature.prompt())
        if own := self._read_instructions():
            sections.append(f"## The owner's standing instructions\n\n{own}")
        return Prompt(model=self.model, system="\n\n".join(sections), tools=self._tools)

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
