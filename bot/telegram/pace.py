"""How many drafts and typing signs may be sent. Past Telegram's limit, real messages would have to wait too."""

from collections import deque

# Seconds, and how many are sent in them at most. Telegram allows a fifth more.
LIMITS = ((5, 16), (30, 32))


class Pace:
    def __init__(self) -> None:
        self._sent: deque[float] = deque(maxlen=max(most for _, most in LIMITS))

    def allows(self, now: float) -> bool:
        """If it does, that counts as one."""
        for seconds, most in LIMITS:
            if len(self._sent) >= most and now - self._sent[-most] < seconds:
                return False
        self._sent.append(now)
        return True
