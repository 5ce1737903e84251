"""One streamed call to the model, with the SDK's errors turned into ours. It never retries."""

import asyncio
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tools.core.errors import Code, Failure
from tools.core.jobs.backoff import parse_retry_after
from tools.core.text.clean import one_line
from tools.core.tool import Json

if TYPE_CHECKING:
    import anthropic

log = logging.getLogger(__name__)

MOST_TOKENS = 16_000
DEADLINE = 240.0
LONGEST_SILENCE = 60.0

_STREAMED = ("text", "thinking", "partial_json")
_PASSING = ("overloaded_error", "api_error", "rate_limit_error", "timeout_error")


class HistoryRefused(Failure):
    """The conversation is too long or no longer valid, so sending it again cannot help."""


class BrokeOff(Failure):
    """The model worked on an answer that never arrived whole. Unlike an outage, each such try costs money."""


@dataclass(frozen=True)
class Reply:
    content: list[Json]
    stop_reason: str

    @property
    def text(self) -> str:
        return "".join(block["text"] for block in self.content if block["type"] == "text")


class Model:
    def __init__(self, key: str, base_url: str) -> None:
        self._key = key
        self._base_url = base_url
        self._client: asyncio.Future[anthropic.AsyncAnthropic] | None = None

    async def ready(self) -> "anthropic.AsyncAnthropic":
        """Importing the SDK takes seconds, so it happens once, in a thread."""
        self._client = self._client or asyncio.ensure_future(asyncio.to_thread(self._connect))
        return await asyncio.shield(self._client)

    def _connect(self) -> "anthropic.AsyncAnthropic":
        import anthropic

        client = anthropic.AsyncAnthropic(
            api_key=self._key,
            base_url=self._base_url,
            max_retries=0,
            timeout=anthropic.Timeout(LONGEST_SILENCE, connect=10),
            open_telemetry=False,
            # A redirect would send the conversation on to another origin.
            http_client=anthropic.DefaultAsyncHttpxClient(follow_redirects=False),
        )
        _ = client.messages  # Imported on first use, which should also be here.
        return client

    async def close(self) -> None:
        if self._client:
            await (await self._client).close()

    async def reply(
        self, prompt: Json, messages: list[Json], usage: Json, on_text: Callable[[str], None], most: int = MOST_TOKENS
    ) -> Reply:
        """`usage` is filled as it is reported, because a call that fails midway is still paid for."""
        client = await self.ready()
        import anthropic

        # As extra body, the history skips the SDK's walk over every block, whose cost grows with each turn.
        body = {**prompt, "messages": messages}
        message: Any = None
        streamed, timed_out = 0, False
        try:
            async with (
                asyncio.timeout(DEADLINE),
                client.messages.stream(model=prompt["model"], max_tokens=most, messages=[], extra_body=body) as stream,
            ):
                async for event in stream:
                    if event.type in ("message_start", "message_delta"):
                        message = stream.current_message_snapshot
                        usage.update(message.usage.to_dict())
                    elif event.type == "content_block_delta":
                        # Output is only reported at the end, so until then it is estimated.
                        streamed += sum(len(getattr(event.delta, name, "")) for name in _STREAMED)
                        usage["output_tokens"] = streamed // 3
                    elif event.type == "text":
                        on_text(event.text)
        except anthropic.APIStatusError as error:
            if not streamed:
                raise _translate(error) from None
        except TimeoutError:
            timed_out = True
        # The SDK raises the last two for a stream that is out of order or holds broken JSON.
        except (anthropic.APIError, ValueError, RuntimeError) as error:
            log.warning("The model's stream failed: %s", type(error).__name__)
        if message is None or message.stop_reason is None:
            if streamed or timed_out:
                raise BrokeOff(Code.UNAVAILABLE, "The model's answer broke off.")
            raise Failure(Code.UNAVAILABLE, "The model cannot be reached.")
        return Reply(_storable(message.content), message.stop_reason)


def _storable(content: list[Any]) -> list[Json]:
    """The API refuses blank text blocks in a history, and a lone surrogate cannot be sent at all."""
    blocks = [block.to_dict() for block in content if block.type != "text" or block.text.strip()]
    return list(json.loads(json.dumps(blocks, ensure_ascii=False).encode(errors="replace")))


def _translate(error: "anthropic.APIStatusError") -> Failure:
    status = error.status_code
    log.warning("The model answered %d %s: %s", status, error.type, one_line(error.api_message or "", 200))
    out_of_credit = status == 400 and "credit balance" in (error.api_message or "")
    if status == 402 or error.type == "billing_error" or "spend_limit" in (error.error_code or "") or out_of_credit:
        return Failure(Code.BLOCKED, "The model account is out of credit or at its spend limit, so check its billing.")
    if status in (408, 409, 429) or status >= 500 or error.type in _PASSING:
        retry_after = parse_retry_after(error.response.headers.get("retry-after"))
        return Failure(Code.UNAVAILABLE, "The model is overloaded or down.", retry_after=retry_after)
    if status in (401, 403):
        return Failure(Code.DENIED, "The model key was refused, so check ANTHROPIC_API_KEY and restart me.")
    if status == 404 or 300 <= status < 400:
        return Failure(Code.NOT_FOUND, "The model was not found, so check MODEL and ANTHROPIC_BASE_URL and restart me.")
    return HistoryRefused(
        Code.INVALID, "The model would not take that request, so try a shorter one; the log has its reason."
    )
