"""Who is meant by a name: among saved contacts, those written to, and the guests of the owner's meetings."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from tools.assist.services import Services
from tools.core.ids import fingerprint
from tools.mail.api import correspondents, known_people
from tools.people import names
from tools.people.contacts.contact import Contact
from tools.people.contacts.merging import Saved
from tools.people.known import Suspicion

# Of each kind. Any more are too many to choose from.
MOST_OF_A_KIND = 30


@dataclass(frozen=True)
class Match:
    """A person, and how they are known. The address to write to is the first."""

    contact: Contact
    # The keys of the sources in which they are saved.
    saved_in: tuple[str, ...] = ()
    is_written_to: bool = False
    is_guest: bool = False
    # Only a name that someone else chose fits, or they could be taken for someone whom the owner knows.
    is_unconfirmed: bool = False
    # Whom a mere guest could be taken for.
    suspicion: Suspicion | None = None

    @property
    def is_known(self) -> bool:
        """Whether the owner has chosen them, as against meeting them."""
        return bool(self.saved_in) or self.is_written_to

    @property
    def key(self) -> str:
        """Tells it from the other matches of a search."""
        contact = self.contact
        return fingerprint([contact.name, sorted(contact.addresses), [phone.number for phone in contact.phones]])[:12]


@dataclass(frozen=True)
class Found:
    # The likeliest first.
    matches: Sequence[Match]
    # Why someone may be missing.
    gaps: Sequence[str]


async def search(services: Services, typed: str, *, for_model: bool, sync: bool = True) -> Found:
    guests, mail_gaps, contact_gaps = await asyncio.gather(
        services.calendars.guests.everyone(sync=sync, for_model=for_model),
        services.mail.freshness.mirror_gaps(sync=sync),
        services.contacts.gaps(sync=sync),
    )
    known = await _known(services, typed, guests.names)
    if not known:
        contact_gaps += services.contacts.not_enabled()
    listed = {address for match in known for address in match.contact.addresses}
    others = {address: name for address, name in guests.names.items() if address not in listed}
    return Found(
        [*known, *await _guests(services, typed, others, guests.near)], [*contact_gaps, *mail_gaps, *guests.gaps]
    )


async def _known(services: Services, typed: str, guests: Collection[str]) -> list[Match]:
    """Those who are saved or written to. No name from a guest list has a say in who they are, or in their order."""
    db = services.db.read
    written = await correspondents.by_name(db, typed, MOST_OF_A_KIND)
    saved = await services.contacts.find(typed, written)
    saved_addresses = {address for person in saved for address in person.contact.addresses}
    last_first = list(await correspondents.among(db, [*saved_addresses, *written]))

    matches = [_of_saved(person, last_first) for person in saved]
    for address, name in written.items():
        if address not in saved_addresses:
            matches.append(Match(Contact(name, addresses=(address,)), is_written_to=True))

    def place(match: Match) -> tuple[bool, bool, int, int, str]:
        contact = match.contact
        called = " ".join([contact.all_names, *(written.get(address, "") for address in contact.addresses)])
        recency = last_first.index(contact.addresses[0]) if match.is_written_to else len(last_first)
        distance = _distance(typed, called.strip() or contact.label)
        # The name of one who is only written to may be of their own choosing.
        return distance > 1, not match.saved_in, distance, recency, contact.label

    return [
        replace(match, is_guest=any(address in guests for address in match.contact.addresses))
        for match in sorted(matches, key=place)
    ]


def _of_saved(person: Saved, last_first: Sequence[str]) -> Match:
    """The address that the owner last wrote to comes first."""
    used = [address for address in last_first if address in person.contact.addresses]
    addresses = tuple(dict.fromkeys([*used, *person.contact.addresses]))
    return Match(replace(person.contact, addresses=addresses), person.sources, is_written_to=bool(used))


def _distance(typed: str, called: str) -> int:
    """Whole words of a name come before their beginnings, and those before an address or an organization."""
    if names.fits_wholly(typed, called):
        return 0
    if names.fits(typed, called):
        return 1
    return 2


async def _guests(services: Services, typed: str, guests: Mapping[str, str], near: Collection[str]) -> list[Match]:
    """Whom the owner knows under a name already, no guest list renames."""
    db = services.db.read
    fitting = await asyncio.to_thread(_fitting, typed, guests)
    if not fitting:
        return []
    own = await correspondents.own_addresses(db)
    known = await known_people(db)
    written = await correspondents.among(db, fitting)
    saved = {address for each in await services.contacts.find(typed, fitting) for address in each.contact.addresses}
    matches = []
    for address in fitting:
        if address in own or address in saved or written.get(address):
            continue
        suspicion = known.of_sender(address, guests[address])
        match = Match(
            Contact(guests[address], addresses=(address,)),
            is_written_to=address in written,
            is_guest=True,
            is_unconfirmed=suspicion is not None or address not in near or not _bears_out(address, typed),
            suspicion=suspicion,
        )
        matches.append(match)
    return sorted(matches, key=lambda match: match.is_unconfirmed)


def _fitting(typed: str, guests: Mapping[str, str]) -> list[str]:
    return [address for address, name in guests.items() if names.fits(typed, f"{name} {address}")][:MOST_OF_A_KIND]


def _bears_out(address: str, typed: str) -> bool:
    """Whether it is the address that was typed, or fits or has a word of the name before its @."""
    before_the_at = address.partition("@")[0]
    if typed.strip().lower() == address or names.fits(typed, before_the_at):
        return True
    return any(word in names.words(before_the_at) for word in names.words(typed))
