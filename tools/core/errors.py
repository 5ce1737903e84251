"""The one error that crosses layers: a code for programs, a sentence for the owner, and a hint for the model."""

from enum import StrEnum
from typing import Self

from tools.core.text.i18n import english, joined, tr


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

    `message` is the owner's sentence, and never names a tool's argument. `hint` tells a model or a client of the door
    how to correct its call, and is English. `advice` is a further sentence for an owner who is looking into the fault.
    All three are ours, never a provider's, so they are safe to show and to log.
    """

    def __init__(
        self,
        code: Code,
        message: str,
        *,
        hint: str | None = None,
        advice: str | None = None,
        retry_after: float | None = None,
    ) -> None:
        self.hint = english(hint or message)
        super().__init__(self.hint)
        self.code = code
        self.message = message
        self.advice = advice
        self.retry_after = retry_after

    @property
    def retryable(self) -> bool:
        return self.code in (Code.RATE_LIMITED, Code.TIMEOUT, Code.UNAVAILABLE)

    @property
    def with_advice(self) -> str:
        if self.advice is None:
            return self.message
        return joined(" ", [self.message, self.advice])

    def about(self, name: str) -> Self:
        """The same, saying which of several accounts it is about. With no name, itself."""
        if not name:
            return self
        named = type(self).__new__(type(self), f"{name}: {self.hint}")
        named.__dict__.update(self.__dict__, message=joined(": ", [name, self.message]), hint=f"{name}: {self.hint}")
        return named


class LoginRefused(Failure):
    """The provider rejects the stored password, so sending it again can only get the account locked."""


class StartError(Exception):
    """The program cannot start. The message is one line that says what to change."""


def invalid(message: str, *, hint: str | None = None) -> Failure:
    return Failure(Code.INVALID, message, hint=hint)


def bad_call(hint: str) -> Failure:
    """A mistake in a tool call that the owner had no part in, and can do nothing about."""
    return invalid(tr("I got the details wrong, so ask me again."), hint=hint)
