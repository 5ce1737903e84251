"""Finding the people whom the owner has written to."""

import json
from collections.abc import Collection

from tools.core.storage.db import Reader
from tools.core.tool import Json
from tools.mail import identities, people
from tools.mail.read import items
from tools.people.owner import OwnAddresses


async def by_name(db: Reader, typed: str, limit: int) -> dict[str, str]:
    """Their names by address, the likeliest first."""
    return {person.address: person.name for person in await people.find(db, typed, limit)}


async def among(db: Reader, addresses: Collection[str]) -> dict[str, str]:
    """The names of those that the owner has written to, by address, the last written to first."""
    sql = "SELECT address, name FROM mail_people WHERE address IN (SELECT value FROM json_each(?))"
    rows = await db.all(f"{sql} ORDER BY last_at DESC", json.dumps(list(addresses)))
    return {row["address"]: row["name"] for row in rows}


async def own_addresses(db: Reader) -> OwnAddresses:
    return OwnAddresses(await identities.own_addresses(db))


async def tone(db: Reader, address: str) -> tuple[Json, list[str]]:
    """For a model: samples of how the owner writes to them, and the ids of that mail."""
    samples = await items.written_to(db, address)
    return items.tone(samples), [sample.id for sample in samples]
