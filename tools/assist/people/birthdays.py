"""The brief's lines about today's birthdays."""

from collections.abc import Sequence
from datetime import date

from tools.core.text.i18n import tr
from tools.people.contacts.contact import Contact
from tools.people.contacts.views import shown

# More than this share one line.
MOST_APART = 3
MOST_NAMED = 20


def rows(contacts: Sequence[Contact], today: date) -> list[str]:
    if len(contacts) <= MOST_APART:
        return [_row(contact, today) for contact in contacts]
    named = [_with_age(contact, today) for contact in contacts[:MOST_NAMED]]
    if len(contacts) > MOST_NAMED:
        named.append(tr("and {number} more", number=len(contacts) - MOST_NAMED))
    return [tr("🎂 Birthdays: {names}", names=", ".join(named))]


def _row(contact: Contact, today: date) -> str:
    assert contact.birthday is not None
    name = shown(contact.label, 40)
    row = tr("🎂 {name}'s birthday", name=name)
    if age := contact.birthday.age_in(today.year):
        row = tr("🎂 {name} turns {age}", name=name, age=age)
    if contact.birthday.day != today.day:
        return tr("{birthday} (born on 29 Feb)", birthday=row)
    return row


def _with_age(contact: Contact, today: date) -> str:
    name = shown(contact.label, 40)
    if contact.birthday and (age := contact.birthday.age_in(today.year)):
        return f"{name} ({age})"
    return name
