"""Files in a conversation. The history only points to a heavy one, which is filled in for each request."""

import asyncio
import base64

from bot.capture import store
from bot.capture.content import Content
from bot.capture.store import Taken
from tools.core.storage.db import Reader
from tools.core.tool import Json

_POINTER = "capture"


def block(file: Taken) -> Json:
    return {"type": "text", "text": file.text} if file.text else {"type": _POINTER, "input": file.input}


def pointed_to(blocks: list[Json]) -> list[int]:
    return [each["input"] for each in blocks if each["type"] == _POINTER]


async def filled_in(db: Reader, messages: list[Json]) -> list[Json]:
    """The same for every request of a conversation, as caching and thinking blocks need."""
    return [await _fill(db, message) if pointed_to(message["content"]) else message for message in messages]


async def _fill(db: Reader, message: Json) -> Json:
    blocks: list[Json] = []
    for each in message["content"]:
        if each["type"] == _POINTER:
            content = await store.get(db, each["input"]) or Content("(A file that is no longer kept.)")
            blocks += await asyncio.to_thread(_blocks, content)
        else:
            blocks.append(each)
    return message | {"content": blocks}


def _blocks(content: Content) -> list[Json]:
    blocks: list[Json] = [{"type": "text", "text": content.text}] if content.text else []
    if content.media:
        source = {"type": "base64", "media_type": content.media_type, "data": base64.b64encode(content.media).decode()}
        blocks.append({"type": "document" if content.media_type == "application/pdf" else "image", "source": source})
    return blocks
