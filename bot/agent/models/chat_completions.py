"""The wire format of OpenAI-compatible servers: our request in theirs, and their stream as our reply."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from secrets import token_hex
from typing import Any

from pydantic import BaseModel, ConfigDict

from bot.agent.models.messages import Media, ModelMessage, Part, ProviderPart, TextPart, ToolCall, ToolResult
from bot.agent.models.protocol import Prompt, Reply, Stop, Usage
from tools.core.tool import Json

# The part of a stored reply that holds the fields which we do not know. Gemini refuses a call without its signature.
_KEPT = "chat_completion"
_STOPS = {"stop": Stop.FINISHED, "tool_calls": Stop.CALLS_TOOLS, "content_filter": Stop.REFUSED}
# A server with no parser for it leaves the model's thinking in the text.
_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)


def request(prompt: Prompt, messages: Sequence[ModelMessage], *, takes_schema: bool) -> Json:
    body: Json = {"model": prompt.model, "stream": True, "stream_options": {"include_usage": True}}
    system = prompt.system
    if prompt.tools:
        functions = (
            {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
            for tool in prompt.tools
        )
        body["tools"] = [{"type": "function", "function": function} for function in functions]
    if prompt.answer_schema and takes_schema:
        schema = {"name": "answer", "strict": True, "schema": prompt.answer_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif prompt.answer_schema:
        body["response_format"] = {"type": "json_object"}
        system += f"\n\nAnswer with JSON of this schema: {json.dumps(prompt.answer_schema)}"
    body["messages"] = list(_messages(system, messages))
    return body


def _messages(system: str, messages: Sequence[ModelMessage]) -> Iterator[Json]:
    """Messages of the user's that follow each other become one, since some chat templates demand turns."""
    if system:
        yield {"role": "system", "content": system}
    said: list[TextPart | Media] = []
    for message in messages:
        if message.role == "assistant":
            if said:
                yield _user(said)
            said = []
            yield _assistant(message)
            continue
        for part in message.content:
            if isinstance(part, ToolResult):
                yield {"role": "tool", "tool_call_id": part.call_id, "content": part.content}
            elif isinstance(part, TextPart | Media):
                said.append(part)
    if said:
        yield _user(said)


def _user(parts: Sequence[TextPart | Media]) -> Json:
    texts = [part.text for part in parts if isinstance(part, TextPart)]
    if len(texts) == len(parts):
        return {"role": "user", "content": "\n\n".join(texts)}
    return {"role": "user", "content": list(map(_content, parts))}


def _content(part: TextPart | Media) -> Json:
    if isinstance(part, TextPart):
        return {"type": "text", "text": part.text}
    data = f"data:{part.media_type};base64,{part.base64}"
    if part.is_pdf:
        return {"type": "file", "file": {"filename": "document.pdf", "file_data": data}}
    return {"type": "image_url", "image_url": {"url": data}}


def _assistant(message: ModelMessage) -> Json:
    kept = next((part.model_extra for part in message.content if part.type == _KEPT), None) or {}
    sent: Json = kept.get("message", {}) | {"role": "assistant", "content": message.text}
    for call in message.calls:
        function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
        further = kept.get("calls", {}).get(call.id, {})
        sent.setdefault("tool_calls", []).append(further | {"id": call.id, "type": "function", "function": function})
    return sent


class _Wire(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class _Function(_Wire):
    name: str | None = None
    arguments: str | Json | None = None


class _CallPiece(_Wire):
    index: int | None = None
    id: str | None = None
    type: str | None = None
    function: _Function | None = None


class _Delta(_Wire):
    role: str | None = None
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[_CallPiece] | None = None


class _Choice(_Wire):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Cached(_Wire):
    cached_tokens: int | None = None


class _Counts(_Wire):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _Cached | None = None


class _Chunk(_Wire):
    choices: list[_Choice] | None = None
    usage: _Counts | None = None


@dataclass
class _Call:
    index: int | None
    id: str | None
    name: str = ""
    arguments: str = ""
    further: Json = field(default_factory=dict)


class Answer:
    """What has arrived of one answer."""

    def __init__(self, usage: Usage, likely_input: int, on_text: Callable[[str], None] | None) -> None:
        self._usage = usage
        self._likely_input = likely_input
        self._on_text = on_text
        self._text = ""
        self._calls: list[_Call] = []
        self._further: Json = {}
        self._refused = False
        self.characters = 0
        self.finish_reason: str | None = None

    def add(self, data: object) -> None:
        """Raises `ValueError` for what is no chunk."""
        chunk = _Chunk.model_validate(data)
        for choice in chunk.choices or ():
            if choice.delta:
                self._add_delta(choice.delta)
            self.finish_reason = choice.finish_reason or self.finish_reason
        if chunk.usage and chunk.usage.prompt_tokens:
            self._note_usage(chunk.usage)
        elif self._usage.estimated or self._usage == Usage():
            # Usage comes last or never, and the budget must hold either way.
            self._usage.estimated = True
            self._usage.input = self._likely_input
            self._usage.output = self.characters // 3

    def _note_usage(self, counts: _Counts) -> None:
        sent = counts.prompt_tokens or 0
        cached = counts.prompt_tokens_details and counts.prompt_tokens_details.cached_tokens
        self._usage.estimated = False
        self._usage.cache_read = min(cached or 0, sent)
        self._usage.input = sent - self._usage.cache_read
        # Some count thinking in the total alone.
        self._usage.output = max(counts.completion_tokens or 0, (counts.total_tokens or 0) - sent)

    def _add_delta(self, delta: _Delta) -> None:
        self._refused |= bool(delta.refusal)
        self.characters += _gather(self._further, delta)
        if delta.content:
            self._text += delta.content
            self.characters += len(delta.content)
            if self._on_text:
                self._on_text(delta.content)
        for piece in delta.tool_calls or ():
            function = piece.function or _Function()
            arguments = function.arguments or ""
            if not isinstance(arguments, str):
                arguments = json.dumps(arguments)
            call = self._call_of(piece, function)
            call.name = function.name or call.name
            call.arguments += arguments
            self.characters += len(function.name or "") + len(arguments)
            _gather(call.further, piece)

    def _call_of(self, piece: _CallPiece, function: _Function) -> _Call:
        """Gemini sends no index, and some servers send 0 for every call."""
        call = next((each for each in reversed(self._calls) if piece.index in (None, each.index)), None)
        if call and function.name:
            is_another = piece.id != call.id if piece.id else piece.index is None
            if is_another:
                call = None
        if call is None:
            call = _Call(piece.index, piece.id)
            self._calls.append(call)
        return call

    def reply(self, *, to_schema: bool) -> Reply:
        text = _THINKING.sub("", self._text).strip()
        stop = Stop.REFUSED if self._refused else _STOPS.get(self.finish_reason or "", Stop.CUT_OFF)
        # Under a schema, small models pad a whole answer with blanks until they are cut off.
        if to_schema and stop == Stop.CUT_OFF and _object(text) is not None:
            stop = Stop.FINISHED
        # Gemini ends a turn of calls with "stop".
        if self._calls and stop == Stop.FINISHED:
            stop = Stop.CALLS_TOOLS
        parts: list[Part] = [TextPart(text=text)] if text else []
        of_calls = {}
        for call in self._calls:
            arguments = _object(call.arguments.strip() or "{}")
            if stop == Stop.CALLS_TOOLS and (arguments is None or not call.name):
                stop = Stop.MALFORMED
            call_id = call.id if call.id and call.id not in of_calls else f"call_{token_hex(8)}"
            parts.append(ToolCall(id=call_id, name=call.name, arguments=arguments or {}))
            of_calls[call_id] = call.further
        if parts and (self._further or any(of_calls.values())):
            parts.append(ProviderPart.model_validate({"type": _KEPT, "message": self._further, "calls": of_calls}))
        return Reply(ModelMessage.sendable([part.model_dump() for part in parts]), stop)


def _gather(kept: Json, piece: _Wire) -> int:
    """Join the fields that we do not know to those that came before. Returns how much text that added."""
    characters = 0
    for name, value in (piece.model_extra or {}).items():
        if isinstance(value, str):
            characters += len(value)
        if isinstance(value, str | list) and isinstance(kept.get(name), type(value)):
            kept[name] += value
        elif value is not None:
            kept[name] = value
    return characters


def _object(text: str) -> Json | None:
    try:
        value: Any = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
