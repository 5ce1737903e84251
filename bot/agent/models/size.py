"""How many tokens a request is likely to have. Only its server could count them."""

import json
from collections.abc import Sequence

from bot.agent.models.messages import Media, ModelMessage, Part, TextPart, ToolCall, ToolResult
from bot.agent.models.protocol import Prompt
from bot.agent.models.spec import BYTES_A_TOKEN

TOKENS_A_FILE = 1500


def tokens_in(prompt: Prompt, messages: Sequence[ModelMessage]) -> int:
    parts = [part for message in messages for part in message.content]
    texts = [prompt.system, *(tool.model_dump_json() for tool in prompt.tools), *map(_text_of, parts)]
    size = sum(len(text.encode(errors="replace")) for text in texts)
    return int(size / BYTES_A_TOKEN) + TOKENS_A_FILE * sum(isinstance(part, Media) for part in parts)


def _text_of(part: Part) -> str:
    match part:
        case TextPart():
            return part.text
        case ToolCall():
            return part.name + json.dumps(part.arguments, ensure_ascii=False)
        case ToolResult():
            return part.content
    return ""
