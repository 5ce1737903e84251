"""Recipients who are given by name alone."""

from tools.core.caller import Caller
from tools.core.errors import invalid
from tools.core.storage.db import Reader
from tools.core.text.i18n import tr
from tools.mail import people
from tools.mail.write.addresses import header_text
from tools.mail.write.planner import ComposeArguments
from tools.people import names
from tools.people.contacts.store import named_addresses

_CANDIDATES = 50


async def with_addresses(db: Reader, arguments: ComposeArguments, caller: Caller) -> ComposeArguments:
    """In a reply, a name more likely means someone in its thread, so there it stays what it is: no address."""
    if arguments.reply_to or not caller.holds("people:read"):
        return arguments
    given = {"to": arguments.to, "cc": arguments.cc, "bcc": arguments.bcc}
    found = {}
    for field, entries in given.items():
        found[field] = [await _address(db, header_text(entry, field)) for entry in entries]
    return arguments.model_copy(update=found)


async def _address(db: Reader, given: str) -> str:
    """The only one that has this name, among the saved contacts and those whom the owner has written to."""
    if "@" in given or not names.words(given):
        return given
    known = [(person.address, person.name) for person in await people.find(db, given, _CANDIDATES)]
    known += await named_addresses(db)
    fitting = {address for address, name in known if names.fits_wholly(given, name or address.partition("@")[0])}
    if fitting:
        # "S Okafor <sam@…>" may be the Sam who is meant.
        fitting |= {address for address, _ in known if names.fits_wholly(given, address.partition("@")[0])}
    if len(fitting) != 1:
        hint = f"{len(fitting)} known addresses have that name. Use people_find, or ask the owner."
        raise invalid(tr("I need a valid mail address for each recipient."), hint=hint)
    return fitting.pop()
