"""An open item, and how a feature hands over its own."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import date, datetime
from enum import IntEnum, StrEnum
from zoneinfo import ZoneInfo

from tools.core.ids import fingerprint
from tools.core.outbox.message import Action, Button
from tools.core.storage.db import Tx
from tools.core.text.i18n import deferred, english, in_english


class ItemKind(StrEnum):
    CARD = "card"
    UNKNOWN_OUTCOME = "unknown_outcome"
    UNDELIVERED = "undelivered"
    REMINDER = "reminder"
    TASK = "task"
    QUESTION = "question"
    AWAITED = "awaited_answer"
    PROMISE = "promise"
    OWN_PROMISE = "own_promise"
    DEADLINE = "deadline"
    INVITATION = "invitation"
    CLASH = "clash"
    HOLD = "hold"
    UNREADABLE = "unreadable"
    # Something could not be read, checked or done. It closes by itself when it can be.
    FAULT = "fault"
    # Important mail that asks for nothing. A digest or a brief tells of it, once.
    NEWS = "news"


class Standing(IntEnum):
    """How sure it is that an item comes from someone who matters. The owner's own are trusted."""

    TRUSTED = 0
    # A known address, with no proof that it is theirs.
    UNVERIFIED = 1
    STRANGER = 2
    DOUBTED = 3


@dataclass(frozen=True, kw_only=True)
class OpenItem:
    id: str
    kind: ItemKind
    # Who or what, in a word or two, for its button.
    name: str
    # What is wanted, with its time.
    line: str
    since: datetime
    due: datetime | None = None
    standing: Standing = Standing.TRUSTED
    # The owner usually answers its sender within a day, so a wait costs more.
    is_answered_soon: bool = False
    # Its sender, its thread and the like. Items that share one are one line.
    groups: frozenset[str] = frozenset()
    # An unknown sender's domain. Many items from one are one line too.
    party: str = ""
    # The names and addresses by which it is found.
    people: str = ""
    # A few words that tell it from the same person's other items.
    topic: str = ""
    # Shown when it is opened.
    detail: str = ""
    buttons: Sequence[Button] = ()
    # The label of the button that closes it with nothing done. None if it cannot be dropped.
    # Translators: a button that takes an item off the list, with nothing done about it.
    drop: str | None = deferred("Drop")
    # The mail that it tells of.
    sources: Sequence[str] = ()
    # Its line holds nothing but the owner's words and ours.
    is_own_text: bool = False
    # It came without a message of its own, so a digest tells of it.
    is_news: bool = False
    # The name of its `ItemSource`, which the list fills in.
    source: str = ""


@dataclass(frozen=True)
class Look:
    """One look at the list."""

    now: datetime
    zone: ZoneInfo
    # Whether to bring the local copies up to date first.
    sync: bool = True
    # A model gets no trace of hidden mail, and no more of the calendar than its access level allows.
    for_model: bool = False
    with_news: bool = False

    @property
    def today(self) -> date:
        return self.now.astimezone(self.zone).date()

    def in_its_language(self) -> AbstractContextManager[None]:
        """For wording items: English for a model. Nothing inside may sync or write to the owner."""
        if self.for_model:
            return in_english()
        return nullcontext()


@dataclass(frozen=True)
class ItemSource:
    """A feature's open items, read from its own tables each time."""

    # Stored with buttons.
    name: str
    # A deferred message, as in "I could not look at your mail".
    label: str
    read: Callable[[Look], Awaitable[Sequence[OpenItem]]]
    # Drops the item with that id, or with False brings it back.
    set_dropped: Callable[[Tx, str, bool], Awaitable[None]] | None = None


class DropItems(Action):
    """Any feature may offer it for its own items. The list serves it."""

    action = "open.drop"
    source: str
    ids: list[str]
    undo: bool = False


class AskModel(Action):
    """A request in the owner's name, so its words hold ids and nobody's text. The list serves it."""

    action = "open.ask"
    words: str
    # The id of the mail that it is about, which code then reads for the model.
    about: str | None = None


def fault(sentence: str, now: datetime) -> OpenItem:
    return OpenItem(
        id=f"fault_{fingerprint(english(sentence))[:12]}",
        kind=ItemKind.FAULT,
        name=sentence,
        line=sentence,
        since=now,
        drop=None,
    )
