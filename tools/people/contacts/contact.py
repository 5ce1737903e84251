"""A saved contact in our own terms, the same for every source. All of its text is outside text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from tools.core.text.clean import is_address, one_line
from tools.people.contacts.birthday import Birthday

LONGEST_TEXT = 200
# Of addresses, of phone numbers and of nicknames, on one card.
MOST_OF_A_KIND = 50
# Two numbers that end in the same digits are one, whatever prefix each was saved with.
_TELLING_DIGITS = 8


class PhoneKind(StrEnum):
    MOBILE = "mobile"
    WORK = "work"
    HOME = "home"
    OTHER = ""


@dataclass(frozen=True)
class Phone:
    number: str
    kind: PhoneKind = PhoneKind.OTHER


@dataclass(frozen=True)
class Contact:
    name: str = ""
    nicknames: tuple[str, ...] = ()
    # Further words by which it is found, such as a maiden name.
    other_names: str = ""
    # The preferred one first.
    addresses: tuple[str, ...] = ()
    phones: tuple[Phone, ...] = ()
    organization: str = ""
    birthday: Birthday | None = None
    # Like people/c123, by which a birthday in Google Calendar names it.
    google_ids: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """Empty only for a card with nothing on it."""
        known_by = (self.name, *self.nicknames, self.organization, *self.addresses, *(p.number for p in self.phones))
        return next(filter(None, known_by), "")

    @property
    def all_names(self) -> str:
        return " ".join((self.name, *self.nicknames, self.other_names))


class FlawKind(StrEnum):
    # These cost a whole file.
    NO_CARDS = "no_cards"
    TOO_LARGE = "too_large"
    NOT_OPENED = "not_opened"
    # The cards beyond the limit.
    TOO_MANY = "too_many"
    # These cost a card.
    CUT_OFF = "cut_off"
    BROKEN = "broken"
    EMPTY = "empty"
    # These cost one detail of it.
    ADDRESS = "address"
    BIRTHDAY = "birthday"


@dataclass(frozen=True)
class Flaw:
    """Something that could not be read."""

    kind: FlawKind
    # The card's place in its file, from 1, and its name as far as that could be read.
    card: int = 0
    name: str = ""
    value: str = ""


@dataclass(frozen=True)
class Cards:
    """What a file, or one card of a server's, holds."""

    contacts: list[Contact] = field(default_factory=list)
    flaws: list[Flaw] = field(default_factory=list)


def tidy(text: str) -> str:
    return one_line(text, LONGEST_TEXT)


def distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))[:MOST_OF_A_KIND]


def addresses_in(typed: str) -> list[str]:
    """People also type "Ann <ann@example.org>" or two addresses into the field for one."""
    typed = one_line(typed).lower()
    parts = re.findall(r"<([^<>]*)>", typed) or re.split(r"[,;]", typed)
    found = []
    for part in parts:
        words = [word.strip("\"'").removeprefix("mailto:").rstrip(".") for word in part.split()]
        # In "ann lee@example.org", the last word alone would be someone else's address.
        if all(map(is_address, words)):
            found += words
    return found


def phone_key(number: str) -> str:
    return re.sub(r"\D", "", number)[-_TELLING_DIGITS:]


def phone_kind(types: Iterable[str]) -> PhoneKind:
    named = {each.lower() for each in types}
    if named & {"cell", "mobile", "iphone", "workmobile"}:
        return PhoneKind.MOBILE
    return next((kind for kind in (PhoneKind.WORK, PhoneKind.HOME) if kind in named), PhoneKind.OTHER)


def distinct_phones(phones: Iterable[Phone]) -> tuple[Phone, ...]:
    by_key: dict[str, Phone] = {}
    for phone in phones:
        if key := phone_key(phone.number):
            by_key.setdefault(key, phone)
    return tuple(by_key.values())[:MOST_OF_A_KIND]
