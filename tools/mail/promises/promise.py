"""A promise, and when two wordings mean the same thing. Pure rules."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, StrEnum, auto
from zoneinfo import ZoneInfo

from tools.core.open_items.item import Standing
from tools.core.text import fts
from tools.core.time.times import parse_until

LONGEST_WHAT = 80

# The words that say nothing of what is handed over. The small model writes English.
_FILLER = re.compile("an?|the|to|of|for|on|in|with|and|her|his|their|my|y?our|it|them|you|some|send|share|give")
# So that "slide" is "slides", and "signed" is "signing".
_ENDINGS = ("ing", "ed", "s")


class Status(StrEnum):
    OPEN = "open"
    KEPT = "kept"
    DROPPED = "dropped"
    # A later promise of the same thing stands in its place.
    RENEWED = "renewed"


@dataclass(frozen=True, kw_only=True)
class Promise:
    id: str
    status: Status = Status.OPEN
    # The owner made it. Otherwise it was made to them.
    mine: bool
    # Of the other side. The address is empty if the owner named someone whom no mail tells.
    address: str
    who: str
    # As it would follow "promised".
    what: str
    # A local date, with or without a time.
    due: str | None
    made_at: datetime
    noted_at: datetime
    # Only mail with a higher key can close it.
    after: int
    standing: Standing = Standing.TRUSTED
    # The id of its mail, that mail's mailbox, and the promiser's words in it. The owner's own entry has none.
    mail: str | None = None
    account: str | None = None
    quote: str = ""
    # The owner has been asked whether a mail kept it.
    asked: bool = False
    nudged: bool = False
    put_off_until: datetime | None = None
    closed_at: datetime | None = None

    @property
    def sources(self) -> list[str]:
        return [self.mail] if self.mail else []

    @property
    def has_time(self) -> bool:
        return "T" in (self.due or "")

    def due_at(self, zone: ZoneInfo) -> datetime | None:
        """A date without a time lasts all of its day."""
        if self.due is None:
            return None
        return parse_until(self.due, zone)


class Likeness(Enum):
    SAME = auto()
    # One says all that the other does, and more: "the plan" and "the on-call plan".
    WITHIN = auto()
    RELATED = auto()
    UNRELATED = auto()


def likeness(one: str, other: str) -> Likeness:
    first, second = _stems(one), _stems(other)
    if first.isdisjoint(second):
        return Likeness.UNRELATED
    if first == second:
        return Likeness.SAME
    if first < second or second < first:
        return Likeness.WITHIN
    return Likeness.RELATED


def _stems(text: str) -> set[str]:
    return {_stem(word) for word in fts.words(text) if not _FILLER.fullmatch(word)}


def _stem(word: str) -> str:
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            return word.removesuffix(ending)
    return word
