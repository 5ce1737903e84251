"""Files in a conversation. The history only points to a heavy one, which is filled in for each request."""

import asyncio
import base64
from collections.abc import Sequence

from bot.agent.models.messages import FilePointer, Media, ModelMessage, Part, TextPart
from bot.capture import store
from bot.capture.content import Content
from bot.capture.store import Taken
from tools.core.storage.db import Reader


def part_for(file: Taken) -> Part:
    if file.text:
        return TextPart(text=file.text)
    return FilePointer(input=file.input)


def pointed_to(parts: Sequence[Part]) -> list[int]:
    return [part.input for part in parts if isinstance(part, FilePointer)]


async def filled_in(db: Reader, messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    """The messages with their files. They are the same in every request, as caching and thinking blocks need."""
    filled = []
    for message in messages:
        if message.has_files:
            message = await _fill(db, message)
        filled.append(message)
    return filled


async def _fill(db: Reader, message: ModelMessage) -> ModelMessage:
    parts: list[Part] = []
    for part in message.content:
        if isinstance(part, FilePointer):
            content = await store.get(db, part.input) or Content("(A file that is no longer kept.)")
            parts += await asyncio.to_thread(_parts, content)
        else:
            parts.append(part)
    return ModelMessage(role=message.role, content=parts)


def _parts(content: Content) -> list[Part]:
    parts: list[Part] = []
    if content.text:
        parts.append(TextPart(text=content.text))
    if content.media and content.media_type:
        parts.append(Media(media_type=content.media_type, base64=base64.b64encode(content.media).decode()))
    return parts
