"""Typing and streamed drafts: the only things said to the owner that bypass the outbox."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from bot.chat import markdown
from bot.chat.channel import Channel
from tools.core.errors import Failure
from tools.core.outbox import links
from tools.core.outbox.message import plain, unmarked

# An answer quicker than this needs neither.
FIRST_SIGN = 0.1
DRAFT_EVERY = 1.0
# Telegram shows "typing" for five seconds.
TYPING_EVERY = 4.0


class Presence:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._draft_id = secrets.randbelow(2**31 - 1) + 1
        self._text = ""

    def add(self, text: str) -> None:
        self._text += text

    async def run(self, delay: float) -> None:
        await asyncio.sleep(delay)
        drafted = ""
        typed_at = -TYPING_EVERY
        # A failure ends it: these are a courtesy, and must not use up the rate that messages need.
        with suppress(Failure):
            while True:
                if self._text != drafted:
                    drafted = self._text
                    # Whether Telegram fetches an address in a draft is unknown, so none goes in.
                    if shown := links.without_links(unmarked(plain(markdown.render(drafted)))).strip():
                        await self._channel.draft(self._draft_id, shown)
                elif time.monotonic() - typed_at >= TYPING_EVERY:
                    typed_at = time.monotonic()
                    await self._channel.typing()
                await asyncio.sleep(DRAFT_EVERY if drafted else FIRST_SIGN)


@asynccontextmanager
async def showing_work(channel: Channel, delay: float = FIRST_SIGN) -> AsyncIterator[Callable[[str], None]]:
    """Yields what takes the answer as it streams in."""
    presence = Presence(channel)
    task = asyncio.create_task(presence.run(delay))
    try:
        yield presence.add
    finally:
        task.cancel()
