"""What the owner sets from the chat. No tool can change a preference."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from tools.core.errors import invalid
from tools.core.storage import audit
from tools.core.storage.db import Reader, Tx

T = TypeVar("T")


@dataclass(frozen=True)
class Preference(Generic[T]):
    name: str
    label: str
    default: T
    # Reads a value as the owner types it, or raises a Failure that says how to. It also reads what `show` writes.
    parse: Callable[[str], T]
    show: Callable[[T], str]
    suggestions: Sequence[str] = ()
    # Runs in the transaction that changes it.
    changed: Callable[[Tx], Awaitable[None]] | None = None

    async def get(self, db: Reader) -> T:
        stored = await db.value("SELECT value FROM preferences WHERE name = ?", self.name)
        return self.default if stored is None else self.parse(stored)

    async def set(self, tx: Tx, typed: str) -> str:
        shown = self.show(self.parse(typed))
        await tx.run("INSERT OR REPLACE INTO preferences VALUES (?, ?)", self.name, shown)
        await audit.record(tx, "owner", "settings", "changed", self.name)
        if self.changed:
            await self.changed(tx)
        return shown


def is_off(typed: str) -> bool:
    return typed.strip().lower() in ("off", "no", "none", "never", "false")


def _parse_switch(typed: str) -> bool:
    if not (is_off(typed) or typed.strip().lower() in ("on", "yes", "true")):
        raise invalid("Give on or off.")
    return not is_off(typed)


def switch(name: str, label: str) -> Preference[bool]:
    """One that is on until the owner turns it off."""
    return Preference(name, label, True, _parse_switch, lambda on: "on" if on else "off", ["on", "off"])
