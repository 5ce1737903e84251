"""What a source of saved contacts must do."""

from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from enum import StrEnum
from typing import Protocol

from tools.core.errors import Failure
from tools.core.text.i18n import tr
from tools.people.contacts.contact import Cards


class Origin(StrEnum):
    """A source's key begins with one, up to a colon."""

    CARDDAV = "carddav"
    GOOGLE = "google"
    FILES = "files"

    @classmethod
    def of(cls, key: str) -> "Origin":
        return cls(key.partition(":")[0])

    @property
    def label(self) -> str:
        labels = {Origin.CARDDAV: "CardDAV", Origin.GOOGLE: tr("Google Contacts"), Origin.FILES: tr("Contact files")}
        return labels[self]


@dataclass(frozen=True)
class Item:
    """What a source keeps in one piece: a file, a card on a server, a person at Google."""

    # It changes whenever the item does.
    tag: str
    cards: Cards


@dataclass(frozen=True)
class Changes:
    # By name.
    items: Mapping[str, Item] = field(default_factory=dict)
    gone: Collection[str] = ()


class NotEnabled(Failure):
    """The owner has not turned the source on, and need not. They are told once."""


class ToldElsewhere(Failure):
    """The sign-in that the source shares with a mailbox has ended, and the mailbox says so."""


class Source(Protocol):
    # Under which its copy is stored. It changes with the account.
    key: str
    # Under which the owner is told, once, that it is broken.
    outage_name: str
    poll: timedelta
    # For so long after a sync, a read makes no other.
    fresh_for: timedelta

    def changes(self, held: Mapping[str, str]) -> AsyncIterator[Changes]:
        """How it differs from the copy, whose tags are `held`, in parts that can each be stored. Or a `Failure`."""
