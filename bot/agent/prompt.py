"""Putting together the chat's prompt: the model, the system prompt and the tools."""

import asyncio
from datetime import date, datetime
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from zoneinfo import ZoneInfo

from bot.agent.models.protocol import Prompt, ToolSpec
from tools.core.errors import invalid
from tools.core.registry import Registry
from tools.core.storage.db import Reader
from tools.core.text.i18n import in_english, ntr, tr
from tools.core.time.times import DAY, show_day

LONGEST_INSTRUCTIONS = 40_000
DAYS_AHEAD = 14


class PromptBuilder:
    def __init__(self, model: str, registry: Registry, instructions: Path, server: str | None = None) -> None:
        self.model = model
        self._server = server
        self._registry = registry
        self._instructions = instructions

    @cached_property
    def _base(self) -> str:
        return (files("bot.agent") / "prompt.md").read_text(encoding="utf-8")

    @cached_property
    def _tools(self) -> tuple[ToolSpec, ...]:
        return tuple(
            ToolSpec(name=tool.name, description=tool.description + tool.chat_only, input_schema=tool.chat_schema())
            for tool in self._registry.toolbox
            if not tool.door_only
        )

    async def current(self) -> Prompt:
        with in_english():
            written = await asyncio.gather(*(feature.prompt() for feature in self._registry.features if feature.prompt))
        sections = [self._base.strip(), *filter(None, written)]
        if own := self._read_instructions():
            sections.append(f"## The owner's standing instructions\n\n{own}")
        return Prompt(model=self.model, system="\n\n".join(sections), tools=self._tools, server=self._server)

    async def standing_facts(self, db: Reader, now: datetime, zone: ZoneInfo) -> list[str]:
        """What spares the model a call or a sum, and changes too often for the system prompt."""
        with in_english():
            facts = [_dates(now.astimezone(zone).date())]
            for feature in self._registry.features:
                if feature.context:
                    facts.append(await feature.context(db, zone))
        return facts

    def _read_instructions(self) -> str:
        try:
            with self._instructions.open(encoding="utf-8-sig") as file:
                text = file.read(LONGEST_INSTRUCTIONS + 1)
        except FileNotFoundError:
            return ""
        except (OSError, UnicodeDecodeError):
            raise invalid(tr("I cannot read INSTRUCTIONS.md: save it as UTF-8, then ask again.")) from None
        if len(text) > LONGEST_INSTRUCTIONS:
            sentence = ntr(
                "INSTRUCTIONS.md is over {n:,} character: shorten it, then ask again.",
                "INSTRUCTIONS.md is over {n:,} characters: shorten it, then ask again.",
                LONGEST_INSTRUCTIONS,
            )
            raise invalid(sentence)
        return text.strip()


def _dates(today: date) -> str:
    """Like "Dates: Mon 11 Jan, Tue 12, …", with the month wherever one begins."""
    days = []
    for day in (today + ahead * DAY for ahead in range(DAYS_AHEAD + 1)):
        with_month = show_day(day)
        days.append(with_month if day == today or day.day == 1 else with_month.rpartition(" ")[0])
    return f"Dates: {', '.join(days)}"
