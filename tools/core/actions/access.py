"""Access levels: how far the model may go in an area such as mail. Only the owner's command or button sets one."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Generic, TypeVar

from tools.core.errors import Code, Failure, invalid
from tools.core.storage import audit
from tools.core.storage.db import Reader, Tx
from tools.core.text.i18n import tr

L = TypeVar("L", bound=IntEnum)


def level_name(level: IntEnum) -> str:
    """As it is stored, and as the owner types it."""
    return level.name.lower()


@dataclass(frozen=True)
class AccessScale(Generic[L]):
    """The levels of one area. An area with one level for all of its accounts leaves `account` empty."""

    # Its command is /<area>_access.
    area: str
    default: L
    # Deferred messages. The first has a {level}.
    refusal: str
    usage: str

    @property
    def levels(self) -> list[L]:
        return sorted(type(self.default))

    def _named(self, name: str) -> L | None:
        return next((level for level in self.levels if level_name(level) == name.lower()), None)

    async def get(self, db: Reader, account: str = "") -> L:
        """A stored level that cannot be read is the lowest."""
        stored = await db.value("SELECT level FROM access_levels WHERE area = ? AND account = ?", self.area, account)
        if stored is None:
            return self.default
        level = self._named(stored)
        if level is None:
            return self.levels[0]
        return level

    def read(self, typed: str) -> L:
        """`typed` may lack a plural's s, as in "draft"."""
        level = self._named(typed)
        if level is None:
            level = self._named(f"{typed}s")
        if level is None:
            raise invalid(tr(self.usage))
        return level

    async def set(self, tx: Tx, typed: str, account: str = "") -> None:
        name = level_name(self.read(typed))
        await tx.run("INSERT OR REPLACE INTO access_levels VALUES (?, ?, ?)", self.area, account, name)
        await audit.record(tx, "owner", f"{self.area}_access", name, account)

    async def reset(self, tx: Tx, account: str) -> None:
        await tx.run("DELETE FROM access_levels WHERE area = ? AND account = ?", self.area, account)

    async def require(self, db: Reader, needed: L, account: str = "") -> None:
        level = await self.get(db, account)
        if level < needed:
            raise Failure(Code.DENIED, tr(self.refusal, level=level_name(level)))
