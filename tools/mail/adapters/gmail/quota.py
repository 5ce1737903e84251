"""Gmail's quota: what each call costs, and what was spent in the last minute."""

from tools.core.errors import Code, Failure
from tools.core.time.clock import Clock

# For one user of a project made after April 2026. Older projects have more.
PER_MINUTE = 6000
BACKGROUND_SHARE = 4000

UNITS = {
    "getProfile": 1,
    "labels.list": 1,
    "history.list": 2,
    "labels.create": 5,
    "messages.list": 5,
    "messages.modify": 5,
    "drafts.create": 10,
    "messages.get": 20,
    "messages.send": 100,
}
RAW_UNITS = 60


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
                message = "Gmail's quota for this minute is used up, so try again in a minute."
                raise Failure(Code.RATE_LIMITED, message, retry_after=max(at + 60 - now, 1.0))

    def spend(self, units: int, *, background: bool) -> None:
        self.require(units, background=background)
        self._spent.append((self._clock.now().timestamp(), units))
