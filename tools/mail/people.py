"""The people whom the owner has written to. Nobody gets in by writing to the owner."""

import json
import re
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from tools.core.storage.db import Reader, Tx, instant
from tools.core.text import fts
from tools.core.text.clean import is_address
from tools.mail.letter import Head, Person
from tools.mail.triage import senders
from tools.mail.triage.rules import is_machine
from tools.people.contacts.store import named_addresses
from tools.people.known import KnownPeople
from tools.people.likeness import mixes_scripts
from tools.people.owner import ADDRESSES

_LIST = re.compile(
    r"unsubscribe|^(?:list|majordomo|listserv)@|-(?:request|owner|leave|bounces|list)[@+]"
    r"|@(?:lists?\.|googlegroups\.com$|groups\.io$)"
)
# Anyone can name any address in List-Post, so an address that also writes as a person is no list.
_NO_LIST = """(address NOT IN mail_lists
    OR EXISTS (SELECT 1 FROM readable_mail WHERE sender = address AND authentic AND judged != 'bulk'))"""

_DOUBTED_AMONG = "sender IN (SELECT value FROM json_each(?)) AND doubt IN ('lookalike', 'namesake')"


def recipients(head: Head) -> list[Person]:
    """Those of a sent mail who are worth knowing, without any name that could pass for someone else's."""
    found = []
    for person in (*head.to, *head.cc):
        if not is_address(person.address) or is_machine(person.address) or _LIST.search(person.address):
            continue
        if "@" in person.name or mixes_scripts(person.name):
            person = Person(person.address)
        found.append(person)
    return found


class WrittenTo(NamedTuple):
    person: Person
    at: datetime
    # The address of the mailbox, and that which the mail left from, if there was a mail.
    account: str
    sent_from: str = ""


def written_to(head: Head, account: str, at: datetime) -> list[WrittenTo]:
    return [WrittenTo(person, at, account, head.sender.address) for person in recipients(head)]


async def learn(tx: Tx, mails: Sequence[WrittenTo]) -> None:
    """A reply copies the name that the other side chose, so the earliest name stays: nobody can become "Ann" later.

    Nor does a reply make a look-alike known. Only a mail to them from before they were doubted does.
    """
    if not mails:
        return
    addresses = {mail.person.address for mail in mails}
    new = addresses - await known(tx, addresses)
    doubted = await _doubted_since(tx, new)
    mails = [mail for mail in mails if mail.person.address not in doubted or mail.at < doubted[mail.person.address]]
    rows = [
        (person.address, person.name, at, _folded(f"{person.name} {person.address}"), at, at)
        for person, at, _, _ in mails
    ]
    earlier = "excluded.name != '' AND (name = '' OR excluded.named_at < named_at)"
    kept = ", ".join(f"{each} = iif({earlier}, excluded.{each}, {each})" for each in ("name", "named_at", "folded"))
    sql = "INSERT INTO mail_people VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
    times = "last_at = max(last_at, excluded.last_at), first_at = min(first_at, excluded.first_at)"
    await tx.run_many(f"{sql} {times}, {kept}", rows)
    await tx.run_many(
        "INSERT INTO mail_contacted VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE"
        " SET sent_from = excluded.sent_from, at = excluded.at WHERE excluded.at >= at AND excluded.sent_from != ''",
        [(mail.person.address, mail.account, mail.sent_from, mail.at) for mail in mails],
    )
    if learnt := new & {row[0] for row in rows}:
        await _clear_doubts(tx, learnt)
        await senders.rank_from(tx, learnt)


async def trust(tx: Tx, person: Person, account: str) -> None:
    """The owner says that a look-alike is who they claim to be."""
    await _clear_doubts(tx, [person.address])
    await learn(tx, [WrittenTo(each, tx.now, account) for each in recipients(Head(to=(person,)))])
    # A program's address is not learnt as a person's, and must not be doubted again either.
    await tx.run("INSERT OR IGNORE INTO mail_trusted VALUES (?)", person.address)
    await senders.rank_from(tx, [person.address])


async def unlearn_look_alikes(tx: Tx) -> None:
    """Forget those who are known only by a reply, and who looked like someone else when they first wrote."""
    first_mails = await tx.all(
        """SELECT min(received_at), address, name FROM mail_people JOIN mail ON sender = address
        WHERE NOT own AND received_at < first_at AND address NOT IN mail_trusted GROUP BY address ORDER BY 1"""
    )
    coming = deque(await tx.all("SELECT first_at, address, name FROM mail_people ORDER BY first_at"))
    known_by_then = KnownPeople()
    doubted = set()
    for received_at, address, name in first_mails:
        while coming and coming[0]["first_at"] < received_at:
            if (person := coming.popleft())["address"] not in doubted:
                known_by_then.add(person["address"], person["name"])
        if known_by_then.of_sender(address, name):
            doubted.add(address)
    await tx.run_many("DELETE FROM mail_people WHERE address = ?", [(address,) for address in doubted])


async def _doubted_since(db: Reader, addresses: Collection[str]) -> dict[str, datetime]:
    if not addresses:
        return {}
    sql = f"SELECT sender, min(received_at) FROM mail WHERE {_DOUBTED_AMONG} GROUP BY sender"
    return {address: instant(at) for address, at in await db.all(sql, json.dumps(list(addresses)))}


async def _clear_doubts(tx: Tx, addresses: Collection[str]) -> None:
    await tx.run(f"UPDATE mail SET doubt = '', resembles = '' WHERE {_DOUBTED_AMONG}", json.dumps(list(addresses)))


async def learn_lists(tx: Tx, heads: Iterable[Head]) -> None:
    if rows := [(head.list_address,) for head in heads if head.list_address]:
        await tx.run_many("INSERT OR IGNORE INTO mail_lists VALUES (?)", rows)


async def forget(tx: Tx, account: str) -> None:
    """All who are known from that mailbox alone. Its row has lost that address by now."""
    await tx.run("DELETE FROM mail_contacted WHERE account = ?", account)
    await tx.run("DELETE FROM mail_people WHERE address NOT IN (SELECT address FROM mail_contacted)")
    if not await tx.one("SELECT 1 FROM mail_accounts WHERE address != ''"):
        await tx.run("DELETE FROM mail_lists")
        await tx.run("DELETE FROM mail_trusted")


async def last_written_to(db: Reader, address: str) -> list[tuple[str, str]]:
    """Each mailbox that has written to them, the latest first, with the address that it used if that is known."""
    sql = "SELECT account, sent_from FROM mail_contacted WHERE address = ? ORDER BY at DESC"
    return [(account, sent_from) for account, sent_from in await db.all(sql, address)]


async def known(db: Reader, addresses: Collection[str]) -> set[str]:
    sql = "SELECT address FROM mail_people WHERE address IN (SELECT value FROM json_each(?))"
    return {address for (address,) in await db.all(sql, json.dumps(list(addresses)))}


async def name_of(db: Reader, address: str) -> str:
    return await db.value("SELECT name FROM mail_people WHERE address = ?", address) or ""


async def everyone(db: Reader) -> KnownPeople:
    """With the saved contacts, the VIPs and the owner."""
    sql = (
        "SELECT address, '', 0 FROM mail_accounts WHERE address != ''"
        " UNION ALL SELECT address, '', 0 FROM mail_identities"
        " UNION ALL SELECT value, '', 0 FROM json_each(?)"
        " UNION ALL SELECT address, '', 0 FROM mail_senders WHERE rule = 'vip'"
        " UNION ALL SELECT address, '', 0 FROM mail_trusted"
        " UNION ALL SELECT address, name, last_at FROM mail_people ORDER BY 3"
    )
    rows = await db.all(sql, json.dumps(await ADDRESSES.get(db)))
    return KnownPeople([*await named_addresses(db), *((address, name) for address, name, _ in rows)])


async def find(db: Reader, name: str, limit: int) -> list[Person]:
    """Those in whose name or address each word of `name` begins a word, whole words first, then the latest."""
    wanted = json.dumps([f" {word}" for word in fts.words(fts.indexed(name))])
    lacks = "SELECT 1 FROM json_each(?1) WHERE NOT instr(folded, value{})"
    sql = f"SELECT address, name FROM mail_people WHERE NOT EXISTS ({lacks.format('')}) AND {_NO_LIST}"
    whole = lacks.format(" || ' '")
    return [
        Person(*row) for row in await db.all(f"{sql} ORDER BY EXISTS ({whole}), last_at DESC LIMIT ?2", wanted, limit)
    ]


def _folded(text: str) -> str:
    return f" {' '.join(fts.words(fts.indexed(text)))} "
