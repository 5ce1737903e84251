"""Gmail's quota: what each call costs, what was spent in the last minute, and its lock-outs."""

import math
from collections.abc import Callable
from datetime import datetime, timedelta

from tools.core.errors import Code, Failure
from tools.core.text.i18n import ntr, tr
from tools.core.time.clock import Clock

# For one user of a project made after April 2026. Older projects have more.
PER_MINUTE = 6000
BACKGROUND_SHARE = 4000

UNITS = {
    "getProfile": 1,
    "labels.list": 1,
    "settings.sendAs.list": 1,
    "history.list": 2,
    "labels.create": 5,
    "messages.list": 5,
    "messages.modify": 5,
    "drafts.create": 10,
    "drafts.delete": 10,
    "drafts.get": 20,
    "messages.get": 20,
    "messages.batchModify": 50,
    "messages.send": 100,
}
RAW_UNITS = 60

# The first is for a clock that is ahead of Google's. Its limits are by the day at most.
_SHORTEST_LOCK_OUT = timedelta(minutes=1)
_LONGEST_LOCK_OUT = timedelta(days=1)
_SEND = "messages.send"


class Quota:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._spent: list[tuple[float, int]] = []

    def require(self, units: int, *, background: bool) -> None:
        """Raise `RATE_LIMITED`, with the wait until there is room, unless there is room now."""
        now = self._clock.now().timestamp()
        # `min`, or a clock that was set back would block everything until it caught up.
        self._spent = [(min(at, now), cost) for at, cost in self._spent if now - at < 60]
        excess = sum(cost for _, cost in self._spent) + units - (BACKGROUND_SHARE if background else PER_MINUTE)
        if excess <= 0:
            return
        for at, cost in self._spent:
            excess -= cost
            if excess <= 0:
                message = tr("Gmail's quota for this minute is used up, so try again in a minute.")
                raise Failure(Code.RATE_LIMITED, message, retry_after=max(at + 60 - now, 1.0))

    def spend(self, units: int, *, background: bool) -> None:
        self.require(units, background=background)
        self._spent.append((self._clock.now().timestamp(), units))


class LockOuts:
    """A call before the time that Gmail has named may prolong the wait. The limit on sending stops nothing else."""

    def __init__(self, clock: Clock, connection_id: Callable[[], str | None]) -> None:
        self._clock = clock
        self._connection_id = connection_id
        # By the connection, and by whether it stops only sending.
        self._until: dict[tuple[str | None, bool], datetime] = {}

    def begin(self, method: str, until: datetime) -> None:
        now = self._clock.now()
        bounded = min(max(until, now + _SHORTEST_LOCK_OUT), now + _LONGEST_LOCK_OUT)
        self._until[self._connection_id(), method == _SEND] = bounded

    def require_none(self, method: str) -> None:
        if not self._until:
            return
        now = self._clock.now()
        connection = self._connection_id()
        wait = max(self._until.get((connection, sending), now) for sending in (False, method == _SEND)) - now
        if timedelta() < wait <= _LONGEST_LOCK_OUT:
            message = ntr(
                "Gmail has told me to wait for {n} more minute.",
                "Gmail has told me to wait for {n} more minutes.",
                math.ceil(wait.total_seconds() / 60),
            )
            raise Failure(Code.RATE_LIMITED, message, retry_after=wait.total_seconds())
