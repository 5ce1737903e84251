"""A linked account, as a feature hands it to /accounts and /disconnect."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from tools.core.outbox.message import Button
from tools.core.storage.db import Tx
from tools.core.text.i18n import joined


class Area(StrEnum):
    MAIL = "mail"
    CALENDAR = "calendar"


@dataclass(frozen=True)
class LinkedAccount:
    area: Area
    # Tells it from the others of its area.
    key: str
    # Such as "Gmail".
    service: str
    # Empty until the provider has named it.
    address: str
    # One line each, for the owner.
    health: str
    access: str
    # Removes its credentials and its local copy, and returns what is left for the owner to do.
    # None where only the settings can.
    disconnect: Callable[[Tx], Awaitable[str]] | None = None
    buttons: Sequence[Button] = ()

    @property
    def name(self) -> str:
        if self.address:
            return joined(" ", [self.service, f"({self.address})"])
        return self.service
