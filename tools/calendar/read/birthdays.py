"""Knowing a birthday among the events, so that the brief names none twice. Pure rules."""

import re
from collections.abc import Iterable, Sequence

from tools.calendar.model.events import Event
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.timing import AllDay
from tools.core.text import fts
from tools.people.contacts.contact import Contact

_BIRTHDAY = {
    "birthday",
    "bday",
    "geburtstag",
    "geb",
    "cumpleanos",
    "cumple",
    "anniversaire",
    "compleanno",
    "рождения",
    "др",
}
_FILLER = re.compile(r"s|of|von|hat|de|del|di|день|у|\d+(?:st|nd|rd|th)?")


def without_repeats(today: Iterable[Occurrence], named: Sequence[Contact]) -> list[Occurrence]:
    """Without the birthdays of the contacts that are `named` already, and with any other only once."""
    kept = []
    seen: set[frozenset[str]] = set()
    for occurrence in today:
        event = occurrence.event
        whose = _whose(event)
        if whose in seen or any(_is_of(contact, event, whose) for contact in named):
            continue
        if whose:
            seen.add(whose)
        kept.append(occurrence)
    return kept


def _whose(event: Event) -> frozenset[str]:
    """The words of a birthday's title that could be a name. Empty for any other event."""
    words = set(fts.words(event.title))
    is_birthday = event.birthday_of or words & _BIRTHDAY or "🎂" in event.title
    if not (is_birthday and isinstance(event.timing, AllDay)):
        return frozenset()
    return frozenset(word for word in words - _BIRTHDAY if not _FILLER.fullmatch(word))


def _is_of(contact: Contact, event: Event, whose: frozenset[str]) -> bool:
    """With any word besides the name, such as "party", it is an event of its own."""
    if event.birthday_of in contact.google_ids:
        return True
    theirs = set(fts.words(f"{contact.label} {contact.all_names}"))
    return bool(whose) and all(word in theirs or word.removesuffix("s") in theirs for word in whose)
