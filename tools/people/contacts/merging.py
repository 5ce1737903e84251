"""Which cards are one person. People keep the same contact in several places. Pure rules."""

from collections.abc import Iterable
from dataclasses import dataclass

from tools.core.text import fts
from tools.people import names
from tools.people.contacts.contact import Contact, distinct, distinct_phones, phone_key


@dataclass(frozen=True)
class Saved:
    """A contact, and the keys of the sources that hold it."""

    contact: Contact
    sources: tuple[str, ...]


def merged(cards: Iterable[Saved]) -> list[Saved]:
    """Where two cards of one person differ, the earlier one counts."""
    people: list[Saved] = []
    for card in cards:
        same = [number for number, person in enumerate(people) if _is_same(person, card)]
        if not same:
            people.append(card)
            continue
        name = names.key(card.contact.name)
        number = min(same, key=lambda each: names.key(people[each].contact.name) != name)
        people[number] = _joined(people[number], card)
    return people


def _is_same(person: Saved, card: Saved) -> bool:
    """A name alone is not enough, as there are namesakes. Nor is an address or a number, which a family shares."""
    one = person.contact
    other = card.contact
    shares_a_way = not _ways_to_reach(one).isdisjoint(_ways_to_reach(other))
    both_born = bool(one.birthday and other.birthday)
    same_birthday = bool(one.birthday and other.birthday and one.birthday.key == other.birthday.key)
    if one.name and names.key(one.name) == names.key(other.name):
        could_differ = both_born or (one.addresses and other.addresses) or (one.phones and other.phones)
        is_full_name = len(fts.words(one.name)) > 1
        return shares_a_way or same_birthday or (is_full_name and not could_differ)
    if not shares_a_way or (both_born and not same_birthday):
        return False
    if names.fits_wholly(one.name, other.all_names) or names.fits_wholly(other.name, one.all_names):
        return True
    # "Mum" in one place has her full name in another. Within one place, these are twins.
    return same_birthday and set(person.sources).isdisjoint(card.sources)


def _ways_to_reach(contact: Contact) -> set[str]:
    return {*contact.addresses, *(phone_key(phone.number) for phone in contact.phones)}


def _joined(person: Saved, card: Saved) -> Saved:
    one = person.contact
    other = card.contact
    birthdays = [each for each in (one.birthday, other.birthday) if each]
    name = one.name
    if names.key(one.name) != names.key(other.name) and names.fits_wholly(one.name, other.name):
        name = other.name
    contact = Contact(
        name=name,
        nicknames=distinct((*one.nicknames, *other.nicknames)),
        other_names=" ".join(distinct((one.other_names, other.other_names, other.name))),
        addresses=distinct((*one.addresses, *other.addresses)),
        phones=distinct_phones((*one.phones, *other.phones)),
        organization=one.organization or other.organization,
        birthday=min(birthdays, key=lambda each: each.year is None, default=None),
        google_ids=distinct((*one.google_ids, *other.google_ids)),
    )
    return Saved(contact, distinct((*person.sources, *card.sources)))
