"""What every request passes before it is routed: its Host and Origin, its token, and that token's rate."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from datetime import datetime, timedelta

from bot.door import tokens
from bot.door.tokens import DoorToken
from bot.settings import host_of, is_loopback
from tools.core.errors import Code, Failure
from tools.core.storage.db import Database

MOST_A_MINUTE = 300

_MINUTE = timedelta(minutes=1)


class Unknown(Failure):
    def __init__(self) -> None:
        super().__init__(Code.DENIED, "The token is missing, wrong, expired or revoked.")


class Gate:
    def __init__(self, db: Database, hosts: Collection[str], bind: Callable[[], Awaitable[None]]) -> None:
        """Beside loopback, the door answers to `hosts`."""
        self._db = db
        self._hosts = hosts
        self._bind = bind
        # By caller: when its minute began, and the requests since.
        self._used: dict[str, tuple[datetime, int]] = {}

    async def admit(self, headers: Mapping[str, str]) -> DoorToken:
        self._check_origin(headers.get("Host", ""), headers.get("Origin"))
        scheme, _, secret = headers.get("Authorization", "").partition(" ")
        token = await tokens.find(self._db.read, secret.strip(), self._db.clock.now())
        if token is None or scheme.lower() != "bearer":
            raise Unknown
        if token.grant.is_unbound:
            await self._bind()
            return await self.admit(headers)
        self._count(token.caller_name, self._db.clock.now())
        return token

    def _check_origin(self, host: str, origin: str | None) -> None:
        """A web page can make a browser call loopback, under the page's own name or with its own Origin."""
        name = host_of(f"//{host}")
        if not (is_loopback(name) or name in self._hosts):
            raise Failure(Code.DENIED, "The door does not answer to that Host. DOOR_URL can name one.")
        if origin not in (None, f"http://{host}", f"https://{host}"):
            raise Failure(Code.DENIED, "The door does not answer web pages.")

    def _count(self, caller: str, now: datetime) -> None:
        began, used = self._used.get(caller, (now, 0))
        if not began <= now < began + _MINUTE:
            began = now
            used = 0
        if used >= MOST_A_MINUTE:
            wait = (began + _MINUTE - now).total_seconds()
            raise Failure(Code.RATE_LIMITED, f"A token has {MOST_A_MINUTE} requests a minute.", retry_after=wait)
        self._used[caller] = began, used + 1
