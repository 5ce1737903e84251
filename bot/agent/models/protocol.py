"""What the agent needs of a language model. A provider's wire format stays inside its adapter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from pydantic import BaseModel

from bot.agent.models.messages import ModelMessage
from tools.core.errors import Code, Failure
from tools.core.text.i18n import tr
from tools.core.tool import Json

MOST_TOKENS = 16_000


class ToolSpec(BaseModel, frozen=True, defer_build=True):
    name: str
    description: str
    input_schema: Json


class Prompt(BaseModel, frozen=True, defer_build=True):
    """All of a request but its messages. It is stored with a conversation, and stays the same throughout."""

    model: str
    system: str = ""
    tools: tuple[ToolSpec, ...] = ()
    # Asks for one quick answer, as JSON of this shape.
    answer_schema: Json | None = None


@dataclass
class Usage:
    """The tokens of one call."""

    # Without those that were written to the provider's cache or read from it.
    input: int = 0
    cache_written: int = 0
    cache_read: int = 0
    output: int = 0
    # The part of `cache_written` that is kept for an hour, which costs more.
    cache_written_1h: int = 0


class Stop(Enum):
    """Why the model stopped."""

    FINISHED = auto()
    CALLS_TOOLS = auto()
    # It wants to go on in another request.
    PAUSED = auto()
    # Its answer did not fit a schema, and is worth asking for again.
    MALFORMED = auto()
    CONTEXT_FULL = auto()
    REFUSED = auto()
    CUT_OFF = auto()


@dataclass(frozen=True)
class Reply:
    message: ModelMessage
    stop: Stop


class HistoryRefused(Failure):
    """The conversation is too long or no longer valid, so sending it again cannot help."""


class BrokeOff(Failure):
    """The model worked on an answer that never arrived whole. Unlike an outage, each such try costs money."""


class KeyRefused(Failure):
    def __init__(self) -> None:
        super().__init__(Code.DENIED, tr("The model key was refused, so check ANTHROPIC_API_KEY and restart me."))


class ModelNotFound(Failure):
    def __init__(self, setting: str = "MODEL") -> None:
        sentence = tr(
            "The model was not found, so check {setting} and ANTHROPIC_BASE_URL and restart me.", setting=setting
        )
        super().__init__(Code.NOT_FOUND, sentence)


class Model(Protocol):
    async def ready(self) -> None:
        """Load what the first call would otherwise have to wait for."""

    async def reply(
        self,
        prompt: Prompt,
        messages: Sequence[ModelMessage],
        usage: Usage,
        *,
        on_text: Callable[[str], None] | None = None,
        most_tokens: int = MOST_TOKENS,
    ) -> Reply:
        """Make one call, and never repeat it. It raises `Failure`, which is retryable while the model is out.

        `usage` is filled as it is reported, because a call that fails midway is still paid for.
        """

    async def close(self) -> None: ...
