"""All that is known of one person, gathered for the owner."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from tools.assist.people.search import Match, search
from tools.assist.services import Services
from tools.calendar.api import Meetings
from tools.core.open_items import collector, ranking
from tools.core.open_items.item import ItemKind, Look, OpenItem
from tools.core.text.i18n import tr
from tools.mail.api import Mail, correspondent_counts
from tools.people import names

# A mail's sender is one of its groups. Its `people` also holds a name, into which anyone can write an address.
_FROM_A_SENDER = (ItemKind.QUESTION, ItemKind.DEADLINE, ItemKind.UNREADABLE)
_OWNERS_WORDS = (ItemKind.REMINDER, ItemKind.TASK)
_ADDRESS = re.compile(r"[^\s<>,;\"]+@[\w.-]*\w")


@dataclass(frozen=True)
class Profile:
    match: Match
    meetings: Meetings
    # In the order of the open list.
    items: Sequence[OpenItem]
    newest: Mail | None
    # The newest mail is sealed, or in a sealed thread.
    newest_is_sealed: bool
    # None without a mailbox, or without an address.
    counts: correspondent_counts.Counts | None


async def gather(services: Services, match: Match, look: Look) -> Profile:
    db = services.db.read
    addresses = match.contact.addresses
    newest = None
    counts = None
    if addresses and await services.mail.freshness.is_expected():
        newest = await correspondent_counts.newest(db, addresses)
        counts = await correspondent_counts.of(db, addresses, look.now)
    called = await _unmistakable_names(services, match)
    items = [item for item in await collector.collect(services.registry, look) if _is_about(item, addresses, called)]
    shown = [source for item in items for source in item.sources]
    if newest:
        shown.append(newest.id)
    withheld = await services.withheld.among(db, shown)
    return Profile(
        match=match,
        meetings=await services.calendars.guests.meetings(addresses, look.now, look.zone),
        items=[_without_sealed_text(item, withheld) for item in ranking.ranked(items, look.now)],
        newest=newest,
        newest_is_sealed=newest is not None and newest.id in withheld,
        counts=counts,
    )


async def _unmistakable_names(services: Services, match: Match) -> list[str]:
    """By which the owner's reminders may mean them: the full name, and a short one that nobody else has."""
    contact = match.contact
    if not match.is_known:
        return []
    first_name = contact.name.rpartition(",")[2].split()[:1]
    called = []
    for short in filter(names.words, [*first_name, *contact.nicknames[:3]]):
        found = await search(services, short, for_model=False, sync=False)
        bearers = [each for each in found.matches if each.is_known and names.fits_wholly(short, each.contact.all_names)]
        if len(bearers) == 1:
            called.append(short)
    if len(names.words(contact.name)) > 1:
        called.append(contact.name)
    return called


def _is_about(item: OpenItem, addresses: Collection[str], called: Sequence[str]) -> bool:
    if item.kind in _FROM_A_SENDER:
        return not item.groups.isdisjoint(addresses)
    if item.kind in _OWNERS_WORDS and any(names.fits_wholly(name, item.people) for name in called):
        return True
    return any(address in addresses for address in _ADDRESS.findall(item.people.lower()))


def _without_sealed_text(item: OpenItem, withheld: Collection[str]) -> OpenItem:
    if not any(source in withheld for source in item.sources):
        return item
    return replace(item, line=tr("🔒 A sealed mail"), name=tr("Sealed mail"), topic="")
