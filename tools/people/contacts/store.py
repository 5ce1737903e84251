"""The local copy of saved contacts."""

import asyncio
import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime

from tools.core.storage.db import AMONG, Reader, Row, Tx, instant
from tools.people import names
from tools.people.contacts import birthday
from tools.people.contacts.birthday import Birthday
from tools.people.contacts.contact import Contact, Flaw, FlawKind, Phone, PhoneKind, phone_key
from tools.people.contacts.merging import Saved, merged
from tools.people.contacts.source import Changes

# SQL for every saved address, by which mail ranks its senders.
SAVED_ADDRESSES = "SELECT address FROM contact_addresses"
# A search that fits more cards than this is too wide to be worth merging all of them.
MOST_FOUND = 60

# Merging compares each card with each, and hundreds can share one firm's address.
_MOST_RELATED = 300
_ITEM = "(SELECT id FROM contact_items WHERE source = ? AND name = ?)"
_PHONE_NUMBER = re.compile(r"\+?[\d ()./-]{7,}")


@dataclass(frozen=True)
class Rows:
    """Changes made ready to store. That takes time, so it is done outside the transaction."""

    replaced: list[str]
    items: list[tuple[object, ...]]
    contacts: list[tuple[object, ...]]


@dataclass(frozen=True)
class Flawed:
    """An item of which something could not be read."""

    source: str
    name: str
    flaws: list[Flaw]
    since: datetime
    dropped: bool


def prepare(source: str, changes: Changes) -> Rows:
    rows = Rows([*changes.items, *changes.gone], [], [])
    for name, item in changes.items.items():
        flaws = json.dumps(item.cards.flaws, default=vars) if item.cards.flaws else None
        rows.items.append((source, name, item.tag, flaws))
        for contact in item.cards.contacts:
            born = contact.birthday.key if contact.birthday else None
            body = json.dumps(contact, default=vars)
            rows.contacts.append((source, name, contact.name, names.key(contact.name), _folded(contact), born, body))
    return rows


def _folded(contact: Contact) -> str:
    numbers = (phone_key(phone.number) for phone in contact.phones)
    called = contact.all_names, names.other_spelling(contact.name)
    words = names.words(" ".join((*called, contact.organization, *contact.addresses, *numbers)))
    return f" {' '.join(dict.fromkeys(words))} "


async def store(tx: Tx, source: str, rows: Rows) -> set[str]:
    """Returns the addresses that have become saved, or are so no longer."""
    before = await _addresses(tx)
    items = f"contact_items WHERE source = ? AND name {AMONG}"
    dropped = await tx.all(f"SELECT source, name, flaws FROM {items} AND dropped", source, rows.replaced)
    await tx.run(f"DELETE FROM {items}", source, rows.replaced)
    await tx.run_many(
        "INSERT INTO contact_items (source, name, tag, flaws, read_at) VALUES (?, ?, ?, ?, ?)",
        [(*item, tx.now) for item in rows.items],
    )
    # The same flaws in a new export are no news.
    await tx.run_many(
        "UPDATE contact_items SET dropped = 1 WHERE source = ? AND name = ? AND flaws = ?", map(tuple, dropped)
    )
    last = await tx.value("SELECT coalesce(max(id), 0) FROM contacts")
    await tx.run_many(f"INSERT INTO contacts VALUES (NULL, {_ITEM}, ?, ?, ?, ?, ?)", rows.contacts)
    await tx.run(
        "INSERT INTO contact_addresses SELECT value, contacts.id FROM contacts, json_each(body, '$.addresses')"
        " WHERE contacts.id > ?",
        last,
    )
    return before ^ await _addresses(tx)


async def keep_only(tx: Tx, sources: Collection[str]) -> set[str]:
    """Erase the copies of all other sources. Returns the addresses that are saved no longer."""
    others = f"FROM contact_items WHERE source NOT {AMONG}"
    if not await tx.one(f"SELECT 1 {others} LIMIT 1", sources):
        return set()
    before = await _addresses(tx)
    await tx.run(f"DELETE {others}", sources)
    return before - await _addresses(tx)


async def _addresses(db: Reader) -> set[str]:
    return set(json.loads(await db.value("SELECT json_group_array(address) FROM contact_addresses")))


async def tags(db: Reader, source: str) -> dict[str, str]:
    rows = await db.all("SELECT name, tag FROM contact_items WHERE source = ?", source)
    return {row["name"]: row["tag"] for row in rows}


async def count(db: Reader, source: str) -> int:
    sql = "SELECT count(*) FROM contacts JOIN contact_items ON contact_items.id = item WHERE source = ?"
    return int(await db.value(sql, source))


async def flawed(db: Reader) -> list[Flawed]:
    found = []
    for row in await db.all("SELECT * FROM contact_items WHERE flaws IS NOT NULL ORDER BY id"):
        flaws = [Flaw(**flaw | {"kind": FlawKind(flaw["kind"])}) for flaw in json.loads(row["flaws"])]
        found.append(Flawed(row["source"], row["name"], flaws, instant(row["read_at"]), bool(row["dropped"])))
    return found


async def set_dropped(tx: Tx, source: str, name: str, dropped: bool) -> None:
    await tx.run("UPDATE contact_items SET dropped = ? WHERE source = ? AND name = ?", dropped, source, name)


async def named_addresses(db: Reader) -> list[tuple[str, str]]:
    """Each saved address, with its contact's name."""
    rows = await db.all("SELECT address, name FROM contact_addresses JOIN contacts ON id = contact")
    return [(address, name) for address, name in rows]


async def find(db: Reader, typed: str, addresses: Collection[str] = ()) -> list[Saved]:
    """The people in whose cards each typed word begins a word, and those with one of the addresses."""
    if _PHONE_NUMBER.fullmatch(typed):
        typed = phone_key(typed)
    wanted = [f" {word}" for word in names.words(typed)]
    lacks = "SELECT 1 FROM json_each(?1) WHERE NOT instr({})"
    fits = f"NOT EXISTS ({lacks.format('folded, value')})"
    whole_words = lacks.format("folded, value || ' '")
    in_name = lacks.format("' ' || name_key, value")
    fitting = await db.all(
        f"SELECT id FROM contacts WHERE {fits} ORDER BY EXISTS ({whole_words}), EXISTS ({in_name}) LIMIT ?2",
        wanted,
        MOST_FOUND,
    )
    holding = await db.all(f"SELECT contact FROM contact_addresses WHERE address {AMONG}", addresses)
    people = await _people(db, [number for (number,) in (*fitting, *holding)])
    return [
        person
        for person in people
        if names.fits(typed, _folded(person.contact)) or not set(addresses).isdisjoint(person.contact.addresses)
    ]


async def born_on(db: Reader, day: date) -> list[Contact]:
    """Each person once, however many cards they have."""
    keys = birthday.keys_on(day)
    rows = await db.all(f"SELECT id FROM contacts WHERE birthday {AMONG}", keys)
    contacts = [person.contact for person in await _people(db, [number for (number,) in rows])]
    return sorted((each for each in contacts if each.birthday and each.birthday.key in keys), key=lambda c: c.label)


async def _people(db: Reader, ids: list[int]) -> list[Saved]:
    """Those cards, merged with all others that could be the same people's. A server's card counts before a file's."""
    if not ids:
        return []
    rows = await db.all(
        """WITH given AS (SELECT value FROM json_each(?)), related AS (
            SELECT id FROM contacts
            WHERE name_key IN (SELECT name_key FROM contacts WHERE id IN given AND name_key != '')
            UNION SELECT contact FROM contact_addresses
            WHERE address IN (SELECT address FROM contact_addresses WHERE contact IN given) LIMIT ?
        )
        SELECT source, body FROM contacts JOIN contact_items ON contact_items.id = item WHERE contacts.id IN (
            SELECT value FROM given UNION SELECT id FROM related
        ) ORDER BY source = 'files', source, read_at DESC, contacts.id""",
        ids,
        _MOST_RELATED,
    )
    return await asyncio.to_thread(merged, map(_saved, rows))


def _saved(row: Row) -> Saved:
    body = json.loads(row["body"])
    for name in ("nicknames", "addresses", "google_ids"):
        body[name] = tuple(body[name])
    body["phones"] = tuple(Phone(phone["number"], PhoneKind(phone["kind"])) for phone in body["phones"])
    if body["birthday"]:
        body["birthday"] = Birthday(**body["birthday"])
    return Saved(Contact(**body), (row["source"],))
