"""From which of the owner's addresses a mail leaves, and under what name."""

from collections.abc import Sequence
from itertools import product

from tools.core.caller import Caller
from tools.core.errors import invalid
from tools.core.storage.db import Reader
from tools.core.text.clean import is_address
from tools.core.text.i18n import tr
from tools.mail import identities, people, store
from tools.mail.identities import SendingAddress
from tools.mail.letter import Person
from tools.mail.mirror.sync import not_connected
from tools.mail.store import Audience, Mail
from tools.mail.write import addresses
from tools.mail.write.draft import Draft
from tools.people.owner import NAME, OwnAddresses

# How many of the owner's last mails are searched for a name.
_NEWEST = 20


async def choose(db: Reader, caller: Caller, named: str, about: Mail | None, to: Sequence[str]) -> SendingAddress:
    """The address that is `named`, else that of the mail that it is `about`, else the last used with a recipient."""
    available = [each for each in await identities.senders(db) if caller.may_use(each.account)]
    if not available:
        raise not_connected()
    if named:
        return the_one(available, named)
    if about:
        return _addressed(available, about) or _usual(available, about.account)
    for address in to:
        if used := await _last_used_with(db, available, address):
            return used
    return _usual(available, available[0].account)


def the_one(available: Sequence[SendingAddress], named: str) -> SendingAddress:
    found = identities.fitting(available, named)
    if len({each.account for each in found}) == 1:
        return next((each for each in found if each.identity.is_default), found[0])
    listed = ", ".join(each.address for each in available)
    sentence = tr("I can write only from {addresses}.", addresses=listed)
    raise invalid(sentence, hint=f"from must be one of {listed}.")


def _usual(available: Sequence[SendingAddress], account: str) -> SendingAddress:
    its_own = [each for each in available if each.account == account] or available
    return next((each for each in its_own if each.identity.is_default), its_own[0])


def _addressed(available: Sequence[SendingAddress], mail: Mail) -> SendingAddress | None:
    """The address at which it reached the owner, or from which they wrote it."""
    head = mail.head
    to = [head.sender.address] if mail.own else [person.address for person in head.to]
    cc = [] if mail.own else [person.address for person in head.cc]
    # A mailbox that forwards has put its Delivered-To below that of the next.
    deliveries = [[address] for address in reversed(head.delivered_to)]
    its_own = [each for each in available if each.account == mail.account]
    for named in (to, cc, *deliveries):
        for among, address in product((its_own, available), filter(is_address, named)):
            if found := identities.fitting(among, address):
                return found[0]
    return None


async def _last_used_with(db: Reader, available: Sequence[SendingAddress], address: str) -> SendingAddress | None:
    """By the owner, or else by that person."""
    mailboxes = {each.account for each in available}
    for account, sent_from in await people.last_written_to(db, address):
        if account in mailboxes:
            used = (each for each in available if (each.account, each.address) == (account, sent_from))
            return next(used, _usual(available, account))
    # +folder: go by the sender.
    condition = "sender = ? AND +folder != 'spam' AND doubt = '' AND copy_of IS NULL ORDER BY key DESC LIMIT 1"
    for mail in await store.select_heads(db, Audience.MODEL, condition, address):
        if mail.account in mailboxes:
            return _addressed(available, mail) or _usual(available, mail.account)
    return None


async def person(db: Reader, sender: SendingAddress) -> Person:
    """An alias may be a firm's, so the name that it has already comes before the owner's."""
    chosen = await NAME.get(db)
    its_own = sender.identity.name or await _last_name(db, sender.address)
    if sender.address == sender.account:
        name = chosen or its_own
    else:
        name = its_own or chosen or await _last_name(db, sender.account)
    return addresses.sendable(Person(sender.address, name)) or Person(sender.address)


async def owners_name(db: Reader) -> str:
    """The one in /settings, or else the first that a mailbox's own address writes under."""
    if chosen := await NAME.get(db):
        return chosen
    for sender in await identities.senders(db):
        if sender.address == sender.account and (name := (await person(db, sender)).name):
            return name
    return ""


async def leaving_from(db: Reader, draft: Draft, sender: SendingAddress) -> Draft:
    """The same mail from that address. A provider's name for a thread holds in one mailbox only."""
    draft = draft.leaving_from(await person(db, sender), sender.account)
    if draft.parent is None or draft.unsubscribes:
        return draft
    sql = """SELECT provider_thread FROM mail WHERE thread = (SELECT thread FROM mail WHERE id = ?1) AND account = ?2
        ORDER BY id != ?1, key DESC"""
    thread = await db.value(sql, draft.parent.id, sender.account)
    return draft.model_copy(update={"parent": draft.parent.model_copy(update={"provider_thread": thread})})


async def _last_name(db: Reader, address: str) -> str:
    """By the owner's own mail app, if it can be. A scanner that uses their account writes only to them."""
    own = OwnAddresses(await identities.own_addresses(db))
    # +folder: go by the sender.
    condition = "own AND +folder = 'sent' AND sender = ? ORDER BY key DESC LIMIT ?"
    heads = [mail.head for mail in await store.select_heads(db, Audience.OWNER, condition, address, _NEWEST)]
    to_others = [head for head in heads if any(person.address not in own for person in head.to)]
    to_others.sort(key=lambda head: head.marker is not None)
    return next((head.sender.name for head in to_others), "")
