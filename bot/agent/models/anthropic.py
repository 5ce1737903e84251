"""Anthropic's Messages API, streamed through its SDK."""

import asyncio
import json
import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bot.agent.models.messages import Media, ModelMessage, Part, TextPart, ToolCall, ToolResult
from bot.agent.models.protocol import (
    MOST_TOKENS,
    BrokeOff,
    HistoryRefused,
    KeyRefused,
    ModelNotFound,
    Prompt,
    Reply,
    Stop,
    Usage,
    out_of_credit,
    overloaded,
    refused_request,
)
from bot.agent.models.spec import ModelSpec
from tools.core.errors import Code, Failure
from tools.core.small_model import RequestRefused
from tools.core.text.clean import one_line
from tools.core.text.i18n import tr
from tools.core.tool import Json

if TYPE_CHECKING:
    import anthropic

log = logging.getLogger(__name__)

_CACHED = {"cache_control": {"type": "ephemeral"}}
# Mail comes through the day, but seldom within five minutes of the last.
_CACHED_AN_HOUR = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
_STREAMED = ("text", "thinking", "partial_json")
_PASSING = ("overloaded_error", "api_error", "rate_limit_error", "timeout_error")
_STOPS = {
    "end_turn": Stop.FINISHED,
    "stop_sequence": Stop.FINISHED,
    "tool_use": Stop.CALLS_TOOLS,
    "pause_turn": Stop.PAUSED,
    "schema_enforcement_failed": Stop.MALFORMED,
    "model_context_window_exceeded": Stop.CONTEXT_FULL,
    "refusal": Stop.REFUSED,
}

_OUT_OF_CREDIT = re.compile(r"credit balance|usage limit|spend(?:ing)? limit", re.IGNORECASE)
# A plain 400 has many causes. These are about the conversation, and only then is a shorter one worth trying.
_ABOUT_THE_HISTORY = re.compile(
    r"\bmessages\b|too (?:long|large|many)|context|thinking|signature|tool_use|tool_result|image|pdf", re.IGNORECASE
)


class _EffortRefused(RequestRefused):
    pass


@dataclass
class _Stream:
    """What has arrived of one answer."""

    usage: Usage
    on_text: Callable[[str], None] | None
    message: Any = None
    characters: int = 0

    async def read(self, events: Any) -> None:
        async for event in events:
            if event.type in ("message_start", "message_delta"):
                self.message = events.current_message_snapshot
                self._note_usage(self.message.usage)
            elif event.type == "content_block_delta":
                # Output is only reported at the end, so until then it is estimated.
                self.characters += sum(len(getattr(event.delta, name, "")) for name in _STREAMED)
                self.usage.output = self.characters // 3
            elif event.type == "text" and self.on_text:
                self.on_text(event.text)

    def _note_usage(self, reported: Any) -> None:
        self.usage.input = reported.input_tokens or 0
        self.usage.cache_written = reported.cache_creation_input_tokens or 0
        if reported.cache_creation:
            self.usage.cache_written_1h = reported.cache_creation.ephemeral_1h_input_tokens or 0
        self.usage.cache_read = reported.cache_read_input_tokens or 0
        self.usage.output = reported.output_tokens or 0


class _EncodedHistory:
    """Messages as JSON. A request mostly repeats those of the last, so only the new ones are encoded."""

    def __init__(self) -> None:
        # By the message's identity. Holding the message keeps that from passing to another.
        self._last: dict[int, tuple[ModelMessage, str]] = {}

    def of(self, messages: Sequence[ModelMessage]) -> str:
        encoded = [self._last.get(id(each)) or (each, _json(_message(each))) for each in messages]
        # Files are large, and erased when their time has come.
        self._last = {id(each): (each, text) for each, text in encoded if not each.has_files}
        return f"[{','.join(text for _, text in encoded)}]"


class AnthropicModel:
    def __init__(self, spec: ModelSpec, base_url: str, workspace: str | None = None) -> None:
        self.spec = spec
        self._headers = {"anthropic-workspace-id": workspace} if workspace else {}
        # The models that have refused to be told how hard to think.
        self._without_effort: set[str] = set()
        self._base_url = base_url
        self._history = _EncodedHistory()
        self._client: asyncio.Future[anthropic.AsyncAnthropic] | None = None

    async def ready(self) -> None:
        await self._connected()

    async def _connected(self) -> "anthropic.AsyncAnthropic":
        """Importing the SDK takes seconds, so it happens once, in a thread."""
        if self._client is None:
            self._client = asyncio.ensure_future(asyncio.to_thread(self._connect))
        return await asyncio.shield(self._client)

    def _connect(self) -> "anthropic.AsyncAnthropic":
        import anthropic

        client = anthropic.AsyncAnthropic(
            api_key=self.spec.key,
            base_url=self._base_url,
            default_headers=self._headers,
            max_retries=0,
            timeout=anthropic.Timeout(self.spec.silence, connect=10),
            open_telemetry=False,
            # A redirect would send the conversation on to another origin.
            http_client=anthropic.DefaultAsyncHttpxClient(follow_redirects=False),
        )
        _ = client.messages  # Imported on first use, which should also be here.
        return client

    async def close(self) -> None:
        if self._client:
            client = await self._client
            await client.close()

    async def reply(
        self,
        prompt: Prompt,
        messages: Sequence[ModelMessage],
        usage: Usage,
        *,
        on_text: Callable[[str], None] | None = None,
        most_tokens: int = MOST_TOKENS,
    ) -> Reply:
        try:
            return await self._call(prompt, messages, _Stream(usage, on_text), most_tokens)
        except _EffortRefused:
            # That request was not worked on, so this repeats nothing.
            self._without_effort.add(prompt.model)
            return await self._call(prompt, messages, _Stream(usage, on_text), most_tokens)

    async def _call(self, prompt: Prompt, messages: Sequence[ModelMessage], stream: _Stream, most_tokens: int) -> Reply:
        client = await self._connected()
        import anthropic

        body = _request(prompt)
        body |= {"max_tokens": most_tokens, "stream": True}
        if prompt.answer_schema and prompt.model not in self._without_effort:
            body["output_config"]["effort"] = "low"
        content = f'{_json(body).removesuffix("}")},"messages":{self._history.of(messages)}}}'
        timed_out = False
        try:
            async with asyncio.timeout(self.spec.deadline), _post(client, content.encode()) as events:
                await stream.read(events)
        except anthropic.APIStatusError as error:
            if not stream.characters:
                raise _translate(error, self.spec) from None
        except TimeoutError:
            timed_out = True
        # The SDK raises the last two for a stream that is out of order or holds broken JSON.
        except (anthropic.APIError, ValueError, RuntimeError) as error:
            log.warning("The model's stream failed: %s", type(error).__name__)
        if stream.message is not None and stream.message.stop_reason is not None:
            return _reply(stream.message)
        if stream.characters or timed_out:
            raise BrokeOff(Code.UNAVAILABLE, tr("The model's answer broke off."))
        raise Failure(Code.UNAVAILABLE, tr("The model cannot be reached."))


def _post(client: "anthropic.AsyncAnthropic", content: bytes) -> "anthropic.AsyncMessageStreamManager[Any]":
    """As bytes, the history skips the SDK's copy of every block, which costs more than all else in a reply."""
    import anthropic
    from anthropic.types import Message, RawMessageStreamEvent

    events = anthropic.AsyncStream[RawMessageStreamEvent]
    return anthropic.AsyncMessageStreamManager(
        client.post("/v1/messages", cast_to=Message, content=content, stream=True, stream_cls=events)
    )


def _json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _request(prompt: Prompt) -> Json:
    """All but the messages."""
    body: Json = {"model": prompt.model}
    if prompt.system:
        # This breakpoint lets a new conversation reuse the cached tools and system prompt.
        cached = _CACHED_AN_HOUR if prompt.answer_schema else _CACHED
        body["system"] = [{"type": "text", "text": prompt.system, **cached}]
    if prompt.tools:
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
            for tool in prompt.tools
        ]
        # With tools there will be further steps, which reuse the cached history.
        body |= _CACHED
    if prompt.answer_schema:
        body["output_config"] = {"format": {"type": "json_schema", "schema": prompt.answer_schema}}
    return body


def _message(message: ModelMessage) -> Json:
    return {"role": message.role, "content": list(map(_block, message.content))}


def _block(part: Part) -> Json:
    block: Json
    match part:
        case TextPart():
            block = {"type": "text", "text": part.text}
        case ToolCall():
            block = {"type": "tool_use", "id": part.id, "name": part.name, "input": part.arguments}
        case ToolResult():
            block = {"type": "tool_result", "tool_use_id": part.call_id, "content": part.content}
            if part.is_error:
                block["is_error"] = True
        case Media():
            kind = "document" if part.is_pdf else "image"
            block = {"type": kind, "source": {"type": "base64", "media_type": part.media_type, "data": part.base64}}
        case _:
            block = {"type": part.type}
    return block | (part.model_extra or {})


def _reply(message: Any) -> Reply:
    # The API refuses blank text blocks in a history.
    blocks = [block.to_dict() for block in message.content if block.type != "text" or block.text.strip()]
    return Reply(ModelMessage.sendable(blocks), _STOPS.get(message.stop_reason, Stop.CUT_OFF))


def _is_out_of_credit(error: "anthropic.APIStatusError") -> bool:
    if error.status_code == 400 and _OUT_OF_CREDIT.search(error.api_message or ""):
        return True
    return error.status_code == 402 or error.type == "billing_error" or "spend_limit" in (error.error_code or "")


def _translate(error: "anthropic.APIStatusError", spec: ModelSpec) -> Failure:
    status = error.status_code
    log.warning("The model answered %d %s: %s", status, error.type, one_line(error.api_message or "", 200))
    if _is_out_of_credit(error):
        return out_of_credit()
    if status in (408, 409, 429) or status >= 500 or error.type in _PASSING:
        return overloaded(error.response.headers.get("retry-after"))
    if status in (401, 403):
        return KeyRefused(spec.key_setting)
    if status == 404 or 300 <= status < 400:
        return ModelNotFound(spec.setting, spec.url_setting)
    return _refusal(status, error.api_message or "")


def _refusal(status: int, reason: str) -> Failure:
    if "workspace" in reason.lower():
        return Failure(
            Code.DENIED, tr("The model key needs its workspace, so set ANTHROPIC_WORKSPACE_ID and restart me.")
        )
    if status == 413 or _ABOUT_THE_HISTORY.search(reason):
        sentence = tr("The model would not take that request, so try a shorter one; the log has its reason.")
        return HistoryRefused(Code.INVALID, sentence)
    if "effort" in reason.lower():
        return refused_request(reason, _EffortRefused)
    return refused_request(reason)
