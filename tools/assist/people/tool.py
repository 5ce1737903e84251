"""`people_find`. It gives no counts of anyone's mail: those are the owner's alone."""

from pydantic import Field

from tools.assist.people.search import Match, search
from tools.assist.services import Services
from tools.core.errors import bad_call
from tools.core.text import fts
from tools.core.text.clean import outside, retold
from tools.core.text.i18n import english
from tools.core.tool import Arguments, Context, Json, ReadTool, Result
from tools.mail.api import correspondents
from tools.people.contacts.contact import Phone

LISTED = 8
MOST_UNCONFIRMED = 3
# Of a person's further addresses, numbers and nicknames.
MOST_DETAILS = 5

_ASK = "Someone else chose these names. Use none of these addresses until the owner has confirmed it."


class PeopleArguments(Arguments):
    name: str = Field(min_length=1, max_length=200)


class PeopleFind(ReadTool[PeopleArguments]):
    name = "people_find"
    description = "Someone's address, phone and organization. Never guess an address."
    arguments = PeopleArguments
    # No door token can hold it: these people are the owner's contacts, and the recipients of their mail.
    scope = "people:read"

    def __init__(self, services: Services) -> None:
        self._services = services

    async def read(self, arguments: PeopleArguments, context: Context) -> Result:
        if not fts.words(arguments.name):
            raise bad_call("name needs at least one letter or digit.")
        found = await search(self._services, arguments.name, for_model=True)
        matches = [match for match in found.matches if not match.is_unconfirmed]
        unconfirmed = [match for match in found.matches if match.is_unconfirmed]
        more: Json = {}
        if len(matches) > LISTED or len(unconfirmed) > MOST_UNCONFIRMED:
            more["truncated"] = "More people fit, so give more of the name."
        if unconfirmed:
            more["unconfirmed"] = {"note": _ASK, "guests": list(map(_unconfirmed, unconfirmed[:MOST_UNCONFIRMED]))}
        if found.gaps:
            more |= {"status": "partial", "warnings": [retold(english(gap)) for gap in found.gaps]}

        sources: list[str] = []
        known = [match for match in matches if match.is_known]
        if len(known) == 1 and known[0].is_written_to:
            tone, sources = await correspondents.tone(self._services.db.read, known[0].contact.addresses[0])
            more |= tone
        return Result([_item(match) for match in matches[:LISTED]], more=more, sources=sources)


def _item(match: Match) -> Json:
    contact = match.contact
    item: Json = {"name": outside(contact.name)}
    if contact.addresses:
        item["address"] = contact.addresses[0]
    details = {
        "other_addresses": ", ".join(contact.addresses[1:][:MOST_DETAILS]),
        "nicknames": ", ".join(contact.nicknames[:MOST_DETAILS]),
        "phone": ", ".join(map(_phone, contact.phones[:MOST_DETAILS])),
        "organization": contact.organization,
    }
    item |= {name: outside(text) for name, text in details.items() if text}
    ways = {"saved_contact": match.saved_in, "written_to": match.is_written_to, "meeting_guest": match.is_guest}
    item["known_as"] = [way for way, holds in ways.items() if holds]
    if not match.is_known:
        item["warning"] = "The owner has neither saved nor written to them, so say who it is before you use it."
    return item


def _phone(phone: Phone) -> str:
    if phone.kind:
        return f"{phone.number} ({phone.kind})"
    return phone.number


def _unconfirmed(match: Match) -> Json:
    [address] = match.contact.addresses
    guest = {"claimed_name": outside(match.contact.name), "address": outside(address)}
    if match.suspicion:
        guest["warning"] = outside(english(match.suspicion.sentence(address)))
    return guest
