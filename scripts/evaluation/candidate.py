"""The models under test: the settings that reach them, and what they have cost."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from bot.agent import budget
from tests.world import World

# The name in a result, and the field of `Usage`.
TOKENS = {
    "input": "input",
    "cache_creation_input": "cache_written",
    "cache_read_input": "cache_read",
    "output": "output",
}
_OUR_NAMES = {
    "ANTHROPIC_API_KEY": "EVAL_API_KEY",
    "ANTHROPIC_BASE_URL": "--base-url",
    "SMALL_MODEL": "--small-model",
    "MODEL": "--model",
}


@dataclass(frozen=True)
class Candidate:
    """A value that is empty is not needed for the cases at hand."""

    base_url: str
    model: str
    key: str = field(repr=False)
    small_model: str = ""
    # MODEL_URL, SMALL_MODEL_PRICE and the like.
    passed_through: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def settings(self) -> dict[str, str]:
        ours = {
            "ANTHROPIC_BASE_URL": self.base_url,
            "ANTHROPIC_API_KEY": self.key,
            "MODEL": self.model,
            "SMALL_MODEL": self.small_model,
        }
        return {name: value for name, value in (ours | dict(self.passed_through)).items() if value}

    @property
    def secrets(self) -> list[str]:
        return [value for name, value in self.settings.items() if name.endswith("_KEY")]

    @property
    def unpriced(self) -> list[str]:
        names = {"MODEL_PRICE": self.model, "SMALL_MODEL_PRICE": self.small_model}
        without = [name for price, name in names.items() if name and price not in self.passed_through]
        return [name for name in without if not name.startswith(tuple(budget.PRICES))]


def model_settings(environment: Mapping[str, str]) -> dict[str, str]:
    """Those that describe a model's server, which the secretary gets as they are."""
    given = {name: value.strip() for name, value in environment.items() if value.strip()}
    return {name: value for name, value in given.items() if name.startswith(("MODEL_", "SMALL_MODEL_"))}


def in_our_terms(message: str) -> str:
    """The secretary names its own settings, of which the evaluation reads only some."""
    for theirs, ours in _OUR_NAMES.items():
        message = re.sub(rf"\b{theirs}\b", ours, message)
    return message.replace(" and restart me", "")


@dataclass(frozen=True)
class Spend:
    model_calls: int
    tokens: dict[str, int]
    usd: float


def spend(world: World, after: int = 0) -> Spend:
    """By the secretary's own count, without its first `after` calls."""
    rows = world.sql("SELECT usage, usd FROM spend ORDER BY rowid")[after:]
    usages = [json.loads(usage) for usage, _ in rows]
    tokens = {kind: sum(usage[name] for usage in usages) for kind, name in TOKENS.items()}
    return Spend(len(rows), tokens, sum(usd for _, usd in rows))


def dollars(amount: float) -> str:
    return budget.dollars(amount)
