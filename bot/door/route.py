"""What a route is, and the envelope that it answers in. Its models both check requests and describe them."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from bot.door.tokens import DoorToken
from tools.assist.services import Services
from tools.core import cursors
from tools.core.errors import Code
from tools.core.ids import new_id
from tools.core.tool import Context

BASE = "/automation/v1"
PAGE_LASTS = timedelta(hours=1)
FEED_LASTS = timedelta(days=30)

STATUSES = {
    Code.INVALID: 400,
    Code.CURSOR_INVALID: 400,
    Code.DENIED: 403,
    Code.NOT_FOUND: 404,
    Code.IDEMPOTENCY_CONFLICT: 409,
    Code.CURSOR_EXPIRED: 410,
    Code.VERSION_CONFLICT: 412,
    Code.BLOCKED: 422,
    Code.NOT_CONNECTED: 424,
    Code.RATE_LIMITED: 429,
    Code.UNCERTAIN: 502,
    Code.UNAVAILABLE: 503,
    Code.TIMEOUT: 504,
}

_HEADERS = ("Idempotency-Key", "If-Match")
HeaderText = Annotated[str, Field(pattern=r"^[!-~][ -~]*$", max_length=200)]
Limit = Annotated[int, Field(ge=1, le=200)]


def optional() -> Any:
    """A field that is left out when it is empty."""
    return Field(None, exclude_if=lambda value: not value)


class Asked(BaseModel):
    """A field is a part of the path, a header, `body`, or else in the query: see `Route.place`."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True)


class Feed(Asked):
    cursor: str = Field(description="A listing's changeAnchor, or this feed's last nextCursor.")
    limit: Limit = 50


class Shown(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)


class Success(Shown):
    ok: Literal[True] = True
    request_id: str = Field(default_factory=lambda: new_id("q"))

    def headers(self) -> dict[str, str]:
        return {}

    def http_status(self) -> int:
        return 200


class Refusal(Shown):
    ok: Literal[False]
    request_id: str
    code: Code
    message: str
    retryable: bool
    retry_after: float | None = optional()


class Tombstone(Shown):
    type: Literal["tombstone"] = "tombstone"
    id: str


@dataclass(frozen=True)
class Visit:
    """One request, from a token that has been checked."""

    services: Services
    token: DoorToken
    context: Context

    @classmethod
    async def begin(cls, services: Services, token: DoorToken) -> "Visit":
        now = services.db.clock.now()
        return cls(services, token, Context(token.caller(now), now, await services.zone.whereabouts(services.db.read)))

    def sign(self, query: object, content: object, lasts: timedelta) -> str:
        return cursors.sign(self.token.cursor_key, query, content, self.context.now + lasts)

    def verify(self, query: object, cursor: str) -> Any:
        return cursors.verify(self.token.cursor_key, query, cursor, self.context.now)


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    scope: str | None
    summary: str
    asked: type[Asked]
    run: Callable[[Visit, Any], Awaitable[Success]]
    answer: type[Success]
    status: int = 200

    def place(self, name: str) -> str:
        if f"{{{name}}}" in self.path:
            return "path"
        if name in _HEADERS:
            return "header"
        return "body" if name == "body" else "query"


def in_snake_case(path: str) -> bool:
    """The tools keep their own JSON, in refusals too."""
    return path.startswith("/tools")
