"""A promise, and when two wordings mean the same thing. Pure rules."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, StrEnum, auto
from zoneinfo import ZoneInfo

from tools.core.open_items.item import Standing
from tools.core.text import fts
from tools.core.text.i18n import deferred, translated
from tools.core.time.times import parse_until

LONGEST_WHAT = 80

# The small model words a promise in the owner's language, so each catalogue has these two lists for its own.
# Translators: never shown. List your own articles, possessives, small prepositions and verbs for "send", in all forms.
_FILLERS = deferred("a an the to of for on in with and her his their my our your it them you some send share give")
# Translators: never shown. List your own endings of case and number, which are cut off before words are compared.
_ENDINGS = deferred("-ing -ed -s")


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
    # As it would follow "promised", in the owner's language.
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
    fillers = _listed(_FILLERS)
    endings = sorted(_listed(_ENDINGS), key=len, reverse=True)
    return {_stem(word, endings) for word in fts.words(text) if word not in fillers}


def _listed(words: str) -> set[str]:
    """With the English ones, since a promise may be older than the choice of language."""
    return {*fts.words(words), *fts.words(translated(words))}


def _stem(word: str, endings: list[str]) -> str:
    for ending in endings:
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            return word.removesuffix(ending)
    return word
