"""Knowing a private file of ours, such as a mail's attachment, when it comes back."""

import asyncio
import hashlib

from tools.core.outbox import outbox
from tools.core.outbox.message import join
from tools.core.storage.db import Reader, Tx


async def mark(tx: Tx, content: bytes) -> None:
    await outbox.mark_private(tx, join(await _hash(content)))


async def is_marked(db: Reader, content: bytes) -> bool:
    return await outbox.was_private(db, outbox.digest(await _hash(content)))


async def _hash(content: bytes) -> str:
    return (await asyncio.to_thread(hashlib.sha256, content)).hexdigest()
