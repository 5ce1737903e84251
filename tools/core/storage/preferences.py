"""What the owner sets from the chat. A model can change only the harmless few that `setting_set` names."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from pydantic import ConfigDict, TypeAdapter

from tools.core.errors import invalid
from tools.core.outbox.message import Action
from tools.core.storage import audit
from tools.core.storage.db import Reader, Tx
from tools.core.text.i18n import ptr, tr
from tools.core.text.typed import is_one_of

T = TypeVar("T")


class ChooseSetting(Action):
    """With no name it shows all settings, and with no value the choices for one."""

    action = "settings.choose"
    name: str = ""
    value: str = ""


@cache
def _codec(stored_as: Any) -> TypeAdapter[Any]:
    return TypeAdapter(stored_as, config=ConfigDict(ser_json_timedelta="float"))


@dataclass(frozen=True, kw_only=True)
class Preference(Generic[T]):
    """Define one beside the code that reads it, and list it in that `Feature`. /settings then offers it."""

    name: str
    # A deferred message.
    label: str
    default: T
    # The value's type. It is stored as JSON, and never in the words that `show` writes.
    stored_as: Any
    # Reads a value as the owner types it, or raises a Failure that says how to. It also reads what `show` writes.
    parse: Callable[[str], T]
    show: Callable[[T], str]
    # As the owner would type them in English.
    suggestions: Sequence[str] = ()
    # Runs in the transaction that changes it.
    changed: Callable[[Tx], Awaitable[None]] | None = None

    async def get(self, db: Reader) -> T:
        stored = await db.value("SELECT value FROM preferences WHERE name = ?", self.name)
        if stored is None:
            return self.default
        return self.decode(stored)

    async def is_set(self, db: Reader) -> bool:
        return await db.one("SELECT 1 FROM preferences WHERE name = ?", self.name) is not None

    def encode(self, value: T) -> str:
        return _codec(self.stored_as).dump_json(value).decode()

    def decode(self, stored: str) -> T:
        value: T = _codec(self.stored_as).validate_json(stored)
        return value

    async def put(self, tx: Tx, value: T) -> None:
        await tx.run("INSERT OR REPLACE INTO preferences VALUES (?, ?)", self.name, self.encode(value))
        if self.changed:
            await self.changed(tx)

    async def set(self, tx: Tx, typed: str) -> str:
        """Store what the owner typed, and return it as it is shown."""
        value = self.parse(typed)
        await self.put(tx, value)
        await audit.record(tx, "owner", "settings", "changed", self.name)
        return self.show(value)


def is_off(typed: str) -> bool:
    # Translators: typed to switch a setting off or to empty it. List the forms, with commas between them.
    return is_one_of(typed, ptr("typed", "off, no, none, never, false"), tr("off"), tr("none"))


def _parse_switch(typed: str) -> bool:
    # Translators: typed to switch a setting on. List the forms, with commas between them.
    if is_one_of(typed, ptr("typed", "on, yes, true"), tr("on")):
        return True
    if is_off(typed):
        return False
    raise invalid(tr("Give on or off."))


def _show_switch(on: bool) -> str:
    if on:
        return tr("on")
    return tr("off")


def switch(name: str, label: str) -> Preference[bool]:
    """One that is on until the owner turns it off."""
    return Preference(
        name=name,
        label=label,
        default=True,
        stored_as=bool,
        parse=_parse_switch,
        show=_show_switch,
        suggestions=["on", "off"],
    )
