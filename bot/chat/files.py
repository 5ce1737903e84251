"""What holds for every file in the chat: its limit, and knowing a private one of ours when it comes back."""

import asyncio
import hashlib

from tools.core.outbox import outbox
from tools.core.outbox.message import join
from tools.core.storage.db import Reader, Tx

LARGEST_DOWNLOAD = 20 * 2**20
TOO_LARGE = "Telegram hands me no file over 20 MB, so send a smaller one."


async def mark_private(tx: Tx, content: bytes) -> None:
    await outbox.mark_private(tx, join(await _hash(content)))


async def was_private(db: Reader, content: bytes) -> bool:
    return await outbox.was_private(db, outbox.digest(await _hash(content)))


async def _hash(content: bytes) -> str:
    return (await asyncio.to_thread(hashlib.sha256, content)).hexdigest()
