"""Whether model-written text may leave. What the owner typed, or its readers have already, is no secret to keep."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from tools.core.privacy import leaks
from tools.core.privacy.leaks import LeakKind


class SecretGuard:
    def __init__(self, own: Sequence[str], owner_typed: Callable[[str], Awaitable[bool]]) -> None:
        self._own = own
        self._owner_typed = owner_typed

    async def find(self, text: str, readers: Sequence[str] = ()) -> LeakKind | None:
        """The most telling kind of secret in `text`. `readers` holds, for each of them, what they have already."""
        for leak in await asyncio.to_thread(leaks.find, text, self._own):
            shared = readers and all(leak.value in each for each in readers)
            if not shared and not await self._owner_typed(leak.value):
                return leak.kind
        return None
