"""How long to wait before trying again."""

import random
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from typing import TypeVar

from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt

from tools.core.errors import Code, Failure

T = TypeVar("T")

# How far a service's own wait is obeyed: in the chat, where the owner waits too, and by jobs and syncs.
LONGEST_RETRY_AFTER = 300.0
LONGEST_LOCK_OUT = 3600.0


def backoff(
    failures: int, *, longest: float, retry_after: float | None = None, cap: float = LONGEST_RETRY_AFTER
) -> timedelta:
    """Double from half a second up to `longest`, with jitter, but obey a service's own wait up to `cap`."""
    seconds = min(0.25 * 2 ** min(failures, 20), longest) * random.uniform(0.75, 1.0)
    return timedelta(seconds=max(seconds, min(retry_after or 0.0, cap)))


def still_holds(until: datetime, now: datetime) -> bool:
    """Whether a backoff is yet to end. One with more to go than any can have is from before the clock was set back."""
    return 0 < (until - now).total_seconds() <= LONGEST_RETRY_AFTER


async def patiently(read: Callable[[], Awaitable[T]]) -> T:
    """Ride out a blip in a read that someone is waiting for. Anything longer is the caller's to report."""

    def is_blip(error: BaseException) -> bool:
        return isinstance(error, Failure) and error.retryable and error.code != Code.TIMEOUT and not error.retry_after

    retrying = AsyncRetrying(
        retry=retry_if_exception(is_blip),
        stop=stop_after_attempt(3),
        wait=lambda state: backoff(state.attempt_number - 1, longest=1).total_seconds(),
        reraise=True,
    )
    async for attempt in retrying:
        with attempt:
            result = await read()
    return result


def parse_retry_after(header: str | None) -> float | None:
    try:
        return float(header or "")
    except ValueError:
        return None
