"""The people whom the owner has written to. Nobody gets in by writing to the owner."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterable
from datetime import datetime

from tools.core.storage.db import Reader, Tx
from tools.core.text import fts
from tools.core.text.clean import is_address
from tools.mail.letter import Head, Person
from tools.mail.triage import senders
from tools.mail.triage.rules import is_machine

_LIST = re.compile(
    r"unsubscribe|^(?:list|majordomo|listserv)@|-(?:request|owner|leave|bounces|list)[@+]"
    r"|@(?:lists?\.|googlegroups\.com$|groups\.io$)"
)
# Anyone can name any address in List-Post, so an address that also writes as a person is no list.
_NO_LIST = """(address NOT IN mail_lists
    OR EXISTS (SELECT 1 FROM readable_mail WHERE sender = address AND authentic AND judged != 'bulk'))"""


def mixes_scripts(text: str) -> bool:
    """Whether a word mixes Latin, Greek and Cyrillic letters, as only a look-alike does."""
    alike = {"LATIN", "GREEK", "CYRILLIC"}
    return any(
        len({unicodedata.name(c, "?").split()[0] for c in word} & alike) > 1 for word in re.findall(r"\w+", text)
    )


async def learn(tx: Tx, sent: Iterable[tuple[Head, datetime]]) -> None:
    """A reply copies the name that the other side chose, so the earliest name stays: nobody can become "Ann" later."""
    rows = [
        (person.address, name, at, _folded(f"{name} {person.address}"), at)
        for head, at in sent
        for person in (*head.to, *head.cc)
        if is_address(person.address) and not is_machine(person.address) and not _LIST.search(person.address)
        for name in ["" if "@" in person.name or mixes_scripts(person.name) else person.name]
    ]
    if not rows:
        return
    addresses = {row[0] for row in rows}
    new = addresses - await known(tx, addresses)
    earlier = "excluded.name != '' AND (name = '' OR excluded.named_at < named_at)"
    kept = ", ".join(f"{each} = iif({earlier}, excluded.{each}, {each})" for each in ("name", "named_at", "folded"))
    sql = "INSERT INTO mail_people VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
    await tx.run_many(f"{sql} last_at = max(last_at, excluded.last_at), {kept}", rows)
    await senders.rank_from(tx, new)


async def learn_lists(tx: Tx, heads: Iterable[Head]) -> None:
    if rows := [(head.list_address,) for head in heads if head.list_address]:
        await tx.run_many("INSERT OR IGNORE INTO mail_lists VALUES (?)", rows)


async def forget(tx: Tx) -> None:
    await tx.run("DELETE FROM mail_people")
    await tx.run("DELETE FROM mail_lists")


async def known(db: Reader, addresses: Collection[str]) -> set[str]:
    sql = "SELECT address FROM mail_people WHERE address IN (SELECT value FROM json_each(?))"
    return {address for (address,) in await db.all(sql, json.dumps(list(addresses)))}


async def name_of(db: Reader, address: str) -> str:
    return await db.value("SELECT name FROM mail_people WHERE address = ?", address) or ""


async def namesake(db: Reader, person: Person) -> Person | None:
    """Someone with that name, or with that address but for its ending."""
    stem = person.address.rpartition(".")[0] + "."
    sql = (
        "SELECT address, name FROM mail_people WHERE (name != '' AND name = ? COLLATE NOCASE) OR instr(address, ?) = 1"
    )
    row = await db.one(f"{sql} ORDER BY last_at DESC", person.name, stem)
    return Person(*row) if row else None


async def domains(db: Reader) -> list[str]:
    return [
        each for (each,) in await db.all("SELECT DISTINCT substr(address, instr(address, '@') + 1) FROM mail_people")
    ]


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
