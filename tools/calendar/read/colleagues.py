"""When other people are busy, as far as one of the owner's accounts may see it."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from tools.calendar.model.free_slots import Span
from tools.calendar.provider import Provider, ReadsFreeBusy
from tools.core.errors import Failure
from tools.core.text.i18n import tr

# Google answers for this many at once.
MOST_PEOPLE = 50
LONGEST_WAIT = 15.0


@dataclass
class TheirTime:
    busy: list[Span] = field(default_factory=list)
    # Those of whom nothing is known, and why.
    unread: list[str] = field(default_factory=list)
    reason: str = ""


async def their_time(providers: Iterable[Provider], addresses: Sequence[str], span: Span) -> TheirTime:
    """Each account is asked about those whom the ones before it could not see."""
    accounts = [each for each in providers if isinstance(each, ReadsFreeBusy) and each.account()]
    found = TheirTime(unread=list(addresses), reason=tr("Google does not show it to you."))
    if not accounts:
        found.reason = tr("That needs a linked Google calendar.")
    for account in accounts:
        try:
            async with asyncio.timeout(LONGEST_WAIT):
                read = await account.busy_times(found.unread, *span)
        except Failure as failure:
            found.reason = failure.message
        except TimeoutError:
            found.reason = tr("Google did not answer in time.")
        else:
            found.busy += [each for spans in read.values() for each in spans]
            found.unread = [address for address in found.unread if address not in read]
    return found
