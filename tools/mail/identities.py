"""The owner's addresses, and those from which an account can send."""

from collections.abc import Sequence
from email.utils import parseaddr
from typing import NamedTuple

from tools.core.errors import Failure
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.clean import is_address
from tools.mail import accounts
from tools.mail.accounts import MailAccount
from tools.mail.provider import Identity
from tools.people.likeness import domain_of, is_public
from tools.people.owner import ADDRESSES, mailbox_of

# +sender: read the few rows in Sent, and not every row in the order of its sender.
_SENT_FROM = "SELECT DISTINCT +sender FROM mail WHERE folder = 'sent' AND own AND +sender != ''"


async def refresh(db: Database, account: MailAccount) -> Failure | None:
    """Ask the provider for its list. If that fails, the last one stands, and the reason is returned."""
    connection = account.mailbox.connection_id()
    try:
        current = await account.mailbox.identities()
    except Failure as failure:
        return failure
    if list(current) != await listed(db.read, account.id):
        async with db.write() as tx:
            if connection == account.mailbox.connection_id():
                await store(tx, account, current)
    return None


async def store(tx: Tx, account: MailAccount, current: Sequence[Identity]) -> None:
    await tx.run("DELETE FROM mail_identities WHERE account = ?", account.id)
    rows = [(account.id, each.address, each.name, each.is_default) for each in current]
    await tx.run_many("INSERT OR IGNORE INTO mail_identities VALUES (?, ?, ?, ?)", rows)


async def listed(db: Reader, account: int) -> list[Identity]:
    """As the provider last listed them."""
    sql = "SELECT address, name, is_default FROM mail_identities WHERE account = ? ORDER BY rowid"
    return [Identity(address, name, bool(is_default)) for address, name, is_default in await db.all(sql, account)]


class SendingAddress(NamedTuple):
    """An address of the owner's, and the mailbox that can send from it."""

    identity: Identity
    account: str

    @property
    def address(self) -> str:
        return self.identity.address


async def senders(db: Reader) -> list[SendingAddress]:
    """Those of the default mailbox first. A mailbox's own address is never another's alias."""
    ids = {row.address: row.id for row in await accounts.rows(db)}
    found = []
    for main in await accounts.addresses(db):
        for identity in await _of(db, ids[main], main):
            if identity.address == main or identity.address not in ids:
                found.append(SendingAddress(identity, main))
    return found


def fitting(among: Sequence[SendingAddress], named: str) -> list[SendingAddress]:
    """The one with that address, in any of its spellings, or else those in whose address `named` occurs."""
    named = named.strip().lower()
    named = parseaddr(named)[1] if "<" in named else named
    exact = [each for each in among if each.address == named]
    spelt = [each for each in among if mailbox_of(each.address) == mailbox_of(named)]
    if is_address(named):
        # Of mailboxes that share an alias, the one at its domain.
        return sorted(exact or spelt, key=lambda each: domain_of(each.account) != domain_of(named))[:1]
    return [each for each in among if named in each.address]


async def _of(db: Reader, account: int, main: str) -> list[Identity]:
    """Those that it can send as.

    Where the provider has no list, they are those that mail has left from, and the owner's others at such a domain.
    """
    if by_provider := await listed(db, account):
        return by_provider
    used = [main, *(address for (address,) in await db.all(f"{_SENT_FROM} AND account = ?", main))]
    domains = {domain for domain in map(domain_of, used) if not is_public(domain)}
    named = [address for address in await ADDRESSES.get(db) if domain_of(address) in domains]
    return [Identity(address, is_default=address == main) for address in dict.fromkeys([*used, *named])]


async def own_addresses(db: Reader) -> tuple[str, ...]:
    """Of all accounts. `OwnAddresses` knows their other spellings too."""
    sql = f"SELECT address FROM mail_accounts UNION SELECT address FROM mail_identities UNION {_SENT_FROM}"
    return (*(address for (address,) in await db.all(sql)), *await ADDRESSES.get(db))
