"""The one error that crosses layers: a code for programs and a sentence for people."""

from enum import StrEnum


class Code(StrEnum):
    DENIED = "denied"
    INVALID = "invalid"
    NOT_FOUND = "not_found"
    NOT_CONNECTED = "not_connected"
    VERSION_CONFLICT = "version_conflict"
    IDEMPOTENCY_CONFLICT = "idempotency_conflict"
    CURSOR_INVALID = "cursor_invalid"
    CURSOR_EXPIRED = "cursor_expired"
    RATE_LIMITED = "rate_limited"
    TIMEOUT = "timeout"
    UNCERTAIN = "uncertain"
    UNAVAILABLE = "unavailable"
    BLOCKED = "blocked"


class Failure(Exception):
    """Something was not done. Only `UNCERTAIN` leaves open that it was.

    The message is ours, never a provider's, so it is safe for the owner, a model and the log.
    """

    def __init__(self, code: Code, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.retry_after = retry_after

    @property
    def retryable(self) -> bool:
        return self.code in (Code.RATE_LIMITED, Code.TIMEOUT, Code.UNAVAILABLE)


class StartError(Exception):
    """The program cannot start. The message is one line that says what to change."""


def invalid(message: str) -> Failure:
    return Failure(Code.INVALID, message)
