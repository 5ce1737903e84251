"""The owner's addresses, and those from which an account can send."""

from collections.abc import Sequence

from tools.core.errors import Failure
from tools.core.storage.db import Database, Reader, Tx
from tools.mail.accounts import MailAccount
from tools.mail.provider import Identity
from tools.people.likeness import domain_of, is_public
from tools.people.owner import ADDRESSES

# +sender: read the few rows in Sent, and not every row in the order of its sender.
_SENT_FROM = "SELECT DISTINCT +sender FROM mail WHERE folder = 'sent' AND own AND +sender != ''"


async def refresh(db: Database, account: MailAccount) -> Failure | None:
    """Ask the provider for its list. If that fails, the last one stands, and the reason is returned."""
    connection = account.mailbox.connection_id()
    try:
        current = await account.mailbox.identities()
    except Failure as failure:
        return failure
    if list(current) != await listed(db.read, account):
        async with db.write() as tx:
            if connection == account.mailbox.connection_id():
                await store(tx, account, current)
    return None


async def store(tx: Tx, account: MailAccount, current: Sequence[Identity]) -> None:
    await tx.run("DELETE FROM mail_identities WHERE account = ?", account.id)
    rows = [(account.id, each.address, each.name, each.is_default) for each in current]
    await tx.run_many("INSERT OR IGNORE INTO mail_identities VALUES (?, ?, ?, ?)", rows)


async def listed(db: Reader, account: MailAccount) -> list[Identity]:
    """As the provider last listed them."""
    sql = "SELECT address, name, is_default FROM mail_identities WHERE account = ? ORDER BY rowid"
    return [Identity(address, name, bool(is_default)) for address, name, is_default in await db.all(sql, account.id)]


async def of(db: Reader, account: MailAccount) -> list[Identity]:
    """Those that it can send as.

    Where the provider has no list, they are those that mail has left from, and the owner's others at such a domain.
    """
    if by_provider := await listed(db, account):
        return by_provider
    main = await account.address(db)
    used = [main, *(address for (address,) in await db.all(f"{_SENT_FROM} AND account = ?", main))]
    domains = {domain for domain in map(domain_of, used) if not is_public(domain)}
    named = [address for address in await ADDRESSES.get(db) if domain_of(address) in domains]
    return [Identity(address, is_default=address == main) for address in dict.fromkeys([*used, *named])]


async def own_addresses(db: Reader) -> tuple[str, ...]:
    """Of all accounts. `OwnAddresses` knows their other spellings too."""
    sql = f"SELECT address FROM mail_accounts UNION SELECT address FROM mail_identities UNION {_SENT_FROM}"
    return (*(address for (address,) in await db.all(sql)), *await ADDRESSES.get(db))
