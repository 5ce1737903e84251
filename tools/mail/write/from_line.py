"""From which of the owner's addresses a mail leaves, and under what name."""

from collections.abc import Sequence

from tools.core.storage.db import Reader
from tools.mail import identities, store
from tools.mail.accounts import MailAccount
from tools.mail.letter import Person
from tools.mail.provider import Identity
from tools.mail.store import Audience, Mail
from tools.mail.write import addresses
from tools.people.owner import NAME, OwnAddresses, mailbox_of

# How many of the owner's last mails are searched for a name.
_NEWEST = 20


async def choose(db: Reader, account: MailAccount, about: Mail | None) -> Person:
    """The address at which `about` reached the owner, or from which they wrote it. Failing that, the usual one."""
    available = await identities.of(db, account)
    main = await account.address(db)
    usual = next((each for each in available if each.is_default), Identity(main))
    chosen = (about and _addressed(available, about)) or usual
    return await _named(db, chosen, main)


async def main(db: Reader, account: MailAccount) -> Person:
    """The mailbox's own address."""
    address = await account.address(db)
    listed = (each for each in await identities.of(db, account) if each.address == address)
    return await _named(db, next(listed, Identity(address)), address)


def _addressed(available: Sequence[Identity], mail: Mail) -> Identity | None:
    head = mail.head
    if mail.own:
        named = [head.sender.address]
    else:
        named = [*(person.address for person in (*head.to, *head.cc)), *head.delivered_to]
    by_address = {each.address: each for each in available}
    by_mailbox = {mailbox_of(each.address): each for each in reversed(available)}
    for address in named:
        if found := by_address.get(address) or by_mailbox.get(mailbox_of(address)):
            return found
    return None


async def _named(db: Reader, identity: Identity, main: str) -> Person:
    """Another address may be a firm's, so the name that it has already comes before the owner's."""
    chosen = await NAME.get(db)
    its_own = identity.name or await _last_used(db, identity.address)
    if identity.address == main:
        name = chosen or its_own
    else:
        name = its_own or chosen or await _last_used(db, main)
    return addresses.sendable(Person(identity.address, name)) or Person(identity.address)


async def _last_used(db: Reader, address: str) -> str:
    """By the owner's own mail app, if it can be. A scanner that uses their account writes only to them."""
    own = OwnAddresses(await identities.own_addresses(db))
    # +folder: go by the sender.
    condition = "own AND +folder = 'sent' AND sender = ? ORDER BY key DESC LIMIT ?"
    heads = [mail.head for mail in await store.select_heads(db, Audience.OWNER, condition, address, _NEWEST)]
    to_others = [head for head in heads if any(person.address not in own for person in head.to)]
    to_others.sort(key=lambda head: head.marker is not None)
    return next((head.sender.name for head in to_others), "")
