"""What the agent needs of a language model. A provider's wire format stays inside its adapter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from pydantic import BaseModel

from bot.agent.models.messages import ModelMessage
from bot.agent.models.spec import ModelSpec
from tools.core.errors import Code, Failure
from tools.core.jobs.backoff import parse_retry_after
from tools.core.small_model import RequestRefused
from tools.core.text.clean import one_line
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
    # `ModelSpec.server`. One server's replies mean nothing to another, so a conversation never moves.
    server: str | None = None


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
    # The server reported nothing, so the counts are ours.
    estimated: bool = False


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
    def __init__(self, setting: str) -> None:
        sentence = tr("The model key was refused, so check {setting} and restart me.", setting=setting)
        super().__init__(Code.DENIED, sentence)


class ModelNotFound(Failure):
    def __init__(self, name: str, url: str) -> None:
        sentence = tr("The model was not found, so check {name} and {url} and restart me.", name=name, url=url)
        super().__init__(Code.NOT_FOUND, sentence)


def out_of_credit() -> Failure:
    return Failure(Code.BLOCKED, tr("The model account is out of credit or at its spend limit, so check its billing."))


def overloaded(retry_after: str | None) -> Failure:
    return Failure(Code.UNAVAILABLE, tr("The model is overloaded or down."), retry_after=parse_retry_after(retry_after))


def refused_request(reason: str, kind: type[RequestRefused] = RequestRefused) -> RequestRefused:
    sentence = tr(
        "The model's provider refused the request, and not for its length. “secretary doctor” shows its reason."
    )
    # Only the doctor shows the advice, in the owner's own terminal.
    return kind(Code.DENIED, sentence, advice=provider_says(reason))


def provider_says(reason: str) -> str:
    return tr("It says: {reason}", reason=one_line(reason, 300))


class Model(Protocol):
    spec: ModelSpec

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
