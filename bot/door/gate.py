"""What every request passes before it is routed: its Host and Origin, its token, and that token's rate."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from datetime import datetime, timedelta

from bot.door import tokens
from bot.door.oauth import grants
from bot.door.tokens import DoorToken
from bot.settings import host_of, is_loopback
from tools.core.errors import Code, Failure
from tools.core.storage.db import Database

MOST_A_MINUTE = 300

_MINUTE = timedelta(minutes=1)


class Unknown(Failure):
    def __init__(self) -> None:
        super().__init__(Code.DENIED, "The token is missing, wrong, expired or revoked.")


def check_origin(headers: Mapping[str, str], hosts: Collection[str]) -> None:
    """A web page can make a browser call loopback, under the page's own name or with its own Origin."""
    host = headers.get("Host", "")
    name = host_of(f"//{host}")
    if not (is_loopback(name) or name in hosts):
        raise Failure(Code.DENIED, "The door does not answer to that Host. DOOR_URL can name one, or MCP_PUBLIC_URL.")
    if headers.get("Origin") not in (None, f"http://{host}", f"https://{host}"):
        raise Failure(Code.DENIED, "The door does not answer web pages.")


class Gate:
    """One for both ports, so that a token has one rate."""

    def __init__(self, db: Database, bind: Callable[[], Awaitable[None]]) -> None:
        self._db = db
        self._bind = bind
        # By caller: when its minute began, and the requests since.
        self._used: dict[str, tuple[datetime, int]] = {}

    async def admit(self, headers: Mapping[str, str], resource: str | None = None) -> DoorToken:
        """An OAuth access token passes only where `resource` is the one that it was given for."""
        scheme, _, secret = headers.get("Authorization", "").partition(" ")
        now = self._db.clock.now()
        token = await tokens.find(self._db.read, secret.strip(), now)
        if token is None and resource:
            token = await grants.by_access_token(self._db.read, secret.strip(), resource, now)
        if token is None or scheme.lower() != "bearer":
            raise Unknown
        if token.grant.is_unbound:
            await self._bind()
            return await self.admit(headers, resource)
        self.count(token)
        return token

    def count(self, token: DoorToken) -> None:
        now = self._db.clock.now()
        began, used = self._used.get(token.caller_name, (now, 0))
        if not began <= now < began + _MINUTE:
            began = now
            used = 0
        if used >= MOST_A_MINUTE:
            wait = (began + _MINUTE - now).total_seconds()
            raise Failure(Code.RATE_LIMITED, f"A token has {MOST_A_MINUTE} requests a minute.", retry_after=wait)
        self._used[token.caller_name] = began, used + 1
